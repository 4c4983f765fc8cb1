// SPDX-License-Identifier: GPL-2.0-only
/*
 * A subscription to fabric events is a descriptor of its own. It needs nothing of
 * the umadN that made it, and the core lets it outlive the device.
 */
#include <linux/anon_inodes.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "core_compat.h"
#include "file.h"
#include "port.h"

struct event_file {
	struct madcore_subscription *subscription;
	wait_queue_head_t wait;

	struct mutex lock;		/* guards the rest */
	struct madcore_event next;	/* stays here until it has been copied out */
	bool has_next;
	bool ended;			/* MADCORE_EVENT_GONE has been read */
};

static bool umad_has_event(struct event_file *file)
{
	lockdep_assert_held(&file->lock);

	if (!file->has_next)
		file->has_next = umad_core_take_event(file->subscription, &file->next);
	return file->has_next;
}

static ssize_t umad_copy_events(struct event_file *file, char __user *buf, size_t size)
{
	size_t done;

	if (file->ended)
		return -ENODEV;
	for (done = 0; size - done >= sizeof(file->next) && umad_has_event(file);
	     done += sizeof(file->next)) {
		if (copy_to_user(buf + done, &file->next, sizeof(file->next)))
			return done ?: -EFAULT;
		file->has_next = false;
		file->ended = file->next.type == MADCORE_EVENT_GONE;
		cond_resched();
	}
	return done ?: -EAGAIN;
}

static ssize_t umad_try_read_events(struct event_file *file, char __user *buf, size_t size)
{
	ssize_t ret;

	if (mutex_lock_interruptible(&file->lock))
		return -ERESTARTSYS;
	ret = umad_copy_events(file, buf, size);
	mutex_unlock(&file->lock);
	return ret;
}

static ssize_t umad_events_read(struct file *filp, char __user *buf, size_t size, loff_t *pos)
{
	struct event_file *file = filp->private_data;
	DEFINE_WAIT_FUNC(wait, woken_wake_function);
	ssize_t ret;

	if (size < sizeof(struct madcore_event))
		return -EINVAL;

	add_wait_queue(&file->wait, &wait);
	while ((ret = umad_try_read_events(file, buf,
					   size)) == -EAGAIN && !(filp->f_flags & O_NONBLOCK)) {
		if (signal_pending(current)) {
			ret = -ERESTARTSYS;
			break;
		}
		wait_woken(&wait, TASK_INTERRUPTIBLE, MAX_SCHEDULE_TIMEOUT);
	}
	remove_wait_queue(&file->wait, &wait);
	return ret;
}

static __poll_t umad_events_poll(struct file *filp, poll_table *table)
{
	struct event_file *file = filp->private_data;
	__poll_t ready = 0;

	poll_wait(filp, &file->wait, table);
	mutex_lock(&file->lock);
	if (file->ended)
		ready = EPOLLHUP;
	else if (umad_has_event(file))
		ready = EPOLLIN | EPOLLRDNORM;
	mutex_unlock(&file->lock);
	return ready;
}

static void umad_events_free(struct event_file *file)
{
	umad_core_unsubscribe(file->subscription);
	kfree(file);
}

static int umad_events_release(struct inode *inode, struct file *filp)
{
	umad_events_free(filp->private_data);
	return 0;
}

static const struct file_operations event_fops = {
	.owner = THIS_MODULE,
	.read = umad_events_read,
	.poll = umad_events_poll,
	.release = umad_events_release,
};

static struct madcore_subscription *umad_subscribe(struct umad_file *umad,
						   const struct madcore_subscription_attr *attr)
{
	struct madcore_subscription *subscription = ERR_PTR(-ENODEV);

	mutex_lock(&umad->setup_lock);
	if (!umad->shut)
		subscription = umad_core_subscribe(umad->port->device, umad->port->num, attr);
	mutex_unlock(&umad->setup_lock);
	return subscription;
}

/* Returns the new descriptor. */
int umad_events_open(struct umad_file *umad, const struct madcore_umad_subscription *wanted)
{
	struct madcore_subscription_attr attr = {
		.filter = wanted->filter,
		.queue_length = wanted->queue_length,
	};
	struct event_file *file;
	int ret;

	if (wanted->flags)
		return -EINVAL;
	file = kzalloc(sizeof(*file), MAD_GFP_CHARGED);
	if (!file)
		return -ENOMEM;
	init_waitqueue_head(&file->wait);
	mutex_init(&file->lock);

	attr.wait = &file->wait;
	file->subscription = umad_subscribe(umad, &attr);
	if (IS_ERR(file->subscription)) {
		ret = PTR_ERR(file->subscription);
		kfree(file);
		return ret;
	}

	ret = anon_inode_getfd("[madcore-events]", &event_fops, file, O_RDONLY | O_CLOEXEC);
	if (ret < 0)
		umad_events_free(file);
	return ret;
}
