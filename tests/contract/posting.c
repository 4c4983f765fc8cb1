// SPDX-License-Identifier: GPL-2.0-only
/* Posting a send, the send queue, and the one completion that follows. */

#include "contract.h"

static void plain_send(void)
{
	struct hca *hca = HCA();
	u32 qpn;

	for (qpn = 0; qpn < 2; qpn++) {
		struct send *send = POST(CLIENT(hca, .qp0 = !qpn), .retries = 3, .data_len = 1,
					 .keep = true);
		const struct madsim_packet *packet = next_packet(hca);

		test_row("QP%u", qpn);
		EXPECT_EQ(send_status(send), IB_WC_SUCCESS);
		EXPECT_EQ(packet->src_qpn, qpn);
		EXPECT_EQ(packet->qkey, qpn ? IB_QP1_QKEY : 0);
		REQUIRE(EXPECT_EQ(packet->len, MAD_SIZE));
		EXPECT(!memcmp(packet->data, send->mad, MAD_SIZE));
	}
	EXPECT(wire_is_quiet(hca));
}

static void failed_posts(void)
{
	struct hca *hca = HCA();
	struct client *mute = CLIENT(hca, .class = PLAIN_CLASS, .mute = true);
	struct client *rmpp = CLIENT(hca, .rmpp = 1);
	struct client *plain = CLIENT(hca);

	EXPECT_EQ(send_try_post(BUILD(mute)), -EINVAL);
	EXPECT_EQ(send_try_post(BUILD(rmpp, .class = PLAIN_CLASS)), -EINVAL);
	REQUIRE(!madsim_refuse_sends(hca->dev, 1, 1, 1, -EXDEV));
	EXPECT_EQ(send_try_post(BUILD(plain, .timeout_ms = 1)), -EXDEV);

	EXPECT(wire_is_quiet(hca));
	EXPECT_EQ(atomic_read(&rmpp->nr_done) + atomic_read(&plain->nr_done), 0);
	EXPECT_EQ(send_status(POST(plain)), IB_WC_SUCCESS);
}

static void any_class(void)
{
	struct hca *hca = HCA();

	POST(SERVER(hca, PLAIN_CLASS), .class = LID_CLASS);
	EXPECT_EQ(next_packet(hca)->src_qpn, 1);
	POST(SERVER(hca, LID_CLASS), .class = PLAIN_CLASS);
	EXPECT_EQ(next_packet(hca)->src_qpn, 0);
}

static void full_queue(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca);
	unsigned int total = 2 * send_queue_size + 1, n;

	fill_send_queue(client);
	for (n = send_queue_size; n < total; n++)
		POST(client);
	EXPECT(wire_is_quiet(hca));
	EXPECT_EQ(atomic_read(&client->nr_done), 0);

	hca_send_mode(hca, 1, MADSIM_SEND_RUN);
	AWAIT(atomic_read(&client->nr_done) == total);
	EXPECT_EQ(hca_counts(hca).transmitted, total);
}

static void fair_shares(void)
{
	struct hca *hca = HCA();
	struct client *greedy = CLIENT(hca), *modest = CLIENT(hca);
	const unsigned int backlog = 100, few = 4;
	unsigned int n, seen = 0;

	fill_send_queue(greedy);
	for (n = 0; n < backlog; n++)
		POST(greedy);
	for (n = 0; n < few; n++)
		POST(modest, .dlid = OTHER_LID);
	hca_send_mode(hca, 1, MADSIM_SEND_RUN);

	for (n = 0; n < send_queue_size + backlog / 2; n++)
		seen += next_packet(hca)->dlid == OTHER_LID;
	EXPECT_EQ(seen, few);
}

/* The debug kernel objects to any sleep or sleeping allocation in there. */
static void interrupts_off(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca), *smi = CLIENT(hca, .qp0 = true);
	struct send *sends[] = {
		BUILD(client, .timeout_ms = NEVER_MS, .keep = true),
		BUILD(client),
		BUILD(smi, .method = IB_MGMT_METHOD_TRAP),
		BUILD(CLIENT(hca, .rmpp = 1), .class = SA_CLASS, .rmpp = true, .data_len = 999),
	};
	unsigned long flags;
	unsigned int n;

	fill_send_queue(smi);
	local_irq_save(flags);
	for (n = 0; n < ARRAY_SIZE(sends); n++)
		EXPECT_EQ(send_try_post(sends[n]), 0);
	EXPECT_EQ(ib_modify_mad(sends[0]->buf, NEVER_MS / 2), 0);
	ib_cancel_mad(sends[0]->buf);
	EXPECT(irqs_disabled());
	local_irq_restore(flags);

	hca_send_mode(hca, 0, MADSIM_SEND_RUN);
	EXPECT_EQ(send_status(sends[0]), IB_WC_WR_FLUSH_ERR);
	EXPECT_EQ(send_status(sends[1]), IB_WC_SUCCESS);
	EXPECT_EQ(send_status(sends[2]), IB_WC_SUCCESS);
}

/* KASAN is the judge of a buffer that is touched after its handler has freed it. */
static void freed_at_once(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca);
	const unsigned int total = 200;
	unsigned int n;

	RULE(hca, .action = MADSIM_DROP);
	for (n = 0; n < total; n++)
		POST(client);
	AWAIT(atomic_read(&client->nr_done) == total);
}

