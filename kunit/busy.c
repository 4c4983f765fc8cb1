// SPDX-License-Identifier: GPL-2.0-only
/* A server that answers BUSY. */
#include "redirect_rig.h"

#define JIFFY_MS	(MSEC_PER_SEC / HZ)

static void it_is_retried_without_using_a_retry(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	struct madsim_capture *first, *second;

	ask(client, .class = IB_MGMT_CLASS_PERF_MGMT);
	first = sent_to(f, ORIGIN);
	reply(f, first, BUSY);
	KUNIT_EXPECT_EQ(test, packets_sent(f), 0);
	await_news(client, JIFFY_MS, 20 + SLACK_MS);
	second = sent_to(f, ORIGIN);
	KUNIT_EXPECT_MEMEQ(test, &second->data[0], &first->data[0], IB_MGMT_MAD_SIZE);
	reply(f, second, 0);
	KUNIT_EXPECT_EQ(test, client->events[1].retries, 0);
	EXPECT_HEARD(client, "answer done");
	KUNIT_EXPECT_EQ(test, fixture_events(f, BUSY), 1);
}

static void the_waits_double_up_to_a_second(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	unsigned int round, nominal, step, wait;

	ask(client, .timeout_ms = 60 * MSEC_PER_SEC);
	for (round = 0; round < 12; round++) {
		nominal = min(10 << round, 1000);
		step = max(nominal / 16, 1U);
		reply(f, sent_to(f, ORIGIN), BUSY);
		wait = await_news(client, step, min(2 * nominal, 1000U) + SLACK_MS);
		KUNIT_EXPECT_GE_MSG(test, wait, nominal / 2, "round %u", round);
	}
	reply(f, sent_to(f, ORIGIN), 0);
	EXPECT_HEARD(client, "answer done");
}

static void requests_do_not_come_back_together(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	unsigned int i, round, moments = 0;

	for (i = 0; i < 24; i++)
		ask(client, .timeout_ms = 60 * MSEC_PER_SEC);
	for (round = 0; round < 5; round++) {
		fixture_advance(f, 1000);
		for (i = 0; i < 24; i++)
			reply(f, sent_to(f, ORIGIN), BUSY);
	}
	for (i = 0; i < 24; moments++) {
		await_news(client, JIFFY_MS, 1000);
		i += fixture_discard_sent(f);
	}
	KUNIT_EXPECT_GE(test, moments, 4);
}

static void the_last_one_is_delivered_in_time(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	unsigned int left = 600, wait, count;
	struct madsim_capture *request;
	struct ib_mad mad;

	ask(client, .timeout_ms = 200, .retries = 2);
	for (count = 1; ; count++) {
		request = sent_to(f, ORIGIN);
		mad = reply_mad(request, BUSY);
		mad.mad_hdr.attr_mod = cpu_to_be32(count);
		reply_with(f, request, &mad);
		if (client_count(client))
			break;
		wait = await_news(client, JIFFY_MS, left / 2 + SLACK_MS);
		KUNIT_ASSERT_LE(test, wait, left);
		left -= wait;
	}
	KUNIT_EXPECT_LT(test, left, 50);
	KUNIT_EXPECT_LT(test, count, 20);
	KUNIT_ASSERT_NOT_NULL(test, client->events[0].received);
	KUNIT_EXPECT_MEMEQ(test, client->events[0].received->recv_buf.mad, &mad, sizeof(mad));
	EXPECT_HEARD(client, "busy done");
}

static void after_silence_it_is_delivered_while_a_tool_listens(struct kunit *test)
{
	const u64 tid = 0xfedcba9876543210;
	struct fixture *f = test->priv;
	struct client *client = requester(f, MADCORE_AGENT_FULL_TID);

	ask(client, .tid = tid, .timeout_ms = 1000);
	reply(f, sent_to(f, ORIGIN), BUSY);
	fixture_advance(f, 100);
	sent_to(f, ORIGIN);
	fixture_advance(f, 775 - SLACK_MS);
	EXPECT_HEARD(client, "");
	fixture_advance(f, 3 * SLACK_MS);
	KUNIT_ASSERT_NOT_NULL(test, client->events[0].received);
	KUNIT_EXPECT_EQ(test, be64_to_cpu(client->events[0].received->recv_buf.mad->mad_hdr.tid),
			tid);
	EXPECT_HEARD(client, "busy done");
}

