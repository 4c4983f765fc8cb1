/* SPDX-License-Identifier: GPL-2.0-only */
/* The AH of a write. Most programs talk to one LID at a time, so an agent keeps one. */
#ifndef UMAD_AH_CACHE_H
#define UMAD_AH_CACHE_H

#include <rdma/ib_mad.h>
#include <rdma/ib_user_mad.h>

/**
 * struct umad_ah_cache - the AH that an agent keeps
 * @lock: Guards changes to @ah and @key, and raising @users.
 * @ah: NULL until the first write without a GRH.
 * @key: Its LID, SL and path bits.
 * @users: The sends that have it. It is replaced only when there are none.
 */
struct umad_ah_cache {
	spinlock_t lock;	/* guards @ah and @key */
	struct ib_ah *ah;
	u32 key;
	atomic_t users;
};

struct ib_ah *umad_ah_get(struct umad_ah_cache *cache, struct ib_mad_agent *mad,
			  const struct ib_user_mad_hdr *hdr);
void umad_ah_put(struct umad_ah_cache *cache, struct ib_ah *ah);
void umad_ah_cache_clear(struct umad_ah_cache *cache);

#endif
