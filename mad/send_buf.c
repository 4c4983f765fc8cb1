// SPDX-License-Identifier: GPL-2.0-only
/* The memory of a send. Nothing here sleeps unless the caller's GFP mask does. */
#include <linux/sizes.h>
#include <linux/slab.h>

#include "mad/agent.h"
#include "mad/counters.h"
#include "mad/limits.h"
#include "mad/send_buf.h"

#define CHUNK_SIZE	SZ_4K

/*
 * Each segment is a whole MAD with room for its headers, so a full window can
 * be in the hardware at once, and a segment is found by arithmetic.
 */
struct mad_segments {
	struct rcu_head rcu;
	unsigned int num_chunks;
	void *chunks[];
};

static struct kmem_cache *caches[2];	/* by ->large */

static unsigned int mad_size(const struct mad_send *send)
{
	return send->large ? OPA_MGMT_MAD_SIZE : IB_MGMT_MAD_SIZE;
}

void *mad_send_packet(struct mad_send *send, u32 number)
{
	size_t offset = (size_t)(number - 1) * mad_size(send);

	if (!send->segments)
		return send->wire_copy ?: send->mad;
	return send->segments->chunks[offset / CHUNK_SIZE] + offset % CHUNK_SIZE;
}

static void free_segments(struct mad_segments *segments)
{
	while (segments->num_chunks)
		kfree(segments->chunks[--segments->num_chunks]);
	/* vfree() may sleep. */
	if (is_vmalloc_addr(segments))
		kvfree_rcu(segments, rcu);
	else
		kfree(segments);
}

static int alloc_segments(struct mad_send *send, gfp_t gfp)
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

static int init_rmpp(struct mad_send *send, gfp_t gfp)
{
	struct ib_rmpp_hdr *rmpp = &((struct ib_rmpp_mad *)send->buf.mad)->rmpp_hdr;

	rmpp->rmpp_version = IB_MGMT_RMPP_VERSION;
	rmpp->rmpp_type = IB_MGMT_RMPP_TYPE_DATA;
	ib_set_rmpp_flags(rmpp, IB_MGMT_RMPP_FLAG_ACTIVE);

	send->buf.seg_count = send->window.count;
	send->buf.seg_size = mad_size(send) - send->buf.hdr_len;
	send->buf.seg_rmpp_size = mad_size(send) - IB_MGMT_RMPP_HDR;
	return alloc_segments(send, gfp);
}

/* Returns 0 for lengths that make no valid message. */
static u32 count_packets(struct mad_agent *agent, bool rmpp, int hdr_len, int data_len, int size)
{
	if (hdr_len < 0 || data_len < 0)
		return 0;
	if (!rmpp)
		return data_len <= size - hdr_len;
	if (hdr_len < IB_MGMT_RMPP_HDR || hdr_len >= size)
		return 0;
	if (data_len > (u64)mad_limit(message_kb) * SZ_1K) {
		mad_count_for(agent, MAD_EVENT_SEND_OVER_LIMIT);
		return 0;
	}
	return DIV_ROUND_UP((u32)data_len, size - hdr_len) ?: 1;
}

static void init_send(struct mad_send *send, struct mad_agent *agent, int hdr_len, int data_len,
		      u32 packets, unsigned int size)
{
	/* A late cancel may read ->live_on at any time; it is NULL in a free object. */
	WRITE_ONCE(send->live_on, NULL);
	memset((void *)send + offsetof(struct mad_send, buf), 0,
	       offsetof(struct mad_send, mad) + size - offsetof(struct mad_send, buf));

	send->buf.mad = send->mad;
	send->buf.mad_agent = mad_agent_public(agent);
	send->buf.hdr_len = hdr_len;
	send->buf.data_len = data_len;
	send->large = size == OPA_MGMT_MAD_SIZE;
	send->remote_qkey = IB_QP_SET_QKEY;
	send->length = size;
	if (send->large && packets == 1)
		send->length = max_t(int, hdr_len + data_len, IB_MGMT_MAD_HDR);
	send->window.count = packets;
	tid_entry_init(&send->by_peer);
	tid_entry_init(&send->by_tid);
}

