// SPDX-License-Identifier: GPL-2.0-only
/* The window of queries to the SA. One agent alone gets all of it but the last place. */
#include "redirect_rig.h"

#define FIRST_WINDOW	16
#define PATIENT_MS	(60 * MSEC_PER_SEC)

static int pacing_init(struct kunit *test)
{
	redirect_rig_init(test);
	port_set(test->priv, MAD_SETTING_PACE_SA, MAD_ON);
	return 0;
}

static struct client *flood(struct fixture *f, u32 options, unsigned int count)
{
	struct client *client = requester(f, options);

	while (count--)
		ask(client, .lid = SM_LID, .timeout_ms = PATIENT_MS);
	return client;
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
	KUNIT_EXPECT_EQ(f->test, port_usage(f).sa_outstanding, 0);
	KUNIT_EXPECT_EQ(f->test, port_usage(f).sa_waiting, 0);
}

static void the_window_is_never_exceeded_and_all_are_answered(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct madsim_capture *request;
	struct client *client;
	u64 last_tid = 0;

	port_set(f, MAD_SETTING_MAX_SA_WINDOW, FIRST_WINDOW);
	client = flood(f, 0, 100);
	KUNIT_EXPECT_EQ(test, packets_sent(f), FIRST_WINDOW - 1);
	KUNIT_EXPECT_EQ(test, port_usage(f).sa_outstanding, FIRST_WINDOW - 1);
	KUNIT_EXPECT_EQ(test, port_usage(f).sa_waiting, 100 - (FIRST_WINDOW - 1));
	KUNIT_EXPECT_EQ(test, fixture_events(f, PACED), 100 - (FIRST_WINDOW - 1));

	while (packets_sent(f)) {
		KUNIT_ASSERT_LE(test, packets_sent(f), FIRST_WINDOW);
		request = sent_to(f, SUBNET_MANAGER);
		KUNIT_EXPECT_GT(test, be64_to_cpu(header_of(request)->tid), last_tid);
		last_tid = be64_to_cpu(header_of(request)->tid);
		reply(f, request, 0);
	}
	KUNIT_EXPECT_EQ(test, client_count(client), 2 * 100);
	expect_idle(f);
}

static void it_grows_by_one_per_window_of_answers(struct kunit *test)
{
	struct fixture *f = test->priv;

	flood(f, 0, 60);
	serve(f, FIRST_WINDOW - 1, 0);
	KUNIT_EXPECT_EQ(test, port_usage(f).sa_window, FIRST_WINDOW);
	serve(f, 1, 0);
	KUNIT_EXPECT_EQ(test, port_usage(f).sa_window, FIRST_WINDOW + 1);
	serve(f, FIRST_WINDOW + 1, 0);
	KUNIT_EXPECT_EQ(test, port_usage(f).sa_window, FIRST_WINDOW + 2);
	KUNIT_EXPECT_EQ(test, packets_sent(f), FIRST_WINDOW + 1);
}

static void it_does_not_grow_while_nothing_waits(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = flood(f, 0, 1);
	unsigned int i;

	for (i = 0; i < 2 * FIRST_WINDOW; i++) {
		ask(client, .lid = SM_LID);
		serve(f, 1, 0);
	}
	KUNIT_EXPECT_EQ(test, port_usage(f).sa_window, FIRST_WINDOW);
	KUNIT_EXPECT_EQ(test, fixture_events(f, PACED), 0);
}

static void busy_halves_it_once_per_round(struct kunit *test)
{
	static const u32 windows[] = { 8, 4, 2, 2 };
	struct fixture *f = test->priv;
	unsigned int i;

	flood(f, 0, 60);
	for (i = 0; i < ARRAY_SIZE(windows); i++) {
		serve(f, packets_sent(f), BUSY);
		KUNIT_EXPECT_EQ(test, port_usage(f).sa_window, windows[i]);
		fixture_advance(f, 100);
		KUNIT_EXPECT_LE(test, packets_sent(f), windows[i]);
		KUNIT_EXPECT_GE(test, packets_sent(f), 1);
	}
	KUNIT_EXPECT_GE(test, fixture_events(f, SA_WINDOW_CUT), 3);
}

