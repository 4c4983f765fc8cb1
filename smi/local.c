// SPDX-License-Identifier: GPL-2.0-only
#include <rdma/ib_smi.h>

#include "mad/delivery.h"
#include "mad/wire.h"
#include "smi/local.h"
#include "smi/route.h"

/* C106, and for the length on OPA C135. */
static void smi_make_up_wc(const struct mad_port *port, const struct mad_send *send,
			   struct ib_wc *wc)
{
	struct smi_node node = smi_node_of(port->device, port->num);
	const struct ib_mad_hdr *hdr = mad_send_hdr(send);
	unsigned int length = IB_MGMT_MAD_SIZE;

	if (mad_port_mad_size(port, hdr->base_version) == OPA_MGMT_MAD_SIZE)
		length = send->buf.hdr_len + send->buf.data_len;

	*wc = (struct ib_wc){
		.qp = send->buf.mad_agent->qp,
		.status = IB_WC_SUCCESS,
		.opcode = IB_WC_RECV,
		.byte_len = sizeof(struct ib_grh) + length,
		.slid = smi_source_lid(&node, hdr) & U16_MAX,
		.pkey_index = send->pkey_index,
		.port_num = port->num,
	};
}

/* The driver sees a buffer of the port's full size, whatever the send's is. */
static struct mad_recv *smi_copy_request(const struct mad_port *port, const struct mad_send *send)
{
	struct mad_recv *in = mad_recv_alloc(port, GFP_KERNEL);

	if (in) {
		memcpy_and_pad(mad_recv_mad(in), port->mad_size, send->buf.mad,
			       mad_send_is_opa(send) ? OPA_MGMT_MAD_SIZE : IB_MGMT_MAD_SIZE, 0);
		smi_make_up_wc(port, send, &in->wc);
	}
	return in;
}

/*
 * Has the driver process @send, and may sleep. Returns what is to be delivered,
 * or NULL for nothing. That is the driver's response, with ->is_answer set, or
 * else a copy of the SMP for whichever agent owns it.
 */
struct mad_recv *smi_process_local(struct mad_port *port, const struct mad_send *send)
{
	struct mad_recv *in = smi_copy_request(port, send), *out = mad_recv_alloc(port, GFP_KERNEL);
	struct mad_recv *result = ERR_PTR(-ENOMEM);
	struct ib_device *device = port->device;
	size_t length = port->mad_size;
	u16 pkey_index = 0;

	if (!in || !out)
		goto free;

	/* C107: the result is compared exactly. */
	switch (device->ops.process_mad(device, 0, port->num, &in->wc, NULL, mad_recv_mad(in),
					mad_recv_mad(out), &length, &pkey_index)) {
	case IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY:
		out->wc = in->wc;
		mad_recv_cb(out)->is_answer = true;
		result = mad_is_response(&out->hdr) ? out : NULL;
		break;
	case IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED:
		result = NULL;
		break;
	case IB_MAD_RESULT_SUCCESS:
		result = in;
		break;
	default:
		result = ERR_PTR(-EINVAL);
	}

	/* C108: it is delivered as from the permissive LID. C135: OPA has the driver's P_Key. */
	if (!IS_ERR_OR_NULL(result)) {
		mad_recv_set_length(port, result, length);
		result->wc.byte_len = sizeof(struct ib_grh) + result->mad_wc.mad_len;
		result->wc.slid = be16_to_cpu(IB_LID_PERMISSIVE);
		if (port->opa)
			result->wc.pkey_index = pkey_index;
	}
free:
	if (in && in != result)
		mad_recv_free(in);
	if (out && out != result)
		mad_recv_free(out);
	return result;
}
