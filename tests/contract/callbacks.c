// SPDX-License-Identifier: GPL-2.0-only
/* Where handlers and process_mad run, and what they may do there. */

#include "contract.h"

/* A handler that ran inside one of these calls would never be let go. */
static void never_inline(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca);
	struct send *cancelled = POST(client, .timeout_ms = NEVER_MS, .keep = true);
	struct send *shortened = POST(client, .timeout_ms = NEVER_MS, .keep = true);
	struct send *plain;

	EXPECT_EQ(send_status(POST(client)), IB_WC_SUCCESS);
	client->hold_completions = true;
	ib_cancel_mad(cancelled->buf);
	AWAIT(atomic_read(&client->nr_held));
	EXPECT_EQ(ib_modify_mad(shortened->buf, 1), 0);
	plain = POST(client);
	ib_cancel_mad(cancelled->buf);
	EXPECT_EQ(atomic_read(&client->nr_done), 1);

	WRITE_ONCE(client->hold_completions, false);
	EXPECT_EQ(send_status(cancelled), IB_WC_WR_FLUSH_ERR);
	EXPECT_EQ(send_status(shortened), IB_WC_RESP_TIMEOUT_ERR);
	EXPECT_EQ(send_status(plain), IB_WC_SUCCESS);
}

static void sleep_on_receive(struct client *client, struct received *received)
{
	fsleep(1000);
}

static void sleep_on_done(struct client *client, struct send *send)
{
	fsleep(1000);
}

static void handlers_sleep(void)
{
	struct hca *hca = HCA();
	struct client *client = SERVER(hca, PLAIN_CLASS);
	struct send *send;

	client->on_receive = sleep_on_receive;
	client->on_done = sleep_on_done;
	send = POST(client, .timeout_ms = NEVER_MS);
	answer(hca, next_packet(hca));
	expect_answered(send);

	inject_mad(hca, mad_new(PLAIN_CLASS, GET, 1));
	EXPECT(!next_received(client)->request);
	EXPECT_EQ(send_status(POST(client)), IB_WC_SUCCESS);
	EXPECT_EQ(send_status(POST(client, .timeout_ms = 1)), IB_WC_RESP_TIMEOUT_ERR);
	send = POST(client, .timeout_ms = NEVER_MS, .keep = true);
	ib_cancel_mad(send->buf);
	EXPECT_EQ(send_status(send), IB_WC_WR_FLUSH_ERR);
}

/* Create, post and free buffers, and cancel the send in the client's context. */
static void use_the_api(struct client *client)
{
	const struct send_spec spec = { .dlid = OTHER_LID };
	struct send *victim = xchg(&client->context, NULL);
	struct send *posted, *unused;

	if (!victim)
		return;

	posted = send_try_new(client, &spec);
	unused = send_try_new(client, &spec);
	if (!EXPECT(!IS_ERR(posted) && !IS_ERR(unused)))
		return;
	EXPECT_EQ(send_try_post(posted), 0);
	send_free(unused);
	ib_cancel_mad(victim->buf);
}

static void use_on_receive(struct client *client, struct received *received)
{
	use_the_api(client);
}

static void use_on_done(struct client *client, struct send *send)
{
	use_the_api(client);
}

static struct send *post_victim(struct client *client)
{
	client->context = POST(client, .timeout_ms = NEVER_MS, .keep = true);
	next_packet(client->hca);
	return client->context;
}

static void calls_from_handlers(void)
{
	struct hca *hca = HCA();
	struct client *server = SERVER(hca, PLAIN_CLASS), *client = CLIENT(hca);
	struct send *victim;
	int timeout_ms;

	server->on_receive = use_on_receive;
	victim = post_victim(server);
	inject_mad(hca, mad_new(PLAIN_CLASS, GET, 1));
	EXPECT_EQ(next_packet(hca)->dlid, OTHER_LID);
	EXPECT_EQ(send_status(victim), IB_WC_WR_FLUSH_ERR);

	client->on_done = use_on_done;
	for (timeout_ms = 0; timeout_ms < 2; timeout_ms++) {
		victim = post_victim(client);
		POST(client, .timeout_ms = timeout_ms);
		next_packet(hca);
		EXPECT_EQ(next_packet(hca)->dlid, OTHER_LID);
		EXPECT_EQ(send_status(victim), IB_WC_WR_FLUSH_ERR);
		AWAIT(atomic_read(&client->nr_done) == 3 * (timeout_ms + 1));
	}
}

