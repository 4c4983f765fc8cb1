/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A send from post to outcome. Others report what happened; this picks the next
 * state and its deadline. All need qp->lock. What every
 * request goes through is inline, and the rest is in transaction.c.
 *
 * Having an outcome and completing are two things. mad_txn_conclude() fixes the
 * outcome, and the first to get there wins. The client hears of it only when the
 * hardware has let go of every packet and any response has been delivered.
 */
#ifndef MADCORE_MAD_TRANSACTION_H
#define MADCORE_MAD_TRANSACTION_H

#include <linux/slab.h>

#include "mad/counters.h"
#include "mad/match.h"
#include "mad/slot.h"

/* The layer above decides what follows a wait. It hears more of a send that it marks as managed. */
struct mad_txn_ops {
	void (*expired)(struct mad_send *send);
	/* A managed send starts to wait for @ms. Returns when its timer is to expire. */
	u64 (*waits)(struct mad_send *send, u32 ms, u64 now);
	void (*ended)(struct mad_send *send);
};

int mad_txn_start_with_window(struct mad_send *send, u32 window);
void mad_txn_start_paused(struct mad_send *send);
void mad_txn_start_local(struct mad_send *send, struct mad_recv *result);
void mad_txn_await_local(struct mad_send *send);
void mad_txn_advance(struct mad_send *send);
void mad_txn_pause(struct mad_send *send, u64 until);
void mad_txn_resume(struct mad_send *send);
void mad_txn_readdress(struct mad_send *send, struct mad_address *address);
void mad_txn_expired(struct mad_timer *timer);
void mad_txn_packet_failed(struct mad_send *send, enum ib_wc_status status, u32 vendor_err);
void mad_txn_refused(struct mad_send *send);
void mad_txn_acked(struct mad_send *send, bool progress);
void mad_txn_end(struct mad_send *send, enum ib_wc_status status, u32 vendor_err);
void mad_txn_left_hardware(struct mad_send *send);
void mad_txn_cancel(struct mad_send *send);
void mad_txn_cancel_all(struct mad_agent *agent);

/* Frees what a post has added. The hardware has nothing of the send. */
static __always_inline void mad_txn_undo_post(struct mad_send *send)
{
	lockdep_assert_held(&mad_send_agent(send)->qp->lock);

	mad_address_put(send->address);
	send->address = NULL;
	send->located = false;
	if (unlikely(send->wire_copy)) {
		kfree(send->wire_copy);
		send->wire_copy = NULL;
		send->skips_wire_copy = false;
	}
}

/* Takes the window back to its start, at no cost in retries. */
static inline void mad_txn_rewind(struct mad_send *send)
{
	send->window.acked = 0;
	send->window.end = 1;
	send->window.next = 1;
}

/* A burst of posts shares one reading, so its response times may be a jiffy too long at most. */
static __always_inline void mad_txn_check_clock(struct mad_qp *qp)
{
	if (unlikely(!qp->sq.posted || qp->clock_jiffies != mad_timers_now(&qp->timers)))
		mad_qp_read_clock(qp);
}

static __always_inline void mad_txn_take_terms(struct mad_qp *qp, struct mad_send *send)
{
	send->timeout_ms = send->buf.timeout_ms;
	send->max_retries = send->buf.retries;
	send->retries_left = send->buf.retries;
	send->buf.retries = 0;
	send->posted_us = qp->clock_us;
}

static __always_inline void mad_txn_become_live(struct mad_qp *qp, struct mad_send *send)
{
	struct mad_agent *agent = mad_send_agent(send);

	send->state = MAD_SEND_IN_HARDWARE;
	mad_timer_init(&send->timer, mad_txn_expired);
	tid_entry_init(&send->entry);
	hlist_add_head(&send->live_link, &agent->live);
	agent->outstanding++;
	WRITE_ONCE(send->live_on, qp);
}

static __always_inline void mad_txn_open(struct mad_qp *qp, struct mad_send *send)
{
	mad_txn_take_terms(qp, send);
	mad_txn_become_live(qp, send);
	if (likely(send->timeout_ms) || send->segments)
		mad_match_expect(qp, send);
}

/*
 * Posts an idle send, of which the receiver takes one packet for a start. If this
 * fails, the send is still idle.
 */
static __always_inline int mad_txn_start(struct mad_qp *qp, struct mad_send *send)
{
	int ret;

	lockdep_assert_held(&qp->lock);

	if (unlikely(!mad_qp_sends_at_once(qp)))
		return mad_txn_start_with_window(send, 1);

	mad_txn_check_clock(qp);
	mad_txn_rewind(send);
	ret = mad_send_queue_transmit(qp, send, false);
	if (likely(!ret))
		mad_txn_open(qp, send);
	return ret;
}

static __always_inline void mad_txn_wait_in(struct mad_qp *qp, struct mad_send *send,
					    enum mad_send_state state, u32 ms, u64 now)
{
	u64 deadline;

	send->state = state;
	deadline = unlikely(send->managed) ? qp->txn_ops->waits(send, ms, now) :
					     now + mad_jiffies(ms);
	mad_timer_start(&qp->timers, &send->timer, deadline);
}

static __always_inline void mad_txn_packet_sent(struct mad_qp *qp, struct mad_send *send, u64 now)
{
	lockdep_assert_held(&qp->lock);

	if (--send->in_hardware)
		return;
	if (send->state == MAD_SEND_IN_HARDWARE && send->timeout_ms && !send->segments)
		mad_txn_wait_in(qp, send, MAD_SEND_AWAITING_RESPONSE, send->timeout_ms, now);
	else
		mad_txn_left_hardware(send);
}

static __always_inline void mad_txn_leave_state(struct mad_send *send)
{
	if (unlikely(mad_send_is_queued(send)))
		mad_send_queue_leave(send);
	mad_timer_disarm(&send->timer);
}

/* The one way out, for response, timeout, cancel, abort, error and removal alike. */
static __always_inline void mad_txn_conclude(struct mad_qp *qp, struct mad_send *send,
					     enum ib_wc_status status, u32 vendor_err)
{
	lockdep_assert_held(&qp->lock);

	mad_txn_leave_state(send);
	mad_match_forget(qp, send);
	if (likely(send->state != MAD_SEND_CANCELLED))
		__hlist_del(&send->live_link);
	WRITE_ONCE(send->live_on, NULL);

	send->state = MAD_SEND_ENDED;
	send->status = status;
	send->vendor_err = vendor_err;
	mad_trace(end, qp, mad_send_wire_hdr(send), status);
	if (unlikely(send->managed))
		qp->txn_ops->ended(send);
	if (unlikely(send->address || send->wire_copy) && !send->in_hardware)
		mad_txn_undo_post(send);
}

/*
 * The caller has read the QP's clock, and queues @response to the send's agent
 * before it drops the lock. @send has not ended.
 */
static __always_inline void mad_txn_answered(struct mad_qp *qp, struct mad_send *send,
					     struct mad_recv *response)
{
	mad_count_response(qp, send);
	response->answers = true;
	response->releases = !send->in_hardware;
	response->holds = send;
	send->held = true;
	mad_txn_conclude(qp, send, IB_WC_SUCCESS, 0);
}

#endif
