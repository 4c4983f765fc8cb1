// SPDX-License-Identifier: GPL-2.0-only
/* RMPP packets for agents that leave RMPP to the layer: from verdicts to actions. */
#include "agent/agent.h"
#include "mad/counters.h"
#include "mad/transaction.h"
#include "rmpp/packet.h"
#include "rmpp/reassembly.h"
#include "rmpp/sender.h"

/* A send that has arrived in full is past aborting. */
static void abort_send(struct mad_send *send, u8 status)
{
	if (send && send->segments && send->window.acked < send->window.count)
		mad_txn_end(send, IB_WC_REM_ABORT_ERR, status);
}

static enum mad_drop reject(const struct mad_target *target, struct mad_recv *packet, u8 status)
{
	/* Bad data is the other direction's trouble. */
	if (!rmpp_is_data(mad_rmpp_hdr(&packet->hdr)))
		abort_send(target->send, status);
	rmpp_send_abort(target->agent->qp, packet, status);
	return MAD_DROP_RMPP_MALFORMED;
}

/* Tells the responder of a double-sided exchange that it is its turn. */
static void turn_round(struct mad_send *send, struct mad_recv *ack)
{
	if (send->timeout_ms)
		rmpp_send_ack(mad_send_agent(send)->qp, ack, 0, 1);
}

static enum mad_drop receive_ack(const struct mad_target *target, struct mad_recv *ack)
{
	u32 window_end = be32_to_cpu(mad_rmpp_hdr(&ack->hdr)->paylen_newwin);
	u32 segment = rmpp_segment_number(ack);
	struct mad_send *send = target->send;

	if (!send || !send->segments) {
		if (!segment && target->reassembly &&
		    rmpp_note_reply_window(target->reassembly, window_end))
			return MAD_NOT_DROPPED;
		return MAD_DROP_RMPP_NO_TRANSFER;
	}

	switch (rmpp_apply_ack(&send->window, segment, window_end)) {
	case RMPP_ACK_STALE:
		return MAD_DROP_RMPP_DUPLICATE;
	case RMPP_ACK_TOO_FAR:
		return reject(target, ack, IB_MGMT_RMPP_STATUS_S2B);
	case RMPP_ACK_WIDENED:
		mad_txn_acked(send, false);
		break;
	case RMPP_ACK_FINAL:
		turn_round(send, ack);
		fallthrough;
	case RMPP_ACK_PROGRESS:
		mad_txn_acked(send, true);
		break;
	case RMPP_ACK_FINAL_AGAIN:
		turn_round(send, ack);
		break;
	}
	return MAD_NOT_DROPPED;
}

static enum mad_drop receive_stop_or_abort(const struct mad_target *target, u8 status)
{
	abort_send(target->send, status);
	if (target->reassembly)
		rmpp_sender_gave_up(target->reassembly);
	return target->send || target->reassembly ? MAD_NOT_DROPPED : MAD_DROP_RMPP_NO_TRANSFER;
}

/*
 * Takes over @packet. Returns a message to deliver, if this completed one. The target
 * comes in parts, so that the caller's can stay in registers.
 */
struct mad_recv *mad_transfer_receive(struct mad_agent *agent, struct mad_send *send,
				      struct rmpp_reassembly *reassembly, struct mad_recv *packet)
{
	const struct mad_target target = { agent, send, reassembly };
	const struct ib_rmpp_hdr *rmpp = mad_rmpp_hdr(&packet->hdr);
	u8 fault = rmpp_fault(rmpp);
	enum mad_drop drop;

	/* No state and no answer for a response that nobody asked for. */
	if (rmpp_is_data(rmpp) && mad_is_response(&packet->hdr) && !send)
		drop = MAD_DROP_UNMATCHED;
	else if (fault)
		drop = reject(&target, packet, fault);
	else if (rmpp->rmpp_type == IB_MGMT_RMPP_TYPE_DATA)
		return rmpp_reassemble(reassembly, agent, packet);
	else if (rmpp->rmpp_type == IB_MGMT_RMPP_TYPE_ACK)
		drop = receive_ack(&target, packet);
	else
		drop = receive_stop_or_abort(&target, rmpp->rmpp_status);

	if (drop)
		mad_count_drop_of(agent->qp, agent, packet, drop);
	mad_recv_free(packet);
	return NULL;
}
