// SPDX-License-Identifier: GPL-2.0-only
/* The layer's one ib_client: devices come and go, and their ports change. */
#include "agent/services.h"
#include "device.h"
#include "inform/port.h"
#include "netlink/netlink.h"

/* Some drivers tell of a new SM only by asking clients to register again. */
static bool may_have_new_lids(enum ib_event_type event)
{
	return event == IB_EVENT_PORT_ACTIVE || event == IB_EVENT_LID_CHANGE ||
	       event == IB_EVENT_SM_CHANGE || event == IB_EVENT_CLIENT_REREGISTER;
}

static void mad_port_event(struct ib_event_handler *handler, struct ib_event *event)
{
	struct mad_port *port = container_of(handler, struct mad_port, event_handler);

	/* The events of a whole device name no port, and none of them is handled here. */
	if (event->element.port_num != port->num)
		return;
	mad_port_update_lmc(port);
	if (may_have_new_lids(event->event))
		mad_services_update_lids(port);
	else if (event->event == IB_EVENT_PKEY_CHANGE)
		mad_services_check_pkeys(port);
	if (may_have_new_lids(event->event) || event->event == IB_EVENT_PORT_ERR)
		inform_port_changed(port);
}

static void mad_port_teardown(struct mad_port *port)
{
	mad_port_stop(port);
	mad_services_stop(port);
	mad_port_destroy(port);
}

static int mad_add_port(struct ib_device *device, u32 num)
{
	struct mad_port *port = mad_port_create(device, num, sizeof(struct inform_port));
	int ret;

	if (IS_ERR(port))
		return PTR_ERR(port);
	ret = mad_services_start(port);
	if (ret) {
		mad_port_teardown(port);
		return ret;
	}
	inform_port_init(port);

	INIT_IB_EVENT_HANDLER(&port->event_handler, device, mad_port_event);
	ib_register_event_handler(&port->event_handler);
	/* For what has happened to the port until now. */
	mad_port_update_lmc(port);
	mad_services_update_lids(port);
	mad_port_publish(port);
	return 0;
}

/* The subscriptions go first, as that takes requests to the SA. */
static void mad_remove_port(struct mad_port *port)
{
	ib_unregister_event_handler(&port->event_handler);
	inform_port_remove(port);
	mad_port_teardown(port);
}

static void mad_remove_device(struct ib_device *device, void *client_data)
{
	struct mad_port *port;
	unsigned int num;

	rdma_for_each_port(device, num) {
		port = mad_port_get(device, num);
		if (port) {
			mad_remove_port(port);
			mad_port_put(port);
		}
	}
	mad_nl_device_removed(device);
}

static int mad_add_device(struct ib_device *device)
{
	int ret = -EOPNOTSUPP;
	unsigned int num;

	rdma_for_each_port(device, num) {
		if (!rdma_cap_ib_mad(device, num))
			continue;
		ret = mad_add_port(device, num);
		if (ret) {
			dev_err(&device->dev, "port %u: no MAD service: %pe\n", num, ERR_PTR(ret));
			mad_remove_device(device, NULL);
			break;
		}
	}
	return ret;
}

struct ib_client mad_client = {
	.name = "mad",
	.add = mad_add_device,
	.remove = mad_remove_device,
};
