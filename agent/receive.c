// SPDX-License-Identifier: GPL-2.0-only
/* The path of a packet, from the poller to an agent's queue. */
#include <rdma/opa_smi.h>

#include "agent/agent.h"
#include "agent/reports.h"
#include "mad/counters.h"
#include "mad/driver.h"
#include "mad/match.h"
#include "mad/reply.h"
#include "mad/tap.h"
#include "mad/transaction.h"
#include "redirect/course.h"
#include "redirect/offer.h"
#include "rmpp/packet.h"
#include "rmpp/reassembly.h"
#include "smi/route.h"
#include "stock/core_priv.h"

static enum mad_drop check_header(const struct mad_qp *qp, const struct ib_mad_hdr *hdr)
{
	if (hdr->base_version != IB_MGMT_BASE_VERSION &&
	    !(hdr->base_version == OPA_MGMT_BASE_VERSION && qp->port->opa))
		return MAD_DROP_BAD_VERSION;
	if ((qp->type == IB_QPT_SMI) != mad_class_is_smp(hdr->mgmt_class))
		return MAD_DROP_WRONG_QP;
	if (hdr->mgmt_class == IB_MGMT_CLASS_CM && hdr->method != IB_MGMT_METHOD_SEND &&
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
static bool follow_route(struct mad_qp *qp, struct mad_recv *recv)
{
	struct smi_node node = smi_node_of(qp->port->device, qp->port->num);
	u8 ingress = node.is_switch ? recv->wc.port_num : node.port;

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
static struct mad_target find_target(struct mad_qp *qp, const struct mad_recv *recv)
{
	bool rmpp = mad_rmpp_active(&recv->hdr);
	struct mad_target target = {};

	if (mad_is_response(&recv->hdr) || (rmpp && !rmpp_is_data(mad_rmpp_hdr(&recv->hdr))))
		target.send = mad_match_find(qp, recv);
	if (rmpp)
		target.reassembly = rmpp_find(qp, recv);

	if (target.send)
		target.agent = mad_send_agent(target.send);
	else if (target.reassembly)
		target.agent = rmpp_owner(target.reassembly);
	else
		target.agent = mad_agent_find(qp, &recv->hdr);
	return target;
}

/* Silence would make the sender take this node for dead. */
static void refuse(struct mad_qp *qp, struct mad_recv *recv, const struct mad_driver_result *driver)
{
	struct ib_mad_hdr *hdr = &recv->hdr;
	unsigned int length = IB_MGMT_MAD_HDR;

	mad_count_drop_of(qp, NULL, recv,
			  mad_is_response(hdr) ? MAD_DROP_UNMATCHED : MAD_DROP_NO_OWNER);
	if (driver->verdict != MAD_DRIVER_PASSED ||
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
	recv->wc.pkey_index = driver->reply_pkey_index;
	mad_reply(qp, recv, length, MAD_REPLY_COURTESY);
}

static bool layer_runs_rmpp(struct mad_agent *agent, const struct mad_recv *recv)
{
	return mad_rmpp_active(&recv->hdr) && mad_agent_runs_rmpp(mad_agent_public(agent));
}

static enum mad_drop admit(const struct mad_target *target, const struct mad_recv *recv)
{
	struct mad_agent *agent = target->agent;
	bool response = mad_is_response(&recv->hdr);

	if (ib_mad_enforce_security(&agent->priv, recv->wc.pkey_index))
		return MAD_DROP_DENIED;
	/* Control packets reach no handler, so they need no room. */
	if (layer_runs_rmpp(agent, recv) && !rmpp_is_data(mad_rmpp_hdr(&recv->hdr)))
		return MAD_NOT_DROPPED;
	if (!mad_agent_public(agent)->recv_handler)
		return MAD_DROP_UNMATCHED;
	if (target->send)
		return MAD_NOT_DROPPED;
	/* An agent that runs RMPP itself needs the segments that follow the first. */
	if (response && !(mad_rmpp_active(&recv->hdr) && agent->takes_strays))
		return MAD_DROP_UNMATCHED;
	return mad_delivery_admits(agent);
}

static void dispatch(struct mad_qp *qp, struct mad_recv *recv,
		     const struct mad_driver_result *driver)
{
	struct mad_target target = find_target(qp, recv);
	bool watched = mad_show_report(qp, recv);
	enum mad_drop drop;

	if (!target.agent) {
		if (watched)
			mad_recv_free(recv);
		else
			refuse(qp, recv, driver);
		return;
	}
	drop = admit(&target, recv);
	if (!drop && target.send && target.send->steered && !course_heard(target.send, recv))
		drop = MAD_DROP_REDIRECT_STALE;
	if (drop) {
		mad_drop_for(target.agent, recv, drop);
		return;
	}

	if (layer_runs_rmpp(target.agent, recv)) {
		recv = mad_transfer_receive(&target, recv);
		if (!recv)
			return;
	}
	if (target.send) {
		if (unlikely(recv->hdr.status) && course_intercept(target.send, recv))
			return;
		mad_txn_answered(target.send, recv);
	}
	mad_deliver(target.agent, recv);
}

/* A tap is told whose packet it is, before anything has changed it. */
static void show_to_taps(struct mad_qp *qp, const struct mad_recv *recv)
{
	spin_lock_irq(&qp->lock);
	mad_tap_received(qp, find_target(qp, recv).agent, recv);
	spin_unlock_irq(&qp->lock);
}

void mad_receive(struct mad_qp *qp, struct mad_recv *recv)
{
	enum mad_drop drop = check_header(qp, &recv->hdr);
	struct mad_driver_result driver;

	if (mad_tapped())
		show_to_taps(qp, recv);
	if (drop) {
		mad_drop(qp, recv, drop);
		return;
	}
	if (mad_is_directed(&recv->hdr) && !follow_route(qp, recv))
		return;

	/* Before the driver, which answers PerfMgt by itself. */
	if (redirect_offer(qp, recv)) {
		reply_with(qp, recv, IB_MGMT_MAD_SIZE, MAD_REPLY_COURTESY);
		return;
	}

	driver = mad_driver_offer(qp, recv);
	switch (driver.verdict) {
	case MAD_DRIVER_CONSUMED:
		mad_recv_free(recv);
		break;
	case MAD_DRIVER_REPLIED:
		recv->wc.pkey_index = driver.reply_pkey_index;
		reply_with(qp, recv, driver.reply_length, MAD_REPLY_NEEDED);
		break;
	default:
		spin_lock_irq(&qp->lock);
		dispatch(qp, recv, &driver);
		spin_unlock_irq(&qp->lock);
	}
}
