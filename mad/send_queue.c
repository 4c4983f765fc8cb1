// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "mad/agent.h"
#include "mad/limits.h"
#include "mad/transaction.h"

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

static void run(struct mad_qp *qp, bool after_completions)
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

		if (qp->state == MAD_QP_BROKEN || mad_send_queue_transmit(qp, send, after_completions))
			mad_txn_refused(send);
		else
			mad_txn_advance(send);
	}
	qp->sq.running = false;
}

/* Moves packets from the backlogs to the hardware while it has room. */
void mad_send_queue_run(struct mad_qp *qp)
{
	run(qp, false);
}

static void fail_slot(struct mad_qp *qp, struct mad_slot *slot, enum ib_wc_status status,
		      u32 vendor_err)
{
	struct mad_send *send = slot->send;

	mad_slot_free(qp, slot);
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

/* For the poller. Handles the sends among these completions, and returns their number. */
unsigned int mad_send_queue_complete(struct mad_qp *qp, const struct ib_wc *wc,
				     const struct ib_wc *end)
{
	unsigned int count = 0;
	struct mad_slot *slot;
	struct mad_send *send;
	u64 now;

	while (!(wc->wr_id & MAD_WR_ID_SEND))
		if (++wc == end)
			return 0;

	spin_lock_irq(&qp->lock);
	qp->poller.dispatching = true;
	now = mad_timers_now(&qp->timers);
	for (; wc < end; wc++) {
		if (!(wc->wr_id & MAD_WR_ID_SEND))
			continue;
		count++;
		slot = (void *)(unsigned long)(wc->wr_id - MAD_WR_ID_SEND);
		trace_ib_mad_send_done_agent(mad_send_agent(slot->send));
		trace_ib_mad_send_done_handler(slot->send, wc);
		if (unlikely(wc->status != IB_WC_SUCCESS)) {
			complete_with_error(qp, slot, wc);
			continue;
		}
		send = slot->send;
		mad_slot_free(qp, slot);
		qp->sq.last_progress = now;
		mad_txn_packet_sent(qp, send, now);
	}
	qp->sq.posted -= count;
	run(qp, true);
	qp->poller.dispatching = false;
	spin_unlock_irq(&qp->lock);
	return count;
}

/* What was cancelled in the hardware is to leave too: see mad_txn_cancel(). */
static bool is_to_leave(const struct mad_send *send)
{
	return send->state != MAD_SEND_ENDED ||
	       (send->status == IB_WC_WR_FLUSH_ERR && !mad_is_read(mad_send_hdr(send)));
}

/* After a fault: posts the flushed packets again or fails them, then goes on. */
void mad_send_queue_resume(struct mad_qp *qp, bool repost)
{
	struct mad_link *link;
	struct mad_slot *slot;

	lockdep_assert_held(&qp->lock);

	while ((link = mad_fifo_take(&qp->sq.flushed))) {
		slot = container_of(link, struct mad_slot, link);
		if (repost && is_to_leave(slot->send)) {
			trace_ib_mad_error_handler(slot->send);
			mad_slot_drop_address(slot);
			if (!mad_slot_post(qp, slot, slot->send))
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
