// SPDX-License-Identifier: GPL-2.0-only
/* A new device for each job, its agents, and the checks that every job must pass. */

#include <linux/module.h>
#include <rdma/ib_sa.h>

#include "bench.h"

/* The headers and a segment's stamp are all that a peer reads. */
#define SNAP_LEN	48
/* Slab caches keep some pages. One buffer lost per operation is far more. */
#define LEAK_PAGES	(SZ_2M / PAGE_SIZE)
#define RMPP_CLASS	IB_MGMT_CLASS_VENDOR_RANGE2_START

struct rig rig;

static const u8 rmpp_oui[3] = { 0x02, 0x6d, 0x61 };
static struct madsim_peer_ops peer_ops;
static long pages_before;

/* Real drivers have the verb, so a layer must offer them each MAD. */
static int leave_to_agents(void *peer, const struct madsim_mad_call *call)
{
	return IB_MAD_RESULT_SUCCESS;
}

static struct test_hca hca;

bool rig_open(const struct madsim_peer_ops *ops)
{
	static const struct test_hca_spec spec = {
		.config = { .name = "bench0", .snap_len = SNAP_LEN },
		.ops = &peer_ops,
		.sm_lid = PEER_LID,
		.unplugged = true,
	};

	pages_before = pages_in_use();
	peer_ops = *ops;
	peer_ops.process_mad = leave_to_agents;
	if (!expect(!test_hca_create(&hca, &spec), "the device could not be made"))
		return false;

	rig = (struct rig) { .dev = hca.dev, .ibdev = hca.ibdev, .qpn = 1 };
	if (expect(!madsim_plug(rig.dev), "the device could not be plugged in"))
		return true;
	test_hca_destroy(&hca);
	return false;
}

/* The job has freed all its memory by now. */
void rig_close(void)
{
	struct madsim_counts counts;

	rig_forget_peer();
	madsim_unplug(rig.dev);
	counts = madsim_get_counts(rig.dev);
	expect(!counts.dropped, "the device dropped a packet");
	expect(!counts.violations, "the device was misused");
	test_hca_destroy(&hca);
	expect(pages_in_use() - pages_before < (long)LEAK_PAGES, "memory was leaked");
}

void rig_expect_packets(u64 transmitted, u64 received)
{
	struct madsim_counts counts = madsim_get_counts(rig.dev);

	expect(counts.transmitted == transmitted, "too many or too few packets were sent");
	expect(counts.received == received, "too many or too few packets arrived");
}

bool rig_address_peer(struct ib_qp *qp)
{
	struct rdma_ah_attr attr = { .type = rdma_ah_find_type(rig.ibdev, PORT) };
	struct ib_ah *ah;

	rdma_ah_set_dlid(&attr, PEER_LID);
	rdma_ah_set_port_num(&attr, PORT);
	ah = rdma_create_ah(qp->pd, &attr, RDMA_CREATE_AH_SLEEPABLE);
	rig.ah = IS_ERR(ah) ? NULL : ah;
	rig.qpn = qp->qp_num;
	return expect(rig.ah, "the AH could not be made");
}

void rig_forget_peer(void)
{
	if (rig.ah)
		rdma_destroy_ah(rig.ah, RDMA_DESTROY_AH_SLEEPABLE);
	rig.ah = NULL;
}

/* By the stock function, unless @attr asks for more than that can give. */
struct ib_mad_agent *rig_register(struct madcore_agent_attr *attr)
{
	typeof(madcore_register_agent) *extended;
	struct ib_mad_agent *agent;

	if (attr->options || attr->num_attributes) {
		extended = symbol_get(madcore_register_agent);
		if (!expect(extended, "this MAD layer has no extensions"))
			return NULL;
		agent = extended(rig.ibdev, PORT, attr);
		symbol_put(madcore_register_agent);
	} else {
		agent = ib_register_mad_agent(rig.ibdev, PORT, attr->qp_type,
					      (struct ib_mad_reg_req *)attr->req,
					      attr->rmpp_version, attr->send_handler,
					      attr->recv_handler, NULL, 0);
	}
	return expect(!IS_ERR(agent), "an agent could not register") ? agent : NULL;
}

void rig_unregister(struct ib_mad_agent *agent)
{
	if (agent)
		ib_unregister_mad_agent(agent);
}

static void unexpected_receive(struct ib_mad_agent *agent, struct ib_mad_send_buf *request,
			       struct ib_mad_recv_wc *wc)
{
	fail("a MAD came that nobody sent");
	ib_free_recv_mad(wc);
}

struct ib_mad_agent *rig_register_rmpp(ib_mad_send_handler sent, ib_mad_recv_handler received)
{
	struct ib_mad_reg_req req = { .mgmt_class = RMPP_CLASS, .mgmt_class_version = 1 };
	struct madcore_agent_attr attr = {
		.qp_type = IB_QPT_GSI,
		.req = received ? &req : NULL,
		.rmpp_version = IB_MGMT_RMPP_VERSION,
		.send_handler = sent,
		.recv_handler = received ?: unexpected_receive,
	};

	memcpy(req.oui, rmpp_oui, sizeof(req.oui));
	__set_bit(IB_MGMT_METHOD_SEND, req.method_mask);
	return rig_register(&attr);
}

void unexpected_send(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	fail("a send completed that was never posted");
}

/* From the peer to the client. */
struct madsim_packet rig_packet(const void *mad)
{
	struct madsim_packet packet = madsim_mad_packet(PORT, PEER_LID, mad, IB_MGMT_MAD_SIZE);

	if (packet.dest_qpn)
		packet.dest_qpn = rig.qpn;
	return packet;
}

/* Have the device call the peer's sent_all(). Any context. */
void rig_wake_peer(void)
{
	madsim_set_send_mode(rig.dev, PORT, rig.qpn, MADSIM_SEND_RUN);
}

bool await(struct completion *done)
{
	return expect(wait_for_completion_timeout(done, PATIENCE), "the work came to a halt");
}

void init_header(struct ib_mad_hdr *hdr, u8 class, u8 method)
{
	*hdr = (struct ib_mad_hdr) {
		.base_version = IB_MGMT_BASE_VERSION,
		.mgmt_class = class,
		.class_version = class == IB_MGMT_CLASS_SUBN_ADM ? 2 : 1,
		.method = method,
		.attr_id = cpu_to_be16(job.path ? IB_SA_ATTR_PATH_REC : ATTRIBUTE),
	};
}

/* The headers of DATA as the sender has them, or of an ACK as the receiver has. */
void init_segment(struct segment *segment, u8 type)
{
	u8 direction = type == IB_MGMT_RMPP_TYPE_ACK ? IB_MGMT_METHOD_RESP : 0;

	init_header(&segment->hdr, RMPP_CLASS, IB_MGMT_METHOD_SEND | direction);
	segment->rmpp = (struct ib_rmpp_hdr) {
		.rmpp_version = IB_MGMT_RMPP_VERSION,
		.rmpp_type = type,
		.rmpp_rtime_flags = IB_MGMT_RMPP_FLAG_ACTIVE,
	};
	memcpy(segment->oui, rmpp_oui, sizeof(segment->oui));
}
