// SPDX-License-Identifier: GPL-2.0-only
/*
 * How a packet reaches an agent. The poller hands mad_receive() a batch, which makes two
 * passes over it. A packet may end at any step.
 *
 * mad_rx_filter(), for each packet, with no lock, since the driver may sleep:
 *	1. The completion and the header are checked.
 *	2. A directed-route SMP takes its hop.
 *	3. A request that this port redirects is answered with its target.
 *	4. The driver's process_mad consumes it, answers it or passes it on.
 *
 * mad_rx_dispatch(), for each packet that is left, under one hold of qp->lock:
 *	5. Its agent is that of a waiting send, of a reassembly, or with a claim on it.
 *	   Without one, a Get or Set is answered as unsupported.
 *	6. The security module and the agent's limit must let it in.
 *	7. An RMPP packet is taken in, and only a whole message goes on.
 *	8. A response ends its request, unless response.c acts on its status.
 *	9. It is queued for the agent's recv_handler.
 *
 * The client gets the buffer that the hardware has filled. The numbers such as C126 are
 * those of tests/contract/rules.
 */
#include <linux/jump_label.h>
#include <rdma/opa_smi.h>

#include "agent/agent.h"
#include "mad/match.h"
#include "mad/sources.h"
#include "mad/tap.h"
#include "mad/trace.h"
#include "rmpp/packet.h"
#include "rmpp/reassembly.h"
#include "rmpp/sender.h"
#include "smi/route.h"

/* Whose a packet is, and what it continues. */
struct mad_rx_match {
	struct mad_agent *agent;
	struct mad_send *send;
	struct rmpp_reassembly *reassembly;
};

static DEFINE_STATIC_KEY_FALSE(mad_reports_watched);

static struct rmpp_table *rmpp_table_of(const struct mad_qp *qp)
{
	return mad_qp_services(qp)->rmpp;
}

/* A packet of a transfer goes to the owner of that, whoever claims its key by now. */
static inline struct mad_rx_match mad_rx_find(struct mad_qp *qp, const struct mad_recv *recv,
					      bool rmpp)
{
	struct mad_rx_match match = {};

	if (mad_is_response(&recv->hdr) || (rmpp && !rmpp_is_data(mad_rmpp_hdr(&recv->hdr))))
		match.send = mad_match_find(qp, recv);
	if (rmpp)
		match.reassembly = rmpp_find(rmpp_table_of(qp), recv);

	if (match.send)
		match.agent = mad_send_agent(match.send);
	else if (match.reassembly)
		match.agent = rmpp_owner(match.reassembly);
	else
		match.agent = mad_mux_find_agent(mad_mux_of(qp), &recv->hdr);
	return match;
}

/* The first pass */

static enum mad_drop mad_rx_check_completion(const struct ib_wc *wc)
{
	if (wc->status != IB_WC_SUCCESS)
		return MAD_DROP_RECEIVE_ERROR;
	if (wc->byte_len < sizeof(struct ib_grh) + IB_MGMT_MAD_HDR)
		return MAD_DROP_TRUNCATED;
	return MAD_NOT_DROPPED;
}

static enum mad_drop mad_rx_check_header(const struct mad_qp *qp, const struct ib_mad_hdr *hdr)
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

/* A tap is told whose packet it is, before anything has changed it. */
static noinline void mad_rx_show_to_taps(struct mad_qp *qp, const struct mad_recv *recv)
{
	spin_lock_irq(&qp->lock);
	mad_tap_received(qp, mad_rx_find(qp, recv, mad_rmpp_active(&recv->hdr)).agent, recv);
	spin_unlock_irq(&qp->lock);
}

static void mad_rx_reply(struct mad_qp *qp, struct mad_recv *recv, unsigned int length,
			 enum mad_reply_kind kind)
{
	spin_lock_irq(&qp->lock);
	mad_reply(qp, recv, length, kind);
	spin_unlock_irq(&qp->lock);
}

/* Returns true if the SMP's route ends here. Otherwise it has been forwarded or dropped. */
static noinline bool mad_rx_route(struct mad_qp *qp, struct mad_recv *recv)
{
	struct smi_node node = smi_node_of(qp->port->device, qp->port->num);
	u8 ingress = node.is_switch ? recv->wc.port_num : node.port;

	if (mad_is_opa_smp(node.opa, &recv->hdr))
		trace_ib_mad_handle_opa_smi(mad_recv_mad(recv));
	else
		trace_ib_mad_handle_ib_smi(mad_recv_mad(recv));
	switch (smi_route_receive(&node, &recv->hdr, ingress, &mad_recv_cb(recv)->egress_port)) {
	case SMI_HERE:
		return true;
	case SMI_WIRE:
		mad_rx_reply(qp, recv, recv->mad_wc.mad_len, MAD_REPLY_FORWARD);
		return false;
	default:
		mad_drop(qp, NULL, recv, MAD_DROP_BAD_ROUTE);
		return false;
	}
}

