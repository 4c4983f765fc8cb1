// SPDX-License-Identifier: GPL-2.0-only
#include <madcore/compat.h>

#include "mad/agent.h"
#include "mad/trace.h"

/* Items per run, after which other work gets the CPU. More than the poller brings. */
#define WORKER_BUDGET	256

struct workqueue_struct *mad_cb_workqueues[MAD_CB_QUEUES];

static const char * const workqueue_names[MAD_CB_QUEUES] = {
	[MAD_CBQ_RECEIVE] = "ib_mad_recv",
	[MAD_CBQ_DONE] = "ib_mad_done",
	[MAD_CBQ_TIMEOUT] = "ib_mad_timeout",
	[MAD_CBQ_ERROR] = "ib_mad_error",
};

static unsigned long all_workers(enum mad_cb_kind kind)
{
	return kind == MAD_CBQ_RECEIVE ? 1 : GENMASK(MAD_CB_WORKERS - 1, 0);
}

static void mad_cb_start_worker(struct mad_cb_queue *queue)
{
	unsigned int i;

	if (queue->starting || !queue->idle)
		return;
	i = __ffs(queue->idle);
	queue->idle &= ~BIT(i);
	queue->starting = true;
	mad_qp_queue_work(queue->agent->qp, &queue->workers[i].work);
}

static void mad_cb_add(struct mad_cb_queue *queue, struct mad_link *item)
{
	lockdep_assert_held(&queue->agent->qp->lock);

	mad_fifo_add(&queue->items, item);
	queue->length++;
	mad_cb_start_worker(queue);
}

/* Queues a message for the agent's recv_handler. */
void mad_deliver(struct mad_agent *agent, struct mad_recv *recv)
{
	atomic_long_inc(&agent->stats.counts[MAD_STAT_RECEIVED]);
	agent->queued += mad_recv_weight(recv);
	mad_cb_add(&agent->cb_queues[MAD_CBQ_RECEIVE], &recv->link);
}

static enum mad_cb_kind mad_cb_kind_of(enum ib_wc_status status)
{
	switch (status) {
	case IB_WC_SUCCESS:
	case IB_WC_WR_FLUSH_ERR:
		return MAD_CBQ_DONE;
	case IB_WC_RESP_TIMEOUT_ERR:
		return MAD_CBQ_TIMEOUT;
	default:
		return MAD_CBQ_ERROR;
	}
}

/* @send has ended, the hardware has none of its packets, and no response to it is pending. */
void mad_deliver_completion(struct mad_send *send)
{
	mad_cb_add(&mad_send_agent(send)->cb_queues[mad_cb_kind_of(send->status)], &send->cb_link);
}

static void mad_call_send_handler(struct mad_send *send)
{
	struct ib_mad_agent *mad_agent = send->buf.mad_agent;
	struct ib_mad_send_wc wc = {
		.send_buf = &send->buf,
		.status = send->status,
		.vendor_err = send->vendor_err,
	};

	send->state = MAD_SEND_IDLE;
	mad_agent->send_handler(mad_agent, &wc);
}

static void mad_restore_client_tid(struct mad_recv *response, const struct mad_send *request)
{
	struct ib_mad_recv_buf *segment;

	list_for_each_entry(segment, &response->mad_wc.rmpp_list, list)
		segment->mad->mad_hdr.tid = mad_send_hdr(request)->tid;
}

/* Returns true if the completion of @send is now for a worker of @agent to report. */
static bool mad_response_delivered(struct mad_agent *agent, struct mad_send *send)
{
	bool ours;

	spin_lock_irq(&agent->qp->lock);
	send->response_pending = false;
	ours = !send->in_hardware && mad_send_agent(send) == agent;
	if (!send->in_hardware && !ours)
		mad_deliver_completion(send);
	spin_unlock_irq(&agent->qp->lock);
	return ours;
}

/* Returns true if it has also completed a send of the agent. */
static bool mad_call_recv_handler(struct mad_agent *agent, struct mad_recv *recv)
{
	struct ib_mad_agent *mad_agent = mad_agent_public(agent);
	const struct mad_recv_cb *cb = mad_recv_cb(recv);
	bool completes_send = cb->completes_send;
	struct mad_send *send = cb->request;

	WRITE_ONCE(agent->taken, agent->taken + mad_recv_weight(recv));
	/* A request that is about to succeed must get its response, even if its agent closes. */
	if (cb->is_answer || likely(READ_ONCE(agent->open))) {
		mad_trace(deliver, agent->qp, &recv->hdr, mad_agent->hi_tid);
		if (cb->is_answer && mad_send_has_own_tid(send))
			mad_restore_client_tid(recv, send);
		mad_agent->recv_handler(mad_agent, cb->is_answer ? &send->buf : NULL,
					&recv->mad_wc);
	} else {
		mad_drop(agent->qp, agent, recv, MAD_DROP_AGENT_GONE);
	}

	/* The completion follows at once: a client may refuse the TID until it has had that. */
	if (likely(completes_send))
		send->response_pending = false;
	else if (!send || !mad_response_delivered(agent, send))
		return false;
	mad_call_send_handler(send);
	return true;
}

