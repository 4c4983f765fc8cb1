// SPDX-License-Identifier: GPL-2.0-only
#include "mad/driver.h"

/* Some drivers return an errno, which has any of the result bits set. */
static enum mad_driver_verdict verdict_of(int result)
{
	if (!(result & IB_MAD_RESULT_SUCCESS))
		return MAD_DRIVER_FAILED;
	if (result & IB_MAD_RESULT_CONSUMED)
		return MAD_DRIVER_CONSUMED;
	return result & IB_MAD_RESULT_REPLY ? MAD_DRIVER_REPLIED : MAD_DRIVER_PASSED;
}

/* For the poller only, and with no lock held: the driver may sleep and may post. */
struct mad_driver_result mad_driver_offer(struct mad_qp *qp, struct mad_recv *recv)
{
	struct mad_driver_result result = { MAD_DRIVER_PASSED, recv->wc.pkey_index };
	struct mad_port *port = qp->port;
	struct ib_device *device = port->device;
	size_t length = port->mad_size;
	u16 pkey_index = 0;

	if (!device->ops.process_mad || qp->type == IB_QPT_UD)
		return result;

	/* Drivers fill in only part of a reply. */
	memset(qp->driver_output, 0, port->mad_size);
	result.verdict = verdict_of(device->ops.process_mad(device, 0, port->num, &recv->wc,
							    &recv->grh, mad_recv_mad(recv),
							    qp->driver_output, &length,
							    &pkey_index));
	if (port->opa)
		result.reply_pkey_index = pkey_index;
	if (result.verdict == MAD_DRIVER_REPLIED) {
		memcpy(mad_recv_mad(recv), qp->driver_output, port->mad_size);
		result.reply_length = length;
	}
	return result;
}
