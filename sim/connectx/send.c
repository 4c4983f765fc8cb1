// SPDX-License-Identifier: GPL-2.0-only
/* Send queues, under dev.lock. */

#include "connectx.h"

/* Packets sent in a row before the card's other QPs get a turn. */
#define SEND_BUDGET		64
/* A WQE is made of segments: the control segment, three for the address, and then the data. */
#define SEGMENT_SIZE		16
#define ADDRESS_SEGMENT		1
#define FIRST_DATA_SEGMENT	4

#define AV_HAS_GRH		BIT(30)
#define AV_SGID_INDEX		GENMASK(27, 20)
#define AV_SL			GENMASK(3, 0)
#define GRH_VERSION		6
#define GRH_NEXT_HEADER_IBA	0x1b

/* A WQE may wrap round the queue, and cross pages. */
static void *segment_at(const struct cx_qp *qp, u16 counter, u32 n)
{
	u32 offset = counter * MLX5_SEND_WQE_BB + n * SEGMENT_SIZE;

	return cx_buf_at(&qp->buf,
			 qp->rq_size * qp->rq_stride + offset % (qp->sq_size * MLX5_SEND_WQE_BB));
}

static u32 nr_segments(const struct cx_qp *qp, u16 counter)
{
	const struct mlx5_wqe_ctrl_seg *ctrl = segment_at(qp, counter, 0);

	return be32_to_cpu(ctrl->qpn_ds) & MLX5_WQE_CTRL_DS_MASK;
}

static u16 next_wqe(const struct cx_qp *qp, u16 counter)
{
	u32 blocks = DIV_ROUND_UP(nr_segments(qp, counter) * SEGMENT_SIZE, MLX5_SEND_WQE_BB);

	return counter + (blocks ?: 1);
}

/* How many have not completed. */
u32 cx_sends_posted(const struct cx_qp *qp)
{
	u16 counter, end = cx_posted(qp, MLX5_SND_DBR);
	u32 count = 0;

	for (counter = qp->completed; counter != end && count < qp->sq_size; count++)
		counter = next_wqe(qp, counter);
	return count;
}

static void read_grh(const struct madsim_port *port, const struct mlx5_av *av, struct ib_grh *grh)
{
	u32 word = be32_to_cpu(av->grh_gid_fl);

	grh->version_tclass_flow = cpu_to_be32(GRH_VERSION << 28 | av->tclass << 20 |
					       (word & IB_GRH_FLOWLABEL_MASK));
	grh->next_hdr = GRH_NEXT_HEADER_IBA;
	grh->hop_limit = av->hop_limit;
	grh->sgid = port->gids[FIELD_GET(AV_SGID_INDEX, word) % CX_GIDS];
	memcpy(&grh->dgid, av->rgid, sizeof(grh->dgid));
}

static void read_address(struct cx_card *card, const struct cx_qp *qp, struct madsim_packet *packet)
{
	const struct mlx5_av *av = segment_at(qp, qp->sent, ADDRESS_SEGMENT);
	const struct madsim_port *port = &card->dev.ports[qp->port];
	u32 qkey = be32_to_cpu(av->key.qkey.qkey);

	*packet = (struct madsim_packet){
		.port = qp->port,
		.slid = port->attr.lid | (av->fl_mlid & (BIT(port->attr.lmc) - 1)),
		.dlid = be16_to_cpu(av->rlid),
		.src_qpn = qp->sends_as_qp1 ? 1 : cx_qpn(card, qp),
		.dest_qpn = be32_to_cpu(av->dqp_dct) & IB_QPN_MASK,
		.qkey = qkey & IB_QP_SET_QKEY ? qp->qkey : qkey,
		.pkey = port->pkeys[qp->pkey_index],
		.pkey_index = qp->pkey_index,
		.sl = av->stat_rate_sl & AV_SL,
		.has_grh = be32_to_cpu(av->grh_gid_fl) & AV_HAS_GRH,
		.data = card->payload,
	};
	if (qp->type == MLX5_QP_ST_QP0) {
		packet->src_qpn = 0;
		if (packet->dlid == MADSIM_PERMISSIVE_LID)
			packet->slid = MADSIM_PERMISSIVE_LID;
	}
	if (packet->has_grh)
		read_grh(port, av, &packet->grh);
}

