// SPDX-License-Identifier: GPL-2.0-only
/* Finding the ports that a request means, and framing the answers. */
#include <linux/module.h>
#include <linux/sizes.h>
#include <madcore/compat.h>
#include <net/sock.h>

#include "netlink/message.h"

/* The longest message is an offer with all the attributes and targets that it may have. */
#define MESSAGE_SIZE	(SZ_16K + SZ_4K)

/* mad_nl_init() adds the commands. */
struct genl_family mad_nl_family __ro_after_init = {
	.name = MADCORE_GENL_NAME,
	.version = MADCORE_GENL_VERSION,
	.netnsok = true,
	.parallel_ops = true,
	.module = THIS_MODULE,
};

/*
 * Dumps go by rising numbers, not by places in lists, so that what stays
 * throughout is reported exactly once whatever comes and goes around it.
 */
struct position {
	u64 port;			/* a port_key() */
	u64 last_port;
	u32 qpn;
	u64 item;
	u64 state;
};

static struct position *position_of(struct netlink_callback *cb)
{
	BUILD_BUG_ON(sizeof(struct position) > sizeof(cb->ctx));
	return (struct position *)cb->ctx;
}

/* A number for the command to use, which starts at 0 and lasts for the whole dump. */
u64 *mad_nl_dump_state(struct mad_nl_dump *dump)
{
	return &position_of(dump->cb)->state;
}

static u64 port_key(u32 device_index, u32 num)
{
	return (u64)device_index << 32 | num;
}

static u64 key_of(const struct mad_port *port)
{
	return port_key(port->device->index, port->num);
}

/* A reference to the lowest port in the range that @net may see, or NULL. */
static struct mad_port *mad_nl_get_first_port(const struct net *net, u64 first, u64 last)
{
	struct mad_port *port, *found = NULL;

	mutex_lock(&mad_ports_mutex);
	list_for_each_entry(port, &mad_ports, link) {
		if (key_of(port) < first || key_of(port) > last ||
		    !rdma_dev_access_netns(port->device, net))
			continue;
		found = port;
		last = key_of(port);
	}
	if (found)
		kref_get(&found->kref);
	mutex_unlock(&mad_ports_mutex);
	return found;
}

static struct mad_port *mad_nl_get_named_port(const struct net *net, struct nlattr **attrs,
					      struct position *range,
					      struct netlink_ext_ack *extack)
{
	struct mad_port *port;
	u32 index;

	if (!attrs[MADCORE_A_DEVICE_INDEX]) {
		NL_SET_ERR_MSG(extack, "a device is needed");
		return ERR_PTR(-EINVAL);
	}
	index = nla_get_u32(attrs[MADCORE_A_DEVICE_INDEX]);
	range->port = port_key(index, mad_nl_u32_or(attrs[MADCORE_A_PORT], 0));
	range->last_port = port_key(index, mad_nl_u32_or(attrs[MADCORE_A_PORT], U32_MAX));

	port = mad_nl_get_first_port(net, range->port, range->last_port);
	if (port)
		return port;
	NL_SET_ERR_MSG(extack, "there is no such port with a MAD service");
	return ERR_PTR(-ENODEV);
}

/*
 * For commands that change or capture: a reference to the request's port or, if it names
 * only a device, to the first of that.
 */
struct mad_port *mad_nl_get_port(struct genl_info *info, bool port_required)
{
	struct position range;
	struct mad_port *port;

	if (port_required && GENL_REQ_ATTR_CHECK(info, MADCORE_A_PORT))
		return ERR_PTR(-EINVAL);
	port = mad_nl_get_named_port(genl_info_net(info), info->attrs, &range, info->extack);
	if (IS_ERR(port) || mad_nl_net_owns(genl_info_net(info), port->device))
		return port;
	mad_port_put(port);
	GENL_SET_ERR_MSG(info, "the device belongs to another network namespace");
	return ERR_PTR(-EPERM);
}

/* For a change that names no port. */
int mad_nl_check_all_ports(struct genl_info *info)
{
	if (net_eq(genl_info_net(info), &init_net))
		return 0;
	GENL_SET_ERR_MSG(info, "only the initial network namespace sets all ports");
	return -EPERM;
}

int mad_nl_dump_start(struct netlink_callback *cb)
{
	struct nlattr **attrs = compat_genl_dump_attrs(cb);
	struct position *position = position_of(cb);
	struct mad_port *port;

	cb->min_dump_alloc = MESSAGE_SIZE;
	position->last_port = U64_MAX;
	if (!attrs[MADCORE_A_DEVICE_INDEX] && !attrs[MADCORE_A_PORT])
		return 0;

	port = mad_nl_get_named_port(sock_net(cb->skb->sk), attrs, position, cb->extack);
	if (IS_ERR(port))
		return PTR_ERR(port);
	mad_port_put(port);
	return 0;
}

