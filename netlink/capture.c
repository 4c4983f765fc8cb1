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

#include "mad/tap.h"
#include "netlink/commands.h"
#include "netlink/netlink.h"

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
	u32 lid;
	u32 status;
	u64 tid;
	u64 tid_mask;
	struct pid *pid;	/* NULL for any */
	DECLARE_BITMAP(classes, U8_MAX + 1);
};

struct capture {
	struct mad_tap tap;
	struct filter filter;
	struct list_head link;		/* in device_captures, or empty */
	bool gone;			/* the device that it names has been removed */
	wait_queue_head_t readable;
	void *buffer;

	spinlock_t lock;		/* guards the next two; nothing is taken under it */
	struct kfifo records;
	u64 missed;

	struct mutex read_mutex;	/* guards @next */
	struct madcore_packet *next;	/* if it has a size: out of @records, and not read yet */
};

static atomic_t open_captures;
/* The captures that name a device which is still there. */
static LIST_HEAD(device_captures);
static DEFINE_MUTEX(device_captures_mutex);

static const u8 packet_kinds[] = {
	[MAD_TAP_SENT] = MADCORE_PACKET_SENT,
	[MAD_TAP_RECEIVED] = MADCORE_PACKET_RECEIVED,
	[MAD_TAP_DROPPED] = MADCORE_PACKET_DROPPED,
	[MAD_TAP_FAILED] = MADCORE_PACKET_FAILED,
};

static bool accepts(u32 wanted, u32 value)
{
	return wanted == ANY || wanted == value;
}

static bool accepts_status(u32 wanted, const struct ib_mad_hdr *hdr)
{
	u16 status = be16_to_cpu(mad_is_directed(hdr) ? hdr->status & ~IB_SMP_DIRECTION :
							hdr->status);

	return wanted == MADCORE_ANY_ERROR ? status : accepts(wanted, status);
}

static bool filter_passes(const struct filter *filter, const struct mad_tap_packet *tapped)
{
	const struct mad_port *port = tapped->qp->port;

	return filter->kinds & BIT(packet_kinds[tapped->kind]) &&
	       test_bit(tapped->hdr->mgmt_class, filter->classes) &&
	       accepts(filter->method, tapped->hdr->method) &&
	       accepts(filter->attribute, be16_to_cpu(tapped->hdr->attr_id)) &&
	       (!filter->agent || filter->agent == tapped->agent) &&
	       (!filter->pid || filter->pid == tapped->pid) &&
	       accepts(filter->lid, tapped->remote.lid) &&
	       accepts_status(filter->status, tapped->hdr) &&
	       (be64_to_cpu(tapped->hdr->tid) & filter->tid_mask) == filter->tid &&
	       accepts(filter->device_index, port->device->index) &&
	       accepts(filter->port, port->num) &&
	       mad_nl_net_owns(filter->net, port->device) &&
	       !mad_label_check(&filter->label, tapped->qp, tapped->remote.pkey_index);
}

static void mad_nl_describe_packet(struct madcore_packet *packet,
				   const struct mad_tap_packet *tapped)
{
	const struct mad_port *port = tapped->qp->port;
	u32 length = min_t(u32, sizeof(*tapped->hdr) + tapped->rest_length, OPA_MGMT_MAD_SIZE);
	u32 lid = READ_ONCE(port->lid);

	BUILD_BUG_ON(sizeof(*packet) + OPA_MGMT_MAD_SIZE > MADCORE_PACKET_SIZE_MAX);
	BUILD_BUG_ON(sizeof(packet->grh) != sizeof(tapped->grh));

	*packet = (struct madcore_packet){
		.size = ALIGN(sizeof(*packet) + length, sizeof(u64)),
		.mad_offset = sizeof(*packet),
		.mad_length = length,
		.device_index = port->device->index,
		.port = port->num,
		.agent = tapped->agent,
		.local_lid = lid ? lid | tapped->remote.path_bits : 0,
		.local_qpn = tapped->qp->qpn,
		.remote_lid = tapped->remote.lid,
		.remote_qpn = tapped->remote.qpn,
		.qkey = tapped->remote.qkey,
		.kind = packet_kinds[tapped->kind],
		.sl = tapped->remote.sl,
		.has_grh = tapped->remote.has_grh,
	};
	if (ib_get_cached_pkey(port->device, port->num, tapped->remote.pkey_index, &packet->pkey))
		packet->pkey = 0;
	if (tapped->remote.has_grh)
		memcpy(packet->grh, &tapped->grh, sizeof(packet->grh));
	if (tapped->reason)
		strscpy(packet->reason, tapped->reason, sizeof(packet->reason));
}

