// SPDX-License-Identifier: GPL-2.0-only
/* Port attributes, GIDs and P_Keys: the peer sets them and the host reads them. */

#include "hca.h"

#define DEFAULT_SUBNET_PREFIX	0xfe80000000000000ULL
#define DEFAULT_SUBNET_TIMEOUT	18
#define MAX_LMC			7

static const u32 core_caps[] = {
	[MADSIM_PORT_IB] = RDMA_CORE_PORT_IBA_IB,
	[MADSIM_PORT_OPA] = RDMA_CORE_PORT_INTEL_OPA,
	[MADSIM_PORT_ROCE] = RDMA_CORE_PORT_IBA_ROCE | RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP,
	[MADSIM_PORT_QP0_ONLY] = RDMA_CORE_CAP_PROT_IB | RDMA_CORE_CAP_IB_MAD |
				 RDMA_CORE_CAP_IB_SMI,
	[MADSIM_PORT_QP1_ONLY] = RDMA_CORE_PORT_IBA_IB & ~RDMA_CORE_CAP_IB_SMI,
	[MADSIM_PORT_NO_MAD] = RDMA_CORE_PORT_RAW_PACKET,
};

struct madsim_port *madsim_port(struct madsim_dev *dev, u32 port)
{
	return rdma_is_port_valid(&dev->ibdev, port) ? &dev->ports[port] : NULL;
}

void madsim_init_ports(struct madsim_dev *dev)
{
	u64 guid = be64_to_cpu(dev->config.node_guid);
	u32 num;

	rdma_for_each_port(&dev->ibdev, num) {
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

/*
 * The core reads the ports part-way through registration and takes events
 * only afterwards, so a change in between is announced late.
 */
static void raise_event(struct madsim_dev *dev, u32 port, enum ib_event_type type)
{
	const struct ib_event event = {
		.device = &dev->ibdev,
		.element.port_num = port,
		.event = type,
	};

	lockdep_assert_held(&dev->lock);

	if (dev->state == MADSIM_PLUGGED)
		ib_dispatch_event(&event);
	else if (dev->state == MADSIM_PLUGGING)
		__set_bit(type, &dev->ports[port].pending_events);
}

void madsim_raise_pending_events(struct madsim_dev *dev)
{
	unsigned int type;
	u32 num;

	rdma_for_each_port(&dev->ibdev, num) {
		struct madsim_port *port = &dev->ports[num];

		/* If the link went both ways, only where it ended up matters. */
		__clear_bit(port->attr.state == IB_PORT_ACTIVE ? IB_EVENT_PORT_ERR :
			    IB_EVENT_PORT_ACTIVE, &port->pending_events);
		for_each_set_bit(type, &port->pending_events, BITS_PER_LONG)
			raise_event(dev, num, type);
	}
}

int madsim_port_event(struct madsim_dev *dev, u32 port, enum ib_event_type event)
{
	if (!madsim_port(dev, port))
		return -EINVAL;

	guard(irq_lock)(&dev->lock);
	raise_event(dev, port, event);
	return 0;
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
	if (new->sm_lid != old.sm_lid || new->sm_sl != old.sm_sl)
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

static int madsim_query_port(struct ib_device *ibdev, u32 port, struct ib_port_attr *attr)
{
	struct madsim_dev *dev = to_madsim_dev(ibdev);

	return madsim_verb_error(dev, MADSIM_QUERY_PORT) ?: madsim_get_port(dev, port, attr);
}

static int madsim_query_gid(struct ib_device *ibdev, u32 port, int index, union ib_gid *gid)
{
	struct madsim_dev *dev = to_madsim_dev(ibdev);

	if (!madsim_port(dev, port) || index < 0 || index >= dev->config.nr_gids)
		return -EINVAL;

	guard(irq_lock)(&dev->lock);
	*gid = dev->ports[port].gids[index];
	return 0;
}

static int madsim_query_pkey(struct ib_device *ibdev, u32 port, u16 index, u16 *pkey)
{
	struct madsim_dev *dev = to_madsim_dev(ibdev);

	if (!madsim_port(dev, port) || index >= dev->config.nr_pkeys)
		return -EINVAL;

	guard(irq_lock)(&dev->lock);
	*pkey = dev->ports[port].pkeys[index];
	return madsim_verb_error_locked(dev, MADSIM_QUERY_PKEY);
}

static int madsim_modify_port(struct ib_device *ibdev, u32 port, int mask,
			      struct ib_port_modify *change)
{
	struct madsim_dev *dev = to_madsim_dev(ibdev);
	struct ib_port_attr *attr = &dev->ports[port].attr;
	u32 cap_flags;
	int ret;

	if (mask)
		return -EOPNOTSUPP;
	ret = madsim_verb_error(dev, MADSIM_MODIFY_PORT);
	if (ret)
		return ret;

	mutex_lock(&dev->cap_mutex);
	scoped_guard(irq_lock, &dev->lock)
		cap_flags = attr->port_cap_flags;
	cap_flags = (cap_flags | change->set_port_cap_mask) & ~change->clr_port_cap_mask;

	if (dev->ops->modify_port)
		ret = dev->ops->modify_port(dev->peer, port, cap_flags);
	if (!ret) {
		scoped_guard(irq_lock, &dev->lock)
			attr->port_cap_flags = cap_flags;
	}
	mutex_unlock(&dev->cap_mutex);
	return ret;
}

static int madsim_get_port_immutable(struct ib_device *ibdev, u32 port,
				     struct ib_port_immutable *immutable)
{
	const struct madsim_config *config = &to_madsim_dev(ibdev)->config;
	u32 caps = core_caps[config->kind[port]];

	immutable->core_cap_flags = caps;
	immutable->gid_tbl_len = config->nr_gids;
	immutable->pkey_tbl_len = config->nr_pkeys;
	if (caps & RDMA_CORE_CAP_OPA_MAD)
		immutable->max_mad_size = OPA_MGMT_MAD_SIZE;
	else if (caps & RDMA_CORE_CAP_IB_MAD)
		immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	return 0;
}

static enum rdma_link_layer madsim_get_link_layer(struct ib_device *ibdev, u32 port)
{
	u32 caps = core_caps[to_madsim_dev(ibdev)->config.kind[port]];

	return caps & RDMA_CORE_CAP_PROT_IB ? IB_LINK_LAYER_INFINIBAND : IB_LINK_LAYER_ETHERNET;
}

const struct ib_device_ops madsim_port_ops = {
	.get_link_layer = madsim_get_link_layer,
	.get_port_immutable = madsim_get_port_immutable,
	.modify_port = madsim_modify_port,
	.query_gid = madsim_query_gid,
	.query_pkey = madsim_query_pkey,
	.query_port = madsim_query_port,
};
