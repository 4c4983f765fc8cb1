// SPDX-License-Identifier: GPL-2.0-only
/* The classification functions, and registering an agent. */

#include "contract.h"

static void responses(void)
{
	static const struct {
		u8 class;
		u8 method;
		u32 modifier;
		bool is_response;
	} rows[] = {
		{ PLAIN_CLASS, GET, 0, false },
		{ PLAIN_CLASS, GET_RESP, 0, true },
		{ PLAIN_CLASS, 0x80, 0, true },
		{ PLAIN_CLASS, 0x7f, 0, false },
		{ PLAIN_CLASS, IB_MGMT_METHOD_TRAP, 0, false },
		{ PLAIN_CLASS, IB_MGMT_METHOD_TRAP_REPRESS, 0, true },
		{ PLAIN_CLASS, IB_MGMT_METHOD_SEND, 1, false },
		{ IB_MGMT_CLASS_BM, IB_MGMT_METHOD_SEND, 1, true },
		{ IB_MGMT_CLASS_BM, IB_MGMT_METHOD_SEND, 0xfffffffe, false },
	}, *row;

	for_each_row(row, rows) {
		const struct ib_mad_hdr hdr = {
			.mgmt_class = row->class,
			.method = row->method,
			.attr_mod = cpu_to_be32(row->modifier),
		};

		EXPECT_EQ(!!ib_response_mad(&hdr), row->is_response);
	}
}

static void class_layouts(void)
{
	static const u8 rmpp_offsets[256] = {
		[0x03] = 56, [0x06] = 64, [0x10] = 64, [0x12] = 64, [0x30 ... 0x4f] = 40,
	};
	unsigned int class;

	for (class = 0; class < ARRAY_SIZE(rmpp_offsets); class++) {
		test_row("class %#x", class);
		EXPECT_EQ(!!ib_is_mad_class_rmpp(class), !!rmpp_offsets[class]);
		EXPECT_EQ(ib_get_mad_data_offset(class), rmpp_offsets[class] ?: 24);
	}
}

static void kernel_rmpp_agents(void)
{
	struct hca *hca = HCA();

	EXPECT(ib_mad_kernel_rmpp_agent(CLIENT(hca, .class = SA_CLASS, .rmpp = 1)->agent));
	EXPECT(!ib_mad_kernel_rmpp_agent(CLIENT(hca, .class = SA_CLASS)->agent));
	EXPECT(!ib_mad_kernel_rmpp_agent(CLIENT(hca, .class = SA_CLASS, .rmpp = 1,
						.flags = IB_MAD_USER_RMPP)->agent));
}

static void unused_send_handler(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	EXPECT(!"a completion");
}

static void unused_recv_handler(struct ib_mad_agent *agent, struct ib_mad_send_buf *buf,
				struct ib_mad_recv_wc *wc)
{
	EXPECT(!"a MAD");
	ib_free_recv_mad(wc);
}

/* For requests that the rig would put right. */
static int register_raw(struct hca *hca, enum ib_qp_type type, struct ib_mad_reg_req *request)
{
	struct ib_mad_agent *agent;

	agent = ib_register_mad_agent(hca->ibdev, 1, type, request, 0, unused_send_handler,
				      unused_recv_handler, NULL, 0);
	if (IS_ERR(agent))
		return PTR_ERR(agent);
	ib_unregister_mad_agent(agent);
	return 0;
}

static void missing_capability(void)
{
	struct hca *hca = HCA(.nr_ports = 2, .kind = { [1] = MADSIM_PORT_QP1_ONLY,
						       [2] = MADSIM_PORT_NO_MAD });

	EXPECT_EQ(REGISTER(hca, .qp0 = true), -EPROTONOSUPPORT);
	EXPECT_EQ(REGISTER(hca, .qp0 = true, .rmpp = 2), -EPROTONOSUPPORT);
	EXPECT_EQ(REGISTER(hca), 0);
	EXPECT_EQ(REGISTER(hca, .port = 2, .rmpp = 2), -EPROTONOSUPPORT);
}

