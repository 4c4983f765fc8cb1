// SPDX-License-Identifier: GPL-2.0-only
/*
 * Send queues. A post copies the address and only notes where the payload is.
 * The QP's work item reads that later, as hardware does, so a client that lets
 * go of a buffer too early is found out.
 */

#include <rdma/opa_smi.h>

#include "hca.h"

/* Packets sent in a row before the device's other QPs get a turn. */
#define SEND_BUDGET	64

static struct madsim_send_wqe *send_at(struct madsim_qp *qp, u32 position)
{
	return &qp->sends[madsim_ring_slot(&qp->sq, position)];
}

void madsim_ring_doorbell(struct madsim_qp *qp)
{
	if (qp->doorbell_rung)
		return;
	qp->doorbell_rung = true;
	queue_work(to_hca(madsim_qp_dev(qp))->wq, &qp->send_work);
}

/* While this holds, the send mode does not keep a flush from its owner. */
static bool is_shut_down(const struct madsim_qp *qp)
{
	return to_hca(madsim_qp_dev(qp))->state == MADSIM_UNPLUGGED ||
	       (qp->state == IB_QPS_ERR && !madsim_qp_has_hidden_sq(qp));
}

void madsim_flush_sends(struct madsim_qp *qp)
{
	u32 position;

	lockdep_assert_held(&madsim_qp_dev(qp)->lock);

	for (position = qp->sent; position != qp->sq.posted; position++)
		send_at(qp, position)->status = IB_WC_WR_FLUSH_ERR;
	madsim_ring_doorbell(qp);
}

static bool is_signaled(const struct madsim_qp *qp, const struct ib_send_wr *wr)
{
	return qp->signal_all || (wr->send_flags & IB_SEND_SIGNALED);
}

/* What is wrong with a work request, if anything. */
static const char *send_fault(const struct madsim_qp *qp, const struct ib_send_wr *wr)
{
	if (qp->state < IB_QPS_RTS)
		return "send on a QP that is not ready to send";
	if (wr->opcode != IB_WR_SEND || !ud_wr(wr)->ah)
		return "work request that is not a send with an AH (C154)";
	if (!READ_ONCE(to_madsim_ah(ud_wr(wr)->ah)->alive))
		return "send with a destroyed AH (C50)";
	if (ud_wr(wr)->ah->pd != qp->ibqp.pd)
		return "send with an AH of another protection domain (C21)";
	if (wr->send_flags & IB_SEND_INLINE)
		return "inline send on a QP without room for it";
	if (madsim_qp_is_special(qp) && !is_signaled(qp, wr))
		return "send on QP0 or QP1 that asks for no completion (C140)";
	if (madsim_qp_dev(qp)->config.two_sges && wr->num_sge != 2)
		return "send that is not in two SGEs";
	if (qp->ibqp.qp_type == IB_QPT_GSI && wr->next)
		return "chain of sends on QP1 (C156)";
	return NULL;
}

static u32 source_lid(const struct madsim_qp *qp, const struct ib_port_attr *port,
		      const struct madsim_ah *ah)
{
	u32 dlid = ah->dlid;

	if (qp->ibqp.qp_type == IB_QPT_SMI &&
	    (dlid == MADSIM_PERMISSIVE_LID || dlid == be32_to_cpu(OPA_LID_PERMISSIVE)))
		return dlid;
	return port->lid | (ah->path_bits & (BIT(port->lmc) - 1));
}

static void address_packet(const struct madsim_qp *qp, const struct ib_ud_wr *wr,
			   struct madsim_packet *packet)
{
	const struct madsim_dev *dev = madsim_qp_dev(qp);
	const struct madsim_ah *ah = to_madsim_ah(wr->ah);
	const struct madsim_port *port = &dev->ports[qp->port];
	enum ib_qp_type type = qp->ibqp.qp_type;

