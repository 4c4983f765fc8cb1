// SPDX-License-Identifier: GPL-2.0-only
/* Which UD QPs belong to which multicast groups. */

#include "hca.h"

/* On the device's list, of at most MADSIM_MAX_ATTACHMENTS. */
struct madsim_attachment {
	struct list_head node;
	struct madsim_qp *qp;
	union ib_gid mgid;
};

static bool is_for_group(const struct madsim_attachment *attachment, const union ib_gid *mgid)
{
	return !memcmp(&attachment->mgid, mgid, sizeof(*mgid));
}

static struct madsim_attachment *find_attachment(struct madsim_qp *qp, const union ib_gid *mgid)
{
	struct madsim_attachment *attachment;

	list_for_each_entry(attachment, &to_hca(madsim_qp_dev(qp))->attachments, node)
		if (attachment->qp == qp && is_for_group(attachment, mgid))
			return attachment;
	return NULL;
}

static void remove_attachment(struct madsim_dev *dev, struct madsim_attachment *attachment)
{
	list_del(&attachment->node);
	to_hca(dev)->nr_attachments--;
	kfree(attachment);
}

/* Succeeds if any member took the packet. */
int madsim_deliver_multicast(struct madsim_dev *dev, const struct madsim_packet *packet)
{
	struct madsim_attachment *attachment;
	int ret = -ENOENT;

	lockdep_assert_held(&dev->lock);

	if (!packet->has_grh)
		return ret;

	list_for_each_entry(attachment, &to_hca(dev)->attachments, node) {
		int result;

		if (!is_for_group(attachment, &packet->grh.dgid) ||
		    (!dev->config.is_switch && attachment->qp->port != packet->port))
			continue;
		result = madsim_deliver(attachment->qp, packet);
		if (ret)
			ret = result;
	}
	return ret;
}

void madsim_detach_all(struct madsim_qp *qp)
{
	struct madsim_dev *dev = madsim_qp_dev(qp);
	struct madsim_attachment *attachment, *next;

	list_for_each_entry_safe(attachment, next, &to_hca(dev)->attachments, node) {
		if (attachment->qp != qp)
			continue;
		madsim_violation(dev, 0, "QP destroyed while in a multicast group");
		remove_attachment(dev, attachment);
	}
}

static int add_attachment(struct madsim_dev *dev, struct madsim_attachment *attachment)
{
	guard(irq_lock)(&dev->lock);
	if (find_attachment(attachment->qp, &attachment->mgid))
		return -EEXIST;
	if (to_hca(dev)->nr_attachments == MADSIM_MAX_ATTACHMENTS)
		return -ENOMEM;

	list_add_tail(&attachment->node, &to_hca(dev)->attachments);
	to_hca(dev)->nr_attachments++;
	return 0;
}

static void tell_peer(struct ib_qp *ibqp, const union ib_gid *mgid, u16 mlid, bool join)
{
	struct madsim_dev *dev = to_madsim_dev(ibqp->device);

	if (dev->ops->multicast)
		dev->ops->multicast(dev->peer, ibqp->port, mgid, mlid, join);
}

static int madsim_attach_mcast(struct ib_qp *ibqp, union ib_gid *mgid, u16 mlid)
{
	struct madsim_attachment *attachment = kmalloc(sizeof(*attachment), GFP_KERNEL);
	int ret;

	if (!attachment)
		return -ENOMEM;

	attachment->qp = to_madsim_qp(ibqp);
	attachment->mgid = *mgid;
	ret = add_attachment(to_madsim_dev(ibqp->device), attachment);
	if (ret) {
		kfree(attachment);
		return ret == -EEXIST ? 0 : ret;
	}
	tell_peer(ibqp, mgid, mlid, true);
	return 0;
}

static int madsim_detach_mcast(struct ib_qp *ibqp, union ib_gid *mgid, u16 mlid)
{
	struct madsim_dev *dev = to_madsim_dev(ibqp->device);
	struct madsim_attachment *attachment;

	scoped_guard(irq_lock, &dev->lock) {
		attachment = find_attachment(to_madsim_qp(ibqp), mgid);
		if (!attachment)
			return -EINVAL;
		remove_attachment(dev, attachment);
	}
	tell_peer(ibqp, mgid, mlid, false);
	return 0;
}

const struct ib_device_ops madsim_multicast_ops = {
	.attach_mcast = madsim_attach_mcast,
	.detach_mcast = madsim_detach_mcast,
};
