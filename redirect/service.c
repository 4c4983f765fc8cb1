// SPDX-License-Identifier: GPL-2.0-only
/* The life of the service, and what the port's events mean to it. */
#include <linux/slab.h>
#include <rdma/ib_cache.h>

#include "redirect/course.h"

/* Returns true if the port's LID or the SM's is another than before. */
static bool find_sm(struct mad_qp *qp)
{
	struct redirect_service *service = redirect_service_of(qp);
	struct mad_port *port = qp->port;
	struct ib_port_attr attr;
	bool changed;

	mutex_lock(&service->query_mutex);
	if (ib_query_port(port->device, port->num, &attr)) {
		mutex_unlock(&service->query_mutex);
		return false;
	}

	spin_lock_irq(&qp->lock);
	if (attr.sm_lid != service->sm_lid)
		sa_pacer_forget_sm(&service->pacer);
	changed = attr.sm_lid != service->sm_lid || attr.lid != port->lid;
	service->sa = mad_sa_ah_attr(port->device, port->num, &attr);
	service->sm_lid = attr.sm_lid;
	WRITE_ONCE(port->lid, attr.lid);
	spin_unlock_irq(&qp->lock);
	mutex_unlock(&service->query_mutex);
	return changed;
}

/* Only permanent entries are left. One whose P_Key has gone goes too. */
static void find_pkeys_again(struct mad_qp *qp)
{
	struct redirect_cache *cache = &redirect_service_of(qp)->cache;
	struct redirect_entry *entry;
	unsigned long cursor = 0;

	do {
		spin_lock_irq(&qp->lock);
		entry = redirect_cache_next(cache, &cursor);
		if (entry && ib_find_cached_pkey(qp->port->device, qp->port->num,
						 entry->address.pkey, &entry->address.pkey_index))
			redirect_cache_remove(cache, entry);
		spin_unlock_irq(&qp->lock);
		cond_resched();
	} while (entry);
}

/* Sleeps. Some drivers tell of a new SM only by asking clients to register again. */
void redirect_service_event(struct mad_qp *qp, enum ib_event_type event)
{
	if (!qp->steering)
		return;

	switch (event) {
	case IB_EVENT_PORT_ACTIVE:
		if (!find_sm(qp))
			return;
		break;
	case IB_EVENT_LID_CHANGE:
	case IB_EVENT_SM_CHANGE:
	case IB_EVENT_CLIENT_REREGISTER:
		find_sm(qp);
		break;
	case IB_EVENT_PKEY_CHANGE:
		break;
	default:
		return;
	}
	redirect_admin_flush(qp->port, false);
	if (event == IB_EVENT_PKEY_CHANGE)
		find_pkeys_again(qp);
}

/* A RoCE port has no LIDs for a redirect to name, and no SA. */
int redirect_service_create(struct mad_qp *qp)
{
	struct redirect_service *service;

	if (qp->type != IB_QPT_GSI || rdma_cap_eth_ah(qp->port->device, qp->port->num))
		return 0;
	service = kzalloc(sizeof(*service), GFP_KERNEL);
	if (!service)
		return -ENOMEM;
	if (redirect_cache_init(&service->cache, qp)) {
		kfree(service);
		return -ENOMEM;
	}
	sa_pacer_init(&service->pacer);
	mutex_init(&service->query_mutex);
	service->steering = course_steering;
	qp->steering = &service->steering;
	return 0;
}

/* The QP is closed, every send has ended, and no event comes any more. */
void redirect_service_destroy(struct mad_qp *qp)
{
	struct redirect_service *service;

	if (!qp->steering)
		return;
	service = redirect_service_of(qp);
	redirect_cache_destroy(&service->cache);
	kfree(service);
}
