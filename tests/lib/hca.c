// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>

#include "hca.h"

static int make_device(struct test_hca *hca, const struct test_hca_spec *spec)
{
	struct madsim_peer *peer = NULL;
	struct madsim_dev *dev;

	if (spec->ops) {
		dev = madsim_create(&spec->config, spec->ops, NULL);
	} else {
		peer = madsim_peer_create(&spec->config, spec->firmware);
		dev = IS_ERR(peer) ? ERR_CAST(peer) : madsim_peer_dev(peer);
	}
	if (IS_ERR(dev))
		return PTR_ERR(dev);

	*hca = (struct test_hca){ peer, dev, madsim_ib_device(dev) };
	return 0;
}

static int set_up_port(struct madsim_dev *dev, u32 port, const struct test_hca_spec *spec)
{
	struct ib_port_attr attr;

	if (madsim_get_port(dev, port, &attr))
		return 0;
	attr.state = IB_PORT_ACTIVE;
	attr.lid = port * MADSIM_PEER_LID_STEP + MADSIM_PEER_BASE_LID;
	if (port == 1) {
		attr.lid = spec->lid ?: attr.lid;
		attr.sm_lid = spec->sm_lid ?: 1;
	}
	return madsim_set_port(dev, port, &attr) ?:
	       spec->nr_pkeys ? madsim_set_pkeys(dev, port, 1, spec->pkeys, spec->nr_pkeys) : 0;
}

int test_hca_create(struct test_hca *hca, const struct test_hca_spec *spec)
{
	u32 port;
	int ret;

	*hca = (struct test_hca){};
	ret = make_device(hca, spec);
	if (ret)
		return ret;

	for (port = 0; port <= MADSIM_MAX_PORTS; port++)
		ret = ret ?: set_up_port(hca->dev, port, spec);
	if (!ret && spec->looped)
		ret = madsim_peer_cable(hca->peer, 1, hca->peer, 2);
	if (!ret && spec->rule)
		ret = madsim_peer_add_rule(hca->peer, spec->rule);
	if (!ret && !spec->unplugged)
		ret = madsim_plug(hca->dev);
	hca->ibdev = madsim_ib_device(hca->dev);
	if (ret)
		test_hca_destroy(hca);
	return ret;
}
EXPORT_SYMBOL_GPL(test_hca_create);

void test_hca_destroy(struct test_hca *hca)
{
	if (hca->peer)
		madsim_peer_destroy(hca->peer);
	else if (hca->dev)
		madsim_destroy(hca->dev);
	*hca = (struct test_hca){};
}
EXPORT_SYMBOL_GPL(test_hca_destroy);
