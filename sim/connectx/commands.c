// SPDX-License-Identifier: GPL-2.0-only
/* Which commands there are, and those that concern the whole card. */

#include "connectx.h"

#define FIRST_UAR	16
#define UARS		128
#define FIRST_MKEY	2

/* Takes the pages that end a command, for a queue of @size bytes. */
u8 cx_buf_take(struct cx_buf *buf, const struct cx_command *cmd, const void *pages,
	       u32 log_page_size, u64 size)
{
	u32 page_shift = MLX5_ADAPTER_PAGE_SHIFT + log_page_size;
	u64 count = DIV_ROUND_UP(size, BIT_ULL(page_shift)) ?: 1;

	if (size && pages + count * sizeof(*buf->pages) > cmd->in_end)
		return MLX5_CMD_STAT_BAD_INP_LEN_ERR;
	buf->page_shift = page_shift;
	buf->pages = kmemdup(pages, count * sizeof(*buf->pages), GFP_ATOMIC);
	return buf->pages ? MLX5_CMD_STAT_OK : MLX5_CMD_STAT_NO_RES_ERR;
}

u8 cx_buf_drop(struct cx_buf *buf)
{
	if (!buf->pages)
		return MLX5_CMD_STAT_BAD_RES_ERR;
	kfree(buf->pages);
	buf->pages = NULL;
	return MLX5_CMD_STAT_OK;
}

/* Capabilities that are left at 0 turn off steering, the eswitch, ODP, devx and the clock. */
static void query_caps(struct cx_card *card, const struct cx_command *cmd)
{
	void *caps = MLX5_ADDR_OF(query_hca_cap_out, cmd->out, capability);

	if (MLX5_GET(query_hca_cap_in, cmd->in, op_mod) >> 1 != MLX5_CAP_GENERAL)
		return;
	MLX5_SET(cmd_hca_cap, caps, port_type, MLX5_CAP_PORT_TYPE_IB);
	MLX5_SET(cmd_hca_cap, caps, num_ports, card->dev.config.nr_ports);
	MLX5_SET(cmd_hca_cap, caps, ib_virt, 1);
	MLX5_SET(cmd_hca_cap, caps, set_deth_sqpn, !card->dev.config.plain_qp1);
	MLX5_SET(cmd_hca_cap, caps, vport_counters, 1);
	MLX5_SET(cmd_hca_cap, caps, ud, 1);
	/* The mlx5_ib of Linux 6.1 refuses a card without XRC. */
	MLX5_SET(cmd_hca_cap, caps, xrc, 1);
	MLX5_SET(cmd_hca_cap, caps, block_lb_mc, 1);
	MLX5_SET(cmd_hca_cap, caps, log_max_qp, 18);
	MLX5_SET(cmd_hca_cap, caps, log_max_qp_sz, 15);
	MLX5_SET(cmd_hca_cap, caps, log_max_cq, 16);
	MLX5_SET(cmd_hca_cap, caps, log_max_cq_sz, 22);
	MLX5_SET(cmd_hca_cap, caps, log_max_srq, 16);
	MLX5_SET(cmd_hca_cap, caps, log_max_srq_sz, 15);
	MLX5_SET(cmd_hca_cap, caps, log_max_eq, ilog2(CX_EQS));
	MLX5_SET(cmd_hca_cap, caps, log_max_eq_sz, 22);
	MLX5_SET(cmd_hca_cap, caps, log_max_mkey, 16);
	MLX5_SET(cmd_hca_cap, caps, log_max_pd, 16);
	MLX5_SET(cmd_hca_cap, caps, log_max_msg, 30);
	MLX5_SET(cmd_hca_cap, caps, log_max_mcg, ilog2(CX_GROUPS));
	MLX5_SET(cmd_hca_cap, caps, max_qp_mcg, CX_GROUPS);
	MLX5_SET(cmd_hca_cap, caps, max_wqe_sz_sq, 1024);
	MLX5_SET(cmd_hca_cap, caps, max_wqe_sz_rq, 512);
	MLX5_SET(cmd_hca_cap, caps, log_bf_reg_size, 9);
	MLX5_SET(cmd_hca_cap, caps, log_pg_sz, MLX5_ADAPTER_PAGE_SHIFT);
	MLX5_SET(cmd_hca_cap, caps, stat_rate_support, 0xffff);
	MLX5_SET(cmd_hca_cap, caps, local_ca_ack_delay, 16);
	/* Or mlx5_ib fills its cache with thousands of keys. */
	MLX5_SET(cmd_hca_cap, caps, umr_modify_entity_size_disabled, 1);
}

