// SPDX-License-Identifier: GPL-2.0-only
/*
 * Identical PathRecord Gets share their attempts and their answer; sa/path_group.c says when.
 * Each stays a request of its own, with its TID, timer and retries. Under qp->lock.
 *
 * An answer names its query only by TID. A program that used one TID for two queries could thus
 * pass the answer to one off as the other's. So nobody counts on the queries of a program whose
 * TIDs have failed to rise, nor gets their answers.
 */
#include <linux/hash.h>
#include <rdma/ib_cm.h>

#include "agent/retry.h"

/* How far another's query may be from an attempt: a part of the timeout, up to a limit. */
#define SLACK_PER_TIMEOUT	8
#define MAX_SLACK		(HZ / 10U)

#define SA_STATUS_NO_RECORDS	0x0300

static struct mad_sa_path_member *member_of(const struct mad_send *send)
{
	return &retry_of(send)->member;
}

static struct mad_send *send_of_member(struct list_head *link)
{
	void *cb = container_of(link, struct mad_retry, member.link);

	return container_of(cb, struct mad_send, cb);
}

static u32 slack_of(const struct mad_send *send)
{
	return min(timeout_of(send) / SLACK_PER_TIMEOUT, MAX_SLACK) + 1;
}

static bool chooses_tids(const struct mad_agent *agent)
{
	return agent->owner.pid && !agent->full_tid;
}

/* For each send of the SA class. */
void mad_share_note_tid(const struct mad_send *send)
{
	struct mad_agent_services *services = mad_agent_services(mad_send_agent(send));
	u32 tid = be64_to_cpu(mad_send_hdr(send)->tid);

	if (!chooses_tids(&services->agent) || mad_is_response(mad_send_hdr(send)))
		return;
	services->reuses_tids |= tid < services->next_sa_tid;
	services->next_sa_tid = tid + 1ULL;
}

/* For a query that can be managed. */
bool mad_share_applies(const struct mad_send *send)
{
	const struct ib_mad_hdr *hdr = mad_send_hdr(send);
	const struct mad_agent *agent = mad_send_agent(send);
	const struct mad_port *port = agent->qp->port;

	return hdr->attr_id == cpu_to_be16(IB_SA_ATTR_PATH_REC) &&
	       hdr->mgmt_class == IB_MGMT_CLASS_SUBN_ADM && hdr->method == IB_MGMT_METHOD_GET &&
	       !send->segments && !port->opa && !agent->role && send->buf.mad_agent->recv_handler &&
	       !(agent->options & MADCORE_AGENT_NO_PACING) &&
	       (mad_port_param(port, SHARE_PATHS) || mad_port_param(port, CACHE_PATHS));
}

/* @answer with the TID of @send. NULL without memory, or if its agent may not have it. */
static struct mad_recv *mad_share_copy(struct mad_send *send, const struct mad_recv *answer)
{
	struct mad_recv *copy;

	if (mad_agent_check_pkey(mad_send_agent(send), answer->wc.pkey_index))
		return NULL;
	copy = mad_recv_copy(mad_send_qp(send)->port, answer, IB_MGMT_MAD_SIZE);
	if (copy)
		copy->hdr.tid = mad_send_wire_hdr(send)->tid;
	return copy;
}

static void mad_share_key(const struct mad_send *send, struct mad_sa_path_key *key)
{
	const struct ib_gid_attr *sgid = mad_send_ah(send)->sgid_attr;

	key->peer = send->to.peer;
	key->lid = send->to.lid;
	key->qpn = send->to.qpn;
	key->qkey = send->to.qkey;
	key->pkey_index = send->to.pkey_index;
	key->path_bits = send->to.path_bits;
	key->sl = send->to.sl;
	key->sgid_index = sgid ? sgid->index + 1 : 0;
	key->narrowed = !!send->wire_copy;
	key->mad = *(struct ib_mad *)send->buf.mad;
	key->mad.mad_hdr.tid = 0;
}

static u64 mix(u64 digest, u64 word)
{
	return rol64(digest * GOLDEN_RATIO_64, 32) ^ word;
}