/* Returns a syndrome. */
static u8 read_wqe(struct cx_card *card, const struct cx_qp *qp, struct madsim_packet *packet)
{
	const struct mlx5_wqe_ctrl_seg *ctrl = segment_at(qp, qp->sent, 0);
	const struct mlx5_wqe_data_seg *data;
	u32 n, len, mtu;

	if (be32_to_cpu(ctrl->opmod_idx_opcode) != (qp->sent << 8 | MLX5_OPCODE_SEND))
		return MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR;
	read_address(card, qp, packet);
	mtu = packet->src_qpn > 1 ? MADSIM_MAX_PAYLOAD : IB_MGMT_MAD_SIZE;

	for (n = FIRST_DATA_SEGMENT; n < nr_segments(qp, qp->sent); n++) {
		data = segment_at(qp, qp->sent, n);
		len = be32_to_cpu(data->byte_count);
		if (!cx_key_is_valid(card, qp, data->lkey))
			return MLX5_CQE_SYNDROME_LOCAL_PROT_ERR;
		if (len > mtu - packet->len)
			return MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR;
		memcpy(card->payload + packet->len, cx_dma(be64_to_cpu(data->addr)), len);
		packet->len += len;
	}
	return 0;
}

static bool is_flushing(const struct cx_qp *qp)
{
	return qp->state == MLX5_QP_STATE_SQER || qp->state == MLX5_QP_STATE_ERR;
}

static bool may_move(const struct cx_card *card, const struct cx_qp *qp)
{
	return card->running && !card->dev.stalled && qp->sq_size &&
	       (qp->state == MLX5_QP_STATE_RTS || is_flushing(qp));
}

static void complete_sent(struct cx_card *card, struct cx_qp *qp)
{
	const struct mlx5_wqe_ctrl_seg *ctrl;
	u16 counter;
	u8 syndrome;

	while (qp->completed != qp->sent && (qp->mode == MADSIM_SEND_RUN || is_flushing(qp))) {
		counter = qp->completed;
		ctrl = segment_at(qp, counter, 0);
		qp->completed = next_wqe(qp, counter);
		syndrome = 0;
		if (qp->completed == qp->sent)
			swap(syndrome, qp->syndrome);
		if (syndrome && qp->state == MLX5_QP_STATE_RTS)
			qp->state = MLX5_QP_STATE_SQER;
		if (syndrome || ctrl->fm_ce_se & MLX5_WQE_CTRL_CQ_UPDATE)
			cx_complete(card, qp, true, counter, syndrome, &(struct mlx5_cqe64){});
	}
}

/* Drops the lock meanwhile, when engine_mutex keeps the QP. Returns a syndrome. */
static u8 send_next(struct cx_card *card, struct cx_qp *qp)
	__must_hold(&card->dev.lock)
{
	struct madsim_packet packet;
	enum ib_wc_status status;
	u8 syndrome;

	syndrome = is_flushing(qp) ? MLX5_CQE_SYNDROME_WR_FLUSH_ERR : read_wqe(card, qp, &packet);
	qp->sent = next_wqe(qp, qp->sent);
	if (syndrome)
		return syndrome;

	card->dev.counts.transmitted++;
	cx_count_packet(card->hw.counters[qp->port].sent, &packet);
	spin_unlock_irq(&card->dev.lock);
	status = card->dev.ops->transmit(card->dev.peer, &packet);
	spin_lock_irq(&card->dev.lock);
	return cx_syndrome_of(status);
}

/* For the engine. Returns true if it has sent or flushed anything. */
bool cx_run_sends(struct cx_card *card, struct cx_qp *qp)
	__must_hold(&card->dev.lock)
{
	unsigned int count;

	lockdep_assert_held(&card->engine_mutex);

	for (count = 0; may_move(card, qp); count++) {
		complete_sent(card, qp);
		if (count == SEND_BUDGET || qp->syndrome ||
		    qp->sent == cx_posted(qp, MLX5_SND_DBR) ||
		    (qp->mode == MADSIM_SEND_STALL && !is_flushing(qp)))
			break;
		qp->syndrome = send_next(card, qp);
	}
	return count;
}

/* For QP1, that is every QP which sends in its name. */
int cx_set_send_mode(struct madsim_dev *dev, u32 port, u32 qpn, enum madsim_send_mode mode)
{
	struct cx_card *card = to_cx_card(dev);
	struct cx_qp *qp, *named = cx_find_qp(card, port, qpn);

	if (!named)
		return -ENOENT;
	cx_for_each_qp(card, qp)
		if (qp == named || (qpn == 1 && qp->sends_as_qp1 && qp->port == port))
			qp->mode = mode;
	cx_kick(card);
	return 0;
}
