// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps a port's records at the SA. All of it runs under port->open_mutex.
 *
 * An SM can restart without any event at the port. So the keeper also audits: now
 * and then it has the SA list the port's records. Some SAs cannot, or file those
 * of a virtual function under another GID. Until an SA has listed a record once,
 * a missing one is therefore renewed without alarming the subscribers.
 */
#include <linux/random.h>

#include "inform/history.h"
#include "inform/limits.h"
#include "inform/plan.h"
#include "inform/port.h"
#include "mad/counters.h"

#define FIRST_BACKOFF_MS	250
#define MAX_DOUBLINGS		6
/* With no subscriber left, the port closes after so many failures in a row. */
#define FAREWELL_ATTEMPTS	6

void inform_keeper_kick(struct inform_port *port)
{
	mod_delayed_work(system_unbound_wq, &port->work, 0);
}

/* Leaves alone a kick that has come meanwhile. */
static void run_again_at(struct inform_port *port, unsigned long when)
{
	queue_delayed_work(system_unbound_wq, &port->work, max_t(long, when - jiffies, 0));
}

/* Up to a quarter early, so that the hosts of a fabric do not stay in step. */
static unsigned long in_about(unsigned int ms)
{
	return jiffies + msecs_to_jiffies(ms - get_random_u32() % (ms / 4 + 1));
}

static void back_off(struct inform_keeper *keeper)
{
	unsigned int doublings = min_t(unsigned int, keeper->failures++, MAX_DOUBLINGS);

	keeper->retry_at = in_about(FIRST_BACKOFF_MS << doublings);
}

static void note_interruption(struct inform_port *port)
{
	lockdep_assert_held(&port->mutex);

	mad_count(inform_qp(port->agent), MAD_EVENT_RESUBSCRIBED);
	/* A new SM may report the same event under the same TID as the old one. */
	inform_history_clear(port->history);
}

static void start_over(struct inform_port *port)
{
	struct inform_keeper *keeper = &port->keeper;

	if (keeper->request.send) {
		keeper->obsolete = true;
		ib_cancel_mad(keeper->request.send);
	}
	keeper->failures = 0;

	mutex_lock(&port->mutex);
	if (inform_plan_doubt(&port->index))
		note_interruption(port);
	inform_index_announce(&port->index);
	mutex_unlock(&port->mutex);
}

static void conclude_set(struct inform_keeper *keeper)
{
	struct inform_topic *topic = keeper->topic;
	enum inform_answer answer = INFORM_NO_ANSWER;
	u16 status = 0;

	if (!keeper->obsolete)
		answer = inform_request_answer(&keeper->request, &status);
	if (answer == INFORM_NO_ANSWER) {
		topic->record = INFORM_UNSURE;
		if (!keeper->obsolete)
			back_off(keeper);
		return;
	}

	keeper->failures = 0;
	topic->ask_again = false;
	if (keeper->task == INFORM_UNSUBSCRIBE) {
		/* If declined, there was no such record. */
		topic->record = INFORM_ABSENT;
	} else if (answer == INFORM_DECLINED) {
		topic->record = INFORM_REFUSED;
		topic->refusal = status;
	} else {
		if (topic->record != INFORM_PRESENT && !keeper->sa_lists)
			keeper->audit_soon = true;
		topic->record = INFORM_PRESENT;
	}
}

static void conclude_audit(struct inform_port *port)
{
	struct inform_keeper *keeper = &port->keeper;
	struct inform_listing listing = inform_listing_of(&keeper->request);
	bool generic;
	u16 number;

	while (inform_listing_next(&listing, &generic, &number))
		if (inform_plan_listed(&port->index, generic, number))
			keeper->sa_lists = true;
	if (inform_plan_audited(&port->index, keeper->sa_lists))
		note_interruption(port);
}

static void conclude(struct inform_port *port)
{
	struct inform_keeper *keeper = &port->keeper;

	mutex_lock(&port->mutex);
	if (keeper->task != INFORM_AUDIT)
		conclude_set(keeper);
	else if (!keeper->obsolete)
		conclude_audit(port);
	inform_index_announce(&port->index);
	mutex_unlock(&port->mutex);

	inform_request_free(&keeper->request);
	keeper->obsolete = false;
}

/* Not every driver raises an event when the SM or the LID changes. */
static int find_sa(struct inform_port *port, struct mad_sa_route *route)
{
	struct inform_keeper *keeper = &port->keeper;
	int ret = mad_sa_update(inform_qp(port->agent)->sa, route);

	if (!ret && (!route->port_active || !route->sm_lid))
		ret = -ENETDOWN;
	if (ret || (route->sm_lid == port->sm_lid && route->port_lid == keeper->lid))
		return ret;

	if (port->sm_lid)
		start_over(port);
	keeper->lid = route->port_lid;
	keeper->sa_lists = false;
	WRITE_ONCE(port->sa_lid, 0);
	WRITE_ONCE(port->sm_lid, route->sm_lid);
	return 0;
}