static void it_ends_after_30_s_without_a_timeout(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	unsigned int elapsed = 0;

	ask(client, .timeout_ms = -1);
	for (;;) {
		if (packets_sent(f))
			reply(f, sent_to(f, ORIGIN), BUSY);
		if (client_count(client))
			break;
		elapsed += await_news(client, 250, 2000);
		KUNIT_ASSERT_LE(test, elapsed, 30500);
	}
	KUNIT_EXPECT_GE(test, elapsed, 29500);
	EXPECT_HEARD(client, "busy done");
}

/* BUSY said that the first was not executed. Nothing says that of the second. */
static void a_set_that_meets_silence_next_times_out(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);

	ask(client, .method = IB_MGMT_METHOD_SET);
	reply(f, sent_to(f, ORIGIN), BUSY);
	fixture_advance(f, 50);
	sent_to(f, ORIGIN);
	fixture_advance(f, 1000 + SLACK_MS);
	EXPECT_HEARD(client, "timeout");
	KUNIT_EXPECT_EQ(test, packets_sent(f), 0);
}

static void an_answer_is_taken_during_the_wait(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	struct madsim_capture *request;

	ask(client);
	request = sent_to(f, ORIGIN);
	reply(f, request, BUSY);
	reply(f, request, BUSY);
	reply(f, request, 0);
	fixture_advance(f, 2000);
	EXPECT_HEARD(client, "answer done");
	KUNIT_EXPECT_EQ(test, packets_sent(f), 0);
}

static void a_waiting_request_can_be_cancelled(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	struct ib_mad_send_buf *buf = ask(client);

	reply(f, sent_to(f, ORIGIN), BUSY);
	ib_cancel_mad(buf);
	ask(client);
	reply(f, sent_to(f, ORIGIN), BUSY);
	client_close(client);
	fixture_advance(f, 2000);
	EXPECT_HEARD(client, "cancelled cancelled");
	KUNIT_EXPECT_EQ(test, packets_sent(f), 0);
}

static void a_waiting_request_can_be_given_more_time(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	struct ib_mad_send_buf *buf = ask(client, .timeout_ms = 200);

	reply(f, sent_to(f, ORIGIN), BUSY);
	KUNIT_EXPECT_EQ(test, ib_modify_mad(buf, 5000), 0);
	fixture_advance(f, 100);
	fixture_advance(f, 4000);
	reply(f, sent_to(f, ORIGIN), 0);
	EXPECT_HEARD(client, "answer done");
}

static void a_busy_target_is_not_a_silent_one(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	unsigned int elapsed = 0;

	ask(client);
	redirect(f, sent_to(f, ORIGIN), TARGET);
	reply(f, sent_to(f, TARGET), 0);
	EXPECT_HEARD(client, "answer done");

	ask(client, .timeout_ms = 1000);
	reply(f, sent_to(f, TARGET), BUSY);
	redirect(f, sent_to(f, ORIGIN), TARGET);
	while (elapsed < 400) {
		reply(f, sent_to(f, TARGET), BUSY);
		elapsed += await_news(client, 20, 1000);
	}
	reply(f, sent_to(f, TARGET), 0);
	EXPECT_HEARD(client, "answer done");
	KUNIT_EXPECT_EQ(test, port_cache(f)->index.count, 1);
}

static void a_redirect_may_follow(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	struct madsim_capture *request;

	ask(client);
	request = sent_to(f, ORIGIN);
	reply(f, request, BUSY);
	redirect(f, request, TARGET);
	fixture_advance(f, 100);
	reply(f, sent_to(f, TARGET), 0);
	EXPECT_HEARD(client, "answer done");
	KUNIT_EXPECT_EQ(test, packets_sent(f), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(it_is_retried_without_using_a_retry),
	KUNIT_CASE(the_waits_double_up_to_a_second),
	KUNIT_CASE(requests_do_not_come_back_together),
	KUNIT_CASE(the_last_one_is_delivered_in_time),
	KUNIT_CASE(after_silence_it_is_delivered_while_a_tool_listens),
	KUNIT_CASE(it_ends_after_30_s_without_a_timeout),
	KUNIT_CASE(a_set_that_meets_silence_next_times_out),
	KUNIT_CASE(an_answer_is_taken_during_the_wait),
	KUNIT_CASE(a_waiting_request_can_be_cancelled),
	KUNIT_CASE(a_waiting_request_can_be_given_more_time),
	KUNIT_CASE(a_busy_target_is_not_a_silent_one),
	KUNIT_CASE(a_redirect_may_follow),
	{}
};

static struct kunit_suite suite = {
	.name = "redirect_busy",
	.init = redirect_rig_init,
	.exit = fixture_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