static void bad_type_or_version(void)
{
	struct hca *hca = HCA();

	EXPECT_EQ(register_raw(hca, IB_QPT_GSI, NULL), 0);
	EXPECT_EQ(register_raw(hca, IB_QPT_UD, NULL), -EINVAL);
	EXPECT_EQ(register_raw(hca, IB_QPT_RC, NULL), -EINVAL);
	EXPECT_EQ(REGISTER(hca, .class = SA_CLASS, .rmpp = 2), -EINVAL);
}

static void bad_requests(void)
{
	static const struct {
		enum ib_qp_type type;
		struct ib_mad_reg_req request;
		int result;
	} rows[] = {
		{ IB_QPT_GSI, { PLAIN_CLASS, 0 }, 0 },
		{ IB_QPT_GSI, { PLAIN_CLASS, 0x82 }, 0 },
		{ IB_QPT_GSI, { PLAIN_CLASS, 0x83 }, -EINVAL },
		{ IB_QPT_GSI, { 0, 1 }, -EINVAL },
		{ IB_QPT_GSI, { 0x2f, 1 }, 0 },
		{ IB_QPT_GSI, { 0x30, 1 }, -EINVAL },
		{ IB_QPT_GSI, { 0x4f, 1 }, -EINVAL },
		{ IB_QPT_GSI, { 0x4f, 1, { 0, 0, 1 } }, 0 },
		{ IB_QPT_GSI, { 0x50, 1, { 0, 0, 1 } }, -EINVAL },
		{ IB_QPT_GSI, { LID_CLASS, 1 }, -EINVAL },
		{ IB_QPT_GSI, { DR_CLASS, 1 }, -EINVAL },
		{ IB_QPT_SMI, { LID_CLASS, 1 }, 0 },
		{ IB_QPT_SMI, { DR_CLASS, 1 }, 0 },
		{ IB_QPT_SMI, { 0x82, 1 }, -EINVAL },
		{ IB_QPT_SMI, { PLAIN_CLASS, 1 }, -EINVAL },
	}, *row;
	struct hca *hca = HCA();

	EXPECT_EQ(REGISTER(hca, .class = PLAIN_CLASS, .deaf = true), -EINVAL);
	EXPECT_EQ(REGISTER(hca, .class = PLAIN_CLASS, .rmpp = 1), -EINVAL);
	for_each_row(row, rows) {
		struct ib_mad_reg_req request = row->request;

		EXPECT_EQ(register_raw(hca, row->type, &request), row->result);
	}
}

static void without_request(void)
{
	struct hca *hca = HCA();

	EXPECT_EQ(REGISTER(hca, .mute = true), -EINVAL);
	EXPECT_EQ(REGISTER(hca, .flags = IB_MAD_USER_RMPP), -EINVAL);
	EXPECT_EQ(REGISTER(hca, .deaf = true), 0);
	EXPECT_EQ(REGISTER(hca, .rmpp = 1), 0);
}

static void unopened_port(void)
{
	/* No QP of the layer's fits in this adapter. */
	struct hca *hca = HCA(.max_qp_wr = 8);

	EXPECT_EQ(REGISTER(hca), -ENODEV);
	EXPECT_EQ(REGISTER(hca, .rmpp = 2), -EINVAL);
	EXPECT_EQ(hca_counts(hca).pds + hca_counts(hca).cqs + hca_counts(hca).qps, 0);
}

