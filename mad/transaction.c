// SPDX-License-Identifier: GPL-2.0-only
/*
 * How a send lives and ends. Others report what has happened; this file picks the next
 * state and its deadline. A send without RMPP is a window of one packet that needs no ACK.
 *
 * State		Event				Next
 * -----------------	-----------------------------	--------------------------------
 * IDLE			post				(*), PAUSED or HELD
 * HELD			another request makes room	txn_ops->released(), which sends it
 *			cancel, of a last word		CANCELLED
 * QUEUED		a packet is posted		(*)
 *			the send queue stands still	ENDED, as a timeout
 *			cancel, of an unsent non-read	CANCELLED
 * CANCELLED		its packet is posted		ENDED
 * IN_HARDWARE		the last packet completes	(*)
 *			the send queue stands still	ENDED, as a timeout
 * AWAITING_ACK		an ACK moves the window, or	(*)
 *			shows a gap
 * AWAITING_ACK,	the timer			txn_ops->expired(), which probes or
 * AWAITING_RESPONSE,					retries (*), pauses, holds or ends it
 * PAUSED
 * PAUSED		mad_txn_resume()		(*)
 * any but IDLE		response, cancel, RMPP abort,	ENDED
 *			send error, removal
 * ENDED		send_handler is called		IDLE
 *
 * (*) The first of these that applies:
 *	QUEUED			the window has a packet that has not been posted
 *	IN_HARDWARE		the hardware has a packet of it
 *	AWAITING_ACK		RMPP segments are unacknowledged
 *	AWAITING_RESPONSE	it has a timeout
 *	ENDED			with success
 *
 * Having an outcome and completing are two things. mad_txn_end() fixes the outcome, and
 * the first to get there wins. The client hears of it only when the hardware has let go
 * of every packet, or has stalled, and any response has been delivered.
 *
 * QUEUED sends are in their agent's backlog. Agents take turns, a packet each.
 */
#include "mad/flow.h"
#include "mad/match.h"
#include "mad/tap.h"
#include "mad/trace.h"
#include "mad/transaction.h"
#include "mad/wire.h"

#define ACK_WAIT_MAX_MS		2000
#define CANCELS_PER_LOCK	256

static struct mad_mux *mux_of(const struct mad_send *send)
{
	return mad_mux_of(mad_send_qp(send));
}

/* States */

static bool is_queued(const struct mad_send *send)
{
	return send->state == MAD_SEND_QUEUED || send->state == MAD_SEND_CANCELLED;
}

static void mad_txn_leave_backlog(struct mad_send *send)
{
	struct mad_agent *agent = mad_send_agent(send);

	list_del(&send->backlog_link);
	if (list_empty(&agent->backlog))
		list_del(&agent->turn);
}

/* Leaves the present state, with its timer and its place in the backlog. */
static inline void mad_txn_set_state(struct mad_send *send, enum mad_send_state state)
{
	lockdep_assert_held(&mad_send_qp(send)->lock);

	if (unlikely(is_queued(send)))
		mad_txn_leave_backlog(send);
	else if (unlikely(send->state == MAD_SEND_HELD))
		list_del(&send->backlog_link);
	mad_timer_disarm(&send->timer);
	send->state = state;
}

static noinline void mad_txn_enter_backlog(struct mad_send *send)
{
	struct mad_agent *agent = mad_send_agent(send);

	mad_txn_set_state(send, MAD_SEND_QUEUED);
	if (list_empty(&agent->backlog))
		list_add_tail(&agent->turn, &mux_of(send)->backlogged);
	list_add_tail(&send->backlog_link, &agent->backlog);
	mad_timer_arm(&agent->qp->timers, &send->timer, mad_param(MAX_SEND_STALL_MS));
}

static void mad_txn_wait(struct mad_send *send, enum mad_send_state state, u32 ms)
{
	struct mad_timers *timers = &mad_send_qp(send)->timers;
	u64 now = mad_timers_now(timers);

	mad_txn_set_state(send, state);
	mad_timer_arm_at(timers, &send->timer,
			 unlikely(send->managed || state == MAD_SEND_AWAITING_ACK) ?
			 mux_of(send)->txn_ops->waits(send, ms, now) : now + mad_jiffies(ms));
}

