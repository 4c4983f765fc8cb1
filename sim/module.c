// SPDX-License-Identifier: GPL-2.0-only
/*
 * The module makes no device itself. Each belongs to a peer, whose user keeps
 * the module loaded until it has destroyed the device.
 */

#include <linux/module.h>

#include "bridge/bridge.h"

static int __init madsim_init(void)
{
	return madsim_bridge_init();
}
module_init(madsim_init);

static void __exit madsim_exit(void)
{
	madsim_bridge_exit();
}
module_exit(madsim_exit);

MODULE_DESCRIPTION("Software InfiniBand adapter for testing the MAD layer");
MODULE_LICENSE("GPL");
