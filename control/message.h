/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the commands share. Requests run in parallel. Between the parts of a dump
 * nothing is held, neither a lock nor a reference, so a reader that stalls keeps
 * no device from going.
 *
 * Each control_put_*() returns 0 or -EMSGSIZE. Its caller cancels the message.
 */
#ifndef MADCORE_CONTROL_MESSAGE_H
#define MADCORE_CONTROL_MESSAGE_H

#include <net/genetlink.h>
#include <uapi/madcore/netlink.h>

#include "mad/qp.h"

extern struct genl_family control_family;

/* One part of a dump. */
struct control_dump {
	struct sk_buff *skb;
	struct netlink_callback *cb;
	void *header;			/* of the message being written */
	u64 *item;			/* where to go on; starts at 0 in each port or QP */
};

/* These return 0 when they are through, or -EMSGSIZE to be called again. */
typedef int (*control_port_fn)(struct control_dump *dump, struct mad_port *port);
typedef int (*control_qp_fn)(struct control_dump *dump, struct mad_qp *qp);

int control_dump_start(struct netlink_callback *cb);
int control_dump_ports(struct sk_buff *skb, struct netlink_callback *cb, control_port_fn fill);
int control_dump_qps(struct sk_buff *skb, struct netlink_callback *cb, control_qp_fn fill);

int control_begin_port(struct control_dump *dump, const struct mad_port *port);
int control_begin_qp(struct control_dump *dump, const struct mad_qp *qp);
int control_end(struct control_dump *dump, int error);

struct mad_port *control_get_port(struct genl_info *info, bool port_required);
struct sk_buff *control_new_reply(struct genl_info *info, size_t size);
int control_send_reply(struct genl_info *info, struct sk_buff *reply, int error);

static inline int control_put_u64(struct sk_buff *skb, int type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, MADCORE_A_PAD);
}

static inline int control_put_gid(struct sk_buff *skb, const union ib_gid *gid)
{
	if (!memchr_inv(gid, 0, sizeof(*gid)))
		return 0;
	return nla_put(skb, MADCORE_A_GID, sizeof(*gid), gid);
}

/* In the RDMA core's shared mode every namespace sees every device, but only one has it. */
static inline bool control_net_owns(const struct net *net, const struct ib_device *device)
{
	return net_eq(read_pnet(&device->coredev.rdma_net), net);
}

static inline u32 control_u32_or(const struct nlattr *attr, u32 otherwise)
{
	return attr ? nla_get_u32(attr) : otherwise;
}

#endif