/* Takes the lock once for all that has come, as this queue has only one worker. */
static void mad_cb_run_receives(struct mad_cb_queue *queue)
	__must_hold(&queue->agent->qp->lock)
{
	struct mad_link *link = queue->rest ?: mad_fifo_take_all(&queue->items);
	struct mad_agent *agent = queue->agent;
	unsigned int count, completed = 0;
	struct mad_recv *recv;

	spin_unlock_irq(&agent->qp->lock);
	for (count = 0; link && count < WORKER_BUDGET; count++) {
		recv = container_of(link, struct mad_recv, link);
		link = link->next;
		completed += mad_call_recv_handler(agent, recv);
		if (need_resched())
			cond_resched();
	}
	spin_lock_irq(&agent->qp->lock);

	queue->rest = link;
	queue->length -= count;
	agent->outstanding -= completed;
}

static void mad_cb_run_completions(struct mad_cb_queue *queue)
	__must_hold(&queue->agent->qp->lock)
{
	struct mad_agent *agent = queue->agent;
	unsigned int budget = WORKER_BUDGET;
	struct mad_link *link;

	while (budget-- && (link = mad_fifo_take(&queue->items))) {
		if (--queue->length)
			mad_cb_start_worker(queue);
		agent->outstanding--;
		spin_unlock_irq(&agent->qp->lock);

		mad_call_send_handler(container_of(link, struct mad_send, cb_link));
		if (need_resched())
			cond_resched();
		spin_lock_irq(&agent->qp->lock);
	}
}

/* The agent and its QP may be gone when this returns. */
static __flatten void mad_cb_work(struct work_struct *work)
{
	struct mad_cb_worker *worker = container_of(work, struct mad_cb_worker, work.work);
	struct mad_cb_queue *queue = worker->queue;
	struct mad_agent *agent = queue->agent;
	struct mad_qp *qp = agent->qp;

	spin_lock_irq(&qp->lock);
	queue->starting = false;
	if (queue->kind == MAD_CBQ_RECEIVE)
		mad_cb_run_receives(queue);
	else
		mad_cb_run_completions(queue);

	mad_qp_work_done(qp, &worker->work);
	queue->idle |= BIT(worker - queue->workers);
	if (queue->length) {
		mad_cb_start_worker(queue);
	} else if (!agent->open) {
		/* Orders ->idle before the wakeup's look at the wait queue. */
		smp_mb();
		wake_up_var(agent->cb_queues);
	}
	spin_unlock_irq(&qp->lock);
}

static bool mad_delivery_is_idle(struct mad_agent *agent)
{
	enum mad_cb_kind kind;
	bool idle;

	spin_lock_irq(&agent->qp->lock);
	idle = !agent->outstanding;
	for (kind = 0; kind < MAD_CB_QUEUES; kind++)
		idle &= agent->cb_queues[kind].idle == all_workers(kind);
	spin_unlock_irq(&agent->qp->lock);
	return idle;
}

/* Once a closed agent is idle, nothing is left that could call its client. */
void mad_delivery_wait(struct mad_agent *agent)
{
	wait_var_event(agent->cb_queues, mad_delivery_is_idle(agent));
}

void mad_delivery_begin(struct mad_agent *agent)
{
	struct mad_cb_queue *queue = &agent->cb_queues[MAD_CBQ_RECEIVE];

	lockdep_assert_held(&agent->qp->lock);

	queue->starting = false;
	if (queue->length)
		mad_cb_start_worker(queue);
}

/* Receives queue up until mad_delivery_begin(). */
void mad_delivery_init(struct mad_agent *agent)
{
	struct mad_cb_worker *worker;
	struct mad_cb_queue *queue;
	enum mad_cb_kind kind;

	for (kind = 0; kind < MAD_CB_QUEUES; kind++) {
		queue = &agent->cb_queues[kind];
		queue->agent = agent;
		queue->kind = kind;
		queue->idle = all_workers(kind);
		queue->starting = kind == MAD_CBQ_RECEIVE;
		mad_fifo_init(&queue->items);
		for (worker = queue->workers; worker < queue->workers + MAD_CB_WORKERS; worker++) {
			worker->queue = queue;
			worker->work.wq = mad_cb_workqueues[kind];
			INIT_WORK(&worker->work.work, mad_cb_work);
		}
	}
}

int mad_cb_workqueues_init(void)
{
	enum mad_cb_kind kind;

	for (kind = 0; kind < MAD_CB_QUEUES; kind++) {
		mad_cb_workqueues[kind] = mad_alloc_workqueue(workqueue_names[kind]);
		if (!mad_cb_workqueues[kind]) {
			mad_cb_workqueues_exit();
			return -ENOMEM;
		}
	}
	return 0;
}

void mad_cb_workqueues_exit(void)
{
	enum mad_cb_kind kind;

	for (kind = 0; kind < MAD_CB_QUEUES && mad_cb_workqueues[kind]; kind++)
		destroy_workqueue(mad_cb_workqueues[kind]);
}
