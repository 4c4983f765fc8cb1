// SPDX-License-Identifier: GPL-2.0-only
/* An adapter whose driver, like mlx4, keeps an agent while the device changes namespace. */

#include <linux/module.h>

#include "tests/lib/hca.h"

#define PATIENCE_MS	15000

/* The kernel's parameter lock guards this once the module is live. */
static struct test_hca hca;

static int await_trap(u16 sm_lid)
{
	struct madsim_capture *capture;
	bool found = false;

	while (!found && (capture = madsim_peer_take(hca.peer, PATIENCE_MS))) {
		found = capture->packet.dlid == sm_lid && !capture->packet.src_qpn;
		kfree(capture);
	}
	return found ? 0 : -ETIMEDOUT;
}

static int set_sm_lid(const char *text, const struct kernel_param *param)
{
	struct ib_port_attr attr;
	u16 lid;

	if (!hca.dev || kstrtou16(text, 0, &lid))
		return -EINVAL;
	madsim_get_port(hca.dev, 1, &attr);
	attr.sm_lid = lid;
	return madsim_set_port(hca.dev, 1, &attr) ?: await_trap(lid);
}

static const struct kernel_param_ops sm_lid_ops = { .set = set_sm_lid };
module_param_cb(sm_lid, &sm_lid_ops, NULL, 0200);
MODULE_PARM_DESC(sm_lid, "Moves the SM. The write fails unless the driver's trap goes there");

static int __init movable_init(void)
{
	const struct test_hca_spec spec = {
		.config = { .name = "movable%d", .sm_change_event = true, .trap_agent = true },
	};

	return test_hca_create(&hca, &spec);
}
module_init(movable_init);

static void __exit movable_exit(void)
{
	test_hca_destroy(&hca);
}
module_exit(movable_exit);

MODULE_DESCRIPTION("An adapter with an agent of its driver's own");
MODULE_LICENSE("GPL");
