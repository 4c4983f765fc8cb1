// SPDX-License-Identifier: GPL-2.0-only
/*
 * What becomes of a request after its post: its waits and its attempts. response.c brings the
 * events that come in a packet, and mad/transaction.c carries each attempt to the hardware and
 * back. All of it runs under qp->lock.
 *
 * Waits for	Event				Next
 * ---------	-----------------------------	------------------------------------------
 * (its post)					ends with a cached path, or else
 *						ATTEMPT, at the cached target if it has one
 * SHARED	its time is up			ATTEMPT
 * PACER	its turn, or no patience left	RESPONSE
 * RESPONSE	silence, at a cached target	ATTEMPT at the origin, if it is a read
 *		silence, with retries left	ATTEMPT, or EXTENDED if the SA may be slow
 *		silence				ends with the saved reply, or as a timeout
 *		the QP is rebuilt		a read is sent again, once
 * EXTENDED	its time is up, or a later	ATTEMPT
 *		query is answered
 * BACKOFF	its time is up			ATTEMPT
 * LOOKUP	the SA names a LID		ATTEMPT at the target
 *		it does not			ends with the saved reply
 * any		an answer, or that of an	ends with it
 *		identical path query
 *		a refusal by a cached target	ATTEMPT at the origin
 *		BUSY				saves it; BACKOFF
 *		no path for a narrowed query	saves it; BACKOFF, then the query as posted
 *		a redirect			saves it; ATTEMPT at the target, or LOOKUP
 *		a redirect to where it has been	ends as a timeout
 *		the saved reply is due		ends with it
 *		the SM moves			ATTEMPT at the new SM, if it is paced
 *
 * ATTEMPT leads to PACER if the pacer holds the request, and otherwise sends it and leads to
 * RESPONSE. Only silence spends a retry. Time in PACER and EXTENDED is taken from the
 * query's patience, and not from any attempt. For a path query that an identical one has just
 * gone before, ATTEMPT leads to SHARED, or to RESPONSE without a packet: see share.c.
 *
 * Flow control comes before all of this. It holds a request at its post, and again before a
 * retry if others are held, and that time is no part of the request's.
 *
 * The saved reply is what the stock layer would have delivered, and is due while the caller
 * still listens. A request that is not a read drops it on being sent again, as it may no
 * longer be true that the request was not executed.
 *
 * A send that meets nothing but silence needs none of this, and is not "managed". Such a send
 * with RMPP probes for lost segments while it waits for an ACK, at no cost in retries.
 */
#include <linux/random.h>
#include <linux/slab.h>

#include "agent/retry.h"
#include "mad/flow.h"
#include "mad/match.h"
#include "mad/rate_limit.h"
#include "mad/trace.h"
#include "rmpp/recovery.h"

/* However long a caller would wait, it gets its BUSY or redirect, or its query leaves. */
#define MAX_DEFERRAL		(30 * HZ)
#define MAX_PATIENCE		(30U * HZ)
/* How often in its patience a paced query looks at the SA's round trip, and at the SM's LID. */
#define PATIENCE_CHECKS		16
#define MAX_TRIAL		(1U * HZ)

static struct mad_send *send_of_ticket(struct mad_sa_ticket *ticket)
{
	void *cb = container_of(ticket, struct mad_retry, ticket);

	return container_of(cb, struct mad_send, cb);
}

static u32 time_for(const struct mad_send *send, u64 attempts)
{
	return min_t(u64, attempts * timeout_of(send), MAX_WAIT);
}

static struct mad_recv *saved_reply(const struct mad_send *send)
{
	const struct mad_deferral *deferral = retry_of(send)->deferral;

	return deferral ? deferral->saved_reply : NULL;
}

/* Lost RMPP segments */

static struct rmpp_recovery *recovery_of(const struct mad_send *send)
{
	BUILD_BUG_ON(sizeof(struct rmpp_recovery) > MAD_SEND_CB_SIZE);
	return (struct rmpp_recovery *)send->cb;
}

