// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "mad/counters.h"
#include "mad/match.h"
#include "redirect/course.h"
#include "stock/core_priv.h"

/* Times are compared in 32 bits. This is 12 days at the least. */
#define MAX_JIFFIES		BIT(30)
#define STATUS_INVALID_FIELD	0x001c
#define STATUS_DEFERS		(IB_MGMT_MAD_STATUS_BUSY | IB_MGMT_MAD_STATUS_REDIRECT_REQD)

static u64 now_of(const struct mad_send *send)
{
	return mad_timers_now(&course_qp(send)->timers);
}

static u32 until(const struct mad_send *send, u32 time)
{
	return max_t(s32, time - (u32)now_of(send), 0);
}

static u32 in_jiffies(const struct mad_send *send, u64 jiffies)
{
	return now_of(send) + min_t(u64, jiffies, MAX_JIFFIES);
}

u32 course_time_left(const struct mad_send *send)
{
	return until(send, send->course.deadline);
}

/* Rounds each attempt as the plain timer does, so that none is cut short. */
static u64 attempts(u32 timeout_ms, u64 count)
{
	return count * (mad_jiffies(timeout_ms) - 1) + 1;
}

static u32 lease_of(const struct mad_send *send)
{
	return sa_pacer_lease(&course_service(send)->pacer, send);
}

static __always_inline u64 next_alarm(const struct mad_send *send, u64 now)
{
	const struct mad_course *course = &send->course;
	s32 wait = min_t(s32, course->wake_at - (u32)now, course->deadline - (u32)now);

	if (course->trust == COURSE_CACHED_WAITING)
		wait = min_t(s32, wait, course->trust_until - (u32)now);
	if (course->place == SA_PLACED)
		wait = min_t(s32, wait, course->sent_at + lease_of(send) - (u32)now);
	return now + max(wait, 0);
}

void course_hold(struct mad_send *send, u32 jiffies)
{
	send->course.wake_at = in_jiffies(send, jiffies);
	mad_txn_hold(send, next_alarm(send, now_of(send)));
}

/* Locates the send if it is one that may be steered. */
static __always_inline bool applies(struct mad_qp *qp, struct mad_send *send)
{
	const struct ib_mad_hdr *hdr = mad_send_hdr(send);

	return qp->steering && hdr->mgmt_class != IB_MGMT_CLASS_CM &&
	       !mad_class_is_smp(hdr->mgmt_class) && mad_can_be_answered(send) &&
	       !(send->buf.mad_agent->flags & IB_MAD_USER_RMPP) && mad_send_locate(send)->known;
}

static bool follows_redirects(const struct mad_send *send)
{
	return !(mad_send_agent(send)->options & MADCORE_AGENT_NO_REDIRECT) &&
	       mad_setting(course_qp(send)->port, FOLLOW_REDIRECTS);
}

static bool retries_busy(const struct mad_send *send)
{
	return !(mad_send_agent(send)->options & MADCORE_AGENT_NO_BUSY_RETRY) &&
	       mad_setting(course_qp(send)->port, RETRY_BUSY);
}

/* Reports go the other way, to nodes that may well be dead. */
static bool is_paced(const struct mad_send *send)
{
	const struct ib_mad_hdr *hdr = mad_send_hdr(send);

	return hdr->mgmt_class == IB_MGMT_CLASS_SUBN_ADM && mad_is_query(hdr) &&
	       mad_send_agent(send)->sa_lines && mad_setting(course_qp(send)->port, PACE_SA);
}

/* Returns true if @send may go now, and otherwise has put it in line. */
static bool gets_place(struct mad_send *send)
{
	struct redirect_service *service = course_service(send);
	bool to_sm;

	/* A transfer that has begun is no new load. */
	if (!is_paced(send) || send->window.acked)
		return true;
	to_sm = redirect_is_sm(service, IB_MGMT_CLASS_SUBN_ADM, send->to.lid, mad_send_qpn(send));
	return sa_pacer_enter(&service->pacer, send, to_sm);
}

static void leave_place(struct mad_send *send, enum sa_verdict verdict)
{
	if (send->course.place)
		sa_pacer_leave(&course_service(send)->pacer, send, verdict);
}

