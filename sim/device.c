// SPDX-License-Identifier: GPL-2.0-only
/* A device's life, and the verbs that concern the whole of it. */

#include <linux/module.h>
#include <net/net_namespace.h>

#include "hca.h"

#define DEFAULT_NR_PKEYS	16
#define DEFAULT_NR_GIDS		8
#define DEFAULT_MAX_QP_WR	16384
/* Locally administered, with the low byte left for the port number. */
#define MADE_UP_GUID		0x026d616400000000ULL

/* Returns @error, for the verb to fail with. */
int madsim_violation(struct madsim_dev *dev, int error, const char *what)
{
	lockdep_assert_held(&dev->lock);

	/* Only the first warns: the backtraces of a loop would bury it. */
	if (!dev->counts.violations++)
		WARN(!dev->config.quiet, "%s: %s\n", dev_name(&dev->ibdev.dev), what);
	else if (!dev->config.quiet)
		dev_err_ratelimited(&dev->ibdev.dev, "%s\n", what);
	return error;
}

void madsim_count(struct madsim_dev *dev, u32 *counter, int change)
{
	guard(irq_lock)(&dev->lock);
	*counter += change;
}

struct madsim_counts madsim_get_counts(struct madsim_dev *dev)
{
	guard(irq_lock)(&dev->lock);
	return dev->counts;
}
EXPORT_SYMBOL_GPL(madsim_get_counts);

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
		.kernel_cap_flags = IBK_LOCAL_DMA_LKEY,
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
					int access, struct ib_udata *udata)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static int madsim_dereg_mr(struct ib_mr *mr, struct ib_udata *udata)
{
	return -EOPNOTSUPP;
}

