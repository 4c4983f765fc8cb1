// SPDX-License-Identifier: GPL-2.0-only
/* This port as the one that redirects. */
#include "redirect_rig.h"

#define SA		IB_MGMT_CLASS_SUBN_ADM
#define PEER_TID	0x00abcdef00000001ULL

static const struct madcore_target local_qp = { .qpn = 0x48 };
static const struct madcore_target far_qp = { .lid = 9, .qpn = 0x48 };

KUNIT_DEFINE_ACTION_WRAPPER(stop_action, madcore_stop_redirecting, struct madcore_redirection *);

/* The SA class, and one target, by default. Stops after the device has gone. */
static struct madcore_redirection *try_start(struct fixture *f,
					     struct madcore_redirection_attr attr)
{
	struct madcore_redirection *redirection;

	attr.mgmt_class = attr.mgmt_class ?: SA;
	attr.class_version = attr.class_version ?: SA_VERSION;
	attr.num_targets = attr.num_targets ?: !!attr.targets;
	redirection = madcore_start_redirecting(f->device, 1, &attr);
	if (!IS_ERR(redirection))
		KUNIT_ASSERT_EQ(f->test, kunit_add_action(f->test, stop_action, redirection), 0);
	return redirection;
}

static struct madcore_redirection *start_with(struct fixture *f,
					      struct madcore_redirection_attr attr)
{
	struct madcore_redirection *redirection = try_start(f, attr);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(f->test, redirection);
	return redirection;
}

#define start(f, ...)	start_with(f, (struct madcore_redirection_attr){ __VA_ARGS__ })

static struct ib_rmpp_mad request_of(u8 class, u8 method, u16 attribute)
{
	struct ib_rmpp_mad mad = sa_mad(method, attribute, PEER_TID);

	mad.mad_hdr.mgmt_class = class;
	if (mad_class_has_oui(class))
		put_unaligned_be24(TEST_OUI, ((struct ib_vendor_mad *)&mad)->oui);
	return mad;
}

static void inject_get(struct fixture *f, u32 slid, u8 class, u16 attribute)
{
	struct ib_rmpp_mad mad = request_of(class, IB_MGMT_METHOD_GET, attribute);

	fixture_inject(f, slid, &mad);
}

/* A redirect to @target was sent to @client. Returns its header. */
static struct ib_mad_hdr *expect_redirect(struct fixture *f, struct place client,
					  struct place target)
{
	struct madsim_capture *capture = sent_to(f, client);
	struct ib_mad_hdr *hdr = header_of(capture);
	struct ib_mad wanted = redirect_mad(capture, target);
	unsigned int first = class_port_info_offset(hdr->mgmt_class) +
			     offsetof(struct ib_class_port_info, redirect_gid);
	struct kunit *test = f->test;

	KUNIT_EXPECT_EQ(test, be16_to_cpu(hdr->status), REDIRECT);
	KUNIT_EXPECT_EQ(test, be16_to_cpu(hdr->attr_id), 0x0001);
	KUNIT_EXPECT_EQ(test, be64_to_cpu(hdr->tid), PEER_TID);
	KUNIT_EXPECT_TRUE(test, mad_is_response(hdr));
	KUNIT_EXPECT_FALSE(test, mad_rmpp_active(hdr));
	/* Zeros for traps, too: nothing of the request is left there. */
	KUNIT_EXPECT_MEMEQ(test, &capture->data[first], (u8 *)&wanted + first, 64);
	return hdr;
}

static void each_class_has_its_offset(struct kunit *test)
{
	static const u8 classes[] = { SA, 0x04, 0x05, 0x06, 0x09, 0x21, 0x30 };
	struct fixture *f = test->priv;
	struct ib_rmpp_mad mad;
	struct ib_mad_hdr *hdr;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(classes); i++) {
		start(f, .mgmt_class = classes[i], .targets = &far_qp,
		      .oui = mad_class_has_oui(classes[i]) ? TEST_OUI : 0);
		mad = request_of(classes[i], IB_MGMT_METHOD_SET, TEST_ATTRIBUTE);
		memset(mad.data + 4, 0x5a, sizeof(mad.data) - 4);
		fixture_inject(f, PEER_LID, &mad);
		hdr = expect_redirect(f, ORIGIN, TARGET);
		KUNIT_EXPECT_EQ(test, hdr->method, IB_MGMT_METHOD_GET_RESP);
		KUNIT_EXPECT_EQ(test, mad_oui(hdr), mad_oui(&mad.mad_hdr));
	}
	/* C159: the firmware, which answers PerfMgt, was not asked. */
	KUNIT_EXPECT_EQ(test, packets_sent(f), 0);
	KUNIT_EXPECT_EQ(test, fixture_events(f, REDIRECT_SENT), ARRAY_SIZE(classes));
}