/* Starts an attempt, now or when its turn comes. */
static void launch(struct mad_send *send)
{
	leave_place(send, SA_NO_VERDICT);
	/* A send is in one line at a time, and may be in that of the send queue. */
	course_hold(send, MAX_JIFFIES);
	if (gets_place(send))
		mad_txn_resume(send);
}

static void drop_busy(struct mad_detour *detour)
{
	if (detour && detour->last_busy) {
		mad_recv_free(detour->last_busy);
		detour->last_busy = NULL;
	}
}

/* Starts again at @address, of which it takes over a reference; NULL is the client's. */
void course_move(struct mad_send *send, struct mad_address *address)
{
	struct mad_course *course = &send->course;

	leave_place(send, SA_NO_VERDICT);
	drop_busy(course->detour);
	course->trust = COURSE_FIRST_HAND;
	course->heard = false;
	course->ignored = false;
	course->moved = true;
	mad_txn_readdress(send, address);
	launch(send);
}

void course_forget_target(struct mad_send *send)
{
	struct redirect_entry *entry = redirect_entry_of(send->address);

	if (send->address && !redirect_entry_is_permanent(entry))
		redirect_cache_remove(&course_service(send)->cache, entry);
}

static void fall_back(struct mad_send *send)
{
	mad_count_send(send, MAD_EVENT_REDIRECT_FELL_BACK);
	course_move(send, NULL);
}

/* Ends the request with its last BUSY, or else as a timeout. */
void course_give_up(struct mad_send *send)
{
	struct mad_detour *detour = send->course.detour;
	struct mad_recv *busy = detour ? detour->last_busy : NULL;

	if (!busy) {
		mad_txn_end(send, IB_WC_RESP_TIMEOUT_ERR, 0);
		return;
	}
	detour->last_busy = NULL;
	mad_qp_read_clock(course_qp(send));
	mad_txn_answered(course_qp(send), send, busy);
	mad_deliver(mad_send_agent(send), busy);
}

static void met_silence(struct mad_send *send)
{
	struct mad_course *course = &send->course;
	bool cached = course->trust != COURSE_FIRST_HAND;

	if (course->ignored && (cached || !course->heard))
		course_forget_target(send);
	if (cached && course_time_left(send))
		fall_back(send);
	else
		course_give_up(send);
}

/* An attempt that left at the last moment says nothing about who it went to. */
static void judge_silence(struct mad_send *send)
{
	u32 waited = (u32)now_of(send) - send->course.sent_at;
	u32 timeout = mad_jiffies(send->timeout_ms) - 1;
	bool overloaded;

	if (waited >= timeout / 4)
		send->course.ignored = true;
	if (send->course.place != SA_PLACED)
		return;
	overloaded = waited >= min(lease_of(send), timeout / 2);
	/* The lease may have grown since the timer was set. */
	if (waited >= lease_of(send) || !until(send, send->course.wake_at) ||
	    !course_time_left(send))
		sa_pacer_lapse(&course_service(send)->pacer, send,
			       overloaded ? SA_OVERLOADED : SA_NO_VERDICT);
}

static bool trust_has_run_out(const struct mad_send *send)
{
	return send->course.trust == COURSE_CACHED_WAITING &&
	       !until(send, send->course.trust_until);
}

static void expired(struct mad_send *send)
{
	if (send->state != MAD_SEND_HELD)
		judge_silence(send);

	if (!course_time_left(send) || trust_has_run_out(send))
		met_silence(send);
	else if (until(send, send->course.wake_at))
		mad_timer_arm_at(&course_qp(send)->timers, &send->timer,
				 next_alarm(send, now_of(send)));
	else if (send->state == MAD_SEND_HELD || mad_txn_spend_retry(send))
		launch(send);
	else
		met_silence(send);
}

static void trust_for_half_the_time(struct mad_send *send)
{
	send->course.trust = COURSE_CACHED_WAITING;
	send->course.trust_until = in_jiffies(send, course_time_left(send) / 2);
}

