// SPDX-License-Identifier: GPL-2.0-only
/* The commands, what each accepts, and who may give it. */
#include <linux/module.h>
#include <linux/sizes.h>

#include "control/commands.h"
#include "control/devices.h"
#include "control/service.h"
#include "mad/figures.h"

static int info_get(struct sk_buff *skb, struct genl_info *info)
{
	static const struct mad_figures nothing;
	struct sk_buff *reply = control_new_reply(info, SZ_8K + SZ_4K);

	if (!reply)
		return -ENOMEM;
	return control_send_reply(info, reply,
				  nla_put_string(reply, MADCORE_A_VERSION,
						 THIS_MODULE->version ?: "") ?:
				  control_put_figures(reply, &nothing, true) ?:
				  control_put_settings(reply, &mad_parameters) ?:
				  control_put_limits(reply));
}

static int fill_port(struct control_dump *dump, struct mad_port *port)
{
	return control_end(dump, control_begin_port(dump, port) ?:
				 control_put_settings(dump->skb, &port->settings) ?:
				 control_put_redirect_usage(dump->skb, port));
}

static int port_get(struct sk_buff *skb, struct netlink_callback *cb)
{
	return control_dump_ports(skb, cb, fill_port);
}

static const struct nla_policy port_policy[] = {
	[MADCORE_A_DEVICE_INDEX] = { .type = NLA_U32 },
	[MADCORE_A_PORT] = { .type = NLA_U32 },
};

static const struct nla_policy setting_policy[] = {
	[MADCORE_A_DEVICE_INDEX] = { .type = NLA_U32 },
	[MADCORE_A_PORT] = { .type = NLA_U32 },
	[MADCORE_A_NAME] = { .type = NLA_NUL_STRING, .len = MADCORE_NAME_SIZE - 1 },
	[MADCORE_A_VALUE] = { .type = NLA_U32 },
	[MADCORE_A_INHERITED] = { .type = NLA_FLAG },
};

static const struct nla_policy redirect_policy[] = {
	[MADCORE_A_DEVICE_INDEX] = { .type = NLA_U32 },
	[MADCORE_A_PORT] = { .type = NLA_U32 },
	[MADCORE_A_LID] = { .type = NLA_U32 },
	[MADCORE_A_GID] = NLA_POLICY_EXACT_LEN(sizeof(union ib_gid)),
	[MADCORE_A_CLASS] = { .type = NLA_U8 },
	[MADCORE_A_OUI] = { .type = NLA_U32 },
	[MADCORE_A_REMOTE_QPN] = { .type = NLA_U32 },
	[MADCORE_A_TARGET] = NLA_POLICY_EXACT_LEN(sizeof(struct madcore_target)),
};

static const struct nla_policy flush_policy[] = {
	[MADCORE_A_DEVICE_INDEX] = { .type = NLA_U32 },
	[MADCORE_A_PORT] = { .type = NLA_U32 },
	[MADCORE_A_PERMANENT] = { .type = NLA_FLAG },
};

static const struct nla_policy capture_policy[] = {
	[MADCORE_A_DEVICE_INDEX] = { .type = NLA_U32 },
	[MADCORE_A_PORT] = { .type = NLA_U32 },
	[MADCORE_A_AGENT] = NLA_POLICY_MIN(NLA_U32, 1),
	[MADCORE_A_CLASSES] = NLA_POLICY_RANGE(NLA_BINARY, 1, U8_MAX + 1),
	[MADCORE_A_METHOD] = { .type = NLA_U8 },
	[MADCORE_A_ATTRIBUTE] = { .type = NLA_U16 },
	[MADCORE_A_KINDS] = NLA_POLICY_RANGE(NLA_U32, 1, GENMASK(MADCORE_PACKET_DROPPED, 0)),
	[MADCORE_A_BUFFER_SIZE] = { .type = NLA_U32 },
};

#define DUMP(command, handler) {		\
	.cmd = MADCORE_CMD_##command,		\
	.start = control_dump_start,		\
	.dumpit = (handler),			\
	.policy = port_policy,			\
	.maxattr = ARRAY_SIZE(port_policy) - 1,	\
}

/* GENL_ADMIN_PERM asks for the capability in the initial user namespace. */
#define ADMIN(command, handler, accepted) {			\
	.cmd = MADCORE_CMD_##command,				\
	.flags = GENL_ADMIN_PERM,				\
	.doit = (handler),					\
	.policy = accepted##_policy,				\
	.maxattr = ARRAY_SIZE(accepted##_policy) - 1,		\
}

static const struct genl_ops commands[] = {
	{ .cmd = MADCORE_CMD_INFO_GET, .doit = info_get },
	DUMP(PORT_GET, port_get),
	DUMP(QP_GET, control_qp_get),
	DUMP(CLASS_GET, control_class_get),
	DUMP(AGENT_GET, control_agent_get),
	DUMP(REDIRECT_GET, control_redirect_get),
	DUMP(OFFER_GET, control_offer_get),
	ADMIN(SETTING_SET, control_setting_set, setting),
	ADMIN(REDIRECT_ADD, control_redirect_add, redirect),
	ADMIN(REDIRECT_DEL, control_redirect_del, redirect),
	ADMIN(REDIRECT_FLUSH, control_redirect_flush, flush),
	ADMIN(CAPTURE_OPEN, control_capture_open, capture),
};

struct genl_family control_family __ro_after_init = {
	.name = MADCORE_GENL_NAME,
	.version = MADCORE_GENL_VERSION,
	.netnsok = true,
	.parallel_ops = true,
	.module = THIS_MODULE,
	.ops = commands,
	.n_ops = ARRAY_SIZE(commands),
};

int control_init(void)
{
	int ret = ib_register_client(&control_client);

	if (ret)
		return ret;
	ret = genl_register_family(&control_family);
	if (ret)
		ib_unregister_client(&control_client);
	return ret;
}

/* There is no dump and no capture: each holds the module. */
void control_exit(void)
{
	genl_unregister_family(&control_family);
	ib_unregister_client(&control_client);
}
