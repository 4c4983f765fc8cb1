// SPDX-License-Identifier: GPL-2.0-only
/*
 * A waiting send is filed under its TID and peer. That alone finds our RMPP
 * responses, whose TIDs many requesters may share. Any node may answer one of
 * our requests, so those are also filed without the peer; the first lookup is
 * what prefers the request that went to the responder.
 */
#include <linux/random.h>
#include <rdma/ib_cache.h>

#include "mad/agent.h"
#include "mad/match.h"
#include "mad/wire.h"
#include "tid/number.h"

/* Keeps GIDs and routes apart from LIDs. */
#define HASHED_PEER	BIT_ULL(63)

/* While these are secret, two GIDs pass for one peer with a chance of 2^-63. */
static siphash_key_t peer_key __read_mostly;
static u64 peer_multiplier __read_mostly;

struct match_key {
	const struct mad_port *port;
	const struct mad_recv *recv;
	u64 peer;
};

void mad_match_init(void)
{
	get_random_bytes(&peer_key, sizeof(peer_key));
	peer_multiplier = get_random_u64() | 1;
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

/* Over RoCE v2, the area of the GRH may end in an IPv4 header instead. */
static void packet_gids(const struct mad_port *port, const struct mad_recv *recv,
			union ib_gid *sgid, union ib_gid *dgid)
{
	const union rdma_network_hdr *hdr = (const void *)&recv->grh;
	bool ipv4;

	if (!rdma_cap_eth_ah(port->device, port->num))
		ipv4 = false;
	else if (recv->wc.wc_flags & IB_WC_WITH_NETWORK_HDR_TYPE)
		ipv4 = recv->wc.network_hdr_type == RDMA_NETWORK_IPV4;
	else
		ipv4 = ib_get_rdma_header_version(hdr) == 4;
	ib_get_gids_from_rdma_hdr(hdr, ipv4 ? RDMA_NETWORK_IPV4 : RDMA_NETWORK_IB, sgid, dgid);
}

u64 mad_source_peer(const struct mad_port *port, const struct mad_recv *recv)
{
	union ib_gid sgid, dgid;

	if (mad_is_directed(&recv->hdr))
		return route_peer(port, &recv->hdr);
	if (!(recv->wc.wc_flags & IB_WC_GRH))
		return recv->wc.slid;
	packet_gids(port, recv, &sgid, &dgid);
	return mad_gid_peer(&sgid);
}

struct mad_destination mad_destination_from(const struct rdma_ah_attr *attr)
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

/* Where the client addressed @send. */
struct mad_destination mad_destination_of(const struct mad_send *send)
{
	const struct mad_port *port = mad_send_agent(send)->qp->port;
	struct rdma_ah_attr attr = {};

	if (mad_is_directed(mad_send_hdr(send)))
		return (struct mad_destination){ .peer = route_peer(port, mad_send_hdr(send)) };
	if (rdma_query_ah(send->buf.ah, &attr))
		return (struct mad_destination){};
	return mad_destination_from(&attr);
}

static u32 tid_hash(const struct mad_qp *qp, __be64 tid)
{
	return tid_table_hash(&qp->pending, &tid, sizeof(tid)) & ~TID_SECOND_KEY;
}

static u32 peer_hash(u32 hash, u64 peer)
{
	return (hash ^ upper_32_bits((peer + 1) * peer_multiplier)) | TID_SECOND_KEY;
}

/* Directed-route SMPs match whatever their method. */
static bool is_request(const struct ib_mad_hdr *hdr)
{
	return mad_is_directed(hdr) || !mad_is_response(hdr);
}

/* These are never matched, and their TIDs are often a peer's choice. */
static bool is_cm_message(const struct ib_mad_hdr *hdr)
{
	return hdr->mgmt_class == IB_MGMT_CLASS_CM && hdr->method == IB_MGMT_METHOD_SEND;
}

static bool has_tid(const struct tid_entry *entry, const void *tid)
{
	const struct mad_send *send = container_of(entry, struct mad_send, by_tid);

	return mad_send_wire_hdr(send)->tid == *(const __be64 *)tid;
}

/* Gives a request of an agent with full TIDs a wire TID that no waiting send has. */
void mad_match_choose_tid(struct mad_send *send)
{
	struct mad_agent *agent = mad_send_agent(send);
	const struct ib_mad_hdr *hdr = mad_send_hdr(send);
	struct mad_qp *qp = agent->qp;
	__be64 tid;

	lockdep_assert_held(&qp->lock);

	send->own_tid = agent->full_tid && !mad_is_response(hdr) && !is_cm_message(hdr);
	if (!send->own_tid)
		return;

	do {
		tid = tid_counter_next(&agent->tids, send->buf.mad_agent->hi_tid);
	} while (agent->tids.wrapped &&
		 tid_table_find(&qp->pending, tid_hash(qp, tid), has_tid, &tid));

	send->wire_hdr = *hdr;
	send->wire_hdr.tid = tid;
}

/* A response belongs to the agent whose number is in its TID. */
static bool can_be_answered(const struct mad_send *send)
{
	const struct ib_mad_hdr *hdr = mad_send_wire_hdr(send);

	return tid_number(hdr->tid) == send->buf.mad_agent->hi_tid && !is_cm_message(hdr);
}

/* Sets ->to and returns true, if there is any packet that could match @send. */
bool mad_match_prepare(struct mad_send *send)
{
	bool can_match = is_request(mad_send_hdr(send)) ? can_be_answered(send) : !!send->segments;

	if (can_match)
		send->to = send->address ? send->address->to : mad_destination_of(send);
	return can_match;
}

/* After mad_match_prepare() has returned true. */
void mad_match_expect(struct mad_qp *qp, struct mad_send *send)
{
	const struct ib_mad_hdr *hdr = mad_send_wire_hdr(send);
	u32 hash = tid_hash(qp, hdr->tid);

	tid_table_add(&qp->pending, &send->by_peer, peer_hash(hash, send->to.peer));
	if (is_request(hdr))
		tid_table_add(&qp->pending, &send->by_tid, hash);
}

/* Did the packet come to the address that the request left from? */
static bool came_to_sender(const struct mad_send *send, const struct match_key *key)
{
	const struct ib_gid_attr *source = mad_send_ah(send)->sgid_attr;
	u8 lmc, different = send->to.path_bits ^ key->recv->wc.dlid_path_bits;
	union ib_gid sgid, dgid;

	if (send->to.has_grh) {
		packet_gids(key->port, key->recv, &sgid, &dgid);
		return !source || !memcmp(&source->gid, &dgid, sizeof(dgid));
	}
	if (!different)
		return true;
	return !ib_get_cached_lmc(key->port->device, key->port->num, &lmc) &&
	       !(different & (BIT(lmc) - 1));
}

static bool matches(const struct mad_send *send, const struct match_key *key)
{
	const struct ib_mad_hdr *ours = mad_send_wire_hdr(send), *theirs = &key->recv->hdr;

	if (ours->tid != theirs->tid || ours->mgmt_class != theirs->mgmt_class ||
	    is_request(ours) != mad_is_response(theirs))
		return false;
	/* Directed routes have no address, and some providers cannot tell it. */
	if (!send->to.known)
		return true;
	if (send->to.has_grh != !!(key->recv->wc.wc_flags & IB_WC_GRH))
		return false;
	return !is_request(ours) || came_to_sender(send, key);
}

static bool matches_by_peer(const struct tid_entry *entry, const void *arg)
{
	const struct mad_send *send = container_of(entry, struct mad_send, by_peer);
	const struct match_key *key = arg;

	return send->to.peer == key->peer && matches(send, key);
}

static bool matches_by_tid(const struct tid_entry *entry, const void *key)
{
	return matches(container_of(entry, struct mad_send, by_tid), key);
}

/* @recv is a response, or an RMPP packet that may be about a response of ours. */
struct mad_send *mad_match_find(struct mad_qp *qp, const struct mad_recv *recv)
{
	struct match_key key = { qp->port, recv, mad_source_peer(qp->port, recv) };
	u32 hash = tid_hash(qp, recv->hdr.tid);
	struct tid_entry *entry;

	entry = tid_table_find(&qp->pending, peer_hash(hash, key.peer), matches_by_peer, &key);
	if (entry)
		return container_of(entry, struct mad_send, by_peer);
	entry = tid_table_find(&qp->pending, hash, matches_by_tid, &key);
	return entry ? container_of(entry, struct mad_send, by_tid) : NULL;
}
