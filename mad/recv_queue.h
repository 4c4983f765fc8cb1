/* SPDX-License-Identifier: GPL-2.0-only */
/* The buffers that the hardware holds. Only the poller comes here while it runs. */
#ifndef MADCORE_MAD_RECV_QUEUE_H
#define MADCORE_MAD_RECV_QUEUE_H

#include <linux/list.h>

struct mad_qp;

struct mad_recv_queue {
	struct list_head posted;
	unsigned int count;
};

void mad_recv_queue_init(struct mad_recv_queue *rq);
int mad_recv_queue_fill(struct mad_qp *qp);
void mad_recv_queue_release(struct mad_qp *qp);

#endif
