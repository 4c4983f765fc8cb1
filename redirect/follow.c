// SPDX-License-Identifier: GPL-2.0-only
#include "mad/match.h"
#include "mad/wire.h"
#include "redirect/class_port_info.h"
#include "redirect/follow.h"

static struct mad_redirect_key mad_redirect_key_for(const struct mad_redirect_cache *cache,
						    const struct mad_send *send,
						    const struct mad_address *origin)
{
	const struct ib_mad_hdr *hdr = mad_send_hdr(send);

	return mad_redirect_key_of(cache, hdr->mgmt_class, mad_oui(hdr), origin);
}

/* The address that the client gave. Returns 0, or the error of the AH's query. */
static int mad_redirect_origin(const struct mad_send *send, struct mad_address *origin,
			       struct rdma_ah_attr *attr)
{
	int ret = rdma_query_ah(send->buf.ah, attr);

	*origin = (struct mad_address){ .qpn = send->remote_qpn };
	mad_address_from_ah_attr(origin, attr);
	return ret;
}

static bool has_asked(const struct mad_redirect_trail *trail, const struct mad_address *to)
{
	const struct mad_address *hop;

	for (hop = trail->hops; hop < trail->hops + trail->nr_hops; hop++)
		if (hop->peer == to->peer && hop->lid == to->lid && hop->qpn == to->qpn &&
		    hop->qkey == to->qkey && hop->pkey_index == to->pkey_index && hop->sl == to->sl)
			return true;
	return false;
}

static enum mad_redirect_verdict cannot_follow(const struct mad_send *send, enum mad_stat reason)
{
	mad_stat_inc_send(send, reason);
	return MAD_REDIRECT_DELIVER;
}

/* Takes the target from @reply. If that can be followed, mad_redirect_resolve() comes next. */
enum mad_redirect_verdict mad_redirect_read(struct mad_redirect_trail *trail, struct mad_send *send,
					    const struct mad_recv *reply)
{
	bool opa = reply->mad_wc.mad_seg_size == OPA_MGMT_MAD_SIZE;
	enum mad_stat reason;

	trail->target = mad_redirect_target_read(&reply->hdr, opa);
	if (!mad_redirect_target_is_usable(&trail->target, opa, &reason))
		return cannot_follow(send, reason);
	if (trail->nr_hops == MAD_REDIRECT_MAX_HOPS)
		return cannot_follow(send, MAD_STAT_REDIRECT_NO_PATH);

	trail->hops[trail->nr_hops++] = *mad_send_query_dest(send);
	return trail->target.lid ? MAD_REDIRECT_FOLLOW : MAD_REDIRECT_NEEDS_LID;
}

static bool same_target(const struct mad_redirect_entry *a, const struct mad_redirect_entry *b)
{
	struct madcore_target first = mad_redirect_entry_target(a);
	struct madcore_target second = mad_redirect_entry_target(b);

	return !memcmp(&first, &second, sizeof(first));
}

/* Takes over the reference on @entry, and returns one on the entry to use. */
static struct mad_redirect_entry *mad_redirect_learn(struct mad_redirect_cache *cache,
						     const struct mad_redirect_key *key,
						     struct mad_redirect_entry *entry)
{
	struct mad_redirect_entry *known = mad_redirect_cache_find(cache, key);

	if (known && same_target(known, entry)) {
		mad_ah_put(&entry->ah);
		mad_ah_get(&known->ah);
		return known;
	}
	if (known && mad_redirect_entry_is_permanent(known))
		return entry;
	if (known)
		mad_redirect_cache_remove(cache, known);
	/* Without room, the next request is redirected again. */
	mad_redirect_cache_add(cache, key, entry, false);
	return entry;
}

/* Takes over the reference on @entry, whose AH is shared and so has no path bits. */
static struct mad_ah *mad_redirect_add_path_bits(struct mad_port *port,
						 struct mad_redirect_entry *entry, u8 path_bits)
{
	struct madcore_target target = mad_redirect_entry_target(entry);
	struct mad_redirect_entry *copy = mad_redirect_entry_create(port, &target, NULL, path_bits);

	if (IS_ERR(copy))
		return &entry->ah;
	mad_ah_put(&entry->ah);
	return &copy->ah;
}

