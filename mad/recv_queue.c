// SPDX-License-Identifier: GPL-2.0-only
#include "mad/counters.h"
#include "mad/limits.h"
#include "mad/recv_buf.h"

/* The poller must not wait for memory: send completions are behind it. */
#define REFILL_GFP	(GFP_NOIO | __GFP_NORETRY | __GFP_NOWARN)
#define PLAIN_LENGTH	(sizeof(struct ib_grh) + IB_MGMT_MAD_SIZE)

static unsigned int buffer_size(const struct mad_qp *qp)
{
	return qp->rq.sges[0].length;
}

static struct mad_recv *buffer_of(u64 wr_id)
{
	return (void *)(unsigned long)wr_id;
}

static __always_inline void take_back(struct mad_qp *qp, struct mad_recv *recv)
{
	ib_dma_unmap_single(qp->port->device, recv->dma, buffer_size(qp), DMA_FROM_DEVICE);
}

/* What a short packet leaves of its buffer reads as zeros. */
static enum mad_drop check_completion(const struct ib_wc *wc)
{
	if (wc->status != IB_WC_SUCCESS)
		return MAD_DROP_RECEIVE_ERROR;
	if (wc->byte_len < sizeof(struct ib_grh) + IB_MGMT_MAD_HDR)
		return MAD_DROP_TRUNCATED;
	return MAD_NOT_DROPPED;
}

/* All but a whole MAD of 256 bytes on QP0 or QP1. Returns false if it has freed @recv. */
static noinline bool accept_unusual(struct mad_qp *qp, struct mad_recv *recv)
{
	static const struct ib_mad_hdr no_header;
	const struct ib_wc *wc = &recv->wc;
	enum mad_drop drop = check_completion(wc);

	if (drop) {
		if (wc->status == IB_WC_WR_FLUSH_ERR)
			mad_qp_fatal(qp);
		else
			mad_count_drop(qp, &no_header, drop);
		mad_recv_free(recv);
		return false;
	}
	/* Only QP0 and QP1 report one. */
	if (qp->type == IB_QPT_UD)
		recv->wc.pkey_index = qp->pkey_index;
	mad_recv_set_length(qp->port, recv, wc->byte_len - sizeof(struct ib_grh));
	return true;
}

/* Handles the receives among these completions. There is one at least. */
void mad_recv_queue_complete(struct mad_qp *qp, const struct ib_wc *wc, const struct ib_wc *end)
{
	u32 usual_length = qp->port->opa || qp->type == IB_QPT_UD ? U32_MAX : PLAIN_LENGTH;
	struct mad_recv **next = qp->rq.batch, *recv;
	unsigned int count;

	while (end[-1].wr_id & MAD_WR_ID_SEND)
		end--;
	mad_fifo_take_through(&qp->rq.posted, &buffer_of(end[-1].wr_id)->posted);
	for (; wc < end; wc++) {
		if (wc->wr_id & MAD_WR_ID_SEND)
			continue;
		qp->rq.count--;
		recv = buffer_of(wc->wr_id);
		take_back(qp, recv);
		mad_recv_init(recv);
		recv->wc = *wc;
		if (likely(recv->wc.status == IB_WC_SUCCESS && recv->wc.byte_len == usual_length))
			recv->client.mad_len = IB_MGMT_MAD_SIZE;
		else if (!accept_unusual(qp, recv))
			continue;

		mad_tally(mad_class_stats(qp, recv->hdr.mgmt_class), MAD_EVENT_RECEIVED);
		mad_trace(receive, qp, &recv->hdr, recv->wc.slid);
		trace_ib_mad_recv_done_handler(qp, recv);
		*next++ = recv;
	}

	count = next - qp->rq.batch;
	mad_tally_many(&qp->stats, MAD_EVENT_RECEIVED, count);
	qp->receive(qp, qp->rq.batch, count);
}

static void free_unused(struct mad_recv *recv)
{
	mad_recv_init(recv);
	mad_recv_free(recv);
}

/* Maps the buffers from the last to the first, and returns where their chain starts. */
static struct ib_recv_wr *build_chain(struct mad_qp *qp, unsigned int count)
{
	struct ib_device *device = qp->port->device;
	struct mad_recv_queue *rq = &qp->rq;
	struct ib_recv_wr *wr = rq->wrs + MAD_POLL_BATCH;
	unsigned int size = buffer_size(qp);
	struct mad_link *following = NULL;
	struct mad_recv *recv;

	while (count) {
		recv = rq->batch[count - 1];
		recv->dma = ib_dma_map_single(device, &recv->grh, size, DMA_FROM_DEVICE);
		if (unlikely(ib_dma_mapping_error(device, recv->dma)))
			break;
		recv->posted.next = following;
		following = &recv->posted;
		count--;
		wr--;
		wr->wr_id = (unsigned long)recv;
		wr->sg_list->addr = recv->dma;
	}
	while (unlikely(count))
		free_unused(rq->batch[--count]);
	return wr;
}

static int post_batch(struct mad_qp *qp, unsigned int wanted)
{
	struct mad_recv_queue *rq = &qp->rq;
	const struct ib_recv_wr *first, *bad, *end = rq->wrs + MAD_POLL_BATCH;
	int ret;

	first = build_chain(qp, mad_recv_alloc_many(qp->port, REFILL_GFP, rq->batch, wanted));
	if (unlikely(first == end))
		return -ENOMEM;

	/* Some drivers refuse a whole chain without saying where. */
	bad = first;
	ret = ib_post_recv(qp->ibqp, first, &bad);
	if (likely(!ret))
		bad = end;
	if (likely(bad > first))
		mad_fifo_add_chain(&rq->posted, &buffer_of(first->wr_id)->posted,
				   &buffer_of(bad[-1].wr_id)->posted);
	for (rq->count += bad - first; bad < end; bad++) {
		take_back(qp, buffer_of(bad->wr_id));
		free_unused(buffer_of(bad->wr_id));
	}
	return !ret && end - first < wanted ? -ENOMEM : ret;
}

/* Always with new buffers: clients may keep theirs for ever. */
int mad_recv_queue_fill(struct mad_qp *qp)
{
	int ret = 0;

	while (!ret && qp->rq.count < mad_recv_queue_size)
		ret = post_batch(qp, min(mad_recv_queue_size - qp->rq.count, MAD_POLL_BATCH));
	return ret;
}

/* The QP has been reset or destroyed, and its completions are gone. */
void mad_recv_queue_release(struct mad_qp *qp)
{
	struct mad_link *link;
	struct mad_recv *recv;

	while ((link = mad_fifo_take(&qp->rq.posted))) {
		recv = container_of(link, struct mad_recv, posted);
		take_back(qp, recv);
		free_unused(recv);
	}
	qp->rq.count = 0;
}

void mad_recv_queue_init(struct mad_qp *qp)
{
	struct mad_recv_queue *rq = &qp->rq;
	unsigned int i;

	mad_fifo_init(&rq->posted);
	for (i = 0; i < MAD_POLL_BATCH; i++) {
		rq->sges[i].length = sizeof(struct ib_grh) + qp->port->mad_size;
		rq->sges[i].lkey = qp->port->pd->local_dma_lkey;
		rq->wrs[i].next = i + 1 < MAD_POLL_BATCH ? &rq->wrs[i + 1] : NULL;
		rq->wrs[i].sg_list = &rq->sges[i];
		rq->wrs[i].num_sge = 1;
	}
}
