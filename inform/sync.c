// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps a port's records at the SA. All of it runs under port->open_mutex.
 *
 * An SM can restart without any event at the port. So there are also audits: now
 * and then the port has the SA list the port's records. Some SAs cannot, or file those
 * of a virtual function under another GID. Until an SA has listed a record once,
 * a missing one is therefore renewed without alarming the subscribers.
 */
#include <linux/random.h>

#include "agent/services.h"
#include "inform/dedup.h"
#include "inform/port.h"

#define FIRST_BACKOFF_MS	250
#define MAX_DOUBLINGS		6
/* With no subscriber left, the port closes after so many failures in a row. */
#define UNSUBSCRIBE_ATTEMPTS	6
/* Beyond about a minute, a silent SA is no longer just busy, and its Reports may be lost too. */
#define MAX_SILENT_AUDITS	8
/* The SL that a record was made from may no longer reach the SA. */
#define OLD_SL_ATTEMPTS		2

void inform_sync_kick(struct inform_port *port)
{
	mod_delayed_work(system_dfl_wq, &port->work, 0);
}

/* Leaves alone a kick that has come meanwhile. */
static void inform_sync_run_at(struct inform_port *port, unsigned long when)
{
	queue_delayed_work(system_dfl_wq, &port->work, max_t(long, when - jiffies, 0));
}

/* Up to a quarter early, so that the hosts of a fabric do not stay in step. */
static unsigned long jittered_deadline(unsigned int ms)
{
	return jiffies + msecs_to_jiffies(ms - get_random_u32() % (ms / 4 + 1));
}

static unsigned long backoff_deadline(unsigned int failures)
{
	return jittered_deadline(FIRST_BACKOFF_MS << min_t(unsigned int, failures, MAX_DOUBLINGS));
}

static void inform_sync_back_off(struct inform_sync *sync)
{
	sync->retry_at = backoff_deadline(sync->failures++);
}

static void inform_sync_interrupted(struct inform_port *port)
{
	lockdep_assert_held(&port->mutex);

	mad_stat_inc(inform_qp(port), MAD_STAT_RESUBSCRIBED);
	/* A new SM may report the same event under the same TID as the old one. */
	inform_dedup_clear(port->dedup);
}

static void inform_sync_restart(struct inform_port *port)
{
	struct inform_sync *sync = &port->sync;

	if (sync->request.send) {
		sync->obsolete = true;
		ib_cancel_mad(sync->request.send);
	}
	sync->failures = 0;

	mutex_lock(&port->mutex);
	if (inform_topics_invalidate(&port->topics))
		inform_sync_interrupted(port);
	inform_topics_announce(&port->topics);
	mutex_unlock(&port->mutex);
}

static void inform_sync_set_done(struct inform_sync *sync)
{
	struct inform_topic *topic = sync->topic;
	enum inform_answer answer = INFORM_NO_ANSWER;
	u16 status = 0;

	if (!sync->obsolete)
		answer = inform_request_answer(&sync->request, &status);
	if (answer == INFORM_NO_ANSWER) {
		topic->record = INFORM_UNSURE;
		if (!sync->obsolete)
			inform_sync_back_off(sync);
		if (sync->failures >= OLD_SL_ATTEMPTS)
			topic->sl = sync->sl;
		return;
	}

	sync->failures = 0;
	topic->ask_again = false;
	topic->has_sl = sync->task == INFORM_SUBSCRIBE && answer == INFORM_GRANTED;
	if (sync->task == INFORM_UNSUBSCRIBE) {
		/* If declined, there was no such record. */
		topic->record = INFORM_ABSENT;
	} else if (answer == INFORM_DECLINED) {
		topic->record = INFORM_REFUSED;
		topic->refusal = status;
	} else {
		if (topic->record != INFORM_PRESENT && !sync->sa_lists)
			sync->audit_soon = true;
		topic->record = INFORM_PRESENT;
	}
}

static void inform_sync_audit_done(struct inform_port *port)
{
	struct inform_sync *sync = &port->sync;
	struct inform_listing listing = inform_listing_of(&sync->request);
	bool generic;
	u16 number;

	/* OpenSM answers no audit while it routes, and has lost nothing afterwards. */
	if (sync->sa_lists && !inform_request_is_answered(&sync->request) &&
	    sync->silent_audits < MAX_SILENT_AUDITS) {
		sync->audit_at = backoff_deadline(sync->silent_audits++);
		return;
	}
	sync->silent_audits = 0;
	while (inform_listing_next(&listing, &generic, &number))
		if (inform_topics_listed(&port->topics, generic, number))
			sync->sa_lists = true;
	if (inform_topics_audited(&port->topics, sync->sa_lists))
		inform_sync_interrupted(port);
}

static void inform_sync_request_done(struct inform_port *port)
{
	struct inform_sync *sync = &port->sync;

	mutex_lock(&port->mutex);
	if (sync->task != INFORM_AUDIT)
		inform_sync_set_done(sync);
	else if (!sync->obsolete)
		inform_sync_audit_done(port);
	inform_topics_announce(&port->topics);
	mutex_unlock(&port->mutex);

	inform_request_free(&sync->request);
	sync->obsolete = false;
}

/* Not every driver raises an event when the SM or the LID changes. */
static int inform_sync_find_sa(struct inform_port *port, struct mad_sa_route *route)
{
	struct inform_sync *sync = &port->sync;
	int ret = mad_sa_update(mad_qp_services(inform_qp(port))->sa, route);

	if (!ret && (!route->port_active || !route->sm_lid))
		ret = -ENETDOWN;
	if (!ret)
		sync->sl = rdma_ah_get_sl(&route->ah_attr);
	if (ret || (route->sm_lid == port->sm_lid && route->port_lid == sync->lid))
		return ret;

	if (port->sm_lid)
		inform_sync_restart(port);
	sync->lid = route->port_lid;
	sync->sa_lists = false;
	WRITE_ONCE(port->sa_lid, 0);
	WRITE_ONCE(port->sm_lid, route->sm_lid);
	return 0;
}

