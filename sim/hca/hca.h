/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Inside the software HCA.
 *
 * The peer hears of sends from the device's ordered workqueue, and clients get completions
 * and QP events in hard interrupt context, through irq_work, as they would from hardware.
 */
#ifndef MADSIM_HCA_H
#define MADSIM_HCA_H

#include <linux/irq_work.h>
#include <linux/platform_device.h>
#include <linux/workqueue.h>

#include "adapter.h"

#define MADSIM_MAX_SGE		4
#define MADSIM_MAX_CQE		65536
#define MADSIM_MAX_UD_QPS	256
#define MADSIM_MAX_ATTACHMENTS	1024
#define MADSIM_LKEY		0x6d616473
#define MADSIM_FIRST_UD_QPN	2
/* As in hardware, a shift finds an entry of a queue. */
#define MADSIM_ENTRY_ALIGN	128

enum madsim_dev_state {
	MADSIM_CREATED,
	MADSIM_PLUGGING,
	MADSIM_PLUGGED,
	MADSIM_UNPLUGGED,
};

struct madsim_fault {
	u32 skip;
	u32 count;
	int error;
};

struct madsim_hca {
	struct ib_device ibdev;
	struct madsim_dev dev;
	struct platform_device *parent;
	struct device *dma_device;	/* a reference, with real_dma */
	struct iommu_domain *iommu;	/* if that translates for it */
	struct workqueue_struct *wq;
	u8 *payload;			/* of the packet that is being sent */
	struct madsim_trap_agent *trap_agent;

	/* Under dev.lock. */
	bool sending;			/* @payload is in use */
	enum madsim_dev_state state;
	struct madsim_qp *special[MADSIM_MAX_PORTS + 1][MADSIM_FIRST_UD_QPN];
	bool had_special[MADSIM_MAX_PORTS + 1][MADSIM_FIRST_UD_QPN];
	/* By port: bits of enum ib_event_type, kept while the device is registering. */
	unsigned long pending_events[MADSIM_MAX_PORTS + 1];
	struct madsim_qp *ud_qps[MADSIM_MAX_UD_QPS];
	struct list_head attachments;
	u32 nr_attachments;
	struct madsim_fault faults[MADSIM_NR_VERBS];
};

struct madsim_pd {
	struct ib_pd ibpd;
};

struct madsim_ah {
	struct ib_ah ibah;
	struct rdma_ah_attr attr;
	u32 dlid;
	u8 path_bits;
	struct ib_grh grh;
	enum rdma_network_type network_type;
	bool alive;
};

/* A work queue's slots are free again only once their completion is polled. */
struct madsim_ring {
	u32 depth;
	u32 mask;			/* the array is rounded up to a power of two */
	u32 posted;
	u32 completed;
	u32 polled;
};

struct madsim_wqe {
	u64 wr_id;
	u64 length;
	u32 num_sge;
	struct ib_sge sge[MADSIM_MAX_SGE];
};

struct madsim_send_wqe {
	struct madsim_wqe wqe;
	struct madsim_packet packet;	/* the address, copied at post (C50) */
	enum ib_wc_status status;	/* not SUCCESS before it is sent: flushed */
	bool signaled;
};

struct madsim_cqe {
	struct ib_wc wc;
	struct madsim_ring *ring;
	u32 ring_polled;		/* what polling this makes of ring->polled */
} __aligned(MADSIM_ENTRY_ALIGN);

struct madsim_cq {
	struct ib_cq ibcq;
	struct irq_work interrupt;
	struct madsim_cqe *entries;
	u32 mask;			/* as in a ring */
	u32 first;
	u32 count;
	bool armed;
};

struct madsim_qp {
	struct ib_qp ibqp;
	struct ib_qp_cap cap;
	bool signal_all;
	struct work_struct send_work;
	struct irq_work fatal_event;
	struct delayed_work flush_work;	/* with no_reset */
	struct ib_qp hidden_qp;		/* what the receives of QP1 name */

	enum ib_qp_state state;
	bool hidden_sq_stopped;		/* by a failed send, for good */
	u32 port;
	u32 qkey;
	u16 pkey_index;

	struct madsim_ring rq;
	struct madsim_wqe *recvs;

	/* sq.completed <= sent <= sq.posted; only @send_work moves the first two. */
	struct madsim_ring sq;
	u32 sent;
	bool doorbell_rung;		/* @send_work has yet to look at the queue */
	struct madsim_send_wqe *sends;

	enum madsim_send_mode send_mode;
	u32 unnoticed_posts;
	u32 refusals;
	int refusal_error;
};

#define to_hca(device)		container_of(device, struct madsim_hca, dev)
#define to_madsim_dev(device)	(&container_of(device, struct madsim_hca, ibdev)->dev)
#define to_madsim_ah(ah)	container_of(ah, struct madsim_ah, ibah)
#define to_madsim_cq(cq)	container_of(cq, struct madsim_cq, ibcq)
#define to_madsim_qp(qp)	container_of(qp, struct madsim_qp, ibqp)

static inline bool madsim_is_hca(const struct madsim_dev *dev)
{
	return dev->model == &madsim_hca_ops;
}

static inline struct madsim_dev *madsim_qp_dev(const struct madsim_qp *qp)
{
	return to_madsim_dev(qp->ibqp.device);
}

static inline bool madsim_qp_is_special(const struct madsim_qp *qp)
{
	return qp->ibqp.qp_type != IB_QPT_UD;
}

/* mlx5 sends for QP1 on other QPs, which a change of its state misses (C155). */
static inline bool madsim_qp_has_hidden_sq(const struct madsim_qp *qp)
{
	return qp->ibqp.qp_type == IB_QPT_GSI && !madsim_qp_dev(qp)->config.plain_qp1;
}

