// SPDX-License-Identifier: GPL-2.0-only
/*
 * The hardware fills the buffer that the client will get, which is mapped only meanwhile. But
 * behind an IOMMU a mapping costs far more than a copy. There it fills a bounce buffer that
 * stays mapped, so that it can never reach a client's.
 */
#include <linux/dmapool.h>
#include <linux/iommu.h>

#include "port/qp.h"
#include "port/recv_buf.h"

/* The poller must not wait for memory: send completions are behind it. */
#define REFILL_GFP	(GFP_NOIO | __GFP_NORETRY | __GFP_NOWARN)

static unsigned int buffer_size(const struct mad_qp *qp)
{
	return qp->rq.sges[0].length;
}

static struct mad_recv *buffer_of(u64 wr_id)
{
	return (void *)(unsigned long)wr_id;
}

static noinline bool mad_rq_get_bounce(struct mad_qp *qp, struct mad_recv *recv)
{
	dma_addr_t dma = 0;

	recv->bounce = dma_pool_zalloc(qp->rq.pool, REFILL_GFP, &dma);
	recv->dma = dma;
	return recv->bounce;
}

static noinline void mad_rq_put_bounce(struct mad_qp *qp, struct mad_recv *recv)
{
	struct packet { struct ib_grh grh; struct ib_mad mad; };
	void *to = (void *)recv + offsetof(struct mad_recv, grh);

	/* A copy of known size is much shorter. */
	if (likely(!qp->port->opa))
		*(struct packet *)to = *(struct packet *)recv->bounce;
	else
		memcpy(to, recv->bounce, buffer_size(qp));
	dma_pool_free(qp->rq.pool, recv->bounce, recv->dma);
}

static bool mad_rq_map(struct mad_qp *qp, struct mad_recv *recv)
{
	struct ib_device *device = qp->port->device;

	if (qp->rq.pool)
		return mad_rq_get_bounce(qp, recv);
	recv->dma = ib_dma_map_single(device, &recv->grh, buffer_size(qp), DMA_FROM_DEVICE);
	return !ib_dma_mapping_error(device, recv->dma);
}

/* The hardware has given up a buffer, or has refused it. */
static inline void mad_rq_take(struct mad_qp *qp, struct mad_recv *recv)
{
	if (qp->rq.pool)
		mad_rq_put_bounce(qp, recv);
	else
		ib_dma_unmap_single(qp->port->device, recv->dma, buffer_size(qp), DMA_FROM_DEVICE);
	__hlist_del(&recv->posted);
	memset(recv->cb, 0, sizeof(recv->cb));
	qp->rq.count--;
}

/*
 * Handles the receives among these completions, of which there is one at least. What a
 * short packet leaves of its buffer reads as zeros.
 */
void mad_rq_complete(struct mad_qp *qp, const struct ib_wc *wc, const struct ib_wc *end)
{
	struct mad_recv **next = qp->rq.batch, *recv;

	for (; wc < end; wc++) {
		if (wc->wr_id & MAD_WR_ID_SEND)
			continue;
		recv = buffer_of(wc->wr_id);
		mad_rq_take(qp, recv);
		if (unlikely(wc->status == IB_WC_WR_FLUSH_ERR)) {
			mad_qp_fatal(qp);
			mad_recv_free(recv);
			continue;
		}
		recv->wc = *wc;
		recv->wc.qp = &qp->handle;
		/* Only QP0 and QP1 report a P_Key index. */
		if (unlikely(qp->type == IB_QPT_UD))
			recv->wc.pkey_index = qp->pkey_index;
		if (unlikely(qp->port->opa))
			mad_recv_set_length(qp->port, recv, wc->byte_len - sizeof(struct ib_grh));
		*next++ = recv;
	}
	qp->ops->receive(qp, qp->rq.batch, next - qp->rq.batch);
}

/* Maps the buffers from the last to the first, and returns where their chain starts. */
static struct ib_recv_wr *mad_rq_build_chain(struct mad_qp *qp, unsigned int count)
{
	struct mad_rq *rq = &qp->rq;
	struct ib_recv_wr *wr = rq->wrs + MAD_POLL_BATCH;
	struct mad_recv *recv;

	while (count) {
		recv = rq->batch[count - 1];
		if (unlikely(!mad_rq_map(qp, recv)))
			break;
		hlist_add_head(&recv->posted, &rq->posted);
		rq->count++;
		count--;
		wr--;
		wr->wr_id = (unsigned long)recv;
		wr->sg_list->addr = recv->dma;
	}
	while (unlikely(count))
		mad_recv_free(rq->batch[--count]);
	return wr;
}

static int mad_rq_post_batch(struct mad_qp *qp, unsigned int wanted)
{
	struct mad_rq *rq = &qp->rq;
	const struct ib_recv_wr *first, *bad, *end = rq->wrs + MAD_POLL_BATCH;
	int ret;

	first = mad_rq_build_chain(qp,
				   mad_recv_alloc_bulk(qp->port, REFILL_GFP, rq->batch, wanted));
	if (unlikely(first == end))
		return -ENOMEM;

	/* Some drivers refuse a whole chain without saying where. */
	bad = first;
	ret = ib_post_recv(qp->ibqp, first, &bad);
	for (; unlikely(ret) && bad < end; bad++) {
		mad_rq_take(qp, buffer_of(bad->wr_id));
		mad_recv_free(buffer_of(bad->wr_id));
	}
	return !ret && end - first < wanted ? -ENOMEM : ret;
}

/* Fills the queue, always with new buffers: clients may keep theirs for ever. */
int mad_rq_fill(struct mad_qp *qp)
{
	int ret = 0;

	while (!ret && qp->rq.count < mad_recv_queue_size)
		ret = mad_rq_post_batch(qp,
					min(mad_recv_queue_size - qp->rq.count, MAD_POLL_BATCH));
	return ret;
}

/* The QP has been reset or destroyed, and its completions are gone. */
void mad_rq_release(struct mad_qp *qp)
{
	struct hlist_node *next;
	struct mad_recv *recv;

	hlist_for_each_entry_safe(recv, next, &qp->rq.posted, posted) {
		mad_rq_take(qp, recv);
		mad_recv_free(recv);
	}
}

static bool is_behind_iommu(struct device *dma_device)
{
	struct iommu_domain *domain = dma_device ? iommu_get_domain_for_dev(dma_device) : NULL;

	return domain && domain->type & __IOMMU_DOMAIN_DMA_API;
}

int mad_rq_init(struct mad_qp *qp)
{
	struct device *dma_device = qp->port->device->dma_device;
	struct mad_rq *rq = &qp->rq;
	unsigned int i;

	for (i = 0; i < MAD_POLL_BATCH; i++) {
		rq->sges[i].length = sizeof(struct ib_grh) + qp->port->mad_size;
		rq->sges[i].lkey = qp->port->pd->local_dma_lkey;
		rq->wrs[i].next = i + 1 < MAD_POLL_BATCH ? &rq->wrs[i + 1] : NULL;
		rq->wrs[i].sg_list = &rq->sges[i];
		rq->wrs[i].num_sge = 1;
	}
	if (!is_behind_iommu(dma_device))
		return 0;
	rq->pool = dma_pool_create("ib_mad_recv", dma_device, buffer_size(qp), sizeof(u64), 0);
	return rq->pool ? 0 : -ENOMEM;
}

/* The device is still there, and has no buffer. */
void mad_rq_free_pool(struct mad_qp *qp)
{
	dma_pool_destroy(qp->rq.pool);
}
