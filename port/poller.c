// SPDX-License-Identifier: GPL-2.0-only
/* The poller: the one context that reads a QP's completions and feeds its receive queue. */
#include <linux/kthread.h>
#include <linux/sched/mm.h>
#include <linux/wait_bit.h>

#include "port/qp.h"
#include "port/recv_buf.h"

/* Completions per run, after which the other QP and the handlers get the CPU. */
#define POLL_BUDGET		(3 * MAD_POLL_BATCH)
#define REFILL_RETRY_MS		100

/* Runs the pollers and the timers. */
static struct workqueue_struct *mad_poll_wq;
/* What an ordinary worker thread runs, and a rescuer does not. */
static long worker_function __read_mostly;

/* Waking the poller */

static void mad_qp_queue_poller(struct mad_poller *poller)
{
	lockdep_assert_held(&poller->lock);

	poller->active = true;
	poller->kicked = false;
	queue_work(mad_poll_wq, &poller->works[poller->turn].work);
}

static bool mad_qp_may_poll(const struct mad_qp *qp)
{
	return READ_ONCE(qp->state) < MAD_QP_REPAIRING;
}

/* Has the poller run once more. From any context. */
void mad_qp_kick(struct mad_qp *qp)
{
	struct mad_poller *poller = &qp->poller;
	unsigned long flags;

	spin_lock_irqsave(&poller->lock, flags);
	if (poller->active)
		poller->kicked = true;
	else if (mad_qp_may_poll(qp))
		mad_qp_queue_poller(poller);
	spin_unlock_irqrestore(&poller->lock, flags);
}

static void mad_qp_kick_in(struct mad_qp *qp, u32 ms)
{
	spin_lock_irq(&qp->lock);
	if (qp->state != MAD_QP_CLOSED)
		mad_timer_arm(&qp->timers, &qp->poll_timer, ms);
	spin_unlock_irq(&qp->lock);
}

static void mad_qp_poll_timer(struct mad_timer *timer)
{
	mad_qp_kick(container_of(timer, struct mad_qp, poll_timer));
}

static void mad_qp_watchdog(struct mad_timer *timer)
{
	struct mad_qp *qp = container_of(timer, struct mad_qp, sq.watchdog);

	if (qp->state != MAD_QP_CLOSED && mad_sq_check_stall(qp)) {
		mad_qp_fault(qp, MAD_FAULT_STALL);
		mad_qp_kick(qp);
	}
}

/* From any context. */
void mad_qp_request_rebuild(struct mad_qp *qp)
{
	WRITE_ONCE(qp->fatal_event, true);
	mad_qp_kick(qp);
}

/* Work that follows a completion */

/*
 * Waking another thread costs more than all else that the layer does for a MAD. So a
 * poller that has emptied the CQ goes on to run one work item that its batch has started.
 * It stops being the poller first: its second work item takes over, so a handler that
 * sleeps holds up no completion. @work must end with mad_qp_work_done().
 */
void mad_qp_queue_work(struct mad_qp *qp, struct mad_qp_work *work)
{
	lockdep_assert_held(&qp->lock);

	if (qp->poller.in_batch && !qp->poller.deferred)
		qp->poller.deferred = work;
	else
		queue_work(work->wq, &work->work);
}

/* The poller does not touch the QP after @work, which may be all that keeps the QP there. */
void mad_qp_work_done(struct mad_qp *qp, struct mad_qp_work *work)
{
	lockdep_assert_held(&qp->lock);

	if (work->on_poller)
		WRITE_ONCE(qp->poller.lent, false);
	work->on_poller = false;
}

static void mad_qp_queue_deferred(struct mad_poller *poller)
{
	if (poller->deferred)
		queue_work(poller->deferred->wq, &poller->deferred->work);
	poller->deferred = NULL;
}

static long mad_thread_function(void *unused)
{
	return (long)kthread_func(current);
}

/* The kernel does not export current_is_workqueue_rescuer(). */
static bool mad_on_rescuer(void)
{
	return mad_thread_function(NULL) != worker_function;
}

/* Completions */

