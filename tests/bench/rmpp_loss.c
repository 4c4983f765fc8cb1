// SPDX-License-Identifier: GPL-2.0-only
/*
 * A table from the device bench0 to bench1, over a cable that loses segments and ACKs. It is
 * sent as OpenSM sends one: with no timeout. The figure is the time, idle or not, or the packets.
 */

#include <linux/delay.h>
#include <linux/prandom.h>
#include <rdma/ib_sa.h>

#include "bench.h"

#define RANDOM_SEED	1
#define RETRIES		3
#define REQUEST_MS	600000

enum { SERVER, REQUESTER, ENDS };

static struct {
	struct test_hca hcas[ENDS];
	struct ib_mad_agent *agents[ENDS];
	struct rnd_state random[ENDS];
	atomic_t packets;
	struct completion ended[ENDS];
	u64 arrived_ns;
} link;

/* The server is told of the request by other means. */
static enum ib_wc_status carry(void *unused, const struct madsim_packet *packet)
{
	const struct ib_rmpp_mad *mad = packet->data;
	unsigned int to = packet->dlid - PEER_LID;

	if (to >= ENDS || !(mad->rmpp_hdr.rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_ACTIVE))
		return IB_WC_SUCCESS;
	atomic_inc(&link.packets);
	if (to == SERVER && job.delay)
		msleep(reciprocal_scale(prandom_u32_state(&link.random[to]), job.delay));
	if (reciprocal_scale(prandom_u32_state(&link.random[to]), 100) >= job.loss)
		madsim_receive(link.hcas[to].dev, packet);
	return IB_WC_SUCCESS;
}

static void table_arrived(struct ib_mad_agent *agent, struct ib_mad_send_buf *request,
			  struct ib_mad_recv_wc *wc)
{
	if (expect(request && wc->mad_len == IB_MGMT_SA_HDR + job.size, "the wrong table came"))
		link.arrived_ns = ktime_get_ns();
	ib_free_recv_mad(wc);
}

/* A table whose last ACK is lost times out, although it has arrived. */
static void send_ended(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	rdma_destroy_ah(wc->send_buf->ah, RDMA_DESTROY_AH_SLEEPABLE);
	ib_free_send_mad(wc->send_buf);
	complete(agent->context);
}

static bool post(unsigned int from, __be64 tid)
{
	struct rdma_ah_attr to = { .type = RDMA_AH_ATTR_TYPE_IB, .port_num = PORT };
	struct ib_mad_agent *agent = link.agents[from];
	struct ib_mad_send_buf *buf;
	struct ib_mad_hdr *hdr;

	buf = ib_create_send_mad(agent, 1, 0, from == SERVER, IB_MGMT_SA_HDR,
				 from == SERVER ? job.size : IB_MGMT_SA_DATA, GFP_KERNEL,
				 IB_MGMT_BASE_VERSION);
	if (!expect(!IS_ERR(buf), "a send could not be made"))
		return false;
	hdr = buf->mad;
	init_header(hdr, IB_MGMT_CLASS_SUBN_ADM,
		    from == SERVER ? IB_SA_METHOD_GET_TABLE_RESP : IB_SA_METHOD_GET_TABLE);
	hdr->tid = tid;
	buf->timeout_ms = from == SERVER ? 0 : REQUEST_MS;
	buf->retries = from == SERVER ? RETRIES : 0;
	rdma_ah_set_dlid(&to, PEER_LID + !from);
	buf->ah = rdma_create_ah(agent->qp->pd, &to, RDMA_CREATE_AH_SLEEPABLE);
	if (!IS_ERR(buf->ah)) {
		if (!ib_post_send_mad(buf, NULL))
			return true;
		rdma_destroy_ah(buf->ah, RDMA_DESTROY_AH_SLEEPABLE);
	}
	ib_free_send_mad(buf);
	return expect(false, "a send was refused");
}

/* Returns the nanoseconds until the table has arrived, or 0. */
static u64 transfer(u32 number)
{
	__be64 tid = cpu_to_be64((u64)link.agents[REQUESTER]->hi_tid << 32 | number);
	u64 start = ktime_get_ns();

	link.arrived_ns = 0;
	if (!post(REQUESTER, tid) || !post(SERVER, tid))
		return 0;
	if (!expect(!wait_for_completion_interruptible(&link.ended[SERVER]), "interrupted"))
		return 0;
	settle();
	expect(link.arrived_ns || job.may_fail, "the table never arrived");
	return link.arrived_ns ? link.arrived_ns - start : 0;
}

static bool open_end(unsigned int end)
{
	static const struct madsim_peer_ops ops = { .transmit = carry };
	const struct test_hca_spec spec = {
		.config.name = "bench%d", .ops = &ops, .lid = PEER_LID + end,
	};
	struct ib_mad_reg_req req = {
		.mgmt_class = IB_MGMT_CLASS_SUBN_ADM, .mgmt_class_version = IB_SA_CLASS_VERSION,
	};
	struct ib_mad_agent *agent;

	__set_bit(IB_SA_METHOD_GET_TABLE, req.method_mask);
	prandom_seed_state(&link.random[end], RANDOM_SEED + end);
	init_completion(&link.ended[end]);
	if (!expect(!test_hca_create(&link.hcas[end], &spec), "the device could not be made"))
		return false;
	agent = ib_register_mad_agent(link.hcas[end].ibdev, PORT, IB_QPT_GSI, &req,
				      IB_MGMT_RMPP_VERSION, send_ended, table_arrived,
				      &link.ended[end], 0);
	link.agents[end] = IS_ERR(agent) ? NULL : agent;
	return expect(link.agents[end], "an agent could not register");
}

/* Both are unplugged before either is freed, as each sends to the other. */
void close_cable(void)
{
	unsigned int end;

	for (end = 0; end < ENDS; end++) {
		rig_unregister(link.agents[end]);
		if (link.hcas[end].dev)
			madsim_unplug(link.hcas[end].dev);
	}
	for (end = 0; end < ENDS; end++)
		test_hca_destroy(&link.hcas[end]);
	memset(&link, 0, sizeof(link));
}

/* The ports can then be given settings. */
void open_cable(void)
{
	close_cable();
	if (!open_end(SERVER) || !open_end(REQUESTER))
		close_cable();
}

void run_transfers(void)
{
	u64 ns, total_ns = 0;
	u32 n, arrived = 0;

	expect(link.agents[REQUESTER], "there is no cable");
	for (n = 0; n < job.count && !has_failed(); n++) {
		ns = transfer(n);
		total_ns += ns;
		arrived += !!ns;
	}
	report(job.packets ? atomic_read(&link.packets) : total_ns, arrived);
	close_cable();
}
