/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What makes two PathRecord queries of a port identical.
 *
 * A strong hash of a whole query would cost a sixth of its round trip. So tables go by a digest
 * of the part that tends to differ, and then compare the key. They hold one entry for each
 * digest, so queries that are made to collide lose their sharing, and lengthen no chain.
 */
#ifndef MADCORE_SA_PATH_KEY_H
#define MADCORE_SA_PATH_KEY_H

#include <linux/string.h>
#include <rdma/ib_mad.h>

#define MAD_SA_PATH_RECORD_SIZE	64

/* No padding, since it is compared as bytes. */
struct mad_sa_path_key {
	u64 peer;		/* these as in struct mad_address */
	u32 lid;
	u32 qpn;
	u32 qkey;
	u16 pkey_index;
	u8 path_bits;
	u8 sl;
	u32 sgid_index;		/* plus 1, or 0 without a GRH */
	u32 narrowed;		/* the wire gets another query, for a Tavor */
	struct ib_mad mad;	/* as the client wrote it, but for the TID */
};

static inline bool mad_sa_path_keys_equal(const struct mad_sa_path_key *a,
					  const struct mad_sa_path_key *b)
{
	return !memcmp(a, b, sizeof(*a));
}

#endif
