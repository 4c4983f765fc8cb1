// SPDX-License-Identifier: GPL-2.0-only
/* Loading this puts QP0 and QP1 of a software HCA, whoever made it, into the error state. */

#include <linux/module.h>

#include "sim/hca.h"

static char *device = "";
module_param(device, charp, 0444);
MODULE_PARM_DESC(device, "The software HCA");

static int __init break_qps_init(void)
{
	struct ib_device *ibdev = ib_device_get_by_name(device, RDMA_DRIVER_UNKNOWN);
	int ret = -ENODEV;

	if (!ibdev)
		return ret;
	if (ibdev->ops.owner && !strcmp(module_name(ibdev->ops.owner), "ib_madsim"))
		ret = madsim_break_qp(to_madsim_dev(ibdev), 1, 0) ?:
		      madsim_break_qp(to_madsim_dev(ibdev), 1, 1);
	ib_device_put(ibdev);
	return ret;
}
module_init(break_qps_init);

static void __exit break_qps_exit(void)
{
}
module_exit(break_qps_exit);

MODULE_DESCRIPTION("Breaks the QPs of a software HCA");
MODULE_LICENSE("GPL");
