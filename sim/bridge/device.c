// SPDX-License-Identifier: GPL-2.0-only
/* The character device. abi.h describes it from the outside. */
#include <linux/capability.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "bridge.h"
#include "peer.h"

#define MAX_FILES	32
#define PORT		1
#define PHYS_STATE_MAX	IB_PORT_PHYS_STATE_PHY_TEST

/**
 * struct bridge_file - one open file and its HCA
 * @peer: what the HCA has to say
 * @life_mutex: keeps CREATE and PLUG apart. PLUG holds it while it waits for
 *	the program's answers, so nothing else may take it.
 * @hca: set once, under @life_mutex, and valid until the file is released
 * @name: what the program calls it; set with @hca
 * @plug_tried: under @life_mutex; an HCA gets one attempt
 */
struct bridge_file {
	struct bridge_peer peer;
	struct mutex life_mutex;	/* see above */
	struct madsim_dev *hca;
	char name[IB_DEVICE_NAME_MAX];
	bool plug_tried;
};

static const enum madsim_model models[] = {
	[BRIDGE_SOFTWARE_HCA] = MADSIM_SOFTWARE_HCA,
	[BRIDGE_CONNECTX] = MADSIM_CONNECTX,
	[BRIDGE_CONNECTX_VF] = MADSIM_CONNECTX_VF,
};

static atomic_t nr_files;

static struct madsim_dev *hca_of(struct bridge_file *bridge)
{
	/* Pairs with the release in create_locked(). */
	return smp_load_acquire(&bridge->hca);
}

static int create_locked(struct bridge_file *bridge, const struct madsim_config *config)
{
	struct madsim_dev *hca;

	lockdep_assert_held(&bridge->life_mutex);

	if (bridge->hca)
		return -EBUSY;
	hca = madsim_create(config, &bridge_peer_ops, &bridge->peer);
	if (IS_ERR(hca))
		return PTR_ERR(hca);
	strscpy(bridge->name, config->name, sizeof(bridge->name));
	/* hca_of() takes no lock, and must see a finished device. */
	smp_store_release(&bridge->hca, hca);
	return 0;
}

static bool is_valid_name(const char *name, size_t size)
{
	size_t len = strnlen(name, size);

	return len && len < size && !strpbrk(name, "%/");
}

static int create(struct bridge_file *bridge, const struct bridge_identity __user *arg)
{
	struct madsim_config config = { .nr_pkeys = BRIDGE_NR_PKEYS };
	char node_desc[sizeof(arg->node_desc) + 1] = {};
	struct bridge_identity identity;
	int err;

	if (copy_from_user(&identity, arg, sizeof(identity)))
		return -EFAULT;
	if (!is_valid_name(identity.name, sizeof(identity.name)) || identity.reserved ||
	    identity.model >= ARRAY_SIZE(models))
		return -EINVAL;

	memcpy(node_desc, identity.node_desc, sizeof(identity.node_desc));
	config.model = models[identity.model];
	config.name = identity.name;
	config.node_desc = node_desc;
	config.node_guid = identity.node_guid;
	config.sys_image_guid = identity.sys_image_guid;
	config.vendor_id = identity.vendor_id;
	config.device_id = identity.device_id;

	mutex_lock(&bridge->life_mutex);
	err = create_locked(bridge, &config);
	mutex_unlock(&bridge->life_mutex);
	return err;
}

static int plug(struct bridge_file *bridge)
{
	int err;

	mutex_lock(&bridge->life_mutex);
	err = bridge->plug_tried ? -EBUSY : madsim_plug(bridge->hca);
	bridge->plug_tried = true;
	if (!err && strcmp(dev_name(&madsim_ib_device(bridge->hca)->dev), bridge->name))
		err = -EBADSLT;
	mutex_unlock(&bridge->life_mutex);
	return err;
}

