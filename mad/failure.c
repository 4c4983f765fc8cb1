// SPDX-License-Identifier: GPL-2.0-only
/*
 * Why a send failed, and whose it was. Nothing here runs for one that succeeds.
 *
 * A full history forgets the oldest entry of the program that has the most, of the user who
 * has the most. So a flood displaces only itself, however many processes it takes.
 */
#include <linux/slab.h>
#include <rdma/ib_sa.h>

#include "mad/failure.h"
#include "mad/match.h"
#include "mad/tap.h"
#include "mad/trace.h"
#include "mad/wire.h"

struct mad_failure_entry {
	struct list_head link;		/* in by_sequence */
	struct list_head of_program;
	struct hlist_node unanswered;	/* while a reply could still come */
	struct mad_failure_share *program;
	u64 posted_ns;			/* CLOCK_MONOTONIC */
	struct mad_failure failure;
};

static atomic64_t last_sequence;

static struct mad_failures *failures_of(struct mad_qp *qp)
{
	return &mad_mux_of(qp->type == IB_QPT_UD ? qp->port->qps[1] : qp)->failures;
}

/* The history */

/* The member of @parent with this key, which is added if it is new. NULL without memory. */
static struct mad_failure_share *mad_failure_share_get(struct mad_failure_share *parent, kuid_t uid,
						       const char *name)
{
	struct mad_failure_share *share;

	list_for_each_entry(share, &parent->members, link)
		if (uid_eq(share->uid, uid) && !strcmp(share->name, name))
			return share;
	share = kzalloc(sizeof(*share), GFP_NOWAIT | __GFP_NOWARN);
	if (!share)
		return NULL;
	INIT_LIST_HEAD(&share->members);
	share->parent = parent;
	share->uid = uid;
	strscpy(share->name, name, sizeof(share->name));
	list_add_tail(&share->link, &parent->members);
	return share;
}

/* Changes the count of @share and of those above it, and frees any that is left empty. */
static void mad_failure_share_count(struct mad_failure_share *share, int change)
{
	struct mad_failure_share *parent;

	for (; share; share = parent) {
		parent = share->parent;
		share->entries += change;
		if (parent && !share->entries) {
			list_del(&share->link);
			kfree(share);
		}
	}
}

static struct mad_failure_share *largest_member(struct mad_failure_share *parent)
{
	struct mad_failure_share *share, *largest = NULL;

	list_for_each_entry(share, &parent->members, link)
		if (!largest || share->entries > largest->entries)
			largest = share;
	return largest;
}

static void mad_failures_forget_one(struct mad_failures *failures)
{
	struct mad_failure_share *program = largest_member(largest_member(&failures->all));
	struct mad_failure_entry *entry =
		list_first_entry(&program->members, struct mad_failure_entry, of_program);

	list_del(&entry->link);
	list_del(&entry->of_program);
	hash_del(&entry->unanswered);
	mad_failure_share_count(program, -1);
	mad_owner_release(&entry->failure.owner);
	kfree(entry);
}

/* Returns false, having changed nothing, without memory. */
static bool mad_failures_insert(struct mad_failures *failures, struct mad_failure_entry *entry)
{
	struct mad_failure *failure = &entry->failure;
	struct mad_failure_share *user;

	lockdep_assert_held(&failures->lock);

	user = mad_failure_share_get(&failures->all, failure->owner.uid, "");
	entry->program = user ? mad_failure_share_get(user, user->uid, failure->owner.name) : NULL;
	if (!entry->program) {
		mad_failure_share_count(user, 0);
		return false;
	}
	mad_failure_share_count(entry->program, 1);
	get_pid(failure->owner.pid);
	failure->sequence = atomic64_inc_return(&last_sequence);
	list_add_tail(&entry->link, &failures->by_sequence);
	list_add_tail(&entry->of_program, &entry->program->members);
	if (failure->outcome != MAD_STAT_ERROR_REPLY && !mad_is_response(&failure->hdr))
		hash_add(failures->unanswered, &entry->unanswered, (__force u64)failure->hdr.tid);
	if (failures->all.entries > MAD_MAX_FAILURES)
		mad_failures_forget_one(failures);
	return true;
}

