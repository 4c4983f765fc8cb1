// SPDX-License-Identifier: GPL-2.0-only
/* A target that has a GID and no LID. */
#include <rdma/ib_cache.h>

#include "redirect_rig.h"

#define PATH_DGID	(IB_MGMT_SA_HDR + 8)
#define PATH_SGID	(IB_MGMT_SA_HDR + 24)
#define PATH_DLID	(IB_MGMT_SA_HDR + 40)

static const struct place named = { 0, 0x48, 0x1234, .pkey = 0xffff, .gid = 3 };
static const struct place found = { 9, 0x48, 0x1234, .pkey = 0xffff, .gid = 3 };

static struct madsim_capture *lookup_at(struct fixture *f, struct place sa)
{
	struct madsim_capture *lookup = sent_to(f, sa);
	const struct ib_sa_mad *mad = (const void *)lookup->data;
	const ib_sa_comp_mask needed = IB_SA_PATH_REC_DGID | IB_SA_PATH_REC_SGID;
	union ib_gid gid = test_gid(named.gid);
	struct kunit *test = f->test;

	KUNIT_ASSERT_EQ(test, mad->mad_hdr.mgmt_class, IB_MGMT_CLASS_SUBN_ADM);
	KUNIT_ASSERT_EQ(test, mad->mad_hdr.class_version, SA_VERSION);
	KUNIT_ASSERT_EQ(test, mad->mad_hdr.method, IB_MGMT_METHOD_GET);
	KUNIT_ASSERT_EQ(test, be16_to_cpu(mad->mad_hdr.attr_id), IB_SA_ATTR_PATH_REC);
	KUNIT_EXPECT_TRUE(test, (mad->sa_hdr.comp_mask & needed) == needed);
	KUNIT_EXPECT_MEMEQ(test, &lookup->data[PATH_DGID], &gid, sizeof(gid));
	KUNIT_ASSERT_EQ(test, rdma_query_gid(f->device, 1, 0, &gid), 0);
	KUNIT_EXPECT_MEMEQ(test, &lookup->data[PATH_SGID], &gid, sizeof(gid));
	return lookup;
}

static void give_path(struct fixture *f, struct madsim_capture *lookup, u16 lid)
{
	struct ib_mad mad = reply_mad(lookup, 0);

	put_unaligned_be16(lid, (u8 *)&mad + PATH_DLID);
	reply_with(f, lookup, &mad);
}

static struct ib_mad_send_buf *start(struct client *client)
{
	struct ib_mad_send_buf *buf = ask(client, .class = IB_MGMT_CLASS_PERF_MGMT);

	redirect(client->fixture, sent_to(client->fixture, ORIGIN), named);
	return buf;
}

static void the_sa_is_asked_once(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);

	start(client);
	give_path(f, lookup_at(f, SUBNET_MANAGER), found.lid);
	reply(f, sent_to(f, found), 0);
	ask(client, .class = IB_MGMT_CLASS_PERF_MGMT);
	reply(f, sent_to(f, found), 0);
	EXPECT_HEARD(client, "answer done answer done");
}

static void the_sa_may_be_the_one_that_moved(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);

	/* The query that waits for the lookup must not hold the lookup's place. */
	port_set(f, MAD_PARAM_PACE_SA, MAD_ON);
	port_set(f, MAD_PARAM_MAX_SA_WINDOW, 2);
	ask(client, .lid = SM_LID);
	redirect(f, sent_to(f, SUBNET_MANAGER), named);
	give_path(f, lookup_at(f, SUBNET_MANAGER), found.lid);
	reply(f, sent_to(f, found), 0);
	EXPECT_HEARD(client, "answer done");
}

static void the_lookup_follows_a_redirect_with_a_lid(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);

	start(client);
	redirect(f, lookup_at(f, SUBNET_MANAGER), place_at(30, 2));
	give_path(f, lookup_at(f, place_at(30, 2)), found.lid);
	reply(f, sent_to(f, found), 0);
	EXPECT_HEARD(client, "answer done");
}

