// SPDX-License-Identifier: GPL-2.0-only
/*
 * Asking the SA for the LID of a target that has only a GID. The query is steered
 * like any other, except that it never starts a lookup of its own.
 */
#include <rdma/ib_cache.h>
#include <rdma/ib_sa.h>

#include "mad/match.h"
#include "redirect/course.h"

#define LOOKUP_ATTEMPTS	3

static int write_query(struct mad_port *port, struct ib_sa_mad *mad,
		       const struct madcore_target *target)
{
	struct mad_path_record *path = (void *)mad->data;
	union ib_gid source;
	int ret;

	ret = rdma_query_gid(port->device, port->num, 0, &source);
	if (ret)
		return ret;
	mad->mad_hdr = (struct ib_mad_hdr){
		.base_version = IB_MGMT_BASE_VERSION,
		.mgmt_class = IB_MGMT_CLASS_SUBN_ADM,
		.class_version = IB_SA_CLASS_VERSION,
		.method = IB_MGMT_METHOD_GET,
		.attr_id = cpu_to_be16(IB_SA_ATTR_PATH_REC),
	};
	mad->sa_hdr.comp_mask = IB_SA_PATH_REC_DGID | IB_SA_PATH_REC_SGID |
				IB_SA_PATH_REC_NUMB_PATH | IB_SA_PATH_REC_PKEY;
	memcpy(&path->dgid, target->gid, sizeof(path->dgid));
	path->sgid = source;
	path->num_paths = 1;
	path->pkey = cpu_to_be16(target->pkey);
	return 0;
}

/* The query stands in for a client's, so its AH must not be one that steering replaces. */
static int address_query(struct redirect_service *service, struct mad_send *query)
{
	struct mad_port *port = service->resolver->qp->port;
	struct ib_ah *ah;
	int ret;

	ret = ib_find_cached_pkey(port->device, port->num, IB_DEFAULT_PKEY_FULL,
				  &query->pkey_index);
	if (ret)
		return ret;
	ah = rdma_create_ah(port->pd, &service->sa, 0);
	if (IS_ERR(ah))
		return PTR_ERR(ah);
	query->buf.ah = ah;
	return 0;
}

static void free_query(struct mad_send *query)
{
	if (query->buf.ah)
		rdma_destroy_ah(query->buf.ah, 0);
	mad_send_free(query);
}

static int post_query(struct mad_send *query, struct mad_send *send)
{
	u32 ms = jiffies_to_msecs(course_time_left(send)) / LOOKUP_ATTEMPTS;
	struct mad_qp *qp = course_qp(send);
	int ret;

	query->buf.timeout_ms = clamp_t(u32, ms, 1, 10 * MSEC_PER_SEC);
	query->buf.retries = LOOKUP_ATTEMPTS - 1;
	mad_match_choose_tid(query);
	ret = course_set(qp, query) ? mad_txn_start_with_window(query, 1) : 0;
	if (ret) {
		course_undo_post(query);
		return ret;
	}
	query->buf.context[0] = send;
	send->course.detour->lookup = query;
	return 0;
}

/* Unless this fails, follow_lookup() is called later, if @send has not ended by then. */
int lookup_start(struct mad_send *send)
{
	struct redirect_service *service = course_service(send);
	struct mad_agent *resolver = service->resolver;
	struct mad_send *query;
	int ret;

	if (!resolver || mad_send_agent(send) == resolver || !service->sm_lid ||
	    !mad_agent_can_post(resolver))
		return -ENETUNREACH;
	query = mad_send_create(resolver, 1, 0, false, IB_MGMT_SA_HDR, IB_MGMT_SA_DATA,
				GFP_ATOMIC | __GFP_NOWARN, IB_MGMT_BASE_VERSION);
	if (IS_ERR(query))
		return PTR_ERR(query);

	ret = write_query(resolver->qp->port, query->buf.mad, &send->course.detour->wanted) ?:
	      address_query(service, query) ?: post_query(query, send);
	if (ret)
		free_query(query);
	return ret;
}

void lookup_abandon(struct mad_detour *detour)
{
	struct mad_send *query = detour->lookup;

	if (!query)
		return;
	detour->lookup = NULL;
	query->buf.context[0] = NULL;
	/* If it has ended, its handler may be waiting for the lock, and it is idle by now. */
	if (query->live_on)
		mad_txn_end(query, IB_WC_WR_FLUSH_ERR, 0);
}

static void conclude(struct ib_mad_send_buf *query, u32 lid)
{
	struct mad_qp *qp = mad_agent_of(query->mad_agent)->qp;
	struct mad_send *send;

	spin_lock_irq(&qp->lock);
	send = query->context[0];
	query->context[0] = NULL;
	if (send) {
		send->course.detour->lookup = NULL;
		/* Otherwise it is about to be cancelled. */
		if (mad_agent_can_post(mad_send_agent(send)))
			follow_lookup(send, lid);
	}
	spin_unlock_irq(&qp->lock);
}

static void answered(struct ib_mad_agent *resolver, struct ib_mad_send_buf *query,
		     struct ib_mad_recv_wc *wc)
{
	const struct ib_sa_mad *mad = (const void *)wc->recv_buf.mad;
	const struct mad_path_record *path = (const void *)mad->data;

	if (query && !mad->mad_hdr.status &&
	    mad->mad_hdr.attr_id == cpu_to_be16(IB_SA_ATTR_PATH_REC))
		conclude(query, be16_to_cpu(path->dlid));
	mad_recv_free(mad_recv_of(wc));
}

static void done(struct ib_mad_agent *resolver, struct ib_mad_send_wc *wc)
{
	conclude(wc->send_buf, 0);
	free_query(mad_send_of(wc->send_buf));
}

const struct madcore_agent_attr lookup_agent_attr = {
	.qp_type = IB_QPT_GSI,
	.options = MADCORE_AGENT_FULL_TID,
	.send_handler = done,
	.recv_handler = answered,
};
