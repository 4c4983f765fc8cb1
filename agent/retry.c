// SPDX-License-Identifier: GPL-2.0-only
/*
 * What becomes of a request after its post: retries, pacing, BUSY and redirects. This is
 * the only file that repeats, pauses or readdresses one; mad/transaction.c carries each
 * attempt to the hardware and back. All of it runs under qp->lock.
 *
 * Waits for	Event				Next
 * ---------	-----------------------------	------------------------------------------
 * (its post)					ATTEMPT, at the cached target if it has one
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
 * any		an answer			ends with it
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
 * query's patience, and not from any attempt.
 *
 * Flow control comes before all of this. It holds a request at its post, and again before a
 * retry if others are held, and that time is no part of the request's.
 *
 * The saved reply is what the stock layer would have delivered, and is due while the caller
 * still listens. A request that is not a read drops it on being sent again, as it may no
 * longer be true that the request was not executed.
 *
 * A send that meets nothing but silence needs no state, and is not "managed".
 */
#include <linux/random.h>
#include <linux/slab.h>

#include "agent/agent.h"
#include "mad/flow.h"
#include "mad/match.h"
#include "mad/rate_limit.h"
#include "mad/trace.h"
#include "mad/wire.h"
#include "redirect/follow.h"
#include "sa/sa.h"

/* Times are the low 32 bits of jiffies. This is 12 days at the least. */
#define MAX_WAIT		BIT(30)
/* However long a caller would wait, it gets its BUSY or redirect, or its query leaves. */
#define MAX_DEFERRAL		(30 * HZ)
#define MAX_PATIENCE		(30U * HZ)
/* How often in its patience a paced query looks at the SA's round trip, and at the SM's LID. */
#define PATIENCE_CHECKS		16
#define MAX_TRIAL		(1U * HZ)

#define FIRST_BACKOFF_MS	10U
#define MAX_BACKOFF_MS		1000U
#define MAX_DOUBLINGS		7

#define LOOKUP_ATTEMPTS		3U

#define COMMON_STATUS_BITS	0x00ff

enum mad_retry_wait {
	MAD_WAIT_RESPONSE,
	MAD_WAIT_EXTENDED,
	MAD_WAIT_PACER,
	MAD_WAIT_BACKOFF,
	MAD_WAIT_LOOKUP,
} __packed;

/* Where a request's present address has come from. */
enum mad_addr_source {
	MAD_ADDR_CLIENT,	/* the client's, and it has had no other */
	MAD_ADDR_CACHE,
	MAD_ADDR_FALLBACK,	/* the client's again */
	MAD_ADDR_REDIRECT,
	MAD_ADDR_NEW_SM,
} __packed;

/* From a request's first BUSY or redirect to its end. */
struct mad_deferral {
	struct mad_recv *saved_reply;
	u32 began;
	u32 due;
	u8 doublings;
	struct mad_send *lookup;
	struct mad_redirect_trail trail;
};

/* In the control buffer of a managed send. */
struct mad_retry {
	struct mad_sa_ticket ticket;
	struct mad_deferral *deferral;
	union {
		u32 wait_ends;		/* in RESPONSE, EXTENDED and BACKOFF */
		u32 held_since;		/* in PACER */
	};
	u32 delay;			/* added by pacing and by a silent cached target */
	enum mad_retry_wait wait;
	enum mad_addr_source source;
	bool has_reply;			/* something has come from its present address */
	bool follows_sm;		/* it is paced, and for the SM wherever that moves */
};

static struct mad_retry *retry_of(const struct mad_send *send)
{
	BUILD_BUG_ON(sizeof(struct mad_retry) > MAD_SEND_CB_SIZE);
	return (struct mad_retry *)send->cb;
}

static struct mad_send *send_of_ticket(struct mad_sa_ticket *ticket)
{
	void *cb = container_of(ticket, struct mad_retry, ticket);

	return container_of(cb, struct mad_send, cb);
}

static struct mad_qp_services *services_of(const struct mad_send *send)
{
	return mad_qp_services(mad_send_qp(send));
}

static struct mad_redirect_cache *cache_of(const struct mad_send *send)
{
	return services_of(send)->redirects;
}