static u64 waits(struct mad_send *send, u32 ms, u64 now)
{
	struct mad_course *course = &send->course;
	u32 left = max_t(s32, course->deadline - (u32)now, 0);
	u64 wait = mad_jiffies(ms);

	/* Evenly spaced retries would keep an overloaded SA that way. */
	if (unlikely(send->buf.retries) && send->state == MAD_SEND_AWAITING_RESPONSE &&
	    is_paced(send))
		wait += (wait - 1) * send->buf.retries / 2;
	course->sent_at = now;
	course->wake_at = now + min_t(u64, wait, MAX_JIFFIES);
	if (course->trust == COURSE_CACHED) {
		course->trust = COURSE_CACHED_WAITING;
		course->trust_until = now + left / 2;
	}
	return next_alarm(send, now);
}

static void renew_deadline(struct mad_send *send, u32 retries)
{
	send->course.deadline = in_jiffies(send, attempts(send->timeout_ms, retries + 1ULL));
}

static void modified(struct mad_send *send)
{
	renew_deadline(send, send->retries_left);
	if (send->course.trust == COURSE_CACHED_WAITING)
		trust_for_half_the_time(send);
	/* With more time, it may be worth sending after all. */
	if (send->course.place == SA_TOO_LATE)
		launch(send);
	else if (send->state == MAD_SEND_HELD)
		mad_txn_hold(send, next_alarm(send, now_of(send)));
}

static void ended(struct mad_send *send)
{
	struct mad_detour *detour = send->course.detour;

	leave_place(send, SA_NO_VERDICT);
	send->steered = false;
	if (!detour)
		return;
	drop_busy(detour);
	lookup_abandon(detour);
	kfree(detour);
}

const struct mad_steering course_steering = {
	.waits = waits,
	.expired = expired,
	.modified = modified,
	.ended = ended,
};

static void become_steered(struct mad_send *send, u64 time_left)
{
	send->course = (struct mad_course){ .deadline = in_jiffies(send, time_left) };
	send->steered = true;
}

/* NULL without memory. A plain request keeps the time that it has left. */
struct mad_detour *course_detour(struct mad_send *send)
{
	struct mad_detour *detour;
	u64 left, now = now_of(send);

	if (send->steered && send->course.detour)
		return send->course.detour;
	detour = kzalloc(sizeof(*detour), GFP_ATOMIC | __GFP_NOWARN);
	if (!detour)
		return NULL;

	if (!send->steered) {
		left = attempts(send->timeout_ms, send->retries_left) - 1;
		if (send->state == MAD_SEND_AWAITING_RESPONSE)
			left += max(send->timer.deadline, now) - now;
		else
			left += mad_jiffies(send->timeout_ms);
		become_steered(send, left);
	}
	send->course.detour = detour;
	return detour;
}

static struct mad_address *cached_target(struct mad_qp *qp, struct mad_send *send)
{
	struct redirect_service *service = redirect_service_of(qp);
	const struct ib_mad_hdr *hdr = mad_send_hdr(send);
	struct redirect_entry *entry;
	struct redirect_key key;

	if (!service->cache.of_class[hdr->mgmt_class] || !follows_redirects(send))
		return NULL;
	key = redirect_key_of(service, hdr->mgmt_class, mad_oui(hdr), &send->to, send->remote_qpn);
	entry = redirect_cache_find(&service->cache, &key);
	/* Another agent's redirect gives this one no right to a partition. */
	if (!entry ||
	    ib_mad_enforce_security(&mad_send_agent(send)->priv, entry->address.pkey_index))
		return NULL;
	entry->hits++;
	mad_tally_send(qp, send, MAD_EVENT_REDIRECT_CACHE_HIT);
	return mad_address_get(&entry->address);
}

/*
 * For an idle query that has a timeout. Returns true if the caller is to start it,
 * steered or not. Otherwise it has been posted, and waits for its turn.
 */
bool course_set(struct mad_qp *qp, struct mad_send *send)
{
	struct mad_address *target;
	bool paced;

	if (!applies(qp, send))
		return true;
	target = cached_target(qp, send);
	paced = is_paced(send);
	if (!target && !paced)
		return true;
	become_steered(send, attempts(send->buf.timeout_ms, (u32)send->buf.retries + 1ULL));
	if (target) {
		send->address = target;
		send->to = target->to;
		send->course.trust = COURSE_CACHED;
		send->course.moved = true;
	}

	mad_txn_rewind(send);
	if (!paced || gets_place(send))
		return true;
	mad_txn_start_held(send);
	course_hold(send, MAX_JIFFIES);
	return false;
}

