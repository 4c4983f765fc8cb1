// SPDX-License-Identifier: GPL-2.0-only
#include <linux/log2.h>
#include <linux/random.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "tid/table.h"

#define TABLE_MIN_BITS		8
#define TABLE_MAX_BITS		24
#define MOVES_PER_LOCK		256
/* Load comes in bursts, so a grown table is kept for a while. */
#define SHRINK_INTERVAL		(10 * HZ)

static struct tid_buckets *alloc_buckets(unsigned int bits)
{
	struct tid_buckets *buckets;
	unsigned int i;

	buckets = kvmalloc(struct_size(buckets, heads, BIT(bits)), GFP_KERNEL);
	if (!buckets)
		return NULL;
	buckets->bits = bits;
	for (i = 0; i < BIT(bits); i++)
		INIT_LIST_HEAD(&buckets->heads[i]);
	return buckets;
}

/* Moving the newest entry first, each to the front, keeps equal keys in order. */
static void move_entries(struct tid_table *table, struct tid_buckets *to)
{
	struct tid_buckets *from = table->buckets;
	unsigned int bucket = 0, steps = 0;
	struct tid_entry *entry;

	spin_lock_irq(table->lock);
	table->draining = from;
	table->buckets = to;
	while (bucket < BIT(from->bits)) {
		if (list_empty(&from->heads[bucket])) {
			bucket++;
		} else {
			entry = list_last_entry(&from->heads[bucket], struct tid_entry, link);
			list_move(&entry->link, tid_bucket(to, entry->hash));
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
	unsigned int bits;

	spin_lock_irq(table->lock);
	bits = clamp(fls(table->count), TABLE_MIN_BITS, TABLE_MAX_BITS);
	spin_unlock_irq(table->lock);

	/* Only this work changes ->buckets. Without memory, chains just get longer. */
	buckets = bits != table->buckets->bits ? alloc_buckets(bits) : NULL;
	if (buckets)
		move_entries(table, buckets);

	spin_lock_irq(table->lock);
	table->growing = bits != table->buckets->bits || bits == TABLE_MAX_BITS;
	if (table->growing || bits > TABLE_MIN_BITS)
		queue_delayed_work(system_highpri_wq, &table->resize, SHRINK_INTERVAL);
	spin_unlock_irq(table->lock);
}

void tid_table_add(struct tid_table *table, struct tid_entry *entry, u32 hash)
{
	lockdep_assert_held(table->lock);

	entry->hash = hash;
	list_add_tail(&entry->link, tid_bucket(table->buckets, hash));
	if (unlikely(++table->count > BIT(table->buckets->bits)) && !table->growing) {
		table->growing = true;
		mod_delayed_work(system_highpri_wq, &table->resize, 0);
	}
}

int tid_table_init(struct tid_table *table, spinlock_t *lock)
{
	*table = (struct tid_table){ .lock = lock };
	INIT_DELAYED_WORK(&table->resize, resize);
	get_random_bytes(&table->key, sizeof(table->key));
	table->buckets = alloc_buckets(TABLE_MIN_BITS);
	return table->buckets ? 0 : -ENOMEM;
}

void tid_table_destroy(struct tid_table *table)
{
	cancel_delayed_work_sync(&table->resize);
	WARN_ON(table->count);
	kvfree(table->buckets);
}
