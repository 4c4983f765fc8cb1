// SPDX-License-Identifier: GPL-2.0-only
/* The path of an SMP that never leaves its port: to the driver, or to an agent here. */
#include "agent/agent.h"
#include "mad/counters.h"
#include "mad/match.h"
#include "mad/tap.h"
#include "mad/transaction.h"
#include "mad/wire.h"
#include "smi/local.h"

/* Returns NULL, having dropped @smp, if nobody takes it. */
static struct mad_agent *find_recipient(struct mad_agent *sender, struct mad_recv *smp)
{
	enum mad_drop drop = MAD_DROP_NO_OWNER;
	struct mad_qp *qp = sender->qp;
	struct mad_agent *agent = NULL;

	if (!smp->answers)
		agent = mad_agent_find(qp, &smp->hdr, mad_is_response(&smp->hdr));
	else if (mad_agent_public(sender)->recv_handler)
		return sender;

	/* Such an agent gets only the responses that it still waits for. */
	if (agent && agent->full_tid && mad_is_response(&smp->hdr))
		drop = MAD_DROP_UNMATCHED;
	else if (agent)
		drop = mad_delivery_admits(agent);
	if (!drop)
		return agent;
	mad_drop(qp, smp, drop);
	return NULL;
}

static bool answer_waiting_request(struct mad_qp *qp, struct mad_recv *smp)
{
	struct mad_send *request;

	if (smp->answers || !mad_is_response(&smp->hdr))
		return false;
	request = mad_match_search(qp, smp);
	if (!request || !mad_send_has_own_tid(request) || !request->buf.mad_agent->recv_handler)
		return false;
	if (mad_tapped())
		mad_tap_received(qp, mad_send_agent(request), smp);
	mad_qp_read_clock(qp);
	mad_txn_answered(qp, request, smp);
	mad_deliver(mad_send_agent(request), smp);
	return true;
}

/*
 * A local SMP succeeds once it is delivered, answered or not; a later answer
 * finds the agent by its TID. With full TIDs only the request could restore the
 * client's, so there the request waits for it.
 */
static void start(struct mad_send *send, struct mad_recv *smp)
{
	struct mad_agent *sender = mad_send_agent(send), *recipient = NULL;
	bool passed_on = smp && !smp->answers && mad_send_has_own_tid(send);

	if (mad_tapped())
		mad_tap_sent(send, mad_send_wire_hdr(send), mad_send_hdr(send) + 1);
	if (passed_on)
		smp->hdr.tid = mad_send_wire_hdr(send)->tid;
	if (smp && !answer_waiting_request(sender->qp, smp))
		recipient = find_recipient(sender, smp);
	if (recipient && mad_tapped())
		mad_tap_received(sender->qp, recipient, smp);

	if (passed_on && send->buf.timeout_ms)
		mad_txn_await_local(send);
	else
		mad_txn_start_local(send, recipient ? smp : NULL);
	if (recipient)
		mad_deliver(recipient, smp);
}

int mad_post_locally(struct mad_send *send)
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
		start(send, smp);
	else if (smp)
		mad_recv_free(smp);
	spin_unlock_irqrestore(&qp->lock, flags);
	return open ? 0 : -ENODEV;
}