static struct mad_ah *ah_for(struct mad_redirect_cache *cache, struct mad_redirect_entry *entry,
			     const struct mad_address *origin)
{
	if (!origin->path_bits)
		return &entry->ah;
	return mad_redirect_add_path_bits(cache->qp->port, entry, origin->path_bits);
}

/* With MAD_REDIRECT_FOLLOW, sets @ah to a reference on an AH for the trail's target. */
enum mad_redirect_verdict mad_redirect_resolve(struct mad_redirect_cache *cache,
					       struct mad_redirect_trail *trail,
					       struct mad_send *send, struct mad_ah **ah)
{
	struct mad_port *port = cache->qp->port;
	struct mad_redirect_entry *entry;
	struct rdma_ah_attr attr = {};
	struct mad_redirect_key key;
	struct mad_address origin;
	enum mad_stat reason;

	if (!trail->target.lid ||
	    !mad_redirect_target_is_usable(&trail->target, port->opa, &reason) ||
	    mad_redirect_origin(send, &origin, &attr) ||
	    !mad_redirect_add_gid(cache, mad_send_hdr(send)->mgmt_class, origin.lid,
				  origin.has_grh ? &attr.grh.dgid : NULL, &trail->target))
		return cannot_follow(send, MAD_STAT_REDIRECT_NO_PATH);
	entry = mad_redirect_entry_create(port, &trail->target,
					  origin.has_grh ? &attr.grh.dgid : NULL, 0);
	if (IS_ERR(entry))
		return cannot_follow(send, PTR_ERR(entry) == -ENOKEY ? MAD_STAT_REDIRECT_BAD_PKEY :
								       MAD_STAT_REDIRECT_NO_PATH);
	if (has_asked(trail, &entry->ah.to)) {
		mad_ah_put(&entry->ah);
		return MAD_REDIRECT_LOOP;
	}
	if (mad_agent_check_pkey(mad_send_agent(send), entry->ah.to.pkey_index)) {
		mad_ah_put(&entry->ah);
		return cannot_follow(send, MAD_STAT_REDIRECT_DENIED);
	}

	mad_stat_inc_send(send, MAD_STAT_REDIRECT_FOLLOWED);
	key = mad_redirect_key_for(cache, send, &origin);
	if (!trail->no_cache)
		entry = mad_redirect_learn(cache, &key, entry);
	if (!origin.has_path_bits)
		origin.path_bits = trail->hops[0].path_bits;
	*ah = ah_for(cache, entry, &origin);
	return MAD_REDIRECT_FOLLOW;
}

/*
 * A reference on the cached target of a request whose destination has been queried, or
 * NULL. A request that changes something cannot be repeated if a learnt target is silent,
 * so it asks the origin.
 */
struct mad_ah *mad_redirect_find(struct mad_redirect_cache *cache, struct mad_send *send)
{
	const struct mad_redirect_key key = mad_redirect_key_for(cache, send, &send->to);
	struct mad_redirect_entry *entry = mad_redirect_cache_find(cache, &key);

	if (!entry || (!mad_is_read(mad_send_hdr(send)) && !mad_redirect_entry_is_permanent(entry)))
		return NULL;
	/* Another agent's redirect gives this one no right to a partition. */
	if (mad_agent_check_pkey(mad_send_agent(send), entry->ah.to.pkey_index))
		return NULL;
	entry->hits++;
	mad_stat_inc_send(send, MAD_STAT_REDIRECT_CACHE_HIT);
	mad_ah_get(&entry->ah);
	return ah_for(cache, entry, &send->to);
}

/* The address that @send is at has failed it. A newer entry, or a permanent one, stays. */
void mad_redirect_forget(struct mad_redirect_cache *cache, struct mad_send *send)
{
	const struct mad_ah *failed = send->own_ah;
	struct mad_redirect_entry *entry;
	struct rdma_ah_attr attr = {};
	struct mad_redirect_key key;
	struct mad_address origin;

	if (!failed || mad_redirect_origin(send, &origin, &attr))
		return;
	key = mad_redirect_key_for(cache, send, &origin);
	entry = mad_redirect_cache_find(cache, &key);
	if (entry && !mad_redirect_entry_is_permanent(entry) &&
	    entry->ah.to.lid == failed->to.lid && entry->ah.to.qpn == failed->to.qpn)
		mad_redirect_cache_remove(cache, entry);
}
