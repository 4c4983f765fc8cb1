// SPDX-License-Identifier: GPL-2.0-only
/* Receive queues, and the checks that hardware makes of an arriving packet. */

#include "hca.h"

static struct madsim_wqe *oldest_recv(struct madsim_qp *qp)
{
	if (qp->rq.completed == qp->rq.posted)
		return NULL;
	return &qp->recvs[madsim_ring_slot(&qp->rq, qp->rq.completed)];
}

/* @wqe is the oldest. */
static __always_inline void complete_recv(struct madsim_qp *qp, const struct madsim_wqe *wqe,
					  const struct ib_wc *model)
{
	struct ib_wc *wc;

	qp->rq.completed++;
	madsim_qp_dev(qp)->counts.recvs--;
	wc = madsim_complete(qp->ibqp.recv_cq, &qp->rq);
	if (wc) {
		*wc = *model;
		wc->wr_id = wqe->wr_id;
	}
}

/* The opcode of a failed completion is undefined, so it is left misleading. */
static void fail_oldest_recv(struct madsim_qp *qp, enum ib_wc_status status)
{
	const struct ib_wc wc = { .status = status, .opcode = IB_WC_SEND, .qp = &qp->ibqp };

	complete_recv(qp, oldest_recv(qp), &wc);
}

void madsim_flush_recvs(struct madsim_qp *qp)
{
	while (oldest_recv(qp))
		fail_oldest_recv(qp, IB_WC_WR_FLUSH_ERR);
}

int madsim_hca_fail_receive(struct madsim_dev *dev, u32 port, u32 qpn, enum ib_wc_status status)
{
	struct madsim_qp *qp = madsim_find_qp(dev, port, qpn);
	struct madsim_wqe *oldest = qp ? oldest_recv(qp) : NULL;

	if (!oldest)
		return qp ? -ENOBUFS : -ENOENT;
	if (dev->config.receives_overtake)
		swap(*oldest, qp->recvs[madsim_ring_slot(&qp->rq, qp->rq.posted - 1)]);
	fail_oldest_recv(qp, status);
	return 0;
}

static int post_one_recv(struct madsim_qp *qp, const struct ib_recv_wr *wr)
{
	struct madsim_wqe *wqe = &qp->recvs[madsim_ring_slot(&qp->rq, qp->rq.posted)];
	struct madsim_dev *dev = madsim_qp_dev(qp);
	int ret;

	/* qedr takes none on QP1 in INIT. */
	if (qp->state < (madsim_qp_is_special(qp) ? IB_QPS_RTR : IB_QPS_INIT))
		return madsim_violation(dev, -EINVAL, "receive on a QP that is not ready for it");
	if (madsim_ring_is_full(&qp->rq))
		return madsim_violation(dev, -ENOMEM, "receive queue overrun");

	ret = madsim_verb_error_locked(dev, MADSIM_POST_RECV) ?:
	      madsim_fill_wqe(dev, wqe, wr->sg_list, wr->num_sge, qp->cap.max_recv_sge);
	if (ret)
		return ret;
	wqe->wr_id = wr->wr_id;

	qp->rq.posted++;
	dev->counts.recvs++;
	if (qp->state == IB_QPS_ERR && !dev->config.no_reset)
		madsim_flush_recvs(qp);
	return 0;
}

int madsim_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		     const struct ib_recv_wr **bad_wr)
{
	int ret = 0;

	guard(irq_lock)(&to_madsim_dev(ibqp->device)->lock);
	while (wr && !(ret = post_one_recv(to_madsim_qp(ibqp), wr)))
		wr = wr->next;
	if (ret)
		*bad_wr = wr;
	return ret;
}

/* The P_Key index to report, or -EACCES if the QP does not take these keys. */
static int check_keys(const struct madsim_qp *qp, const struct madsim_packet *packet)
{
	const struct madsim_dev *dev = madsim_qp_dev(qp);
	const u16 *pkeys = dev->ports[qp->port].pkeys;
	enum ib_qp_type type = qp->ibqp.qp_type;
	u32 index;

	if (type != IB_QPT_SMI && packet->qkey != qp->qkey)
		return -EACCES;
	if (packet->forge_pkey_index)
		return packet->pkey_index;
	if (type == IB_QPT_UD)
		return madsim_pkeys_match(pkeys[qp->pkey_index], packet->pkey) ? qp->pkey_index :
										 -EACCES;

	for (index = 0; index < dev->config.nr_pkeys; index++)
		if (madsim_pkeys_match(pkeys[index], packet->pkey))
			return index;
	return type == IB_QPT_SMI ? 0 : -EACCES;
}

