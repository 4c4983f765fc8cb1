// SPDX-License-Identifier: GPL-2.0-only
#include "mad/counters.h"
#include "mad/limits.h"
#include "mad/recv_buf.h"

/* The poller must not wait for memory: send completions are behind it. */
#define REFILL_GFP	(GFP_NOIO | __GFP_NORETRY | __GFP_NOWARN)

static unsigned int buffer_size(const struct mad_qp *qp)
{
	return sizeof(struct ib_grh) + qp->port->mad_size;
}

static void take_back(struct mad_qp *qp, struct mad_recv *recv)
{
	ib_dma_unmap_single(qp->port->device, recv->dma, buffer_size(qp), DMA_FROM_DEVICE);
	list_del(&recv->link);
	qp->rq.count--;
}

static enum mad_drop check_completion(struct mad_qp *qp, struct mad_recv *recv,
				      const struct ib_wc *wc)
{
	unsigned int size;

	if (wc->status != IB_WC_SUCCESS)
		return MAD_DROP_RECEIVE_ERROR;
	if (wc->byte_len < sizeof(struct ib_grh) + IB_MGMT_MAD_HDR)
		return MAD_DROP_TRUNCATED;
	size = mad_port_mad_size(qp->port, recv->hdr.base_version);
	if (size == IB_MGMT_MAD_SIZE && wc->byte_len < sizeof(struct ib_grh) + size)
		return MAD_DROP_TRUNCATED;
	return MAD_NOT_DROPPED;
}

static void recv_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct mad_recv *recv = container_of(wc->wr_cqe, struct mad_recv, cqe);
	static const struct ib_mad_hdr no_header;
	struct mad_qp *qp = cq->cq_context;
	enum mad_drop drop;

	take_back(qp, recv);

	if (unlikely(wc->status == IB_WC_WR_FLUSH_ERR)) {
		mad_qp_fatal(qp);
		mad_recv_free(recv);
		return;
	}

	drop = check_completion(qp, recv, wc);
	if (unlikely(drop)) {
		mad_count_drop(qp, &no_header, drop);
		mad_recv_free(recv);
		return;
	}

	recv->wc = *wc;
	/* Only QP0 and QP1 report one. */
	if (unlikely(qp->type == IB_QPT_UD))
		recv->wc.pkey_index = qp->pkey_index;
	recv->holds = NULL;
	recv->answers = false;
	mad_recv_set_length(qp->port, recv, wc->byte_len - sizeof(struct ib_grh));
	mad_tally(&qp->stats, MAD_EVENT_RECEIVED);
	mad_tally(mad_class_stats(qp, recv->hdr.mgmt_class), MAD_EVENT_RECEIVED);
	mad_trace(receive, qp, &recv->hdr, wc->slid);
	qp->receive(qp, recv);
}

static int post_buffer(struct mad_qp *qp, struct mad_recv *recv)
{
	struct ib_sge sge = { .length = buffer_size(qp), .lkey = qp->port->pd->local_dma_lkey };
	struct ib_recv_wr wr = { .wr_cqe = &recv->cqe, .sg_list = &sge, .num_sge = 1 };
	struct ib_device *device = qp->port->device;
	int ret;

	sge.addr = ib_dma_map_single(device, &recv->grh, sge.length, DMA_FROM_DEVICE);
	if (ib_dma_mapping_error(device, sge.addr))
		return -ENOMEM;

	recv->cqe.done = recv_done;
	recv->dma = sge.addr;
	list_add_tail(&recv->link, &qp->rq.posted);
	qp->rq.count++;

	ret = ib_post_recv(qp->ibqp, &wr, NULL);
	if (ret)
		take_back(qp, recv);
	return ret;
}

/* Always with new buffers: clients may keep theirs for ever. */
int mad_recv_queue_fill(struct mad_qp *qp)
{
	struct mad_recv *recv;
	int ret;

	while (qp->rq.count < mad_recv_queue_size) {
		recv = mad_recv_alloc(qp->port, REFILL_GFP);
		if (!recv)
			return -ENOMEM;
		ret = post_buffer(qp, recv);
		if (ret) {
			mad_recv_free(recv);
			return ret;
		}
	}
	return 0;
}

/* The QP has been reset or destroyed, and its completions are gone. */
void mad_recv_queue_release(struct mad_qp *qp)
{
	struct mad_recv *recv, *next;

	list_for_each_entry_safe(recv, next, &qp->rq.posted, link) {
		take_back(qp, recv);
		mad_recv_free(recv);
	}
}

void mad_recv_queue_init(struct mad_recv_queue *rq)
{
	INIT_LIST_HEAD(&rq->posted);
}
