// SPDX-License-Identifier: GPL-2.0-only
/* Each QP's own agent, which sends what mad_reply() queues to it. */
#include "agent/agent.h"
#include "mad/counters.h"

static void release(struct mad_send *send)
{
	if (!IS_ERR(send->buf.ah))
		rdma_destroy_ah(send->buf.ah, RDMA_DESTROY_AH_SLEEPABLE);
	mad_send_free(send);
}

static int send_reply(struct mad_agent *replier, struct mad_recv *reply)
{
	struct mad_port *port = replier->qp->port;
	int length = reply->client.mad_len;
	struct mad_send *send;
	int ret;

	send = mad_send_create(replier, reply->wc.src_qp, reply->wc.pkey_index, false,
			       IB_MGMT_MAD_HDR, length - IB_MGMT_MAD_HDR, GFP_KERNEL,
			       reply->hdr.base_version);
	if (IS_ERR(send))
		return PTR_ERR(send);

	memcpy(send->buf.mad, mad_recv_mad(reply), length);
	send->remote_qkey = reply->reply_qkey;
	send->egress_port = reply->egress_port;
	send->buf.ah = ib_create_ah_from_wc(port->pd, &reply->wc, &reply->grh, port->num);

	ret = PTR_ERR_OR_ZERO(send->buf.ah) ?: mad_post(send, reply->routed);
	if (ret)
		release(send);
	return ret;
}

static void reply_queued(struct ib_mad_agent *client, struct ib_mad_send_buf *request,
			 struct ib_mad_recv_wc *wc)
{
	struct mad_agent *replier = mad_agent_of(client);
	struct mad_recv *reply = mad_recv_of(wc);

	/* The driver may answer a reply whose route ended here. That is the end of it. */
	if (!request && send_reply(replier, reply))
		mad_count_drop_of(replier->qp, replier, reply, MAD_DROP_REPLY_FAILED);
	mad_recv_free(reply);
}

static void reply_sent(struct ib_mad_agent *client, struct ib_mad_send_wc *wc)
{
	release(mad_send_of(wc->send_buf));
}

int mad_replier_open(struct mad_qp *qp)
{
	static const struct madcore_agent_attr attr = {
		.options = MADCORE_AGENT_NO_PACING,
		.send_handler = reply_sent,
		.recv_handler = reply_queued,
	};
	struct mad_agent *replier = mad_agent_open(qp, &attr, "replier");

	if (IS_ERR(replier))
		return PTR_ERR(replier);
	qp->replier = replier;
	return 0;
}

void mad_replier_close(struct mad_qp *qp)
{
	if (qp->replier)
		mad_agent_close(qp->replier);
}
