// SPDX-License-Identifier: GPL-2.0-only
/* The layer's one ib_client: devices come and go, and their ports change. */
#include "agent/services.h"
#include "agent/settings.h"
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

	/* An event of the whole device names no port. */
	if (event->event == IB_EVENT_DEVICE_FATAL)
		WRITE_ONCE(port->device_failed, true);
	if (event->event == IB_EVENT_DEVICE_FATAL || event->element.port_num != port->num)
		return;

	/* This handler is the device's first, so no client has yet asked again. */
	mad_services_flush_paths(port);
	mad_port_update(port, event->event == IB_EVENT_PORT_ERR);
	if (may_have_new_lids(event->event))
		mad_services_update_lids(port);
	else if (event->event == IB_EVENT_PKEY_CHANGE)
		mad_services_check_pkeys(port);
	if (may_have_new_lids(event->event) || event->event == IB_EVENT_PORT_ERR)
		inform_port_changed(port);
	if (event->event == IB_EVENT_PORT_ACTIVE || event->event == IB_EVENT_PORT_ERR)
		mad_services_link_changed(port);
	mad_settings_retry(port);
}

static struct mad_port *mad_start_port(struct ib_device *device, u32 num)
{
	struct mad_port *port = mad_port_create(device, num, sizeof(struct inform_port));
	int ret;

	if (IS_ERR(port))
		return port;
	ret = mad_services_start(port);
	if (ret) {
		mad_services_put(port);
		return ERR_PTR(ret);
	}
	inform_port_init(port);
	INIT_IB_EVENT_HANDLER(&port->event_handler, device, mad_port_event);
	return port;
}

/* The port that its driver has kept running while the device moved, or NULL. */
static struct mad_port *mad_resume_port(struct ib_device *device, u32 num)
{
	struct mad_port *port = mad_port_get(device, num);
	bool runs = port && mad_services_hold(port);

	if (port)
		mad_port_put(port);
	if (runs)
		mad_services_check_pkeys(port);
	return runs ? port : NULL;
}

static int mad_add_port(struct ib_device *device, u32 num)
{
	struct mad_port *port = mad_resume_port(device, num) ?: mad_start_port(device, num);

	if (IS_ERR(port))
		return PTR_ERR(port);
	mad_settings_restore(port);
	ib_register_event_handler(&port->event_handler);

	/* For what has happened to the port until now. */
	mad_services_flush_paths(port);
	mad_port_update(port, false);
	mad_services_update_lids(port);
	mad_settings_retry(port);
	mad_port_publish(port);
	inform_port_add(port);
	return 0;
}

/* The subscriptions go before the QPs, as that takes requests to the SA. */
static void mad_remove_port(struct mad_port *port)
{
	ib_unregister_event_handler(&port->event_handler);
	inform_port_remove(port, READ_ONCE(port->device_failed));
	mad_settings_save(port);
	mad_services_put(port);
}

static void mad_remove_ports(struct ib_device *device, unsigned int end)
{
	struct mad_port *port;
	unsigned int num;

	rdma_for_each_port(device, num) {
		port = num < end ? mad_port_get(device, num) : NULL;
		if (port) {
			mad_remove_port(port);
			mad_port_put(port);
		}
	}
	mad_nl_device_removed(device);
}

static void mad_remove_device(struct ib_device *device, void *client_data)
{
	mad_remove_ports(device, UINT_MAX);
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
			mad_remove_ports(device, num);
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
