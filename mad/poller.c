// SPDX-License-Identifier: GPL-2.0-only
/*
 * The one context that reads a QP's completions and feeds its receive queue.
 *
 * Waking another thread costs more than all else that the layer does for a MAD. So a
 * poller that has emptied the CQ goes on to run the handlers of one lane itself. It
 * stops being the poller first: a second work item takes over, so that a handler which
 * sleeps holds up only its own lane.
 */
#include <linux/sched/mm.h>
#include <linux/wait_bit.h>

#include "mad/delivery.h"
#include "mad/limits.h"
#include "mad/qp.h"
#include "mad/recv_buf.h"
#include "mad/workqueues.h"

/* Completions per run, after which the other QP and the handlers get the CPU. */
#define POLL_BUDGET	(3 * MAD_POLL_BATCH)
#define REFILL_RETRY_MS	100

static void queue_turn(struct mad_poller *poller)
{
	lockdep_assert_held(&poller->lock);

	poller->active = true;
	poller->kicked = false;
	queue_work(mad_workqueues[MAD_WORK_POLL], &poller->works[poller->turn].work);
}

/* From any context. */
void mad_poller_kick(struct mad_qp *qp)
{
	struct mad_poller *poller = &qp->poller;
	enum mad_qp_state state;
	unsigned long flags;

	spin_lock_irqsave(&poller->lock, flags);
	state = READ_ONCE(qp->state);
	if (poller->active)
		poller->kicked = true;
	else if (state != MAD_QP_NEW && state != MAD_QP_CLOSED)
		queue_turn(poller);
	spin_unlock_irqrestore(&poller->lock, flags);
}

static bool is_active(struct mad_poller *poller)
{
	bool active;

	spin_lock_irq(&poller->lock);
	active = poller->active;
	spin_unlock_irq(&poller->lock);
	return active;
}

/* Returns when nothing polls. On a closed QP, nothing will again. */
void mad_poller_wait(struct mad_qp *qp)
{
	wait_var_event(&qp->poller, !is_active(&qp->poller));
}

void mad_poller_kick_in(struct mad_qp *qp, u32 ms)
{
	spin_lock_irq(&qp->lock);
	if (qp->state != MAD_QP_CLOSED)
		mad_timer_arm(&qp->timers, &qp->poll_timer, ms);
	spin_unlock_irq(&qp->lock);
}

static void poll_timer_expired(struct mad_timer *timer)
{
	mad_poller_kick(container_of(timer, struct mad_qp, poll_timer));
}

static void queue_deferred(struct mad_poller *poller)
{
	if (poller->deferred)
		mad_worker_queue(poller->deferred);
	poller->deferred = NULL;
}

/* Handles one batch of completions and returns its size. */
unsigned int mad_poller_poll(struct mad_qp *qp)
{
	int count = ib_poll_cq(qp->cq, MAD_POLL_BATCH, qp->wcs);

	if (count <= 0)
		return 0;
	queue_deferred(&qp->poller);
	/* Sends first: a request that the hardware has let go of completes more cheaply. */
	if (mad_send_queue_complete(qp, qp->wcs, qp->wcs + count) < count)
		mad_recv_queue_complete(qp, qp->wcs, qp->wcs + count);
	return count;
}

static void refill(struct mad_qp *qp)
{
	/* A QP in the error state would flush each buffer straight back. */
	if (qp->rq.count == mad_recv_queue_size || qp->faults & MAD_FAULT_FATAL)
		return;
	if (mad_recv_queue_fill(qp))
		mad_poller_kick_in(qp, REFILL_RETRY_MS);
}

static void collect_garbage(struct mad_qp *qp)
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
static bool poll_within_budget(struct mad_qp *qp)
{
	unsigned int count, total = 0;

	do {
		count = mad_poller_poll(qp);
		total += count;
		refill(qp);
	} while (count == MAD_POLL_BATCH && total < POLL_BUDGET);
	return count < MAD_POLL_BATCH;
}

/* Returns true if there is more to poll. */
static bool poll_and_arm(struct mad_qp *qp)
{
	unsigned int noio;
	bool empty;

	if (unlikely(READ_ONCE(qp->fatal_event)))
		mad_qp_fatal(qp);

	/* Writeback over RDMA may be waiting for a completion of this CQ. */
	noio = memalloc_noio_save();
	empty = poll_within_budget(qp);
	if (unlikely(READ_ONCE(qp->state) != MAD_QP_RUNNING)) {
		queue_deferred(&qp->poller);
		mad_qp_recover(qp, empty);
	}
	collect_garbage(qp);
	memalloc_noio_restore(noio);

	return !empty ||
	       ib_req_notify_cq(qp->cq, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS) > 0;
}

/* Returns the worker that this thread is to run, if any. That keeps the QP's memory. */
static struct mad_worker *end_turn(struct mad_qp *qp, bool more)
{
	struct mad_poller *poller = &qp->poller;
	struct mad_worker *worker = NULL;

	spin_lock_irq(&poller->lock);
	poller->active = false;
	if ((more || poller->kicked) && READ_ONCE(qp->state) != MAD_QP_CLOSED) {
		queue_turn(poller);
	} else if (poller->deferred && !READ_ONCE(poller->lent) && !mad_on_rescuer()) {
		swap(worker, poller->deferred);
		WRITE_ONCE(poller->lent, true);
		poller->turn = !poller->turn;
	}
	queue_deferred(poller);
	spin_unlock_irq(&poller->lock);

	/* Orders ->active before the wakeup's look at the wait queue. */
	smp_mb();
	wake_up_var(poller);
	return worker;
}

static void mad_poll_work(struct work_struct *work)
{
	struct mad_qp *qp = container_of(work, struct mad_poll_work, work)->qp;
	struct mad_worker *worker;

	worker = end_turn(qp, READ_ONCE(qp->state) != MAD_QP_CLOSED && poll_and_arm(qp));
	if (worker)
		mad_worker_run(worker, true);
}

void mad_poller_init(struct mad_qp *qp)
{
	unsigned int i;

	spin_lock_init(&qp->poller.lock);
	for (i = 0; i < ARRAY_SIZE(qp->poller.works); i++) {
		INIT_WORK(&qp->poller.works[i].work, mad_poll_work);
		qp->poller.works[i].qp = qp;
	}
	mad_timer_init(&qp->poll_timer, poll_timer_expired);
}