void mad_failures_init(struct mad_failures *failures)
{
	spin_lock_init(&failures->lock);
	INIT_LIST_HEAD(&failures->by_sequence);
	INIT_LIST_HEAD(&failures->all.members);
}

void mad_failures_cleanup(struct mad_failures *failures)
{
	while (failures->all.entries)
		mad_failures_forget_one(failures);
}

/* Each entry up to this one can be read, so a reader that stops here misses none. */
u64 mad_failures_last_sequence(void)
{
	return atomic64_read(&last_sequence);
}

/* Copies the first entry from @first on. The caller then releases the copy's owner. */
bool mad_failures_read(struct mad_qp *qp, u64 first, struct mad_failure *failure)
{
	struct mad_failures *failures = &mad_mux_of(qp)->failures;
	struct mad_failure_entry *entry, *found = NULL;

	spin_lock_irq(&failures->lock);
	list_for_each_entry_reverse(entry, &failures->by_sequence, link) {
		if (entry->failure.sequence < first)
			break;
		found = entry;
	}
	if (found) {
		*failure = found->failure;
		get_pid(failure->owner.pid);
	}
	spin_unlock_irq(&failures->lock);
	return found;
}

/* A failure */

/* Nothing else of the MAD is kept, as it may hold keys. */
static void mad_failure_set_subject(struct mad_failure *failure, const struct mad_send *send)
{
	const struct ib_sa_mad *mad = send->buf.mad;
	const struct mad_path_record *path = (const void *)mad->data;
	u16 attribute = be16_to_cpu(mad->mad_hdr.attr_id);

	if (mad->mad_hdr.mgmt_class != IB_MGMT_CLASS_SUBN_ADM || send->segments ||
	    mad_is_response(&mad->mad_hdr))
		return;
	if (attribute == IB_SA_ATTR_PATH_REC && mad->sa_hdr.comp_mask & IB_SA_PATH_REC_DGID)
		failure->subject_gid = path->dgid;
	if (attribute == IB_SA_ATTR_PATH_REC && mad->sa_hdr.comp_mask & IB_SA_PATH_REC_DLID)
		failure->subject_lid = be16_to_cpu(path->dlid);
	if (attribute == IB_SA_ATTR_MC_MEMBER_REC &&
	    mad->sa_hdr.comp_mask & IB_SA_MCMEMBER_REC_MGID)
		memcpy(&failure->subject_gid, mad->data, sizeof(failure->subject_gid));
}

static u32 mad_failure_waited_us(const struct mad_send *send)
{
	return max_t(s32, mad_clock_us() - send->posted_us, 0);
}

static void mad_failure_describe(struct mad_failure *failure, struct mad_send *send)
{
	struct mad_agent *agent = mad_send_agent(send);

	failure->time_ns = ktime_get_real_ns();
	failure->owner = agent->owner;
	failure->role = agent->role;
	failure->agent = mad_agent_public(agent)->hi_tid;
	failure->waited_us = mad_failure_waited_us(send);
	/* An SMP for this port is answered without being transmitted. */
	failure->attempts = send->transmitted ? send->buf.retries + 1 :
						failure->outcome == MAD_STAT_ERROR_REPLY;
	mad_send_destination(send, &failure->to);
	mad_failure_set_subject(failure, send);
}

static void mad_failure_add(struct mad_send *send, enum mad_stat outcome, __be16 status)
{
	struct mad_failures *failures = failures_of(mad_send_qp(send));
	struct ib_mad_hdr hdr = *mad_send_wire_hdr(send);
	struct mad_failure_entry *entry;

	hdr.status = status;
	mad_stat_inc_send(send, MAD_STAT_FAILED);
	mad_trace(fail, mad_send_qp(send), &hdr, outcome);
	if (mad_tapped())
		mad_tap_failed(send, &hdr, mad_stat_names[outcome]);

	entry = kzalloc(sizeof(*entry), GFP_NOWAIT | __GFP_NOWARN);
	if (!entry)
		return;
	entry->failure.hdr = hdr;
	entry->failure.outcome = outcome;
	mad_failure_describe(&entry->failure, send);
	entry->posted_ns = ktime_get_ns() - (u64)entry->failure.waited_us * NSEC_PER_USEC;

	spin_lock(&failures->lock);
	if (!mad_failures_insert(failures, entry))
		kfree(entry);
	spin_unlock(&failures->lock);
}