static u64 now_of(const struct mad_send *send)
{
	return mad_timers_now(&mad_send_qp(send)->timers);
}

static u32 time_until(const struct mad_send *send, u32 time)
{
	return max_t(s32, time - (u32)now_of(send), 0);
}

static u32 timeout_of(const struct mad_send *send)
{
	return mad_jiffies(send->timeout_ms) - 1;
}

static u32 time_for(const struct mad_send *send, u64 attempts)
{
	return min_t(u64, attempts * timeout_of(send), MAX_WAIT);
}

static bool is_read(const struct mad_send *send)
{
	return mad_is_read(mad_send_hdr(send));
}

static struct mad_recv *saved_reply(const struct mad_send *send)
{
	const struct mad_deferral *deferral = retry_of(send)->deferral;

	return deferral ? deferral->saved_reply : NULL;
}

static void mad_retry_manage(struct mad_send *send)
{
	*retry_of(send) = (struct mad_retry){};
	send->managed = true;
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

static noinline void mad_retry_pause(struct mad_send *send, enum mad_retry_wait wait)
{
	retry_of(send)->wait = wait;
	mad_txn_pause(send, mad_retry_deadline(send));
}

/* A cached target that may be stale gets one attempt, which leaves time for the origin. */
static bool is_on_trial(const struct mad_send *send)
{
	return retry_of(send)->source == MAD_ADDR_CACHE && !retry_of(send)->has_reply &&
	       is_read(send);
}

static u32 trial_time(const struct mad_send *send)
{
	return min(patience_of(send), MAX_TRIAL) + 1;
}

static __flatten u64 mad_retry_waits(struct mad_send *send, u32 ms, u64 now)
{
	mad_sa_pacer_on_wire(&retry_of(send)->ticket, now);
	retry_of(send)->wait = MAD_WAIT_RESPONSE;
	retry_of(send)->wait_ends = now + (is_on_trial(send) ? trial_time(send) :
					   min_t(u64, mad_jiffies(ms), MAX_WAIT));
	return mad_retry_deadline(send);
}

/* Pacing */

static struct mad_sa_pacer *pacer_of(struct mad_qp *qp)
{
	struct mad_sa_pacer *pacer = &mad_qp_services(qp)->sa->pacer;

	pacer->max_size = mad_port_param(qp->port, MAX_SA_WINDOW);
	return pacer;
}

/* Only reads: anything else must leave even if its caller goes away. */
static bool mad_retry_is_paced(const struct mad_send *send)
{
	return mad_send_hdr(send)->mgmt_class == IB_MGMT_CLASS_SUBN_ADM && is_read(send) &&
	       !send->segments && mad_agent_services(mad_send_agent(send))->sa_flows &&
	       mad_port_param(mad_send_qp(send)->port, PACE_SA);
}

static bool goes_to_sm(const struct mad_send *send)
{
	return mad_sa_is_at(services_of(send)->sa, mad_send_hdr(send)->mgmt_class, &send->to);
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

static void mad_retry_leave_pacer(struct mad_send *send)
{
	stop_holding(send);
	mad_sa_pacer_leave(&services_of(send)->sa->pacer, &retry_of(send)->ticket);
}

static noinline void mad_retry_send_held(struct mad_send *send)
{
	stop_holding(send);
	mad_txn_resume(send);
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
static void mad_retry_run_pacer(struct mad_qp *qp)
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

static void drop_saved_reply(struct mad_deferral *deferral)
{
	if (deferral && deferral->saved_reply) {
		mad_recv_free(deferral->saved_reply);
		deferral->saved_reply = NULL;
	}
}

static void mad_retry_attempt(struct mad_send *send)
{
	if (!send->managed) {
		mad_txn_resume(send);
		return;
	}
	if (!is_read(send))
		drop_saved_reply(retry_of(send)->deferral);
	retry_of(send)->wait = MAD_WAIT_RESPONSE;
	if (mad_retry_enter_pacer(send))
		mad_retry_pause(send, MAD_WAIT_PACER);
	else
		mad_txn_resume(send);
}

/* Starts again with @ah, of which it takes over a reference. NULL is the client's address. */
static void mad_retry_readdress(struct mad_send *send, struct mad_ah *ah,
				enum mad_addr_source source)
{
	struct mad_retry *retry = retry_of(send);
	struct mad_qp *qp = mad_send_qp(send);

	mad_retry_leave_pacer(send);
	retry->ticket.repeated = false;
	retry->source = source;
	retry->has_reply = false;
	retry->follows_sm = source == MAD_ADDR_NEW_SM;
	mad_txn_readdress(send, ah);
	mad_retry_attempt(send);
	mad_retry_run_pacer(qp);
}

static void mad_retry_fall_back(struct mad_send *send)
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
static void mad_retry_fail(struct mad_send *send)
{
	struct mad_recv *reply = send->managed ? saved_reply(send) : NULL;
	struct mad_retry *retry = retry_of(send);

	if (send->managed && retry->source == MAD_ADDR_REDIRECT && !retry->has_reply &&
	    retry->wait == MAD_WAIT_RESPONSE)
		mad_redirect_forget(cache_of(send), send);
	if (!reply) {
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
static bool mad_retry_is_over_limit(struct mad_send *send)
{
	const struct mad_window *window = &send->window;
	struct mad_agent *agent = mad_send_agent(send);

	return mad_rate_limited(&agent->owner) &&
	       !mad_rate_admit_retry(agent, min(window->end, window->count) - window->acked);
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
	else if (retry->wait == MAD_WAIT_BACKOFF)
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

/* BUSY and redirects */

/* Whether a response can match @send, and the layer will see the whole of that response. */
static bool can_be_managed(const struct mad_send *send)
{
	return mad_has_agent_number(send) && !(send->buf.mad_agent->flags & IB_MAD_USER_RMPP);
}

static bool follows_redirects(const struct mad_send *send)
{
	return !(mad_send_agent(send)->options & MADCORE_AGENT_NO_REDIRECT) &&
	       mad_port_param(mad_send_qp(send)->port, FOLLOW_REDIRECTS);
}

/* An RMPP receiver would take the repeated request for a duplicate, and ignore it. */
static bool retries_busy(const struct mad_send *send)
{
	return !(mad_send_agent(send)->options & MADCORE_AGENT_NO_BUSY_RETRY) &&
	       mad_port_param(mad_send_qp(send)->port, RETRY_BUSY) && !send->segments;
}

/*
 * @attempt_left is of the present attempt. A tool stops listening just before its time is
 * up. And it repeats a Set whose answer is late, so that must have most of a timeout.
 */
static void mad_retry_set_due(struct mad_send *send, u32 attempt_left)
{
	struct mad_deferral *deferral = retry_of(send)->deferral;
	u32 reserve = is_read(send) ? timeout_of(send) / 8 : timeout_of(send) / 4 * 3;
	u64 left = (u64)attempt_left + (u64)timeout_of(send) * send->retries_left;

	left -= min_t(u64, left, reserve);
	deferral->due = now_of(send) +
			min_t(u64, left, time_until(send, deferral->began + MAX_DEFERRAL));
}

/* Creates the deferral at a request's first BUSY or redirect. NULL without memory. */
static struct mad_deferral *mad_retry_defer(struct mad_send *send)
{
	struct mad_retry *retry = retry_of(send);
	u32 attempt_left = timeout_of(send);
	struct mad_deferral *deferral;

	if (send->managed && retry->deferral)
		return retry->deferral;
	deferral = kzalloc(sizeof(*deferral), GFP_ATOMIC | __GFP_NOWARN);
	if (!deferral)
		return NULL;

	if (send->state == MAD_SEND_AWAITING_RESPONSE)
		attempt_left = send->managed ? time_until(send, retry->wait_ends) :
			       clamp_t(s64, send->timer.deadline - now_of(send), 0, MAX_WAIT);
	if (send->managed)
		attempt_left -= min(attempt_left, retry->delay);
	if (!send->managed)
		mad_retry_manage(send);
	retry->deferral = deferral;
	deferral->began = now_of(send);
	mad_retry_set_due(send, attempt_left);
	return deferral;
}

static void save_reply(struct mad_deferral *deferral, struct mad_recv *reply)
{
	drop_saved_reply(deferral);
	deferral->saved_reply = reply;
}

static bool mad_retry_back_off(struct mad_send *send, struct mad_recv *busy)
{
	struct mad_deferral *deferral = mad_retry_defer(send);
	u32 ms, left = deferral ? time_until(send, deferral->due) : 0;

	if (left < 2 || mad_retry_is_over_limit(send))
		return false;
	/* Jitter of up to half, so that requests refused together do not return together. */
	ms = min(FIRST_BACKOFF_MS << deferral->doublings, MAX_BACKOFF_MS);
	ms -= reciprocal_scale(get_random_u32(), ms / 2 + 1);
	deferral->doublings += deferral->doublings < MAX_DOUBLINGS;

	save_reply(deferral, busy);
	mad_retry_leave_pacer(send);
	mad_txn_rewind(send);
	retry_of(send)->wait_ends = now_of(send) + min_t(u32, msecs_to_jiffies(ms), left / 2);
	mad_retry_pause(send, MAD_WAIT_BACKOFF);
	mad_retry_run_pacer(mad_send_qp(send));
	return true;
}

/*
 * The resolver asks the SA for the LID of a redirect's target. Its query is paced and
 * redirected like any other, except that it never starts a lookup of its own. The query's
 * context[0] is the request that waits for it, or NULL.
 */
static struct mad_send *mad_resolver_post(struct mad_send *request)
{
	struct mad_agent *agent = mad_send_agent(request);
	struct mad_agent *resolver = services_of(request)->resolver;
	struct mad_deferral *deferral = retry_of(request)->deferral;
	u32 ms = jiffies_to_msecs(time_until(request, deferral->due));
	struct mad_send *query;

	if (!resolver || agent == resolver || !mad_agent_can_post(resolver))
		return NULL;
	query = mad_sa_path_query_create(resolver, &services_of(request)->sa->route,
					 &deferral->trail.target);
	if (IS_ERR(query))
		return NULL;

	query->buf.context[0] = request;
	query->buf.timeout_ms = max(ms / LOOKUP_ATTEMPTS, 1U);
	query->buf.retries = LOOKUP_ATTEMPTS - 1;
	mad_match_choose_tid(query);
	if (!mad_agent_check_pkey(agent, query->pkey_index) && !mad_retry_start(query, 1))
		return query;
	mad_txn_undo_post(query);
	mad_sa_request_free(query);
	return NULL;
}

static bool mad_retry_start_lookup(struct mad_send *send)
{
	struct mad_deferral *deferral = retry_of(send)->deferral;

	mad_retry_leave_pacer(send);
	mad_retry_pause(send, MAD_WAIT_LOOKUP);
	deferral->lookup = mad_resolver_post(send);
	if (!deferral->lookup)
		mad_stat_inc_send(send, MAD_STAT_REDIRECT_NO_PATH);
	return deferral->lookup;
}

/* Acts on the verdict about the redirect that is the saved reply. */
static void mad_retry_follow(struct mad_send *send, enum mad_redirect_verdict verdict)
{
	struct mad_deferral *deferral = retry_of(send)->deferral;
	struct mad_ah *ah = NULL;

	if (verdict == MAD_REDIRECT_NEEDS_LID && mad_retry_start_lookup(send))
		return;
	if (verdict == MAD_REDIRECT_FOLLOW)
		verdict = mad_redirect_resolve(cache_of(send), &deferral->trail, send, &ah);
	if (verdict == MAD_REDIRECT_FOLLOW) {
		mad_retry_readdress(send, ah, MAD_ADDR_REDIRECT);
		return;
	}

	/* libibmad would go round a loop for ever. */
	if (verdict == MAD_REDIRECT_LOOP) {
		mad_stat_drop(mad_send_qp(send), mad_send_agent(send), deferral->saved_reply,
			      MAD_DROP_REDIRECT_LOOP);
		drop_saved_reply(deferral);
	}
	mad_redirect_forget(cache_of(send), send);
	mad_retry_fail(send);
}

/* Tells the request that waits for @query, if any, that the SA has named @lid, or 0. */
static void mad_resolver_done(struct ib_mad_send_buf *query, u32 lid)
{
	struct mad_qp *qp = mad_agent_of(query->mad_agent)->qp;
	struct mad_send *send;

	spin_lock_irq(&qp->lock);
	send = query->context[0];
	query->context[0] = NULL;
	if (send) {
		retry_of(send)->deferral->lookup = NULL;
		retry_of(send)->deferral->trail.target.lid = lid;
		/* The request of an agent that cannot post is about to be cancelled. */
		if (mad_agent_can_post(mad_send_agent(send)))
			mad_retry_follow(send, MAD_REDIRECT_FOLLOW);
	}
	spin_unlock_irq(&qp->lock);
}

static void mad_resolver_recv_handler(struct ib_mad_agent *resolver, struct ib_mad_send_buf *query,
				      struct ib_mad_recv_wc *wc)
{
	if (query)
		mad_resolver_done(query, mad_sa_path_dlid(mad_recv_of(wc)));
	mad_recv_free(mad_recv_of(wc));
}

static void mad_resolver_send_handler(struct ib_mad_agent *resolver, struct ib_mad_send_wc *wc)
{
	mad_resolver_done(wc->send_buf, 0);
	mad_sa_request_free(mad_send_of(wc->send_buf));
}

const struct madcore_agent_attr mad_resolver_attr = {
	.qp_type = IB_QPT_GSI,
	.options = MADCORE_AGENT_FULL_TID,
	.send_handler = mad_resolver_send_handler,
	.recv_handler = mad_resolver_recv_handler,
};

/* A sender can choose its SGID, but not its LID. The SA answers its well-known GID from its own. */
static bool mad_retry_is_from_dest(const struct mad_send *send, const struct mad_recv *packet)
{
	return packet->wc.slid == send->to.lid && packet->wc.src_qp == send->to.qpn &&
	       (!send->to.has_grh || goes_to_sm(send) ||
		mad_sa_is_well_known(services_of(send)->sa, &send->to) ||
		mad_source_peer(mad_send_qp(send)->port, packet) == send->to.peer);
}

static bool mad_retry_redirected(struct mad_send *send, struct mad_recv *redirect)
{
	struct mad_deferral *deferral = mad_retry_defer(send);

	if (!deferral || !time_until(send, deferral->due)) {
		mad_stat_inc_send(send, deferral ? MAD_STAT_REDIRECT_TOO_LATE :
						MAD_STAT_REDIRECT_NO_PATH);
		return false;
	}
	deferral->trail.no_cache |= !mad_retry_is_from_dest(send, redirect) ||
				    !mad_is_query(mad_send_hdr(send)) ||
				    retry_of(send)->source == MAD_ADDR_NEW_SM;
	save_reply(deferral, redirect);
	mad_retry_follow(send, mad_redirect_read(&deferral->trail, send, redirect));
	return true;
}

/* Received packets */

static bool is_busy(const struct ib_mad_hdr *hdr)
{
	return hdr->status == cpu_to_be16(IB_MGMT_MAD_STATUS_BUSY);
}

static bool says_not_executed(const struct ib_mad_hdr *hdr)
{
	return is_busy(hdr) || mad_redirect_is_reply(hdr) ||
	       hdr->status == cpu_to_be16(IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD) ||
	       hdr->status == cpu_to_be16(IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB);
}

/* For each packet that matches a managed send. Returns false if the packet is stale. */
bool mad_retry_rx(struct mad_send *send, struct mad_recv *packet)
{
	const struct ib_mad_hdr *hdr = &packet->hdr;
	struct mad_retry *retry = retry_of(send);
	bool rmpp = mad_rmpp_active(hdr), was_on_trial = is_on_trial(send);
	bool rmpp_control = rmpp && mad_rmpp_hdr(hdr)->rmpp_type != IB_MGMT_RMPP_TYPE_DATA;

	/* A true answer counts from anywhere; the rest is about an attempt that is over. */
	if (retry->wait == MAD_WAIT_LOOKUP ||
	    (retry->source != MAD_ADDR_CLIENT && !mad_retry_is_from_dest(send, packet)))
		return !rmpp_control && !says_not_executed(hdr);
	if (rmpp_control && send->state == MAD_SEND_PAUSED)
		return false;

	packet->reply_qkey = mad_send_qkey(send);
	retry->has_reply = true;
	/* A held retry keeps its place until the whole of a late answer has come. */
	if (rmpp && retry->wait == MAD_WAIT_PACER)
		return true;
	if (mad_sa_pacer_answered(pacer_of(mad_send_qp(send)), &retry->ticket, is_busy(hdr),
				  now_of(send)))
		mad_stat_inc_send(send, MAD_STAT_SA_WINDOW_CUT);
	/* The rest of a message may take a whole timeout, and the window has room meanwhile. */
	if (rmpp) {
		if ((was_on_trial || retry->wait == MAD_WAIT_EXTENDED) &&
		    send->state == MAD_SEND_AWAITING_RESPONSE)
			mad_txn_advance(send);
		mad_retry_run_pacer(mad_send_qp(send));
	}
	return true;
}

/* The client did not ask the cached target, so only the origin can refuse it. */
static bool is_refusal_by_cached_target(const struct mad_send *send, const struct ib_mad_hdr *hdr)
{
	if (!send->managed || retry_of(send)->source != MAD_ADDR_CACHE)
		return false;
	return is_read(send) ? be16_to_cpu(hdr->status) & COMMON_STATUS_BITS :
			       says_not_executed(hdr);
}

/*
 * The narrowed query of a Tavor has found no path, where its client's might. The pause
 * lets our ACK of an empty table arrive first: until then the SA cannot use the TID again.
 */
static bool mad_retry_as_posted(struct mad_send *send, struct mad_recv *response)
{
	if (!send->wire_copy || send->skips_wire_copy ||
	    (!response->hdr.status && response->mad_wc.mad_len > IB_MGMT_SA_HDR))
		return false;
	send->skips_wire_copy = true;
	return mad_retry_back_off(send, response);
}

/* For a whole response that has a status or answers a wire copy. True if it takes that over. */
noinline bool mad_retry_handle_status(struct mad_send *send, struct mad_recv *response)
{
	const struct ib_mad_hdr *hdr = &response->hdr;
	u8 class = hdr->mgmt_class;

	/* The CM redirects each connection by itself. */
	if (!cache_of(send) || class == IB_MGMT_CLASS_CM || !send->timeout_ms ||
	    !mad_is_response(hdr) || !can_be_managed(send) || !mad_send_query_dest(send)->known)
		return false;

	/* The response has come to the LID that the request left from. */
	if (!send->to.has_path_bits)
		send->to.path_bits = response->wc.dlid_path_bits;
	if (is_busy(hdr))
		mad_stat_inc_send(send, MAD_STAT_BUSY);
	if (is_refusal_by_cached_target(send, hdr)) {
		if (mad_redirect_is_reply(hdr))
			mad_redirect_forget(cache_of(send), send);
		mad_recv_free(response);
		mad_retry_fall_back(send);
		return true;
	}
	if (mad_redirect_is_reply(hdr))
		return follows_redirects(send) && mad_retry_redirected(send, response);
	if (is_busy(hdr))
		return retries_busy(send) && mad_retry_back_off(send, response);
	return mad_retry_as_posted(send, response);
}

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

/* Manages a send that is paced, or that has a cached target. */
static void mad_retry_prepare(struct mad_send *send)
{
	struct mad_ah *target = NULL;

	if (!mad_send_query_dest(send)->known)
		return;
	if (follows_redirects(send))
		target = mad_redirect_find(cache_of(send), send);
	if (!target && !mad_retry_is_paced(send))
		return;

	mad_retry_manage(send);
	send->timeout_ms = send->buf.timeout_ms;
	send->max_retries = send->buf.retries;
	if (target) {
		send->own_ah = target;
		send->to = target->to;
		retry_of(send)->source = MAD_ADDR_CACHE;
	}
}

static int mad_retry_start_managed(struct mad_send *send, u32 window)
{
	int ret;

	if (mad_retry_enter_pacer(send)) {
		mad_txn_start_paused(send);
		mad_retry_pause(send, MAD_WAIT_PACER);
		return 0;
	}
	ret = mad_txn_start(send, window);
	if (ret)
		mad_retry_ended(send);
	return ret;
}

/* As mad_txn_start(), but by way of the redirect cache, flow control and the pacer. */
int mad_retry_start(struct mad_send *send, u32 window)
{
	int ret;

	lockdep_assert_held(&mad_send_qp(send)->lock);

	if (mad_retry_applies(send))
		mad_retry_prepare(send);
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
