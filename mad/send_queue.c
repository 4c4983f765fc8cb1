// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "mad/agent.h"
#include "mad/counters.h"
#include "mad/limits.h"
#include "mad/tap.h"
#include "mad/transaction.h"

/* One packet that the hardware may be reading. */
struct mad_slot {
	struct ib_cqe cqe;
	struct list_head link;
	struct mad_send *send;
	struct mad_address *address;	/* a reference, as the send may move on */
	u64 dma;
	unsigned int mapped;
};

static_assert(offsetof(struct mad_send, mad) ==
	      offsetof(struct mad_send, wire_hdr) + IB_MGMT_MAD_HDR);

/* RMPP segments and copies have headers of their own anyway. */
static bool has_separate_header(const struct mad_send *send)
{
	return send->own_tid && !send->segments && !send->wire_copy;
}

/* Never chained and always signalled: mlx4 and mlx5 need both for QP1. */
static int post_slot(struct mad_qp *qp, struct mad_slot *slot, struct ib_ah *ah)
{
	const struct mad_send *send = slot->send;
	u32 lkey = qp->port->pd->local_dma_lkey;
	struct ib_sge sges[2] = { { slot->dma, send->length, lkey } };
	struct ib_ud_wr wr = {
		.wr.wr_cqe = &slot->cqe,
		.wr.sg_list = sges,
		.wr.num_sge = 1,
		.wr.opcode = IB_WR_SEND,
		.wr.send_flags = IB_SEND_SIGNALED,
		.ah = ah,
		.remote_qpn = mad_send_qpn(send),
		.remote_qkey = mad_send_qkey(send),
		.pkey_index = mad_send_pkey_index(send),
		.port_num = send->egress_port ?: qp->port->num,
	};
	int ret;

	if (has_separate_header(send)) {
		sges[0].length = IB_MGMT_MAD_HDR;
		sges[1] = (struct ib_sge){ slot->dma + 2 * IB_MGMT_MAD_HDR,
					   send->length - IB_MGMT_MAD_HDR, lkey };
		/* To some hardware, a length of 0 means 2 GiB. */
		if (sges[1].length)
			wr.wr.num_sge++;
	}

	ret = ib_post_send(qp->ibqp, &wr.wr, NULL);
	if (ret)
		return ret;
	list_move_tail(&slot->link, &qp->sq.posted);
	mad_address_put(slot->address);
	slot->address = mad_address_get(send->address);
	return 0;
}

static void unmap_slot(struct mad_qp *qp, struct mad_slot *slot)
{
	ib_dma_unmap_single(qp->port->device, slot->dma, slot->mapped, DMA_TO_DEVICE);
}

static void finish_slot(struct mad_qp *qp, struct mad_slot *slot, enum ib_wc_status status,
			u32 vendor_err)
{
	unmap_slot(qp, slot);
	mad_address_put(slot->address);
	slot->address = NULL;
	list_move(&slot->link, &qp->sq.free);
	mad_txn_packet_done(slot->send, status, vendor_err);
}

static bool has_room(const struct mad_qp *qp)
{
	/* A broken QP takes everything, in order to fail it. */
	return (qp->state == MAD_QP_RUNNING && !list_empty(&qp->sq.free)) ||
	       qp->state == MAD_QP_BROKEN;
}

/* True if a new packet need not wait. */
bool mad_send_queue_takes_now(const struct mad_qp *qp)
{
	return has_room(qp) && list_empty(&qp->sq.turns);
}