/* Picks the task and its topic. Returns false if there is nothing to do now. */
static bool inform_sync_select_task(struct inform_port *port)
{
	struct inform_sync *sync = &port->sync;
	struct inform_topic *topic = inform_topics_next(&port->topics, sync->next_key);

	lockdep_assert_held(&port->mutex);

	if (port->topics.subscribers &&
	    (time_is_before_eq_jiffies(sync->audit_at) || (sync->audit_soon && !topic))) {
		sync->task = INFORM_AUDIT;
		return true;
	}
	if (!topic)
		return false;
	sync->topic = topic;
	/* OpenSM tells records apart by the SL that they came from, so an old one must go first. */
	if (!inform_topics_wants(&port->topics, topic) || (topic->has_sl && topic->sl != sync->sl))
		sync->task = INFORM_UNSUBSCRIBE;
	else
		sync->task = INFORM_SUBSCRIBE;
	return true;
}

static int inform_sync_send_audit(struct inform_port *port, const struct mad_sa_route *route)
{
	struct inform_sync *sync = &port->sync;

	sync->audit_soon = false;
	sync->audit_at = jittered_deadline(mad_param(EVENT_AUDIT_MS));
	return inform_request_list(&sync->request, port->agent, route);
}

static int inform_sync_send_set(struct inform_port *port, struct mad_sa_route *route)
{
	struct inform_sync *sync = &port->sync;
	struct inform_topic *topic = sync->topic;

	sync->next_key = inform_topic_key(topic->generic, topic->number) + 1;
	rdma_ah_set_sl(&route->ah_attr, topic->sl);
	return inform_request_set(&sync->request, port->agent, route, topic->generic,
				  topic->number, sync->task == INFORM_SUBSCRIBE);
}

/* From here on the SA may have acted. A renewal changes nothing until it is answered. */
static void inform_sync_begin_set(struct inform_port *port)
{
	struct inform_sync *sync = &port->sync;

	if (sync->task == INFORM_UNSUBSCRIBE || sync->topic->record == INFORM_ABSENT)
		sync->topic->record = INFORM_UNSURE;
	if (!sync->topic->has_sl)
		sync->topic->sl = sync->sl;
	sync->topic->has_sl = true;
	inform_topics_announce(&port->topics);
}

/* Subscribers come and go while the port is queried, so the task is chosen afresh. */
static int inform_sync_send(struct inform_port *port)
{
	struct mad_sa_route route;
	bool chosen;
	int ret;

	ret = inform_sync_find_sa(port, &route);
	if (ret)
		return ret;

	mutex_lock(&port->mutex);
	chosen = inform_sync_select_task(port);
	if (chosen && port->sync.task != INFORM_AUDIT)
		inform_sync_begin_set(port);
	mutex_unlock(&port->mutex);

	/* Whoever took the task away has kicked the sync work. */
	if (!chosen)
		return 0;
	return port->sync.task == INFORM_AUDIT ? inform_sync_send_audit(port, &route) :
						   inform_sync_send_set(port, &route);
}

/* Frees the topics that are dead, and returns whether there is a task. */
static bool inform_sync_has_task(struct inform_port *port)
{
	struct inform_sync *sync = &port->sync;
	bool busy;

	mutex_lock(&port->mutex);
	inform_topics_tidy(&port->topics);
	/* The SA gets a fresh chance to hear the last unsubscribe. */
	if (!port->topics.subscribers && !sync->leaving)
		sync->failures = 0;
	sync->leaving = !port->topics.subscribers;
	busy = inform_sync_select_task(port);
	mutex_unlock(&port->mutex);
	return busy;
}

static bool gives_up(const struct inform_port *port)
{
	return port->sync.failures >= (port->gone ? 1 : UNSUBSCRIBE_ATTEMPTS);
}

/* One run of the sync work on an open port. Returns false if the port is to be closed. */
bool inform_sync_step(struct inform_port *port)
{
	struct inform_sync *sync = &port->sync;
	bool busy;

	lockdep_assert_held(&port->open_mutex);

	if (atomic_xchg(&port->changed, 0))
		inform_sync_restart(port);
	if (sync->request.send) {
		if (!completion_done(&sync->request.done))
			return true;
		inform_sync_request_done(port);
	}

	busy = inform_sync_has_task(port);
	if (sync->leaving && (!busy || gives_up(port)))
		return false;
	if (!busy) {
		inform_sync_run_at(port, sync->audit_at);
	} else if (sync->failures && time_is_after_jiffies(sync->retry_at)) {
		inform_sync_run_at(port, sync->retry_at);
	} else if (inform_sync_send(port)) {
		inform_sync_back_off(sync);
		inform_sync_kick(port);
	}
	return true;
}

void inform_sync_start(struct inform_port *port)
{
	lockdep_assert_held(&port->open_mutex);

	port->sync = (struct inform_sync){};
	port->sync.audit_at = jittered_deadline(mad_param(EVENT_AUDIT_MS));
	atomic_set(&port->changed, 0);
	WRITE_ONCE(port->sm_lid, 0);
}

/* Abandons the request that is out, if any. */
void inform_sync_stop(struct inform_port *port)
{
	struct inform_request *request = &port->sync.request;

	lockdep_assert_held(&port->open_mutex);

	if (!request->send)
		return;
	ib_cancel_mad(request->send);
	wait_for_completion(&request->done);
	inform_request_free(request);
}
