// SPDX-License-Identifier: GPL-2.0-only
/* A port's cache of paths. */
#include <net/sock.h>

#include "agent/services.h"
#include "netlink/commands.h"
#include "sa/sa.h"

static int mad_nl_put_path(struct sk_buff *skb, const struct mad_sa_path_info *path)
{
	return nla_put(skb, MADCORE_A_PATH_RECORD, sizeof(path->record), path->record) ?:
	       mad_nl_put_u64(skb, MADCORE_A_COUNT, path->hits) ?:
	       nla_put_u32(skb, MADCORE_A_EXPIRES_MS, path->expires_ms);
}

static int mad_nl_fill_paths(struct mad_nl_dump *dump, struct mad_port *port)
{
	struct mad_qp_services *gsi = mad_gsi_services(port);
	unsigned long cursor = *dump->item;
	struct mad_sa_path_info path;
	int ret;

	if (!gsi || !mad_nl_net_owns(sock_net(dump->cb->skb->sk), port->device))
		return 0;
	while (mad_sa_path_cache_read(&gsi->sa->paths, &cursor, &path)) {
		ret = mad_nl_end(dump, mad_nl_begin_port(dump, port) ?:
				       mad_nl_put_path(dump->skb, &path));
		if (ret)
			return ret;
		*dump->item = cursor;
	}
	return 0;
}

int mad_nl_path_get(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mad_nl_dump_ports(skb, cb, mad_nl_fill_paths);
}

int mad_nl_path_flush(struct sk_buff *skb, struct genl_info *info)
{
	struct mad_port *port = mad_nl_get_port(info, true);
	struct sk_buff *reply;
	int ret = -ENOMEM;

	if (IS_ERR(port))
		return PTR_ERR(port);
	reply = mad_nl_new_reply(info, nla_total_size_64bit(sizeof(u64)));
	if (!mad_gsi_services(port)) {
		GENL_SET_ERR_MSG(info, "this port has no SA");
		ret = -EOPNOTSUPP;
	} else if (reply) {
		ret = mad_nl_put_u64(reply, MADCORE_A_COUNT, mad_services_flush_paths(port));
	}
	mad_port_put(port);
	return mad_nl_send_reply(info, reply, ret);
}
