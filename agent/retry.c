// SPDX-License-Identifier: GPL-2.0-only
/*
 * What becomes of a request after its post: retries, pacing, BUSY and redirects. This is
 * the only file that repeats, pauses or readdresses one. All of it runs under qp->lock.
 *
 * Waits for	Event				Next
 * ---------	-----------------------------	------------------------------------------
 * (its post)					ATTEMPT, at the cached target if it has one
 * PACER	its turn, or no patience left	RESPONSE
 * RESPONSE	silence, at a cached target	ATTEMPT at the origin, if it is a read
 *		silence, with retries left	ATTEMPT
 *		silence				ends with the saved reply, or as a timeout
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
 * RESPONSE. Only silence spends a retry, and time in PACER is not taken from any attempt.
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
#include "agent/retry.h"
#include "mad/transaction.h"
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

#define COMMON_STATUS_BITS	0x00ff

enum mad_retry_wait {
	MAD_WAIT_RESPONSE,
	MAD_WAIT_PACER,
	MAD_WAIT_BACKOFF,
	MAD_WAIT_LOOKUP,
} __packed;

/* Where a request's present address has come from. */
enum mad_retry_source {
	MAD_ADDR_CLIENT,	/* and it has had no other */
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
	struct redirect_trail trail;
};

/* In the control buffer of a managed send. */
struct mad_retry {
	struct mad_sa_ticket ticket;
	struct mad_deferral *deferral;
	union {
		u32 wait_ends;		/* in RESPONSE and BACKOFF */
		u32 held_since;		/* in PACER */
	};
	u32 delay;			/* that PACER and a silent cached target have added */
	enum mad_retry_wait wait;
	enum mad_retry_source source;
	bool heard;			/* from its present address */
	bool follows_sm;		/* it is paced, and for the SM wherever that moves */
};

static struct mad_retry *retry_of(const struct mad_send *send)
{
	BUILD_BUG_ON(sizeof(struct mad_retry) > MAD_SEND_CB_SIZE);
	return (struct mad_retry *)send->cb;
}

static struct mad_qp *qp_of(const struct mad_send *send)
{
	return mad_send_agent(send)->qp;
}

