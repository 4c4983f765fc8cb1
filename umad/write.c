// SPDX-License-Identifier: GPL-2.0-only
/* From the writer's buffer to the MAD layer, and how a send ends. */
#include <linux/delay.h>
#include <linux/nospec.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "file.h"
#include "trace.h"

/* In the kind of a send's key, above the class. */
#define KEY_RESPONSE	BIT(8)
#define KEY_GLOBAL	BIT(9)
#define KEY_LID_SHIFT	16

/* Less than the burst that a rate limit allows, so that a writer gets its whole rate. */
#define RATE_LIMIT_POLL_MS	20

/**
 * struct umad_write_ctx - a write on its way to becoming a send
 * @send: Has the header that was written.
 * @start: The start of the MAD. It is fetched once, since decisions rest on it.
 * @user: The whole MAD.
 * @length: Of the whole MAD.
 * @hdr_len: Of the headers of the MAD's class.
 * @rmpp_active: The MAD's class has RMPP, and its header says that it uses that.
 * @kernel_rmpp: The class has RMPP, and the MAD layer runs it for the agent.
 */
struct umad_write_ctx {
	struct umad_send *send;
	struct {
		struct ib_mad_hdr mad;
		struct ib_rmpp_hdr rmpp;
	} start;
	const char __user *user;
	size_t length;
	int hdr_len;
	bool rmpp_active;
	bool kernel_rmpp;
};

static int umad_copy_segments(struct ib_mad_send_buf *buf, const char __user *data)
{
	int number, done = 0, piece;

	for (number = 1; done < buf->data_len; number++, done += piece) {
		piece = min(buf->data_len - done, buf->seg_size);
		if (copy_from_user(ib_get_rmpp_segment(buf, number), data + done, piece))
			return -EFAULT;
	}
	return 0;
}

static int umad_fill_buffer(struct ib_mad_send_buf *buf, const struct umad_write_ctx *ctx)
{
	size_t contiguous = buf->seg_count ? buf->hdr_len : ctx->length;
	struct ib_rmpp_mad *mad = buf->mad;

	mad->mad_hdr = ctx->start.mad;
	/* Where the layer runs RMPP, that header is the layer's to write. */
	if (!ctx->kernel_rmpp)
		mad->rmpp_hdr = ctx->start.rmpp;

	if (copy_from_user(buf->mad + IB_MGMT_RMPP_HDR, ctx->user + IB_MGMT_RMPP_HDR,
			   contiguous - IB_MGMT_RMPP_HDR))
		return -EFAULT;
	return buf->seg_count ? umad_copy_segments(buf, ctx->user + contiguous) : 0;
}

static struct ib_mad_send_buf *umad_create_buffer(struct umad_agent *agent,
						  const struct umad_write_ctx *ctx)
{
	struct ib_mad_agent *mad = agent->mad;
	bool rmpp = ctx->rmpp_active && ctx->kernel_rmpp;
	const struct ib_user_mad_hdr *hdr = &ctx->send->outcome.hdr;
	int headers = ctx->hdr_len;
	struct ib_mad_send_buf *buf;
	struct ib_ah *ah;
	int ret;

	if (ctx->length < headers)
		return ERR_PTR(-EINVAL);
	if (!umad_queue_may_grow(&agent->file->queue, agent->memcg, ctx->length))
		return ERR_PTR(-ENOMEM);
	buf = ib_create_send_mad(mad, be32_to_cpu(hdr->qpn), hdr->pkey_index, rmpp, headers,
				 ctx->length - headers, MAD_GFP_CHARGED,
				 ctx->start.mad.base_version);
	if (IS_ERR(buf))
		return buf;

	ret = umad_fill_buffer(buf, ctx);
	ah = ret ? ERR_PTR(ret) : umad_ah_get(&agent->ah_cache, mad, hdr);
	if (IS_ERR(ah)) {
		ib_free_send_mad(buf);
		return ERR_CAST(ah);
	}
	buf->ah = ah;
	buf->timeout_ms = hdr->timeout_ms;
	buf->retries = hdr->retries;
	buf->context[0] = ctx->send;
	return buf;
}

/* The buffer goes last: it is what keeps the agent, and so the AH's device, alive. */
static void umad_destroy_buffer(struct umad_agent *agent, struct ib_mad_send_buf *buf)
{
	umad_ah_put(&agent->ah_cache, buf->ah);
	ib_free_send_mad(buf);
}

/* Different requesters may choose the same TID, so a response's key has its address. */
static void set_key(struct umad_send *send, bool response)
{
	const struct ib_user_mad_hdr *hdr = &send->outcome.hdr;
	struct umad_send_key *key = &send->key;

	key->tid = be64_to_cpu(send->room.mad_hdr.tid);
	key->kind = send->room.mad_hdr.mgmt_class;
	if (response && hdr->grh_present) {
		key->kind |= KEY_RESPONSE | KEY_GLOBAL;
		memcpy(key->gid.raw, hdr->gid, sizeof(key->gid));
	} else if (response) {
		key->kind |= KEY_RESPONSE | (u32)be16_to_cpu(hdr->lid) << KEY_LID_SHIFT;
	}
}