	/* The fields that are left out have been zero since the QP was created. */
	packet->port = dev->config.is_switch && type == IB_QPT_SMI ? wr->port_num : qp->port;
	packet->slid = source_lid(qp, &port->attr, ah);
	packet->dlid = ah->dlid;
	packet->src_qpn = qp->ibqp.qp_num;
	packet->dest_qpn = wr->remote_qpn & IB_QPN_MASK;
	/* C157 */
	packet->qkey = wr->remote_qkey & IB_QP_SET_QKEY ? qp->qkey : wr->remote_qkey;
	packet->pkey_index = type == IB_QPT_GSI ? wr->pkey_index : qp->pkey_index;
	packet->sl = rdma_ah_get_sl(&ah->attr);
	if (packet->has_grh || rdma_ah_get_ah_flags(&ah->attr) & IB_AH_GRH) {
		packet->has_grh = rdma_ah_get_ah_flags(&ah->attr) & IB_AH_GRH;
		packet->grh = ah->grh;
		packet->network_type = ah->network_type;
	}

	/* Users of umad choose any index. Past the table, no port accepts the key. */
	packet->pkey = packet->pkey_index < dev->config.nr_pkeys ?
		       port->pkeys[packet->pkey_index] : 0;
}

static int post_one_send(struct madsim_qp *qp, const struct ib_send_wr *wr)
{
	struct madsim_send_wqe *send = send_at(qp, qp->sq.posted);
	struct madsim_dev *dev = madsim_qp_dev(qp);
	const char *fault = send_fault(qp, wr);
	int ret;

	if (fault)
		return madsim_violation(dev, -EINVAL, fault);
	if (madsim_ring_is_full(&qp->sq))
		return madsim_violation(dev, -ENOMEM, "send queue overrun (C140)");
	if (qp->refusals) {
		qp->refusals--;
		return qp->refusal_error;
	}

	ret = madsim_verb_error_locked(dev, MADSIM_POST_SEND) ?:
	      madsim_fill_wqe(dev, &send->wqe, wr->sg_list, wr->num_sge, qp->cap.max_send_sge);
	if (ret)
		return ret;
	send->wqe.wr_id = wr->wr_id;
	send->signaled = is_signaled(qp, wr);
	send->status = qp->state == IB_QPS_SQE || qp->hidden_sq_stopped || is_shut_down(qp) ?
		       IB_WC_WR_FLUSH_ERR : IB_WC_SUCCESS;
	address_packet(qp, ud_wr(wr), &send->packet);

	qp->sq.posted++;
	dev->counts.sends++;
	if (qp->unnoticed_posts && !is_shut_down(qp))
		qp->unnoticed_posts--;
	else
		madsim_ring_doorbell(qp);
	return 0;
}

int madsim_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		     const struct ib_send_wr **bad_wr)
{
	int ret;

	guard(irq_lock)(&to_madsim_dev(ibqp->device)->lock);
	for (; wr; wr = wr->next) {
		ret = post_one_send(to_madsim_qp(ibqp), wr);
		if (ret) {
			*bad_wr = wr;
			return ret;
		}
	}
	return 0;
}

static noinline void gather(struct madsim_dev *dev, const struct ib_sge *sge, u32 left)
{
	u8 *to = to_hca(dev)->payload;
	u32 part;

	for (; left; left -= part, sge++) {
		part = min(left, sge->length);
		memcpy(to, madsim_buffer(dev, sge->addr), part);
		to += part;
	}
}

static enum ib_wc_status transmit(struct madsim_dev *dev, struct madsim_send_wqe *send)
{
	struct madsim_packet *packet = &send->packet;
	const struct ib_sge *sge = send->wqe.sge;
	u32 wanted;

	if (send->wqe.length > MADSIM_MAX_PAYLOAD)
		return IB_WC_LOC_LEN_ERR;

	packet->len = send->wqe.length;
	wanted = min(packet->len, dev->config.snap_len);
	if (wanted && wanted <= sge->length)
		memcpy(to_hca(dev)->payload, madsim_buffer(dev, sge->addr), wanted);
	else
		gather(dev, sge, wanted);
	packet->data = to_hca(dev)->payload;
	return dev->ops->transmit(dev->peer, packet);
}

/* Drops the device's lock meanwhile. The slot stays ours until it completes. */
static void send_next(struct madsim_qp *qp)
{
	struct madsim_send_wqe *send = send_at(qp, qp->sent++);
	struct madsim_dev *dev = madsim_qp_dev(qp);

	if (send->status != IB_WC_SUCCESS)
		return;

	dev->counts.transmitted++;
	spin_unlock_irq(&dev->lock);
	send->status = transmit(dev, send);
	spin_lock_irq(&dev->lock);

	if (likely(send->status == IB_WC_SUCCESS))
		return;
	if (madsim_qp_has_hidden_sq(qp))
		qp->hidden_sq_stopped = true;
	else if (qp->state == IB_QPS_RTS)
		qp->state = IB_QPS_SQE;
	madsim_flush_sends(qp);
}

