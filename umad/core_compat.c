// SPDX-License-Identifier: GPL-2.0-only
/*
 * Between installation and reboot this module may meet the distribution's
 * ib_core, so it must not link against the madcore_* functions. The core cannot
 * change while we are loaded, which makes one look-up enough.
 */
#include <linux/module.h>

#include "core_compat.h"

#define CORE_FUNCTIONS(X)						\
	X(register_agent) X(hold_issm) X(release_issm)			\
	X(subscribe) X(unsubscribe) X(take_event)			\
	X(start_redirecting) X(stop_redirecting)			\
	X(umad_drop) X(umad_show_backlog)

#define DECLARE(name)	typeof(&madcore_##name) name;
#define GET(name)	madcore.name = symbol_get(madcore_##name);
#define PUT(name)	({ if (madcore.name) symbol_put(madcore_##name); });

static struct {
	CORE_FUNCTIONS(DECLARE)
} madcore __ro_after_init;

void __init umad_core_attach(void)
{
	CORE_FUNCTIONS(GET)
}

void umad_core_detach(void)
{
	CORE_FUNCTIONS(PUT)
}

bool umad_core_is_madcore(void)
{
	return madcore.register_agent;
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

/* Frees @recv. */
void umad_core_drop(struct ib_mad_agent *agent, struct ib_mad_recv_wc *recv,
		    enum madcore_umad_drop reason)
{
	if (madcore.umad_drop)
		madcore.umad_drop(agent, recv, reason);
	else
		ib_free_recv_mad(recv);
}

void umad_core_show_backlog(struct ib_mad_agent *agent, const u32 *backlog)
{
	if (madcore.umad_show_backlog)
		madcore.umad_show_backlog(agent, backlog);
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
