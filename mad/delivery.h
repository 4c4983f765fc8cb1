/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The only place that calls a client's handlers.
 *
 * Each agent has its own queues, called lanes, so a slow handler delays nobody
 * else. The receive lane has one worker and thus keeps arrival order.
 *
 * Completions are different: the CM's send_handler, told of a failure, may wait
 * for the completions of other sends. So they go to one of three lanes by their
 * status, and in each a spare worker takes over if a handler sleeps.
 */
#ifndef MADCORE_MAD_DELIVERY_H
#define MADCORE_MAD_DELIVERY_H

#include "mad/fifo.h"
#include "mad/workqueues.h"

#define MAD_LANES		MAD_WORK_POLL
#define MAD_LANE_WORKERS	4

struct mad_agent;
struct mad_lane;
struct mad_send;

struct mad_worker {
	struct work_struct work;
	struct mad_lane *lane;
};

/* Under qp->lock. */
struct mad_lane {
	struct mad_agent *agent;
	struct mad_fifo items;
	struct mad_link *rest;	/* of the batch that the receive worker last took */
	unsigned int length;	/* both, and the batch that it is delivering */
	enum mad_work kind;
	unsigned long idle;	/* workers that are neither queued nor running */
	bool starting;		/* a worker is queued and has taken nothing yet */
	struct mad_worker workers[MAD_LANE_WORKERS];
};

void mad_delivery_init(struct mad_agent *agent);
void mad_delivery_begin(struct mad_agent *agent);
void mad_lane_start_worker(struct mad_lane *lane);
void mad_worker_queue(struct mad_worker *worker);
void mad_worker_run(struct mad_worker *worker, bool on_poller);
void mad_deliver_completion(struct mad_send *send);
void mad_delivery_wait(struct mad_agent *agent);

static __always_inline void mad_lane_add(struct mad_lane *lane, struct mad_link *item)
{
	mad_fifo_add(&lane->items, item);
	lane->length++;
	if (!lane->starting)
		mad_lane_start_worker(lane);
}

#endif
