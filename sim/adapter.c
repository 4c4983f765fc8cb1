// SPDX-License-Identifier: GPL-2.0-only
/* The functions of madsim.h that each model of adapter has its own way for. */

#include "adapter.h"

#define DEFAULT_NR_PKEYS	16
#define DEFAULT_NR_GIDS		8
#define DEFAULT_MAX_QP_WR	16384
/* Locally administered, with the low byte left for the port number. */
#define MADE_UP_GUID		0x026d610000000000ULL

static const struct madsim_model_ops * const models[MADSIM_NR_MODELS] = {
	[MADSIM_SOFTWARE_HCA] = &madsim_hca_ops,
#ifdef MADSIM_HAS_CONNECTX
	[MADSIM_CONNECTX] = &madsim_connectx_ops,
	[MADSIM_CONNECTX_VF] = &madsim_connectx_ops,
#endif
};

/* Returns @error, for the verb to fail with. */
int madsim_violation(struct madsim_dev *dev, int error, const char *what)
{
	const char *name = dev->ibdev ? dev_name(&dev->ibdev->dev) : dev->name;

	lockdep_assert_held(&dev->lock);

	/* Only the first warns: the backtraces of a loop would bury it. */
	if (!dev->counts.violations++)
		WARN(!dev->config.quiet, "%s: %s\n", name, what);
	else if (!dev->config.quiet)
		pr_err_ratelimited("%s: %s\n", name, what);
	return error;
}

/* The MAD layer knows a returning port by its GUID, so no two adapters may get the same. */
static __be64 make_up_guid(void)
{
	return cpu_to_be64(MADE_UP_GUID | (u64)get_random_u32() << 8);
}

/* @dev is zeroed. */
void madsim_init(struct madsim_dev *dev, const struct madsim_model_ops *model,
		 const struct madsim_config *given, const struct madsim_peer_ops *ops, void *peer)
{
	struct madsim_config *config = &dev->config;

	dev->model = model;
	dev->ops = ops;
	dev->peer = peer;
	mutex_init(&dev->cap_mutex);
	spin_lock_init(&dev->lock);
	strscpy(dev->name, given->name ?: "madsim%d", sizeof(dev->name));
	strscpy(dev->node_desc, given->node_desc ?: "madsim", sizeof(dev->node_desc));

	*config = *given;
	config->name = dev->name;
	config->node_desc = dev->node_desc;
	config->node_guid = given->node_guid ?: make_up_guid();
	config->sys_image_guid = given->sys_image_guid ?: config->node_guid;
	config->nr_ports = given->nr_ports ?: 1;
	config->nr_pkeys = given->nr_pkeys ?: DEFAULT_NR_PKEYS;
	config->nr_gids = given->nr_gids ?: DEFAULT_NR_GIDS;
	config->max_qp_wr = given->max_qp_wr ?: DEFAULT_MAX_QP_WR;
	config->snap_len = given->snap_len ?: MADSIM_MAX_PAYLOAD;
	madsim_init_ports(dev);
}

static bool config_is_valid(const struct madsim_config *config)
{
	unsigned int port;

	for (port = 0; port < ARRAY_SIZE(config->kind); port++)
		if (config->kind[port] > MADSIM_PORT_NO_MAD)
			return false;
	if (config->is_switch && config->kind[0] == MADSIM_PORT_ROCE)
		return false;
	return (unsigned int)config->model < MADSIM_NR_MODELS &&
	       config->nr_ports <= MADSIM_MAX_PORTS && config->nr_pkeys <= MADSIM_MAX_PKEYS &&
	       config->nr_gids <= MADSIM_MAX_GIDS;
}

struct madsim_dev *madsim_create(const struct madsim_config *config,
				 const struct madsim_peer_ops *ops, void *peer)
{
	if (!ops->transmit || !config_is_valid(config))
		return ERR_PTR(-EINVAL);
	if (!models[config->model])
		return ERR_PTR(-EOPNOTSUPP);
	return models[config->model]->alloc(config, ops, peer);
}
EXPORT_SYMBOL_GPL(madsim_create);

int madsim_plug(struct madsim_dev *dev)
{
	return dev->model->plug(dev);
}
EXPORT_SYMBOL_GPL(madsim_plug);

void madsim_unplug(struct madsim_dev *dev)
{
	dev->model->unplug(dev);
}
EXPORT_SYMBOL_GPL(madsim_unplug);

void madsim_destroy(struct madsim_dev *dev)
{
	madsim_unplug(dev);
	dev->model->free(dev);
}
EXPORT_SYMBOL_GPL(madsim_destroy);

struct ib_device *madsim_ib_device(struct madsim_dev *dev)
{
	return READ_ONCE(dev->ibdev);
}
EXPORT_SYMBOL_GPL(madsim_ib_device);

struct madsim_counts madsim_get_counts(struct madsim_dev *dev)
{
	struct madsim_counts counts;

	guard(irq_lock)(&dev->lock);
	counts = dev->counts;
	if (dev->model->count)
		dev->model->count(dev, &counts);
	return counts;
}
EXPORT_SYMBOL_GPL(madsim_get_counts);

int madsim_receive_train(struct madsim_dev *dev, const struct madsim_packet *packet, u32 count)
{
	u32 left = count;
	int ret;

	if (packet->port > dev->config.nr_ports || (!packet->port && !dev->config.is_switch) ||
	    (packet->dest_qpn == IB_MULTICAST_QPN && count != 1))
		return -EINVAL;

	guard(irq_lock)(&dev->lock);
	ret = dev->vanished ? -ENOENT : dev->model->receive(dev, packet, &left);
	dev->counts.received += count - left;
	dev->counts.dropped += left;
	return ret;
}
EXPORT_SYMBOL_GPL(madsim_receive_train);

int madsim_receive(struct madsim_dev *dev, const struct madsim_packet *packet)
{
	return madsim_receive_train(dev, packet, 1);
}
EXPORT_SYMBOL_GPL(madsim_receive);

int madsim_set_send_mode(struct madsim_dev *dev, u32 port, u32 qpn, enum madsim_send_mode mode)
{
	guard(irq_lock)(&dev->lock);
	return dev->model->set_send_mode(dev, port, qpn, mode);
}
EXPORT_SYMBOL_GPL(madsim_set_send_mode);

int madsim_fail_receive(struct madsim_dev *dev, u32 port, u32 qpn, enum ib_wc_status status)
{
	guard(irq_lock)(&dev->lock);
	return dev->model->fail_receive(dev, port, qpn, status);
}
EXPORT_SYMBOL_GPL(madsim_fail_receive);

int madsim_break_qp(struct madsim_dev *dev, u32 port, u32 qpn)
{
	guard(irq_lock)(&dev->lock);
	return dev->model->break_qp(dev, port, qpn);
}
EXPORT_SYMBOL_GPL(madsim_break_qp);

void madsim_stall(struct madsim_dev *dev, bool stalled)
{
	guard(irq_lock)(&dev->lock);
	dev->stalled = stalled || dev->vanished;
	dev->model->health_changed(dev);
}
EXPORT_SYMBOL_GPL(madsim_stall);

void madsim_vanish(struct madsim_dev *dev)
{
	guard(irq_lock)(&dev->lock);
	dev->stalled = true;
	dev->vanished = true;
	dev->model->health_changed(dev);
}
EXPORT_SYMBOL_GPL(madsim_vanish);

int madsim_crash(struct madsim_dev *dev)
{
	guard(irq_lock)(&dev->lock);
	return dev->model->crash ? dev->model->crash(dev) : -EOPNOTSUPP;
}
EXPORT_SYMBOL_GPL(madsim_crash);
