/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A port's redirect cache and SA windows, for the administrator. These sleep, and
 * the caller holds a reference on the port. A port that follows no redirects, as
 * on RoCE, gives -EOPNOTSUPP, and one that has stopped -ENODEV.
 */
#ifndef MADCORE_REDIRECT_ADMIN_H
#define MADCORE_REDIRECT_ADMIN_H

#include <madcore/redirect.h>

#include "mad/port.h"

/* Where requests were addressed. No padding. */
struct redirect_origin {
	union ib_gid gid;	/* zero without a GRH */
	u32 lid;
	u32 qpn;
	u32 oui;		/* 0 in a class without one */
	u32 class;
};

struct redirect_record {
	struct redirect_origin origin;
	struct madcore_target target;	/* with every value filled in */
	bool permanent;
	u32 expires_ms;			/* from now; 0 if it is permanent */
	u64 hits;
};

/*
 * Reads the record at *@cursor, which starts at 0, and moves the cursor on. Returns
 * 1, or 0 at the end. An entry that comes or goes meanwhile may or may not be seen.
 */
int redirect_admin_next(struct mad_port *port, unsigned long *cursor,
			struct redirect_record *record);

/*
 * Adds an entry that stays until it is deleted, in place of any for @origin. The
 * target needs a LID; its P_Key is 0xffff by default. Fails with -EINVAL and sets
 * *@why, with -ENOSPC if the cache is full of permanent entries, or with -ENOMEM.
 */
int redirect_admin_add(struct mad_port *port, const struct redirect_origin *origin,
		       const struct madcore_target *target, const char **why);

/* -ENOENT if there is no such entry. */
int redirect_admin_delete(struct mad_port *port, const struct redirect_origin *origin);

/* Returns the number of entries removed. */
int redirect_admin_flush(struct mad_port *port, bool permanent_too);

/* After a change of the P_Key table, only permanent entries whose P_Key is still there stay. */
void redirect_admin_check_pkeys(struct mad_port *port);

struct redirect_usage {
	u32 entries;
	u32 sa_window;		/* these three are for the SM's LID */
	u32 sa_outstanding;
	u32 sa_waiting;
};

int redirect_admin_usage(struct mad_port *port, struct redirect_usage *usage);

#endif