static struct mad_qp *lowest_qp(struct list_head *qps, u32 from)
{
	struct mad_qp *qp, *found = NULL;

	list_for_each_entry(qp, qps, link)
		if (qp->qpn >= from && (!found || qp->qpn < found->qpn))
			found = qp;
	return found;
}

static int mad_nl_walk_qps(struct mad_nl_dump *dump, struct mad_port *port, mad_nl_qp_fn fill)
{
	struct position *position = position_of(dump->cb);
	struct mad_qp *qp;
	int ret = 0;

	mutex_lock(&port->qp_mutex);
	while (!ret) {
		qp = lowest_qp(&port->open_qps, position->qpn);
		if (!qp)
			break;
		if (qp->qpn != position->qpn) {
			position->qpn = qp->qpn;
			position->item = 0;
		}
		ret = fill(dump, qp);
		if (!ret) {
			position->qpn++;
			position->item = 0;
		}
	}
	mutex_unlock(&port->qp_mutex);
	return ret;
}

static void move_to_port(struct position *position, u64 key)
{
	if (position->port == key)
		return;
	position->port = key;
	position->qpn = 0;
	position->item = 0;
}

static int mad_nl_walk(struct sk_buff *skb, struct netlink_callback *cb, mad_nl_port_fn fill_port,
		       mad_nl_qp_fn fill_qp)
{
	struct position *position = position_of(cb);
	struct mad_nl_dump dump = { .skb = skb, .cb = cb, .item = &position->item };
	struct mad_port *port;
	int ret;

	while ((port = mad_nl_get_first_port(sock_net(cb->skb->sk), position->port,
					     position->last_port))) {
		move_to_port(position, key_of(port));
		ret = fill_port ? fill_port(&dump, port) : mad_nl_walk_qps(&dump, port, fill_qp);
		mad_port_put(port);
		if (ret)
			return ret == -EMSGSIZE && skb->len ? skb->len : ret;
		move_to_port(position, position->port + 1);
	}
	return 0;
}

int mad_nl_dump_ports(struct sk_buff *skb, struct netlink_callback *cb, mad_nl_port_fn fill)
{
	return mad_nl_walk(skb, cb, fill, NULL);
}

/* @fill runs under port->qp_mutex. */
int mad_nl_dump_qps(struct sk_buff *skb, struct netlink_callback *cb, mad_nl_qp_fn fill)
{
	return mad_nl_walk(skb, cb, NULL, fill);
}

/* Starts a message, which mad_nl_end() must follow even if this fails. */
int mad_nl_begin(struct mad_nl_dump *dump)
{
	const struct nlmsghdr *request = dump->cb->nlh;
	const struct genlmsghdr *command = nlmsg_data(request);

	dump->header = genlmsg_put(dump->skb, NETLINK_CB(dump->cb->skb).portid, request->nlmsg_seq,
				   &mad_nl_family, NLM_F_MULTI, command->cmd);
	return dump->header ? 0 : -EMSGSIZE;
}

int mad_nl_begin_port(struct mad_nl_dump *dump, const struct mad_port *port)
{
	char name[IB_DEVICE_NAME_MAX];

	/* Not dev_name(), which a rename would free under us. */
	strscpy(name, port->device->name, sizeof(name));
	return mad_nl_begin(dump) ?:
	       nla_put_u32(dump->skb, MADCORE_A_DEVICE_INDEX, port->device->index) ?:
	       nla_put_string(dump->skb, MADCORE_A_DEVICE_NAME, name) ?:
	       nla_put_u32(dump->skb, MADCORE_A_PORT, port->num);
}

int mad_nl_begin_qp(struct mad_nl_dump *dump, const struct mad_qp *qp)
{
	return mad_nl_begin_port(dump, qp->port) ?: nla_put_u32(dump->skb, MADCORE_A_QPN, qp->qpn);
}

/* Ends the message, or takes it back if there is an @error, which it returns. */
int mad_nl_end(struct mad_nl_dump *dump, int error)
{
	if (error)
		genlmsg_cancel(dump->skb, dump->header);
	else
		genlmsg_end(dump->skb, dump->header);
	return error;
}

struct sk_buff *mad_nl_new_reply(struct genl_info *info, size_t size)
{
	struct sk_buff *reply = genlmsg_new(size, GFP_KERNEL);

	if (reply && !genlmsg_put_reply(reply, info, &mad_nl_family, 0, info->genlhdr->cmd)) {
		nlmsg_free(reply);
		return NULL;
	}
	return reply;
}

/* Consumes @reply, and sends it unless there is an @error. */
int mad_nl_send_reply(struct genl_info *info, struct sk_buff *reply, int error)
{
	if (error) {
		nlmsg_free(reply);
		return error;
	}
	nlmsg_end(reply, nlmsg_hdr(reply));
	return genlmsg_reply(reply, info);
}
