// SPDX-License-Identifier: GPL-2.0-only
/* The verbs that concern a port, and its events. */

#include "hca.h"

static const u32 core_caps[] = {
	[MADSIM_PORT_IB] = RDMA_CORE_PORT_IBA_IB,
	[MADSIM_PORT_OPA] = RDMA_CORE_PORT_INTEL_OPA,
	[MADSIM_PORT_ROCE] = RDMA_CORE_PORT_IBA_ROCE | RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP,
	[MADSIM_PORT_QP0_ONLY] = RDMA_CORE_CAP_PROT_IB | RDMA_CORE_CAP_IB_MAD |
				 RDMA_CORE_CAP_IB_SMI,
	[MADSIM_PORT_QP1_ONLY] = RDMA_CORE_PORT_IBA_IB & ~RDMA_CORE_CAP_IB_SMI,
	[MADSIM_PORT_NO_MAD] = RDMA_CORE_PORT_RAW_PACKET,
};

/*
 * The core reads the ports part-way through registration and takes events
 * only afterwards, so a change in between is announced late.
 */
int madsim_hca_port_event(struct madsim_dev *dev, u32 port, enum ib_event_type type)
{
	const struct ib_event event = {
		.device = dev->ibdev,
		.element.port_num = port,
		.event = type,
	};

	lockdep_assert_held(&dev->lock);

	if (to_hca(dev)->state == MADSIM_PLUGGED)
		ib_dispatch_event(&event);
	else if (to_hca(dev)->state == MADSIM_PLUGGING)
		__set_bit(type, &to_hca(dev)->pending_events[port]);
	return 0;
}

void madsim_raise_pending_events(struct madsim_dev *dev)
{
	unsigned int type;
	u32 num;

	rdma_for_each_port(dev->ibdev, num) {
		unsigned long *pending = &to_hca(dev)->pending_events[num];

		/* If the link went both ways, only where it ended up matters. */
		__clear_bit(dev->ports[num].attr.state == IB_PORT_ACTIVE ? IB_EVENT_PORT_ERR :
			    IB_EVENT_PORT_ACTIVE, pending);
		for_each_set_bit(type, pending, BITS_PER_LONG)
			madsim_hca_port_event(dev, num, type);
	}
}

/* With qp0_owns_link, as QP0 starts and stops. */
void madsim_hca_set_link(struct madsim_dev *dev, u32 port, bool up)
{
	struct ib_port_attr *attr = &dev->ports[port].attr;
	bool was_up = attr->state != IB_PORT_DOWN;

	lockdep_assert_held(&dev->lock);

	if (up == was_up)
		return;
	attr->state = up ? IB_PORT_INIT : IB_PORT_DOWN;
	if (!up)
		madsim_hca_port_event(dev, port, IB_EVENT_PORT_ERR);
}

static int madsim_query_port(struct ib_device *ibdev, compat_port_t port, struct ib_port_attr *attr)
{
	struct madsim_dev *dev = to_madsim_dev(ibdev);

	return madsim_verb_error(dev, MADSIM_QUERY_PORT) ?: madsim_get_port(dev, port, attr);
}

static int madsim_query_gid(struct ib_device *ibdev, compat_port_t port, int index,
			    union ib_gid *gid)
{
	struct madsim_dev *dev = to_madsim_dev(ibdev);

	if (!madsim_port(dev, port) || index < 0 || index >= dev->config.nr_gids)
		return -EINVAL;

	guard(irq_lock)(&dev->lock);
	*gid = dev->ports[port].gids[index];
	return 0;
}

static int madsim_query_pkey(struct ib_device *ibdev, compat_port_t port, u16 index, u16 *pkey)
{
	struct madsim_dev *dev = to_madsim_dev(ibdev);

	if (!madsim_port(dev, port) || index >= dev->config.nr_pkeys)
		return -EINVAL;

	guard(irq_lock)(&dev->lock);
	*pkey = dev->ports[port].pkeys[index];
	return madsim_verb_error_locked(dev, MADSIM_QUERY_PKEY);
}

static int madsim_modify_port(struct ib_device *ibdev, compat_port_t port, int mask,
			      struct ib_port_modify *change)
{
	struct madsim_dev *dev = to_madsim_dev(ibdev);

	if (mask)
		return -EOPNOTSUPP;
	return madsim_verb_error(dev, MADSIM_MODIFY_PORT) ?:
	       madsim_change_caps(dev, port, change->set_port_cap_mask, change->clr_port_cap_mask);
}

static int madsim_get_port_immutable(struct ib_device *ibdev, compat_port_t port,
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

static enum rdma_link_layer madsim_get_link_layer(struct ib_device *ibdev, compat_port_t port)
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
