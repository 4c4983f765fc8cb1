// SPDX-License-Identifier: GPL-2.0-only
#include <linux/log2.h>
#include <linux/random.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "lib/htable.h"

#define TABLE_MIN_SIZE		256U
#define TABLE_MAX_SIZE		0x1000000U
#define MOVES_PER_LOCK		256
/* Load comes in bursts, so a grown table is kept for a while. */
#define SHRINK_INTERVAL		(10 * HZ)

static struct mad_hbuckets *mad_hbuckets_alloc(unsigned int size)
{
	struct mad_hbuckets *buckets = kvzalloc(struct_size(buckets, heads, size), GFP_KERNEL);

	if (buckets)
		buckets->shift = 32 - ilog2(size);
	return buckets;
}

static void mad_htable_rehash(struct mad_htable *table, struct mad_hbuckets *to)
{
	struct mad_hbuckets *from = table->buckets;
	unsigned int bucket = 0, steps = 0;
	struct mad_hnode *entry;

	spin_lock_irq(table->lock);
	table->draining = from;
	table->buckets = to;
	while (bucket < mad_hbuckets_count(from)) {
		entry = hlist_entry_safe(from->heads[bucket].first, struct mad_hnode, node);
		if (entry) {
			hlist_del(&entry->node);
			hlist_add_head(&entry->node, mad_hbucket(to, entry->hash));
		} else {
			bucket++;
		}
		if (++steps % MOVES_PER_LOCK == 0) {
			spin_unlock_irq(table->lock);
			cond_resched();
			spin_lock_irq(table->lock);
		}
	}
	table->draining = NULL;
	spin_unlock_irq(table->lock);
	kvfree(from);
}

static void mad_htable_resize(struct work_struct *work)
{
	struct mad_htable *table = container_of(work, struct mad_htable, resize.work);
	struct mad_hbuckets *buckets;
	unsigned int size;

	spin_lock_irq(table->lock);
	size = roundup_pow_of_two(clamp(table->count, TABLE_MIN_SIZE, TABLE_MAX_SIZE));
	spin_unlock_irq(table->lock);

	/* Only this work changes ->buckets. Without memory, chains just get longer. */
	buckets = size != mad_hbuckets_count(table->buckets) ? mad_hbuckets_alloc(size) : NULL;
	if (buckets)
		mad_htable_rehash(table, buckets);

	spin_lock_irq(table->lock);
	if (size == mad_hbuckets_count(table->buckets) && size < TABLE_MAX_SIZE)
		table->grow_above = size;
	if (max(size, mad_hbuckets_count(table->buckets)) > TABLE_MIN_SIZE)
		queue_delayed_work(system_dfl_wq, &table->resize, SHRINK_INTERVAL);
	spin_unlock_irq(table->lock);
}

void mad_htable_grow(struct mad_htable *table)
{
	table->grow_above = UINT_MAX;
	mod_delayed_work(system_dfl_wq, &table->resize, 0);
}

int mad_htable_init(struct mad_htable *table, spinlock_t *lock)
{
	*table = (struct mad_htable){
		.lock = lock,
		.grow_above = TABLE_MIN_SIZE,
		.multipliers = { get_random_u64() | 1, get_random_u64() | 1 },
	};
	INIT_DELAYED_WORK(&table->resize, mad_htable_resize);
	get_random_bytes(&table->key, sizeof(table->key));
	table->buckets = mad_hbuckets_alloc(TABLE_MIN_SIZE);
	return table->buckets ? 0 : -ENOMEM;
}

void mad_htable_destroy(struct mad_htable *table)
{
	cancel_delayed_work_sync(&table->resize);
	WARN_ON(table->count);
	kvfree(table->buckets);
}