/* Handles one batch of completions and returns its size. */
static unsigned int mad_qp_poll_batch(struct mad_qp *qp)
{
	int count = ib_poll_cq(qp->cq, MAD_POLL_BATCH, qp->wcs);

	if (count <= 0)
		return 0;
	mad_qp_queue_deferred(&qp->poller);
	/* Sends first: a request that the hardware has let go of completes more cheaply. */
	if (mad_sq_complete(qp, qp->wcs, qp->wcs + count) < count)
		mad_rq_complete(qp, qp->wcs, qp->wcs + count);
	return count;
}

/* For a repair, which has the QP to itself. It posts nothing, and so ends. */
void mad_qp_poll_all(struct mad_qp *qp)
{
	while (qp->cq && mad_qp_poll_batch(qp))
		;
	mad_qp_queue_deferred(&qp->poller);
}

/* Shows the driver a MAD from the wire. For the poller, with no lock held. */
enum mad_driver_verdict mad_qp_process_mad(struct mad_qp *qp, struct mad_recv *recv)
{
	struct mad_port *port = qp->port;
	size_t length = port->mad_size;
	u16 pkey_index = 0;
	int result;

	recv->reply_pkey_index = recv->wc.pkey_index;
	if (!qp->driver_output)
		return MAD_DRIVER_PASSED;

	/* Drivers fill in only part of a reply. */
	if (port->opa)
		memset(qp->driver_output, 0, OPA_MGMT_MAD_SIZE);
	else
		*(struct ib_mad *)qp->driver_output = (struct ib_mad){};
	result = port->device->ops.process_mad(port->device, 0, port->num, &recv->wc, &recv->grh,
					       mad_recv_mad(recv), qp->driver_output, &length,
					       &pkey_index);
	/* Only on OPA does the driver choose the P_Key of a reply (C133). */
	if (port->opa)
		recv->reply_pkey_index = pkey_index;

	/* Some drivers return an errno, which may have any of the result bits set. */
	if (!(result & IB_MAD_RESULT_SUCCESS)) {
		recv->driver_failed = true;
		return MAD_DRIVER_PASSED;
	}
	if (result & IB_MAD_RESULT_CONSUMED)
		return MAD_DRIVER_CONSUMED;
	if (!(result & IB_MAD_RESULT_REPLY))
		return MAD_DRIVER_PASSED;

	memcpy(mad_recv_mad(recv), qp->driver_output, port->mad_size);
	mad_recv_set_length(port, recv, length);
	recv->wc.pkey_index = recv->reply_pkey_index;
	return MAD_DRIVER_REPLIED;
}

/* A run of the poller */

/* The QP is not running. The cause of a flush may be in a CQ that is not yet empty. */
static noinline void mad_qp_hand_to_repair(struct mad_qp *qp, bool cq_empty)
{
	spin_lock_irq(&qp->lock);
	if (mad_qp_may_poll(qp) && (cq_empty || qp->faults) &&
	    mad_timers_now(&qp->timers) >= qp->repair.not_before &&
	    (qp->faults & MAD_FAULT_STALL || mad_sq_is_drained(qp))) {
		WRITE_ONCE(qp->state, MAD_QP_REPAIRING);
		queue_work(system_dfl_wq, &qp->repair.work);
	}
	spin_unlock_irq(&qp->lock);
}

static void mad_qp_refill(struct mad_qp *qp)
{
	/* A QP in the error state would flush each buffer straight back. */
	if (qp->rq.count == mad_recv_queue_size || READ_ONCE(qp->faults) & MAD_FAULT_FATAL)
		return;
	if (mad_rq_fill(qp))
		mad_qp_kick_in(qp, REFILL_RETRY_MS);
}

static void mad_qp_free_garbage(struct mad_qp *qp)
{
	LIST_HEAD(garbage);

	if (list_empty(&qp->garbage))
		return;
	spin_lock_irq(&qp->lock);
	list_splice_init(&qp->garbage, &garbage);
	spin_unlock_irq(&qp->lock);
	mad_recv_free_list(&garbage);
}

/* Returns true if the CQ was found empty. */
static bool mad_qp_poll_within_budget(struct mad_qp *qp)
{
	unsigned int count, total = 0;

	do {
		count = mad_qp_poll_batch(qp);
		total += count;
		mad_qp_refill(qp);
	} while (count == MAD_POLL_BATCH && total < POLL_BUDGET);
	return count < MAD_POLL_BATCH;
}

