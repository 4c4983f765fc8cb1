// SPDX-License-Identifier: GPL-2.0-only
/* An entry is stale at once, by its age or its generation, and a timer frees it later. */
#include <linux/slab.h>

#include "mad/wire.h"
#include "sa/path_cache.h"

#define SWEEP_MS	1000
#define FREED_PER_LOCK	256

struct mad_sa_path_entry {
	struct mad_hnode by_digest;
	struct mad_hnode by_dlid;
	unsigned long id;		/* in by_age */
	u64 digest;
	u64 generation;
	u64 added;			/* in jiffies */
	u64 hits;
	struct mad_recv *answer;
	struct mad_sa_path_key key;
};

static const struct mad_path_record *record_of(const struct mad_sa_path_entry *entry)
{
	return mad_recv_mad(entry->answer) + IB_MGMT_SA_HDR;
}

/* In jiffies; 0 if it is stale. */
static u64 time_left(const struct mad_sa_path_cache *cache, const struct mad_sa_path_entry *entry)
{
	u64 age = mad_timers_now(&cache->qp->timers) - entry->added;
	u64 limit = (u64)mad_port_param(cache->qp->port, PATH_AGE_S) * HZ;

	if (entry->generation != cache->generation ||
	    !mad_port_param(cache->qp->port, CACHE_PATHS))
		return 0;
	return limit - min(age, limit);
}

static void mad_sa_path_cache_remove(struct mad_sa_path_cache *cache,
				     struct mad_sa_path_entry *entry)
{
	mad_htable_del(&cache->index, &entry->by_digest);
	mad_htable_del(&cache->index, &entry->by_dlid);
	xa_erase(&cache->by_age, entry->id);
	cache->count--;
	cache->current_count -= entry->generation == cache->generation;
	mad_recv_free(entry->answer);
	kfree(entry);
}

/* Frees stale entries, and the oldest of more than @limit. Returns false if it has more to do. */
static bool mad_sa_path_cache_trim(struct mad_sa_path_cache *cache, unsigned int limit)
{
	unsigned int budget = FREED_PER_LOCK;
	struct mad_sa_path_entry *entry;
	unsigned long id;

	xa_for_each(&cache->by_age, id, entry) {
		if (cache->count <= limit && time_left(cache, entry))
			break;
		if (!budget--)
			return false;
		mad_sa_path_cache_remove(cache, entry);
	}
	return true;
}

static void mad_sa_path_cache_sweep(struct mad_timer *timer)
{
	struct mad_sa_path_cache *cache = container_of(timer, struct mad_sa_path_cache, sweep);
	bool done = mad_sa_path_cache_trim(cache, mad_port_param(cache->qp->port, MAX_PATHS));

	if (cache->count)
		mad_timer_arm(&cache->qp->timers, timer, done ? SWEEP_MS : 0);
}

static u32 hash_digest(const struct mad_sa_path_cache *cache, u64 digest)
{
	return mad_htable_quick_hash(&cache->index, digest) & ~MAD_HASH_SECOND_KEY;
}

static u32 hash_dlid(const struct mad_sa_path_cache *cache, u32 dlid)
{
	return mad_htable_hash(&cache->index, &dlid, sizeof(dlid)) | MAD_HASH_SECOND_KEY;
}

static bool has_digest(const struct mad_hnode *node, const void *digest)
{
	return container_of(node, struct mad_sa_path_entry, by_digest)->digest == *(u64 *)digest;
}

static struct mad_sa_path_entry *entry_by_dlid(const struct mad_hnode *node)
{
	return container_of(node, struct mad_sa_path_entry, by_dlid);
}

static bool has_dlid(const struct mad_hnode *node, const void *dlid)
{
	return be16_to_cpu(record_of(entry_by_dlid(node))->dlid) == *(const u32 *)dlid;
}

static struct mad_sa_path_entry *entry_with(struct mad_sa_path_cache *cache, u64 digest)
{
	struct mad_hnode *node =
		mad_htable_find(&cache->index, hash_digest(cache, digest), has_digest, &digest);

	return node ? container_of(node, struct mad_sa_path_entry, by_digest) : NULL;
}

/* The answer, which lasts while the lock is held, or NULL. */
const struct mad_recv *mad_sa_path_cache_find(struct mad_sa_path_cache *cache, u64 digest,
					      const struct mad_sa_path_key *key)
{
	struct mad_sa_path_entry *entry = entry_with(cache, digest);

	if (!entry || !time_left(cache, entry) || !mad_sa_path_keys_equal(&entry->key, key))
		return NULL;
	entry->hits++;
	return entry->answer;
}

