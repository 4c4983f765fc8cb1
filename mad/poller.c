// SPDX-License-Identifier: GPL-2.0-only
/* The one context that reads a QP's completions and feeds its receive queue. */
#include <linux/sched/mm.h>

#include "mad/limits.h"
#include "mad/qp.h"
#include "mad/recv_buf.h"
#include "mad/workqueues.h"

/* Completions per run, after which the other QP and the handlers get the CPU. */
#define POLL_BUDGET	(3 * MAD_POLL_BATCH)
#define REFILL_RETRY_MS	100

void mad_poller_kick(struct mad_qp *qp)
{
	enum mad_qp_state state = READ_ONCE(qp->state);

	if (state != MAD_QP_NEW && state != MAD_QP_CLOSED)
		queue_work(mad_workqueues[MAD_WORK_POLL], &qp->poller);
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

/* Handles one batch of completions and returns its size. */
unsigned int mad_poller_poll(struct mad_qp *qp)
{
	int count = ib_poll_cq(qp->cq, MAD_POLL_BATCH, qp->wcs);

	if (count <= 0)
		return 0;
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

static void poller(struct work_struct *work)
{
	struct mad_qp *qp = container_of(work, struct mad_qp, poller);
	unsigned int noio;
	bool empty;

	if (READ_ONCE(qp->state) == MAD_QP_CLOSED)
		return;

	if (unlikely(READ_ONCE(qp->fatal_event)))
		mad_qp_fatal(qp);

	/* Writeback over RDMA may be waiting for a completion of this CQ. */
	noio = memalloc_noio_save();
	empty = poll_within_budget(qp);
	if (unlikely(READ_ONCE(qp->state) != MAD_QP_RUNNING))
		mad_qp_recover(qp, empty);
	collect_garbage(qp);
	memalloc_noio_restore(noio);

	if (!empty || ib_req_notify_cq(qp->cq, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS) > 0)
		mad_poller_kick(qp);
}

void mad_poller_init(struct mad_qp *qp)
{
	INIT_WORK(&qp->poller, poller);
	mad_timer_init(&qp->poll_timer, poll_timer_expired);
}
