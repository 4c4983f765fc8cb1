// SPDX-License-Identifier: GPL-2.0-only
/*
 * Any node may answer a request, so that is filed under its TID alone. A later
 * request with the same TID and class is a twin: it is filed under TID and peer,
 * and only that peer can answer it until the requests before it have ended. An RMPP
 * response of ours, whose TID many requesters may share, is filed by its peer too.
 */
#include <linux/random.h>

#include "mad/match.h"

/* Keeps GIDs and routes apart from LIDs. */
#define HASHED_PEER	BIT_ULL(63)

/* While this is secret, two GIDs pass for one peer with a chance of 2^-63. */
static siphash_key_t peer_key __read_mostly;

struct match_key {
	const struct mad_port *port;
	const struct mad_recv *recv;
	u64 peer;
};

void mad_match_init(void)
{
	get_random_bytes(&peer_key, sizeof(peer_key));
}

u64 mad_gid_peer(const union ib_gid *gid)
{
	return siphash(gid, sizeof(*gid), &peer_key) | HASHED_PEER;
}

/* A response repeats the initial path of its request. */
static u64 route_peer(const struct mad_port *port, const struct ib_mad_hdr *hdr)
{
	const struct ib_smp *smp = (const void *)hdr;
	const u8 *path = mad_initial_path(port->opa, hdr);

	return siphash(path + 1, smp->hop_cnt % IB_SMP_MAX_PATH_HOPS, &peer_key) | HASHED_PEER;
}

u64 __mad_source_peer(const struct mad_port *port, const struct mad_recv *recv)
{
	union ib_gid sgid, dgid;

	if (mad_is_directed(&recv->hdr))
		return route_peer(port, &recv->hdr);
	mad_recv_gids(port, recv, &sgid, &dgid);
	return mad_gid_peer(&sgid);
}

void __mad_send_locate(struct mad_send *send)
{
	const struct mad_port *port = mad_send_agent(send)->qp->port;
	const struct ib_mad_hdr *hdr = mad_send_hdr(send);
	struct rdma_ah_attr attr = {};

	send->located = true;
	if (unlikely(send->address))
		send->to = send->address->to;
	else if (unlikely(mad_is_directed(hdr)))
		send->to = (struct mad_destination){ route_peer(port, hdr) };
	else if (unlikely(rdma_query_ah(send->buf.ah, &attr)))
		send->to = (struct mad_destination){};
	else
		send->to = mad_destination_from(&attr);
}

/* Peers choose the TIDs of our responses. */
static u32 peer_hash(const struct mad_qp *qp, __be64 tid, u64 peer)
{
	u64 key[] = { (__force u64)tid, peer };

	return tid_table_hash(&qp->pending, key, sizeof(key)) | TID_SECOND_KEY;
}

/* Gives a request of an agent with full TIDs a wire TID that no waiting send has. */
void mad_match_choose_tid(struct mad_send *send)
{
	struct mad_agent *agent = mad_send_agent(send);
	struct ib_mad_hdr *wire, *hdr = mad_send_hdr(send);
	struct mad_qp *qp = agent->qp;

	lockdep_assert_held(&qp->lock);

	send->wire_offset = mad_is_response(hdr) || mad_is_cm_message(hdr) ? 0 : sizeof(*hdr);
	if (!mad_send_has_own_tid(send))
		return;

	wire = mad_send_wire_hdr(send);
	*wire = *hdr;
	do {
		wire->tid = tid_counter_next(&agent->tids, send->buf.mad_agent->hi_tid);
	} while (unlikely(agent->tids.wrapped) &&
		 mad_match_by_tid(qp, wire, mad_tid_hash(qp, wire)));
}

void mad_match_file_by_peer(struct mad_qp *qp, struct mad_send *send)
{
	const struct ib_mad_hdr *hdr = mad_send_wire_hdr(send);

	tid_table_add(&qp->pending, &send->entry,
		      peer_hash(qp, hdr->tid, mad_send_locate(send)->peer));
}

void mad_match_file_twin(struct mad_qp *qp, struct mad_send *send, struct mad_send *first)
{
	if (!first->has_twins)
		INIT_LIST_HEAD(&first->same_tid);
	first->has_twins = true;
	list_add_tail(&send->same_tid, &first->same_tid);
	send->has_twins = true;
	send->twin = true;
	qp->twins++;
	mad_match_file_by_peer(qp, send);
}

/* @send has left the table. If it was the first with its TID, the next takes its place. */
void mad_match_leave_twins(struct mad_qp *qp, struct mad_send *send)
{
	struct mad_send *next = list_next_entry(send, same_tid);

	list_del(&send->same_tid);
	send->has_twins = false;
	if (next == send)
		return;
	if (!send->twin) {
		tid_table_del(&qp->pending, &next->entry);
		tid_table_add(&qp->pending, &next->entry, mad_tid_hash(qp, mad_send_wire_hdr(next)));
		next->twin = false;
	}
	send->twin = false;
	qp->twins--;
}

/* Did the packet come to the address that the request left from? */
static bool came_to_sender(const struct mad_send *send, const struct match_key *key)
{
	const struct ib_gid_attr *source = mad_send_ah(send)->sgid_attr;
	u8 different = send->to.path_bits ^ key->recv->wc.dlid_path_bits;
	union ib_gid sgid, dgid;

	if (send->to.has_grh) {
		mad_recv_gids(key->port, key->recv, &sgid, &dgid);
		return !source || !memcmp(&source->gid, &dgid, sizeof(dgid));
	}
	return !(different & (BIT(mad_port_lmc(key->port)) - 1));
}

/* @send has been located. */
static bool matches(const struct mad_send *send, const struct match_key *key)
{
	const struct ib_mad_hdr *ours = mad_send_wire_hdr(send), *theirs = &key->recv->hdr;

	if (ours->tid != theirs->tid || ours->mgmt_class != theirs->mgmt_class ||
	    mad_matches_as_request(ours) != mad_is_response(theirs))
		return false;
	/* Directed routes have no address, and some providers cannot tell it. */
	if (!send->to.known)
		return true;
	if (send->to.has_grh != !!(key->recv->wc.wc_flags & IB_WC_GRH))
		return false;
	return !mad_matches_as_request(ours) || came_to_sender(send, key);
}

static bool matches_by_peer(const struct tid_entry *entry, const void *arg)
{
	const struct mad_send *send = container_of(entry, struct mad_send, entry);
	const struct match_key *key = arg;

	return send->to.peer == key->peer && matches(send, key);
}

/* Prefers the send that went to where @recv came from. */
struct mad_send *mad_match_search(struct mad_qp *qp, const struct mad_recv *recv)
{
	struct match_key key = { qp->port, recv, mad_source_peer(qp->port, recv) };
	struct mad_send *send = mad_match_by_tid(qp, &recv->hdr, mad_tid_hash(qp, &recv->hdr));
	struct tid_entry *entry;

	if (send) {
		mad_send_locate(send);
		if (!matches(send, &key))
			send = NULL;
		else if (send->to.peer == key.peer)
			return send;
	}
	if (mad_is_response(&recv->hdr) && !qp->twins)
		return send;
	entry = tid_table_find(&qp->pending, peer_hash(qp, recv->hdr.tid, key.peer),
			       matches_by_peer, &key);
	return entry ? container_of(entry, struct mad_send, entry) : send;
}
