/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The hardware send queue and the line in front of it, under qp->lock. Each
 * agent has its own backlog, and agents take turns, a packet each.
 */
#ifndef MADCORE_MAD_SEND_QUEUE_H
#define MADCORE_MAD_SEND_QUEUE_H

#include <linux/list.h>

struct ib_ah;
struct mad_qp;
struct mad_send;
struct mad_slot;

struct mad_send_queue {
	struct mad_slot *slots;		/* one per hardware entry, on one of three lists */
	struct list_head free;
	struct list_head posted;
	struct list_head flushed;	/* waiting for the QP's repair */
	struct list_head turns;		/* agents with a backlog */
	u64 last_progress;		/* when a packet last left */
	bool running;			/* inside mad_send_queue_run() */
};

int mad_send_queue_init(struct mad_send_queue *sq);
void mad_send_queue_free(struct mad_send_queue *sq);
bool mad_send_queue_takes_now(const struct mad_qp *qp);
int mad_send_queue_transmit(struct mad_qp *qp, struct mad_send *send, struct ib_ah *ah);
void mad_send_queue_enter(struct mad_qp *qp, struct mad_send *send);
void mad_send_queue_leave(struct mad_send *send);
void mad_send_queue_run(struct mad_qp *qp);
void mad_send_queue_resume(struct mad_qp *qp, bool repost);
void mad_send_queue_release(struct mad_qp *qp);

#endif
