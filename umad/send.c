// SPDX-License-Identifier: GPL-2.0-only
/* From the writer's buffer to the MAD layer, and how a send ends. */
#include <linux/nospec.h>
#include <linux/slab.h>

#include "copy.h"
#include "file.h"
#include "trace.h"

/* In the kind of a send's key, above the class. */
#define KEY_RESPONSE	BIT(8)
#define KEY_GLOBAL	BIT(9)
#define KEY_LID_SHIFT	16

/**
 * struct draft - a write on its way to becoming a send
 * @send: Has the header that was written.
 * @start: The start of the MAD. It is fetched once, since decisions rest on it.
 * @user: The whole MAD.
 * @length: Of that.
 */
struct draft {
	struct umad_send *send;
	struct {
		struct ib_mad_hdr mad;
		struct ib_rmpp_hdr rmpp;
	} start;
	const char __user *user;
	size_t length;
};

static bool is_rmpp_active(const struct draft *draft)
{
	return ib_is_mad_class_rmpp(draft->start.mad.mgmt_class) &&
	       draft->start.rmpp.rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_ACTIVE;
}

static int copy_segments(struct ib_mad_send_buf *buf, const char __user *data)
{
	int number, done = 0, piece;

	for (number = 1; done < buf->data_len; number++, done += piece) {
		piece = min(buf->data_len - done, buf->seg_size);
		if (copy_from_user(ib_get_rmpp_segment(buf, number), data + done, piece))
			return -EFAULT;
	}
	return 0;
}

static int fill_buffer(struct ib_mad_send_buf *buf, const struct draft *draft)
{
	size_t contiguous = buf->seg_count ? buf->hdr_len : draft->length;
	struct ib_rmpp_mad *mad = buf->mad;

	mad->mad_hdr = draft->start.mad;
	/* Where the layer runs RMPP, that header is the layer's to write. */
	if (!ib_is_mad_class_rmpp(mad->mad_hdr.mgmt_class) ||
	    !ib_mad_kernel_rmpp_agent(buf->mad_agent))
		mad->rmpp_hdr = draft->start.rmpp;

	if (umad_copy_in(buf->mad + IB_MGMT_RMPP_HDR, draft->user + IB_MGMT_RMPP_HDR,
			 contiguous - IB_MGMT_RMPP_HDR, IB_MGMT_RMPP_DATA))
		return -EFAULT;
	return buf->seg_count ? copy_segments(buf, draft->user + contiguous) : 0;
}

static struct ib_mad_send_buf *create_buffer(struct umad_agent *agent, const struct draft *draft)
{
	struct ib_mad_agent *mad = agent->mad;
	bool rmpp = is_rmpp_active(draft) && ib_mad_kernel_rmpp_agent(mad);
	const struct ib_user_mad_hdr *hdr = &draft->send->outcome.hdr;
	int headers = ib_get_mad_data_offset(draft->start.mad.mgmt_class);
	struct ib_mad_send_buf *buf;
	struct ib_ah *ah;
	int ret;

	if (draft->length < headers)
		return ERR_PTR(-EINVAL);
	/* A message can be large, so it counts against the writer's cgroup. */
	buf = ib_create_send_mad(mad, be32_to_cpu(hdr->qpn), hdr->pkey_index, rmpp, headers,
				 draft->length - headers, rmpp ? GFP_KERNEL_ACCOUNT : GFP_KERNEL,
				 draft->start.mad.base_version);
	if (IS_ERR(buf))
		return buf;

	ret = fill_buffer(buf, draft);
	ah = ret ? ERR_PTR(ret) : umad_route_get(&agent->route, mad, hdr);
	if (IS_ERR(ah)) {
		ib_free_send_mad(buf);
		return ERR_CAST(ah);
	}
	buf->ah = ah;
	buf->timeout_ms = hdr->timeout_ms;
	buf->retries = hdr->retries;
	buf->context[0] = draft->send;
	return buf;
}

/* The buffer goes last: it is what keeps the agent, and so the AH's device, alive. */
static void destroy_buffer(struct umad_agent *agent, struct ib_mad_send_buf *buf)
{
	umad_route_put(&agent->route, buf->ah);
	ib_free_send_mad(buf);
}