static void arrival_order(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca, .class = PLAIN_CLASS, .methods = BIT(GET) | BIT(SET));
	struct send *request = POST(client, .timeout_ms = NEVER_MS);
	const struct madsim_packet *packet = next_packet(hca);
	const unsigned int total = 30, response_at = 11;
	unsigned int n;

	client->hold_receives = true;
	for (n = 0; n < total; n++) {
		if (n == response_at)
			answer(hca, packet);
		else
			inject_mad(hca, mad_new(PLAIN_CLASS, n % 2 ? GET : SET, n));
	}
	test_settle();
	WRITE_ONCE(client->hold_receives, false);

	for (n = 0; n < total; n++)
		EXPECT_EQ(tid_of(next_received(client)->mad), n == response_at ? request->tid : n);
}

/* As cm does when it destroys a connection from the handler of a timeout. */
static void wait_for_sibling(struct client *client, struct send *send)
{
	struct send *sibling = client->context;

	if (send == sibling)
		return;
	if (sibling->posted)
		ib_cancel_mad(sibling->buf);
	else
		EXPECT_EQ(send_try_post(sibling), 0);
	EXPECT(EVENTUALLY(send_is_done(sibling)));
}

static void blocked_on_hardware_completion(void)
{
	struct client *client = CLIENT(HCA());

	client->context = BUILD(client);
	client->on_done = wait_for_sibling;
	EXPECT_EQ(send_status(POST(client, .timeout_ms = 1)), IB_WC_RESP_TIMEOUT_ERR);
	EXPECT_EQ(send_status(client->context), IB_WC_SUCCESS);
}

static void blocked_on_cancel(void)
{
	struct client *client = CLIENT(HCA());

	post_victim(client);
	client->on_done = wait_for_sibling;
	EXPECT_EQ(send_status(POST(client, .timeout_ms = 1)), IB_WC_RESP_TIMEOUT_ERR);
	EXPECT_EQ(send_status(client->context), IB_WC_WR_FLUSH_ERR);
}

static void slow_agent(void)
{
	struct hca *hca = HCA();
	struct client *slow = SERVER(hca, PLAIN_CLASS), *other = SERVER(hca, PLAIN_CLASS + 1);
	struct send *request;

	slow->hold_receives = true;
	slow->hold_completions = true;
	inject_mad(hca, mad_new(PLAIN_CLASS, GET, 1));
	inject_mad(hca, mad_new(PLAIN_CLASS, GET, 2));
	POST(slow, .timeout_ms = 1);
	next_packet(hca);
	AWAIT(atomic_read(&slow->nr_held));

	inject_mad(hca, mad_new(PLAIN_CLASS + 1, GET, 3));
	EXPECT_EQ(tid_of(next_received(other)->mad), 3);
	inject_mad(hca, mad_new(LID_CLASS, GET, 4));
	EXPECT_EQ(tid_of(mad_of(next_packet(hca))), 4);
	request = POST(other, .timeout_ms = NEVER_MS);
	answer(hca, next_packet(hca));
	expect_answered(request);
	EXPECT_EQ(send_status(POST(other, .timeout_ms = 1)), IB_WC_RESP_TIMEOUT_ERR);
	EXPECT_EQ(atomic_read(&slow->nr_received) + atomic_read(&slow->nr_done), 0);
}

struct reclaimer {
	struct work_struct work;
	struct work_struct *handler_work;
	bool handler_entered;
	bool flushing;
};

static void flush_handler(struct work_struct *work)
{
	struct reclaimer *reclaimer = container_of(work, struct reclaimer, work);

	if (!EXPECT(EVENTUALLY(READ_ONCE(reclaimer->handler_entered))))
		return;
	WRITE_ONCE(reclaimer->flushing, true);
	if (reclaimer->handler_work)
		flush_work(reclaimer->handler_work);
}