static int set_port_attr(struct madsim_dev *hca, const struct bridge_port *port)
{
	struct ib_port_attr attr;
	int err;

	err = madsim_get_port(hca, PORT, &attr);
	if (err)
		return err;

	attr.subnet_prefix = be64_to_cpu(port->subnet_prefix);
	attr.port_cap_flags = port->cap_flags;
	attr.lid = port->lid;
	attr.sm_lid = port->sm_lid;
	attr.active_speed = port->active_speed;
	attr.active_width = port->active_width;
	attr.state = port->state;
	attr.phys_state = port->phys_state;
	attr.lmc = port->lmc;
	attr.sm_sl = port->sm_sl;
	attr.subnet_timeout = port->subnet_timeout;
	return madsim_set_port(hca, PORT, &attr);
}

static int set_port(struct madsim_dev *hca, const struct bridge_port __user *arg)
{
	struct bridge_port port;
	union ib_gid gid;

	if (copy_from_user(&port, arg, sizeof(port)))
		return -EFAULT;
	if (port.state > IB_PORT_ACTIVE || port.phys_state > PHYS_STATE_MAX ||
	    port.lmc > 7 || port.sm_sl > 15 || ib_width_enum_to_int(port.active_width) < 0)
		return -EINVAL;

	gid.global.subnet_prefix = port.subnet_prefix;
	gid.global.interface_id = port.guid;

	/* The state goes last: those who hear PORT_ACTIVE read the tables. */
	return madsim_set_gid(hca, PORT, 0, &gid) ?:
	       madsim_set_pkeys(hca, PORT, 0, port.pkeys, ARRAY_SIZE(port.pkeys)) ?:
	       set_port_attr(hca, &port);
}

static int answer_call(struct bridge_file *bridge, const struct bridge_answer __user *arg)
{
	struct bridge_answer answer;

	if (copy_from_user(&answer, arg, sizeof(answer)))
		return -EFAULT;
	if (answer.verdict > BRIDGE_FAILED)
		return -EINVAL;
	return bridge_peer_answer(&bridge->peer, &answer);
}

static int cause_fault(struct bridge_file *bridge, struct madsim_dev *hca, unsigned long fault)
{
	switch (fault) {
	case BRIDGE_FAIL_SEND:
		WRITE_ONCE(bridge->peer.fail_send, true);
		return 0;
	case BRIDGE_BREAK_QP0:
	case BRIDGE_BREAK_QP1:
		return madsim_break_qp(hca, PORT, fault == BRIDGE_BREAK_QP1);
	case BRIDGE_STALL:
	case BRIDGE_RESUME:
		madsim_stall(hca, fault == BRIDGE_STALL);
		return 0;
	case BRIDGE_CRASH:
		return madsim_crash(hca);
	case BRIDGE_VANISH:
		madsim_vanish(hca);
		return 0;
	default:
		return -EINVAL;
	}
}

static long bridge_ioctl(struct file *file, unsigned int command, unsigned long value)
{
	struct bridge_file *bridge = file->private_data;
	struct madsim_dev *hca = hca_of(bridge);
	void __user *arg = (void __user *)value;

	switch (command) {
	case BRIDGE_IOC_CREATE:
		return create(bridge, arg);
	case BRIDGE_IOC_SET_PORT:
		return hca ? set_port(hca, arg) : -ENODEV;
	case BRIDGE_IOC_PLUG:
		return hca ? plug(bridge) : -ENODEV;
	case BRIDGE_IOC_ANSWER:
		return answer_call(bridge, arg);
	case BRIDGE_IOC_REREGISTER:
		return hca ? madsim_port_event(hca, PORT, IB_EVENT_CLIENT_REREGISTER) : -ENODEV;
	case BRIDGE_IOC_OVERRUNS:
		return put_user(bridge_peer_overruns(&bridge->peer), (u64 __user *)arg);
	case BRIDGE_IOC_FAULT:
		return hca ? cause_fault(bridge, hca, value) : -ENODEV;
	default:
		return -ENOTTY;
	}
}

