// SPDX-License-Identifier: GPL-2.0-only
#include <linux/log2.h>
#include <linux/random.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "tid/table.h"

#define TABLE_MIN_SIZE		256U
#define TABLE_MAX_SIZE		0x1000000U
#define MOVES_PER_LOCK		256
/* Load comes in bursts, so a grown table is kept for a while. */
#define SHRINK_INTERVAL		(10 * HZ)

static struct tid_buckets *alloc_buckets(unsigned int size)
{
	struct tid_buckets *buckets = kvzalloc(struct_size(buckets, heads, size), GFP_KERNEL);

	if (buckets)
		buckets->shift = 32 - ilog2(size);
	return buckets;
}

static void move_entries(struct tid_table *table, struct tid_buckets *to)
{
	struct tid_buckets *from = table->buckets;
	unsigned int bucket = 0, steps = 0;
	struct tid_entry *entry;

	spin_lock_irq(table->lock);
	table->draining = from;
	table->buckets = to;
	while (bucket < tid_bucket_count(from)) {
		entry = hlist_entry_safe(from->heads[bucket].first, struct tid_entry, node);
		if (entry) {
			hlist_del(&entry->node);
			hlist_add_head(&entry->node, tid_bucket(to, entry->hash));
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

static void resize(struct work_struct *work)
{
	struct tid_table *table = container_of(work, struct tid_table, resize.work);
	struct tid_buckets *buckets;
	unsigned int size;

	spin_lock_irq(table->lock);
	size = roundup_pow_of_two(clamp(table->count, TABLE_MIN_SIZE, TABLE_MAX_SIZE));
	spin_unlock_irq(table->lock);

	/* Only this work changes ->buckets. Without memory, chains just get longer. */
	buckets = size != tid_bucket_count(table->buckets) ? alloc_buckets(size) : NULL;
	if (buckets)
		move_entries(table, buckets);

	spin_lock_irq(table->lock);
	if (size == tid_bucket_count(table->buckets) && size < TABLE_MAX_SIZE)
		table->grow_above = size;
	if (max(size, tid_bucket_count(table->buckets)) > TABLE_MIN_SIZE)
		queue_delayed_work(system_unbound_wq, &table->resize, SHRINK_INTERVAL);
	spin_unlock_irq(table->lock);
}

void tid_table_grow(struct tid_table *table)
{
	table->grow_above = UINT_MAX;
	mod_delayed_work(system_unbound_wq, &table->resize, 0);
}

int tid_table_init(struct tid_table *table, spinlock_t *lock)
{
	*table = (struct tid_table){
		.lock = lock,
		.grow_above = TABLE_MIN_SIZE,
		.multipliers = { get_random_u64() | 1, get_random_u64() | 1 },
	};
	INIT_DELAYED_WORK(&table->resize, resize);
	get_random_bytes(&table->key, sizeof(table->key));
	table->buckets = alloc_buckets(TABLE_MIN_SIZE);
	return table->buckets ? 0 : -ENOMEM;
}

void tid_table_destroy(struct tid_table *table)
{
	cancel_delayed_work_sync(&table->resize);
	WARN_ON(table->count);
	kvfree(table->buckets);
}
