/* SPDX-License-Identifier: GPL-2.0-only */
/* The administrator's limits on the MADs per second of a user or a cgroup. */
#ifndef MADCORE_MAD_RATE_LIMIT_H
#define MADCORE_MAD_RATE_LIMIT_H

#include <linux/jump_label.h>

#include "mad/owner.h"

#define MAD_MAX_RATE_LIMITS	4096

/* Whom a limit binds, and where. */
struct mad_rate_key {
	__be64 node_guid;		/* 0 for all ports together */
	u32 port;
	kuid_t uid;			/* INVALID_UID for a cgroup */
	char cgroup[MAD_CGROUP_PATH_SIZE];	/* without a slash at its end, so "" is the root */
};

struct mad_rate_record {
	struct mad_rate_key key;
	u32 rates[2];			/* SMPs and general services; 0 for no limit */
	u64 held;			/* how often it has stopped a sender */
};

DECLARE_STATIC_KEY_FALSE(mad_rate_limits_exist);

/* These sleep. */
int mad_rate_limit_set(const struct mad_rate_key *key, const u32 rates[2]);
bool mad_rate_limit_read(unsigned long *cursor, struct mad_rate_record *record);
void mad_rate_limits_exit(void);

static inline bool mad_rate_limited(const struct mad_owner *owner)
{
	return static_branch_unlikely(&mad_rate_limits_exist) && owner->pid;
}

/* If mad_rate_limited(). They charge for @packets if they return true. */
bool mad_rate_admit_new(struct mad_agent *agent, u32 packets);
bool mad_rate_admit_retry(struct mad_agent *agent, u32 packets);

#endif
