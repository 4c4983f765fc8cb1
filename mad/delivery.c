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

/* On this CPU, the new worker runs only when the one at work sleeps or is done. */
static void start_worker(struct mad_lane *lane)
{
	unsigned int i;

	if (lane->starting || !lane->idle)
		return;
	i = __ffs(lane->idle);
	lane->idle &= ~BIT(i);
	lane->starting = true;
	queue_work(mad_workqueues[lane->kind], &lane->workers[i].work);
}

static void lane_add(struct mad_lane *lane, struct list_head *item)
{
	lockdep_assert_held(&lane->agent->qp->lock);

	list_add_tail(item, &lane->items);
	lane->length++;
	start_worker(lane);
}

/* Whether @agent takes a MAD that it did not ask for. Responses always get in. */
enum mad_drop mad_delivery_admits(const struct mad_agent *agent)
{
	if (agent->undelivered >= mad_limit(queued_receives))
		return MAD_DROP_AGENT_FULL;
	return MAD_NOT_DROPPED;
}

static unsigned int weight(const struct mad_recv *recv)
{
	return DIV_ROUND_UP((unsigned int)recv->client.mad_len, IB_MGMT_MAD_SIZE);
}

void mad_deliver(struct mad_agent *agent, struct mad_recv *recv)
{
	mad_tally(&agent->stats, MAD_EVENT_RECEIVED);
	agent->undelivered += weight(recv);
	lane_add(&agent->lanes[MAD_WORK_RECEIVE], &recv->link);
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
	lane_add(&mad_send_agent(send)->lanes[lane_for(send->status)], &send->link);
}

static void call_send_handler(struct mad_agent *agent, struct mad_send *send)
	__must_hold(&agent->qp->lock)
{
	struct ib_mad_agent *client = mad_agent_public(agent);
	struct ib_mad_send_wc wc = {
		.send_buf = &send->buf,
		.status = send->status,
		.vendor_err = send->vendor_err,
	};

	send->state = MAD_SEND_IDLE;
	agent->outstanding--;
	spin_unlock_irq(&agent->qp->lock);

	client->send_handler(client, &wc);
	cond_resched();
	spin_lock_irq(&agent->qp->lock);
}

static void show_client_tid(struct mad_recv *response, const struct mad_send *request)
{
	struct ib_mad_recv_buf *segment;

	list_for_each_entry(segment, &response->client.rmpp_list, list)
		segment->mad->mad_hdr.tid = mad_send_hdr(request)->tid;
}

static void call_recv_handler(struct mad_agent *agent, struct mad_recv *recv)
	__must_hold(&agent->qp->lock)
{
	struct ib_mad_agent *client = mad_agent_public(agent);
	struct mad_send *send = recv->holds;
	/* A request that is about to succeed must get its response, come what may. */
	bool wanted = agent->open || recv->answers;

	agent->undelivered -= weight(recv);
	spin_unlock_irq(&agent->qp->lock);
	if (wanted) {
		mad_trace(deliver, agent->qp, &recv->hdr, client->hi_tid);
		if (recv->answers && send->own_tid)
			show_client_tid(recv, send);
		client->recv_handler(client, recv->answers ? &send->buf : NULL, &recv->client);
	} else {
		mad_drop_for(agent, recv, MAD_DROP_AGENT_GONE);
	}
	/* ib_umad refuses the TID until send_handler, and its user may be awake already. */
	if (!send)
		cond_resched();
	spin_lock_irq(&agent->qp->lock);

	if (!send)
		return;
	send->held = false;
	if (send->in_hardware)
		return;
	if (mad_send_agent(send) == agent)
		call_send_handler(agent, send);
	else
		mad_deliver_completion(send);
}

static void handle_first(struct mad_lane *lane)
{
	struct list_head *item = lane->items.next;

	list_del(item);
	if (--lane->length)
		start_worker(lane);

	if (lane->kind == MAD_WORK_RECEIVE)
		call_recv_handler(lane->agent, container_of(item, struct mad_recv, link));
	else
		call_send_handler(lane->agent, container_of(item, struct mad_send, link));
}

static void run_worker(struct work_struct *work)
{
	struct mad_worker *worker = container_of(work, struct mad_worker, work);
	struct mad_lane *lane = worker->lane;
	struct mad_agent *agent = lane->agent;
	struct mad_qp *qp = agent->qp;
	unsigned int budget = WORKER_BUDGET;

	spin_lock_irq(&qp->lock);
	lane->starting = false;
	while (lane->length && budget--)
		handle_first(lane);

	lane->idle |= BIT(worker - lane->workers);
	if (lane->length) {
		start_worker(lane);
	} else if (!agent->open) {
		/* Orders ->idle before the wakeup's look at the wait queue. */
		smp_mb();
		wake_up_var(agent->lanes);
	}
	spin_unlock_irq(&qp->lock);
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
		start_worker(lane);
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
		INIT_LIST_HEAD(&lane->items);
		for (i = 0; i < MAD_LANE_WORKERS; i++) {
			lane->workers[i].lane = lane;
			INIT_WORK(&lane->workers[i].work, run_worker);
		}
	}
}
