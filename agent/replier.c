// SPDX-License-Identifier: GPL-2.0-only
/*
 * MADs that the layer sends on its own: the driver's replies, error replies, redirects,
 * RMPP control packets, and SMPs that a switch forwards (C88).
 *
 * Addressing one can sleep for long on RoCE, and the poller must not. So a reply is a
 * receive buffer, which holds the completion that it answers and the MAD to send. It is
 * queued like any receive to the replier, an agent that each QP has for the purpose.
 */
#include "agent/agent.h"
#include "mad/wire.h"

/* Takes over @reply, of which @length bytes are to be sent if it is an OPA MAD. */
void mad_reply(struct mad_qp *qp, struct mad_recv *reply, unsigned int length,
	       enum mad_reply_kind kind)
{
	struct mad_agent *replier = mad_qp_services(qp)->replier;
	unsigned int limit = mad_param(MAX_QUEUED_REPLIES);
	struct mad_recv_cb *cb = mad_recv_cb(reply);

	lockdep_assert_held(&qp->lock);

	if (kind == MAD_REPLY_BEST_EFFORT)
		limit = DIV_ROUND_UP(limit, 2);
	if (mad_agent_undelivered(replier) + replier->outstanding >= limit) {
		mad_drop(qp, NULL, reply, MAD_DROP_REPLIES_FULL);
		return;
	}

	mad_recv_set_length(qp->port, reply, length);
	cb->routed = kind == MAD_REPLY_FORWARD;
	if (!cb->routed)
		cb->egress_port = rdma_cap_ib_switch(qp->port->device) ? reply->wc.port_num : 0;
	mad_deliver(replier, reply);
}

/* A transfer cannot go on without its ACK. A STOP or an ABORT only saves its sender a wait. */
void mad_reply_rmpp(struct mad_qp *qp, struct mad_recv *control)
{
	bool is_ack = mad_rmpp_hdr(&control->hdr)->rmpp_type == IB_MGMT_RMPP_TYPE_ACK;

	mad_reply(qp, control, IB_MGMT_MAD_SIZE, is_ack ? MAD_REPLY_NEEDED : MAD_REPLY_BEST_EFFORT);
}

static void mad_replier_free(struct mad_send *send)
{
	if (!IS_ERR(send->buf.ah))
		rdma_destroy_ah(send->buf.ah, RDMA_DESTROY_AH_SLEEPABLE);
	mad_send_free(send);
}

static int mad_replier_post(struct mad_agent *replier, struct mad_recv *reply)
{
	struct mad_port *port = replier->qp->port;
	int length = reply->mad_wc.mad_len;
	struct mad_send *send;
	int ret;

	send = mad_send_create(replier, reply->wc.src_qp, reply->wc.pkey_index, false,
			       IB_MGMT_MAD_HDR, length - IB_MGMT_MAD_HDR, GFP_KERNEL,
			       reply->hdr.base_version);
	if (IS_ERR(send))
		return PTR_ERR(send);

	memcpy(send->buf.mad, mad_recv_mad(reply), length);
	send->remote_qkey = reply->reply_qkey;
	send->egress_port = mad_recv_cb(reply)->egress_port;
	send->buf.ah = ib_create_ah_from_wc(port->pd, &reply->wc, &reply->grh, port->num);

	ret = PTR_ERR_OR_ZERO(send->buf.ah) ?: mad_post(send, mad_recv_cb(reply)->routed);
	if (ret)
		mad_replier_free(send);
	return ret;
}

static void mad_replier_recv_handler(struct ib_mad_agent *mad_agent,
				     struct ib_mad_send_buf *request, struct ib_mad_recv_wc *wc)
{
	struct mad_agent *replier = mad_agent_of(mad_agent);
	struct mad_recv *reply = mad_recv_of(wc);

	/* With @request, the driver has answered a reply whose route ended here. */
	if (!request && mad_replier_post(replier, reply))
		mad_stat_drop(replier->qp, replier, reply, MAD_DROP_REPLY_FAILED);
	mad_recv_free(reply);
}

static void mad_replier_send_handler(struct ib_mad_agent *mad_agent, struct ib_mad_send_wc *wc)
{
	mad_replier_free(mad_send_of(wc->send_buf));
}

const struct madcore_agent_attr mad_replier_attr = {
	.options = MADCORE_AGENT_NO_PACING,
	.send_handler = mad_replier_send_handler,
	.recv_handler = mad_replier_recv_handler,
};
