// SPDX-License-Identifier: GPL-2.0-only
/*
 * A capture is a descriptor. Packets carry keys, and a netlink port ID can pass
 * to another user the moment that its socket closes, so they are not sent as
 * messages. It also ends the capture when its process dies, and holds the module.
 *
 * The path of a MAD pays for the filter and one copy into a buffer that exists
 * already. It never waits for the reader: what does not fit is counted.
 */
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/kfifo.h>
#include <linux/poll.h>
#include <linux/vmalloc.h>
#include <rdma/ib_cache.h>

#include "control/commands.h"
#include "control/devices.h"
#include "mad/label.h"
#include "mad/tap.h"

#define ANY	U32_MAX

struct filter {
	struct net *net;
	struct mad_label label;
	u32 device_index;
	u32 port;
	u32 agent;		/* 0 for any */
	u32 method;
	u32 attribute;
	u32 kinds;
	DECLARE_BITMAP(classes, U8_MAX + 1);
};

struct capture {
	struct mad_tap tap;
	struct filter filter;
	struct control_watch watch;
	wait_queue_head_t readable;
	void *buffer;

	spinlock_t lock;		/* guards the next two; nothing is taken under it */
	struct kfifo records;
	u64 missed;

	struct mutex read_mutex;	/* guards @next */
	struct madcore_packet *next;	/* out of @records but not yet read, if it has a size */
};

static atomic_t open_captures;

static const u8 packet_kinds[] = {
	[MAD_SEEN_SENT] = MADCORE_PACKET_SENT,
	[MAD_SEEN_RECEIVED] = MADCORE_PACKET_RECEIVED,
	[MAD_SEEN_DROPPED] = MADCORE_PACKET_DROPPED,
};

static bool accepts(u32 wanted, u32 value)
{
	return wanted == ANY || wanted == value;
}

static bool passes(const struct filter *filter, const struct mad_sighting *seen)
{
	const struct mad_port *port = seen->qp->port;

	return filter->kinds & BIT(packet_kinds[seen->kind]) &&
	       test_bit(seen->hdr->mgmt_class, filter->classes) &&
	       accepts(filter->method, seen->hdr->method) &&
	       accepts(filter->attribute, be16_to_cpu(seen->hdr->attr_id)) &&
	       (!filter->agent || filter->agent == seen->agent) &&
	       accepts(filter->device_index, port->device->index) &&
	       accepts(filter->port, port->num) &&
	       control_net_owns(filter->net, port->device) &&
	       !mad_label_check(&filter->label, seen->qp, seen->pkey_index);
}

static void describe(struct madcore_packet *packet, const struct mad_sighting *seen)
{
	const struct mad_port *port = seen->qp->port;
	u32 length = min_t(u32, sizeof(*seen->hdr) + seen->rest_length, OPA_MGMT_MAD_SIZE);
	u32 lid = READ_ONCE(port->lid);

	BUILD_BUG_ON(sizeof(*packet) + OPA_MGMT_MAD_SIZE > MADCORE_PACKET_SIZE_MAX);
	BUILD_BUG_ON(sizeof(packet->grh) != sizeof(seen->grh));

	*packet = (struct madcore_packet){
		.size = ALIGN(sizeof(*packet) + length, sizeof(u64)),
		.mad_offset = sizeof(*packet),
		.mad_length = length,
		.device_index = port->device->index,
		.port = port->num,
		.agent = seen->agent,
		.local_lid = lid ? lid | seen->path_bits : 0,
		.local_qpn = seen->qp->qpn,
		.remote_lid = seen->lid,
		.remote_qpn = seen->qpn,
		.qkey = seen->qkey,
		.kind = packet_kinds[seen->kind],
		.sl = seen->sl,
		.has_grh = seen->has_grh,
	};
	if (ib_get_cached_pkey(port->device, port->num, seen->pkey_index, &packet->pkey))
		packet->pkey = 0;
	if (seen->has_grh)
		memcpy(packet->grh, &seen->grh, sizeof(packet->grh));
	if (seen->kind == MAD_SEEN_DROPPED)
		strscpy(packet->reason, control_drop_name(seen->reason), sizeof(packet->reason));
}

