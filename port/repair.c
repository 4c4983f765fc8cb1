// SPDX-License-Identifier: GPL-2.0-only
/*
 * Repairing a QP. The poller hands it over once the hardware holds no send that anyone waits
 * for, and keeps off until it is handed back.
 *
 * State	Event				Next
 * ---------	-----------------------------	--------------------------------------
 * NEW		mad_qp_start()			RUNNING
 * RUNNING	a fault				DRAINING: nothing more is posted, and
 *						flushed sends are set aside
 * DRAINING,	drained, and its time has come	REPAIRING
 * BROKEN
 * REPAIRING	success				RUNNING: flushed sends are posted again
 *		it is too early			DRAINING, or BROKEN if that is for long
 *		failure				BROKEN, or RUNNING if it still receives
 * any		mad_qp_close()			CLOSED
 *
 * Fault				Repair
 * ---------------------------------	----------------------------------------------
 * A send fails				The send queue is restarted.
 * A receive is flushed, or		A reset, and if that fails a new QP.
 * IB_EVENT_QP_FATAL
 * A send is flushed for no known	A new QP: a restart has not worked, or mlx5 has
 * cause, or the send queue stalls	lost a hidden QP. Without that choice, a reset.
 *
 * A reset and a new QP are rebuilds. Packets that arrive meanwhile are lost, so rebuilds
 * come ever more rarely while they do not help.
 */
#include <linux/delay.h>
#include <linux/sched/mm.h>
#include <rdma/ib_cache.h>

#include "port/repair.h"
#include "port/verbs.h"

#define MIN_BACKOFF	(1UL * HZ)
#define MAX_BACKOFF	(64UL * HZ)
/* A QP that still receives goes on for so long, for the responses that are on their way. */
#define LAST_RESPONSES	(HZ / 10)
/* After a change of P_Keys, mlx5 works on QP1 with no lock against its being destroyed. */
#define PKEY_QUIET	(HZ / 2)
#define LINGER_POLL_MS	10

/* Rebuilding */

/* A UD QP would get another number. */
static bool mad_repair_can_replace(const struct mad_qp *qp)
{
	return qp->type != IB_QPT_UD && !mad_qp_has_quirk(qp, MAD_QUIRK_CREATE_ONCE);
}

/* Data flows without QP0. A port that is not that far needs it, and has nothing to lose. */
static bool mad_repair_would_drop_link(const struct mad_qp *qp)
{
	struct ib_port_attr attr;

	return qp->type == IB_QPT_SMI && mad_qp_has_quirk(qp, MAD_QUIRK_QP0_LINK) &&
	       (ib_query_port(qp->port->device, qp->port->num, &attr) ||
		attr.state >= IB_PORT_ARMED);
}

/* From here on only a rebuild makes the QP work again, and that serves any request for one. */
static void mad_repair_stopped(struct mad_qp *qp)
{
	mad_qp_fatal(qp);
	WRITE_ONCE(qp->fatal_event, false);
}

static void mad_repair_take_back(struct mad_qp *qp)
{
	spin_lock_irq(&qp->lock);
	mad_sq_take_back(qp);
	spin_unlock_irq(&qp->lock);
	mad_rq_release(qp);
}

static int mad_repair_reset(struct mad_qp *qp)
{
	int ret;

	if (mad_qp_has_quirk(qp, MAD_QUIRK_BAD_RESET))
		return -EOPNOTSUPP;
	mad_qp_poll_all(qp);
	ret = mad_verbs_to_reset(qp);
	if (ret)
		return ret;
	mad_repair_stopped(qp);

	/* A reset may or may not leave completions behind. */
	mad_qp_poll_all(qp);
	ret = mad_verbs_to_init(qp);
	if (ret)
		return ret;
	mad_repair_take_back(qp);
	return mad_verbs_to_rts(qp);
}

