// SPDX-License-Identifier: GPL-2.0-only
/* How ports come and go, and how user space finds them: /dev, sysfs and netlink. */
#include <linux/idr.h>
#include <madcore/compat.h>
#include <rdma/ib_user_mad.h>

/* The only definition of struct ib_client_nl_info. */
#include "../stock/core_priv.h"
#include "file.h"
#include "port.h"

/*
 * Documentation/admin-guide/devices.txt gives major 231 to 64 umad nodes and
 * then 64 issm nodes. Further ports get numbers in a range that is allocated.
 */
#define ASSIGNED_BASE	MKDEV(231, 0)
#define ASSIGNED_PORTS	64
#define FURTHER_PORTS	(RDMA_MAX_PORTS - ASSIGNED_PORTS)

static const struct {
	const char *name;
	const struct file_operations *fops;
} kinds[UMAD_NODE_KINDS] = {
	[UMAD_NODE_UMAD] = { "umad", &umad_file_fops },
	[UMAD_NODE_ISSM] = { "issm", &umad_issm_fops },
};

static dev_t further_base;
static DEFINE_IDA(indexes);
static struct ib_client umad_client;

static struct umad_port *port_of_dev(struct device *dev)
{
	return container_of(dev, struct umad_node, dev)->port;
}

static ssize_t ibdev_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", dev_name(&port_of_dev(dev)->device->dev));
}
static DEVICE_ATTR_RO(ibdev);

static ssize_t port_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", port_of_dev(dev)->num);
}
static DEVICE_ATTR_RO(port);

static ssize_t dropped_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%lld\n", atomic64_read(&port_of_dev(dev)->dropped));
}
static DEVICE_ATTR_RO(dropped);

static CLASS_ATTR_STRING(abi_version, 0444, __stringify(IB_USER_MAD_ABI_VERSION));

static struct attribute *identity_attrs[] = { &dev_attr_ibdev.attr, &dev_attr_port.attr, NULL };
static struct attribute *counter_attrs[] = { &dev_attr_dropped.attr, NULL };
static struct attribute *version_attrs[] = { &class_attr_abi_version.attr.attr, NULL };
ATTRIBUTE_GROUPS(identity);
ATTRIBUTE_GROUPS(counter);
ATTRIBUTE_GROUPS(version);

static char *umad_devnode(compat_devnode_const struct device *dev, umode_t *mode)
{
	return kasprintf(GFP_KERNEL, "infiniband/%s", dev_name(dev));
}

static void umad_port_free(struct kref *kref)
{
	kfree(container_of(kref, struct umad_port, kref));
}

static void umad_node_free(struct device *dev)
{
	kref_put(&port_of_dev(dev)->kref, umad_port_free);
	kfree(container_of(dev, struct umad_node, dev));
}

static struct class node_class = {
	.name = "infiniband_mad",
	.class_groups = version_groups,
	.dev_groups = identity_groups,
	.devnode = umad_devnode,
	.dev_release = umad_node_free,
};

static dev_t device_number(int index, enum umad_node_kind kind)
{
	if (index < ASSIGNED_PORTS)
		return ASSIGNED_BASE + kind * ASSIGNED_PORTS + index;
	return further_base + kind * FURTHER_PORTS + index - ASSIGNED_PORTS;
}

static int umad_add_node(struct umad_port *port, enum umad_node_kind kind)
{
	struct umad_node *node = kzalloc(sizeof(*node), GFP_KERNEL);
	int ret;

	if (!node)
		return -ENOMEM;
	kref_get(&port->kref);
	node->port = port;

	cdev_init(&node->cdev, kinds[kind].fops);
	node->cdev.owner = THIS_MODULE;
	device_initialize(&node->dev);
	node->dev.class = &node_class;
	node->dev.parent = port->device->dev.parent;
	node->dev.devt = device_number(port->index, kind);
	node->dev.groups = kind == UMAD_NODE_UMAD ? counter_groups : NULL;

	ret = dev_set_name(&node->dev, "%s%d", kinds[kind].name, port->index) ?:
	      cdev_device_add(&node->cdev, &node->dev);
	if (ret)
		put_device(&node->dev);
	else
		port->nodes[kind] = node;
	return ret;
}

/*
 * Deleting the nodes ends sysfs reads, but not an open() that is under way;
 * that meets the marks which the next two steps leave. After them no agent is
 * registered and IsSM is not ours, so nothing will touch the device again.
 */
static void umad_remove_port(struct umad_port *port)
{
	enum umad_node_kind kind;
	struct umad_node *node;

	for (kind = 0; kind < UMAD_NODE_KINDS; kind++) {
		node = port->nodes[kind];
		if (node) {
			cdev_device_del(&node->cdev, &node->dev);
			put_device(&node->dev);
		}
	}
	umad_issm_remove(port);
	umad_files_remove(port);
	ida_free(&indexes, port->index);
	kref_put(&port->kref, umad_port_free);
}

