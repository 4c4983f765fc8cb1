// SPDX-License-Identifier: GPL-2.0-only
/* From a Report on the wire to the subscribers. */
#include <linux/delay.h>
#include <rdma/ib_sa.h>

#include "inform/dedup.h"
#include "inform_rig.h"

#define PATIENCE	(60 * HZ)

static void each_subscriber_gets_its_own_once(struct kunit *test)
{
	struct madcore_subscription_attr narrow = { .filter = MADCORE_TRAP_FILTER(64) };
	struct madcore_subscription_attr vendor = { .filter = MADCORE_TRAP_FILTER(64) };
	struct rig *rig = test->priv;
	struct listener *all = listener_accepted(rig, ANY_TRAP);
	struct listener *up = listener_accepted(rig, 64);
	struct listener *elsewhere, *device;
	struct ib_sa_mad report = rig_report(rig, 64);

	narrow.filter.lid_begin = rig->sm_lid + 1;
	elsewhere = listener_add(rig, narrow);
	vendor.filter.generic = 0;
	device = listener_add(rig, vendor);
	rig_settle(rig);

	rig_trap(rig, 64);
	rig_trap(rig, 64);
	rig_trap(rig, 65);
	rig_trap(rig, ANY_TRAP);
	EXPECT_NEWS(device, "accepted");
	report.data[0] &= ~MADCORE_NOTICE_GENERIC;
	rig_send(rig, &report);

	EXPECT_NEWS(all, "64 64 65 65535");
	EXPECT_NEWS(up, "64 64");
	EXPECT_NEWS(elsewhere, "accepted");
	EXPECT_NEWS(device, "64");
}

static void a_notice_arrives_unchanged(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct listener *listener = listener_accepted(rig, 64);
	struct ib_sa_mad report = rig_report(rig, 64);
	struct madcore_event event;
	unsigned int i;

	for (i = offsetof(struct madcore_notice, issuer_lid); i < sizeof(report.data); i++)
		report.data[i] = i;
	rig_send(rig, &report);
	KUNIT_ASSERT_TRUE(test, madcore_take_event(listener->subscription, &event));
	KUNIT_EXPECT_MEMEQ(test, &event.notice, &report.data[0], sizeof(event.notice));
}

static void every_copy_is_acknowledged_and_one_delivered(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct listener *listener = listener_accepted(rig, 64);
	struct ib_sa_mad first = rig_report(rig, 64), unwanted = rig_report(rig, 65);

	rig_send(rig, &first);
	rig_send(rig, &unwanted);
	rig_send(rig, &first);
	rig_send(rig, &first);
	EXPECT_NEWS(listener, "64");
	KUNIT_EXPECT_EQ(test, rig->acks, 4);
	KUNIT_EXPECT_EQ(test, rig->acked_tid, be64_to_cpu(first.mad_hdr.tid));
	KUNIT_EXPECT_EQ(test, fixture_drops(rig->f, REPORT_REPEATED), 2);
	KUNIT_EXPECT_EQ(test, fixture_drops(rig->f, REPORT_UNWANTED), 1);
}

static struct ib_sa_mad report_about(struct rig *rig, u16 trap, u8 port)
{
	struct ib_sa_mad report = rig_report(rig, trap);

	((struct madcore_notice *)report.data)->details[MADCORE_NOTICE_SUBJECT + 15] = port;
	return report;
}

/* The first two were lost, and the SA repeats them after the third. */
static void a_report_that_was_overtaken_ends_with_missed(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct listener *listener = listener_accepted(rig, ANY_TRAP);
	struct ib_sa_mad other_down = report_about(rig, 65, 2), down = report_about(rig, 65, 1);
	struct ib_sa_mad up = report_about(rig, 64, 1);

	rig_send(rig, &up);
	rig_send(rig, &other_down);
	EXPECT_NEWS(listener, "64 65");
	rig_raise(rig, IB_EVENT_CLIENT_REREGISTER);
	EXPECT_NEWS(listener, "missed");
	rig_send(rig, &down);
	EXPECT_NEWS(listener, "65 missed");

	down = report_about(rig, 65, 1);
	rig_send(rig, &down);
	EXPECT_NEWS(listener, "65");
}

