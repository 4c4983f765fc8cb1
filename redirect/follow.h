/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a redirect, or the cache of them, sends a request. Under the lock of QP1. */
#ifndef MADCORE_REDIRECT_FOLLOW_H
#define MADCORE_REDIRECT_FOLLOW_H

#include <madcore/redirect.h>

#include "mad/agent.h"
#include "redirect/cache.h"

#define REDIRECT_MAX_HOPS	8

/* An address that has redirected a request. */
struct redirect_hop {
	u64 peer;
	u32 lid;
	u32 qpn;
	u32 qkey;
	u16 pkey_index;
	u8 sl;
};

/* The redirects that one request has met. It starts as zeros. */
struct redirect_trail {
	struct redirect_hop hops[REDIRECT_MAX_HOPS];
	u8 nr_hops;
	bool no_cache;			/* they do not hold for other requests */
	struct madcore_target target;	/* of the last */
};

enum redirect_verdict {
	REDIRECT_FOLLOW,
	REDIRECT_NEEDS_LID,
	REDIRECT_LOOP,
	REDIRECT_DELIVER,		/* it cannot be followed, and that has been counted */
};

enum redirect_verdict redirect_read(struct redirect_trail *trail, struct mad_send *send,
				    const struct mad_recv *reply);
enum redirect_verdict redirect_resolve(struct redirect_trail *trail, struct mad_send *send,
				       struct mad_address **address);
struct mad_address *redirect_find(struct mad_send *send, const struct mad_destination *origin);
void redirect_forget(struct mad_send *send);

/* Other bits, or another attribute, make a status that a vendor's class may use as it likes. */
static inline bool redirect_is_reply(const struct ib_mad_hdr *hdr)
{
	return hdr->status == cpu_to_be16(IB_MGMT_MAD_STATUS_REDIRECT_REQD) &&
	       hdr->attr_id == IB_MGMT_CLASSPORTINFO_ATTR_ID;
}

#endif