static bool recovers(const struct mad_send *send)
{
	return send->segments && !send->managed &&
	       mad_port_param(mad_send_qp(send)->port, RMPP_RECOVERY);
}

static bool mad_retry_may_send(struct mad_send *send, u32 packets)
{
	struct mad_agent *agent = mad_send_agent(send);

	return !mad_rate_limited(&agent->owner) || mad_rate_admit_retry(agent, packets);
}

/* The timer of an unmanaged send has expired. Returns false if that was its deadline. */
static bool mad_retry_probe(struct mad_send *send)
{
	u32 segment;

	if (!send->segments)
		return false;
	segment = rmpp_recovery_probe(recovery_of(send), send, now_of(send));
	if (!segment)
		return false;
	if (mad_retry_may_send(send, 1)) {
		mad_stat_inc_send(send, MAD_STAT_RMPP_PROBED);
		send->window.again = segment;
	}
	mad_txn_resume(send);
	return true;
}

/* An ACK has made the window of @before. Returns true if there are segments to send again. */
bool mad_retry_acked(struct mad_send *send, const struct mad_window *before)
{
	struct mad_window *window = &send->window;
	u32 count;

	if (send->managed)
		return false;
	count = rmpp_recovery_ack(recovery_of(send), before, window, now_of(send));
	if (!count || !recovers(send) || !mad_retry_may_send(send, count))
		return false;
	mad_stat_inc_send(send, MAD_STAT_RMPP_GAP);
	if (count == 1)
		window->again = window->acked + 1;
	else
		window->next = window->acked + 1;
	return true;
}

/* The timer */

/* How long a query may be held: half its total time, as its caller may keep its own clock. */
static u32 patience_of(const struct mad_send *send)
{
	return min(time_for(send, send->max_retries + 1ULL) / 2, MAX_PATIENCE);
}

/* A held query's first check comes at random, so that a burst does not fall due all at once. */
static u32 time_to_check(const struct mad_send *send)
{
	const struct mad_retry *retry = retry_of(send);
	u32 interval = patience_of(send) / PATIENCE_CHECKS + 1;

	if (retry->wait == MAD_WAIT_PACER && retry->held_since == (u32)now_of(send))
		return reciprocal_scale(get_random_u32(), 2 * interval) + 1;
	return interval;
}

static u64 mad_retry_deadline(const struct mad_send *send)
{
	const struct mad_retry *retry = retry_of(send);
	u32 wait = MAX_WAIT;

	if (retry->wait != MAD_WAIT_PACER && retry->wait != MAD_WAIT_LOOKUP)
		wait = time_until(send, retry->wait_ends);
	if (retry->wait == MAD_WAIT_PACER || retry->follows_sm)
		wait = min(wait, time_to_check(send));
	if (saved_reply(send))
		wait = min(wait, time_until(send, retry->deferral->due));
	return now_of(send) + wait;
}

noinline void mad_retry_pause(struct mad_send *send, enum mad_retry_wait wait)
{
	retry_of(send)->wait = wait;
	mad_txn_pause(send, mad_retry_deadline(send));
}

static u32 trial_time(const struct mad_send *send)
{
	return min(patience_of(send), MAX_TRIAL) + 1;
}

/*
 * @attempt_left is of the present attempt. A tool stops listening just before its time is
 * up. And it repeats a Set whose answer is late, so that must have most of a timeout.
 */
void mad_retry_set_due(struct mad_send *send, u32 attempt_left)
{
	struct mad_deferral *deferral = retry_of(send)->deferral;
	u32 reserve = is_read(send) ? timeout_of(send) / 8 : timeout_of(send) / 4 * 3;
	u64 left = (u64)attempt_left + (u64)timeout_of(send) * send->retries_left;

	left -= min_t(u64, left, reserve);
	deferral->due = now_of(send) +
			min_t(u64, left, time_until(send, deferral->began + MAX_DEFERRAL));
}