/* Reads the headers. Returns whether an unfinished send with the same key would clash. */
static bool umad_identify_send(const struct umad_agent *agent, struct umad_write_ctx *ctx)
{
	struct ib_mad_hdr *hdr = &ctx->start.mad;
	bool response = ib_response_mad(hdr);

	ctx->hdr_len = ib_get_mad_data_offset(hdr->mgmt_class);
	if (ctx->hdr_len >= IB_MGMT_RMPP_HDR) {
		ctx->rmpp_active = ctx->start.rmpp.rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_ACTIVE;
		ctx->kernel_rmpp = ib_mad_kernel_rmpp_agent(agent->mad);
	}
	if (!response && !agent->full_tid)
		hdr->tid = cpu_to_be64((u64)agent->mad->hi_tid << 32 |
				       lower_32_bits(be64_to_cpu(hdr->tid)));
	ctx->send->room.mad_hdr = *hdr;
	ctx->send->is_response = response;
	set_key(ctx->send, response);

	if (!response && agent->full_tid)
		return false;
	/* A program that runs RMPP itself sends every packet of a transfer with one TID. */
	return !ctx->rmpp_active || ctx->kernel_rmpp;
}

static int umad_post(struct umad_agent *agent, struct umad_write_ctx *ctx)
{
	struct ib_mad_send_buf *buf;
	int ret;

	lockdep_assert_held_read(&agent->in_use);

	buf = umad_create_buffer(agent, ctx);
	if (IS_ERR(buf))
		return PTR_ERR(buf);
	ret = ib_post_send_mad(buf, NULL);
	if (ret)
		umad_destroy_buffer(agent, buf);
	return ret;
}

/* Takes over the send of @ctx, which on success may be gone before this returns. */
static int umad_submit(struct umad_agent *agent, struct umad_write_ctx *ctx)
{
	struct umad_queue *queue = &agent->file->queue;
	int ret = -EIO;

	down_read(&agent->in_use);
	if (agent->mad)
		ret = umad_queue_begin_send(queue, ctx->send, umad_identify_send(agent, ctx));
	if (ret) {
		kfree(ctx->send);
	} else {
		ret = umad_post(agent, ctx);
		if (ret)
			umad_queue_end_send(queue, ctx->send);
	}
	up_read(&agent->in_use);
	return ret;
}

/* The old header is the start of the new one. Returns true on a fault. */
static bool umad_get_header(struct ib_user_mad_hdr *hdr, const char __user *from, size_t hdr_size)
{
	if (hdr_size == sizeof(struct ib_user_mad_hdr_old))
		return copy_from_user(hdr, from, sizeof(struct ib_user_mad_hdr_old));
	return copy_from_user(hdr, from, sizeof(*hdr));
}

static int umad_fetch_headers(struct umad_write_ctx *ctx, const char __user *buf, size_t hdr_size)
{
	struct ib_user_mad_hdr *hdr = &ctx->send->outcome.hdr;

	if (umad_get_header(hdr, buf, hdr_size) ||
	    copy_from_user(&ctx->start, ctx->user, IB_MGMT_RMPP_HDR))
		return -EFAULT;
	return hdr->id < MADCORE_UMAD_MAX_AGENTS ? 0 : -EINVAL;
}

static ssize_t umad_try_write(struct umad_file *file, const char __user *buf, size_t size)
{
	size_t hdr_size = READ_ONCE(file->hdr_size);
	struct umad_write_ctx ctx = { .user = buf + hdr_size, .length = size - hdr_size };
	int ret;
	u32 id;

	if (size < hdr_size + IB_MGMT_RMPP_HDR || size > INT_MAX)
		return -EINVAL;
	ctx.send = kmalloc(sizeof(*ctx.send), MAD_GFP_CHARGED);
	if (!ctx.send)
		return -ENOMEM;
	memset(ctx.send, 0, offsetof(struct umad_send, room));

	ret = umad_fetch_headers(&ctx, buf, hdr_size);
	if (ret) {
		kfree(ctx.send);
		return ret;
	}
	trace_ib_umad_write(file, &ctx.send->outcome.hdr, &ctx.start.mad);
	id = array_index_nospec(ctx.send->outcome.hdr.id, MADCORE_UMAD_MAX_AGENTS);
	ret = umad_submit(&file->agents[id], &ctx);
	return ret ?: (ssize_t)size;
}

/*
 * Over a rate limit a writer waits, with nothing held. O_NONBLOCK and signals make no
 * difference: libibumad always sets that, and its callers take any error for the end.
 */
ssize_t umad_write(struct umad_file *file, const char __user *buf, size_t size)
{
	ssize_t ret;

	while ((ret = umad_try_write(file, buf, size)) == -EDQUOT)
		if (msleep_interruptible(RATE_LIMIT_POLL_MS))
			return -ERESTARTNOINTR;
	return ret;
}

/*
 * The ABI has one way to say that no response will come, and OpenSM holds a slot
 * until it hears. So a request that failed in any way is reported as timed out,
 * unless its agent is being unregistered.
 */
static bool needs_report(const struct umad_agent *agent, const struct umad_send *send,
			 enum ib_wc_status status)
{
	if (status == IB_WC_SUCCESS || send->reported)
		return false;
	if (status == IB_WC_RESP_TIMEOUT_ERR)
		return true;
	return send->outcome.hdr.timeout_ms && !send->is_response && READ_ONCE(agent->mad);
}

void umad_send_handler(struct ib_mad_agent *mad, struct ib_mad_send_wc *wc)
{
	struct umad_send *send = wc->send_buf->context[0];
	struct umad_agent *agent = mad->context;
	struct umad_queue *queue = &agent->file->queue;

	if (needs_report(agent, send, wc->status))
		umad_queue_report_timeout(queue, send);
	umad_queue_end_send(queue, send);
	umad_destroy_buffer(agent, wc->send_buf);
}
