// SPDX-License-Identifier: GPL-2.0-only
/* The memory of a send. Nothing here sleeps unless the caller's GFP mask does. */
#include <linux/sizes.h>
#include <linux/slab.h>

#include "mad/agent.h"
#include "mad/rate_limit.h"

#define CHUNK_SIZE	SZ_4K

/*
 * Each segment is a whole MAD with room for its headers, so it is ready to be sent, and is
 * found by arithmetic.
 */
struct mad_segments {
	struct rcu_head rcu;
	unsigned int num_chunks;
	void *chunks[];
};

/*
 * By kind, and by ->type_safe_sends. SLUB cannot poison type-safe memory, so only an agent
 * that needs it gets it.
 */
static const char * const cache_names[MAD_SEND_KINDS][2] = {
	[MAD_SEND_PLAIN] = { "ib_mad_send", "ib_mad_send_sa" },
	[MAD_SEND_TWO_HEADERS] = { "ib_mad_send_tid" },
	[MAD_SEND_OPA] = { "opa_mad_send", "opa_mad_send_sa" },
};

static struct kmem_cache *caches[MAD_SEND_KINDS][2] __read_mostly;

static unsigned int mad_size(const struct mad_send *send)
{
	return mad_send_is_opa(send) ? OPA_MGMT_MAD_SIZE : IB_MGMT_MAD_SIZE;
}

/* The whole packet, headers included. */
void *mad_send_segment(const struct mad_send *send, u32 number)
{
	size_t offset = (size_t)(number - 1) * mad_size(send);

	return send->segments->chunks[offset / CHUNK_SIZE] + offset % CHUNK_SIZE;
}

static void mad_send_free_segments(struct mad_segments *segments)
{
	while (segments->num_chunks)
		kfree(segments->chunks[--segments->num_chunks]);
	/* vfree() may sleep. */
	if (is_vmalloc_addr(segments))
		kvfree_rcu(segments, rcu);
	else
		kfree(segments);
}

static int mad_send_alloc_segments(struct mad_send *send, gfp_t gfp)
{
	size_t left = (size_t)send->window.count * mad_size(send);
	struct mad_segments *segments;
	size_t size;
	void *chunk;

	segments = kvmalloc(struct_size(segments, chunks, DIV_ROUND_UP(left, CHUNK_SIZE)), gfp);
	if (!segments)
		return -ENOMEM;
	segments->num_chunks = 0;
	send->segments = segments;

	for (; left; left -= size) {
		size = min_t(size_t, left, CHUNK_SIZE);
		chunk = kzalloc(size, gfp);
		if (!chunk)
			return -ENOMEM;
		segments->chunks[segments->num_chunks++] = chunk;
	}
	return 0;
}

static int mad_send_init_rmpp(struct mad_send *send, gfp_t gfp)
{
	struct ib_rmpp_hdr *rmpp = &((struct ib_rmpp_mad *)send->buf.mad)->rmpp_hdr;

	rmpp->rmpp_version = IB_MGMT_RMPP_VERSION;
	rmpp->rmpp_type = IB_MGMT_RMPP_TYPE_DATA;
	ib_set_rmpp_flags(rmpp, IB_MGMT_RMPP_FLAG_ACTIVE);

	send->buf.seg_count = send->window.count;
	send->buf.seg_size = mad_size(send) - send->buf.hdr_len;
	send->buf.seg_rmpp_size = mad_size(send) - IB_MGMT_RMPP_HDR;
	return mad_send_alloc_segments(send, gfp);
}

/* Returns 0 for lengths that make no valid message. */
static u32 mad_send_count_packets(struct mad_agent *agent, bool rmpp, int hdr_len, int data_len,
				  int size)
{
	if (hdr_len < 0 || data_len < 0)
		return 0;
	if (!rmpp)
		return data_len <= size - hdr_len;
	if (hdr_len < IB_MGMT_RMPP_HDR || hdr_len >= size)
		return 0;
	if (data_len > (u64)mad_param(MAX_MESSAGE_KB) * SZ_1K) {
		mad_stat_inc_agent(agent, MAD_STAT_SEND_OVER_LIMIT);
		return 0;
	}
	return DIV_ROUND_UP((u32)data_len, size - hdr_len) ?: 1;
}

/* Returns false, having charged nothing, if that would pass the limit. */
static bool mad_agent_charge(struct mad_agent *agent, u32 packets)
{
	u32 limit = mad_param(MAX_SEND_PACKETS);

	/* So many could make the count wrap. */
	if (packets > limit)
		return false;
	if ((u32)atomic_add_return(packets, &agent->packets) - 1 <= limit)
		return true;
	mad_agent_uncharge(agent, packets);
	return false;
}

static unsigned int room_size(enum mad_send_kind kind)
{
	return (kind == MAD_SEND_PLAIN ? 0 : IB_MGMT_MAD_HDR) +
	       (kind == MAD_SEND_OPA ? OPA_MGMT_MAD_SIZE : IB_MGMT_MAD_SIZE);
}

