/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef UMAD_HEADROOM_H
#define UMAD_HEADROOM_H

#include <madcore/memcg.h>

bool umad_memcg_has_headroom(struct mem_cgroup *memcg, size_t size, gfp_t gfp);

#endif
