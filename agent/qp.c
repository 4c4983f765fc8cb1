// SPDX-License-Identifier: GPL-2.0-only
/* What is put on top of a QP, and the QPs that single agents have to themselves. */
#include <rdma/ib_cache.h>

#include "agent/agent.h"
#include "agent/retry.h"
#include "redirect/cache.h"
#include "rmpp/reassembly.h"
#include "sa/sa.h"

#define MAX_OWN_QPS	64

/* Whether or not it succeeds, mad_qp_stop() and mad_qp_strip() must follow in the end. */
int mad_qp_equip(struct mad_qp *qp)
{
	int ret = rmpp_table_create(qp);

	/* A RoCE port has no SA, and no LIDs for a redirect to name. */
	if (!ret && qp->type == IB_QPT_GSI && !rdma_cap_eth_ah(qp->port->device, qp->port->num))
		ret = mad_sa_create(qp) ?: redirect_cache_create(qp);
	mad_retry_init(qp);
	return ret ?: mad_replier_open(qp) ?: mad_resolver_open(qp) ?: mad_qp_start(qp);
}

/* The QP has been stopped. */
void mad_qp_strip(struct mad_qp *qp)
{
	rmpp_table_destroy(qp);
	mad_replier_close(qp);
	mad_resolver_close(qp);
	redirect_cache_destroy(qp);
	mad_timers_stop(&qp->timers);
	mad_sa_destroy(qp);
}

static void shut_own(struct mad_qp *qp)
{
	lockdep_assert_held(&qp->port->own_qps_mutex);

	list_del_init(&qp->link);
	mad_qp_stop(qp);
	mad_qp_strip(qp);
}

static struct mad_qp *create_own(struct mad_port *port, u16 pkey)
{
	unsigned int count = 0;
	struct mad_qp *qp;
	u16 index;
	int ret;

	if (!port->takes_own_qps)
		return ERR_PTR(-ENODEV);
	list_for_each_entry(qp, &port->own_qps, link)
		if (++count == MAX_OWN_QPS)
			return ERR_PTR(-ENOSPC);
	if (ib_find_cached_pkey(port->device, port->num, pkey, &index))
		return ERR_PTR(-ENOKEY);

	qp = mad_qp_create(port, IB_QPT_UD, pkey, mad_receive);
	if (IS_ERR(qp))
		return qp;
	list_add_tail(&qp->link, &port->own_qps);
	ret = mad_qp_equip(qp);
	if (!ret)
		return qp;
	shut_own(qp);
	mad_qp_free(qp);
	return ERR_PTR(ret);
}

/* The caller holds a reference on the port until mad_own_qp_close() has returned. */
struct mad_qp *mad_own_qp_open(struct mad_port *port, u16 pkey)
{
	struct mad_qp *qp;

	mutex_lock(&port->own_qps_mutex);
	qp = create_own(port, pkey ?: IB_DEFAULT_PKEY_FULL);
	mutex_unlock(&port->own_qps_mutex);
	return qp;
}

void mad_own_qp_close(struct mad_qp *qp)
{
	mutex_lock(&qp->port->own_qps_mutex);
	if (!list_empty(&qp->link))
		shut_own(qp);
	mutex_unlock(&qp->port->own_qps_mutex);
	mad_qp_free(qp);
}

/* The port is going. An agent that is still there keeps a closed QP. */
void mad_own_qps_shut(struct mad_port *port)
{
	struct mad_qp *qp, *next;

	mutex_lock(&port->own_qps_mutex);
	port->takes_own_qps = false;
	list_for_each_entry_safe(qp, next, &port->own_qps, link)
		shut_own(qp);
	mutex_unlock(&port->own_qps_mutex);
}

/* A UD QP has an index into the P_Key table, and takes another only through a reset. */
void mad_own_qps_check_pkeys(struct mad_port *port)
{
	struct mad_qp *qp;
	u16 index;

	mutex_lock(&port->own_qps_mutex);
	list_for_each_entry(qp, &port->own_qps, link)
		if (ib_find_cached_pkey(port->device, port->num, qp->pkey, &index) ||
		    index != READ_ONCE(qp->pkey_index))
			mad_qp_request_rebuild(qp);
	mutex_unlock(&port->own_qps_mutex);
}
