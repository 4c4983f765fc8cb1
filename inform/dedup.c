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
#include "inform/filter.h"

struct inform_dedup_entry {
	struct hlist_node node;
	u64 digest;
	u64 expires;
	u32 tid;			/* of a subject's newest Report */
};

/* The latest digests, of which the oldest makes way. */
struct inform_ring {
	unsigned int oldest;
	DECLARE_HASHTABLE(table, ilog2(INFORM_DEDUP_LENGTH));
	struct inform_dedup_entry entries[INFORM_DEDUP_LENGTH];
};

struct inform_dedup {
	siphash_key_t key;
	struct inform_ring reports;
	struct inform_ring subjects;
};

static struct inform_dedup_entry *inform_ring_find(struct inform_ring *ring, u64 digest)
{
	struct inform_dedup_entry *entry;

	hash_for_each_possible(ring->table, entry, node, digest)
		if (entry->digest == digest && time_is_after_jiffies64(entry->expires))
			return entry;
	return NULL;
}

static struct inform_dedup_entry *inform_ring_add(struct inform_ring *ring, u64 digest)
{
	struct inform_dedup_entry *entry = &ring->entries[ring->oldest++ % INFORM_DEDUP_LENGTH];

	hash_del(&entry->node);
	entry->digest = digest;
	entry->expires = get_jiffies_64() + INFORM_DEDUP_SECONDS * HZ;
	hash_add(ring->table, &entry->node, digest);
	return entry;
}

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

/* The subjects stay: it is after an interruption that Reports are overtaken. */
void inform_dedup_clear(struct inform_dedup *dedup)
{
	unsigned int i;

	for (i = 0; i < INFORM_DEDUP_LENGTH; i++)
		hash_del(&dedup->reports.entries[i].node);
}

/* Returns false if the Report is there already. */
bool inform_dedup_add(struct inform_dedup *dedup, u32 slid, __be64 tid,
		      const struct madcore_notice *notice)
{
	u64 content = siphash(notice, sizeof(*notice), &dedup->key);
	u64 digest = siphash_3u64(slid, be64_to_cpu(tid), content, &dedup->key);

	return !inform_ring_find(&dedup->reports, digest) &&
	       inform_ring_add(&dedup->reports, digest);
}

/*
 * Whether a new Report is about a port or a group on which the same SA has sent a later one.
 * An SA counts the lower half of its TIDs up, and the upper half tells it from another.
 */
bool inform_dedup_is_overtaken(struct inform_dedup *dedup, __be64 wire_tid,
			       const struct madcore_notice *notice)
{
	const u8 *subject = &notice->details[MADCORE_NOTICE_SUBJECT];
	u64 digest, tid = be64_to_cpu(wire_tid);
	struct inform_dedup_entry *newest;

	if (!inform_notice_is_generic(notice) ||
	    !inform_trap_has_subject(be16_to_cpu(notice->number)))
		return false;
	digest = siphash_3u64(get_unaligned_be64(subject), get_unaligned_be64(subject + 8),
			      upper_32_bits(tid), &dedup->key);
	newest = inform_ring_find(&dedup->subjects, digest);
	if (newest && (s32)(lower_32_bits(tid) - newest->tid) < 0)
		return true;
	if (newest)
		hash_del(&newest->node);
	inform_ring_add(&dedup->subjects, digest)->tid = lower_32_bits(tid);
	return false;
}
