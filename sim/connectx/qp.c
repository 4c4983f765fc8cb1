// SPDX-License-Identifier: GPL-2.0-only
/* Queue pairs: their commands, states and multicast groups, under dev.lock. */

#include "connectx.h"

/* No syndrome of the driver's, so that it reports a general error. */
#define UNKNOWN_SYNDROME	0xff

static struct cx_qp *qp_by_number(struct cx_card *card, u32 qpn)
{
	qpn -= CX_FIRST_QPN;
	return qpn < CX_QPS && card->hw.qps[qpn].buf.pages ? &card->hw.qps[qpn] : NULL;
}

/* The QP that receives under this number on the wire. */
struct cx_qp *cx_find_qp(struct cx_card *card, u32 port, u32 qpn)
{
	struct cx_qp *qp;

	if (!card->running)
		return NULL;
	if (qpn > 1) {
		qp = qp_by_number(card, qpn);
		return qp && qp->port == port ? qp : NULL;
	}
	cx_for_each_qp(card, qp)
		if (qp->port == port && qp->type == (qpn ? MLX5_QP_ST_QP1 : MLX5_QP_ST_QP0))
			return qp;
	return NULL;
}

bool cx_key_is_valid(const struct cx_card *card, const struct cx_qp *qp, __be32 key)
{
	u32 index = mlx5_mkey_to_idx(be32_to_cpu(key));

	return index < CX_MKEYS && card->hw.mkey_pds[index] == qp->pd;
}

u8 cx_syndrome_of(enum ib_wc_status status)
{
	switch (status) {
	case IB_WC_SUCCESS:
		return 0;
	case IB_WC_LOC_LEN_ERR:
		return MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR;
	case IB_WC_LOC_QP_OP_ERR:
		return MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR;
	case IB_WC_LOC_PROT_ERR:
		return MLX5_CQE_SYNDROME_LOCAL_PROT_ERR;
	case IB_WC_WR_FLUSH_ERR:
		return MLX5_CQE_SYNDROME_WR_FLUSH_ERR;
	default:
		return UNKNOWN_SYNDROME;
	}
}

/* Those that mlx5_ib makes for itself are not. */
static bool is_counted(const struct cx_qp *qp)
{
	return qp->type == MLX5_QP_ST_UD ? !qp->sends_as_qp1 : qp->type != MLX5_QP_ST_REG_UMR;
}

/* The RDMA core makes QP0 on a virtual function too. mlx5_ib then refuses to send on it. */
static bool is_supported(u32 type)
{
	return type == MLX5_QP_ST_UD || type == MLX5_QP_ST_QP1 || type == MLX5_QP_ST_REG_UMR ||
	       type == MLX5_QP_ST_QP0;
}

static bool has_cq(const struct cx_card *card, u32 cqn)
{
	return cqn < CX_CQS && card->hw.cqs[cqn].buf.pages;
}

static struct cx_qp read_context(void *qpc)
{
	struct cx_qp qp = {
		.type = MLX5_GET(qpc, qpc, st),
		.pd = MLX5_GET(qpc, qpc, pd),
		.send_cq = MLX5_GET(qpc, qpc, cqn_snd),
		.recv_cq = MLX5_GET(qpc, qpc, cqn_rcv),
		.rq_stride = sizeof(struct mlx5_wqe_data_seg) << MLX5_GET(qpc, qpc, log_rq_stride),
		.doorbell_record = cx_dma(MLX5_GET64(qpc, qpc, dbr_addr)),
	};

	qp.sends_as_qp1 = qp.type == MLX5_QP_ST_QP1 || MLX5_GET(qpc, qpc, deth_sqpn) == 1;
	if (!MLX5_GET(qpc, qpc, no_sq))
		qp.sq_size = BIT(MLX5_GET(qpc, qpc, log_sq_size));
	if (MLX5_GET(qpc, qpc, rq_type) == MLX5_NON_ZERO_RQ)
		qp.rq_size = BIT(MLX5_GET(qpc, qpc, log_rq_size));
	return qp;
}

u8 cx_create_qp(struct cx_card *card, const struct cx_command *cmd)
{
	void *qpc = MLX5_ADDR_OF(create_qp_in, cmd->in, qpc);
	struct cx_qp qp = read_context(qpc);
	u32 slot = 0;
	u8 status;

	if (!is_supported(qp.type) || (qp.sq_size && !has_cq(card, qp.send_cq)) ||
	    (qp.rq_size && !has_cq(card, qp.recv_cq)))
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	while (card->hw.qps[slot].buf.pages)
		if (++slot == CX_QPS)
			return MLX5_CMD_STAT_LIM_ERR;
	status = cx_buf_take(&qp.buf, cmd, MLX5_ADDR_OF(create_qp_in, cmd->in, pas),
			     MLX5_GET(qpc, qpc, log_page_size),
			     (u64)qp.rq_size * qp.rq_stride + (u64)qp.sq_size * MLX5_SEND_WQE_BB);
	if (status)
		return status;

	card->hw.qps[slot] = qp;
	card->hw.qps_end = max(card->hw.qps_end, slot + 1);
	card->dev.counts.qps += is_counted(&qp);
	MLX5_SET(create_qp_out, cmd->out, qpn, CX_FIRST_QPN + slot);
	return MLX5_CMD_STAT_OK;
}

static void query_qp(const struct cx_qp *qp, void *qpc)
{
	MLX5_SET(qpc, qpc, state, qp->state);
	MLX5_SET(qpc, qpc, st, qp->type);
	MLX5_SET(qpc, qpc, q_key, qp->qkey);
	MLX5_SET(qpc, qpc, primary_address_path.pkey_index, qp->pkey_index);
	MLX5_SET(qpc, qpc, primary_address_path.vhca_port_num, qp->port);
}

