// SPDX-License-Identifier: GPL-2.0-only
#include <linux/prandom.h>
#include <rdma/ib_smi.h>

#include "fixture.h"

#define CLIENT_TID	0xfedcba9876543210ULL

static const struct outgoing request = { .tid = CLIENT_TID, .timeout_ms = 1000, .retries = 1 };

static struct client *open_full(struct fixture *f, u8 rmpp_version)
{
	return client_open(f, (struct madcore_agent_attr){
		.options = MADCORE_AGENT_FULL_TID, .rmpp_version = rmpp_version });
}

static u64 tid_of(const struct ib_rmpp_mad *mad)
{
	return be64_to_cpu(mad->mad_hdr.tid);
}

static void expect_answer(struct kunit *test, const struct event *event, unsigned long tag)
{
	KUNIT_ASSERT_TRUE(test, event->answer);
	KUNIT_ASSERT_EQ(test, event->tag, tag);
	KUNIT_ASSERT_EQ(test, be64_to_cpu(event->request_tid), CLIENT_TID);
	KUNIT_ASSERT_EQ(test, be64_to_cpu(event->received->recv_buf.mad->mad_hdr.tid), CLIENT_TID);
}

static void retries_keep_the_wire_tid_and_the_timeout_shows_the_clients(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = open_full(f, 0);
	struct ib_rmpp_mad *first;

	client_post(client, request);
	first = fixture_expect_sent(f);
	KUNIT_EXPECT_EQ(test, upper_32_bits(tid_of(first)), client->agent->hi_tid);
	fixture_advance(f, 1100);
	KUNIT_EXPECT_MEMEQ(test, fixture_expect_sent(f), first, sizeof(*first));
	fixture_advance(f, 1100);

	KUNIT_ASSERT_EQ(test, client_count(client), 1);
	KUNIT_EXPECT_EQ(test, client->events[0].status, IB_WC_RESP_TIMEOUT_ERR);
	KUNIT_EXPECT_EQ(test, be64_to_cpu(client->events[0].request_tid), CLIENT_TID);
}

static void a_thousand_requests_with_one_tid_each_get_their_answer(struct kunit *test)
{
	enum { COUNT = 1000 };
	struct ib_rmpp_mad **sent = kunit_kcalloc(test, COUNT, sizeof(*sent), GFP_KERNEL);
	struct fixture *f = test->priv;
	struct client *client = open_full(f, 0);
	struct outgoing out = request;
	struct rnd_state rng;
	unsigned int i, pick;

	KUNIT_ASSERT_NOT_NULL(test, sent);
	for (out.tag = 0; out.tag < COUNT; out.tag++) {
		out.attribute = out.tag;
		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, client_try_post(client, out));
	}
	fixture_settle(f);
	for (i = 0; i < COUNT; i++)
		sent[i] = fixture_expect_sent(f);

	prandom_seed_state(&rng, 3);
	for (i = 0; i < COUNT; i++) {
		pick = i + prandom_u32_state(&rng) % (COUNT - i);
		swap(sent[i], sent[pick]);
		fixture_answer(f, PEER_LID, sent[i]);
		KUNIT_ASSERT_EQ(test, client_count(client), 2 * i + 2);
		expect_answer(test, &client->events[2 * i], be16_to_cpu(sent[i]->mad_hdr.attr_id));
	}
}

static void a_late_answer_matches_nothing(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = open_full(f, 0);
	struct ib_rmpp_mad *old;

	ib_cancel_mad(client_post(client, request));
	old = fixture_expect_sent(f);
	client_post(client, request);
	fixture_answer(f, PEER_LID, old);
	KUNIT_EXPECT_EQ(test, client_count(client), 1);
	KUNIT_EXPECT_EQ(test, fixture_drops(f, UNMATCHED), 1);
}

static void the_counter_skips_pending_values_when_it_wraps(struct kunit *test)
{
	static const u32 expected[] = { 1, 2, U32_MAX, 0, 3 };
	struct fixture *f = test->priv;
	struct client *client = open_full(f, 0);
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(expected); i++) {
		if (i == 2)
			mad_agent_of(client->agent)->tids.last = U32_MAX - 1;
		client_post(client, request);
		KUNIT_EXPECT_EQ(test, tid_of(fixture_expect_sent(f)),
				(u64)client->agent->hi_tid << 32 | expected[i]);
	}
}

