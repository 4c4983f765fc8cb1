// SPDX-License-Identifier: GPL-2.0-only
/*
 * A timeout says nothing about an SA: it may be slow, the link may be lossy, or it may
 * ignore that query. So the pacer goes by the answers. An SA serves in order, and the
 * answer to one query shows that those before it are gone, served or not.
 *
 *   The answer skips none			The window grows.
 *   It skips some, and is as quick as ever	They were lost or ignored. The window
 *						grows, to twice what the SA has served.
 *   It skips some, and is late			It has stood in a full queue. The window is
 *						cut to less than was served meanwhile.
 *   One that was skipped is answered		The SA does not keep order. The cut is undone.
 *   BUSY					The window is halved.
 *   No answer for a round trip			Two more queries leave, as probes.
 *
 * A caller whose attempts are shorter than the round trip would fill the SA's queue with
 * repeats. So while many queries are in flight, a repeat waits until its answer is due.
 *
 * None of this can fail a query. Each has a patience, and leaves in any case when a check
 * finds that this would not last for ROUND_TRIPS_LEFT more.
 */
#include <linux/jiffies.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "sa/pacer.h"

#define INITIAL_SIZE		64U
#define MIN_SIZE		4U
#define LOSSY_HEADROOM		16
#define LOSSY_ROUNDS		6
#define ROUND_TRIPS_LEFT	4
/* So many queries in flight are not all lost by chance. */
#define MANY_IN_FLIGHT		16
/* What an SA that has not answered yet is given. */
#define UNKNOWN_RTT		(1U * HZ)
/* Two times in jiffies may differ by so much for no reason. */
#define RTT_NOISE		2
/* After so long without a query in flight, what was measured no longer holds. */
#define IDLE_JIFFIES		HZ

#define for_each_window(window, pacer) \
	for ((window) = (pacer)->windows; (window) < (pacer)->windows + MAD_SA_WINDOWS; (window)++)

static bool seq_after(u32 a, u32 b)
{
	return (s32)(a - b) > 0;
}

static void mad_sa_window_reset(struct mad_sa_window *window)
{
	window->size = INITIAL_SIZE;
	window->size_before_cut = 0;
	window->cut_seq = window->sent_seq;
	window->loss_seq = window->sent_seq;
	window->lossy_rounds = 0;
	window->min_rtt = U32_MAX;
	window->rtt = 0;
	window->overloaded = false;
}

/* @window may be NULL, for an SA that has not been asked yet. */
u32 mad_sa_window_size(const struct mad_sa_pacer *pacer, const struct mad_sa_window *window)
{
	return min(window ? window->size : INITIAL_SIZE, pacer->max_size);
}

static bool has_room(const struct mad_sa_pacer *pacer, const struct mad_sa_window *window)
{
	return mad_sa_in_flight(window) < mad_sa_window_size(pacer, window);
}

struct mad_sa_window *mad_sa_window_find(struct mad_sa_pacer *pacer, u32 lid, u32 qpn)
{
	struct mad_sa_window *window;

	for_each_window(window, pacer)
		if (window->lid == lid && window->qpn == qpn)
			return window;
	return NULL;
}

/* Takes the unused window that has been silent for longest, if there is one. */
static struct mad_sa_window *mad_sa_window_claim(struct mad_sa_pacer *pacer, u32 lid, u32 qpn,
						 u32 now)
{
	struct mad_sa_window *window, *found = NULL;

	for_each_window(window, pacer) {
		if (window->unanswered || window->held)
			continue;
		if (!found || !window->qpn ||
		    (found->qpn && now - window->silent_since > now - found->silent_since))
			found = window;
	}
	if (found) {
		found->lid = lid;
		found->qpn = qpn;
		mad_sa_window_reset(found);
	}
	return found;
}

static void mad_sa_ticket_send(struct mad_sa_ticket *ticket, u32 now)
{
	struct mad_sa_window *window = ticket->flow->window;

	if (!mad_sa_in_flight(window)) {
		window->silent_since = now;
		window->probed_at = now;
	}
	ticket->state = MAD_SA_SENT;
	ticket->seq = ++window->sent_seq;
	ticket->sent_at = now;
	ticket->on_wire = false;
	ticket->answers = window->answers;
	ticket->flow->unanswered++;
	window->unanswered++;
}