/* Of the address, and of the MAD from its modifier to the end of the record. */
static u64 mad_share_digest(const struct mad_send *send, u64 generation)
{
	const u64 *word = send->buf.mad + offsetofend(struct ib_mad_hdr, tid);
	const u64 *end = send->buf.mad + IB_MGMT_SA_HDR + MAD_SA_PATH_RECORD_SIZE;
	u64 digest = mix(mix(generation, send->to.peer), send->to.pkey_index);

	while (word < end)
		digest = mix(digest, *word++);
	return digest;
}

static struct mad_send *any_member(const struct mad_sa_path_group *group)
{
	if (list_empty(&group->others))
		return send_of_member(group->waiting.next);
	return send_of_member(group->others.next);
}

static noinline bool mad_share_identical(const struct mad_send *send, const struct mad_send *other)
{
	struct mad_sa_path_key key, other_key;

	mad_share_key(send, &key);
	mad_share_key(other, &other_key);
	return mad_sa_path_keys_equal(&key, &other_key);
}

static noinline struct mad_recv *mad_share_cached(struct mad_send *send, u64 digest)
{
	const struct mad_recv *cached;
	struct mad_sa_path_key key;
	struct mad_recv *answer;

	mad_share_key(send, &key);
	cached = mad_sa_path_cache_find(&services_of(send)->sa->paths, digest, &key);
	answer = cached ? mad_share_copy(send, cached) : NULL;
	if (answer)
		mad_stat_inc_send(send, MAD_STAT_PATH_CACHE_HIT);
	return answer;
}

static struct mad_sa_path_group *mad_share_create_group(const struct mad_send *poster,
							struct mad_htable *groups, u64 digest,
							u64 generation)
{
	/* A program posts in its own context. */
	gfp_t account = mad_send_agent(poster)->owner.pid ? __GFP_ACCOUNT : 0;

	return mad_sa_path_group_create(groups, digest, generation,
					GFP_NOWAIT | __GFP_NOWARN | account);
}

/* The lone query is that no more, since @poster has come. */
static void mad_share_group_lone(struct mad_sa *sa, const struct mad_send *poster)
{
	struct mad_sa_lone_path *lone = &sa->lone_path;
	u64 digest = mad_share_digest(send_of_member(&lone->member->link), lone->generation);
	struct mad_sa_path_group *group;

	group = mad_share_create_group(poster, &sa->path_groups, digest, lone->generation);
	if (group) {
		mad_sa_path_join(&sa->path_groups, group, lone->member);
		if (lone->member->has_sent)
			mad_sa_path_sent(lone->member, lone->sent_at);
	}
	lone->member = NULL;
}

static noinline struct mad_recv *mad_share_look_up(struct mad_sa *sa, struct mad_send *send)
{
	u64 generation = sa->paths.generation, digest = mad_share_digest(send, generation);
	struct mad_recv *answer = sa->paths.count ? mad_share_cached(send, digest) : NULL;
	bool shares = mad_port_param(sa->qp->port, SHARE_PATHS);
	struct mad_sa_path_group *group;

	if (answer)
		return answer;
	if (sa->lone_path.member)
		mad_share_group_lone(sa, send);
	group = shares ? mad_sa_path_find(&sa->path_groups, digest) : NULL;
	if (!group || group->generation != generation ||
	    !mad_share_identical(send, any_member(group)))
		group = mad_share_create_group(send, shares && !group ? &sa->path_groups : NULL,
					       digest, generation);
	if (group)
		mad_sa_path_join(&sa->path_groups, group, member_of(send));
	return NULL;
}

/* For a managed query that is being posted. Returns its cached answer, or else joins its group. */
struct mad_recv *mad_share_begin(struct mad_send *send)
{
	struct mad_sa *sa = services_of(send)->sa;

	if (sa->lone_path.member || sa->path_groups.count ||
	    mad_port_param(sa->qp->port, CACHE_PATHS))
		return mad_share_look_up(sa, send);
	sa->lone_path.member = member_of(send);
	sa->lone_path.generation = sa->paths.generation;
	return NULL;
}

