// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "mad/counters.h"
#include "mad/transaction.h"
#include "redirect/pacer.h"

#define FIRST_SIZE	16
#define LEAST_SIZE	2U
#define SHORTEST_LEASE	(HZ / 2)
#define LONGEST_LEASE	(10 * HZ)
/* A distant SA has few round trips in which to grow, so it gains a place per this too. */
#define GROWTH_INTERVAL	(HZ / 20)

static u32 now_of(const struct mad_qp *qp)
{
	return mad_timers_now(&qp->timers);
}

static u32 size_of(const struct sa_window *window, const struct mad_qp *qp)
{
	return min(window->size, mad_setting(qp->port, MAX_SA_WINDOW));
}

static bool has_place_for(const struct sa_window *window, const struct sa_line *line,
			  const struct mad_qp *qp)
{
	return window->outstanding + !!line->outstanding < size_of(window, qp);
}

static void start_afresh(struct sa_window *window)
{
	window->size = FIRST_SIZE;
	window->delay = 0;
	window->last_delay = 0;
	window->least_delay = LONGEST_LEASE;
	window->answers = 0;
	window->round++;
}

static unsigned int choose_window(struct sa_pacer *pacer, const struct mad_send *send)
{
	unsigned int i, idle = 0;
	struct sa_window *window;

	for (i = 1; i < SA_WINDOWS - 1; i++) {
		window = &pacer->windows[i];
		if (window->peer == send->to.peer && window->qpn == mad_send_qpn(send))
			return i;
		/* One that was never used knows nothing worth keeping. */
		if (!window->outstanding && !window->waiting && (!idle || !window->qpn))
			idle = i;
	}
	if (!idle)
		return SA_WINDOWS - 1;

	window = &pacer->windows[idle];
	window->peer = send->to.peer;
	window->qpn = mad_send_qpn(send);
	start_afresh(window);
	return idle;
}

static struct sa_line *line_of(const struct mad_send *send)
{
	return &mad_send_agent(send)->sa_lines[send->course.window];
}

static void go_to_back(struct sa_window *window, struct sa_line *line)
{
	if (list_empty(&line->sends))
		list_del_init(&line->turn);
	else
		list_move_tail(&line->turn,
			       line->outstanding ? &window->turns : &window->first_turns);
}

static void take_place(struct sa_window *window, struct mad_send *send)
{
	window->outstanding++;
	line_of(send)->outstanding++;
	send->course.place = SA_PLACED;
	send->course.round = window->round;
	send->course.sent_at = now_of(mad_send_agent(send)->qp);
}

/* Returns true if @send may go now. Otherwise the caller holds it until its turn. */
bool sa_pacer_enter(struct sa_pacer *pacer, struct mad_send *send, bool to_sm)
{
	struct mad_qp *qp = mad_send_agent(send)->qp;
	struct sa_window *window;
	struct sa_line *line;

	lockdep_assert_held(&qp->lock);

	send->course.window = to_sm ? 0 : choose_window(pacer, send);
	window = &pacer->windows[send->course.window];
	line = line_of(send);
	if (list_empty(&line->sends) && has_place_for(window, line, qp)) {
		take_place(window, send);
		return true;
	}

	/* A repeated query has less time left than the new ones. */
	if (send->state != MAD_SEND_IDLE)
		list_add(&send->link, &line->sends);
	else
		list_add_tail(&send->link, &line->sends);
	if (list_empty(&line->turn))
		go_to_back(window, line);
	window->waiting++;
	send->course.place = SA_IN_LINE;
	mad_count_send(send, MAD_EVENT_PACED);
	return false;
}

static struct sa_line *next_line(struct sa_window *window)
{
	return list_first_entry_or_null(&window->first_turns, struct sa_line, turn) ?:
	       list_first_entry_or_null(&window->turns, struct sa_line, turn);
}

