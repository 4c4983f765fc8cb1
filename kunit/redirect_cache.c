// SPDX-License-Identifier: GPL-2.0-only
/* What the next request gains from a redirect, and when it is forgotten. */
#include "redirect_rig.h"

#define VENDOR_CLASS	0x30

static void learn(struct client *client, u32 lid)
{
	struct fixture *f = client->fixture;

	ask(client, .lid = lid);
	redirect(f, sent_to(f, place_at(lid, 1)), TARGET);
	reply(f, sent_to(f, TARGET), 0);
	EXPECT_HEARD(client, "answer done");
}

static struct client *having_learnt(struct fixture *f)
{
	struct client *client = requester(f, 0);

	learn(client, PEER_LID);
	return client;
}

static bool is_cached(struct client *client, u32 lid)
{
	struct madsim_capture *request;

	ask(client, .lid = lid);
	request = fixture_take(client->fixture);
	KUNIT_ASSERT_NOT_NULL(client->fixture->test, request);
	reply(client->fixture, request, 0);
	EXPECT_HEARD(client, "answer done");
	return request->packet.dest_qpn == TARGET.qpn;
}

static void any_agent_goes_straight_there(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *other = requester(f, MADCORE_AGENT_FULL_TID);
	struct mad_redirect_record record;
	unsigned long cursor = 0;

	client_close(having_learnt(f));
	ask(other, .method = SA_GET_TABLE);
	reply(f, sent_to(f, TARGET), 0);
	EXPECT_HEARD(other, "answer done");
	KUNIT_EXPECT_EQ(test, fixture_events(f, REDIRECT_CACHE_HIT), 1);

	KUNIT_ASSERT_EQ(test, mad_redirect_cache_read(port_cache(f), &cursor, &record), 1);
	KUNIT_EXPECT_EQ(test, record.class, IB_MGMT_CLASS_SUBN_ADM);
	KUNIT_EXPECT_EQ(test, record.origin.lid, PEER_LID);
	KUNIT_EXPECT_EQ(test, record.origin.qpn, 1);
	KUNIT_EXPECT_EQ(test, record.target.lid, TARGET.lid);
	KUNIT_EXPECT_EQ(test, record.target.qpn, TARGET.qpn);
	KUNIT_EXPECT_EQ(test, record.target.qkey, IB_QP1_QKEY);
	KUNIT_EXPECT_EQ(test, record.hits, 1);
	KUNIT_EXPECT_EQ(test, record.expires_ms, 300 * MSEC_PER_SEC);
	KUNIT_EXPECT_EQ(test, mad_redirect_cache_read(port_cache(f), &cursor, &record), 0);
}

static void the_key_is_class_oui_lid_gid_and_qp(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	struct place global = ORIGIN;

	ask(client, .class = VENDOR_CLASS);
	redirect(f, sent_to(f, ORIGIN), TARGET);
	reply(f, sent_to(f, TARGET), 0);

	ask(client, .class = VENDOR_CLASS + 1);
	sent_to(f, ORIGIN);
	ask(client, .class = VENDOR_CLASS, .oui = TEST_OUI + 1);
	sent_to(f, ORIGIN);
	ask(client, .class = VENDOR_CLASS, .lid = 8);
	sent_to(f, place_at(8, 1));
	ask(client, .class = VENDOR_CLASS, .qpn = 2);
	sent_to(f, place_at(PEER_LID, 2));
	global.gid = 1;
	ask(client, .class = VENDOR_CLASS, .gid = 1);
	sent_to(f, global);
	ask(client, .class = VENDOR_CLASS);
	sent_to(f, TARGET);
}

static void only_reads_that_await_a_response_use_it(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = having_learnt(f);

	ask(client, .method = IB_MGMT_METHOD_GET_RESP, .no_timeout = true);
	sent_to(f, ORIGIN);
	ask(rmpp_requester(f), .method = IB_SA_METHOD_GET_TABLE_RESP, .segments = 2);
	sent_to(f, ORIGIN);
	ask(client, .no_timeout = true);
	sent_to(f, ORIGIN);
	ask(client, .method = IB_MGMT_METHOD_SET);
	sent_to(f, ORIGIN);
	/* The SA that moved is at ORIGIN; its subscriber there has not. */
	ask(client, .method = IB_MGMT_METHOD_REPORT);
	sent_to(f, ORIGIN);
}

static void an_unasked_redirect_makes_no_entry(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	struct madsim_capture *request;

	ask(client);
	request = sent_to(f, ORIGIN);
	reply(f, request, 0);
	redirect(f, request, TARGET);
	EXPECT_HEARD(client, "answer done");
	KUNIT_EXPECT_EQ(test, fixture_drops(f, UNMATCHED), 1);
	KUNIT_EXPECT_FALSE(test, is_cached(client, PEER_LID));
}

