// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls of <uapi/madcore/umad.h>. */
#include <linux/bitmap.h>
#include <linux/capability.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "core_compat.h"
#include "file.h"

#define AGENT_FLAGS	(MADCORE_UMAD_USER_RMPP | MADCORE_UMAD_FULL_TID | MADCORE_UMAD_IS_SM |	\
			 MADCORE_UMAD_NO_REDIRECT | MADCORE_UMAD_NO_BUSY_RETRY |		\
			 MADCORE_UMAD_NO_PACING)

static_assert(MADCORE_UMAD_MAGIC == RDMA_IOCTL_MAGIC);
static_assert(MADCORE_UMAD_MAX_ATTRIBUTES == MADCORE_MAX_ATTRIBUTES);

/* The caller's structure may be older or newer than ours. */
static int umad_copy_arg(void *ours, size_t our_size, const void __user *arg, size_t size)
{
	int ret = copy_struct_from_user(ours, our_size, arg, size);

	return ret == -E2BIG ? -EINVAL : ret;
}

static long umad_ioctl_query(struct file *filp, void __user *arg, size_t size)
{
	struct madcore_umad_status status = { .size = sizeof(status) };
	struct umad_file *file = filp->private_data;
	size_t known = min(size, sizeof(status));

	status.agent_flags = AGENT_FLAGS;
	umad_queue_status(&file->queue, &status);
	if (copy_to_user(arg, &status, known) || clear_user(arg + known, size - known))
		return -EFAULT;
	return 0;
}

static bool describes_requests(const struct madcore_umad_agent *wanted)
{
	return wanted->mgmt_class_version || wanted->oui || wanted->method_mask[0] ||
	       wanted->method_mask[1] || wanted->num_attributes;
}

static int check_agent(const struct madcore_umad_agent *wanted)
{
	if (wanted->flags & ~AGENT_FLAGS || wanted->reserved ||
	    wanted->num_attributes > MADCORE_UMAD_MAX_ATTRIBUTES ||
	    (!wanted->mgmt_class && describes_requests(wanted)))
		return -EINVAL;

	/* Both take traffic from its present owner, who may be in any namespace. */
	if ((wanted->num_attributes || wanted->flags & MADCORE_UMAD_IS_SM) &&
	    !capable(CAP_NET_ADMIN))
		return -EPERM;
	return 0;
}

static void translate_agent(struct umad_registration *reg, const struct madcore_umad_agent *wanted)
{
	reg->qpn = wanted->qpn;
	reg->oui = wanted->oui;
	reg->req.mgmt_class = wanted->mgmt_class;
	reg->req.mgmt_class_version = wanted->mgmt_class_version;
	bitmap_from_arr64(reg->req.method_mask, wanted->method_mask, IB_MGMT_MAX_METHODS);
	reg->attr.rmpp_version = wanted->rmpp_version;
	reg->attr.num_attributes = wanted->num_attributes;

	if (wanted->flags & MADCORE_UMAD_USER_RMPP)
		reg->attr.flags |= IB_MAD_USER_RMPP;
	if (wanted->flags & MADCORE_UMAD_FULL_TID)
		reg->attr.options |= MADCORE_AGENT_FULL_TID;
	if (wanted->flags & MADCORE_UMAD_IS_SM)
		reg->attr.options |= MADCORE_AGENT_IS_SM;
	if (wanted->flags & MADCORE_UMAD_NO_REDIRECT)
		reg->attr.options |= MADCORE_AGENT_NO_REDIRECT;
	if (wanted->flags & MADCORE_UMAD_NO_BUSY_RETRY)
		reg->attr.options |= MADCORE_AGENT_NO_BUSY_RETRY;
	if (wanted->flags & MADCORE_UMAD_NO_PACING)
		reg->attr.options |= MADCORE_AGENT_NO_PACING;
}

static long umad_ioctl_register_agent(struct file *filp, void __user *arg, size_t size)
{
	struct madcore_umad_agent __user *user = arg;
	struct umad_registration reg = { .id = &user->id, .selects_pkey_hdr = true };
	struct madcore_umad_agent wanted;
	int ret;

	ret = umad_copy_arg(&wanted, sizeof(wanted), arg, size) ?: check_agent(&wanted);
	if (ret)
		return ret;
	translate_agent(&reg, &wanted);

	if (wanted.num_attributes) {
		reg.attr.attributes = memdup_user(u64_to_user_ptr(wanted.attributes),
						  wanted.num_attributes * sizeof(u16));
		if (IS_ERR(reg.attr.attributes))
			return PTR_ERR(reg.attr.attributes);
	}
	ret = umad_agent_register(filp->private_data, &reg);
	kfree(reg.attr.attributes);
	return ret;
}

