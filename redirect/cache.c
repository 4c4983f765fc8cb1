// SPDX-License-Identifier: GPL-2.0-only
#include <rdma/ib_cache.h>

#include "mad/counters.h"
#include "redirect/cache.h"
#include "redirect/target.h"

#define LEARNT_IDS		XA_LIMIT(0, REDIRECT_FIRST_PERMANENT - 1)
#define PERMANENT_IDS		XA_LIMIT(REDIRECT_FIRST_PERMANENT, U32_MAX - 1)
#define REMOVALS_PER_LOCK	64
/* So that a lowered age or limit does not wait for the old one. */
#define AGEING_INTERVAL		(10 * HZ)
#define ROUTED_HOP_LIMIT	0xff

static_assert(!offsetof(struct redirect_entry, address));

static void set_grh(struct mad_port *port, struct rdma_ah_attr *attr,
		    const struct madcore_target *target)
{
	union ib_gid gid, ours;
	bool routed;

	/* ClassPortInfo has no hop limit. */
	memcpy(gid.raw, target->gid, sizeof(gid));
	routed = rdma_query_gid(port->device, port->num, 0, &ours) ||
		 ours.global.subnet_prefix != gid.global.subnet_prefix;
	rdma_ah_set_grh(attr, &gid, target->flow_label, 0, routed ? ROUTED_HOP_LIMIT : 0,
			target->traffic_class);
}

/*
 * @target is complete and has a LID. @origin_gid is NULL without a GRH. Returns a
 * reference, -ENOKEY if the port lacks the P_Key, or another error. Never sleeps.
 */
struct redirect_entry *redirect_entry_create(struct mad_port *port,
					     const struct madcore_target *target,
					     const union ib_gid *origin_gid, u8 path_bits)
{
	struct rdma_ah_attr attr = { .type = rdma_ah_find_type(port->device, port->num) };
	struct redirect_entry *entry;
	struct mad_address *address;
	u16 pkey_index;

	if (ib_find_cached_pkey(port->device, port->num, target->pkey, &pkey_index))
		return ERR_PTR(-ENOKEY);
	rdma_ah_set_dlid(&attr, target->lid);
	rdma_ah_set_sl(&attr, target->sl);
	rdma_ah_set_path_bits(&attr, path_bits);
	if (redirect_target_has_gid(target))
		set_grh(port, &attr, target);

	address = mad_address_create(port, &attr, struct_size(entry, origin_gid, !!origin_gid));
	if (IS_ERR(address))
		return ERR_CAST(address);
	address->qpn = target->qpn;
	address->qkey = target->qkey == IB_QP1_QKEY ? IB_QP_SET_QKEY : target->qkey;
	address->pkey = target->pkey;
	address->pkey_index = pkey_index;

	entry = redirect_entry_of(address);
	tid_entry_init(&entry->by_key);
	if (origin_gid)
		entry->origin_gid[0] = *origin_gid;
	return entry;
}

/* The AH is the only place that has the GRH fields, which keeps an entry small. */
struct madcore_target redirect_entry_target(const struct redirect_entry *entry)
{
	const struct mad_address *address = &entry->address;
	struct rdma_ah_attr attr = {};
	struct madcore_target target = {
		.lid = address->to.lid,
		.qpn = address->qpn,
		.qkey = address->qkey == IB_QP_SET_QKEY ? IB_QP1_QKEY : address->qkey,
		.pkey = address->pkey,
		.sl = address->to.sl,
		.flags = MADCORE_TARGET_SL | MADCORE_TARGET_FLOW,
	};

	if (address->to.has_grh && !rdma_query_ah(address->ah, &attr)) {
		memcpy(target.gid, attr.grh.dgid.raw, sizeof(target.gid));
		target.flow_label = attr.grh.flow_label;
		target.traffic_class = attr.grh.traffic_class;
	}
	return target;
}

struct redirect_record redirect_entry_record(const struct redirect_cache *cache,
					     const struct redirect_entry *entry)
{
	struct redirect_record record = {
		.origin.lid = entry->key.lid,
		.origin.qpn = entry->key.qpn,
		.origin.oui = entry->key.service >> 8,
		.origin.class = entry->key.service & U8_MAX,
		.target = redirect_entry_target(entry),
		.permanent = redirect_entry_is_permanent(entry),
		.hits = entry->hits,
	};

	if (entry->key.peer != entry->key.lid)
		record.origin.gid = entry->origin_gid[0];
	if (!record.permanent)
		record.expires_ms = jiffies_to_msecs(redirect_time_left(cache, entry));
	return record;
}

/* Does nothing to an entry that is not cached. */
void redirect_cache_remove(struct redirect_cache *cache, struct redirect_entry *entry)
{
	if (!tid_entry_listed(&entry->by_key))
		return;
	tid_table_del(&cache->index, &entry->by_key);
	cache->of_class[(u8)entry->key.service]--;
	xa_erase(&cache->by_id, entry->id);
	mad_address_put(&entry->address);
}

