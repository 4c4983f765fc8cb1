/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the commands share. Requests run in parallel. Between the parts of a dump
 * nothing is held, neither a lock nor a reference, so a reader that stalls keeps
 * no device from going.
 *
 * Each mad_nl_put_*() returns 0 or -EMSGSIZE. Its caller cancels the message.
 */
#ifndef MADCORE_NETLINK_MESSAGE_H
#define MADCORE_NETLINK_MESSAGE_H

#include <net/genetlink.h>
#include <uapi/madcore/netlink.h>

#include "mad/agent.h"
#include "mad/wire.h"

extern struct genl_family mad_nl_family;

/* One part of a dump. */
struct mad_nl_dump {
	struct sk_buff *skb;
	struct netlink_callback *cb;
	void *header;			/* of the message being written */
	u64 *item;			/* where to go on; starts at 0 in each port or QP */
};

/* These return 0 when they are through, or -EMSGSIZE to be called again. */
typedef int (*mad_nl_port_fn)(struct mad_nl_dump *dump, struct mad_port *port);
typedef int (*mad_nl_qp_fn)(struct mad_nl_dump *dump, struct mad_qp *qp);

int mad_nl_dump_start(struct netlink_callback *cb);
int mad_nl_dump_ports(struct sk_buff *skb, struct netlink_callback *cb, mad_nl_port_fn fill);
int mad_nl_dump_qps(struct sk_buff *skb, struct netlink_callback *cb, mad_nl_qp_fn fill);
u64 *mad_nl_dump_state(struct mad_nl_dump *dump);

int mad_nl_begin(struct mad_nl_dump *dump);
int mad_nl_begin_port(struct mad_nl_dump *dump, const struct mad_port *port);
int mad_nl_begin_qp(struct mad_nl_dump *dump, const struct mad_qp *qp);
int mad_nl_end(struct mad_nl_dump *dump, int error);

struct mad_port *mad_nl_get_port(struct genl_info *info, bool port_required);
int mad_nl_check_all_ports(struct genl_info *info);
struct sk_buff *mad_nl_new_reply(struct genl_info *info, size_t size);
int mad_nl_send_reply(struct genl_info *info, struct sk_buff *reply, int error);

static inline int mad_nl_put_u64(struct sk_buff *skb, int type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, MADCORE_A_PAD);
}

/* Nothing for a GID of zeros. */
static inline int mad_nl_put_gid(struct sk_buff *skb, const u8 *gid)
{
	return mad_gid_is_zero(gid) ? 0 : nla_put(skb, MADCORE_A_GID, sizeof(union ib_gid), gid);
}

/* In the RDMA core's shared mode every namespace sees every device, but only one has it. */
static inline bool mad_nl_net_owns(const struct net *net, const struct ib_device *device)
{
	return net_eq(read_pnet(&device->coredev.rdma_net), net);
}

static inline u32 mad_nl_u32_or(const struct nlattr *attr, u32 otherwise)
{
	return attr ? nla_get_u32(attr) : otherwise;
}

#endif
