// SPDX-License-Identifier: GPL-2.0-only
/* Floods of single MADs, each of ten times what the layer will hold. */

#include "faults.h"

#define FIRST_STRANGER	(2 * NEAR_LID)
#define ELSEWHERE_QPN	0x48
#define REPORT_HISTORY	4096
#define BATCH		32

/* Each has a TID of its own. Returns when the layer has taken them all. */
static void flood(struct host *host, struct memory *memory, u32 slid, union mad *mad, u32 count)
{
	long before = counter(host, 1, "received");
	u32 n;

	for (n = 0; n < count; n++) {
		be64_add_cpu(&mad->hdr.tid, 1);
		inject_from(host, slid, mad);
		memory_sample(memory);
	}
	AWAIT(counter(host, 1, "received") - before >= count);
}

static union mad *request_new(u8 class, u8 method)
{
	union mad *mad = test_alloc(sizeof(*mad));

	question_init(&mad->hdr, class, method, 0);
	return mad;
}

/* Replies pile up only while they cannot leave, so the send queue stands still. */
static void flood_for_replies(struct host *host, u8 class)
{
	u32 limit = limit_to_flood("mad_max_queued_replies", 128), count = 10 * limit;
	struct memory memory = memory_start();
	union mad *get = request_new(class, GET);
	atomic_t *replies = &host->sink.packets;
	long refused;

	hca_send_mode(host->hca, 1, MADSIM_SEND_STALL);
	flood(host, &memory, PEER_LID, get, count);
	test_settle();
	expect_memory_below(&memory, SZ_8K);
	EXPECT(hca_counts(host->hca).ahs <= limit + 1);

	hca_send_mode(host->hca, 1, MADSIM_SEND_RUN);
	AWAIT(atomic_read(replies) + (refused = counter(host, 1, "drop_replies_full")) == count);
	test_note("of %u, %d were answered and the rest counted", count, atomic_read(replies));
	EXPECT(refused >= count - limit && refused < count);

	AWAIT(hca_counts(host->hca).ahs <= 1);
	inject_from(host, PEER_LID, get);
	AWAIT(atomic_read(replies) + refused == count + 1);
}

static void unclaimed_gets(void)
{
	flood_for_replies(host_new(NEAR_LID), UNCLAIMED_CLASS);
}

static void stop_redirecting(void *redirection)
{
	madcore_stop_redirecting(redirection);
}

static void redirected_gets(void)
{
	const struct madcore_target target = { .lid = OTHER_LID, .qpn = ELSEWHERE_QPN };
	struct host *host = host_new(NEAR_LID);
	struct madcore_redirection *redirection;

	redirection = redirect_class(host, MOVED_CLASS, &target);
	REQUIRE(!IS_ERR(redirection));
	test_defer(stop_redirecting, redirection);
	flood_for_replies(host, MOVED_CLASS);
	EXPECT_EQ(counter(host, 1, "drop_no_owner"), 0);
}

static void stopped_handler(void)
{
	u32 limit = lower_parameter("mad_max_queued_receives", SLOW_KERNEL ? 128 : SZ_4K);
	struct host *near = host_new(NEAR_LID), *far = host_new(FAR_LID);
	struct actor *stopped = ACTOR(near, .class = PLAIN_CLASS, .serves = true);
	struct actor *friend = ACTOR(far, .class = MOVED_CLASS);
	struct memory memory = memory_start();
	long dropped;

	host_cable(near, far);
	ACTOR(near, .class = MOVED_CLASS, .serves = true);
	WRITE_ONCE(stopped->stopped, true);
	flood(near, &memory, PEER_LID, request_new(PLAIN_CLASS, GET), 10 * limit);
	EXPECT(CALL(friend, .dlid = NEAR_LID, .timeout_ms = NEVER_MS));
	expect_memory_below(&memory, limit);

	/* The handler has one in its hands. */
	dropped = counter(near, 1, "drop_agent_full");
	EXPECT(dropped == 9 * limit || dropped == 9 * limit - 1);
	WRITE_ONCE(stopped->stopped, false);
	AWAIT(atomic_read(&near->sink.packets) == 10 * limit - dropped);
}