static __flatten u64 mad_retry_waits(struct mad_send *send, u32 ms, u64 now)
{
	if (!send->managed)
		return recovers(send) ? rmpp_recovery_wait(recovery_of(send), send, ms, now) :
					now + mad_jiffies(ms);
	mad_sa_pacer_on_wire(&retry_of(send)->ticket, now);
	retry_of(send)->wait = MAD_WAIT_RESPONSE;
	retry_of(send)->wait_ends = now + (is_on_trial(send) ? trial_time(send) :
					   min_t(u64, mad_jiffies(ms), MAX_WAIT));
	return mad_retry_deadline(send);
}

/* Pacing */

/* Only reads: anything else must leave even if its caller goes away. */
static bool mad_retry_is_paced(const struct mad_send *send)
{
	return mad_send_hdr(send)->mgmt_class == IB_MGMT_CLASS_SUBN_ADM && is_read(send) &&
	       !send->segments && mad_agent_services(mad_send_agent(send))->sa_flows &&
	       mad_port_param(mad_send_qp(send)->port, PACE_SA);
}

static u32 mad_retry_patience(const struct mad_send *send)
{
	const struct mad_retry *retry = retry_of(send);
	u32 held = retry->delay;

	if (retry->wait == MAD_WAIT_PACER)
		held += (u32)now_of(send) - retry->held_since;
	return patience_of(send) - min(held, patience_of(send));
}

static void stop_holding(struct mad_send *send)
{
	struct mad_retry *retry = retry_of(send);

	if (retry->wait == MAD_WAIT_PACER)
		retry->delay += (u32)now_of(send) - retry->held_since;
	retry->wait = MAD_WAIT_RESPONSE;
}

void mad_retry_leave_pacer(struct mad_send *send)
{
	stop_holding(send);
	mad_sa_pacer_leave(&services_of(send)->sa->pacer, &retry_of(send)->ticket);
}

static void mad_retry_send(struct mad_send *send)
{
	mad_share_sent(send);
	mad_txn_resume(send);
}

/* The pacer has just released @send. */
static noinline void mad_retry_send_held(struct mad_send *send)
{
	stop_holding(send);
	if (mad_share_attempt(send) == MAD_SA_PATH_COVERED) {
		mad_sa_pacer_take_back(&services_of(send)->sa->pacer, &retry_of(send)->ticket);
		mad_share_wait(send, MAD_SA_PATH_COVERED);
	} else {
		mad_retry_send(send);
	}
}

static noinline void mad_retry_arm_probe(struct mad_qp *qp)
{
	struct mad_timer *timer = &mad_qp_services(qp)->probe_timer;
	u64 now = mad_timers_now(&qp->timers);
	u64 due = now + mad_sa_pacer_time_to_probe(&mad_qp_services(qp)->sa->pacer, now);

	if (!mad_timer_armed(timer) || due < timer->deadline)
		mad_timer_arm_at(&qp->timers, timer, due);
}

/*
 * Sends what the pacer lets go. A send that the driver refuses ends, and so comes back
 * here, but only one level deep: mad_txn_resume() does not nest.
 */
void mad_retry_run_pacer(struct mad_qp *qp)
{
	struct mad_sa_pacer *pacer = &mad_qp_services(qp)->sa->pacer;
	struct mad_sa_ticket *ticket;

	while (pacer->held) {
		ticket = mad_sa_pacer_release_next(pacer_of(qp), mad_timers_now(&qp->timers));
		if (!ticket) {
			mad_retry_arm_probe(qp);
			return;
		}
		mad_retry_send_held(send_of_ticket(ticket));
	}
}

void mad_retry_probe_timer(struct mad_timer *timer)
{
	mad_retry_run_pacer(&container_of(timer, struct mad_qp_services, probe_timer)->mux.qp);
}

