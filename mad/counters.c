// SPDX-License-Identifier: GPL-2.0-only
#include <rdma/ib_smi.h>

#include "mad/counters.h"
#include "mad/match.h"
#include "mad/tap.h"
#include "mad/wire.h"

#define CREATE_TRACE_POINTS
#include <trace/events/madcore.h>

struct mad_stats *mad_class_stats_create(struct mad_qp *qp, u8 class)
{
	struct mad_stats *stats = kzalloc(sizeof(*stats), GFP_ATOMIC | __GFP_NOWARN);
	struct mad_stats *theirs;

	if (!stats)
		return &qp->unread_stats;
	theirs = cmpxchg(&qp->class_stats[class], NULL, stats);
	if (!theirs)
		return stats;
	kfree(stats);
	return theirs;
}

void mad_count_for(struct mad_agent *agent, enum mad_event event)
{
	mad_count(agent->qp, event);
	atomic_long_inc(&agent->stats.events[event]);
}

void mad_count_class(struct mad_qp *qp, u8 class, enum mad_event event)
{
	mad_count(qp, event);
	atomic_long_inc(&mad_class_stats(qp, class)->events[event]);
}

void mad_count_send(const struct mad_send *send, enum mad_event event)
{
	struct mad_agent *agent = mad_send_agent(send);

	mad_count_class(agent->qp, mad_send_hdr(send)->mgmt_class, event);
	atomic_long_inc(&agent->stats.events[event]);
}

static void describe_peer(struct mad_silent_peer *peer, const struct mad_send *send)
{
	const struct mad_port *port = mad_send_agent(send)->qp->port;
	const struct ib_smp *smp = send->buf.mad;
	struct rdma_ah_attr attr = {};

	*peer = (struct mad_silent_peer){ .timeouts = peer->timeouts, .excess = peer->timeouts };
	if (mad_is_directed(mad_send_hdr(send))) {
		peer->hops = smp->hop_cnt % IB_SMP_MAX_PATH_HOPS;
		memcpy(peer->path + 1, mad_initial_path(port->opa, send->buf.mad) + 1, peer->hops);
		return;
	}
	peer->lid = send->to.lid;
	if (send->to.has_grh && !rdma_query_ah(mad_send_ah(send), &attr))
		peer->gid = attr.grh.dgid;
}

/* This is the space-saving algorithm: the frequent stay, in a table of fixed size. */
static void note_silence(struct mad_silence *silence, const struct mad_send *send)
{
	unsigned int i, least = 0;

	for (i = 0; i < silence->count && silence->keys[i] != send->to.peer; i++)
		if (silence->peers[i].timeouts < silence->peers[least].timeouts)
			least = i;
	if (i == silence->count) {
		i = silence->count < MAD_SILENT_PEERS ? silence->count++ : least;
		silence->keys[i] = send->to.peer;
		describe_peer(&silence->peers[i], send);
	}
	silence->peers[i].timeouts++;
}

void mad_count_timeout(struct mad_send *send)
{
	struct mad_qp *qp = mad_send_agent(send)->qp;

	lockdep_assert_held(&qp->lock);

	mad_count_send(send, MAD_EVENT_TIMED_OUT);
	if (mad_send_locate(send)->known || mad_is_directed(mad_send_hdr(send)))
		note_silence(qp->silence, send);
}

static void count_drop(struct mad_qp *qp, struct mad_agent *agent, const struct ib_mad_hdr *hdr,
		       const struct mad_recv *recv, enum mad_drop reason)
{
	atomic_long_inc(&qp->stats.drops[reason]);
	atomic_long_inc(&mad_class_stats(qp, hdr->mgmt_class)->drops[reason]);
	if (agent)
		atomic_long_inc(&agent->stats.drops[reason]);
	mad_trace(drop, qp, hdr, reason);
	if (mad_tapped())
		mad_tap_dropped(qp, agent, hdr, recv, reason);
}

void mad_count_drop(struct mad_qp *qp, const struct ib_mad_hdr *hdr, enum mad_drop reason)
{
	count_drop(qp, NULL, hdr, NULL, reason);
}

void mad_count_drop_of(struct mad_qp *qp, struct mad_agent *agent, const struct mad_recv *recv,
		       enum mad_drop reason)
{
	count_drop(qp, agent, &recv->hdr, recv, reason);
}

void mad_drop(struct mad_qp *qp, struct mad_recv *recv, enum mad_drop reason)
{
	mad_count_drop_of(qp, NULL, recv, reason);
	mad_recv_free(recv);
}

void mad_drop_for(struct mad_agent *agent, struct mad_recv *recv, enum mad_drop reason)
{
	mad_count_drop_of(agent->qp, agent, recv, reason);
	mad_recv_free(recv);
}
