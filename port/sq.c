// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sizes.h>
#include <linux/slab.h>
#include <madcore/compat.h>

#include "port/qp.h"

/* Buffers are allocated and mapped in blocks of this size. */
#define SQ_BLOCK_SIZE	SZ_4K

static struct mad_sq_entry *end_of(const struct mad_sq *sq)
{
	return sq->entries + mad_send_queue_size;
}

/* @entry is filled, and neither free nor posted. */
int mad_sq_post_entry(struct mad_qp *qp, struct mad_sq_entry *entry)
{
	int ret = ib_post_send(qp->ibqp, &entry->wr.wr, NULL);

	if (unlikely(ret))
		return ret;
	qp->sq.posted++;
	entry->posted = true;
	entry->posted_at = mad_timers_now(&qp->timers);
	if (unlikely(!mad_timer_armed(&qp->sq.watchdog)))
		mad_timer_arm(&qp->timers, &qp->sq.watchdog, mad_param(MAX_SEND_STALL_MS));
	return 0;
}

void mad_sq_free_entry(struct mad_qp *qp, struct mad_sq_entry *entry)
{
	mad_ah_put(entry->own_ah);
	entry->context = NULL;
	entry->link.next = qp->sq.free;
	qp->sq.free = &entry->link;
}

static void mad_sq_fill(struct mad_sq_entry *entry, const struct ib_mad_hdr *header,
			const void *rest, unsigned int length)
{
	struct ib_mad *mad = entry->buffer;

	/* A copy of known size is much shorter. */
	if (likely(length == sizeof(*mad)))
		*mad = *container_of(rest, const struct ib_mad, data[0]);
	else
		memcpy(entry->buffer + sizeof(*header), rest, length - sizeof(*header));
	mad->mad_hdr = *header;
	entry->sges[1].length = length - sizeof(*header);
	/* To some hardware, an SGE of length 0 means 2 GiB. */
	entry->wr.wr.num_sge = entry->sges[1].length ? MAD_SEND_SGES : 1;
}

/*
 * Posts a MAD of @length bytes to the address in mad_sq_next_wr(). @rest is what follows the
 * common header in a MAD in memory. @own_ah, if any, is held until the completion.
 */
int mad_sq_post(struct mad_qp *qp, void *context, const void *header, const void *rest,
		unsigned int length, struct mad_ah *own_ah)
{
	struct mad_sq_entry *entry = container_of(qp->sq.free, struct mad_sq_entry, link);
	int ret;

	lockdep_assert_held(&qp->lock);

	qp->sq.free = entry->link.next;
	entry->context = context;
	entry->own_ah = mad_ah_get(own_ah);
	mad_sq_fill(entry, header, rest, length);
	ib_dma_sync_single_for_device(qp->port->device, entry->sges[0].addr, length, DMA_TO_DEVICE);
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
		qp->sq.doubts = 0;
		mad_sq_free_entry(qp, entry);
	}
	entry->posted = false;
	if (likely(context))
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

/* Sends that the hardware does not give back */

/* The client may destroy its AH, which RoCE drivers and a Tavor's UD QPs read only to send. */
static bool mad_sq_reads_ah_late(const struct mad_qp *qp)
{
	return qp->type == IB_QPT_UD || rdma_cap_eth_ah(qp->port->device, qp->port->num);
}

static noinline void mad_sq_abandon_entry(struct mad_qp *qp, struct mad_sq_entry *entry)
{
	const struct ib_wc timeout = { .status = IB_WC_RESP_TIMEOUT_ERR };
	void *context = entry->context;

	entry->context = NULL;
	qp->ops->send_done(qp, context, &timeout);
}

/*
 * For the watchdog. A packet is overdue when it has waited out the stall limit, and no other
 * has left in that time. It is then abandoned, except that where the AH may still be read, a
 * repair first has as long again to take it back. Returns true if a repair is called for.
 */
bool mad_sq_check_stall(struct mad_qp *qp)
{
	u64 limit = mad_jiffies(mad_param(MAX_SEND_STALL_MS)), now = mad_timers_now(&qp->timers);
	u64 grace = mad_sq_reads_ah_late(qp) ? limit : 0, next = now + limit, due;
	struct mad_sq *sq = &qp->sq;
	struct mad_sq_entry *entry;
	bool overdue = false;

	for (entry = sq->entries; entry < end_of(sq); entry++) {
		if (!entry->context && !entry->posted)
			continue;
		due = max(entry->posted_at, sq->last_progress) + limit;
		if (due <= now) {
			overdue = true;
			sq->doubts |= MAD_SQ_STALLED;
			due += grace;
		}
		if (due > now)
			next = min(next, due);
		else if (entry->context)
			mad_sq_abandon_entry(qp, entry);
	}
	if (sq->posted || sq->flushed.first)
		mad_timer_arm_at(&qp->timers, &sq->watchdog, next);
	return overdue && (grace || mad_sq_is_drained(qp));
}

bool mad_sq_is_stalled(const struct mad_qp *qp)
{
	return unlikely(qp->sq.doubts & MAD_SQ_STALLED);
}

