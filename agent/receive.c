// SPDX-License-Identifier: GPL-2.0-only
/* The path of a packet, from the poller to an agent's queue. */
#include <rdma/opa_smi.h>

#include "agent/agent.h"
#include "agent/reports.h"
#include "agent/retry.h"
#include "mad/counters.h"
#include "mad/driver.h"
#include "mad/match.h"
#include "mad/reply.h"
#include "mad/tap.h"
#include "mad/transaction.h"
#include "redirect/offer.h"
#include "rmpp/packet.h"
#include "rmpp/reassembly.h"
#include "smi/route.h"

static __always_inline enum mad_drop check_header(const struct mad_qp *qp,
						  const struct ib_mad_hdr *hdr)
{
	if (unlikely(hdr->base_version != IB_MGMT_BASE_VERSION) &&
	    !(hdr->base_version == OPA_MGMT_BASE_VERSION && qp->port->opa))
		return MAD_DROP_BAD_VERSION;
	if (mad_class_is_smp(hdr->mgmt_class) ? qp->type != IB_QPT_SMI : qp->type == IB_QPT_SMI)
		return MAD_DROP_WRONG_QP;
	if (unlikely(hdr->mgmt_class == IB_MGMT_CLASS_CM) && hdr->method != IB_MGMT_METHOD_SEND &&
	    hdr->attr_id != IB_MGMT_CLASSPORTINFO_ATTR_ID)
		return MAD_DROP_BAD_CM_METHOD;
	return MAD_NOT_DROPPED;
}

static void reply_with(struct mad_qp *qp, struct mad_recv *recv, unsigned int length,
		       enum mad_reply_kind kind)
{
	spin_lock_irq(&qp->lock);
	mad_reply(qp, recv, length, kind);
	spin_unlock_irq(&qp->lock);
}

/* Returns true if the SMP ends here; otherwise it has been taken care of. */
static noinline bool follow_route(struct mad_qp *qp, struct mad_recv *recv)
{
	struct smi_node node = smi_node_of(qp->port->device, qp->port->num);
	u8 ingress = node.is_switch ? recv->wc.port_num : node.port;

	if (mad_is_opa_smp(node.opa, &recv->hdr))
		trace_ib_mad_handle_opa_smi(mad_recv_mad(recv));
	else
		trace_ib_mad_handle_ib_smi(mad_recv_mad(recv));
	switch (smi_route_receive(&node, &recv->hdr, ingress, &recv->egress_port)) {
	case SMI_HERE:
		return true;
	case SMI_WIRE:
		reply_with(qp, recv, recv->client.mad_len, MAD_REPLY_FORWARD);
		return false;
	default:
		mad_drop(qp, recv, MAD_DROP_BAD_ROUTE);
		return false;
	}
}

/* A packet of a transfer goes to the owner of that, whoever claims its key by now. */
static __always_inline struct mad_target find_target(struct mad_qp *qp, const struct mad_recv *recv,
						     bool rmpp)
{
	struct mad_target target = {};

	if (recv->is_response || (rmpp && !rmpp_is_data(mad_rmpp_hdr(&recv->hdr))))
		target.send = mad_match_find(qp, recv);
	if (rmpp)
		target.reassembly = rmpp_find(qp, recv);

	if (target.send)
		target.agent = mad_send_agent(target.send);
	else if (target.reassembly)
		target.agent = rmpp_owner(target.reassembly);
	else
		target.agent = mad_agent_find(qp, &recv->hdr, recv->is_response);
	return target;
}

/* Silence would make the sender take this node for dead. */
static noinline void refuse(struct mad_qp *qp, struct mad_recv *recv)
{
	struct ib_mad_hdr *hdr = &recv->hdr;
	unsigned int length = IB_MGMT_MAD_HDR;

	mad_count_drop_of(qp, NULL, recv,
			  mad_is_response(hdr) ? MAD_DROP_UNMATCHED : MAD_DROP_NO_OWNER);
	if (recv->unanswerable ||
	    (hdr->method != IB_MGMT_METHOD_GET && hdr->method != IB_MGMT_METHOD_SET)) {
		mad_recv_free(recv);
		return;
	}

	hdr->method = IB_MGMT_METHOD_GET_RESP;
	hdr->status = cpu_to_be16(IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB);
	if (mad_is_directed(hdr))
		hdr->status |= IB_SMP_DIRECTION;
	if (mad_class_is_smp(hdr->mgmt_class))
		length = opa_get_smp_header_size(mad_recv_mad(recv));
	mad_driver_set_reply_pkey(qp, recv);
	mad_reply(qp, recv, length, MAD_REPLY_COURTESY);
}

