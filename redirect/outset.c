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
	const struct redirect_key key = redirect_key_of(service, hdr->mgmt_class, mad_oui(hdr), to,
							send->remote_qpn);
	struct redirect_entry *entry;

	if (!service->cache.of_class[hdr->mgmt_class] || !course_follows_redirects(qp, send))
		return NULL;
	entry = redirect_cache_find(&service->cache, &key);
	/* Another agent's redirect gives this one no right to a partition. */
	if (!entry ||
	    ib_mad_enforce_security(&mad_send_agent(send)->priv, entry->address.pkey_index))
		return NULL;
	entry->hits++;
	mad_tally_send(qp, send, MAD_EVENT_REDIRECT_CACHE_HIT);
	return mad_address_get(&entry->address);
}

static __always_inline void aim_at(struct mad_send *send, struct mad_address *target,
				   enum course_trust trust)
{
	send->address = target;
	send->course.trust = trust;
	send->course.moved = true;
}

/* For a request that needs its deadline from the start. @target may be NULL. */
static noinline bool set_awake(struct mad_send *send, struct mad_address *target)
{
	course_begin(send, course_now(send) +
			   course_total_time(send->buf.timeout_ms, send->buf.retries));
	if (target)
		aim_at(send, target, COURSE_CACHED);
	mad_txn_rewind(send);
	if (course_gets_place(send))
		return true;
	mad_txn_start_held(send);
	course_hold(send, COURSE_MAX_JIFFIES);
	return false;
}

/*
 * For an idle send of which course_may_differ() holds. Returns true if the caller is to
 * start it, steered or not. Otherwise it has been posted, and waits for its turn.
 */
bool course_set(struct mad_qp *qp, struct mad_send *send)
{
	struct rdma_ah_attr *attr = &redirect_service_of(qp)->asked;
	struct mad_address *target;
	struct mad_destination to;

	/* Every InfiniBand driver that has the verb writes all of @attr. */
	if (!course_is_ours(send) || rdma_query_ah(send->buf.ah, attr))
		return true;
	to = mad_destination_from(attr);
	target = cached_target(qp, send, &to);

	if (course_is_paced(send) || (target && send->segments)) {
		send->to = target ? target->to : to;
		send->located = true;
		return set_awake(send, target);
	}
	if (target) {
		course_begin(send, 0);
		aim_at(send, target, COURSE_CACHED_ASLEEP);
	}
	return true;
}

/* After mad_txn_start() has failed, on any send. */
void course_undo_post(struct mad_send *send)
{
	if (send->steered)
		course_steering.ended(send);
	mad_txn_undo_post(send);
}