static int umad_add_port(struct ib_device *device, u32 num, struct umad_port **slot)
{
	struct umad_port *port = kzalloc(sizeof(*port), GFP_KERNEL);
	int ret;

	if (!port)
		return -ENOMEM;
	ret = ida_alloc_max(&indexes, RDMA_MAX_PORTS - 1, GFP_KERNEL);
	if (ret < 0) {
		kfree(port);
		return ret;
	}
	port->index = ret;
	port->device = device;
	port->device_index = device->index;
	port->num = num;
	kref_init(&port->kref);
	mutex_init(&port->lock);
	INIT_LIST_HEAD(&port->files);
	umad_issm_init(&port->issm);
	*slot = port;

	ret = umad_add_node(port, UMAD_NODE_UMAD);
	if (!ret && rdma_cap_ib_smi(device, num))
		ret = umad_add_node(port, UMAD_NODE_ISSM);
	return ret;
}

/* The client data is an array by port number, with NULL for a port without MADs. */
static void umad_remove_device(struct ib_device *device, void *client_data)
{
	struct umad_port **ports = client_data;
	u32 num;

	rdma_for_each_port(device, num)
		if (ports[num])
			umad_remove_port(ports[num]);
	kfree(ports);
}

static int umad_add_device(struct ib_device *device)
{
	struct umad_port **ports = kcalloc(rdma_end_port(device) + 1, sizeof(*ports), GFP_KERNEL);
	int ret = -EOPNOTSUPP;
	u32 num;

	if (!ports)
		return -ENOMEM;
	rdma_for_each_port(device, num) {
		if (!rdma_cap_ib_mad(device, num))
			continue;
		ret = umad_add_port(device, num, &ports[num]);
		if (ret)
			break;
	}

	if (ret)
		umad_remove_device(device, ports);
	else
		ib_set_client_data(device, &umad_client, ports);
	return ret;
}

static int umad_node_nl_info(struct ib_device *device, struct umad_port **ports,
			     enum umad_node_kind kind, struct ib_client_nl_info *info)
{
	if (ports && !rdma_is_port_valid(device, info->port))
		return -EINVAL;
	if (!ports || !ports[info->port] || !ports[info->port]->nodes[kind])
		return -EOPNOTSUPP;

	info->cdev = &ports[info->port]->nodes[kind]->dev;
	info->abi = IB_USER_MAD_ABI_VERSION;
	return 0;
}

static int umad_get_nl_info(struct ib_device *device, void *ports, struct ib_client_nl_info *info)
{
	return umad_node_nl_info(device, ports, UMAD_NODE_UMAD, info);
}

/*
 * This client only lends its name to netlink, and has no data of its own. It is
 * registered last, so it is removed first and the other's data is still there.
 */
static int umad_issm_get_nl_info(struct ib_device *device, void *none,
				 struct ib_client_nl_info *info)
{
	return umad_node_nl_info(device, ib_get_client_data(device, &umad_client), UMAD_NODE_ISSM,
			     info);
}

static struct ib_client umad_client = {
	.name = "umad",
	.add = umad_add_device,
	.remove = umad_remove_device,
	.get_nl_info = umad_get_nl_info,
};

static struct ib_client issm_client = {
	.name = "issm",
	.get_nl_info = umad_issm_get_nl_info,
};

static int __init reserve_numbers(void)
{
	int ret;

	ret = alloc_chrdev_region(&further_base, 0, UMAD_NODE_KINDS * FURTHER_PORTS,
				  node_class.name);
	if (ret)
		return ret;
	ret = register_chrdev_region(ASSIGNED_BASE, UMAD_NODE_KINDS * ASSIGNED_PORTS,
				     node_class.name);
	if (ret)
		unregister_chrdev_region(further_base, UMAD_NODE_KINDS * FURTHER_PORTS);
	return ret;
}

static void release_numbers(void)
{
	unregister_chrdev_region(ASSIGNED_BASE, UMAD_NODE_KINDS * ASSIGNED_PORTS);
	unregister_chrdev_region(further_base, UMAD_NODE_KINDS * FURTHER_PORTS);
}

static int __init register_clients(void)
{
	int ret = ib_register_client(&umad_client);

	if (ret)
		return ret;
	ret = ib_register_client(&issm_client);
	if (ret)
		ib_unregister_client(&umad_client);
	return ret;
}

int __init umad_ports_init(void)
{
	int ret = reserve_numbers();

	if (ret)
		return ret;
	ret = class_register(&node_class);
	if (!ret) {
		ret = register_clients();
		if (!ret)
			return 0;
		class_unregister(&node_class);
	}
	release_numbers();
	return ret;
}

void umad_ports_exit(void)
{
	ib_unregister_client(&issm_client);
	ib_unregister_client(&umad_client);
	class_unregister(&node_class);
	release_numbers();
}
