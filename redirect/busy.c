// SPDX-License-Identifier: GPL-2.0-only
/* Waiting out a BUSY reply. */
#include <linux/random.h>

#include "redirect/course.h"

#define FIRST_WAIT_MS	10
#define LONGEST_WAIT_MS	1000U
#define DOUBLINGS	7
/* Tools stop listening just before the deadline, and are to see the BUSY. */
#define LAST_PART	8

/* From half of the interval to all of it, so that those turned away together part. */
static u32 jittered_wait(unsigned int busy_replies)
{
	u32 ms = min(FIRST_WAIT_MS * 1U << busy_replies, LONGEST_WAIT_MS);

	return msecs_to_jiffies(ms - reciprocal_scale(get_random_u32(), ms / 2 + 1));
}

/* Returns true if it has taken over @busy. Otherwise that is the request's response. */
bool busy_back_off(struct mad_send *send, struct mad_recv *busy)
{
	struct mad_detour *detour = course_detour(send);
	u32 left;

	if (!detour)
		return false;
	left = course_time_left(send);
	if (left < max_t(u32, mad_jiffies(send->timeout_ms) / LAST_PART, 2))
		return false;

	course_drop_busy(detour);
	detour->last_busy = busy;
	/* It answers an earlier attempt, and the next is waiting already. */
	if (send->state == MAD_SEND_HELD)
		return true;

	if (send->course.trust == COURSE_CACHED_WAITING)
		send->course.trust = COURSE_CACHED;
	mad_txn_rewind(send);
	course_hold(send, min(jittered_wait(detour->busy_replies), left / 2));
	if (detour->busy_replies < DOUBLINGS)
		detour->busy_replies++;
	/* One that answered an earlier attempt may find this one still queued, with a place. */
	sa_pacer_leave(&course_service(send)->pacer, send, SA_OVERLOADED);
	return true;
}
