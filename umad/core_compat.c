// SPDX-License-Identifier: GPL-2.0-only
/*
 * Between installation and reboot this module may meet the distribution's
 * ib_core, so it must not link against the madcore_* functions. The core cannot
 * change while we are loaded, which makes one look-up enough.
 */
#include <linux/module.h>

#include "core_compat.h"

static struct {
	typeof(madcore_register_agent) *register_agent;
	typeof(madcore_hold_issm) *hold_issm;
	typeof(madcore_release_issm) *release_issm;
	typeof(madcore_subscribe) *subscribe;
	typeof(madcore_unsubscribe) *unsubscribe;
	typeof(madcore_take_event) *take_event;
	typeof(madcore_start_redirecting) *start_redirecting;
	typeof(madcore_stop_redirecting) *stop_redirecting;
} madcore __ro_after_init;

void __init umad_core_attach(void)
{
	madcore.register_agent = symbol_get(madcore_register_agent);
	madcore.hold_issm = symbol_get(madcore_hold_issm);
	madcore.release_issm = symbol_get(madcore_release_issm);
	madcore.subscribe = symbol_get(madcore_subscribe);
	madcore.unsubscribe = symbol_get(madcore_unsubscribe);
	madcore.take_event = symbol_get(madcore_take_event);
	madcore.start_redirecting = symbol_get(madcore_start_redirecting);
	madcore.stop_redirecting = symbol_get(madcore_stop_redirecting);
}

void umad_core_detach(void)
{
	if (madcore.register_agent)
		symbol_put(madcore_register_agent);
	if (madcore.hold_issm)
		symbol_put(madcore_hold_issm);
	if (madcore.release_issm)
		symbol_put(madcore_release_issm);
	if (madcore.subscribe)
		symbol_put(madcore_subscribe);
	if (madcore.unsubscribe)
		symbol_put(madcore_unsubscribe);
	if (madcore.take_event)
		symbol_put(madcore_take_event);
	if (madcore.start_redirecting)
		symbol_put(madcore_start_redirecting);
	if (madcore.stop_redirecting)
		symbol_put(madcore_stop_redirecting);
}

bool umad_core_is_madcore(void)
{
	return madcore.register_agent && madcore.hold_issm && madcore.release_issm &&
	       madcore.subscribe && madcore.unsubscribe && madcore.take_event;
}

/* After an upgrade the loaded core may be an earlier madcore. */
bool umad_core_has_redirection(void)
{
	return madcore.start_redirecting && madcore.stop_redirecting;
}

struct ib_mad_agent *umad_core_register(struct ib_device *device, u32 port_num,
					const struct madcore_agent_attr *attr)
{
	if (umad_core_is_madcore())
		return madcore.register_agent(device, port_num, attr);
	if (attr->options || attr->num_attributes)
		return ERR_PTR(-EOPNOTSUPP);

	/* The request is only read, though the prototype does not say so. */
	return ib_register_mad_agent(device, port_num, attr->qp_type,
				     (struct ib_mad_reg_req *)attr->req, attr->rmpp_version,
				     attr->send_handler, attr->recv_handler, attr->context,
				     attr->flags);
}

/* madcore counts us with the agents that want IsSM; otherwise we alone set it. */
int umad_core_hold_issm(struct ib_device *device, u32 port_num)
{
	struct ib_port_modify change = { .set_port_cap_mask = IB_PORT_SM };

	if (umad_core_is_madcore())
		return madcore.hold_issm(device, port_num);
	return ib_modify_port(device, port_num, 0, &change);
}

void umad_core_release_issm(struct ib_device *device, u32 port_num)
{
	struct ib_port_modify change = { .clr_port_cap_mask = IB_PORT_SM };

	if (umad_core_is_madcore())
		madcore.release_issm(device, port_num);
	else if (ib_modify_port(device, port_num, 0, &change))
		dev_warn_ratelimited(&device->dev, "cannot clear IsSM on port %u\n", port_num);
}

struct madcore_subscription *umad_core_subscribe(struct ib_device *device, u32 port_num,
						 const struct madcore_subscription_attr *attr)
{
	return madcore.subscribe(device, port_num, attr);
}

void umad_core_unsubscribe(struct madcore_subscription *subscription)
{
	madcore.unsubscribe(subscription);
}

bool umad_core_take_event(struct madcore_subscription *subscription, struct madcore_event *event)
{
	return madcore.take_event(subscription, event);
}

struct madcore_redirection *
umad_core_start_redirecting(struct ib_device *device, u32 port_num,
			    const struct madcore_redirection_attr *attr)
{
	return madcore.start_redirecting(device, port_num, attr);
}

void umad_core_stop_redirecting(struct madcore_redirection *redirection)
{
	madcore.stop_redirecting(redirection);
}
