// SPDX-License-Identifier: GPL-2.0-only
/* A port as the driver reads it: the vport commands, the registers, counters and events. */

#include <rdma/ib_pma.h>

#include "connectx.h"

#define WIDTH_4X	BIT(2)
#define VL_CAP_8	4
/* The PCAP register has the capability mask in its second word. */
#define PCAP_MASK	4

/* A function with one port leaves the number at 0. Returns 0 for no such port. */
static u32 port_number(const struct cx_card *card, u32 number)
{
	return number <= card->dev.config.nr_ports ? number ?: 1 : 0;
}

static void query_context(const struct cx_card *card, const struct madsim_port *port, void *to)
{
	const struct madsim_config *config = &card->dev.config;
	const struct ib_port_attr *attr = &port->attr;

	MLX5_SET(hca_vport_context, to, has_smi, !cx_is_vf(card));
	MLX5_SET(hca_vport_context, to, grh_required, cx_is_vf(card));
	MLX5_SET(hca_vport_context, to, port_physical_state, attr->phys_state);
	MLX5_SET(hca_vport_context, to, port_state, attr->state);
	MLX5_SET(hca_vport_context, to, vport_state, attr->state);
	MLX5_SET(hca_vport_context, to, cap_mask1, attr->port_cap_flags);
	MLX5_SET(hca_vport_context, to, cap_mask1_field_select, U32_MAX);
	MLX5_SET(hca_vport_context, to, lid, attr->lid);
	MLX5_SET(hca_vport_context, to, lmc, attr->lmc);
	MLX5_SET(hca_vport_context, to, sm_lid, attr->sm_lid);
	MLX5_SET(hca_vport_context, to, sm_sl, attr->sm_sl);
	MLX5_SET(hca_vport_context, to, subnet_timeout, attr->subnet_timeout);
	MLX5_SET64(hca_vport_context, to, node_guid, be64_to_cpu(config->node_guid));
	MLX5_SET64(hca_vport_context, to, system_image_guid, be64_to_cpu(config->sys_image_guid));
	MLX5_SET64(hca_vport_context, to, port_guid,
		   be64_to_cpu(port->gids[0].global.interface_id));
}

void cx_count_packet(struct cx_traffic traffic[2], const struct madsim_packet *packet)
{
	traffic += packet->dest_qpn == IB_MULTICAST_QPN;
	traffic->packets++;
	traffic->octets += packet->len;
}

static void put_traffic(void *to, const struct cx_traffic *traffic)
{
	MLX5_SET64(traffic_counter, to, packets, traffic->packets);
	MLX5_SET64(traffic_counter, to, octets, traffic->octets);
}

static void query_counters(const struct cx_counters *counters, void *out)
{
	put_traffic(MLX5_ADDR_OF(query_vport_counter_out, out, transmitted_ib_unicast),
		    &counters->sent[0]);
	put_traffic(MLX5_ADDR_OF(query_vport_counter_out, out, transmitted_ib_multicast),
		    &counters->sent[1]);
	put_traffic(MLX5_ADDR_OF(query_vport_counter_out, out, received_ib_unicast),
		    &counters->received[0]);
	put_traffic(MLX5_ADDR_OF(query_vport_counter_out, out, received_ib_multicast),
		    &counters->received[1]);
}

/* All four queries have the port's number at one place, and two have an index at another. */
u8 cx_query_vport(struct cx_card *card, const struct cx_command *cmd)
{
	u32 num = port_number(card, MLX5_GET(query_hca_vport_context_in, cmd->in, port_num));
	u32 index = MLX5_GET(query_hca_vport_gid_in, cmd->in, gid_index);
	const struct madsim_port *port = &card->dev.ports[num];

	if (!num)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	switch (cmd->opcode) {
	case MLX5_CMD_OP_QUERY_HCA_VPORT_GID:
		if (index >= CX_GIDS)
			return MLX5_CMD_STAT_IX_ERR;
		memcpy(MLX5_ADDR_OF(query_hca_vport_gid_out, cmd->out, gid), &port->gids[index],
		       sizeof(port->gids[index]));
		break;
	case MLX5_CMD_OP_QUERY_HCA_VPORT_PKEY:
		if (index >= CX_PKEYS)
			return MLX5_CMD_STAT_IX_ERR;
		MLX5_SET(pkey, MLX5_ADDR_OF(query_hca_vport_pkey_out, cmd->out, pkey), pkey,
			 port->pkeys[index]);
		break;
	case MLX5_CMD_OP_QUERY_VPORT_COUNTER:
		query_counters(&card->hw.counters[num], cmd->out);
		break;
	default:
		query_context(card, port, MLX5_ADDR_OF(query_hca_vport_context_out, cmd->out,
						       hca_vport_context));
	}
	return MLX5_CMD_STAT_OK;
}

static u8 change_caps(struct cx_card *card, u32 port, u32 value, u32 select)
{
	if (!port)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	return madsim_change_caps(&card->dev, port, value & select, ~value & select) ?
	       MLX5_CMD_STAT_INT_ERR : MLX5_CMD_STAT_OK;
}

