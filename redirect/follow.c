// SPDX-License-Identifier: GPL-2.0-only
#include "mad/counters.h"
#include "mad/match.h"
#include "redirect/follow.h"
#include "redirect/target.h"

static struct redirect_cache *cache_of(const struct mad_send *send)
{
	return mad_send_agent(send)->qp->redirects;
}

static struct redirect_key key_of(const struct mad_send *send, const struct mad_destination *origin)
{
	const struct ib_mad_hdr *hdr = mad_send_hdr(send);

	return redirect_key_of(cache_of(send), hdr->mgmt_class, mad_oui(hdr), origin,
			       send->remote_qpn);
}

static struct redirect_hop hop_at(const struct mad_destination *to, u32 qpn, u32 qkey,
				  u16 pkey_index)
{
	return (struct redirect_hop){ to->peer, to->lid, qpn, qkey, pkey_index, to->sl };
}

static bool has_asked(const struct redirect_trail *trail, const struct mad_address *address)
{
	const struct redirect_hop *hop;

	for (hop = trail->hops; hop < trail->hops + trail->nr_hops; hop++)
		if (hop->peer == address->to.peer && hop->lid == address->to.lid &&
		    hop->qpn == address->qpn && hop->qkey == address->qkey &&
		    hop->pkey_index == address->pkey_index && hop->sl == address->to.sl)
			return true;
	return false;
}

static enum redirect_verdict cannot_follow(const struct mad_send *send, enum mad_event reason)
{
	mad_count_send(send, reason);
	return REDIRECT_DELIVER;
}

/* Takes the target from @reply. If that can be followed, redirect_resolve() comes next. */
enum redirect_verdict redirect_read(struct redirect_trail *trail, struct mad_send *send,
				    const struct mad_recv *reply)
{
	bool opa = reply->client.mad_seg_size == OPA_MGMT_MAD_SIZE;
	enum mad_event reason;

	trail->target = redirect_target_read(&reply->hdr, opa);
	if (!redirect_target_is_usable(&trail->target, opa, &reason))
		return cannot_follow(send, reason);
	if (trail->nr_hops == REDIRECT_MAX_HOPS)
		return cannot_follow(send, MAD_EVENT_REDIRECT_NO_PATH);

	trail->hops[trail->nr_hops++] = hop_at(mad_send_locate(send), mad_send_qpn(send),
					       mad_send_qkey(send), mad_send_pkey_index(send));
	return trail->target.lid ? REDIRECT_FOLLOW : REDIRECT_NEEDS_LID;
}

static bool same_target(const struct redirect_entry *a, const struct redirect_entry *b)
{
	struct madcore_target first = redirect_entry_target(a), second = redirect_entry_target(b);

	return !memcmp(&first, &second, sizeof(first));
}

/* Takes over the reference on @entry, and returns one on the entry to use. */
static struct redirect_entry *learn(struct redirect_cache *cache, const struct redirect_key *key,
				    struct redirect_entry *entry)
{
	struct redirect_entry *known = redirect_cache_find(cache, key);

	if (known && same_target(known, entry)) {
		mad_address_put(&entry->address);
		mad_address_get(&known->address);
		return known;
	}
	if (known && redirect_entry_is_permanent(known))
		return entry;
	if (known)
		redirect_cache_remove(cache, known);
	/* Without room, the next request is redirected again. */
	redirect_cache_add(cache, key, entry, false);
	return entry;
}

/* Takes over the reference on @entry, whose AH is shared and so has no path bits. */
static struct mad_address *with_path_bits(struct mad_port *port, struct redirect_entry *entry,
					  u8 path_bits)
{
	struct madcore_target target;
	struct redirect_entry *copy;

	if (!path_bits)
		return &entry->address;
	target = redirect_entry_target(entry);
	copy = redirect_entry_create(port, &target, NULL, path_bits);
	if (IS_ERR(copy))
		return &entry->address;
	mad_address_put(&entry->address);
	return &copy->address;
}

/* With REDIRECT_FOLLOW, sets @address to a reference on the way to the trail's target. */
enum redirect_verdict redirect_resolve(struct redirect_trail *trail, struct mad_send *send,
				       struct mad_address **address)
{
	struct mad_agent *agent = mad_send_agent(send);
	struct mad_port *port = agent->qp->port;
	struct mad_destination origin;
	struct rdma_ah_attr attr = {};
	struct redirect_entry *entry;
	struct redirect_key key;
	enum mad_event reason;

	if (!trail->target.lid || !redirect_target_is_usable(&trail->target, port->opa, &reason) ||
	    rdma_query_ah(send->buf.ah, &attr))
		return cannot_follow(send, MAD_EVENT_REDIRECT_NO_PATH);
	origin = mad_destination_from(&attr);
	entry = redirect_entry_create(port, &trail->target, origin.has_grh ? &attr.grh.dgid : NULL,
				      0);
	if (IS_ERR(entry))
		return cannot_follow(send, PTR_ERR(entry) == -ENOKEY ? MAD_EVENT_REDIRECT_BAD_PKEY :
								       MAD_EVENT_REDIRECT_NO_PATH);
	if (has_asked(trail, &entry->address)) {
		mad_address_put(&entry->address);
		return REDIRECT_LOOP;
	}
	if (mad_agent_check_pkey(agent, entry->address.pkey_index)) {
		mad_address_put(&entry->address);
		return cannot_follow(send, MAD_EVENT_REDIRECT_DENIED);
	}

	mad_count_send(send, MAD_EVENT_REDIRECT_FOLLOWED);
	key = key_of(send, &origin);
	if (!trail->no_cache)
		entry = learn(cache_of(send), &key, entry);
	*address = with_path_bits(port, entry, origin.path_bits);
	return REDIRECT_FOLLOW;
}

/*
 * A reference on the cached target of a request to @origin, or NULL. A request that
 * changes something cannot be repeated if a learnt target is silent, so it asks the origin.
 */
struct mad_address *redirect_find(struct mad_send *send, const struct mad_destination *origin)
{
	const struct redirect_key key = key_of(send, origin);
	struct redirect_entry *entry = redirect_cache_find(cache_of(send), &key);
	struct mad_agent *agent = mad_send_agent(send);

	if (!entry || (!mad_is_read(mad_send_hdr(send)) && !redirect_entry_is_permanent(entry)))
		return NULL;
	/* Another agent's redirect gives this one no right to a partition. */
	if (mad_agent_check_pkey(agent, entry->address.pkey_index))
		return NULL;
	entry->hits++;
	mad_tally_send(agent->qp, send, MAD_EVENT_REDIRECT_CACHE_HIT);
	mad_address_get(&entry->address);
	return with_path_bits(agent->qp->port, entry, origin->path_bits);
}

/* The address that @send is at has failed it. A newer entry, or a permanent one, stays. */
void redirect_forget(struct mad_send *send)
{
	const struct mad_address *address = send->address;
	struct mad_destination origin;
	struct rdma_ah_attr attr = {};
	struct redirect_entry *entry;
	struct redirect_key key;

	if (!address || rdma_query_ah(send->buf.ah, &attr))
		return;
	origin = mad_destination_from(&attr);
	key = key_of(send, &origin);
	entry = redirect_cache_find(cache_of(send), &key);
	if (entry && !redirect_entry_is_permanent(entry) &&
	    entry->address.to.lid == address->to.lid && entry->address.qpn == address->qpn)
		redirect_cache_remove(cache_of(send), entry);
}
