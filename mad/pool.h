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

#include <linux/percpu.h>
#include <linux/preempt.h>
#include <linux/slab.h>

#define MAD_SHELF_SIZE	64

/* Only for tasks, with preemption off. Interrupts go to the slab. */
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

static __always_inline bool mad_pool_uses_shelf(void)
{
	return !IS_ENABLED(CONFIG_KASAN) && likely(in_task());
}

/* An object that is at hand, or NULL. */
static __always_inline void *mad_pool_take(struct mad_pool *pool)
{
	struct mad_shelf *shelf;
	void *object = NULL;

	if (!mad_pool_uses_shelf())
		return NULL;
	shelf = get_cpu_ptr(pool->shelves);
	if (likely(shelf->count))
		object = shelf->objects[--shelf->count];
	put_cpu_ptr(pool->shelves);
	return object;
}

static inline void *mad_pool_alloc(struct mad_pool *pool, gfp_t gfp)
{
	return mad_pool_take(pool) ?: kmem_cache_alloc(pool->cache, gfp);
}

/* Returns false if there is no room at hand. */
static __always_inline bool mad_pool_keep(struct mad_pool *pool, void *object)
{
	struct mad_shelf *shelf;

	if (!mad_pool_uses_shelf())
		return false;
	shelf = get_cpu_ptr(pool->shelves);
	if (unlikely(shelf->count == MAD_SHELF_SIZE)) {
		put_cpu_ptr(pool->shelves);
		return false;
	}
	shelf->objects[shelf->count++] = object;
	put_cpu_ptr(pool->shelves);
	return true;
}

static __always_inline void mad_pool_free(struct mad_pool *pool, void *object)
{
	if (!mad_pool_keep(pool, object))
		kmem_cache_free(pool->cache, object);
}

#endif
