// SPDX-License-Identifier: GPL-2.0-only
/*
 * The drivers set these rules, which are numbered as in tests/contract/rules:
 *
 * - Every send is signalled, and neither queue is overfilled (C140).
 * - Sends are never chained: mlx5 takes them one by one on QP1 (C156).
 * - A send has two SGEs, the common header and the rest: pvrdma takes no other.
 * - ib_drain_qp() posts a work request that these QPs cannot take (C154).
 * - mlx5 sends QP1's traffic through hidden QPs that ignore its state, so only destroying
 *   QP1 takes its sends back, or restarts them after an error (C155).
 * - process_mad sees each MAD first, and may sleep and post (C80).
 * - Receives complete in any order on bnxt_re, and qedr takes none before RTR.
 * - byte_len may leave out the GRH (qedr, pvrdma).
 * - irdma takes RESET for the error state, so a reset counts only once INIT has followed.
 * - A CQ is not polled after its QP has been destroyed, and not used for another (qedr).
 */
#include <linux/ratelimit.h>
#include <rdma/ib_cache.h>

#include "port/verbs.h"

static const u8 mad_quirks[] = {
	[RDMA_DRIVER_BNXT_RE] = MAD_QUIRK_BAD_RESET,
	[RDMA_DRIVER_HFI1] = MAD_QUIRK_CREATE_ONCE,
	[RDMA_DRIVER_MLX4] = MAD_QUIRK_QP0_LINK,
	[RDMA_DRIVER_MTHCA] = MAD_QUIRK_QP0_LINK,
	[RDMA_DRIVER_OCRDMA] = MAD_QUIRK_CREATE_ONCE,
	[RDMA_DRIVER_QEDR] = MAD_QUIRK_BAD_RESET | MAD_QUIRK_FULL_RING,
	[RDMA_DRIVER_QIB] = MAD_QUIRK_CREATE_ONCE,
	[RDMA_DRIVER_RXE] = MAD_QUIRK_CREATE_ONCE,
};

bool mad_qp_has_quirk(const struct mad_qp *qp, enum mad_quirk quirk)
{
	unsigned int driver = qp->port->device->ops.driver_id;

	return driver < ARRAY_SIZE(mad_quirks) && mad_quirks[driver] & quirk;
}

/* Rate limited per QP, so that one port's trouble does not hide another's. Any context. */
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

static void mad_verbs_comp_handler(struct ib_cq *cq, void *qp)
{
	mad_qp_kick(qp);
}

/* The driver may hold a lock that its post verb takes under qp->lock, so that is not taken. */
static void mad_verbs_event_handler(struct ib_event *event, void *context)
{
	struct mad_qp *qp = context;

	mad_qp_warn(qp, "%s\n", ib_event_msg(event->event));
	if (event->event == IB_EVENT_QP_FATAL)
		mad_qp_request_rebuild(qp);
}

static void mad_verbs_set(struct mad_qp *qp, struct ib_cq *cq, struct ib_qp *ibqp)
{
	spin_lock_irq(&qp->lock);
	qp->cq = cq;
	qp->ibqp = ibqp;
	qp->handle.real_qp = ibqp;
	spin_unlock_irq(&qp->lock);
}

/*
 * The CQ is polled by hand, not through ib_alloc_cq(): that poller handles
 * 65536 completions before it yields, and cannot be stopped before the QP goes.
 */
int mad_verbs_create(struct mad_qp *qp)
{
	unsigned int spare = mad_qp_has_quirk(qp, MAD_QUIRK_FULL_RING);
	struct ib_cq_init_attr cq_attr = { .cqe = mad_send_queue_size + mad_recv_queue_size };
	struct ib_qp_init_attr attr = {
		.event_handler = mad_verbs_event_handler,
		.qp_context = qp,
		.qp_type = qp->type,
		.port_num = qp->port->num,
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.cap.max_send_wr = mad_send_queue_size,
		.cap.max_recv_wr = mad_recv_queue_size,
		.cap.max_send_sge = MAD_SEND_SGES,
		.cap.max_recv_sge = 1,
	};
	struct ib_qp *ibqp;
	struct ib_cq *cq;

	/* Queues of qedr's largest size have no room for it. */
	if (max(mad_send_queue_size, mad_recv_queue_size) < SZ_4K) {
		attr.cap.max_send_wr += spare;
		attr.cap.max_recv_wr += spare;
	}
	cq = ib_create_cq(qp->port->device, mad_verbs_comp_handler, NULL, qp, &cq_attr);
	if (IS_ERR(cq))
		return PTR_ERR(cq);

	attr.send_cq = cq;
	attr.recv_cq = cq;
	ibqp = ib_create_qp(qp->port->pd, &attr);
	if (IS_ERR(ibqp)) {
		ib_destroy_cq(cq);
		return PTR_ERR(ibqp);
	}
	mad_verbs_set(qp, cq, ibqp);
	return 0;
}

/* Does nothing if there is no QP. After a failure, the hardware still has the buffers. */
int mad_verbs_destroy(struct mad_qp *qp)
{
	int ret;

	if (!qp->ibqp)
		return 0;
	ret = ib_destroy_qp(qp->ibqp);
	if (ret)
		return ret;
	ib_destroy_cq(qp->cq);
	mad_verbs_set(qp, NULL, NULL);
	return 0;
}

static int mad_verbs_modify(struct mad_qp *qp, enum ib_qp_state state, struct ib_qp_attr *attr,
			    int mask)
{
	attr->qp_state = state;
	return ib_modify_qp(qp->ibqp, attr, IB_QP_STATE | mask);
}

int mad_verbs_to_reset(struct mad_qp *qp)
{
	return mad_verbs_modify(qp, IB_QPS_RESET, &(struct ib_qp_attr){}, 0);
}

int mad_verbs_to_init(struct mad_qp *qp)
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
	return mad_verbs_modify(qp, IB_QPS_INIT, &attr, mask);
}

/*
 * From INIT. The last step takes mlx5 a command for each of 128 P_Keys, so the receives come
 * before it. Those that cannot be posted now are the caller's to post.
 */
int mad_verbs_to_rts(struct mad_qp *qp)
{
	struct ib_qp_attr attr = {};
	int ret;

	ret = mad_verbs_modify(qp, IB_QPS_RTR, &attr, 0);
	if (ret)
		return ret;
	mad_rq_fill(qp);
	return mad_verbs_modify(qp, IB_QPS_RTS, &attr, IB_QP_SQ_PSN);
}

/* After a failed send. */
int mad_verbs_restart_sq(struct mad_qp *qp)
{
	return mad_verbs_modify(qp, IB_QPS_RTS, &(struct ib_qp_attr){ .cur_qp_state = IB_QPS_SQE },
				IB_QP_CUR_STATE);
}
