// SPDX-License-Identifier: GPL-2.0-only
/* Port attributes, GIDs and P_Keys: the peer sets them and the host reads them. */

#include "adapter.h"

#define DEFAULT_SUBNET_PREFIX	0xfe80000000000000ULL
#define DEFAULT_SUBNET_TIMEOUT	18
#define MAX_LMC			7

struct madsim_port *madsim_port(struct madsim_dev *dev, u32 port)
{
	bool exists = dev->config.is_switch ? !port : port && port <= dev->config.nr_ports;

	return exists ? &dev->ports[port] : NULL;
}

void madsim_init_ports(struct madsim_dev *dev)
{
	u64 guid = be64_to_cpu(dev->config.node_guid);
	u32 num;

	for (num = 0; num <= dev->config.nr_ports; num++) {
		struct madsim_port *port = &dev->ports[num];

		port->attr = (struct ib_port_attr) {
			.subnet_prefix = DEFAULT_SUBNET_PREFIX,
			.state = IB_PORT_INIT,
			.phys_state = IB_PORT_PHYS_STATE_LINK_UP,
			.max_mtu = IB_MTU_4096,
			.active_mtu = IB_MTU_4096,
			.phys_mtu = MADSIM_MAX_PAYLOAD,
			.max_msg_sz = MADSIM_MAX_PAYLOAD,
			.gid_tbl_len = dev->config.nr_gids,
			.pkey_tbl_len = dev->config.nr_pkeys,
			.ip_gids = dev->config.kind[num] == MADSIM_PORT_ROCE,
			.max_vl_num = 1,
			.subnet_timeout = DEFAULT_SUBNET_TIMEOUT,
			.active_width = IB_WIDTH_4X,
			.active_speed = IB_SPEED_QDR,
		};
		port->pkeys[0] = IB_DEFAULT_PKEY_FULL;
		port->gids[0].global.subnet_prefix = cpu_to_be64(DEFAULT_SUBNET_PREFIX);
		port->gids[0].global.interface_id = cpu_to_be64(guid + num);
	}
}

static int raise_event(struct madsim_dev *dev, u32 port, enum ib_event_type event)
{
	lockdep_assert_held(&dev->lock);

	return dev->model->port_event(dev, port, event);
}

int madsim_port_event(struct madsim_dev *dev, u32 port, enum ib_event_type event)
{
	if (!madsim_port(dev, port))
		return -EINVAL;

	guard(irq_lock)(&dev->lock);
	return raise_event(dev, port, event);
}
EXPORT_SYMBOL_GPL(madsim_port_event);

int madsim_get_port(struct madsim_dev *dev, u32 port, struct ib_port_attr *attr)
{
	if (!madsim_port(dev, port))
		return -EINVAL;

	guard(irq_lock)(&dev->lock);
	*attr = dev->ports[port].attr;
	return 0;
}
EXPORT_SYMBOL_GPL(madsim_get_port);

static void update_port(struct madsim_dev *dev, u32 port, const struct ib_port_attr *new)
{
	struct ib_port_attr *attr = &dev->ports[port].attr;
	const struct ib_port_attr old = *attr;

	*attr = *new;
	attr->gid_tbl_len = old.gid_tbl_len;
	attr->pkey_tbl_len = old.pkey_tbl_len;

	if (new->lid != old.lid || new->lmc != old.lmc)
		raise_event(dev, port, IB_EVENT_LID_CHANGE);
	if (dev->config.sm_change_event && (new->sm_lid != old.sm_lid || new->sm_sl != old.sm_sl))
		raise_event(dev, port, IB_EVENT_SM_CHANGE);
	if (new->state == old.state)
		return;
	if (new->state == IB_PORT_ACTIVE)
		raise_event(dev, port, IB_EVENT_PORT_ACTIVE);
	else if (new->state == IB_PORT_DOWN || old.state == IB_PORT_ACTIVE)
		raise_event(dev, port, IB_EVENT_PORT_ERR);
}

int madsim_set_port(struct madsim_dev *dev, u32 port, const struct ib_port_attr *attr)
{
	if (!madsim_port(dev, port) || attr->lmc > MAX_LMC)
		return -EINVAL;

	guard(irq_lock)(&dev->lock);
	update_port(dev, port, attr);
	return 0;
}
EXPORT_SYMBOL_GPL(madsim_set_port);

static void update_table(struct madsim_dev *dev, u32 port, void *entries, const void *values,
			 size_t size, enum ib_event_type event)
{
	guard(irq_lock)(&dev->lock);
	if (!memcmp(entries, values, size))
		return;

	memcpy(entries, values, size);
	raise_event(dev, port, event);
}

int madsim_set_gid(struct madsim_dev *dev, u32 port, u32 index, const union ib_gid *gid)
{
	if (!madsim_port(dev, port) || index >= dev->config.nr_gids)
		return -EINVAL;

	update_table(dev, port, &dev->ports[port].gids[index], gid, sizeof(*gid),
		     IB_EVENT_GID_CHANGE);
	return 0;
}
EXPORT_SYMBOL_GPL(madsim_set_gid);

int madsim_set_pkeys(struct madsim_dev *dev, u32 port, u32 first, const u16 *pkeys, u32 count)
{
	if (!madsim_port(dev, port) || (u64)first + count > dev->config.nr_pkeys)
		return -EINVAL;

	update_table(dev, port, dev->ports[port].pkeys + first, pkeys, count * sizeof(*pkeys),
		     IB_EVENT_PKEY_CHANGE);
	return 0;
}
EXPORT_SYMBOL_GPL(madsim_set_pkeys);

/* The host changes a port's capability mask, if the peer agrees. Sleeps. */
int madsim_change_caps(struct madsim_dev *dev, u32 port, u32 set, u32 clear)
{
	struct ib_port_attr *attr = &dev->ports[port].attr;
	u32 cap_flags;
	int ret = 0;

	mutex_lock(&dev->cap_mutex);
	scoped_guard(irq_lock, &dev->lock)
		cap_flags = attr->port_cap_flags;
	cap_flags = (cap_flags | set) & ~clear;

	if (dev->ops->modify_port)
		ret = dev->ops->modify_port(dev->peer, port, cap_flags);
	if (!ret) {
		scoped_guard(irq_lock, &dev->lock)
			attr->port_cap_flags = cap_flags;
	}
	mutex_unlock(&dev->cap_mutex);
	return ret;
}