static void silence_halves_it_and_frees_the_places(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = flood(f, 0, 40);
	struct madsim_capture *first = sent_to(f, SUBNET_MANAGER);

	fixture_discard_sent(f);
	fixture_advance(f, 500 - SLACK_MS);
	KUNIT_EXPECT_EQ(test, packets_sent(f), 0);
	fixture_advance(f, 2 * SLACK_MS);
	KUNIT_EXPECT_EQ(test, port_usage(f).sa_window, FIRST_WINDOW / 2);
	KUNIT_EXPECT_EQ(test, fixture_events(f, SA_WINDOW_CUT), 1);
	KUNIT_EXPECT_EQ(test, packets_sent(f), FIRST_WINDOW / 2 - 1);

	/* Its answer is still welcome, but frees no place a second time. */
	reply(f, first, 0);
	EXPECT_HEARD(client, "answer done");
	KUNIT_EXPECT_EQ(test, port_usage(f).sa_outstanding, FIRST_WINDOW / 2 - 1);
}

static void a_shorter_timeout_is_silence_too(struct kunit *test)
{
	struct fixture *f = test->priv;

	ask(requester(f, 0), .lid = SM_LID, .timeout_ms = 100, .retries = 5);
	fixture_advance(f, 100 + SLACK_MS);
	KUNIT_EXPECT_EQ(test, port_usage(f).sa_window, FIRST_WINDOW / 2);
	KUNIT_EXPECT_EQ(test, packets_sent(f), 2);
}

static void the_last_place_is_for_an_agent_with_nothing_in_flight(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *quiet;

	flood(f, 0, 30);
	fixture_discard_sent(f);
	quiet = flood(f, 0, 2);
	KUNIT_EXPECT_TRUE(test, is_from(sent_to(f, SUBNET_MANAGER), quiet));
	flood(f, 0, 1);
	KUNIT_EXPECT_EQ(test, packets_sent(f), 0);
}

static void agents_take_turns(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *clients[3];
	unsigned int i;

	port_set(f, MAD_SETTING_MAX_SA_WINDOW, 8);
	for (i = 0; i < ARRAY_SIZE(clients); i++)
		clients[i] = flood(f, 0, 30);
	serve(f, 8, 0);
	for (i = 0; i < ARRAY_SIZE(clients); i++)
		heard(clients[i]);
	serve(f, 30, 0);
	for (i = 0; i < ARRAY_SIZE(clients); i++) {
		KUNIT_EXPECT_GE(test, client_count(clients[i]), 2 * 9);
		KUNIT_EXPECT_LE(test, client_count(clients[i]), 2 * 11);
	}
}

static void each_destination_has_its_own(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = flood(f, 0, 20);
	unsigned int i;

	fixture_discard_sent(f);
	for (i = 0; i < 20; i++)
		ask(client, .lid = PEER_LID);
	KUNIT_EXPECT_EQ(test, packets_sent(f), FIRST_WINDOW - 1);
	sent_to(f, ORIGIN);
}

static void a_redirected_sa_is_paced_too(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = flood(f, 0, 50);
	struct madsim_capture *request;

	port_set(f, MAD_SETTING_MAX_SA_WINDOW, FIRST_WINDOW);
	while (packets_sent(f)) {
		KUNIT_ASSERT_LE(test, packets_sent(f), 2 * FIRST_WINDOW);
		request = fixture_take(f);
		if (request->packet.dlid == SM_LID)
			redirect(f, request, TARGET);
		else
			reply(f, request, 0);
	}
	KUNIT_EXPECT_EQ(test, client_count(client), 2 * 50);
	KUNIT_EXPECT_EQ(test, port_usage(f).entries, 1);

	flood(f, 0, 50);
	KUNIT_EXPECT_EQ(test, packets_sent(f), FIRST_WINDOW - 1);
	sent_to(f, TARGET);
}