static void scatter(struct madsim_dev *dev, const struct madsim_wqe *wqe, u32 offset,
		    const void *data, u32 len)
{
	const struct ib_sge *sge;
	u32 part;

	for (sge = wqe->sge; len; sge++) {
		if (offset >= sge->length) {
			offset -= sge->length;
			continue;
		}
		part = min(len, sge->length - offset);
		memcpy(madsim_buffer(dev, sge->addr) + offset, data, part);
		data += part;
		len -= part;
		offset = 0;
	}
}

static void write_payload(struct madsim_dev *dev, const struct madsim_wqe *wqe, const void *data,
			  u32 len)
{
	const u32 offset = sizeof(struct ib_grh);

	/* Nearly always, and a copy of known size and alignment is much shorter. */
	if (likely(len == IB_MGMT_MAD_SIZE && wqe->num_sge == 1 &&
		   IS_ALIGNED(wqe->sge[0].addr | (unsigned long)data, __alignof__(struct ib_mad))))
		*(struct ib_mad *)(madsim_buffer(dev, wqe->sge[0].addr) + offset) =
			*(const struct ib_mad *)data;
	else
		scatter(dev, wqe, offset, data, len);
}

/* Out of line, or the compiler puts @wc together again for each packet of a train. */
static noinline void describe_packet(const struct madsim_qp *qp, const struct madsim_packet *packet,
				     struct ib_wc *wc)
{
	const struct madsim_dev *dev = madsim_qp_dev(qp);

	wc->opcode = IB_WC_RECV;
	wc->byte_len = packet->len + (dev->config.length_without_grh ? 0 : sizeof(packet->grh));
	wc->src_qp = packet->src_qpn;
	wc->sl = packet->sl;
	wc->wc_flags = packet->has_grh ? IB_WC_GRH : 0;
	/* Drivers of channel adapters leave the port out. */
	wc->port_num = dev->config.is_switch ? packet->port : 0;

	if (dev->config.kind[qp->port] != MADSIM_PORT_ROCE) {
		wc->slid = packet->slid;
		wc->dlid_path_bits = packet->dlid & (BIT(dev->ports[qp->port].attr.lmc) - 1);
		return;
	}
	wc->network_hdr_type = packet->network_type;
	wc->vlan_id = packet->vlan_id;
	wc->wc_flags |= IB_WC_WITH_NETWORK_HDR_TYPE | (packet->vlan_id ? IB_WC_WITH_VLAN : 0);
}

/* Counts @left down for each packet that finds a buffer. */
static int deliver_train(struct madsim_qp *qp, const struct madsim_packet *packet, u32 *left)
{
	struct madsim_dev *dev = madsim_qp_dev(qp);
	int pkey_index = check_keys(qp, packet);
	struct ib_wc wc = { .qp = madsim_qp_has_hidden_sq(qp) ? &qp->hidden_qp : &qp->ibqp };
	const void *data = packet->data;
	const struct madsim_wqe *wqe;
	u32 len = packet->len;

	lockdep_assert_held(&dev->lock);

	if (qp->state < IB_QPS_RTR || qp->state == IB_QPS_ERR)
		return -ENOENT;
	if (pkey_index < 0)
		return pkey_index;
	wc.pkey_index = pkey_index;
	describe_packet(qp, packet, &wc);

	for (; *left; --*left, data += len) {
		wqe = oldest_recv(qp);
		if (!wqe)
			return -ENOBUFS;
		if (len > MADSIM_MAX_PAYLOAD || sizeof(packet->grh) + len > wqe->length)
			return -EMSGSIZE;

		if (packet->has_grh)
			scatter(dev, wqe, 0, &packet->grh, sizeof(packet->grh));
		write_payload(dev, wqe, data, len);
		complete_recv(qp, wqe, &wc);
	}
	return 0;
}

int madsim_deliver(struct madsim_qp *qp, const struct madsim_packet *packet)
{
	u32 left = 1;

	return deliver_train(qp, packet, &left);
}

int madsim_hca_receive(struct madsim_dev *dev, const struct madsim_packet *packet, u32 *left)
{
	struct madsim_qp *qp;
	int ret;

	if (packet->dest_qpn == IB_MULTICAST_QPN) {
		ret = madsim_deliver_multicast(dev, packet);
		*left = !!ret;
		return ret;
	}
	qp = madsim_find_qp(dev, dev->config.is_switch ? 0 : packet->port, packet->dest_qpn);
	return qp ? deliver_train(qp, packet, left) : -ENOENT;
}