/* Whether a send that nobody waits for any more had better be abandoned at once. */
bool mad_sq_is_hopeless(const struct mad_qp *qp)
{
	return mad_sq_is_stalled(qp) && !mad_sq_reads_ah_late(qp);
}

noinline void mad_sq_abandon(struct mad_qp *qp, const void *context)
{
	struct mad_sq_entry *entry;

	lockdep_assert_held(&qp->lock);

	for (entry = qp->sq.entries; entry < end_of(&qp->sq); entry++)
		if (entry->context == context)
			mad_sq_abandon_entry(qp, entry);
}

/* True if the hardware has no packet that anyone waits for. */
bool mad_sq_is_drained(const struct mad_qp *qp)
{
	const struct mad_sq_entry *entry;

	lockdep_assert_held(&qp->lock);

	if (qp->sq.posted)
		for (entry = qp->sq.entries; entry < end_of(&qp->sq); entry++)
			if (entry->posted && entry->context)
				return false;
	return true;
}

/*
 * The QP has been reset or destroyed, so what it held will never complete. Such a packet may
 * have left, and so is never posted again.
 */
void mad_sq_take_back(struct mad_qp *qp)
{
	struct mad_sq_entry *entry;

	lockdep_assert_held(&qp->lock);

	qp->sq.posted = 0;
	for (entry = qp->sq.entries; entry < end_of(&qp->sq); entry++) {
		if (!entry->posted)
			continue;
		entry->posted = false;
		mad_fifo_add(&qp->sq.flushed, &entry->link);
		if (entry->context && qp->state != MAD_QP_CLOSED)
			mad_sq_abandon_entry(qp, entry);
	}
}

/* The oldest flushed entry, for mad_sq_post_entry() or mad_sq_free_entry(), or NULL. */
struct mad_sq_entry *mad_sq_take_flushed(struct mad_qp *qp)
{
	struct mad_sq_entry *entry;
	struct mad_link *link;

	lockdep_assert_held(&qp->lock);

	while ((link = mad_fifo_take(&qp->sq.flushed))) {
		entry = container_of(link, struct mad_sq_entry, link);
		if (entry->context)
			return entry;
		mad_sq_free_entry(qp, entry);
	}
	return NULL;
}

/* The queue's own life */

static bool mad_sq_starts_block(const struct mad_qp *qp, const struct mad_sq_entry *entry)
{
	return !((entry - qp->sq.entries) * qp->port->mad_size % SQ_BLOCK_SIZE);
}

static int mad_sq_init_buffer(struct mad_qp *qp, struct mad_sq_entry *entry)
{
	struct ib_device *device = qp->port->device;
	void *buffer;
	u64 dma;

	if (mad_sq_starts_block(qp, entry)) {
		buffer = kzalloc(SQ_BLOCK_SIZE, GFP_KERNEL);
		if (!buffer)
			return -ENOMEM;
		dma = ib_dma_map_single(device, buffer, SQ_BLOCK_SIZE, DMA_TO_DEVICE);
		if (ib_dma_mapping_error(device, dma)) {
			kfree(buffer);
			return -ENOMEM;
		}
	} else {
		buffer = entry[-1].buffer + qp->port->mad_size;
		dma = entry[-1].sges[0].addr + qp->port->mad_size;
	}
	entry->buffer = buffer;
	entry->sges[0] = (struct ib_sge){ dma, IB_MGMT_MAD_HDR, qp->port->pd->local_dma_lkey };
	entry->sges[1] = (struct ib_sge){ dma + IB_MGMT_MAD_HDR, 0, entry->sges[0].lkey };
	return 0;
}

/* Whether or not this succeeds, mad_sq_free_buffers() and mad_sq_cleanup() follow in the end. */
int mad_sq_init(struct mad_qp *qp)
{
	struct mad_sq *sq = &qp->sq;
	struct mad_sq_entry *entry;

	mad_fifo_init(&sq->flushed);
	sq->entries = kvcalloc(mad_send_queue_size, sizeof(*sq->entries), GFP_KERNEL);
	if (!sq->entries)
		return -ENOMEM;

	for (entry = sq->entries; entry < end_of(sq); entry++) {
		if (mad_sq_init_buffer(qp, entry))
			return -ENOMEM;
		entry->wr.wr.wr_id = (unsigned long)entry | MAD_WR_ID_SEND;
		entry->wr.wr.sg_list = entry->sges;
		entry->wr.wr.opcode = IB_WR_SEND;
		entry->wr.wr.send_flags = IB_SEND_SIGNALED;
		entry->link.next = sq->free;
		sq->free = &entry->link;
	}
	return 0;
}

/* The device is still there, and the hardware's QP is not. */
void mad_sq_free_buffers(struct mad_qp *qp)
{
	struct mad_sq_entry *entry;

	if (!qp->sq.entries)
		return;
	for (entry = qp->sq.entries; entry < end_of(&qp->sq); entry++) {
		if (!entry->buffer || !mad_sq_starts_block(qp, entry))
			continue;
		ib_dma_unmap_single(qp->port->device, entry->sges[0].addr, SQ_BLOCK_SIZE,
				    DMA_TO_DEVICE);
		kfree(entry->buffer);
	}
}

void mad_sq_cleanup(struct mad_qp *qp)
{
	kvfree(qp->sq.entries);
}
