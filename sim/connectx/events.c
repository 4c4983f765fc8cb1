// SPDX-License-Identifier: GPL-2.0-only
/*
 * Event queues and completion queues, under dev.lock. Writes to a UAR page overwrite each other
 * in RAM, so an EQ counts as always armed, and a CQ is armed through its doorbell record alone.
 */

#include "connectx.h"

#define COUNTER_MASK	GENMASK(23, 0)
#define ARM_SEQUENCE	GENMASK(29, 28)

enum { CONSUMER_INDEX, ARM };

/* Event queues. Number 0 is not used, here and for CQs. */

u8 cx_create_eq(struct cx_card *card, const struct cx_command *cmd)
{
	void *eqc = MLX5_ADDR_OF(create_eq_in, cmd->in, eq_context_entry);
	void *mask = MLX5_ADDR_OF(create_eq_in, cmd->in, event_bitmask);
	struct cx_eq *eq;
	u32 eqn = 1;

	while (card->hw.eqs[eqn].buf.pages)
		if (++eqn == CX_EQS)
			return MLX5_CMD_STAT_LIM_ERR;
	eq = &card->hw.eqs[eqn];
	*eq = (struct cx_eq){
		.log_size = MLX5_GET(eqc, eqc, log_eq_size),
		.vector = MLX5_GET(eqc, eqc, intr),
		.event_mask = get_unaligned_be64(mask),
	};
	if (eq->vector >= CX_VECTORS)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;

	MLX5_SET(create_eq_out, cmd->out, eq_number, eqn);
	return cx_buf_take(&eq->buf, cmd, MLX5_ADDR_OF(create_eq_in, cmd->in, pas),
			   MLX5_GET(eqc, eqc, log_page_size),
			   sizeof(struct mlx5_eqe) << eq->log_size);
}

u8 cx_destroy_eq(struct cx_card *card, const struct cx_command *cmd)
{
	u32 eqn = MLX5_GET(destroy_eq_in, cmd->in, eq_number);

	return eqn < CX_EQS ? cx_buf_drop(&card->hw.eqs[eqn].buf) : MLX5_CMD_STAT_BAD_RES_ERR;
}

static void push_event(struct cx_card *card, struct cx_eq *eq, u8 type, u8 subtype,
		       const union ev_data *data)
{
	u32 slot = eq->produced & (BIT(eq->log_size) - 1);
	struct mlx5_eqe *eqe;

	if (!card->running || !eq->buf.pages)
		return;
	eqe = cx_buf_at(&eq->buf, slot * sizeof(*eqe));
	eqe->type = type;
	eqe->sub_type = subtype;
	eqe->data = *data;
	dma_wmb();
	WRITE_ONCE(eqe->owner, eq->produced++ >> eq->log_size & 1);
	cx_interrupt(card, eq->vector);
}

void cx_event(struct cx_card *card, u8 type, u8 subtype, const union ev_data *data)
{
	struct cx_eq *eq;

	lockdep_assert_held(&card->dev.lock);

	for (eq = card->hw.eqs; eq < card->hw.eqs + CX_EQS; eq++)
		if (eq->event_mask & BIT_ULL(type))
			push_event(card, eq, type, subtype, data);
}

/* Completion queues */

u8 cx_create_cq(struct cx_card *card, const struct cx_command *cmd)
{
	void *cqc = MLX5_ADDR_OF(create_cq_in, cmd->in, cq_context);
	struct cx_cq *cq;
	u32 cqn = 1;
	u8 status;

	while (card->hw.cqs[cqn].buf.pages)
		if (++cqn == CX_CQS)
			return MLX5_CMD_STAT_LIM_ERR;
	cq = &card->hw.cqs[cqn];
	*cq = (struct cx_cq){
		.log_size = MLX5_GET(cqc, cqc, log_cq_size),
		.stride = MLX5_GET(cqc, cqc, cqe_sz) ? 128 : 64,
		/* c_eqn, the next word, has another name in some kernels. */
		.eqn = get_unaligned_be32(MLX5_ADDR_OF(cqc, cqc, cq_max_count) + sizeof(u16)),
		.doorbell_record = cx_dma(MLX5_GET64(cqc, cqc, dbr_addr)),
	};
	if (cq->eqn >= CX_EQS)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	status = cx_buf_take(&cq->buf, cmd, MLX5_ADDR_OF(create_cq_in, cmd->in, pas),
			     MLX5_GET(cqc, cqc, log_page_size), (u64)cq->stride << cq->log_size);
	if (status)
		return status;

	card->hw.cqs_end = max(card->hw.cqs_end, cqn + 1);
	card->dev.counts.cqs++;
	MLX5_SET(create_cq_out, cmd->out, cqn, cqn);
	return MLX5_CMD_STAT_OK;
}

