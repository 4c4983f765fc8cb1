// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "mad/qp.h"

LIST_HEAD(mad_ports);
DEFINE_MUTEX(mad_ports_mutex);	/* guards mad_ports */

static bool has_qp(const struct mad_port *port, unsigned int qpn)
{
	return qpn ? rdma_cap_ib_cm(port->device, port->num) :
		     rdma_cap_ib_smi(port->device, port->num);
}

static int create_qps(struct mad_port *port, mad_receive_fn receive)
{
	struct mad_qp *qp;
	unsigned int qpn;

	for (qpn = 0; qpn <= 1; qpn++) {
		if (!has_qp(port, qpn))
			continue;
		qp = mad_qp_create(port, qpn ? IB_QPT_GSI : IB_QPT_SMI, IB_DEFAULT_PKEY_FULL,
				   receive);
		if (IS_ERR(qp))
			return PTR_ERR(qp);
		list_add_tail(&qp->link, &port->qps);
	}
	return 0;
}

/* The QPs carry nothing until mad_qp_start(). */
struct mad_port *mad_port_create(struct ib_device *device, u32 num, mad_receive_fn receive)
{
	struct mad_port *port;
	int ret;

	port = kzalloc(sizeof(*port), GFP_KERNEL);
	if (!port)
		return ERR_PTR(-ENOMEM);

	get_device(&device->dev);
	port->device = device;
	port->lmc = &device->port_data[num].cache.lmc;
	port->num = num;
	port->opa = rdma_cap_opa_mad(device, num);
	port->mad_size = mad_port_mad_size(port, OPA_MGMT_BASE_VERSION);
	INIT_LIST_HEAD(&port->qps);
	INIT_LIST_HEAD(&port->link);
	INIT_LIST_HEAD(&port->own_qps);
	mad_settings_init(&port->settings);
	mutex_init(&port->issm_mutex);
	mutex_init(&port->own_qps_mutex);
	kref_init(&port->kref);

	port->pd = ib_alloc_pd(device, 0);
	if (IS_ERR(port->pd)) {
		ret = PTR_ERR(port->pd);
		mad_port_put(port);
		return ERR_PTR(ret);
	}

	ret = create_qps(port, receive);
	if (ret) {
		mad_port_stop(port);
		mad_port_destroy(port);
		return ERR_PTR(ret);
	}
	return port;
}

void mad_port_publish(struct mad_port *port)
{
	mutex_lock(&mad_ports_mutex);
	list_add_tail(&port->link, &mad_ports);
	mutex_unlock(&mad_ports_mutex);
}

/* Returns a reference, or NULL. For registration and removal only: it walks a list. */
struct mad_port *mad_port_get(struct ib_device *device, u32 num)
{
	struct mad_port *port, *found = NULL;

	mutex_lock(&mad_ports_mutex);
	list_for_each_entry(port, &mad_ports, link) {
		if (port->device == device && port->num == num) {
			kref_get(&port->kref);
			found = port;
			break;
		}
	}
	mutex_unlock(&mad_ports_mutex);
	return found;
}

struct mad_qp *mad_port_qp(struct mad_port *port, unsigned int qpn)
{
	struct mad_qp *qp;

	list_for_each_entry(qp, &port->qps, link)
		if (qp->qpn == qpn)
			return qp;
	return NULL;
}

static void release_port(struct kref *kref)
{
	struct mad_port *port = container_of(kref, struct mad_port, kref);
	struct mad_qp *qp, *next;

	list_for_each_entry_safe(qp, next, &port->qps, link)
		mad_qp_free(qp);
	put_device(&port->device->dev);
	kfree_rcu(port, rcu);
}

void mad_port_put(struct mad_port *port)
{
	kref_put(&port->kref, release_port);
}

/* Afterwards no agent can register, nothing is received, and every send has ended. */
void mad_port_stop(struct mad_port *port)
{
	struct mad_qp *qp;

	mutex_lock(&mad_ports_mutex);
	list_del_init(&port->link);
	mutex_unlock(&mad_ports_mutex);

	mutex_lock(&port->issm_mutex);
	port->stopped = true;
	mutex_unlock(&port->issm_mutex);

	list_for_each_entry(qp, &port->qps, link)
		mad_qp_stop(qp);
}

/* Gives the device back the last that a stopped port has of it. */
void mad_port_destroy(struct mad_port *port)
{
	ib_dealloc_pd(port->pd);
	mad_port_put(port);
}
