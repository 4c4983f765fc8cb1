// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the hardware needs: making a QP, polling it, repairing it and removing it.
 *
 * The drivers set these rules, which are numbered as in tests/contract/rules:
 *
 * - Every send is signalled, and neither queue is overfilled (C140).
 * - Sends are never chained: mlx5 takes them one by one on QP1 (C156).
 * - ib_drain_qp() posts a work request that these QPs cannot take (C154).
 * - mlx5 sends QP1's traffic through hidden QPs that ignore its state, so only
 *   destroying a QP takes its buffers back for sure (C155).
 * - process_mad sees each MAD first, and may sleep and post (C80).
 *
 * In return, a receive queue is trusted to complete in the order of posting.
 *
 * State	Event				Next
 * --------	-----------------------------	--------------------------------------
 * NEW		mad_qp_start()			RUNNING
 * RUNNING	a failed or flushed request,	DRAINING: nothing more is posted, and
 *		or IB_EVENT_QP_FATAL		flushed sends are set aside
 * DRAINING	the hardware holds no send	RUNNING, after a restart of the send
 *						queue, or a reset and a rebuild
 *		the rebuild fails		BROKEN
 * BROKEN	a later rebuild succeeds	RUNNING
 * any		mad_qp_close()			CLOSED
 *
 * After a repair the flushed sends are posted again, so their owners notice nothing.
 * Those that were flushed for no reason that could be repaired fail, and so cannot loop.
 */
#include <linux/kthread.h>
#include <linux/ratelimit.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/wait_bit.h>
#include <rdma/ib_cache.h>

#include "port/qp.h"
#include "port/recv_buf.h"

/* Completions per run, after which the other QP and the handlers get the CPU. */
#define POLL_BUDGET		(3 * MAD_POLL_BATCH)
#define REFILL_RETRY_MS		100
#define REBUILD_INTERVAL_MS	1000

/* Runs the pollers and the timers. */
static struct workqueue_struct *mad_poll_wq;
/* What an ordinary worker thread runs, and a rescuer does not. */
static long worker_function __read_mostly;

/* Rate limited per QP, so that one port's trouble does not hide another's. */
void mad_qp_warn(struct mad_qp *qp, const char *format, ...)
{
	va_list args;
	struct va_format message = { format, &args };

	if (!__ratelimit(&qp->log_limit))
		return;
	va_start(args, format);
	dev_warn(&qp->port->device->dev, "port %u QP%u: %pV", qp->port->num, qp->qpn, &message);
	va_end(args);
}

/* Waking the poller */

static void mad_qp_queue_poller(struct mad_poller *poller)
{
	lockdep_assert_held(&poller->lock);

	poller->active = true;
	poller->kicked = false;
	queue_work(mad_poll_wq, &poller->works[poller->turn].work);
}