struct mad_send *mad_send_create(struct mad_agent *agent, bool rmpp, int hdr_len, int data_len,
				 u8 base_version, gfp_t gfp)
{
	unsigned int size = mad_port_mad_size(agent->qp->port, base_version);
	u32 packets = count_packets(agent, rmpp, hdr_len, data_len, size);
	struct mad_send *send;

	if (!packets)
		return ERR_PTR(-EINVAL);
	if (!mad_agent_charge(agent, packets)) {
		mad_count_for(agent, MAD_EVENT_SEND_OVER_LIMIT);
		return ERR_PTR(-ENOMEM);
	}

	send = kmem_cache_alloc(caches[size == OPA_MGMT_MAD_SIZE], gfp);
	if (!send) {
		mad_agent_uncharge(agent, packets);
		return ERR_PTR(-ENOMEM);
	}
	init_send(send, agent, hdr_len, data_len, packets, size);

	if (rmpp && init_rmpp(send, gfp)) {
		mad_send_free(send);
		return ERR_PTR(-ENOMEM);
	}
	return send;
}

void mad_send_free(struct mad_send *send)
{
	struct mad_agent *agent = mad_send_agent(send);
	u32 packets = send->window.count;

	/* Leaking it does less harm than freeing what the hardware is reading. */
	if (WARN_ON_ONCE(send->state != MAD_SEND_IDLE))
		return;
	if (send->segments)
		free_segments(send->segments);
	kmem_cache_free(caches[send->large], send);
	mad_agent_uncharge(agent, packets);
}

/* For a send whose AH lasts only until post returns. The QP must not be closed. */
int mad_send_copy_ah(struct mad_send *send)
{
	struct mad_qp *qp = mad_send_agent(send)->qp;
	struct rdma_ah_attr attr = {};
	struct mad_address *address;

	lockdep_assert_held(&qp->lock);

	/* No driver that lends its AH lacks the query. */
	if (rdma_query_ah(send->buf.ah, &attr))
		return 0;
	attr.type = send->buf.ah->type;
	attr.grh.sgid_attr = send->buf.ah->sgid_attr;

	address = mad_address_create(qp->port, &attr, sizeof(*address));
	if (IS_ERR(address))
		return PTR_ERR(address);
	address->qpn = send->remote_qpn;
	address->pkey_index = send->pkey_index;
	send->address = address;
	return 0;
}

/* Frees what a post has added. The hardware has nothing of the send. */
void mad_send_undo_post(struct mad_send *send)
{
	lockdep_assert_held(&mad_send_agent(send)->qp->lock);

	mad_address_put(send->address);
	send->address = NULL;
	kfree(send->wire_copy);
	send->wire_copy = NULL;
}

/* Type-safe for mad_txn_modify(). ib_umad copies the MAD from user space. */
static struct kmem_cache *create_cache(const char *name, unsigned int size)
{
	unsigned int offset = offsetof(struct mad_send, mad);

	return kmem_cache_create_usercopy(name, offset + size, __alignof__(struct mad_send),
					  SLAB_TYPESAFE_BY_RCU, offset, size, NULL);
}

int mad_send_caches_init(void)
{
	caches[false] = create_cache("ib_mad_send", IB_MGMT_MAD_SIZE);
	caches[true] = create_cache("opa_mad_send", OPA_MGMT_MAD_SIZE);
	if (caches[false] && caches[true])
		return 0;
	mad_send_caches_exit();
	return -ENOMEM;
}

void mad_send_caches_exit(void)
{
	kmem_cache_destroy(caches[false]);
	kmem_cache_destroy(caches[true]);
}
