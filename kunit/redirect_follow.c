// SPDX-License-Identifier: GPL-2.0-only
/* One request and the redirects that it meets. */
#include "redirect_rig.h"

#define MAX_HOPS	8

static void every_class_is_followed(struct kunit *test)
{
	static const u8 classes[] = {
		0x03, 0x04, 0x05, 0x06, 0x08, 0x09, 0x0f, 0x10, 0x12, 0x21, 0x30, 0x4f,
	};
	struct madsim_capture *first, *second;
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(classes); i++) {
		ask(client, .class = classes[i]);
		first = sent_to(f, ORIGIN);
		redirect(f, first, TARGET);
		KUNIT_ASSERT_EQ_MSG(test, packets_sent(f), 1, "class %#x", classes[i]);
		second = sent_to(f, TARGET);
		KUNIT_EXPECT_MEMEQ(test, &second->data[0], &first->data[0], IB_MGMT_MAD_SIZE);
		EXPECT_HEARD(client, "");
		reply(f, second, 0);
		KUNIT_EXPECT_EQ(test, client->events[1].retries, 0);
		EXPECT_HEARD(client, "answer done");
	}
	KUNIT_EXPECT_EQ(test, fixture_events(f, REDIRECT_FOLLOWED), ARRAY_SIZE(classes));
}

static const struct usable_target {
	const char *name;
	struct place where;
} usable_targets[] = {
	{ "another QP of the same port", { PEER_LID, 0x48, IB_QP1_QKEY, .pkey = 0xffff } },
	{ "QP1 of another port", { 0xbfff, 1, IB_QP1_QKEY, .pkey = 0xffff } },
	{ "keys and an SL of its own", { 9, 0xfffffe, 0x7fffffff, .pkey = OTHER_PKEY, .sl = 15 } },
	{ "a GRH", { 9, 0x48, 0x1234, 0xabcde, 0xffff, .gid = 3, .sl = 5, .traffic_class = 0x9c } },
};

KUNIT_ARRAY_PARAM_DESC(usable_targets, usable_targets, name);

static void the_whole_address_is_used_and_kept(struct kunit *test)
{
	const struct usable_target *target = test->param_value;
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);

	ask(client, .method = IB_MGMT_METHOD_SET);
	redirect(f, sent_to(f, ORIGIN), target->where);
	reply(f, sent_to(f, target->where), 0);
	ask(client);
	reply(f, sent_to(f, target->where), 0);
	EXPECT_HEARD(client, "answer done answer done");
}

static void a_limited_member_uses_the_key_that_it_has(struct kunit *test)
{
	struct place named = TARGET, used = TARGET;
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);

	named.pkey = LIMITED_PKEY | 0x8000;
	used.pkey = LIMITED_PKEY;
	ask(client);
	redirect(f, sent_to(f, ORIGIN), named);
	reply(f, sent_to(f, used), 0);
	EXPECT_HEARD(client, "answer done");
}

static void a_grh_is_dropped_for_a_target_without_a_gid(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	struct place origin = ORIGIN;

	origin.gid = 4;
	ask(client, .gid = 4);
	redirect(f, sent_to(f, origin), TARGET);
	reply(f, sent_to(f, TARGET), 0);
	EXPECT_HEARD(client, "answer done");
}

static void reserved_bits_do_not_matter(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	struct madsim_capture *request;
	struct ib_mad mad;

	ask(client);
	request = sent_to(f, ORIGIN);
	mad = redirect_mad(request, place_at(9, 0xff000048));
	reply_with(f, request, &mad);
	reply(f, sent_to(f, TARGET), 0);
	EXPECT_HEARD(client, "answer done");
}

static void the_caller_s_path_bits_are_kept(struct kunit *test)
{
	static const u8 path_bits[] = { 3, 1, 0 };
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	struct madsim_capture *request;
	unsigned int i;

	port_set_lids(f, OUR_LID, 2, SM_LID);
	for (i = 0; i < ARRAY_SIZE(path_bits); i++) {
		ask(client, .path_bits = path_bits[i]);
		if (!i)
			redirect(f, sent_to(f, ORIGIN), TARGET);
		request = sent_to(f, TARGET);
		KUNIT_EXPECT_EQ(test, request->packet.slid, OUR_LID | path_bits[i]);
		reply(f, request, 0);
		EXPECT_HEARD(client, "answer done");
	}
}

