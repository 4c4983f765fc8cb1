// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "mad/agent.h"
#include "mad/counters.h"
#include "mad/limits.h"
#include "mad/tap.h"
#include "mad/transaction.h"

/* One packet that the hardware may be reading. */
struct mad_slot {
	struct mad_link link;		/* while it is free or flushed */
	struct mad_send *send;		/* NULL while it is free */
	struct mad_address *address;	/* a reference, as the send may move on */
	u64 dma;
	unsigned int mapped;		/* more than the send's length with a header apart */
};

static void address_from(struct ib_ud_wr *wr, struct mad_slot *slot, struct mad_address *address)
{
	wr->ah = address->ah;
	wr->remote_qpn = address->qpn;
	wr->remote_qkey = address->qkey;
	wr->pkey_index = address->pkey_index;
	slot->address = mad_address_get(address);
}

/* The wire's header, then all but the client's. */
static void gather_apart(struct mad_send_queue *sq, const struct mad_slot *slot)
{
	sq->sges[0].length = IB_MGMT_MAD_HDR;
	sq->sges[1].addr = slot->dma + 2 * IB_MGMT_MAD_HDR;
	sq->sges[1].length = slot->mapped - 2 * IB_MGMT_MAD_HDR;
	/* To some hardware, a length of 0 means 2 GiB. */
	if (sq->sges[1].length)
		sq->wr.wr.num_sge = 2;
}

/* Never chained and always signalled: mlx4 and mlx5 need both for QP1. */
static __always_inline int post_slot(struct mad_qp *qp, struct mad_slot *slot,
				     const struct mad_send *send)
{
	struct mad_send_queue *sq = &qp->sq;
	const struct ib_send_wr *bad_wr;
	struct ib_ud_wr *wr = &sq->wr;
	int ret;

	wr->wr.wr_id = (unsigned long)slot | MAD_WR_ID_SEND;
	wr->wr.num_sge = 1;
	wr->port_num = send->egress_port ?: qp->port->num;
	sq->sges[0].addr = slot->dma;
	sq->sges[0].length = send->length;
	if (unlikely(slot->mapped != send->length))
		gather_apart(sq, slot);

	if (unlikely(send->address)) {
		address_from(wr, slot, send->address);
	} else {
		wr->ah = send->buf.ah;
		wr->remote_qpn = send->remote_qpn;
		wr->remote_qkey = send->remote_qkey;
		wr->pkey_index = send->pkey_index;
	}

	ret = ib_post_send(qp->ibqp, &wr->wr, &bad_wr);
	if (likely(!ret))
		sq->posted++;
	return ret;
}

static __always_inline void drop_address(struct mad_slot *slot)
{
	if (unlikely(slot->address)) {
		mad_address_put(slot->address);
		slot->address = NULL;
	}
}

static __always_inline void free_slot(struct mad_qp *qp, struct mad_slot *slot)
{
	ib_dma_unmap_single(qp->port->device, slot->dma, slot->mapped, DMA_TO_DEVICE);
	drop_address(slot);
	slot->send = NULL;
	slot->link.next = qp->sq.free;
	qp->sq.free = &slot->link;
}

/* Hands the next packet of @send to the hardware, if mad_qp_has_room(). */
int mad_send_queue_transmit(struct mad_qp *qp, struct mad_send *send)
{
	struct mad_slot *slot = container_of(qp->sq.free, struct mad_slot, link);
	struct ib_device *device = qp->port->device;
	void *packet = mad_send_wire_hdr(send);
	unsigned int apart = send->wire_offset;
	int ret;

	lockdep_assert_held(&qp->lock);

	if (unlikely(qp->state == MAD_QP_BROKEN))
		return -EIO;
	/* RMPP segments and copies have headers of their own. */
	if (unlikely(send->segments || send->wire_copy)) {
		packet = send->wire_copy ?: mad_send_segment(send, send->window.next);
		apart = 0;
	}

	slot->mapped = send->length + apart;
	slot->dma = ib_dma_map_single(device, packet, slot->mapped, DMA_TO_DEVICE);
	if (unlikely(ib_dma_mapping_error(device, slot->dma)))
		return -ENOMEM;
	qp->sq.free = slot->link.next;
	slot->send = send;

	ret = post_slot(qp, slot, send);
	if (unlikely(ret)) {
		free_slot(qp, slot);
		return ret;
	}
	mad_tally_send(qp, send, MAD_EVENT_SENT);
	mad_trace(transmit, qp, packet, send->window.next);
	if (mad_tapped())
		mad_tap_sent(send, packet, packet + apart + IB_MGMT_MAD_HDR);
	send->window.next++;
	send->in_hardware++;
	return 0;
}

void mad_send_queue_enter(struct mad_qp *qp, struct mad_send *send)
{
	struct mad_agent *agent = mad_send_agent(send);

	lockdep_assert_held(&qp->lock);

	if (list_empty(&agent->backlog))
		list_add_tail(&agent->turn, &qp->sq.turns);
	list_add_tail(&send->link, &agent->backlog);
}

void mad_send_queue_leave(struct mad_send *send)
{
	struct mad_agent *agent = mad_send_agent(send);

	lockdep_assert_held(&agent->qp->lock);

	list_del(&send->link);
	if (list_empty(&agent->backlog))
		list_del(&agent->turn);
}

