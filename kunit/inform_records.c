// SPDX-License-Identifier: GPL-2.0-only
/* What the event service keeps at the SA, and what it tells subscribers about that. */
#include "inform/topics.h"
#include "inform_rig.h"

static bool service_is_registered(struct rig *rig)
{
	return READ_ONCE(mad_qp_services(rig->f->gsi)->report_watcher);
}

static void one_record_serves_all_until_the_last_leaves(struct kunit *test)
{
	struct rig *rig = test->priv;
	size_t agents = list_count_nodes(&mad_mux_of(rig->f->gsi)->agents);
	struct listener *first, *second;

	KUNIT_EXPECT_FALSE(test, service_is_registered(rig));
	first = listener_accepted(rig, 64);
	second = listener_accepted(rig, 64);
	KUNIT_EXPECT_TRUE(test, service_is_registered(rig));
	KUNIT_EXPECT_EQ(test, rig->sets, 1);

	listener_remove(first);
	rig_settle(rig);
	rig_trap(rig, 64);
	EXPECT_NEWS(second, "64");

	listener_remove(second);
	rig_settle(rig);
	KUNIT_EXPECT_EQ(test, rig->nr_records, 0);
	KUNIT_EXPECT_FALSE(test, service_is_registered(rig));
	KUNIT_EXPECT_EQ(test, list_count_nodes(&mad_mux_of(rig->f->gsi)->agents), agents);
	listener_accepted(rig, 64);
}

/* At each step of a change, every trap up to @last must be reported. */
static void change_without_a_gap(struct rig *rig, u16 last)
{
	u16 trap;

	while (rig_step(rig))
		for (trap = 64; trap <= last; trap++)
			KUNIT_EXPECT_TRUE(rig->test, rig_has_record(rig, trap) ||
					  rig_has_record(rig, ANY_TRAP));
}

static void a_wildcard_replaces_the_numbers_and_gives_way_again(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct listener *up = listener_accepted(rig, 64);
	struct listener *down = listener_accepted(rig, 65);
	struct listener *all = listener_start(rig, ANY_TRAP);

	change_without_a_gap(rig, 65);
	KUNIT_EXPECT_EQ(test, rig->nr_records, 1);
	rig_trap(rig, 64);
	rig_trap(rig, 128);
	EXPECT_NEWS(all, "accepted 64 128");

	listener_remove(all);
	change_without_a_gap(rig, 65);
	KUNIT_EXPECT_EQ(test, rig->nr_records, 2);
	KUNIT_EXPECT_EQ(test, rig_trap(rig, 128), 0);
	rig_trap(rig, 65);
	EXPECT_NEWS(up, "64");
	EXPECT_NEWS(down, "65");
}

static void many_numbers_become_a_wildcard(struct kunit *test)
{
	struct rig *rig = test->priv;
	unsigned int i;

	for (i = 0; i < INFORM_MAX_NUMBERS; i++)
		listener_start(rig, 64 + i);
	rig_settle(rig);
	/* This table has several segments. Misread, it would cause requests. */
	rig_audit(rig);
	KUNIT_EXPECT_EQ(test, rig->sets, INFORM_MAX_NUMBERS);
	KUNIT_EXPECT_EQ(test, rig->nr_records, INFORM_MAX_NUMBERS);

	listener_accepted(rig, 200);
	KUNIT_EXPECT_EQ(test, rig->nr_records, 1);
	KUNIT_EXPECT_TRUE(test, rig_has_record(rig, ANY_TRAP));
}

/* Symptom: refused */
static void a_refusal_concerns_only_its_own_subscribers(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct listener *refused = listener_start(rig, REFUSED_TRAP);
	struct listener *up = listener_accepted(rig, 64);
	struct listener *all;

	EXPECT_NEWS(refused, "refused:0x200");
	EXPECT_NEWS(listener_start(rig, REFUSED_TRAP), "refused:0x200");

	rig->refuses_any = true;
	all = listener_start(rig, ANY_TRAP);
	listener_accepted(rig, 65);
	EXPECT_NEWS(all, "refused:0x200");
	rig_trap(rig, 64);
	EXPECT_NEWS(up, "64");

	rig->refuses_any = false;
	rig_audit(rig);
	EXPECT_NEWS(all, "64 accepted");
	EXPECT_NEWS(refused, "accepted");
	EXPECT_NEWS(up, "");
}

