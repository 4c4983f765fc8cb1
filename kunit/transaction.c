// SPDX-License-Identifier: GPL-2.0-only
/* Deadlines and endings of plain sends, with the clock driven. */
#include "fixture.h"

#define JIFFY_MS	(MSEC_PER_SEC / HZ)
#define SEND_QUEUE	128

static struct client *open_requester(struct fixture *f)
{
	return client_open(f, (struct madcore_agent_attr){});
}

static void expect_only_completion(struct kunit *test, struct client *client,
				   enum ib_wc_status status)
{
	KUNIT_ASSERT_EQ(test, client_count(client), 1);
	KUNIT_EXPECT_NULL(test, client->events[0].received);
	KUNIT_EXPECT_EQ(test, client->events[0].status, status);
}

static const struct retry_case {
	const char *name;
	int timeout_ms, retries;
} retries[] = {
	{ "no retries", 200, 0 },
	{ "as OpenSM has it", 200, 3 },
	{ "the longest wait of the CM", 1 << 24, 1 },
};

KUNIT_ARRAY_PARAM_DESC(retries, retries, name);

static void each_attempt_gets_the_whole_timeout(struct kunit *test)
{
	const struct retry_case *c = test->param_value;
	struct outgoing out = { .timeout_ms = c->timeout_ms, .retries = c->retries };
	struct fixture *f = test->priv;
	struct client *client = open_requester(f);
	int attempt;

	client_post(client, out);
	for (attempt = 0; attempt <= c->retries; attempt++) {
		fixture_advance(f, c->timeout_ms);
		KUNIT_EXPECT_EQ(test, fixture_discard_sent(f), 1);
		KUNIT_EXPECT_EQ(test, client_count(client), 0);
		fixture_advance(f, JIFFY_MS);
	}
	KUNIT_EXPECT_EQ(test, fixture_discard_sent(f), 0);
	expect_only_completion(test, client, IB_WC_RESP_TIMEOUT_ERR);
	KUNIT_EXPECT_EQ(test, client->events[0].retries, c->retries);
	KUNIT_EXPECT_EQ(test, fixture_events(f, RETRIED), c->retries);
	KUNIT_EXPECT_EQ(test, fixture_events(f, TIMED_OUT), 1);
}

static void time_in_the_hardware_is_not_counted(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = open_requester(f);

	fixture_stall(f, true);
	client_post(client, (struct outgoing){ .timeout_ms = 100 });
	fixture_advance(f, 20000);
	fixture_stall(f, false);
	fixture_advance(f, 100);
	KUNIT_EXPECT_EQ(test, client_count(client), 0);
	fixture_advance(f, JIFFY_MS);
	expect_only_completion(test, client, IB_WC_RESP_TIMEOUT_ERR);
}

static void modify_restarts_the_wait_and_holds_for_later_attempts(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = open_requester(f);
	struct ib_mad_send_buf *buf;

	buf = client_post(client, (struct outgoing){ .timeout_ms = 100, .retries = 1 });
	fixture_advance(f, 80);
	KUNIT_ASSERT_EQ(test, ib_modify_mad(buf, 1000), 0);
	fixture_advance(f, 1000);
	KUNIT_EXPECT_EQ(test, fixture_discard_sent(f), 1);
	fixture_advance(f, JIFFY_MS);
	fixture_advance(f, 1000);
	KUNIT_EXPECT_EQ(test, fixture_discard_sent(f), 1);
	KUNIT_EXPECT_EQ(test, client_count(client), 0);
	fixture_advance(f, JIFFY_MS);
	expect_only_completion(test, client, IB_WC_RESP_TIMEOUT_ERR);
}

static void a_cancel_after_the_buffer_was_freed_is_refused(struct kunit *test)
{
	struct mad_agent *agent, *sa_client = NULL;
	struct fixture *f = test->priv;
	struct ib_mad_send_buf *buf;

	/* Of the agents on a new port, only the SA client has no role. */
	list_for_each_entry(agent, &mad_mux_of(f->gsi)->agents, link)
		if (!agent->role && !agent->claim.class)
			sa_client = agent;
	KUNIT_ASSERT_NOT_NULL(test, sa_client);
	buf = ib_create_send_mad(mad_agent_public(sa_client), 1, 0, 0, IB_MGMT_MAD_HDR, 0,
				 GFP_KERNEL, 1);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, buf);
	/* Stands for the few instructions by which the SA client can be late. */
	rcu_read_lock();
	ib_free_send_mad(buf);
	KUNIT_EXPECT_EQ(test, ib_modify_mad(buf, 0), -EINVAL);
	rcu_read_unlock();
}

static void post_many(struct kunit *test, struct client *client, unsigned int count, int timeout_ms)
{
	struct outgoing out = { .timeout_ms = timeout_ms };

	for (out.tag = 0; out.tag < count; out.tag++) {
		out.tid = out.tag;
		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, client_try_post(client, out));
	}
	fixture_settle(client->fixture);
}