static void inject_routed(struct fixture *f, struct place from, u8 path_bits)
{
	struct ib_rmpp_mad mad = request_of(SA, IB_MGMT_METHOD_GET, TEST_ATTRIBUTE);
	struct madsim_packet packet = madsim_mad_packet(1, from.lid, &mad, sizeof(mad));

	packet.dlid += path_bits;
	packet.src_qpn = from.qpn;
	packet.pkey = from.pkey;
	packet.sl = from.sl;
	packet.has_grh = from.gid;
	packet.grh = (struct ib_grh){
		.version_tclass_flow = cpu_to_be32(6 << 28 | from.traffic_class << 20 |
						   from.flow_label),
		.next_hdr = 0x1b,
		.sgid = test_gid(from.gid),
		.dgid = test_gid(1),
	};
	KUNIT_ASSERT_EQ(f->test, madsim_receive(f->dev, &packet), 0);
	fixture_settle(f);
}

static void the_routing_values_are_the_request_s(struct kunit *test)
{
	struct place from = { PEER_LID, 5, IB_QP1_QKEY, .pkey = OTHER_PKEY, .sl = 3 };
	struct place to = { OUR_LID + 1, 0x48, IB_QP1_QKEY, .pkey = OTHER_PKEY, .sl = 3 };
	union ib_gid second_gid = test_gid(1);
	struct fixture *f = test->priv;

	start(f, .targets = &local_qp);
	madsim_set_gid(f->dev, 1, 1, &second_gid);
	port_set_lids(f, OUR_LID, 2, SM_LID);
	inject_routed(f, from, 1);
	expect_redirect(f, from, to);

	from.gid = 2;
	from.traffic_class = 0x9c;
	from.flow_label = 0xabcde;
	to.gid = 1;
	to.traffic_class = from.traffic_class;
	to.flow_label = from.flow_label;
	to.lid = 0x200 + 3;
	port_set_lids(f, 0x200, 2, SM_LID);
	inject_routed(f, from, 3);
	expect_redirect(f, from, to);
}

static void a_target_may_have_values_of_its_own(struct kunit *test)
{
	struct place from = { PEER_LID, 1, IB_QP1_QKEY, .pkey = OTHER_PKEY, .sl = 3 };
	struct place to = { 0, 0x48, 0x1234, 0x12345, 0x8077, .gid = 4, .traffic_class = 7 };
	struct madcore_target target = {
		.qpn = to.qpn, .qkey = to.qkey, .flow_label = to.flow_label, .pkey = to.pkey,
		.traffic_class = to.traffic_class, .flags = MADCORE_TARGET_SL | MADCORE_TARGET_FLOW,
	};
	union ib_gid gid = test_gid(to.gid);
	struct fixture *f = test->priv;

	memcpy(target.gid, &gid, sizeof(gid));
	start(f, .targets = &target);
	memset(&target, 0, sizeof(target));
	inject_routed(f, from, 0);
	expect_redirect(f, from, to);
}

