// SPDX-License-Identifier: GPL-2.0-only
/* A kernel agent with a QP of its own, on port 1 of every device. */
#include <linux/module.h>
#include <madcore/mad.h>

static struct ib_client client;

static void sent(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
}

static int add_device(struct ib_device *device)
{
	static const struct madcore_agent_attr attr = {
		.qp_type = IB_QPT_GSI,
		.options = MADCORE_AGENT_OWN_QP | MADCORE_AGENT_FULL_TID,
		.send_handler = sent,
	};
	struct ib_mad_agent *agent = madcore_register_agent(device, 1, &attr);

	if (IS_ERR(agent))
		return PTR_ERR(agent);
	ib_set_client_data(device, &client, agent);
	return 0;
}

static void remove_device(struct ib_device *device, void *agent)
{
	ib_unregister_mad_agent(agent);
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = add_device,
	.remove = remove_device,
};

module_driver(client, ib_register_client, ib_unregister_client);

MODULE_DESCRIPTION("An agent on a QP of its own, for madctl to find");
MODULE_LICENSE("GPL");
