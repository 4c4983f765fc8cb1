/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef UMAD_PORT_H
#define UMAD_PORT_H

#include <linux/cdev.h>
#include <linux/kref.h>
#include <linux/nsproxy.h>
#include <rdma/ib_verbs.h>

#include "issm.h"

enum umad_node_kind {
	UMAD_NODE_UMAD,
	UMAD_NODE_ISSM,
	UMAD_NODE_KINDS
};

/* One file in /dev. An open descriptor holds it, and it holds its port. */
struct umad_node {
	struct device dev;
	struct cdev cdev;
	struct umad_port *port;
};

/**
 * struct umad_port - one port of an RDMA device, which it may outlive
 * @kref: Held by each node, and by the device until its removal.
 * @device: Valid for whoever keeps removal from finishing: by holding @lock
 *	before @gone is set, the setup_lock of a file that is not shut, or the
 *	lock of @issm before that is gone. Agents and sysfs readers do so too.
 * @device_index: For tracing, which may outlast @device.
 * @num: The port's number on @device.
 * @index: The N of umadN and issmN.
 * @nodes: NULL where there is none. Only addition and removal change them.
 * @dropped: The total of all its files, past and present.
 * @issm: The state of issmN.
 * @lock: Guards @gone and @files. Never held while waiting for an agent.
 * @gone: Removal has begun.
 * @files: The open files that removal has yet to shut.
 */
struct umad_port {
	struct kref kref;
	struct ib_device *device;
	u32 device_index;
	u32 num;
	int index;
	struct umad_node *nodes[UMAD_NODE_KINDS];
	atomic64_t dropped;
	struct umad_issm issm;

	struct mutex lock;	/* guards @gone and @files */
	bool gone;
	struct list_head files;
};

static inline struct umad_port *umad_port_of(const struct inode *inode)
{
	return container_of(inode->i_cdev, struct umad_node, cdev)->port;
}

/* Whether the caller's network namespace may use the port. */
static inline bool umad_port_is_visible(const struct umad_port *port)
{
	return rdma_dev_access_netns(port->device, current->nsproxy->net_ns);
}

int umad_ports_init(void);
void umad_ports_exit(void);

#endif
