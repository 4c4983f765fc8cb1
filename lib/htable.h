/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A hash table under its user's spinlock.
 *
 * This is not an rhashtable because posting a MAD may neither fail nor allocate
 * for the table's sake, and because any number of entries may share a key and
 * must still leave in O(1). The table resizes in the background, a few buckets
 * at a time.
 */
#ifndef MADCORE_LIB_HTABLE_H
#define MADCORE_LIB_HTABLE_H

#include <linux/list.h>
#include <linux/siphash.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>
#include <madcore/compat.h>

/*
 * A table may hold keys of two kinds. Setting this bit in the hash of one kind, and
 * clearing it in the other, keeps a lookup to its own.
 */
#define MAD_HASH_SECOND_KEY	1U

struct mad_hnode {
	struct hlist_node node;
	u32 hash;
};

struct mad_hbuckets {
	unsigned int shift;		/* a bucket goes by the top bits of the hash */
	struct hlist_head heads[];
};

struct mad_htable {
	spinlock_t *lock;		/* the user's; guards all but the secrets */
	struct mad_hbuckets *buckets;
	struct mad_hbuckets *draining;	/* the previous size, during a resize */
	unsigned int count;
	unsigned int grow_above;
	u64 multipliers[2];
	hsiphash_key_t key;
	struct delayed_work resize;
};

int mad_htable_init(struct mad_htable *table, spinlock_t *lock);
void mad_htable_destroy(struct mad_htable *table);
void mad_htable_grow(struct mad_htable *table);

/* For keys that peers choose. */
static inline u32 mad_htable_hash(const struct mad_htable *table, const void *key, size_t len)
{
	return hsiphash(key, len, &table->key);
}

/*
 * For keys that this host's clients choose: multiply-shift with secret multipliers.
 * The second round evens out runs of consecutive keys.
 */
static inline u32 mad_htable_quick_hash(const struct mad_htable *table, u64 key)
{
	key *= table->multipliers[0];
	return upper_32_bits((key ^ key >> 32) * table->multipliers[1]);
}

static inline void mad_hnode_init(struct mad_hnode *entry)
{
	entry->node.pprev = NULL;
}

static inline bool mad_hnode_hashed(const struct mad_hnode *entry)
{
	return !hlist_unhashed(&entry->node);
}

static inline unsigned int mad_hbuckets_count(const struct mad_hbuckets *buckets)
{
	return (U32_MAX >> buckets->shift) + 1;
}

static inline struct hlist_head *mad_hbucket(struct mad_hbuckets *buckets, u32 hash)
{
	return &buckets->heads[hash >> buckets->shift];
}

static inline void mad_htable_add(struct mad_htable *table, struct mad_hnode *entry,
				  u32 hash)
{
	lockdep_assert_held(table->lock);

	hlist_add_head(&entry->node, mad_hbucket(table->buckets, hash));
	entry->hash = hash;
	if (unlikely(++table->count > table->grow_above))
		mad_htable_grow(table);
}

/* Does nothing to an entry that is not in the table. */
static inline void mad_htable_del(struct mad_htable *table, struct mad_hnode *entry)
{
	lockdep_assert_held(table->lock);

	if (likely(mad_hnode_hashed(entry))) {
		__hlist_del(&entry->node);
		mad_hnode_init(entry);
		table->count--;
	}
}

typedef bool (*mad_hnode_match_fn)(const struct mad_hnode *entry, const void *key);

static inline struct mad_hnode *
mad_hbucket_find(struct mad_hbuckets *buckets, u32 hash, mad_hnode_match_fn match, const void *key)
{
	struct mad_hnode *entry;

	hlist_for_each_entry(entry, mad_hbucket(buckets, hash), node)
		if (entry->hash == hash && match(entry, key))
			return entry;
	return NULL;
}

/* Any of the entries that match. */
static inline struct mad_hnode *
mad_htable_find(struct mad_htable *table, u32 hash, mad_hnode_match_fn match, const void *key)
{
	struct mad_hnode *entry = mad_hbucket_find(table->buckets, hash, match, key);

	lockdep_assert_held(table->lock);

	if (!entry && unlikely(table->draining))
		entry = mad_hbucket_find(table->draining, hash, match, key);
	return entry;
}

#endif