static void query_adapter(const struct cx_command *cmd)
{
	static const char board_id[] = "MADSIM";

	MLX5_SET(query_adapter_out, cmd->out, query_adapter_struct.ieee_vendor_id,
		 MADSIM_VENDOR_MELLANOX);
	memcpy(MLX5_ADDR_OF(query_adapter_out, cmd->out, query_adapter_struct.vsd_contd_psid),
	       board_id, sizeof(board_id));
}

/* The firmware asks for a page at boot and one at INIT_HCA, uses neither, and gives them back. */
static u8 manage_pages(struct cx_objects *hw, const struct cx_command *cmd)
{
	u32 count = MLX5_GET(manage_pages_in, cmd->in, input_num_entries);
	u32 op_mod = MLX5_GET(manage_pages_in, cmd->in, op_mod);

	if (op_mod == MLX5_MANAGE_PAGES_IN_OP_MOD_ALLOCATION_SUCCESS) {
		if (count > CX_PAGES - hw->nr_pages)
			return MLX5_CMD_STAT_LIM_ERR;
		memcpy(hw->pages + hw->nr_pages, MLX5_ADDR_OF(manage_pages_in, cmd->in, pas),
		       count * sizeof(*hw->pages));
		hw->nr_pages += count;
		return MLX5_CMD_STAT_OK;
	}
	count = min(count, hw->nr_pages);
	hw->nr_pages -= count;
	memcpy(MLX5_ADDR_OF(manage_pages_out, cmd->out, pas), hw->pages + hw->nr_pages,
	       count * sizeof(*hw->pages));
	MLX5_SET(manage_pages_out, cmd->out, output_num_entries, count);
	return MLX5_CMD_STAT_OK;
}

/* Every key covers all of memory, as a PD's local DMA key does. */
static u8 create_mkey(struct cx_objects *hw, const struct cx_command *cmd)
{
	u32 index;

	for (index = FIRST_MKEY; index < CX_MKEYS; index++) {
		if (hw->mkey_pds[index])
			continue;
		hw->mkey_pds[index] = MLX5_GET(create_mkey_in, cmd->in, memory_key_mkey_entry.pd);
		MLX5_SET(create_mkey_out, cmd->out, mkey_index, index);
		return MLX5_CMD_STAT_OK;
	}
	return MLX5_CMD_STAT_LIM_ERR;
}

static u8 destroy_mkey(struct cx_objects *hw, const struct cx_command *cmd)
{
	u32 index = MLX5_GET(destroy_mkey_in, cmd->in, mkey_index);

	if (index >= CX_MKEYS || !hw->mkey_pds[index])
		return MLX5_CMD_STAT_BAD_RES_ERR;
	hw->mkey_pds[index] = 0;
	return MLX5_CMD_STAT_OK;
}