/* So does the SA of a virtual function, which is asked at its well-known GID. */
static void the_sa_may_answer_from_another_gid(struct kunit *test)
{
	struct place well_known = SUBNET_MANAGER, target = TARGET;
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	struct madsim_capture *request;

	well_known.gid = 2;
	target.gid = 5;
	ask(client, .lid = SM_LID, .gid = well_known.gid);
	request = sent_to(f, well_known);
	request->packet.grh.dgid = test_gid(3);
	redirect(f, request, target);
	reply(f, sent_to(f, target), 0);

	/* The redirect was cached, and after a fall-back the SA's BUSY still counts. */
	ask(client, .lid = SM_LID, .gid = well_known.gid);
	reply(f, sent_to(f, target), UNSUPPORTED);
	request = sent_to(f, well_known);
	request->packet.grh.dgid = test_gid(3);
	reply(f, request, BUSY);
	fixture_advance(f, 50);
	reply(f, sent_to(f, well_known), 0);
	EXPECT_HEARD(client, "answer done answer done");
}

static void a_full_tid_comes_back(struct kunit *test)
{
	const u64 tid = 0xfedcba9876543210;
	struct fixture *f = test->priv;
	struct client *client = requester(f, MADCORE_AGENT_FULL_TID);

	ask(client, .tid = tid);
	redirect(f, sent_to(f, ORIGIN), TARGET);
	reply(f, sent_to(f, TARGET), 0);
	KUNIT_ASSERT_NOT_NULL(test, client->events[0].received);
	KUNIT_EXPECT_EQ(test, be64_to_cpu(client->events[0].received->recv_buf.mad->mad_hdr.tid),
			tid);
	EXPECT_HEARD(client, "answer done");
}

static const struct bad_target {
	const char *name;
	struct place where;
	enum mad_stat reason;
} bad_targets[] = {
	{ "QP 0", { 9, 0, IB_QP1_QKEY, .pkey = 0xffff }, MAD_STAT_REDIRECT_BAD_QP },
	{ "the multicast QP", { 9, 0xffffff, 1, .pkey = 0xffff }, MAD_STAT_REDIRECT_BAD_QP },
	{ "a P_Key that we lack", { 9, 1, 1, .pkey = 0x8007 }, MAD_STAT_REDIRECT_BAD_PKEY },
	{ "P_Key 0", { 9, 1, IB_QP1_QKEY }, MAD_STAT_REDIRECT_BAD_PKEY },
	{ "P_Key 0x8000", { 9, 1, IB_QP1_QKEY, .pkey = 0x8000 }, MAD_STAT_REDIRECT_BAD_PKEY },
	{ "a controlled Q_Key", { 9, 2, 0x80010001, .pkey = 0xffff }, MAD_STAT_REDIRECT_BAD_QKEY },
	{ "the top bit alone", { 9, 2, 0x80000000, .pkey = 0xffff }, MAD_STAT_REDIRECT_BAD_QKEY },
	{ "no LID or GID", { 0, 1, IB_QP1_QKEY, .pkey = 0xffff }, MAD_STAT_REDIRECT_NO_TARGET },
	{ "a multicast LID", { 0xc000, 1, 1, .pkey = 0xffff }, MAD_STAT_REDIRECT_NO_TARGET },
	{ "the permissive LID", { 0xffff, 1, 1, .pkey = 0xffff }, MAD_STAT_REDIRECT_NO_TARGET },
};

KUNIT_ARRAY_PARAM_DESC(bad_targets, bad_targets, name);

static void a_bad_target_is_delivered_and_counted(struct kunit *test)
{
	const struct bad_target *target = test->param_value;
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);

	ask(client, .retries = 3);
	redirect(f, sent_to(f, ORIGIN), target->where);
	EXPECT_HEARD(client, "redirect done");
	KUNIT_EXPECT_EQ(test, packets_sent(f), 0);
	KUNIT_EXPECT_EQ(test, atomic_long_read(&fixture_stats(f)->counts[target->reason]), 1);
	KUNIT_EXPECT_EQ(test, port_cache(f)->index.count, 0);
}

