// SPDX-License-Identifier: GPL-2.0-only
/* A device's life, and the verbs that concern the whole of it. */

#include <linux/module.h>
#include <net/net_namespace.h>

#include "hca.h"

void madsim_count(struct madsim_dev *dev, u32 *counter, int change)
{
	guard(irq_lock)(&dev->lock);
	*counter += change;
}

static int madsim_query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
			       struct ib_udata *udata)
{
	const struct madsim_config *config = &to_madsim_dev(ibdev)->config;

	*attr = (struct ib_device_attr) {
		.sys_image_guid = config->sys_image_guid,
		.vendor_id = config->vendor_id,
		.vendor_part_id = config->device_id,
		.device_cap_flags = IB_DEVICE_CURR_QP_STATE_MOD | IB_DEVICE_PORT_ACTIVE_EVENT |
				    IB_DEVICE_SYS_IMAGE_GUID,
		.max_qp = MADSIM_MAX_UD_QPS,
		.max_qp_wr = config->max_qp_wr,
		.max_send_sge = MADSIM_MAX_SGE,
		.max_recv_sge = MADSIM_MAX_SGE,
		.max_cq = INT_MAX,
		.max_cqe = MADSIM_MAX_CQE,
		.max_pd = INT_MAX,
		.max_ah = INT_MAX,
		.max_mcast_grp = MADSIM_MAX_ATTACHMENTS,
		.max_mcast_qp_attach = MADSIM_MAX_UD_QPS,
		.max_total_mcast_qp_attach = MADSIM_MAX_ATTACHMENTS,
		.max_pkeys = config->nr_pkeys,
	};
	compat_offer_local_dma_lkey(attr);
	return 0;
}

static int madsim_alloc_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	struct madsim_dev *dev = to_madsim_dev(pd->device);
	int ret = madsim_verb_error(dev, MADSIM_ALLOC_PD);

	if (!ret)
		madsim_count(dev, &dev->counts.pds, 1);
	return ret;
}

static int madsim_dealloc_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	struct madsim_dev *dev = to_madsim_dev(pd->device);

	madsim_count(dev, &dev->counts.pds, -1);
	return 0;
}

/*
 * Datagrams need only the local DMA key, so there are no memory regions. The
 * core still hides a device from kernel clients unless it has these verbs.
 */
static struct ib_mr *madsim_get_dma_mr(struct ib_pd *pd, int access)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static struct ib_mr *madsim_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova,
					int access, COMPAT_REG_MR_DMAH struct ib_udata *udata)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static int madsim_dereg_mr(struct ib_mr *mr, struct ib_udata *udata)
{
	return -EOPNOTSUPP;
}

static int madsim_process_mad(struct ib_device *ibdev, int flags, compat_port_t port,
			      const struct ib_wc *wc, const struct ib_grh *grh,
			      const struct ib_mad *in, struct ib_mad *out, size_t *out_size,
			      u16 *out_pkey_index)
{
	struct madsim_dev *dev = to_madsim_dev(ibdev);
	const struct madsim_mad_call call = {
		.flags = flags,
		.port = port,
		.wc = wc,
		.grh = grh,
		.in = in,
		.out = out,
		.out_size = out_size,
		.out_pkey_index = out_pkey_index,
	};

	might_sleep();
	return dev->ops->process_mad(dev->peer, &call);
}

/* The core moves only such a device to another network namespace. This one has no contexts. */
static void madsim_disassociate_ucontext(struct ib_ucontext *context)
{
}

static const struct ib_device_ops madsim_device_ops = {
	.owner = THIS_MODULE,

	.alloc_pd = madsim_alloc_pd,
	.dealloc_pd = madsim_dealloc_pd,
	.dereg_mr = madsim_dereg_mr,
	.disassociate_ucontext = madsim_disassociate_ucontext,
	.get_dma_mr = madsim_get_dma_mr,
	.query_device = madsim_query_device,
	.reg_user_mr = madsim_reg_user_mr,

	INIT_RDMA_OBJ_SIZE(ib_pd, madsim_pd, ibpd),
};

static const struct ib_device_ops madsim_firmware_ops = {
	.process_mad = madsim_process_mad,
};

static void describe_to_core(struct madsim_dev *dev)
{
	struct ib_device *ibdev = dev->ibdev;

	ibdev->dev.parent = &to_hca(dev)->parent->dev;
	strscpy(ibdev->node_desc, dev->node_desc, sizeof(ibdev->node_desc));
	ibdev->node_guid = dev->config.node_guid;
	ibdev->node_type = dev->config.is_switch ? RDMA_NODE_IB_SWITCH : RDMA_NODE_IB_CA;
	ibdev->is_switch = dev->config.is_switch;
	ibdev->phys_port_cnt = dev->config.nr_ports;
	ibdev->num_comp_vectors = 1;
	ibdev->local_dma_lkey = MADSIM_LKEY;

	ib_set_device_ops(ibdev, &madsim_device_ops);
	ib_set_device_ops(ibdev, &madsim_port_ops);
	ib_set_device_ops(ibdev, &madsim_ah_ops);
	ib_set_device_ops(ibdev, &madsim_cq_ops);
	ib_set_device_ops(ibdev, &madsim_qp_ops);
	ib_set_device_ops(ibdev, &madsim_multicast_ops);
	ibdev->ops.driver_id = dev->config.driver_id;
	if (dev->ops->process_mad)
		ib_set_device_ops(ibdev, &madsim_firmware_ops);
}

