/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A hash table for what is pending under a TID.
 *
 * This is not an rhashtable because posting a MAD may neither fail nor allocate
 * for the table's sake, and because any number of entries may share a key and
 * must still leave in O(1). The table resizes in the background, a few buckets
 * at a time. Equal keys are found oldest first.
 */
#ifndef MADCORE_TID_TABLE_H
#define MADCORE_TID_TABLE_H

#include <linux/list.h>
#include <linux/siphash.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

/*
 * An object that is filed under two keys has two entries. Setting this bit in
 * the hash of one kind, and clearing it in the other, keeps a lookup to its own.
 */
#define TID_SECOND_KEY	1U

struct tid_entry {
	struct list_head link;
	u32 hash;
};

struct tid_buckets {
	unsigned int bits;
	struct list_head heads[];
};

struct tid_table {
	spinlock_t *lock;		/* the user's; guards all but @key */
	struct tid_buckets *buckets;
	struct tid_buckets *draining;	/* the previous size, during a resize */
	unsigned int count;
	bool growing;
	struct delayed_work resize;
	hsiphash_key_t key;
};

int tid_table_init(struct tid_table *table, spinlock_t *lock);
void tid_table_destroy(struct tid_table *table);
void tid_table_add(struct tid_table *table, struct tid_entry *entry, u32 hash);

/* Keyed with a secret, since peers choose some of what is hashed. */
static inline u32 tid_table_hash(const struct tid_table *table, const void *key, size_t len)
{
	return hsiphash(key, len, &table->key);
}

static inline void tid_entry_init(struct tid_entry *entry)
{
	INIT_LIST_HEAD(&entry->link);
}

static inline bool tid_entry_listed(const struct tid_entry *entry)
{
	return !list_empty(&entry->link);
}

/* Does nothing to an entry that is not in the table. */
static inline void tid_table_del(struct tid_table *table, struct tid_entry *entry)
{
	lockdep_assert_held(table->lock);

	if (tid_entry_listed(entry)) {
		list_del_init(&entry->link);
		table->count--;
	}
}

static inline struct list_head *tid_bucket(struct tid_buckets *buckets, u32 hash)
{
	return &buckets->heads[hash >> (32 - buckets->bits)];
}

typedef bool (*tid_match_fn)(const struct tid_entry *entry, const void *key);

static __always_inline struct tid_entry *
tid_bucket_find(struct tid_buckets *buckets, u32 hash, tid_match_fn match, const void *key)
{
	struct tid_entry *entry;

	list_for_each_entry(entry, tid_bucket(buckets, hash), link)
		if (entry->hash == hash && match(entry, key))
			return entry;
	return NULL;
}

static __always_inline struct tid_entry *
tid_table_find(struct tid_table *table, u32 hash, tid_match_fn match, const void *key)
{
	struct tid_entry *entry = NULL;

	lockdep_assert_held(table->lock);

	if (unlikely(table->draining))
		entry = tid_bucket_find(table->draining, hash, match, key);
	return entry ?: tid_bucket_find(table->buckets, hash, match, key);
}

#endif