/* Picks the task and its topic. Returns false if there is nothing to do now. */
static bool choose_task(struct inform_port *port)
{
	struct inform_keeper *keeper = &port->keeper;
	struct inform_topic *topic = inform_plan_next(&port->index, keeper->next_key);

	lockdep_assert_held(&port->mutex);

	if (port->index.subscribers &&
	    (time_is_before_eq_jiffies(keeper->audit_at) || (keeper->audit_soon && !topic))) {
		keeper->task = INFORM_AUDIT;
		return true;
	}
	if (!topic)
		return false;
	keeper->topic = topic;
	keeper->task = inform_plan_wants(&port->index, topic) ? INFORM_SUBSCRIBE :
								INFORM_UNSUBSCRIBE;
	return true;
}

static int send_audit(struct inform_port *port, const struct mad_sa_route *route)
{
	struct inform_keeper *keeper = &port->keeper;

	keeper->audit_soon = false;
	keeper->audit_at = in_about(inform_limit(audit_ms));
	return inform_request_list(&keeper->request, port->agent, route);
}

static int send_set(struct inform_port *port, const struct mad_sa_route *route)
{
	struct inform_keeper *keeper = &port->keeper;
	struct inform_topic *topic = keeper->topic;

	keeper->next_key = inform_topic_key(topic->generic, topic->number) + 1;
	return inform_request_set(&keeper->request, port->agent, route, topic->generic,
				  topic->number, keeper->task == INFORM_SUBSCRIBE);
}

/* From here on the SA may have acted. A renewal changes nothing until it is answered. */
static void commit_to_set(struct inform_port *port)
{
	struct inform_keeper *keeper = &port->keeper;

	if (keeper->task == INFORM_UNSUBSCRIBE || keeper->topic->record == INFORM_ABSENT)
		keeper->topic->record = INFORM_UNSURE;
	inform_index_announce(&port->index);
}

/* Subscribers come and go while the port is queried, so the task is chosen afresh. */
static int send_request(struct inform_port *port)
{
	struct mad_sa_route route;
	bool chosen;
	int ret;

	ret = find_sa(port, &route);
	if (ret)
		return ret;

	mutex_lock(&port->mutex);
	chosen = choose_task(port);
	if (chosen && port->keeper.task != INFORM_AUDIT)
		commit_to_set(port);
	mutex_unlock(&port->mutex);

	/* Whoever took the task away has kicked the keeper. */
	if (!chosen)
		return 0;
	return port->keeper.task == INFORM_AUDIT ? send_audit(port, &route) :
						   send_set(port, &route);
}

/* Returns whether there is a task. */
static bool take_stock(struct inform_port *port)
{
	struct inform_keeper *keeper = &port->keeper;
	bool busy;

	mutex_lock(&port->mutex);
	inform_plan_tidy(&port->index);
	/* The SA gets a fresh chance to hear the last unsubscribe. */
	if (!port->index.subscribers && !keeper->leaving)
		keeper->failures = 0;
	keeper->leaving = !port->index.subscribers;
	busy = choose_task(port);
	mutex_unlock(&port->mutex);
	return busy;
}

static bool gives_up(const struct inform_port *port)
{
	return port->keeper.failures >= (port->gone ? 1 : FAREWELL_ATTEMPTS);
}

static void advance(struct inform_port *port)
{
	struct inform_keeper *keeper = &port->keeper;
	bool busy;

	if (atomic_xchg(&port->disturbed, 0))
		start_over(port);
	if (keeper->request.send) {
		if (!completion_done(&keeper->request.done))
			return;
		conclude(port);
	}

	busy = take_stock(port);
	if (keeper->leaving && (!busy || gives_up(port))) {
		inform_port_close(port);
	} else if (!busy) {
		run_again_at(port, keeper->audit_at);
	} else if (keeper->failures && time_is_after_jiffies(keeper->retry_at)) {
		run_again_at(port, keeper->retry_at);
	} else if (send_request(port)) {
		back_off(keeper);
		inform_keeper_kick(port);
	}
}

void inform_keeper_run(struct work_struct *work)
{
	struct inform_port *port = container_of(work, struct inform_port, work.work);

	mutex_lock(&port->open_mutex);
	if (port->agent)
		advance(port);
	mutex_unlock(&port->open_mutex);
}

void inform_keeper_start(struct inform_port *port)
{
	lockdep_assert_held(&port->open_mutex);

	port->keeper = (struct inform_keeper){ .audit_at = in_about(inform_limit(audit_ms)) };
	atomic_set(&port->disturbed, 0);
	WRITE_ONCE(port->sm_lid, 0);
}

/* Abandons the request that is out, if any. */
void inform_keeper_stop(struct inform_port *port)
{
	struct inform_request *request = &port->keeper.request;

	lockdep_assert_held(&port->open_mutex);

	if (!request->send)
		return;
	ib_cancel_mad(request->send);
	wait_for_completion(&request->done);
	inform_request_free(request);
}