static u64 now_of(const struct mad_send *send)
{
	return mad_timers_now(&qp_of(send)->timers);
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

static void manage(struct mad_send *send)
{
	*retry_of(send) = (struct mad_retry){};
	send->managed = true;
}

/* The timer */

/* The other half is for a caller that keeps its own clock. */
static u32 patience_of(const struct mad_send *send)
{
	return min(time_for(send, send->max_retries + 1ULL) / 2, MAX_PATIENCE);
}

static u64 next_alarm(const struct mad_send *send)
{
	const struct mad_retry *retry = retry_of(send);
	u32 wait = MAX_WAIT;

	if (retry->wait == MAD_WAIT_RESPONSE || retry->wait == MAD_WAIT_BACKOFF)
		wait = time_until(send, retry->wait_ends);
	if (retry->wait == MAD_WAIT_PACER || retry->follows_sm)
		wait = min(wait, patience_of(send) / PATIENCE_CHECKS + 1);
	if (saved_reply(send))
		wait = min(wait, time_until(send, retry->deferral->due));
	return now_of(send) + wait;
}

static void pause_for(struct mad_send *send, enum mad_retry_wait wait)
{
	retry_of(send)->wait = wait;
	mad_txn_pause(send, next_alarm(send));
}

/* A cached target that may be stale gets one attempt, which leaves time for the origin. */
static bool is_on_trial(const struct mad_send *send)
{
	return retry_of(send)->source == MAD_ADDR_CACHE && !retry_of(send)->heard && is_read(send);
}

static u32 trial_time(const struct mad_send *send)
{
	return min(patience_of(send), MAX_TRIAL) + 1;
}

static u64 mad_retry_waits(struct mad_send *send, u32 ms, u64 now)
{
	mad_sa_pacer_on_wire(&retry_of(send)->ticket, now);
	retry_of(send)->wait_ends = now + (is_on_trial(send) ? trial_time(send) :
					   min_t(u64, mad_jiffies(ms), MAX_WAIT));
	return next_alarm(send);
}

/* Pacing */

static struct mad_sa_pacer *pacer_of(struct mad_qp *qp)
{
	qp->sa->pacer.max_size = mad_setting(qp->port, MAX_SA_WINDOW);
	return &qp->sa->pacer;
}

/* Only reads: anything else must leave even if its caller goes away. */
static bool is_paced(const struct mad_send *send)
{
	return mad_send_hdr(send)->mgmt_class == IB_MGMT_CLASS_SUBN_ADM && is_read(send) &&
	       !send->segments && mad_send_agent(send)->sa_flows &&
	       mad_setting(qp_of(send)->port, PACE_SA);
}

static bool goes_to_sm(const struct mad_send *send)
{
	return mad_sa_is_at(qp_of(send)->sa, mad_send_hdr(send)->mgmt_class, send->to.lid,
			    mad_send_qpn(send));
}

static u32 patience_left(const struct mad_send *send)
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

static void leave_pacer(struct mad_send *send)
{
	stop_holding(send);
	mad_sa_pacer_leave(&qp_of(send)->sa->pacer, &retry_of(send)->ticket);
}

static void send_held(struct mad_send *send)
{
	stop_holding(send);
	mad_txn_resume(send);
}

static void arm_probe_timer(struct mad_qp *qp)
{
	struct mad_timer *timer = &qp->sa->probe_timer;
	u64 now = mad_timers_now(&qp->timers);
	u64 due = now + mad_sa_pacer_time_to_probe(&qp->sa->pacer, now);

	if (!mad_timer_armed(timer) || due < timer->deadline)
		mad_timer_arm_at(&qp->timers, timer, due);
}

/*
 * Sends what the pacer lets go. A send that the driver refuses ends, and so comes back
 * here, but only one level deep: mad_send_queue_run() does not nest.
 */
static void run_pacer(struct mad_qp *qp)
{
	struct mad_sa_pacer *pacer = &qp->sa->pacer;
	struct mad_sa_ticket *ticket;

	while (pacer->held) {
		ticket = mad_sa_pacer_release_next(pacer_of(qp), mad_timers_now(&qp->timers));
		if (!ticket) {
			arm_probe_timer(qp);
			return;
		}
		send_held(container_of((void *)container_of(ticket, struct mad_retry, ticket),
				       struct mad_send, cb));
	}
}

static void probe_timer_expired(struct mad_timer *timer)
{
	run_pacer(container_of(timer, struct mad_sa, probe_timer)->qp);
}

/* Returns true if the pacer holds @send, which the caller then pauses. */
static bool is_held(struct mad_send *send)
{
	struct mad_retry *retry = retry_of(send);
	struct mad_qp *qp = qp_of(send);

	if (!is_paced(send))
		return false;
	retry->follows_sm |= goes_to_sm(send);
	if (mad_sa_pacer_enter(pacer_of(qp), mad_send_agent(send)->sa_flows, &retry->ticket,
			       send->to.lid, mad_send_qpn(send), patience_left(send), now_of(send)))
		return false;

	mad_count_send(send, MAD_EVENT_PACED);
	retry->held_since = now_of(send);
	arm_probe_timer(qp);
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

static void start_attempt(struct mad_send *send)
{
	if (!send->managed) {
		mad_txn_resume(send);
		return;
	}
	if (!is_read(send))
		drop_saved_reply(retry_of(send)->deferral);
	retry_of(send)->wait = MAD_WAIT_RESPONSE;
	if (is_held(send))
		pause_for(send, MAD_WAIT_PACER);
	else
		mad_txn_resume(send);
}

/* Starts again at @address, of which it takes over a reference. NULL is the client's. */
static void move_to(struct mad_send *send, struct mad_address *address,
		    enum mad_retry_source source)
{
	struct mad_retry *retry = retry_of(send);
	struct mad_qp *qp = qp_of(send);

	leave_pacer(send);
	retry->ticket.repeated = false;
	retry->source = source;
	retry->heard = false;
	retry->follows_sm = source == MAD_ADDR_NEW_SM;
	mad_txn_readdress(send, address);
	start_attempt(send);
	run_pacer(qp);
}

static void fall_back(struct mad_send *send)
{
	mad_count_send(send, MAD_EVENT_REDIRECT_FELL_BACK);
	move_to(send, NULL, MAD_ADDR_FALLBACK);
}

/* Without pacing, the old SM might have answered while it still lived. */
static bool move_to_new_sm(struct mad_send *send)
{
	struct mad_qp *qp = qp_of(send);
	struct mad_address *address;
	struct rdma_ah_attr attr;

	if (!retry_of(send)->follows_sm || !qp->sa->route.sm_lid || goes_to_sm(send))
		return false;
	attr = qp->sa->route.ah_attr;
	rdma_ah_set_path_bits(&attr, send->to.path_bits);
	address = mad_address_create(qp->port, &attr, sizeof(*address));
	if (IS_ERR(address))
		return false;
	address->qpn = 1;
	address->pkey_index = send->pkey_index;

	mad_count_send(send, MAD_EVENT_SA_READDRESSED);
	send->retries_left = send->max_retries;
	move_to(send, address, MAD_ADDR_NEW_SM);
	return true;
}

/* Ends the request with its saved reply, or else as a timeout. */
static void give_up(struct mad_send *send)
{
	struct mad_recv *reply = send->managed ? saved_reply(send) : NULL;
	struct mad_qp *qp = qp_of(send);

	if (send->managed && retry_of(send)->source == MAD_ADDR_REDIRECT && !retry_of(send)->heard &&
	    retry_of(send)->wait == MAD_WAIT_RESPONSE)
		redirect_forget(send);
	if (!reply) {
		mad_txn_end(send, IB_WC_RESP_TIMEOUT_ERR, 0);
		return;
	}
	retry_of(send)->deferral->saved_reply = NULL;
	mad_qp_read_clock(qp);
	mad_txn_answered(qp, send, reply);
	mad_deliver(mad_send_agent(send), reply);
}

/* Takes the window back to the last ACK, if the send may be repeated. */
static bool spend_retry(struct mad_send *send)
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

static void handle_silence(struct mad_send *send)
{
	if (send->managed && is_on_trial(send)) {
		retry_of(send)->delay += trial_time(send);
		redirect_forget(send);
		fall_back(send);
	} else if (spend_retry(send)) {
		start_attempt(send);
	} else {
		give_up(send);
	}
}

static bool wait_is_over(struct mad_send *send)
{
	struct mad_retry *retry = retry_of(send);

	switch (retry->wait) {
	case MAD_WAIT_PACER:
		return mad_sa_pacer_release_overdue(&qp_of(send)->sa->pacer, &retry->ticket,
						    patience_left(send), now_of(send));
	case MAD_WAIT_LOOKUP:
		return false;
	default:
		return !time_until(send, retry->wait_ends);
	}
}

static void mad_retry_expired(struct mad_send *send)
{
	struct mad_retry *retry = retry_of(send);

	if (!send->managed) {
		handle_silence(send);
		return;
	}
	if (saved_reply(send) && !time_until(send, retry->deferral->due)) {
		if (redirect_is_reply(&saved_reply(send)->hdr))
			mad_count_send(send, MAD_EVENT_REDIRECT_TOO_LATE);
		give_up(send);
		return;
	}
	if (move_to_new_sm(send))
		return;

	if (!wait_is_over(send))
		mad_timer_arm_at(&qp_of(send)->timers, &send->timer, next_alarm(send));
	else if (retry->wait == MAD_WAIT_PACER)
		send_held(send);
	else if (retry->wait == MAD_WAIT_BACKOFF)
		start_attempt(send);
	else
		handle_silence(send);
}

static void mad_retry_ended(struct mad_send *send)
{
	struct mad_deferral *deferral = retry_of(send)->deferral;

	send->managed = false;
	leave_pacer(send);
	if (deferral) {
		drop_saved_reply(deferral);
		if (deferral->lookup)
			mad_resolver_cancel(deferral->lookup);
		kfree(deferral);
	}
	run_pacer(qp_of(send));
}

/* BUSY and redirects */

/* Its answer will match it, and the layer will see the whole of that. */
static bool can_be_managed(const struct mad_send *send)
{
	return mad_has_agent_number(send) && !(send->buf.mad_agent->flags & IB_MAD_USER_RMPP);
}

static bool follows_redirects(const struct mad_send *send)
{
	return !(mad_send_agent(send)->options & MADCORE_AGENT_NO_REDIRECT) &&
	       mad_setting(qp_of(send)->port, FOLLOW_REDIRECTS);
}

/* An RMPP receiver would take the repeated request for a duplicate, and ignore it. */
static bool retries_busy(const struct mad_send *send)
{
	return !(mad_send_agent(send)->options & MADCORE_AGENT_NO_BUSY_RETRY) &&
	       mad_setting(qp_of(send)->port, RETRY_BUSY) && !send->segments;
}

/*
 * @attempt_left is of the present attempt. A tool stops listening just before its time is
 * up. And it repeats a Set whose answer is late, so that must have most of a timeout.
 */
static void set_due_time(struct mad_send *send, u32 attempt_left)
{
	struct mad_deferral *deferral = retry_of(send)->deferral;
	u32 reserve = is_read(send) ? timeout_of(send) / 8 : timeout_of(send) / 4 * 3;
	u64 left = (u64)attempt_left + (u64)timeout_of(send) * send->retries_left;

	left -= min_t(u64, left, reserve);
	deferral->due = now_of(send) +
			min_t(u64, left, time_until(send, deferral->began + MAX_DEFERRAL));
}

/* NULL without memory. */
static struct mad_deferral *get_deferral(struct mad_send *send)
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
		manage(send);
	retry->deferral = deferral;
	deferral->began = now_of(send);
	set_due_time(send, attempt_left);
	return deferral;
}

static void save_reply(struct mad_deferral *deferral, struct mad_recv *reply)
{
	drop_saved_reply(deferral);
	deferral->saved_reply = reply;
}

static bool back_off(struct mad_send *send, struct mad_recv *busy)
{
	struct mad_deferral *deferral = get_deferral(send);
	u32 ms, left = deferral ? time_until(send, deferral->due) : 0;

	if (left < 2)
		return false;
	/* From half of the interval to all of it, so that those turned away together part. */
	ms = min(FIRST_BACKOFF_MS << deferral->doublings, MAX_BACKOFF_MS);
	ms -= reciprocal_scale(get_random_u32(), ms / 2 + 1);
	deferral->doublings += deferral->doublings < MAX_DOUBLINGS;

	save_reply(deferral, busy);
	leave_pacer(send);
	mad_txn_rewind(send);
	retry_of(send)->wait_ends = now_of(send) + min_t(u32, msecs_to_jiffies(ms), left / 2);
	pause_for(send, MAD_WAIT_BACKOFF);
	run_pacer(qp_of(send));
	return true;
}

static bool start_lookup(struct mad_send *send)
{
	struct mad_deferral *deferral = retry_of(send)->deferral;

	leave_pacer(send);
	pause_for(send, MAD_WAIT_LOOKUP);
	deferral->lookup = mad_resolver_ask(send, &deferral->trail.target,
					    jiffies_to_msecs(time_until(send, deferral->due)));
	if (!deferral->lookup)
		mad_count_send(send, MAD_EVENT_REDIRECT_NO_PATH);
	return deferral->lookup;
}

/* Acts on the verdict about the redirect that is the saved reply. */
static void follow_redirect(struct mad_send *send, enum redirect_verdict verdict)
{
	struct mad_deferral *deferral = retry_of(send)->deferral;
	struct mad_address *address = NULL;

	if (verdict == REDIRECT_NEEDS_LID && start_lookup(send))
		return;
	if (verdict == REDIRECT_FOLLOW)
		verdict = redirect_resolve(&deferral->trail, send, &address);
	if (verdict == REDIRECT_FOLLOW) {
		move_to(send, address, MAD_ADDR_REDIRECT);
		return;
	}

	/* libibmad would go round a loop for ever. */
	if (verdict == REDIRECT_LOOP) {
		mad_count_drop_of(qp_of(send), mad_send_agent(send), deferral->saved_reply,
				  MAD_DROP_REDIRECT_LOOP);
		drop_saved_reply(deferral);
	}
	redirect_forget(send);
	give_up(send);
}

/* The lookup for @send is over, and has found @lid, or 0. */
void mad_retry_lookup_done(struct mad_send *send, u32 lid)
{
	struct mad_deferral *deferral = retry_of(send)->deferral;

	lockdep_assert_held(&qp_of(send)->lock);

	deferral->lookup = NULL;
	deferral->trail.target.lid = lid;
	/* Otherwise it is about to be cancelled. */
	if (mad_agent_can_post(mad_send_agent(send)))
		follow_redirect(send, REDIRECT_FOLLOW);
}

/* A sender can choose its SGID, but not its LID. The SA answers its well-known GID from its own. */
static bool came_from_address(const struct mad_send *send, const struct mad_recv *packet)
{
	return packet->wc.slid == send->to.lid && packet->wc.src_qp == mad_send_qpn(send) &&
	       (!send->to.has_grh || goes_to_sm(send) ||
		mad_source_peer(qp_of(send)->port, packet) == send->to.peer);
}

static bool take_redirect(struct mad_send *send, struct mad_recv *redirect)
{
	struct mad_deferral *deferral = get_deferral(send);

	if (!deferral || !time_until(send, deferral->due)) {
		mad_count_send(send, deferral ? MAD_EVENT_REDIRECT_TOO_LATE :
						MAD_EVENT_REDIRECT_NO_PATH);
		return false;
	}
	deferral->trail.no_cache |= !came_from_address(send, redirect) ||
				    !mad_is_query(mad_send_hdr(send)) ||
				    retry_of(send)->source == MAD_ADDR_NEW_SM;
	save_reply(deferral, redirect);
	follow_redirect(send, redirect_read(&deferral->trail, send, redirect));
	return true;
}

/* Received packets */

static bool is_busy(const struct ib_mad_hdr *hdr)
{
	return hdr->status == cpu_to_be16(IB_MGMT_MAD_STATUS_BUSY);
}

static bool says_not_executed(const struct ib_mad_hdr *hdr)
{
	return is_busy(hdr) || redirect_is_reply(hdr) ||
	       hdr->status == cpu_to_be16(IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD) ||
	       hdr->status == cpu_to_be16(IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB);
}

/* For each packet that matches a managed send. Returns false if that is stale. */
bool mad_retry_accepts(struct mad_send *send, struct mad_recv *packet)
{
	const struct ib_mad_hdr *hdr = &packet->hdr;
	struct mad_retry *retry = retry_of(send);
	bool rmpp = mad_rmpp_active(hdr), was_on_trial = is_on_trial(send);
	bool rmpp_control = rmpp && mad_rmpp_hdr(hdr)->rmpp_type != IB_MGMT_RMPP_TYPE_DATA;

	/* A true answer counts from anywhere; the rest is about an attempt that is over. */
	if (retry->wait == MAD_WAIT_LOOKUP ||
	    (retry->source != MAD_ADDR_CLIENT && !came_from_address(send, packet)))
		return !rmpp_control && !says_not_executed(hdr);
	if (rmpp_control && send->state == MAD_SEND_PAUSED)
		return false;

	packet->reply_qkey = mad_send_qkey(send);
	retry->heard = true;
	/* A held retry keeps its place until the whole of a late answer has come. */
	if (rmpp && retry->wait == MAD_WAIT_PACER)
		return true;
	if (mad_sa_pacer_answered(pacer_of(qp_of(send)), &retry->ticket, is_busy(hdr), now_of(send)))
		mad_count_send(send, MAD_EVENT_SA_WINDOW_CUT);
	/* The rest of a message may take a whole timeout, and the window has room meanwhile. */
	if (rmpp) {
		if (was_on_trial && send->state == MAD_SEND_AWAITING_RESPONSE)
			mad_txn_advance(send);
		run_pacer(qp_of(send));
	}
	return true;
}

/* The client did not ask the cached target, so only the origin can refuse it. */
static bool is_refusal_by_cached_target(const struct mad_send *send, const struct ib_mad_hdr *hdr)
{
	if (!send->managed || retry_of(send)->source != MAD_ADDR_CACHE)
		return false;
	return is_read(send) ? hdr->status & cpu_to_be16(COMMON_STATUS_BITS) :
			       says_not_executed(hdr);
}

/*
 * The narrowed query of a Tavor has found no path, where its client's might. The pause
 * lets our ACK of an empty table arrive first: until then the SA cannot use the TID again.
 */
static bool repeat_as_posted(struct mad_send *send, struct mad_recv *response)
{
	if (!send->wire_copy || send->skips_wire_copy ||
	    (!response->hdr.status && response->client.mad_len > IB_MGMT_SA_HDR))
		return false;
	send->skips_wire_copy = true;
	return back_off(send, response);
}

/* For a whole response that has a status or answers a wire copy. True if it has taken that over. */
bool mad_retry_takes_response(struct mad_send *send, struct mad_recv *response)
{
	const struct ib_mad_hdr *hdr = &response->hdr;
	u8 class = hdr->mgmt_class;

	/* The CM redirects each connection by itself. */
	if (!qp_of(send)->redirects || class == IB_MGMT_CLASS_CM || !send->timeout_ms ||
	    !response->is_response || !can_be_managed(send) || !mad_send_locate(send)->known)
		return false;

	if (is_busy(hdr))
		mad_count_send(send, MAD_EVENT_BUSY);
	if (is_refusal_by_cached_target(send, hdr)) {
		if (redirect_is_reply(hdr))
			redirect_forget(send);
		mad_recv_free(response);
		fall_back(send);
		return true;
	}
	if (redirect_is_reply(hdr))
		return follows_redirects(send) && take_redirect(send, response);
	if (is_busy(hdr))
		return retries_busy(send) && back_off(send, response);
	return repeat_as_posted(send, response);
}

/* The client's calls */

/* Manages a send that is paced, or that has a cached target. */
static void choose_address(struct mad_send *send)
{
	u8 class = mad_send_hdr(send)->mgmt_class;
	struct mad_address *target = NULL;
	struct rdma_ah_attr attr = {};

	if (!can_be_managed(send) || rdma_query_ah(send->buf.ah, &attr))
		return;
	send->to = mad_destination_from(&attr);
	send->located = true;
	if (qp_of(send)->redirects->of_class[class] && follows_redirects(send))
		target = redirect_find(send, &send->to);
	if (!target && !is_paced(send))
		return;

	manage(send);
	send->timeout_ms = send->buf.timeout_ms;
	send->max_retries = send->buf.retries;
	if (target) {
		send->address = target;
		send->to = target->to;
		retry_of(send)->source = MAD_ADDR_CACHE;
	}
}

/* As mad_txn_start(), for a send of which mad_retry_applies() holds. */
int mad_retry_start(struct mad_send *send)
{
	int ret;

	lockdep_assert_held(&qp_of(send)->lock);

	choose_address(send);
	if (send->managed && is_held(send)) {
		mad_txn_start_paused(send);
		pause_for(send, MAD_WAIT_PACER);
		return 0;
	}
	ret = send->segments ? mad_txn_start_with_window(send, 1) : mad_txn_start(qp_of(send), send);
	if (ret && send->managed)
		mad_retry_ended(send);
	return ret;
}

static void set_timeout(struct mad_qp *qp, struct mad_send *send, u32 timeout_ms)
{
	if (!send->timeout_ms && !send->segments)
		mad_match_expect(qp, send);
	send->timeout_ms = timeout_ms;
	send->buf.timeout_ms = timeout_ms;
	if (send->managed && retry_of(send)->deferral)
		set_due_time(send, timeout_of(send));
	if (send->state == MAD_SEND_PAUSED)
		mad_txn_pause(send, next_alarm(send));
	else
		mad_txn_advance(send);
}

/*
 * Sets a new timeout, or with 0 cancels. The SA client may get here just after
 * @send was freed. So only ->live_on is read without the lock, from type-safe
 * memory, and it counts only if the lock confirms it.
 */
int mad_retry_modify(struct mad_send *send, u32 timeout_ms)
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
				mad_txn_cancel(send);
			ret = 0;
		}
		spin_unlock_irqrestore(&qp->lock, flags);
	}
	rcu_read_unlock();
	return ret;
}

void mad_retry_init(struct mad_qp *qp)
{
	static const struct mad_txn_ops ops = {
		.expired = mad_retry_expired,
		.waits = mad_retry_waits,
		.ended = mad_retry_ended,
	};

	qp->txn_ops = &ops;
	if (qp->sa)
		mad_timer_init(&qp->sa->probe_timer, probe_timer_expired);
}