static void a_redirect_from_elsewhere_is_followed_but_not_kept(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	struct madsim_capture *request;

	ask(client);
	request = sent_to(f, ORIGIN);
	request->packet.dlid = 8;
	redirect(f, request, place_at(10, 2));
	redirect(f, sent_to(f, place_at(10, 2)), TARGET);
	reply(f, sent_to(f, TARGET), 0);

	ask(client);
	request = sent_to(f, ORIGIN);
	request->packet.dest_qpn = 5;
	redirect(f, request, TARGET);
	reply(f, sent_to(f, TARGET), 0);
	EXPECT_HEARD(client, "answer done answer done");
	KUNIT_EXPECT_EQ(test, port_cache(f)->index.count, 0);
}

static void a_silent_target_gets_half_the_time(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = having_learnt(f);

	ask(client, .timeout_ms = 1000);
	sent_to(f, TARGET);
	fixture_advance(f, 500 - SLACK_MS);
	KUNIT_EXPECT_EQ(test, packets_sent(f), 0);
	fixture_advance(f, 2 * SLACK_MS);
	KUNIT_EXPECT_EQ(test, port_cache(f)->index.count, 0);
	KUNIT_EXPECT_EQ(test, fixture_events(f, REDIRECT_FELL_BACK), 1);
	sent_to(f, ORIGIN);
	fixture_advance(f, 1000 - SLACK_MS);
	EXPECT_HEARD(client, "");
	fixture_advance(f, 2 * SLACK_MS);
	EXPECT_HEARD(client, "timeout");
}

static void the_origin_then_gets_every_attempt(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = having_learnt(f);
	unsigned int i;

	ask(client, .timeout_ms = 4000, .retries = 2);
	sent_to(f, TARGET);
	fixture_advance(f, 1000 + SLACK_MS);
	for (i = 0; i < 3; i++) {
		sent_to(f, ORIGIN);
		fixture_advance(f, 4000 + SLACK_MS);
	}
	EXPECT_HEARD(client, "timeout");
}

static void the_origin_may_name_the_silent_target_again(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = having_learnt(f);

	ask(client);
	sent_to(f, TARGET);
	fixture_advance(f, 600);
	redirect(f, sent_to(f, ORIGIN), TARGET);
	reply(f, sent_to(f, TARGET), 0);
	EXPECT_HEARD(client, "answer done");
	KUNIT_EXPECT_TRUE(test, is_cached(client, PEER_LID));
}

static void a_late_answer_of_the_target_still_counts(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	struct madsim_capture *request;

	learn(client, PEER_LID);
	ask(client);
	request = sent_to(f, TARGET);
	fixture_advance(f, 600);
	sent_to(f, ORIGIN);
	reply(f, request, 0);
	EXPECT_HEARD(client, "answer done");
}

static void a_target_that_never_answers_is_not_kept(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);

	ask(client);
	redirect(f, sent_to(f, ORIGIN), TARGET);
	fixture_advance(f, 1000 + SLACK_MS);
	EXPECT_HEARD(client, "redirect done");
	KUNIT_EXPECT_EQ(test, port_cache(f)->index.count, 0);
}

static void an_old_silence_does_not_remove_a_newer_entry(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = having_learnt(f);

	ask(client, .timeout_ms = 4000);
	sent_to(f, TARGET);
	ask(client);
	redirect(f, sent_to(f, TARGET), place_at(10, 2));
	redirect(f, sent_to(f, ORIGIN), place_at(10, 2));
	reply(f, sent_to(f, place_at(10, 2)), 0);
	fixture_advance(f, 2100);
	fixture_discard_sent(f);
	ask(client);
	sent_to(f, place_at(10, 2));
}

static void a_target_may_hand_the_service_back(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = having_learnt(f);

	ask(client);
	redirect(f, sent_to(f, TARGET), ORIGIN);
	reply(f, sent_to(f, ORIGIN), 0);
	EXPECT_HEARD(client, "answer done");
	KUNIT_EXPECT_FALSE(test, is_cached(client, PEER_LID));
}

static void a_cached_target_that_goes_wrong_is_forgotten(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = having_learnt(f);

	ask(client);
	redirect(f, sent_to(f, TARGET), place_at(10, 0));
	reply(f, sent_to(f, ORIGIN), 0);
	EXPECT_HEARD(client, "answer done");
	KUNIT_EXPECT_FALSE(test, is_cached(client, PEER_LID));
}