static void rotate(struct list_head *list)
{
	if (!list_is_singular(list))
		list_rotate_left(list);
}

/* Moves packets from the backlogs to the hardware while it has room. */
void mad_send_queue_run(struct mad_qp *qp)
{
	struct mad_agent *agent;
	struct mad_send *send;

	lockdep_assert_held(&qp->lock);

	/* A send that fails here may release another, and that one the next. */
	if (qp->sq.running)
		return;
	qp->sq.running = true;
	while (!list_empty(&qp->sq.turns) && mad_qp_has_room(qp)) {
		agent = list_first_entry(&qp->sq.turns, struct mad_agent, turn);
		send = list_first_entry(&agent->backlog, struct mad_send, link);
		rotate(&qp->sq.turns);
		rotate(&agent->backlog);

		if (mad_send_queue_transmit(qp, send))
			mad_txn_refused(send);
		else
			mad_txn_advance(send);
	}
	qp->sq.running = false;
}

static void fail_slot(struct mad_qp *qp, struct mad_slot *slot, enum ib_wc_status status,
		      u32 vendor_err)
{
	struct mad_send *send = slot->send;

	free_slot(qp, slot);
	mad_txn_packet_failed(send, status, vendor_err);
}

static noinline void complete_with_error(struct mad_qp *qp, struct mad_slot *slot,
					 const struct ib_wc *wc)
{
	if (wc->status == IB_WC_WR_FLUSH_ERR) {
		mad_qp_fault(qp, 0);
		mad_fifo_add(&qp->sq.flushed, &slot->link);
		return;
	}
	mad_count_send(slot->send, MAD_EVENT_SEND_ERROR);
	mad_qp_fault(qp, MAD_FAULT_SEND);
	fail_slot(qp, slot, wc->status, wc->vendor_err);
}

/* For the poller. */
void mad_send_queue_complete(struct mad_qp *qp, const struct ib_wc *const *wcs, unsigned int count)
{
	const struct ib_wc *const *end = wcs + count;
	struct mad_slot *slot;
	struct mad_send *send;
	u64 now;

	spin_lock_irq(&qp->lock);
	now = mad_timers_now(&qp->timers);
	qp->sq.posted -= count;
	for (; wcs < end; wcs++) {
		slot = (void *)(unsigned long)((*wcs)->wr_id - MAD_WR_ID_SEND);
		if (unlikely((*wcs)->status != IB_WC_SUCCESS)) {
			complete_with_error(qp, slot, *wcs);
			continue;
		}
		send = slot->send;
		free_slot(qp, slot);
		qp->sq.last_progress = now;
		mad_txn_packet_sent(qp, send, now);
	}
	mad_send_queue_run(qp);
	spin_unlock_irq(&qp->lock);
}

/* After a fault: posts the flushed packets again or fails them, then goes on. */
void mad_send_queue_resume(struct mad_qp *qp, bool repost)
{
	struct mad_link *link;
	struct mad_slot *slot;

	lockdep_assert_held(&qp->lock);

	while ((link = mad_fifo_take(&qp->sq.flushed))) {
		slot = container_of(link, struct mad_slot, link);
		if (repost && slot->send->state != MAD_SEND_ENDED) {
			drop_address(slot);
			if (!post_slot(qp, slot, slot->send))
				continue;
			mad_txn_refused(slot->send);
		}
		fail_slot(qp, slot, IB_WC_WR_FLUSH_ERR, 0);
	}
	mad_send_queue_run(qp);
}

/* The QP has been destroyed, so what it held will never complete. */
void mad_send_queue_release(struct mad_qp *qp)
{
	struct mad_slot *slot;

	spin_lock_irq(&qp->lock);
	mad_fifo_init(&qp->sq.flushed);
	qp->sq.posted = 0;
	for (slot = qp->sq.slots; slot < qp->sq.slots + mad_send_queue_size; slot++)
		if (slot->send)
			fail_slot(qp, slot, IB_WC_WR_FLUSH_ERR, 0);
	spin_unlock_irq(&qp->lock);
}

int mad_send_queue_init(struct mad_qp *qp)
{
	struct mad_send_queue *sq = &qp->sq;
	int i;

	mad_fifo_init(&sq->flushed);
	INIT_LIST_HEAD(&sq->turns);
	sq->wr.wr.sg_list = sq->sges;
	sq->wr.wr.opcode = IB_WR_SEND;
	sq->wr.wr.send_flags = IB_SEND_SIGNALED;
	sq->sges[0].lkey = qp->port->pd->local_dma_lkey;
	sq->sges[1].lkey = qp->port->pd->local_dma_lkey;

	sq->slots = kvcalloc(mad_send_queue_size, sizeof(*sq->slots), GFP_KERNEL);
	if (!sq->slots)
		return -ENOMEM;
	for (i = 0; i < mad_send_queue_size; i++) {
		sq->slots[i].link.next = sq->free;
		sq->free = &sq->slots[i].link;
	}
	return 0;
}

void mad_send_queue_free(struct mad_send_queue *sq)
{
	kvfree(sq->slots);
}
