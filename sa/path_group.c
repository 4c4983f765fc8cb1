// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sharing must not cost a caller any chance of an answer. So a member counts another's query as
 * one of its attempts only if that left after it joined, within its slack of that attempt, and
 * was not counted before. A query from before it joined may well be lost, as it is still
 * unanswered: that one is only waited for, until it is as old as the slack.
 */
#include <linux/slab.h>

#include "sa/path_group.h"

/* One answer ends them all under the lock. Any more start a new group. */
#define MAX_MEMBERS	1024

static u32 mad_sa_path_hash(const struct mad_htable *groups, u64 digest)
{
	return mad_htable_quick_hash(groups, digest) & ~MAD_HASH_SECOND_KEY;
}

static bool mad_sa_path_has_digest(const struct mad_hnode *node, const void *digest)
{
	return container_of(node, struct mad_sa_path_group, by_digest)->digest == *(u64 *)digest;
}

struct mad_sa_path_group *mad_sa_path_find(struct mad_htable *groups, u64 digest)
{
	struct mad_hnode *node = mad_htable_find(groups, mad_sa_path_hash(groups, digest),
						 mad_sa_path_has_digest, &digest);

	return node ? container_of(node, struct mad_sa_path_group, by_digest) : NULL;
}

/* The caller then joins it. Others can find it in @groups, if that is given. */
struct mad_sa_path_group *mad_sa_path_group_create(struct mad_htable *groups, u64 digest,
						   u64 generation, gfp_t gfp)
{
	struct mad_sa_path_group *group = kzalloc(sizeof(*group), gfp);

	if (!group)
		return NULL;
	group->digest = digest;
	group->generation = generation;
	INIT_LIST_HEAD(&group->waiting);
	INIT_LIST_HEAD(&group->others);
	if (groups)
		mad_htable_add(groups, &group->by_digest, mad_sa_path_hash(groups, digest));
	return group;
}

void mad_sa_path_join(struct mad_htable *groups, struct mad_sa_path_group *group,
		      struct mad_sa_path_member *member)
{
	member->group = group;
	member->counted = group->sent;
	list_add_tail(&member->link, &group->others);
	if (++group->members == MAX_MEMBERS)
		mad_htable_del(groups, &group->by_digest);
}

void mad_sa_path_leave(struct mad_htable *groups, struct mad_sa_path_member *member)
{
	struct mad_sa_path_group *group = member->group;

	member->group = NULL;
	list_del(&member->link);
	if (--group->members)
		return;
	mad_htable_del(groups, &group->by_digest);
	mad_htable_del(groups, &group->by_tid);
	kfree(group);
}

/* An attempt of @member is due. */
enum mad_sa_path_verdict mad_sa_path_attempt(struct mad_sa_path_member *member, u32 slack, u32 now)
{
	struct mad_sa_path_group *group = member->group;

	if (member->alone || !group->on_wire || now - group->sent_at >= slack) {
		list_move_tail(&member->link, &group->others);
		return MAD_SA_PATH_SEND;
	}
	list_move_tail(&member->link, &group->waiting);
	if (member->counted == group->sent)
		return MAD_SA_PATH_WAIT;
	member->counted = group->sent;
	return MAD_SA_PATH_COVERED;
}

void mad_sa_path_sent(struct mad_sa_path_member *member, u32 now)
{
	struct mad_sa_path_group *group = member->group;

	list_move_tail(&member->link, &group->others);
	member->has_sent = true;
	member->counted = ++group->sent;
	group->sent_at = now;
	group->on_wire = true;
}

static u32 mad_sa_path_hash_tid(const struct mad_htable *groups, __be64 tid)
{
	return mad_htable_hash(groups, &tid, sizeof(tid)) | MAD_HASH_SECOND_KEY;
}

static bool mad_sa_path_has_tid(const struct mad_hnode *node, const void *tid)
{
	return container_of(node, struct mad_sa_path_group, by_tid)->orphan_tid == *(__be64 *)tid;
}

/* The answer to @tid is still to count for the group. False if it has such a TID already. */
bool mad_sa_path_keep_tid(struct mad_htable *groups, struct mad_sa_path_group *group, __be64 tid)
{
	if (mad_hnode_hashed(&group->by_tid))
		return false;
	group->orphan_tid = tid;
	mad_htable_add(groups, &group->by_tid, mad_sa_path_hash_tid(groups, tid));
	return true;
}

struct mad_sa_path_group *mad_sa_path_find_tid(struct mad_htable *groups, __be64 tid)
{
	struct mad_hnode *node = mad_htable_find(groups, mad_sa_path_hash_tid(groups, tid),
						 mad_sa_path_has_tid, &tid);

	return node ? container_of(node, struct mad_sa_path_group, by_tid) : NULL;
}