/* Receives in the poller's place, until the QP had best be destroyed. */
static void mad_repair_linger(struct mad_qp *qp)
{
	unsigned long start = jiffies;
	bool receives, quiet;

	for (;;) {
		mad_qp_poll_all(qp);
		receives = !(READ_ONCE(qp->faults) & MAD_FAULT_FATAL);
		quiet = qp->type != IB_QPT_GSI ||
			jiffies - READ_ONCE(qp->repair.pkeys_changed) >= PKEY_QUIET;
		if ((quiet && (!receives || jiffies - start >= LAST_RESPONSES)) ||
		    READ_ONCE(qp->state) == MAD_QP_CLOSED)
			return;
		if (receives)
			mad_rq_fill(qp);
		msleep(LINGER_POLL_MS);
	}
}

static int mad_repair_replace(struct mad_qp *qp)
{
	int ret;

	mad_repair_linger(qp);
	ret = mad_verbs_destroy(qp);
	if (ret)
		return ret;
	mad_repair_stopped(qp);
	mad_repair_take_back(qp);
	return mad_verbs_create(qp) ?: mad_verbs_to_init(qp) ?: mad_verbs_to_rts(qp);
}

/* With @sends_stuck, a reset would not do on mlx5. */
static int mad_repair_rebuild(struct mad_qp *qp, bool sends_stuck)
{
	if (mad_repair_would_drop_link(qp))
		return -EISCONN;

	qp->repair.did_utmost = true;
	if (!mad_repair_can_replace(qp))
		return mad_repair_reset(qp);
	if (sends_stuck || !qp->ibqp || mad_repair_reset(qp))
		return mad_repair_replace(qp);
	qp->repair.did_utmost = false;
	return 0;
}

/* Deciding. All of it runs under qp->lock, which is dropped for the driver. */

static void mad_repair_end(struct mad_qp *qp, enum mad_qp_state state, bool repost)
{
	lockdep_assert_held(&qp->lock);

	if (qp->state == MAD_QP_CLOSED)
		return;
	WRITE_ONCE(qp->state, state);
	if (state == MAD_QP_RUNNING)
		qp->faults = 0;
	if (state != MAD_QP_DRAINING)
		qp->ops->send_resume(qp, repost);
}

/* The poller hands the QP over again when the next rebuild is due. */
static void mad_repair_postpone(struct mad_qp *qp, enum mad_qp_state state)
{
	qp->repair.not_before = qp->repair.next_rebuild;
	if (qp->state != MAD_QP_CLOSED)
		mad_timer_arm_at(&qp->timers, &qp->poll_timer, qp->repair.not_before);
	mad_repair_end(qp, state, false);
}

/* If the send queue stays stopped, it flushes the next send, and that brings us back. */
static void mad_repair_restart_sq(struct mad_qp *qp)
	__must_hold(&qp->lock)
{
	int ret;

	spin_unlock_irq(&qp->lock);
	ret = mad_verbs_restart_sq(qp);
	if (ret)
		mad_qp_warn(qp, "cannot restart the send queue: %pe\n", ERR_PTR(ret));
	spin_lock_irq(&qp->lock);
	mad_repair_end(qp, MAD_QP_RUNNING, true);
}

static void mad_repair_log(struct mad_qp *qp, int error)
{
	if (error == -EISCONN)
		mad_qp_warn(qp, "no repair while the link is in use, as it would take that down\n");
	else
		mad_qp_warn(qp, "cannot be repaired: %pe\n", ERR_PTR(error));
}

static void mad_repair_attempt(struct mad_qp *qp, bool failing)
	__must_hold(&qp->lock)
{
	bool sends_stuck = !(qp->faults & MAD_FAULT_FATAL) || qp->sq.posted;
	struct mad_repair *repair = &qp->repair;
	int ret;

	spin_unlock_irq(&qp->lock);
	ret = mad_repair_rebuild(qp, sends_stuck);
	spin_lock_irq(&qp->lock);

	if (ret && repair->backoff < MAX_BACKOFF)
		mad_repair_log(qp, ret);
	repair->backoff = failing ? min(2 * repair->backoff, MAX_BACKOFF) : MIN_BACKOFF;
	repair->next_rebuild = mad_timers_now(&qp->timers) + repair->backoff;
	qp->sq.doubts |= MAD_SQ_UNPROVEN;
	if (!ret && qp->state != MAD_QP_CLOSED)
		qp->ops->rebuilt(qp);
	if (ret && qp->faults & MAD_FAULT_FATAL)
		mad_repair_postpone(qp, MAD_QP_BROKEN);
	else
		mad_repair_end(qp, MAD_QP_RUNNING, !ret);
}