/* Returns true if the pacer holds @send, which the caller then pauses. */
static bool mad_retry_enter_pacer(struct mad_send *send)
{
	struct mad_sa_flow *flows = mad_agent_services(mad_send_agent(send))->sa_flows;
	struct mad_retry *retry = retry_of(send);
	struct mad_qp *qp = mad_send_qp(send);

	if (!mad_retry_is_paced(send))
		return false;
	retry->follows_sm |= goes_to_sm(send);
	if (mad_sa_pacer_enter(pacer_of(qp), flows, &retry->ticket, send->to.lid, send->to.qpn,
			       mad_retry_patience(send), now_of(send)))
		return false;

	mad_stat_inc_send(send, MAD_STAT_PACED);
	retry->held_since = now_of(send);
	mad_retry_arm_probe(qp);
	return true;
}

/* Attempts and outcomes */

static void mad_retry_share(struct mad_send *send, enum mad_sa_path_verdict verdict)
{
	retry_of(send)->follows_sm |= mad_retry_is_paced(send) && goes_to_sm(send);
	mad_share_wait(send, verdict);
}

static void mad_retry_attempt(struct mad_send *send)
{
	enum mad_sa_path_verdict verdict;

	if (!send->managed) {
		mad_txn_resume(send);
		return;
	}
	if (!is_read(send))
		drop_saved_reply(retry_of(send)->deferral);
	retry_of(send)->wait = MAD_WAIT_RESPONSE;
	verdict = mad_share_attempt(send);
	if (verdict != MAD_SA_PATH_SEND)
		mad_retry_share(send, verdict);
	else if (mad_retry_enter_pacer(send))
		mad_retry_pause(send, MAD_WAIT_PACER);
	else
		mad_retry_send(send);
}

/* Starts again with @ah, of which it takes over a reference. NULL is the client's address. */
void mad_retry_readdress(struct mad_send *send, struct mad_ah *ah,
			 enum mad_addr_source source)
{
	struct mad_retry *retry = retry_of(send);
	struct mad_qp *qp = mad_send_qp(send);

	mad_share_leave(send);
	mad_retry_leave_pacer(send);
	retry->ticket.repeated = false;
	retry->source = source;
	retry->has_reply = false;
	retry->follows_sm = source == MAD_ADDR_NEW_SM;
	mad_txn_readdress(send, ah);
	mad_retry_attempt(send);
	mad_retry_run_pacer(qp);
}

void mad_retry_fall_back(struct mad_send *send)
{
	mad_stat_inc_send(send, MAD_STAT_REDIRECT_FELL_BACK);
	mad_retry_readdress(send, NULL, MAD_ADDR_FALLBACK);
}

/* A paced query follows the SM: unpaced, it might have had its answer before the SM moved. */
static bool mad_retry_follow_sm(struct mad_send *send)
{
	const struct mad_sa_route *route = &services_of(send)->sa->route;
	struct rdma_ah_attr attr;
	struct mad_ah *ah;

	if (!retry_of(send)->follows_sm || !route->sm_lid || goes_to_sm(send))
		return false;
	attr = route->ah_attr;
	rdma_ah_set_path_bits(&attr, send->to.path_bits);
	ah = mad_ah_create(mad_send_qp(send)->port, &attr, sizeof(*ah));
	if (IS_ERR(ah))
		return false;
	ah->to.qpn = 1;
	ah->to.pkey_index = send->pkey_index;

	mad_stat_inc_send(send, MAD_STAT_SA_READDRESSED);
	send->retries_left = send->max_retries;
	mad_retry_readdress(send, ah, MAD_ADDR_NEW_SM);
	return true;
}

