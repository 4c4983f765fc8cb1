// SPDX-License-Identifier: GPL-2.0-only
/* Completion queues. */

#include "hca.h"

static struct madsim_cqe *nth_entry(struct madsim_cq *cq, u32 n)
{
	return &cq->entries[(cq->first + n) & cq->mask];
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
	u32 polled, n;

	guard(irq_lock)(&to_madsim_dev(ibcq->device)->lock);
	polled = min_t(u32, max(budget, 0), cq->count);
	for (n = 0; n < polled; n++) {
		const struct madsim_cqe *entry = nth_entry(cq, n);

		wc[n] = entry->wc;
		entry->ring->polled = entry->ring_polled;
	}
	cq->first += polled;
	cq->count -= polled;
	return polled;
}

/* Only a later completion interrupts: those already waiting do not. */
static int madsim_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags)
{
	struct madsim_dev *dev = to_madsim_dev(ibcq->device);
	struct madsim_cq *cq = to_madsim_cq(ibcq);
	bool empty = false;

	scoped_guard(irq_lock, &dev->lock) {
		cq->armed = true;
		empty = !cq->count;
	}
	if (empty && dev->ops->polled_all)
		dev->ops->polled_all(dev->peer);
	return (flags & IB_CQ_REPORT_MISSED_EVENTS) && !empty;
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
	int ret;

	if (attr->flags)
		return -EOPNOTSUPP;
	if (!attr->cqe || attr->cqe > MADSIM_MAX_CQE)
		return -EINVAL;
	ret = madsim_verb_error(dev, MADSIM_CREATE_CQ);
	if (ret)
		return ret;

	cq->mask = roundup_pow_of_two(attr->cqe) - 1;
	cq->entries = kvmalloc_array(cq->mask + 1, sizeof(*cq->entries), GFP_KERNEL);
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
