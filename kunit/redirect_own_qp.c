// SPDX-License-Identifier: GPL-2.0-only
/* An agent on a UD QP of its own. */
#include "redirect_rig.h"

#define PEER_TID	0x00abcdef00000001ULL

static struct client *try_open_server(struct fixture *f, u8 class, u16 pkey)
{
	struct ib_mad_reg_req req = {
		.mgmt_class = class,
		.mgmt_class_version = SA_VERSION,
		.method_mask = { BIT(IB_MGMT_METHOD_GET) | BIT(SA_GET_TABLE) },
	};

	return client_try_open(f, (struct madcore_agent_attr){
		.req = &req, .rmpp_version = mad_class_has_rmpp(class), .pkey = pkey,
		.options = MADCORE_AGENT_OWN_QP });
}

static struct client *open_server(struct fixture *f, u8 class, u16 pkey)
{
	struct client *server = try_open_server(f, class, pkey);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(f->test, server);
	KUNIT_ASSERT_GT(f->test, server->agent->qp->qp_num, 1);
	return server;
}

static int inject_at(struct fixture *f, u32 qpn, u16 pkey, struct ib_rmpp_mad mad)
{
	struct madsim_packet packet = madsim_mad_packet(1, PEER_LID, &mad, sizeof(mad));
	int ret;

	packet.dest_qpn = qpn;
	packet.pkey = pkey;
	ret = madsim_receive(f->dev, &packet);
	fixture_settle(f);
	return ret;
}

static void inject_for(struct client *server, struct ib_rmpp_mad mad)
{
	struct fixture *f = server->fixture;

	KUNIT_ASSERT_EQ(f->test, inject_at(f, server->agent->qp->qp_num, 0xffff, mad), 0);
}

static struct ib_rmpp_mad *sent_by(struct client *server)
{
	struct madsim_capture *capture = sent_to(server->fixture, ORIGIN);

	KUNIT_EXPECT_EQ(server->fixture->test, capture->packet.src_qpn, server->agent->qp->qp_num);
	return (struct ib_rmpp_mad *)capture->data;
}

static struct ib_rmpp_mad get(void)
{
	return sa_mad(IB_MGMT_METHOD_GET, TEST_ATTRIBUTE, PEER_TID);
}

static void each_qp_has_its_own_dispatch(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *first = open_server(f, IB_MGMT_CLASS_SUBN_ADM, 0);
	struct client *second = open_server(f, IB_MGMT_CLASS_SUBN_ADM, 0);
	struct client *on_qp1 = client_open_sa_server(f, NULL, 0);

	inject_for(second, get());
	inject_for(on_qp1, get());
	inject_for(on_qp1, get());
	EXPECT_HEARD(first, "");
	EXPECT_HEARD(second, "request");
	EXPECT_HEARD(on_qp1, "request request");

	inject_for(first, sa_mad(IB_MGMT_METHOD_SET, TEST_ATTRIBUTE, PEER_TID));
	KUNIT_EXPECT_EQ(test, be16_to_cpu(sent_by(first)->mad_hdr.status), UNSUPPORTED);
}

static void neither_firmware_nor_redirection_comes_first(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *server = open_server(f, IB_MGMT_CLASS_PERF_MGMT, 0);
	const struct madcore_target target = { .qpn = server->agent->qp->qp_num };
	const struct madcore_redirection_attr attr = {
		IB_MGMT_CLASS_PERF_MGMT, SA_VERSION, .targets = &target, .num_targets = 1,
	};
	struct madcore_redirection *redirection = madcore_start_redirecting(f->device, 1, &attr);
	struct ib_rmpp_mad mad = get();

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, redirection);
	mad.mad_hdr.mgmt_class = IB_MGMT_CLASS_PERF_MGMT;
	inject_for(server, mad);
	madcore_stop_redirecting(redirection);
	EXPECT_HEARD(server, "request");
	KUNIT_EXPECT_EQ(test, packets_sent(f), 0);
}