static void mad_repair_decide(struct mad_qp *qp)
	__must_hold(&qp->lock)
{
	struct mad_repair *repair = &qp->repair;
	u64 now = mad_timers_now(&qp->timers);
	bool failing = qp->sq.doubts & MAD_SQ_UNPROVEN && now < repair->next_rebuild + MAX_BACKOFF;
	bool too_early;

	if (!failing) {
		repair->next_rebuild -= repair->backoff - MIN_BACKOFF;
		repair->backoff = MIN_BACKOFF;
	}
	too_early = now < repair->next_rebuild;
	/* The poller may have been held up, and have found the completions since. */
	if (!(qp->sq.doubts & MAD_SQ_STALLED))
		qp->faults &= ~MAD_FAULT_STALL;

	if (qp->faults & MAD_FAULT_FATAL && too_early) {
		mad_repair_postpone(qp, repair->backoff > MIN_BACKOFF ? MAD_QP_BROKEN :
									MAD_QP_DRAINING);
	} else if (qp->faults & MAD_FAULT_FATAL) {
		mad_repair_attempt(qp, failing);
	} else if (qp->faults & MAD_FAULT_STALL) {
		/* Sends that are still waited for can be ended only by taking them back. */
		if (too_early && mad_sq_is_drained(qp))
			mad_repair_end(qp, MAD_QP_RUNNING, false);
		else
			mad_repair_attempt(qp, failing);
	} else if (qp->faults & MAD_FAULT_SEND) {
		mad_repair_restart_sq(qp);
	} else if (!qp->sq.flushed.first || (failing && too_early && repair->did_utmost)) {
		mad_repair_end(qp, MAD_QP_RUNNING, false);
	} else {
		mad_repair_attempt(qp, failing);
	}
}

/* Not on the poller's workqueue: a driver may flush work of its own that has no rescuer. */
static void mad_repair_work(struct work_struct *work)
{
	struct mad_qp *qp = container_of(work, struct mad_qp, repair.work);
	/* Writeback over RDMA may be waiting for a connection, and that for this QP. */
	unsigned int noio = memalloc_noio_save();

	mad_qp_wait_for_poller(qp);
	spin_lock_irq(&qp->lock);
	if (qp->state == MAD_QP_REPAIRING)
		mad_repair_decide(qp);
	spin_unlock_irq(&qp->lock);
	memalloc_noio_restore(noio);
	mad_qp_kick(qp);
}

/* Port events */

/* A UD QP has an index into the P_Key table, and takes another only through a reset. */
void mad_qp_check_pkey(struct mad_qp *qp)
{
	u16 index;

	WRITE_ONCE(qp->repair.pkeys_changed, jiffies);
	if (qp->type == IB_QPT_UD &&
	    (ib_find_cached_pkey(qp->port->device, qp->port->num, qp->pkey, &index) ||
	     index != READ_ONCE(qp->pkey_index))) {
		mad_qp_link_changed(qp);
		mad_qp_request_rebuild(qp);
	}
}

/* What has kept a repair from working may be over, so the next need not wait. */
void mad_qp_link_changed(struct mad_qp *qp)
{
	spin_lock_irq(&qp->lock);
	qp->repair.next_rebuild = 0;
	qp->repair.backoff = MIN_BACKOFF;
	if (qp->state == MAD_QP_BROKEN)
		qp->repair.not_before = 0;
	spin_unlock_irq(&qp->lock);
	mad_qp_kick(qp);
}

void mad_repair_init(struct mad_qp *qp)
{
	INIT_WORK(&qp->repair.work, mad_repair_work);
	qp->repair.backoff = MIN_BACKOFF;
	qp->repair.pkeys_changed = jiffies - PKEY_QUIET;
}
