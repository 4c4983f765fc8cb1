// SPDX-License-Identifier: GPL-2.0-only
/* Identical path queries, pending together or answered from the cache. */
#include <rdma/ib_cm.h>

#include "fixture.h"
#include "sa/sa.h"

#define TIMEOUT_MS	400
/* An eighth of that, and the jiffy that rounds it up. */
#define SLACK_MS	52
#define DLID		0x44
#define NO_RECORDS	0x0300
#define NO_RESOURCES	0x0100

#define SET(f, param, value)	((f)->port->params.values[MAD_PARAM_##param] = (value))

static struct client *open_asker(struct fixture *f)
{
	return client_open(f, (struct madcore_agent_attr){});
}

static struct client *open_program(struct fixture *f)
{
	return client_open(f, (struct madcore_agent_attr){ .for_process = true });
}

static struct ib_mad_send_buf *ask_as(struct client *client, struct outgoing out)
{
	out.attribute = IB_SA_ATTR_PATH_REC;
	out.timeout_ms = out.timeout_ms ?: TIMEOUT_MS;
	return client_post(client, out);
}

static struct ib_mad_send_buf *ask(struct client *client, u64 tid)
{
	return ask_as(client, (struct outgoing){ .tid = tid });
}

static void reply(struct fixture *f, u32 slid, const struct ib_rmpp_mad *query, u16 status)
{
	struct ib_sa_mad answer = *(const struct ib_sa_mad *)query;

	answer.mad_hdr.status = cpu_to_be16(status);
	((struct mad_path_record *)answer.data)->dlid = cpu_to_be16(DLID);
	fixture_answer(f, slid, (struct ib_rmpp_mad *)&answer);
}

static struct ib_rmpp_mad *expect_one_sent(struct fixture *f)
{
	struct ib_rmpp_mad *query = fixture_expect_sent(f);

	KUNIT_EXPECT_EQ(f->test, fixture_discard_sent(f), 0);
	return query;
}

/* How many queries of @client have had a reply with @status, each under its own TID. */
static int replies(struct client *client, u16 status)
{
	const struct ib_sa_mad *mad;
	struct event *event;
	int count = 0;

	for (event = client->events; event < client->events + client_count(client); event++) {
		if (!event->received)
			continue;
		mad = (const void *)event->received->recv_buf.mad;
		KUNIT_EXPECT_EQ(client->fixture->test, mad->mad_hdr.tid, event->request_tid);
		count += be16_to_cpu(mad->mad_hdr.status) == status &&
			 be16_to_cpu(((const struct mad_path_record *)mad->data)->dlid) == DLID;
	}
	return count;
}

static void raise_event(struct fixture *f, enum ib_event_type event)
{
	fixture_turn_away_sa_client(f);
	madsim_port_event(f->dev, 1, event);
	flush_workqueue(ib_wq);
	fixture_settle(f);
}

/* Sharing */

static void one_packet_serves_all(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *first = open_program(f), *kernel = open_asker(f);
	struct client *full = client_open(f, (struct madcore_agent_attr){
		.options = MADCORE_AGENT_FULL_TID });

	ask(first, 1);
	ask(first, 2);
	ask(kernel, 1);
	ask(full, 0x1122334455667788);
	reply(f, PEER_LID, expect_one_sent(f), 0);
	KUNIT_EXPECT_EQ(test, replies(first, 0), 2);
	KUNIT_EXPECT_EQ(test, replies(kernel, 0), 1);
	KUNIT_EXPECT_EQ(test, replies(full, 0), 1);
	KUNIT_EXPECT_EQ(test, fixture_events(f, PATH_SHARED), 3);

	fixture_advance(f, 10 * TIMEOUT_MS);
	KUNIT_EXPECT_EQ(test, fixture_discard_sent(f), 0);
	ask(kernel, 2);
	expect_one_sent(f);
}

static void any_difference_keeps_queries_apart(struct kunit *test)
{
	const size_t sm_key = offsetof(struct ib_sa_mad, sa_hdr.sm_key);
	const struct outgoing others[] = {
		{ .mark_at = sm_key }, { .mark_at = IB_MGMT_SA_HDR },
		{ .mark_at = IB_MGMT_MAD_SIZE - 1 }, { .dlid = PEER_LID + 1 }, { .pkey_index = 1 },
		{ .sl = 1 }, { .method = SA_GET_TABLE }, { .method = SA_GET_TABLE },
	};
	struct fixture *f = test->priv;
	struct client *client = open_asker(f);
	struct outgoing out;
	unsigned int i;

	ask(client, 1);
	for (i = 0; i < ARRAY_SIZE(others); i++) {
		out = others[i];
		out.tid = i + 2;
		ask_as(client, out);
	}
	ask(client_open(f, (struct madcore_agent_attr){ .options = MADCORE_AGENT_NO_PACING }), 1);
	SET(f, SHARE_PATHS, MAD_OFF);
	ask(client, 100);
	KUNIT_EXPECT_EQ(test, fixture_discard_sent(f), ARRAY_SIZE(others) + 3);
}

