// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/clock.h>

#include "mad/agent.h"
#include "mad/counters.h"
#include "mad/limits.h"
#include "mad/match.h"
#include "mad/transaction.h"

#define ACK_WAIT_MAX_MS		2000
#define CANCELS_PER_LOCK	256

static struct mad_qp *qp_of(const struct mad_send *send)
{
	return mad_send_agent(send)->qp;
}

static void leave_state(struct mad_send *send)
{
	if (send->state == MAD_SEND_QUEUED)
		mad_send_queue_leave(send);
	mad_timer_disarm(&send->timer);
}

static void complete_if_released(struct mad_send *send)
{
	if (send->in_hardware)
		return;
	if (unlikely(send->address || send->wire_copy))
		mad_send_undo_post(send);
	if (!send->held)
		mad_deliver_completion(send);
}

/* The one way out, for response, timeout, cancel, abort, error and removal alike. */
void mad_txn_end(struct mad_send *send, enum ib_wc_status status, u32 vendor_err)
{
	struct mad_qp *qp = qp_of(send);

	lockdep_assert_held(&qp->lock);

	if (send->state == MAD_SEND_ENDED)
		return;
	leave_state(send);
	mad_match_forget(qp, send);
	list_del(&send->live_link);
	WRITE_ONCE(send->live_on, NULL);

	send->state = MAD_SEND_ENDED;
	send->status = status;
	send->vendor_err = vendor_err;
	if (status == IB_WC_RESP_TIMEOUT_ERR)
		mad_count_timeout(send);
	mad_trace(end, qp, mad_send_wire_hdr(send), status);
	if (send->steered)
		qp->steering->ended(send);
	complete_if_released(send);
}

static void wait_in(struct mad_send *send, enum mad_send_state state, u32 ms)
{
	struct mad_qp *qp = qp_of(send);

	send->state = state;
	if (send->steered && state != MAD_SEND_QUEUED)
		mad_timer_arm_at(&qp->timers, &send->timer, qp->steering->waits(send, ms));
	else
		mad_timer_arm(&qp->timers, &send->timer, ms);
}

/* Enters the state that the window calls for. A wait starts afresh. */
void mad_txn_advance(struct mad_send *send)
{
	const struct mad_window *window = &send->window;
	bool more = window->next <= min(window->end, window->count);

	lockdep_assert_held(&qp_of(send)->lock);

	if (send->state == MAD_SEND_HELD || (more && send->state == MAD_SEND_QUEUED))
		return;
	leave_state(send);
	send->state = MAD_SEND_IN_HARDWARE;

	if (more) {
		mad_send_queue_enter(qp_of(send), send);
		wait_in(send, MAD_SEND_QUEUED, mad_limit(send_stall_ms));
	} else if (send->in_hardware) {
		/* Time in the hardware does not count against the timeout. */
	} else if (send->segments && window->acked < window->count) {
		wait_in(send, MAD_SEND_AWAITING_ACK,
			min_not_zero(send->timeout_ms, (u32)ACK_WAIT_MAX_MS));
	} else if (send->timeout_ms) {
		wait_in(send, MAD_SEND_AWAITING_RESPONSE, send->timeout_ms);
	} else {
		mad_txn_end(send, IB_WC_SUCCESS, 0);
	}
}

/* A long line is no reason to give up; a line that does not move is. */
static void check_stall(struct mad_qp *qp, struct mad_send *send)
{
	u64 deadline = qp->sq.last_progress + mad_jiffies(mad_limit(send_stall_ms));

	if (deadline > send->timer.deadline) {
		mad_timer_arm_at(&qp->timers, &send->timer, deadline);
		return;
	}
	mad_count_send(send, MAD_EVENT_SEND_STALLED);
	mad_txn_end(send, IB_WC_RESP_TIMEOUT_ERR, 0);
}

/* Keeps the send from sending anything more until mad_txn_resume(). */
void mad_txn_hold(struct mad_send *send, u64 until)
{
	leave_state(send);
	send->state = MAD_SEND_HELD;
	mad_timer_arm_at(&qp_of(send)->timers, &send->timer, until);
}

/* Sends what the window calls for. */
void mad_txn_resume(struct mad_send *send)
{
	if (send->state == MAD_SEND_HELD)
		send->state = MAD_SEND_IN_HARDWARE;
	mad_txn_advance(send);
	mad_send_queue_run(qp_of(send));
}

