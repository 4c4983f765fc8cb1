// SPDX-License-Identifier: GPL-2.0-only
/* The attempts of a steered request, and its timer. */
#include <linux/slab.h>

#include "mad/counters.h"
#include "redirect/course.h"

static u32 until(const struct mad_send *send, u32 time)
{
	return max_t(s32, time - (u32)course_now(send), 0);
}

u32 course_time_left(const struct mad_send *send)
{
	return until(send, send->course.deadline);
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
	if (unlikely(course->place == SA_PLACED))
		wait = min_t(s32, wait, course->sent_at + lease_of(send) - (u32)now);
	return now + max(wait, 0);
}

void course_hold(struct mad_send *send, u32 jiffies)
{
	send->course.wake_at = course_in(send, jiffies);
	mad_txn_hold(send, next_alarm(send, course_now(send)));
}

/* Returns true if @send may go now, and otherwise has put it in line. */
bool course_gets_place(struct mad_send *send)
{
	struct redirect_service *service = course_service(send);
	bool to_sm;

	/* A transfer that has begun is no new load. */
	if (!course_is_paced(send) || send->window.acked)
		return true;
	to_sm = redirect_is_sm(service, IB_MGMT_CLASS_SUBN_ADM, send->to.lid, mad_send_qpn(send));
	return sa_pacer_enter(&service->pacer, send, to_sm);
}

/* Starts an attempt, now or when its turn comes. */
static void launch(struct mad_send *send)
{
	course_leave_place(send, SA_NO_VERDICT);
	/* A send is in one line at a time, and may be in that of the send queue. */
	course_hold(send, COURSE_MAX_JIFFIES);
	if (course_gets_place(send))
		mad_txn_resume(send);
}

void course_drop_busy(struct mad_detour *detour)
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

	course_drop_busy(course->detour);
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

void course_fall_back(struct mad_send *send)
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

static void trust_for_half_the_time(struct mad_course *course, u32 now)
{
	course->trust = COURSE_CACHED_WAITING;
	course->trust_until = now + max_t(s32, course->deadline - now, 0) / 2;
}

void course_renew_trust(struct mad_send *send)
{
	if (send->course.trust == COURSE_CACHED_WAITING)
		trust_for_half_the_time(&send->course, course_now(send));
}

static void begin_wait(struct mad_course *course, u64 wait, u32 now)
{
	course->sent_at = now;
	course->wake_at = now + min_t(u64, wait, COURSE_MAX_JIFFIES);
	if (course->trust == COURSE_CACHED)
		trust_for_half_the_time(course, now);
}

/* As for a plain request, the time before the first wait does not count. */
void course_wake(struct mad_send *send)
{
	bool waiting = send->state == MAD_SEND_AWAITING_RESPONSE;
	struct mad_course *course = &send->course;
	u32 start = waiting ? course->sent_at : course_now(send);

	if (course->trust != COURSE_CACHED_ASLEEP)
		return;
	mad_send_locate(send);
	course->deadline = start + course_total_time(send->timeout_ms, send->max_retries);
	course->trust = COURSE_CACHED;
	if (waiting)
		begin_wait(course, mad_jiffies(send->timeout_ms), start);
}

static void met_silence(struct mad_send *send)
{
	struct mad_course *course = &send->course;
	bool cached = course->trust != COURSE_FIRST_HAND;

	if (course->ignored && (cached || !course->heard))
		course_forget_target(send);
	if (cached && course_time_left(send))
		course_fall_back(send);
	else
		course_give_up(send);
}

/* An attempt that left at the last moment says nothing about who it went to. */
static void judge_silence(struct mad_send *send)
{
	u32 waited = (u32)course_now(send) - send->course.sent_at;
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
	course_wake(send);
	if (send->state != MAD_SEND_HELD)
		judge_silence(send);

	if (!course_time_left(send) || trust_has_run_out(send))
		met_silence(send);
	else if (until(send, send->course.wake_at))
		mad_timer_arm_at(&course_qp(send)->timers, &send->timer,
				 next_alarm(send, course_now(send)));
	else if (send->state == MAD_SEND_HELD || mad_txn_spend_retry(send))
		launch(send);
	else
		met_silence(send);
}

static noinline u64 waits_awake(struct mad_send *send, u32 ms, u64 now)
{
	u64 wait = mad_jiffies(ms);

	/* Evenly spaced retries would keep an overloaded SA that way. */
	if (send->buf.retries && send->state == MAD_SEND_AWAITING_RESPONSE && course_is_paced(send))
		wait += (wait - 1) * send->buf.retries / 2;
	begin_wait(&send->course, wait, now);
	return next_alarm(send, now);
}

static u64 waits(struct mad_send *send, u32 ms, u64 now)
{
	if (send->course.trust != COURSE_CACHED_ASLEEP)
		return waits_awake(send, ms, now);
	/* No other alarm comes before this one, at which the course wakes. */
	send->course.sent_at = now;
	return now + mad_jiffies(ms) / 2;
}

void course_renew_deadline(struct mad_send *send, u32 retries)
{
	send->course.deadline = course_now(send) + course_total_time(send->timeout_ms, retries);
}

static void modified(struct mad_send *send)
{
	course_wake(send);
	course_renew_deadline(send, send->retries_left);
	course_renew_trust(send);
	/* With more time, it may be worth sending after all. */
	if (send->course.place == SA_TOO_LATE)
		launch(send);
	else if (send->state == MAD_SEND_HELD)
		mad_txn_hold(send, next_alarm(send, course_now(send)));
}

static noinline void tidy_up(struct mad_send *send)
{
	struct mad_detour *detour = send->course.detour;

	course_leave_place(send, SA_NO_VERDICT);
	if (!detour)
		return;
	course_drop_busy(detour);
	lookup_abandon(detour);
	kfree(detour);
}

static void ended(struct mad_send *send)
{
	send->steered = false;
	if (send->course.place || send->course.detour)
		tidy_up(send);
}

const struct mad_steering course_steering = {
	.waits = waits,
	.expired = expired,
	.modified = modified,
	.ended = ended,
};

/* NULL without memory. A plain request keeps the time that it has left. */
struct mad_detour *course_detour(struct mad_send *send)
{
	struct mad_detour *detour;
	u64 left, now = course_now(send);

	if (send->steered && send->course.detour)
		return send->course.detour;
	detour = kzalloc(sizeof(*detour), GFP_ATOMIC | __GFP_NOWARN);
	if (!detour)
		return NULL;

	if (!send->steered) {
		left = course_attempts(send->timeout_ms, send->retries_left) - 1;
		if (send->state == MAD_SEND_AWAITING_RESPONSE)
			left += max(send->timer.deadline, now) - now;
		else
			left += mad_jiffies(send->timeout_ms);
		course_begin(send, course_in(send, left));
	}
	send->course.detour = detour;
	return detour;
}