static void mad_sa_ticket_hold(struct mad_sa_pacer *pacer, struct mad_sa_ticket *ticket)
{
	struct mad_sa_flow *flow = ticket->flow;

	if (list_empty(&flow->held))
		list_add_tail(&flow->turn, &flow->window->flows);
	if (ticket->repeated)
		list_add(&ticket->link, &flow->held);
	else
		list_add_tail(&ticket->link, &flow->held);
	ticket->state = MAD_SA_HELD;
	flow->window->held++;
	pacer->held++;
}

/* The query has ended, or goes elsewhere. Does nothing to one that is not paced. */
void mad_sa_pacer_leave(struct mad_sa_pacer *pacer, struct mad_sa_ticket *ticket)
{
	struct mad_sa_flow *flow = ticket->flow;

	if (ticket->state == MAD_SA_HELD) {
		list_del(&ticket->link);
		if (list_empty(&flow->held))
			list_del(&flow->turn);
		pacer->held--;
		if (!--flow->window->held)
			flow->window->newest_first = false;
	} else if (ticket->state == MAD_SA_SENT) {
		flow->unanswered--;
		/* No answer can come any more to say that they are gone. */
		if (!--flow->window->unanswered)
			flow->window->answered_seq = flow->window->sent_seq;
	}
	ticket->state = MAD_SA_UNPACED;
}

/* The query that was released last is not sent after all. */
void mad_sa_pacer_take_back(struct mad_sa_pacer *pacer, struct mad_sa_ticket *ticket)
{
	ticket->flow->window->sent_seq--;
	mad_sa_pacer_leave(pacer, ticket);
}

/* It has been sent, and no answer has shown that it is gone. */
bool mad_sa_ticket_in_flight(const struct mad_sa_ticket *ticket)
{
	return ticket->state == MAD_SA_SENT &&
	       seq_after(ticket->seq, ticket->flow->window->answered_seq);
}

/*
 * How long to wait before repeating a query whose attempt is over; at most @patience.
 * What was sent beyond the window may have found the SA's queue full. Those repeats are
 * spread at random, or the same few would win the queue's places each time.
 */
u32 mad_sa_pacer_repeat_delay(const struct mad_sa_ticket *ticket, u32 patience, u32 now)
{
	const struct mad_sa_window *window;
	u32 in_flight, rtt, delay;

	if (!mad_sa_ticket_in_flight(ticket))
		return 0;
	window = ticket->flow->window;
	in_flight = mad_sa_in_flight(window);
	if (in_flight < MANY_IN_FLIGHT)
		return 0;

	rtt = window->min_rtt == U32_MAX ? UNKNOWN_RTT : window->rtt;
	delay = min(rtt - min(now - ticket->sent_at, rtt), patience);
	if (in_flight <= window->size)
		return delay;
	return delay - reciprocal_scale(get_random_u32(), delay - delay * window->size / in_flight);
}

/* While an SA is silent, its round trip may be as long as the silence. */
static bool is_overdue(const struct mad_sa_window *window, u32 patience, u32 now)
{
	u32 silence = mad_sa_in_flight(window) ? now - window->silent_since : 0;

	return patience / ROUND_TRIPS_LEFT <= max(window->rtt, silence);
}

/*
 * A burst that passed at once would reach the SA sooner than the stock layer can post it,
 * and find less room in its queue. So an overdue first attempt still waits for the first
 * check of its patience, unless that patience is only a few jiffies.
 */
static bool cannot_wait(const struct mad_sa_ticket *ticket, u32 patience, u32 now)
{
	if (ticket->repeated)
		return is_overdue(ticket->flow->window, patience, now);
	return patience < ROUND_TRIPS_LEFT;
}

/*
 * A query is to be sent, for the first time or again. It may be held for @patience.
 * Returns true if it may leave now; otherwise it is held until it is released.
 */
bool mad_sa_pacer_enter(struct mad_sa_pacer *pacer, struct mad_sa_flow *flows,
			struct mad_sa_ticket *ticket, u32 lid, u32 qpn, u32 patience, u32 now)
{
	struct mad_sa_window *window;

