// SPDX-License-Identifier: GPL-2.0-only
/* Devices coming and going. */
#include "agent/agent.h"
#include "redirect/admin.h"
#include "sa/sa.h"

/* Some drivers tell of a new SM only by asking clients to register again. */
static bool may_have_new_lids(enum ib_event_type event)
{
	return event == IB_EVENT_PORT_ACTIVE || event == IB_EVENT_LID_CHANGE ||
	       event == IB_EVENT_SM_CHANGE || event == IB_EVENT_CLIENT_REREGISTER;
}

static void update_lids(struct mad_port *port)
{
	struct mad_qp *gsi = mad_port_qp(port, 1);
	struct mad_sa_route route;

	if (!gsi || !gsi->sa)
		return;
	mad_sa_update(gsi->sa, &route);
	redirect_admin_flush(port, false);
}

static void port_event(struct ib_event_handler *handler, struct ib_event *event)
{
	struct mad_port *port = container_of(handler, struct mad_port, events);

	/* The events of a whole device have no port, and mean nothing to these. */
	if (event->element.port_num != port->num)
		return;
	if (may_have_new_lids(event->event)) {
		update_lids(port);
	} else if (event->event == IB_EVENT_PKEY_CHANGE) {
		redirect_admin_check_pkeys(port);
		mad_own_qps_check_pkeys(port);
	}
}

static void strip_port(struct mad_port *port)
{
	struct mad_qp *qp;

	mad_port_stop(port);
	mad_own_qps_shut(port);
	list_for_each_entry(qp, &port->qps, link)
		mad_qp_strip(qp);
	mad_port_destroy(port);
}

static void close_port(struct mad_port *port)
{
	ib_unregister_event_handler(&port->events);
	strip_port(port);
}

static int open_port(struct ib_device *device, u32 num)
{
	struct mad_port *port = mad_port_create(device, num, mad_receive);
	struct mad_qp *qp;
	int ret;

	if (IS_ERR(port))
		return PTR_ERR(port);

	list_for_each_entry(qp, &port->qps, link) {
		ret = mad_qp_equip(qp);
		if (ret) {
			strip_port(port);
			return ret;
		}
	}
	port->takes_own_qps = true;

	INIT_IB_EVENT_HANDLER(&port->events, device, port_event);
	ib_register_event_handler(&port->events);
	/* For what has happened to the port until now. */
	update_lids(port);
	mad_port_publish(port);
	return 0;
}

static void remove_device(struct ib_device *device, void *client_data)
{
	struct mad_port *port;
	unsigned int num;

	rdma_for_each_port(device, num) {
		port = mad_port_get(device, num);
		if (port) {
			close_port(port);
			mad_port_put(port);
		}
	}
}

static int add_device(struct ib_device *device)
{
	int ret = -EOPNOTSUPP;
	unsigned int num;

	rdma_for_each_port(device, num) {
		if (!rdma_cap_ib_mad(device, num))
			continue;
		ret = open_port(device, num);
		if (ret) {
			dev_err(&device->dev, "port %u: no MAD service: %pe\n", num, ERR_PTR(ret));
			remove_device(device, NULL);
			break;
		}
	}
	return ret;
}

struct ib_client mad_client = {
	.name = "mad",
	.add = add_device,
	.remove = remove_device,
};