static void admit(struct sa_window *window, struct mad_qp *qp)
{
	struct mad_send *send;
	struct sa_line *line;

	while ((line = next_line(window)) && has_place_for(window, line, qp)) {
		send = list_first_entry(&line->sends, struct mad_send, link);
		/* Its sends are being cancelled one by one, and none is to leave. */
		if (!mad_agent_can_post(mad_send_agent(send))) {
			list_del_init(&line->turn);
			continue;
		}
		list_del(&send->link);
		window->waiting--;
		/* Its answer would come too late, so it is left to time out unsent. */
		if ((s32)(send->course.deadline - now_of(qp)) < (s32)window->last_delay) {
			send->course.place = SA_TOO_LATE;
			if (list_empty(&line->sends))
				list_del_init(&line->turn);
			continue;
		}
		take_place(window, send);
		go_to_back(window, line);
		mad_txn_resume(send);
	}
}

static void measure(struct sa_window *window, const struct mad_send *send)
{
	u32 delay = now_of(mad_send_agent(send)->qp) - send->course.sent_at;

	/* After a retry, nothing tells which attempt was answered. */
	if (send->buf.retries)
		return;
	delay = min_t(u32, delay, LONGEST_LEASE);
	window->delay = max(delay, window->delay - DIV_ROUND_UP(window->delay, 8));
	window->last_delay = delay;
	window->least_delay = min(window->least_delay, delay);
}

static void adapt(struct sa_window *window, struct mad_send *send, enum sa_verdict verdict)
{
	struct mad_qp *qp = mad_send_agent(send)->qp;
	u32 size = size_of(window, qp);

	if (verdict == SA_ANSWERED)
		measure(window, send);
	if (verdict == SA_OVERLOADED && send->course.round == window->round) {
		window->size = max(size / 2, LEAST_SIZE);
		window->answers = 0;
		window->round++;
		mad_count_send(send, MAD_EVENT_SA_WINDOW_CUT);
	} else if (verdict == SA_ANSWERED && window->waiting && ++window->answers >= size) {
		/* Only a window that holds queries back has shown that it is too small. */
		window->size = size + 1 + min(window->least_delay, window->delay) / GROWTH_INTERVAL;
		window->answers = 0;
	}
}

/* Gives up the place of @send, or its wait for one, if it has either. */
void sa_pacer_leave(struct sa_pacer *pacer, struct mad_send *send, enum sa_verdict verdict)
{
	struct sa_window *window = &pacer->windows[send->course.window];
	enum sa_place place = send->course.place;
	struct sa_line *line;

	if (place == SA_NO_PLACE)
		return;
	line = line_of(send);
	send->course.place = SA_NO_PLACE;

	if (place == SA_IN_LINE) {
		list_del(&send->link);
		window->waiting--;
		if (list_empty(&line->sends))
			list_del_init(&line->turn);
		return;
	}
	if (place == SA_TOO_LATE)
		return;
	if (place == SA_PLACED) {
		window->outstanding--;
		if (!--line->outstanding)
			go_to_back(window, line);
	}
	adapt(window, send, verdict);
	admit(window, mad_send_agent(send)->qp);
}

/* Frees the place of a query that goes on waiting for its answer. */
void sa_pacer_lapse(struct sa_pacer *pacer, struct mad_send *send, enum sa_verdict verdict)
{
	sa_pacer_leave(pacer, send, verdict);
	send->course.place = SA_LAPSED;
}

/* For how many jiffies the query may keep its place. A slow SA is not a lossy one. */
u32 sa_pacer_lease(const struct sa_pacer *pacer, const struct mad_send *send)
{
	return clamp_t(u32, 2 * pacer->windows[send->course.window].delay, SHORTEST_LEASE,
		       LONGEST_LEASE);
}

/* An agent's, one for each window. To be freed with kfree(). */
struct sa_line *sa_lines_create(void)
{
	struct sa_line *lines = kcalloc(SA_WINDOWS, sizeof(*lines), GFP_KERNEL);
	unsigned int i;

	for (i = 0; lines && i < SA_WINDOWS; i++) {
		INIT_LIST_HEAD(&lines[i].sends);
		INIT_LIST_HEAD(&lines[i].turn);
	}
	return lines;
}

void sa_pacer_forget_sm(struct sa_pacer *pacer)
{
	start_afresh(&pacer->windows[0]);
}

void sa_pacer_init(struct sa_pacer *pacer)
{
	struct sa_window *window;

	for (window = pacer->windows; window < pacer->windows + SA_WINDOWS; window++) {
		INIT_LIST_HEAD(&window->first_turns);
		INIT_LIST_HEAD(&window->turns);
		start_afresh(window);
	}
}
