/* SPDX-License-Identifier: GPL-2.0-only */
/* An agent: one client's registration on one QP. */
#ifndef MADCORE_MAD_AGENT_H
#define MADCORE_MAD_AGENT_H

#include <linux/wait_bit.h>
#include <mad_priv.h>
#include <madcore/mad.h>

#include "mad/delivery.h"
#include "mad/mux.h"
#include "mad/owner.h"
#include "mad/send_buf.h"

/*
 * Lookups find an agent under RCU, and may use it once they hold qp->lock and see it
 * open. A send that has not ended implies that its agent is still there.
 */
struct mad_agent {
	/* Fixed at registration. */
	struct ib_mad_agent_private priv;
	struct mad_qp *qp;
	struct mad_claim claim;
	u32 options;			/* enum madcore_agent_option */
	bool full_tid;
	bool type_safe_sends;		/* its client may cancel a send that it has freed */
	bool wants_unmatched_rmpp;	/* segments of a response that no request waits for */
	bool holds_issm;
	bool holds_services;		/* it is the driver's own: see mad_services_hold() */
	struct mad_owner owner;
	unsigned int max_requests;	/* under flow control; 0 for no limit */
	const char *role;		/* of one of the layer's own agents; otherwise NULL */

	/* Packets in its send buffers, posted or not, plus 1 until it closes. */
	atomic_t packets;

	/* Under qp->lock. */
	bool open;
	bool is_proxy;			/* it acts for others, and checks their labels itself */
	struct mad_tid_counter tids;	/* with @full_tid */
	struct list_head link;		/* in mux->agents */
	struct hlist_head active;	/* sends that can still be cancelled */
	unsigned int outstanding;	/* sends whose send_handler has not been called */
	struct list_head backlog;	/* sends that wait for the send queue */
	struct list_head turn;		/* in mux->backlogged while it has a backlog */
	unsigned int requests;		/* sends that count against @max_requests */
	struct list_head held;		/* sends that wait for one of those to end */
	unsigned int queued;		/* all that was queued for recv_handler, by weight */
	struct mad_cb_queue cb_queues[MAD_CB_QUEUES];

	unsigned int taken;		/* of @queued; written by the receive worker */
	struct mad_stats stats;

	/* Of a process's agent. */
	const u32 *unread;		/* in its descriptor's queue; NULL if that is not known */
	struct mad_sender sender;	/* under qp->lock; kept up to date only for rate limits */
	bool rate_held;			/* under qp->lock */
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

static inline struct mad_qp *mad_send_qp(const struct mad_send *send)
{
	return mad_send_agent(send)->qp;
}

static inline bool mad_agent_can_post(const struct mad_agent *agent)
{
	lockdep_assert_held(&agent->qp->lock);

	return agent->open && agent->qp->state != MAD_QP_CLOSED;
}

static inline bool mad_agent_runs_rmpp(const struct ib_mad_agent *agent)
{
	return agent->rmpp_version && !(agent->flags & IB_MAD_USER_RMPP);
}

static inline unsigned int mad_agent_undelivered(const struct mad_agent *agent)
{
	return agent->queued - READ_ONCE(agent->taken);
}

/* Whether @agent must drop a MAD that it did not ask for. Responses always get in. */
static inline bool mad_agent_is_full(const struct mad_agent *agent)
{
	return mad_agent_undelivered(agent) >= mad_param(MAX_QUEUED_RECEIVES);
}

/* The agent may be gone as soon as the count drops; the wakeup does not touch it. */
static inline void mad_agent_uncharge(struct mad_agent *agent, u32 packets)
{
	if (unlikely(atomic_sub_and_test(packets, &agent->packets)))
		wake_up_var(&agent->packets);
}

#endif