static void a_requester_always_gets_the_same_of_a_set(struct kunit *test)
{
	static const struct madcore_target targets[] = {
		{ .lid = 30, .qpn = 2 }, { .lid = 31, .qpn = 2 }, { .qpn = 1 },
	};
	struct fixture *f = test->priv;
	struct client *server = client_open_sa_server(f, NULL, 0);
	u32 lid;

	start(f, .targets = targets, .num_targets = ARRAY_SIZE(targets));
	for (lid = 3; lid < 9; lid++) {
		inject_get(f, lid, SA, TEST_ATTRIBUTE);
		if (lid % 3 < 2)
			expect_redirect(f, place_at(lid, 1), place_at(30 + lid % 3, 2));
		EXPECT_HEARD(server, lid % 3 < 2 ? "" : "request");
	}

	port_set_lids(f, OUR_LID, 2, SM_LID);
	for (lid = 16; lid < 20; lid++) {
		inject_get(f, lid, SA, TEST_ATTRIBUTE);
		expect_redirect(f, place_at(lid, 1), place_at(31, 2));
	}
}

static void attributes_outrank_the_class_and_the_rest_is_served(struct kunit *test)
{
	static const u16 attributes[] = { 0x0035, 0xffff };
	struct fixture *f = test->priv;
	struct client *server = client_open_sa_server(f, NULL, 0);
	struct madcore_redirection *some;

	some = start(f, .targets = &far_qp, .attributes = attributes, .num_attributes = 2);
	inject_get(f, PEER_LID, SA, 0xffff);
	expect_redirect(f, ORIGIN, TARGET);
	inject_get(f, PEER_LID, SA, 0x0034);
	EXPECT_HEARD(server, "request");

	start(f, .targets = &local_qp);
	inject_get(f, PEER_LID, SA, 0x0035);
	expect_redirect(f, ORIGIN, TARGET);
	inject_get(f, PEER_LID, SA, 0x0034);
	expect_redirect(f, ORIGIN, place_at(OUR_LID, 0x48));

	kunit_release_action(test, stop_action, some);
	inject_get(f, PEER_LID, SA, 0x0035);
	expect_redirect(f, ORIGIN, place_at(OUR_LID, 0x48));
	EXPECT_HEARD(server, "");
}

static void stopping_gives_the_class_back(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *server = client_open_sa_server(f, NULL, 0);
	struct madcore_redirection_attr attr = { .targets = &far_qp };
	struct madcore_redirection *first = start_with(f, attr);

	KUNIT_EXPECT_TRUE(test, IS_ERR(try_start(f, attr)));
	kunit_release_action(test, stop_action, first);
	inject_get(f, PEER_LID, SA, TEST_ATTRIBUTE);
	EXPECT_HEARD(server, "request");
	start_with(f, attr);
	inject_get(f, PEER_LID, SA, TEST_ATTRIBUTE);
	expect_redirect(f, ORIGIN, TARGET);
}

static void another_version_or_vendor_is_not_redirected(struct kunit *test)
{
	struct fixture *f = test->priv;

	start(f, .class_version = 1, .targets = &far_qp);
	start(f, .mgmt_class = 0x30, .oui = TEST_OUI + 1, .targets = &far_qp);
	inject_get(f, PEER_LID, SA, TEST_ATTRIBUTE);
	inject_get(f, PEER_LID, 0x30, TEST_ATTRIBUTE);
	KUNIT_EXPECT_EQ(test, fixture_drops(f, NO_OWNER), 2);
	KUNIT_EXPECT_EQ(test, fixture_events(f, REDIRECT_SENT), 0);
}

static void only_queries_are_redirected(struct kunit *test)
{
	static const u8 methods[] = {
		IB_MGMT_METHOD_SEND, IB_MGMT_METHOD_TRAP, IB_MGMT_METHOD_REPORT,
		IB_MGMT_METHOD_TRAP_REPRESS, IB_MGMT_METHOD_GET_RESP,
	};
	struct fixture *f = test->priv;
	struct client *client = requester(f, 0);
	struct ib_rmpp_mad mad;
	unsigned int i;

	start(f, .targets = &far_qp);
	for (i = 0; i < ARRAY_SIZE(methods); i++) {
		mad = request_of(SA, methods[i], TEST_ATTRIBUTE);
		fixture_inject(f, PEER_LID, &mad);
	}
	for (i = IB_MGMT_RMPP_TYPE_ACK; i <= IB_MGMT_RMPP_TYPE_ABORT; i++) {
		mad = sa_segment(SA_GET_TABLE, PEER_TID, 1, false);
		mad.rmpp_hdr.rmpp_type = i;
		fixture_inject(f, PEER_LID, &mad);
	}
	KUNIT_EXPECT_EQ(test, fixture_events(f, REDIRECT_SENT), 0);

	fixture_discard_sent(f);
	ask(client);
	reply(f, sent_to(f, ORIGIN), 0);
	EXPECT_HEARD(client, "answer done");
}

