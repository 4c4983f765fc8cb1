/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The only place that calls a client's handlers.
 *
 * Each agent has callback queues of its own, so a slow handler delays nobody else. The
 * queue of receives has one worker and thus keeps arrival order.
 *
 * Completions are different: the CM's send_handler, told of a failure, may wait for the
 * completions of other sends. So they go to one of three queues by their status, and in
 * each a spare worker takes over if a handler sleeps.
 */
#ifndef MADCORE_MAD_DELIVERY_H
#define MADCORE_MAD_DELIVERY_H

#include "port/qp.h"
#include "port/recv_buf.h"

#define MAD_CB_WORKERS	4

/*
 * A handler of one kind may wait for one of another, and under memory pressure a
 * workqueue has only its one rescuer. So each kind has a workqueue to itself.
 */
enum mad_cb_kind {
	MAD_CBQ_RECEIVE,	/* recv_handler, and send_handler after a response */
	MAD_CBQ_DONE,		/* send_handler: sent, or cancelled */
	MAD_CBQ_TIMEOUT,	/* send_handler: timed out */
	MAD_CBQ_ERROR,		/* send_handler: any other failure */
	MAD_CB_QUEUES
};

struct mad_agent;
struct mad_cb_queue;
struct mad_send;

struct mad_cb_worker {
	struct mad_qp_work work;
	struct mad_cb_queue *queue;
};

/* Under qp->lock. */
struct mad_cb_queue {
	struct mad_agent *agent;
	struct mad_fifo items;
	struct mad_link *rest;	/* what the receive worker has taken and not yet begun */
	unsigned int length;	/* @items, @rest and the receives that are being delivered */
	enum mad_cb_kind kind;
	unsigned long idle;	/* a bit for each worker that is neither queued nor running */
	bool starting;		/* a worker is queued and has taken nothing yet */
	struct mad_cb_worker workers[MAD_CB_WORKERS];
};

/* In the control buffer of a received message. */
struct mad_recv_cb {
	struct mad_send *request;	/* completes only after this message is delivered */
	bool is_answer;			/* this message is the response to @request */
	bool completes_send;		/* the hardware has no packet of @request any more */

	/* If the buffer has been turned into a packet to send. */
	bool routed;			/* it has had its directed-route step */
	u8 egress_port;			/* 0, or a switch's port */
};

extern struct workqueue_struct *mad_cb_workqueues[MAD_CB_QUEUES];

int mad_cb_workqueues_init(void);
void mad_cb_workqueues_exit(void);
void mad_delivery_init(struct mad_agent *agent);
void mad_delivery_begin(struct mad_agent *agent);
void mad_delivery_wait(struct mad_agent *agent);
void mad_deliver(struct mad_agent *agent, struct mad_recv *recv);
void mad_deliver_completion(struct mad_send *send);

static inline struct mad_recv_cb *mad_recv_cb(struct mad_recv *recv)
{
	BUILD_BUG_ON(sizeof(struct mad_recv_cb) > sizeof(recv->cb));
	return (struct mad_recv_cb *)recv->cb;
}

#endif