static const struct absence {
	const char *name;
	bool silent;
	u16 status;
} absences[] = {
	{ "silence", true },
	{ "busy", false, IB_MGMT_MAD_STATUS_BUSY },
	{ "a host whose SM has died", false, IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB },
};

KUNIT_ARRAY_PARAM_DESC(absences, absences, name);

static void subscribing_waits_for_an_sa(struct kunit *test)
{
	const struct absence *absence = test->param_value;
	struct rig *rig = test->priv;
	struct listener *listener;
	unsigned long start;
	int i;

	rig->silent = absence->silent;
	rig->status = absence->status;
	listener = listener_start(rig, 64);
	rig_settle(rig);
	for (i = 0; i < 8; i++)
		rig_retry(rig);
	KUNIT_EXPECT_GE(test, rig->sets, 9);
	EXPECT_NEWS(listener, "");

	/* By now the pause has grown to its limit. */
	start = jiffies;
	rig_retry(rig);
	rig_time_out(rig);
	rig_settle(rig);
	KUNIT_EXPECT_GE(test, rig->port->sync.retry_at - start, 12 * HZ);
	KUNIT_EXPECT_LE(test, (long)(rig->port->sync.retry_at - jiffies), 16 * HZ);

	rig->silent = false;
	rig->status = 0;
	rig_retry(rig);
	EXPECT_NEWS(listener, "accepted");
}

static const struct upset {
	const char *name;
	u32 lid_step;
	u32 sm_lid_step;
	enum ib_event_type event;
} upsets[] = {
	{ "failover", .sm_lid_step = 1 },
	{ "LID change", .lid_step = 1 },
	{ "ClientReregister", .event = IB_EVENT_CLIENT_REREGISTER },
	{ "link back up", .event = IB_EVENT_PORT_ACTIVE },
	{ "a restart with no event" },
};

KUNIT_ARRAY_PARAM_DESC(upsets, upsets, name);

static void subscriptions_are_made_again(struct kunit *test)
{
	const struct upset *upset = test->param_value;
	struct rig *rig = test->priv;
	struct listener *up = listener_accepted(rig, 64);
	struct listener *down = listener_accepted(rig, 65);

	rig_trap(rig, 64);
	rig_audit(rig);
	EXPECT_NEWS(up, "64");

	/* A new SM starts with no records, and with the same TID as the last. */
	rig->nr_records = 0;
	rig->last_tid = 0;
	if (upset->event)
		rig_raise(rig, upset->event);
	else if (upset->lid_step || upset->sm_lid_step)
		rig_change_port(rig, upset->lid_step, upset->sm_lid_step);
	else
		rig_audit(rig);

	rig_trap(rig, 64);
	EXPECT_NEWS(up, "missed 64");
	EXPECT_NEWS(down, "missed");
}

static void a_failover_does_not_wait_for_the_dead_sm(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct listener *listener;

	rig->silent = true;
	listener = listener_start(rig, 64);
	rig_settle(rig);
	rig->silent = false;
	rig_change_port(rig, 0, 1);
	EXPECT_NEWS(listener, "accepted");
}

static void an_sa_that_lists_nothing_raises_no_alarm(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct listener *listener;

	rig->lists_nothing = true;
	listener = listener_accepted(rig, 64);
	rig->nr_records = 0;
	rig_audit(rig);
	rig_trap(rig, 64);
	EXPECT_NEWS(listener, "64");
}

static void security_traps_work_by_number(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct listener *up = listener_accepted(rig, 64);
	struct listener *bad_key = listener_accepted(rig, 256);

	rig_trap(rig, 256);
	rig_trap(rig, 257);
	rig_trap(rig, 64);
	EXPECT_NEWS(bad_key, "256");
	EXPECT_NEWS(up, "64");

	listener_remove(bad_key);
	rig_settle(rig);
	KUNIT_EXPECT_FALSE(test, rig_has_record(rig, ANY_TRAP));
	KUNIT_EXPECT_TRUE(test, rig_has_record(rig, 64));
}

/* The SA lets @count audits go unanswered, and answers the next. */
static void miss_audits(struct rig *rig, unsigned int count)
{
	rig->silent = true;
	while (count--) {
		rig_audit(rig);
		rig_time_out(rig);
		fixture_discard_sent(rig->f);
		rig_settle(rig);
	}
	rig->silent = false;
	rig_retry(rig);
	rig_audit(rig);
}

