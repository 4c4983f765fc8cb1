/* SPDX-License-Identifier: GPL-2.0-only */
/* The state of a managed send, under qp->lock. retry.c has the table of its waits. */
#ifndef MADCORE_AGENT_RETRY_H
#define MADCORE_AGENT_RETRY_H

#include "agent/agent.h"
#include "mad/match.h"
#include "mad/wire.h"
#include "redirect/follow.h"
#include "sa/sa.h"

/* Times are the low 32 bits of jiffies. This is 12 days at the least. */
#define MAX_WAIT	BIT(30)

enum mad_retry_wait {
	MAD_WAIT_RESPONSE,
	MAD_WAIT_EXTENDED,
	MAD_WAIT_PACER,
	MAD_WAIT_BACKOFF,
	MAD_WAIT_LOOKUP,
	MAD_WAIT_SHARED,
} __packed;

/* Where a request's present address has come from. */
enum mad_addr_source {
	MAD_ADDR_CLIENT,	/* the client's, and it has had no other */
	MAD_ADDR_CACHE,
	MAD_ADDR_FALLBACK,	/* the client's again */
	MAD_ADDR_REDIRECT,
	MAD_ADDR_NEW_SM,
} __packed;

/* From a request's first BUSY or redirect to its end. */
struct mad_deferral {
	struct mad_recv *saved_reply;
	u32 began;
	u32 due;
	u8 doublings;
	struct mad_send *lookup;
	struct mad_redirect_trail trail;
};

/* In the control buffer of a managed send. */
struct mad_retry {
	struct mad_sa_ticket ticket;
	struct mad_sa_path_member member;
	struct mad_deferral *deferral;
	union {
		u32 wait_ends;		/* in RESPONSE, EXTENDED, BACKOFF and SHARED */
		u32 held_since;		/* in PACER */
	};
	u32 delay;			/* added by pacing, sharing and a silent cached target */
	enum mad_retry_wait wait;
	enum mad_addr_source source;
	bool has_reply;			/* something has come from its present address */
	bool follows_sm;		/* it is paced, and for the SM wherever that moves */
};

/* share.c */
bool mad_share_applies(const struct mad_send *send);
struct mad_recv *mad_share_begin(struct mad_send *send);
enum mad_sa_path_verdict mad_share_attempt(struct mad_send *send);
void mad_share_wait(struct mad_send *send, enum mad_sa_path_verdict verdict);
void mad_share_sent(struct mad_send *send);
void mad_share_leave(struct mad_send *send);
void mad_share_timed_out(struct mad_send *send);

/* retry.c */
void mad_retry_pause(struct mad_send *send, enum mad_retry_wait wait);
void mad_retry_set_due(struct mad_send *send, u32 attempt_left);
void mad_retry_leave_pacer(struct mad_send *send);
void mad_retry_run_pacer(struct mad_qp *qp);
void mad_retry_readdress(struct mad_send *send, struct mad_ah *ah, enum mad_addr_source source);
void mad_retry_fall_back(struct mad_send *send);
void mad_retry_fail(struct mad_send *send);
bool mad_retry_is_over_limit(struct mad_send *send);

static inline struct mad_retry *retry_of(const struct mad_send *send)
{
	BUILD_BUG_ON(sizeof(struct mad_retry) > MAD_SEND_CB_SIZE);
	return (struct mad_retry *)send->cb;
}

static inline struct mad_qp_services *services_of(const struct mad_send *send)
{
	return mad_qp_services(mad_send_qp(send));
}

static inline struct mad_redirect_cache *cache_of(const struct mad_send *send)
{
	return services_of(send)->redirects;
}

static inline u64 now_of(const struct mad_send *send)
{
	return mad_timers_now(&mad_send_qp(send)->timers);
}

static inline u32 time_until(const struct mad_send *send, u32 time)
{
	return max_t(s32, time - (u32)now_of(send), 0);
}

static inline u32 timeout_of(const struct mad_send *send)
{
	return mad_jiffies(send->timeout_ms) - 1;
}

static inline bool is_read(const struct mad_send *send)
{
	return mad_is_read(mad_send_hdr(send));
}

static inline void mad_retry_manage(struct mad_send *send)
{
	*retry_of(send) = (struct mad_retry){};
	send->managed = true;
}

static inline struct mad_sa_pacer *pacer_of(struct mad_qp *qp)
{
	struct mad_sa_pacer *pacer = &mad_qp_services(qp)->sa->pacer;

	pacer->max_size = mad_port_param(qp->port, MAX_SA_WINDOW);
	return pacer;
}

static inline bool goes_to_sm(const struct mad_send *send)
{
	return mad_sa_is_at(services_of(send)->sa, mad_send_hdr(send)->mgmt_class, &send->to);
}

/* A cached target that may be stale gets one attempt, which leaves time for the origin. */
static inline bool is_on_trial(const struct mad_send *send)
{
	return retry_of(send)->source == MAD_ADDR_CACHE && !retry_of(send)->has_reply &&
	       is_read(send);
}

static inline void drop_saved_reply(struct mad_deferral *deferral)
{
	if (deferral && deferral->saved_reply) {
		mad_recv_free(deferral->saved_reply);
		deferral->saved_reply = NULL;
	}
}

/* Whether a response can match @send, and the layer will see the whole of that response. */
static inline bool can_be_managed(const struct mad_send *send)
{
	return mad_has_agent_number(send) && !(send->buf.mad_agent->flags & IB_MAD_USER_RMPP);
}

static inline bool follows_redirects(const struct mad_send *send)
{
	return !(mad_send_agent(send)->options & MADCORE_AGENT_NO_REDIRECT) &&
	       mad_port_param(mad_send_qp(send)->port, FOLLOW_REDIRECTS);
}

#endif
