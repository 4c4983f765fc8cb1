// SPDX-License-Identifier: GPL-2.0-only
#include <rdma/ib_cache.h>

#include "redirect/cache.h"
#include "redirect/class_port_info.h"

#define FIRST_PERMANENT_ID	(S32_MAX + 1U)
#define LEARNT_IDS		XA_LIMIT(0, FIRST_PERMANENT_ID - 1)
#define PERMANENT_IDS		XA_LIMIT(FIRST_PERMANENT_ID, U32_MAX - 1)
#define REMOVALS_PER_LOCK	64
/* So that a lowered age or limit does not wait for the old one. */
#define AGEING_INTERVAL		(10 * HZ)
#define ROUTED_HOP_LIMIT	0xff

static_assert(!offsetof(struct mad_redirect_entry, ah));

/* Entries */

static void mad_redirect_set_grh(struct mad_port *port, struct rdma_ah_attr *attr,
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
 * A virtual function gets only packets with a GRH, and a reply has one only if the request had.
 * So there a target needs a GID. Returns false if it has none, and none can be inferred.
 */
bool mad_redirect_add_gid(const struct mad_redirect_cache *cache, u8 class, u32 origin_lid,
			  const union ib_gid *origin_gid, struct madcore_target *target)
{
	struct mad_port *port = cache->qp->port;
	const union ib_gid *gid = target->lid == origin_lid ? origin_gid : NULL;

	if (mad_redirect_target_has_gid(target) || !rdma_is_grh_required(port->device, port->num))
		return true;
	/* The SA cannot be asked for it, since it would redirect that query too. */
	if (!gid && class == IB_MGMT_CLASS_SUBN_ADM)
		gid = &cache->sa->route.gid;
	if (gid)
		memcpy(target->gid, gid->raw, sizeof(target->gid));
	return gid;
}

/*
 * @target is complete and has a LID. @origin_gid is NULL without a GRH. Returns a
 * reference, -ENOKEY if the port lacks the P_Key, or another error. Never sleeps.
 */
struct mad_redirect_entry *mad_redirect_entry_create(struct mad_port *port,
						     const struct madcore_target *target,
						     const union ib_gid *origin_gid, u8 path_bits)
{
	struct rdma_ah_attr attr = { .type = rdma_ah_find_type(port->device, port->num) };
	struct mad_redirect_entry *entry;
	struct mad_ah *ah;
	u16 pkey_index;

	if (ib_find_cached_pkey(port->device, port->num, target->pkey, &pkey_index))
		return ERR_PTR(-ENOKEY);
	rdma_ah_set_dlid(&attr, target->lid);
	rdma_ah_set_sl(&attr, target->sl);
	rdma_ah_set_path_bits(&attr, path_bits);
	if (mad_redirect_target_has_gid(target))
		mad_redirect_set_grh(port, &attr, target);

	ah = mad_ah_create(port, &attr, struct_size(entry, origin_gid, !!origin_gid));
	if (IS_ERR(ah))
		return ERR_CAST(ah);
	ah->to.qpn = target->qpn;
	ah->to.qkey = target->qkey == IB_QP1_QKEY ? IB_QP_SET_QKEY : target->qkey;
	ah->to.pkey_index = pkey_index;
	ah->pkey = target->pkey;

	entry = container_of(ah, struct mad_redirect_entry, ah);
	mad_hnode_init(&entry->by_key);
	if (origin_gid)
		entry->origin_gid[0] = *origin_gid;
	return entry;
}

/* The AH is the only place that has the GRH fields, which keeps an entry small. */
struct madcore_target mad_redirect_entry_target(const struct mad_redirect_entry *entry)
{
	const struct mad_address *to = &entry->ah.to;
	struct rdma_ah_attr attr = {};
	struct madcore_target target = {
		.lid = to->lid,
		.qpn = to->qpn,
		.qkey = to->qkey == IB_QP_SET_QKEY ? IB_QP1_QKEY : to->qkey,
		.pkey = entry->ah.pkey,
		.sl = to->sl,
		.flags = MADCORE_TARGET_SL | MADCORE_TARGET_FLOW,
	};

	if (to->has_grh && !rdma_query_ah(entry->ah.ibah, &attr)) {
		memcpy(target.gid, attr.grh.dgid.raw, sizeof(target.gid));
		target.flow_label = attr.grh.flow_label;
		target.traffic_class = attr.grh.traffic_class;
	}
	return target;
}

bool mad_redirect_entry_is_permanent(const struct mad_redirect_entry *entry)
{
	return entry->id >= FIRST_PERMANENT_ID;
}

/* In jiffies; 0 once a learnt entry is too old. */
static u32 time_left(const struct mad_redirect_cache *cache, const struct mad_redirect_entry *entry)
{
	u32 age = (u32)mad_timers_now(&cache->qp->timers) - entry->learnt_at;
	u32 limit = mad_port_param(cache->qp->port, REDIRECT_AGE_S) * HZ;

	return limit - min(age, limit);
}

/* The table */

/* A key comes from a client's request, and not from a peer's reply. */
static u32 hash_of(const struct mad_redirect_cache *cache, const struct mad_redirect_key *key)
{
	return mad_htable_quick_hash(&cache->index,
				     key->peer ^ (u64)key->qpn << 16 ^ (u64)key->oui_class << 32);
}

static inline bool has_key(const struct mad_hnode *node, const void *key)
{
	const struct mad_redirect_key *a = &container_of(node, struct mad_redirect_entry,
							 by_key)->key;
	const struct mad_redirect_key *b = key;

	return a->peer == b->peer && a->lid == b->lid && a->qpn == b->qpn &&
	       a->oui_class == b->oui_class;
}

/* Does nothing to an entry that is not cached. */
void mad_redirect_cache_remove(struct mad_redirect_cache *cache, struct mad_redirect_entry *entry)
{
	if (!mad_hnode_hashed(&entry->by_key))
		return;
	mad_htable_del(&cache->index, &entry->by_key);
	cache->of_class[(u8)entry->key.oui_class]--;
	xa_erase(&cache->by_id, entry->id);
	mad_ah_put(&entry->ah);
}

/* The entry is valid until the cache next changes. */
struct mad_redirect_entry *mad_redirect_cache_find(struct mad_redirect_cache *cache,
						   const struct mad_redirect_key *key)
{
	struct mad_hnode *node = mad_htable_find(&cache->index, hash_of(cache, key), has_key, key);
	struct mad_redirect_entry *entry;

	if (!node)
		return NULL;
	entry = container_of(node, struct mad_redirect_entry, by_key);
	if (likely(mad_redirect_entry_is_permanent(entry) || time_left(cache, entry)))
		return entry;
	mad_redirect_cache_remove(cache, entry);
	return NULL;
}

static struct mad_redirect_entry *mad_redirect_cache_oldest(struct mad_redirect_cache *cache)
{
	unsigned long id = cache->oldest_id;
	struct mad_redirect_entry *entry = xa_find(&cache->by_id, &id, LEARNT_IDS.max, XA_PRESENT);

	if (!entry) {
		id = 0;
		entry = xa_find(&cache->by_id, &id, LEARNT_IDS.max, XA_PRESENT);
	}
	cache->oldest_id = entry ? id : cache->next_id;
	return entry;
}

/* Removes a batch of what is too old, or in the way of @room more. Returns the oldest left. */
static struct mad_redirect_entry *mad_redirect_cache_trim(struct mad_redirect_cache *cache,
							  unsigned int room)
{
	u32 limit = mad_port_param(cache->qp->port, MAX_REDIRECTS);
	struct mad_redirect_entry *oldest;
	unsigned int removed = 0;

	while ((oldest = mad_redirect_cache_oldest(cache)) && removed++ < REMOVALS_PER_LOCK) {
		if (time_left(cache, oldest)) {
			if (cache->index.count + room <= limit)
				break;
			mad_stat_inc(cache->qp, MAD_STAT_REDIRECT_EVICTED);
		}
		mad_redirect_cache_remove(cache, oldest);
	}
	return oldest;
}

static void mad_redirect_cache_age(struct mad_timer *timer)
{
	struct mad_redirect_cache *cache = container_of(timer, struct mad_redirect_cache, ageing);
	struct mad_redirect_entry *oldest = mad_redirect_cache_trim(cache, 0);
	struct mad_timers *timers = &cache->qp->timers;
	u32 wait = 0;

	if (!oldest)
		return;
	if (cache->index.count <= mad_port_param(cache->qp->port, MAX_REDIRECTS))
		wait = min_t(u32, time_left(cache, oldest), AGEING_INTERVAL);
	mad_timer_arm_at(timers, timer, mad_timers_now(timers) + max(wait, 1U));
}

/* Takes a reference of its own. The cache has no entry for @key. */
int mad_redirect_cache_add(struct mad_redirect_cache *cache, const struct mad_redirect_key *key,
			   struct mad_redirect_entry *entry, bool permanent)
{
	const gfp_t gfp = GFP_ATOMIC | __GFP_NOWARN;
	struct mad_timers *timers = &cache->qp->timers;
	int ret;

	lockdep_assert_held(&cache->qp->lock);

	mad_redirect_cache_trim(cache, 1);
	if (cache->index.count >= mad_port_param(cache->qp->port, MAX_REDIRECTS))
		return -ENOSPC;
	if (permanent)
		ret = xa_alloc(&cache->by_id, &entry->id, entry, PERMANENT_IDS, gfp);
	else
		ret = xa_alloc_cyclic(&cache->by_id, &entry->id, entry, LEARNT_IDS, &cache->next_id,
				      gfp);
	if (ret < 0)
		return ret;

	cache->of_class[(u8)key->oui_class]++;
	entry->key = *key;
	entry->learnt_at = mad_timers_now(timers);
	mad_ah_get(&entry->ah);
	mad_htable_add(&cache->index, &entry->by_key, hash_of(cache, key));
	if (!mad_timer_armed(&cache->ageing))
		mad_timer_arm(timers, &cache->ageing, MSEC_PER_SEC);
	return 0;
}

/* The entry at or after *@cursor, which is moved past it. */
static struct mad_redirect_entry *mad_redirect_cache_next(struct mad_redirect_cache *cache,
							  unsigned long *cursor)
{
	struct mad_redirect_entry *entry;

	lockdep_assert_held(&cache->qp->lock);

	entry = xa_find(&cache->by_id, cursor, PERMANENT_IDS.max, XA_PRESENT);
	if (entry)
		++*cursor;
	return entry;
}

/* Between two steps of a walk, which may have millions. */
static void mad_redirect_cache_relax(struct mad_redirect_cache *cache)
	__must_hold(&cache->qp->lock)
{
	spin_unlock_irq(&cache->qp->lock);
	cond_resched();
	spin_lock_irq(&cache->qp->lock);
}

/* For the administrator, and for port events */

static bool is_closed(const struct mad_redirect_cache *cache)
{
	return cache->qp->state == MAD_QP_CLOSED;
}

static void mad_redirect_record_fill(struct mad_redirect_record *record,
				     const struct mad_redirect_cache *cache,
				     const struct mad_redirect_entry *entry)
{
	*record = (struct mad_redirect_record){
		.class = entry->key.oui_class & U8_MAX,
		.oui = entry->key.oui_class >> 8,
		.origin.lid = entry->key.lid,
		.origin.qpn = entry->key.qpn,
		.target = mad_redirect_entry_target(entry),
		.permanent = mad_redirect_entry_is_permanent(entry),
		.hits = entry->hits,
	};
	if (entry->key.peer != entry->key.lid)
		memcpy(record->origin.gid, entry->origin_gid, sizeof(record->origin.gid));
	if (!record->permanent)
		record->expires_ms = jiffies_to_msecs(time_left(cache, entry));
}

static struct mad_redirect_key mad_redirect_record_key(const struct mad_redirect_cache *cache,
						       const struct mad_redirect_record *record)
{
	const struct madcore_target *origin = &record->origin;
	struct mad_address address = {
		.peer = origin->lid, .lid = origin->lid, .qpn = origin->qpn,
	};

	if (mad_redirect_target_has_gid(origin))
		address.peer = mad_peer_hash(origin->gid, sizeof(origin->gid));
	return mad_redirect_key_of(cache, record->class, record->oui, &address);
}

/*
 * Reads the record at *@cursor, which starts at 0, and moves the cursor on. Returns
 * 1, or 0 at the end. An entry that comes or goes meanwhile may or may not be seen.
 */
int mad_redirect_cache_read(struct mad_redirect_cache *cache, unsigned long *cursor,
			    struct mad_redirect_record *record)
{
	struct mad_redirect_entry *entry;
	int ret = -ENODEV;

	spin_lock_irq(&cache->qp->lock);
	if (!is_closed(cache)) {
		entry = mad_redirect_cache_next(cache, cursor);
		if (entry)
			mad_redirect_record_fill(record, cache, entry);
		ret = !!entry;
	}
	spin_unlock_irq(&cache->qp->lock);
	cond_resched();
	return ret;
}

static int mad_redirect_cache_remove_key(struct mad_redirect_cache *cache,
					 const struct mad_redirect_key *key)
{
	struct mad_redirect_entry *entry = mad_redirect_cache_find(cache, key);

	if (!entry)
		return -ENOENT;
	mad_redirect_cache_remove(cache, entry);
	return 0;
}

/* Deletes the entry for the class and origin of @record, or gives -ENOENT. */
int mad_redirect_cache_delete(struct mad_redirect_cache *cache,
			      const struct mad_redirect_record *record)
{
	struct mad_redirect_key key;
	int ret;

	if (mad_redirect_class_validate(record->class, record->oui))
		return -ENOENT;
	spin_lock_irq(&cache->qp->lock);
	key = mad_redirect_record_key(cache, record);
	ret = is_closed(cache) ? -ENODEV : mad_redirect_cache_remove_key(cache, &key);
	spin_unlock_irq(&cache->qp->lock);
	return ret;
}

static const char *mad_redirect_record_validate(const struct mad_redirect_record *record, bool opa)
{
	struct madcore_target origin = { .lid = record->origin.lid, .qpn = record->origin.qpn };

	if (!origin.lid || mad_redirect_target_validate(&origin, opa))
		return "the original address needs a unicast LID, and a QP from 1 to 0xfffffe";
	return mad_redirect_class_validate(record->class, record->oui) ?:
	       mad_redirect_target_validate(&record->target, opa) ?:
	       record->target.lid ? NULL : "the target needs a LID";
}

static int __mad_redirect_cache_pin(struct mad_redirect_cache *cache,
				    const struct mad_redirect_record *record)
{
	struct mad_redirect_key key = mad_redirect_record_key(cache, record);
	bool has_gid = mad_redirect_target_has_gid(&record->origin);
	struct madcore_target target = record->target;
	struct mad_redirect_entry *entry;
	union ib_gid gid;
	int ret;

	memcpy(gid.raw, record->origin.gid, sizeof(gid));
	target.pkey = target.pkey ?: IB_DEFAULT_PKEY_FULL;
	target.qkey = target.qkey ?: IB_QP1_QKEY;
	if (!mad_redirect_add_gid(cache, record->class, record->origin.lid, has_gid ? &gid : NULL,
				  &target))
		return -EDESTADDRREQ;
	entry = mad_redirect_entry_create(cache->qp->port, &target, has_gid ? &gid : NULL, 0);
	if (IS_ERR(entry))
		return PTR_ERR(entry);
	mad_redirect_cache_remove_key(cache, &key);
	ret = mad_redirect_cache_add(cache, &key, entry, true);
	mad_ah_put(&entry->ah);
	return ret;
}

/*
 * Adds a permanent entry, in place of any for the class and origin of @record. The target
 * needs a LID; its P_Key is 0xffff by default. Fails with -EINVAL or -ENOKEY and sets *@why,
 * with -ENOSPC if the cache is full of permanent entries, or with -ENOMEM.
 */
int mad_redirect_cache_pin(struct mad_redirect_cache *cache,
			   const struct mad_redirect_record *record, const char **why)
{
	int ret;

	*why = mad_redirect_record_validate(record, cache->qp->port->opa);
	if (*why)
		return -EINVAL;

	spin_lock_irq(&cache->qp->lock);
	ret = is_closed(cache) ? -ENODEV : __mad_redirect_cache_pin(cache, record);
	spin_unlock_irq(&cache->qp->lock);
	if (ret == -ENOKEY)
		*why = "the port does not have the target's P_Key";
	if (ret == -EDESTADDRREQ)
		*why = "the port needs a GRH, so the target needs a GID";
	return ret == -EDESTADDRREQ ? -EINVAL : ret;
}

/* Returns the number of entries removed. */
int mad_redirect_cache_flush(struct mad_redirect_cache *cache, bool permanent_too)
{
	struct mad_redirect_entry *entry;
	unsigned long cursor = 0;
	int ret, limit, removed = 0;

	spin_lock_irq(&cache->qp->lock);
	/* So that learning cannot keep the flush going for ever. */
	limit = 2 * cache->index.count;
	while (removed < limit && (entry = mad_redirect_cache_next(cache, &cursor)) &&
	       (permanent_too || !mad_redirect_entry_is_permanent(entry))) {
		mad_redirect_cache_remove(cache, entry);
		removed++;
		mad_redirect_cache_relax(cache);
	}
	ret = is_closed(cache) ? -ENODEV : removed;
	spin_unlock_irq(&cache->qp->lock);
	return ret;
}

/* After a change of the P_Key table, only permanent entries whose P_Key is still there stay. */
void mad_redirect_cache_check_pkeys(struct mad_redirect_cache *cache)
{
	struct mad_port *port = cache->qp->port;
	struct mad_redirect_entry *entry;
	unsigned long cursor = 0;

	mad_redirect_cache_flush(cache, false);
	spin_lock_irq(&cache->qp->lock);
	while ((entry = mad_redirect_cache_next(cache, &cursor))) {
		if (ib_find_cached_pkey(port->device, port->num, entry->ah.pkey,
					&entry->ah.to.pkey_index))
			mad_redirect_cache_remove(cache, entry);
		mad_redirect_cache_relax(cache);
	}
	spin_unlock_irq(&cache->qp->lock);
}

/* The cache's own life */

/* NULL without memory. */
struct mad_redirect_cache *mad_redirect_cache_create(struct mad_sa *sa)
{
	struct mad_redirect_cache *cache = kzalloc(sizeof(*cache), GFP_KERNEL);

	if (!cache || mad_htable_init(&cache->index, &sa->qp->lock)) {
		kfree(cache);
		return NULL;
	}
	cache->qp = sa->qp;
	cache->sa = sa;
	xa_init_flags(&cache->by_id, XA_FLAGS_ALLOC);
	mad_timer_init(&cache->ageing, mad_redirect_cache_age);
	return cache;
}

/* Gives the device back all AHs. The QP is closed, so no entry is added any more. */
void mad_redirect_cache_stop(struct mad_redirect_cache *cache)
{
	mad_redirect_cache_flush(cache, true);
}

/* @cache has been stopped, and so have the QP's timers. It may be NULL. */
void mad_redirect_cache_free(struct mad_redirect_cache *cache)
{
	if (!cache)
		return;
	xa_destroy(&cache->by_id);
	mad_htable_destroy(&cache->index);
	kfree(cache);
}
