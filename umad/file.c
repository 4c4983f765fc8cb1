// SPDX-License-Identifier: GPL-2.0-only
/* The life of an open umadN, which ends by close() or by its device's removal. */
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/seq_file.h>

#include "file.h"
#include "port.h"

static void umad_file_free(struct kref *kref)
{
	struct umad_file *file = container_of(kref, struct umad_file, kref);

	umad_queue_destroy(&file->queue);
	mutex_destroy(&file->setup_lock);
	kfree(file);
}

static int umad_file_join_port(struct umad_file *file)
{
	struct umad_port *port = file->port;
	int ret = 0;

	mutex_lock(&port->lock);
	if (port->gone)
		ret = -ENXIO;
	else if (!umad_port_is_visible(port))
		ret = -EPERM;
	else
		list_add_tail(&file->link, &port->files);
	mutex_unlock(&port->lock);
	return ret;
}

static int umad_file_open(struct inode *inode, struct file *filp)
{
	struct umad_file *file = kzalloc(sizeof(*file), MAD_GFP_CHARGED);
	int ret;

	if (!file)
		return -ENOMEM;
	kref_init(&file->kref);
	file->port = umad_port_of(inode);
	file->hdr_size = sizeof(struct ib_user_mad_hdr_old);
	mutex_init(&file->setup_lock);
	umad_queue_init(&file->queue);
	umad_agents_init(file);

	ret = umad_file_join_port(file);
	if (ret) {
		kref_put(&file->kref, umad_file_free);
		return ret;
	}
	filp->private_data = file;
	return stream_open(inode, filp);
}

/* The file stays on the port's list while it has agents, so removal waits for them. */
static int umad_file_release(struct inode *inode, struct file *filp)
{
	struct umad_file *file = filp->private_data;

	umad_agents_shut(file);
	mutex_lock(&file->port->lock);
	list_del_init(&file->link);
	mutex_unlock(&file->port->lock);
	kref_put(&file->kref, umad_file_free);
	return 0;
}

/*
 * Every reader is told first. Shutting a file can take as long as a page fault
 * in its writer, so the port is unlocked meanwhile and other files can close.
 */
void umad_files_remove(struct umad_port *port)
{
	struct umad_file *file;

	mutex_lock(&port->lock);
	port->gone = true;
	list_for_each_entry(file, &port->files, link)
		umad_queue_stop(&file->queue);

	while ((file = list_first_entry_or_null(&port->files, struct umad_file, link))) {
		list_del_init(&file->link);
		kref_get(&file->kref);
		mutex_unlock(&port->lock);

		umad_agents_shut(file);
		kref_put(&file->kref, umad_file_free);
		mutex_lock(&port->lock);
	}
	mutex_unlock(&port->lock);
}

static ssize_t umad_file_read(struct file *filp, char __user *buf, size_t size, loff_t *unused)
{
	return umad_read(filp->private_data, buf, size, !(filp->f_flags & O_NONBLOCK), NULL);
}

static ssize_t umad_file_write(struct file *filp, const char __user *buf, size_t size,
			       loff_t *unused)
{
	return umad_write(filp->private_data, buf, size);
}

static __poll_t umad_file_poll(struct file *filp, poll_table *table)
{
	struct umad_file *file = filp->private_data;

	poll_wait(filp, &file->queue.readable, table);
	return umad_queue_poll(&file->queue);
}

static void umad_file_show_fdinfo(struct seq_file *seq, struct file *filp)
{
	struct umad_file *file = filp->private_data;
	struct madcore_umad_status status;

	umad_queue_status(&file->queue, &status);
	seq_printf(seq, "umad-queued:\t%u\numad-outstanding:\t%llu\numad-dropped:\t%llu\n",
		   status.queued, status.outstanding, status.dropped);
}

const struct file_operations umad_file_fops = {
	.owner = THIS_MODULE,
	.open = umad_file_open,
	.release = umad_file_release,
	.read = umad_file_read,
	.write = umad_file_write,
	.poll = umad_file_poll,
	.unlocked_ioctl = umad_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.show_fdinfo = umad_file_show_fdinfo,
};
