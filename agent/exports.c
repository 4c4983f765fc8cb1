// SPDX-License-Identifier: GPL-2.0-only
/*
 * The functions of <rdma/ib_mad.h>.
 *
 * An export's CRC covers each type that its prototype reaches, and a type that
 * is incomplete here hashes differently from a complete one. This list of
 * headers gives the CRCs that the distribution's modules expect; the build
 * checks that it still does.
 */
#include <linux/dma-mapping.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/security.h>
#include <linux/slab.h>
#include <linux/trace_events.h>
#include <linux/xarray.h>
#include <rdma/ib_cache.h>

#include "agent/agent.h"
#include "mad/wire.h"
#include "stock/core_priv.h"

/**
 * ib_register_mad_agent() - start to send and receive MADs on a port
 * @device: The device.
 * @port_num: Its port; 0 on a switch.
 * @qp_type: IB_QPT_SMI for QP0 or IB_QPT_GSI for QP1.
 * @mad_reg_req: The requests to receive, or NULL for responses only. It is copied.
 * @rmpp_version: IB_MGMT_RMPP_VERSION to have the layer run RMPP, or 0.
 * @send_handler: Called once for each send that was posted.
 * @recv_handler: Called for each MAD received, which it then owns.
 * @context: Copied to the agent.
 * @registration_flags: IB_MAD_USER_RMPP to get RMPP packets one by one, or 0.
 *
 * Handlers may sleep, and may run before this returns. They may create, post,
 * cancel and free, but must not unregister their own agent.
 *
 * Context: Sleeps, but never waits for a handler.
 * Return: The agent, or an error pointer: -EPROTONOSUPPORT if the port has no
 * such QP, -EINVAL for bad arguments or a method that another agent owns,
 * -ENODEV if the port is not open, -ENOMEM, or a security module's refusal.
 */
struct ib_mad_agent *ib_register_mad_agent(struct ib_device *device, compat_port_t port_num,
					   enum ib_qp_type qp_type,
					   struct ib_mad_reg_req *mad_reg_req, u8 rmpp_version,
					   ib_mad_send_handler send_handler,
					   ib_mad_recv_handler recv_handler, void *context,
					   u32 registration_flags)
{
	const struct madcore_agent_attr attr = {
		.qp_type = qp_type,
		.req = mad_reg_req,
		.rmpp_version = rmpp_version,
		.flags = registration_flags,
		.send_handler = send_handler,
		.recv_handler = recv_handler,
		.context = context,
	};
	struct mad_agent *agent = mad_agent_register(device, port_num, &attr);

	return IS_ERR(agent) ? ERR_CAST(agent) : mad_agent_public(agent);
}
EXPORT_SYMBOL(ib_register_mad_agent);

/**
 * ib_unregister_mad_agent() - end an agent
 * @mad_agent: The agent.
 *
 * Outstanding sends are cancelled as by ib_cancel_mad(), and new posts fail. On
 * return no handler is running or will run. Received MADs stay valid.
 *
 * Context: Sleeps until every send buffer of the agent has been freed.
 */
void ib_unregister_mad_agent(struct ib_mad_agent *mad_agent)
{
	mad_agent_unregister(mad_agent_of(mad_agent));
}
EXPORT_SYMBOL(ib_unregister_mad_agent);

/**
 * ib_create_send_mad() - allocate a zeroed send buffer
 * @mad_agent: The agent that will post it.
 * @remote_qpn: The QP to send to.
 * @pkey_index: The index of the P_Key to send with.
 * @rmpp_active: Non-zero for an RMPP message. Fill in its headers, except that
 *	of RMPP, at ->mad, and its data through ib_get_rmpp_segment().
 * @hdr_len: The length of all headers, those of the class included.
 * @data_len: The length of the data.
 * @gfp_mask: For the allocations.
 * @base_version: OPA_MGMT_BASE_VERSION makes MADs of 2048 bytes on an OPA port.
 *
 * Context: Any that @gfp_mask allows.
 * Return: The buffer, or an error pointer: -EINVAL if the lengths do not fit or
 * the layer does not run RMPP for this agent, or -ENOMEM.
 */
struct ib_mad_send_buf *ib_create_send_mad(struct ib_mad_agent *mad_agent, u32 remote_qpn,
					   u16 pkey_index, int rmpp_active, int hdr_len,
					   int data_len, gfp_t gfp_mask, u8 base_version)
{
	struct mad_send *send = mad_send_create(mad_agent_of(mad_agent), remote_qpn, pkey_index,
						rmpp_active, hdr_len, data_len, gfp_mask,
						base_version);

	return IS_ERR(send) ? ERR_CAST(send) : &send->buf;
}
EXPORT_SYMBOL(ib_create_send_mad);

/**
 * ib_get_rmpp_segment() - find the data of one segment of an RMPP send
 * @send_buf: The buffer.
 * @seg_num: From 1 to ->seg_count, in any order.
 *
 * Return: ->seg_size bytes, or NULL if there is no such segment.
 */
void *ib_get_rmpp_segment(struct ib_mad_send_buf *send_buf, int seg_num)
{
	if (seg_num < 1 || seg_num > send_buf->seg_count)
		return NULL;
	return mad_send_segment(mad_send_of(send_buf), seg_num) + send_buf->hdr_len;
}
EXPORT_SYMBOL(ib_get_rmpp_segment);

