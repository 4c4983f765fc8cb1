// SPDX-License-Identifier: GPL-2.0-only
/*
 * Any node may answer a request, so a request is hashed by its TID alone. A later request
 * with the same TID and class has a duplicate TID: it is hashed by TID and peer, and only
 * that peer can answer it until the requests before it have ended. An RMPP response of
 * ours, whose TID many requesters may share, is hashed by its peer too.
 */
#include "mad/match.h"
#include "mad/wire.h"

struct mad_match_key {
	const struct mad_port *port;
	const struct mad_recv *recv;
	u64 peer;
};

/* CM messages are never matched, and their TIDs are often a peer's choice. */
static bool is_cm_message(const struct ib_mad_hdr *hdr)
{
	return hdr->mgmt_class == IB_MGMT_CLASS_CM && hdr->method == IB_MGMT_METHOD_SEND;
}

/* Directed-route SMPs match whatever their method. */
static bool matches_as_request(const struct ib_mad_hdr *hdr)
{
	return !mad_is_response(hdr) || mad_is_directed(hdr);
}

/* A response repeats the initial path of its request. */
static noinline u64 mad_route_peer(const struct mad_port *port, const struct ib_mad_hdr *hdr)
{
	const struct ib_smp *smp = (const void *)hdr;

	return mad_peer_hash(mad_initial_path(port->opa, hdr) + 1,
			     smp->hop_cnt % IB_SMP_MAX_PATH_HOPS);
}

static noinline u64 mad_sgid_peer(const struct mad_port *port, const struct mad_recv *recv)
{
	union ib_gid sgid, dgid;

	mad_recv_gids(port, recv, &sgid, &dgid);
	return mad_peer_hash(&sgid, sizeof(sgid));
}

/* The sender of a packet, as in struct mad_address. */
u64 mad_source_peer(const struct mad_port *port, const struct mad_recv *recv)
{
	if (mad_is_directed(&recv->hdr))
		return mad_route_peer(port, &recv->hdr);
	return recv->wc.wc_flags & IB_WC_GRH ? mad_sgid_peer(port, recv) : recv->wc.slid;
}

/* Where a posted send goes. This takes a query of the AH, which most sends never need. */
const struct mad_address *mad_send_query_dest(struct mad_send *send)
{
	const struct ib_mad_hdr *hdr = mad_send_hdr(send);
	struct rdma_ah_attr attr = {};

	if (send->dest_valid)
		return &send->to;
	send->dest_valid = true;
	if (send->own_ah) {
		send->to = send->own_ah->to;
		return &send->to;
	}

	send->to = (struct mad_address){
		.qpn = send->remote_qpn, .qkey = send->remote_qkey, .pkey_index = send->pkey_index,
	};
	if (mad_is_directed(hdr))
		send->to.peer = mad_route_peer(mad_send_qp(send)->port, hdr);
	else if (!rdma_query_ah(send->buf.ah, &attr))
		mad_address_from_ah_attr(&send->to, &attr);
	return &send->to;
}

static u32 hash_by_tid(const struct mad_mux *mux, const struct ib_mad_hdr *hdr)
{
	return mad_htable_quick_hash(&mux->pending, (__force u64)hdr->tid) & ~MAD_HASH_SECOND_KEY;
}

/* Peers choose the TIDs of our responses, so this needs the stronger hash. */
static u32 mad_match_hash_by_peer(const struct mad_mux *mux, __be64 tid, u64 peer)
{
	u64 key[] = { (__force u64)tid, peer };

	return mad_htable_hash(&mux->pending, key, sizeof(key)) | MAD_HASH_SECOND_KEY;
}

static inline bool has_tid_and_class(const struct mad_hnode *node, const void *key)
{
	const struct mad_send *send = container_of(node, struct mad_send, hnode);
	const struct ib_mad_hdr *ours = mad_send_wire_hdr(send), *theirs = key;

	return ours->tid == theirs->tid && ours->mgmt_class == theirs->mgmt_class;
}

/* The one request that is hashed by the TID and class of @hdr. */
static inline struct mad_send *mad_match_by_tid(struct mad_mux *mux, const struct ib_mad_hdr *hdr,
						u32 hash)
{
	struct mad_hnode *node = mad_htable_find(&mux->pending, hash, has_tid_and_class, hdr);

	return node ? container_of(node, struct mad_send, hnode) : NULL;
}

/* Gives a request of an agent with full TIDs a wire TID that no waiting send has. */
void mad_match_choose_tid(struct mad_send *send)
{
	struct mad_agent *agent = mad_send_agent(send);
	struct ib_mad_hdr *wire, *hdr = mad_send_hdr(send);
	struct mad_mux *mux = mad_mux_of(agent->qp);

	lockdep_assert_held(&agent->qp->lock);

	send->wire_offset = mad_is_response(hdr) || is_cm_message(hdr) ? 0 : sizeof(*hdr);
	if (!mad_send_has_own_tid(send))
		return;

	wire = mad_send_wire_hdr(send);
	*wire = *hdr;
	do {
		wire->tid = mad_tid_counter_next(&agent->tids, send->buf.mad_agent->hi_tid);
	} while (unlikely(agent->tids.wrapped) &&
		 mad_match_by_tid(mux, wire, hash_by_tid(mux, wire)));
}

static noinline void mad_match_insert_by_peer(struct mad_mux *mux, struct mad_send *send)
{
	u64 peer = mad_send_query_dest(send)->peer;

	mad_htable_add(&mux->pending, &send->hnode,
		       mad_match_hash_by_peer(mux, mad_send_wire_hdr(send)->tid, peer));
}

