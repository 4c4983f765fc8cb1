// SPDX-License-Identifier: GPL-2.0-only
/*
 * The device that the test programs work on. Ports 1 and 2 of "wire0" are cabled
 * together, port 3 has no QP0, and port 4 has no MAD service.
 */
#include <linux/module.h>

#include "../../sim/peer.h"

#define FAILING_ATTRIBUTE	0xdead
#define MAX_SPARES		8

/* The kernel's parameter lock guards this once the module is live. */
static struct madsim_peer *wire;
static struct madsim_peer *spare_peers[MAX_SPARES];

static unsigned int spares;
module_param(spares, uint, 0444);
MODULE_PARM_DESC(spares, "Further devices of eight ports each, to use up device numbers");

static bool must_fail(void *context, const struct madsim_packet *packet)
{
	const struct ib_mad_hdr *hdr = packet->data;

	return hdr->attr_id == cpu_to_be16(FAILING_ATTRIBUTE);
}

static int plug(const struct madsim_config *config, struct madsim_peer **slot)
{
	static const struct madsim_rule failure = {
		.action = MADSIM_FAIL,
		.match = must_fail,
		.status = IB_WC_LOC_QP_OP_ERR,
	};
	static const u16 second_pkey = 0x8005;
	struct madsim_peer *peer = madsim_peer_create(config, NULL);
	int ret;

	if (IS_ERR(peer))
		return PTR_ERR(peer);
	ret = madsim_set_pkeys(madsim_peer_dev(peer), 1, 1, &second_pkey, 1) ?:
	      madsim_set_pkeys(madsim_peer_dev(peer), 2, 2, &second_pkey, 1) ?:
	      madsim_peer_cable(peer, 1, peer, 2) ?:
	      madsim_peer_add_rule(peer, &failure) ?:
	      madsim_plug(madsim_peer_dev(peer));
	if (ret)
		madsim_peer_destroy(peer);
	else
		*slot = peer;
	return ret;
}

static void unplug(struct madsim_peer **slot)
{
	if (*slot)
		madsim_peer_destroy(*slot);
	*slot = NULL;
}

static int plug_wire(void)
{
	static const struct madsim_config config = {
		.name = "wire%d",
		.nr_ports = 4,
		.kind = { [3] = MADSIM_PORT_QP1_ONLY, [4] = MADSIM_PORT_NO_MAD },
	};

	return wire ? 0 : plug(&config, &wire);
}

static int set_plugged(const char *text, const struct kernel_param *param)
{
	bool plugged;

	if (kstrtobool(text, &plugged))
		return -EINVAL;
	if (plugged)
		return plug_wire();
	unplug(&wire);
	return 0;
}

static const struct kernel_param_ops plugged_ops = { .set = set_plugged };
module_param_cb(plugged, &plugged_ops, NULL, 0200);
MODULE_PARM_DESC(plugged, "Write 0 to remove the device, and 1 to add it again");

static void wire_exit(void)
{
	unsigned int i;

	for (i = 0; i < MAX_SPARES; i++)
		unplug(&spare_peers[i]);
	unplug(&wire);
}
module_exit(wire_exit);

static int __init wire_init(void)
{
	static const struct madsim_config spare = { .name = "spare%d", .nr_ports = 8 };
	int ret = spares > MAX_SPARES ? -EINVAL : plug_wire();
	unsigned int i;

	for (i = 0; !ret && i < spares; i++)
		ret = plug(&spare, &spare_peers[i]);
	if (ret)
		wire_exit();
	return ret;
}
module_init(wire_init);

MODULE_DESCRIPTION("Two cabled ports for the tests of ib_umad");
MODULE_LICENSE("GPL");
