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
	if (send->state == MAD_SEND_CANCELLED)
		status = IB_WC_WR_FLUSH_ERR;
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

	if (send->state == MAD_SEND_CANCELLED) {
		mad_txn_end(send, IB_WC_WR_FLUSH_ERR, 0);
		return;
	}
	if (send->state == MAD_SEND_PAUSED || (more && send->state == MAD_SEND_QUEUED))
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
void mad_txn_pause(struct mad_send *send, u64 until)
{
	mad_txn_leave_state(send);
	send->state = MAD_SEND_PAUSED;
	mad_timer_arm_at(&qp_of(send)->timers, &send->timer, until);
}

/* Sends what the window calls for. */
void mad_txn_resume(struct mad_send *send)
{
	if (send->state == MAD_SEND_PAUSED)
		send->state = MAD_SEND_IN_HARDWARE;
	mad_txn_advance(send);
	mad_send_queue_run(qp_of(send));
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

	if (mad_send_is_queued(send))
		check_stall(qp, send);
	else
		qp->txn_ops->expired(send);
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
		ret = mad_send_queue_transmit(qp, send, false);
		if (ret)
			return ret;
	}
	mad_txn_open(qp, send);
	mad_txn_resume(send);
	return 0;
}

/* Posts a request, but sends nothing. The caller then pauses it or advances it. */
void mad_txn_start_paused(struct mad_send *send)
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
	mad_txn_start_paused(send);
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

/*
 * The CM posts its last DREQ and cancels it at once, and a program may close its file
 * right after a Delete. So only a read, which nobody waits for now, may stay unsent.
 */
void mad_txn_cancel(struct mad_send *send)
{
	if (send->state != MAD_SEND_QUEUED || send->transmitted ||
	    mad_is_read(mad_send_hdr(send))) {
		mad_txn_end(send, IB_WC_WR_FLUSH_ERR, 0);
		return;
	}
	mad_match_forget(qp_of(send), send);
	__hlist_del(&send->live_link);
	WRITE_ONCE(send->live_on, NULL);
	send->state = MAD_SEND_CANCELLED;
}

/* On a closed QP, what is cancelled and still queued will never leave. */
static bool cancel_one(struct mad_agent *agent)
{
	if (!hlist_empty(&agent->live))
		mad_txn_cancel(hlist_entry(agent->live.first, struct mad_send, live_link));
	else if (agent->qp->state == MAD_QP_CLOSED && !list_empty(&agent->backlog))
		mad_txn_end(list_first_entry(&agent->backlog, struct mad_send, link),
			    IB_WC_WR_FLUSH_ERR, 0);
	else
		return false;
	return true;
}

/* The agent's posts must fail by now, since this drops the lock on the way. */
void mad_txn_cancel_all(struct mad_agent *agent)
	__must_hold(&agent->qp->lock)
{
	unsigned int count = 0;

	while (cancel_one(agent)) {
		if (++count % CANCELS_PER_LOCK == 0) {
			spin_unlock_irq(&agent->qp->lock);
			cond_resched();
			spin_lock_irq(&agent->qp->lock);
		}
	}
}
