// SPDX-License-Identifier: GPL-2.0-only
/* Who still sees redirects and BUSY, and the other kinds of port. Each case opens its own. */
#include "redirect_rig.h"

static struct fixture *open_port(struct kunit *test, enum madsim_port_kind kind)
{
	return redirect_rig_open(test, &(struct madsim_config){ .kind[1] = kind });
}

static void expect_passed_through(struct client *client, u8 class, u16 status, u8 gid)
{
	struct fixture *f = client->fixture;
	struct madsim_capture *request;
	struct ib_mad mad;

	ask(client, .class = class, .gid = gid, .retries = 3);
	request = fixture_take(f);
	KUNIT_ASSERT_NOT_NULL(f->test, request);
	KUNIT_EXPECT_EQ(f->test, request->packet.dest_qpn, 1);
	mad = status == BUSY ? reply_mad(request, BUSY) : redirect_mad(request, TARGET);
	/* The only attribute that the CM has responses for. */
	mad.mad_hdr.attr_id = IB_MGMT_CLASSPORTINFO_ATTR_ID;
	reply_with(f, request, &mad);
	KUNIT_ASSERT_EQ(f->test, client_count(client), 2);
	KUNIT_ASSERT_NOT_NULL(f->test, client->events[0].received);
	KUNIT_EXPECT_MEMEQ(f->test, client->events[0].received->recv_buf.mad, &mad, sizeof(mad));
	EXPECT_HEARD(client, status == BUSY ? "busy done" : "redirect done");
	KUNIT_EXPECT_EQ(f->test, packets_sent(f), 0);
}

static void the_cm_is_left_alone(struct kunit *test)
{
	struct fixture *f = open_port(test, MADSIM_PORT_IB);
	struct client *client = requester(f, 0);

	expect_passed_through(client, IB_MGMT_CLASS_CM, REDIRECT, 0);
	expect_passed_through(client, IB_MGMT_CLASS_CM, BUSY, 0);
	KUNIT_EXPECT_EQ(test, port_cache(f)->index.count, 0);
}

static void smps_are_left_alone(struct kunit *test)
{
	struct ib_mad_reg_req req = { IB_MGMT_CLASS_SUBN_LID_ROUTED, 1 };
	struct fixture *f = open_port(test, MADSIM_PORT_IB);
	struct client *client = client_open(f, (struct madcore_agent_attr){ .req = &req });
	struct outgoing smp = { .class = IB_MGMT_CLASS_SUBN_LID_ROUTED, .timeout_ms = 1000 };

	client_post(client, smp);
	redirect(f, fixture_take(f), TARGET);
	client_post(client, smp);
	reply(f, fixture_take(f), BUSY);
	EXPECT_HEARD(client, "redirect done busy done");
}

static void a_user_rmpp_agent_is_left_alone(struct kunit *test)
{
	struct fixture *f = open_port(test, MADSIM_PORT_IB);
	struct client *client = user_rmpp_requester(f);

	ask(requester(f, 0));
	redirect(f, sent_to(f, ORIGIN), TARGET);
	reply(f, sent_to(f, TARGET), 0);
	expect_passed_through(client, IB_MGMT_CLASS_SUBN_ADM, REDIRECT, 0);
	expect_passed_through(client, IB_MGMT_CLASS_SUBN_ADM, BUSY, 0);
}

/* Each must leave the other at work. */
static void expect_only_busy_handled(struct client *client)
{
	struct fixture *f = client->fixture;

	expect_passed_through(client, IB_MGMT_CLASS_SUBN_ADM, REDIRECT, 0);
	ask(client);
	reply(f, sent_to(f, ORIGIN), BUSY);
	fixture_advance(f, 100);
	reply(f, sent_to(f, ORIGIN), 0);
	EXPECT_HEARD(client, "answer done");
}

static void expect_only_redirects_handled(struct client *client)
{
	struct fixture *f = client->fixture;

	expect_passed_through(client, IB_MGMT_CLASS_SUBN_ADM, BUSY, 0);
	ask(client);
	redirect(f, sent_to(f, ORIGIN), TARGET);
	reply(f, sent_to(f, TARGET), BUSY);
	EXPECT_HEARD(client, "busy done");
}

static void an_agent_can_opt_out(struct kunit *test)
{
	struct fixture *f = open_port(test, MADSIM_PORT_IB);

	expect_only_redirects_handled(requester(f, MADCORE_AGENT_NO_BUSY_RETRY));
	KUNIT_EXPECT_EQ(test, port_cache(f)->index.count, 1);
	expect_only_busy_handled(requester(f, MADCORE_AGENT_NO_REDIRECT));
}

