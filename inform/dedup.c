// SPDX-License-Identifier: GPL-2.0-only
/*
 * A Report is remembered as a keyed 64-bit digest, so a sender can neither crowd
 * one bucket nor aim for a collision, and one by chance has odds of 2^-52.
 *
 * The digest covers the Notice too. A restarted OpenSM uses the same TIDs again,
 * and its first Reports may come before the port has learnt of the restart.
 */
#include <linux/hashtable.h>
#include <linux/jiffies.h>
#include <linux/random.h>
#include <linux/siphash.h>
#include <linux/slab.h>
#include <madcore/compat.h>

#include "inform/dedup.h"

struct inform_dedup_entry {
	struct hlist_node node;
	u64 digest;
	u64 expires;
};

struct inform_dedup {
	siphash_key_t key;
	unsigned int oldest;
	DECLARE_HASHTABLE(table, ilog2(INFORM_DEDUP_LENGTH));
	struct inform_dedup_entry ring[INFORM_DEDUP_LENGTH];
};

struct inform_dedup *inform_dedup_create(void)
{
	struct inform_dedup *dedup = kvzalloc(sizeof(*dedup), GFP_KERNEL);

	if (dedup)
		get_random_bytes(&dedup->key, sizeof(dedup->key));
	return dedup;
}

void inform_dedup_destroy(struct inform_dedup *dedup)
{
	kvfree(dedup);
}

void inform_dedup_clear(struct inform_dedup *dedup)
{
	unsigned int i;

	for (i = 0; i < INFORM_DEDUP_LENGTH; i++)
		hash_del(&dedup->ring[i].node);
}

/* Returns false if the Report is there already. */
bool inform_dedup_add(struct inform_dedup *dedup, u32 slid, __be64 tid,
		      const struct madcore_notice *notice)
{
	u64 content = siphash(notice, sizeof(*notice), &dedup->key);
	u64 digest = siphash_3u64(slid, be64_to_cpu(tid), content, &dedup->key);
	u64 now = get_jiffies_64();
	struct inform_dedup_entry *entry;

	hash_for_each_possible(dedup->table, entry, node, digest)
		if (entry->digest == digest && time_before64(now, entry->expires))
			return false;

	entry = &dedup->ring[dedup->oldest++ % INFORM_DEDUP_LENGTH];
	hash_del(&entry->node);
	entry->digest = digest;
	entry->expires = now + INFORM_DEDUP_SECONDS * HZ;
	hash_add(dedup->table, &entry->node, digest);
	return true;
}
