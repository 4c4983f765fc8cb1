// SPDX-License-Identifier: GPL-2.0-only
/* The four ioctls of <rdma/ib_user_mad.h>. */
#include <linux/bitmap.h>
#include <linux/compat.h>
#include <linux/uaccess.h>
#include <madcore/compat.h>

#include "file.h"

/* The mask is made of the caller's longs, whose size matters on big-endian hosts. */
static void mask_from_longs(unsigned long *mask, const void *longs)
{
	if (in_compat_syscall())
		bitmap_from_arr32(mask, longs, IB_MGMT_MAX_METHODS);
	else
		memcpy(mask, longs, IB_MGMT_MAX_METHODS / BITS_PER_BYTE);
}

static int umad_register_v1(struct umad_file *file, struct ib_user_mad_reg_req __user *arg)
{
	struct umad_registration reg = { .id = &arg->id };
	struct ib_user_mad_reg_req wanted;

	if (copy_from_user(&wanted, arg, sizeof(wanted)))
		return -EFAULT;

	reg.qpn = wanted.qpn;
	reg.oui = get_unaligned_be24(wanted.oui);
	reg.req.mgmt_class = wanted.mgmt_class;
	reg.req.mgmt_class_version = wanted.mgmt_class_version;
	mask_from_longs(reg.req.method_mask, wanted.method_mask);
	reg.attr.rmpp_version = wanted.rmpp_version;
	return umad_agent_register(file, &reg);
}

/* Its reserved fields have never been checked, so programs may leave anything there. */
static int umad_register_v2(struct umad_file *file, struct ib_user_mad_reg_req2 __user *arg)
{
	struct umad_registration reg = { .id = &arg->id, .selects_pkey_hdr = true };
	struct ib_user_mad_reg_req2 wanted;

	if (copy_from_user(&wanted, arg, sizeof(wanted)))
		return -EFAULT;
	if (wanted.flags & ~IB_USER_MAD_REG_FLAGS_CAP)
		return put_user(IB_USER_MAD_REG_FLAGS_CAP, &arg->flags) ?: -EINVAL;

	reg.qpn = wanted.qpn;
	reg.oui = wanted.oui;
	reg.req.mgmt_class = wanted.mgmt_class;
	reg.req.mgmt_class_version = wanted.mgmt_class_version;
	bitmap_from_arr64(reg.req.method_mask, wanted.method_mask, IB_MGMT_MAX_METHODS);
	reg.attr.rmpp_version = wanted.rmpp_version;
	reg.attr.flags = wanted.flags;
	return umad_agent_register(file, &reg);
}

static int umad_enable_pkey(struct umad_file *file)
{
	bool too_late;

	mutex_lock(&file->setup_lock);
	too_late = file->hdr_size_is_final;
	if (!too_late)
		WRITE_ONCE(file->hdr_size, sizeof(struct ib_user_mad_hdr));
	mutex_unlock(&file->setup_lock);
	return too_late ? -EINVAL : 0;
}

long umad_ioctl(struct file *filp, unsigned int cmd, unsigned long arg)
{
	struct umad_file *file = filp->private_data;
	void __user *user = (void __user *)arg;
	u32 id;

	switch (cmd) {
	case IB_USER_MAD_ENABLE_PKEY:
		return umad_enable_pkey(file);
	case IB_USER_MAD_REGISTER_AGENT:
		return umad_register_v1(file, user);
	case IB_USER_MAD_REGISTER_AGENT2:
		return umad_register_v2(file, user);
	case IB_USER_MAD_UNREGISTER_AGENT:
		return get_user(id, (u32 __user *)user) ?: umad_agent_unregister(file, id);
	default:
		return umad_extension_ioctl(filp, cmd, user);
	}
}
