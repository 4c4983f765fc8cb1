// SPDX-License-Identifier: GPL-2.0-only
/* A QP with all that runs on it: QP0, QP1, and the UD QPs that single agents have. */
#include <rdma/ib_cache.h>

#include "agent/agent.h"
#include "port/repair.h"
#include "redirect/cache.h"
#include "rmpp/reassembly.h"
#include "sa/sa.h"

#define MAX_OWN_QPS	64

/* The QP has stopped. Its memory stays for a grace period: see mad_retry_modify(). */
static void mad_qp_free_services(struct mad_qp *qp)
{
	struct mad_qp_services *services = mad_qp_services(qp);

	/* First, as it stops the timers, which reach into the rest. */
	mad_mux_cleanup(&services->mux);
	rmpp_table_free(services->rmpp);
	mad_redirect_cache_free(services->redirects);
	mad_sa_free(services->sa);
	kvfree_rcu(services, rcu);
}

static const struct mad_qp_ops mad_qp_ops = {
	.receive = mad_receive,
	.send_done = mad_txn_send_done,
	.send_ready = mad_txn_send_ready,
	.send_resume = mad_txn_send_resume,
	.rebuilt = mad_retry_qp_rebuilt,
	.release = mad_qp_free_services,
};

static int mad_open_own_agent(struct mad_qp *qp, const struct madcore_agent_attr *attr,
			      const char *role, struct mad_agent **result)
{
	struct mad_agent *agent = mad_agent_open(qp, attr, role);

	if (IS_ERR(agent))
		return PTR_ERR(agent);
	*result = agent;
	return 0;
}

static int mad_qp_init_services(struct mad_qp *qp)
{
	struct mad_qp_services *services = mad_qp_services(qp);
	struct mad_port *port = qp->port;
	int ret;

	mutex_init(&services->subscribers_mutex);
	INIT_LIST_HEAD(&services->subscribers);
	mad_redirect_server_init(&services->redirect_server, qp);
	mad_timer_init(&services->probe_timer, mad_retry_probe_timer);
	services->rmpp = rmpp_table_create(qp, mad_reply_rmpp);
	if (!services->rmpp)
		return -ENOMEM;
	if (qp->type == IB_QPT_GSI && !rdma_cap_eth_ah(port->device, port->num)) {
		services->sa = mad_sa_create(qp);
		if (services->sa)
			services->redirects = mad_redirect_cache_create(services->sa);
		if (!services->redirects)
			return -ENOMEM;
	}

	ret = mad_open_own_agent(qp, &mad_replier_attr, "replier", &services->replier);
	if (!ret && services->sa && rdma_cap_ib_sa(port->device, port->num))
		ret = mad_open_own_agent(qp, &mad_resolver_attr, "resolver", &services->resolver);
	return ret;
}

/* Gives the device back all that the QP has of it. A client's agent may still be there. */
static void mad_qp_exit_services(struct mad_qp *qp)
{
	struct mad_qp_services *services = mad_qp_services(qp);

	lockdep_assert_held(&qp->port->qp_mutex);

	list_del_init(&qp->link);
	mad_mux_stop(&services->mux);
	if (services->rmpp)
		rmpp_table_stop(services->rmpp);
	if (services->replier)
		mad_agent_close(services->replier);
	if (services->resolver)
		mad_agent_close(services->resolver);
	if (services->redirects)
		mad_redirect_cache_stop(services->redirects);
	if (services->sa)
		mad_sa_path_cache_stop(&services->sa->paths);
}

static struct mad_qp *mad_qp_open(struct mad_port *port, enum ib_qp_type type, u16 pkey)
{
	struct mad_qp_services *services = kvzalloc(sizeof(*services), GFP_KERNEL);
	struct mad_qp *qp;
	int ret;

	lockdep_assert_held(&port->qp_mutex);

	if (!services)
		return ERR_PTR(-ENOMEM);
	ret = mad_mux_init(&services->mux, port, type, pkey, &mad_qp_ops, &mad_retry_ops);
	if (ret) {
		kvfree(services);
		return ERR_PTR(ret);
	}

	qp = &services->mux.qp;
	list_add_tail(&qp->link, &port->open_qps);
	ret = mad_qp_init_services(qp) ?: mad_qp_start(qp);
	if (!ret)
		return qp;
	mad_qp_exit_services(qp);
	mad_qp_free_services(qp);
	return ERR_PTR(ret);
}

/* A port has each QP that it has the capability for (C139). */
static int mad_open_special_qp(struct mad_port *port, unsigned int qpn)
{
	struct mad_qp *qp;

	if (!(qpn ? rdma_cap_ib_cm(port->device, port->num) :
		    rdma_cap_ib_smi(port->device, port->num)))
		return 0;
	qp = mad_qp_open(port, qpn ? IB_QPT_GSI : IB_QPT_SMI, IB_DEFAULT_PKEY_FULL);
	if (IS_ERR(qp))
		return PTR_ERR(qp);
	port->qps[qpn] = qp;
	return 0;
}