static __always_inline enum mad_drop admit(const struct mad_target *target, struct mad_recv *recv,
					   bool rmpp, bool layer_runs_rmpp)
{
	struct mad_agent *agent = target->agent;
	/* Those reach no handler, so they need no room. */
	bool control = layer_runs_rmpp && !rmpp_is_data(mad_rmpp_hdr(&recv->hdr));

	if (mad_agent_check_pkey(agent, recv->wc.pkey_index))
		return MAD_DROP_DENIED;
	if (unlikely(!mad_agent_public(agent)->recv_handler) && !control)
		return MAD_DROP_UNMATCHED;
	if (target->send && target->send->managed && !mad_retry_accepts(target->send, recv))
		return MAD_DROP_REDIRECT_STALE;
	if (target->send || control)
		return MAD_NOT_DROPPED;
	/*
	 * An agent that runs RMPP itself needs the segments that follow the first
	 * (C129). The SA client would leak them, and a full TID cannot be restored.
	 */
	if (recv->is_response && (!rmpp || agent->is_sa_client || agent->full_tid))
		return MAD_DROP_UNMATCHED;
	return mad_delivery_admits(agent);
}

/* @rmpp is a constant, so that a MAD without it pays nothing for it. */
static __always_inline void dispatch(struct mad_qp *qp, struct mad_recv *recv, bool rmpp)
{
	struct mad_target target = find_target(qp, recv, rmpp);
	bool watched = mad_show_report(qp, recv), layer_runs_rmpp;
	enum mad_drop drop;

	if (unlikely(!target.agent)) {
		if (watched)
			mad_recv_free(recv);
		else
			refuse(qp, recv);
		return;
	}
	trace_ib_mad_recv_done_agent(target.agent);
	layer_runs_rmpp = rmpp && mad_agent_runs_rmpp(mad_agent_public(target.agent));
	drop = admit(&target, recv, rmpp, layer_runs_rmpp);
	if (unlikely(drop)) {
		mad_drop_for(target.agent, recv, drop);
		return;
	}

	if (layer_runs_rmpp) {
		if (target.reassembly && (target.send || !recv->is_response) &&
		    rmpp_continue(target.reassembly, recv))
			return;
		recv = mad_transfer_receive(target.agent, target.send, target.reassembly, recv);
		if (!recv)
			return;
	}
	if (target.send) {
		if (unlikely(recv->hdr.status || target.send->wire_copy) &&
		    mad_retry_takes_response(target.send, recv))
			return;
		mad_txn_answered(qp, target.send, recv);
	}
	mad_deliver(target.agent, recv);
}

static noinline void dispatch_rmpp(struct mad_qp *qp, struct mad_recv *recv)
{
	dispatch(qp, recv, true);
}

/* A tap is told whose packet it is, before anything has changed it. */
static noinline void show_to_taps(struct mad_qp *qp, const struct mad_recv *recv)
{
	spin_lock_irq(&qp->lock);
	mad_tap_received(qp, find_target(qp, recv, mad_rmpp_active(&recv->hdr)).agent, recv);
	spin_unlock_irq(&qp->lock);
}

/* All that comes before the agents, and may sleep. Returns true if @recv is left for them. */
static __always_inline bool screen(struct mad_qp *qp, struct mad_recv *recv)
{
	enum mad_drop drop;

	recv->is_response = mad_is_response(&recv->hdr);
	if (mad_tapped())
		show_to_taps(qp, recv);
	drop = check_header(qp, &recv->hdr);
	if (unlikely(drop)) {
		mad_drop(qp, recv, drop);
		return false;
	}
	if (unlikely(mad_is_directed(&recv->hdr)) && !follow_route(qp, recv))
		return false;

	/* Before the driver, which answers PerfMgt by itself. */
	if (redirect_offer(qp, recv)) {
		reply_with(qp, recv, IB_MGMT_MAD_SIZE, MAD_REPLY_COURTESY);
		return false;
	}
	return mad_driver_offer(qp, recv);
}

void mad_receive(struct mad_qp *qp, struct mad_recv **batch, unsigned int count)
{
	struct mad_recv **next, **left = batch;

	for (next = batch; next < batch + count; next++)
		if (screen(qp, *next))
			*left++ = *next;
	if (left == batch)
		return;

	spin_lock_irq(&qp->lock);
	qp->poller.dispatching = true;
	mad_qp_read_clock(qp);
	for (next = batch; next < left; next++) {
		if (unlikely(mad_rmpp_active(&(*next)->hdr)))
			dispatch_rmpp(qp, *next);
		else
			dispatch(qp, *next, false);
	}
	qp->poller.dispatching = false;
	spin_unlock_irq(&qp->lock);
}
