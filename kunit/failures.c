// SPDX-License-Identifier: GPL-2.0-only
/* What is kept of a failed send, and of the sources of requests. */
#include <rdma/ib_sa.h>

#include "fixture.h"
#include "mad/sources.h"

static const struct madcore_agent_attr requester = { .qp_type = IB_QPT_GSI };

/* Returns how many entries there are. */
static unsigned int read_last(struct fixture *f, struct mad_failure *last)
{
	unsigned int count = 0;

	for (last->sequence = 0; mad_failures_read(f->gsi, last->sequence + 1, last); count++)
		KUNIT_EXPECT_NULL(f->test, last->owner.pid);
	return count;
}

static void a_success_leaves_nothing(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = client_open(f, requester);
	struct ib_mad_send_buf *req;
	struct mad_failure last;

	client_post(client, (struct outgoing){ .timeout_ms = 100 });
	fixture_answer(f, PEER_LID, fixture_expect_sent(f));
	/* This is how the CM ends a request that has been answered. */
	req = client_post(client, (struct outgoing){
		.class = IB_MGMT_CLASS_CM, .method = IB_MGMT_METHOD_SEND, .timeout_ms = 100 });
	ib_cancel_mad(req);
	fixture_settle(f);
	KUNIT_EXPECT_EQ(test, read_last(f, &last), 0);
	KUNIT_EXPECT_EQ(test, fixture_events(f, FAILED), 0);
}

static void a_timeout_names_its_module_and_group(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = client_open(f, requester);
	struct ib_mad_send_buf *join = client_post(client, (struct outgoing){
		.attribute = IB_SA_ATTR_MC_MEMBER_REC, .timeout_ms = 100, .retries = 2 });
	struct ib_sa_mad *mad = join->mad;
	struct mad_failure last;
	int i;

	mad->sa_hdr.comp_mask = IB_SA_MCMEMBER_REC_MGID;
	memset(mad->data, 0xff, 16);
	for (i = 0; i < 3; i++)
		fixture_advance(f, 200);
	KUNIT_ASSERT_EQ(test, read_last(f, &last), 1);
	KUNIT_EXPECT_EQ(test, last.outcome, MAD_STAT_TIMED_OUT);
	KUNIT_EXPECT_STREQ(test, last.owner.name, KBUILD_MODNAME);
	KUNIT_EXPECT_EQ(test, last.attempts, 3);
	KUNIT_EXPECT_EQ(test, last.to.lid, PEER_LID);
	KUNIT_EXPECT_NULL(test, memchr_inv(&last.subject_gid, 0xff, sizeof(last.subject_gid)));
}

static void a_late_reply_counts_once_after_its_agent_has_gone(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = client_open(f, requester);
	struct ib_rmpp_mad *request;
	struct mad_failure last;
	u64 sequence;

	client_post(client, (struct outgoing){ .timeout_ms = 100 });
	request = fixture_expect_sent(f);
	client_close(client);
	KUNIT_ASSERT_EQ(test, read_last(f, &last), 1);
	KUNIT_EXPECT_EQ(test, last.outcome, MAD_STAT_CANCELLED);
	KUNIT_EXPECT_EQ(test, last.late_us, 0);
	sequence = last.sequence;

	fixture_answer(f, PEER_LID, request);
	fixture_answer(f, PEER_LID, request);
	KUNIT_ASSERT_EQ(test, read_last(f, &last), 1);
	KUNIT_EXPECT_GT(test, last.late_us, 0);
	KUNIT_EXPECT_GT(test, last.sequence, sequence);
	KUNIT_EXPECT_EQ(test, fixture_events(f, LATE_REPLY), 1);
}

static void a_flood_stands_out_among_thousands_of_sources(struct kunit *test)
{
	enum { NODES = 3 * MAD_SOURCES, FLOODER = 40000, EVERY = 8 };
	struct ib_rmpp_mad request = sa_mad(IB_MGMT_METHOD_SEND, IB_SA_ATTR_PATH_REC, 1);
	struct mad_source source, most = {};
	struct fixture *f = test->priv;
	unsigned int i;

	for (i = 0; i < NODES; i++) {
		fixture_inject(f, i + 1, &request);
		if (i % EVERY == 0)
			fixture_inject(f, FLOODER, &request);
	}
	for (i = 0; i < MAD_SOURCES; i++) {
		source = mad_source_read(f->gsi, i);
		if (source.requests - source.excess > most.requests - most.excess)
			most = source;
	}
	KUNIT_EXPECT_EQ(test, most.lid, FLOODER);
	KUNIT_EXPECT_EQ(test, most.attribute, IB_SA_ATTR_PATH_REC);
	KUNIT_EXPECT_LE(test, most.requests - most.excess, NODES / EVERY);
	KUNIT_EXPECT_GE(test, most.requests, NODES / EVERY);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_success_leaves_nothing),
	KUNIT_CASE(a_timeout_names_its_module_and_group),
	KUNIT_CASE(a_late_reply_counts_once_after_its_agent_has_gone),
	KUNIT_CASE_SLOW(a_flood_stands_out_among_thousands_of_sources),
	{}
};

static struct kunit_suite suite = {
	.name = "failures",
	.init = fixture_init,
	.exit = fixture_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