static void the_first_caller_may_leave(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *program = open_program(f), *first = open_asker(f), *other = open_asker(f);
	struct ib_mad_send_buf *cancelled = ask(first, 1);
	struct ib_rmpp_mad *query = expect_one_sent(f);

	ask(other, 1);
	ib_modify_mad(cancelled, 0);
	fixture_settle(f);
	reply(f, PEER_LID, query, 0);
	KUNIT_EXPECT_EQ(test, replies(other, 0), 1);
	KUNIT_ASSERT_EQ(test, client_count(first), 1);
	KUNIT_EXPECT_EQ(test, first->events[0].status, IB_WC_WR_FLUSH_ERR);

	ask(program, 1);
	ask(other, 2);
	client_close(program);
	reply(f, PEER_LID, expect_one_sent(f), 0);
	KUNIT_EXPECT_EQ(test, replies(other, 0), 2);
}

static void all_who_have_sent_may_leave(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *leavers = open_asker(f), *last = open_asker(f);

	ask(leavers, 1);
	fixture_advance(f, SLACK_MS / 2);
	ask(last, 1);
	fixture_advance(f, SLACK_MS / 2 + 4);
	/* Its own query is out now, and the next counts on that. */
	KUNIT_EXPECT_EQ(test, fixture_discard_sent(f), 2);
	ask(open_asker(f), 1);
	client_close(leavers);
	client_close(last);
	fixture_advance(f, 4);
	expect_one_sent(f);
}

/* On the stock layer each of these would have had a packet of its own. */
static void a_query_that_was_lost_before_costs_nothing(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *first = open_asker(f), *later = open_asker(f);

	ask(first, 1);
	expect_one_sent(f);
	fixture_advance(f, 20);
	ask(later, 1);
	ask(later, 2);
	fixture_advance(f, SLACK_MS - 24);
	KUNIT_EXPECT_EQ(test, fixture_discard_sent(f), 0);
	fixture_advance(f, 4);
	reply(f, PEER_LID, expect_one_sent(f), 0);
	KUNIT_EXPECT_EQ(test, replies(later, 0), 2);
	KUNIT_EXPECT_EQ(test, replies(first, 0), 1);
}

/* Returns how many packets were sent meanwhile. */
static unsigned int pass_time(struct fixture *f, u32 ms)
{
	for (; ms >= 4; ms -= 4)
		fixture_advance(f, 4);
	return fixture_discard_sent(f);
}

static void each_keeps_its_deadline_and_its_attempts(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *brief = open_asker(f), *patient = open_asker(f);
	unsigned int i, sent;

	ask(brief, 1);
	for (i = 1; i <= 20; i++)
		ask_as(patient, (struct outgoing){ .tid = i, .retries = 2 });
	sent = pass_time(f, TIMEOUT_MS + 4);
	KUNIT_ASSERT_EQ(test, client_count(brief), 1);
	KUNIT_EXPECT_EQ(test, brief->events[0].status, IB_WC_RESP_TIMEOUT_ERR);

	sent += pass_time(f, 2 * TIMEOUT_MS - 4);
	KUNIT_EXPECT_EQ(test, client_count(patient), 0);
	sent += pass_time(f, SLACK_MS + 12);
	KUNIT_EXPECT_EQ(test, client_count(patient), 20);
	KUNIT_EXPECT_EQ(test, sent, 1 + 3);
}

static void a_port_event_divides_queries(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *before = open_asker(f), *after = open_asker(f);
	struct ib_rmpp_mad *old;

	SET(f, CACHE_PATHS, MAD_ON);
	ask(before, 1);
	old = expect_one_sent(f);
	raise_event(f, IB_EVENT_PKEY_CHANGE);
	ask(after, 1);
	expect_one_sent(f);
	reply(f, PEER_LID, old, 0);
	KUNIT_EXPECT_EQ(test, replies(before, 0), 1);
	ask(after, 2);
	KUNIT_EXPECT_EQ(test, client_count(after), 0);
}

