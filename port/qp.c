// SPDX-License-Identifier: GPL-2.0-only
/* A QP's life: init, start, close, destroy and cleanup. */
#include <linux/slab.h>

#include "port/recv_buf.h"
#include "port/repair.h"
#include "port/verbs.h"

/*
 * @qp is zeroed, and carries nothing until mad_qp_start(). After success it needs
 * mad_qp_close(), mad_qp_destroy() and mad_qp_cleanup(), in that order.
 */
int mad_qp_init(struct mad_qp *qp, struct mad_port *port, enum ib_qp_type type, u16 pkey,
		const struct mad_qp_ops *ops)
{
	int ret;

	qp->port = port;
	qp->ops = ops;
	qp->type = type;
	qp->pkey = pkey;
	qp->state = MAD_QP_NEW;
	spin_lock_init(&qp->lock);
	ratelimit_default_init(&qp->log_limit);
	INIT_LIST_HEAD(&qp->garbage);
	mad_poller_init(qp);
	mad_repair_init(qp);

	if (port->device->ops.process_mad && type != IB_QPT_UD) {
		qp->driver_output = kmalloc(port->mad_size, GFP_KERNEL);
		if (!qp->driver_output)
			return -ENOMEM;
	}
	ret = mad_rq_init(qp) ?: mad_sq_init(qp) ?: mad_verbs_create(qp);
	if (ret) {
		mad_rq_free_pool(qp);
		mad_sq_free_buffers(qp);
		mad_qp_cleanup(qp);
		return ret;
	}

	qp->qpn = type == IB_QPT_UD ? qp->ibqp->qp_num : type == IB_QPT_GSI;
	qp->handle.device = port->device;
	qp->handle.pd = port->pd;
	qp->handle.qp_num = qp->qpn;
	qp->handle.qp_type = type;
	qp->handle.port = port->num;
	return 0;
}

int mad_qp_start(struct mad_qp *qp)
{
	int ret;

	ret = mad_verbs_to_init(qp) ?: mad_verbs_to_rts(qp) ?: mad_rq_fill(qp);
	if (ret)
		return ret;

	spin_lock_irq(&qp->lock);
	WRITE_ONCE(qp->state, MAD_QP_RUNNING);
	spin_unlock_irq(&qp->lock);

	/* The poller's first run arms the CQ. */
	mad_qp_kick(qp);
	return 0;
}

/* Afterwards nothing is posted, and nothing completes. */
void mad_qp_close(struct mad_qp *qp)
{
	spin_lock_irq(&qp->lock);
	WRITE_ONCE(qp->state, MAD_QP_CLOSED);
	mad_timer_disarm(&qp->poll_timer);
	spin_unlock_irq(&qp->lock);

	mad_qp_wait_for_poller(qp);
	cancel_work_sync(&qp->repair.work);
}

/* Ends every send, and gives the device back all that the QP has of it. */
void mad_qp_destroy(struct mad_qp *qp)
{
	int ret = mad_verbs_destroy(qp);

	spin_lock_irq(&qp->lock);
	mad_sq_take_back(qp);
	qp->ops->send_resume(qp, false);
	qp->handle.pd = NULL;
	spin_unlock_irq(&qp->lock);

	if (ret) {
		mad_qp_warn(qp, "cannot be destroyed, so the hardware keeps its buffers: %pe\n",
			    ERR_PTR(ret));
		return;
	}
	mad_rq_release(qp);
	mad_rq_free_pool(qp);
	mad_sq_free_buffers(qp);
}

/* Frees what the structure points to. Nothing arms a timer any more. */
void mad_qp_cleanup(struct mad_qp *qp)
{
	mad_timers_stop(&qp->timers);
	mad_recv_free_list(&qp->garbage);
	mad_sq_cleanup(qp);
	kfree(qp->driver_output);
}