	if (ticket->state == MAD_SA_SENT) {
		/* The SA may just be slower than the caller's timeout. */
		if (mad_sa_ticket_in_flight(ticket))
			return true;
		mad_sa_pacer_leave(pacer, ticket);
		ticket->repeated = true;
	}

	window = mad_sa_window_find(pacer, lid, qpn) ?: mad_sa_window_claim(pacer, lid, qpn, now);
	if (!window)
		return true;
	if (!mad_sa_in_flight(window) && !window->held && now - window->silent_since > IDLE_JIFFIES)
		mad_sa_window_reset(window);

	ticket->flow = &flows[window - pacer->windows];
	ticket->was_newest = false;
	/* A tool that asks one thing at a time keeps its own clock, and never waits here. */
	if ((has_room(pacer, window) && !window->held) || cannot_wait(ticket, patience, now) ||
	    (!ticket->flow->unanswered && list_empty(&ticket->flow->held))) {
		mad_sa_ticket_send(ticket, now);
		return true;
	}
	mad_sa_ticket_hold(pacer, ticket);
	return false;
}

/* Releases a held query if what is left of its @patience calls for that. */
bool mad_sa_pacer_release_overdue(struct mad_sa_pacer *pacer, struct mad_sa_ticket *ticket,
				  u32 patience, u32 now)
{
	if (!is_overdue(ticket->flow->window, patience, now))
		return false;
	mad_sa_pacer_leave(pacer, ticket);
	mad_sa_ticket_send(ticket, now);
	return true;
}

static u32 time_to_probe(const struct mad_sa_window *window, u32 now)
{
	u32 interval = window->rtt + 1;

	return interval - min(now - window->probed_at, interval);
}

/*
 * The silence may come from a run of queries that the SA ignores. So a probe is taken from
 * each end of what is held, the newest first, and the end that gets an answer is served.
 */
static bool may_probe(struct mad_sa_window *window, u32 now)
{
	if (time_to_probe(window, now))
		return false;
	window->newest_first = !window->probing || !window->newest_first;
	window->probing = true;
	if (!window->newest_first)
		window->probed_at = now;
	return true;
}

static struct mad_sa_ticket *mad_sa_window_release(struct mad_sa_pacer *pacer,
						   struct mad_sa_window *window,
						   u32 now)
{
	struct mad_sa_flow *flow = list_first_entry(&window->flows, struct mad_sa_flow, turn);
	struct mad_sa_ticket *ticket;

	ticket = list_entry(window->newest_first ? flow->held.prev : flow->held.next,
			    struct mad_sa_ticket, link);
	ticket->was_newest = window->newest_first;
	list_move_tail(&flow->turn, &window->flows);
	mad_sa_pacer_leave(pacer, ticket);
	mad_sa_ticket_send(ticket, now);
	return ticket;
}

/* Releases a held query that may leave now, if there is one. Agents take turns. */
struct mad_sa_ticket *mad_sa_pacer_release_next(struct mad_sa_pacer *pacer, u32 now)
{
	struct mad_sa_window *window;

	for_each_window(window, pacer)
		if (window->held && (has_room(pacer, window) || may_probe(window, now)))
			return mad_sa_window_release(pacer, window, now);
	return NULL;
}

/* When mad_sa_pacer_release_next() will have a query even if no answer comes. */
u32 mad_sa_pacer_time_to_probe(const struct mad_sa_pacer *pacer, u32 now)
{
	const struct mad_sa_window *window;
	u32 time = U32_MAX;

	for_each_window(window, pacer)
		if (window->held)
			time = min(time, time_to_probe(window, now));
	return time;
}

/* Only a window that holds queries back has shown that it is too small. */
static void mad_sa_window_grow(const struct mad_sa_pacer *pacer, struct mad_sa_window *window)
{
	if (!window->held || window->size >= pacer->max_size)
		return;
	if (window->overloaded && ++window->growth < window->size)
		return;
	window->growth = 0;
	window->size++;
}

static void mad_sa_window_cut(struct mad_sa_window *window, u32 size)
{
	window->size = clamp(size, MIN_SIZE, max(window->size, MIN_SIZE));
	window->cut_seq = window->sent_seq;
	window->growth = 0;
	window->overloaded = true;
}

static void mad_sa_window_undo_cut(struct mad_sa_window *window)
{
	if (!window->size_before_cut)
		return;
	window->size = max(window->size, window->size_before_cut);
	window->size_before_cut = 0;
	window->overloaded = false;
}

