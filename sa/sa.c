// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>
#include <rdma/ib_cache.h>

#include "mad/wire.h"
#include "sa/sa.h"

static struct mad_sa_route mad_sa_route_of(const struct mad_port *port,
					   const struct ib_port_attr *attr)
{
	struct mad_sa_route route = {
		.ah_attr.type = rdma_ah_find_type(port->device, port->num),
		.ah_attr.port_num = port->num,
		.ah_attr.sl = attr->sm_sl,
		.sm_lid = attr->sm_lid,
		.port_lid = attr->lid,
		.port_active = attr->state >= IB_PORT_ACTIVE,
		.gid.global.subnet_prefix = cpu_to_be64(attr->subnet_prefix),
		.gid.global.interface_id = cpu_to_be64(IB_SA_WELL_KNOWN_GUID),
	};

	rdma_ah_set_dlid(&route.ah_attr, attr->sm_lid);
	if (rdma_is_grh_required(port->device, port->num))
		rdma_ah_set_grh(&route.ah_attr, &route.gid, 0, 0, 0, 0);
	return route;
}

/* Asks the driver where the SA is, and copies the answer to @route. Sleeps. */
int mad_sa_update(struct mad_sa *sa, struct mad_sa_route *route)
{
	struct mad_port *port = sa->qp->port;
	struct ib_port_attr attr;
	int ret;

	mutex_lock(&port->query_mutex);
	ret = mad_port_query(port, &attr);
	if (!ret) {
		*route = mad_sa_route_of(port, &attr);
		spin_lock_irq(&sa->qp->lock);
		sa->route = *route;
		spin_unlock_irq(&sa->qp->lock);
	}
	mutex_unlock(&port->query_mutex);
	return ret;
}

/* Whether an address has the GID that stands for any SA. Under qp->lock. */
bool mad_sa_is_well_known(const struct mad_sa *sa, const struct mad_address *address)
{
	return address->has_grh &&
	       address->peer == mad_peer_hash(&sa->route.gid, sizeof(sa->route.gid));
}

/* The SA is in the default partition, where limited membership will do. */
int mad_sa_pkey_index(const struct mad_port *port, u16 *index)
{
	return ib_find_cached_pkey(port->device, port->num, IB_DEFAULT_PKEY_FULL, index);
}

/* A request with its address and its header, but for the TID: @agent has full TIDs. */
struct mad_send *mad_sa_request_create(struct mad_agent *agent, const struct mad_sa_route *route,
				       u8 method, u16 attribute, gfp_t gfp)
{
	struct rdma_ah_attr ah_attr = route->ah_attr;
	struct mad_port *port = agent->qp->port;
	struct mad_send *request;
	struct ib_ah *ah;
	u16 pkey_index;
	int ret;

	ret = route->sm_lid ? mad_sa_pkey_index(port, &pkey_index) : -ENETDOWN;
	if (ret)
		return ERR_PTR(ret);
	request = mad_send_create(agent, 1, pkey_index, false, IB_MGMT_SA_HDR, IB_MGMT_SA_DATA, gfp,
				  IB_MGMT_BASE_VERSION);
	if (IS_ERR(request))
		return request;
	ah = rdma_create_ah(port->pd, &ah_attr,
			    gfpflags_allow_blocking(gfp) ? RDMA_CREATE_AH_SLEEPABLE : 0);
	if (IS_ERR(ah)) {
		mad_send_free(request);
		return ERR_CAST(ah);
	}

	request->buf.ah = ah;
	*mad_send_hdr(request) = (struct ib_mad_hdr){
		.base_version = IB_MGMT_BASE_VERSION,
		.mgmt_class = IB_MGMT_CLASS_SUBN_ADM,
		.class_version = IB_SA_CLASS_VERSION,
		.method = method,
		.attr_id = cpu_to_be16(attribute),
	};
	return request;
}

/* Any context. */
void mad_sa_request_free(struct mad_send *request)
{
	rdma_destroy_ah(request->buf.ah, 0);
	mad_send_free(request);
}

/* A Get of the path from this port to the GID of @target, in its partition. Never sleeps. */
struct mad_send *mad_sa_path_query_create(struct mad_agent *agent, const struct mad_sa_route *route,
					  const struct madcore_target *target)
{
	struct mad_port *port = agent->qp->port;
	struct mad_path_record *path;
	struct mad_send *query;
	struct ib_sa_mad *mad;
	union ib_gid source;
	int ret;

	ret = rdma_query_gid(port->device, port->num, 0, &source);
	if (ret)
		return ERR_PTR(ret);
	query = mad_sa_request_create(agent, route, IB_MGMT_METHOD_GET, IB_SA_ATTR_PATH_REC,
				      GFP_ATOMIC | __GFP_NOWARN);
	if (IS_ERR(query))
		return query;

	mad = query->buf.mad;
	mad->sa_hdr.comp_mask = IB_SA_PATH_REC_DGID | IB_SA_PATH_REC_SGID |
				IB_SA_PATH_REC_NUMB_PATH | IB_SA_PATH_REC_PKEY;
	path = (void *)mad->data;
	memcpy(&path->dgid, target->gid, sizeof(path->dgid));
	path->sgid = source;
	path->num_paths = 1;
	path->pkey = cpu_to_be16(target->pkey);
	return query;
}

/* The DLID in the response to such a query, or 0 if that names no path. */
u32 mad_sa_path_dlid(const struct mad_recv *response)
{
	const struct ib_sa_mad *mad = mad_recv_mad(response);
	const struct mad_path_record *path = (const void *)mad->data;

	if (mad->mad_hdr.status || mad->mad_hdr.attr_id != cpu_to_be16(IB_SA_ATTR_PATH_REC))
		return 0;
	return be16_to_cpu(path->dlid);
}

/* Takes qp->lock. */
struct mad_sa_usage mad_sa_read_usage(struct mad_sa *sa)
{
	const struct mad_sa_window *window;
	struct mad_sa_usage usage = {};

	spin_lock_irq(&sa->qp->lock);
	sa->pacer.max_size = mad_port_param(sa->qp->port, MAX_SA_WINDOW);
	window = mad_sa_window_find(&sa->pacer, sa->route.sm_lid, 1);
	usage.window = mad_sa_window_size(&sa->pacer, window);
	if (window) {
		usage.outstanding = mad_sa_in_flight(window);
		usage.waiting = window->held;
	}
	spin_unlock_irq(&sa->qp->lock);
	return usage;
}

/* NULL without memory. */
struct mad_sa *mad_sa_create(struct mad_qp *qp)
{
	struct mad_sa *sa = kzalloc(sizeof(*sa), GFP_KERNEL);

	if (!sa)
		return NULL;
	sa->qp = qp;
	mad_sa_pacer_init(&sa->pacer);
	if (!mad_htable_init(&sa->path_groups, &qp->lock)) {
		if (!mad_sa_path_cache_init(&sa->paths, qp))
			return sa;
		mad_htable_destroy(&sa->path_groups);
	}
	kfree(sa);
	return NULL;
}

/* @sa may be NULL. Its cache has been stopped. */
void mad_sa_free(struct mad_sa *sa)
{
	if (!sa)
		return;
	mad_sa_path_cache_destroy(&sa->paths);
	mad_htable_destroy(&sa->path_groups);
	kfree(sa);
}
