/* SPDX-License-Identifier: GPL-2.0-only */
/* The redirects that a port remembers, under the lock of its QP1. */
#ifndef MADCORE_REDIRECT_CACHE_H
#define MADCORE_REDIRECT_CACHE_H

#include <linux/xarray.h>
#include <madcore/redirect.h>

#include "sa/sa.h"

/* Where requests are addressed. It has no padding. */
struct mad_redirect_key {
	u64 peer;
	u32 lid;
	u32 qpn;
	u32 oui_class;		/* the OUI above the class */
} __packed __aligned(4);

/*
 * A target, with its AH ready. The cache holds a reference on the AH, and so does each
 * send on its way there.
 */
struct mad_redirect_entry {
	struct mad_ah ah;
	struct mad_hnode by_key;
	struct mad_redirect_key key;
	u32 id;
	u32 learnt_at;		/* jiffies */
	u32 hits;
	union ib_gid origin_gid[];	/* one, if the key stands for a GID */
};

struct mad_redirect_cache {
	struct mad_qp *qp;
	struct mad_sa *sa;
	struct mad_htable index;
	/* IDs go round in the order of learning. Permanent entries have the upper half. */
	struct xarray by_id;
	u32 next_id;
	u32 oldest_id;		/* no learnt entry is older */
	struct mad_timer ageing;
	unsigned int of_class[U8_MAX + 1];	/* entries, so that other classes need not look */
};

/* An entry as the administrator gives and sees it. */
struct mad_redirect_record {
	u8 class;
	u32 oui;			/* 0 in a class without one */
	struct madcore_target origin;	/* only its LID, its QP and, with a GRH, its GID */
	struct madcore_target target;
	bool permanent;
	u32 expires_ms;			/* from now; 0 if it is permanent */
	u64 hits;
};

struct mad_redirect_cache *mad_redirect_cache_create(struct mad_sa *sa);
void mad_redirect_cache_stop(struct mad_redirect_cache *cache);
void mad_redirect_cache_free(struct mad_redirect_cache *cache);

/* Under the lock. */
bool mad_redirect_add_gid(const struct mad_redirect_cache *cache, u8 class, u32 origin_lid,
			  const union ib_gid *origin_gid, struct madcore_target *target);
struct mad_redirect_entry *mad_redirect_entry_create(struct mad_port *port,
						     const struct madcore_target *target,
						     const union ib_gid *origin_gid, u8 path_bits);
struct madcore_target mad_redirect_entry_target(const struct mad_redirect_entry *entry);
bool mad_redirect_entry_is_permanent(const struct mad_redirect_entry *entry);
struct mad_redirect_entry *mad_redirect_cache_find(struct mad_redirect_cache *cache,
						   const struct mad_redirect_key *key);
int mad_redirect_cache_add(struct mad_redirect_cache *cache, const struct mad_redirect_key *key,
			   struct mad_redirect_entry *entry, bool permanent);
void mad_redirect_cache_remove(struct mad_redirect_cache *cache, struct mad_redirect_entry *entry);

/* These take the lock and sleep. Once the QP is closed, they give -ENODEV. */
int mad_redirect_cache_read(struct mad_redirect_cache *cache, unsigned long *cursor,
			    struct mad_redirect_record *record);
int mad_redirect_cache_pin(struct mad_redirect_cache *cache,
			   const struct mad_redirect_record *record, const char **why);
int mad_redirect_cache_delete(struct mad_redirect_cache *cache,
			      const struct mad_redirect_record *record);
int mad_redirect_cache_flush(struct mad_redirect_cache *cache, bool permanent_too);
void mad_redirect_cache_check_pkeys(struct mad_redirect_cache *cache);

static inline bool mad_redirect_cache_has_class(const struct mad_redirect_cache *cache, u8 class)
{
	return cache->of_class[class];
}

/* Clients reach the SA with a GRH or without, and it is to have one entry. */
static inline struct mad_redirect_key mad_redirect_key_of(const struct mad_redirect_cache *cache,
							  u8 class, u32 oui,
							  const struct mad_address *origin)
{
	return (struct mad_redirect_key){
		.peer = mad_sa_is_at(cache->sa, class, origin) ? origin->lid : origin->peer,
		.lid = origin->lid,
		.qpn = origin->qpn,
		.oui_class = oui << 8 | class,
	};
}

#endif