/* Time spent in line says nothing about the target. */
static void waiting_for_a_cached_target_does_not_evict_it(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = flood(f, 0, 1);
	struct ib_mad_send_buf *ahead;
	unsigned int i;

	redirect(f, sent_to(f, SUBNET_MANAGER), TARGET);
	reply(f, sent_to(f, TARGET), 0);
	for (i = 0; i < FIRST_WINDOW - 1; i++)
		ahead = ask(client, .lid = SM_LID, .timeout_ms = PATIENT_MS);
	ask(client, .lid = SM_LID, .timeout_ms = 400);
	fixture_advance(f, 300);
	fixture_discard_sent(f);
	heard(client);

	/* An answer after so long would show that there is no time for another. */
	ib_cancel_mad(ahead);
	fixture_settle(f);
	reply(f, sent_to(f, TARGET), 0);
	EXPECT_HEARD(client, "cancelled answer done");
	KUNIT_EXPECT_EQ(test, port_usage(f).entries, 1);
}

static void a_query_that_leaves_at_the_last_moment_proves_nothing(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = flood(f, 0, 1);
	unsigned int i;

	redirect(f, sent_to(f, SUBNET_MANAGER), TARGET);
	reply(f, sent_to(f, TARGET), 0);
	for (i = 0; i < FIRST_WINDOW - 1; i++)
		ask(client, .lid = SM_LID, .timeout_ms = PATIENT_MS);
	ask(client, .lid = SM_LID, .timeout_ms = 400);
	fixture_advance(f, 400 - SLACK_MS);
	for (i = 0; i < FIRST_WINDOW - 1; i++)
		reply(f, sent_to(f, TARGET), 0);
	heard(client);
	for (i = 0; i < 4; i++)
		fixture_advance(f, SLACK_MS / 2);
	EXPECT_HEARD(client, "timeout");
	KUNIT_EXPECT_EQ(test, fixture_events(f, SA_WINDOW_CUT), 0);
	KUNIT_EXPECT_EQ(test, port_usage(f).entries, 1);
}

/* It answers everything, 700 to 800 ms late. Without pacing, all would take that long. */
static void a_slow_sa_is_not_a_lossy_one(struct kunit *test)
{
	struct madsim_capture *query, *next;
	struct fixture *f = test->priv;
	struct client *client = flood(f, 0, 200);
	LIST_HEAD(queue);
	u32 now;

	for (now = 0; now < 30 * MSEC_PER_SEC && client_count(client) < 2 * 200; now += 100) {
		list_for_each_entry_safe(query, next, &queue, node) {
			if (query->time > now)
				break;
			list_del(&query->node);
			reply(f, query, 0);
		}
		while ((query = fixture_take(f))) {
			query->time = now + 700;
			list_add_tail(&query->node, &queue);
		}
		fixture_advance(f, 100);
	}
	KUNIT_EXPECT_EQ(test, client_count(client), 2 * 200);
}

static void one_slow_answer_does_not_doom_the_next_burst(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = flood(f, 0, 1);
	unsigned int i;

	fixture_advance(f, 8 * MSEC_PER_SEC);
	serve(f, 1, 0);
	for (i = 0; i < 40; i++)
		ask(client, .lid = SM_LID, .timeout_ms = 1000);
	while (packets_sent(f))
		serve(f, 1, 0);
	KUNIT_EXPECT_EQ(test, client_count(client), 2 * (1 + 40));
}

static void time_runs_out_in_line_too(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = flood(f, 0, FIRST_WINDOW - 1);

	ask(client, .lid = SM_LID, .timeout_ms = 100, .retries = 2);
	fixture_advance(f, 300 - SLACK_MS);
	EXPECT_HEARD(client, "");
	fixture_advance(f, 3 * SLACK_MS);
	EXPECT_HEARD(client, "timeout");
	serve(f, FIRST_WINDOW - 1, 0);
	KUNIT_EXPECT_EQ(test, packets_sent(f), 0);
	expect_idle(f);
}