static void a_port_can_be_switched_off(struct kunit *test)
{
	struct fixture *f = open_port(test, MADSIM_PORT_IB);
	struct client *client = requester(f, 0);

	port_set(f, MAD_PARAM_RETRY_BUSY, MAD_OFF);
	expect_only_redirects_handled(client);
	port_set(f, MAD_PARAM_RETRY_BUSY, MAD_ON);
	port_set(f, MAD_PARAM_FOLLOW_REDIRECTS, MAD_OFF);
	expect_only_busy_handled(client);
}

static void roce_is_left_alone(struct kunit *test)
{
	struct fixture *f = open_port(test, MADSIM_PORT_ROCE);
	struct client *client = requester(f, 0);

	expect_passed_through(client, IB_MGMT_CLASS_PERF_MGMT, REDIRECT, 1);
	expect_passed_through(client, IB_MGMT_CLASS_PERF_MGMT, BUSY, 1);
	KUNIT_EXPECT_NULL(test, mad_gsi_services(f->port));
}

static void opa_has_its_own_layout(struct kunit *test)
{
	const struct place target = { 0x1234, 0x48, 0x5678, .pkey = OTHER_PKEY, .sl = 9 };
	const struct opa_class_port_info info = {
		.redirect_lid = cpu_to_be32(target.lid),
		.redirect_sl_qp = cpu_to_be32(target.sl << 27 | target.qpn),
		.redirect_qkey = cpu_to_be32(target.qkey),
		.redirect_pkey = cpu_to_be16(target.pkey),
	};
	struct fixture *f = open_port(test, MADSIM_PORT_OPA);
	struct client *client = requester(f, 0);
	struct madsim_capture *request;
	struct ib_mad mad;

	ask(client);
	request = sent_to(f, ORIGIN);
	mad = reply_mad(request, REDIRECT);
	mad.mad_hdr.attr_id = IB_MGMT_CLASSPORTINFO_ATTR_ID;
	mad.mad_hdr.base_version = OPA_MGMT_BASE_VERSION;
	mad.mad_hdr.class_version = OPA_SA_CLASS_VERSION;
	memcpy((u8 *)&mad + IB_MGMT_SA_HDR, &info, sizeof(info));
	reply_with(f, request, &mad);
	reply(f, sent_to(f, target), 0);

	/* Such a port also carries InfiniBand's MADs. */
	ask(client, .lid = 20);
	redirect(f, sent_to(f, place_at(20, 1)), TARGET);
	reply(f, sent_to(f, TARGET), 0);
	EXPECT_HEARD(client, "answer done answer done");
}

/* C158 */
static void an_ah_need_not_tell_its_port_or_path_bits(struct kunit *test)
{
	struct fixture *f = open_port(test, MADSIM_PORT_IB);
	struct client *client = requester(f, 0);

	ask(client);
	redirect(f, sent_to(f, ORIGIN), TARGET);
	reply(f, sent_to(f, TARGET), 0);
	ask(client);
	reply(f, sent_to(f, TARGET), 0);
	EXPECT_HEARD(client, "answer done answer done");
}

static void a_redirect_tells_the_path_bits(struct kunit *test)
{
	struct fixture *f = open_port(test, MADSIM_PORT_IB);
	struct client *client = requester(f, 0);
	struct madsim_capture *request;

	port_set_lids(f, OUR_LID, 2, SM_LID);
	ask(client, .path_bits = 3);
	redirect(f, sent_to(f, ORIGIN), TARGET);
	request = sent_to(f, TARGET);
	KUNIT_EXPECT_EQ(test, request->packet.slid, OUR_LID | 3);
	reply(f, request, 0);
	EXPECT_HEARD(client, "answer done");
}

static struct kunit_case cases[] = {
	KUNIT_CASE(the_cm_is_left_alone),
	KUNIT_CASE(smps_are_left_alone),
	KUNIT_CASE(a_user_rmpp_agent_is_left_alone),
	KUNIT_CASE(an_agent_can_opt_out),
	KUNIT_CASE(a_port_can_be_switched_off),
	KUNIT_CASE(roce_is_left_alone),
	KUNIT_CASE(opa_has_its_own_layout),
	KUNIT_CASE(a_redirect_tells_the_path_bits),
	KUNIT_CASE(an_ah_need_not_tell_its_port_or_path_bits),
	{}
};

static struct kunit_suite suite = {
	.name = "redirect_scope",
	.exit = fixture_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
