// SPDX-License-Identifier: GPL-2.0-only
/*
 * A setting can be given to each port. A limit is any other module parameter of
 * ours; it is found by its prefix, so a new one needs nothing here.
 */
#include <linux/module.h>
#include <linux/slab.h>

#include "control/commands.h"

#define PARAMETER_PREFIX	"mad_"

static_assert(MAD_OFF == 0 && MAD_ON == 1 && MAD_AUTO == 2, "the values of enum madcore_switch");

static int find_setting(const char *name)
{
	int setting;

	for (setting = 0; setting < MAD_SETTING_COUNT; setting++)
		if (!strcmp(name, mad_setting_infos[setting].name))
			return setting;
	return -ENOENT;
}

/* NULL if the parameter is no limit. */
static const char *limit_name(const struct kernel_param *param)
{
	const char *name = param->name + str_has_prefix(param->name, PARAMETER_PREFIX);

	return name != param->name && param->perm & 0200 && find_setting(name) < 0 ? name : NULL;
}

static int put_setting(struct sk_buff *skb, const struct mad_settings *settings,
		       enum mad_setting setting)
{
	const struct mad_setting_info *info = &mad_setting_infos[setting];
	bool inherited = READ_ONCE(settings->values[setting]) == MAD_FOLLOW_PARAMETER;
	struct nlattr *nest = nla_nest_start(skb, MADCORE_A_SETTING);

	if (!nest || nla_put_string(skb, MADCORE_A_NAME, info->name) ||
	    nla_put_u32(skb, MADCORE_A_VALUE, mad_settings_get(settings, setting)) ||
	    nla_put_u32(skb, MADCORE_A_MIN, info->min) ||
	    nla_put_u32(skb, MADCORE_A_MAX, info->max) ||
	    nla_put_flag(skb, MADCORE_A_PER_PORT) ||
	    (info->is_switch && nla_put_flag(skb, MADCORE_A_SWITCH)) ||
	    (inherited && nla_put_flag(skb, MADCORE_A_INHERITED)))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

int control_put_settings(struct sk_buff *skb, const struct mad_settings *settings)
{
	int setting, ret = 0;

	for (setting = 0; setting < MAD_SETTING_COUNT && !ret; setting++)
		ret = put_setting(skb, settings, setting);
	return ret;
}

static int put_limit(struct sk_buff *skb, const struct kernel_param *param, char *page)
{
	const char *name = limit_name(param);
	struct nlattr *nest;
	u32 value;

	if (!name || param->ops->get(page, param) < 0 || kstrtou32(page, 10, &value))
		return 0;
	nest = nla_nest_start(skb, MADCORE_A_SETTING);
	if (!nest || nla_put_string(skb, MADCORE_A_NAME, name) ||
	    nla_put_u32(skb, MADCORE_A_VALUE, value))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

/* Can also fail with -ENOMEM. */
int control_put_limits(struct sk_buff *skb)
{
	char *page = (char *)get_zeroed_page(GFP_KERNEL);
	unsigned int i;
	int ret = 0;

	if (!page)
		return -ENOMEM;
	kernel_param_lock(THIS_MODULE);
	for (i = 0; i < THIS_MODULE->num_kp && !ret; i++)
		ret = put_limit(skb, &THIS_MODULE->kp[i], page);
	kernel_param_unlock(THIS_MODULE);
	free_page((unsigned long)page);
	return ret;
}

static int set_limit(const char *name, u32 value)
{
	const struct kernel_param *param = THIS_MODULE->kp;
	char text[sizeof("4294967295")];
	int ret;

	for (; param < THIS_MODULE->kp + THIS_MODULE->num_kp; param++) {
		if (!limit_name(param) || strcmp(name, limit_name(param)))
			continue;
		snprintf(text, sizeof(text), "%u", value);
		kernel_param_lock(THIS_MODULE);
		ret = param->ops->set(text, param);
		kernel_param_unlock(THIS_MODULE);
		return ret == -EINVAL ? -ERANGE : ret;
	}
	return -ENOENT;
}

static int set_for_port(struct genl_info *info, int setting, u32 value)
{
	struct mad_port *port = control_get_port(info, true);
	int ret;

	if (IS_ERR(port))
		return PTR_ERR(port);
	ret = setting < 0 ? setting : mad_settings_set(&port->settings, setting, value);
	mad_port_put(port);
	return ret;
}

int control_setting_set(struct sk_buff *skb, struct genl_info *info)
{
	struct nlattr **attrs = info->attrs;
	bool for_port = attrs[MADCORE_A_DEVICE_INDEX] || attrs[MADCORE_A_PORT];
	bool inherit = attrs[MADCORE_A_INHERITED];
	u32 value = control_u32_or(attrs[MADCORE_A_VALUE], MAD_FOLLOW_PARAMETER);
	const char *name;
	int setting, ret;

	if (GENL_REQ_ATTR_CHECK(info, MADCORE_A_NAME))
		return -EINVAL;
	if (inherit == !!attrs[MADCORE_A_VALUE] || (inherit && !for_port)) {
		GENL_SET_ERR_MSG(info, "either give a value, or let a port inherit it");
		return -EINVAL;
	}

	if (!for_port && !net_eq(genl_info_net(info), &init_net)) {
		GENL_SET_ERR_MSG(info, "only the initial network namespace sets all ports");
		return -EPERM;
	}

	name = nla_data(attrs[MADCORE_A_NAME]);
	setting = find_setting(name);
	if (!inherit && value == MAD_FOLLOW_PARAMETER)
		ret = -ERANGE;
	else if (for_port)
		ret = set_for_port(info, setting, value);
	else if (setting >= 0)
		ret = mad_settings_set(&mad_parameters, setting, value);
	else
		ret = set_limit(name, value);

	if (ret == -ENOENT)
		NL_SET_ERR_MSG_ATTR(info->extack, attrs[MADCORE_A_NAME], "no such setting");
	if (ret == -ERANGE)
		NL_SET_ERR_MSG_ATTR(info->extack, attrs[MADCORE_A_VALUE], "it is out of range");
	return ret;
}
