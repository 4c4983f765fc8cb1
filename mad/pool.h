/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A slab cache with a few free objects kept at hand on each CPU.
 *
 * A MAD's buffers are freed and needed again in bursts of a few dozen, which cross
 * slabs and so miss SLUB's fast path. Under KASAN nothing is kept, so that it sees
 * every free.
 */
#ifndef MADCORE_MAD_POOL_H
#define MADCORE_MAD_POOL_H

#include <linux/irqflags.h>
#include <linux/percpu.h>
#include <linux/slab.h>

#define MAD_SHELF_SIZE	64
#define MAD_POOLS_KEEP	(!IS_ENABLED(CONFIG_KASAN))

/* Under disabled interrupts. */
struct mad_shelf {
	unsigned long count;
	void *objects[MAD_SHELF_SIZE];
};

struct mad_pool {
	struct kmem_cache *cache;
	struct mad_shelf __percpu *shelves;
};

int mad_pool_init(struct mad_pool *pool, struct kmem_cache *cache);
void mad_pool_destroy(struct mad_pool *pool);
unsigned int mad_pool_alloc_many(struct mad_pool *pool, gfp_t gfp, void **objects,
				 unsigned int count);
void mad_pool_free_many(struct mad_pool *pool, void **objects, unsigned int count);

static __always_inline void *mad_pool_alloc(struct mad_pool *pool, gfp_t gfp)
{
	struct mad_shelf *shelf;
	unsigned long flags;
	void *object = NULL;

	local_irq_save(flags);
	shelf = this_cpu_ptr(pool->shelves);
	if (MAD_POOLS_KEEP && likely(shelf->count))
		object = shelf->objects[--shelf->count];
	local_irq_restore(flags);
	return likely(object) ? object : kmem_cache_alloc(pool->cache, gfp);
}

static __always_inline void mad_pool_free(struct mad_pool *pool, void *object)
{
	struct mad_shelf *shelf;
	unsigned long flags;

	local_irq_save(flags);
	shelf = this_cpu_ptr(pool->shelves);
	if (MAD_POOLS_KEEP && likely(shelf->count < MAD_SHELF_SIZE)) {
		shelf->objects[shelf->count++] = object;
		local_irq_restore(flags);
		return;
	}
	local_irq_restore(flags);
	kmem_cache_free(pool->cache, object);
}

#endif
