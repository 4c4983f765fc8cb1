// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>
#include <rdma/ib_cache.h>

#include "port/qp.h"

LIST_HEAD(mad_ports);
DEFINE_MUTEX(mad_ports_mutex);	/* guards mad_ports */

/* The port has no QPs yet. */
struct mad_port *mad_port_create(struct ib_device *device, u32 num, size_t priv_size)
{
	struct mad_port *port = kzalloc(struct_size(port, priv, priv_size), GFP_KERNEL);
	struct ib_pd *pd;

	if (!port)
		return ERR_PTR(-ENOMEM);
	pd = ib_alloc_pd(device, 0);
	if (IS_ERR(pd)) {
		kfree(port);
		return ERR_CAST(pd);
	}

	get_device(&device->dev);
	port->device = device;
	port->pd = pd;
	port->num = num;
	port->opa = rdma_cap_opa_mad(device, num);
	port->mad_size = mad_port_mad_size(port, OPA_MGMT_BASE_VERSION);
	memset32(port->params.values, MAD_PARAM_INHERITED, MAD_PARAM_COUNT);
	mutex_init(&port->query_mutex);
	mutex_init(&port->issm_mutex);
	mutex_init(&port->qp_mutex);
	INIT_LIST_HEAD(&port->open_qps);
	INIT_LIST_HEAD(&port->link);
	kref_init(&port->kref);
	return port;
}

void mad_port_publish(struct mad_port *port)
{
	mutex_lock(&mad_ports_mutex);
	list_move_tail(&port->link, &mad_ports);
	mutex_unlock(&mad_ports_mutex);
}

/* Returns a reference, or NULL. Not for the path of a MAD: it walks a list. */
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

static void mad_port_release(struct kref *kref)
{
	struct mad_port *port = container_of(kref, struct mad_port, kref);
	unsigned int qpn;

	for (qpn = 0; qpn < ARRAY_SIZE(port->qps); qpn++)
		if (port->qps[qpn])
			port->qps[qpn]->ops->release(port->qps[qpn]);
	put_device(&port->device->dev);
	kfree_rcu(port, rcu);
}

void mad_port_put(struct mad_port *port)
{
	kref_put(&port->kref, mad_port_release);
}

/* Afterwards nobody finds the port, adds a QP to it or changes its IsSM. */
void mad_port_stop(struct mad_port *port)
{
	mutex_lock(&mad_ports_mutex);
	list_del_init(&port->link);
	mutex_unlock(&mad_ports_mutex);

	mutex_lock(&port->issm_mutex);
	WRITE_ONCE(port->stopped, true);
	mutex_unlock(&port->issm_mutex);
}

/* Drops the creator's reference. The port and all its QPs have been stopped. */
void mad_port_destroy(struct mad_port *port)
{
	ib_dealloc_pd(port->pd);
	mad_port_put(port);
}

/* From the RDMA core's cache. Any context. */
enum ib_port_state mad_port_state(const struct mad_port *port)
{
	enum ib_port_state state = IB_PORT_DOWN;

	ib_get_cached_port_state(port->device, port->num, &state);
	return state;
}

/*
 * After a port event. Each response needs the LMC, and the RDMA core's cache has a lock for
 * the whole device. A link that @went_down may be up again by now.
 */
void mad_port_update(struct mad_port *port, bool went_down)
{
	bool active;
	u8 lmc;

	mutex_lock(&port->query_mutex);
	if (!ib_get_cached_lmc(port->device, port->num, &lmc))
		WRITE_ONCE(port->lmc, lmc);
	active = !went_down && mad_port_state(port) >= IB_PORT_ACTIVE;
	if (active && !port->active)
		WRITE_ONCE(port->activated, jiffies);
	if (!active && port->active)
		WRITE_ONCE(port->link_downs, port->link_downs + 1);
	port->active = active;
	mutex_unlock(&port->query_mutex);
}

/* Asks the driver, and notes the port's LID. Sleeps. */
int mad_port_query(struct mad_port *port, struct ib_port_attr *attr)
{
	int ret;

	lockdep_assert_held(&port->query_mutex);

	ret = ib_query_port(port->device, port->num, attr);
	if (!ret)
		WRITE_ONCE(port->lid, attr->lid);
	return ret;
}

static int mad_port_set_issm(struct mad_port *port, bool on)
{
	struct ib_port_modify change = {
		.set_port_cap_mask = on ? IB_PORT_SM : 0,
		.clr_port_cap_mask = on ? 0 : IB_PORT_SM,
	};

	lockdep_assert_held(&port->issm_mutex);

	return port->stopped ? -ENODEV : ib_modify_port(port->device, port->num, 0, &change);
}

/* A port shows IsSM for as long as anyone holds it. Sleeps. */
int mad_port_hold_issm(struct mad_port *port)
{
	int ret;

	mutex_lock(&port->issm_mutex);
	ret = port->issm_holders ? 0 : mad_port_set_issm(port, true);
	if (!ret)
		port->issm_holders++;
	mutex_unlock(&port->issm_mutex);
	return ret;
}

void mad_port_release_issm(struct mad_port *port)
{
	int ret = 0;

	mutex_lock(&port->issm_mutex);
	if (!WARN_ON_ONCE(!port->issm_holders) && !--port->issm_holders)
		ret = mad_port_set_issm(port, false);
	mutex_unlock(&port->issm_mutex);

	if (ret && ret != -ENODEV)
		dev_warn_ratelimited(&port->device->dev, "port %u: cannot clear IsSM: %pe\n",
				     port->num, ERR_PTR(ret));
}