/* Opens QP0 and QP1. Whether or not it succeeds, mad_services_put() must follow in the end. */
int mad_services_start(struct mad_port *port)
{
	int ret;

	refcount_set(&port->users, 1);
	mutex_lock(&port->qp_mutex);
	ret = mad_open_special_qp(port, 0) ?: mad_open_special_qp(port, 1);
	mutex_unlock(&port->qp_mutex);
	return ret;
}

/*
 * A port runs for as long as the RDMA core has its device, or the driver has an agent on it.
 * A driver unregisters its agents before its device (C147). So they outlast only a move to
 * another network namespace, through which mlx4 goes on using the QPs and the PD.
 */
bool mad_services_hold(struct mad_port *port)
{
	return refcount_inc_not_zero(&port->users);
}

/* The last user stops the port. An agent that is still registered then keeps a closed QP. */
void mad_services_put(struct mad_port *port)
{
	struct mad_qp *qp, *next;

	if (!refcount_dec_and_test(&port->users))
		return;
	mad_port_stop(port);
	mutex_lock(&port->qp_mutex);
	list_for_each_entry_safe(qp, next, &port->open_qps, link)
		mad_qp_exit_services(qp);
	mutex_unlock(&port->qp_mutex);
	mad_port_destroy(port);
}

/* The port's LID or its SM's may have changed, and with them what redirects have taught. */
void mad_services_update_lids(struct mad_port *port)
{
	struct mad_qp_services *gsi = mad_gsi_services(port);
	struct mad_sa_route route;

	if (!gsi)
		return;
	mad_sa_update(gsi->sa, &route);
	mad_redirect_cache_flush(gsi->redirects, false);
}

/* No answer to an earlier path query will serve a later one. Returns how many were cached. */
unsigned int mad_services_flush_paths(struct mad_port *port)
{
	struct mad_qp_services *gsi = mad_gsi_services(port);

	return gsi ? mad_sa_path_cache_flush(&gsi->sa->paths) : 0;
}

/* The port's P_Key table has changed. */
void mad_services_check_pkeys(struct mad_port *port)
{
	struct mad_qp_services *gsi = mad_gsi_services(port);
	struct mad_qp *qp;

	if (gsi)
		mad_redirect_cache_check_pkeys(gsi->redirects);
	mutex_lock(&port->qp_mutex);
	list_for_each_entry(qp, &port->open_qps, link)
		mad_qp_check_pkey(qp);
	mutex_unlock(&port->qp_mutex);
}

/* The port's link has gone down or come up. */
void mad_services_link_changed(struct mad_port *port)
{
	struct mad_qp *qp;

	mutex_lock(&port->qp_mutex);
	list_for_each_entry(qp, &port->open_qps, link)
		mad_qp_link_changed(qp);
	mutex_unlock(&port->qp_mutex);
}

void mad_subscriber_add(struct mad_qp *qp, struct mad_subscriber *subscriber)
{
	struct mad_qp_services *services = mad_qp_services(qp);

	mutex_lock(&services->subscribers_mutex);
	subscriber->id = ++services->last_subscriber;
	list_add_tail(&subscriber->link, &services->subscribers);
	mutex_unlock(&services->subscribers_mutex);
}

void mad_subscriber_del(struct mad_qp *qp, struct mad_subscriber *subscriber)
{
	mutex_lock(&mad_qp_services(qp)->subscribers_mutex);
	list_del(&subscriber->link);
	mutex_unlock(&mad_qp_services(qp)->subscribers_mutex);
}

static int mad_own_qp_check(struct mad_port *port, u16 pkey)
{
	unsigned int count = 0;
	struct mad_qp *qp;
	u16 index;

	if (READ_ONCE(port->stopped))
		return -ENODEV;
	list_for_each_entry(qp, &port->open_qps, link)
		count += qp->type == IB_QPT_UD;
	if (count == MAX_OWN_QPS)
		return -ENOSPC;
	return ib_find_cached_pkey(port->device, port->num, pkey, &index) ? -ENOKEY : 0;
}

/* The caller holds a reference on the port until mad_own_qp_close() has returned. */
struct mad_qp *mad_own_qp_open(struct mad_port *port, u16 pkey)
{
	struct mad_qp *qp;
	int ret;

	pkey = pkey ?: IB_DEFAULT_PKEY_FULL;
	mutex_lock(&port->qp_mutex);
	ret = mad_own_qp_check(port, pkey);
	qp = ret ? ERR_PTR(ret) : mad_qp_open(port, IB_QPT_UD, pkey);
	mutex_unlock(&port->qp_mutex);
	return qp;
}

void mad_own_qp_close(struct mad_qp *qp)
{
	mutex_lock(&qp->port->qp_mutex);
	if (!list_empty(&qp->link))
		mad_qp_exit_services(qp);
	mutex_unlock(&qp->port->qp_mutex);
	mad_qp_free_services(qp);
}