static void mad_nl_capture_packet(struct mad_tap *tap, const struct mad_tap_packet *tapped)
{
	struct capture *capture = container_of(tap, struct capture, tap);
	struct kfifo *records = &capture->records;
	static const u8 padding[sizeof(u64)];
	struct madcore_packet packet;
	unsigned long flags;
	bool was_empty;

	if (!filter_passes(&capture->filter, tapped))
		return;
	mad_nl_describe_packet(&packet, tapped);

	spin_lock_irqsave(&capture->lock, flags);
	was_empty = kfifo_is_empty(records);
	if (kfifo_avail(records) < packet.size) {
		capture->missed++;
	} else {
		packet.time_ns = ktime_get_real_ns();
		kfifo_in(records, &packet, sizeof(packet));
		kfifo_in(records, tapped->hdr, sizeof(*tapped->hdr));
		if (tapped->rest_length)
			kfifo_in(records, tapped->rest, packet.mad_length - sizeof(*tapped->hdr));
		kfifo_in(records, padding, packet.size - sizeof(packet) - packet.mad_length);
	}
	spin_unlock_irqrestore(&capture->lock, flags);

	if (was_empty)
		wake_up_interruptible(&capture->readable);
}

/* Puts the oldest record in capture->next, unless one is there. False if there is none. */
static bool mad_nl_capture_fetch(struct capture *capture)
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

static bool mad_nl_capture_has_data(struct capture *capture)
{
	bool has;

	spin_lock_irq(&capture->lock);
	has = !kfifo_is_empty(&capture->records) || READ_ONCE(capture->next->size);
	spin_unlock_irq(&capture->lock);
	return has;
}

