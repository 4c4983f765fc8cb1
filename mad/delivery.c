// SPDX-License-Identifier: GPL-2.0-only
#include "mad/agent.h"
#include "mad/counters.h"
#include "mad/recv_buf.h"

/* Items per run, after which other work gets the CPU. More than the poller brings. */
#define WORKER_BUDGET	256

static unsigned long all_workers(enum mad_work kind)
{
	return kind == MAD_WORK_RECEIVE ? 1 : GENMASK(MAD_LANE_WORKERS - 1, 0);
}

void mad_worker_queue(struct mad_worker *worker)
{
	queue_work(mad_workqueues[worker->lane->kind], &worker->work);
}

void mad_lane_start_worker(struct mad_lane *lane)
{
	struct mad_poller *poller = &lane->agent->qp->poller;
	unsigned int i;

	if (lane->starting || !lane->idle)
		return;
	i = __ffs(lane->idle);
	lane->idle &= ~BIT(i);
	lane->starting = true;
	if (poller->dispatching && !poller->deferred)
		poller->deferred = &lane->workers[i];
	else
		mad_worker_queue(&lane->workers[i]);
}

static enum mad_work lane_for(enum ib_wc_status status)
{
	switch (status) {
	case IB_WC_SUCCESS:
	case IB_WC_WR_FLUSH_ERR:
		return MAD_WORK_DONE;
	case IB_WC_RESP_TIMEOUT_ERR:
		return MAD_WORK_TIMEOUT;
	default:
		return MAD_WORK_ERROR;
	}
}

/* @send has ended, and nothing holds it any more. */
void mad_deliver_completion(struct mad_send *send)
{
	struct mad_agent *agent = mad_send_agent(send);

	lockdep_assert_held(&agent->qp->lock);

	mad_lane_add(&agent->lanes[lane_for(send->status)], &send->lane_link);
}

static __always_inline void call_send_handler(struct ib_mad_agent *client, struct mad_send *send)
{
	struct ib_mad_send_wc wc = {
		.send_buf = &send->buf,
		.status = send->status,
		.vendor_err = send->vendor_err,
	};

	send->state = MAD_SEND_IDLE;
	client->send_handler(client, &wc);
}

static void show_client_tid(struct mad_recv *response, const struct mad_send *request)
{
	struct ib_mad_recv_buf *segment;

	list_for_each_entry(segment, &response->client.rmpp_list, list)
		segment->mad->mad_hdr.tid = mad_send_hdr(request)->tid;
}

/* Returns true if the send's completion is now this worker's to report. */
static noinline bool let_go(struct mad_agent *agent, struct mad_send *send)
{
	bool ours;

	spin_lock_irq(&agent->qp->lock);
	send->held = false;
	ours = !send->in_hardware && mad_send_agent(send) == agent;
	if (!send->in_hardware && !ours)
		mad_deliver_completion(send);
	spin_unlock_irq(&agent->qp->lock);
	return ours;
}

/* Returns true if it has also completed a send of the agent. */
static __always_inline bool deliver(struct mad_agent *agent, struct mad_recv *recv)
{
	struct ib_mad_agent *client = mad_agent_public(agent);
	struct mad_send *send = recv->holds;
	bool releases = recv->releases;

	WRITE_ONCE(agent->taken, agent->taken + mad_recv_weight(recv));
	/* A request that is about to succeed must get its response, come what may. */
	if (recv->answers) {
		mad_trace(deliver, agent->qp, &recv->hdr, client->hi_tid);
		if (mad_send_has_own_tid(send))
			show_client_tid(recv, send);
		client->recv_handler(client, &send->buf, &recv->client);
	} else if (likely(READ_ONCE(agent->open))) {
		mad_trace(deliver, agent->qp, &recv->hdr, client->hi_tid);
		client->recv_handler(client, NULL, &recv->client);
	} else {
		mad_drop_for(agent, recv, MAD_DROP_AGENT_GONE);
	}

	/* At once: ib_umad refuses the TID until then, and its user may be awake already. */
	if (likely(releases))
		send->held = false;
	else if (!send || !let_go(agent, send))
		return false;
	call_send_handler(client, send);
	return true;
}