/* SMPs need only a link. The rest need an active port, for all the time that they wait. */
static bool mad_failure_port_was_down(const struct mad_send *send)
{
	const struct mad_qp *qp = mad_send_qp(send);
	enum ib_port_state state = mad_port_state(qp->port);

	if (qp->type == IB_QPT_SMI)
		return state == IB_PORT_DOWN;
	return state < IB_PORT_ACTIVE ||
	       jiffies - READ_ONCE(qp->port->activated) <
	       usecs_to_jiffies(mad_failure_waited_us(send));
}

/* @send has ended with @status, which is not success. */
void mad_failure_ended(struct mad_send *send, enum ib_wc_status status)
{
	const struct ib_mad_hdr *hdr = mad_send_hdr(send);
	enum mad_stat outcome = MAD_STAT_SEND_ERROR;

	if (status == IB_WC_RESP_TIMEOUT_ERR) {
		mad_stat_timeout(send);
		outcome = MAD_STAT_TIMED_OUT;
	} else if (status == IB_WC_WR_FLUSH_ERR) {
		/* The CM cancels each Send that has been answered. */
		if (!send->timeout_ms || mad_is_response(hdr) ||
		    hdr->method == IB_MGMT_METHOD_SEND || mad_send_qp(send)->state == MAD_QP_CLOSED)
			return;
		outcome = MAD_STAT_CANCELLED;
		mad_stat_inc_send(send, outcome);
	} else if (status == IB_WC_REM_ABORT_ERR) {
		outcome = MAD_STAT_SEND_ABORTED;
		mad_stat_inc_send(send, outcome);
	}

	if (mad_failure_port_was_down(send)) {
		outcome = MAD_STAT_PORT_DOWN;
		mad_stat_inc_send(send, outcome);
	} else if (send->stalled) {
		outcome = MAD_STAT_SEND_STALLED;
	} else if (send->had_error) {
		outcome = MAD_STAT_SEND_ERROR;
	}
	mad_failure_add(send, outcome, 0);
}

/* @reply is about to be delivered. A redirect is for the client to follow, and no failure. */
void mad_failure_check_reply(struct mad_send *send, const struct mad_recv *reply)
{
	__be16 status = reply->hdr.status;

	if (mad_is_directed(&reply->hdr))
		status &= ~IB_SMP_DIRECTION;
	if (!status || status == cpu_to_be16(IB_MGMT_MAD_STATUS_REDIRECT_REQD) ||
	    !mad_is_response(&reply->hdr))
		return;
	mad_stat_inc_send(send, MAD_STAT_ERROR_REPLY);
	mad_failure_add(send, MAD_STAT_ERROR_REPLY, status);
}

/* Notes the delay of a response whose request has failed for want of it. */
void mad_failure_check_late(struct mad_qp *qp, const struct mad_recv *unmatched)
{
	struct mad_failures *failures = failures_of(qp);
	const struct ib_mad_hdr *hdr = &unmatched->hdr;
	struct mad_failure_entry *entry;
	struct mad_failure *failure;

	spin_lock(&failures->lock);
	hash_for_each_possible(failures->unanswered, entry, unanswered, (__force u64)hdr->tid) {
		failure = &entry->failure;
		if (failure->hdr.tid != hdr->tid || failure->hdr.mgmt_class != hdr->mgmt_class)
			continue;
		hash_del(&entry->unanswered);
		failure->late_us = div_u64(ktime_get_ns() - entry->posted_ns, NSEC_PER_USEC) ?: 1;
		failure->sequence = atomic64_inc_return(&last_sequence);
		list_move_tail(&entry->link, &failures->by_sequence);
		mad_stat_late_reply(qp, hdr->mgmt_class, min_t(u64, failure->late_us, U32_MAX));
		break;
	}
	spin_unlock(&failures->lock);
}