static void expect_no_path(struct client *client)
{
	struct fixture *f = client->fixture;

	EXPECT_HEARD(client, "redirect done");
	KUNIT_EXPECT_GE(f->test, fixture_events(f, REDIRECT_NO_PATH), 1);
	KUNIT_EXPECT_EQ(f->test, packets_sent(f), 0);
	KUNIT_EXPECT_EQ(f->test, port_cache(f)->index.count, 0);
}

static void the_lookup_does_not_recurse(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);

	start(client);
	redirect(f, lookup_at(f, SUBNET_MANAGER), named);
	expect_no_path(client);
}

static void without_a_usable_path_the_redirect_is_delivered(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);

	start(client);
	reply(f, lookup_at(f, SUBNET_MANAGER), SA_NO_RECORDS);
	expect_no_path(client);
	start(client);
	give_path(f, lookup_at(f, SUBNET_MANAGER), 0);
	expect_no_path(client);
	start(client);
	give_path(f, lookup_at(f, SUBNET_MANAGER), 0xc001);
	expect_no_path(client);
	port_set_lids(f, OUR_LID, 0, 0);
	start(client);
	expect_no_path(client);
	KUNIT_EXPECT_EQ(test, fixture_events(f, REDIRECT_NO_PATH), 4);
}

static void the_lookup_spends_the_caller_s_time(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	struct madsim_capture *lookup;

	start(client);
	lookup = lookup_at(f, SUBNET_MANAGER);
	fixture_advance(f, 1000 + SLACK_MS);
	EXPECT_HEARD(client, "redirect done");
	fixture_discard_sent(f);
	give_path(f, lookup, found.lid);
	EXPECT_HEARD(client, "");
	KUNIT_EXPECT_EQ(test, packets_sent(f), 0);
}

static void a_gid_that_leads_back_is_a_loop(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);

	start(client);
	give_path(f, lookup_at(f, SUBNET_MANAGER), found.lid);
	redirect(f, sent_to(f, found), named);
	if (packets_sent(f))
		give_path(f, lookup_at(f, SUBNET_MANAGER), found.lid);
	EXPECT_HEARD(client, "timeout");
	KUNIT_EXPECT_EQ(test, fixture_drops(f, REDIRECT_LOOP), 1);
}

static void a_repeated_redirect_starts_no_second_lookup(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	struct madsim_capture *request;

	ask(client);
	request = sent_to(f, ORIGIN);
	redirect(f, request, named);
	redirect(f, request, named);
	give_path(f, lookup_at(f, SUBNET_MANAGER), found.lid);
	reply(f, sent_to(f, found), 0);
	EXPECT_HEARD(client, "answer done");
}

static void a_request_may_end_before_its_lookup(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	struct madsim_capture *lookup;

	ib_cancel_mad(start(client));
	fixture_settle(f);
	EXPECT_HEARD(client, "cancelled");
	give_path(f, lookup_at(f, SUBNET_MANAGER), found.lid);
	KUNIT_EXPECT_EQ(test, packets_sent(f), 0);

	mad_redirect_cache_flush(port_cache(f), true);
	start(client);
	lookup = lookup_at(f, SUBNET_MANAGER);
	client_close(client);
	give_path(f, lookup, found.lid);
	EXPECT_HEARD(client, "cancelled");
	KUNIT_EXPECT_EQ(test, packets_sent(f), 0);

	/* This one is open when the device goes. */
	mad_redirect_cache_flush(port_cache(f), true);
	start(requester(f, 0));
	lookup_at(f, SUBNET_MANAGER);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(the_sa_is_asked_once),
	KUNIT_CASE(the_sa_may_be_the_one_that_moved),
	KUNIT_CASE(the_lookup_follows_a_redirect_with_a_lid),
	KUNIT_CASE(the_lookup_does_not_recurse),
	KUNIT_CASE(without_a_usable_path_the_redirect_is_delivered),
	KUNIT_CASE(the_lookup_spends_the_caller_s_time),
	KUNIT_CASE(a_gid_that_leads_back_is_a_loop),
	KUNIT_CASE(a_repeated_redirect_starts_no_second_lookup),
	KUNIT_CASE(a_request_may_end_before_its_lookup),
	{}
};

static struct kunit_suite suite = {
	.name = "redirect_lookup",
	.init = redirect_rig_init,
	.exit = fixture_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
