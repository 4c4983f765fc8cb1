// SPDX-License-Identifier: GPL-2.0-only
/* The window of queries to the SA. tests/parity has what comes of it under load. */
#include "redirect_rig.h"

#define FIRST_WINDOW	64
#define SMALL_WINDOW	8
#define NEW_SM_LID	2
#define PATIENT_MS	(60 * MSEC_PER_SEC)

static int pacing_init(struct kunit *test)
{
	redirect_rig_init(test);
	port_set(test->priv, MAD_PARAM_PACE_SA, MAD_ON);
	return 0;
}

static struct client *flood(struct fixture *f, u32 options, unsigned int count)
{
	struct client *client = requester(f, options);

	while (count--)
		ask(client, .lid = SM_LID, .timeout_ms = PATIENT_MS);
	return client;
}

/* A client with a full window of SMALL_WINDOW, and @held more. */
static struct client *fill(struct fixture *f, unsigned int held)
{
	port_set(f, MAD_PARAM_MAX_SA_WINDOW, SMALL_WINDOW);
	return flood(f, 0, SMALL_WINDOW + held);
}

static void serve(struct fixture *f, unsigned int count, u16 status)
{
	while (count--)
		reply(f, sent_to(f, SUBNET_MANAGER), status);
}

static bool is_from(struct madsim_capture *capture, struct client *client)
{
	return upper_32_bits(be64_to_cpu(header_of(capture)->tid)) == client->agent->hi_tid;
}

static void expect_idle(struct fixture *f)
{
	KUNIT_EXPECT_EQ(f->test, port_usage(f).outstanding, 0);
	KUNIT_EXPECT_EQ(f->test, port_usage(f).waiting, 0);
}

static void the_window_is_never_exceeded_and_all_are_answered(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = fill(f, 20);
	struct madsim_capture *request;
	u64 last_tid = 0;

	KUNIT_EXPECT_EQ(test, port_usage(f).outstanding, SMALL_WINDOW);
	KUNIT_EXPECT_EQ(test, port_usage(f).waiting, 20);
	KUNIT_EXPECT_EQ(test, fixture_events(f, PACED), 20);

	while (packets_sent(f)) {
		KUNIT_ASSERT_LE(test, packets_sent(f), SMALL_WINDOW);
		request = sent_to(f, SUBNET_MANAGER);
		KUNIT_EXPECT_GT(test, be64_to_cpu(header_of(request)->tid), last_tid);
		last_tid = be64_to_cpu(header_of(request)->tid);
		reply(f, request, 0);
	}
	KUNIT_EXPECT_EQ(test, client_count(client), 2 * (SMALL_WINDOW + 20));
	expect_idle(f);
}

static void it_grows_with_each_answer_while_queries_wait(struct kunit *test)
{
	struct fixture *f = test->priv;

	flood(f, 0, FIRST_WINDOW + 8);
	KUNIT_EXPECT_EQ(test, packets_sent(f), FIRST_WINDOW);
	serve(f, 10, 0);
	KUNIT_EXPECT_EQ(test, port_usage(f).waiting, 0);
	KUNIT_EXPECT_EQ(test, port_usage(f).window, FIRST_WINDOW + 4);
}

/* Returns the eleventh of 30 queries, which the answer to the twelfth has skipped. */
static struct madsim_capture *skip_one(struct fixture *f, unsigned int delay_ms)
{
	struct madsim_capture *skipped;

	flood(f, 0, 30);
	serve(f, 10, 0);
	skipped = sent_to(f, SUBNET_MANAGER);
	fixture_advance(f, delay_ms);
	serve(f, 1, 0);
	return skipped;
}

static void a_loss_without_delay_is_no_overload(struct kunit *test)
{
	struct fixture *f = test->priv;

	skip_one(f, 0);
	KUNIT_EXPECT_EQ(test, fixture_events(f, SA_WINDOW_CUT), 0);
	KUNIT_EXPECT_GT(test, port_usage(f).window, 30);
	KUNIT_EXPECT_EQ(test, port_usage(f).outstanding, 30 - 12);
}