/* The arguments are those of ib_create_send_mad(). */
struct mad_send *mad_send_create(struct mad_agent *agent, u32 remote_qpn, u16 pkey_index, int rmpp,
				 int hdr_len, int data_len, gfp_t gfp, u8 base_version)
{
	unsigned int size = mad_port_mad_size(agent->qp->port, base_version);
	u32 packets = mad_send_count_packets(agent, rmpp, hdr_len, data_len, size);
	enum mad_send_kind kind = agent->full_tid ? MAD_SEND_TWO_HEADERS : MAD_SEND_PLAIN;
	struct mad_send *send;

	if (!packets || (rmpp && !mad_agent_runs_rmpp(mad_agent_public(agent))))
		return ERR_PTR(-EINVAL);
	if (mad_rate_limited(&agent->owner) && !mad_rate_admit_new(agent, packets))
		return ERR_PTR(-EDQUOT);
	if (!mad_agent_charge(agent, packets)) {
		mad_stat_inc_agent(agent, MAD_STAT_SEND_OVER_LIMIT);
		return ERR_PTR(-ENOMEM);
	}
	if (size == OPA_MGMT_MAD_SIZE)
		kind = MAD_SEND_OPA;
	send = kmem_cache_zalloc(caches[kind][agent->type_safe_sends], gfp);
	if (!send) {
		mad_agent_uncharge(agent, packets);
		return ERR_PTR(-ENOMEM);
	}

	send->buf.mad = send->room + (kind == MAD_SEND_PLAIN ? 0 : IB_MGMT_MAD_HDR);
	send->buf.mad_agent = mad_agent_public(agent);
	send->buf.hdr_len = hdr_len;
	send->buf.data_len = data_len;
	send->window.count = packets;
	send->remote_qpn = remote_qpn;
	send->remote_qkey = IB_QP_SET_QKEY;
	send->pkey_index = pkey_index;
	send->kind = kind;
	send->length = size;
	if (mad_send_is_opa(send) && packets == 1)
		send->length = max_t(int, hdr_len + data_len, IB_MGMT_MAD_HDR);
	if (rmpp && mad_send_init_rmpp(send, gfp)) {
		mad_send_free(send);
		return ERR_PTR(-ENOMEM);
	}
	return send;
}

void mad_send_free(struct mad_send *send)
{
	struct mad_agent *agent = mad_send_agent(send);
	u32 packets = send->window.count;

	/* Leaking it does less harm than freeing what the layer still uses. */
	if (WARN_ON_ONCE(send->state != MAD_SEND_IDLE))
		return;
	if (send->segments)
		mad_send_free_segments(send->segments);
	kmem_cache_free(caches[send->kind][agent->type_safe_sends], send);
	mad_agent_uncharge(agent, packets);
}

/* For a send whose AH lasts only until post returns. The QP must not be closed. */
int mad_send_copy_ah(struct mad_send *send)
{
	struct mad_qp *qp = mad_send_agent(send)->qp;
	struct rdma_ah_attr attr = {};
	struct mad_ah *ah;

	lockdep_assert_held(&qp->lock);

	/* No driver that lends its AH lacks the query. */
	if (rdma_query_ah(send->buf.ah, &attr))
		return 0;
	attr.type = send->buf.ah->type;
	attr.grh.sgid_attr = send->buf.ah->sgid_attr;

	ah = mad_ah_create(qp->port, &attr, sizeof(*ah));
	if (IS_ERR(ah))
		return PTR_ERR(ah);
	ah->to.qpn = send->remote_qpn;
	ah->to.pkey_index = send->pkey_index;
	send->own_ah = ah;
	return 0;
}

/* The MAD, and nothing else of the buffer, may be copied from user space. */
static int mad_send_create_cache(enum mad_send_kind kind, bool type_safe)
{
	const unsigned int offset = sizeof(struct mad_send), size = room_size(kind);
	const char *name = cache_names[kind][type_safe];

	if (!name)
		return 0;
	caches[kind][type_safe] = kmem_cache_create_usercopy(name, offset + size,
							     __alignof__(struct mad_send),
							     type_safe ? SLAB_TYPESAFE_BY_RCU : 0,
							     offset, size, NULL);
	return caches[kind][type_safe] ? 0 : -ENOMEM;
}

int mad_send_caches_init(void)
{
	enum mad_send_kind kind;
	int ret = 0;

	for (kind = 0; kind < MAD_SEND_KINDS && !ret; kind++)
		ret = mad_send_create_cache(kind, false) ?: mad_send_create_cache(kind, true);
	if (ret)
		mad_send_caches_exit();
	return ret;
}

void mad_send_caches_exit(void)
{
	enum mad_send_kind kind;

	for (kind = 0; kind < MAD_SEND_KINDS; kind++) {
		kmem_cache_destroy(caches[kind][false]);
		kmem_cache_destroy(caches[kind][true]);
	}
}
