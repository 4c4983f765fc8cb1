// SPDX-License-Identifier: GPL-2.0-only
/*
 * A queue must not fill its cgroup to the brim. Nothing of it can be reclaimed, so the program's
 * next page fault would get it killed, and any node could bring that about with a flood.
 */
#include <linux/sizes.h>

#include "headroom.h"

#define MAX_HEADROOM_PAGES	(SZ_2M >> PAGE_SHIFT)

/* In pages: that of a cgroup at or above @memcg in which @size would not leave it free, or 0. */
static unsigned long umad_missing_headroom(struct mem_cgroup *memcg, size_t size)
{
#ifdef CONFIG_MEMCG
	unsigned long max, headroom;

	for (; memcg; memcg = parent_mem_cgroup(memcg)) {
		max = READ_ONCE(memcg->memory.max);
		headroom = min_t(unsigned long, max / 16, MAX_HEADROOM_PAGES);
		if (page_counter_read(&memcg->memory) + (size >> PAGE_SHIFT) + headroom > max)
			return headroom;
	}
#endif
	return 0;
}

/*
 * A cgroup that looks full may hold only page cache, and a module can reclaim that only by
 * allocating. Asking for twice the headroom spares the next MADs that.
 */
bool umad_memcg_has_headroom(struct mem_cgroup *memcg, size_t size, gfp_t gfp)
{
	unsigned long headroom = umad_missing_headroom(memcg, size);
	void *trial;

	if (likely(!headroom))
		return true;
	if (!gfpflags_allow_blocking(gfp))
		return false;
	trial = mad_memcg_alloc(memcg, size + (2 * headroom << PAGE_SHIFT), gfp);
	if (!trial)
		return false;
	kvfree(trial);
	return true;
}
