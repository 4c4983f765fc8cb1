// SPDX-License-Identifier: GPL-2.0-only
/* A port as the layer knows it. None of this asks the firmware, so it can be polled. */
#include "agent/services.h"
#include "netlink/commands.h"
#include "sa/sa.h"

static int mad_nl_put_flag_if(struct sk_buff *skb, const char *name, bool set)
{
	return set ? nla_put_string(skb, MADCORE_A_FLAG, name) : 0;
}

static int mad_nl_put_port_state(struct sk_buff *skb, struct mad_port *port)
{
	struct mad_qp_services *gsi = mad_gsi_services(port);

	return nla_put_u8(skb, MADCORE_A_STATE, mad_port_state(port)) ?:
	       nla_put_u32(skb, MADCORE_A_LID, READ_ONCE(port->lid)) ?:
	       nla_put_u32(skb, MADCORE_A_SM_LID, gsi ? READ_ONCE(gsi->sa->route.sm_lid) : 0) ?:
	       nla_put_u32(skb, MADCORE_A_LINK_DOWNS, READ_ONCE(port->link_downs)) ?:
	       mad_nl_put_flag_if(skb, "smi", port->qps[0]) ?:
	       mad_nl_put_flag_if(skb, "sa", gsi && rdma_cap_ib_sa(port->device, port->num)) ?:
	       mad_nl_put_flag_if(skb, "opa", port->opa) ?:
	       mad_nl_put_flag_if(skb, "needs_grh", rdma_is_grh_required(port->device, port->num));
}

static int mad_nl_fill_port(struct mad_nl_dump *dump, struct mad_port *port)
{
	return mad_nl_end(dump, mad_nl_begin_port(dump, port) ?:
				 mad_nl_put_port_state(dump->skb, port) ?:
				 mad_nl_put_params(dump->skb, &port->params) ?:
				 mad_nl_put_redirect_usage(dump->skb, port));
}

int mad_nl_port_get(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mad_nl_dump_ports(skb, cb, mad_nl_fill_port);
}