/* Returns true if @recv is left for the agents. Otherwise it has been taken care of. */
static bool mad_rx_filter(struct mad_qp *qp, struct mad_recv *recv)
{
	static const struct ib_mad_hdr no_header;
	enum mad_drop drop = mad_rx_check_completion(&recv->wc);
	enum mad_driver_verdict verdict;

	if (unlikely(drop)) {
		mad_stat_drop_hdr(qp, &no_header, drop);
		mad_recv_free(recv);
		return false;
	}
	mad_stat_inc_class(qp, recv->hdr.mgmt_class, MAD_STAT_RECEIVED);
	mad_trace(receive, qp, &recv->hdr, recv->wc.slid);
	trace_ib_mad_recv_done_handler(qp, recv);
	if (mad_tapped())
		mad_rx_show_to_taps(qp, recv);

	drop = mad_rx_check_header(qp, &recv->hdr);
	if (unlikely(drop)) {
		mad_drop(qp, NULL, recv, drop);
		return false;
	}
	if (unlikely(mad_is_directed(&recv->hdr)) && !mad_rx_route(qp, recv))
		return false;

	/* Before the driver, which answers PerfMgt by itself. */
	if (mad_redirect_server_answers(&mad_qp_services(qp)->redirect_server, recv)) {
		mad_rx_reply(qp, recv, IB_MGMT_MAD_SIZE, MAD_REPLY_BEST_EFFORT);
		return false;
	}

	verdict = mad_qp_process_mad(qp, recv);
	if (verdict == MAD_DRIVER_CONSUMED)
		mad_recv_free(recv);
	else if (verdict == MAD_DRIVER_REPLIED)
		mad_rx_reply(qp, recv, recv->mad_wc.mad_len, MAD_REPLY_NEEDED);
	return verdict == MAD_DRIVER_PASSED;
}

/* Reports */

/*
 * One agent per QP can watch the SA's Reports. It gets a copy of each through its
 * recv_handler and claims nothing, so any owner of the Report method gets the original.
 * It acts for others, so its own security label no longer binds it. Sleeps.
 */
int mad_watch_reports(struct mad_agent *agent)
{
	struct mad_qp_services *services = mad_qp_services(agent->qp);
	int ret = -EBUSY;

	spin_lock_irq(&agent->qp->lock);
	if (!services->report_watcher) {
		services->report_watcher = agent;
		agent->is_proxy = true;
		ret = 0;
	}
	spin_unlock_irq(&agent->qp->lock);

	if (!ret)
		static_branch_inc(&mad_reports_watched);
	return ret;
}

/* For the watcher, before it is unregistered. */
void mad_unwatch_reports(struct mad_agent *agent)
{
	spin_lock_irq(&agent->qp->lock);
	mad_qp_services(agent->qp)->report_watcher = NULL;
	spin_unlock_irq(&agent->qp->lock);
	static_branch_dec(&mad_reports_watched);
}

/* Returns true if @recv is a Report and has a watcher, whether or not a copy gets there. */
static bool mad_rx_copy_report(struct mad_qp *qp, const struct mad_recv *recv)
{
	struct mad_agent *watcher = mad_qp_services(qp)->report_watcher;
	struct mad_recv *copy;

	if (!watcher || recv->hdr.mgmt_class != IB_MGMT_CLASS_SUBN_ADM ||
	    recv->hdr.method != IB_MGMT_METHOD_REPORT)
		return false;
	if (mad_agent_is_full(watcher)) {
		mad_stat_drop(qp, watcher, recv, MAD_DROP_AGENT_FULL);
		return true;
	}
	copy = mad_recv_copy(qp->port, recv, recv->mad_wc.mad_len);
	if (!copy) {
		mad_stat_drop(qp, watcher, recv, MAD_DROP_NO_MEMORY);
		return true;
	}
	mad_recv_set_length(qp->port, copy, recv->mad_wc.mad_len);
	mad_deliver(watcher, copy);
	return true;
}

static noinline void mad_rx_count_drop(struct mad_qp *qp, struct mad_agent *agent,
				       struct mad_recv *recv, enum mad_drop reason)
{
	if (reason == MAD_DROP_UNMATCHED && mad_is_response(&recv->hdr)) {
		mad_failure_check_late(qp, recv);
		mad_share_check_late(qp, recv);
	}
	mad_stat_drop(qp, agent, recv, reason);
}

/* RMPP, for agents that leave it to the layer */