static ssize_t bridge_read(struct file *file, char __user *buf, size_t size, loff_t *pos)
{
	struct bridge_file *bridge = file->private_data;
	struct bridge_peer *peer = &bridge->peer;
	struct bridge_item *item;
	ssize_t ret;

	if (size < sizeof(struct bridge_message))
		return -EINVAL;

	while (!(item = bridge_peer_take(peer))) {
		if (file->f_flags & O_NONBLOCK)
			return -EAGAIN;
		if (wait_event_interruptible(peer->readable, bridge_peer_readable(peer)))
			return -ERESTARTSYS;
	}
	ret = copy_to_user(buf, item->bytes, item->size) ? -EFAULT : item->size;
	kfree(item);
	return ret;
}

static int receive(struct madsim_dev *hca, const struct bridge_packet *from)
{
	struct madsim_packet packet = {
		.port = PORT,
		.slid = from->slid,
		.dlid = from->dlid,
		.src_qpn = from->src_qpn,
		.dest_qpn = from->dest_qpn,
		.qkey = from->qkey,
		.pkey = from->pkey,
		.sl = from->sl,
		.has_grh = from->has_grh,
		.len = from->len,
		.data = from->data,
	};

	memcpy(&packet.grh, &from->grh, sizeof(packet.grh));
	return madsim_receive(hca, &packet);
}

/* If the HCA turns the packet away, the error is that of madsim_receive(). */
static ssize_t bridge_write(struct file *file, const char __user *buf, size_t size, loff_t *pos)
{
	struct madsim_dev *hca = hca_of(file->private_data);
	size_t head = offsetof(struct bridge_packet, data);
	struct bridge_packet *packet;
	int err = -EINVAL;

	if (!hca)
		return -ENODEV;
	if (size < head || size > sizeof(*packet))
		return -EINVAL;

	packet = memdup_user(buf, size);
	if (IS_ERR(packet))
		return PTR_ERR(packet);
	if (packet->len == size - head && packet->sl <= 15 && !packet->reserved)
		err = receive(hca, packet);
	kfree(packet);
	return err ?: size;
}

static __poll_t bridge_poll(struct file *file, poll_table *wait)
{
	struct bridge_file *bridge = file->private_data;
	__poll_t mask = EPOLLOUT | EPOLLWRNORM;

	poll_wait(file, &bridge->peer.readable, wait);
	if (bridge_peer_readable(&bridge->peer))
		mask |= EPOLLIN | EPOLLRDNORM;
	return mask;
}

static int bridge_open(struct inode *inode, struct file *file)
{
	struct bridge_file *bridge;

	if (!capable(CAP_NET_ADMIN))
		return -EPERM;
	if (!atomic_add_unless(&nr_files, 1, MAX_FILES))
		return -EBUSY;

	bridge = kzalloc(sizeof(*bridge), GFP_KERNEL);
	if (!bridge) {
		atomic_dec(&nr_files);
		return -ENOMEM;
	}
	bridge_peer_init(&bridge->peer);
	mutex_init(&bridge->life_mutex);
	file->private_data = bridge;
	return stream_open(inode, file);
}

/*
 * No file operation is running. Closing the peer first releases everything that
 * waits for the program, so that removal can finish; after it, the HCA makes
 * no more calls and the peer is empty.
 */
static int bridge_release(struct inode *inode, struct file *file)
{
	struct bridge_file *bridge = file->private_data;

	bridge_peer_close(&bridge->peer);
	if (bridge->hca)
		madsim_destroy(bridge->hca);
	kfree(bridge);
	atomic_dec(&nr_files);
	return 0;
}

static const struct file_operations bridge_fops = {
	.owner = THIS_MODULE,
	.open = bridge_open,
	.release = bridge_release,
	.read = bridge_read,
	.write = bridge_write,
	.poll = bridge_poll,
	.unlocked_ioctl = bridge_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice bridge_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = BRIDGE_DEVICE_NAME,
	.fops = &bridge_fops,
	.mode = 0600,
};

int madsim_bridge_init(void)
{
	return misc_register(&bridge_device);
}

void madsim_bridge_exit(void)
{
	misc_deregister(&bridge_device);
}