/**
 * ib_free_send_mad() - free a send buffer, but not its address handle
 * @send_buf: A buffer that is not outstanding. Its send_handler may free it.
 *
 * Context: Any.
 */
void ib_free_send_mad(struct ib_mad_send_buf *send_buf)
{
	mad_send_free(mad_send_of(send_buf));
}
EXPORT_SYMBOL(ib_free_send_mad);

/**
 * ib_post_send_mad() - send
 * @send_buf: The buffer, with the MAD, ->ah, ->timeout_ms and ->retries set.
 *	More may be chained through ->next.
 * @bad_send_buf: If not NULL, set to the first buffer that was not posted.
 *
 * Each buffer that is posted gets one call of send_handler, perhaps before this
 * returns, but never from inside it. Until then, the buffer and its AH belong to
 * the layer. A full send queue is no error: the send waits its turn.
 *
 * With a timeout, the send waits for a response, and is repeated up to ->retries
 * times. To be matched, the upper half of its TID must be the agent's ->hi_tid.
 * recv_handler gets the response; then send_handler reports success.
 *
 * Context: Any, except that a directed-route SMP to the port itself sleeps.
 * Return: 0; -EINVAL for a MAD that the agent cannot send or a bad directed
 * route; -ENODEV if the agent or the device is going away; -ENOMEM; or the
 * refusal of a security module or the driver.
 */
int ib_post_send_mad(struct ib_mad_send_buf *send_buf, struct ib_mad_send_buf **bad_send_buf)
{
	return mad_post_chain(send_buf, bad_send_buf);
}
EXPORT_SYMBOL(ib_post_send_mad);

/**
 * ib_modify_mad() - change the timeout of an outstanding send, or cancel it
 * @send_buf: The buffer, or NULL.
 * @timeout_ms: The timeout of this attempt, from now, and of later ones. 0
 *	cancels: the send completes with IB_WC_WR_FLUSH_ERR. If it has not been
 *	sent yet it still leaves once, unless it is a Get or another read.
 *
 * Context: Any. Never calls a handler or waits for one.
 * Return: 0, or -EINVAL if the send is not posted or already has its outcome.
 */
#if !COMPAT_MODIFY_MAD_TAKES_AGENT
int ib_modify_mad(struct ib_mad_send_buf *send_buf, u32 timeout_ms)
{
	return send_buf ? mad_retry_modify(mad_send_of(send_buf), timeout_ms) : -EINVAL;
}
EXPORT_SYMBOL(ib_modify_mad);
#else
#undef ib_modify_mad
#undef ib_cancel_mad

int ib_modify_mad(struct ib_mad_agent *mad_agent, struct ib_mad_send_buf *send_buf, u32 timeout_ms)
{
	return send_buf ? mad_retry_modify(mad_send_of(send_buf), timeout_ms) : -EINVAL;
}
EXPORT_SYMBOL(ib_modify_mad);

void ib_cancel_mad(struct ib_mad_agent *mad_agent, struct ib_mad_send_buf *send_buf)
{
	ib_modify_mad(mad_agent, send_buf, 0);
}
EXPORT_SYMBOL(ib_cancel_mad);
#endif

/**
 * ib_free_recv_mad() - free a received message with all its segments
 * @mad_recv_wc: What recv_handler was given.
 *
 * Context: Any, even after the agent and the device have gone.
 */
void ib_free_recv_mad(struct ib_mad_recv_wc *mad_recv_wc)
{
	mad_recv_free(mad_recv_of(mad_recv_wc));
}
EXPORT_SYMBOL(ib_free_recv_mad);

/**
 * ib_response_mad() - tell responses from requests
 * @hdr: The MAD's common header.
 *
 * Return: 1 for a response method, a TrapRepress or a baseboard response, else 0.
 */
int ib_response_mad(const struct ib_mad_hdr *hdr)
{
	return mad_is_response(hdr);
}
EXPORT_SYMBOL(ib_response_mad);

/**
 * ib_is_mad_class_rmpp() - tell whether a class has an RMPP header
 * @mgmt_class: The class.
 *
 * Return: 1 or 0.
 */
int ib_is_mad_class_rmpp(u8 mgmt_class)
{
	return mad_class_has_rmpp(mgmt_class);
}
EXPORT_SYMBOL(ib_is_mad_class_rmpp);

/**
 * ib_get_mad_data_offset() - find where the data of a class starts
 * @mgmt_class: The class.
 *
 * Return: The length of the headers in an RMPP class, and 24 in any other.
 */
int ib_get_mad_data_offset(u8 mgmt_class)
{
	return mad_data_offset(mgmt_class);
}
EXPORT_SYMBOL(ib_get_mad_data_offset);

/**
 * ib_mad_kernel_rmpp_agent() - tell whether the layer runs RMPP for an agent
 * @agent: The agent.
 *
 * Return: 1 or 0.
 */
int ib_mad_kernel_rmpp_agent(const struct ib_mad_agent *agent)
{
	return mad_agent_runs_rmpp(agent);
}
EXPORT_SYMBOL(ib_mad_kernel_rmpp_agent);