/* An attempt of a managed send is due. Any verdict but to send goes to mad_share_wait(). */
enum mad_sa_path_verdict mad_share_attempt(struct mad_send *send)
{
	if (likely(!member_of(send)->group))
		return MAD_SA_PATH_SEND;
	return mad_sa_path_attempt(member_of(send), slack_of(send), now_of(send));
}

/* After @time, it makes its attempt anew. */
static void mad_share_pause(struct mad_send *send, u32 time)
{
	struct mad_retry *retry = retry_of(send);

	retry->wait = MAD_WAIT_SHARED;
	retry->wait_ends = now_of(send) + time;
	retry->delay += time;
	mad_txn_rewind(send);
	mad_txn_pause(send, now_of(send) + time);
}

noinline void mad_share_wait(struct mad_send *send, enum mad_sa_path_verdict verdict)
{
	if (verdict == MAD_SA_PATH_WAIT) {
		mad_share_pause(send,
				time_until(send, member_of(send)->group->sent_at + slack_of(send)));
		return;
	}
	send->window.next = send->window.count + 1;
	send->transmitted = true;
	mad_txn_resume(send);
}

/* A managed send goes to the hardware. */
void mad_share_sent(struct mad_send *send)
{
	struct mad_sa_lone_path *lone = &services_of(send)->sa->lone_path;
	struct mad_sa_path_member *member = member_of(send);

	if (mad_agent_services(mad_send_agent(send))->reuses_tids)
		return;
	if (member->group) {
		mad_sa_path_sent(member, now_of(send));
	} else if (member == lone->member) {
		member->has_sent = true;
		lone->sent_at = now_of(send);
	}
}

/*
 * No answer will come to a query on which members count. They go on by themselves, from their
 * timers, and at no cost in retries. An attempt that is all but over has had its chance.
 */
static void mad_share_let_down(struct mad_sa_path_group *group)
{
	struct mad_retry *retry;
	struct mad_send *send;

	group->on_wire = false;
	while (!list_empty(&group->waiting)) {
		send = send_of_member(group->waiting.next);
		retry = retry_of(send);
		list_move_tail(&retry->member.link, &group->others);
		if (send->state == MAD_SEND_AWAITING_RESPONSE ?
		    time_until(send, retry->wait_ends) > slack_of(send) :
		    send->state == MAD_SEND_PAUSED && retry->wait == MAD_WAIT_SHARED) {
			retry->member.alone = true;
			mad_share_pause(send, 0);
		}
	}
}

/* Whether @send has ended with a query on the wire, whose TID will never mean another. */
static bool leaves_an_orphan(const struct mad_send *send)
{
	struct mad_agent *agent = mad_send_agent(send);

	if (send->state != MAD_SEND_ENDED || send->window.next == 1 || send->stalled ||
	    (send->status != IB_WC_WR_FLUSH_ERR && send->status != IB_WC_RESP_TIMEOUT_ERR))
		return false;
	return !chooses_tids(agent) || (!agent->open && !mad_agent_services(agent)->reuses_tids);
}

/* A managed send has ended, or no longer asks what it did. */
void mad_share_leave(struct mad_send *send)
{
	struct mad_sa_path_member *member = member_of(send);
	struct mad_sa_path_group *group = member->group;
	struct mad_sa *sa = services_of(send)->sa;
	struct mad_htable *groups = &sa->path_groups;

	if (member == sa->lone_path.member)
		sa->lone_path.member = NULL;
	if (likely(!group))
		return;
	list_move_tail(&member->link, &group->others);
	if (member->has_sent && group->members > 1 &&
	    !(leaves_an_orphan(send) &&
	      mad_sa_path_keep_tid(groups, group, mad_send_wire_hdr(send)->tid)))
		mad_share_let_down(group);
	mad_sa_path_leave(groups, member);
}