static void the_dedup_table_holds_as_many_as_it_says(struct kunit *test)
{
	struct inform_dedup *dedup = inform_dedup_create();
	const struct madcore_notice notice = {}, other = { .issuer_lid = cpu_to_be16(1) };
	unsigned int fresh = 0, tid;

	KUNIT_ASSERT_NOT_NULL(test, dedup);
	for (tid = 0; tid < 2 * INFORM_DEDUP_LENGTH; tid++)
		fresh += inform_dedup_add(dedup, 1, cpu_to_be64(tid % INFORM_DEDUP_LENGTH),
					    &notice);
	KUNIT_EXPECT_EQ(test, fresh, INFORM_DEDUP_LENGTH);

	/* Another source or content is another Report, which pushes out the oldest. */
	KUNIT_EXPECT_TRUE(test, inform_dedup_add(dedup, 2, cpu_to_be64(9), &notice));
	KUNIT_EXPECT_TRUE(test, inform_dedup_add(dedup, 1, cpu_to_be64(9), &other));
	KUNIT_EXPECT_FALSE(test, inform_dedup_add(dedup, 1, cpu_to_be64(2), &notice));
	KUNIT_EXPECT_TRUE(test, inform_dedup_add(dedup, 1, cpu_to_be64(1), &notice));
	inform_dedup_destroy(dedup);
}

#define AT(field)	offsetof(struct ib_sa_mad, field)

static const struct flaw {
	const char *name;
	enum mad_drop reason;
	unsigned int offset;
	u8 flip;
	unsigned int missing;
	u32 lid_step;
} flaws[] = {
	{ "class version", MAD_DROP_REPORT_MALFORMED, AT(mad_hdr.class_version), 3 },
	{ "attribute", MAD_DROP_REPORT_MALFORMED, AT(mad_hdr.attr_id) + 1, 1 },
	{ "status", MAD_DROP_REPORT_MALFORMED, AT(mad_hdr.status), 1 },
	{ "RMPP", MAD_DROP_REPORT_MALFORMED, AT(rmpp_hdr.rmpp_rtime_flags), 1 },
	{ "base version", MAD_DROP_BAD_VERSION, AT(mad_hdr.base_version), 3 },
	{ "half a Notice", MAD_DROP_REPORT_MALFORMED, .missing = 160 },
	{ "not from the SM", MAD_DROP_REPORT_NOT_FROM_SM, .lid_step = 1 },
};

KUNIT_ARRAY_PARAM_DESC(flaws, flaws, name);

static void a_bad_report_is_dropped_and_counted(struct kunit *test)
{
	const struct flaw *flaw = test->param_value;
	struct rig *rig = test->priv;
	struct listener *listener = listener_accepted(rig, ANY_TRAP);
	struct ib_sa_mad good = rig_report(rig, 64), bad = good;
	struct madsim_packet packet;

	((u8 *)&bad)[flaw->offset] ^= flaw->flip;
	packet = madsim_mad_packet(1, rig->sm_lid + flaw->lid_step, &bad,
				   sizeof(bad) - flaw->missing);
	KUNIT_ASSERT_EQ(test, madsim_receive(rig->f->dev, &packet), 0);
	fixture_settle(rig->f);
	KUNIT_EXPECT_EQ(test, atomic_long_read(&fixture_stats(rig->f)->drops[flaw->reason]), 1);
	KUNIT_EXPECT_NULL(test, fixture_take(rig->f));
	EXPECT_NEWS(listener, "");

	rig_send(rig, &good);
	EXPECT_NEWS(listener, "64");
}

static void a_full_queue_loses_only_its_own_and_says_how_many(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct listener *roomy = listener_accepted(rig, ANY_TRAP);
	struct listener *tight = listener_add(rig, (struct madcore_subscription_attr){
		.filter = MADCORE_TRAP_FILTER(ANY_TRAP), .queue_length = 2 });
	u16 trap;

	for (trap = 1; trap <= 5; trap++)
		rig_trap(rig, trap);
	rig_raise(rig, IB_EVENT_CLIENT_REREGISTER);
	EXPECT_NEWS(roomy, "1 2 3 4 5 missed");
	EXPECT_NEWS(tight, "accepted 1 2 lost:3 missed");
	KUNIT_EXPECT_EQ(test, fixture_drops(rig->f, SUBSCRIBER_FULL), 3);

	for (trap = 6; trap <= 8; trap++)
		rig_trap(rig, trap);
	EXPECT_NEWS(tight, "6 7 lost:1");
}

