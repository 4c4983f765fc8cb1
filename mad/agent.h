/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MADCORE_MAD_AGENT_H
#define MADCORE_MAD_AGENT_H

#include <linux/wait_bit.h>
#include <mad_priv.h>
#include <madcore/mad.h>

#include "mad/delivery.h"
#include "mad/limits.h"
#include "mad/owner.h"
#include "mad/qp.h"
#include "mad/recv_buf.h"
#include "mad/send_buf.h"
#include "stock/core_priv.h"
#include "tid/number.h"

struct mad_sa_flow;

/*
 * A registered client. Lookups find it under RCU, and may use it once they hold
 * qp->lock and see it open. A send that has not ended implies that its agent is
 * still there.
 */
struct mad_agent {
	/* Fixed at registration. */
	struct ib_mad_agent_private priv;
	struct mad_qp *qp;
	struct mad_claim claim;
	u32 options;			/* enum madcore_agent_option */
	bool is_sa_client;		/* that of sa_query.c, which is part of this module */
	bool full_tid;
	bool holds_issm;
	struct mad_owner owner;
	const char *role;		/* of one of the layer's own; NULL for a client */

	/* Packets in its send buffers, posted or not, plus 1 until it closes. */
	atomic_t packets;

	/* Under qp->lock. */
	bool open;
	bool is_proxy;			/* acts for clients, and checks their labels itself */
	struct tid_counter tids;	/* with @full_tid */
	struct list_head link;		/* in qp->agents; changes need the dispatch mutex too */
	struct hlist_head live;		/* sends that can still be cancelled */
	unsigned int outstanding;	/* sends whose send_handler has not been called */
	struct list_head backlog;	/* sends waiting for the send queue */
	struct list_head turn;		/* in qp->sq.turns while it has a backlog */
	struct list_head reassemblies;
	unsigned int queued;		/* all that its receive lane has had, in 256-byte MADs */
	struct mad_lane lanes[MAD_LANES];
	struct mad_sa_flow *sa_flows;	/* NULL if it is not paced */

	unsigned int taken;		/* of @queued; written by that lane's worker */
	struct mad_stats stats;
	struct rcu_head rcu;
};

static inline struct ib_mad_agent *mad_agent_public(struct mad_agent *agent)
{
	return &agent->priv.agent;
}

static inline struct mad_agent *mad_agent_of(struct ib_mad_agent *agent)
{
	return container_of(agent, struct mad_agent, priv.agent);
}

static inline struct mad_agent *mad_send_agent(const struct mad_send *send)
{
	return mad_agent_of(send->buf.mad_agent);
}

static inline bool mad_agent_can_post(const struct mad_agent *agent)
{
	lockdep_assert_held(&agent->qp->lock);

	return agent->open && agent->qp->state != MAD_QP_CLOSED;
}

/* 0, or the security module's refusal. */
static inline int mad_agent_check_pkey(struct mad_agent *agent, u16 pkey_index)
{
	return unlikely(agent->is_proxy) ? 0 : ib_mad_enforce_security(&agent->priv, pkey_index);
}

static inline bool mad_agent_runs_rmpp(const struct ib_mad_agent *agent)
{
	return agent->rmpp_version && !(agent->flags & IB_MAD_USER_RMPP);
}

static inline unsigned int mad_agent_undelivered(const struct mad_agent *agent)
{
	return agent->queued - READ_ONCE(agent->taken);
}

/* Whether @agent takes a MAD that it did not ask for. Responses always get in. */
static inline enum mad_drop mad_delivery_admits(const struct mad_agent *agent)
{
	return mad_agent_undelivered(agent) < mad_limit(queued_receives) ? MAD_NOT_DROPPED :
									   MAD_DROP_AGENT_FULL;
}

static __always_inline void mad_deliver(struct mad_agent *agent, struct mad_recv *recv)
{
	lockdep_assert_held(&agent->qp->lock);

	mad_tally(&agent->stats, MAD_EVENT_RECEIVED);
	agent->queued += mad_recv_weight(recv);
	mad_lane_add(&agent->lanes[MAD_WORK_RECEIVE], &recv->lane_link);
}

/* The agent may be gone as soon as the count drops; the wakeup does not touch it. */
static inline void mad_agent_uncharge(struct mad_agent *agent, u32 packets)
{
	if (unlikely(atomic_sub_and_test(packets, &agent->packets)))
		wake_up_var(&agent->packets);
}

/* Returns false, having charged nothing, if that would pass the limit. */
static inline bool mad_agent_charge(struct mad_agent *agent, u32 packets)
{
	u32 limit = mad_limit(send_packets);

	/* So many could make the count wrap. */
	if (packets > limit)
		return false;
	if ((u32)atomic_add_return(packets, &agent->packets) - 1 <= limit)
		return true;
	mad_agent_uncharge(agent, packets);
	return false;
}

#endif
