/* SPDX-License-Identifier: GPL-2.0-only */
/* One packet's way into the hardware, under qp->lock. Inline, since every post takes it. */
#ifndef MADCORE_MAD_SLOT_H
#define MADCORE_MAD_SLOT_H

#include "mad/counters.h"
#include "mad/tap.h"

/* One packet that the hardware may be reading. */
struct mad_slot {
	struct mad_link link;		/* while it is free or flushed */
	struct mad_send *send;		/* NULL while it is free */
	struct mad_address *address;	/* a reference, as the send may move on */
	u64 dma;
	u16 mapped;
	bool header_apart;		/* the mapping has the client's header too */
};

static inline void mad_slot_use_address(struct ib_ud_wr *wr, struct mad_slot *slot,
					struct mad_address *address)
{
	wr->ah = address->ah;
	wr->remote_qpn = address->qpn;
	wr->remote_qkey = address->qkey;
	wr->pkey_index = address->pkey_index;
	slot->address = mad_address_get(address);
}

/* The wire's header, then all but the client's. */
static inline void mad_slot_gather_apart(struct mad_send_queue *sq, const struct mad_slot *slot)
{
	sq->sges[0].length = IB_MGMT_MAD_HDR;
	sq->sges[1].addr = slot->dma + 2 * IB_MGMT_MAD_HDR;
	sq->sges[1].length = slot->mapped - 2 * IB_MGMT_MAD_HDR;
	/* To some hardware, a length of 0 means 2 GiB. */
	if (sq->sges[1].length)
		sq->wr.wr.num_sge = 2;
}

/* Never chained and always signalled: mlx4 and mlx5 need both for QP1. */
static __always_inline int mad_slot_post(struct mad_qp *qp, struct mad_slot *slot,
					 const struct mad_send *send)
{
	struct mad_send_queue *sq = &qp->sq;
	struct ib_ud_wr *wr = &sq->wr;
	int ret;

	wr->wr.wr_id = (unsigned long)slot | MAD_WR_ID_SEND;
	wr->wr.num_sge = 1;
	sq->sges[0].addr = slot->dma;
	sq->sges[0].length = slot->mapped;
	if (unlikely(slot->header_apart))
		mad_slot_gather_apart(sq, slot);
	wr->port_num = unlikely(send->egress_port) ? send->egress_port : qp->port->num;

	if (unlikely(send->address)) {
		mad_slot_use_address(wr, slot, send->address);
	} else {
		wr->ah = send->buf.ah;
		wr->remote_qpn = send->remote_qpn;
		wr->remote_qkey = send->remote_qkey;
		wr->pkey_index = send->pkey_index;
	}

	/* ib_post_send() would cost every post a stack canary, for a variable that goes unused. */
	ret = qp->ibqp->device->ops.post_send(qp->ibqp, &wr->wr, &sq->bad_wr);
	if (likely(!ret))
		sq->posted++;
	return ret;
}

static __always_inline void mad_slot_drop_address(struct mad_slot *slot)
{
	if (unlikely(slot->address)) {
		mad_address_put(slot->address);
		slot->address = NULL;
	}
}

static __always_inline void mad_slot_free(struct mad_qp *qp, struct mad_slot *slot)
{
	ib_dma_unmap_single(qp->port->device, slot->dma, slot->mapped, DMA_TO_DEVICE);
	mad_slot_drop_address(slot);
	slot->send = NULL;
	slot->link.next = qp->sq.free;
	qp->sq.free = &slot->link;
}

/* Hands the next packet of @send to a QP that runs and has room, for which it may have @waited. */
static __always_inline int mad_send_queue_transmit(struct mad_qp *qp, struct mad_send *send,
						   bool waited)
{
	struct mad_slot *slot = container_of(qp->sq.free, struct mad_slot, link);
	struct ib_device *device = qp->port->device;
	unsigned int apart = 0;
	void *packet;
	int ret;

	lockdep_assert_held(&qp->lock);

	/* RMPP segments and copies have headers of their own. */
	if (unlikely(send->segments)) {
		packet = mad_send_segment(send, send->window.next);
	} else if (unlikely(send->wire_copy) && !send->skips_wire_copy) {
		packet = send->wire_copy;
	} else {
		packet = mad_send_wire_hdr(send);
		apart = send->wire_offset;
	}

	slot->header_apart = apart;
	slot->mapped = send->length + apart;
	slot->dma = ib_dma_map_single(device, packet, slot->mapped, DMA_TO_DEVICE);
	if (unlikely(ib_dma_mapping_error(device, slot->dma)))
		return -ENOMEM;
	qp->sq.free = slot->link.next;
	slot->send = send;

	ret = mad_slot_post(qp, slot, send);
	if (unlikely(ret)) {
		mad_slot_free(qp, slot);
		return ret;
	}
	mad_tally_send(qp, send, MAD_EVENT_SENT);
	mad_trace(transmit, qp, packet, send->window.next);
	if (waited)
		trace_ib_mad_send_done_resend(send);
	else
		trace_ib_mad_ib_send_mad(send);
	if (mad_tapped())
		mad_tap_sent(send, packet, packet + apart + IB_MGMT_MAD_HDR);
	send->window.next++;
	send->in_hardware++;
	send->transmitted = true;
	return 0;
}

#endif
