// SPDX-License-Identifier: GPL-2.0-only
/*
 * QP1's own agent that asks the SA for the LID of a redirect's target. Its query is paced
 * and redirected like any other, except that it never starts a lookup of its own. The
 * query's context[0] is the request that waits for it, or NULL; under qp->lock.
 */
#include <rdma/ib_cache.h>

#include "agent/agent.h"
#include "agent/retry.h"
#include "mad/transaction.h"
#include "sa/sa.h"

#define ATTEMPTS	3

static int write_query(struct mad_port *port, struct ib_sa_mad *mad,
		       const struct madcore_target *target)
{
	struct mad_path_record *path = (void *)mad->data;
	union ib_gid source;
	int ret;

	ret = rdma_query_gid(port->device, port->num, 0, &source);
	if (ret)
		return ret;
	mad->sa_hdr.comp_mask = IB_SA_PATH_REC_DGID | IB_SA_PATH_REC_SGID |
				IB_SA_PATH_REC_NUMB_PATH | IB_SA_PATH_REC_PKEY;
	memcpy(&path->dgid, target->gid, sizeof(path->dgid));
	path->sgid = source;
	path->num_paths = 1;
	path->pkey = cpu_to_be16(target->pkey);
	return 0;
}

static int post_query(struct mad_send *query, u32 time_ms)
{
	int ret;

	query->buf.timeout_ms = max(time_ms / ATTEMPTS, 1U);
	query->buf.retries = ATTEMPTS - 1;
	mad_match_choose_tid(query);
	ret = mad_retry_start(query);
	if (ret)
		mad_txn_undo_post(query);
	return ret;
}

/* Returns the query, or NULL. Unless it is cancelled, mad_retry_lookup_done() follows. */
struct mad_send *mad_resolver_ask(struct mad_send *request, const struct madcore_target *target,
				  u32 time_ms)
{
	struct mad_agent *agent = mad_send_agent(request);
	struct mad_qp *qp = agent->qp;
	struct mad_send *query;

	if (!qp->resolver || agent == qp->resolver || !mad_agent_can_post(qp->resolver))
		return NULL;
	query = mad_sa_request_create(qp->resolver, &qp->sa->route, IB_MGMT_METHOD_GET,
				      IB_SA_ATTR_PATH_REC, GFP_ATOMIC | __GFP_NOWARN);
	if (IS_ERR(query))
		return NULL;

	query->buf.context[0] = request;
	if (mad_agent_check_pkey(agent, query->pkey_index) ||
	    write_query(qp->port, query->buf.mad, target) || post_query(query, time_ms)) {
		mad_sa_request_free(query);
		return NULL;
	}
	return query;
}

void mad_resolver_cancel(struct mad_send *query)
{
	query->buf.context[0] = NULL;
	/* If it has ended, its handler may be waiting for the lock, and it is idle by now. */
	if (query->live_on)
		mad_txn_cancel(query);
}

static void report_lid(struct ib_mad_send_buf *query, u32 lid)
{
	struct mad_qp *qp = mad_agent_of(query->mad_agent)->qp;
	struct mad_send *request;

	spin_lock_irq(&qp->lock);
	request = query->context[0];
	query->context[0] = NULL;
	if (request)
		mad_retry_lookup_done(request, lid);
	spin_unlock_irq(&qp->lock);
}

static void resolver_recv_handler(struct ib_mad_agent *resolver, struct ib_mad_send_buf *query,
				  struct ib_mad_recv_wc *wc)
{
	const struct ib_sa_mad *mad = (const void *)wc->recv_buf.mad;
	const struct mad_path_record *path = (const void *)mad->data;

	if (query && !mad->mad_hdr.status &&
	    mad->mad_hdr.attr_id == cpu_to_be16(IB_SA_ATTR_PATH_REC))
		report_lid(query, be16_to_cpu(path->dlid));
	mad_recv_free(mad_recv_of(wc));
}

static void resolver_send_handler(struct ib_mad_agent *resolver, struct ib_mad_send_wc *wc)
{
	report_lid(wc->send_buf, 0);
	mad_sa_request_free(mad_send_of(wc->send_buf));
}

int mad_resolver_open(struct mad_qp *qp)
{
	static const struct madcore_agent_attr attr = {
		.qp_type = IB_QPT_GSI,
		.options = MADCORE_AGENT_FULL_TID,
		.send_handler = resolver_send_handler,
		.recv_handler = resolver_recv_handler,
	};
	struct mad_agent *resolver;

	if (!qp->sa || !rdma_cap_ib_sa(qp->port->device, qp->port->num))
		return 0;
	resolver = mad_agent_open(qp, &attr, "resolver");
	if (IS_ERR(resolver))
		return PTR_ERR(resolver);
	qp->resolver = resolver;
	return 0;
}

void mad_resolver_close(struct mad_qp *qp)
{
	if (qp->resolver)
		mad_agent_close(qp->resolver);
}