static void a_loss_with_delay_is_one_until_the_answer_turns_up(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct madsim_capture *skipped = skip_one(f, 100);

	KUNIT_EXPECT_EQ(test, fixture_events(f, SA_WINDOW_CUT), 1);
	KUNIT_EXPECT_EQ(test, port_usage(f).window, 10);
	reply(f, skipped, 0);
	KUNIT_EXPECT_EQ(test, port_usage(f).window, FIRST_WINDOW);
}

static void a_timeout_is_no_overload(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	unsigned int i;

	ask(client, .lid = SM_LID, .timeout_ms = 100, .retries = 3);
	for (i = 0; i < 4; i++) {
		fixture_advance(f, 100 - SLACK_MS);
		KUNIT_EXPECT_EQ(test, fixture_discard_sent(f), 1);
		fixture_advance(f, 2 * SLACK_MS);
	}
	EXPECT_HEARD(client, "timeout");
	KUNIT_EXPECT_EQ(test, port_usage(f).window, FIRST_WINDOW);
}

static void busy_halves_it_once_per_round(struct kunit *test)
{
	struct fixture *f = test->priv;

	flood(f, 0, 20);
	serve(f, 20, BUSY);
	KUNIT_EXPECT_EQ(test, port_usage(f).window, FIRST_WINDOW / 2);
	fixture_advance(f, 50);
	serve(f, 20, BUSY);
	KUNIT_EXPECT_EQ(test, port_usage(f).window, FIRST_WINDOW / 4);
	KUNIT_EXPECT_EQ(test, fixture_events(f, SA_WINDOW_CUT), 2);
}

static void ignored_queries_do_not_hold_up_later_ones(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = fill(f, 30);
	struct madsim_capture *request;
	unsigned int i;

	fixture_discard_sent(f);
	for (i = 0; i < 5; i++)
		ask(client, .lid = SM_LID, .method = SA_GET_TABLE);
	fixture_advance(f, 1);
	KUNIT_EXPECT_EQ(test, packets_sent(f), 2);
	while ((request = fixture_take(f)))
		if (header_of(request)->method == SA_GET_TABLE)
			reply(f, request, 0);
	KUNIT_EXPECT_EQ(test, client_count(client), 2 * 5);
}

static void an_agent_with_nothing_in_flight_does_not_wait(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *quiet;

	fill(f, 10);
	fixture_discard_sent(f);
	quiet = flood(f, 0, 2);
	KUNIT_EXPECT_TRUE(test, is_from(sent_to(f, SUBNET_MANAGER), quiet));
	KUNIT_EXPECT_EQ(test, packets_sent(f), 0);
}

static void agents_take_turns(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *clients[3];
	unsigned int i;

	port_set(f, MAD_PARAM_MAX_SA_WINDOW, SMALL_WINDOW);
	for (i = 0; i < ARRAY_SIZE(clients); i++)
		clients[i] = flood(f, 0, 20);
	serve(f, packets_sent(f), 0);
	for (i = 0; i < ARRAY_SIZE(clients); i++)
		heard(clients[i]);
	serve(f, 30, 0);
	for (i = 0; i < ARRAY_SIZE(clients); i++)
		KUNIT_EXPECT_EQ(test, client_count(clients[i]), 2 * 10);
}

static void each_destination_has_its_own(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = fill(f, 5);
	unsigned int i;

	fixture_discard_sent(f);
	for (i = 0; i < 2 * SMALL_WINDOW; i++)
		ask(client, .lid = PEER_LID);
	KUNIT_EXPECT_EQ(test, packets_sent(f), SMALL_WINDOW);
	sent_to(f, ORIGIN);
}