static void one_owner(void)
{
	static const struct {
		struct client_spec spec;
		int result;
	} rows[] = {
		{ { .class = PLAIN_CLASS, .methods = BIT(GET) }, 0 },
		{ { .class = PLAIN_CLASS, .methods = BIT(GET) | BIT(SET) }, -EINVAL },
		/* The failure has not claimed Set. */
		{ { .class = PLAIN_CLASS, .methods = BIT(SET) }, 0 },
		{ { .class = PLAIN_CLASS, .methods = BIT(GET), .version = 2 }, 0 },
		{ { .class = PLAIN_CLASS, .methods = BIT(GET), .port = 2 }, 0 },
		{ { .class = PLAIN_CLASS, .methods = BIT(GET), .oui = 1 }, -EINVAL },
		{ { .class = PLAIN_CLASS + 1, .methods = BIT(GET) }, 0 },
		{ { .class = VENDOR_CLASS, .methods = BIT(GET) }, 0 },
		{ { .class = VENDOR_CLASS, .methods = BIT(GET) }, -EINVAL },
		{ { .class = VENDOR_CLASS, .methods = BIT(GET), .oui = 1 }, 0 },
		{ { .class = LID_CLASS, .methods = BIT(GET) }, 0 },
		{ { .class = DR_CLASS, .methods = BIT(GET) }, 0 },
		{ { .class = DR_CLASS, .methods = BIT(GET) }, -EINVAL },
	}, *row;
	struct hca *hca = HCA(.nr_ports = 2);

	for_each_row(row, rows)
		EXPECT_EQ(PTR_ERR_OR_ZERO(client_try_new(hca, &row->spec)), row->result);
}

static void idle_method_masks(void)
{
	struct hca *hca = HCA();
	struct client *server;
	unsigned int n;

	for (n = 0; n < 10; n++)
		EXPECT_EQ(REGISTER(hca, .class = PLAIN_CLASS), 0);
	server = CLIENT(hca, .class = PLAIN_CLASS,
			.methods = BIT(GET) | BIT(IB_MGMT_METHOD_TRAP_REPRESS));
	EXPECT_EQ(REGISTER(hca, .class = PLAIN_CLASS), 0);

	inject_mad(hca, mad_new(PLAIN_CLASS, IB_MGMT_METHOD_TRAP_REPRESS, 1));
	inject_mad(hca, mad_new(PLAIN_CLASS, GET, 2));
	EXPECT_EQ(tid_of(next_received(server)->mad), 2);
}

static void agent_fields(void)
{
	struct hca *hca = HCA(.nr_ports = 2);
	struct client *client = CLIENT(hca, .port = 2, .class = SA_CLASS, .rmpp = 1,
				       .flags = IB_MAD_USER_RMPP);
	struct ib_mad_agent *agent = client->agent;

	EXPECT(agent->device == hca->ibdev);
	EXPECT(agent->context == client);
	EXPECT(agent->recv_handler && agent->send_handler);
	EXPECT_EQ(agent->qp->qp_type, IB_QPT_GSI);
	EXPECT_EQ(agent->port_num, 2);
	EXPECT_EQ(agent->rmpp_version, 1);
	EXPECT_EQ(agent->flags, IB_MAD_USER_RMPP);
	EXPECT_EQ(CLIENT(hca, .qp0 = true)->agent->qp->qp_type, IB_QPT_SMI);

	/* The adapter refuses an AH of any domain but the sending QP's. */
	EXPECT_EQ(send_status(POST(CLIENT(hca, .port = 2))), IB_WC_SUCCESS);
	EXPECT_EQ(next_packet(hca)->port, 2);
}

static void distinct_hi_tids(void)
{
	struct hca *hca = HCA();
	struct client *clients[24];
	unsigned int n, earlier;

	for (n = 0; n < ARRAY_SIZE(clients); n++) {
		clients[n] = CLIENT(hca, .qp0 = n % 2);
		EXPECT(clients[n]->hi_tid < BIT(24));
		for (earlier = 0; earlier < n; earlier++)
			EXPECT(clients[earlier]->agent->hi_tid != clients[n]->hi_tid);
	}
	for (n = 0; n < ARRAY_SIZE(clients); n++)
		EXPECT_EQ(clients[n]->agent->hi_tid, clients[n]->hi_tid);
}