/* This is (*) in the table. A wait starts afresh, and time in the hardware is no part of it. */
static void mad_txn_next_state(struct mad_send *send)
{
	const struct mad_window *window = &send->window;

	if (unlikely(send->state == MAD_SEND_CANCELLED)) {
		mad_txn_end(send, IB_WC_WR_FLUSH_ERR, 0);
	} else if (window->next <= min(window->end, window->count) || unlikely(window->again)) {
		if (send->state != MAD_SEND_QUEUED)
			mad_txn_enter_backlog(send);
	} else if (send->in_hardware) {
		mad_txn_set_state(send, MAD_SEND_IN_HARDWARE);
	} else if (send->segments && window->acked < window->count) {
		mad_txn_wait(send, MAD_SEND_AWAITING_ACK,
			     min_not_zero(send->timeout_ms, (u32)ACK_WAIT_MAX_MS));
	} else if (send->timeout_ms) {
		mad_txn_wait(send, MAD_SEND_AWAITING_RESPONSE, send->timeout_ms);
	} else {
		mad_txn_end(send, IB_WC_SUCCESS, 0);
	}
}

/* Enters the state that the window calls for, unless the send is paused or held. */
void mad_txn_advance(struct mad_send *send)
{
	if (send->state != MAD_SEND_PAUSED && send->state != MAD_SEND_HELD)
		mad_txn_next_state(send);
}

/* Flow control */

/* @send no longer counts against its agent, whose next may go. */
static noinline void mad_txn_make_room(struct mad_send *send)
{
	struct mad_send *next;

	mad_flow_leave(send);
	while ((next = mad_flow_admit_next(mad_send_agent(send)))) {
		mad_txn_set_state(next, MAD_SEND_PAUSED);
		mux_of(next)->txn_ops->released(next);
	}
}

/* Puts the send behind its agent's other held ones. The hardware has nothing of it. */
noinline void mad_txn_hold(struct mad_send *send)
{
	mad_stat_inc_send(send, MAD_STAT_FLOW_HELD);
	mad_txn_set_state(send, MAD_SEND_HELD);
	list_add_tail(&send->backlog_link, &mad_send_agent(send)->held);
	if (send->counted)
		mad_txn_make_room(send);
}

/* The end */

/* Frees what a post has added. The hardware has nothing of the send. */
noinline void mad_txn_undo_post(struct mad_send *send)
{
	lockdep_assert_held(&mad_send_qp(send)->lock);

	mad_ah_put(send->own_ah);
	send->own_ah = NULL;
	send->dest_valid = false;
	kfree(send->wire_copy);
	send->wire_copy = NULL;
	send->skips_wire_copy = false;
}

/* @send has ended. */
static void mad_txn_try_complete(struct mad_send *send)
{
	if (send->in_hardware)
		return;
	if (unlikely(send->own_ah || send->wire_copy))
		mad_txn_undo_post(send);
	if (!send->response_pending)
		mad_deliver_completion(send);
}

/* From here on no packet matches the send, and its client cannot modify it. */
static void mad_txn_deactivate(struct mad_send *send)
{
	mad_match_remove(send);
	__hlist_del(&send->active_link);
	WRITE_ONCE(send->active_qp, NULL);
}

/*
 * The one way out, for response, timeout, cancel, abort, error and removal alike. Does
 * nothing to a send that has its outcome.
 */
void mad_txn_end(struct mad_send *send, enum ib_wc_status status, u32 vendor_err)
{
	if (send->state == MAD_SEND_ENDED)
		return;
	if (unlikely(send->state == MAD_SEND_CANCELLED))
		status = IB_WC_WR_FLUSH_ERR;
	else
		mad_txn_deactivate(send);
	if (unlikely(status != IB_WC_SUCCESS))
		mad_failure_ended(send, status);

	mad_txn_set_state(send, MAD_SEND_ENDED);
	send->status = status;
	send->vendor_err = vendor_err;
	mad_trace(end, mad_send_qp(send), mad_send_wire_hdr(send), status);
	if (unlikely(send->managed))
		mux_of(send)->txn_ops->ended(send);
	if (unlikely(send->counted))
		mad_txn_make_room(send);
	mad_txn_try_complete(send);
}

/* Ends a request with success, and delivers @response. The caller has read the clock. */
void mad_txn_answered(struct mad_send *send, struct mad_recv *response)
{
	struct mad_recv_cb *cb = mad_recv_cb(response);

	mad_stat_response(send);
	cb->request = send;
	cb->is_answer = true;
	cb->completes_send = !send->in_hardware;
	send->response_pending = true;
	mad_txn_end(send, IB_WC_SUCCESS, 0);
	mad_deliver(mad_send_agent(send), response);
}

static noinline void mad_txn_count_error(struct mad_send *send)
{
	send->had_error = true;
	mad_stat_inc_send(send, MAD_STAT_SEND_ERROR);
	mad_stat_trouble(mad_send_qp(send), MAD_STAT_SEND_ERROR);
}

