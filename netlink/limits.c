// SPDX-License-Identifier: GPL-2.0-only
/* The rate limits of users and cgroups. */
#include <net/sock.h>

#include "mad/rate_limit.h"
#include "netlink/commands.h"

static int mad_nl_put_limit(struct sk_buff *skb, const struct mad_rate_record *record)
{
	const struct mad_rate_key *key = &record->key;

	return (uid_valid(key->uid) ? mad_nl_put_uid(skb, key->uid) :
				      mad_nl_put_cgroup(skb, key->cgroup)) ?:
	       nla_put_u32(skb, MADCORE_A_SMP_RATE, record->rates[0]) ?:
	       nla_put_u32(skb, MADCORE_A_GS_RATE, record->rates[1]) ?:
	       mad_nl_put_u64(skb, MADCORE_A_COUNT, record->held);
}

/* Those of @port, or with NULL those of all ports together. */
static int mad_nl_fill_limits(struct mad_nl_dump *dump, struct mad_port *port)
{
	unsigned long cursor = *dump->item;
	struct mad_rate_record record;
	int ret;

	while (mad_rate_limit_read(&cursor, &record)) {
		if (record.key.node_guid != (port ? port->device->node_guid : 0))
			continue;
		if (port && (!record.key.node_guid || record.key.port != port->num))
			continue;
		ret = port ? mad_nl_begin_port(dump, port) : mad_nl_begin(dump);
		ret = mad_nl_end(dump, ret ?: mad_nl_put_limit(dump->skb, &record));
		if (ret)
			return ret;
		*dump->item = cursor;
	}
	return 0;
}

int mad_nl_limit_get(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct mad_nl_dump dump = { .skb = skb, .cb = cb };

	dump.item = mad_nl_dump_state(&dump);
	if (mad_nl_fill_limits(&dump, NULL))
		return skb->len;
	*dump.item = MAD_MAX_RATE_LIMITS;
	return mad_nl_dump_ports(skb, cb, mad_nl_fill_limits);
}

static int mad_nl_parse_sender(struct genl_info *info, struct mad_rate_key *key)
{
	struct nlattr *uid = info->attrs[MADCORE_A_UID], *cgroup = info->attrs[MADCORE_A_CGROUP];
	const char *path = cgroup ? nla_data(cgroup) : "/";
	size_t length = strlen(path);

	key->uid = uid ? make_kuid(current_user_ns(), nla_get_u32(uid)) : INVALID_UID;
	if (uid_valid(key->uid) == !!cgroup || (uid && cgroup)) {
		GENL_SET_ERR_MSG(info, "a limit is for either a uid or a cgroup");
		return -EINVAL;
	}
	if (*path != '/' || strstr(path, "//")) {
		GENL_SET_ERR_MSG(info, "a cgroup is a path as in /proc/PID/cgroup");
		return -EINVAL;
	}
	memcpy(key->cgroup, path, length - (path[length - 1] == '/'));
	return 0;
}

static int mad_nl_parse_ports(struct genl_info *info, struct mad_rate_key *key)
{
	struct mad_port *port;

	if (!info->attrs[MADCORE_A_DEVICE_INDEX] && !info->attrs[MADCORE_A_PORT])
		return mad_nl_check_all_ports(info);
	port = mad_nl_get_port(info, true);
	if (IS_ERR(port))
		return PTR_ERR(port);
	key->node_guid = port->device->node_guid;
	key->port = port->num;
	mad_port_put(port);
	if (key->node_guid)
		return 0;
	GENL_SET_ERR_MSG(info, "the device has no GUID; set the limit for all ports");
	return -EOPNOTSUPP;
}

int mad_nl_limit_set(struct sk_buff *skb, struct genl_info *info)
{
	const u32 rates[] = {
		mad_nl_u32_or(info->attrs[MADCORE_A_SMP_RATE], 0),
		mad_nl_u32_or(info->attrs[MADCORE_A_GS_RATE], 0),
	};
	struct mad_rate_key key = {};
	int ret = mad_nl_parse_sender(info, &key) ?: mad_nl_parse_ports(info, &key);

	if (ret)
		return ret;
	ret = mad_rate_limit_set(&key, rates);
	if (ret == -ENOENT)
		GENL_SET_ERR_MSG(info, "there is no such limit");
	if (ret == -ENOSPC)
		GENL_SET_ERR_MSG(info, "there are too many limits");
	return ret;
}
