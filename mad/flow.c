// SPDX-License-Identifier: GPL-2.0-only
/*
 * Flow control. UD has none, so a burst of requests overruns the peer's receive queue, and
 * their answers ours. An agent may therefore have only a share of a receive queue's worth of
 * CM, SA and SMP requests outstanding. The rest are held in order, and their timeouts do not
 * run. This file keeps the count; transaction.c holds and releases.
 *
 * It is on by default where the kernel's stock layer has it, with that layer's figures.
 * Elsewhere no client expects its requests to wait behind those to a dead peer.
 */
#include <rdma/ib_cm.h>

#include "mad/flow.h"
#include "mad/wire.h"

#define QUEUE_SHARE		4
/* An agent that serves the SA class also has the whole fabric's requests in its queue. */
#define SA_QUEUE_SHARE		32
/* Switches forward SMPs on VL15, whose buffers do not grow with our queue. */
#define MAX_SMP_QUEUE		512

static unsigned int mad_flow_limit(u8 registered_class)
{
	if (!registered_class || registered_class == IB_MGMT_CLASS_CM)
		return mad_recv_queue_size / QUEUE_SHARE;
	if (registered_class == IB_MGMT_CLASS_SUBN_ADM)
		return mad_recv_queue_size / SA_QUEUE_SHARE;
	if (mad_class_is_smp(registered_class))
		return min(mad_recv_queue_size, MAX_SMP_QUEUE) / QUEUE_SHARE;
	return 0;
}

/* An agent that cannot receive has no answers to make room for. The CM's for REPs is one. */
void mad_flow_init(struct mad_agent *agent)
{
	INIT_LIST_HEAD(&agent->held);
	if (mad_agent_public(agent)->recv_handler && !agent->role &&
	    !(agent->options & MADCORE_AGENT_NO_PACING))
		agent->max_requests = mad_flow_limit(agent->claim.class);
}

static bool mad_flow_counts(const struct mad_send *send)
{
	const struct ib_mad_hdr *hdr = mad_send_hdr(send);

	if (!mad_send_agent(send)->max_requests || !send->buf.timeout_ms || send->segments)
		return false;
	switch (hdr->mgmt_class) {
	case IB_MGMT_CLASS_CM:
		/* Two hosts whose REPs waited behind their REQs would wait for each other. */
		return hdr->attr_id != CM_REP_ATTR_ID;
	case IB_MGMT_CLASS_SUBN_ADM:
		/* An agent that runs RMPP itself has the receiver's window to go by. */
		return !send->buf.mad_agent->rmpp_version || !mad_rmpp_active(hdr);
	default:
		return mad_class_is_smp(hdr->mgmt_class);
	}
}

static void mad_flow_count(struct mad_send *send)
{
	mad_send_agent(send)->requests++;
	send->counted = true;
}

/*
 * When the send queue stands still, all may go, so that they wait out the stall limit together
 * and not one batch after another.
 */
static bool mad_flow_has_room(const struct mad_agent *agent)
{
	return agent->requests < agent->max_requests || mad_sq_is_stalled(agent->qp);
}

/* For a send that is being posted. Returns false if it must be held. */
bool mad_flow_admit(struct mad_send *send)
{
	struct mad_agent *agent = mad_send_agent(send);

	lockdep_assert_held(&agent->qp->lock);

	if (likely(!mad_port_param(agent->qp->port, FLOW_CONTROL)) || !mad_flow_counts(send))
		return true;
	if (!mad_flow_has_room(agent))
		return false;
	mad_flow_count(send);
	return true;
}

void mad_flow_leave(struct mad_send *send)
{
	lockdep_assert_held(&mad_send_qp(send)->lock);

	mad_send_agent(send)->requests--;
	send->counted = false;
}

/* The oldest held send, if it may go now. */
struct mad_send *mad_flow_admit_next(struct mad_agent *agent)
{
	struct mad_send *send;

	if (list_empty(&agent->held) || !mad_agent_can_post(agent) || !mad_flow_has_room(agent))
		return NULL;
	send = list_first_entry(&agent->held, struct mad_send, backlog_link);
	mad_flow_count(send);
	return send;
}

/*
 * Whether a held send must leave though it is cancelled: see mad_txn_cancel(). A request
 * for a connection need not, or a job that is killed would flood its peers with them.
 */
bool mad_flow_is_last_word(const struct mad_send *send)
{
	const struct ib_mad_hdr *hdr = mad_send_hdr(send);

	if (send->transmitted || mad_is_read(hdr))
		return false;
	return hdr->mgmt_class != IB_MGMT_CLASS_CM ||
	       (hdr->attr_id != CM_REQ_ATTR_ID && hdr->attr_id != CM_SIDR_REQ_ATTR_ID);
}
