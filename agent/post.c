// SPDX-License-Identifier: GPL-2.0-only
/* The path of a send, from the client's post up to the point where it becomes a transaction. */
#include "agent/agent.h"
#include "mad/match.h"
#include "mad/trace.h"
#include "mad/wire.h"
#include "path/tavor.h"
#include "rmpp/reassembly.h"
#include "rmpp/sender.h"
#include "smi/route.h"

/*
 * C50: mlx4 and mthca forward traps with an AH that may be destroyed as soon as post
 * returns, through agents that cannot receive. No RoCE driver does, which is as well: a
 * RoCE AH cannot be rebuilt from a query.
 */
static bool ah_is_transient(const struct mad_send *send)
{
	const struct ib_mad_agent *mad_agent = send->buf.mad_agent;

	return !mad_agent->recv_handler && !send->buf.timeout_ms && !send->segments &&
	       !rdma_cap_eth_ah(mad_agent->device, mad_agent->port_num);
}

static int mad_post_to_wire(struct mad_qp *qp, struct mad_send *send)
{
	u32 window = 1;
	int ret;

	if (unlikely(!send->buf.ah))
		return -EINVAL;
	if (unlikely(ah_is_transient(send))) {
		ret = mad_send_copy_ah(send);
		if (ret)
			return ret;
	}
	if (mad_send_hdr(send)->mgmt_class == IB_MGMT_CLASS_SUBN_ADM) {
		mad_share_note_tid(send);
		mad_path_narrow_for_tavor(send);
	}
	if (unlikely(send->segments))
		window = rmpp_first_window(mad_qp_services(qp)->rmpp, send);

	ret = mad_retry_start(send, window);
	if (unlikely(ret))
		mad_txn_undo_post(send);
	return ret;
}

/* The segments repeat the TID (C97), and are too many to write under the lock. */
static void mad_post_prepare_segments(struct mad_qp *qp, struct mad_send *send)
{
	unsigned long flags;

	if (mad_send_agent(send)->full_tid) {
		spin_lock_irqsave(&qp->lock, flags);
		mad_match_choose_tid(send);
		spin_unlock_irqrestore(&qp->lock, flags);
	}
	rmpp_write_headers(send);
}

/* C98: the step edits the client's buffer once, and not on a retry. */
static noinline enum smi_verdict mad_post_route(struct mad_port *port, struct mad_send *send)
{
	struct smi_node node = smi_node_of(port->device, port->num);
	enum smi_verdict verdict;

	if (mad_is_opa_smp(port->opa, mad_send_hdr(send)))
		trace_ib_mad_handle_out_opa_smi(send->buf.mad);
	else
		trace_ib_mad_handle_out_ib_smi(send->buf.mad);
	verdict = smi_route_send(&node, mad_send_hdr(send), &send->egress_port);
	/* The hop pointer is in this field. */
	mad_send_wire_hdr(send)->class_specific = mad_send_hdr(send)->class_specific;
	return verdict;
}

/*
 * On success the send belongs to the layer, and may have completed and been
 * freed by the time this returns. @routed skips the directed-route step.
 */
int mad_post(struct mad_send *send, bool routed)
{
	struct ib_mad_agent *mad_agent = send->buf.mad_agent;
	struct mad_agent *agent = mad_agent_of(mad_agent);
	struct ib_mad_hdr *hdr = mad_send_hdr(send);
	/* C110: all but directed-route SMPs go to the QP, even those for this port. */
	enum smi_verdict verdict = SMI_WIRE;
	struct mad_qp *qp = agent->qp;
	unsigned long flags;
	int ret;

	if (unlikely(!mad_agent->send_handler || send->state != MAD_SEND_IDLE ||
		     (mad_agent->rmpp_version && !mad_class_has_rmpp(hdr->mgmt_class))))
		return -EINVAL;
	send->dest_valid = false;
	send->transmitted = false;
	send->repeated = false;
	send->stalled = false;
	send->had_error = false;
	if (unlikely(send->segments))
		mad_post_prepare_segments(qp, send);
	if (unlikely(qp->type == IB_QPT_UD))
		send->pkey_index = READ_ONCE(qp->pkey_index);

	spin_lock_irqsave(&qp->lock, flags);
	if (agent->full_tid && !send->segments)
		mad_match_choose_tid(send);
	mad_trace(post, qp, mad_send_wire_hdr(send), mad_agent->hi_tid);
	ret = likely(mad_agent_can_post(agent)) ?
	      mad_agent_check_pkey(agent, send->pkey_index) : -ENODEV;
	if (!ret && unlikely(mad_is_directed(hdr)) && !routed)
		verdict = mad_post_route(qp->port, send);
	if (!ret && verdict == SMI_WIRE)
		ret = mad_post_to_wire(qp, send);
	spin_unlock_irqrestore(&qp->lock, flags);

	switch (verdict) {
	case SMI_HERE:
		return mad_post_local(send);
	case SMI_DISCARD:
		return -EINVAL;
	default:
		return ret;
	}
}

/* As ib_post_send_mad(). */
__flatten int mad_post_chain(struct ib_mad_send_buf *send_buf,
			     struct ib_mad_send_buf **bad_send_buf)
{
	struct ib_mad_send_buf *next;
	int ret;

	for (; send_buf; send_buf = next) {
		next = send_buf->next;
		ret = mad_post(mad_send_of(send_buf), false);
		if (ret) {
			if (bad_send_buf)
				*bad_send_buf = send_buf;
			return ret;
		}
	}
	return 0;
}
