// SPDX-License-Identifier: GPL-2.0-only
#include "mad/driver.h"
#include "mad/reply.h"

/* Some drivers return an errno, which has any of the result bits set. */
bool mad_driver_obey(struct mad_qp *qp, struct mad_recv *recv, int result, size_t length)
{
	if (!(result & IB_MAD_RESULT_SUCCESS)) {
		recv->unanswerable = true;
		return true;
	}
	if (result & IB_MAD_RESULT_CONSUMED) {
		mad_recv_free(recv);
		return false;
	}
	if (!(result & IB_MAD_RESULT_REPLY))
		return true;

	memcpy(mad_recv_mad(recv), qp->driver_output, qp->port->mad_size);
	mad_driver_set_reply_pkey(qp, recv);
	spin_lock_irq(&qp->lock);
	mad_reply(qp, recv, length, MAD_REPLY_NEEDED);
	spin_unlock_irq(&qp->lock);
	return false;
}
