// SPDX-License-Identifier: GPL-2.0-only
#include "mad/issm.h"

static int show_issm(struct mad_port *port, bool on)
{
	struct ib_port_modify change = {
		.set_port_cap_mask = on ? IB_PORT_SM : 0,
		.clr_port_cap_mask = on ? 0 : IB_PORT_SM,
	};

	lockdep_assert_held(&port->issm_mutex);

	return port->stopped ? -ENODEV : ib_modify_port(port->device, port->num, 0, &change);
}

int mad_issm_hold(struct mad_port *port)
{
	int ret;

	mutex_lock(&port->issm_mutex);
	ret = port->issm_holders ? 0 : show_issm(port, true);
	if (!ret)
		port->issm_holders++;
	mutex_unlock(&port->issm_mutex);
	return ret;
}

void mad_issm_release(struct mad_port *port)
{
	int ret = 0;

	mutex_lock(&port->issm_mutex);
	if (!WARN_ON_ONCE(!port->issm_holders) && !--port->issm_holders)
		ret = show_issm(port, false);
	mutex_unlock(&port->issm_mutex);

	if (ret && ret != -ENODEV)
		dev_warn_ratelimited(&port->device->dev, "port %u: cannot clear IsSM: %pe\n",
				     port->num, ERR_PTR(ret));
}
