// SPDX-License-Identifier: GPL-2.0-only
#include <linux/minmax.h>

#include "mad/pool.h"

/* For process context. Returns how many it got. */
unsigned int mad_pool_alloc_many(struct mad_pool *pool, gfp_t gfp, void **objects,
				 unsigned int count)
{
	struct mad_shelf *shelf;
	unsigned int kept;

	shelf = get_cpu_ptr(pool->shelves);
	kept = min_t(unsigned int, count, shelf->count);
	shelf->count -= kept;
	memcpy(objects, shelf->objects + shelf->count, kept * sizeof(*objects));
	put_cpu_ptr(pool->shelves);

	if (kept == count)
		return count;
	return kept + kmem_cache_alloc_bulk(pool->cache, gfp, count - kept, objects + kept);
}

/* Takes over @cache, which may be NULL. mad_pool_destroy() is due in any case. */
int mad_pool_init(struct mad_pool *pool, struct kmem_cache *cache)
{
	pool->cache = cache;
	pool->shelves = alloc_percpu(struct mad_shelf);
	return cache && pool->shelves ? 0 : -ENOMEM;
}

void mad_pool_destroy(struct mad_pool *pool)
{
	struct mad_shelf *shelf;
	unsigned int cpu;

	if (pool->shelves) {
		for_each_possible_cpu(cpu) {
			shelf = per_cpu_ptr(pool->shelves, cpu);
			while (shelf->count)
				kmem_cache_free(pool->cache, shelf->objects[--shelf->count]);
		}
	}
	free_percpu(pool->shelves);
	kmem_cache_destroy(pool->cache);
}
