/* SPDX-License-Identifier: GPL-2.0-only */
/* The receive queue of a QP. While the QP runs, only its poller comes here. */
#ifndef MADCORE_PORT_RQ_H
#define MADCORE_PORT_RQ_H

#include <rdma/ib_verbs.h>

#define MAD_POLL_BATCH	32U

struct dma_pool;
struct mad_qp;
struct mad_recv;

struct mad_rq {
	struct hlist_head posted;
	unsigned int count;
	struct dma_pool *pool;		/* only behind an IOMMU */

	/* One chain, of which a post takes the end. */
	struct ib_recv_wr wrs[MAD_POLL_BATCH];
	struct ib_sge sges[MAD_POLL_BATCH];
	/* Buffers on their way to the hardware, or from it. */
	struct mad_recv *batch[MAD_POLL_BATCH];
};

int mad_rq_init(struct mad_qp *qp);
void mad_rq_free_pool(struct mad_qp *qp);
int mad_rq_fill(struct mad_qp *qp);
void mad_rq_complete(struct mad_qp *qp, const struct ib_wc *wc, const struct ib_wc *end);
void mad_rq_release(struct mad_qp *qp);

#endif
