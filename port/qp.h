/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A QP in the hardware: QP0 or QP1 of a port, or a UD QP. Two QPs share nothing that
 * could make one wait for the other. The QP's user embeds the structure.
 *
 * qp->lock guards the send queue and the timers, and the user guards its own state with
 * it too. Nothing sleeps under it. What only the poller touches needs no lock, as a QP
 * has one poller at a time, and none while a repair takes its place.
 */
#ifndef MADCORE_PORT_QP_H
#define MADCORE_PORT_QP_H

#include "lib/timer_wheel.h"
#include "port/port.h"
#include "port/rq.h"
#include "port/sq.h"

/* repair.c has the table of these. The poller runs in the first three. */
enum mad_qp_state {
	MAD_QP_RUNNING,
	MAD_QP_DRAINING,	/* after a fault: sends wait until the QP has been repaired */
	MAD_QP_BROKEN,		/* the repair failed and will be tried again: sends fail */
	MAD_QP_REPAIRING,	/* sends wait */
	MAD_QP_NEW,		/* not started */
	MAD_QP_CLOSED,		/* for good */
};

/* What is known of the cause while a QP drains. */
enum mad_qp_fault {
	MAD_FAULT_SEND = BIT(0),	/* a send failed, which stops the send queue */
	MAD_FAULT_FATAL = BIT(1),	/* the whole QP is in the error state */
	MAD_FAULT_STALL = BIT(2),	/* the send queue stands still */
};

enum mad_driver_verdict {
	MAD_DRIVER_PASSED,
	MAD_DRIVER_CONSUMED,
	MAD_DRIVER_REPLIED,	/* the buffer now holds the reply */
};

/* What a QP tells its user. */
struct mad_qp_ops {
	/* From the poller, with no lock. Takes over the buffers, failed ones included. */
	void (*receive)(struct mad_qp *qp, struct mad_recv **batch, unsigned int count);

	/*
	 * The next four are called under qp->lock. A flushed entry is not freed yet, and an
	 * abandoned one has the status IB_WC_RESP_TIMEOUT_ERR.
	 */
	void (*send_done)(struct mad_qp *qp, void *context, const struct ib_wc *wc);
	/* After a batch of send_done(): the send queue may have room. */
	void (*send_ready)(struct mad_qp *qp);
	/* After a repair: frees each of mad_sq_take_flushed(), or with @repost may post it. */
	void (*send_resume)(struct mad_qp *qp, bool repost);
	/* Before that, if the QP could not receive for a while. Nothing can be posted yet. */
	void (*rebuilt)(struct mad_qp *qp);

	/* Frees QP0 or QP1 when its port goes. */
	void (*release)(struct mad_qp *qp);
};

/* A work item that the poller may run itself: see mad_qp_queue_work(). */
struct mad_qp_work {
	struct work_struct work;
	struct workqueue_struct *wq;
	bool on_poller;
};

struct mad_poll_work {
	struct work_struct work;
	struct mad_qp *qp;
};

struct mad_poller {
	spinlock_t lock;		/* guards this group; nothing of ours is taken under it */
	bool active;			/* works[turn] is queued, or polls */
	bool kicked;			/* while it was active */
	bool turn;
	struct mad_poll_work works[2];

	bool in_batch;			/* the poller has qp->lock; written under that lock */
	bool lent;			/* works[!turn] runs other work; cleared under qp->lock */
	struct mad_qp_work *deferred;	/* not queued yet, as the poller may run it */
};

/* Times are in jiffies. */
struct mad_repair {
	struct work_struct work;
	u64 not_before;			/* these three are under qp->lock */
	u64 next_rebuild;
	unsigned long backoff;		/* from the last rebuild to @next_rebuild */
	unsigned long pkeys_changed;
	bool did_utmost;		/* no rebuild is more thorough than the last one */
};

struct mad_qp {
	/* Fixed before the QP starts. */
	struct mad_port *port;
	const struct mad_qp_ops *ops;
	enum ib_qp_type type;
	unsigned int qpn;
	u16 pkey;

