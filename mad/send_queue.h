/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The hardware send queue and the line in front of it, under qp->lock. Each
 * agent has its own backlog, and agents take turns, a packet each.
 */
#ifndef MADCORE_MAD_SEND_QUEUE_H
#define MADCORE_MAD_SEND_QUEUE_H

#include <rdma/ib_verbs.h>

#include "mad/fifo.h"

/* Tells the work request ID of a send from that of a receive, which is a pointer. */
#define MAD_WR_ID_SEND	1

struct mad_qp;
struct mad_send;
struct mad_slot;

struct mad_send_queue {
	struct mad_slot *slots;		/* one per hardware entry: free, posted or flushed */
	struct mad_link *free;
	unsigned int posted;
	bool running;			/* inside mad_send_queue_run() */
	struct mad_fifo flushed;	/* waiting for the QP's repair */
	struct list_head turns;		/* agents with a backlog */
	u64 last_progress;		/* when a packet last left */

	/* Each post changes only what differs. */
	struct ib_ud_wr wr;
	struct ib_sge sges[2];
	const struct ib_send_wr *bad_wr;
};

int mad_send_queue_init(struct mad_qp *qp);
void mad_send_queue_free(struct mad_send_queue *sq);
void mad_send_queue_enter(struct mad_qp *qp, struct mad_send *send);
void mad_send_queue_leave(struct mad_send *send);
void mad_send_queue_run(struct mad_qp *qp);
unsigned int mad_send_queue_complete(struct mad_qp *qp, const struct ib_wc *wc,
				     const struct ib_wc *end);
void mad_send_queue_resume(struct mad_qp *qp, bool repost);
void mad_send_queue_release(struct mad_qp *qp);

#endif