static void what_the_target_does_not_serve_goes_to_the_origin(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = having_learnt(f);

	ask(client);
	reply(f, sent_to(f, TARGET), UNSUPPORTED);
	reply(f, sent_to(f, ORIGIN), 0);
	EXPECT_HEARD(client, "answer done");

	/* If the origin insists, the target's word is final. */
	ask(client);
	reply(f, sent_to(f, TARGET), UNSUPPORTED);
	redirect(f, sent_to(f, ORIGIN), TARGET);
	reply(f, sent_to(f, TARGET), UNSUPPORTED);
	EXPECT_HEARD(client, "refusal done");

	ask(client);
	reply(f, sent_to(f, TARGET), SA_NO_RECORDS);
	EXPECT_HEARD(client, "refusal done");
	KUNIT_EXPECT_TRUE(test, is_cached(client, PEER_LID));
}

static void entries_age_even_in_use(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = having_learnt(f);

	fixture_advance(f, 299 * MSEC_PER_SEC);
	KUNIT_EXPECT_TRUE(test, is_cached(client, PEER_LID));
	fixture_advance(f, 2 * MSEC_PER_SEC);
	KUNIT_EXPECT_FALSE(test, is_cached(client, PEER_LID));

	port_set(f, MAD_PARAM_REDIRECT_AGE_S, 5);
	learn(client, PEER_LID);
	fixture_advance(f, 7 * MSEC_PER_SEC);
	KUNIT_EXPECT_EQ(test, port_cache(f)->index.count, 0);
}

static void the_oldest_is_evicted(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	u32 lid;

	port_set(f, MAD_PARAM_MAX_REDIRECTS, 3);
	for (lid = 20; lid < 25; lid++)
		learn(client, lid);
	KUNIT_EXPECT_EQ(test, fixture_events(f, REDIRECT_EVICTED), 2);
	for (lid = 20; lid < 25; lid++)
		KUNIT_EXPECT_EQ(test, is_cached(client, lid), lid >= 22);

	port_set(f, MAD_PARAM_MAX_REDIRECTS, 1);
	learn(client, 25);
	KUNIT_EXPECT_EQ(test, port_cache(f)->index.count, 1);
}

static const struct port_event {
	const char *name;
	enum ib_event_type type;
} port_events[] = {
	{ "SM", IB_EVENT_SM_CHANGE },
	{ "reregistration", IB_EVENT_CLIENT_REREGISTER },
	{ "LID", IB_EVENT_LID_CHANGE },
	{ "P_Key", IB_EVENT_PKEY_CHANGE },
};

KUNIT_ARRAY_PARAM_DESC(port_events, port_events, name);

static void a_change_empties_it(struct kunit *test)
{
	const struct port_event *event = test->param_value;
	struct fixture *f = test->priv;
	struct client *client = having_learnt(f);

	madsim_port_event(f->dev, 1, event->type);
	port_await_events(f);
	KUNIT_EXPECT_FALSE(test, is_cached(client, PEER_LID));
}

static void a_flush_spares_requests_under_way(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = having_learnt(f);

	learn(client, 20);
	ask(client);
	KUNIT_EXPECT_EQ(test, mad_redirect_cache_flush(port_cache(f), false), 2);
	reply(f, sent_to(f, TARGET), 0);
	EXPECT_HEARD(client, "answer done");
	KUNIT_EXPECT_FALSE(test, is_cached(client, PEER_LID));
}

static int pin(struct fixture *f, u32 lid, struct madcore_target target)
{
	const struct mad_redirect_record record = {
		.class = IB_MGMT_CLASS_SUBN_ADM, .origin = { .lid = lid, .qpn = 1 },
		.target = target,
	};
	const char *why = NULL;
	int ret = mad_redirect_cache_pin(port_cache(f), &record, &why);

	KUNIT_EXPECT_EQ(f->test, ret == -EINVAL || ret == -ENOKEY, !!why);
	return ret;
}

static void a_permanent_entry_stays_until_it_is_deleted(struct kunit *test)
{
	const struct mad_redirect_record origin = {
		.class = IB_MGMT_CLASS_SUBN_ADM, .origin = { .lid = 20, .qpn = 1 },
	};
	const struct madcore_target target = { .lid = TARGET.lid, .qpn = TARGET.qpn };
	struct fixture *f = test->priv;
	struct client *client = having_learnt(f);

	port_set(f, MAD_PARAM_MAX_REDIRECTS, 1);
	KUNIT_ASSERT_EQ(test, pin(f, 20, target), 0);
	KUNIT_EXPECT_EQ(test, pin(f, 20, target), 0);
	KUNIT_EXPECT_EQ(test, pin(f, 21, target), -ENOSPC);
	learn(client, 22);
	fixture_advance(f, 1000 * MSEC_PER_SEC);
	madsim_port_event(f->dev, 1, IB_EVENT_PKEY_CHANGE);
	port_await_events(f);
	KUNIT_EXPECT_EQ(test, mad_redirect_cache_flush(port_cache(f), false), 0);

	ask(client, .lid = 20);
	sent_to(f, TARGET);
	fixture_advance(f, 600);
	redirect(f, sent_to(f, place_at(20, 1)), place_at(10, 2));
	reply(f, sent_to(f, place_at(10, 2)), 0);
	EXPECT_HEARD(client, "answer done");
	KUNIT_EXPECT_TRUE(test, is_cached(client, 20));

	KUNIT_EXPECT_EQ(test, mad_redirect_cache_delete(port_cache(f), &origin), 0);
	KUNIT_EXPECT_EQ(test, mad_redirect_cache_delete(port_cache(f), &origin), -ENOENT);
	KUNIT_EXPECT_FALSE(test, is_cached(client, 20));
}