/* Different requesters may choose the same TID, so a response's key has its address. */
static void set_key(struct umad_send *send, bool response)
{
	const struct ib_user_mad_hdr *hdr = &send->outcome.hdr;
	struct umad_send_key *key = &send->key;

	key->tid = be64_to_cpu(send->mad_hdr.tid);
	key->kind = send->mad_hdr.mgmt_class;
	if (response && hdr->grh_present) {
		key->kind |= KEY_RESPONSE | KEY_GLOBAL;
		memcpy(key->gid.raw, hdr->gid, sizeof(key->gid));
	} else if (response) {
		key->kind |= KEY_RESPONSE | (u32)be16_to_cpu(hdr->lid) << KEY_LID_SHIFT;
	}
}

/* Returns whether an unfinished send with the same key could be taken for this one. */
static bool identify(const struct umad_agent *agent, struct draft *draft)
{
	struct ib_mad_hdr *hdr = &draft->start.mad;
	bool response = ib_response_mad(hdr);

	if (!response && !agent->full_tid)
		hdr->tid = cpu_to_be64((u64)agent->mad->hi_tid << 32 |
				       lower_32_bits(be64_to_cpu(hdr->tid)));
	draft->send->mad_hdr = *hdr;
	set_key(draft->send, response);

	if (!response && agent->full_tid)
		return false;
	/* A program that runs RMPP itself sends every packet of a transfer with one TID. */
	return !is_rmpp_active(draft) || ib_mad_kernel_rmpp_agent(agent->mad);
}

static int post(struct umad_agent *agent, struct draft *draft)
{
	struct ib_mad_send_buf *buf;
	int ret;

	lockdep_assert_held_read(&agent->in_use);

	buf = create_buffer(agent, draft);
	if (IS_ERR(buf))
		return PTR_ERR(buf);
	ret = ib_post_send_mad(buf, NULL);
	if (ret)
		destroy_buffer(agent, buf);
	return ret;
}

/* Takes over the draft's send, which on success may be gone before this returns. */
static int submit(struct umad_agent *agent, struct draft *draft)
{
	struct umad_queue *queue = &agent->file->queue;
	int ret = -EIO;

	down_read(&agent->in_use);
	if (agent->mad)
		ret = umad_queue_begin_send(queue, draft->send, identify(agent, draft));
	if (ret) {
		kfree(draft->send);
	} else {
		ret = post(agent, draft);
		if (ret)
			umad_queue_end_send(queue, draft->send);
	}
	up_read(&agent->in_use);
	return ret;
}

static int fetch_headers(struct draft *draft, const char __user *buf, size_t hdr_size)
{
	struct ib_user_mad_hdr *hdr = &draft->send->outcome.hdr;

	if (umad_copy_in(hdr, buf, min(hdr_size, sizeof(*hdr)), sizeof(*hdr)) ||
	    copy_from_user(&draft->start, draft->user, IB_MGMT_RMPP_HDR))
		return -EFAULT;
	return hdr->id < MADCORE_UMAD_MAX_AGENTS ? 0 : -EINVAL;
}

ssize_t umad_write(struct umad_file *file, const char __user *buf, size_t size)
{
	size_t hdr_size = READ_ONCE(file->hdr_size);
	struct draft draft = { .user = buf + hdr_size, .length = size - hdr_size };
	int ret;
	u32 id;

	if (size < hdr_size + IB_MGMT_RMPP_HDR || size > INT_MAX)
		return -EINVAL;
	draft.send = kzalloc(sizeof(*draft.send), GFP_KERNEL);
	if (!draft.send)
		return -ENOMEM;

	ret = fetch_headers(&draft, buf, hdr_size);
	if (ret) {
		kfree(draft.send);
		return ret;
	}
	trace_ib_umad_write(file, &draft.send->outcome.hdr, &draft.start.mad);
	id = array_index_nospec(draft.send->outcome.hdr.id, MADCORE_UMAD_MAX_AGENTS);
	ret = submit(&file->agents[id], &draft);
	return ret ?: (ssize_t)size;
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
	return send->outcome.hdr.timeout_ms && !ib_response_mad(&send->mad_hdr) &&
	       READ_ONCE(agent->mad);
}

void umad_send_handler(struct ib_mad_agent *mad, struct ib_mad_send_wc *wc)
{
	struct umad_send *send = wc->send_buf->context[0];
	struct umad_agent *agent = mad->context;
	struct umad_queue *queue = &agent->file->queue;

	if (needs_report(agent, send, wc->status)) {
		send->outcome.hdr.status = ETIMEDOUT;
		umad_queue_report(queue, send);
	}
	umad_queue_end_send(queue, send);
	destroy_buffer(agent, wc->send_buf);
}