static const struct untouched_case {
	const char *name;
	u8 class, method;
} untouched[] = {
	{ "a response", 0, IB_MGMT_METHOD_GET_RESP },
	{ "a TrapRepress", 0, IB_MGMT_METHOD_TRAP_REPRESS },
	{ "a CM message", IB_MGMT_CLASS_CM, IB_MGMT_METHOD_SEND },
};

KUNIT_ARRAY_PARAM_DESC(untouched, untouched, name);

static void an_echoed_tid_goes_out_as_it_is(struct kunit *test)
{
	const struct untouched_case *c = test->param_value;

	client_post(open_full(test->priv, 0),
		    (struct outgoing){ .tid = CLIENT_TID, .class = c->class, .method = c->method });
	KUNIT_EXPECT_EQ(test, tid_of(fixture_expect_sent(test->priv)), CLIENT_TID);
}

static void both_halves_of_an_rmpp_exchange_share_the_wire_tid(struct kunit *test)
{
	u8 response = IB_MGMT_METHOD_GET_RESP;
	struct fixture *f = test->priv;
	struct client *client = open_full(f, 1);
	struct outgoing out = request;
	struct ib_rmpp_mad *first, mad;

	out.rmpp = true;
	out.data_len = 2 * IB_MGMT_SA_DATA;
	client_post(client, out);
	first = fixture_expect_sent(f);
	first->rmpp_hdr.rmpp_type = IB_MGMT_RMPP_TYPE_ACK;
	first->rmpp_hdr.paylen_newwin = cpu_to_be32(2);
	fixture_answer(f, PEER_LID, first);
	KUNIT_EXPECT_EQ(test, tid_of(fixture_expect_sent(f)), tid_of(first));

	mad = sa_segment(response, tid_of(first), 1, false);
	fixture_inject(f, PEER_LID, &mad);
	KUNIT_EXPECT_EQ(test, tid_of(fixture_expect_sent(f)), tid_of(first));
	mad = sa_segment(response, tid_of(first), 2, true);
	fixture_inject(f, PEER_LID, &mad);
	KUNIT_ASSERT_EQ(test, client_count(client), 2);
	expect_answer(test, &client->events[0], 0);
	KUNIT_EXPECT_TRUE(test, message_is_intact(client->events[0].received, out.data_len));
}

static void a_local_sm_is_asked_and_answers(struct kunit *test)
{
	struct ib_mad_reg_req req = { IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE, 1 };
	struct madcore_agent_attr attr = { .req = &req, .options = MADCORE_AGENT_FULL_TID };
	struct client *client = client_open(test->priv, attr), *sm;
	struct outgoing out = request;

	set_bit(IB_MGMT_METHOD_GET, req.method_mask);
	sm = client_open(test->priv, (struct madcore_agent_attr){ .req = &req });
	out.class = req.mgmt_class;
	client_post(client, out);
	KUNIT_ASSERT_EQ(test, client_count(sm), 1);
	KUNIT_EXPECT_EQ(test, client_count(client), 0);

	client_post(sm, (struct outgoing){
		.tid = be64_to_cpu(sm->events[0].received->recv_buf.mad->mad_hdr.tid),
		.class = req.mgmt_class, .method = IB_MGMT_METHOD_GET_RESP });
	KUNIT_ASSERT_EQ(test, client_count(client), 2);
	expect_answer(test, &client->events[0], 0);
	KUNIT_EXPECT_EQ(test, client_count(sm), 2);
	KUNIT_EXPECT_NULL(test, fixture_take(test->priv));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(retries_keep_the_wire_tid_and_the_timeout_shows_the_clients),
	KUNIT_CASE_SLOW(a_thousand_requests_with_one_tid_each_get_their_answer),
	KUNIT_CASE(a_late_answer_matches_nothing),
	KUNIT_CASE(the_counter_skips_pending_values_when_it_wraps),
	KUNIT_CASE_PARAM(an_echoed_tid_goes_out_as_it_is, untouched_gen_params),
	KUNIT_CASE(both_halves_of_an_rmpp_exchange_share_the_wire_tid),
	KUNIT_CASE(a_local_sm_is_asked_and_answers),
	{}
};

static struct kunit_suite suite = {
	.name = "full_tid",
	.init = fixture_init,
	.exit = fixture_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
