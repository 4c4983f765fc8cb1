// SPDX-License-Identifier: GPL-2.0-only
/* Flow control, where it meets the rest. tests/parity compares it with the stock layer's. */
#include <rdma/ib_cm.h>

#include "redirect_rig.h"

#define LIMIT		4
#define PATIENT_MS	(600 * MSEC_PER_SEC)

static int flow_init(struct kunit *test)
{
	redirect_rig_init(test);
	port_set(test->priv, MAD_PARAM_FLOW_CONTROL, MAD_ON);
	return 0;
}

/* A client with LIMIT reads of the SA outstanding, whose packets have been taken. */
static struct client *fill(struct fixture *f, int timeout_ms, int retries)
{
	struct client *client = requester(f, 0);
	unsigned int n;

	mad_agent_of(client->agent)->max_requests = LIMIT;
	for (n = 0; n < LIMIT; n++)
		ask(client, .timeout_ms = timeout_ms, .retries = retries);
	KUNIT_EXPECT_EQ(f->test, fixture_discard_sent(f), LIMIT);
	return client;
}

static struct ib_mad_send_buf *post_cm(struct client *client, __be16 attribute)
{
	return client_post(client, (struct outgoing){
		.class = IB_MGMT_CLASS_CM, .method = IB_MGMT_METHOD_SEND,
		.attribute = be16_to_cpu(attribute), .timeout_ms = PATIENT_MS });
}

static void of_those_cancelled_only_last_words_leave(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = fill(f, PATIENT_MS, 0);

	ib_cancel_mad(ask(client));
	ib_cancel_mad(post_cm(client, CM_REQ_ATTR_ID));
	fixture_settle(f);
	KUNIT_EXPECT_EQ(test, packets_sent(f), 0);
	KUNIT_EXPECT_EQ(test, client_count(client), 2);

	ib_cancel_mad(post_cm(client, CM_DREQ_ATTR_ID));
	fixture_settle(f);
	KUNIT_EXPECT_EQ(test, fixture_discard_sent(f), 1);
	KUNIT_EXPECT_EQ(test, client_count(client), 3);

	ask(client);
	ask(client, .method = IB_SA_METHOD_DELETE);
	KUNIT_EXPECT_EQ(test, packets_sent(f), 0);
	client_close(client);
	KUNIT_EXPECT_EQ(test, fixture_expect_sent(f)->mad_hdr.method, IB_SA_METHOD_DELETE);
	KUNIT_EXPECT_EQ(test, packets_sent(f), 0);
	KUNIT_EXPECT_EQ(test, fixture_events(f, FLOW_HELD), 5);
}

static void a_rep_passes_held_requests(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = fill(f, PATIENT_MS, 0);

	post_cm(client, CM_REQ_ATTR_ID);
	post_cm(client, CM_REP_ATTR_ID);
	KUNIT_EXPECT_TRUE(test, fixture_expect_sent(f)->mad_hdr.attr_id == CM_REP_ATTR_ID);
	KUNIT_EXPECT_EQ(test, packets_sent(f), 0);
}

static void a_late_answer_ends_a_held_retry(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	struct madsim_capture *first;

	port_set(f, MAD_PARAM_PACE_SA, MAD_ON);
	mad_agent_of(client->agent)->max_requests = 1;
	ask(client, .timeout_ms = 100, .retries = 1);
	first = sent_to(f, ORIGIN);
	ask(client, .timeout_ms = PATIENT_MS);
	fixture_advance(f, 100 + SLACK_MS);
	KUNIT_EXPECT_NE(test, be64_to_cpu(header_of(sent_to(f, ORIGIN))->tid),
			be64_to_cpu(header_of(first)->tid));

	reply(f, first, 0);
	EXPECT_HEARD(client, "answer done");
	KUNIT_EXPECT_EQ(test, packets_sent(f), 0);
	KUNIT_EXPECT_EQ(test, mad_agent_of(client->agent)->requests, 1);
}

static void each_gets_all_its_attempts(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client;
	unsigned int n, sent = LIMIT;

	port_set(f, MAD_PARAM_PACE_SA, MAD_ON);
	client = fill(f, 100, 2);
	for (n = 0; n < 2 * LIMIT; n++)
		ask(client, .timeout_ms = 100, .retries = 2);
	for (n = 0; n < 100; n++) {
		fixture_advance(f, 20);
		KUNIT_EXPECT_LE(test, packets_sent(f), LIMIT);
		sent += fixture_discard_sent(f);
	}
	KUNIT_EXPECT_EQ(test, sent, 3 * 3 * LIMIT);
	KUNIT_EXPECT_EQ(test, client_count(client), 3 * LIMIT);
	KUNIT_EXPECT_EQ(test, mad_agent_of(client->agent)->requests, 0);
	KUNIT_EXPECT_EQ(test, port_usage(f).outstanding, 0);
}

static void a_stall_ends_them_all_together(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	unsigned int n;

	mad_agent_of(client->agent)->max_requests = LIMIT;
	fixture_stall(f, true);
	for (n = 0; n < 20 * LIMIT; n++)
		ask(client);
	for (n = 0; n < 3 * 4; n++)
		fixture_advance(f, mad_param(MAX_SEND_STALL_MS) / 4 + SLACK_MS);
	KUNIT_EXPECT_EQ(test, client_count(client), 20 * LIMIT);
}

static void an_agent_or_a_port_can_do_without(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *unpaced = requester(f, MADCORE_AGENT_NO_PACING);
	struct client *client = fill(f, PATIENT_MS, 0);

	KUNIT_EXPECT_EQ(test, mad_agent_of(requester(f, 0)->agent)->max_requests,
			mad_recv_queue_size / 4);
	KUNIT_EXPECT_EQ(test, mad_agent_of(unpaced->agent)->max_requests, 0);
	port_set(f, MAD_PARAM_FLOW_CONTROL, MAD_OFF);
	ask(client);
	KUNIT_EXPECT_EQ(test, packets_sent(f), 1);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(of_those_cancelled_only_last_words_leave),
	KUNIT_CASE(a_rep_passes_held_requests),
	KUNIT_CASE(a_late_answer_ends_a_held_retry),
	KUNIT_CASE(each_gets_all_its_attempts),
	KUNIT_CASE(a_stall_ends_them_all_together),
	KUNIT_CASE(an_agent_or_a_port_can_do_without),
	{}
};

static struct kunit_suite suite = {
	.name = "flow_control",
	.init = flow_init,
	.exit = fixture_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
