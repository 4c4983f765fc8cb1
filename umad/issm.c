// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>

#include "core_compat.h"
#include "port.h"

void umad_issm_init(struct umad_issm *issm)
{
	mutex_init(&issm->lock);
	init_waitqueue_head(&issm->released);
	issm->state = UMAD_ISSM_FREE;
}

static int umad_issm_hold(struct umad_port *port)
{
	struct umad_issm *issm = &port->issm;
	int ret;

	lockdep_assert_held(&issm->lock);

	if (issm->state == UMAD_ISSM_GONE)
		return -ENXIO;
	if (!umad_port_is_visible(port))
		return -EPERM;
	if (issm->state == UMAD_ISSM_HELD)
		return -EAGAIN;

	ret = umad_core_hold_issm(port->device, port->num);
	if (!ret)
		WRITE_ONCE(issm->state, UMAD_ISSM_HELD);
	return ret;
}

static void umad_issm_put(struct umad_port *port, enum umad_issm_state next)
{
	struct umad_issm *issm = &port->issm;

	mutex_lock(&issm->lock);
	if (issm->state == UMAD_ISSM_HELD)
		umad_core_release_issm(port->device, port->num);
	if (issm->state != UMAD_ISSM_GONE)
		WRITE_ONCE(issm->state, next);
	mutex_unlock(&issm->lock);
	wake_up_interruptible(&issm->released);
}

/* A holder keeps its descriptor, which means nothing from now on. */
void umad_issm_remove(struct umad_port *port)
{
	umad_issm_put(port, UMAD_ISSM_GONE);
}

static int umad_issm_open(struct inode *inode, struct file *filp)
{
	struct umad_port *port = umad_port_of(inode);
	struct umad_issm *issm = &port->issm;
	bool taken;
	int ret;

	for (;;) {
		mutex_lock(&issm->lock);
		taken = issm->state == UMAD_ISSM_HELD;
		ret = umad_issm_hold(port);
		mutex_unlock(&issm->lock);

		if (!taken || ret != -EAGAIN || filp->f_flags & O_NONBLOCK)
			return ret ?: nonseekable_open(inode, filp);
		if (wait_event_interruptible(issm->released,
					     READ_ONCE(issm->state) != UMAD_ISSM_HELD))
			return -ERESTARTSYS;
	}
}

static int umad_issm_release(struct inode *inode, struct file *filp)
{
	umad_issm_put(umad_port_of(inode), UMAD_ISSM_FREE);
	return 0;
}

const struct file_operations umad_issm_fops = {
	.owner = THIS_MODULE,
	.open = umad_issm_open,
	.release = umad_issm_release,
};
