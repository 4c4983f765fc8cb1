/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The event service of one port. It is open, with an agent, from the first
 * subscription until the last record has been removed from the SA. Closed, it is this
 * structure and nothing else.
 *
 * The sync work brings the SA's records in line with the topics, one request at a time.
 * Everything else only notes what has changed, and kicks it.
 *
 * Lock order: open_mutex, mutex, a subscriber's queue lock. The agent's handlers
 * never take open_mutex, and no subscriber's code runs under any of the three.
 */
#ifndef MADCORE_INFORM_PORT_H
#define MADCORE_INFORM_PORT_H

#include "inform/request.h"
#include "inform/topics.h"
#include "mad/agent.h"

enum inform_task {
	INFORM_SUBSCRIBE,
	INFORM_UNSUBSCRIBE,
	INFORM_AUDIT,
};

struct inform_sync {
	struct inform_request request;
	enum inform_task task;
	struct inform_topic *topic;	/* of the request; its record is not absent, so it stays */
	bool obsolete;			/* the request predates an interruption */
	unsigned long next_key;		/* of the topic whose turn it is */

	u32 lid;			/* the port's, at the last request */
	u8 sl;				/* the SM's, likewise */
	unsigned int failures;		/* in a row */
	unsigned long retry_at;		/* with @failures */
	bool leaving;			/* there are no subscribers */

	unsigned long audit_at;
	unsigned int silent_audits;	/* in a row */
	bool audit_soon;		/* as soon as there is nothing else to do */
	bool sa_lists;			/* this SA has been seen to list our records */
};

/* The private area of a struct mad_port. */
struct inform_port {
	struct mad_port *mad_port;

	struct delayed_work work;	/* the sync work */
	atomic_t changed;		/* a port event has put the records in doubt */
	u32 sm_lid;			/* written by the sync, read anywhere */
	u32 sa_lid;			/* of the SA that last answered a Set, or 0 */
	u32 sa_qkey;

	struct mutex open_mutex;	/* guards this group; the sync work runs under it */
	bool gone;
	struct ib_mad_agent *agent;	/* NULL while closed */
	struct inform_sync sync;

	struct mutex mutex;		/* guards this group, which exists while open */
	struct inform_topics topics;
	struct inform_dedup *dedup;
};

static inline struct mad_qp *inform_qp(const struct inform_port *port)
{
	return port->mad_port->qps[1];
}

/* port.c */
void inform_port_init(struct mad_port *mad_port);
void inform_port_changed(struct mad_port *mad_port);
void inform_port_shut(struct mad_port *mad_port, struct list_head *detached);
void inform_port_drain(struct mad_port *mad_port);
void inform_port_reopen(struct mad_port *mad_port);
int inform_port_join(struct ib_device *device, u32 num, struct madcore_subscription *subscription);
void inform_port_leave(struct madcore_subscription *subscription);

/* reset.c */
void inform_port_add(struct mad_port *mad_port);
void inform_port_remove(struct mad_port *mad_port, bool may_return);
void inform_leave(struct madcore_subscription *subscription);
void inform_resets_exit(void);

/* sync.c */
void inform_sync_start(struct inform_port *port);
void inform_sync_stop(struct inform_port *port);
void inform_sync_kick(struct inform_port *port);
bool inform_sync_step(struct inform_port *port);

/* report.c */
void inform_report_receive(struct inform_port *port, struct mad_recv *recv);

#endif