/* Has the poller run once more. From any context. */
void mad_qp_kick(struct mad_qp *qp)
{
	struct mad_poller *poller = &qp->poller;
	enum mad_qp_state state;
	unsigned long flags;

	spin_lock_irqsave(&poller->lock, flags);
	state = READ_ONCE(qp->state);
	if (poller->active)
		poller->kicked = true;
	else if (state != MAD_QP_NEW && state != MAD_QP_CLOSED)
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

static void mad_qp_request_rebuild(struct mad_qp *qp)
{
	WRITE_ONCE(qp->fatal_event, true);
	mad_qp_kick(qp);
}

static void mad_qp_comp_handler(struct ib_cq *cq, void *qp)
{
	mad_qp_kick(qp);
}

/* The driver may hold a lock that its post verb takes under qp->lock, so that is not taken. */
static void mad_qp_event_handler(struct ib_event *event, void *context)
{
	struct mad_qp *qp = context;

	mad_qp_warn(qp, "%s\n", ib_event_msg(event->event));
	if (event->event == IB_EVENT_QP_FATAL)
		mad_qp_request_rebuild(qp);
}

/* A UD QP has an index into the P_Key table, and takes another only through a reset. */
void mad_qp_check_pkey(struct mad_qp *qp)
{
	u16 index;

	if (qp->type == IB_QPT_UD &&
	    (ib_find_cached_pkey(qp->port->device, qp->port->num, qp->pkey, &index) ||
	     index != READ_ONCE(qp->pkey_index)))
		mad_qp_request_rebuild(qp);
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

/* Repair */

static int mad_qp_modify(struct mad_qp *qp, enum ib_qp_state state, struct ib_qp_attr *attr,
			 int mask)
{
	attr->qp_state = state;
	return ib_modify_qp(qp->ibqp, attr, IB_QP_STATE | mask);
}

/* From the reset state to ready-to-send. */
static int mad_qp_bring_up(struct mad_qp *qp)
{
	struct ib_qp_attr attr = { .qkey = mad_qp_qkey(qp), .port_num = qp->port->num };
	int ret, mask = IB_QP_PKEY_INDEX | IB_QP_QKEY;

	ret = ib_find_cached_pkey(qp->port->device, qp->port->num, qp->pkey, &attr.pkey_index);
	if (qp->type == IB_QPT_UD) {
		if (ret)
			return ret;
		mask |= IB_QP_PORT;
	} else if (ret) {
		attr.pkey_index = 0;
	}
	WRITE_ONCE(qp->pkey_index, attr.pkey_index);

	return mad_qp_modify(qp, IB_QPS_INIT, &attr, mask) ?:
	       mad_qp_modify(qp, IB_QPS_RTR, &attr, 0) ?:
	       mad_qp_modify(qp, IB_QPS_RTS, &attr, IB_QP_SQ_PSN);
}

static void mad_qp_resume(struct mad_qp *qp, enum mad_qp_state state, bool repost)
{
	if (state == MAD_QP_RUNNING)
		qp->faults = 0;

	spin_lock_irq(&qp->lock);
	if (qp->state != MAD_QP_CLOSED) {
		WRITE_ONCE(qp->state, state);
		qp->ops->send_resume(qp, repost);
	}
	spin_unlock_irq(&qp->lock);
}

static int mad_qp_rebuild(struct mad_qp *qp)
{
	struct ib_qp_attr attr = {};
	int ret;

	ret = mad_qp_modify(qp, IB_QPS_RESET, &attr, 0);
	if (ret)
		return ret;

	/* A reset may or may not leave completions behind, but it makes no new ones. */
	while (mad_qp_poll_batch(qp))
		;
	mad_rq_release(qp);
	WRITE_ONCE(qp->fatal_event, false);

	ret = mad_qp_bring_up(qp);
	if (ret)
		return ret;

	qp->ops->rebuilt(qp);
	/* The poller's next run posts the receives. */
	mad_qp_kick(qp);
	return 0;
}

static void mad_qp_recover_from_fatal(struct mad_qp *qp, u64 now)
{
	int ret;

	if (now < qp->next_rebuild) {
		mad_qp_kick_in(qp, jiffies_to_msecs(qp->next_rebuild - now));
		return;
	}
	qp->next_rebuild = now + msecs_to_jiffies(REBUILD_INTERVAL_MS);

	ret = mad_qp_rebuild(qp);
	if (ret) {
		mad_qp_warn(qp, "cannot leave the error state: %pe\n", ERR_PTR(ret));
		mad_qp_kick_in(qp, REBUILD_INTERVAL_MS);
	}
	mad_qp_resume(qp, ret ? MAD_QP_BROKEN : MAD_QP_RUNNING, !ret);
}

/*
 * EINVAL means that the send queue had not stopped, or that the whole QP has and
 * will show that by flushing its receives. Returns false for any other failure,
 * after which the queue would flush every send for ever.
 */
static bool mad_qp_restart_sq(struct mad_qp *qp)
{
	struct ib_qp_attr attr = { .cur_qp_state = IB_QPS_SQE };
	int ret;

	ret = mad_qp_modify(qp, IB_QPS_RTS, &attr, IB_QP_CUR_STATE);
	if (ret)
		mad_qp_warn(qp, "cannot restart the send queue: %pe\n", ERR_PTR(ret));
	return !ret || ret == -EINVAL;
}

/* The poller calls this after each run for as long as the QP is not running. */
static void mad_qp_recover(struct mad_qp *qp, bool cq_empty)
{
	unsigned int faults = qp->faults;
	bool drained;
	u64 now;

	spin_lock_irq(&qp->lock);
	drained = qp->state != MAD_QP_CLOSED && !qp->sq.posted;
	now = mad_timers_now(&qp->timers);
	spin_unlock_irq(&qp->lock);
	/* The cause of a flush may still be in the CQ. */
	if (!drained || (!faults && !cq_empty))
		return;

	if (faults == MAD_FAULT_SEND && !mad_qp_restart_sq(qp))
		mad_qp_fatal(qp);
	if (qp->faults & MAD_FAULT_FATAL)
		mad_qp_recover_from_fatal(qp, now);
	else
		mad_qp_resume(qp, MAD_QP_RUNNING, faults & MAD_FAULT_SEND);
}

/* The poller: the one context that reads a QP's completions and feeds its receive queue */

static void mad_qp_refill(struct mad_qp *qp)
{
	/* A QP in the error state would flush each buffer straight back. */
	if (qp->rq.count == mad_recv_queue_size || qp->faults & MAD_FAULT_FATAL)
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
	empty = mad_qp_poll_within_budget(qp);
	if (unlikely(READ_ONCE(qp->state) != MAD_QP_RUNNING)) {
		mad_qp_queue_deferred(&qp->poller);
		mad_qp_recover(qp, empty);
	}
	mad_qp_free_garbage(qp);
	memalloc_noio_restore(noio);

	return !empty ||
	       ib_req_notify_cq(qp->cq, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS) > 0;
}

/* Returns the work item that this thread is to run, if any. */
static struct mad_qp_work *mad_qp_end_poll(struct mad_qp *qp, bool more)
{
	struct mad_poller *poller = &qp->poller;
	struct mad_qp_work *work = NULL;

	spin_lock_irq(&poller->lock);
	poller->active = false;
	if ((more || poller->kicked) && READ_ONCE(qp->state) != MAD_QP_CLOSED) {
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
	bool more = READ_ONCE(qp->state) != MAD_QP_CLOSED && mad_qp_poll_and_arm(qp);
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

/* Returns when nothing polls. On a closed QP, nothing will again. */
void mad_qp_wait_for_poller(struct mad_qp *qp)
{
	wait_var_event(&qp->poller, !mad_qp_is_polling(qp));
}

/* Creation and removal */

/*
 * The CQ is polled by hand, not through ib_alloc_cq(): that poller handles
 * 65536 completions before it yields, and cannot be stopped before the QP goes.
 */
static int mad_qp_create_verbs_objects(struct mad_qp *qp)
{
	struct ib_cq_init_attr cq_attr = { .cqe = mad_send_queue_size + mad_recv_queue_size };
	struct ib_qp_init_attr attr = {
		.event_handler = mad_qp_event_handler,
		.qp_context = qp,
		.qp_type = qp->type,
		.port_num = qp->port->num,
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.cap.max_send_wr = mad_send_queue_size,
		.cap.max_recv_wr = mad_recv_queue_size,
		.cap.max_send_sge = MAD_SEND_SGES,
		.cap.max_recv_sge = 1,
	};

	qp->cq = ib_create_cq(qp->port->device, mad_qp_comp_handler, NULL, qp, &cq_attr);
	if (IS_ERR(qp->cq))
		return PTR_ERR(qp->cq);

	attr.send_cq = qp->cq;
	attr.recv_cq = qp->cq;
	qp->ibqp = ib_create_qp(qp->port->pd, &attr);
	if (IS_ERR(qp->ibqp)) {
		ib_destroy_cq(qp->cq);
		return PTR_ERR(qp->ibqp);
	}
	qp->qpn = qp->type == IB_QPT_UD ? qp->ibqp->qp_num : qp->type == IB_QPT_GSI;
	return 0;
}

/*
 * @qp is zeroed, and carries nothing until mad_qp_start(). After success it needs
 * mad_qp_close(), mad_qp_destroy() and mad_qp_cleanup(), in that order.
 */
int mad_qp_init(struct mad_qp *qp, struct mad_port *port, enum ib_qp_type type, u16 pkey,
		const struct mad_qp_ops *ops)
{
	unsigned int i;
	int ret;

	qp->port = port;
	qp->ops = ops;
	qp->type = type;
	qp->pkey = pkey;
	qp->state = MAD_QP_NEW;
	spin_lock_init(&qp->lock);
	ratelimit_default_init(&qp->log_limit);
	INIT_LIST_HEAD(&qp->garbage);
	mad_timers_init(&qp->timers, &qp->lock, mad_poll_wq);
	mad_timer_init(&qp->poll_timer, mad_qp_poll_timer);
	mad_rq_init(qp);

	spin_lock_init(&qp->poller.lock);
	for (i = 0; i < ARRAY_SIZE(qp->poller.works); i++) {
		INIT_WORK(&qp->poller.works[i].work, mad_qp_poll_work);
		qp->poller.works[i].qp = qp;
	}

	if (port->device->ops.process_mad && type != IB_QPT_UD) {
		qp->driver_output = kmalloc(port->mad_size, GFP_KERNEL);
		if (!qp->driver_output)
			return -ENOMEM;
	}
	ret = mad_sq_init(qp) ?: mad_qp_create_verbs_objects(qp);
	if (ret)
		mad_qp_cleanup(qp);
	return ret;
}

int mad_qp_start(struct mad_qp *qp)
{
	int ret;

	ret = mad_qp_bring_up(qp) ?: mad_rq_fill(qp);
	if (ret)
		return ret;

	spin_lock_irq(&qp->lock);
	WRITE_ONCE(qp->state, MAD_QP_RUNNING);
	spin_unlock_irq(&qp->lock);

	/* The poller's first run arms the CQ. */
	mad_qp_kick(qp);
	return 0;
}

/* Afterwards nothing is posted, and nothing completes. */
void mad_qp_close(struct mad_qp *qp)
{
	spin_lock_irq(&qp->lock);
	WRITE_ONCE(qp->state, MAD_QP_CLOSED);
	mad_timer_disarm(&qp->poll_timer);
	spin_unlock_irq(&qp->lock);

	mad_qp_wait_for_poller(qp);
}

/* Takes all buffers back from the hardware. The sends among them count as flushed. */
void mad_qp_destroy(struct mad_qp *qp)
{
	ib_destroy_qp(qp->ibqp);
	ib_destroy_cq(qp->cq);

	spin_lock_irq(&qp->lock);
	mad_sq_flush_all(qp);
	qp->ops->send_resume(qp, false);
	spin_unlock_irq(&qp->lock);
	mad_rq_release(qp);
}

/* Frees what the structure points to. Nothing arms a timer any more. */
void mad_qp_cleanup(struct mad_qp *qp)
{
	mad_timers_stop(&qp->timers);
	mad_recv_free_list(&qp->garbage);
	mad_sq_cleanup(qp);
	kfree(qp->driver_output);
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