static void response_then_completion(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca);
	struct send *request = POST(client, .timeout_ms = NEVER_MS);

	client->hold_receives = true;
	answer(hca, next_packet(hca));
	AWAIT(atomic_read(&client->nr_held));
	EXPECT(send_stays_pending(request));
	WRITE_ONCE(client->hold_receives, false);
	expect_answered(request);
}

static void expect_one_outcome(struct send *request)
{
	bool succeeded = send_status(request) == IB_WC_SUCCESS;

	EXPECT_EQ(request->answers_before_done, succeeded);
	EXPECT_EQ(atomic_read(&request->nr_answers), succeeded);
}

/* The delays straddle the timeout, so that some responses lose the race. */
static void response_or_timeout(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca);
	struct send *requests[12];
	unsigned int n;

	for (n = 0; n < ARRAY_SIZE(requests); n++) {
		const struct madsim_packet *packet;

		requests[n] = POST(client, .timeout_ms = 8);
		packet = next_packet(hca);
		fsleep(2000 * n);
		answer(hca, packet);
	}
	test_settle();
	for (n = 0; n < ARRAY_SIZE(requests); n++)
		expect_one_outcome(requests[n]);
}

static void cancel_after_early_response(void)
{
	struct hca *hca = HCA();
	struct send *request = BUILD(CLIENT(hca), .timeout_ms = NEVER_MS, .keep = true);

	hca_send_mode(hca, 1, MADSIM_SEND_HOLD);
	send_post(request);
	answer(hca, next_packet(hca));
	hca_await_refill(hca);
	test_settle();
	ib_cancel_mad(request->buf);
	hca_send_mode(hca, 1, MADSIM_SEND_RUN);
	expect_one_outcome(request);
}

static void hardware_finishes_first(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca);
	struct send *answered, *cancelled;

	hca_send_mode(hca, 1, MADSIM_SEND_HOLD);
	answered = POST(client, .timeout_ms = NEVER_MS);
	answer(hca, next_packet(hca));
	cancelled = POST(client, .timeout_ms = NEVER_MS, .keep = true);
	next_packet(hca);
	ib_cancel_mad(cancelled->buf);
	hca_await_refill(hca);
	EXPECT(send_stays_pending(answered));
	EXPECT(!send_is_done(cancelled));

	hca_send_mode(hca, 1, MADSIM_SEND_RUN);
	expect_answered(answered);
	EXPECT_EQ(send_status(cancelled), IB_WC_WR_FLUSH_ERR);
}

static void tid_reused_at_once(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca);
	unsigned int n;

	for (n = 0; n < 3; n++) {
		struct send *request = POST(client, .tid = client_tid(client, 7),
					    .timeout_ms = NEVER_MS);

		answer(hca, next_packet(hca));
		expect_answered(request);
	}
}

/* As mlx4 forwards a trap: the AH may go the moment that the post returns. */
static struct send *post_trap(struct client *client)
{
	struct send *trap = POST(client, .method = IB_MGMT_METHOD_TRAP, .dlid = OTHER_LID);

	send_destroy_ah(trap);
	return trap;
}

static void trap_ah(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca, .qp0 = true, .deaf = true);
	struct send *trap;

	hca_send_mode(hca, 0, MADSIM_SEND_STALL);
	trap = post_trap(client);
	EXPECT_EQ(hca_counts(hca).sends, 1);
	hca_send_mode(hca, 0, MADSIM_SEND_RUN);
	EXPECT_EQ(next_packet(hca)->dlid, OTHER_LID);
	EXPECT_EQ(send_status(trap), IB_WC_SUCCESS);
}

static void trap_ah_behind_full_queue(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca, .qp0 = true, .deaf = true);
	unsigned int n, traps = 0;
	struct send *trap;

	fill_send_queue(client);
	trap = post_trap(client);
	hca_send_mode(hca, 0, MADSIM_SEND_RUN);
	EXPECT_EQ(send_status(trap), IB_WC_SUCCESS);
	for (n = 0; n <= send_queue_size; n++)
		traps += next_packet(hca)->dlid == OTHER_LID;
	EXPECT_EQ(traps, 1);
}

const struct test posting_tests[] = {
	TEST(plain_send, "C37 C49 C51 C157",
	     "without a timeout, 256 bytes leave once under the QP's Q_Key"),
	SCRIPTED_TEST(failed_posts, "C37 C38", "a post that fails says why and brings no callback"),
	TEST(any_class, "C38", "the class need not suit the registration or the QP"),
	TEST(full_queue, "C41 C140 C156", "sends wait out a full queue, and never overrun it"),
	MADCORE_TEST(fair_shares, "C41", "one agent's backlog does not hold up another's sends"),
	TEST(interrupts_off, "C42 C74 C152", "post, modify and cancel work with interrupts off"),
	TEST(freed_at_once, "C35 C44", "each handler may free its buffer as posting goes on"),
	TEST(response_then_completion, "C45", "completion waits for the response's handler"),
	TEST(response_or_timeout, "C46", "a response that races the timeout gives one outcome"),
	MADCORE_TEST(cancel_after_early_response, "C46",
		     "a cancel after an early response does not add a flush to it"),
	TEST(hardware_finishes_first, "C47 C83",
	     "an early response or cancel counts, but completes only after the hardware"),
	TEST(tid_reused_at_once, "C48", "completion follows the response, and frees the TID"),
	TEST(trap_ah, "C50", "a trap reaches the adapter before its post returns"),
	MADCORE_TEST(trap_ah_behind_full_queue, "C50", "a trap that must wait outlives its AH"),
	{}
};
