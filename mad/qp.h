/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * QP0 or QP1 of one port, or a UD QP that one agent has to itself. They share
 * nothing that could make one wait for another.
 *
 * One lock, qp->lock, guards all that moves: the send queue, every transaction,
 * the timers and the agents' queues. Nothing sleeps or calls a client under it.
 * What only the poller touches needs no lock, as there is one poller per QP.
 */
#ifndef MADCORE_MAD_QP_H
#define MADCORE_MAD_QP_H

#include <madcore/counters.h>

#include "mad/dispatch.h"
#include "mad/port.h"
#include "mad/recv_queue.h"
#include "mad/send_queue.h"
#include "mad/stats.h"
#include "mad/timers.h"
#include "tid/table.h"

struct mad_agent;
struct mad_sa;
struct mad_txn_ops;
struct mad_worker;
struct redirect_cache;
struct rmpp_table;

enum mad_qp_state {
	MAD_QP_RUNNING,
	MAD_QP_DRAINING,	/* after a fault: sends wait until the poller has repaired it */
	MAD_QP_BROKEN,		/* the repair failed and will be tried again: sends fail */
	MAD_QP_NEW,		/* not started */
	MAD_QP_CLOSED,		/* for good */
};

/* What is known of the cause while draining. */
enum mad_qp_fault {
	MAD_FAULT_SEND = BIT(0),	/* a send failed, which stops the send queue */
	MAD_FAULT_FATAL = BIT(1),	/* the whole QP is in the error state */
};

struct mad_poll_work {
	struct work_struct work;
	struct mad_qp *qp;
};

/* See poller.c. */
struct mad_poller {
	spinlock_t lock;		/* guards this group; nothing of ours is taken under it */
	bool active;			/* works[turn] is queued, or polls */
	bool kicked;			/* while it was active */
	bool turn;
	struct mad_poll_work works[2];

	bool dispatching;		/* it has qp->lock; written under that */
	bool lent;			/* works[!turn] runs a handler; cleared under qp->lock */
	struct mad_worker *deferred;	/* it has started this one, and not queued it yet */
};

struct mad_qp {
	struct rcu_head rcu;

	/* Fixed before the QP starts. */
	struct mad_port *port;
	struct list_head link;			/* in port->qps or port->own_qps */
	enum ib_qp_type type;
	unsigned int qpn;
	u16 pkey;
	struct ib_cq *cq;
	mad_receive_fn receive;
	struct mad_agent *replier;		/* sends the layer's own replies */
	struct rmpp_table *reassemblies;
	const struct mad_txn_ops *txn_ops;
	struct mad_sa *sa;			/* these three only on QP1, and not on RoCE */
	struct redirect_cache *redirects;
	struct mad_agent *resolver;		/* asks the SA for the LIDs of targets */

	spinlock_t lock;			/* guards this group */
	struct ib_qp *ibqp;			/* only names the QP's type once closed */
	enum mad_qp_state state;
	struct list_head agents;
	struct mad_agent *report_watcher;
	struct mad_send_queue sq;
	struct tid_table pending;		/* sends that a packet can match */
	unsigned int twins;			/* of those, requests with another's TID */
	u32 clock_us;				/* for response times; read once per batch */
	u64 clock_jiffies;
	struct list_head garbage;		/* receive buffers for the poller to free */
	struct mad_timer poll_timer;
	struct mad_timers timers;
	struct mad_silence *silence;

	/* The poller's. */
	struct mad_poller poller;
	struct mad_recv_queue rq;
	unsigned int faults;
	u64 next_rebuild;
	void *driver_output;			/* for process_mad; NULL if that is not called */
	size_t driver_length;
	struct ib_wc wcs[MAD_POLL_BATCH];

	struct ratelimit_state log_limit;
	bool fatal_event;			/* asks the poller for a rebuild */
	u16 pkey_index;				/* changes only in a rebuild */
	struct mad_dispatch dispatch;
	struct mad_dispatch offers;		/* what this port redirects elsewhere */
	struct list_head redirections;		/* the same, under offers.mutex */

	struct mad_stats stats;
	struct mad_stats *class_stats[U8_MAX + 1];
	struct mad_stats unread_stats;
};

/* A UD QP needs this one too: no send could name it, with its top bit set. */
static inline u32 mad_qp_qkey(const struct mad_qp *qp)
{
	return qp->type == IB_QPT_SMI ? 0 : IB_QP1_QKEY;
}

/* A broken QP takes everything, in order to fail it. */
static inline bool mad_qp_has_room(const struct mad_qp *qp)
{
	return likely(qp->state == MAD_QP_RUNNING) ? !!qp->sq.free : qp->state == MAD_QP_BROKEN;
}

/* Whether a new send may go straight to the hardware. */
static inline bool mad_qp_sends_at_once(const struct mad_qp *qp)
{
	return qp->state == MAD_QP_RUNNING && qp->sq.free && list_empty(&qp->sq.turns);
}

void mad_qp_read_clock(struct mad_qp *qp);
struct mad_qp *mad_qp_create(struct mad_port *port, enum ib_qp_type type, u16 pkey,
			     mad_receive_fn receive);
int mad_qp_start(struct mad_qp *qp);
void mad_qp_stop(struct mad_qp *qp);
void mad_qp_free(struct mad_qp *qp);
__printf(2, 3) void mad_qp_warn(struct mad_qp *qp, const char *format, ...);

/* poller.c */
void mad_poller_init(struct mad_qp *qp);
void mad_poller_wait(struct mad_qp *qp);
void mad_poller_kick(struct mad_qp *qp);
void mad_poller_kick_in(struct mad_qp *qp, u32 ms);
unsigned int mad_poller_poll(struct mad_qp *qp);

/* recovery.c */
int mad_qp_bring_up(struct mad_qp *qp);
void mad_qp_fault(struct mad_qp *qp, unsigned int faults);
void mad_qp_fatal(struct mad_qp *qp);
void mad_qp_request_rebuild(struct mad_qp *qp);
void mad_qp_recover(struct mad_qp *qp, bool cq_empty);

#endif
