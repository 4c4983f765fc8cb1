// SPDX-License-Identifier: GPL-2.0-only
/* The totals of each QP as text, for a host without madctl. */
#include <linux/debugfs.h>
#include <linux/seq_file.h>

#include "mad/counters.h"

static const char * const drop_labels[] = { "none", MAD_DROP_REASONS(MAD_COUNTER_LABEL) };
static const char * const event_labels[] = { MAD_EVENTS(MAD_COUNTER_LABEL) };

static struct dentry *debugfs_dir;

static void show_counter(struct seq_file *file, const struct mad_qp *qp, const char *prefix,
			 const char *label, const atomic_long_t *counter)
{
	/* A device can be renamed to anything. */
	seq_escape(file, dev_name(&qp->port->device->dev), " \t\n\r\e\\");
	seq_printf(file, " %u %u %s%s %ld\n", qp->port->num, qp->qpn, prefix, label,
		   atomic_long_read(counter));
}

static void show_qps(struct seq_file *file, const struct list_head *qps)
{
	const struct mad_qp *qp;
	unsigned int i;

	list_for_each_entry(qp, qps, link) {
		for (i = 0; i < MAD_EVENT_COUNT; i++)
			show_counter(file, qp, "", event_labels[i], &qp->stats.events[i]);
		for (i = MAD_NOT_DROPPED + 1; i < MAD_DROP_COUNT; i++)
			show_counter(file, qp, "drop_", drop_labels[i], &qp->stats.drops[i]);
	}
}

static int counters_show(struct seq_file *file, void *unused)
{
	struct mad_port *port;

	mutex_lock(&mad_ports_mutex);
	list_for_each_entry(port, &mad_ports, link) {
		show_qps(file, &port->qps);
		mutex_lock(&port->own_qps_mutex);
		show_qps(file, &port->own_qps);
		mutex_unlock(&port->own_qps_mutex);
	}
	mutex_unlock(&mad_ports_mutex);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(counters);

void mad_counters_init(void)
{
	debugfs_dir = debugfs_create_dir("madcore", NULL);
	debugfs_create_file("counters", 0400, debugfs_dir, NULL, &counters_fops);
}

void mad_counters_exit(void)
{
	debugfs_remove_recursive(debugfs_dir);
}
