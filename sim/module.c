// SPDX-License-Identifier: GPL-2.0-only
/*
 * The module makes no device itself. Each belongs to a peer, whose user keeps
 * the module loaded until it has destroyed the device.
 */

#include <linux/module.h>

#include "adapter.h"
#include "bridge/bridge.h"

static int __init madsim_module_init(void)
{
	int ret = madsim_connectx_init();

	if (ret)
		return ret;
	ret = madsim_bridge_init();
	if (ret)
		madsim_connectx_exit();
	return ret;
}
module_init(madsim_module_init);

static void __exit madsim_module_exit(void)
{
	madsim_bridge_exit();
	madsim_connectx_exit();
}
module_exit(madsim_module_exit);

MODULE_DESCRIPTION("Simulated InfiniBand adapters for testing the MAD layer");
MODULE_LICENSE("GPL");
