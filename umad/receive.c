// SPDX-License-Identifier: GPL-2.0-only
/* From the MAD layer to a file's queue. The MAD itself is not copied. */
#include <linux/slab.h>

#include "file.h"
#include "port.h"

/* The reader gets the route back, so that it can answer with the header it read. */
static int umad_fill_grh(struct ib_user_mad_hdr *hdr, struct ib_mad_agent *mad,
			 struct ib_mad_recv_wc *recv)
{
	struct rdma_ah_attr back;
	int ret;

	ret = ib_init_ah_attr_from_wc(mad->device, mad->port_num, recv->wc, recv->recv_buf.grh,
				      &back);
	if (ret)
		return ret;

	memcpy(hdr->gid, back.grh.dgid.raw, sizeof(hdr->gid));
	hdr->flow_label = cpu_to_be32(back.grh.flow_label);
	hdr->traffic_class = back.grh.traffic_class;
	hdr->hop_limit = back.grh.hop_limit;
	hdr->gid_index = back.grh.sgid_index;
	rdma_destroy_ah_attr(&back);
	return 0;
}

/* Fails if the sender used a GRH and there is no route back; the rest is still set. */
static int umad_fill_message(struct umad_message *message, struct ib_mad_agent *mad,
			     struct ib_mad_recv_wc *recv)
{
	struct umad_agent *agent = mad->context;
	const struct ib_wc *wc = recv->wc;

	message->recv = recv;
	message->hdr = (struct ib_user_mad_hdr){
		.id = agent - agent->file->agents,
		.qpn = cpu_to_be32(wc->src_qp),
		/* The header has no room for the rest of an Omni-Path LID. */
		.lid = cpu_to_be16((u16)wc->slid),
		.sl = wc->sl,
		.path_bits = wc->dlid_path_bits,
		.grh_present = !!(wc->wc_flags & IB_WC_GRH),
		.pkey_index = wc->pkey_index,
	};
	return message->hdr.grh_present ? umad_fill_grh(&message->hdr, mad, recv) : 0;
}

static void umad_recv_unsolicited(struct umad_file *file, struct ib_mad_agent *mad,
				  struct ib_mad_recv_wc *recv)
{
	struct umad_message *message = kmalloc(sizeof(*message), GFP_KERNEL);

	if (message) {
		message->is_outcome = false;
		if (!umad_fill_message(message, mad, recv) && umad_queue_offer(&file->queue,
									       message))
			return;
	}
	kfree(message);
	ib_free_recv_mad(recv);
	atomic64_inc(&file->port->dropped);
	umad_queue_count_drop(&file->queue);
}

/* For an SMP to the port itself, the stock layer passes the sender's buffer to anyone. */
static struct umad_send *request_answered(struct ib_mad_agent *mad,
					  struct ib_mad_send_buf *send_buf,
					  struct ib_mad_recv_wc *recv)
{
	struct umad_send *send;

	if (!send_buf || send_buf->mad_agent != mad)
		return NULL;
	send = send_buf->context[0];
	if (send->is_response || !ib_response_mad(&recv->recv_buf.mad->mad_hdr))
		return NULL;
	return send->reported ? NULL : send;
}

void umad_recv_handler(struct ib_mad_agent *mad, struct ib_mad_send_buf *send_buf,
		       struct ib_mad_recv_wc *recv)
{
	struct umad_send *request = request_answered(mad, send_buf, recv);
	struct umad_agent *agent = mad->context;

	if (!request) {
		umad_recv_unsolicited(agent->file, mad, recv);
		return;
	}
	/* Nobody answers a response, so it does without a route back. */
	umad_fill_message(&request->outcome, mad, recv);
	umad_queue_report(&agent->file->queue, request);
}