static void rmpp_runs_in_both_directions(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *server = open_server(f, IB_MGMT_CLASS_SUBN_ADM, 0);
	struct ib_rmpp_mad ack = sa_mad(SA_GET_TABLE, TEST_ATTRIBUTE, PEER_TID);
	u32 number;

	for (number = 1; number <= 2; number++) {
		inject_for(server, sa_segment(SA_GET_TABLE, PEER_TID, number, number == 2));
		KUNIT_EXPECT_EQ(test, sent_by(server)->rmpp_hdr.rmpp_type, IB_MGMT_RMPP_TYPE_ACK);
	}
	KUNIT_ASSERT_NOT_NULL(test, server->events[0].received);
	KUNIT_EXPECT_TRUE(test, message_is_intact(server->events[0].received, 2 * IB_MGMT_SA_DATA));

	ask(server, .tid = PEER_TID, .method = IB_SA_METHOD_GET_TABLE_RESP, .segments = 2,
	    .retries = 1, .no_timeout = true);
	sent_by(server);
	fixture_advance(f, 2000 + SLACK_MS);
	for (number = 1; number <= 2; number++) {
		KUNIT_EXPECT_EQ(test, be32_to_cpu(sent_by(server)->rmpp_hdr.seg_num), number);
		ack.rmpp_hdr = control_header(IB_MGMT_RMPP_TYPE_ACK, 0, number, 2);
		inject_for(server, ack);
	}
	EXPECT_HEARD(server, "request done");
}

static void its_requests_are_retried_and_answered_there(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *server = open_server(f, IB_MGMT_CLASS_SUBN_ADM, 0);
	struct ib_rmpp_mad *request;

	ask(server, .method = IB_MGMT_METHOD_REPORT, .timeout_ms = 100, .retries = 1);
	sent_by(server);
	fixture_advance(f, 100 + SLACK_MS);
	request = sent_by(server);
	/* This comes to QP1. */
	fixture_answer(f, PEER_LID, request);
	fixture_advance(f, 100 + SLACK_MS);
	EXPECT_HEARD(server, "timeout");

	ask(server);
	reply(f, sent_to(f, ORIGIN), 0);
	EXPECT_HEARD(server, "answer done");
}

/* C157 */
static void it_has_one_p_key_wherever_that_is_in_the_table(struct kunit *test)
{
	static const u16 swapped[] = { LIMITED_PKEY, OTHER_PKEY };
	struct fixture *f = test->priv;
	struct client *server = open_server(f, IB_MGMT_CLASS_SUBN_ADM, OTHER_PKEY);
	u32 qpn = server->agent->qp->qp_num;

	KUNIT_EXPECT_EQ(test, inject_at(f, qpn, 0xffff, get()), -EACCES);
	KUNIT_EXPECT_EQ(test, inject_at(f, qpn, OTHER_PKEY, get()), 0);
	madsim_set_pkeys(f->dev, 1, 1, swapped, ARRAY_SIZE(swapped));
	port_await_events(f);
	KUNIT_EXPECT_EQ(test, inject_at(f, qpn, LIMITED_PKEY | 0x8000, get()), -EACCES);
	KUNIT_EXPECT_EQ(test, inject_at(f, qpn, OTHER_PKEY, get()), 0);
	EXPECT_HEARD(server, "request request");
}

static void the_qp_goes_with_its_agent(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct madsim_counts before = madsim_get_counts(f->dev), after;
	struct client *server = open_server(f, IB_MGMT_CLASS_SUBN_ADM, 0);
	u32 qpn = server->agent->qp->qp_num;

	inject_for(server, get());
	inject_for(server, sa_segment(SA_GET_TABLE, PEER_TID, 1, false));
	ask(server);
	client_close(server);
	EXPECT_HEARD(server, "request cancelled");
	KUNIT_EXPECT_EQ(test, inject_at(f, qpn, 0xffff, get()), -ENOENT);

	KUNIT_EXPECT_TRUE(test, IS_ERR(try_open_server(f, IB_MGMT_CLASS_SUBN_ADM, 0x8007)));
	KUNIT_EXPECT_TRUE(test, IS_ERR(try_open_server(f, IB_MGMT_CLASS_SUBN_LID_ROUTED, 0)));
	KUNIT_EXPECT_TRUE(test, IS_ERR(try_open_server(f, 0x30, 0)));
	after = madsim_get_counts(f->dev);
	KUNIT_EXPECT_EQ(test, after.qps, before.qps);
	KUNIT_EXPECT_EQ(test, after.cqs, before.cqs);
	KUNIT_EXPECT_EQ(test, after.recvs, before.recvs);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(each_qp_has_its_own_dispatch),
	KUNIT_CASE(neither_firmware_nor_redirection_comes_first),
	KUNIT_CASE(rmpp_runs_in_both_directions),
	KUNIT_CASE(its_requests_are_retried_and_answered_there),
	KUNIT_CASE(it_has_one_p_key_wherever_that_is_in_the_table),
	KUNIT_CASE(the_qp_goes_with_its_agent),
	{}
};

static struct kunit_suite suite = {
	.name = "redirect_own_qp",
	.init = redirect_rig_init,
	.exit = fixture_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
