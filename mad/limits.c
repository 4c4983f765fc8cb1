// SPDX-License-Identifier: GPL-2.0-only
#include <linux/minmax.h>
#include <linux/moduleparam.h>
#include <linux/sizes.h>

#include "mad/limits.h"

#define QUEUE_SIZE_MIN	64
#define QUEUE_SIZE_MAX	8192
#define LIMIT_MAX	SZ_1G

int mad_send_queue_size = 128;
module_param_named(send_queue_size, mad_send_queue_size, int, 0444);
MODULE_PARM_DESC(send_queue_size, "Depth of the send queues of QP0 and QP1 (64 to 8192)");

int mad_recv_queue_size = 512;
module_param_named(recv_queue_size, mad_recv_queue_size, int, 0444);
MODULE_PARM_DESC(recv_queue_size, "Depth of the receive queues of QP0 and QP1 (64 to 8192)");

struct mad_limits mad_limits = {
	.queued_receives = SZ_64K,
	.queued_replies = SZ_4K,
	.send_packets = SZ_8M,
	.send_stall_ms = 30000,
	.message_kb = SZ_128K,
	.reassemblies = SZ_4K,
	.reassembly_kb = SZ_256K,
};

static int set_limit(const char *value, const struct kernel_param *param)
{
	return param_set_uint_minmax(value, param, 1, LIMIT_MAX);
}

static const struct kernel_param_ops limit_ops = {
	.set = set_limit,
	.get = param_get_uint,
};

module_param_cb(mad_max_queued_receives, &limit_ops, &mad_limits.queued_receives, 0644);
MODULE_PARM_DESC(mad_max_queued_receives, "MADs that may wait for one agent's handler");

module_param_cb(mad_max_queued_replies, &limit_ops, &mad_limits.queued_replies, 0644);
MODULE_PARM_DESC(mad_max_queued_replies, "Replies of the MAD layer's own that may wait per QP");

module_param_cb(mad_max_send_packets, &limit_ops, &mad_limits.send_packets, 0644);
MODULE_PARM_DESC(mad_max_send_packets, "MADs and RMPP segments in one agent's send buffers");

module_param_cb(mad_max_send_stall_ms, &limit_ops, &mad_limits.send_stall_ms, 0644);
MODULE_PARM_DESC(mad_max_send_stall_ms, "How long a MAD waits for a send queue that stands still");

module_param_cb(mad_max_message_kb, &limit_ops, &mad_limits.message_kb, 0644);
MODULE_PARM_DESC(mad_max_message_kb, "Size of an RMPP message, sent or received, in KiB");

module_param_cb(mad_max_reassemblies, &limit_ops, &mad_limits.reassemblies, 0644);
MODULE_PARM_DESC(mad_max_reassemblies, "Unfinished incoming RMPP messages per port");

module_param_cb(mad_max_reassembly_kb, &limit_ops, &mad_limits.reassembly_kb, 0644);
MODULE_PARM_DESC(mad_max_reassembly_kb, "Segments of unfinished RMPP messages per port, in KiB");

void mad_limits_init(void)
{
	mad_send_queue_size = clamp(mad_send_queue_size, QUEUE_SIZE_MIN, QUEUE_SIZE_MAX);
	mad_recv_queue_size = clamp(mad_recv_queue_size, QUEUE_SIZE_MIN, QUEUE_SIZE_MAX);
}