static void complete_sent(struct madsim_qp *qp)
{
	if (madsim_qp_dev(qp)->stalled || (qp->send_mode != MADSIM_SEND_RUN && !is_shut_down(qp)))
		return;

	while (qp->sq.completed != qp->sent) {
		const struct madsim_send_wqe *send = send_at(qp, qp->sq.completed++);
		struct ib_wc *wc;

		madsim_qp_dev(qp)->counts.sends--;
		if (!send->signaled && send->status == IB_WC_SUCCESS)
			continue;
		wc = madsim_complete(qp->ibqp.send_cq, &qp->sq);
		if (!wc)
			continue;
		*wc = (struct ib_wc) {
			.wr_id = send->wqe.wr_id,
			.status = send->status,
			.opcode = IB_WC_SEND,
			.qp = &qp->ibqp,
		};
	}
}

static bool can_send(const struct madsim_qp *qp)
{
	return qp->sent != qp->sq.posted && !madsim_qp_dev(qp)->stalled &&
	       (qp->send_mode != MADSIM_SEND_STALL || is_shut_down(qp));
}

/* Drops the device's lock meanwhile. Returns true if there is more to do. */
static bool send_batch(struct madsim_qp *qp)
{
	struct madsim_dev *dev = madsim_qp_dev(qp);
	unsigned int budget = SEND_BUDGET;
	bool more;

	if (to_hca(dev)->sending)
		return true;
	to_hca(dev)->sending = true;
	for (;;) {
		complete_sent(qp);
		more = can_send(qp);
		if (!more || !budget--)
			break;
		send_next(qp);
	}
	to_hca(dev)->sending = false;
	return more;
}

void madsim_send_work(struct work_struct *work)
{
	struct madsim_qp *qp = container_of(work, struct madsim_qp, send_work);
	struct madsim_dev *dev = madsim_qp_dev(qp);
	bool more;

	spin_lock_irq(&dev->lock);
	more = send_batch(qp);
	qp->doorbell_rung = false;
	if (more)
		madsim_ring_doorbell(qp);
	spin_unlock_irq(&dev->lock);

	if (!more && dev->ops->sent_all)
		dev->ops->sent_all(dev->peer);
}

void madsim_send_now(struct madsim_dev *dev, u32 port, u32 qpn)
{
	struct madsim_qp *qp;
	bool sent_all;

	spin_lock_irq(&dev->lock);
	qp = madsim_find_qp(dev, port, qpn);
	sent_all = qp && can_send(qp) && !send_batch(qp);
	spin_unlock_irq(&dev->lock);

	if (sent_all && dev->ops->sent_all)
		dev->ops->sent_all(dev->peer);
}
EXPORT_SYMBOL_GPL(madsim_send_now);

int madsim_hca_set_send_mode(struct madsim_dev *dev, u32 port, u32 qpn, enum madsim_send_mode mode)
{
	struct madsim_qp *qp = madsim_find_qp(dev, port, qpn);

	if (!qp)
		return -ENOENT;

	qp->send_mode = mode;
	madsim_ring_doorbell(qp);
	return 0;
}

int madsim_overlook_posts(struct madsim_dev *dev, u32 port, u32 qpn, u32 count)
{
	struct madsim_qp *qp;

	guard(irq_lock)(&dev->lock);
	qp = madsim_find_qp(dev, port, qpn);
	if (!qp)
		return -ENOENT;

	qp->unnoticed_posts = count;
	return 0;
}
EXPORT_SYMBOL_GPL(madsim_overlook_posts);

int madsim_refuse_sends(struct madsim_dev *dev, u32 port, u32 qpn, u32 count, int error)
{
	struct madsim_qp *qp;

	guard(irq_lock)(&dev->lock);
	qp = madsim_find_qp(dev, port, qpn);
	if (!qp)
		return -ENOENT;

	qp->refusals = count;
	qp->refusal_error = error;
	return 0;
}
EXPORT_SYMBOL_GPL(madsim_refuse_sends);
