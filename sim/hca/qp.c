// SPDX-License-Identifier: GPL-2.0-only
/* Queue pairs: their numbers, their states, and what both work queues share. */

#include "hca.h"

#define LATE_FLUSH_MS	20

/* Where the device keeps the QP with this number, if it can have one. */
static struct madsim_qp **qp_slot(struct madsim_dev *dev, u32 port, u32 qpn)
{
	lockdep_assert_held(&dev->lock);

	if (qpn < MADSIM_FIRST_UD_QPN)
		return madsim_port(dev, port) ? &to_hca(dev)->special[port][qpn] : NULL;
	qpn -= MADSIM_FIRST_UD_QPN;
	return qpn < MADSIM_MAX_UD_QPS ? &to_hca(dev)->ud_qps[qpn] : NULL;
}

struct madsim_qp *madsim_find_qp(struct madsim_dev *dev, u32 port, u32 qpn)
{
	struct madsim_qp **slot = madsim_is_hca(dev) ? qp_slot(dev, port, qpn) : NULL;

	return slot && *slot && (*slot)->port == port ? *slot : NULL;
}

void madsim_each_qp(struct madsim_dev *dev, void (*act)(struct madsim_qp *qp))
{
	u32 port, n;

	rdma_for_each_port(dev->ibdev, port)
		for (n = 0; n < MADSIM_FIRST_UD_QPN; n++)
			if (to_hca(dev)->special[port][n])
				act(to_hca(dev)->special[port][n]);
	for (n = 0; n < MADSIM_MAX_UD_QPS; n++)
		if (to_hca(dev)->ud_qps[n])
			act(to_hca(dev)->ud_qps[n]);
}

static void flush_late(struct work_struct *work)
{
	struct madsim_qp *qp = container_of(work, struct madsim_qp, flush_work.work);

	guard(irq_lock)(&madsim_qp_dev(qp)->lock);
	madsim_flush_recvs(qp);
}

static void enter_error_state(struct madsim_qp *qp)
{
	qp->state = IB_QPS_ERR;
	if (madsim_qp_dev(qp)->config.no_reset)
		queue_delayed_work(system_dfl_wq, &qp->flush_work, msecs_to_jiffies(LATE_FLUSH_MS));
	else
		madsim_flush_recvs(qp);
	if (!madsim_qp_has_hidden_sq(qp))
		madsim_flush_sends(qp);
}

static void follow_with_link(struct madsim_qp *qp, enum ib_qp_state next)
{
	struct madsim_dev *dev = madsim_qp_dev(qp);

	if (dev->config.qp0_owns_link && qp->ibqp.qp_type == IB_QPT_SMI &&
	    (next == IB_QPS_RTR || next == IB_QPS_RESET || next == IB_QPS_ERR))
		madsim_hca_set_link(dev, qp->port, next == IB_QPS_RTR);
}

static void raise_fatal_event(struct irq_work *work)
{
	struct ib_qp *ibqp = &container_of(work, struct madsim_qp, fatal_event)->ibqp;
	struct ib_event event = {
		.device = ibqp->device,
		.element.qp = ibqp,
		.event = IB_EVENT_QP_FATAL,
	};

	if (ibqp->event_handler)
		ibqp->event_handler(&event, ibqp->qp_context);
}

int madsim_hca_break_qp(struct madsim_dev *dev, u32 port, u32 qpn)
{
	struct madsim_qp *qp = madsim_find_qp(dev, port, qpn);

	if (!qp)
		return -ENOENT;

	enter_error_state(qp);
	irq_work_queue(&qp->fatal_event);
	return 0;
}

/* Forget every work request of a queue, without a completion. */
static void discard_ring(struct ib_cq *cq, struct madsim_ring *ring, u32 *live_count)
{
	madsim_purge_cq(cq, ring);
	*live_count -= ring->posted - ring->completed;
	ring->completed = ring->posted;
	ring->polled = ring->posted;
}

static void discard_recvs(struct madsim_qp *qp)
{
	discard_ring(qp->ibqp.recv_cq, &qp->rq, &madsim_qp_dev(qp)->counts.recvs);
}

/* The QP takes no more posts. On return the device has left its buffers alone. */
static void discard_sends(struct madsim_qp *qp)
{
	struct madsim_dev *dev = madsim_qp_dev(qp);

	cancel_work_sync(&qp->send_work);

	guard(irq_lock)(&dev->lock);
	discard_ring(qp->ibqp.send_cq, &qp->sq, &dev->counts.sends);
	qp->sent = qp->sq.posted;
	qp->doorbell_rung = false;
}