u8 cx_destroy_cq(struct cx_card *card, const struct cx_command *cmd)
{
	u32 cqn = MLX5_GET(destroy_cq_in, cmd->in, cqn);
	struct cx_qp *qp;

	if (cqn >= CX_CQS || !card->hw.cqs[cqn].buf.pages)
		return MLX5_CMD_STAT_BAD_RES_ERR;
	cx_for_each_qp(card, qp)
		if (qp->send_cq == cqn || qp->recv_cq == cqn)
			return MLX5_CMD_STAT_BAD_RES_STATE_ERR;
	card->dev.counts.cqs--;
	return cx_buf_drop(&card->hw.cqs[cqn].buf);
}

/* An arming counts if it bears the number of events so far, and fires if it is behind. */
static bool notify(struct cx_card *card, struct cx_cq *cq)
{
	const union ev_data data = { .comp.cqn = cpu_to_be32(cq - card->hw.cqs) };
	u32 arm = be32_to_cpu(READ_ONCE(cq->doorbell_record[ARM]));

	if (!cq->produced || FIELD_GET(ARM_SEQUENCE, arm) != cq->events % 4 ||
	    !((arm ^ cq->produced) & COUNTER_MASK))
		return false;
	cq->events++;
	push_event(card, &card->hw.eqs[cq->eqn], MLX5_EVENT_TYPE_COMP, 0, &data);
	return true;
}

/* Returns true if a CQ was armed with completions waiting. */
bool cx_notify_cqs(struct cx_card *card)
{
	bool any = false;
	struct cx_cq *cq;

	for (cq = card->hw.cqs; card->running && cq < card->hw.cqs + card->hw.cqs_end; cq++)
		any |= cq->buf.pages && notify(card, cq);
	return any;
}

/* Completes the work request at @counter. @cqe has what is known of a received packet. */
void cx_complete(struct cx_card *card, struct cx_qp *qp, bool is_send, u16 counter, u8 syndrome,
		 struct mlx5_cqe64 *cqe)
{
	struct cx_cq *cq = &card->hw.cqs[is_send ? qp->send_cq : qp->recv_cq];
	u32 consumed = be32_to_cpu(READ_ONCE(cq->doorbell_record[CONSUMER_INDEX]));
	u32 size = BIT(cq->log_size), opcode = is_send ? MLX5_CQE_REQ : MLX5_CQE_RESP_SEND;
	struct mlx5_cqe64 *to;

	lockdep_assert_held(&card->dev.lock);

	if (((cq->produced - consumed) & COUNTER_MASK) >= size) {
		madsim_violation(&card->dev, 0, "completion queue overrun");
		return;
	}
	if (syndrome) {
		((struct mlx5_err_cqe *)cqe)->syndrome = syndrome;
		opcode = is_send ? MLX5_CQE_REQ_ERR : MLX5_CQE_RESP_ERR;
	}
	cqe->sop_drop_qpn = cpu_to_be32((is_send ? MLX5_OPCODE_SEND << 24 : 0) | cx_qpn(card, qp));
	cqe->wqe_counter = cpu_to_be16(counter);

	/* In an entry of 128 bytes, it is the second half. */
	to = cx_buf_at(&cq->buf, (cq->produced % size + 1) * cq->stride - sizeof(*to));
	memcpy(to, cqe, offsetof(struct mlx5_cqe64, op_own));
	dma_wmb();
	WRITE_ONCE(to->op_own, opcode << 4 | (cq->produced++ >> cq->log_size & 1));
	notify(card, cq);
}
