// SPDX-License-Identifier: GPL-2.0-only
/*
 * The firmware's own management agents, which ask the peer.
 *
 * mlx5_ib's answers to PerfMgt have no MAD header and are fit only for sysfs, so the firmware
 * must be what answers that class on the wire. For a virtual function it also stands in for
 * the physical one, and answers SMPs. The rest is guessed: other SMPs go up QP0, no M_Key is
 * checked, and what the peer does not know is answered as unsupported.
 */

#include <rdma/ib_smi.h>

#include "connectx.h"
#include "peer.h"

#define MAX_WIRE_REQUESTS	256
#define IGNORE_MKEY		1

struct cx_wire_request {
	struct work_struct work;
	struct cx_card *card;
	struct madsim_packet packet;
	struct ib_mad in;
	struct ib_mad out;
};

/* Returns false if the peer has failed. Sleeps. */
bool cx_answer_mad(struct cx_card *card, u32 port, bool check_keys, const struct ib_mad *in,
		   struct ib_mad *out)
{
	const struct madsim_peer_ops *ops = card->dev.ops;
	const struct ib_wc wc = {};
	size_t size = sizeof(*out);
	u16 pkey_index = 0;
	const struct madsim_mad_call call = {
		.port = port,
		.wc = check_keys ? &wc : NULL,
		.in = in,
		.out = out,
		.out_size = &size,
		.out_pkey_index = &pkey_index,
	};
	int result = ops->process_mad ? ops->process_mad(card->dev.peer, &call) :
					IB_MAD_RESULT_SUCCESS;

	if (!(result & IB_MAD_RESULT_SUCCESS))
		return false;
	if (!(result & IB_MAD_RESULT_REPLY)) {
		*out = *in;
		out->mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
		out->mad_hdr.status = cpu_to_be16(IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB);
	}
	return true;
}

u8 cx_mad_ifc(struct cx_card *card, const struct cx_command *cmd)
{
	bool check_keys = !(MLX5_GET(mad_ifc_in, cmd->in, op_mod) & IGNORE_MKEY);
	void *out = MLX5_ADDR_OF(mad_ifc_out, cmd->out, response_mad_packet);
	void *in = MLX5_ADDR_OF(mad_ifc_in, cmd->in, mad);
	u32 port = MLX5_GET(mad_ifc_in, cmd->in, port);

	if (!madsim_port(&card->dev, port))
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	return cx_answer_mad(card, port, check_keys, in, out) ? MLX5_CMD_STAT_OK :
								MLX5_CMD_STAT_BAD_PKT_ERR;
}

static void cx_answer_on_wire(struct work_struct *work)
{
	struct cx_wire_request *request = container_of(work, struct cx_wire_request, work);
	struct ib_smp *smp = (struct ib_smp *)&request->out;
	struct cx_card *card = request->card;
	u32 port = request->packet.port;
	struct madsim_packet reply;

	if (cx_answer_mad(card, port, false, &request->in, &request->out)) {
		if (smp->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE) {
			smp->status |= IB_SMP_DIRECTION;
			smp->return_path[smp->hop_ptr % IB_SMP_MAX_PATH_HOPS] = port;
		}
		reply = madsim_reply_packet(&request->packet, &request->out, sizeof(request->out));
		mutex_lock(&card->engine_mutex);
		card->dev.ops->transmit(card->dev.peer, &reply);
		mutex_unlock(&card->engine_mutex);
	}
	atomic_dec(&card->wire_requests);
	kfree(request);
}

static bool is_for_firmware(const struct cx_card *card, const struct madsim_packet *packet)
{
	const struct ib_mad_hdr *hdr = packet->data;

	if (packet->len != sizeof(struct ib_mad) ||
	    (hdr->method != IB_MGMT_METHOD_GET && hdr->method != IB_MGMT_METHOD_SET))
		return false;
	if (!packet->dest_qpn)
		return cx_is_vf(card);
	return packet->dest_qpn == 1 && hdr->mgmt_class == IB_MGMT_CLASS_PERF_MGMT;
}

/* Returns true if the packet never reaches a QP. Busy firmware drops it. */
bool cx_firmware_takes(struct cx_card *card, const struct madsim_packet *packet)
{
	struct cx_wire_request *request = NULL;

	lockdep_assert_held(&card->dev.lock);

	if (!is_for_firmware(card, packet))
		return false;
	if (atomic_read(&card->wire_requests) < MAX_WIRE_REQUESTS)
		request = kzalloc(sizeof(*request), GFP_ATOMIC);
	if (!request)
		return true;

	atomic_inc(&card->wire_requests);
	INIT_WORK(&request->work, cx_answer_on_wire);
	request->card = card;
	request->packet = *packet;
	memcpy(&request->in, packet->data, sizeof(request->in));
	queue_work(card->firmware, &request->work);
	return true;
}
