// SPDX-License-Identifier: GPL-2.0-only
/* Devices coming and going. */
#include "agent/agent.h"
#include "rmpp/reassembly.h"

/* Also undoes any part of open_port(). */
static void close_port(struct mad_port *port)
{
	struct mad_qp *qp;

	mad_port_stop(port);
	list_for_each_entry(qp, &port->qps, link) {
		rmpp_table_destroy(qp);
		mad_replier_close(qp);
	}
	mad_port_destroy(port);
}

static int open_port(struct ib_device *device, u32 num)
{
	struct mad_port *port = mad_port_create(device, num, mad_receive);
	struct mad_qp *qp;
	int ret;

	if (IS_ERR(port))
		return PTR_ERR(port);

	list_for_each_entry(qp, &port->qps, link) {
		ret = rmpp_table_create(qp) ?: mad_replier_open(qp) ?: mad_qp_start(qp);
		if (ret) {
			close_port(port);
			return ret;
		}
	}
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
