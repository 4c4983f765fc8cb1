// SPDX-License-Identifier: GPL-2.0-only
/* Each limit, set low: what happens past it, and that it is counted. */
#include "fixture.h"

static void inject_gets(struct fixture *f, u8 method, unsigned int count)
{
	struct ib_rmpp_mad get;

	while (count--) {
		get = sa_mad(method, 0, count);
		fixture_inject(f, PEER_LID, &get);
	}
}

static void inject_segment(struct fixture *f, u64 tid, u32 number, bool last)
{
	struct ib_rmpp_mad segment = sa_segment(SA_GET_TABLE, tid, number, last);

	fixture_inject(f, PEER_LID, &segment);
}

static void expect_stop(struct kunit *test, u64 tid)
{
	struct ib_rmpp_mad *mad;

	do {
		mad = fixture_expect_sent(test->priv);
	} while (mad->rmpp_hdr.rmpp_type == IB_MGMT_RMPP_TYPE_ACK);
	KUNIT_EXPECT_EQ(test, mad->rmpp_hdr.rmpp_type, IB_MGMT_RMPP_TYPE_STOP);
	KUNIT_EXPECT_EQ(test, mad->rmpp_hdr.rmpp_status, IB_MGMT_RMPP_STATUS_RESX);
	KUNIT_EXPECT_EQ(test, be64_to_cpu(mad->mad_hdr.tid), tid);
}

/* Symptom: agent_full */
static void a_blocked_handler_loses_requests_but_no_response(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *server = client_open_sa_server(f, NULL, 0);

	mad_params.values[MAD_PARAM_MAX_QUEUED_RECEIVES] = 5;
	client_post(server, (struct outgoing){ .timeout_ms = 1000 });
	reinit_completion(&server->gate);
	inject_gets(f, IB_MGMT_METHOD_GET, 1);
	while (mad_agent_undelivered(mad_agent_of(server->agent)))
		cond_resched();
	inject_gets(f, IB_MGMT_METHOD_GET, 20);
	fixture_answer(f, PEER_LID, fixture_expect_sent(f));
	complete_all(&server->gate);
	fixture_settle(f);

	KUNIT_EXPECT_EQ(test, fixture_drops(f, AGENT_FULL), 15);
	KUNIT_ASSERT_EQ(test, client_count(server), 1 + 5 + 2);
	KUNIT_EXPECT_TRUE(test, server->events[6].answer);
}

static void error_replies_leave_room_for_acks(struct kunit *test)
{
	struct fixture *f = test->priv;

	client_open_sa_server(f, NULL, 0);
	mad_params.values[MAD_PARAM_MAX_QUEUED_REPLIES] = 8;
	fixture_stall(f, true);
	inject_gets(f, IB_MGMT_METHOD_SET, 10);
	inject_segment(f, 1, 1, false);
	fixture_stall(f, false);

	KUNIT_EXPECT_EQ(test, fixture_drops(f, NO_OWNER), 10);
	KUNIT_EXPECT_EQ(test, fixture_drops(f, REPLIES_FULL), 6);
	KUNIT_EXPECT_EQ(test, fixture_discard_sent(f), 4 + 1);
}

static void an_agent_holds_only_so_many_packets(struct kunit *test)
{
	struct outgoing three = { .rmpp = true, .data_len = 3 * IB_MGMT_SA_DATA };
	struct fixture *f = test->priv;
	struct client *client = client_open_sa_server(f, NULL, 0);
	struct ib_mad_send_buf *first;

	mad_params.values[MAD_PARAM_MAX_SEND_PACKETS] = 5;
	first = client_post(client, three);
	KUNIT_EXPECT_EQ(test, PTR_ERR(client_try_post(client, three)), -ENOMEM);
	KUNIT_EXPECT_EQ(test, fixture_events(f, SEND_OVER_LIMIT), 1);
	ib_cancel_mad(first);
	fixture_settle(f);
	client_post(client, three);
}

static void a_message_has_a_largest_size(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *server = client_open_sa_server(f, NULL, 0);
	struct outgoing out = { .rmpp = true, .data_len = 1025 };
	u32 number;

	mad_params.values[MAD_PARAM_MAX_MESSAGE_KB] = 1;
	KUNIT_EXPECT_EQ(test, PTR_ERR(client_try_post(server, out)), -EINVAL);

	/* 1 KiB takes 6 segments. */
	for (number = 1; number <= 6; number++)
		inject_segment(f, 1, number, number == 6);
	KUNIT_EXPECT_EQ(test, client_count(server), 1);
	for (number = 1; number <= 7; number++)
		inject_segment(f, 2, number, number == 7);
	KUNIT_EXPECT_EQ(test, client_count(server), 1);
	expect_stop(test, 2);
	KUNIT_EXPECT_EQ(test, fixture_drops(f, RMPP_TOO_LONG), 1);
}

static const struct room_case {
	const char *name;
	unsigned int reassemblies, reassembly_kb;
} rooms[] = {
	{ "too many", 3, 1000 },
	{ "too large together", 1000, 1 },
};

KUNIT_ARRAY_PARAM_DESC(rooms, rooms, name);

static void the_stalest_reassembly_makes_room(struct kunit *test)
{
	const struct room_case *c = test->param_value;
	struct fixture *f = test->priv;
	struct client *server = client_open_sa_server(f, NULL, 0);

	mad_params.values[MAD_PARAM_MAX_REASSEMBLIES] = c->reassemblies;
	mad_params.values[MAD_PARAM_MAX_REASSEMBLY_KB] = c->reassembly_kb;
	inject_segment(f, 1, 1, false);
	inject_segment(f, 2, 1, false);
	inject_segment(f, 3, 1, false);
	inject_segment(f, 1, 2, false);
	inject_segment(f, 4, 1, false);
	expect_stop(test, 2);

	inject_segment(f, 1, 3, true);
	KUNIT_EXPECT_EQ(test, fixture_drops(f, RMPP_EVICTED), 1);
	KUNIT_ASSERT_EQ(test, client_count(server), 1);
	KUNIT_EXPECT_TRUE(test, message_is_intact(server->events[0].received, 3 * IB_MGMT_SA_DATA));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_blocked_handler_loses_requests_but_no_response),
	KUNIT_CASE(error_replies_leave_room_for_acks),
	KUNIT_CASE(an_agent_holds_only_so_many_packets),
	KUNIT_CASE(a_message_has_a_largest_size),
	KUNIT_CASE_PARAM(the_stalest_reassembly_makes_room, rooms_gen_params),
	{}
};

static struct kunit_suite suite = {
	.name = "limits",
	.init = fixture_init,
	.exit = fixture_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
