// SPDX-License-Identifier: GPL-2.0-only
/* Attribute claims and IsSM, as a kernel client meets them. */
#include "fixture.h"

#define PEER_TID	0x00abcdef00000001ULL
#define SM_INFO		0x0020
#define PATH_RECORD	0x0035
#define MULTI_PATH	0x003a

static const u16 multi_path[] = { MULTI_PATH }, sm_info[] = { 0x10, SM_INFO };
static const struct ib_mad_reg_req sa_get = { 0x03, SA_VERSION, {}, { BIT(IB_MGMT_METHOD_GET) } };
static const struct ib_mad_reg_req smp_get = { 0x81, 1, {}, { BIT(IB_MGMT_METHOD_GET) } };
static const struct ib_mad_reg_req smp_set = { 0x01, 1, {}, { BIT(IB_MGMT_METHOD_SET) } };
static const struct ib_mad_reg_req smp_none = { 0x81, 1, {}, { BIT(IB_MGMT_METHOD_TRAP_REPRESS) } };

static bool shows_issm(struct fixture *f)
{
	struct ib_port_attr attr;

	KUNIT_ASSERT_EQ(f->test, ib_query_port(f->device, 1, &attr), 0);
	return attr.port_cap_flags & IB_PORT_SM;
}

static const struct option_case {
	const char *name;
	struct madcore_agent_attr attr;
	int result;
	bool issm;
} options[] = {
	{ "an unknown flag", { .flags = BIT(1) }, -EINVAL },
	{ "an unknown option", { .options = BIT(31) }, -EINVAL },
	{ "attributes without a class", { .attributes = sm_info, .num_attributes = 1 }, -EINVAL },
	{ "a count without a list", { .req = &sa_get, .num_attributes = 1 }, -EINVAL },
	{ "too many attributes", { .req = &sa_get, .attributes = sm_info,
				   .num_attributes = MADCORE_MAX_ATTRIBUTES + 1 }, -EINVAL },
	{ "full TIDs with user RMPP", { .req = &sa_get, .flags = IB_MAD_USER_RMPP,
					.options = MADCORE_AGENT_FULL_TID }, -EINVAL },
	{ "IsSM on QP1", { .req = &sa_get, .options = MADCORE_AGENT_IS_SM }, -EINVAL },
	{ "IsSM without requests", { .req = &smp_none, .options = MADCORE_AGENT_IS_SM }, -EINVAL },
	{ "IsSM", { .req = &smp_get, .options = MADCORE_AGENT_IS_SM }, 0, true },
	{ "a claim on SMInfo", { .req = &smp_set, .attributes = sm_info, .num_attributes = 2 },
	  0, true },
	{ "a claim on 0x10", { .req = &smp_get, .attributes = sm_info, .num_attributes = 1 } },
	{ "the whole SMP method", { .req = &smp_get } },
	{ "0x20 of the SA", { .req = &sa_get, .attributes = sm_info, .num_attributes = 2 } },
};

KUNIT_ARRAY_PARAM_DESC(options, options, name);

static void registration(struct kunit *test)
{
	const struct option_case *c = test->param_value;
	struct client *client = client_try_open(test->priv, c->attr);

	KUNIT_EXPECT_EQ(test, PTR_ERR_OR_ZERO(client), c->result);
	KUNIT_EXPECT_EQ(test, shows_issm(test->priv), c->issm);
	if (!IS_ERR(client))
		client_close(client);
	KUNIT_EXPECT_FALSE(test, shows_issm(test->priv));
}

static void issm_goes_with_the_last_holder(struct kunit *test)
{
	struct madcore_agent_attr sm = { .req = &smp_get, .options = MADCORE_AGENT_IS_SM };
	struct fixture *f = test->priv;
	struct client *client;

	KUNIT_ASSERT_EQ(test, madcore_hold_issm(f->device, 1), 0);
	client = client_open(f, sm);
	madcore_release_issm(f->device, 1);
	KUNIT_EXPECT_EQ(test, PTR_ERR(client_try_open(f, sm)), -EINVAL);
	KUNIT_EXPECT_TRUE(test, shows_issm(f));
	client_close(client);
	KUNIT_EXPECT_FALSE(test, shows_issm(f));
	KUNIT_EXPECT_EQ(test, madcore_hold_issm(f->device, 2), -ENODEV);
}

