// SPDX-License-Identifier: GPL-2.0-only
/* The module parameters, and a port's own values for some of them. */
#include "netlink/commands.h"

static_assert(MAD_OFF == 0 && MAD_ON == 1 && MAD_AUTO == 2, "the values of enum madcore_switch");

static int mad_nl_put_per_port(struct sk_buff *skb, const struct mad_params *params,
			       enum mad_param_id id)
{
	const struct mad_param_info *info = &mad_param_infos[id];
	bool inherited = READ_ONCE(params->values[id]) == MAD_PARAM_INHERITED;

	if (nla_put_flag(skb, MADCORE_A_PER_PORT) ||
	    (info->flags & MAD_SWITCH && nla_put_flag(skb, MADCORE_A_SWITCH)) ||
	    (inherited && nla_put_flag(skb, MADCORE_A_INHERITED)))
		return -EMSGSIZE;
	return 0;
}

static int mad_nl_put_param(struct sk_buff *skb, const struct mad_params *params,
			    enum mad_param_id id)
{
	struct nlattr *nest = nla_nest_start(skb, MADCORE_A_SETTING);

	if (!nest || nla_put_string(skb, MADCORE_A_NAME, mad_param_infos[id].name) ||
	    nla_put_u32(skb, MADCORE_A_VALUE, mad_params_get(params, id)) ||
	    nla_put_u32(skb, MADCORE_A_MIN, mad_param_infos[id].min) ||
	    nla_put_u32(skb, MADCORE_A_MAX, mad_param_infos[id].max) ||
	    nla_put_u32(skb, MADCORE_A_DEFAULT, mad_param_infos[id].initial) ||
	    (mad_param_infos[id].flags & MAD_PER_PORT && mad_nl_put_per_port(skb, params, id)))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

/* All of the module's parameters, or of a port's those that it can have. */
int mad_nl_put_params(struct sk_buff *skb, const struct mad_params *params)
{
	int id, ret = 0;

	for (id = 0; id < MAD_PARAM_COUNT && !ret; id++)
		if (params == &mad_params || mad_param_infos[id].flags & MAD_PER_PORT)
			ret = mad_nl_put_param(skb, params, id);
	return ret;
}

/* @id may be -ENOENT. */
static int mad_nl_set_port_param(struct genl_info *info, int id, u32 value)
{
	struct mad_port *port = mad_nl_get_port(info, true);
	int ret = -ENOENT;

	if (IS_ERR(port))
		return PTR_ERR(port);
	if (id >= 0 && mad_param_infos[id].flags & MAD_PER_PORT)
		ret = mad_params_set(&port->params, id, value);
	mad_port_put(port);
	return ret;
}

int mad_nl_setting_set(struct sk_buff *skb, struct genl_info *info)
{
	struct nlattr **attrs = info->attrs;
	bool for_port = attrs[MADCORE_A_DEVICE_INDEX] || attrs[MADCORE_A_PORT];
	bool inherit = attrs[MADCORE_A_INHERITED];
	u32 value = mad_nl_u32_or(attrs[MADCORE_A_VALUE], MAD_PARAM_INHERITED);
	int id, ret;

	if (GENL_REQ_ATTR_CHECK(info, MADCORE_A_NAME))
		return -EINVAL;
	if (inherit == !!attrs[MADCORE_A_VALUE] || (inherit && !for_port)) {
		GENL_SET_ERR_MSG(info, "either give a value, or let a port inherit it");
		return -EINVAL;
	}
	if (!for_port && mad_nl_check_all_ports(info))
		return -EPERM;

	id = mad_params_find(nla_data(attrs[MADCORE_A_NAME]));
	if (!inherit && value == MAD_PARAM_INHERITED)
		ret = -ERANGE;
	else if (for_port)
		ret = mad_nl_set_port_param(info, id, value);
	else
		ret = id < 0 ? id : mad_params_set(&mad_params, id, value);

	if (ret == -ENOENT)
		NL_SET_ERR_MSG_ATTR(info->extack, attrs[MADCORE_A_NAME], "no such setting");
	if (ret == -ERANGE)
		NL_SET_ERR_MSG_ATTR(info->extack, attrs[MADCORE_A_VALUE], "it is out of range");
	return ret;
}
