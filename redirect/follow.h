/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a redirect, or the cache of them, sends a request. Under the lock of QP1. */
#ifndef MADCORE_REDIRECT_FOLLOW_H
#define MADCORE_REDIRECT_FOLLOW_H

#include <madcore/redirect.h>

#include "redirect/cache.h"

#define MAD_REDIRECT_MAX_HOPS	8

/* The redirects that one request has met. It starts as zeros. */
struct mad_redirect_trail {
	struct mad_address hops[MAD_REDIRECT_MAX_HOPS];	/* that have redirected it */
	u8 nr_hops;
	bool no_cache;			/* its targets do not hold for other requests */
	struct madcore_target target;	/* of the last redirect */
};

enum mad_redirect_verdict {
	MAD_REDIRECT_FOLLOW,
	MAD_REDIRECT_NEEDS_LID,
	MAD_REDIRECT_LOOP,
	MAD_REDIRECT_DELIVER,		/* it cannot be followed, and that has been counted */
};

enum mad_redirect_verdict mad_redirect_read(struct mad_redirect_trail *trail, struct mad_send *send,
					    const struct mad_recv *reply);
enum mad_redirect_verdict mad_redirect_resolve(struct mad_redirect_cache *cache,
					       struct mad_redirect_trail *trail,
					       struct mad_send *send, struct mad_ah **ah);
struct mad_ah *mad_redirect_find(struct mad_redirect_cache *cache, struct mad_send *send);
void mad_redirect_forget(struct mad_redirect_cache *cache, struct mad_send *send);

/* Other bits, or another attribute, make a status that a vendor's class may use as it likes. */
static inline bool mad_redirect_is_reply(const struct ib_mad_hdr *hdr)
{
	return hdr->status == cpu_to_be16(IB_MGMT_MAD_STATUS_REDIRECT_REQD) &&
	       hdr->attr_id == IB_MGMT_CLASSPORTINFO_ATTR_ID;
}

#endif