static struct madsim_dev *madsim_hca_alloc(const struct madsim_config *config,
					   const struct madsim_peer_ops *ops, void *peer)
{
	const struct platform_device_info parent = {
		.name = "madsim",
		.id = PLATFORM_DEVID_AUTO,
		.dma_mask = DMA_BIT_MASK(64),
	};
	struct madsim_hca *hca;
	int ret = -ENOMEM;

	if (config->max_qp_wr > MADSIM_MAX_CQE)
		return ERR_PTR(-EINVAL);
	hca = ib_alloc_device(madsim_hca, ibdev);
	if (!hca)
		return ERR_PTR(-ENOMEM);
	hca->payload = kmalloc(MADSIM_MAX_PAYLOAD, GFP_KERNEL);
	if (!hca->payload)
		goto free_dev;
	hca->wq = alloc_ordered_workqueue("madsim", WQ_MEM_RECLAIM);
	if (!hca->wq)
		goto free_payload;
	hca->parent = platform_device_register_full(&parent);
	if (IS_ERR(hca->parent)) {
		ret = PTR_ERR(hca->parent);
		goto free_wq;
	}

	INIT_LIST_HEAD(&hca->attachments);
	madsim_init(&hca->dev, &madsim_hca_ops, config, ops, peer);
	hca->dev.ibdev = &hca->ibdev;
	madsim_dma_init(&hca->dev);
	describe_to_core(&hca->dev);
	return &hca->dev;

free_wq:
	destroy_workqueue(hca->wq);
free_payload:
	kfree(hca->payload);
free_dev:
	ib_dealloc_device(&hca->ibdev);
	return ERR_PTR(ret);
}

static int bind_roce_ports(struct madsim_dev *dev)
{
	u32 port;
	int ret;

	rdma_for_each_port(dev->ibdev, port) {
		if (dev->config.kind[port] != MADSIM_PORT_ROCE)
			continue;
		ret = ib_device_set_netdev(dev->ibdev, init_net.loopback_dev, port);
		if (ret)
			return ret;
	}
	return 0;
}

/*
 * On a switch the core keeps data for port 0 alone, but its SA client reads
 * that of port 1. Have the core allocate as for an adapter, which a change of
 * netdev makes it do, and then set up the entry that it has left out.
 */
static int pad_switch_port_data(struct ib_device *ibdev)
{
	struct ib_port_data *data;
	int ret;

	ibdev->is_switch = false;
	ret = ib_device_set_netdev(ibdev, NULL, 1);
	ibdev->is_switch = true;
	if (ret)
		return ret;

	data = &ibdev->port_data[0];
	data->ib_dev = ibdev;
	spin_lock_init(&data->pkey_list_lock);
	spin_lock_init(&data->netdev_lock);
	INIT_LIST_HEAD(&data->pkey_list);
	return 0;
}

static bool change_state(struct madsim_dev *dev, enum madsim_dev_state from,
			 enum madsim_dev_state to)
{
	guard(irq_lock)(&dev->lock);
	if (to_hca(dev)->state != from)
		return false;

	to_hca(dev)->state = to;
	if (to == MADSIM_PLUGGED)
		madsim_raise_pending_events(dev);
	else if (to == MADSIM_UNPLUGGED)
		madsim_each_qp(dev, madsim_flush_sends);
	return true;
}

static int madsim_hca_plug(struct madsim_dev *dev)
{
	int ret;

	if (!change_state(dev, MADSIM_CREATED, MADSIM_PLUGGING))
		return -EBUSY;

	ret = dev->config.is_switch ? pad_switch_port_data(dev->ibdev) : bind_roce_ports(dev);
	if (!ret)
		ret = ib_register_device(dev->ibdev, dev->name, to_hca(dev)->dma_device);
	change_state(dev, MADSIM_PLUGGING, ret ? MADSIM_UNPLUGGED : MADSIM_PLUGGED);
	return ret ?: madsim_trap_agent_start(dev);
}

static void check_all_released(struct madsim_dev *dev)
{
	const struct madsim_counts *counts = &dev->counts;

	guard(irq_lock)(&dev->lock);
	if (counts->qps || counts->cqs || counts->ahs || counts->pds)
		madsim_violation(dev, 0, "a QP, CQ, AH or PD outlived the device");
}

static void madsim_hca_unplug(struct madsim_dev *dev)
{
	if (!change_state(dev, MADSIM_PLUGGED, MADSIM_UNPLUGGED))
		return;

	madsim_trap_agent_stop(dev);
	ib_unregister_device(dev->ibdev);
	flush_workqueue(to_hca(dev)->wq);
	check_all_released(dev);
}

static void madsim_hca_free(struct madsim_dev *dev)
{
	struct madsim_hca *hca = to_hca(dev);
	struct platform_device *parent = hca->parent;

	destroy_workqueue(hca->wq);
	kfree(hca->payload);
	put_device(hca->dma_device);
	ib_dealloc_device(&hca->ibdev);
	platform_device_unregister(parent);
}

static void madsim_hca_health_changed(struct madsim_dev *dev)
{
	madsim_each_qp(dev, madsim_ring_doorbell);
}

const struct madsim_model_ops madsim_hca_ops = {
	.alloc = madsim_hca_alloc,
	.plug = madsim_hca_plug,
	.unplug = madsim_hca_unplug,
	.free = madsim_hca_free,
	.receive = madsim_hca_receive,
	.port_event = madsim_hca_port_event,
	.set_send_mode = madsim_hca_set_send_mode,
	.fail_receive = madsim_hca_fail_receive,
	.break_qp = madsim_hca_break_qp,
	.health_changed = madsim_hca_health_changed,
};
