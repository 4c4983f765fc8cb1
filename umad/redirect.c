// SPDX-License-Identifier: GPL-2.0-only
/*
 * A redirection of other nodes' requests is a descriptor of its own, which can only
 * be closed. It needs nothing of the umadN that made it, and the core lets it
 * outlive the device.
 */
#include <linux/anon_inodes.h>
#include <linux/capability.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "core_compat.h"
#include "file.h"
#include "port.h"

static int umad_redirection_release(struct inode *inode, struct file *filp)
{
	umad_core_stop_redirecting(filp->private_data);
	return 0;
}

static const struct file_operations redirection_fops = {
	.owner = THIS_MODULE,
	.release = umad_redirection_release,
};

static int umad_redirection_start(struct umad_file *umad,
				  const struct madcore_redirection_attr *attr)
{
	struct madcore_redirection *redirection = ERR_PTR(-ENODEV);
	int fd;

	mutex_lock(&umad->setup_lock);
	if (!umad->shut)
		redirection = umad_core_start_redirecting(umad->port->device, umad->port->num,
							  attr);
	mutex_unlock(&umad->setup_lock);
	if (IS_ERR(redirection))
		return PTR_ERR(redirection);

	fd = anon_inode_getfd("[madcore-redirection]", &redirection_fops, redirection,
			      O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		umad_core_stop_redirecting(redirection);
	return fd;
}

/* Returns the new descriptor. */
int umad_redirection_open(struct umad_file *umad, const struct madcore_umad_redirection *wanted)
{
	struct madcore_redirection_attr attr = {
		.mgmt_class = wanted->mgmt_class,
		.class_version = wanted->mgmt_class_version,
		.oui = wanted->oui,
		.num_attributes = wanted->num_attributes,
		.num_targets = wanted->num_targets,
		.for_process = true,
	};
	int ret;

	if (wanted->flags || attr.num_attributes > MADCORE_UMAD_MAX_ATTRIBUTES ||
	    !attr.num_targets || attr.num_targets > MADCORE_MAX_TARGETS)
		return -EINVAL;
	/* It takes traffic from its present owner, who may be in any namespace. */
	if (!capable(CAP_NET_ADMIN))
		return -EPERM;

	attr.targets = vmemdup_user(u64_to_user_ptr(wanted->targets),
				    attr.num_targets * sizeof(*attr.targets));
	if (IS_ERR(attr.targets))
		return PTR_ERR(attr.targets);
	if (attr.num_attributes)
		attr.attributes = vmemdup_user(u64_to_user_ptr(wanted->attributes),
					       attr.num_attributes * sizeof(*attr.attributes));

	if (IS_ERR(attr.attributes)) {
		ret = PTR_ERR(attr.attributes);
	} else {
		ret = umad_redirection_start(umad, &attr);
		kvfree(attr.attributes);
	}
	kvfree(attr.targets);
	return ret;
}
