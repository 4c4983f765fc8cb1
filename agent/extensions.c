// SPDX-License-Identifier: GPL-2.0-only
/* The functions of <madcore/mad.h>. */
#include <linux/export.h>

#include "agent/agent.h"

/**
 * madcore_register_agent() - register an agent, with the options of madcore
 * @device: The device.
 * @port_num: Its port; 0 on a switch.
 * @attr: The options. They are copied.
 *
 * The agent is used and unregistered like one from ib_register_mad_agent().
 *
 * Context: Sleeps, but never waits for a handler.
 * Return: As for ib_register_mad_agent(). An unknown flag gives -EINVAL.
 */
struct ib_mad_agent *madcore_register_agent(struct ib_device *device, u32 port_num,
					    const struct madcore_agent_attr *attr)
{
	struct mad_agent *agent;

	if (attr->flags & ~IB_MAD_USER_RMPP)
		return ERR_PTR(-EINVAL);
	agent = mad_agent_register(device, port_num, attr);
	return IS_ERR(agent) ? ERR_CAST(agent) : mad_agent_public(agent);
}
EXPORT_SYMBOL_GPL(madcore_register_agent);