static void a_set_to_a_permanent_target_never_falls_back(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);

	KUNIT_ASSERT_EQ(test, pin(f, PEER_LID, (struct madcore_target){
		.lid = TARGET.lid, .qpn = TARGET.qpn }), 0);
	ask(client, .method = IB_MGMT_METHOD_SET);
	sent_to(f, TARGET);
	fixture_advance(f, 1000 + SLACK_MS);
	EXPECT_HEARD(client, "timeout");
	KUNIT_EXPECT_EQ(test, packets_sent(f), 0);
}

static void a_permanent_entry_follows_its_p_key(struct kunit *test)
{
	static const u16 swapped[] = { LIMITED_PKEY, OTHER_PKEY }, gone[] = { 0x8008, 0x8009 };
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	struct place target = TARGET;

	target.pkey = OTHER_PKEY;
	KUNIT_ASSERT_EQ(test, pin(f, PEER_LID, (struct madcore_target){
		.lid = target.lid, .qpn = target.qpn, .pkey = target.pkey }), 0);
	ask(client);
	sent_to(f, target);
	madsim_set_pkeys(f->dev, 1, 1, swapped, ARRAY_SIZE(swapped));
	port_await_events(f);
	ask(client);
	sent_to(f, target);
	madsim_set_pkeys(f->dev, 1, 1, gone, ARRAY_SIZE(gone));
	port_await_events(f);
	ask(client);
	sent_to(f, ORIGIN);
}

static void a_bad_permanent_entry_is_refused(struct kunit *test)
{
	static const struct madcore_target targets[] = {
		{ .qpn = 2 },
		{ .lid = 0xc000, .qpn = 2 },
		{ .lid = 9 },
		{ .lid = 9, .qpn = 2, .qkey = 0x80000001 },
	};
	const struct madcore_target other_partition = { .lid = 9, .qpn = 2, .pkey = 0x8007 };
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(targets); i++)
		KUNIT_EXPECT_EQ_MSG(test, pin(test->priv, 20, targets[i]), -EINVAL, "row %u", i);
	KUNIT_EXPECT_EQ(test, pin(test->priv, 20, other_partition), -ENOKEY);
	KUNIT_EXPECT_EQ(test, port_cache(test->priv)->index.count, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(any_agent_goes_straight_there),
	KUNIT_CASE(the_key_is_class_oui_lid_gid_and_qp),
	KUNIT_CASE(only_reads_that_await_a_response_use_it),
	KUNIT_CASE(an_unasked_redirect_makes_no_entry),
	KUNIT_CASE(a_redirect_from_elsewhere_is_followed_but_not_kept),
	KUNIT_CASE(a_silent_target_gets_half_the_time),
	KUNIT_CASE(the_origin_then_gets_every_attempt),
	KUNIT_CASE(the_origin_may_name_the_silent_target_again),
	KUNIT_CASE(a_late_answer_of_the_target_still_counts),
	KUNIT_CASE(a_target_that_never_answers_is_not_kept),
	KUNIT_CASE(an_old_silence_does_not_remove_a_newer_entry),
	KUNIT_CASE(a_target_may_hand_the_service_back),
	KUNIT_CASE(a_cached_target_that_goes_wrong_is_forgotten),
	KUNIT_CASE(what_the_target_does_not_serve_goes_to_the_origin),
	KUNIT_CASE(entries_age_even_in_use),
	KUNIT_CASE(the_oldest_is_evicted),
	KUNIT_CASE_PARAM(a_change_empties_it, port_events_gen_params),
	KUNIT_CASE(a_flush_spares_requests_under_way),
	KUNIT_CASE(a_permanent_entry_stays_until_it_is_deleted),
	KUNIT_CASE(a_set_to_a_permanent_target_never_falls_back),
	KUNIT_CASE(a_permanent_entry_follows_its_p_key),
	KUNIT_CASE(a_bad_permanent_entry_is_refused),
	{}
};

static struct kunit_suite suite = {
	.name = "redirect_cache",
	.init = redirect_rig_init,
	.exit = fixture_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