static int madsim_process_mad(struct ib_device *ibdev, int flags, u32 port,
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

static const struct ib_device_ops madsim_device_ops = {
	.owner = THIS_MODULE,
	.driver_id = RDMA_DRIVER_UNKNOWN,

	.alloc_pd = madsim_alloc_pd,
	.dealloc_pd = madsim_dealloc_pd,
	.dereg_mr = madsim_dereg_mr,
	.get_dma_mr = madsim_get_dma_mr,
	.query_device = madsim_query_device,
	.reg_user_mr = madsim_reg_user_mr,

	INIT_RDMA_OBJ_SIZE(ib_pd, madsim_pd, ibpd),
};

static const struct ib_device_ops madsim_firmware_ops = {
	.process_mad = madsim_process_mad,
};

static bool config_is_valid(const struct madsim_config *config)
{
	unsigned int port;

	for (port = 0; port < ARRAY_SIZE(config->kind); port++)
		if (config->kind[port] > MADSIM_PORT_NO_MAD)
			return false;
	if (config->is_switch && config->kind[0] == MADSIM_PORT_ROCE)
		return false;
	return config->nr_ports <= MADSIM_MAX_PORTS && config->nr_pkeys <= MADSIM_MAX_PKEYS &&
	       config->nr_gids <= MADSIM_MAX_GIDS && config->max_qp_wr <= MADSIM_MAX_CQE;
}

static void adopt_config(struct madsim_dev *dev, const struct madsim_config *given)
{
	struct madsim_config *config = &dev->config;

	strscpy(dev->name, given->name ?: "madsim%d", sizeof(dev->name));
	strscpy(dev->ibdev.node_desc, given->node_desc ?: "madsim", sizeof(dev->ibdev.node_desc));

	*config = *given;
	config->name = dev->name;
	config->node_desc = dev->ibdev.node_desc;
	config->node_guid = given->node_guid ?: cpu_to_be64(MADE_UP_GUID | dev->parent->id << 8);
	config->sys_image_guid = given->sys_image_guid ?: config->node_guid;
	config->nr_ports = given->nr_ports ?: 1;
	config->nr_pkeys = given->nr_pkeys ?: DEFAULT_NR_PKEYS;
	config->nr_gids = given->nr_gids ?: DEFAULT_NR_GIDS;
	config->max_qp_wr = given->max_qp_wr ?: DEFAULT_MAX_QP_WR;
	config->snap_len = given->snap_len ?: MADSIM_MAX_PAYLOAD;
}

static void describe_to_core(struct madsim_dev *dev)
{
	struct ib_device *ibdev = &dev->ibdev;

	ibdev->dev.parent = &dev->parent->dev;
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
	if (dev->ops->process_mad)
		ib_set_device_ops(ibdev, &madsim_firmware_ops);
}

struct madsim_dev *madsim_create(const struct madsim_config *config,
				 const struct madsim_peer_ops *ops, void *peer)
{
	const struct platform_device_info parent = {
		.name = "madsim",
		.id = PLATFORM_DEVID_AUTO,
		.dma_mask = DMA_BIT_MASK(64),
	};
	struct madsim_dev *dev;
	int ret = -ENOMEM;

	if (!ops->transmit || !config_is_valid(config))
		return ERR_PTR(-EINVAL);

	dev = ib_alloc_device(madsim_dev, ibdev);
	if (!dev)
		return ERR_PTR(-ENOMEM);
	dev->payload = kmalloc(MADSIM_MAX_PAYLOAD, GFP_KERNEL);
	if (!dev->payload)
		goto free_dev;
	dev->wq = alloc_ordered_workqueue("madsim", WQ_MEM_RECLAIM);
	if (!dev->wq)
		goto free_payload;
	dev->parent = platform_device_register_full(&parent);
	if (IS_ERR(dev->parent)) {
		ret = PTR_ERR(dev->parent);
		goto free_wq;
	}

	dev->ops = ops;
	dev->peer = peer;
	mutex_init(&dev->cap_mutex);
	spin_lock_init(&dev->lock);
	INIT_LIST_HEAD(&dev->attachments);
	adopt_config(dev, config);
	describe_to_core(dev);
	madsim_init_ports(dev);
	return dev;

free_wq:
	destroy_workqueue(dev->wq);
free_payload:
	kfree(dev->payload);
free_dev:
	ib_dealloc_device(&dev->ibdev);
	return ERR_PTR(ret);
}
EXPORT_SYMBOL_GPL(madsim_create);

static int bind_roce_ports(struct madsim_dev *dev)
{
	u32 port;
	int ret;

	rdma_for_each_port(&dev->ibdev, port) {
		if (dev->config.kind[port] != MADSIM_PORT_ROCE)
			continue;
		ret = ib_device_set_netdev(&dev->ibdev, init_net.loopback_dev, port);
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
	if (dev->state != from)
		return false;

	dev->state = to;
	if (to == MADSIM_PLUGGED)
		madsim_raise_pending_events(dev);
	else if (to == MADSIM_UNPLUGGED)
		madsim_flush_all_sends(dev);
	return true;
}

int madsim_plug(struct madsim_dev *dev)
{
	struct device *dma_device = dev->config.real_dma ? &dev->parent->dev : NULL;
	int ret;

	if (!change_state(dev, MADSIM_CREATED, MADSIM_PLUGGING))
		return -EBUSY;

	ret = dev->config.is_switch ? pad_switch_port_data(&dev->ibdev) : bind_roce_ports(dev);
	if (!ret)
		ret = ib_register_device(&dev->ibdev, dev->name, dma_device);
	change_state(dev, MADSIM_PLUGGING, ret ? MADSIM_UNPLUGGED : MADSIM_PLUGGED);
	return ret;
}
EXPORT_SYMBOL_GPL(madsim_plug);

static void check_all_released(struct madsim_dev *dev)
{
	const struct madsim_counts *counts = &dev->counts;

	guard(irq_lock)(&dev->lock);
	if (counts->qps || counts->cqs || counts->ahs || counts->pds)
		madsim_violation(dev, 0, "a QP, CQ, AH or PD outlived the device");
}

void madsim_unplug(struct madsim_dev *dev)
{
	if (!change_state(dev, MADSIM_PLUGGED, MADSIM_UNPLUGGED))
		return;

	ib_unregister_device(&dev->ibdev);
	flush_workqueue(dev->wq);
	check_all_released(dev);
}
EXPORT_SYMBOL_GPL(madsim_unplug);

void madsim_destroy(struct madsim_dev *dev)
{
	struct platform_device *parent = dev->parent;

	madsim_unplug(dev);
	destroy_workqueue(dev->wq);
	kfree(dev->payload);
	ib_dealloc_device(&dev->ibdev);
	platform_device_unregister(parent);
}
EXPORT_SYMBOL_GPL(madsim_destroy);

struct ib_device *madsim_ib_device(struct madsim_dev *dev)
{
	return &dev->ibdev;
}
EXPORT_SYMBOL_GPL(madsim_ib_device);