static struct redirect_entry *find_oldest(struct redirect_cache *cache)
{
	unsigned long id = cache->oldest_id;
	struct redirect_entry *entry = xa_find(&cache->by_id, &id, LEARNT_IDS.max, XA_PRESENT);

	if (!entry) {
		id = 0;
		entry = xa_find(&cache->by_id, &id, LEARNT_IDS.max, XA_PRESENT);
	}
	cache->oldest_id = entry ? id : cache->next_id;
	return entry;
}

/* Removes a batch of what is too old, or in the way of @room more. Returns the oldest left. */
static struct redirect_entry *trim(struct redirect_cache *cache, unsigned int room)
{
	u32 limit = mad_setting(cache->qp->port, MAX_REDIRECTS);
	struct redirect_entry *oldest;
	unsigned int removed = 0;

	while ((oldest = find_oldest(cache)) && removed++ < REMOVALS_PER_LOCK) {
		if (redirect_time_left(cache, oldest)) {
			if (cache->index.count + room <= limit)
				break;
			mad_count(cache->qp, MAD_EVENT_REDIRECT_EVICTED);
		}
		redirect_cache_remove(cache, oldest);
	}
	return oldest;
}

static void age(struct mad_timer *timer)
{
	struct redirect_cache *cache = container_of(timer, struct redirect_cache, ageing);
	struct redirect_entry *oldest = trim(cache, 0);
	struct mad_timers *timers = &cache->qp->timers;
	u32 wait = 0;

	if (!oldest)
		return;
	if (cache->index.count <= mad_setting(cache->qp->port, MAX_REDIRECTS))
		wait = min_t(u32, redirect_time_left(cache, oldest), AGEING_INTERVAL);
	mad_timer_arm_at(timers, timer, mad_timers_now(timers) + max(wait, 1U));
}

/* Takes a reference of its own. The cache has no entry for @key. */
int redirect_cache_add(struct redirect_cache *cache, const struct redirect_key *key,
		       struct redirect_entry *entry, bool permanent)
{
	const gfp_t gfp = GFP_ATOMIC | __GFP_NOWARN;
	struct mad_timers *timers = &cache->qp->timers;
	int ret;

	lockdep_assert_held(&cache->qp->lock);

	trim(cache, 1);
	if (cache->index.count >= mad_setting(cache->qp->port, MAX_REDIRECTS))
		return -ENOSPC;
	if (permanent)
		ret = xa_alloc(&cache->by_id, &entry->id, entry, PERMANENT_IDS, gfp);
	else
		ret = xa_alloc_cyclic(&cache->by_id, &entry->id, entry, LEARNT_IDS, &cache->next_id,
				      gfp);
	if (ret < 0)
		return ret;

	cache->of_class[(u8)key->service]++;
	entry->key = *key;
	entry->learnt_at = mad_timers_now(timers);
	mad_address_get(&entry->address);
	tid_table_add(&cache->index, &entry->by_key, redirect_key_hash(cache, key));
	if (!mad_timer_armed(&cache->ageing))
		mad_timer_arm(timers, &cache->ageing, MSEC_PER_SEC);
	return 0;
}

/* The entry at or after *@cursor, which is moved past it. */
struct redirect_entry *redirect_cache_next(struct redirect_cache *cache, unsigned long *cursor)
{
	struct redirect_entry *entry;

	lockdep_assert_held(&cache->qp->lock);

	entry = xa_find(&cache->by_id, cursor, PERMANENT_IDS.max, XA_PRESENT);
	if (entry)
		++*cursor;
	return entry;
}

int redirect_cache_create(struct mad_qp *qp)
{
	struct redirect_cache *cache = kzalloc(sizeof(*cache), GFP_KERNEL);

	if (!cache || tid_table_init(&cache->index, &qp->lock)) {
		kfree(cache);
		return -ENOMEM;
	}
	cache->qp = qp;
	xa_init_flags(&cache->by_id, XA_FLAGS_ALLOC);
	mad_timer_init(&cache->ageing, age);
	qp->redirects = cache;
	return 0;
}

/* The QP is closed, so only the timer still comes here. */
void redirect_cache_destroy(struct mad_qp *qp)
{
	struct redirect_cache *cache = qp->redirects;
	struct redirect_entry *entry;
	unsigned long cursor = 0;

	if (!cache)
		return;
	spin_lock_irq(&cache->qp->lock);
	mad_timer_disarm(&cache->ageing);
	while ((entry = redirect_cache_next(cache, &cursor))) {
		redirect_cache_remove(cache, entry);
		spin_unlock_irq(&cache->qp->lock);
		cond_resched();
		spin_lock_irq(&cache->qp->lock);
	}
	xa_destroy(&cache->by_id);
	spin_unlock_irq(&cache->qp->lock);
	tid_table_destroy(&cache->index);
	kfree(cache);
}