/* The result is stored before the message moves, so a fault cannot hide that it did. */
static ssize_t umad_move_one(struct umad_file *file, struct madcore_umad_buffer __user *entry,
			     bool write, bool wait)
{
	struct madcore_umad_buffer buffer;
	ssize_t ret;

	if (copy_from_user(&buffer, entry, sizeof(buffer)))
		return -EFAULT;

	if (write)
		ret = put_user(buffer.size, &entry->result) ?:
		      umad_write(file, u64_to_user_ptr(buffer.address), buffer.size);
	else
		ret = umad_read(file, u64_to_user_ptr(buffer.address), buffer.size, wait,
				&entry->result);

	if (ret < 0 && put_user(ret == -ERESTARTSYS || ret == -ERESTARTNOINTR ? -EINTR : ret,
				&entry->result))
		return -EFAULT;
	return ret;
}

static long umad_move_batch(struct file *filp, void __user *arg, size_t size, bool write)
{
	struct madcore_umad_buffer __user *entries;
	struct madcore_umad_batch batch;
	ssize_t ret;
	bool wait;
	u32 moved;

	/* read() and write() get this check from the VFS. */
	if (!(filp->f_mode & (write ? FMODE_WRITE : FMODE_READ)))
		return -EBADF;
	ret = umad_copy_arg(&batch, sizeof(batch), arg, size);
	if (ret)
		return ret;
	if (batch.flags & ~MADCORE_UMAD_DONT_WAIT || !batch.count ||
	    batch.count > MADCORE_UMAD_MAX_BATCH)
		return -EINVAL;

	entries = u64_to_user_ptr(batch.buffers);
	wait = !(batch.flags & MADCORE_UMAD_DONT_WAIT) && !(filp->f_flags & O_NONBLOCK);
	for (moved = 0; moved < batch.count; moved++) {
		ret = umad_move_one(filp->private_data, &entries[moved], write, wait && !moved);
		if (ret < 0)
			break;
		cond_resched();
	}
	return moved ?: ret;
}

static long umad_ioctl_read_batch(struct file *filp, void __user *arg, size_t size)
{
	return umad_move_batch(filp, arg, size, false);
}

static long umad_ioctl_write_batch(struct file *filp, void __user *arg, size_t size)
{
	return umad_move_batch(filp, arg, size, true);
}

static long umad_ioctl_subscribe(struct file *filp, void __user *arg, size_t size)
{
	struct madcore_umad_subscription wanted;

	if (!(filp->f_mode & FMODE_READ))
		return -EBADF;
	return umad_copy_arg(&wanted, sizeof(wanted), arg, size) ?:
	       umad_events_open(filp->private_data, &wanted);
}

static long umad_ioctl_redirect(struct file *filp, void __user *arg, size_t size)
{
	struct madcore_umad_redirection wanted;

	if (!(filp->f_mode & FMODE_WRITE))
		return -EBADF;
	return umad_copy_arg(&wanted, sizeof(wanted), arg, size) ?:
	       umad_redirection_open(filp->private_data, &wanted);
}

/* @first_size is that of the argument when the ioctl was introduced, and never changes. */
static const struct extension {
	unsigned int cmd;
	size_t first_size;
	long (*run)(struct file *filp, void __user *arg, size_t size);
} extensions[] = {
	{ MADCORE_UMAD_READ, offsetofend(struct madcore_umad_batch, flags),
	  umad_ioctl_read_batch },
	{ MADCORE_UMAD_WRITE, offsetofend(struct madcore_umad_batch, flags),
	  umad_ioctl_write_batch },
	{ MADCORE_UMAD_REGISTER, offsetofend(struct madcore_umad_agent, reserved),
	  umad_ioctl_register_agent },
	{ MADCORE_UMAD_QUERY, offsetofend(struct madcore_umad_status, dropped),
	  umad_ioctl_query },
	{ MADCORE_UMAD_SUBSCRIBE, offsetofend(struct madcore_umad_subscription, flags),
	  umad_ioctl_subscribe },
	{ MADCORE_UMAD_REDIRECT, offsetofend(struct madcore_umad_redirection, num_targets),
	  umad_ioctl_redirect },
};

long umad_extension_ioctl(struct file *filp, unsigned int cmd, void __user *arg)
{
	const struct extension *extension;

	for (extension = extensions; extension < extensions + ARRAY_SIZE(extensions); extension++) {
		if ((cmd ^ extension->cmd) & ~IOCSIZE_MASK)
			continue;
		if (!umad_core_is_madcore())
			return -EOPNOTSUPP;
		if (_IOC_SIZE(cmd) < extension->first_size)
			return -EINVAL;
		return extension->run(filp, arg, _IOC_SIZE(cmd));
	}
	return -ENOTTY;
}
