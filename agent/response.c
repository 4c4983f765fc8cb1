// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a response means for a request before its client sees it: BUSY, a redirect, or an answer
 * from where the request no longer goes. retry.c has the table. All of it runs under qp->lock.
 */
#include <linux/random.h>
#include <linux/slab.h>

#include "agent/retry.h"

#define FIRST_BACKOFF_MS	10U
#define MAX_BACKOFF_MS		1000U
#define MAX_DOUBLINGS		7

#define LOOKUP_ATTEMPTS		3U

#define COMMON_STATUS_BITS	0x00ff

/* BUSY and redirects */

/* An RMPP receiver would take the repeated request for a duplicate, and ignore it. */
static bool retries_busy(const struct mad_send *send)
{
	return !(mad_send_agent(send)->options & MADCORE_AGENT_NO_BUSY_RETRY) &&
	       mad_port_param(mad_send_qp(send)->port, RETRY_BUSY) && !send->segments;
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
	mad_share_leave(send);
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