/* C127: a send that has arrived in full is past aborting. */
static void mad_rx_abort_send(struct mad_send *send, u8 status)
{
	if (send && send->segments && send->window.acked < send->window.count)
		mad_txn_end(send, IB_WC_REM_ABORT_ERR, status);
}

/* C126: a fault draws an ABORT. C127: it ends our send too, unless it is in their DATA. */
static noinline enum mad_drop mad_rx_rmpp_reject(struct mad_qp *qp, struct mad_send *send,
						 struct mad_recv *packet, u8 status)
{
	if (!rmpp_is_data(mad_rmpp_hdr(&packet->hdr)))
		mad_rx_abort_send(send, status);
	rmpp_send_abort(rmpp_table_of(qp), packet, status);
	return MAD_DROP_RMPP_MALFORMED;
}

/* C125: tells the responder of a double-sided exchange that it is its turn. */
static void mad_rx_rmpp_turn_round(struct mad_send *send, struct mad_recv *ack)
{
	if (send->timeout_ms)
		rmpp_send_ack(rmpp_table_of(mad_send_qp(send)), ack, 0, 1);
}

static noinline enum mad_drop mad_rx_rmpp_ack(struct mad_rx_match match, struct mad_recv *ack)
{
	u32 window_end = be32_to_cpu(mad_rmpp_hdr(&ack->hdr)->paylen_newwin);
	u32 segment = rmpp_segment_number(ack);
	struct mad_send *send = match.send;
	enum rmpp_ack_verdict verdict;
	struct mad_window before;
	bool repeats;

	if (!send || !send->segments) {
		/* C125: an ACK of segment 0 gives our response its first window. */
		if (!segment && match.reassembly &&
		    rmpp_note_reply_window(match.reassembly, window_end))
			return MAD_NOT_DROPPED;
		return MAD_DROP_RMPP_NO_TRANSFER;
	}

	before = send->window;
	verdict = rmpp_apply_ack(&send->window, segment, window_end);
	repeats = segment == send->window.acked && window_end == send->window.end &&
		  mad_retry_acked(send, &before);

	switch (verdict) {
	case RMPP_ACK_STALE:
		if (!repeats)
			return MAD_DROP_RMPP_DUPLICATE;
		mad_txn_acked(send, false);
		break;
	case RMPP_ACK_TOO_FAR:
		return mad_rx_rmpp_reject(match.agent->qp, send, ack, IB_MGMT_RMPP_STATUS_S2B);
	case RMPP_ACK_WIDENED:
		mad_txn_acked(send, false);
		break;
	case RMPP_ACK_FINAL:
		mad_rx_rmpp_turn_round(send, ack);
		fallthrough;
	case RMPP_ACK_PROGRESS:
		mad_txn_acked(send, true);
		break;
	case RMPP_ACK_FINAL_AGAIN:
		mad_rx_rmpp_turn_round(send, ack);
		break;
	}
	return MAD_NOT_DROPPED;
}

/* C127: a valid STOP or ABORT is not answered. */
static noinline enum mad_drop mad_rx_rmpp_abort(struct mad_rx_match match, u8 status)
{
	mad_rx_abort_send(match.send, status);
	if (match.reassembly)
		rmpp_sender_gave_up(match.reassembly);
	return match.send || match.reassembly ? MAD_NOT_DROPPED : MAD_DROP_RMPP_NO_TRANSFER;
}

/* Takes over @packet. Returns a message to deliver, if this has completed one. */
static struct mad_recv *mad_rx_rmpp(struct mad_qp *qp, struct mad_rx_match match,
				    struct mad_recv *packet)
{
	const struct ib_rmpp_hdr *rmpp = mad_rmpp_hdr(&packet->hdr);
	u8 fault = rmpp_validate(rmpp);
	enum mad_drop drop;

	/* C123: no state and no answer for a response that nobody has asked for. */
	if (rmpp_is_data(rmpp) && !match.send && mad_is_response(&packet->hdr))
		drop = MAD_DROP_UNMATCHED;
	else if (fault)
		drop = mad_rx_rmpp_reject(qp, match.send, packet, fault);
	else if (rmpp->rmpp_type == IB_MGMT_RMPP_TYPE_DATA && match.reassembly)
		return rmpp_add_segment(match.reassembly, packet);
	else if (rmpp->rmpp_type == IB_MGMT_RMPP_TYPE_DATA)
		return rmpp_begin_message(rmpp_table_of(qp), match.agent,
					  &mad_agent_services(match.agent)->reassemblies, packet);
	else if (rmpp->rmpp_type == IB_MGMT_RMPP_TYPE_ACK)
		drop = mad_rx_rmpp_ack(match, packet);
	else
		drop = mad_rx_rmpp_abort(match, rmpp->rmpp_status);

	if (drop)
		mad_rx_count_drop(qp, match.agent, packet, drop);
	mad_recv_free(packet);
	return NULL;
}