/* Ends the request with its saved reply, or else as a timeout. */
void mad_retry_fail(struct mad_send *send)
{
	struct mad_recv *reply = send->managed ? saved_reply(send) : NULL;
	struct mad_retry *retry = retry_of(send);

	if (send->managed && retry->source == MAD_ADDR_REDIRECT && !retry->has_reply &&
	    retry->wait == MAD_WAIT_RESPONSE)
		mad_redirect_forget(cache_of(send), send);
	if (!reply) {
		mad_share_timed_out(send);
		mad_txn_end(send, IB_WC_RESP_TIMEOUT_ERR, 0);
		return;
	}
	retry->deferral->saved_reply = NULL;
	mad_txn_read_clock(mad_send_qp(send));
	mad_failure_check_reply(send, reply);
	mad_txn_answered(send, reply);
}

/* C114: a request that was acknowledged in full has arrived; only its response is late. */
static bool has_retry(const struct mad_send *send)
{
	return send->retries_left && send->window.acked < send->window.count;
}

/* Whether the sender's rate limits leave no room to send the window again. */
bool mad_retry_is_over_limit(struct mad_send *send)
{
	const struct mad_window *window = &send->window;

	return !mad_retry_may_send(send, min(window->end, window->count) - window->acked);
}

/* Takes the window back to the last ACK. */
static void mad_retry_spend(struct mad_send *send)
{
	send->retries_left--;
	send->buf.retries++;
	mad_stat_inc_send(send, MAD_STAT_RETRIED);
	mad_trace(retry, mad_send_qp(send), mad_send_wire_hdr(send), send->retries_left);
	send->window.next = send->window.acked + 1;
}

/* Returns true if the pacer would rather wait some more for the answer than repeat the query. */
static bool mad_retry_extend(struct mad_send *send)
{
	struct mad_retry *retry = retry_of(send);
	u32 delay;

	if (retry->wait != MAD_WAIT_RESPONSE || !send->retries_left)
		return false;
	delay = mad_sa_pacer_repeat_delay(&retry->ticket, mad_retry_patience(send), now_of(send));
	if (!delay)
		return false;
	retry->wait = MAD_WAIT_EXTENDED;
	retry->wait_ends = now_of(send) + delay;
	retry->delay += delay;
	mad_timer_arm_at(&mad_send_qp(send)->timers, &send->timer, mad_retry_deadline(send));
	return true;
}

/*
 * A retry queues behind what flow control holds, or requests to a dead peer would keep the
 * others waiting through all their retries. Not one with a saved reply, which may fall due.
 */
static bool mad_retry_yield(struct mad_send *send)
{
	if (!send->counted || list_empty(&mad_send_agent(send)->held) ||
	    (send->managed && retry_of(send)->deferral))
		return false;
	if (send->managed) {
		mad_retry_leave_pacer(send);
		retry_of(send)->ticket.repeated = true;
	}
	mad_txn_hold(send);
	if (services_of(send)->sa)
		mad_retry_run_pacer(mad_send_qp(send));
	return true;
}

static void mad_retry_no_response(struct mad_send *send)
{
	if (send->managed && is_on_trial(send)) {
		retry_of(send)->delay += trial_time(send);
		mad_redirect_forget(cache_of(send), send);
		mad_retry_fall_back(send);
		return;
	}
	if (send->managed && mad_retry_extend(send))
		return;
	if (!has_retry(send)) {
		mad_retry_fail(send);
	} else if (mad_retry_is_over_limit(send)) {
		/* As if this attempt were lost, so that the request ends when it would have. */
		send->retries_left--;
		mad_txn_advance(send);
	} else {
		mad_retry_spend(send);
		if (!mad_retry_yield(send))
			mad_retry_attempt(send);
	}
}

static bool mad_retry_wait_is_over(struct mad_send *send)
{
	struct mad_retry *retry = retry_of(send);

	switch (retry->wait) {
	case MAD_WAIT_PACER:
		return mad_sa_pacer_release_overdue(&services_of(send)->sa->pacer, &retry->ticket,
						    mad_retry_patience(send), now_of(send));
	case MAD_WAIT_LOOKUP:
		return false;
	case MAD_WAIT_EXTENDED:
		return !time_until(send, retry->wait_ends) ||
		       !mad_sa_ticket_in_flight(&retry->ticket);
	default:
		return !time_until(send, retry->wait_ends);
	}
}

