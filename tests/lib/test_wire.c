// SPDX-License-Identifier: GPL-2.0-only
/*
 * The device that the test programs work on. Ports 1 and 2 of "wire0" are cabled
 * together, port 3 has no QP0, and port 4 has no MAD service. QP1 is a plain one, so that
 * the stock layer too survives the sends that fail.
 */
#include <linux/module.h>

#include "hca.h"

#define FAILING_ATTRIBUTE	0xdead
#define MAX_SPARES		21

/* The kernel's parameter lock guards this once the module is live. */
static struct test_hca wire;
static struct test_hca spare_hcas[MAX_SPARES];

static unsigned int spares;
module_param(spares, uint, 0444);
MODULE_PARM_DESC(spares, "Further devices of eight ports each, to use up device numbers");

static bool plane;
module_param(plane, bool, 0444);
MODULE_PARM_DESC(plane, "The first port of each further device has only QP0");

static bool must_fail(void *context, const struct madsim_packet *packet)
{
	const struct ib_mad_hdr *hdr = packet->data;

	return hdr->attr_id == cpu_to_be16(FAILING_ATTRIBUTE);
}

static int plug(const struct madsim_config *config, struct test_hca *hca)
{
	static const struct madsim_rule failure = {
		.action = MADSIM_FAIL,
		.match = must_fail,
		.status = IB_WC_LOC_QP_OP_ERR,
	};
	static const u16 second_pkey = 0x8005;
	const struct test_hca_spec spec = {
		.config = *config,
		.rule = &failure,
		.looped = true,
		.unplugged = true,
	};
	int ret = test_hca_create(hca, &spec);

	/* At an index that differs between the two ends. */
	ret = ret ?: madsim_set_pkeys(hca->dev, 1, 1, &second_pkey, 1) ?:
	      madsim_set_pkeys(hca->dev, 2, 2, &second_pkey, 1) ?: madsim_plug(hca->dev);
	if (ret)
		test_hca_destroy(hca);
	return ret;
}

static int plug_wire(void)
{
	static const struct madsim_config config = {
		.name = "wire%d",
		.node_guid = cpu_to_be64(0x026d610077697200),
		.nr_ports = 4,
		.plain_qp1 = true,
		.kind = { [3] = MADSIM_PORT_QP1_ONLY, [4] = MADSIM_PORT_NO_MAD },
	};

	return wire.dev ? 0 : plug(&config, &wire);
}

static int set_plugged(const char *text, const struct kernel_param *param)
{
	bool plugged;

	if (kstrtobool(text, &plugged))
		return -EINVAL;
	if (plugged)
		return plug_wire();
	test_hca_destroy(&wire);
	return 0;
}

static const struct kernel_param_ops plugged_ops = { .set = set_plugged };
module_param_cb(plugged, &plugged_ops, NULL, 0200);
MODULE_PARM_DESC(plugged, "Write 0 to remove the device, and 1 to add it again");

static void wire_exit(void)
{
	unsigned int i;

	for (i = 0; i < MAX_SPARES; i++)
		test_hca_destroy(&spare_hcas[i]);
	test_hca_destroy(&wire);
}
module_exit(wire_exit);

static int __init wire_init(void)
{
	const struct madsim_config spare = {
		.name = "spare%d",
		.nr_ports = 8,
		.kind[1] = plane ? MADSIM_PORT_QP0_ONLY : MADSIM_PORT_IB,
	};
	int ret = spares > MAX_SPARES ? -EINVAL : plug_wire();
	unsigned int i;

	for (i = 0; !ret && i < spares; i++)
		ret = plug(&spare, &spare_hcas[i]);
	if (ret)
		wire_exit();
	return ret;
}
module_init(wire_init);

MODULE_DESCRIPTION("Two cabled ports for the tests of ib_umad");
MODULE_LICENSE("GPL");