/* Hands the next packet of @send to the hardware. */
int mad_send_queue_transmit(struct mad_qp *qp, struct mad_send *send, struct ib_ah *ah)
{
	void *packet = mad_send_packet(send, send->window.next);
	struct ib_device *device = qp->port->device;
	struct mad_slot *slot;
	int ret;

	lockdep_assert_held(&qp->lock);

	if (unlikely(qp->state == MAD_QP_BROKEN))
		return -EIO;

	slot = list_first_entry(&qp->sq.free, struct mad_slot, link);
	slot->send = send;
	slot->mapped = send->length;
	if (has_separate_header(send)) {
		packet -= IB_MGMT_MAD_HDR;
		slot->mapped += IB_MGMT_MAD_HDR;
	}
	slot->dma = ib_dma_map_single(device, packet, slot->mapped, DMA_TO_DEVICE);
	if (ib_dma_mapping_error(device, slot->dma))
		return -ENOMEM;

	ret = post_slot(qp, slot, ah);
	if (ret) {
		unmap_slot(qp, slot);
		return ret;
	}
	mad_tally_send(send, MAD_EVENT_SENT);
	mad_trace(transmit, qp, packet, send->window.next);
	if (mad_tapped())
		mad_tap_sent(send, mad_send_packet(send, send->window.next));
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
	while (!list_empty(&qp->sq.turns) && has_room(qp)) {
		agent = list_first_entry(&qp->sq.turns, struct mad_agent, turn);
		send = list_first_entry(&agent->backlog, struct mad_send, link);
		list_rotate_left(&qp->sq.turns);
		list_rotate_left(&agent->backlog);

		if (mad_send_queue_transmit(qp, send, mad_send_ah(send)))
			mad_txn_refused(send);
		else
			mad_txn_advance(send);
	}
	qp->sq.running = false;
}

static void send_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct mad_slot *slot = container_of(wc->wr_cqe, struct mad_slot, cqe);
	struct mad_qp *qp = cq->cq_context;

	spin_lock_irq(&qp->lock);
	switch (wc->status) {
	case IB_WC_SUCCESS:
		qp->sq.last_progress = mad_timers_now(&qp->timers);
		finish_slot(qp, slot, IB_WC_SUCCESS, 0);
		mad_send_queue_run(qp);
		break;
	case IB_WC_WR_FLUSH_ERR:
		mad_qp_fault(qp, 0);
		list_move_tail(&slot->link, &qp->sq.flushed);
		break;
	default:
		mad_count_send(slot->send, MAD_EVENT_SEND_ERROR);
		mad_qp_fault(qp, MAD_FAULT_SEND);
		finish_slot(qp, slot, wc->status, wc->vendor_err);
	}
	spin_unlock_irq(&qp->lock);
}

/* After a fault: posts the flushed packets again or fails them, then goes on. */
void mad_send_queue_resume(struct mad_qp *qp, bool repost)
{
	struct mad_slot *slot, *next;

	lockdep_assert_held(&qp->lock);

	list_for_each_entry_safe(slot, next, &qp->sq.flushed, link) {
		if (repost && slot->send->state != MAD_SEND_ENDED) {
			if (!post_slot(qp, slot, mad_send_ah(slot->send)))
				continue;
			mad_txn_refused(slot->send);
		}
		finish_slot(qp, slot, IB_WC_WR_FLUSH_ERR, 0);
	}
	mad_send_queue_run(qp);
}

/* The QP has been destroyed, so what it held will never complete. */
void mad_send_queue_release(struct mad_qp *qp)
{
	spin_lock_irq(&qp->lock);
	list_splice_tail_init(&qp->sq.posted, &qp->sq.flushed);
	mad_send_queue_resume(qp, false);
	spin_unlock_irq(&qp->lock);
}

int mad_send_queue_init(struct mad_send_queue *sq)
{
	int i;

	INIT_LIST_HEAD(&sq->free);
	INIT_LIST_HEAD(&sq->posted);
	INIT_LIST_HEAD(&sq->flushed);
	INIT_LIST_HEAD(&sq->turns);

	sq->slots = kvcalloc(mad_send_queue_size, sizeof(*sq->slots), GFP_KERNEL);
	if (!sq->slots)
		return -ENOMEM;
	for (i = 0; i < mad_send_queue_size; i++) {
		sq->slots[i].cqe.done = send_done;
		list_add_tail(&sq->slots[i].link, &sq->free);
	}
	return 0;
}

void mad_send_queue_free(struct mad_send_queue *sq)
{
	kvfree(sq->slots);
}