static inline u32 madsim_ring_slot(const struct madsim_ring *ring, u32 position)
{
	return position & ring->mask;
}

static inline bool madsim_ring_is_full(const struct madsim_ring *ring)
{
	return ring->posted - ring->polled == ring->depth;
}

/* device.c */
void madsim_count(struct madsim_dev *dev, u32 *counter, int change);

/* dma.c */
void madsim_dma_init(struct madsim_dev *dev);
void *madsim_dma_to_virt(struct madsim_dev *dev, u64 dma_addr);

/* fault.c */
int madsim_take_fault(struct madsim_dev *dev, enum madsim_verb verb);
int __madsim_verb_error(struct madsim_dev *dev, enum madsim_verb verb);

/* port.c */
extern const struct ib_device_ops madsim_port_ops;
int madsim_hca_port_event(struct madsim_dev *dev, u32 port, enum ib_event_type type);
void madsim_hca_set_link(struct madsim_dev *dev, u32 port, bool up);
void madsim_raise_pending_events(struct madsim_dev *dev);

/* ah.c */
extern const struct ib_device_ops madsim_ah_ops;

/* cq.c */
extern const struct ib_device_ops madsim_cq_ops;
void madsim_purge_cq(struct ib_cq *ibcq, const struct madsim_ring *ring);

/* qp.c */
extern const struct ib_device_ops madsim_qp_ops;
struct madsim_qp *madsim_find_qp(struct madsim_dev *dev, u32 port, u32 qpn);
void madsim_each_qp(struct madsim_dev *dev, void (*act)(struct madsim_qp *qp));
int madsim_hca_break_qp(struct madsim_dev *dev, u32 port, u32 qpn);

/* send.c */
int madsim_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		     const struct ib_send_wr **bad_wr);
void madsim_send_work(struct work_struct *work);
void madsim_ring_doorbell(struct madsim_qp *qp);
void madsim_flush_sends(struct madsim_qp *qp);
int madsim_hca_set_send_mode(struct madsim_dev *dev, u32 port, u32 qpn,
			     enum madsim_send_mode mode);

/* recv.c */
int madsim_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		     const struct ib_recv_wr **bad_wr);
int madsim_deliver(struct madsim_qp *qp, const struct madsim_packet *packet);
void madsim_flush_recvs(struct madsim_qp *qp);
int madsim_hca_receive(struct madsim_dev *dev, const struct madsim_packet *packet, u32 *left);
int madsim_hca_fail_receive(struct madsim_dev *dev, u32 port, u32 qpn, enum ib_wc_status status);

/* trap.c */
int madsim_trap_agent_start(struct madsim_dev *dev);
void madsim_trap_agent_stop(struct madsim_dev *dev);

/* multicast.c */
extern const struct ib_device_ops madsim_multicast_ops;
int madsim_deliver_multicast(struct madsim_dev *dev, const struct madsim_packet *packet);
void madsim_detach_all(struct madsim_qp *qp);

/* What follows is inline because it runs for every packet, and so in every benchmark. */

static inline void *madsim_buffer(struct madsim_dev *dev, u64 dma_addr)
{
	if (dev->config.real_dma)
		return madsim_dma_to_virt(dev, dma_addr);
	return (void *)(uintptr_t)dma_addr;
}

/*
 * Report the work request that @ring has just counted as completed. The caller
 * writes all of the completion before it drops the lock. NULL if there is no room.
 */
static __always_inline struct ib_wc *madsim_complete(struct ib_cq *ibcq, struct madsim_ring *ring)
{
	struct madsim_dev *dev = to_madsim_dev(ibcq->device);
	struct madsim_cq *cq = to_madsim_cq(ibcq);
	struct madsim_cqe *entry;

	lockdep_assert_held(&dev->lock);

	if (cq->count == ibcq->cqe) {
		madsim_violation(dev, 0, "completion queue overrun");
		return NULL;
	}

	entry = &cq->entries[(cq->first + cq->count++) & cq->mask];
	entry->ring = ring;
	entry->ring_polled = ring->completed;
	if (unlikely(cq->armed)) {
		cq->armed = false;
		irq_work_queue(&cq->interrupt);
	}
	return &entry->wc;
}

/* The error that this call of @verb is to fail with, or 0. */
static inline int madsim_verb_error(struct madsim_dev *dev, enum madsim_verb verb)
{
	u32 count = READ_ONCE(to_hca(dev)->faults[verb].count);

	return unlikely(count) ? __madsim_verb_error(dev, verb) : 0;
}

/* madsim_verb_error(), for a caller that holds the lock. */
static inline int madsim_verb_error_locked(struct madsim_dev *dev, enum madsim_verb verb)
{
	return unlikely(to_hca(dev)->faults[verb].count) ? madsim_take_fault(dev, verb) : 0;
}

static inline int madsim_fill_wqe(struct madsim_dev *dev, struct madsim_wqe *wqe,
				  const struct ib_sge *sge, u32 num_sge, u32 max_sge)
{
	struct ib_sge *copy = wqe->sge;
	u64 length = 0;

	if (num_sge > max_sge)
		return madsim_violation(dev, -EINVAL, "more SGEs than the QP was created for");

	wqe->num_sge = num_sge;
	if (likely(num_sge == 1 && sge->lkey == MADSIM_LKEY)) {
		*copy = *sge;
		wqe->length = sge->length;
		return 0;
	}
	for (; num_sge; num_sge--) {
		if (sge->lkey != MADSIM_LKEY)
			return madsim_violation(dev, -EINVAL, "SGE without the local DMA key");
		length += sge->length;
		*copy++ = *sge++;
	}
	wqe->length = length;
	return 0;
}

#endif