u8 cx_modify_vport(struct cx_card *card, const struct cx_command *cmd)
{
	void *context = MLX5_ADDR_OF(modify_hca_vport_context_in, cmd->in, hca_vport_context);
	u32 port = port_number(card, MLX5_GET(modify_hca_vport_context_in, cmd->in, port_num));

	return change_caps(card, port, MLX5_GET(hca_vport_context, context, cap_mask1),
			   MLX5_GET(hca_vport_context, context, cap_mask1_field_select));
}

/* The link's errors are the peer's. The register has them as PortCounters does. */
static u8 read_error_counters(struct cx_card *card, u32 port, void *ppcnt)
{
	const size_t first = offsetof(struct ib_pma_portcounters, symbol_error_counter);
	struct ib_pma_mad reply = {}, request = {
		.mad_hdr.base_version = IB_MGMT_BASE_VERSION,
		.mad_hdr.mgmt_class = IB_MGMT_CLASS_PERF_MGMT,
		.mad_hdr.class_version = 1,
		.mad_hdr.method = IB_MGMT_METHOD_GET,
		.mad_hdr.attr_id = IB_PMA_PORT_COUNTERS,
	};

	if (MLX5_GET(ppcnt_reg, ppcnt, grp) != MLX5_INFINIBAND_PORT_COUNTERS_GROUP)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	((struct ib_pma_portcounters *)request.data)->port_select = port;
	if (!cx_answer_mad(card, port, false, (void *)&request, (void *)&reply))
		return MLX5_CMD_STAT_INT_ERR;
	memcpy(MLX5_ADDR_OF(ppcnt_reg, ppcnt, counter_set), reply.data + first,
	       sizeof(struct ib_pma_portcounters) - first);
	return MLX5_CMD_STAT_OK;
}

static u8 access_port_register(struct cx_card *card, u16 id, bool write, void *data)
{
	u32 port = port_number(card, MLX5_GET(ptys_reg, data, local_port));
	struct ib_port_attr attr;

	if (madsim_get_port(&card->dev, port, &attr))
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	switch (id) {
	case MLX5_REG_PPCNT:
		return read_error_counters(card, port, data);
	case MLX5_REG_PCAP:
		return change_caps(card, port, get_unaligned_be32(data + PCAP_MASK),
				   write ? U32_MAX : 0);
	case MLX5_REG_PTYS:
		MLX5_SET(ptys_reg, data, ib_link_width_oper, WIDTH_4X);
		MLX5_SET(ptys_reg, data, ib_proto_oper, attr.active_speed);
		break;
	case MLX5_REG_PMTU:
		MLX5_SET(pmtu_reg, data, max_mtu, MADSIM_MAX_PAYLOAD);
		MLX5_SET(pmtu_reg, data, oper_mtu, MADSIM_MAX_PAYLOAD);
		break;
	case MLX5_REG_PVLC:
		MLX5_SET(pvlc_reg, data, vl_hw_cap, VL_CAP_8);
		break;
	default:
		pr_info_ratelimited("madsim: a ConnectX has no register %#x here\n", id);
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	}
	return MLX5_CMD_STAT_OK;
}

/* The answer starts as a copy of the register in the command. */
u8 cx_access_register(struct cx_card *card, const struct cx_command *cmd)
{
	void *given = MLX5_ADDR_OF(access_register_in, cmd->in, register_data);
	void *data = MLX5_ADDR_OF(access_register_out, cmd->out, register_data);
	u16 id = MLX5_GET(access_register_in, cmd->in, register_id);
	bool write = !MLX5_GET(access_register_in, cmd->in, op_mod);
	char *node_desc = card->dev.node_desc;

	memcpy(data, given, clamp_t(long, cmd->in_end - given, 0, SZ_1K));
	switch (id) {
	case MLX5_REG_HOST_ENDIANNESS:
		return MLX5_CMD_STAT_OK;
	case MLX5_REG_NODE_DESC:
		if (write)
			memcpy(node_desc, data, IB_DEVICE_NODE_DESC_MAX);
		memcpy(data, node_desc, IB_DEVICE_NODE_DESC_MAX);
		return MLX5_CMD_STAT_OK;
	default:
		return access_port_register(card, id, write, data);
	}
}

/* There is no event for a new SM. */
int cx_port_event(struct madsim_dev *dev, u32 port, enum ib_event_type event)
{
	static const u8 subtypes[] = {
		[IB_EVENT_PORT_ACTIVE] = MLX5_PORT_CHANGE_SUBTYPE_ACTIVE,
		[IB_EVENT_PORT_ERR] = MLX5_PORT_CHANGE_SUBTYPE_DOWN,
		[IB_EVENT_LID_CHANGE] = MLX5_PORT_CHANGE_SUBTYPE_LID,
		[IB_EVENT_PKEY_CHANGE] = MLX5_PORT_CHANGE_SUBTYPE_PKEY,
		[IB_EVENT_GID_CHANGE] = MLX5_PORT_CHANGE_SUBTYPE_GUID,
		[IB_EVENT_CLIENT_REREGISTER] = MLX5_PORT_CHANGE_SUBTYPE_CLIENT_REREG,
	};

	if (event >= ARRAY_SIZE(subtypes) || !subtypes[event])
		return -EOPNOTSUPP;
	cx_event(to_cx_card(dev), MLX5_EVENT_TYPE_PORT_CHANGE, subtypes[event],
		 &(union ev_data){ .port.port = port << 4 });
	return 0;
}