/* Returns for how long the answer has stood in a queue. */
static u32 mad_sa_window_measure(struct mad_sa_window *window, const struct mad_sa_ticket *ticket,
				 u32 now)
{
	u32 rtt = now - ticket->sent_at;

	window->rtt = max(rtt, window->rtt - DIV_ROUND_UP(window->rtt, 8));
	/* It may answer the earlier attempt, and so seem quicker than it was. */
	if (!ticket->repeated)
		window->min_rtt = min(window->min_rtt, rtt);
	return rtt - min(rtt, window->min_rtt);
}

/* If every answer so far has stood in a full queue, only letting that drain can show it. */
static bool should_drain(struct mad_sa_window *window, const struct mad_sa_ticket *ticket)
{
	if (!seq_after(ticket->seq, window->loss_seq))
		return false;
	window->loss_seq = window->sent_seq;
	return ++window->lossy_rounds % LOSSY_ROUNDS == 0;
}

/* Applies the table at the top of this file. Returns true if it has cut the window. */
static bool mad_sa_window_adapt(const struct mad_sa_pacer *pacer, struct mad_sa_window *window,
				const struct mad_sa_ticket *ticket, bool busy, u32 now)
{
	bool skips = seq_after(ticket->seq, window->answered_seq + 1);
	/* What left before the last cut tells nothing of the present size. */
	bool after_cut = seq_after(ticket->seq, window->cut_seq);
	u32 served = window->answers - ticket->answers;
	u32 queued = mad_sa_window_measure(window, ticket, now);

	if (busy) {
		window->size_before_cut = 0;
		if (after_cut)
			mad_sa_window_cut(window, mad_sa_window_size(pacer, window) / 2);
		return after_cut;
	}
	if (skips && after_cut && (queued > RTT_NOISE || should_drain(window, ticket))) {
		window->size_before_cut = window->size;
		mad_sa_window_cut(window, queued > RTT_NOISE ? served - served / 8 : served / 2);
		return true;
	}

	if (!seq_after(ticket->seq, window->answered_seq))
		mad_sa_window_undo_cut(window);
	else if (skips && after_cut)
		window->size = min(window->size, 2 * served + LOSSY_HEADROOM);
	else if (queued < RTT_NOISE && after_cut && window->size_before_cut)
		window->overloaded = false;
	mad_sa_window_grow(pacer, window);
	return false;
}

/* The SA has replied to a query, which leaves the pacer. Returns true if its window was cut. */
bool mad_sa_pacer_answered(struct mad_sa_pacer *pacer, struct mad_sa_ticket *ticket, bool busy,
			   u32 now)
{
	struct mad_sa_window *window;
	bool was_cut = false;

	if (ticket->state == MAD_SA_UNPACED)
		return false;

	window = ticket->flow->window;
	window->answers++;
	window->silent_since = now;
	window->probed_at = now;
	if (ticket->state == MAD_SA_HELD) {
		mad_sa_window_undo_cut(window);
	} else {
		was_cut = mad_sa_window_adapt(pacer, window, ticket, busy, now);
		if (seq_after(ticket->seq, window->answered_seq))
			window->answered_seq = ticket->seq;
		if (window->probing)
			window->newest_first = ticket->was_newest;
	}
	window->probing = false;
	mad_sa_pacer_leave(pacer, ticket);
	return was_cut;
}

/* An agent's flows, one for each window. To be freed with kfree(). */
struct mad_sa_flow *mad_sa_flows_create(struct mad_sa_pacer *pacer, gfp_t gfp)
{
	struct mad_sa_flow *flows = kcalloc(MAD_SA_WINDOWS, sizeof(*flows), gfp);
	unsigned int i;

	for (i = 0; flows && i < MAD_SA_WINDOWS; i++) {
		flows[i].window = &pacer->windows[i];
		INIT_LIST_HEAD(&flows[i].held);
	}
	return flows;
}

/* @pacer is zeroed. */
void mad_sa_pacer_init(struct mad_sa_pacer *pacer)
{
	struct mad_sa_window *window;

	for_each_window(window, pacer) {
		INIT_LIST_HEAD(&window->flows);
		mad_sa_window_reset(window);
	}
}