static noinline void mad_txn_count_stall(struct mad_send *send)
{
	send->stalled = true;
	mad_stat_inc_send(send, MAD_STAT_SEND_STALLED);
	mad_stat_trouble(mad_send_qp(send), MAD_STAT_SEND_STALLED);
}

/*
 * A packet could not be posted, and the client's post has long returned. A program hears
 * only of timeouts, so any other status would leave it waiting for ever.
 */
static noinline void mad_txn_refused(struct mad_send *send)
{
	bool waits = send->timeout_ms || send->segments;

	mad_txn_count_error(send);
	mad_txn_end(send, waits ? IB_WC_RESP_TIMEOUT_ERR : IB_WC_LOC_QP_OP_ERR, 0);
}

/* To the hardware */

/* Posts the next packet of @send. With @waited, it has had to wait for a completion. */
static int mad_txn_transmit(struct mad_qp *qp, struct mad_send *send, bool waited)
{
	struct ib_ud_wr *wr = mad_sq_next_wr(&qp->sq);
	u32 number = send->window.next;
	void *packet, *rest;
	int ret;

	/* RMPP segments and wire copies have headers of their own. */
	if (unlikely(send->segments)) {
		number = send->window.again ?: number;
		packet = mad_send_segment(send, number);
		rest = packet + IB_MGMT_MAD_HDR;
	} else if (unlikely(send->wire_copy) && !send->skips_wire_copy) {
		packet = send->wire_copy;
		rest = packet + IB_MGMT_MAD_HDR;
	} else {
		packet = mad_send_wire_hdr(send);
		rest = send->buf.mad + IB_MGMT_MAD_HDR;
	}

	wr->ah = mad_send_ah(send);
	wr->remote_qpn = mad_send_qpn(send);
	wr->remote_qkey = mad_send_qkey(send);
	wr->pkey_index = mad_send_pkey_index(send);
	wr->port_num = send->egress_port ?: qp->port->num;
	ret = mad_sq_post(qp, send, packet, rest, send->length, send->own_ah);
	if (unlikely(ret))
		return ret;

	mad_stat_inc_send(send, MAD_STAT_SENT);
	mad_trace(transmit, qp, packet, number);
	if (waited)
		trace_ib_mad_send_done_resend(send);
	else
		trace_ib_mad_ib_send_mad(send);
	if (mad_tapped())
		mad_tap_sent(send, packet, rest);
	send->window.next += !send->window.again;
	send->window.again = 0;
	send->in_hardware++;
	send->transmitted = true;
	return 0;
}

static void rotate(struct list_head *list)
{
	if (!list_is_singular(list))
		list_rotate_left(list);
}

/* Moves packets from the backlogs to the hardware while it has room. A broken QP fails them. */
static noinline __flatten void mad_txn_run_backlog(struct mad_qp *qp, bool waited)
{
	struct mad_mux *mux = mad_mux_of(qp);
	struct mad_agent *agent;
	struct mad_send *send;

	lockdep_assert_held(&qp->lock);

	/* A send that fails here may have another resumed, which must not nest. */
	if (mux->transmitting)
		return;
	mux->transmitting = true;
	while (!list_empty(&mux->backlogged) &&
	       (mad_qp_can_send(qp) || qp->state == MAD_QP_BROKEN)) {
		agent = list_first_entry(&mux->backlogged, struct mad_agent, turn);
		send = list_first_entry(&agent->backlog, struct mad_send, backlog_link);
		rotate(&mux->backlogged);
		rotate(&agent->backlog);

		if (qp->state == MAD_QP_BROKEN || mad_txn_transmit(qp, send, waited))
			mad_txn_refused(send);
		else
			mad_txn_next_state(send);
	}
	mux->transmitting = false;
}

/* Sends what the window calls for, whether or not the send was paused. */
void mad_txn_resume(struct mad_send *send)
{
	mad_txn_next_state(send);
	if (is_queued(send))
		mad_txn_run_backlog(mad_send_qp(send), false);
}

/* Keeps the send from sending anything more until mad_txn_resume(). */
void mad_txn_pause(struct mad_send *send, u64 until)
{
	mad_txn_set_state(send, MAD_SEND_PAUSED);
	mad_timer_arm_at(&mad_send_qp(send)->timers, &send->timer, until);
}

/* An ACK has moved the window. With @progress it acknowledged new segments (C114). */
noinline void mad_txn_acked(struct mad_send *send, bool progress)
{
	if (progress)
		send->retries_left = send->max_retries;
	if (send->state != MAD_SEND_PAUSED)
		mad_txn_resume(send);
}

