/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * When a read may go to an SA. The pacer only answers that question: it has no lock, no
 * clock and no timer, and it never touches a send. Times are the low bits of jiffies.
 */
#ifndef MADCORE_SA_PACER_H
#define MADCORE_SA_PACER_H

#include <linux/list.h>

/* SAs that a port can pace at a time. Queries to any more are not held. */
#define MAD_SA_WINDOWS	8

/* The queries of a port to one SA. */
struct mad_sa_window {
	u32 lid;
	u32 qpn;
	u32 size;			/* how many may be in flight */
	u32 size_before_cut;		/* 0 unless the last cut can be undone */
	u32 growth;			/* answers towards one more, while @overloaded */

	/* Queries are numbered as they leave. Those after @answered_seq are in flight. */
	u32 sent_seq;
	u32 answered_seq;
	u32 cut_seq;			/* the last to leave before the last cut */
	u32 loss_seq;			/* the same for the last round of losses */
	u32 lossy_rounds;
	u32 answers;
	u32 unanswered;			/* tickets that were sent, in flight or not */

	u32 min_rtt;			/* U32_MAX until there is one */
	u32 rtt;			/* a decaying maximum */
	u32 silent_since;
	u32 probed_at;

	bool overloaded;
	bool probing;			/* since the last answer */
	bool newest_first;
	u32 held;
	struct list_head flows;		/* those that hold queries, in turn */
};

/* The queries of one agent in one window. */
struct mad_sa_flow {
	struct mad_sa_window *window;
	struct list_head held;
	struct list_head turn;
	unsigned int unanswered;
};

enum mad_sa_ticket_state {
	MAD_SA_UNPACED,
	MAD_SA_HELD,
	MAD_SA_SENT,
} __packed;

/* One query. It starts as zeros. */
struct mad_sa_ticket {
	struct mad_sa_flow *flow;
	union {
		struct list_head link;	/* while it is held */
		struct {
			u32 seq;
			u32 sent_at;
			u32 answers;	/* of its window, at that time */
		};
	};
	enum mad_sa_ticket_state state;
	bool repeated;			/* it has been taken for lost */
	bool was_newest;		/* of those held, when it left */
	bool on_wire;
};

struct mad_sa_pacer {
	u32 held;
	u32 max_size;			/* of a window; the caller keeps it up to date */
	struct mad_sa_window windows[MAD_SA_WINDOWS];
};

void mad_sa_pacer_init(struct mad_sa_pacer *pacer);
struct mad_sa_flow *mad_sa_flows_create(struct mad_sa_pacer *pacer, gfp_t gfp);
struct mad_sa_window *mad_sa_window_find(struct mad_sa_pacer *pacer, u32 lid, u32 qpn);
u32 mad_sa_window_size(const struct mad_sa_pacer *pacer, const struct mad_sa_window *window);

bool mad_sa_pacer_enter(struct mad_sa_pacer *pacer, struct mad_sa_flow *flows,
			struct mad_sa_ticket *ticket, u32 lid, u32 qpn, u32 patience, u32 now);
bool mad_sa_ticket_in_flight(const struct mad_sa_ticket *ticket);
u32 mad_sa_pacer_repeat_delay(const struct mad_sa_ticket *ticket, u32 patience, u32 now);
bool mad_sa_pacer_release_overdue(struct mad_sa_pacer *pacer, struct mad_sa_ticket *ticket,
				  u32 patience, u32 now);
struct mad_sa_ticket *mad_sa_pacer_release_next(struct mad_sa_pacer *pacer, u32 now);
u32 mad_sa_pacer_time_to_probe(const struct mad_sa_pacer *pacer, u32 now);
bool mad_sa_pacer_answered(struct mad_sa_pacer *pacer, struct mad_sa_ticket *ticket, bool busy,
			   u32 now);
void mad_sa_pacer_take_back(struct mad_sa_pacer *pacer, struct mad_sa_ticket *ticket);
void mad_sa_pacer_leave(struct mad_sa_pacer *pacer, struct mad_sa_ticket *ticket);

/* The hardware has sent the query. Its wait in the send queue is no part of a round trip. */
static inline void mad_sa_pacer_on_wire(struct mad_sa_ticket *ticket, u32 now)
{
	if (ticket->state == MAD_SA_SENT && !ticket->on_wire)
		ticket->sent_at = now;
	ticket->on_wire = true;
}

static inline u32 mad_sa_in_flight(const struct mad_sa_window *window)
{
	return window->sent_seq - window->answered_seq;
}

#endif