/* Any other reply may be of the moment, or one that each caller treats in its own way. */
static bool holds_for_all(const struct mad_send *send, const struct mad_recv *reply)
{
	const struct ib_mad_hdr *hdr = &reply->hdr;

	if (reply->wc.slid != send->to.lid || reply->wc.src_qp != send->to.qpn)
		return false;
	if (hdr->method != IB_MGMT_METHOD_GET_RESP || hdr->attr_id != mad_send_hdr(send)->attr_id ||
	    mad_rmpp_active(hdr))
		return false;
	if (hdr->status == cpu_to_be16(SA_STATUS_NO_RECORDS))
		return !send->wire_copy;
	return !hdr->status;
}

static noinline void mad_share_keep(struct mad_sa *sa, const struct mad_sa_path_group *group,
				    const struct mad_recv *answer)
{
	struct mad_sa_path_key key;

	if (answer->hdr.status || group->generation != sa->paths.generation)
		return;
	mad_share_key(any_member(group), &key);
	mad_sa_path_cache_add(&sa->paths, group->digest, &key, answer);
}

/*
 * Ends @asker, if any, and then the rest of the group. Those first leave the pacer and flow
 * control, which would let them go as the others end. One that gets no copy asks by itself.
 */
static void mad_share_answer(struct mad_sa *sa, struct mad_sa_path_group *group,
			     struct mad_send *asker, struct mad_recv *answer)
{
	unsigned int members = group->members;
	struct list_head *link, *next;
	struct mad_send *send;
	struct mad_recv *copy;
	LIST_HEAD(others);

	if (mad_port_param(sa->qp->port, CACHE_PATHS))
		mad_share_keep(sa, group, answer);
	list_splice_init(&group->waiting, &group->others);
	while (members--) {
		send = send_of_member(group->others.next);
		mad_sa_path_leave(&sa->path_groups, member_of(send));
		if (send == asker)
			continue;
		mad_sa_pacer_leave(&sa->pacer, &retry_of(send)->ticket);
		mad_share_pause(send, 0);
		list_add_tail(&member_of(send)->link, &others);
	}

	/* No client gets at @answer before the lock is dropped. */
	if (asker)
		mad_txn_answered(asker, answer);
	list_for_each_safe(link, next, &others) {
		send = send_of_member(link);
		copy = mad_share_copy(send, answer);
		if (!copy)
			continue;
		mad_stat_inc_send(send, MAD_STAT_PATH_SHARED);
		mad_failure_check_reply(send, copy);
		mad_txn_answered(send, copy);
	}
}

/* As mad_txn_answered(), for a managed send and whoever shares it. */
void mad_share_answered(struct mad_send *send, struct mad_recv *answer)
{
	struct mad_sa_path_member *member = member_of(send);

	if (unlikely(member->group) && member->has_sent &&
	    !mad_agent_services(mad_send_agent(send))->reuses_tids && holds_for_all(send, answer))
		mad_share_answer(services_of(send)->sa, member->group, send, answer);
	else
		mad_txn_answered(send, answer);
}

/* A response has matched no request. The caller keeps it. */
void mad_share_check_late(struct mad_qp *qp, struct mad_recv *response)
{
	struct mad_sa *sa = mad_qp_services(qp)->sa;
	struct mad_sa_path_group *group;

	if (!sa || response->hdr.mgmt_class != IB_MGMT_CLASS_SUBN_ADM)
		return;
	group = mad_sa_path_find_tid(&sa->path_groups, response->hdr.tid);
	if (!group)
		return;
	if (holds_for_all(any_member(group), response))
		mad_share_answer(sa, group, NULL, response);
	else
		mad_share_let_down(group);
}

/* @send is about to time out. If it was to make a connection, its path may be out of date. */
void mad_share_timed_out(struct mad_send *send)
{
	const struct ib_mad_hdr *hdr = mad_send_hdr(send);
	struct mad_sa *sa = services_of(send)->sa;

	if (sa && sa->paths.count && hdr->mgmt_class == IB_MGMT_CLASS_CM &&
	    (hdr->attr_id == CM_REQ_ATTR_ID || hdr->attr_id == CM_SIDR_REQ_ATTR_ID))
		mad_sa_path_cache_forget(&sa->paths, mad_send_query_dest(send)->lid);
}
