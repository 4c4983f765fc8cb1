// SPDX-License-Identifier: GPL-2.0-only
/*
 * /dev/infiniband/umadN and issmN. See Documentation/user-api.rst.
 *
 * A port (port.c) has open files (file.c), and a file has agents (agent.c) and
 * one queue of messages to read (queue.c). A MAD goes out through write.c, and
 * comes in through receive.c and read.c.
 *
 * Locks nest in this order: file->setup_lock, agent->in_use, queue->lock.
 * port->lock is outside queue->lock, and issm->lock stands alone. The MAD layer's
 * handlers take only queue->lock, so any other may be held while waiting for them.
 */
#include <linux/module.h>
#include <rdma/rdma_netlink.h>

#include "core_compat.h"
#include "port.h"

static int __init umad_init(void)
{
	int ret;

	umad_core_attach();
	ret = umad_ports_init();
	if (ret)
		umad_core_detach();
	return ret;
}
module_init(umad_init);

static void __exit umad_exit(void)
{
	umad_ports_exit();
	umad_core_detach();
}
module_exit(umad_exit);

MODULE_ALIAS_RDMA_CLIENT("umad");
MODULE_ALIAS_RDMA_CLIENT("issm");
MODULE_DESCRIPTION("InfiniBand management datagrams for user programs");
MODULE_LICENSE("GPL");
MODULE_VERSION("madcore-0.1");
