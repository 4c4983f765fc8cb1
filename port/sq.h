/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The send queue of a QP, under qp->lock.
 *
 * The hardware reads only copies, in buffers that stay mapped. So a send can end although
 * the hardware never gives it back: its entry is then abandoned.
 */
#ifndef MADCORE_PORT_SQ_H
#define MADCORE_PORT_SQ_H

#include <rdma/ib_verbs.h>

#include "lib/fifo.h"
#include "lib/timer_wheel.h"
#include "port/address.h"

/* Tells the work request ID of a send from that of a receive. Both are pointers otherwise. */
#define MAD_WR_ID_SEND	1
#define MAD_SEND_SGES	2

struct mad_qp;

/* One packet that the hardware may be reading. An entry is free, posted or flushed. */
struct mad_sq_entry {
	struct mad_link link;		/* while it is free or flushed */
	void *context;			/* the user's; NULL if the entry is free or abandoned */
	struct mad_ah *own_ah;		/* a reference, if the layer has made the AH in @wr */
	void *buffer;			/* of the port's MAD size */
	u64 posted_at;			/* in jiffies */
	bool posted;
	struct ib_ud_wr wr;
	struct ib_sge sges[MAD_SEND_SGES];
};

/* What has happened since a send last completed without being flushed. */
enum mad_sq_doubt {
	MAD_SQ_STALLED = BIT(0),	/* a packet has waited out the stall limit */
	MAD_SQ_UNPROVEN = BIT(1),	/* a rebuild of the QP has been tried */
};

struct mad_sq {
	struct mad_sq_entry *entries;	/* as many as the hardware has */
	struct mad_link *free;
	unsigned int posted;
	unsigned int doubts;		/* enum mad_sq_doubt */
	struct mad_fifo flushed;	/* waiting for the QP's repair */
	u64 last_progress;		/* when a packet last left, in jiffies */
	struct mad_timer watchdog;	/* armed while any entry is not free */
};

int mad_sq_init(struct mad_qp *qp);
void mad_sq_free_buffers(struct mad_qp *qp);
void mad_sq_cleanup(struct mad_qp *qp);
int mad_sq_post(struct mad_qp *qp, void *context, const void *header, const void *rest,
		unsigned int length, struct mad_ah *own_ah);
unsigned int mad_sq_complete(struct mad_qp *qp, const struct ib_wc *wc, const struct ib_wc *end);

bool mad_sq_check_stall(struct mad_qp *qp);
bool mad_sq_is_stalled(const struct mad_qp *qp);
bool mad_sq_is_hopeless(const struct mad_qp *qp);
void mad_sq_abandon(struct mad_qp *qp, const void *context);
bool mad_sq_is_drained(const struct mad_qp *qp);
void mad_sq_take_back(struct mad_qp *qp);
struct mad_sq_entry *mad_sq_take_flushed(struct mad_qp *qp);
int mad_sq_post_entry(struct mad_qp *qp, struct mad_sq_entry *entry);
void mad_sq_free_entry(struct mad_qp *qp, struct mad_sq_entry *entry);

/* The work request of the next mad_sq_post(), for the caller to fill in the address. */
static inline struct ib_ud_wr *mad_sq_next_wr(struct mad_sq *sq)
{
	return &container_of(sq->free, struct mad_sq_entry, link)->wr;
}

#endif
