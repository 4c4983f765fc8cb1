/* SPDX-License-Identifier: GPL-2.0-only */
/* The redirects that a port remembers, under the lock of its QP1. */
#ifndef MADCORE_REDIRECT_CACHE_H
#define MADCORE_REDIRECT_CACHE_H

#include <linux/xarray.h>

#include "mad/address.h"
#include "mad/qp.h"
#include "redirect/admin.h"
#include "sa/sa.h"

#define REDIRECT_FIRST_PERMANENT	(S32_MAX + 1U)

struct redirect_key {
	u64 peer;
	u32 lid;
	u32 qpn;
	u32 service;		/* the OUI above the class */
} __packed __aligned(4);

/*
 * A target, with its AH ready. The cache holds a reference, and so does each send
 * on its way there.
 */
struct redirect_entry {
	struct mad_address address;
	struct tid_entry by_key;
	struct redirect_key key;
	u32 id;
	u32 learnt_at;		/* jiffies */
	u32 hits;
	union ib_gid origin_gid[];	/* one, if the key stands for a GID */
};

struct redirect_cache {
	struct mad_qp *qp;
	struct tid_table index;
	/* IDs go round in the order of learning. Permanent entries have the upper half. */
	struct xarray by_id;
	u32 next_id;
	u32 oldest_id;		/* no learnt entry is older */
	struct mad_timer ageing;
	unsigned int of_class[U8_MAX + 1];	/* so that other classes need not look */
};

int redirect_cache_create(struct mad_qp *qp);
void redirect_cache_destroy(struct mad_qp *qp);

struct redirect_entry *redirect_entry_create(struct mad_port *port,
					     const struct madcore_target *target,
					     const union ib_gid *origin_gid, u8 path_bits);
struct madcore_target redirect_entry_target(const struct redirect_entry *entry);
struct redirect_record redirect_entry_record(const struct redirect_cache *cache,
					     const struct redirect_entry *entry);

int redirect_cache_add(struct redirect_cache *cache, const struct redirect_key *key,
		       struct redirect_entry *entry, bool permanent);
void redirect_cache_remove(struct redirect_cache *cache, struct redirect_entry *entry);
struct redirect_entry *redirect_cache_next(struct redirect_cache *cache, unsigned long *cursor);

static inline struct redirect_entry *redirect_entry_of(struct mad_address *address)
{
	return container_of(address, struct redirect_entry, address);
}

static inline u32 redirect_key_service(u8 class, u32 oui)
{
	return oui << 8 | class;
}

/* Clients reach the SA with a GRH or without, and it is to have one entry. */
static inline struct redirect_key redirect_key_of(const struct redirect_cache *cache, u8 class,
						  u32 oui, const struct mad_destination *to,
						  u32 qpn)
{
	return (struct redirect_key){
		.peer = mad_sa_is_at(cache->qp->sa, class, to->lid, qpn) ? to->lid : to->peer,
		.lid = to->lid,
		.qpn = qpn,
		.service = redirect_key_service(class, oui),
	};
}

static inline bool redirect_entry_is_permanent(const struct redirect_entry *entry)
{
	return entry->id >= REDIRECT_FIRST_PERMANENT;
}

/* In jiffies; 0 once a learnt entry is too old. */
static inline u32 redirect_time_left(const struct redirect_cache *cache,
				     const struct redirect_entry *entry)
{
	u32 age = (u32)mad_timers_now(&cache->qp->timers) - entry->learnt_at;
	u32 limit = mad_setting(cache->qp->port, REDIRECT_AGE_S) * HZ;

	return limit - min(age, limit);
}

static inline u32 redirect_key_hash(const struct redirect_cache *cache,
				    const struct redirect_key *key)
{
	/* A key comes from a client's request, not from the reply. */
	return tid_table_quick_hash(&cache->index,
				    key->peer ^ (u64)key->qpn << 16 ^ (u64)key->service << 32);
}

static __always_inline bool redirect_has_key(const struct tid_entry *by_key, const void *key)
{
	const struct redirect_key *a = &container_of(by_key, struct redirect_entry, by_key)->key;
	const struct redirect_key *b = key;

	return a->peer == b->peer && a->lid == b->lid && a->qpn == b->qpn &&
	       a->service == b->service;
}

/* The entry is valid until the cache next changes. */
static __always_inline struct redirect_entry *redirect_cache_find(struct redirect_cache *cache,
								  const struct redirect_key *key)
{
	u32 hash = redirect_key_hash(cache, key);
	struct redirect_entry *entry;
	struct tid_entry *by_key;

	by_key = tid_table_find(&cache->index, hash, redirect_has_key, key);
	if (!by_key)
		return NULL;
	entry = container_of(by_key, struct redirect_entry, by_key);
	if (likely(redirect_entry_is_permanent(entry) || redirect_time_left(cache, entry)))
		return entry;
	redirect_cache_remove(cache, entry);
	return NULL;
}

#endif