/* Returns true if there is more to poll. */
static bool mad_qp_poll_and_arm(struct mad_qp *qp)
{
	unsigned int noio;
	bool empty;

	if (unlikely(READ_ONCE(qp->fatal_event)))
		mad_qp_fatal(qp);

	/* Writeback over RDMA may be waiting for a completion of this CQ. */
	noio = memalloc_noio_save();
	empty = unlikely(!qp->cq) || mad_qp_poll_within_budget(qp);
	if (unlikely(READ_ONCE(qp->state) != MAD_QP_RUNNING))
		mad_qp_hand_to_repair(qp, empty);
	mad_qp_free_garbage(qp);
	memalloc_noio_restore(noio);

	if (!empty || unlikely(!qp->cq))
		return !empty;
	return ib_req_notify_cq(qp->cq, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS) > 0;
}

/* Returns the work item that this thread is to run, if any. */
static struct mad_qp_work *mad_qp_end_poll(struct mad_qp *qp, bool more)
{
	struct mad_poller *poller = &qp->poller;
	struct mad_qp_work *work = NULL;

	spin_lock_irq(&poller->lock);
	poller->active = false;
	if ((more || poller->kicked) && mad_qp_may_poll(qp)) {
		mad_qp_queue_poller(poller);
	} else if (poller->deferred && !READ_ONCE(poller->lent) && !mad_on_rescuer()) {
		swap(work, poller->deferred);
		work->on_poller = true;
		WRITE_ONCE(poller->lent, true);
		poller->turn = !poller->turn;
	}
	mad_qp_queue_deferred(poller);
	spin_unlock_irq(&poller->lock);

	/* Orders ->active before the wakeup's look at the wait queue. */
	smp_mb();
	wake_up_var(poller);
	return work;
}

static void mad_qp_poll_work(struct work_struct *poll_work)
{
	struct mad_qp *qp = container_of(poll_work, struct mad_poll_work, work)->qp;
	bool more = mad_qp_may_poll(qp) && mad_qp_poll_and_arm(qp);
	struct mad_qp_work *work = mad_qp_end_poll(qp, more);

	if (work)
		work->work.func(&work->work);
}

static bool mad_qp_is_polling(struct mad_qp *qp)
{
	bool active;

	spin_lock_irq(&qp->poller.lock);
	active = qp->poller.active;
	spin_unlock_irq(&qp->poller.lock);
	return active;
}

/* Returns when nothing polls. Nothing starts to while the QP is closed or being repaired. */
void mad_qp_wait_for_poller(struct mad_qp *qp)
{
	wait_var_event(&qp->poller, !mad_qp_is_polling(qp));
}

void mad_poller_init(struct mad_qp *qp)
{
	unsigned int i;

	mad_timers_init(&qp->timers, &qp->lock, mad_poll_wq);
	mad_timer_init(&qp->poll_timer, mad_qp_poll_timer);
	mad_timer_init(&qp->sq.watchdog, mad_qp_watchdog);

	spin_lock_init(&qp->poller.lock);
	for (i = 0; i < ARRAY_SIZE(qp->poller.works); i++) {
		INIT_WORK(&qp->poller.works[i].work, mad_qp_poll_work);
		qp->poller.works[i].qp = qp;
	}
}

/*
 * Unbound, so that no real-time task can hold the work up, and so that it keeps to the
 * CPUs that the administrator has left for housekeeping.
 */
struct workqueue_struct *mad_alloc_workqueue(const char *name)
{
	return alloc_workqueue("%s", WQ_UNBOUND | WQ_HIGHPRI | WQ_MEM_RECLAIM | WQ_SYSFS,
			       WQ_MAX_ACTIVE, name);
}

int mad_qps_init(void)
{
	worker_function = work_on_cpu(raw_smp_processor_id(), mad_thread_function, NULL);
	mad_poll_wq = mad_alloc_workqueue("ib_mad_poll");
	return mad_poll_wq ? 0 : -ENOMEM;
}

void mad_qps_exit(void)
{
	destroy_workqueue(mad_poll_wq);
}