static void the_wait_in_line_is_part_of_the_total(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = flood(f, 0, FIRST_WINDOW - 1);

	ask(client, .lid = SM_LID, .timeout_ms = 400);
	fixture_advance(f, 150);
	serve(f, FIRST_WINDOW - 1, 0);
	sent_to(f, SUBNET_MANAGER);
	heard(client);
	fixture_advance(f, 250 + SLACK_MS);
	EXPECT_HEARD(client, "timeout");
}

static void the_gaps_between_retries_grow(struct kunit *test)
{
	/* The last is cut short by the total, 6 times 200 ms. */
	static const unsigned int gaps[] = { 200, 300, 400, 300 };
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	unsigned int i, gap, total = 0;

	ask(client, .lid = SM_LID, .timeout_ms = 200, .retries = 5);
	for (i = 0; i < ARRAY_SIZE(gaps); i++) {
		sent_to(f, SUBNET_MANAGER);
		gap = await_news(client, 1, gaps[i] + 3 * SLACK_MS);
		KUNIT_EXPECT_GE(test, gap, gaps[i] - 2 * SLACK_MS);
		total += gap;
	}
	KUNIT_EXPECT_EQ(test, client->events[0].retries, 3);
	EXPECT_HEARD(client, "timeout");
	KUNIT_EXPECT_GE(test, total, 1200);
	KUNIT_EXPECT_LE(test, total, 1200 + 3 * SLACK_MS);
}

static void only_queries_to_the_sa_wait(struct kunit *test)
{
	struct ib_mad_reg_req smps = { IB_MGMT_CLASS_SUBN_LID_ROUTED, 1 };
	struct fixture *f = test->priv;
	struct client *client = flood(f, 0, 20), *sm;
	struct client *rmpp = rmpp_requester(f), *user_rmpp = user_rmpp_requester(f);
	unsigned int i;

	sm = client_open(f, (struct madcore_agent_attr){ .req = &smps });
	fixture_discard_sent(f);
	for (i = 0; i < 20; i++) {
		ask(client, .lid = SM_LID, .method = IB_MGMT_METHOD_GET_RESP);
		ask(rmpp, .lid = SM_LID, .method = IB_SA_METHOD_GET_TABLE_RESP, .segments = 2);
		ask(client, .lid = SM_LID, .method = IB_MGMT_METHOD_REPORT);
		ask(client, .lid = SM_LID, .no_timeout = true);
		ask(client, .lid = SM_LID, .class = IB_MGMT_CLASS_PERF_MGMT);
		ask(client, .lid = SM_LID, .class = IB_MGMT_CLASS_CM);
		ask(user_rmpp, .lid = SM_LID);
		client_post(sm, (struct outgoing){
			.class = smps.mgmt_class, .dlid = SM_LID, .timeout_ms = 100 });
		KUNIT_ASSERT_EQ(test, fixture_discard_sent(f), 8);
	}
}

static void an_agent_or_a_port_can_do_without(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = flood(f, MADCORE_AGENT_NO_PACING, 20);
	unsigned int i;

	KUNIT_EXPECT_EQ(test, fixture_discard_sent(f), 20);
	ask(client, .lid = SM_LID, .timeout_ms = 200, .retries = 3);
	for (i = 0; i < 4; i++) {
		KUNIT_EXPECT_EQ(test, fixture_discard_sent(f), 1);
		fixture_advance(f, 200 + SLACK_MS);
	}
	EXPECT_HEARD(client, "timeout");

	/* What is in line when pacing stops is not forgotten. */
	client = flood(f, 0, 20);
	port_set(f, MAD_SETTING_PACE_SA, MAD_OFF);
	flood(f, 0, 20);
	KUNIT_EXPECT_GE(test, packets_sent(f), FIRST_WINDOW - 1 + 20);
	serve(f, 40, 0);
	KUNIT_EXPECT_EQ(test, client_count(client), 2 * 20);
}

