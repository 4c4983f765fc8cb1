// SPDX-License-Identifier: GPL-2.0-only
/* A device of each kind, whose cables end in the fuzzer. abi.h describes them. */
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>
#include <rdma/ib_smi.h>

#include "tests/lib/hca.h"
#include "abi.h"

#define NR_PKEYS	4

struct fuzz_node {
	struct test_hca hca;
	bool is_switch;
	spinlock_t lock;	/* guards @last_sent */
	struct fuzz_packet last_sent[U8_MAX + 1];
};

static const struct madsim_config configs[FUZZ_PORTS] = {
	[FUZZ_TAVOR] = { .vendor_id = MADSIM_VENDOR_MELLANOX, .device_id = MADSIM_DEVICE_TAVOR },
	[FUZZ_SWITCH] = { .is_switch = true, .nr_ports = FUZZ_SWITCH_PORTS },
	[FUZZ_OPA] = { .kind[1] = MADSIM_PORT_OPA },
	[FUZZ_ROCE] = { .kind[1] = MADSIM_PORT_ROCE },
};

static bool remember(void *context, const struct madsim_packet *packet)
{
	struct madsim_packet back = madsim_reply_packet(packet, NULL, 0);
	const struct ib_mad_hdr *hdr = packet->data;
	struct fuzz_node *node = context;
	struct fuzz_packet *last = &node->last_sent[hdr->mgmt_class];

	spin_lock(&node->lock);
	*last = (struct fuzz_packet){
		.ingress = back.port - 1,
		.sl = back.sl,
		.has_grh = back.has_grh,
		.slid = back.slid,
		.dlid = back.dlid,
		.pkey_index = back.pkey_index,
		.len = FUZZ_MAD_SIZE,
		.src_qpn = back.src_qpn,
		.dest_qpn = back.dest_qpn,
		.qkey = IB_QP1_QKEY,
	};
	memcpy(last->data, hdr, min_t(u32, packet->len, FUZZ_MAD_SIZE));
	memcpy(last->grh, &back.grh, sizeof(last->grh));
	spin_unlock(&node->lock);
	return true;
}

static int process_mad(void *context, const struct madsim_mad_call *call)
{
	const struct ib_mad_hdr *hdr = &call->in->mad_hdr;
	bool directed = hdr->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;
	struct fuzz_node *node = context;

	if (!directed && hdr->mgmt_class != IB_MGMT_CLASS_SUBN_LID_ROUTED)
		return madsim_peer_answer(node->hca.peer, call);

	switch (be16_to_cpu(hdr->attr_id)) {
	case FUZZ_ANSWERED:
		*call->out = *call->in;
		call->out->mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
		call->out->mad_hdr.status = directed ? IB_SMP_DIRECTION : 0;
		return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
	case FUZZ_CONSUMED:
		return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED;
	case FUZZ_FAILED:
		return IB_MAD_RESULT_FAILURE;
	default:
		return IB_MAD_RESULT_SUCCESS;
	}
}

static int upset(struct fuzz_node *node, enum fuzz_event event)
{
	struct madsim_dev *dev = node->hca.dev;
	u32 port = !node->is_switch;
	struct ib_port_attr attr;
	static const u16 pkeys[] = { FUZZ_PKEY, 0, FUZZ_PKEY };
	static unsigned int moves;

	switch (event) {
	case FUZZ_REREGISTER:
		return madsim_port_event(dev, port, IB_EVENT_CLIENT_REREGISTER);
	case FUZZ_MOVE_PKEY:
		return madsim_set_pkeys(dev, port, 1, &pkeys[moves++ % 2], 2);
	case FUZZ_FLAP:
		madsim_get_port(dev, port, &attr);
		attr.state = IB_PORT_DOWN;
		madsim_set_port(dev, port, &attr);
		attr.state = IB_PORT_ACTIVE;
		attr.lmc ^= 2;
		return madsim_set_port(dev, port, &attr);
	case FUZZ_BREAK_QP:
		return madsim_break_qp(dev, port, 1);
	default:
		return -ENOTTY;
	}
}