static void mad_retry_expired(struct mad_send *send)
{
	struct mad_retry *retry = retry_of(send);

	if (!send->managed) {
		if (!mad_retry_probe(send))
			mad_retry_no_response(send);
		return;
	}
	if (saved_reply(send) && !time_until(send, retry->deferral->due)) {
		if (mad_redirect_is_reply(&saved_reply(send)->hdr))
			mad_stat_inc_send(send, MAD_STAT_REDIRECT_TOO_LATE);
		mad_retry_fail(send);
		return;
	}
	if (mad_retry_follow_sm(send))
		return;

	if (!mad_retry_wait_is_over(send))
		mad_timer_arm_at(&mad_send_qp(send)->timers, &send->timer,
				 mad_retry_deadline(send));
	else if (retry->wait == MAD_WAIT_PACER)
		mad_retry_send_held(send);
	else if (retry->wait == MAD_WAIT_BACKOFF || retry->wait == MAD_WAIT_SHARED)
		mad_retry_attempt(send);
	else
		mad_retry_no_response(send);
}

/* The response may have come while the QP could not receive. This only fills the backlogs. */
void mad_retry_qp_rebuilt(struct mad_qp *qp)
{
	struct mad_agent *agent;
	struct mad_send *send;

	mad_stat_inc(qp, MAD_STAT_QP_REBUILT);
	mad_stat_trouble(qp, MAD_STAT_QP_REBUILT);
	list_for_each_entry(agent, &mad_mux_of(qp)->agents, link) {
		hlist_for_each_entry(send, &agent->active, active_link) {
			if (send->state != MAD_SEND_AWAITING_RESPONSE || !send->transmitted ||
			    send->repeated || send->segments || !is_read(send))
				continue;
			send->repeated = true;
			mad_txn_rewind(send);
			mad_txn_resume(send);
		}
	}
}

/* The request no longer waits for its lookup. */
static noinline void mad_resolver_cancel(struct mad_send *query)
{
	query->buf.context[0] = NULL;
	/* If the query has ended, its handler may be waiting for the lock. */
	if (query->active_qp)
		mad_txn_cancel(query);
}

static __flatten void mad_retry_ended(struct mad_send *send)
{
	struct mad_deferral *deferral = retry_of(send)->deferral;

	send->managed = false;
	mad_share_leave(send);
	mad_retry_leave_pacer(send);
	if (deferral) {
		drop_saved_reply(deferral);
		if (deferral->lookup)
			mad_resolver_cancel(deferral->lookup);
		kfree(deferral);
	}
	mad_retry_run_pacer(mad_send_qp(send));
}

const struct mad_txn_ops mad_retry_ops = {
	.expired = mad_retry_expired,
	.released = mad_retry_attempt,
	.waits = mad_retry_waits,
	.ended = mad_retry_ended,
};

/* The client's calls */

/* False for a send that cannot be paced and has no cached target, as most cannot and have not. */
static bool mad_retry_applies(const struct mad_send *send)
{
	const struct ib_mad_hdr *hdr = mad_send_hdr(send);

	if (!cache_of(send) || (hdr->mgmt_class != IB_MGMT_CLASS_SUBN_ADM &&
				!mad_redirect_cache_has_class(cache_of(send), hdr->mgmt_class)))
		return false;
	return send->buf.timeout_ms && mad_is_query(hdr) && can_be_managed(send);
}

/* Manages a send that is paced or shared, or that has a cached target. Returns a cached answer. */
static struct mad_recv *mad_retry_prepare(struct mad_send *send)
{
	bool shares = mad_share_applies(send);
	struct mad_ah *target = NULL;