static void many_requests_expire_together_once_each(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = open_requester(f);
	DECLARE_BITMAP(seen, CLIENT_EVENTS) = {};
	int i;

	post_many(test, client, CLIENT_EVENTS, 500);
	fixture_advance(f, 500 + JIFFY_MS);
	KUNIT_ASSERT_EQ(test, client_count(client), CLIENT_EVENTS);
	for (i = 0; i < CLIENT_EVENTS; i++)
		if (client->events[i].status == IB_WC_RESP_TIMEOUT_ERR)
			__set_bit(client->events[i].tag, seen);
	KUNIT_EXPECT_TRUE(test, bitmap_full(seen, CLIENT_EVENTS));
}

static void a_send_behind_a_stuck_queue_times_out_unsent(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *filler = open_requester(f), *client = open_requester(f);

	fixture_stall(f, true);
	post_many(test, filler, SEND_QUEUE, 0);
	client_post(client, (struct outgoing){ .timeout_ms = 100, .retries = 5 });
	fixture_advance(f, mad_params.values[MAD_PARAM_MAX_SEND_STALL_MS]);
	KUNIT_EXPECT_EQ(test, client_count(client), 0);
	fixture_advance(f, JIFFY_MS);
	expect_only_completion(test, client, IB_WC_RESP_TIMEOUT_ERR);
	KUNIT_EXPECT_EQ(test, fixture_events(f, SEND_STALLED), SEND_QUEUE + 1);

	fixture_stall(f, false);
	KUNIT_EXPECT_NULL(test, fixture_take(f));
}

static void a_queue_that_moves_is_not_stuck(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = open_requester(f);

	fixture_stall(f, true);
	post_many(test, client, SEND_QUEUE + 1, 0);
	fixture_advance(f, mad_params.values[MAD_PARAM_MAX_SEND_STALL_MS] - 1000);
	/* As if a packet had left, and another agent had taken its place. */
	f->gsi->sq.last_progress = f->clock;
	fixture_advance(f, mad_params.values[MAD_PARAM_MAX_SEND_STALL_MS]);
	KUNIT_EXPECT_EQ(test, client_count(client), 0);
	fixture_advance(f, JIFFY_MS);
	KUNIT_EXPECT_EQ(test, client_count(client), SEND_QUEUE + 1);
}

static void a_refused_retry_is_reported_as_a_timeout(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = open_requester(f);

	client_post(client, (struct outgoing){ .timeout_ms = 100, .retries = 5 });
	madsim_refuse_sends(f->dev, 1, 1, 1, -EIO);
	fixture_advance(f, 100 + JIFFY_MS);
	expect_only_completion(test, client, IB_WC_RESP_TIMEOUT_ERR);
}

static void a_qp_is_rebuilt_at_most_once_a_second(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = open_requester(f);

	madsim_break_qp(f->dev, 1, 1);
	fixture_settle(f);
	KUNIT_EXPECT_EQ(test, fixture_events(f, QP_REBUILT), 1);

	madsim_break_qp(f->dev, 1, 1);
	fixture_settle(f);
	client_post(client, (struct outgoing){ .timeout_ms = 5000 });
	KUNIT_EXPECT_EQ(test, fixture_events(f, QP_REBUILT), 1);
	KUNIT_EXPECT_NULL(test, fixture_take(f));

	fixture_advance(f, 1000 + JIFFY_MS);
	KUNIT_EXPECT_EQ(test, fixture_events(f, QP_REBUILT), 2);
	fixture_answer(f, PEER_LID, fixture_expect_sent(f));
	KUNIT_EXPECT_EQ(test, client_count(client), 2);
	KUNIT_EXPECT_EQ(test, client->events[1].status, IB_WC_SUCCESS);
}

static void an_agent_may_outlive_its_device(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = client_open_sa_server(f, NULL, 0);
	struct ib_rmpp_mad first = sa_segment(SA_GET_TABLE, 1, 1, false);
	struct ib_mad_send_buf *buf;

	fixture_inject(f, PEER_LID, &first);
	buf = ib_create_send_mad(client->agent, 1, 0, 0, IB_MGMT_SA_HDR, 0, GFP_KERNEL, 1);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, buf);
	*(struct ib_mad_hdr *)buf->mad = first.mad_hdr;

	madsim_unplug(f->dev);
	KUNIT_EXPECT_EQ(test, ib_post_send_mad(buf, NULL), -ENODEV);
	ib_free_send_mad(buf);
	KUNIT_EXPECT_EQ(test, PTR_ERR(client_try_open(f, (struct madcore_agent_attr){})), -ENODEV);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(each_attempt_gets_the_whole_timeout, retries_gen_params),
	KUNIT_CASE(time_in_the_hardware_is_not_counted),
	KUNIT_CASE(modify_restarts_the_wait_and_holds_for_later_attempts),
	KUNIT_CASE(a_cancel_after_the_buffer_was_freed_is_refused),
	KUNIT_CASE_SLOW(many_requests_expire_together_once_each),
	KUNIT_CASE(a_send_behind_a_stuck_queue_times_out_unsent),
	KUNIT_CASE(a_queue_that_moves_is_not_stuck),
	KUNIT_CASE(a_refused_retry_is_reported_as_a_timeout),
	KUNIT_CASE(a_qp_is_rebuilt_at_most_once_a_second),
	KUNIT_CASE(an_agent_may_outlive_its_device),
	{}
};

static struct kunit_suite suite = {
	.name = "transaction",
	.init = fixture_init,
	.exit = fixture_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
