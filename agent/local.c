// SPDX-License-Identifier: GPL-2.0-only
/* The path of an SMP that never leaves its port: to the driver, or to an agent here (C107). */
#include "agent/agent.h"
#include "mad/match.h"
#include "mad/tap.h"
#include "mad/wire.h"
#include "smi/local.h"

/* Returns NULL, having dropped @smp, if nobody takes it. */
static struct mad_agent *mad_local_find_agent(struct mad_agent *sender, struct mad_recv *smp)
{
	struct mad_qp *qp = sender->qp;
	struct mad_agent *agent = NULL;
	enum mad_drop drop;

	if (!mad_recv_cb(smp)->is_answer)
		agent = mad_mux_find_agent(mad_mux_of(qp), &smp->hdr);
	else if (mad_agent_public(sender)->recv_handler)
		return sender;

	if (!agent)
		drop = MAD_DROP_NO_OWNER;
	/* An agent with full TIDs gets only the responses that it still waits for. */
	else if (agent->full_tid && mad_is_response(&smp->hdr))
		drop = MAD_DROP_UNMATCHED;
	else if (mad_agent_is_full(agent))
		drop = MAD_DROP_AGENT_FULL;
	else
		return agent;
	mad_drop(qp, NULL, smp, drop);
	return NULL;
}

/* Returns true if @smp has been taken over as the response to a request that waits. */
static bool mad_local_answer(struct mad_qp *qp, struct mad_recv *smp)
{
	struct mad_send *request;

	if (mad_recv_cb(smp)->is_answer || !mad_is_response(&smp->hdr))
		return false;
	request = mad_match_find(qp, smp);
	if (!request || !mad_send_has_own_tid(request) || !request->buf.mad_agent->recv_handler)
		return false;
	if (mad_tapped())
		mad_tap_received(qp, mad_send_agent(request), smp);
	mad_txn_read_clock(qp);
	mad_failure_check_reply(request, smp);
	mad_txn_answered(request, smp);
	return true;
}

/*
 * A local SMP succeeds once it is delivered, answered or not (C108); a later answer finds
 * the agent by its TID. With full TIDs only the request could restore the client's TID,
 * so there the request waits for the answer.
 */
static void mad_local_deliver(struct mad_send *send, struct mad_recv *smp)
{
	bool passed_on = smp && !mad_recv_cb(smp)->is_answer && mad_send_has_own_tid(send);
	struct mad_agent *sender = mad_send_agent(send), *recipient = NULL;

	if (mad_tapped())
		mad_tap_sent(send, mad_send_wire_hdr(send), mad_send_hdr(send) + 1);
	if (passed_on)
		smp->hdr.tid = mad_send_wire_hdr(send)->tid;
	if (smp && !mad_local_answer(sender->qp, smp))
		recipient = mad_local_find_agent(sender, smp);
	if (recipient && mad_tapped())
		mad_tap_received(sender->qp, recipient, smp);

	mad_txn_start_local(send, recipient ? smp : NULL, passed_on && send->buf.timeout_ms);
	if (recipient)
		mad_deliver(recipient, smp);
}

/* Sleeps, as the driver may. */
int mad_post_local(struct mad_send *send)
{
	struct mad_agent *sender = mad_send_agent(send);
	struct mad_qp *qp = sender->qp;
	struct mad_recv *smp;
	unsigned long flags;
	bool open;

	smp = smi_process_local(qp->port, send);
	if (IS_ERR(smp))
		return PTR_ERR(smp);

	spin_lock_irqsave(&qp->lock, flags);
	open = mad_agent_can_post(sender);
	if (open)
		mad_local_deliver(send, smp);
	else if (smp)
		mad_recv_free(smp);
	spin_unlock_irqrestore(&qp->lock, flags);
	return open ? 0 : -ENODEV;
}