static void a_redirected_sa_is_paced_too(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = fill(f, 20);
	struct madsim_capture *request;

	while (packets_sent(f)) {
		KUNIT_ASSERT_LE(test, packets_sent(f), 2 * SMALL_WINDOW);
		request = fixture_take(f);
		if (request->packet.dlid == SM_LID)
			redirect(f, request, TARGET);
		else
			reply(f, request, 0);
	}
	KUNIT_EXPECT_EQ(test, client_count(client), 2 * (SMALL_WINDOW + 20));

	fill(f, 20);
	KUNIT_EXPECT_EQ(test, packets_sent(f), SMALL_WINDOW);
	sent_to(f, TARGET);
}

/* The SA answers the oldest query every 20 ms, so only patience can release the last. */
static void a_held_query_leaves_in_time_with_all_its_attempts(struct kunit *test)
{
	struct fixture *f = test->priv;
	unsigned int now, first = 0, attempts = 0;
	struct madsim_capture *request;
	struct client *client = fill(f, 90);

	ask(client, .lid = SM_LID, .method = SA_GET_TABLE, .timeout_ms = 400, .retries = 3);
	for (now = 20; !fixture_events(f, TIMED_OUT); now += 20) {
		KUNIT_ASSERT_LE(test, now, 1600 + 1600 / 2 + 100);
		fixture_advance(f, 20);
		while ((request = fixture_take(f)) && header_of(request)->method == SA_GET_TABLE)
			if (!attempts++)
				first = now;
		if (request)
			reply(f, request, 0);
	}
	KUNIT_EXPECT_EQ(test, attempts, 4);
	KUNIT_EXPECT_LE(test, first, 1600 / 2);
	KUNIT_EXPECT_GE(test, now, first + 1600 - 20 * SMALL_WINDOW);
}

static void nothing_is_held_for_long_by_a_silent_sa(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = fill(f, 0);
	unsigned int i;

	for (i = 0; i < 50; i++)
		ask(client, .lid = SM_LID, .timeout_ms = 1000);
	fixture_advance(f, 1000 / 8);
	KUNIT_EXPECT_EQ(test, fixture_discard_sent(f), SMALL_WINDOW + 50);
	fixture_advance(f, 1000 - 1000 / 8 - SLACK_MS);
	EXPECT_HEARD(client, "");
}

static void many_unanswered_queries_are_not_repeated_at_once(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	unsigned int i;

	for (i = 0; i < 15; i++)
		ask(client, .lid = SM_LID, .timeout_ms = 100, .retries = 9);
	fixture_discard_sent(f);
	fixture_advance(f, 100 + SLACK_MS);
	KUNIT_EXPECT_EQ_MSG(test, fixture_discard_sent(f), 15, "a few may just have been lost");

	ask(client, .lid = SM_LID, .timeout_ms = 100, .retries = 9);
	fixture_discard_sent(f);
	fixture_advance(f, 550);
	KUNIT_EXPECT_EQ(test, fixture_discard_sent(f), 0);
	fixture_advance(f, 50 + 2 * SLACK_MS);
	KUNIT_EXPECT_EQ_MSG(test, fixture_discard_sent(f), 16, "half their time is the most");
	EXPECT_HEARD(client, "");
}

static void queries_follow_the_sm(struct kunit *test)
{
	const struct place new_sm = place_at(NEW_SM_LID, 1);
	struct fixture *f = test->priv;
	struct client *client = fill(f, 10);
	struct madsim_capture *request;

	fixture_discard_sent(f);
	port_set_lids(f, OUR_LID, 0, NEW_SM_LID);
	ask(client, .lid = NEW_SM_LID);
	reply(f, sent_to(f, new_sm), 0);
	EXPECT_HEARD(client, "answer done");

	/* Those that were held first leave for the old SM, as probes. */
	fixture_advance(f, 2000);
	fixture_advance(f, 2000);
	while ((request = fixture_take(f)))
		if (request->packet.dlid == NEW_SM_LID)
			reply(f, request, 0);
	KUNIT_EXPECT_EQ(test, client_count(client), 2 * (SMALL_WINDOW + 10));
	KUNIT_EXPECT_EQ(test, fixture_events(f, SA_READDRESSED), SMALL_WINDOW + 10);
}

