/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How many queries a port may have outstanding at an SA, under the lock of its QP1.
 *
 * Each destination has a window that grows with each window of answers, and halves
 * at a sign of overload: a BUSY, or a query that outstays the lease of its place.
 * Each agent has its own line for a place, and lines take turns. The last place is
 * for an agent that has none, so that one whose queries the SA ignores cannot shut
 * out the others.
 */
#ifndef MADCORE_REDIRECT_PACER_H
#define MADCORE_REDIRECT_PACER_H

#include "mad/agent.h"

/* The first is for the SM's LID. Destinations that find none free share the last. */
#define SA_WINDOWS	8

enum sa_place {
	SA_NO_PLACE,
	SA_IN_LINE,
	SA_PLACED,
	SA_TOO_LATE,	/* has left the line, as its answer could not come in time */
	SA_LAPSED,	/* has lost its place by waiting too long, but may yet be answered */
};

enum sa_verdict {
	SA_ANSWERED,
	SA_OVERLOADED,
	SA_NO_VERDICT,
};

struct sa_line {
	struct list_head sends;
	struct list_head turn;		/* in a list of its window, while it has sends */
	unsigned int outstanding;
};

struct sa_window {
	u64 peer;
	u32 qpn;
	u32 size;
	u32 answers;			/* since it last grew */
	u32 outstanding;
	u32 waiting;
	u32 delay;			/* of the slowest recent answers, in jiffies */
	u32 last_delay;
	u32 least_delay;
	u8 round;			/* a loss counts only if its query left in this one */
	struct list_head first_turns;	/* lines with nothing outstanding */
	struct list_head turns;		/* the others */
};

struct sa_pacer {
	struct sa_window windows[SA_WINDOWS];
};

void sa_pacer_init(struct sa_pacer *pacer);
void sa_pacer_forget_sm(struct sa_pacer *pacer);
struct sa_line *sa_lines_create(void);
bool sa_pacer_enter(struct sa_pacer *pacer, struct mad_send *send, bool to_sm);
void sa_pacer_leave(struct sa_pacer *pacer, struct mad_send *send, enum sa_verdict verdict);
void sa_pacer_lapse(struct sa_pacer *pacer, struct mad_send *send, enum sa_verdict verdict);
u32 sa_pacer_lease(const struct sa_pacer *pacer, const struct mad_send *send);

#endif