	/* A repair replaces these, under the lock, and one that fails may leave them NULL. */
	struct ib_cq *cq;
	struct ib_qp *ibqp;

	spinlock_t lock;		/* guards this group */
	enum mad_qp_state state;
	unsigned int faults;		/* enum mad_qp_fault */
	struct mad_sq sq;
	struct list_head garbage;	/* receive buffers for the poller to free */
	struct mad_timer poll_timer;
	struct mad_timers timers;

	/* The poller's. */
	struct mad_poller poller;
	struct mad_rq rq;
	void *driver_output;		/* for process_mad; NULL if that is not called */
	struct ib_wc wcs[MAD_POLL_BATCH];

	struct list_head link;		/* in port->open_qps */
	struct ratelimit_state log_limit;
	bool fatal_event;		/* asks the poller for a rebuild */
	u16 pkey_index;			/* changes only in a rebuild */
	struct mad_repair repair;
	/*
	 * What clients have in place of @ibqp, since they read it without a lock. As in a shared
	 * QP of the RDMA core, ->real_qp leads to the driver's.
	 */
	struct ib_qp handle;
};

/* poller.c */
int mad_qps_init(void);
void mad_qps_exit(void);
struct workqueue_struct *mad_alloc_workqueue(const char *name);
void mad_poller_init(struct mad_qp *qp);
void mad_qp_kick(struct mad_qp *qp);
void mad_qp_request_rebuild(struct mad_qp *qp);
void mad_qp_wait_for_poller(struct mad_qp *qp);
void mad_qp_poll_all(struct mad_qp *qp);
void mad_qp_queue_work(struct mad_qp *qp, struct mad_qp_work *work);
void mad_qp_work_done(struct mad_qp *qp, struct mad_qp_work *work);
enum mad_driver_verdict mad_qp_process_mad(struct mad_qp *qp, struct mad_recv *recv);

/* verbs.c */
__printf(2, 3) void mad_qp_warn(struct mad_qp *qp, const char *format, ...);

/* qp.c */
int mad_qp_init(struct mad_qp *qp, struct mad_port *port, enum ib_qp_type type, u16 pkey,
		const struct mad_qp_ops *ops);
int mad_qp_start(struct mad_qp *qp);
void mad_qp_close(struct mad_qp *qp);
void mad_qp_destroy(struct mad_qp *qp);
void mad_qp_cleanup(struct mad_qp *qp);

/* A UD QP has the Q_Key of QP1 too: no send could name that key, with its top bit set. */
static inline u32 mad_qp_qkey(const struct mad_qp *qp)
{
	return qp->type == IB_QPT_SMI ? 0 : IB_QP1_QKEY;
}

/* Whether mad_sq_post() may be called. Under qp->lock. */
static inline bool mad_qp_can_send(const struct mad_qp *qp)
{
	return qp->state == MAD_QP_RUNNING && qp->sq.free;
}

/* For the poller, which may then run a work item that it starts under the lock. */
static inline void mad_qp_lock_batch(struct mad_qp *qp)
	__acquires(&qp->lock)
{
	spin_lock_irq(&qp->lock);
	qp->poller.in_batch = true;
}

static inline void mad_qp_unlock_batch(struct mad_qp *qp)
	__releases(&qp->lock)
{
	qp->poller.in_batch = false;
	spin_unlock_irq(&qp->lock);
}

/* @faults is 0 for a flushed send, which does not tell its cause. */
static inline void mad_qp_fault(struct mad_qp *qp, unsigned int faults)
{
	lockdep_assert_held(&qp->lock);

	WRITE_ONCE(qp->faults, qp->faults | faults);
	if (qp->state == MAD_QP_RUNNING)
		WRITE_ONCE(qp->state, MAD_QP_DRAINING);
}

static inline void mad_qp_fatal(struct mad_qp *qp)
{
	spin_lock_irq(&qp->lock);
	mad_qp_fault(qp, MAD_FAULT_FATAL);
	spin_unlock_irq(&qp->lock);
}

#endif
