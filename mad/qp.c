// SPDX-License-Identifier: GPL-2.0-only
/* The life of a QP, from creation to removal. */
#include <linux/ratelimit.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>

#include "mad/agent.h"
#include "mad/limits.h"
#include "mad/transaction.h"

/* security.c reads agent->qp->qp_type, even when an agent leaves after its QP. */
static struct ib_qp closed_qps[] = {
	[IB_QPT_SMI] = { .qp_num = 0, .qp_type = IB_QPT_SMI },
	[IB_QPT_GSI] = { .qp_num = 1, .qp_type = IB_QPT_GSI },
	[IB_QPT_UD] = { .qp_type = IB_QPT_UD },
};

/* Rate limited per QP, so that one port's trouble does not hide another's. */
void mad_qp_warn(struct mad_qp *qp, const char *format, ...)
{
	va_list args;
	struct va_format message = { format, &args };

	if (!__ratelimit(&qp->log_limit))
		return;
	va_start(args, format);
	dev_warn(&qp->port->device->dev, "port %u QP%u: %pV", qp->port->num, qp->qpn, &message);
	va_end(args);
}

void mad_qp_read_clock(struct mad_qp *qp)
{
	lockdep_assert_held(&qp->lock);

	qp->clock_us = div_u64(local_clock(), NSEC_PER_USEC);
	qp->clock_jiffies = mad_timers_now(&qp->timers);
}

static void completion_event(struct ib_cq *cq, void *qp)
{
	mad_poller_kick(qp);
}

/* The driver may hold a lock that its post verb takes under ours, so this takes none. */
static void qp_event(struct ib_event *event, void *context)
{
	struct mad_qp *qp = context;

	mad_qp_warn(qp, "%s\n", ib_event_msg(event->event));
	if (event->event == IB_EVENT_QP_FATAL)
		mad_qp_request_rebuild(qp);
}

/*
 * The CQ is polled by hand, not through ib_alloc_cq(): that poller handles
 * 65536 completions before it yields, and cannot be stopped before the QP goes.
 */
static int create_hardware(struct mad_qp *qp)
{
	struct ib_cq_init_attr cq_attr = { .cqe = mad_send_queue_size + mad_recv_queue_size };
	struct ib_qp_init_attr attr = {
		.event_handler = qp_event,
		.qp_context = qp,
		.qp_type = qp->type,
		.port_num = qp->port->num,
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.cap.max_send_wr = mad_send_queue_size,
		.cap.max_recv_wr = mad_recv_queue_size,
		.cap.max_send_sge = 2,
		.cap.max_recv_sge = 1,
	};

	qp->cq = ib_create_cq(qp->port->device, completion_event, NULL, qp, &cq_attr);
	if (IS_ERR(qp->cq))
		return PTR_ERR(qp->cq);

	attr.send_cq = qp->cq;
	attr.recv_cq = qp->cq;
	qp->ibqp = ib_create_qp(qp->port->pd, &attr);
	if (IS_ERR(qp->ibqp)) {
		ib_destroy_cq(qp->cq);
		return PTR_ERR(qp->ibqp);
	}
	qp->qpn = qp->type == IB_QPT_UD ? qp->ibqp->qp_num : closed_qps[qp->type].qp_num;
	return 0;
}

struct mad_qp *mad_qp_create(struct mad_port *port, enum ib_qp_type type, u16 pkey,
			     mad_receive_fn receive)
{
	bool asks_driver = port->device->ops.process_mad && type != IB_QPT_UD;
	struct mad_qp *qp;
	int ret;

	qp = kvzalloc(sizeof(*qp), GFP_KERNEL);
	if (!qp)
		return ERR_PTR(-ENOMEM);

	qp->port = port;
	qp->type = type;
	qp->pkey = pkey;
	qp->receive = receive;
	qp->state = MAD_QP_NEW;
	spin_lock_init(&qp->lock);
	ratelimit_default_init(&qp->log_limit);
	INIT_LIST_HEAD(&qp->agents);
	INIT_LIST_HEAD(&qp->garbage);
	mad_timers_init(&qp->timers, &qp->lock);
	mad_dispatch_init(&qp->dispatch);
	mad_dispatch_init(&qp->offers);
	INIT_LIST_HEAD(&qp->redirections);
	mad_recv_queue_init(qp);
	mad_poller_init(qp);
	if (asks_driver)
		qp->driver_output = kmalloc(port->mad_size, GFP_KERNEL);
	qp->silence = kzalloc(sizeof(*qp->silence), GFP_KERNEL);

	ret = tid_table_init(&qp->pending, &qp->lock);
	if (!qp->silence || (asks_driver && !qp->driver_output))
		ret = -ENOMEM;
	if (!ret)
		ret = mad_send_queue_init(qp) ?: create_hardware(qp);
	if (ret) {
		mad_qp_free(qp);
		return ERR_PTR(ret);
	}
	return qp;
}

int mad_qp_start(struct mad_qp *qp)
{
	int ret;

	ret = mad_qp_bring_up(qp) ?: mad_recv_queue_fill(qp);
	if (ret)
		return ret;

	spin_lock_irq(&qp->lock);
	WRITE_ONCE(qp->state, MAD_QP_RUNNING);
	spin_unlock_irq(&qp->lock);

	/* Its first run arms the CQ. */
	mad_poller_kick(qp);
	return 0;
}

void mad_qp_stop(struct mad_qp *qp)
{
	struct ib_qp *ibqp = qp->ibqp;
	struct mad_agent *agent;

	/* No agent joins and nothing is posted from here on. */
	spin_lock_irq(&qp->lock);
	WRITE_ONCE(qp->state, MAD_QP_CLOSED);
	mad_timer_disarm(&qp->poll_timer);
	spin_unlock_irq(&qp->lock);

	mad_poller_wait(qp);

	/* The mutex keeps agents from leaving while their sends are cancelled. */
	mutex_lock(&qp->dispatch.mutex);
	spin_lock_irq(&qp->lock);
	qp->ibqp = &closed_qps[qp->type];
	list_for_each_entry(agent, &qp->agents, link) {
		mad_agent_public(agent)->qp = qp->ibqp;
		mad_txn_cancel_all(agent);
	}
	spin_unlock_irq(&qp->lock);
	mutex_unlock(&qp->dispatch.mutex);

	/*
	 * Only destroying the QP takes the buffers back for sure: mlx5 sends QP1
	 * traffic through hidden QPs that ignore its state, and ib_drain_qp()
	 * would post a work request that these QPs cannot take.
	 */
	ib_destroy_qp(ibqp);
	ib_destroy_cq(qp->cq);
	mad_send_queue_release(qp);
	mad_recv_queue_release(qp);
}

/* The memory stays for a grace period: see mad_retry_modify(). */
void mad_qp_free(struct mad_qp *qp)
{
	unsigned int class;

	for (class = 0; class < ARRAY_SIZE(qp->class_stats); class++)
		kfree(qp->class_stats[class]);
	kfree(qp->silence);
	mad_recv_free_list(&qp->garbage);
	tid_table_destroy(&qp->pending);
	mad_send_queue_free(&qp->sq);
	kfree(qp->driver_output);
	kvfree_rcu(qp, rcu);
}
