// SPDX-License-Identifier: GPL-2.0-only
#include "mad/transaction.h"

#define ACK_WAIT_MAX_MS		2000
#define CANCELS_PER_LOCK	256

static struct mad_qp *qp_of(const struct mad_send *send)
{
	return mad_send_agent(send)->qp;
}

static void complete_if_released(struct mad_send *send)
{
	if (!send->in_hardware && !send->held)
		mad_deliver_completion(send);
}

/* Does nothing to a send that has its outcome. */
void mad_txn_end(struct mad_send *send, enum ib_wc_status status, u32 vendor_err)
{
	if (send->state == MAD_SEND_ENDED)
		return;
	if (status == IB_WC_RESP_TIMEOUT_ERR)
		mad_count_timeout(send);
	mad_txn_conclude(qp_of(send), send, status, vendor_err);
	complete_if_released(send);
}

static void wait_in(struct mad_send *send, enum mad_send_state state, u32 ms)
{
	mad_txn_wait_in(qp_of(send), send, state, ms, mad_timers_now(&qp_of(send)->timers));
}

/* Enters the state that the window calls for. A wait starts afresh. */
void mad_txn_advance(struct mad_send *send)
{
	const struct mad_window *window = &send->window;
	bool more = window->next <= min(window->end, window->count);

	lockdep_assert_held(&qp_of(send)->lock);

	if (send->state == MAD_SEND_HELD || (more && send->state == MAD_SEND_QUEUED))
		return;
	mad_txn_leave_state(send);
	send->state = MAD_SEND_IN_HARDWARE;

	if (more) {
		mad_send_queue_enter(qp_of(send), send);
		send->state = MAD_SEND_QUEUED;
		mad_timer_arm(&qp_of(send)->timers, &send->timer, mad_limit(send_stall_ms));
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
	mad_txn_leave_state(send);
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

/* Takes over a reference on @address, which is NULL for the client's. */
void mad_txn_readdress(struct mad_send *send, struct mad_address *address)
{
	struct mad_qp *qp = qp_of(send);

	mad_match_forget(qp, send);
	mad_address_put(send->address);
	send->address = address;
	send->located = false;
	mad_send_locate(send);
	mad_match_expect(qp, send);
	mad_txn_rewind(send);
}

void mad_txn_expired(struct mad_timer *timer)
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

/* As mad_txn_start(), for any @window, and however busy the send queue is. */
int mad_txn_start_with_window(struct mad_send *send, u32 window)
{
	struct mad_qp *qp = qp_of(send);
	int ret;

	if (qp->state == MAD_QP_BROKEN)
		return -EIO;
	mad_txn_check_clock(qp);
	mad_txn_rewind(send);
	send->window.end = window;
	if (mad_qp_sends_at_once(qp)) {
		ret = mad_send_queue_transmit(qp, send);
		if (ret)
			return ret;
	}
	mad_txn_open(qp, send);
	mad_txn_resume(send);
	return 0;
}

/* Posts a request, but sends nothing. The caller then holds it or advances it. */
void mad_txn_start_held(struct mad_send *send)
{
	struct mad_qp *qp = qp_of(send);

	mad_qp_read_clock(qp);
	mad_txn_rewind(send);
	mad_txn_take_terms(qp, send);
	mad_txn_become_live(qp, send);
	mad_match_expect(qp, send);
}

/* An SMP that stayed on this port succeeds, after @result, if any, is delivered. */
void mad_txn_start_local(struct mad_send *send, struct mad_recv *result)
{
	mad_txn_become_live(qp_of(send), send);
	if (result) {
		result->holds = send;
		send->held = true;
	}
	mad_txn_end(send, IB_WC_SUCCESS, 0);
}

/* An SMP that went to an agent of this port waits for its response, once. */
void mad_txn_await_local(struct mad_send *send)
{
	mad_txn_start_held(send);
	send->retries_left = 0;
	send->window.next = 2;
	mad_txn_advance(send);
}

/* The hardware has let go of the last packet that it had of @send. */
void mad_txn_left_hardware(struct mad_send *send)
{
	if (send->state != MAD_SEND_ENDED) {
		mad_txn_advance(send);
		return;
	}
	mad_txn_undo_post(send);
	complete_if_released(send);
}

void mad_txn_packet_failed(struct mad_send *send, enum ib_wc_status status, u32 vendor_err)
{
	mad_txn_end(send, status, vendor_err);
	if (!--send->in_hardware)
		mad_txn_left_hardware(send);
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

	while (!hlist_empty(&agent->live)) {
		mad_txn_end(hlist_entry(agent->live.first, struct mad_send, live_link),
			    IB_WC_WR_FLUSH_ERR, 0);
		if (++count % CANCELS_PER_LOCK == 0) {
			spin_unlock_irq(&agent->qp->lock);
			cond_resched();
			spin_lock_irq(&agent->qp->lock);
		}
	}
}

static __always_inline void cancel(struct mad_qp *qp, struct mad_send *send)
{
	mad_txn_conclude(qp, send, IB_WC_WR_FLUSH_ERR, 0);
	if (!send->in_hardware)
		mad_lane_add(&mad_send_agent(send)->lanes[MAD_WORK_DONE], &send->lane_link);
}

static noinline void set_timeout(struct mad_qp *qp, struct mad_send *send, u32 timeout_ms)
{
	if (!send->timeout_ms && !send->segments)
		mad_match_expect(qp, send);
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
				cancel(qp, send);
			ret = 0;
		}
		spin_unlock_irqrestore(&qp->lock, flags);
	}
	rcu_read_unlock();
	return ret;
}