static void a_busy_sa_is_audited_again_with_no_alarm(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct listener *listener = listener_accepted(rig, 64);
	unsigned int sets = rig->sets;

	rig->silent = true;
	rig_audit(rig);
	rig_time_out(rig);
	rig_settle(rig);
	KUNIT_EXPECT_TRUE(test, time_before(rig->port->sync.audit_at, jiffies + HZ));
	miss_audits(rig, 3);
	EXPECT_NEWS(listener, "");
	KUNIT_EXPECT_EQ(test, rig->sets, sets);

	rig->nr_records = 0;
	miss_audits(rig, 1);
	EXPECT_NEWS(listener, "missed");
	miss_audits(rig, 9);
	EXPECT_NEWS(listener, "missed");
}

static void a_new_sl_leaves_one_record(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct listener *listener = listener_accepted(rig, 64);
	struct ib_port_attr attr;

	madsim_get_port(rig->f->dev, 1, &attr);
	attr.sm_sl = 3;
	madsim_set_port(rig->f->dev, 1, &attr);
	rig_raise(rig, IB_EVENT_CLIENT_REREGISTER);
	KUNIT_EXPECT_EQ(test, rig_trap(rig, 64), 1);
	KUNIT_EXPECT_EQ(test, rig->record_sls[0], 3);
	EXPECT_NEWS(listener, "missed 64");

	/* No event tells of this change. */
	attr.sm_sl = 5;
	madsim_set_port(rig->f->dev, 1, &attr);
	listener_remove(listener);
	rig_settle(rig);
	KUNIT_EXPECT_EQ(test, rig->nr_records, 0);
}

static void an_mlx4_virtual_function_is_refused(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct madcore_subscription_attr attr = {
		.filter = MADCORE_TRAP_FILTER(64), .wait = &rig->wait,
	};

	rig->f->device->attrs.vendor_id = MADSIM_VENDOR_MELLANOX;
	rig->f->device->attrs.vendor_part_id = 0x1004;
	KUNIT_EXPECT_EQ(test, PTR_ERR_OR_ZERO(madcore_subscribe(rig->f->device, 1, &attr)),
			-EOPNOTSUPP);
	rig->f->device->attrs.vendor_part_id = 0x1003;
	listener_accepted(rig, 64);
}

static void a_leftover_record_is_removed_but_not_that_of_a_program(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct listener *listener = listener_accepted(rig, 64);

	rig->records[1] = rig->records[0];
	rig->records[1].number = cpu_to_be16(ANY_TRAP);
	rig->records[2] = rig->records[0];
	rig->records[2].lid_end = 0;
	rig->nr_records = 3;
	rig_audit(rig);
	KUNIT_EXPECT_FALSE(test, rig_has_record(rig, ANY_TRAP));
	EXPECT_NEWS(listener, "");

	listener_remove(listener);
	rig_settle(rig);
	KUNIT_ASSERT_EQ(test, rig->nr_records, 1);
	KUNIT_EXPECT_EQ(test, be16_to_cpu(rig->records[0].lid_end), 0);
}

static void leaving_before_the_answer_leaves_no_record(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct listener *listener = listener_start(rig, 64);

	flush_delayed_work(&rig->port->work);
	listener_remove(listener);
	rig_settle(rig);
	KUNIT_EXPECT_EQ(test, rig->sets, 2);
	KUNIT_EXPECT_EQ(test, rig->nr_records, 0);
}

static void leave_while_the_sa_is_silent(struct rig *rig)
{
	struct listener *listener = listener_accepted(rig, 64);

	rig->silent = true;
	listener_remove(listener);
	rig_settle(rig);
	rig_retry(rig);
	KUNIT_EXPECT_TRUE(rig->test, service_is_registered(rig));
}

static void the_last_unsubscribe_is_repeated(struct kunit *test)
{
	struct rig *rig = test->priv;

	leave_while_the_sa_is_silent(rig);
	rig->silent = false;
	rig_retry(rig);
	KUNIT_EXPECT_EQ(test, rig->nr_records, 0);
	KUNIT_EXPECT_FALSE(test, service_is_registered(rig));
}

static void the_last_unsubscribe_is_given_up_in_the_end(struct kunit *test)
{
	struct rig *rig = test->priv;
	int i;

	leave_while_the_sa_is_silent(rig);
	for (i = 0; i < 5; i++)
		rig_retry(rig);
	KUNIT_EXPECT_FALSE(test, service_is_registered(rig));
}