static void two_targets_that_name_each_other_are_a_loop(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);

	ask(client, .retries = 3);
	redirect(f, sent_to(f, ORIGIN), TARGET);
	redirect(f, sent_to(f, TARGET), place_at(10, 0x49));
	redirect(f, sent_to(f, place_at(10, 0x49)), TARGET);
	EXPECT_HEARD(client, "timeout");
	KUNIT_EXPECT_EQ(test, fixture_drops(f, REDIRECT_LOOP), 1);

	/* The loop is not remembered. */
	ask(client);
	redirect(f, sent_to(f, ORIGIN), TARGET);
	redirect(f, sent_to(f, TARGET), ORIGIN);
	EXPECT_HEARD(client, "timeout");
	ask(client);
	redirect(f, sent_to(f, ORIGIN), ORIGIN);
	EXPECT_HEARD(client, "timeout");
	KUNIT_EXPECT_EQ(test, fixture_drops(f, REDIRECT_LOOP), 3);
	KUNIT_EXPECT_EQ(test, packets_sent(f), 0);
}

static struct madsim_capture *hop_along(struct fixture *f, u32 lid, unsigned int hops)
{
	u32 qpn;

	for (qpn = 1; qpn <= hops; qpn++)
		redirect(f, sent_to(f, place_at(lid, qpn)), place_at(lid, qpn + 1));
	return sent_to(f, place_at(lid, qpn));
}

static void eight_hops_are_the_most(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);

	ask(client, .lid = 20);
	reply(f, hop_along(f, 20, MAX_HOPS), 0);
	ask(client, .lid = 20);
	reply(f, sent_to(f, place_at(20, MAX_HOPS + 1)), 0);
	EXPECT_HEARD(client, "answer done answer done");

	ask(client, .lid = 21);
	redirect(f, hop_along(f, 21, MAX_HOPS), TARGET);
	EXPECT_HEARD(client, "redirect done");
	KUNIT_EXPECT_EQ(test, fixture_events(f, REDIRECT_NO_PATH), 1);
}

static void a_hop_does_not_add_time(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);

	ask(client, .timeout_ms = 1000);
	fixture_advance(f, 600);
	redirect(f, sent_to(f, ORIGIN), TARGET);
	sent_to(f, TARGET);
	fixture_advance(f, 275 - SLACK_MS);
	EXPECT_HEARD(client, "");
	fixture_advance(f, 3 * SLACK_MS);
	EXPECT_HEARD(client, "redirect done");
	KUNIT_EXPECT_EQ(test, fixture_events(f, REDIRECT_TOO_LATE), 1);
}

/* The target may have executed it, so the redirect would be a lie. */
static void a_redirected_set_is_sent_only_as_often_as_allowed(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	unsigned int i;

	ask(client, .method = IB_MGMT_METHOD_SET, .retries = 1);
	redirect(f, sent_to(f, ORIGIN), TARGET);
	for (i = 0; i < 2; i++) {
		sent_to(f, TARGET);
		fixture_advance(f, 1000 - SLACK_MS);
		KUNIT_EXPECT_EQ(test, packets_sent(f) + client_count(client), 0);
		fixture_advance(f, 2 * SLACK_MS);
	}
	EXPECT_HEARD(client, "timeout");
	KUNIT_EXPECT_EQ(test, packets_sent(f), 0);
}

static void a_late_redirect_of_a_set_is_left_to_the_caller(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);

	ask(client, .method = IB_MGMT_METHOD_SET);
	fixture_advance(f, 300);
	redirect(f, sent_to(f, ORIGIN), TARGET);
	EXPECT_HEARD(client, "redirect done");
	KUNIT_EXPECT_EQ(test, packets_sent(f), 0);
}

static void a_hop_does_not_use_a_retry(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);

	ask(client, .timeout_ms = 1000, .retries = 2);
	redirect(f, sent_to(f, ORIGIN), TARGET);
	sent_to(f, TARGET);
	fixture_advance(f, 1000 + SLACK_MS);
	sent_to(f, TARGET);
	fixture_advance(f, 1000 + SLACK_MS);
	reply(f, sent_to(f, TARGET), 0);
	KUNIT_EXPECT_EQ(test, client->events[1].retries, 2);
	EXPECT_HEARD(client, "answer done");
}

