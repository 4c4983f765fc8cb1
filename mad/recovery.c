// SPDX-License-Identifier: GPL-2.0-only
/*
 * The hardware state of a QP: bringing it up, and back after a fault.
 *
 * At the first sign of a fault the QP drains: nothing more is posted, and
 * flushed packets are set aside. Once the hardware holds none, the poller
 * repairs the QP and posts them again, so their owners notice nothing. Packets
 * flushed for no reason that could be repaired fail, and so cannot loop.
 */
#include <rdma/ib_cache.h>

#include "mad/counters.h"

#define REBUILD_INTERVAL_MS	1000

static int set_state(struct mad_qp *qp, enum ib_qp_state state, struct ib_qp_attr *attr, int mask)
{
	attr->qp_state = state;
	return ib_modify_qp(qp->ibqp, attr, IB_QP_STATE | mask);
}

/* From the reset state to ready-to-send. */
int mad_qp_bring_up(struct mad_qp *qp)
{
	struct ib_qp_attr attr = { .qkey = mad_qp_qkey(qp), .port_num = qp->port->num };
	int ret, mask = IB_QP_PKEY_INDEX | IB_QP_QKEY;

	ret = ib_find_cached_pkey(qp->port->device, qp->port->num, qp->pkey, &attr.pkey_index);
	if (qp->type == IB_QPT_UD) {
		if (ret)
			return ret;
		mask |= IB_QP_PORT;
	} else if (ret) {
		attr.pkey_index = 0;
	}
	WRITE_ONCE(qp->pkey_index, attr.pkey_index);

	return set_state(qp, IB_QPS_INIT, &attr, mask) ?:
	       set_state(qp, IB_QPS_RTR, &attr, 0) ?:
	       set_state(qp, IB_QPS_RTS, &attr, IB_QP_SQ_PSN);
}

/* For the poller. @faults is 0 for a flush, which does not tell its cause. */
void mad_qp_fault(struct mad_qp *qp, unsigned int faults)
{
	lockdep_assert_held(&qp->lock);

	qp->faults |= faults;
	if (qp->state == MAD_QP_RUNNING)
		WRITE_ONCE(qp->state, MAD_QP_DRAINING);
}

void mad_qp_fatal(struct mad_qp *qp)
{
	spin_lock_irq(&qp->lock);
	mad_qp_fault(qp, MAD_FAULT_FATAL);
	spin_unlock_irq(&qp->lock);
}

/* From any context. */
void mad_qp_request_rebuild(struct mad_qp *qp)
{
	WRITE_ONCE(qp->fatal_event, true);
	mad_poller_kick(qp);
}

static void resume(struct mad_qp *qp, enum mad_qp_state state, bool repost)
{
	if (state == MAD_QP_RUNNING)
		qp->faults = 0;

	spin_lock_irq(&qp->lock);
	if (qp->state != MAD_QP_CLOSED) {
		WRITE_ONCE(qp->state, state);
		mad_send_queue_resume(qp, repost);
	}
	spin_unlock_irq(&qp->lock);
}

static int rebuild(struct mad_qp *qp)
{
	struct ib_qp_attr attr = {};
	int ret;

	ret = set_state(qp, IB_QPS_RESET, &attr, 0);
	if (ret)
		return ret;

	/* A reset may or may not leave completions behind, but it makes no new ones. */
	while (mad_poller_poll(qp))
		;
	mad_recv_queue_release(qp);
	WRITE_ONCE(qp->fatal_event, false);

	ret = mad_qp_bring_up(qp);
	if (ret)
		return ret;

	mad_count(qp, MAD_EVENT_QP_REBUILT);
	/* The next run posts the receives. */
	mad_poller_kick(qp);
	return 0;
}

static void recover_from_fatal(struct mad_qp *qp, u64 now)
{
	int ret;

	if (now < qp->next_rebuild) {
		mad_poller_kick_in(qp, jiffies_to_msecs(qp->next_rebuild - now));
		return;
	}
	qp->next_rebuild = now + msecs_to_jiffies(REBUILD_INTERVAL_MS);

	ret = rebuild(qp);
	if (ret) {
		mad_qp_warn(qp, "cannot leave the error state: %pe\n", ERR_PTR(ret));
		mad_poller_kick_in(qp, REBUILD_INTERVAL_MS);
	}
	resume(qp, ret ? MAD_QP_BROKEN : MAD_QP_RUNNING, !ret);
}

/*
 * EINVAL means that the send queue had not stopped, or that the whole QP has and
 * will show that by flushing its receives. Returns false for any other failure,
 * after which the queue would flush every send for ever.
 */
static bool restart_send_queue(struct mad_qp *qp)
{
	struct ib_qp_attr attr = { .cur_qp_state = IB_QPS_SQE };
	int ret;

	ret = set_state(qp, IB_QPS_RTS, &attr, IB_QP_CUR_STATE);
	if (ret)
		mad_qp_warn(qp, "cannot restart the send queue: %pe\n", ERR_PTR(ret));
	return !ret || ret == -EINVAL;
}

/* The poller calls this after each run for as long as the QP is not running. */
void mad_qp_recover(struct mad_qp *qp, bool cq_empty)
{
	unsigned int faults = qp->faults;
	bool drained;
	u64 now;

	spin_lock_irq(&qp->lock);
	drained = qp->state != MAD_QP_CLOSED && !qp->sq.posted;
	now = mad_timers_now(&qp->timers);
	spin_unlock_irq(&qp->lock);
	/* The cause of a flush may still be in the CQ. */
	if (!drained || (!faults && !cq_empty))
		return;

	if (faults == MAD_FAULT_SEND && !restart_send_queue(qp))
		mad_qp_fatal(qp);
	if (qp->faults & MAD_FAULT_FATAL)
		recover_from_fatal(qp, now);
	else
		resume(qp, MAD_QP_RUNNING, faults & MAD_FAULT_SEND);
}