static void subscribers_outlive_their_device(struct kunit *test)
{
	struct madcore_subscription_attr attr = { .filter = MADCORE_TRAP_FILTER(64) };
	struct rig *rig = test->priv;
	struct listener *listener = listener_accepted(rig, 64);

	rig_trap(rig, 64);
	rig->port = NULL;
	madsim_unplug(rig->f->dev);
	EXPECT_NEWS(listener, "64 gone");

	attr.wait = &rig->wait;
	KUNIT_EXPECT_EQ(test, PTR_ERR(madcore_subscribe(rig->f->device, 1, &attr)), -ENODEV);
}

/* Subscribes and leaves, over and over, for as long as that works. */
struct churner {
	struct work_struct work;
	struct ib_device *device;
	u16 trap;
	unsigned int rounds;
	int error;
};

static void ignore_event(void *context, const struct madcore_event *event)
{
}

static void churn(struct work_struct *work)
{
	struct churner *churner = container_of(work, struct churner, work);
	const struct madcore_subscription_attr attr = {
		.filter = MADCORE_TRAP_FILTER(churner->trap),
		.handler = ignore_event,
	};
	struct madcore_subscription *subscription;

	while (!IS_ERR(subscription = madcore_subscribe(churner->device, 1, &attr))) {
		schedule_timeout_uninterruptible(get_random_u32_below(4));
		madcore_unsubscribe(subscription);
		churner->rounds++;
		schedule_timeout_uninterruptible(get_random_u32_below(8));
	}
	churner->error = PTR_ERR(subscription);
}

static void subscribers_race_with_reports_and_removal(struct kunit *test)
{
	struct churner *churners = kunit_kcalloc(test, 2, sizeof(*churners), GFP_KERNEL);
	struct rig *rig = test->priv;
	struct ib_sa_mad report;
	int i;

	KUNIT_ASSERT_NOT_NULL(test, churners);
	listener_remove(listener_accepted(rig, 64));
	for (i = 0; i < 2; i++) {
		churners[i].device = rig->f->device;
		churners[i].trap = i ? 64 : ANY_TRAP;
		INIT_WORK(&churners[i].work, churn);
		queue_work(system_dfl_wq, &churners[i].work);
	}

	/* Few enough Reports that their acknowledgments leave the SA time for requests. */
	for (i = 0; i < 96; i++) {
		rig_step(rig);
		report = rig_report(rig, 64);
		if (i % 2)
			fixture_inject(rig->f, rig->sm_lid, &report);
		if (i % 32 == 31)
			madsim_port_event(rig->f->dev, 1, IB_EVENT_CLIENT_REREGISTER);
	}
	rig->port = NULL;
	madsim_unplug(rig->f->dev);

	for (i = 0; i < 2; i++) {
		flush_work(&churners[i].work);
		KUNIT_EXPECT_EQ(test, churners[i].error, -ENODEV);
		KUNIT_EXPECT_GT(test, churners[i].rounds, 0);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(one_record_serves_all_until_the_last_leaves),
	KUNIT_CASE(a_wildcard_replaces_the_numbers_and_gives_way_again),
	KUNIT_CASE_SLOW(many_numbers_become_a_wildcard),
	KUNIT_CASE(a_refusal_concerns_only_its_own_subscribers),
	KUNIT_CASE_PARAM(subscribing_waits_for_an_sa, absences_gen_params),
	KUNIT_CASE_PARAM(subscriptions_are_made_again, upsets_gen_params),
	KUNIT_CASE(a_failover_does_not_wait_for_the_dead_sm),
	KUNIT_CASE(an_sa_that_lists_nothing_raises_no_alarm),
	KUNIT_CASE(security_traps_work_by_number),
	KUNIT_CASE(a_busy_sa_is_audited_again_with_no_alarm),
	KUNIT_CASE(a_new_sl_leaves_one_record),
	KUNIT_CASE(an_mlx4_virtual_function_is_refused),
	KUNIT_CASE(a_leftover_record_is_removed_but_not_that_of_a_program),
	KUNIT_CASE(leaving_before_the_answer_leaves_no_record),
	KUNIT_CASE(the_last_unsubscribe_is_repeated),
	KUNIT_CASE(the_last_unsubscribe_is_given_up_in_the_end),
	KUNIT_CASE(subscribers_outlive_their_device),
	KUNIT_CASE_SLOW(subscribers_race_with_reports_and_removal),
	{}
};

static struct kunit_suite suite = {
	.name = "inform_records",
	.init = rig_init,
	.exit = rig_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
