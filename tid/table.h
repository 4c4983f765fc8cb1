/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A hash table for what is pending under a TID.
 *
 * This is not an rhashtable because posting a MAD may neither fail nor allocate
 * for the table's sake, and because any number of entries may share a key and
 * must still leave in O(1). The table resizes in the background, a few buckets
 * at a time.
 */
#ifndef MADCORE_TID_TABLE_H
#define MADCORE_TID_TABLE_H

#include <linux/list.h>
#include <linux/siphash.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

/*
 * A table may hold keys of two kinds. Setting this bit in the hash of one kind, and
 * clearing it in the other, keeps a lookup to its own.
 */
#define TID_SECOND_KEY	1U

struct tid_entry {
	struct hlist_node node;
	u32 hash;
};

struct tid_buckets {
	unsigned int shift;		/* a bucket goes by the top bits of the hash */
	struct hlist_head heads[];
};

struct tid_table {
	spinlock_t *lock;		/* the user's; guards all but the secrets */
	struct tid_buckets *buckets;
	struct tid_buckets *draining;	/* the previous size, during a resize */
	unsigned int count;
	unsigned int grow_above;
	u64 multipliers[2];
	hsiphash_key_t key;
	struct delayed_work resize;
};

int tid_table_init(struct tid_table *table, spinlock_t *lock);
void tid_table_destroy(struct tid_table *table);
void tid_table_grow(struct tid_table *table);

/* For keys that peers choose. */
static inline u32 tid_table_hash(const struct tid_table *table, const void *key, size_t len)
{
	return hsiphash(key, len, &table->key);
}

/*
 * For keys that this host's clients choose: multiply-shift with secret multipliers.
 * The second round evens out runs of consecutive keys.
 */
static inline u32 tid_table_quick_hash(const struct tid_table *table, u64 key)
{
	key *= table->multipliers[0];
	return upper_32_bits((key ^ key >> 32) * table->multipliers[1]);
}

static inline void tid_entry_init(struct tid_entry *entry)
{
	entry->node.pprev = NULL;
}

static inline bool tid_entry_listed(const struct tid_entry *entry)
{
	return !hlist_unhashed(&entry->node);
}

static inline unsigned int tid_bucket_count(const struct tid_buckets *buckets)
{
	return (U32_MAX >> buckets->shift) + 1;
}

static inline struct hlist_head *tid_bucket(struct tid_buckets *buckets, u32 hash)
{
	return &buckets->heads[hash >> buckets->shift];
}

static __always_inline void tid_table_add(struct tid_table *table, struct tid_entry *entry,
					  u32 hash)
{
	lockdep_assert_held(table->lock);

	hlist_add_head(&entry->node, tid_bucket(table->buckets, hash));
	entry->hash = hash;
	if (unlikely(++table->count > table->grow_above))
		tid_table_grow(table);
}

/* Does nothing to an entry that is not in the table. */
static __always_inline void tid_table_del(struct tid_table *table, struct tid_entry *entry)
{
	lockdep_assert_held(table->lock);

	if (likely(tid_entry_listed(entry))) {
		__hlist_del(&entry->node);
		tid_entry_init(entry);
		table->count--;
	}
}

typedef bool (*tid_match_fn)(const struct tid_entry *entry, const void *key);

static __always_inline struct tid_entry *
tid_bucket_find(struct tid_buckets *buckets, u32 hash, tid_match_fn match, const void *key)
{
	struct tid_entry *entry;

	hlist_for_each_entry(entry, tid_bucket(buckets, hash), node)
		if (entry->hash == hash && match(entry, key))
			return entry;
	return NULL;
}

/* Any of the entries that match. */
static __always_inline struct tid_entry *
tid_table_find(struct tid_table *table, u32 hash, tid_match_fn match, const void *key)
{
	struct tid_entry *entry = tid_bucket_find(table->buckets, hash, match, key);

	lockdep_assert_held(table->lock);

	if (!entry && unlikely(table->draining))
		entry = tid_bucket_find(table->draining, hash, match, key);
	return entry;
}

#endif