static int plug(struct fuzz_node *node, struct madsim_config config)
{
	const struct madsim_firmware firmware = { .process_mad = process_mad, .context = node };
	const struct madsim_rule cable = { MADSIM_DROP, remember, node };
	struct test_hca_spec spec = { config, &firmware, .rule = &cable, .unplugged = true };

	spec.config.nr_pkeys = NR_PKEYS;
	spec.config.nr_gids = 2;
	node->is_switch = config.is_switch;
	spin_lock_init(&node->lock);
	return test_hca_create(&node->hca, &spec) ?: upset(node, FUZZ_MOVE_PKEY) ?:
	       madsim_plug(node->hca.dev);
}

static int wire_release(struct inode *inode, struct file *file)
{
	struct fuzz_node *nodes = file->private_data;

	for (int i = 0; i < FUZZ_PORTS; i++)
		test_hca_destroy(&nodes[i].hca);
	kvfree(nodes);
	return 0;
}

static int wire_open(struct inode *inode, struct file *file)
{
	struct fuzz_node *nodes = kvcalloc(FUZZ_PORTS, sizeof(*nodes), GFP_KERNEL);
	int ret = 0;

	if (!nodes)
		return -ENOMEM;
	file->private_data = nodes;
	for (int i = 0; i < FUZZ_PORTS && !ret; i++)
		ret = plug(&nodes[i], configs[i]);
	if (ret)
		wire_release(inode, file);
	return ret;
}

static struct fuzz_node *node_of(struct file *file, unsigned int port)
{
	return (struct fuzz_node *)file->private_data + port % FUZZ_PORTS;
}

static ssize_t wire_read(struct file *file, char __user *buf, size_t size, loff_t *pos)
{
	struct fuzz_node *node = node_of(file, *pos >> 8);
	struct fuzz_packet last;

	if (size != sizeof(last))
		return -EINVAL;
	spin_lock(&node->lock);
	last = node->last_sent[*pos & U8_MAX];
	spin_unlock(&node->lock);
	return copy_to_user(buf, &last, size) ? -EFAULT : size;
}

static int receive(struct fuzz_node *node, const struct fuzz_packet *from, const void *data)
{
	struct madsim_packet packet = {
		.port = node->is_switch ? 1 + from->ingress % FUZZ_SWITCH_PORTS : 1,
		.slid = from->slid,
		.dlid = from->dlid,
		.src_qpn = from->src_qpn & IB_QPN_MASK,
		.dest_qpn = from->dest_qpn & IB_QPN_MASK,
		.qkey = from->qkey,
		.pkey_index = from->pkey_index % NR_PKEYS,
		.forge_pkey_index = true,
		.sl = from->sl & 15,
		.has_grh = from->has_grh,
		.len = min_t(u32, from->len, OPA_MGMT_MAD_SIZE),
		.data = data,
	};

	memcpy(&packet.grh, from->grh, sizeof(packet.grh));
	return madsim_receive(node->hca.dev, &packet);
}

static ssize_t wire_write(struct file *file, const char __user *buf, size_t size, loff_t *pos)
{
	/* The fuzzer has one thread. */
	static u8 data[OPA_MGMT_MAD_SIZE];
	struct fuzz_packet packet;

	if (size != sizeof(packet))
		return -EINVAL;
	if (copy_from_user(&packet, buf, size))
		return -EFAULT;
	memcpy(data, packet.data, sizeof(packet.data));
	return receive(node_of(file, packet.port), &packet, data) ?: size;
}

static long wire_ioctl(struct file *file, unsigned int command, unsigned long port)
{
	return upset(node_of(file, port), command - FUZZ_EVENT(0));
}

static const struct file_operations wire_fops = {
	.owner = THIS_MODULE,
	.open = wire_open,
	.release = wire_release,
	.read = wire_read,
	.write = wire_write,
	.unlocked_ioctl = wire_ioctl,
};

static struct miscdevice wire_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &wire_fops,
};
module_misc_device(wire_device);

MODULE_DESCRIPTION("Devices for the fuzzer of the MAD layer");
MODULE_LICENSE("GPL");
