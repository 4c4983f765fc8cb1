// SPDX-License-Identifier: GPL-2.0-only
/* Receive queues, and the checks that the card makes of an arriving packet, under dev.lock. */

#include "connectx.h"

/* The key that ends a scatter list which is shorter than its WQE. */
#define END_OF_LIST	cpu_to_be32(0x100)
#define CQE_HAS_GRH	BIT(28)
#define CQE_SL		GENMASK(27, 24)

static bool has_buffer(const struct cx_qp *qp)
{
	return qp->rq_size && qp->received != cx_posted(qp, MLX5_RCV_DBR);
}

static void fail_oldest(struct cx_card *card, struct cx_qp *qp, u8 syndrome)
{
	cx_complete(card, qp, false, qp->received++, syndrome, &(struct mlx5_cqe64){});
}

void cx_flush_recvs(struct cx_card *card, struct cx_qp *qp)
{
	while (card->running && qp->state == MLX5_QP_STATE_ERR && has_buffer(qp))
		fail_oldest(card, qp, MLX5_CQE_SYNDROME_WR_FLUSH_ERR);
}

int cx_fail_receive(struct madsim_dev *dev, u32 port, u32 qpn, enum ib_wc_status status)
{
	struct cx_card *card = to_cx_card(dev);
	struct cx_qp *qp = cx_find_qp(card, port, qpn);

	if (!qp || !has_buffer(qp))
		return qp ? -ENOBUFS : -ENOENT;
	fail_oldest(card, qp, cx_syndrome_of(status));
	return 0;
}

/* Writes to the oldest buffer, from @offset on. Returns a syndrome. */
static u8 scatter(struct cx_card *card, const struct cx_qp *qp, u32 offset, const void *from,
		  u32 len)
{
	const struct mlx5_wqe_data_seg *data, *end;
	u32 room, part;

	data = cx_buf_at(&qp->buf, qp->received % qp->rq_size * qp->rq_stride);
	for (end = (void *)data + qp->rq_stride; len; data++) {
		if (data == end || data->lkey == END_OF_LIST)
			return MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR;
		if (!cx_key_is_valid(card, qp, data->lkey))
			return MLX5_CQE_SYNDROME_LOCAL_PROT_ERR;
		room = be32_to_cpu(data->byte_count);
		if (offset >= room) {
			offset -= room;
			continue;
		}
		part = min(len, room - offset);
		memcpy(cx_dma(be64_to_cpu(data->addr)) + offset, from, part);
		offset = 0;
		from += part;
		len -= part;
	}
	return 0;
}

/* The index of the P_Key to report, or -EACCES if the QP does not take these keys. */
static int check_keys(const struct madsim_port *port, const struct cx_qp *qp,
		      const struct madsim_packet *packet)
{
	int index;

	if (qp->type == MLX5_QP_ST_QP0)
		return 0;
	if (packet->qkey != qp->qkey)
		return -EACCES;
	if (packet->forge_pkey_index)
		return packet->pkey_index % CX_PKEYS;
	for (index = 0; index < CX_PKEYS; index++)
		if ((qp->type == MLX5_QP_ST_QP1 || index == qp->pkey_index) &&
		    madsim_pkeys_match(port->pkeys[index], packet->pkey))
			return index;
	return -EACCES;
}

static int deliver(struct cx_card *card, struct cx_qp *qp, const struct madsim_packet *packet)
{
	const struct madsim_port *port = &card->dev.ports[packet->port];
	struct mlx5_cqe64 cqe = {};
	u8 syndrome = 0;
	int pkey_index;

	if (!qp || qp->state < MLX5_QP_STATE_RTR || qp->state == MLX5_QP_STATE_ERR)
		return -ENOENT;
	pkey_index = check_keys(port, qp, packet);
	if (pkey_index < 0)
		return pkey_index;
	if (!has_buffer(qp))
		return -ENOBUFS;
	if (packet->len > (qp->type == MLX5_QP_ST_UD ? MADSIM_MAX_PAYLOAD : IB_MGMT_MAD_SIZE))
		return -EMSGSIZE;

	if (packet->has_grh)
		syndrome = scatter(card, qp, 0, &packet->grh, sizeof(packet->grh));
	syndrome = syndrome ?: scatter(card, qp, sizeof(packet->grh), packet->data, packet->len);
	cqe.byte_cnt = cpu_to_be32(sizeof(packet->grh) + packet->len);
	cqe.slid = cpu_to_be16(packet->slid);
	cqe.ml_path = packet->dlid & (BIT(port->attr.lmc) - 1);
	cqe.flags_rqpn = cpu_to_be32((packet->has_grh ? CQE_HAS_GRH : 0) |
				     FIELD_PREP(CQE_SL, packet->sl) | packet->src_qpn);
	cqe.pkey = cpu_to_be32(port->pkeys[pkey_index]);
	cx_complete(card, qp, false, qp->received++, syndrome, &cqe);
	if (syndrome)
		qp->state = MLX5_QP_STATE_ERR;
	return 0;
}

/* Succeeds if any member took the packet. */
static int deliver_multicast(struct cx_card *card, const struct madsim_packet *packet)
{
	const struct cx_attachment *entry;
	int ret = -ENOENT;

	for (entry = card->hw.attachments; entry < card->hw.attachments + CX_GROUPS; entry++)
		if (entry->qpn && packet->has_grh &&
		    !memcmp(&entry->mgid, &packet->grh.dgid, sizeof(entry->mgid)) &&
		    !deliver(card, cx_find_qp(card, packet->port, entry->qpn), packet))
			ret = 0;
	return ret;
}

/* The functions of a port share its LID, so only the GID tells which one a packet is for. */
static bool is_for_this_function(const struct cx_card *card, const struct madsim_packet *packet)
{
	const union ib_gid *ours = &card->dev.ports[packet->port].gids[0];

	return !cx_is_vf(card) ||
	       (packet->has_grh && !memcmp(&packet->grh.dgid, ours, sizeof(*ours)));
}

static int receive_one(struct cx_card *card, const struct madsim_packet *packet)
{
	if (cx_firmware_takes(card, packet))
		return 0;
	if (packet->dest_qpn == IB_MULTICAST_QPN)
		return deliver_multicast(card, packet);
	if (!is_for_this_function(card, packet))
		return -ENOENT;
	return deliver(card, cx_find_qp(card, packet->port, packet->dest_qpn), packet);
}

int cx_receive(struct madsim_dev *dev, const struct madsim_packet *first, u32 *left)
{
	struct cx_card *card = to_cx_card(dev);
	struct madsim_packet packet = *first;
	int ret;

	if (!card->running)
		return -ENOENT;
	cx_kick(card);
	for (; *left; --*left, packet.data += packet.len) {
		ret = receive_one(card, &packet);
		if (ret)
			return ret;
		cx_count_packet(card->hw.counters[packet.port].received, &packet);
	}
	return 0;
}