static bool attributes_are_valid(struct madsim_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	struct madsim_dev *dev = madsim_qp_dev(qp);

	if ((mask & IB_QP_PORT) && !madsim_port(dev, attr->port_num))
		return false;
	return !(mask & IB_QP_PKEY_INDEX) || attr->pkey_index < dev->config.nr_pkeys;
}

static int change_qp(struct madsim_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	enum ib_qp_state next = mask & IB_QP_STATE ? attr->qp_state : qp->state;
	enum ib_qp_state believed = mask & IB_QP_CUR_STATE ? attr->cur_qp_state : qp->state;
	struct madsim_dev *dev = madsim_qp_dev(qp);

	if (dev->vanished)
		return -EIO;
	/* Not a violation: an error can change the state under any caller. */
	if (believed != qp->state)
		return -EINVAL;
	if (next > IB_QPS_ERR || next == IB_QPS_SQD || !attributes_are_valid(qp, attr, mask) ||
	    !ib_modify_qp_is_ok(believed, next, qp->ibqp.qp_type, mask))
		return -EINVAL;

	if (next == IB_QPS_RESET && dev->config.bad_reset)
		return madsim_violation(dev, -EINVAL, "reset of a QP that would keep its state");

	if (mask & IB_QP_PORT)
		qp->port = attr->port_num;
	if (mask & IB_QP_PKEY_INDEX)
		qp->pkey_index = attr->pkey_index;
	if (mask & IB_QP_QKEY)
		qp->qkey = attr->qkey;

	follow_with_link(qp, next);
	qp->state = next;
	if (next == IB_QPS_ERR || (next == IB_QPS_RESET && dev->config.no_reset))
		enter_error_state(qp);
	else if (next == IB_QPS_RESET)
		discard_recvs(qp);
	return 0;
}

static int madsim_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			    struct ib_udata *udata)
{
	struct madsim_dev *dev = to_madsim_dev(ibqp->device);
	struct madsim_qp *qp = to_madsim_qp(ibqp);
	unsigned long flags;
	int ret;

	/* On hardware this is a firmware command. */
	might_sleep();

	spin_lock_irqsave(&dev->lock, flags);
	ret = madsim_verb_error_locked(dev, MADSIM_MODIFY_QP) ?: change_qp(qp, attr, mask);
	spin_unlock_irqrestore(&dev->lock, flags);

	if (!ret && (mask & IB_QP_STATE) && attr->qp_state == IB_QPS_RESET &&
	    !madsim_qp_has_hidden_sq(qp) && !dev->config.no_reset)
		discard_sends(qp);
	return ret;
}

static int madsim_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			   struct ib_qp_init_attr *init)
{
	struct madsim_qp *qp = to_madsim_qp(ibqp);

	might_sleep();

	guard(irq_lock)(&madsim_qp_dev(qp)->lock);
	*attr = (struct ib_qp_attr) {
		.qp_state = qp->state,
		.cur_qp_state = qp->state,
		.qkey = qp->qkey,
		.pkey_index = qp->pkey_index,
		.port_num = qp->port,
		.cap = qp->cap,
	};
	*init = (struct ib_qp_init_attr) {
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.cap = qp->cap,
		.sq_sig_type = qp->signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.qp_type = ibqp->qp_type,
		.port_num = qp->port,
	};
	if (madsim_qp_has_hidden_sq(qp))
		attr->cap.max_send_wr = 0;
	return 0;
}

static int check_qp_request(struct madsim_dev *dev, const struct ib_qp_init_attr *init)
{
	const struct ib_qp_cap *cap = &init->cap;
	u32 port = init->port_num;

	if (init->create_flags || init->srq)
		return -EOPNOTSUPP;
	if (!cap->max_send_wr || !cap->max_recv_wr || cap->max_inline_data ||
	    max(cap->max_send_wr, cap->max_recv_wr) > dev->config.max_qp_wr ||
	    max(cap->max_send_sge, cap->max_recv_sge) > MADSIM_MAX_SGE)
		return -EINVAL;

	switch (init->qp_type) {
	case IB_QPT_SMI:
		return madsim_port(dev, port) && rdma_cap_ib_smi(dev->ibdev, port) ? 0 : -EINVAL;
	case IB_QPT_GSI:
		return madsim_port(dev, port) && rdma_cap_ib_cm(dev->ibdev, port) ? 0 : -EINVAL;
	case IB_QPT_UD:
		return 0;
	default:
		return -EOPNOTSUPP;
	}
}

