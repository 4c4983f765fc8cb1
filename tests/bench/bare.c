// SPDX-License-Identifier: GPL-2.0-only
/*
 * The floor: a UD QP with no MAD layer. It keeps the rules of QP1, so sends are
 * posted singly and all ask for a completion. Its buffers are made once, and
 * as the device's DMA is virtual, their addresses are their DMA addresses.
 */

#include "bench.h"

#define SEND_DEPTH	128
#define RECV_DEPTH	512
#define POLL_BATCH	64

struct receive {
	struct ib_recv_wr wr;
	struct ib_sge sge;
	struct ib_grh grh;
	struct ib_mad mad;
};

static struct {
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_qp *qp;
	struct receive *receives;
	void (*receive)(const void *mad);
	struct work_struct poller;
	struct ib_wc wcs[POLL_BATCH];

	/* The poller and the job's thread take turns at sending. */
	struct ib_ud_wr send;
	struct ib_sge send_sge;
	u32 sends_posted;
	u32 sends_done;
} bare;

bool bare_can_send(void)
{
	return bare.sends_posted - READ_ONCE(bare.sends_done) < SEND_DEPTH;
}

void bare_send(const void *mad)
{
	bare.send_sge.addr = (uintptr_t)mad;
	bare.sends_posted++;
	expect(!ib_post_send(bare.qp, &bare.send.wr, NULL), "a send was refused");
}

static void post_receives(const struct ib_recv_wr *chain)
{
	expect(!chain || !ib_post_recv(bare.qp, chain, NULL), "a receive was refused");
}

static int poll_batch(void)
{
	int count = ib_poll_cq(bare.cq, POLL_BATCH, bare.wcs);
	struct ib_recv_wr *used = NULL;
	const struct ib_wc *wc;

	for (wc = bare.wcs; wc < bare.wcs + count; wc++) {
		struct receive *receive = (struct receive *)(uintptr_t)wc->wr_id;

		if (!expect(wc->status == IB_WC_SUCCESS, "a work request failed"))
			return 0;
		if (!receive) {
			WRITE_ONCE(bare.sends_done, bare.sends_done + 1);
			continue;
		}
		bare.receive(&receive->mad);
		receive->wr.next = used;
		used = &receive->wr;
	}
	post_receives(used);
	return count;
}

static void poll(struct work_struct *work)
{
	do {
		while (poll_batch() == POLL_BATCH)
			;
	} while (ib_req_notify_cq(bare.cq, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS) > 0);
}

static void interrupt(struct ib_cq *cq, void *context)
{
	queue_work(system_highpri_wq, &bare.poller);
}

static int start_qp(void)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_INIT, .port_num = PORT, .qkey = IB_QP1_QKEY };
	int ret;

	ret = ib_modify_qp(bare.qp, &attr,
			   IB_QP_STATE | IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_QKEY);
	attr.qp_state = IB_QPS_RTR;
	ret = ret ?: ib_modify_qp(bare.qp, &attr, IB_QP_STATE);
	attr.qp_state = IB_QPS_RTS;
	return ret ?: ib_modify_qp(bare.qp, &attr, IB_QP_STATE | IB_QP_SQ_PSN);
}

static bool create_qp(void)
{
	const struct ib_cq_init_attr cq_attr = { .cqe = SEND_DEPTH + RECV_DEPTH };
	struct ib_qp_init_attr qp_attr = {
		.cap = { SEND_DEPTH, RECV_DEPTH, 1, 1 },
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.qp_type = IB_QPT_UD,
	};

	bare.pd = ib_alloc_pd(rig.ibdev, 0);
	if (IS_ERR(bare.pd))
		return false;
	bare.cq = ib_create_cq(rig.ibdev, interrupt, NULL, NULL, &cq_attr);
	if (IS_ERR(bare.cq))
		return false;
	qp_attr.send_cq = bare.cq;
	qp_attr.recv_cq = bare.cq;
	bare.qp = ib_create_qp(bare.pd, &qp_attr);
	return !IS_ERR(bare.qp) && !start_qp();
}

/* bare_close() follows, whether this succeeds or not. */
bool bare_open(void (*handler)(const void *mad))
{
	struct receive *receive;

	memset(&bare, 0, sizeof(bare));
	bare.receive = handler;
	INIT_WORK(&bare.poller, poll);
	bare.receives = kvcalloc(RECV_DEPTH, sizeof(*bare.receives), GFP_KERNEL);
	if (!expect(bare.receives && create_qp(), "the bare QP could not be made") ||
	    !rig_address_peer(bare.qp))
		return false;

	for (receive = bare.receives; receive < bare.receives + RECV_DEPTH; receive++) {
		receive->sge.addr = (uintptr_t)&receive->grh;
		receive->sge.length = sizeof(receive->grh) + sizeof(receive->mad);
		receive->sge.lkey = bare.pd->local_dma_lkey;
		receive->wr.wr_id = (uintptr_t)receive;
		receive->wr.sg_list = &receive->sge;
		receive->wr.num_sge = 1;
		post_receives(&receive->wr);
	}
	bare.send_sge.length = IB_MGMT_MAD_SIZE;
	bare.send_sge.lkey = bare.pd->local_dma_lkey;
	bare.send = (struct ib_ud_wr) {
		.wr = { .sg_list = &bare.send_sge, .num_sge = 1, .opcode = IB_WR_SEND },
		.ah = rig.ah,
		.remote_qpn = 1,
		.remote_qkey = IB_QP1_QKEY,
	};
	return !ib_req_notify_cq(bare.cq, IB_CQ_NEXT_COMP);
}

void bare_close(void)
{
	settle();
	cancel_work_sync(&bare.poller);
	if (!IS_ERR_OR_NULL(bare.qp))
		ib_destroy_qp(bare.qp);
	if (!IS_ERR_OR_NULL(bare.cq))
		ib_destroy_cq(bare.cq);
	rig_forget_peer();
	if (!IS_ERR_OR_NULL(bare.pd))
		ib_dealloc_pd(bare.pd);
	kvfree(bare.receives);
}