/* After mad_txn_start() has failed, on any send. */
void course_undo_post(struct mad_send *send)
{
	if (send->steered)
		ended(send);
	mad_send_undo_post(send);
}

bool course_came_from_address(const struct mad_send *send, const struct mad_recv *packet)
{
	/* A sender can choose its SGID, but not its LID. */
	return packet->wc.slid == send->to.lid && packet->wc.src_qp == mad_send_qpn(send) &&
	       (!send->to.has_grh ||
		mad_source_peer(course_qp(send)->port, packet) == send->to.peer);
}

static bool is_rmpp_control(const struct ib_mad_hdr *hdr)
{
	return mad_rmpp_active(hdr) && mad_rmpp_hdr(hdr)->rmpp_type != IB_MGMT_RMPP_TYPE_DATA;
}

static bool has_status(const struct mad_recv *response, u16 bits)
{
	return response->hdr.status & cpu_to_be16(bits);
}

static bool is_unsupported(const struct mad_recv *response)
{
	u16 code = be16_to_cpu(response->hdr.status) & STATUS_INVALID_FIELD;

	return code == IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD ||
	       code == IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB;
}

/* Returns false if @ack is of no use to the transfer. */
static bool heard_ack(struct mad_send *send, const struct mad_recv *ack)
{
	struct mad_detour *detour = send->course.detour;
	u32 segment = be32_to_cpu(mad_rmpp_hdr(&ack->hdr)->seg_num);

	/* Progress refills the retries of a transfer, and so its time. */
	if (!detour && segment > send->window.acked && segment <= send->window.end)
		renew_deadline(send, send->max_retries);
	/* The server takes the repeated request for a duplicate of the one that it turned down. */
	if (detour && detour->last_busy && segment > send->window.end) {
		course_give_up(send);
		return false;
	}
	return true;
}

/* Any packet that matches a steered request. Returns false if it is to be dropped. */
bool __course_heard(struct mad_send *send, struct mad_recv *packet)
{
	struct mad_course *course = &send->course;
	bool control = is_rmpp_control(&packet->hdr);
	bool defers = has_status(packet, STATUS_DEFERS);

	/* A true answer counts from anywhere; the rest is about an attempt that is over. */
	if (course->moved && !course_came_from_address(send, packet))
		return !control && !defers && !is_unsupported(packet);
	if (control && (send->state == MAD_SEND_HELD ||
			(mad_rmpp_hdr(&packet->hdr)->rmpp_type == IB_MGMT_RMPP_TYPE_ACK &&
			 !heard_ack(send, packet))))
		return false;

	packet->reply_qkey = mad_send_qkey(send);
	course->heard = true;
	course->ignored = false;
	if (course->trust == COURSE_CACHED_WAITING)
		trust_for_half_the_time(send);
	if (course->place == SA_PLACED || course->place == SA_LAPSED)
		leave_place(send, has_status(packet, IB_MGMT_MAD_STATUS_BUSY) ? SA_OVERLOADED :
										SA_ANSWERED);
	return true;
}

/* For a whole response with a status. Returns true if it has taken that over. */
bool course_intercept(struct mad_send *send, struct mad_recv *response)
{
	if (!send->timeout_ms || !response->is_response || !applies(course_qp(send), send))
		return false;

	if (has_status(response, IB_MGMT_MAD_STATUS_REDIRECT_REQD)) {
		if (!follows_redirects(send))
			return false;
		follow_redirect(send, response);
		return true;
	}
	if (has_status(response, IB_MGMT_MAD_STATUS_BUSY)) {
		mad_count_send(send, MAD_EVENT_BUSY);
		return retries_busy(send) && busy_back_off(send, response);
	}
	/* The cache is by class, but only some attributes may have been redirected. */
	if (send->steered && send->course.trust != COURSE_FIRST_HAND && is_unsupported(response)) {
		mad_recv_free(response);
		fall_back(send);
		return true;
	}
	return false;
}