static void an_agent_knows_its_module(struct kunit *test)
{
	struct client *client = client_open_sa_server(test->priv, NULL, 0);

	KUNIT_EXPECT_STREQ(test, mad_agent_of(client->agent)->owner.name, KBUILD_MODNAME);
}

static void an_attribute_that_nobody_claims_gets_the_error_reply(struct kunit *test)
{
	struct ib_rmpp_mad get = sa_mad(IB_MGMT_METHOD_GET, PATH_RECORD, PEER_TID);
	struct client *server = client_open_sa_server(test->priv, multi_path, 1);
	struct ib_mad_hdr *reply;

	fixture_inject(test->priv, PEER_LID, &get);
	reply = &fixture_expect_sent(test->priv)->mad_hdr;
	KUNIT_EXPECT_EQ(test, reply->method, IB_MGMT_METHOD_GET_RESP);
	KUNIT_EXPECT_EQ(test, be16_to_cpu(reply->status), 0x000c);
	KUNIT_EXPECT_EQ(test, client_count(server), 0);
}

/* The ACK names PathRecord, which is the other agent's, and that one runs no RMPP. */
static void acks_go_to_the_sender_of_the_reply(struct kunit *test)
{
	struct madcore_agent_attr whole_method = { .req = &sa_get };
	struct client *other = client_open(test->priv, whole_method);
	struct client *server = client_open_sa_server(test->priv, multi_path, 1);
	struct ib_rmpp_mad *ack;

	client_post(server, (struct outgoing){
		.tid = PEER_TID, .method = IB_MGMT_METHOD_GET_RESP, .attribute = PATH_RECORD,
		.rmpp = true });
	ack = fixture_expect_sent(test->priv);
	ack->mad_hdr.method = IB_MGMT_METHOD_GET;
	ack->rmpp_hdr.rmpp_type = IB_MGMT_RMPP_TYPE_ACK;
	fixture_inject(test->priv, PEER_LID, ack);

	KUNIT_ASSERT_EQ(test, client_count(server), 1);
	KUNIT_EXPECT_EQ(test, server->events[0].status, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, client_count(other), 0);
}

static void segments_follow_the_first_when_claims_change(struct kunit *test)
{
	static const u16 attribute_0[] = { 0 };
	struct ib_rmpp_mad mad = sa_segment(SA_GET_TABLE, PEER_TID, 1, false);
	struct client *before = client_open_sa_server(test->priv, NULL, 0), *after;

	fixture_inject(test->priv, PEER_LID, &mad);
	after = client_open_sa_server(test->priv, attribute_0, 1);
	mad = sa_segment(SA_GET_TABLE, PEER_TID, 2, true);
	fixture_inject(test->priv, PEER_LID, &mad);
	KUNIT_EXPECT_EQ(test, client_count(before), 1);
	KUNIT_EXPECT_EQ(test, client_count(after), 0);

	mad = sa_segment(SA_GET_TABLE, PEER_TID + 1, 1, true);
	fixture_inject(test->priv, PEER_LID, &mad);
	KUNIT_EXPECT_EQ(test, client_count(after), 1);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(registration, options_gen_params),
	KUNIT_CASE(issm_goes_with_the_last_holder),
	KUNIT_CASE(an_agent_knows_its_module),
	KUNIT_CASE(an_attribute_that_nobody_claims_gets_the_error_reply),
	KUNIT_CASE(acks_go_to_the_sender_of_the_reply),
	KUNIT_CASE(segments_follow_the_first_when_claims_change),
	{}
};

static struct kunit_suite suite = {
	.name = "claims",
	.init = fixture_init,
	.exit = fixture_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
