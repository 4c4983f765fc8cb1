/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The course of a request that does not simply go where its client sent it, when
 * its client said. All of this is under the lock of QP1.
 *
 * A request becomes steered at post, if it is paced or its destination has a
 * cached target, or later, by a redirect or BUSY. From then on it has a deadline,
 * the end of its caller's total time, and course.c sets its timer. Nearly all that
 * go to a cached target are simply answered, so their course sleeps until more happens.
 */
#ifndef MADCORE_REDIRECT_COURSE_H
#define MADCORE_REDIRECT_COURSE_H

#include "mad/recv_buf.h"
#include "mad/wire.h"
#include "redirect/service.h"

#define REDIRECT_MAX_HOPS	8
/* Times are compared in 32 bits. This is 12 days at the least. */
#define COURSE_MAX_JIFFIES	BIT(30)

/* Whether the present address is from the cache, and thus may be stale. */
enum course_trust {
	COURSE_FIRST_HAND,
	COURSE_CACHED_ASLEEP,	/* has no times but ->sent_at until course_wake() */
	COURSE_CACHED,
	COURSE_CACHED_WAITING,	/* until ->trust_until */
};

/* An address that has redirected the request. */
struct course_stop {
	u64 peer;
	u32 lid;
	u32 qpn;
	u16 pkey_index;
	u8 sl;
};

/* Exists from a request's first redirect or BUSY to its end. */
struct mad_detour {
	struct course_stop stops[REDIRECT_MAX_HOPS];
	u8 hops;
	u8 busy_replies;
	bool hearsay;			/* what it has been told is not for the cache */
	struct mad_recv *last_busy;	/* from the present address */
	struct mad_send *lookup;	/* its context[0] is the request, while both last */
	struct madcore_target wanted;	/* what @lookup is for */
};

/* outset.c */
bool course_set(struct mad_qp *qp, struct mad_send *send);
void course_undo_post(struct mad_send *send);

/* course.c */
extern const struct mad_steering course_steering;
void course_wake(struct mad_send *send);
struct mad_detour *course_detour(struct mad_send *send);
u32 course_time_left(const struct mad_send *send);
void course_renew_deadline(struct mad_send *send, u32 retries);
void course_renew_trust(struct mad_send *send);
void course_hold(struct mad_send *send, u32 jiffies);
bool course_gets_place(struct mad_send *send);
void course_move(struct mad_send *send, struct mad_address *address);
void course_fall_back(struct mad_send *send);
void course_forget_target(struct mad_send *send);
void course_drop_busy(struct mad_detour *detour);
void course_give_up(struct mad_send *send);

/* heard.c */
bool course_came_from_address(const struct mad_send *send, const struct mad_recv *packet);
bool __course_heard(struct mad_send *send, struct mad_recv *packet);
bool course_intercept(struct mad_send *send, struct mad_recv *response);

/* follow.c */
void follow_redirect(struct mad_send *send, struct mad_recv *redirect);
void follow_lookup(struct mad_send *send, u32 lid);

/* busy.c */
bool busy_back_off(struct mad_send *send, struct mad_recv *busy);

/* lookup.c */
int lookup_start(struct mad_send *send);
void lookup_abandon(struct mad_detour *detour);
extern const struct madcore_agent_attr lookup_agent_attr;

static inline struct mad_qp *course_qp(const struct mad_send *send)
{
	return mad_send_agent(send)->qp;
}

static inline struct redirect_service *course_service(const struct mad_send *send)
{
	return redirect_service_of(course_qp(send));
}

static inline u64 course_now(const struct mad_send *send)
{
	return mad_timers_now(&course_qp(send)->timers);
}

static inline u32 course_in(const struct mad_send *send, u64 jiffies)
{
	return course_now(send) + min_t(u64, jiffies, COURSE_MAX_JIFFIES);
}

/* In jiffies. Rounds each attempt as the plain timer does, so that none is cut short. */
static inline u64 course_attempts(u32 timeout_ms, u64 count)
{
	return count * (mad_jiffies(timeout_ms) - 1) + 1;
}

static inline u32 course_total_time(u32 timeout_ms, u32 retries)
{
	return min_t(u64, course_attempts(timeout_ms, retries + 1ULL), COURSE_MAX_JIFFIES);
}

static inline void course_begin(struct mad_send *send, u32 deadline)
{
	send->course = (struct mad_course){ .deadline = deadline };
	send->steered = true;
}

/* The answer will match the request, and the layer will see the whole of it. */
static inline bool course_is_ours(const struct mad_send *send)
{
	return mad_has_agent_number(send) && !(send->buf.mad_agent->flags & IB_MAD_USER_RMPP);
}

static inline bool course_follows_redirects(const struct mad_qp *qp, const struct mad_send *send)
{
	return !(mad_send_agent(send)->options & MADCORE_AGENT_NO_REDIRECT) &&
	       mad_setting(qp->port, FOLLOW_REDIRECTS);
}

/* Reports go the other way, to nodes that may well be dead. */
static __always_inline bool course_is_paced(const struct mad_send *send)
{
	const struct ib_mad_hdr *hdr = mad_send_hdr(send);

	return hdr->mgmt_class == IB_MGMT_CLASS_SUBN_ADM && mad_is_query(hdr) &&
	       mad_send_agent(send)->sa_lines && mad_setting(course_qp(send)->port, PACE_SA);
}

static inline void course_leave_place(struct mad_send *send, enum sa_verdict verdict)
{
	if (send->course.place)
		sa_pacer_leave(&course_service(send)->pacer, send, verdict);
}

/* A plain answer just ends the request. The SA's also matters to pacing and subscriptions. */
static __always_inline bool course_heard(struct mad_send *send, struct mad_recv *packet, bool rmpp)
{
	if (!rmpp && !packet->hdr.status && packet->hdr.mgmt_class != IB_MGMT_CLASS_SUBN_ADM)
		return true;
	return __course_heard(send, packet);
}

/*
 * False for the common request, which mad_txn_start() can have at once, and for the CM
 * and SMPs, which are never in the cache.
 */
static __always_inline bool course_may_differ(const struct mad_qp *qp, const struct mad_send *send)
{
	const struct redirect_cache *cache = &redirect_service_of(qp)->cache;
	u8 class = mad_send_hdr(send)->mgmt_class;

	if (!qp->steering || likely(class != IB_MGMT_CLASS_SUBN_ADM && !cache->of_class[class]))
		return false;
	return send->buf.timeout_ms && mad_is_query(mad_send_hdr(send));
}

#endif