static void only_reads_of_the_sa_wait(struct kunit *test)
{
	struct ib_mad_reg_req smps = { IB_MGMT_CLASS_SUBN_LID_ROUTED, 1 };
	struct fixture *f = test->priv;
	struct client *client = fill(f, 5), *sm;
	struct client *rmpp = rmpp_requester(f), *user_rmpp = user_rmpp_requester(f);
	unsigned int i;

	sm = client_open(f, (struct madcore_agent_attr){ .req = &smps });
	fixture_discard_sent(f);
	for (i = 0; i < 20; i++) {
		ask(client, .lid = SM_LID, .method = IB_MGMT_METHOD_GET_RESP);
		ask(rmpp, .lid = SM_LID, .method = IB_SA_METHOD_GET_TABLE_RESP, .segments = 2);
		ask(client, .lid = SM_LID, .method = IB_MGMT_METHOD_REPORT);
		ask(client, .lid = SM_LID, .method = IB_MGMT_METHOD_SET);
		ask(client, .lid = SM_LID, .method = IB_SA_METHOD_DELETE);
		ask(client, .lid = SM_LID, .no_timeout = true);
		ask(client, .lid = SM_LID, .class = IB_MGMT_CLASS_PERF_MGMT);
		ask(client, .lid = SM_LID, .class = IB_MGMT_CLASS_CM);
		ask(user_rmpp, .lid = SM_LID);
		client_post(sm, (struct outgoing){
			.class = smps.mgmt_class, .dlid = SM_LID, .timeout_ms = 100 });
		KUNIT_ASSERT_EQ(test, fixture_discard_sent(f), 10);
	}
}

static void an_agent_or_a_port_can_do_without(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = fill(f, 10);

	flood(f, MADCORE_AGENT_NO_PACING, 20);
	KUNIT_EXPECT_EQ(test, packets_sent(f), SMALL_WINDOW + 20);

	/* What is held when pacing stops is not forgotten. */
	port_set(f, MAD_PARAM_PACE_SA, MAD_OFF);
	flood(f, 0, 20);
	KUNIT_EXPECT_EQ(test, packets_sent(f), SMALL_WINDOW + 40);
	serve(f, SMALL_WINDOW + 50, 0);
	KUNIT_EXPECT_EQ(test, client_count(client), 2 * (SMALL_WINDOW + 10));
}

static void a_held_query_can_be_cancelled_or_modified(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = fill(f, 0);

	ib_cancel_mad(ask(client, .lid = SM_LID));
	fixture_settle(f);
	EXPECT_HEARD(client, "cancelled");
	KUNIT_EXPECT_EQ(test, ib_modify_mad(ask(client, .lid = SM_LID), 5000), 0);
	fixture_settle(f);
	KUNIT_EXPECT_EQ(test, packets_sent(f), SMALL_WINDOW);
	serve(f, SMALL_WINDOW, 0);
	fixture_advance(f, 4000);
	serve(f, 1, 0);
	KUNIT_EXPECT_EQ(test, client_count(client), 2 * (SMALL_WINDOW + 1));
	expect_idle(f);

	client_close(fill(f, 10));
	KUNIT_EXPECT_EQ(test, packets_sent(f), SMALL_WINDOW);
	expect_idle(f);
}

static void a_refused_send_does_not_stop_the_others(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = fill(f, 300 + 10);

	/* Enough to overflow the stack, if each refusal released the next by recursion. */
	madsim_refuse_sends(f->dev, 1, 1, 300, -EINVAL);
	while (packets_sent(f))
		serve(f, 1, 0);
	KUNIT_EXPECT_EQ(test, client_count(client), 300 + 2 * (SMALL_WINDOW + 10));
	madsim_refuse_sends(f->dev, 1, 1, 1, -EINVAL);
	client_try_post(client, (struct outgoing){ .dlid = SM_LID, .timeout_ms = 100 });
	fixture_settle(f);
	expect_idle(f);
}

