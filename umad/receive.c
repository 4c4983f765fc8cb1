// SPDX-License-Identifier: GPL-2.0-only
/*
 * From the MAD layer to a file's queue. The layer's buffers are nobody's, so what a program
 * has yet to read is copied to memory that its cgroup pays for.
 */
#include <linux/slab.h>

#include "core_compat.h"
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

/* Each segment after the first repeats the headers, which the reader gets once. */
static void umad_copy_segments(struct umad_message *message, const struct ib_mad_recv_wc *recv)
{
	const struct ib_mad_recv_buf *segment = &recv->recv_buf;
	size_t done, piece, headers;

	message->length = recv->mad_len;
	message->first_length = min_t(size_t, recv->mad_len, recv->mad_seg_size);
	/* A copy of known size is much shorter. */
	if (likely(message->first_length == sizeof(struct ib_mad)))
		*(struct ib_mad *)message->mad = *segment->mad;
	else
		memcpy(message->mad, segment->mad, message->first_length);
	if (message->length == message->first_length)
		return;

	headers = ib_get_mad_data_offset(segment->mad->mad_hdr.mgmt_class);
	for (done = message->first_length; done < message->length; done += piece) {
		segment = list_next_entry(segment, list);
		piece = min(message->length - done, recv->mad_seg_size - headers);
		memcpy(message->mad + done, (const u8 *)segment->mad + headers, piece);
		if (need_resched())
			cond_resched();
	}
}

/* Fails if the sender used a GRH and there is no route back; the rest is still set. */
static int umad_fill_message(struct umad_message *message, struct ib_mad_agent *mad,
			     struct ib_mad_recv_wc *recv)
{
	struct umad_agent *agent = mad->context;
	const struct ib_wc *wc = recv->wc;

	umad_copy_segments(message, recv);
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

/* Frees @recv. */
static void umad_drop(struct ib_mad_agent *mad, struct ib_mad_recv_wc *recv,
		      enum madcore_umad_drop reason)
{
	struct umad_agent *agent = mad->context;

	umad_core_drop(mad, recv, reason);
	atomic64_inc(&agent->file->port->dropped);
	umad_queue_count_drop(&agent->file->queue, reason == MADCORE_UMAD_NO_MEMORY);
}

static void umad_recv_unsolicited(struct ib_mad_agent *mad, struct ib_mad_recv_wc *recv)
{
	struct umad_agent *agent = mad->context;
	struct umad_queue *queue = &agent->file->queue;
	struct umad_message *message;

	if (!umad_queue_has_room(queue)) {
		umad_drop(mad, recv, MADCORE_UMAD_QUEUE_FULL);
		return;
	}
	message = umad_queue_alloc(queue, agent->memcg, sizeof(*message) + recv->mad_len);
	if (!message) {
		umad_drop(mad, recv, MADCORE_UMAD_NO_MEMORY);
		return;
	}
	message->mad = message + 1;
	message->is_outcome = false;
	if (umad_fill_message(message, mad, recv)) {
		kvfree(message);
		umad_drop(mad, recv, MADCORE_UMAD_NO_ROUTE);
		return;
	}
	umad_queue_add(queue, message);
	ib_free_recv_mad(recv);
}

static void umad_recv_response(struct ib_mad_agent *mad, struct umad_send *request,
			       struct ib_mad_recv_wc *recv)
{
	struct umad_agent *agent = mad->context;
	struct umad_queue *queue = &agent->file->queue;
	void *room = &request->room;

	if (recv->mad_len > sizeof(request->room))
		room = umad_queue_alloc(queue, agent->memcg, recv->mad_len);
	if (!room) {
		umad_drop(mad, recv, MADCORE_UMAD_NO_MEMORY);
		umad_queue_report_timeout(queue, request);
		return;
	}
	request->outcome.mad = room;
	/* Nobody answers a response, so it does without a route back. */
	umad_fill_message(&request->outcome, mad, recv);
	umad_queue_report(queue, request);
	ib_free_recv_mad(recv);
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

	if (request)
		umad_recv_response(mad, request, recv);
	else
		umad_recv_unsolicited(mad, recv);
}