static void every_ending_gives_the_place_back(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0), *other;
	struct ib_mad_send_buf *sent = ask(client, .lid = SM_LID), *waiting;

	other = flood(f, 0, 20);
	waiting = ask(client, .lid = SM_LID);
	KUNIT_ASSERT_EQ(test, fixture_discard_sent(f), FIRST_WINDOW - 1);
	ib_cancel_mad(waiting);
	ib_cancel_mad(sent);
	fixture_settle(f);
	EXPECT_HEARD(client, "cancelled cancelled");
	KUNIT_EXPECT_TRUE(test, is_from(sent_to(f, SUBNET_MANAGER), other));

	/* An agent that leaves sends nothing more. */
	ask(client, .lid = SM_LID);
	ask(client, .lid = SM_LID);
	client_close(other);
	fixture_settle(f);
	KUNIT_EXPECT_EQ(test, packets_sent(f), 2);
	serve(f, 2, 0);
	EXPECT_HEARD(client, "answer done answer done");
	expect_idle(f);
}

static void a_refused_send_gives_the_place_back(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = flood(f, 0, 20 + 600);

	/* Enough to overflow the stack, if each refusal admitted the next by recursion. */
	madsim_refuse_sends(f->dev, 1, 1, 600, -EINVAL);
	while (packets_sent(f))
		serve(f, 1, 0);
	KUNIT_EXPECT_EQ(test, client_count(client), 600 + 2 * 20);
	madsim_refuse_sends(f->dev, 1, 1, 1, -EINVAL);
	client_try_post(client, (struct outgoing){ .dlid = SM_LID, .timeout_ms = 100 });
	fixture_settle(f);
	expect_idle(f);
}

static void a_query_stays_in_line_with_a_new_timeout(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = flood(f, 0, FIRST_WINDOW - 1);
	struct ib_mad_send_buf *buf = ask(client, .lid = SM_LID, .timeout_ms = 100);

	KUNIT_EXPECT_EQ(test, ib_modify_mad(buf, 5000), 0);
	fixture_advance(f, 300);
	KUNIT_EXPECT_EQ(test, packets_sent(f), FIRST_WINDOW - 1);
	serve(f, FIRST_WINDOW, 0);
	KUNIT_EXPECT_EQ(test, client_count(client), 2 * FIRST_WINDOW);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(the_window_is_never_exceeded_and_all_are_answered),
	KUNIT_CASE(it_grows_by_one_per_window_of_answers),
	KUNIT_CASE(it_does_not_grow_while_nothing_waits),
	KUNIT_CASE(busy_halves_it_once_per_round),
	KUNIT_CASE(silence_halves_it_and_frees_the_places),
	KUNIT_CASE(a_shorter_timeout_is_silence_too),
	KUNIT_CASE(the_last_place_is_for_an_agent_with_nothing_in_flight),
	KUNIT_CASE(agents_take_turns),
	KUNIT_CASE(each_destination_has_its_own),
	KUNIT_CASE(a_redirected_sa_is_paced_too),
	KUNIT_CASE(waiting_for_a_cached_target_does_not_evict_it),
	KUNIT_CASE(a_query_that_leaves_at_the_last_moment_proves_nothing),
	KUNIT_CASE(a_slow_sa_is_not_a_lossy_one),
	KUNIT_CASE(one_slow_answer_does_not_doom_the_next_burst),
	KUNIT_CASE(time_runs_out_in_line_too),
	KUNIT_CASE(the_wait_in_line_is_part_of_the_total),
	KUNIT_CASE(the_gaps_between_retries_grow),
	KUNIT_CASE(only_queries_to_the_sa_wait),
	KUNIT_CASE(an_agent_or_a_port_can_do_without),
	KUNIT_CASE(every_ending_gives_the_place_back),
	KUNIT_CASE(a_refused_send_gives_the_place_back),
	KUNIT_CASE(a_query_stays_in_line_with_a_new_timeout),
	{}
};

static struct kunit_suite suite = {
	.name = "redirect_pacing",
	.init = pacing_init,
	.exit = fixture_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