static void see(struct mad_tap *tap, const struct mad_sighting *seen)
{
	struct capture *capture = container_of(tap, struct capture, tap);
	struct kfifo *records = &capture->records;
	static const u8 padding[sizeof(u64)];
	struct madcore_packet packet;
	unsigned long flags;
	bool was_empty;

	if (!passes(&capture->filter, seen))
		return;
	describe(&packet, seen);

	spin_lock_irqsave(&capture->lock, flags);
	was_empty = kfifo_is_empty(records);
	if (kfifo_avail(records) < packet.size) {
		capture->missed++;
	} else {
		packet.time_ns = ktime_get_real_ns();
		kfifo_in(records, &packet, sizeof(packet));
		kfifo_in(records, seen->hdr, sizeof(*seen->hdr));
		if (seen->rest_length)
			kfifo_in(records, seen->rest, packet.mad_length - sizeof(*seen->hdr));
		kfifo_in(records, padding, packet.size - sizeof(packet) - packet.mad_length);
	}
	spin_unlock_irqrestore(&capture->lock, flags);

	if (was_empty)
		wake_up_interruptible(&capture->readable);
}

/* Whether there is a record in capture->next. */
static bool fetch_next(struct capture *capture)
{
	struct madcore_packet *next = capture->next;

	lockdep_assert_held(&capture->read_mutex);

	spin_lock_irq(&capture->lock);
	if (!next->size && kfifo_out(&capture->records, next, sizeof(*next)))
		WARN_ON_ONCE(!kfifo_out(&capture->records, next + 1, next->size - sizeof(*next)));
	next->missed = capture->missed;
	spin_unlock_irq(&capture->lock);
	return next->size;
}

static bool has_records(struct capture *capture)
{
	bool has;

	spin_lock_irq(&capture->lock);
	has = !kfifo_is_empty(&capture->records) || READ_ONCE(capture->next->size);
	spin_unlock_irq(&capture->lock);
	return has;
}

/* As many whole records as there are and as fit. One that is not copied stays. */
static ssize_t copy_records(struct capture *capture, char __user *to, size_t room)
{
	struct madcore_packet *next = capture->next;
	ssize_t copied = 0;

	while (fetch_next(capture)) {
		if (next->size > room - copied)
			return copied ?: -EINVAL;
		if (copy_to_user(to + copied, next, next->size))
			return copied ?: -EFAULT;
		copied += next->size;
		WRITE_ONCE(next->size, 0);
		cond_resched();
	}
	return copied;
}

static ssize_t capture_read(struct file *file, char __user *to, size_t room, loff_t *offset)
{
	struct capture *capture = file->private_data;
	ssize_t ret;
	bool gone;

	for (;;) {
		if (mutex_lock_interruptible(&capture->read_mutex))
			return -ERESTARTSYS;
		gone = READ_ONCE(capture->watch.gone);
		ret = copy_records(capture, to, room);
		mutex_unlock(&capture->read_mutex);
		if (ret)
			return ret;
		if (gone)
			return -ENODEV;
		if (file->f_flags & O_NONBLOCK)
			return -EAGAIN;
		if (wait_event_interruptible(capture->readable, has_records(capture) ||
					     READ_ONCE(capture->watch.gone)))
			return -ERESTARTSYS;
	}
}

static __poll_t capture_poll(struct file *file, poll_table *table)
{
	struct capture *capture = file->private_data;

	poll_wait(file, &capture->readable, table);
	return (has_records(capture) ? EPOLLIN | EPOLLRDNORM : 0) |
	       (READ_ONCE(capture->watch.gone) ? EPOLLHUP : 0);
}

static void free_capture(struct capture *capture)
{
	control_watch_end(&capture->watch);
	put_net(capture->filter.net);
	mad_label_release(&capture->filter.label);
	vfree(capture->buffer);
	kfree(capture->next);
	kfree(capture);
}

static int capture_release(struct inode *inode, struct file *file)
{
	struct capture *capture = file->private_data;

	mad_tap_detach(&capture->tap);
	free_capture(capture);
	atomic_dec(&open_captures);
	return 0;
}

static const struct file_operations capture_fops = {
	.owner = THIS_MODULE,
	.read = capture_read,
	.poll = capture_poll,
	.release = capture_release,
};

static void parse_filter(struct filter *filter, struct genl_info *info)
{
	const struct nlattr *method = info->attrs[MADCORE_A_METHOD];
	const struct nlattr *attribute = info->attrs[MADCORE_A_ATTRIBUTE];
	const struct nlattr *classes = info->attrs[MADCORE_A_CLASSES];
	int i;

	filter->net = get_net(genl_info_net(info));
	filter->device_index = control_u32_or(info->attrs[MADCORE_A_DEVICE_INDEX], ANY);
	filter->port = control_u32_or(info->attrs[MADCORE_A_PORT], ANY);
	filter->agent = control_u32_or(info->attrs[MADCORE_A_AGENT], 0);
	filter->kinds = control_u32_or(info->attrs[MADCORE_A_KINDS], ANY);
	filter->method = method ? nla_get_u8(method) : ANY;
	filter->attribute = attribute ? nla_get_u16(attribute) : ANY;
	if (!classes)
		bitmap_fill(filter->classes, U8_MAX + 1);
	for (i = 0; classes && i < nla_len(classes); i++)
		__set_bit(((const u8 *)nla_data(classes))[i], filter->classes);
}