static void await_flush(struct client *client, struct send *send)
{
	struct reclaimer *reclaimer = client->context;

	xchg(&reclaimer->handler_work, current_work());
	WRITE_ONCE(reclaimer->handler_entered, true);
	EXPECT(EVENTUALLY(READ_ONCE(reclaimer->flushing)));
	test_settle();
}

static void destroy_queue(void *wq)
{
	destroy_workqueue(wq);
}

/*
 * The kernel warns when a workqueue with a rescuer waits for work on one
 * without, so this waits for the work item that a handler is running in.
 */
static void rescuer_behind_handlers(void)
{
	static const int timeouts[] = { 0, 1, NEVER_MS };
	struct client *client = CLIENT(HCA());
	struct workqueue_struct *wq = alloc_ordered_workqueue(KBUILD_MODNAME, WQ_MEM_RECLAIM);
	const int *timeout_ms;

	REQUIRE(wq);
	test_defer(destroy_queue, wq);
	client->on_done = await_flush;
	for_each_row(timeout_ms, timeouts) {
		struct reclaimer *reclaimer = test_alloc(sizeof(*reclaimer));
		struct send *send;

		client->context = reclaimer;
		INIT_WORK(&reclaimer->work, flush_handler);
		queue_work(wq, &reclaimer->work);
		send = POST(client, .timeout_ms = *timeout_ms, .keep = true);
		if (*timeout_ms == NEVER_MS) {
			EXPECT(send_stays_pending(send));
			ib_cancel_mad(send->buf);
		}
		send_status(send);
		flush_work(&reclaimer->work);
	}
}

struct busy_firmware {
	struct client *trap_agent;
	atomic_t inside;
	u64 next_tid;
};

static void sleep_and_trap(struct hca *hca, const struct madsim_mad_call *call)
{
	const struct send_spec spec = { .method = IB_MGMT_METHOD_TRAP };
	struct busy_firmware *firmware = hca->context;
	struct send *trap;

	EXPECT_EQ(atomic_inc_return(&firmware->inside), 1);
	EXPECT_EQ(be64_to_cpu(call->in->mad_hdr.tid), firmware->next_tid++);
	fsleep(2000);
	trap = send_try_new(firmware->trap_agent, &spec);
	EXPECT(!IS_ERR(trap) && !send_try_post(trap));
	atomic_dec(&firmware->inside);
}

static void firmware_sleeps_and_posts(void)
{
	struct busy_firmware *firmware = test_alloc(sizeof(*firmware));
	struct hca *hca = HCA();
	const unsigned int total = 16;
	unsigned int n;

	firmware->trap_agent = CLIENT(hca, .qp0 = true, .deaf = true);
	hca->context = firmware;
	hca->on_mad = sleep_and_trap;
	hca_script(hca, FW_CONSUME);
	for (n = 0; n < total; n++)
		inject_mad(hca, mad_new(n % 2 ? LID_CLASS : DR_CLASS, SET, n));
	AWAIT(atomic_read(&hca->nr_calls) == total);

	/* A local SMP gets there by another way. */
	send_post(BUILD(CLIENT(hca, .qp0 = true), .class = DR_CLASS, .tid = total));
	AWAIT(atomic_read(&firmware->trap_agent->nr_done) == total + 1);
}

const struct test callback_tests[] = {
	TEST(never_inline, "C43", "post, modify and cancel neither run nor await a handler"),
	TEST(handlers_sleep, "C53", "handlers may sleep, whatever they are called for"),
	TEST(calls_from_handlers, "C54", "handlers may create, post, free and cancel"),
	TEST(arrival_order, "C59", "requests and responses reach a slow agent as they arrived"),
	TEST(blocked_on_hardware_completion, "C60",
	     "the handler of a timeout may wait for another send to complete"),
	MADCORE_TEST(blocked_on_cancel, "C60",
		     "the handler of a timeout may cancel another send and wait for it"),
	MADCORE_TEST(slow_agent, "C57", "handlers that sleep delay only their own agent"),
	TEST(rescuer_behind_handlers, "C151",
	     "completions, timeouts and cancels run on workqueues that are safe in reclaim"),
	TEST(firmware_sleeps_and_posts, "C61",
	     "process_mad may sleep and post, and gets SMPs singly and in order"),
	{}
};