/* The narrowing is for speed, and must not cost the client its path. */
static void a_tavor_s_query_is_repeated_as_posted(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	struct madsim_capture *request;
	struct ib_mad_send_buf *buf;
	struct ib_sa_mad *query;
	struct rdma_ah_attr to = { .type = RDMA_AH_ATTR_TYPE_IB, .port_num = 1, .ib.dlid = SM_LID };

	port_set(f, MAD_PARAM_TAVOR, MAD_ON);
	buf = ib_create_send_mad(client->agent, 1, 0, 0, IB_MGMT_SA_HDR, IB_MGMT_SA_DATA,
				 GFP_KERNEL, IB_MGMT_BASE_VERSION);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, buf);
	query = buf->mad;
	query->mad_hdr = sa_mad(IB_MGMT_METHOD_GET, IB_SA_ATTR_PATH_REC,
				(u64)client->agent->hi_tid << 32).mad_hdr;
	query->sa_hdr.comp_mask = IB_SA_PATH_REC_SLID;
	((struct mad_path_record *)query->data)->slid = cpu_to_be16(OUR_LID);
	buf->timeout_ms = 1000;
	buf->ah = rdma_create_ah(client->agent->qp->pd, &to, RDMA_CREATE_AH_SLEEPABLE);
	KUNIT_ASSERT_EQ(test, client_post_buffer(buf), 0);
	fixture_settle(f);

	request = sent_to(f, SUBNET_MANAGER);
	KUNIT_EXPECT_MEMNEQ(test, &request->data[0], query, sizeof(*query));
	reply(f, request, SA_NO_RECORDS);
	KUNIT_EXPECT_EQ(test, packets_sent(f), 0);
	fixture_advance(f, 10 + SLACK_MS);
	request = sent_to(f, SUBNET_MANAGER);
	KUNIT_EXPECT_MEMEQ(test, &request->data[0], query, sizeof(*query));
	reply(f, request, SA_NO_RECORDS);
	EXPECT_HEARD(client, "refusal done");
}

static struct kunit_case cases[] = {
	KUNIT_CASE(the_window_is_never_exceeded_and_all_are_answered),
	KUNIT_CASE(it_grows_with_each_answer_while_queries_wait),
	KUNIT_CASE(a_loss_without_delay_is_no_overload),
	KUNIT_CASE(a_loss_with_delay_is_one_until_the_answer_turns_up),
	KUNIT_CASE(a_timeout_is_no_overload),
	KUNIT_CASE(busy_halves_it_once_per_round),
	KUNIT_CASE(ignored_queries_do_not_hold_up_later_ones),
	KUNIT_CASE(an_agent_with_nothing_in_flight_does_not_wait),
	KUNIT_CASE(agents_take_turns),
	KUNIT_CASE(each_destination_has_its_own),
	KUNIT_CASE(a_redirected_sa_is_paced_too),
	KUNIT_CASE(a_held_query_leaves_in_time_with_all_its_attempts),
	KUNIT_CASE(nothing_is_held_for_long_by_a_silent_sa),
	KUNIT_CASE(many_unanswered_queries_are_not_repeated_at_once),
	KUNIT_CASE(queries_follow_the_sm),
	KUNIT_CASE(only_reads_of_the_sa_wait),
	KUNIT_CASE(an_agent_or_a_port_can_do_without),
	KUNIT_CASE(a_held_query_can_be_cancelled_or_modified),
	KUNIT_CASE(a_refused_send_does_not_stop_the_others),
	KUNIT_CASE(a_tavor_s_query_is_repeated_as_posted),
	{}
};

static struct kunit_suite suite = {
	.name = "redirect_pacing",
	.init = pacing_init,
	.exit = fixture_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