/* As many whole records as there are and as fit. One that is not copied stays. */
static ssize_t mad_nl_capture_copy(struct capture *capture, char __user *to, size_t room)
{
	struct madcore_packet *next = capture->next;
	ssize_t copied = 0;

	while (mad_nl_capture_fetch(capture)) {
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

static ssize_t mad_nl_capture_read(struct file *file, char __user *to, size_t room, loff_t *offset)
{
	struct capture *capture = file->private_data;
	ssize_t ret;
	bool gone;

	for (;;) {
		if (mutex_lock_interruptible(&capture->read_mutex))
			return -ERESTARTSYS;
		gone = READ_ONCE(capture->gone);
		ret = mad_nl_capture_copy(capture, to, room);
		mutex_unlock(&capture->read_mutex);
		if (ret)
			return ret;
		if (gone)
			return -ENODEV;
		if (file->f_flags & O_NONBLOCK)
			return -EAGAIN;
		if (wait_event_interruptible(capture->readable, mad_nl_capture_has_data(capture) ||
					     READ_ONCE(capture->gone)))
			return -ERESTARTSYS;
	}
}

static __poll_t mad_nl_capture_poll(struct file *file, poll_table *table)
{
	struct capture *capture = file->private_data;

	poll_wait(file, &capture->readable, table);
	return (mad_nl_capture_has_data(capture) ? EPOLLIN | EPOLLRDNORM : 0) |
	       (READ_ONCE(capture->gone) ? EPOLLHUP : 0);
}

static void mad_nl_capture_free(struct capture *capture)
{
	mutex_lock(&device_captures_mutex);
	list_del(&capture->link);
	mutex_unlock(&device_captures_mutex);
	put_net(capture->filter.net);
	put_pid(capture->filter.pid);
	mad_label_release(&capture->filter.label);
	vfree(capture->buffer);
	kfree(capture->next);
	kfree(capture);
}

static int mad_nl_capture_release(struct inode *inode, struct file *file)
{
	struct capture *capture = file->private_data;

	mad_tap_detach(&capture->tap);
	mad_nl_capture_free(capture);
	atomic_dec(&open_captures);
	return 0;
}

static const struct file_operations capture_fops = {
	.owner = THIS_MODULE,
	.read = mad_nl_capture_read,
	.poll = mad_nl_capture_poll,
	.release = mad_nl_capture_release,
};

static void mad_nl_parse_filter(struct filter *filter, struct genl_info *info)
{
	const struct nlattr *method = info->attrs[MADCORE_A_METHOD];
	const struct nlattr *attribute = info->attrs[MADCORE_A_ATTRIBUTE];
	const struct nlattr *classes = info->attrs[MADCORE_A_CLASSES];
	int i;

	filter->net = get_net(genl_info_net(info));
	filter->device_index = mad_nl_u32_or(info->attrs[MADCORE_A_DEVICE_INDEX], ANY);
	filter->port = mad_nl_u32_or(info->attrs[MADCORE_A_PORT], ANY);
	filter->agent = mad_nl_u32_or(info->attrs[MADCORE_A_AGENT], 0);
	filter->kinds = mad_nl_u32_or(info->attrs[MADCORE_A_KINDS],
				      GENMASK(MADCORE_PACKET_DROPPED, 0));
	filter->lid = mad_nl_u32_or(info->attrs[MADCORE_A_LID], ANY);
	filter->status = mad_nl_u32_or(info->attrs[MADCORE_A_STATUS], ANY);
	if (info->attrs[MADCORE_A_TID]) {
		filter->tid = nla_get_u64(info->attrs[MADCORE_A_TID]);
		filter->tid_mask = upper_32_bits(filter->tid) ? U64_MAX : U32_MAX;
	}
	filter->method = method ? nla_get_u8(method) : ANY;
	filter->attribute = attribute ? nla_get_u16(attribute) : ANY;
	if (!classes)
		bitmap_fill(filter->classes, U8_MAX + 1);
	for (i = 0; classes && i < nla_len(classes); i++)
		__set_bit(((const u8 *)nla_data(classes))[i], filter->classes);
}

static int mad_nl_parse_pid(struct filter *filter, struct genl_info *info)
{
	if (!info->attrs[MADCORE_A_PID])
		return 0;
	filter->pid = find_get_pid(nla_get_u32(info->attrs[MADCORE_A_PID]));
	if (filter->pid)
		return 0;
	GENL_SET_ERR_MSG(info, "there is no such process");
	return -ESRCH;
}

/* The initial namespace may wait for devices to come. Any other has to be given one. */
static int mad_nl_check_namespace(struct genl_info *info)
{
	const struct net *net = genl_info_net(info);
	bool owns_one = net_eq(net, &init_net);
	struct mad_port *port;

	mutex_lock(&mad_ports_mutex);
	list_for_each_entry(port, &mad_ports, link)
		owns_one |= mad_nl_net_owns(net, port->device);
	mutex_unlock(&mad_ports_mutex);
	if (owns_one)
		return 0;
	GENL_SET_ERR_MSG(info, "no device belongs to this network namespace");
	return -EPERM;
}

static int mad_nl_capture_bind(struct capture *capture, struct genl_info *info)
{
	struct mad_port *port;
	int ret;

	if (!info->attrs[MADCORE_A_DEVICE_INDEX] && !info->attrs[MADCORE_A_PORT])
		return mad_nl_check_namespace(info);
	port = mad_nl_get_port(info, false);
	if (IS_ERR(port))
		return PTR_ERR(port);

	mutex_lock(&device_captures_mutex);
	ret = READ_ONCE(port->stopped) ? -ENODEV : 0;
	if (!ret)
		list_add(&capture->link, &device_captures);
	mutex_unlock(&device_captures_mutex);
	mad_port_put(port);
	return ret;
}

/* Ends the captures that name @device, all of whose ports have stopped. */
void mad_nl_device_removed(struct ib_device *device)
{
	struct capture *capture, *next;

	mutex_lock(&device_captures_mutex);
	list_for_each_entry_safe(capture, next, &device_captures, link) {
		if (capture->filter.device_index != device->index)
			continue;
		list_del_init(&capture->link);
		WRITE_ONCE(capture->gone, true);
		wake_up_interruptible(&capture->readable);
	}
	mutex_unlock(&device_captures_mutex);
}

/* From its return on, the file owns the capture and its place in open_captures. */
static struct file *mad_nl_capture_start(struct genl_info *info, u32 size)
{
	struct capture *capture = kzalloc(sizeof(*capture), GFP_KERNEL);
	struct file *file;
	int ret = -ENOMEM;

	if (!capture)
		return ERR_PTR(-ENOMEM);
	capture->tap.func = mad_nl_capture_packet;
	INIT_LIST_HEAD(&capture->link);
	mad_nl_parse_filter(&capture->filter, info);
	init_waitqueue_head(&capture->readable);
	spin_lock_init(&capture->lock);
	mutex_init(&capture->read_mutex);

	capture->next = kzalloc(MADCORE_PACKET_SIZE_MAX, GFP_KERNEL);
	capture->buffer = compat_vmalloc(size, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (capture->next && capture->buffer)
		ret = kfifo_init(&capture->records, capture->buffer, size) ?:
		      mad_nl_parse_pid(&capture->filter, info) ?:
		      mad_label_init(&capture->filter.label) ?: mad_nl_capture_bind(capture, info);

	file = ret ? ERR_PTR(ret) :
		     anon_inode_getfile("[madcore-capture]", &capture_fops, capture, O_RDONLY);
	if (IS_ERR(file))
		mad_nl_capture_free(capture);
	else
		mad_tap_attach(&capture->tap);
	return file;
}

static int mad_nl_send_fd(struct genl_info *info, int fd, u32 size)
{
	struct sk_buff *reply = mad_nl_new_reply(info, 2 * nla_total_size(sizeof(u32)));

	if (!reply)
		return -ENOMEM;
	return mad_nl_send_reply(info, reply, nla_put_u32(reply, MADCORE_A_FD, fd) ?:
				  nla_put_u32(reply, MADCORE_A_BUFFER_SIZE, size));
}

/* A request runs in its sender's context, so the descriptor becomes the sender's. */
static int mad_nl_install_fd(struct genl_info *info, struct file *file, u32 size)
{
	int fd = get_unused_fd_flags(O_CLOEXEC);
	int ret = fd < 0 ? fd : mad_nl_send_fd(info, fd, size);

	if (!ret) {
		fd_install(fd, file);
		return 0;
	}
	if (fd >= 0)
		put_unused_fd(fd);
	fput(file);
	return ret;
}

int mad_nl_capture_open(struct sk_buff *skb, struct genl_info *info)
{
	const struct nlattr *asked = info->attrs[MADCORE_A_BUFFER_SIZE];
	u32 size = mad_nl_u32_or(asked, MADCORE_CAPTURE_BUFFER_DEFAULT);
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
	file = mad_nl_capture_start(info, size);
	if (IS_ERR(file)) {
		atomic_dec(&open_captures);
		return PTR_ERR(file);
	}
	return mad_nl_install_fd(info, file, size);
}