static u8 execute_locked(struct cx_card *card, const struct cx_command *cmd)
{
	struct cx_objects *hw = &card->hw;

	switch (cmd->opcode) {
	case MLX5_CMD_OP_MANAGE_PAGES:
		return manage_pages(hw, cmd);
	case MLX5_CMD_OP_CREATE_MKEY:
		return create_mkey(hw, cmd);
	case MLX5_CMD_OP_DESTROY_MKEY:
		return destroy_mkey(hw, cmd);
	case MLX5_CMD_OP_CREATE_EQ:
		return cx_create_eq(card, cmd);
	case MLX5_CMD_OP_DESTROY_EQ:
		return cx_destroy_eq(card, cmd);
	case MLX5_CMD_OP_CREATE_CQ:
		return cx_create_cq(card, cmd);
	case MLX5_CMD_OP_DESTROY_CQ:
		return cx_destroy_cq(card, cmd);
	case MLX5_CMD_OP_CREATE_QP:
		return cx_create_qp(card, cmd);
	case MLX5_CMD_OP_DESTROY_QP ... MLX5_CMD_OP_2ERR_QP:
	case MLX5_CMD_OP_2RST_QP:
	case MLX5_CMD_OP_QUERY_QP:
	case MLX5_CMD_OP_INIT2INIT_QP:
		return cx_qp_command(card, cmd);
	case MLX5_CMD_OP_ATTACH_TO_MCG:
	case MLX5_CMD_OP_DETACH_FROM_MCG:
		return cx_change_group(card, cmd);
	case MLX5_CMD_OP_QUERY_HCA_VPORT_CONTEXT:
	case MLX5_CMD_OP_QUERY_HCA_VPORT_GID:
	case MLX5_CMD_OP_QUERY_HCA_VPORT_PKEY:
	case MLX5_CMD_OP_QUERY_VPORT_COUNTER:
		return cx_query_vport(card, cmd);

	case MLX5_CMD_OP_QUERY_HCA_CAP:
		query_caps(card, cmd);
		break;
	case MLX5_CMD_OP_QUERY_ADAPTER:
		query_adapter(cmd);
		break;
	case MLX5_CMD_OP_QUERY_ISSI:
		MLX5_SET(query_issi_out, cmd->out, supported_issi_dw0, BIT(1));
		break;
	case MLX5_CMD_OP_QUERY_PAGES:
		MLX5_SET(query_pages_out, cmd->out, num_pages, 1);
		break;
	case MLX5_CMD_OP_ALLOC_UAR:
		MLX5_SET(alloc_uar_out, cmd->out, uar, FIRST_UAR + hw->nr_uars++ % UARS);
		break;
	case MLX5_CMD_OP_ALLOC_PD:
		card->dev.counts.pds++;
		MLX5_SET(alloc_pd_out, cmd->out, pd, ++hw->last_id);
		break;
	case MLX5_CMD_OP_DEALLOC_PD:
		card->dev.counts.pds--;
		break;
	/* For two SRQs and two XRC domains that mlx5_ib makes and never uses. */
	case MLX5_CMD_OP_ALLOC_XRCD:
		MLX5_SET(alloc_xrcd_out, cmd->out, xrcd, ++hw->last_id);
		break;
	case MLX5_CMD_OP_CREATE_XRC_SRQ:
		MLX5_SET(create_xrc_srq_out, cmd->out, xrc_srqn, ++hw->last_id);
		break;
	case MLX5_CMD_OP_CREATE_RMP:
		MLX5_SET(create_rmp_out, cmd->out, rmpn, ++hw->last_id);
		break;
	case MLX5_CMD_OP_DEALLOC_XRCD:
	case MLX5_CMD_OP_DESTROY_XRC_SRQ:
	case MLX5_CMD_OP_DESTROY_RMP:
	case MLX5_CMD_OP_ENABLE_HCA:
	case MLX5_CMD_OP_DISABLE_HCA:
	case MLX5_CMD_OP_INIT_HCA:
	case MLX5_CMD_OP_TEARDOWN_HCA:
	case MLX5_CMD_OP_SET_ISSI:
	case MLX5_CMD_OP_SET_HCA_CAP:
	case MLX5_CMD_OP_DEALLOC_UAR:
	case MLX5_CMD_OP_MODIFY_CQ:
		break;
	default:
		pr_info_ratelimited("madsim: a ConnectX has no command %#x here\n", cmd->opcode);
		return MLX5_CMD_STAT_BAD_OP_ERR;
	}
	return MLX5_CMD_STAT_OK;
}

u8 cx_execute(struct cx_card *card, const struct cx_command *cmd)
{
	u8 status;

	/* These may wait for the peer. */
	switch (cmd->opcode) {
	case MLX5_CMD_OP_MAD_IFC:
		return cx_mad_ifc(card, cmd);
	case MLX5_CMD_OP_ACCESS_REG:
		return cx_access_register(card, cmd);
	case MLX5_CMD_OP_MODIFY_HCA_VPORT_CONTEXT:
		return cx_modify_vport(card, cmd);
	}

	mutex_lock(&card->engine_mutex);
	spin_lock_irq(&card->dev.lock);
	status = card->running ? execute_locked(card, cmd) : MLX5_CMD_STAT_BAD_SYS_STATE_ERR;
	spin_unlock_irq(&card->dev.lock);
	mutex_unlock(&card->engine_mutex);
	return status;
}