/* The second pass */

/* Takes over a MAD that nobody wants. Silence would make its sender take this node for dead. */
static void mad_rx_reply_unsupported(struct mad_qp *qp, struct mad_recv *recv)
{
	struct ib_mad_hdr *hdr = &recv->hdr;
	unsigned int length = IB_MGMT_MAD_HDR;

	mad_rx_count_drop(qp, NULL, recv,
			  mad_is_response(hdr) ? MAD_DROP_UNMATCHED : MAD_DROP_NO_OWNER);
	if (recv->driver_failed ||
	    (hdr->method != IB_MGMT_METHOD_GET && hdr->method != IB_MGMT_METHOD_SET)) {
		mad_recv_free(recv);
		return;
	}

	hdr->method = IB_MGMT_METHOD_GET_RESP;
	hdr->status = cpu_to_be16(IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB);
	if (mad_is_directed(hdr))
		hdr->status |= IB_SMP_DIRECTION;
	/* C133: on OPA, the reply is cut to its header and has the driver's P_Key index. */
	if (mad_class_is_smp(hdr->mgmt_class))
		length = opa_get_smp_header_size(mad_recv_mad(recv));
	recv->wc.pkey_index = recv->reply_pkey_index;
	mad_reply(qp, recv, length, MAD_REPLY_BEST_EFFORT);
}

static enum mad_drop mad_rx_check_agent(struct mad_rx_match match, struct mad_recv *recv, bool rmpp)
{
	struct mad_agent *agent = match.agent;
	/* C116: the layer's ACKs, STOPs and ABORTs reach no handler, so they need no room. */
	bool control = rmpp && mad_agent_runs_rmpp(mad_agent_public(agent)) &&
		       !rmpp_is_data(mad_rmpp_hdr(&recv->hdr));

	if (mad_agent_check_pkey(agent, recv->wc.pkey_index))
		return MAD_DROP_DENIED;
	if (unlikely(!mad_agent_public(agent)->recv_handler) && !control)
		return MAD_DROP_UNMATCHED;
	if (match.send && match.send->managed && !mad_retry_rx(match.send, recv))
		return MAD_DROP_REDIRECT_STALE;
	if (match.send || control)
		return MAD_NOT_DROPPED;
	if (mad_is_response(&recv->hdr) && !(rmpp && agent->wants_unmatched_rmpp))
		return MAD_DROP_UNMATCHED;
	return mad_agent_is_full(agent) ? MAD_DROP_AGENT_FULL : MAD_NOT_DROPPED;
}

/* Takes over @recv. */
static void mad_rx_dispatch(struct mad_qp *qp, struct mad_recv *recv)
{
	bool rmpp = mad_rmpp_active(&recv->hdr);
	struct mad_rx_match match = mad_rx_find(qp, recv, rmpp);
	bool watched = static_branch_unlikely(&mad_reports_watched) && mad_rx_copy_report(qp, recv);
	enum mad_drop drop;

	if (!match.send &&
	    (recv->hdr.mgmt_class == IB_MGMT_CLASS_SUBN_ADM || qp->type == IB_QPT_SMI))
		mad_source_count(qp, recv);
	if (unlikely(!match.agent)) {
		if (watched)
			mad_recv_free(recv);
		else
			mad_rx_reply_unsupported(qp, recv);
		return;
	}
	trace_ib_mad_recv_done_agent(match.agent);
	drop = mad_rx_check_agent(match, recv, rmpp);
	if (unlikely(drop)) {
		mad_rx_count_drop(qp, match.agent, recv, drop);
		mad_recv_free(recv);
		return;
	}

	if (rmpp && mad_agent_runs_rmpp(mad_agent_public(match.agent))) {
		recv = mad_rx_rmpp(qp, match, recv);
		if (!recv)
			return;
	}
	if (!match.send) {
		mad_deliver(match.agent, recv);
		return;
	}
	if (unlikely(recv->hdr.status || match.send->wire_copy)) {
		if (mad_retry_handle_status(match.send, recv))
			return;
		mad_failure_check_reply(match.send, recv);
	}
	if (match.send->managed)
		mad_share_answered(match.send, recv);
	else
		mad_txn_answered(match.send, recv);
}

__flatten void mad_receive(struct mad_qp *qp, struct mad_recv **batch, unsigned int count)
{
	struct mad_recv **next, **left = batch;

	for (next = batch; next < batch + count; next++)
		if (mad_rx_filter(qp, *next))
			*left++ = *next;
	if (left == batch)
		return;

	mad_qp_lock_batch(qp);
	mad_txn_read_clock(qp);
	for (next = batch; next < left; next++)
		mad_rx_dispatch(qp, *next);
	mad_qp_unlock_batch(qp);
}