static const struct reply_case {
	const char *name;
	u32 slid;
	u16 status;
	bool shared;
} reply_cases[] = {
	{ "no such path", PEER_LID, NO_RECORDS, true },
	{ "no resources", PEER_LID, NO_RESOURCES, false },
	{ "BUSY", PEER_LID, IB_MGMT_MAD_STATUS_BUSY, false },
	{ "from another node", PEER_LID + 1, 0, false },
};

KUNIT_ARRAY_PARAM_DESC(reply_cases, reply_cases, name);

static void only_a_lasting_answer_is_shared(struct kunit *test)
{
	const struct reply_case *c = test->param_value;
	struct fixture *f = test->priv;
	struct client *other = open_asker(f);

	SET(f, CACHE_PATHS, MAD_ON);
	ask(open_asker(f), 1);
	ask(other, 1);
	reply(f, c->slid, expect_one_sent(f), c->status);
	KUNIT_EXPECT_EQ(test, replies(other, c->status), c->shared);
	KUNIT_EXPECT_EQ(test, mad_qp_services(f->gsi)->sa->paths.count, 0);
	if (c->shared)
		return;
	fixture_advance(f, 4);
	reply(f, PEER_LID, fixture_expect_sent(f), 0);
	KUNIT_EXPECT_EQ(test, replies(other, 0), 1);
}

static void a_reused_tid_misleads_nobody_else(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *program = open_program(f), *victim = open_asker(f);
	struct ib_rmpp_mad *another;

	SET(f, CACHE_PATHS, MAD_ON);
	client_post(program, (struct outgoing){
		.tid = 1, .attribute = IB_SA_ATTR_PATH_REC, .mark_at = IB_MGMT_SA_HDR });
	another = expect_one_sent(f);
	ask(program, 1);
	ask(victim, 1);
	KUNIT_EXPECT_EQ(test, fixture_discard_sent(f), 2);
	reply(f, PEER_LID, another, 0);
	KUNIT_EXPECT_EQ(test, replies(program, 0), 1);
	ask(victim, 2);
	KUNIT_EXPECT_EQ(test, client_count(victim), 0);
}

static const struct hold_case {
	const char *name;
	enum mad_param_id param;
} hold_cases[] = {
	{ "the pacer", MAD_PARAM_PACE_SA },
	{ "flow control", MAD_PARAM_FLOW_CONTROL },
};

KUNIT_ARRAY_PARAM_DESC(hold_cases, hold_cases, name);

static void held_queries_are_shared_too(struct kunit *test)
{
	const unsigned int paths = 80, askers = 4;
	const struct hold_case *c = test->param_value;
	struct fixture *f = test->priv;
	struct client *client = open_asker(f);
	struct madsim_capture *query;
	unsigned int i, sent = 0;

	f->port->params.values[c->param] = MAD_ON;
	for (i = 0; i < paths * askers; i++)
		ask_as(client, (struct outgoing){
			.tid = i + 1, .timeout_ms = 60000,
			.mark_at = IB_MGMT_MAD_HDR + 12 + i / askers });
	KUNIT_EXPECT_GT(test, fixture_events(f, PACED) + fixture_events(f, FLOW_HELD), 0);
	for (; (query = fixture_take(f)); sent++)
		reply(f, PEER_LID, (struct ib_rmpp_mad *)query->data, 0);
	KUNIT_EXPECT_EQ(test, sent, paths);
	KUNIT_EXPECT_EQ(test, replies(client, 0), paths * askers);
}

static void a_group_has_a_limit(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = open_asker(f);
	unsigned int i;

	for (i = 1; i <= 1025; i++)
		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, client_try_post(client, (struct outgoing){
			.tid = i, .attribute = IB_SA_ATTR_PATH_REC, .timeout_ms = TIMEOUT_MS }));
	fixture_settle(f);
	KUNIT_EXPECT_EQ(test, fixture_discard_sent(f), 2);
}

/* The cache */

/* Asks for path @number, and answers if that reaches the SA. */
static bool is_cached(struct client *client, unsigned int number)
{
	struct fixture *f = client->fixture;
	int before = replies(client, 0);
	struct madsim_capture *query;

	ask_as(client, (struct outgoing){
		.tid = client_count(client) + 1, .mark_at = IB_MGMT_SA_HDR + number });
	query = fixture_take(f);
	if (query)
		reply(f, PEER_LID, (struct ib_rmpp_mad *)query->data, 0);
	KUNIT_EXPECT_EQ(f->test, replies(client, 0), before + 1);
	return !query;
}

static struct client *having_asked(struct fixture *f)
{
	struct client *client = open_asker(f);

