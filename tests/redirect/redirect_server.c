// SPDX-License-Identifier: GPL-2.0-only
/*
 * The device "served0", whose port 1 is cabled to port 2 and takes that for its SM.
 * There, QP1 redirects the SA class to a server on a UD QP of its own, which has a
 * table of NodeRecords. One segment of the first table is lost.
 */
#include <linux/module.h>
#include <madcore/mad.h>
#include <madcore/redirect.h>
#include <rdma/ib_sa.h>

#include "tests/lib/hca.h"

#define SERVER_PORT		2
#define RECORDS			500
#define NODE_RECORD_SIZE	112
#define NODE_DESCRIPTION	44
#define LOST_SEGMENT		100
#define RETRIES			5

static struct test_hca hca;
static struct ib_mad_agent *server;
static struct madcore_redirection *redirection;

static void free_response(struct ib_mad_send_buf *response)
{
	if (!IS_ERR(response->ah))
		rdma_destroy_ah(response->ah, RDMA_DESTROY_AH_SLEEPABLE);
	ib_free_send_mad(response);
}

static void response_ended(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	free_response(wc->send_buf);
}

static void fill_table(struct ib_mad_send_buf *response)
{
	unsigned int number, segments = 0, offset = 0, i;
	u8 record[NODE_RECORD_SIZE] = {};
	u8 *segment = NULL;

	((struct ib_sa_mad *)response->mad)->sa_hdr.attr_offset = cpu_to_be16(sizeof(record) / 8);
	for (number = 1; number <= RECORDS; number++) {
		sprintf(record + NODE_DESCRIPTION, "node %u", number);
		for (i = 0; i < sizeof(record); i++, offset++) {
			if (offset % IB_MGMT_SA_DATA == 0)
				segment = ib_get_rmpp_segment(response, ++segments);
			segment[offset % IB_MGMT_SA_DATA] = record[i];
		}
	}
}

/* A Get is answered with zeros. */
static void respond(struct ib_mad_agent *agent, struct ib_mad_send_buf *unused,
		    struct ib_mad_recv_wc *request)
{
	struct ib_mad_hdr hdr = request->recv_buf.mad->mad_hdr;
	bool table = hdr.method == IB_SA_METHOD_GET_TABLE;
	struct ib_mad_send_buf *response;

	response = ib_create_send_mad(agent, request->wc->src_qp, request->wc->pkey_index, table,
				      IB_MGMT_SA_HDR,
				      table ? RECORDS * NODE_RECORD_SIZE : IB_MGMT_SA_DATA,
				      GFP_KERNEL, IB_MGMT_BASE_VERSION);
	if (!IS_ERR(response)) {
		hdr.method |= IB_MGMT_METHOD_RESP;
		memcpy(response->mad, &hdr, sizeof(hdr));
		if (table)
			fill_table(response);
		response->retries = RETRIES;
		response->ah = ib_create_ah_from_wc(agent->qp->pd, request->wc,
						    request->recv_buf.grh, SERVER_PORT);
		if (IS_ERR(response->ah) || ib_post_send_mad(response, NULL))
			free_response(response);
	}
	ib_free_recv_mad(request);
}

static bool is_lost_segment(void *context, const struct madsim_packet *packet)
{
	const struct ib_rmpp_mad *mad = packet->data;

	return packet->port == SERVER_PORT && mad->rmpp_hdr.seg_num == cpu_to_be32(LOST_SEGMENT);
}

static int start_serving(struct ib_device *device)
{
	static const struct ib_mad_reg_req queries = {
		.mgmt_class = IB_MGMT_CLASS_SUBN_ADM,
		.mgmt_class_version = IB_SA_CLASS_VERSION,
		.method_mask = { BIT(IB_MGMT_METHOD_GET) | BIT(IB_SA_METHOD_GET_TABLE) },
	};
	static const struct madcore_agent_attr agent = {
		.qp_type = IB_QPT_GSI,
		.req = &queries,
		.rmpp_version = IB_MGMT_RMPP_VERSION,
		.options = MADCORE_AGENT_OWN_QP,
		.send_handler = response_ended,
		.recv_handler = respond,
	};
	struct madcore_target target = {};
	const struct madcore_redirection_attr attr = {
		.mgmt_class = queries.mgmt_class,
		.class_version = queries.mgmt_class_version,
		.targets = &target,
		.num_targets = 1,
	};

	server = madcore_register_agent(device, SERVER_PORT, &agent);
	if (IS_ERR(server))
		return PTR_ERR(server);
	target.qpn = server->qp->qp_num;
	redirection = madcore_start_redirecting(device, SERVER_PORT, &attr);
	if (IS_ERR(redirection))
		ib_unregister_mad_agent(server);
	return PTR_ERR_OR_ZERO(redirection);
}

static int __init server_init(void)
{
	static const struct madsim_rule loss = { MADSIM_DROP, is_lost_segment, .count = 1 };
	static const struct test_hca_spec spec = {
		.config = { .name = "served%d", .nr_ports = 2 },
		.sm_lid = SERVER_PORT * MADSIM_PEER_LID_STEP + MADSIM_PEER_BASE_LID,
		.rule = &loss,
		.looped = true,
	};
	int ret = test_hca_create(&hca, &spec) ?: start_serving(hca.ibdev);

	if (ret)
		test_hca_destroy(&hca);
	return ret;
}
module_init(server_init);

static void __exit server_exit(void)
{
	madcore_stop_redirecting(redirection);
	ib_unregister_mad_agent(server);
	test_hca_destroy(&hca);
}
module_exit(server_exit);

MODULE_DESCRIPTION("An SA on a UD QP of its own");
MODULE_LICENSE("GPL");
