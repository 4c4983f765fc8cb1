// SPDX-License-Identifier: GPL-2.0-only
/* The course that a request is given at post. */
#include "mad/counters.h"
#include "redirect/course.h"
#include "stock/core_priv.h"

static __always_inline struct mad_address *cached_target(struct mad_qp *qp, struct mad_send *send,
							 const struct mad_destination *to)
{
	struct redirect_service *service = redirect_service_of(qp);
	const struct ib_mad_hdr *hdr = mad_send_hdr(send);
	struct redirect_entry *entry;
	struct redirect_key key;

	if (!service->cache.of_class[hdr->mgmt_class] || !course_follows_redirects(send))
		return NULL;
	key = redirect_key_of(service, hdr->mgmt_class, mad_oui(hdr), to, send->remote_qpn);
	entry = redirect_cache_find(&service->cache, &key);
	/* Another agent's redirect gives this one no right to a partition. */
	if (!entry ||
	    ib_mad_enforce_security(&mad_send_agent(send)->priv, entry->address.pkey_index))
		return NULL;
	entry->hits++;
	mad_tally_send(qp, send, MAD_EVENT_REDIRECT_CACHE_HIT);
	return mad_address_get(&entry->address);
}

static noinline bool wait_for_place(struct mad_send *send)
{
	mad_txn_rewind(send);
	if (course_gets_place(send))
		return false;
	mad_txn_start_held(send);
	course_hold(send, COURSE_MAX_JIFFIES);
	return true;
}

/*
 * For an idle send of which course_may_differ() holds. Returns true if the caller is to
 * start it, steered or not. Otherwise it has been posted, and waits for its turn.
 */
bool course_set(struct mad_qp *qp, struct mad_send *send)
{
	struct rdma_ah_attr *attr = &redirect_service_of(qp)->asked;
	struct mad_destination to;
	struct mad_address *target;
	u64 total;
	bool paced;

	/* Some drivers set only what the AH has. */
	memset(attr, 0, sizeof(*attr));
	if (!course_is_ours(send) || rdma_query_ah(send->buf.ah, attr))
		return true;
	to = mad_destination_from(attr);
	target = cached_target(qp, send, &to);
	send->to = target ? target->to : to;
	send->located = true;
	paced = course_is_paced(send);
	if (!target && !paced)
		return true;

	total = course_attempts(send->buf.timeout_ms, (u32)send->buf.retries + 1ULL);
	course_begin(send, mad_timers_now(&qp->timers) + min_t(u64, total, COURSE_MAX_JIFFIES));
	if (target) {
		send->address = target;
		send->course.trust = COURSE_CACHED;
		send->course.moved = true;
	}
	return !paced || !wait_for_place(send);
}

/* After mad_txn_start() has failed, on any send. */
void course_undo_post(struct mad_send *send)
{
	if (send->steered)
		course_steering.ended(send);
	mad_send_undo_post(send);
}