/* Takes the window back to the last ACK, if the send may be repeated. */
bool mad_txn_spend_retry(struct mad_send *send)
{
	/* A request that was acknowledged in full has arrived; only its response is late. */
	if (!send->retries_left || send->window.acked == send->window.count)
		return false;
	send->retries_left--;
	send->buf.retries++;
	mad_count_send(send, MAD_EVENT_RETRIED);
	mad_trace(retry, qp_of(send), mad_send_wire_hdr(send), send->retries_left);
	send->window.next = send->window.acked + 1;
	return true;
}

/* Takes the window back to its start, at no cost in retries. */
void mad_txn_rewind(struct mad_send *send)
{
	send->window = (struct mad_window){ .count = send->window.count, .end = 1, .next = 1 };
}

/* Takes over a reference on @address, which is NULL for the client's. */
void mad_txn_readdress(struct mad_send *send, struct mad_address *address)
{
	struct mad_qp *qp = qp_of(send);

	mad_match_forget(qp, send);
	mad_address_put(send->address);
	send->address = address;
	if (mad_match_prepare(send))
		mad_match_expect(qp, send);
	mad_txn_rewind(send);
}

static void timer_expired(struct mad_timer *timer)
{
	struct mad_send *send = container_of(timer, struct mad_send, timer);
	struct mad_qp *qp = qp_of(send);

	if (send->state == MAD_SEND_QUEUED)
		check_stall(qp, send);
	else if (send->steered)
		qp->steering->expired(send);
	else if (mad_txn_spend_retry(send))
		mad_txn_resume(send);
	else
		mad_txn_end(send, IB_WC_RESP_TIMEOUT_ERR, 0);
}

static void become_live(struct mad_send *send)
{
	struct mad_agent *agent = mad_send_agent(send);

	send->state = MAD_SEND_IN_HARDWARE;
	mad_timer_init(&send->timer, timer_expired);
	list_add_tail(&send->live_link, &agent->live);
	agent->outstanding++;
	WRITE_ONCE(send->live_on, agent->qp);
}

static void take_terms(struct mad_send *send)
{
	send->timeout_ms = send->buf.timeout_ms;
	send->max_retries = send->buf.retries;
	send->retries_left = send->buf.retries;
	send->buf.retries = 0;
	if (send->timeout_ms)
		send->posted_ns = local_clock();
}

/*
 * Posts an idle send, of which the receiver takes @window packets for a start.
 * @can_match is from mad_match_prepare(). If this fails, the send is still idle.
 */
int mad_txn_start(struct mad_send *send, u32 window, bool can_match)
{
	struct mad_qp *qp = qp_of(send);
	int ret;

	lockdep_assert_held(&qp->lock);

	mad_txn_rewind(send);
	send->window.end = window;
	if (mad_send_queue_takes_now(qp)) {
		ret = mad_send_queue_transmit(qp, send, mad_send_ah(send));
		if (ret)
			return ret;
	}

	take_terms(send);
	become_live(send);
	if (can_match)
		mad_match_expect(qp, send);
	mad_txn_resume(send);
	return 0;
}

/* Posts a request that can match, but sends nothing. mad_txn_hold() must follow. */
void mad_txn_start_held(struct mad_send *send)
{
	mad_txn_rewind(send);
	take_terms(send);
	become_live(send);
	mad_match_expect(qp_of(send), send);
}

static void hold_for(struct mad_send *send, struct mad_recv *recv)
{
	recv->holds = send;
	send->held = true;
}

/* An SMP that stayed on this port succeeds, after @result, if any, is delivered. */
void mad_txn_start_local(struct mad_send *send, struct mad_recv *result)
{
	become_live(send);
	if (result)
		hold_for(send, result);
	mad_txn_end(send, IB_WC_SUCCESS, 0);
}

/* An SMP that went to an agent of this port waits for its response, once. */
void mad_txn_await_local(struct mad_send *send)
{
	take_terms(send);
	send->retries_left = 0;
	send->window = (struct mad_window){ .count = 1, .end = 1, .next = 2 };
	become_live(send);
	if (mad_match_prepare(send))
		mad_match_expect(qp_of(send), send);
	mad_txn_advance(send);
}