static void an_rmpp_request_is_redirected_at_its_first_segment(struct kunit *test)
{
	struct ib_rmpp_mad mad = sa_segment(SA_GET_TABLE, PEER_TID, 1, false);
	struct fixture *f = test->priv;

	client_open_sa_server(f, NULL, 0);
	start(f, .targets = &far_qp);
	fixture_inject(f, PEER_LID, &mad);
	KUNIT_EXPECT_EQ(test, expect_redirect(f, ORIGIN, TARGET)->method,
			IB_SA_METHOD_GET_TABLE_RESP);
	fixture_advance(f, 60 * MSEC_PER_SEC);
	KUNIT_EXPECT_EQ(test, packets_sent(f), 0);
}

static void bad_input_is_refused(struct kunit *test)
{
	static const struct madcore_target targets[] = {
		{ .lid = 9 },
		{ .qpn = 0xffffff },
		{ .qpn = 2, .lid = 0xc000 },
		{ .qpn = 2, .lid = 0x10001 },
		{ .qpn = 2, .qkey = 0x80000000 },
		{ .qpn = 2, .pkey = 0x8000 },
		{ .qpn = 2, .sl = 1 },
		{ .qpn = 2, .sl = 16, .flags = MADCORE_TARGET_SL },
		{ .qpn = 2, .traffic_class = 1 },
		{ .qpn = 2, .flow_label = 1 << 20, .flags = MADCORE_TARGET_FLOW },
		{ .qpn = 2, .flags = 1 << 2 },
		{ .qpn = 2, .gid = { 0xff } },
	};
	static const struct madcore_redirection_attr attrs[] = {
		{ .targets = NULL },
		{ .targets = NULL, .num_targets = 1 },
		{ .targets = &far_qp, .num_targets = MADCORE_MAX_TARGETS + 1 },
		{ .targets = &far_qp, .mgmt_class = IB_MGMT_CLASS_CM },
		{ .targets = &far_qp, .mgmt_class = IB_MGMT_CLASS_SUBN_LID_ROUTED },
		{ .targets = &far_qp, .mgmt_class = IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE },
		{ .targets = &far_qp, .mgmt_class = 0x30 },
		{ .targets = &far_qp, .mgmt_class = 0x30, .oui = 1 << 24 },
		{ .targets = &far_qp, .oui = TEST_OUI },
		{ .targets = &far_qp, .num_attributes = 1 },
	};
	struct madcore_redirection_attr attr = {};
	struct fixture *f = test->priv;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(targets); i++) {
		attr.targets = &targets[i];
		attr.class_version = i + 1;
		KUNIT_EXPECT_EQ_MSG(test, PTR_ERR_OR_ZERO(try_start(f, attr)), -EINVAL,
				    "target %u", i);
	}
	for (i = 0; i < ARRAY_SIZE(attrs); i++)
		KUNIT_EXPECT_EQ_MSG(test, PTR_ERR_OR_ZERO(try_start(f, attrs[i])), -EINVAL,
				    "row %u", i);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(each_class_has_its_offset),
	KUNIT_CASE(the_routing_values_are_the_request_s),
	KUNIT_CASE(a_target_may_have_values_of_its_own),
	KUNIT_CASE(a_requester_always_gets_the_same_of_a_set),
	KUNIT_CASE(attributes_outrank_the_class_and_the_rest_is_served),
	KUNIT_CASE(stopping_gives_the_class_back),
	KUNIT_CASE(another_version_or_vendor_is_not_redirected),
	KUNIT_CASE(only_queries_are_redirected),
	KUNIT_CASE(an_rmpp_request_is_redirected_at_its_first_segment),
	KUNIT_CASE(bad_input_is_refused),
	{}
};

static struct kunit_suite suite = {
	.name = "redirect_others",
	.init = redirect_rig_init,
	.exit = fixture_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