/* A handler that waits at a gate with each Notice. */
struct sleeper {
	struct listener *listener;
	struct completion arrived;
	struct completion gate;
	struct work_struct leave;
	atomic_t calls;
	bool left;
};

static void sleep_on_notice(void *context, const struct madcore_event *event)
{
	struct sleeper *sleeper = context;

	if (event->type != MADCORE_EVENT_NOTICE)
		return;
	complete(&sleeper->arrived);
	wait_for_completion_timeout(&sleeper->gate, PATIENCE);
	atomic_inc(&sleeper->calls);
}

static void leave(struct work_struct *work)
{
	struct sleeper *sleeper = container_of(work, struct sleeper, leave);

	listener_remove(sleeper->listener);
	WRITE_ONCE(sleeper->left, true);
}

static struct sleeper *sleeper_start(struct rig *rig)
{
	struct sleeper *sleeper = kunit_kzalloc(rig->test, sizeof(*sleeper), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(rig->test, sleeper);
	init_completion(&sleeper->arrived);
	init_completion(&sleeper->gate);
	INIT_WORK(&sleeper->leave, leave);
	sleeper->listener = listener_add(rig, (struct madcore_subscription_attr){
		.filter = MADCORE_TRAP_FILTER(64),
		.handler = sleep_on_notice,
		.context = sleeper,
	});
	rig_settle(rig);
	return sleeper;
}

static void await_call(struct kunit *test, struct sleeper *sleeper)
{
	KUNIT_EXPECT_GT(test, wait_for_completion_timeout(&sleeper->arrived, PATIENCE), 0);
}

static void a_blocked_handler_delays_nobody_else(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct sleeper *blocked = sleeper_start(rig), *awake = sleeper_start(rig);
	int i;

	complete_all(&awake->gate);
	for (i = 0; i < 3; i++) {
		rig_trap(rig, 64);
		await_call(test, awake);
	}
	listener_accepted(rig, 65);
	KUNIT_EXPECT_EQ(test, rig->acks, 3);
	KUNIT_EXPECT_EQ(test, atomic_read(&blocked->calls), 0);

	complete_all(&blocked->gate);
	for (i = 0; i < 3; i++)
		await_call(test, blocked);
}

static void no_handler_runs_after_unsubscribe(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct listener *other = listener_accepted(rig, 64);
	struct sleeper *sleeper = sleeper_start(rig);
	struct inform_queue *queue = &sleeper->listener->subscription->queue;

	rig_trap(rig, 64);
	rig_trap(rig, 64);
	await_call(test, sleeper);

	/* The second Notice is discarded once the unsubscribe is under way. */
	queue_work(system_long_wq, &sleeper->leave);
	while (!list_empty_careful(&queue->entries))
		msleep(20);
	rig_trap(rig, 64);
	KUNIT_EXPECT_FALSE(test, READ_ONCE(sleeper->left));

	complete_all(&sleeper->gate);
	flush_work(&sleeper->leave);
	KUNIT_EXPECT_EQ(test, atomic_read(&sleeper->calls), 1);
	rig_trap(rig, 64);
	EXPECT_NEWS(other, "64 64 64 64");
	KUNIT_EXPECT_FALSE(test, try_wait_for_completion(&sleeper->arrived));
}

static struct client *open_report_owner(struct rig *rig)
{
	struct ib_mad_reg_req req = {
		.mgmt_class = IB_MGMT_CLASS_SUBN_ADM,
		.mgmt_class_version = SA_VERSION,
		.method_mask = { BIT(IB_MGMT_METHOD_REPORT) },
	};

	return client_open(rig->f, (struct madcore_agent_attr){ .req = &req });
}

static void expect_both_get_a_report(struct rig *rig, struct client *owner,
				     struct listener *listener)
{
	struct ib_sa_mad report = rig_report(rig, 64);

