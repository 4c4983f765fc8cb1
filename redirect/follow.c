// SPDX-License-Identifier: GPL-2.0-only
/* From a redirect to the next attempt, and to what the cache learns. */
#include "mad/counters.h"
#include "mad/match.h"
#include "redirect/course.h"
#include "redirect/target.h"
#include "stock/core_priv.h"

static struct course_stop stop_at(const struct mad_destination *to, u32 qpn, u16 pkey_index)
{
	return (struct course_stop){ to->peer, to->lid, qpn, pkey_index, to->sl };
}

static bool same_stop(struct course_stop a, struct course_stop b)
{
	return a.peer == b.peer && a.lid == b.lid && a.qpn == b.qpn &&
	       a.pkey_index == b.pkey_index && a.sl == b.sl;
}

static bool has_asked(const struct mad_detour *detour, struct course_stop stop)
{
	unsigned int i;

	for (i = 0; i < detour->hops; i++)
		if (same_stop(detour->stops[i], stop))
			return true;
	return false;
}

static bool same_target(const struct redirect_entry *a, const struct redirect_entry *b)
{
	struct madcore_target first = redirect_entry_target(a), second = redirect_entry_target(b);

	return !memcmp(&first, &second, sizeof(first));
}

/* Takes over the reference on @entry, and returns one on the entry to use. */
static struct redirect_entry *learn(struct mad_send *send, const struct mad_destination *origin,
				    struct redirect_entry *entry)
{
	struct redirect_service *service = course_service(send);
	const struct ib_mad_hdr *hdr = mad_send_hdr(send);
	struct redirect_entry *known;
	struct redirect_key key;

	key = redirect_key_of(service, hdr->mgmt_class, mad_oui(hdr), origin, send->remote_qpn);
	known = redirect_cache_find(&service->cache, &key);
	if (known && same_target(known, entry)) {
		mad_address_put(&entry->address);
		mad_address_get(&known->address);
		return known;
	}
	if (known && redirect_entry_is_permanent(known))
		return entry;
	if (known)
		redirect_cache_remove(&service->cache, known);
	/* Without room, the next request is redirected again. */
	redirect_cache_add(&service->cache, &key, entry, false);
	return entry;
}

static enum mad_drop go_to(struct mad_send *send, const struct madcore_target *target)
{
	struct mad_detour *detour = send->course.detour;
	struct mad_destination origin;
	struct rdma_ah_attr attr = {};
	struct redirect_entry *entry;
	struct mad_address *address;
	struct course_stop stop;

	if (rdma_query_ah(send->buf.ah, &attr))
		return MAD_DROP_REDIRECT_NO_PATH;
	origin = mad_destination_from(&attr);
	entry = redirect_entry_create(course_qp(send)->port, target,
				      origin.has_grh ? &attr.grh.dgid : NULL);
	if (IS_ERR(entry))
		return PTR_ERR(entry) == -ENOKEY ? MAD_DROP_REDIRECT_BAD_PKEY :
		       PTR_ERR(entry) == -ENOMEM ? MAD_DROP_NO_MEMORY : MAD_DROP_REDIRECT_NO_PATH;

	address = &entry->address;
	stop = stop_at(&address->to, address->qpn, address->pkey_index);
	if (has_asked(detour, stop)) {
		mad_address_put(address);
		return MAD_DROP_REDIRECT_LOOP;
	}
	if (ib_mad_enforce_security(&mad_send_agent(send)->priv, address->pkey_index)) {
		mad_address_put(address);
		return MAD_DROP_DENIED;
	}

	mad_count_send(send, MAD_EVENT_REDIRECT_FOLLOWED);
	if (same_stop(stop, stop_at(&origin, send->remote_qpn, send->pkey_index)) &&
	    address->qkey == send->remote_qkey) {
		/* A cached target has sent the request home. */
		mad_address_put(address);
		course_forget_target(send);
		course_move(send, NULL);
	} else {
		if (!detour->hearsay)
			address = &learn(send, &origin, entry)->address;
		course_move(send, address);
	}
	return MAD_NOT_DROPPED;
}

/* The only way to tell a program that no answer will come is a timeout. */
static void fail(struct mad_send *send)
{
	course_forget_target(send);
	mad_txn_end(send, IB_WC_RESP_TIMEOUT_ERR, 0);
}

static enum mad_drop look_up(struct mad_send *send, const struct madcore_target *target)
{
	struct mad_detour *detour = send->course.detour;

	detour->wanted = *target;
	send->course.trust = COURSE_FIRST_HAND;
	course_hold(send, U32_MAX);
	sa_pacer_leave(&course_service(send)->pacer, send, SA_NO_VERDICT);
	return lookup_start(send) ? MAD_DROP_REDIRECT_NO_PATH : MAD_NOT_DROPPED;
}

static enum mad_drop follow(struct mad_send *send, const struct mad_recv *redirect)
{
	bool opa = redirect->client.mad_seg_size == OPA_MGMT_MAD_SIZE;
	struct madcore_target target = redirect_target_read(&redirect->hdr, opa);
	enum mad_drop fault = redirect_target_fault(&target, opa);
	struct mad_detour *detour;

	if (fault)
		return fault;
	detour = course_detour(send);
	if (!detour)
		return MAD_DROP_NO_MEMORY;
	if (detour->hops == REDIRECT_MAX_HOPS)
		return MAD_DROP_REDIRECT_LOOP;

	detour->stops[detour->hops++] = stop_at(&send->to, mad_send_qpn(send),
						mad_send_pkey_index(send));
	detour->hearsay |= !course_came_from_address(send, redirect) ||
			   !mad_is_query(mad_send_hdr(send));
	return target.lid ? go_to(send, &target) : look_up(send, &target);
}

/* Takes over @redirect, which has matched @send. */
void follow_redirect(struct mad_send *send, struct mad_recv *redirect)
{
	struct mad_agent *agent = mad_send_agent(send);
	enum mad_drop drop;

	if (send->steered && send->course.detour && send->course.detour->lookup) {
		mad_drop_for(agent, redirect, MAD_DROP_REDIRECT_STALE);
		return;
	}
	drop = follow(send, redirect);
	if (drop) {
		mad_count_drop_of(agent->qp, agent, redirect, drop);
		fail(send);
	}
	mad_recv_free(redirect);
}

/* The lookup for @send is over, and has found @lid, or 0. */
void follow_lookup(struct mad_send *send, u32 lid)
{
	struct madcore_target target = send->course.detour->wanted;
	enum mad_drop drop = MAD_DROP_REDIRECT_NO_PATH;

	target.lid = lid;
	if (lid && !redirect_target_fault(&target, false))
		drop = go_to(send, &target);
	if (drop) {
		mad_count_drop(course_qp(send), mad_send_wire_hdr(send), drop);
		fail(send);
	}
}
