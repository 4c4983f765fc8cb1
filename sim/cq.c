// SPDX-License-Identifier: GPL-2.0-only
/* Completion queues. */

#include "hca.h"

static struct madsim_cqe *nth_entry(struct madsim_cq *cq, u32 n)
{
	return &cq->entries[(cq->first + n) % cq->ibcq.cqe];
}

/* Report the work request that @ring has just counted as completed. */
void madsim_complete(struct ib_cq *ibcq, struct madsim_ring *ring, const struct ib_wc *wc)
{
	struct madsim_dev *dev = to_madsim_dev(ibcq->device);
	struct madsim_cq *cq = to_madsim_cq(ibcq);
	struct madsim_cqe *entry;

	lockdep_assert_held(&dev->lock);

	if (cq->count == ibcq->cqe) {
		madsim_violation(dev, 0, "completion queue overrun");
		return;
	}

	entry = nth_entry(cq, cq->count++);
	entry->wc = *wc;
	entry->ring = ring;
	entry->ring_polled = ring->completed;
	if (cq->armed) {
		cq->armed = false;
		irq_work_queue(&cq->interrupt);
	}
}

/* Resetting or destroying a QP takes back its completions, as drivers do. */
void madsim_purge_cq(struct ib_cq *ibcq, const struct madsim_ring *ring)
{
	struct madsim_cq *cq = to_madsim_cq(ibcq);
	u32 kept = 0;
	u32 n;

	lockdep_assert_held(&to_madsim_dev(ibcq->device)->lock);

	for (n = 0; n < cq->count; n++)
		if (nth_entry(cq, n)->ring != ring)
			*nth_entry(cq, kept++) = *nth_entry(cq, n);
	cq->count = kept;
}

static int madsim_poll_cq(struct ib_cq *ibcq, int budget, struct ib_wc *wc)
{
	struct madsim_cq *cq = to_madsim_cq(ibcq);
	int polled;

	guard(irq_lock)(&to_madsim_dev(ibcq->device)->lock);
	for (polled = 0; polled < budget && cq->count; polled++) {
		const struct madsim_cqe *entry = nth_entry(cq, 0);

		wc[polled] = entry->wc;
		entry->ring->polled = entry->ring_polled;
		cq->first = (cq->first + 1) % ibcq->cqe;
		cq->count--;
	}
	return polled;
}

/* Only a later completion interrupts: those already waiting do not. */
static int madsim_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags)
{
	struct madsim_cq *cq = to_madsim_cq(ibcq);

	guard(irq_lock)(&to_madsim_dev(ibcq->device)->lock);
	cq->armed = true;
	return (flags & IB_CQ_REPORT_MISSED_EVENTS) && cq->count;
}

static void cq_interrupt(struct irq_work *work)
{
	struct ib_cq *ibcq = &container_of(work, struct madsim_cq, interrupt)->ibcq;

	if (ibcq->comp_handler)
		ibcq->comp_handler(ibcq, ibcq->cq_context);
}

static int madsim_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
			    struct compat_create_cq_user *user)
{
	struct madsim_dev *dev = to_madsim_dev(ibcq->device);
	struct madsim_cq *cq = to_madsim_cq(ibcq);

	if (attr->flags)
		return -EOPNOTSUPP;
	if (!attr->cqe || attr->cqe > MADSIM_MAX_CQE)
		return -EINVAL;

	cq->entries = kvmalloc_array(attr->cqe, sizeof(*cq->entries), GFP_KERNEL);
	if (!cq->entries)
		return -ENOMEM;

	ibcq->cqe = attr->cqe;
	init_irq_work(&cq->interrupt, cq_interrupt);
	madsim_count(dev, &dev->counts.cqs, 1);
	return 0;
}

static int madsim_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct madsim_dev *dev = to_madsim_dev(ibcq->device);
	struct madsim_cq *cq = to_madsim_cq(ibcq);

	irq_work_sync(&cq->interrupt);
	kvfree(cq->entries);
	madsim_count(dev, &dev->counts.cqs, -1);
	return 0;
}

const struct ib_device_ops madsim_cq_ops = {
	.create_cq = madsim_create_cq,
	.destroy_cq = madsim_destroy_cq,
	.poll_cq = madsim_poll_cq,
	.req_notify_cq = madsim_req_notify_cq,

	INIT_RDMA_OBJ_SIZE(ib_cq, madsim_cq, ibcq),
};