/* All transitions have the layout of the first, which alone sets every attribute. */
static u8 move_qp(struct cx_card *card, struct cx_qp *qp, const struct cx_command *cmd, u32 from,
		  u32 to)
{
	void *qpc = MLX5_ADDR_OF(rst2init_qp_in, cmd->in, qpc);
	u32 pkey_index = MLX5_GET(qpc, qpc, primary_address_path.pkey_index);
	u32 port = MLX5_GET(qpc, qpc, primary_address_path.vhca_port_num);
	u32 given = MLX5_GET(rst2init_qp_in, cmd->in, opt_param_mask);
	bool is_first = from == MLX5_QP_STATE_RST;

	if (qp->state != from)
		return MLX5_CMD_STAT_BAD_QP_STATE_ERR;
	if (pkey_index >= CX_PKEYS || (is_first && !madsim_port(&card->dev, port)))
		return MLX5_CMD_STAT_BAD_PARAM_ERR;

	if (is_first)
		qp->port = port;
	if (is_first || given & MLX5_QP_OPTPAR_Q_KEY)
		qp->qkey = MLX5_GET(qpc, qpc, q_key);
	if (is_first || given & MLX5_QP_OPTPAR_PKEY_INDEX)
		qp->pkey_index = pkey_index;
	qp->state = to;
	return MLX5_CMD_STAT_OK;
}

u8 cx_qp_command(struct cx_card *card, const struct cx_command *cmd)
{
	struct cx_qp *qp = qp_by_number(card, MLX5_GET(rst2init_qp_in, cmd->in, qpn));

	if (!qp)
		return MLX5_CMD_STAT_BAD_RES_ERR;
	switch (cmd->opcode) {
	case MLX5_CMD_OP_RST2INIT_QP:
		return move_qp(card, qp, cmd, MLX5_QP_STATE_RST, MLX5_QP_STATE_INIT);
	case MLX5_CMD_OP_INIT2INIT_QP:
		return move_qp(card, qp, cmd, MLX5_QP_STATE_INIT, MLX5_QP_STATE_INIT);
	case MLX5_CMD_OP_INIT2RTR_QP:
		return move_qp(card, qp, cmd, MLX5_QP_STATE_INIT, MLX5_QP_STATE_RTR);
	case MLX5_CMD_OP_RTR2RTS_QP:
		return move_qp(card, qp, cmd, MLX5_QP_STATE_RTR, MLX5_QP_STATE_RTS);
	case MLX5_CMD_OP_RTS2RTS_QP:
		return move_qp(card, qp, cmd, MLX5_QP_STATE_RTS, MLX5_QP_STATE_RTS);
	case MLX5_CMD_OP_SQERR2RTS_QP:
		return move_qp(card, qp, cmd, MLX5_QP_STATE_SQER, MLX5_QP_STATE_RTS);
	case MLX5_CMD_OP_2ERR_QP:
		qp->state = MLX5_QP_STATE_ERR;
		break;
	case MLX5_CMD_OP_2RST_QP:
		qp->state = MLX5_QP_STATE_RST;
		qp->sent = 0;
		qp->completed = 0;
		qp->received = 0;
		qp->syndrome = 0;
		break;
	case MLX5_CMD_OP_QUERY_QP:
		query_qp(qp, MLX5_ADDR_OF(query_qp_out, cmd->out, qpc));
		break;
	case MLX5_CMD_OP_DESTROY_QP:
		card->dev.counts.qps -= is_counted(qp);
		return cx_buf_drop(&qp->buf);
	}
	return MLX5_CMD_STAT_OK;
}

u8 cx_change_group(struct cx_card *card, const struct cx_command *cmd)
{
	void *mgid = MLX5_ADDR_OF(attach_to_mcg_in, cmd->in, multicast_gid);
	u32 qpn = MLX5_GET(attach_to_mcg_in, cmd->in, qpn);
	bool join = cmd->opcode == MLX5_CMD_OP_ATTACH_TO_MCG;
	struct cx_attachment *entry, *vacant = NULL;

	if (!qp_by_number(card, qpn))
		return MLX5_CMD_STAT_BAD_RES_ERR;
	for (entry = card->hw.attachments; entry < card->hw.attachments + CX_GROUPS; entry++) {
		if (entry->qpn == qpn && !memcmp(&entry->mgid, mgid, sizeof(entry->mgid))) {
			entry->qpn = join ? qpn : 0;
			return MLX5_CMD_STAT_OK;
		}
		if (!entry->qpn)
			vacant = entry;
	}
	if (!join || !vacant)
		return join ? MLX5_CMD_STAT_LIM_ERR : MLX5_CMD_STAT_BAD_RES_ERR;
	memcpy(&vacant->mgid, mgid, sizeof(vacant->mgid));
	vacant->qpn = qpn;
	return MLX5_CMD_STAT_OK;
}

int cx_break_qp(struct madsim_dev *dev, u32 port, u32 qpn)
{
	struct cx_card *card = to_cx_card(dev);
	struct cx_qp *qp = cx_find_qp(card, port, qpn);

	if (!qp)
		return -ENOENT;
	qp->state = MLX5_QP_STATE_ERR;
	cx_event(card, MLX5_EVENT_TYPE_WQ_CATAS_ERROR, 0,
		 &(union ev_data){ .qp_srq.qp_srq_n = cpu_to_be32(cx_qpn(card, qp)) });
	cx_kick(card);
	return 0;
}
