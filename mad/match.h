/* SPDX-License-Identifier: GPL-2.0-only */
/* Which send a received packet belongs to. Under qp->lock. */
#ifndef MADCORE_MAD_MATCH_H
#define MADCORE_MAD_MATCH_H

#include "mad/agent.h"
#include "mad/recv_buf.h"
#include "mad/wire.h"

void mad_match_init(void);
void mad_match_choose_tid(struct mad_send *send);
void mad_match_file_by_peer(struct mad_qp *qp, struct mad_send *send);
void mad_match_file_twin(struct mad_qp *qp, struct mad_send *send, struct mad_send *first);
void mad_match_leave_twins(struct mad_qp *qp, struct mad_send *send);
struct mad_send *mad_match_search(struct mad_qp *qp, const struct mad_recv *recv);

/* A peer is a LID, a GID or a directed route, boiled down to one number. */
u64 mad_gid_peer(const union ib_gid *gid);
u64 __mad_source_peer(const struct mad_port *port, const struct mad_recv *recv);
void __mad_send_locate(struct mad_send *send);

static inline u64 mad_source_peer(const struct mad_port *port, const struct mad_recv *recv)
{
	if (likely(!mad_is_directed(&recv->hdr) && !(recv->wc.wc_flags & IB_WC_GRH)))
		return recv->wc.slid;
	return __mad_source_peer(port, recv);
}

static inline struct mad_destination mad_destination_from(const struct rdma_ah_attr *attr)
{
	struct mad_destination to = {
		.lid = rdma_ah_get_dlid(attr),
		.sl = rdma_ah_get_sl(attr),
		.path_bits = rdma_ah_get_path_bits(attr),
		.has_grh = rdma_ah_get_ah_flags(attr) & IB_AH_GRH,
		.known = true,
	};

	to.peer = to.has_grh ? mad_gid_peer(&attr->grh.dgid) : to.lid;
	return to;
}

/* Where a posted send goes. It takes a query of the AH, which most sends never need. */
static inline const struct mad_destination *mad_send_locate(struct mad_send *send)
{
	if (!send->located)
		__mad_send_locate(send);
	return &send->to;
}

/* These are never matched, and their TIDs are often a peer's choice. */
static inline bool mad_is_cm_message(const struct ib_mad_hdr *hdr)
{
	return hdr->mgmt_class == IB_MGMT_CLASS_CM && hdr->method == IB_MGMT_METHOD_SEND;
}

/* Directed-route SMPs match whatever their method. */
static inline bool mad_matches_as_request(const struct ib_mad_hdr *hdr)
{
	return !mad_is_response(hdr) || mad_is_directed(hdr);
}

/* A response belongs to the agent whose number is in its TID. */
static inline bool mad_has_agent_number(const struct mad_send *send)
{
	return tid_number(mad_send_wire_hdr(send)->tid) == send->buf.mad_agent->hi_tid;
}

static inline u32 mad_tid_hash(const struct mad_qp *qp, const struct ib_mad_hdr *hdr)
{
	return tid_table_quick_hash(&qp->pending, (__force u64)hdr->tid) & ~TID_SECOND_KEY;
}

static __always_inline bool mad_same_exchange(const struct tid_entry *entry, const void *key)
{
	const struct mad_send *send = container_of(entry, struct mad_send, entry);
	const struct ib_mad_hdr *ours = mad_send_wire_hdr(send), *theirs = key;

	return ours->tid == theirs->tid && ours->mgmt_class == theirs->mgmt_class;
}

/* The one request that is filed under the TID and class of @hdr. */
static __always_inline struct mad_send *mad_match_by_tid(struct mad_qp *qp,
							 const struct ib_mad_hdr *hdr, u32 hash)
{
	struct tid_entry *entry = tid_table_find(&qp->pending, hash, mad_same_exchange, hdr);

	return entry ? container_of(entry, struct mad_send, entry) : NULL;
}

/* Files a send that waits for a response or an ACK, if any packet could match it. */
static __always_inline void mad_match_expect(struct mad_qp *qp, struct mad_send *send)
{
	const struct ib_mad_hdr *hdr = mad_send_wire_hdr(send);
	struct mad_send *first;
	u32 hash;

	if (unlikely(!mad_matches_as_request(hdr))) {
		if (send->segments)
			mad_match_file_by_peer(qp, send);
		return;
	}
	if (unlikely(!mad_has_agent_number(send) || mad_is_cm_message(hdr)))
		return;

	hash = mad_tid_hash(qp, hdr);
	first = mad_match_by_tid(qp, hdr, hash);
	if (unlikely(first))
		mad_match_file_twin(qp, send, first);
	else
		tid_table_add(&qp->pending, &send->entry, hash);
}

/* @recv is a response, or an RMPP packet that may be about a response of ours. */
static __always_inline struct mad_send *mad_match_find(struct mad_qp *qp,
						       const struct mad_recv *recv)
{
	struct mad_send *send;

	/* With no GRH, no path bits and no twin, no address is left to compare. */
	if (likely(recv->is_response && !(recv->wc.wc_flags & IB_WC_GRH) && !qp->twins &&
		   !mad_port_lmc(qp->port))) {
		send = mad_match_by_tid(qp, &recv->hdr, mad_tid_hash(qp, &recv->hdr));
		/* An AH has a source GID if and only if it has a GRH. */
		if (likely(send && mad_send_ah(send) && !mad_send_ah(send)->sgid_attr))
			return send;
	}
	return mad_match_search(qp, recv);
}

static __always_inline void mad_match_forget(struct mad_qp *qp, struct mad_send *send)
{
	tid_table_del(&qp->pending, &send->entry);
	if (unlikely(send->has_twins))
		mad_match_leave_twins(qp, send);
}

#endif