	SET(f, CACHE_PATHS, MAD_ON);
	KUNIT_ASSERT_FALSE(f->test, is_cached(client, 0));
	KUNIT_ASSERT_TRUE(f->test, is_cached(client, 0));
	return client;
}

static void the_cache_is_off_until_it_is_wanted(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = open_asker(f);

	is_cached(client, 0);
	KUNIT_EXPECT_FALSE(test, is_cached(client, 0));
	SET(f, SHARE_PATHS, MAD_OFF);
	having_asked(f);
	KUNIT_EXPECT_TRUE(test, is_cached(open_program(f), 0));
	KUNIT_EXPECT_EQ(test, fixture_events(f, PATH_CACHE_HIT), 2);
	SET(f, SHARE_PATHS, MAD_ON);
	SET(f, CACHE_PATHS, MAD_OFF);
	KUNIT_EXPECT_FALSE(test, is_cached(client, 0));
}

static void it_keeps_to_its_age_and_its_size(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = having_asked(f);

	fixture_advance(f, 59996);
	KUNIT_EXPECT_TRUE(test, is_cached(client, 0));
	fixture_advance(f, 4);
	KUNIT_EXPECT_FALSE(test, is_cached(client, 0));

	SET(f, MAX_PATHS, 2);
	is_cached(client, 1);
	is_cached(client, 2);
	KUNIT_EXPECT_TRUE(test, is_cached(client, 1) && is_cached(client, 2));
	KUNIT_EXPECT_FALSE(test, is_cached(client, 0));
	fixture_advance(f, 61000);
	KUNIT_EXPECT_EQ(test, mad_qp_services(f->gsi)->sa->paths.count, 0);
}

static void every_port_event_empties_it(struct kunit *test)
{
	static const enum ib_event_type events[] = {
		IB_EVENT_SM_CHANGE, IB_EVENT_CLIENT_REREGISTER, IB_EVENT_LID_CHANGE,
		IB_EVENT_PKEY_CHANGE, IB_EVENT_PORT_ERR, IB_EVENT_PORT_ACTIVE,
	};
	struct client *client = having_asked(test->priv);
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(events); i++) {
		raise_event(test->priv, events[i]);
		KUNIT_EXPECT_FALSE_MSG(test, is_cached(client, 0), "%s", ib_event_msg(events[i]));
	}
}

static void time_out_connecting(struct fixture *f, u32 dlid)
{
	client_post(open_asker(f), (struct outgoing){
		.tid = 1, .class = IB_MGMT_CLASS_CM, .method = IB_MGMT_METHOD_SEND, .dlid = dlid,
		.attribute = be16_to_cpu(CM_REQ_ATTR_ID), .timeout_ms = TIMEOUT_MS });
	KUNIT_EXPECT_EQ(f->test, pass_time(f, TIMEOUT_MS + 4), 1);
}

static void a_connection_that_times_out_drops_its_paths(struct kunit *test)
{
	struct client *client = having_asked(test->priv);

	is_cached(client, 1);
	time_out_connecting(test->priv, DLID + 1);
	KUNIT_EXPECT_TRUE(test, is_cached(client, 0));
	time_out_connecting(test->priv, DLID);
	KUNIT_EXPECT_FALSE(test, is_cached(client, 0));
	KUNIT_EXPECT_FALSE(test, is_cached(client, 1));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(one_packet_serves_all),
	KUNIT_CASE(any_difference_keeps_queries_apart),
	KUNIT_CASE(the_first_caller_may_leave),
	KUNIT_CASE(all_who_have_sent_may_leave),
	KUNIT_CASE(a_query_that_was_lost_before_costs_nothing),
	KUNIT_CASE(each_keeps_its_deadline_and_its_attempts),
	KUNIT_CASE(a_port_event_divides_queries),
	KUNIT_CASE_PARAM(only_a_lasting_answer_is_shared, reply_cases_gen_params),
	KUNIT_CASE(a_reused_tid_misleads_nobody_else),
	KUNIT_CASE_PARAM(held_queries_are_shared_too, hold_cases_gen_params),
	KUNIT_CASE(a_group_has_a_limit),
	KUNIT_CASE(the_cache_is_off_until_it_is_wanted),
	KUNIT_CASE(it_keeps_to_its_age_and_its_size),
	KUNIT_CASE(every_port_event_empties_it),
	KUNIT_CASE(a_connection_that_times_out_drops_its_paths),
	{}
};

static struct kunit_suite suite = {
	.name = "path_share",
	.init = fixture_init,
	.exit = fixture_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
