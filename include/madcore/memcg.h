/* SPDX-License-Identifier: GPL-2.0-only */
/* Charging a program's memory cgroup for what the layer holds on its behalf. */
#ifndef MADCORE_MEMCG_H
#define MADCORE_MEMCG_H

#include <linux/memcontrol.h>
#include <madcore/compat.h>

/* A full cgroup is reclaimed, and if that is not enough the allocation fails: nobody is killed. */
#define MAD_GFP_CHARGED		(GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)
/* For a cgroup that has just been found full, where reclaim would only cost time. */
#define MAD_GFP_CHARGED_NOWAIT	(GFP_NOWAIT | __GFP_ACCOUNT | __GFP_NOWARN)

/* The current process's, for mem_cgroup_put(). NULL is nobody's. */
static inline struct mem_cgroup *mad_memcg_get(void)
{
	return get_mem_cgroup_from_mm(current->mm);
}

/* As kvmalloc(), from a work item. */
static inline void *mad_memcg_alloc(struct mem_cgroup *memcg, size_t size, gfp_t gfp)
{
	struct mem_cgroup *old = compat_set_active_memcg(memcg);
	void *memory = kvmalloc(size, gfp);

	compat_set_active_memcg(old);
	return memory;
}

#endif
