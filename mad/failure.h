/* SPDX-License-Identifier: GPL-2.0-only */
/* The sends that have failed lately. QP0 has one history, and a port's other QPs share one. */
#ifndef MADCORE_MAD_FAILURE_H
#define MADCORE_MAD_FAILURE_H

#include <linux/hashtable.h>

#include "mad/owner.h"
#include "mad/stats.h"

#define MAD_MAX_FAILURES	512

struct mad_failure {
	u64 sequence;			/* over all ports; a late reply renews it */
	u64 time_ns;			/* of its end; CLOCK_REALTIME */
	struct mad_owner owner;
	const char *role;
	u32 agent;
	struct ib_mad_hdr hdr;		/* as it was on the wire, with the reply's status */
	struct mad_destination to;
	union ib_gid subject_gid;	/* a path's DGID or a group's MGID, or zero */
	u16 subject_lid;		/* a path's DLID, or 0 */
	enum mad_stat outcome;		/* named by its counter */
	u32 attempts;
	u32 waited_us;
	u64 late_us;			/* from the post to a reply that came after the end, or 0 */
};

/* Entries are shared out among users, and a user's among its programs. */
struct mad_failure_share {
	struct list_head link;		/* in its parent's @members */
	struct list_head members;	/* users, programs, or a program's entries, oldest first */
	struct mad_failure_share *parent;
	unsigned int entries;
	kuid_t uid;
	char name[MODULE_NAME_LEN];
};

struct mad_failures {
	spinlock_t lock;		/* guards the rest; inside any qp->lock */
	struct list_head by_sequence;
	struct mad_failure_share all;
	DECLARE_HASHTABLE(unanswered, 7);	/* by TID */
};

void mad_failures_init(struct mad_failures *failures);
void mad_failures_cleanup(struct mad_failures *failures);

/* Under qp->lock. */
void mad_failure_ended(struct mad_send *send, enum ib_wc_status status);
void mad_failure_check_reply(struct mad_send *send, const struct mad_recv *reply);
void mad_failure_check_late(struct mad_qp *qp, const struct mad_recv *unmatched);

u64 mad_failures_last_sequence(void);
bool mad_failures_read(struct mad_qp *qp, u64 first, struct mad_failure *failure);

#endif
