/* SPDX-License-Identifier: GPL-2.0-only */
/* The SA's answers to PathRecord queries, if the administrator wants them kept. */
#ifndef MADCORE_SA_PATH_CACHE_H
#define MADCORE_SA_PATH_CACHE_H

#include <linux/xarray.h>

#include "lib/htable.h"
#include "port/qp.h"
#include "port/recv_buf.h"
#include "sa/path_key.h"

/* Under qp->lock. */
struct mad_sa_path_cache {
	struct mad_qp *qp;
	u64 generation;			/* what was asked in an earlier one is stale */
	struct mad_htable index;	/* by digest, and by DLID */
	struct xarray by_age;		/* the oldest first */
	unsigned long next_id;
	unsigned int count;
	unsigned int current_count;	/* of @generation */
	struct mad_timer sweep;		/* armed while there are entries */
};

/* What an administrator sees of an entry. The query may hold the SA's key. */
struct mad_sa_path_info {
	u8 record[MAD_SA_PATH_RECORD_SIZE];
	u64 hits;
	u32 expires_ms;
};

int mad_sa_path_cache_init(struct mad_sa_path_cache *cache, struct mad_qp *qp);
void mad_sa_path_cache_destroy(struct mad_sa_path_cache *cache);

/* Under qp->lock. */
const struct mad_recv *mad_sa_path_cache_find(struct mad_sa_path_cache *cache, u64 digest,
					      const struct mad_sa_path_key *key);
void mad_sa_path_cache_add(struct mad_sa_path_cache *cache, u64 digest,
			   const struct mad_sa_path_key *key, const struct mad_recv *answer);
void mad_sa_path_cache_forget(struct mad_sa_path_cache *cache, u32 dlid);

/* These take qp->lock. */
unsigned int mad_sa_path_cache_flush(struct mad_sa_path_cache *cache);
void mad_sa_path_cache_stop(struct mad_sa_path_cache *cache);
bool mad_sa_path_cache_read(struct mad_sa_path_cache *cache, unsigned long *cursor,
			    struct mad_sa_path_info *info);

#endif
