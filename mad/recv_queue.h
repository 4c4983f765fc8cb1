/* SPDX-License-Identifier: GPL-2.0-only */
/* The buffers that the hardware holds. Only the poller comes here while it runs. */
#ifndef MADCORE_MAD_RECV_QUEUE_H
#define MADCORE_MAD_RECV_QUEUE_H

#include <rdma/ib_verbs.h>

#include "mad/fifo.h"

#define MAD_POLL_BATCH	32U

struct mad_qp;
struct mad_recv;

struct mad_recv_queue {
	struct mad_fifo posted;		/* a receive queue completes in the order of posting */
	unsigned int count;

	/* One chain, of which a post takes the end. */
	struct ib_recv_wr wrs[MAD_POLL_BATCH];
	struct ib_sge sges[MAD_POLL_BATCH];
	/* On their way to the hardware, or from it. */
	struct mad_recv *batch[MAD_POLL_BATCH];
};

void mad_recv_queue_init(struct mad_qp *qp);
int mad_recv_queue_fill(struct mad_qp *qp);
void mad_recv_queue_complete(struct mad_qp *qp, const struct ib_wc *wc, const struct ib_wc *end);
void mad_recv_queue_release(struct mad_qp *qp);

#endif