static void add_time(struct mad_stats *stats, unsigned int bucket, u64 us)
{
	stats->response_times[bucket]++;
	stats->total_response_us += us;
}

static void count_response_time(struct mad_send *send)
{
	/* The clocks of two CPUs may differ a little. */
	u64 us = div_u64(max_t(s64, local_clock() - send->posted_ns, 0), NSEC_PER_USEC);
	unsigned int bucket = mad_time_bucket(us);

	add_time(&mad_send_agent(send)->stats, bucket, us);
	add_time(mad_class_stats(qp_of(send), mad_send_hdr(send)->mgmt_class), bucket, us);
}

/* The caller queues @response to the send's agent before it drops the lock. */
void mad_txn_answered(struct mad_send *send, struct mad_recv *response)
{
	if (likely(send->timeout_ms))
		count_response_time(send);
	response->answers = true;
	hold_for(send, response);
	mad_txn_end(send, IB_WC_SUCCESS, 0);
}

void mad_txn_packet_done(struct mad_send *send, enum ib_wc_status status, u32 vendor_err)
{
	lockdep_assert_held(&qp_of(send)->lock);

	send->in_hardware--;
	if (send->state == MAD_SEND_ENDED)
		complete_if_released(send);
	else if (status != IB_WC_SUCCESS)
		mad_txn_end(send, status, vendor_err);
	else if (!send->in_hardware)
		mad_txn_advance(send);
}

/*
 * A packet could not be posted, and post has long returned. ib_umad reports
 * only timeouts, so any other status would leave its user waiting for ever.
 */
void mad_txn_refused(struct mad_send *send)
{
	bool waits = send->timeout_ms || send->segments;

	mad_count_send(send, MAD_EVENT_SEND_ERROR);
	mad_txn_end(send, waits ? IB_WC_RESP_TIMEOUT_ERR : IB_WC_LOC_QP_OP_ERR, 0);
}

/* An ACK has moved the window; with @progress, it acknowledged new segments. */
void mad_txn_acked(struct mad_send *send, bool progress)
{
	if (progress)
		send->retries_left = send->max_retries;
	mad_txn_advance(send);
	mad_send_queue_run(qp_of(send));
}

/* The agent's posts must fail by now, since this drops the lock on the way. */
void mad_txn_cancel_all(struct mad_agent *agent)
	__must_hold(&agent->qp->lock)
{
	unsigned int count = 0;
	struct mad_send *send;

	while ((send = list_first_entry_or_null(&agent->live, struct mad_send, live_link))) {
		mad_txn_end(send, IB_WC_WR_FLUSH_ERR, 0);
		if (++count % CANCELS_PER_LOCK == 0) {
			spin_unlock_irq(&agent->qp->lock);
			cond_resched();
			spin_lock_irq(&agent->qp->lock);
		}
	}
}

static void set_timeout(struct mad_qp *qp, struct mad_send *send, u32 timeout_ms)
{
	if (!send->timeout_ms) {
		send->posted_ns = local_clock();
		if (!send->segments && mad_match_prepare(send))
			mad_match_expect(qp, send);
	}
	send->timeout_ms = timeout_ms;
	send->buf.timeout_ms = timeout_ms;
	if (send->steered)
		qp->steering->modified(send);
	mad_txn_advance(send);
}

/*
 * Sets a new timeout, or with 0 cancels. The SA client may get here just after
 * @send was freed. So only ->live_on is read without the lock, from type-safe
 * memory, and it counts only if the lock confirms it.
 */
int mad_txn_modify(struct mad_send *send, u32 timeout_ms)
{
	unsigned long flags;
	struct mad_qp *qp;
	int ret = -EINVAL;

	rcu_read_lock();
	qp = READ_ONCE(send->live_on);
	if (qp) {
		spin_lock_irqsave(&qp->lock, flags);
		if (READ_ONCE(send->live_on) == qp) {
			if (timeout_ms)
				set_timeout(qp, send, timeout_ms);
			else
				mad_txn_end(send, IB_WC_WR_FLUSH_ERR, 0);
			ret = 0;
		}
		spin_unlock_irqrestore(&qp->lock, flags);
	}
	rcu_read_unlock();
	return ret;
}
