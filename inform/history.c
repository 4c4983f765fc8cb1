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

#include "inform/history.h"

struct sighting {
	struct hlist_node node;
	u64 digest;
	u64 expires;
};

struct inform_history {
	siphash_key_t key;
	unsigned int oldest;
	DECLARE_HASHTABLE(table, ilog2(INFORM_HISTORY_LENGTH));
	struct sighting ring[INFORM_HISTORY_LENGTH];
};

struct inform_history *inform_history_create(void)
{
	struct inform_history *history = kvzalloc(sizeof(*history), GFP_KERNEL);

	if (history)
		get_random_bytes(&history->key, sizeof(history->key));
	return history;
}

void inform_history_destroy(struct inform_history *history)
{
	kvfree(history);
}

void inform_history_clear(struct inform_history *history)
{
	unsigned int i;

	for (i = 0; i < INFORM_HISTORY_LENGTH; i++)
		hash_del(&history->ring[i].node);
}

/* Returns false if the Report is there already. */
bool inform_history_add(struct inform_history *history, u32 slid, __be64 tid,
			const struct madcore_notice *notice)
{
	u64 content = siphash(notice, sizeof(*notice), &history->key);
	u64 digest = siphash_3u64(slid, be64_to_cpu(tid), content, &history->key);
	u64 now = get_jiffies_64();
	struct sighting *sighting;

	hash_for_each_possible(history->table, sighting, node, digest)
		if (sighting->digest == digest && time_before64(now, sighting->expires))
			return false;

	sighting = &history->ring[history->oldest++ % INFORM_HISTORY_LENGTH];
	hash_del(&sighting->node);
	sighting->digest = digest;
	sighting->expires = now + INFORM_HISTORY_SECONDS * HZ;
	hash_add(history->table, &sighting->node, digest);
	return true;
}