/* The initial namespace may wait for devices to come. Any other has to be given one. */
static int check_namespace(struct genl_info *info)
{
	const struct net *net = genl_info_net(info);
	bool owns_one = net_eq(net, &init_net);
	struct mad_port *port;

	mutex_lock(&mad_ports_mutex);
	list_for_each_entry(port, &mad_ports, link)
		owns_one |= control_net_owns(net, port->device);
	mutex_unlock(&mad_ports_mutex);
	if (owns_one)
		return 0;
	GENL_SET_ERR_MSG(info, "no device belongs to this network namespace");
	return -EPERM;
}

static int watch_device(struct capture *capture, struct genl_info *info)
{
	struct mad_port *port;
	int ret;

	if (!info->attrs[MADCORE_A_DEVICE_INDEX] && !info->attrs[MADCORE_A_PORT])
		return check_namespace(info);
	port = control_get_port(info, false);
	if (IS_ERR(port))
		return PTR_ERR(port);
	ret = control_watch_begin(&capture->watch, port->device, &capture->readable);
	mad_port_put(port);
	return ret;
}

/* From its return on, the file owns the capture and its place in open_captures. */
static struct file *start_capture(struct genl_info *info, u32 size)
{
	struct capture *capture = kzalloc(sizeof(*capture), GFP_KERNEL);
	struct file *file;
	int ret = -ENOMEM;

	if (!capture)
		return ERR_PTR(-ENOMEM);
	capture->tap.see = see;
	parse_filter(&capture->filter, info);
	init_waitqueue_head(&capture->readable);
	spin_lock_init(&capture->lock);
	mutex_init(&capture->read_mutex);

	capture->next = kzalloc(MADCORE_PACKET_SIZE_MAX, GFP_KERNEL);
	capture->buffer = __vmalloc(size, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (capture->next && capture->buffer)
		ret = kfifo_init(&capture->records, capture->buffer, size) ?:
		      mad_label_init(&capture->filter.label) ?: watch_device(capture, info);

	file = ret ? ERR_PTR(ret) :
		     anon_inode_getfile("[madcore-capture]", &capture_fops, capture, O_RDONLY);
	if (IS_ERR(file))
		free_capture(capture);
	else
		mad_tap_attach(&capture->tap);
	return file;
}

static int send_descriptor(struct genl_info *info, int fd, u32 size)
{
	struct sk_buff *reply = control_new_reply(info, 2 * nla_total_size(sizeof(u32)));

	if (!reply)
		return -ENOMEM;
	return control_send_reply(info, reply, nla_put_u32(reply, MADCORE_A_FD, fd) ?:
				  nla_put_u32(reply, MADCORE_A_BUFFER_SIZE, size));
}

/* A request runs in its sender's context, so the descriptor becomes the sender's. */
static int hand_over(struct genl_info *info, struct file *file, u32 size)
{
	int fd = get_unused_fd_flags(O_CLOEXEC);
	int ret = fd < 0 ? fd : send_descriptor(info, fd, size);

	if (!ret) {
		fd_install(fd, file);
		return 0;
	}
	if (fd >= 0)
		put_unused_fd(fd);
	fput(file);
	return ret;
}

int control_capture_open(struct sk_buff *skb, struct genl_info *info)
{
	const struct nlattr *asked = info->attrs[MADCORE_A_BUFFER_SIZE];
	u32 size = control_u32_or(asked, MADCORE_CAPTURE_BUFFER_DEFAULT);
	struct file *file;

	if (size < MADCORE_CAPTURE_BUFFER_MIN || size > MADCORE_CAPTURE_BUFFER_MAX) {
		NL_SET_ERR_MSG_ATTR(info->extack, asked, "the buffer's size is out of range");
		return -ERANGE;
	}
	size = roundup_pow_of_two(size);

	if (!atomic_add_unless(&open_captures, 1, MADCORE_MAX_CAPTURES)) {
		GENL_SET_ERR_MSG(info, "too many captures are running");
		return -EBUSY;
	}
	file = start_capture(info, size);
	if (IS_ERR(file)) {
		atomic_dec(&open_captures);
		return PTR_ERR(file);
	}
	return hand_over(info, file, size);
}