static int publish_qp(struct madsim_qp *qp)
{
	struct madsim_dev *dev = madsim_qp_dev(qp);
	struct madsim_qp **slot;
	u32 qpn;

	guard(irq_lock)(&dev->lock);
	if (dev->vanished)
		return -EIO;
	if (madsim_qp_is_special(qp)) {
		qpn = qp->ibqp.qp_type == IB_QPT_GSI;
		slot = qp_slot(dev, qp->port, qpn);
		if (*slot)
			return -EBUSY;
		if (dev->config.create_once && to_hca(dev)->had_special[qp->port][qpn])
			return -EINVAL;
		to_hca(dev)->had_special[qp->port][qpn] = true;
	} else {
		for (qpn = MADSIM_FIRST_UD_QPN; (slot = qp_slot(dev, 0, qpn)) && *slot; qpn++)
			;
		if (!slot)
			return -ENOMEM;
	}

	qp->ibqp.qp_num = qpn;
	*slot = qp;
	dev->counts.qps++;
	return 0;
}

static int madsim_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init,
			    struct ib_udata *udata)
{
	struct madsim_dev *dev = to_madsim_dev(ibqp->device);
	struct madsim_qp *qp = to_madsim_qp(ibqp);
	int ret;

	ret = check_qp_request(dev, init) ?: madsim_verb_error(dev, MADSIM_CREATE_QP);
	if (ret)
		return ret;

	qp->cap = init->cap;
	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	qp->state = IB_QPS_RESET;
	qp->port = init->port_num;
	qp->sq.depth = init->cap.max_send_wr;
	qp->rq.depth = init->cap.max_recv_wr;
	qp->sq.mask = roundup_pow_of_two(qp->sq.depth) - 1;
	qp->rq.mask = roundup_pow_of_two(qp->rq.depth) - 1;
	INIT_WORK(&qp->send_work, madsim_send_work);
	init_irq_work(&qp->fatal_event, raise_fatal_event);
	INIT_DELAYED_WORK(&qp->flush_work, flush_late);
	qp->hidden_qp = (struct ib_qp){ .device = ibqp->device, .qp_num = 1 };

	qp->sends = kvcalloc(qp->sq.mask + 1, sizeof(*qp->sends), GFP_KERNEL);
	qp->recvs = kvcalloc(qp->rq.mask + 1, sizeof(*qp->recvs), GFP_KERNEL);
	ret = qp->sends && qp->recvs ? publish_qp(qp) : -ENOMEM;
	if (ret) {
		kvfree(qp->sends);
		kvfree(qp->recvs);
	}
	return ret;
}

static int madsim_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct madsim_dev *dev = to_madsim_dev(ibqp->device);
	struct madsim_qp *qp = to_madsim_qp(ibqp);
	int ret = madsim_verb_error(dev, MADSIM_DESTROY_QP);

	if (ret)
		return ret;

	/* Once unpublished, neither a packet nor the peer can find the QP. */
	scoped_guard(irq_lock, &dev->lock) {
		*qp_slot(dev, qp->port, ibqp->qp_num) = NULL;
		madsim_detach_all(qp);
		follow_with_link(qp, IB_QPS_RESET);
		qp->state = IB_QPS_RESET;
		discard_recvs(qp);
		dev->counts.qps--;
	}
	discard_sends(qp);
	irq_work_sync(&qp->fatal_event);
	cancel_delayed_work_sync(&qp->flush_work);

	kvfree(qp->sends);
	kvfree(qp->recvs);
	return 0;
}

#if !COMPAT_CORE_ALLOCATES_QP
static struct ib_qp *madsim_alloc_qp(struct ib_pd *pd, struct ib_qp_init_attr *init,
				     struct ib_udata *udata)
{
	struct madsim_qp *qp = kzalloc(sizeof(*qp), GFP_KERNEL);
	int ret;

	if (!qp)
		return ERR_PTR(-ENOMEM);
	qp->ibqp.device = pd->device;
	qp->ibqp.qp_type = init->qp_type;
	qp->ibqp.send_cq = init->send_cq;
	qp->ibqp.recv_cq = init->recv_cq;
	ret = madsim_create_qp(&qp->ibqp, init, udata);
	if (!ret)
		return &qp->ibqp;
	kfree(qp);
	return ERR_PTR(ret);
}

static int madsim_free_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	int ret = madsim_destroy_qp(ibqp, udata);

	if (!ret)
		kfree(to_madsim_qp(ibqp));
	return ret;
}
#endif

const struct ib_device_ops madsim_qp_ops = {
#if COMPAT_CORE_ALLOCATES_QP
	INIT_RDMA_OBJ_SIZE(ib_qp, madsim_qp, ibqp),
	.create_qp = madsim_create_qp,
	.destroy_qp = madsim_destroy_qp,
#else
	.create_qp = madsim_alloc_qp,
	.destroy_qp = madsim_free_qp,
#endif
	.modify_qp = madsim_modify_qp,
	.post_recv = madsim_post_recv,
	.post_send = madsim_post_send,
	.query_qp = madsim_query_qp,
};