	rig_send(rig, &report);
	EXPECT_NEWS(listener, "64");
	KUNIT_ASSERT_EQ(rig->test, client_count(owner), 1);
	KUNIT_EXPECT_MEMEQ(rig->test, owner->events[0].received->recv_buf.mad, &report,
			   sizeof(report));
}

static void the_report_method_can_be_owned_before_and_after(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct client *owner = open_report_owner(rig);
	struct listener *listener = listener_accepted(rig, 64);

	expect_both_get_a_report(rig, owner, listener);
	client_close(owner);
	expect_both_get_a_report(rig, open_report_owner(rig), listener);
}

static long filters_tested_for_a_report(struct rig *rig)
{
	long before = fixture_events(rig->f, FILTER_TESTED);

	KUNIT_EXPECT_EQ(rig->test, rig_trap(rig, 64), 1);
	return fixture_events(rig->f, FILTER_TESTED) - before;
}

static void subscribers_to_other_traps_cost_a_report_nothing(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct listener *listener = listener_accepted(rig, 64), *last;
	int i;

	KUNIT_EXPECT_EQ(test, filters_tested_for_a_report(rig), 1);
	/* Numbers that agree with 64 in their low bits would share a plain hash bucket. */
	for (i = 1; i <= 1000; i++)
		last = listener_start(rig, 64 + 64 * i);
	rig_settle(rig);
	KUNIT_EXPECT_EQ(test, rig->nr_records, 1);
	KUNIT_EXPECT_EQ(test, filters_tested_for_a_report(rig), 1);
	EXPECT_NEWS(listener, "64 64");
	EXPECT_NEWS(last, "accepted");
}

static int error_of(struct rig *rig, u32 port, const struct madcore_subscription_attr *attr)
{
	struct madcore_subscription *subscription = madcore_subscribe(rig->f->device, port, attr);

	if (IS_ERR(subscription))
		return PTR_ERR(subscription);
	madcore_unsubscribe(subscription);
	return 0;
}

static void bad_arguments_and_limits(struct kunit *test)
{
	struct madcore_subscription_attr attr = { .filter = MADCORE_TRAP_FILTER(64) };
	struct rig *rig = test->priv;

	KUNIT_EXPECT_EQ(test, error_of(rig, 1, &attr), -EINVAL);
	attr.wait = &rig->wait;
	attr.handler = sleep_on_notice;
	KUNIT_EXPECT_EQ(test, error_of(rig, 1, &attr), -EINVAL);
	attr.handler = NULL;
	KUNIT_EXPECT_EQ(test, error_of(rig, 2, &attr), -EINVAL);
	attr.filter.generic = 2;
	KUNIT_EXPECT_EQ(test, error_of(rig, 1, &attr), -EINVAL);
	attr.filter.generic = 1;
	attr.queue_length = mad_params.values[MAD_PARAM_MAX_QUEUED_EVENTS] + 1;
	KUNIT_EXPECT_EQ(test, error_of(rig, 1, &attr), -EINVAL);
	KUNIT_EXPECT_NULL(test, mad_qp_services(rig->f->gsi)->report_watcher);

	attr.queue_length--;
	mad_params.values[MAD_PARAM_MAX_SUBSCRIBERS] = 2;
	listener_accepted(rig, 64);
	KUNIT_EXPECT_EQ(test, error_of(rig, 1, &attr), 0);
	listener_accepted(rig, 64);
	KUNIT_EXPECT_EQ(test, error_of(rig, 1, &attr), -ENOSPC);
	KUNIT_EXPECT_EQ(test, fixture_events(rig->f, SUBSCRIBE_OVER_LIMIT), 1);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(each_subscriber_gets_its_own_once),
	KUNIT_CASE(a_notice_arrives_unchanged),
	KUNIT_CASE(every_copy_is_acknowledged_and_one_delivered),
	KUNIT_CASE(a_report_that_was_overtaken_ends_with_missed),
	KUNIT_CASE(the_dedup_table_holds_as_many_as_it_says),
	KUNIT_CASE_PARAM(a_bad_report_is_dropped_and_counted, flaws_gen_params),
	KUNIT_CASE(a_full_queue_loses_only_its_own_and_says_how_many),
	KUNIT_CASE(a_blocked_handler_delays_nobody_else),
	KUNIT_CASE(no_handler_runs_after_unsubscribe),
	KUNIT_CASE(the_report_method_can_be_owned_before_and_after),
	KUNIT_CASE_SLOW(subscribers_to_other_traps_cost_a_report_nothing),
	KUNIT_CASE(bad_arguments_and_limits),
	{}
};

static struct kunit_suite suite = {
	.name = "inform_reports",
	.init = rig_init,
	.exit = rig_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