/* Keeps a copy of @answer, a path that was asked for in this generation, if there is memory. */
void mad_sa_path_cache_add(struct mad_sa_path_cache *cache, u64 digest,
			   const struct mad_sa_path_key *key, const struct mad_recv *answer)
{
	struct mad_sa_path_entry *entry = entry_with(cache, digest);
	struct mad_qp *qp = cache->qp;

	if (entry)
		mad_sa_path_cache_remove(cache, entry);
	mad_sa_path_cache_trim(cache, mad_port_param(qp->port, MAX_PATHS) - 1);

	entry = kzalloc(sizeof(*entry), GFP_NOWAIT | __GFP_NOWARN);
	if (!entry)
		return;
	entry->id = cache->next_id++;
	entry->answer = mad_recv_copy(qp->port, answer, IB_MGMT_MAD_SIZE);
	if (!entry->answer ||
	    xa_insert(&cache->by_age, entry->id, entry, GFP_NOWAIT | __GFP_NOWARN)) {
		if (entry->answer)
			mad_recv_free(entry->answer);
		kfree(entry);
		return;
	}
	entry->key = *key;
	entry->digest = digest;
	entry->generation = cache->generation;
	entry->added = mad_timers_now(&qp->timers);
	mad_htable_add(&cache->index, &entry->by_digest, hash_digest(cache, digest));
	mad_htable_add(&cache->index, &entry->by_dlid,
		       hash_dlid(cache, be16_to_cpu(record_of(entry)->dlid)));
	cache->count++;
	cache->current_count++;
	if (!mad_timer_armed(&cache->sweep))
		mad_timer_arm(&qp->timers, &cache->sweep, SWEEP_MS);
}

/* Drops every path to @dlid. */
void mad_sa_path_cache_forget(struct mad_sa_path_cache *cache, u32 dlid)
{
	struct mad_hnode *node;

	while ((node = mad_htable_find(&cache->index, hash_dlid(cache, dlid), has_dlid, &dlid)))
		mad_sa_path_cache_remove(cache, entry_by_dlid(node));
}

/* No later query gets the answer to an earlier one, kept or to come. Returns how many were kept. */
unsigned int mad_sa_path_cache_flush(struct mad_sa_path_cache *cache)
{
	unsigned int count;

	spin_lock_irq(&cache->qp->lock);
	count = cache->current_count;
	cache->current_count = 0;
	cache->generation++;
	spin_unlock_irq(&cache->qp->lock);
	return count;
}

/* Reads the first entry from *@cursor on, which starts at 0, and moves that past it. */
bool mad_sa_path_cache_read(struct mad_sa_path_cache *cache, unsigned long *cursor,
			    struct mad_sa_path_info *info)
{
	struct mad_sa_path_entry *entry;
	u64 left;

	do {
		cond_resched();
		spin_lock_irq(&cache->qp->lock);
		entry = xa_find(&cache->by_age, cursor, ULONG_MAX, XA_PRESENT);
		left = entry ? time_left(cache, entry) : 0;
		if (left) {
			memcpy(info->record, record_of(entry), sizeof(info->record));
			info->hits = entry->hits;
			info->expires_ms = jiffies_to_msecs(left);
		}
		spin_unlock_irq(&cache->qp->lock);
		++*cursor;
	} while (entry && !left);
	return left;
}

/* @cache is zeroed. */
int mad_sa_path_cache_init(struct mad_sa_path_cache *cache, struct mad_qp *qp)
{
	cache->qp = qp;
	xa_init_flags(&cache->by_age, XA_FLAGS_LOCK_IRQ);
	mad_timer_init(&cache->sweep, mad_sa_path_cache_sweep);
	return mad_htable_init(&cache->index, &qp->lock);
}

/* Empties the cache. The QP is closed, so nothing is added any more. */
void mad_sa_path_cache_stop(struct mad_sa_path_cache *cache)
{
	bool done;

	do {
		cond_resched();
		spin_lock_irq(&cache->qp->lock);
		done = mad_sa_path_cache_trim(cache, 0);
		mad_timer_disarm(&cache->sweep);
		spin_unlock_irq(&cache->qp->lock);
	} while (!done);
}

/* It has been stopped. */
void mad_sa_path_cache_destroy(struct mad_sa_path_cache *cache)
{
	mad_htable_destroy(&cache->index);
}
