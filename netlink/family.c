// SPDX-License-Identifier: GPL-2.0-only
/* The commands, what each accepts, and who may give it. */
#include <linux/module.h>
#include <linux/sizes.h>

#include "netlink/commands.h"
#include "netlink/netlink.h"

static int mad_nl_info_get(struct sk_buff *skb, struct genl_info *info)
{
	static const struct mad_stats_snapshot nothing;
	struct sk_buff *reply = mad_nl_new_reply(info, SZ_8K + SZ_4K);

	if (!reply)
		return -ENOMEM;
	return mad_nl_send_reply(info, reply,
				  nla_put_string(reply, MADCORE_A_VERSION,
						 THIS_MODULE->version ?: "") ?:
				  mad_nl_put_stats(reply, &nothing, true) ?:
				  mad_nl_put_params(reply, &mad_params));
}

static const struct nla_policy port_policy[] = {
	[MADCORE_A_DEVICE_INDEX] = { .type = NLA_U32 },
	[MADCORE_A_PORT] = { .type = NLA_U32 },
};

static const struct nla_policy failure_policy[] = {
	[MADCORE_A_DEVICE_INDEX] = { .type = NLA_U32 },
	[MADCORE_A_PORT] = { .type = NLA_U32 },
	[MADCORE_A_SEQUENCE] = { .type = NLA_U64 },
};

static const struct nla_policy limit_policy[] = {
	[MADCORE_A_DEVICE_INDEX] = { .type = NLA_U32 },
	[MADCORE_A_PORT] = { .type = NLA_U32 },
	[MADCORE_A_UID] = { .type = NLA_U32 },
	[MADCORE_A_CGROUP] = { .type = NLA_NUL_STRING, .len = MADCORE_CGROUP_MAX },
	[MADCORE_A_SMP_RATE] = { .type = NLA_U32 },
	[MADCORE_A_GS_RATE] = { .type = NLA_U32 },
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
	[MADCORE_A_DEFER] = { .type = NLA_FLAG },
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
	[MADCORE_A_KINDS] = NLA_POLICY_RANGE(NLA_U32, 1, GENMASK(MADCORE_PACKET_FAILED, 0)),
	[MADCORE_A_LID] = { .type = NLA_U32 },
	[MADCORE_A_PID] = { .type = NLA_U32 },
	[MADCORE_A_TID] = { .type = NLA_U64 },
	[MADCORE_A_STATUS] = { .type = NLA_U32 },
	[MADCORE_A_BUFFER_SIZE] = { .type = NLA_U32 },
};

#define DUMP(command, handler, accepted, ...) {			\
	.cmd = MADCORE_CMD_##command,				\
	.start = mad_nl_dump_start,				\
	.dumpit = (handler),					\
	.policy = accepted##_policy,				\
	.maxattr = ARRAY_SIZE(accepted##_policy) - 1,		\
	__VA_ARGS__						\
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
	{ .cmd = MADCORE_CMD_INFO_GET, .doit = mad_nl_info_get },
	DUMP(PORT_GET, mad_nl_port_get, port),
	DUMP(QP_GET, mad_nl_qp_get, port),
	DUMP(CLASS_GET, mad_nl_class_get, port),
	DUMP(AGENT_GET, mad_nl_agent_get, port),
	DUMP(REDIRECT_GET, mad_nl_redirect_get, port),
	DUMP(OFFER_GET, mad_nl_offer_get, port),
	DUMP(LIMIT_GET, mad_nl_limit_get, port),
	DUMP(FAILURE_GET, mad_nl_failure_get, failure),
	DUMP(SOURCE_GET, mad_nl_source_get, port),
	DUMP(SUBSCRIBER_GET, mad_nl_subscriber_get, port),
	/* Paths tell whom other users connect to. */
	DUMP(PATH_GET, mad_nl_path_get, port, .flags = GENL_ADMIN_PERM),
	ADMIN(PATH_FLUSH, mad_nl_path_flush, port),
	ADMIN(LIMIT_SET, mad_nl_limit_set, limit),
	ADMIN(SETTING_SET, mad_nl_setting_set, setting),
	ADMIN(REDIRECT_ADD, mad_nl_redirect_add, redirect),
	ADMIN(REDIRECT_DEL, mad_nl_redirect_del, redirect),
	ADMIN(REDIRECT_FLUSH, mad_nl_redirect_flush, flush),
	ADMIN(CAPTURE_OPEN, mad_nl_capture_open, capture),
};

int mad_nl_init(void)
{
	mad_nl_family.ops = commands;
	mad_nl_family.n_ops = ARRAY_SIZE(commands);
	return genl_register_family(&mad_nl_family);
}

/* There is no dump and no capture: each holds the module. */
void mad_nl_exit(void)
{
	genl_unregister_family(&mad_nl_family);
}