/* Takes the window back to its start, at no cost in retries. */
void mad_txn_rewind(struct mad_send *send)
{
	send->window.acked = 0;
	send->window.end = 1;
	send->window.next = 1;
	send->window.again = 0;
}

/* Rewinds the send for another address. Takes over a reference on @ah; NULL is the client's. */
void mad_txn_readdress(struct mad_send *send, struct mad_ah *ah)
{
	mad_match_remove(send);
	mad_ah_put(send->own_ah);
	send->own_ah = ah;
	send->dest_valid = false;
	mad_send_query_dest(send);
	mad_match_insert(send);
	mad_txn_rewind(send);
}

/* Cancelling */

/*
 * The CM posts its last DREQ and cancels it at once, and a program may close its file
 * right after a Delete. So only a read, which nobody waits for now, may stay unsent.
 * But nobody is kept waiting for a send queue that is known to stand still.
 */
void mad_txn_cancel(struct mad_send *send)
{
	struct mad_qp *qp = mad_send_qp(send);
	bool hopeless = mad_sq_is_hopeless(qp);
	bool was_held = send->state == MAD_SEND_HELD;

	if (unlikely(was_held) && mad_flow_is_last_word(send))
		mad_txn_enter_backlog(send);
	if (send->state != MAD_SEND_QUEUED || send->transmitted || hopeless ||
	    mad_is_read(mad_send_hdr(send))) {
		mad_txn_end(send, IB_WC_WR_FLUSH_ERR, 0);
		if (hopeless && send->in_hardware)
			mad_sq_abandon(qp, send);
		return;
	}
	mad_txn_deactivate(send);
	send->state = MAD_SEND_CANCELLED;
	if (was_held)
		mad_txn_run_backlog(qp, false);
}