static void mad_match_insert_dup(struct mad_mux *mux, struct mad_send *send, struct mad_send *first)
{
	if (!first->shares_tid)
		INIT_LIST_HEAD(&first->same_tid);
	first->shares_tid = true;
	list_add_tail(&send->same_tid, &first->same_tid);
	send->shares_tid = true;
	send->dup_tid = true;
	mux->dup_tids++;
	mad_match_insert_by_peer(mux, send);
}

/* @send waits for a response or an ACK. It is left out if no packet could match it. */
void mad_match_insert(struct mad_send *send)
{
	const struct ib_mad_hdr *hdr = mad_send_wire_hdr(send);
	struct mad_mux *mux = mad_mux_of(mad_send_qp(send));
	struct mad_send *first;
	u32 hash;

	if (unlikely(!matches_as_request(hdr))) {
		if (send->segments)
			mad_match_insert_by_peer(mux, send);
		return;
	}
	if (unlikely(!mad_has_agent_number(send) || is_cm_message(hdr)))
		return;

	hash = hash_by_tid(mux, hdr);
	first = mad_match_by_tid(mux, hdr, hash);
	if (unlikely(first))
		mad_match_insert_dup(mux, send, first);
	else
		mad_htable_add(&mux->pending, &send->hnode, hash);
}

/* @send has left the table. If it was the first with its TID, the next takes its place. */
static noinline void mad_match_unshare_tid(struct mad_mux *mux, struct mad_send *send)
{
	struct mad_send *next = list_next_entry(send, same_tid);

	list_del(&send->same_tid);
	send->shares_tid = false;
	if (next == send)
		return;
	if (!send->dup_tid) {
		mad_htable_del(&mux->pending, &next->hnode);
		mad_htable_add(&mux->pending, &next->hnode,
			       hash_by_tid(mux, mad_send_wire_hdr(next)));
		next->dup_tid = false;
	}
	send->dup_tid = false;
	mux->dup_tids--;
}

/* Does nothing to a send that is not in the table. */
void mad_match_remove(struct mad_send *send)
{
	struct mad_mux *mux = mad_mux_of(mad_send_qp(send));

	mad_htable_del(&mux->pending, &send->hnode);
	if (unlikely(send->shares_tid))
		mad_match_unshare_tid(mux, send);
}

/* Did the packet come to the address that the request left from? */
static bool mad_match_local_address(const struct mad_send *send, const struct mad_match_key *key)
{
	const struct ib_gid_attr *source = mad_send_ah(send)->sgid_attr;
	u8 different = send->to.path_bits ^ key->recv->wc.dlid_path_bits;
	union ib_gid sgid, dgid;

	if (send->to.has_grh) {
		mad_recv_gids(key->port, key->recv, &sgid, &dgid);
		return !source || !memcmp(&source->gid, &dgid, sizeof(dgid));
	}
	return !send->to.has_path_bits || !(different & (BIT(mad_port_lmc(key->port)) - 1));
}

/* The destination of @send has been queried. */
static bool mad_match_compare(const struct mad_send *send, const struct mad_match_key *key)
{
	const struct ib_mad_hdr *ours = mad_send_wire_hdr(send), *theirs = &key->recv->hdr;

	if (ours->tid != theirs->tid || ours->mgmt_class != theirs->mgmt_class ||
	    matches_as_request(ours) != mad_is_response(theirs))
		return false;
	/* Directed routes have no address, and some providers cannot tell it. */
	if (!send->to.known)
		return true;
	if (send->to.has_grh != !!(key->recv->wc.wc_flags & IB_WC_GRH))
		return false;
	return !matches_as_request(ours) || mad_match_local_address(send, key);
}

static bool mad_match_compare_peer(const struct mad_hnode *node, const void *arg)
{
	const struct mad_send *send = container_of(node, struct mad_send, hnode);
	const struct mad_match_key *key = arg;

	return send->to.peer == key->peer && mad_match_compare(send, key);
}

/* Prefers the send that went to where @recv came from to @first, the oldest with its TID. */
static noinline struct mad_send *mad_match_by_address(struct mad_mux *mux, struct mad_send *first,
						      const struct mad_recv *recv)
{
	struct mad_match_key key = { mux->qp.port, recv, mad_source_peer(mux->qp.port, recv) };
	struct mad_hnode *node;

	if (first) {
		mad_send_query_dest(first);
		if (!mad_match_compare(first, &key))
			first = NULL;
		else if (first->to.peer == key.peer)
			return first;
	}
	if (mad_is_response(&recv->hdr) && !mux->dup_tids)
		return first;
	node = mad_htable_find(&mux->pending, mad_match_hash_by_peer(mux, recv->hdr.tid, key.peer),
			       mad_match_compare_peer, &key);
	return node ? container_of(node, struct mad_send, hnode) : first;
}

/* @recv is a response, or an RMPP packet that may be about a response of ours. */
struct mad_send *mad_match_find(struct mad_qp *qp, const struct mad_recv *recv)
{
	struct mad_mux *mux = mad_mux_of(qp);
	struct mad_send *send = mad_match_by_tid(mux, &recv->hdr, hash_by_tid(mux, &recv->hdr));

	/*
	 * With no GRH at either end, no path bits and no duplicate TID, there is no address
	 * to compare, which saves a query of the AH. Only an AH with a GRH has a source GID.
	 */
	if (likely(send && mad_is_response(&recv->hdr) && !(recv->wc.wc_flags & IB_WC_GRH) &&
		   mad_send_ah(send) && !mad_send_ah(send)->sgid_attr &&
		   !mad_port_lmc(qp->port) && !mux->dup_tids))
		return send;
	return mad_match_by_address(mux, send, recv);
}
