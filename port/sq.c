// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>
#include <madcore/compat.h>

#include "port/qp.h"

/* @entry is mapped, and neither free nor posted. */
int mad_sq_post_entry(struct mad_qp *qp, struct mad_sq_entry *entry)
{
	int ret = ib_post_send(qp->ibqp, &entry->wr.wr, NULL);

	if (likely(!ret))
		qp->sq.posted++;
	return ret;
}

void mad_sq_free_entry(struct mad_qp *qp, struct mad_sq_entry *entry)
{
	ib_dma_unmap_single(qp->port->device, entry->sges[0].addr, entry->mapped, DMA_TO_DEVICE);
	mad_ah_put(entry->own_ah);
	entry->context = NULL;
	entry->link.next = qp->sq.free;
	qp->sq.free = &entry->link;
}

static void mad_sq_set_sges(struct mad_sq_entry *entry, u64 dma, unsigned int length,
			    unsigned int gap)
{
	entry->sges[0].addr = dma;
	entry->sges[0].length = gap ? IB_MGMT_MAD_HDR : length;
	entry->wr.wr.num_sge = 1;
	/* To some hardware, an SGE of length 0 means 2 GiB. */
	if (gap && length > IB_MGMT_MAD_HDR) {
		entry->sges[1].addr = dma + IB_MGMT_MAD_HDR + gap;
		entry->sges[1].length = length - IB_MGMT_MAD_HDR;
		entry->wr.wr.num_sge = 2;
	}
}

/*
 * Posts @length bytes to the address in mad_sq_next_wr(). In memory, @gap bytes lie between
 * the packet's common header and its rest. @own_ah, if any, is held until the completion.
 */
int mad_sq_post(struct mad_qp *qp, void *context, void *packet, unsigned int length,
		unsigned int gap, struct mad_ah *own_ah)
{
	struct mad_sq_entry *entry = container_of(qp->sq.free, struct mad_sq_entry, link);
	struct ib_device *device = qp->port->device;
	u64 dma;
	int ret;

	lockdep_assert_held(&qp->lock);

	entry->mapped = length + gap;
	dma = ib_dma_map_single(device, packet, entry->mapped, DMA_TO_DEVICE);
	if (unlikely(ib_dma_mapping_error(device, dma)))
		return -ENOMEM;

	qp->sq.free = entry->link.next;
	entry->context = context;
	entry->own_ah = mad_ah_get(own_ah);
	mad_sq_set_sges(entry, dma, length, gap);
	ret = mad_sq_post_entry(qp, entry);
	if (unlikely(ret))
		mad_sq_free_entry(qp, entry);
	return ret;
}

static void mad_sq_complete_entry(struct mad_qp *qp, const struct ib_wc *wc, u64 now)
{
	struct mad_sq_entry *entry = (void *)(unsigned long)(wc->wr_id - MAD_WR_ID_SEND);
	void *context = entry->context;

	if (unlikely(wc->status == IB_WC_WR_FLUSH_ERR)) {
		mad_qp_fault(qp, 0);
		mad_fifo_add(&qp->sq.flushed, &entry->link);
	} else {
		if (likely(wc->status == IB_WC_SUCCESS))
			qp->sq.last_progress = now;
		else
			mad_qp_fault(qp, MAD_FAULT_SEND);
		mad_sq_free_entry(qp, entry);
	}
	qp->ops->send_done(qp, context, wc);
}

/* For the poller. Handles the sends among these completions, and returns their number. */
__flatten unsigned int mad_sq_complete(struct mad_qp *qp, const struct ib_wc *wc,
				       const struct ib_wc *end)
{
	unsigned int count = 0;
	u64 now;

	while (!(wc->wr_id & MAD_WR_ID_SEND))
		if (++wc == end)
			return 0;

	mad_qp_lock_batch(qp);
	now = mad_timers_now(&qp->timers);
	for (; wc < end; wc++) {
		if (wc->wr_id & MAD_WR_ID_SEND) {
			mad_sq_complete_entry(qp, wc, now);
			count++;
		}
	}
	qp->sq.posted -= count;
	qp->ops->send_ready(qp);
	mad_qp_unlock_batch(qp);
	return count;
}

/* The oldest flushed entry, for mad_sq_post_entry() or mad_sq_free_entry(), or NULL. */
struct mad_sq_entry *mad_sq_take_flushed(struct mad_qp *qp)
{
	struct mad_link *link = mad_fifo_take(&qp->sq.flushed);

	lockdep_assert_held(&qp->lock);

	return link ? container_of(link, struct mad_sq_entry, link) : NULL;
}

/* The QP has been destroyed, so what it held will never complete. */
void mad_sq_flush_all(struct mad_qp *qp)
{
	struct mad_sq *sq = &qp->sq;
	struct mad_sq_entry *entry;

	lockdep_assert_held(&qp->lock);

	mad_fifo_init(&sq->flushed);
	sq->posted = 0;
	for (entry = sq->entries; entry < sq->entries + mad_send_queue_size; entry++)
		if (entry->context)
			mad_fifo_add(&sq->flushed, &entry->link);
}

int mad_sq_init(struct mad_qp *qp)
{
	struct mad_sq *sq = &qp->sq;
	struct mad_sq_entry *entry;

	mad_fifo_init(&sq->flushed);
	sq->entries = kvcalloc(mad_send_queue_size, sizeof(*sq->entries), GFP_KERNEL);
	if (!sq->entries)
		return -ENOMEM;

	for (entry = sq->entries; entry < sq->entries + mad_send_queue_size; entry++) {
		entry->wr.wr.wr_id = (unsigned long)entry | MAD_WR_ID_SEND;
		entry->wr.wr.sg_list = entry->sges;
		entry->wr.wr.opcode = IB_WR_SEND;
		entry->wr.wr.send_flags = IB_SEND_SIGNALED;
		entry->sges[0].lkey = qp->port->pd->local_dma_lkey;
		entry->sges[1].lkey = qp->port->pd->local_dma_lkey;
		entry->link.next = sq->free;
		sq->free = &entry->link;
	}
	return 0;
}

void mad_sq_cleanup(struct mad_qp *qp)
{
	kvfree(qp->sq.entries);
}