static void unread_reports(void)
{
	u32 limit = limit_to_flood("mad_max_queued_events", 128), count, notices = 0;
	struct host *near = host_new(NEAR_LID), *far = host_new(FAR_LID);
	union mad *report = request_new(SA_CLASS, REPORT);
	struct madcore_subscription *subscription;
	struct madcore_event event;
	struct memory memory;
	u64 lost = 0;

	host_cable(near, far);
	ACTOR(far, .class = SA_CLASS, .serves = true);
	subscription = subscribe_for_the_test(near);
	AWAIT(madcore_take_event(subscription, &event) && event.type == MADCORE_EVENT_ACCEPTED);

	count = 10 * (SLOW_KERNEL ? limit : max(limit, REPORT_HISTORY));
	report->bytes[IB_MGMT_SA_HDR] = MADCORE_NOTICE_GENERIC;
	memory = memory_start();
	flood(near, &memory, FAR_LID, report, count);
	await_counter(near, "drop_subscriber_full", count - limit);
	flood(near, &memory, PEER_LID, report, count);
	await_counter(near, "drop_report_not_from_sm", count);
	expect_memory_below(&memory, SZ_32K);

	while (madcore_take_event(subscription, &event)) {
		notices += event.type == MADCORE_EVENT_NOTICE;
		lost += event.lost;
	}
	EXPECT_EQ(notices, limit);
	EXPECT_EQ(lost, count - limit);
	EXPECT_EQ(atomic_read(&near->sink.packets), 0);
}

static void write_redirect(union mad *mad, u32 lid)
{
	struct ib_class_port_info *info = (void *)mad->bytes + IB_MGMT_DEVICE_HDR;

	mad->hdr.method = GET_RESP;
	mad->hdr.status = cpu_to_be16(IB_MGMT_MAD_STATUS_REDIRECT_REQD);
	mad->hdr.attr_id = IB_MGMT_CLASSPORTINFO_ATTR_ID;
	*info = (struct ib_class_port_info) {
		.redirect_lid = cpu_to_be16(lid),
		.redirect_pkey = cpu_to_be16(IB_DEFAULT_PKEY_FULL),
		.redirect_qp = cpu_to_be32(ELSEWHERE_QPN),
		.redirect_qkey = cpu_to_be32(IB_QP1_QKEY),
	};
}

/* Every node sends its requesters from QP1 to another QP, which answers. */
static bool play_moved_service(void *dev, const struct madsim_packet *request)
{
	static union mad mad;
	struct madsim_packet reply = madsim_reply_packet(request, &mad, MAD_SIZE);

	memcpy(&mad, request->data, MAD_SIZE);
	mad.hdr.method = GET_RESP;
	if (request->dest_qpn == 1)
		write_redirect(&mad, request->dlid);
	EXPECT_EQ(madsim_receive(dev, &reply), 0);
	return true;
}

static void redirects(void)
{
	u32 limit = limit_to_flood("mad_max_redirects", 64), n;
	struct host *host = host_new(NEAR_LID);
	struct actor *actor = ACTOR(host, .class = IB_MGMT_CLASS_DEVICE_MGMT);
	union mad *unasked = request_new(actor->spec.class, GET);
	struct question question = { .timeout_ms = NEVER_MS };
	struct memory memory = memory_start();

	write_redirect(unasked, OTHER_LID);
	unasked->hdr.tid = cpu_to_be64((u64)actor->agent->hi_tid << 32);
	flood(host, &memory, FIRST_STRANGER, unasked, 10 * limit);
	await_counter(host, "drop_unmatched", 10 * limit);

	madsim_peer_clear_rules(host->hca->peer);
	RULE(host->hca, .action = MADSIM_DROP, .match = play_moved_service,
	     .context = host->hca->dev);
	for (n = 1; n <= 10 * limit; n++) {
		question.dlid = FIRST_STRANGER + n - 1;
		REQUIRE(!IS_ERR(actor_ask(actor, &question)));
		if (n % BATCH == 0)
			AWAIT(actor_is_idle(actor));
		memory_sample(&memory);
	}
	EXPECT_EQ(atomic_read(&actor->answered), 10 * limit);
	EXPECT_EQ(counter(host, 1, "redirect_cache_hit"), 0);
	EXPECT_EQ(counter(host, 1, "redirect_evicted"), 9 * limit);
	expect_memory_below(&memory, SZ_4K);

	EXPECT(actor_call(actor, &question));
	EXPECT_EQ(counter(host, 1, "redirect_cache_hit"), 1);
}

const struct test flood_tests[] = {
	MADCORE_TEST(unclaimed_gets, "bounds", "a flood of unclaimed Gets at a stuck port"),
	MADCORE_TEST(redirected_gets, "bounds", "a flood of Gets to redirect, at a stuck port"),
	MADCORE_TEST(stopped_handler, "bounds", "a flood of Gets for a handler that has stopped"),
	MADCORE_TEST(unread_reports, "bounds",
		     "floods of Reports that nobody reads, from the SM and from a stranger"),
	MADCORE_TEST(redirects, "bounds", "floods of redirects, unasked for and then asked for"),
	{}
};