	if (!mad_send_query_dest(send)->known)
		return NULL;
	if (follows_redirects(send))
		target = mad_redirect_find(cache_of(send), send);
	if (!target && !shares && !mad_retry_is_paced(send))
		return NULL;

	mad_retry_manage(send);
	send->timeout_ms = send->buf.timeout_ms;
	send->max_retries = send->buf.retries;
	if (target) {
		send->own_ah = target;
		send->to = target->to;
		retry_of(send)->source = MAD_ADDR_CACHE;
	}
	return shares ? mad_share_begin(send) : NULL;
}

static noinline void mad_retry_start_answered(struct mad_send *send, struct mad_recv *answer)
{
	mad_txn_start_paused(send);
	mad_txn_read_clock(mad_send_qp(send));
	mad_txn_answered(send, answer);
}

static int mad_retry_start_managed(struct mad_send *send, u32 window)
{
	enum mad_sa_path_verdict verdict = mad_share_attempt(send);
	int ret;

	if (verdict != MAD_SA_PATH_SEND) {
		mad_txn_start_paused(send);
		mad_retry_share(send, verdict);
		return 0;
	}
	if (mad_retry_enter_pacer(send)) {
		mad_txn_start_paused(send);
		mad_retry_pause(send, MAD_WAIT_PACER);
		return 0;
	}
	ret = mad_txn_start(send, window);
	if (ret)
		mad_retry_ended(send);
	else
		mad_share_sent(send);
	return ret;
}

/* As mad_txn_start(), but by way of the caches, flow control, sharing and the pacer. */
int mad_retry_start(struct mad_send *send, u32 window)
{
	struct mad_recv *answer;
	int ret;

	lockdep_assert_held(&mad_send_qp(send)->lock);

	if (unlikely(send->segments))
		*recovery_of(send) = (struct rmpp_recovery){};
	answer = mad_retry_applies(send) ? mad_retry_prepare(send) : NULL;
	if (unlikely(answer)) {
		mad_retry_start_answered(send, answer);
		return 0;
	}
	if (unlikely(!mad_flow_admit(send))) {
		mad_txn_start_paused(send);
		mad_txn_hold(send);
		return 0;
	}
	ret = send->managed ? mad_retry_start_managed(send, window) : mad_txn_start(send, window);
	if (unlikely(ret) && send->counted)
		mad_flow_leave(send);
	return ret;
}

static void mad_retry_set_timeout(struct mad_send *send, u32 timeout_ms)
{
	if (!send->timeout_ms && !send->segments)
		mad_match_insert(send);
	send->timeout_ms = timeout_ms;
	send->buf.timeout_ms = timeout_ms;
	if (send->managed && retry_of(send)->deferral)
		mad_retry_set_due(send, timeout_of(send));
	if (!send->managed && send->segments)
		rmpp_recovery_end_wait(recovery_of(send));
	if (send->state == MAD_SEND_PAUSED)
		mad_txn_pause(send, mad_retry_deadline(send));
	else
		mad_txn_advance(send);
}

/*
 * Sets a new timeout, or with 0 cancels. The SA client may get here just after
 * @send was freed. So only ->active_qp is read without the lock, from type-safe
 * memory, and it counts only if the lock confirms it.
 */
int mad_retry_modify(struct mad_send *send, u32 timeout_ms)
{
	unsigned long flags;
	struct mad_qp *qp;
	int ret = -EINVAL;

	rcu_read_lock();
	qp = READ_ONCE(send->active_qp);
	if (qp) {
		spin_lock_irqsave(&qp->lock, flags);
		if (READ_ONCE(send->active_qp) == qp) {
			if (timeout_ms)
				mad_retry_set_timeout(send, timeout_ms);
			else
				mad_txn_cancel(send);
			ret = 0;
		}
		spin_unlock_irqrestore(&qp->lock, flags);
	}
	rcu_read_unlock();
	return ret;
}
