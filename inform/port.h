/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The event service of one port. It is open, with an agent and an event handler,
 * from the first subscription until the keeper has removed the last record from
 * the SA. Closed, it is this structure and nothing else.
 *
 * The keeper is a work item that brings the SA's records in line with the plan,
 * one request at a time. Everything else leaves it word and kicks it.
 *
 * Lock order: open_mutex, mutex, a subscriber's queue lock. The agent's handlers
 * never take open_mutex, and no subscriber's code runs under any of the three.
 */
#ifndef MADCORE_INFORM_PORT_H
#define MADCORE_INFORM_PORT_H

#include <linux/kref.h>

#include "inform/index.h"
#include "inform/request.h"
#include "mad/agent.h"

enum inform_task {
	INFORM_SUBSCRIBE,
	INFORM_UNSUBSCRIBE,
	INFORM_AUDIT,
};

struct inform_keeper {
	struct inform_request request;
	enum inform_task task;
	struct inform_topic *topic;	/* of the request; not absent, so it stays */
	bool obsolete;			/* the request predates an interruption */
	unsigned long next_key;		/* whose turn it is */

	u32 lid;			/* the port's, at the last request */
	unsigned int failures;		/* in a row */
	unsigned long retry_at;		/* with @failures */
	bool leaving;			/* there are no subscribers */

	unsigned long audit_at;
	bool audit_soon;		/* as soon as there is nothing else to do */
	bool sa_lists;			/* this SA has been seen to list our records */
};

/* References: the device's, until it is removed, and one for each subscription. */
struct inform_port {
	struct ib_device *device;	/* not to be used once it is gone and closed */
	u32 num;
	struct kref kref;
	struct list_head link;		/* in the list of ports, under its mutex */

	struct delayed_work work;	/* runs the keeper */
	atomic_t disturbed;		/* a port event has put the records in doubt */
	u32 sm_lid;			/* written by the keeper, read anywhere */
	u32 sa_lid;			/* that last answered a Set; the keeper clears it */
	u32 sa_qkey;

	struct mutex open_mutex;	/* guards this group; the keeper runs under it */
	bool gone;
	struct ib_mad_agent *agent;	/* NULL while closed */
	struct ib_event_handler port_events;
	struct inform_keeper keeper;

	struct mutex mutex;		/* guards this group, which exists while open */
	struct inform_index index;
	struct inform_history *history;
};

static inline struct mad_qp *inform_qp(struct ib_mad_agent *agent)
{
	return mad_agent_of(agent)->qp;
}

/* port.c */
int inform_port_join(struct ib_device *device, u32 num, struct madcore_subscription *subscription);
void inform_port_leave(struct madcore_subscription *subscription);
void inform_port_close(struct inform_port *port);

/* keeper.c */
void inform_keeper_start(struct inform_port *port);
void inform_keeper_stop(struct inform_port *port);
void inform_keeper_kick(struct inform_port *port);
void inform_keeper_run(struct work_struct *work);

/* report.c */
void inform_report_receive(struct inform_port *port, struct mad_qp *qp, struct mad_recv *recv);

#endif