/* A retry crossed the first redirect, so the origin sends a second. */
static void a_repeated_redirect_is_no_loop(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	struct madsim_capture *request;

	ask(client);
	request = sent_to(f, ORIGIN);
	redirect(f, request, TARGET);
	redirect(f, request, TARGET);
	redirect(f, request, place_at(10, 0));
	KUNIT_EXPECT_EQ(test, fixture_drops(f, REDIRECT_STALE), 2);
	reply(f, sent_to(f, TARGET), 0);
	EXPECT_HEARD(client, "answer done");
	KUNIT_EXPECT_EQ(test, packets_sent(f), 0);
}

/* With completions held, the fixture cannot tell when a packet has left. */
static void redirect_when_sent(struct fixture *f, struct place from, struct place to)
{
	unsigned long deadline = jiffies + 60 * HZ;

	while (!packets_sent(f) && time_before(jiffies, deadline))
		fixture_settle(f);
	redirect(f, sent_to(f, from), to);
}

/* A Tavor reads an AH from its own memory, when the packet leaves. */
static void a_redirect_may_overtake_the_send_completion(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	u32 ahs;

	f->stalled = true;
	madsim_set_send_mode(f->dev, 1, 1, MADSIM_SEND_HOLD);
	ask(client);
	redirect_when_sent(f, ORIGIN, TARGET);
	ahs = madsim_get_counts(f->dev).ahs;
	redirect_when_sent(f, TARGET, place_at(10, 2));
	KUNIT_EXPECT_EQ_MSG(test, madsim_get_counts(f->dev).ahs, ahs + 1, "an AH in use has gone");
	fixture_stall(f, false);
	reply(f, sent_to(f, place_at(10, 2)), 0);
	EXPECT_HEARD(client, "answer done");
	KUNIT_EXPECT_EQ(test, madsim_get_counts(f->dev).ahs, ahs - 1);
}

static void a_redirected_request_can_be_modified_and_cancelled(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	struct ib_mad_send_buf *buf = ask(client, .timeout_ms = 1000);
	struct ib_ah *ah = buf->ah;

	redirect(f, sent_to(f, ORIGIN), TARGET);
	KUNIT_EXPECT_PTR_EQ(test, buf->ah, ah);
	KUNIT_EXPECT_EQ(test, ib_modify_mad(buf, 5000), 0);
	fixture_advance(f, 4300);
	KUNIT_ASSERT_STREQ(test, heard(client), "");
	ib_cancel_mad(buf);
	fixture_settle(f);
	reply(f, sent_to(f, TARGET), 0);
	EXPECT_HEARD(client, "cancelled");
}

static struct kunit_case cases[] = {
	KUNIT_CASE(every_class_is_followed),
	KUNIT_CASE_PARAM(the_whole_address_is_used_and_kept, usable_targets_gen_params),
	KUNIT_CASE(a_limited_member_uses_the_key_that_it_has),
	KUNIT_CASE(a_grh_is_dropped_for_a_target_without_a_gid),
	KUNIT_CASE(reserved_bits_do_not_matter),
	KUNIT_CASE(the_caller_s_path_bits_are_kept),
	KUNIT_CASE(the_sa_may_answer_from_another_gid),
	KUNIT_CASE(a_full_tid_comes_back),
	KUNIT_CASE_PARAM(a_bad_target_is_delivered_and_counted, bad_targets_gen_params),
	KUNIT_CASE(two_targets_that_name_each_other_are_a_loop),
	KUNIT_CASE(eight_hops_are_the_most),
	KUNIT_CASE(a_hop_does_not_add_time),
	KUNIT_CASE(a_redirected_set_is_sent_only_as_often_as_allowed),
	KUNIT_CASE(a_late_redirect_of_a_set_is_left_to_the_caller),
	KUNIT_CASE(a_hop_does_not_use_a_retry),
	KUNIT_CASE(a_repeated_redirect_is_no_loop),
	KUNIT_CASE(a_redirect_may_overtake_the_send_completion),
	KUNIT_CASE(a_redirected_request_can_be_modified_and_cancelled),
	{}
};

static struct kunit_suite suite = {
	.name = "redirect_follow",
	.init = redirect_rig_init,
	.exit = fixture_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
