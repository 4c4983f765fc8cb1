/* SPDX-License-Identifier: GPL-2.0-only */
/* The driver's process_mad gets the first look at every MAD from the wire. */
#ifndef MADCORE_MAD_DRIVER_H
#define MADCORE_MAD_DRIVER_H

#include "mad/qp.h"
#include "mad/recv_buf.h"

bool mad_driver_obey(struct mad_qp *qp, struct mad_recv *recv, int result, size_t length);

/*
 * Returns true if @recv is still to be dispatched. For the poller only, and with no
 * lock held: the driver may sleep and may post.
 */
static __always_inline bool mad_driver_offer(struct mad_qp *qp, struct mad_recv *recv)
{
	struct mad_port *port = qp->port;
	int result;

	recv->unanswerable = false;
	recv->reply_pkey_index = 0;
	if (!qp->driver_output)
		return true;

	/* Drivers fill in only part of a reply. */
	if (likely(!port->opa))
		*(struct ib_mad *)qp->driver_output = (struct ib_mad){};
	else
		memset(qp->driver_output, 0, OPA_MGMT_MAD_SIZE);
	qp->driver_length = port->mad_size;
	result = port->device->ops.process_mad(port->device, 0, port->num, &recv->wc, &recv->grh,
					       mad_recv_mad(recv), qp->driver_output,
					       &qp->driver_length, &recv->reply_pkey_index);
	return likely(result == IB_MAD_RESULT_SUCCESS) ||
	       mad_driver_obey(qp, recv, result, qp->driver_length);
}

/* Only on OPA does the driver choose the P_Key of a reply. */
static inline void mad_driver_set_reply_pkey(const struct mad_qp *qp, struct mad_recv *reply)
{
	if (qp->port->opa && qp->driver_output)
		reply->wc.pkey_index = reply->reply_pkey_index;
}

#endif
