/* SPDX-License-Identifier: GPL-2.0-only */
/* Which nodes send this port the most requests for an SM or an SA, and for what. */
#ifndef MADCORE_MAD_SOURCES_H
#define MADCORE_MAD_SOURCES_H

#include <linux/types.h>

#define MAD_SOURCES	512

struct mad_qp;
struct mad_recv;

/* As a struct mad_timeout_peer, a newcomer starts from the count of the one that it displaces. */
struct mad_source {
	union {
		struct {
			u32 lid;
			u16 attribute;
			u8 class;
			u8 method;
		};
		u64 key;
	};
	u64 requests;			/* 0 in a free one */
	u64 excess;			/* so many of @requests may be another's */
};

void mad_source_count(struct mad_qp *qp, const struct mad_recv *recv);
struct mad_source mad_source_read(struct mad_qp *qp, unsigned int index);

#endif