/* Takes the lock once for all that has come, as only this worker runs in its lane. */
static void run_receives(struct mad_lane *lane)
	__must_hold(&lane->agent->qp->lock)
{
	struct mad_link *link = lane->rest ?: mad_fifo_take_all(&lane->items);
	struct mad_agent *agent = lane->agent;
	unsigned int count, completed = 0;
	struct mad_recv *recv;

	spin_unlock_irq(&agent->qp->lock);
	for (count = 0; link && count < WORKER_BUDGET; count++) {
		recv = container_of(link, struct mad_recv, lane_link);
		link = link->next;
		completed += deliver(agent, recv);
		if (need_resched())
			cond_resched();
	}
	spin_lock_irq(&agent->qp->lock);

	lane->rest = link;
	lane->length -= count;
	agent->outstanding -= completed;
}

static void run_completions(struct mad_lane *lane)
	__must_hold(&lane->agent->qp->lock)
{
	struct mad_agent *agent = lane->agent;
	unsigned int budget = WORKER_BUDGET;
	struct mad_link *link;

	while (budget-- && (link = mad_fifo_take(&lane->items))) {
		if (--lane->length && !lane->starting)
			mad_lane_start_worker(lane);
		agent->outstanding--;
		spin_unlock_irq(&agent->qp->lock);

		call_send_handler(mad_agent_public(agent),
				  container_of(link, struct mad_send, lane_link));
		if (need_resched())
			cond_resched();
		spin_lock_irq(&agent->qp->lock);
	}
}

/* The agent and its QP may be gone when this returns. */
void mad_worker_run(struct mad_worker *worker, bool on_poller)
{
	struct mad_lane *lane = worker->lane;
	struct mad_agent *agent = lane->agent;
	struct mad_qp *qp = agent->qp;

	spin_lock_irq(&qp->lock);
	lane->starting = false;
	if (lane->kind == MAD_WORK_RECEIVE)
		run_receives(lane);
	else
		run_completions(lane);

	if (on_poller)
		WRITE_ONCE(qp->poller.lent, false);
	lane->idle |= BIT(worker - lane->workers);
	if (lane->length) {
		mad_lane_start_worker(lane);
	} else if (!agent->open) {
		/* Orders ->idle before the wakeup's look at the wait queue. */
		smp_mb();
		wake_up_var(agent->lanes);
	}
	spin_unlock_irq(&qp->lock);
}

static void mad_lane_work(struct work_struct *work)
{
	mad_worker_run(container_of(work, struct mad_worker, work), false);
}

static bool is_idle(struct mad_agent *agent)
{
	enum mad_work kind;
	bool idle;

	spin_lock_irq(&agent->qp->lock);
	idle = !agent->outstanding;
	for (kind = 0; kind < MAD_LANES; kind++)
		idle &= agent->lanes[kind].idle == all_workers(kind);
	spin_unlock_irq(&agent->qp->lock);
	return idle;
}

/* Once a closed agent is idle, nothing is left that could call it. */
void mad_delivery_wait(struct mad_agent *agent)
{
	wait_var_event(agent->lanes, is_idle(agent));
}

void mad_delivery_begin(struct mad_agent *agent)
{
	struct mad_lane *lane = &agent->lanes[MAD_WORK_RECEIVE];

	lockdep_assert_held(&agent->qp->lock);

	lane->starting = false;
	if (lane->length)
		mad_lane_start_worker(lane);
}

/* Receives queue up until mad_delivery_begin(). */
void mad_delivery_init(struct mad_agent *agent)
{
	struct mad_lane *lane;
	enum mad_work kind;
	unsigned int i;

	for (kind = 0; kind < MAD_LANES; kind++) {
		lane = &agent->lanes[kind];
		lane->agent = agent;
		lane->kind = kind;
		lane->idle = all_workers(kind);
		lane->starting = kind == MAD_WORK_RECEIVE;
		mad_fifo_init(&lane->items);
		for (i = 0; i < MAD_LANE_WORKERS; i++) {
			lane->workers[i].lane = lane;
			INIT_WORK(&lane->workers[i].work, mad_lane_work);
		}
	}
}
