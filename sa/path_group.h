/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The identical PathRecord queries that are pending on a port, and which of them need be sent.
 * Under qp->lock. Nothing here touches a send. Times are the low bits of jiffies.
 */
#ifndef MADCORE_SA_PATH_GROUP_H
#define MADCORE_SA_PATH_GROUP_H

#include "lib/htable.h"

/* It lasts as long as it has members. */
struct mad_sa_path_group {
	struct mad_hnode by_digest;	/* while more can join */
	struct mad_hnode by_tid;	/* with @orphan_tid */
	u64 digest;			/* see path_key.h */
	u64 generation;			/* of the port's path cache, when it began */
	__be64 orphan_tid;		/* of a member that has left a query on the wire */
	struct list_head waiting;	/* members that count on another's query */
	struct list_head others;
	u32 members;
	u32 sent;			/* queries so far */
	u32 sent_at;			/* the last, with @on_wire */
	bool on_wire;
};

/* One query. It starts as zeros. */
struct mad_sa_path_member {
	struct mad_sa_path_group *group;	/* NULL if it is in none */
	struct list_head link;
	u32 counted;			/* group->sent at its last attempt, or when it joined */
	bool has_sent;			/* a query on which others may count */
	bool alone;			/* it counts on no other any more */
};

/* A query that is alone on its port, as most are, gets its group only when another comes. */
struct mad_sa_lone_path {
	struct mad_sa_path_member *member;	/* or NULL */
	u64 generation;
	u32 sent_at;			/* with member->has_sent */
};

enum mad_sa_path_verdict {
	MAD_SA_PATH_SEND,
	MAD_SA_PATH_WAIT,	/* a query left just before this one came, and may be answered */
	MAD_SA_PATH_COVERED,	/* another's query serves as this attempt */
};

struct mad_sa_path_group *mad_sa_path_find(struct mad_htable *groups, u64 digest);
struct mad_sa_path_group *mad_sa_path_group_create(struct mad_htable *groups, u64 digest,
						   u64 generation, gfp_t gfp);
void mad_sa_path_join(struct mad_htable *groups, struct mad_sa_path_group *group,
		      struct mad_sa_path_member *member);
void mad_sa_path_leave(struct mad_htable *groups, struct mad_sa_path_member *member);
enum mad_sa_path_verdict mad_sa_path_attempt(struct mad_sa_path_member *member, u32 slack, u32 now);
void mad_sa_path_sent(struct mad_sa_path_member *member, u32 now);
bool mad_sa_path_keep_tid(struct mad_htable *groups, struct mad_sa_path_group *group, __be64 tid);
struct mad_sa_path_group *mad_sa_path_find_tid(struct mad_htable *groups, __be64 tid);

#endif