static void register_during_callback(void)
{
	struct hca *hca = HCA();
	struct client *busy = SERVER(hca, PLAIN_CLASS);

	busy->hold_receives = true;
	inject_mad(hca, mad_new(PLAIN_CLASS, GET, 1));
	AWAIT(atomic_read(&busy->nr_held));
	EXPECT_EQ(REGISTER(hca, .class = PLAIN_CLASS, .methods = BIT(SET)), 0);
	EXPECT_EQ(REGISTER(hca, .class = PLAIN_CLASS, .methods = BIT(GET)), -EINVAL);
	EXPECT_EQ(atomic_read(&busy->nr_held), 1);
}

static void security_setup(void)
{
	struct hca *hca = HCA();
	struct client *first = CLIENT(hca, .qp0 = true);

	EXPECT(first->agent->smp_allowed);
	EXPECT(!CLIENT(hca)->agent->smp_allowed);

	/* Without the cleanup call, this would link to the freed agent. */
	client_unregister(first);
	EXPECT_EQ(send_status(POST(CLIENT(hca, .qp0 = true))), IB_WC_SUCCESS);
}

static void security_enforced(void)
{
	struct hca *hca = HCA(.nr_pkeys = 4);
	struct client *server = SERVER(hca, PLAIN_CLASS);
	struct madsim_packet forged = packet_for(mad_new(PLAIN_CLASS, GET, 1));

	EXPECT_EQ(send_try_post(BUILD(server, .pkey_index = 4)), -EINVAL);

	forged.forge_pkey_index = true;
	forged.pkey_index = 4;
	inject(hca, &forged);
	inject_mad(hca, mad_new(PLAIN_CLASS, GET, 2));
	EXPECT_EQ(tid_of(next_received(server)->mad), 2);
	EXPECT(wire_is_quiet(hca));
}

static void queue_sizes(void)
{
	struct hca *hca = HCA();
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;
	unsigned int qpn;

	for (qpn = 0; qpn < 2; qpn++) {
		REQUIRE(!ib_query_qp(CLIENT(hca, .qp0 = !qpn)->agent->qp, &attr, IB_QP_CAP, &init));
		/* mlx5 has that of QP1 only here. */
		EXPECT_EQ(init.cap.max_send_wr, send_queue_size);
		EXPECT_EQ(attr.cap.max_recv_wr, recv_queue_size);
	}
	EXPECT_EQ(hca_counts(hca).recvs, 2 * recv_queue_size);
}

const struct test registration_tests[] = {
	TEST_IF(NEEDS_SECURITY_HOOKS, security_setup, "C5 C6",
		"the security hooks set up and clean up each agent"),
	TEST_IF(NEEDS_SECURITY_HOOKS | NEEDS_SOFTWARE_HCA, security_enforced, "C7 C38 C87",
		"a refused P_Key index fails a post, and drops a request unanswered"),
	TEST(queue_sizes, "C8", "both QPs have the depths that the module parameters give"),
	TEST(responses, "C10", "method and attribute modifier tell a response from a request"),
	TEST(class_layouts, "C11", "each of the 256 classes has its data offset and RMPP use"),
	TEST(kernel_rmpp_agents, "C12", "kernel RMPP needs a version and no user-RMPP flag"),
	SCRIPTED_TEST(missing_capability, "C13",
		      "a QP that the port cannot have is the first error"),
	TEST(bad_type_or_version, "C14", "other QP types and RMPP versions are invalid"),
	TEST(bad_requests, "C15", "class, version, OUI and QP of a request are checked"),
	TEST(without_request, "C16", "an agent without a request needs only a send handler"),
	SCRIPTED_TEST(unopened_port, "C17",
		      "a port that failed to open gives ENODEV, and holds nothing"),
	TEST(one_owner, "C18", "overlapping claims fail whole, and all others coexist"),
	TEST(idle_method_masks, "C19", "empty masks never clash, and response bits route nothing"),
	TEST(agent_fields, "C21", "the agent describes its registration and a usable QP"),
	TEST(distinct_hi_tids, "C22 C95", "hi_tid is unique, constant and leaves the top byte 0"),
	TEST(register_during_callback, "C24", "registration returns while a handler is blocked"),
	{}
};
