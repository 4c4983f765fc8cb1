// SPDX-License-Identifier: GPL-2.0-only
/* Subscriptions, when the SM's LID sends every query on to the SA of the rig. */
#include "inform_rig.h"
#include "redirect_rig.h"

#define SA_LID	30

static bool send_on(void *dev, const struct madsim_packet *packet)
{
	struct madsim_capture *request;
	struct madsim_packet answer;
	struct ib_mad mad;

	if (packet->dlid == SA_LID || mad_is_response(packet->data))
		return false;
	request = kzalloc(struct_size(request, data, sizeof(mad)), GFP_KERNEL | __GFP_NOFAIL);
	memcpy(request->data, packet->data, sizeof(mad));
	mad = redirect_mad(request, place_at(SA_LID, 1));
	kfree(request);
	answer = madsim_reply_packet(packet, &mad, sizeof(mad));
	madsim_receive(dev, &answer);
	return true;
}

static struct listener *subscribe_at_moved_sa(struct rig *rig)
{
	const struct madsim_rule rule = { MADSIM_DROP, send_on, rig->f->dev };

	KUNIT_ASSERT_EQ(rig->test, madsim_peer_add_rule(rig->f->peer, &rule), 0);
	rig->sm_lid = SA_LID;
	return listener_accepted(rig, 64);
}

static void its_reports_are_delivered_and_acknowledged(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct listener *listener = subscribe_at_moved_sa(rig);
	struct ib_sa_mad report = rig_report(rig, 64);

	rig_send(rig, &report);
	EXPECT_NEWS(listener, "64");
	KUNIT_EXPECT_EQ(test, rig->acks, 1);

	report = rig_report(rig, 64);
	fixture_inject(rig->f, SA_LID + 1, &report);
	EXPECT_NEWS(listener, "");
	KUNIT_EXPECT_EQ(test, fixture_drops(rig->f, REPORT_NOT_FROM_SM), 1);
}

static void they_outlast_the_cache_entry(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct listener *listener = subscribe_at_moved_sa(rig);

	KUNIT_EXPECT_EQ(test, mad_redirect_cache_flush(port_cache(rig->f), true), 1);
	rig_trap(rig, 64);
	EXPECT_NEWS(listener, "64");
	rig_audit(rig);
	rig_trap(rig, 64);
	EXPECT_NEWS(listener, "64");

	listener_remove(listener);
	rig_settle(rig);
	KUNIT_EXPECT_EQ(test, rig->nr_records, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(its_reports_are_delivered_and_acknowledged),
	KUNIT_CASE(they_outlast_the_cache_entry),
	{}
};

static struct kunit_suite suite = {
	.name = "redirect_events",
	.init = rig_init,
	.exit = rig_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