/* On a closed QP, what is cancelled and still queued will never leave. */
static bool mad_txn_cancel_next(struct mad_agent *agent)
{
	if (!hlist_empty(&agent->active))
		mad_txn_cancel(hlist_entry(agent->active.first, struct mad_send, active_link));
	else if (agent->qp->state == MAD_QP_CLOSED && !list_empty(&agent->backlog))
		mad_txn_end(list_first_entry(&agent->backlog, struct mad_send, backlog_link),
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

	while (mad_txn_cancel_next(agent)) {
		if (++count % CANCELS_PER_LOCK == 0) {
			spin_unlock_irq(&agent->qp->lock);
			cond_resched();
			spin_lock_irq(&agent->qp->lock);
		}
	}
}

/* From the hardware */

static void mad_txn_packet_done(struct mad_send *send, enum ib_wc_status status, u32 vendor_err)
{
	if (unlikely(status != IB_WC_SUCCESS))
		mad_txn_end(send, status, vendor_err);
	if (--send->in_hardware)
		return;
	if (send->state == MAD_SEND_ENDED)
		mad_txn_try_complete(send);
	else
		mad_txn_advance(send);
}

/* Where the stock layer lets a request wait and retry after a send error, so do we. */
static bool mad_txn_error_is_loss(const struct mad_send *send, enum ib_wc_status status)
{
	return COMPAT_STOCK_RETRIES_FAILED_SEND && status != IB_WC_RESP_TIMEOUT_ERR &&
	       (send->timeout_ms || send->segments);
}

__flatten void mad_txn_send_done(struct mad_qp *qp, void *context, const struct ib_wc *wc)
{
	enum ib_wc_status status = wc->status;
	struct mad_send *send = context;

	trace_ib_mad_send_done_agent(mad_send_agent(send));
	trace_ib_mad_send_done_handler(send, wc);
	if (unlikely(wc->status != IB_WC_SUCCESS)) {
		/* A flushed packet comes back through mad_txn_send_resume(). */
		if (wc->status == IB_WC_WR_FLUSH_ERR)
			return;
		if (wc->status != IB_WC_RESP_TIMEOUT_ERR)
			mad_txn_count_error(send);
		else if (send->in_hardware == 1)
			mad_txn_count_stall(send);
		if (mad_txn_error_is_loss(send, status))
			status = IB_WC_SUCCESS;
	}
	mad_txn_packet_done(send, status, wc->vendor_err);
}

void mad_txn_send_ready(struct mad_qp *qp)
{
	mad_txn_run_backlog(qp, true);
}

/* What was cancelled in the hardware must leave too: see mad_txn_cancel(). */
static bool mad_txn_must_leave(const struct mad_send *send)
{
	return send->state != MAD_SEND_ENDED ||
	       (send->status == IB_WC_WR_FLUSH_ERR && !mad_is_read(mad_send_hdr(send)));
}

/* Posts the flushed packets again or fails them, and then goes on with the backlogs. */
void mad_txn_send_resume(struct mad_qp *qp, bool repost)
{
	struct mad_sq_entry *entry;
	struct mad_send *send;

	while ((entry = mad_sq_take_flushed(qp))) {
		send = entry->context;
		if (repost && mad_txn_must_leave(send)) {
			trace_ib_mad_error_handler(send);
			if (!mad_sq_post_entry(qp, entry))
				continue;
			mad_txn_refused(send);
		}
		mad_sq_free_entry(qp, entry);
		mad_txn_packet_done(send, IB_WC_WR_FLUSH_ERR, 0);
	}
	mad_txn_run_backlog(qp, false);
}

/* The timer */

/* A long backlog is no reason to give up; one that does not move is. */
static void mad_txn_check_stall(struct mad_send *send)
{
	struct mad_qp *qp = mad_send_qp(send);
	u64 deadline = qp->sq.last_progress + mad_jiffies(mad_param(MAX_SEND_STALL_MS));

	if (deadline > send->timer.deadline) {
		mad_timer_arm_at(&qp->timers, &send->timer, deadline);
		return;
	}
	mad_txn_count_stall(send);
	mad_txn_end(send, IB_WC_RESP_TIMEOUT_ERR, 0);
}

static void mad_txn_expired(struct mad_timer *timer)
{
	struct mad_send *send = container_of(timer, struct mad_send, timer);

	if (is_queued(send))
		mad_txn_check_stall(send);
	else
		mux_of(send)->txn_ops->expired(send);
}

/* The beginning */

void mad_txn_read_clock(struct mad_qp *qp)
{
	lockdep_assert_held(&qp->lock);

	mad_mux_of(qp)->clock_us = mad_clock_us();
}

/* The send becomes the layer's. The caller then gives it its first state. */
static inline void mad_txn_activate(struct mad_send *send)
{
	struct mad_agent *agent = mad_send_agent(send);

	mad_timer_init(&send->timer, mad_txn_expired);
	mad_hnode_init(&send->hnode);
	hlist_add_head(&send->active_link, &agent->active);
	agent->outstanding++;
	WRITE_ONCE(send->active_qp, agent->qp);
}

/* ->buf.retries counts the retries that are used, from here on. */
static inline void mad_txn_load_timeouts(struct mad_send *send)
{
	send->timeout_ms = send->buf.timeout_ms;
	send->max_retries = send->buf.retries;
	send->retries_left = send->buf.retries;
	send->buf.retries = 0;
	if (send->timeout_ms || send->segments)
		mad_match_insert(send);
}

/*
 * Posts an idle send, of which the receiver takes @window packets for a start. If this
 * fails, the send is still idle.
 */
int mad_txn_start(struct mad_send *send, u32 window)
{
	struct mad_qp *qp = mad_send_qp(send);
	struct mad_mux *mux = mad_mux_of(qp);
	int ret;

	lockdep_assert_held(&qp->lock);

	if (unlikely(qp->state == MAD_QP_BROKEN))
		return -EIO;
	send->posted_us = mad_clock_us();
	mad_txn_rewind(send);
	send->window.end = window;
	/* The first packet goes before anything else changes, so that post can report an error. */
	if (likely(mad_qp_can_send(qp) && list_empty(&mux->backlogged))) {
		ret = mad_txn_transmit(qp, send, false);
		if (unlikely(ret))
			return ret;
	}
	mad_txn_activate(send);
	mad_txn_load_timeouts(send);
	mad_txn_resume(send);
	return 0;
}

/* As mad_txn_start(), but sends nothing. The caller sets the timer with mad_txn_pause(). */
noinline void mad_txn_start_paused(struct mad_send *send)
{
	send->posted_us = mad_clock_us();
	mad_txn_rewind(send);
	mad_txn_activate(send);
	mad_txn_load_timeouts(send);
	send->state = MAD_SEND_PAUSED;
}

/*
 * For an SMP that has stayed on this port. It either waits for its response, without
 * retries, or succeeds once the caller has delivered @result, if there is one.
 */
void mad_txn_start_local(struct mad_send *send, struct mad_recv *result, bool awaits_response)
{
	if (awaits_response) {
		mad_txn_start_paused(send);
		send->retries_left = 0;
		send->window.next = send->window.count + 1;
		mad_txn_resume(send);
		return;
	}
	mad_txn_activate(send);
	if (result) {
		mad_recv_cb(result)->request = send;
		send->response_pending = true;
		send->posted_us = mad_clock_us();
		if (mad_recv_cb(result)->is_answer)
			mad_failure_check_reply(send, result);
	}
	mad_txn_end(send, IB_WC_SUCCESS, 0);
}
