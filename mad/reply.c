// SPDX-License-Identifier: GPL-2.0-only
#include "mad/agent.h"
#include "mad/counters.h"
#include "mad/reply.h"

/* Takes over @reply, of which @length bytes are to be sent if it is an OPA MAD. */
void mad_reply(struct mad_qp *qp, struct mad_recv *reply, unsigned int length,
	       enum mad_reply_kind kind)
{
	unsigned int limit = mad_limit(queued_replies);
	struct mad_agent *replier = qp->replier;

	lockdep_assert_held(&qp->lock);

	if (kind == MAD_REPLY_COURTESY)
		limit = DIV_ROUND_UP(limit, 2);
	if (mad_agent_undelivered(replier) + replier->outstanding >= limit) {
		mad_drop(qp, reply, MAD_DROP_REPLIES_FULL);
		return;
	}

	mad_recv_set_length(qp->port, reply, length);
	reply->routed = kind == MAD_REPLY_FORWARD;
	if (!reply->routed)
		reply->egress_port = rdma_cap_ib_switch(qp->port->device) ? reply->wc.port_num : 0;
	mad_deliver(replier, reply);
}
