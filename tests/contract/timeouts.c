// SPDX-License-Identifier: GPL-2.0-only
/* Timeouts, retries, cancel and modify. */

#include "contract.h"

static void retries_then_timeout(void)
{
	struct hca *hca = HCA();
	struct send *request = POST(CLIENT(hca), .timeout_ms = SHORT_MS, .retries = 2);
	const struct madsim_packet *first = next_packet(hca), *last = first;
	unsigned int n;

	for (n = 0; n < 2; n++) {
		const struct madsim_packet *again = next_packet(hca);

		EXPECT(!memcmp(again->data, first->data, MAD_SIZE));
		EXPECT_EQ(again->dlid, first->dlid);
		EXPECT(lasted(packet_time(last), packet_time(again), SHORT_MS));
		last = again;
	}
	EXPECT_EQ(send_status(request), IB_WC_RESP_TIMEOUT_ERR);
	EXPECT(lasted(packet_time(last), request->done_time, SHORT_MS));
	EXPECT_EQ(request->retries, 2);
	EXPECT_EQ(hca_counts(hca).transmitted, 3);
}

/* With the delay doubling, these would take years. */
static void no_back_off(void)
{
	struct hca *hca = HCA();

	EXPECT_EQ(send_status(POST(CLIENT(hca), .timeout_ms = 1, .retries = 40)),
		  IB_WC_RESP_TIMEOUT_ERR);
	EXPECT_EQ(hca_counts(hca).transmitted, 41);
}

static void clock_starts_at_completion(void)
{
	struct hca *hca = HCA();
	struct send *request = BUILD(CLIENT(hca), .timeout_ms = SHORT_MS);
	unsigned long released;

	hca_send_mode(hca, 1, MADSIM_SEND_HOLD);
	send_post(request);
	msleep(2 * SHORT_MS);
	released = jiffies;
	hca_send_mode(hca, 1, MADSIM_SEND_RUN);
	EXPECT_EQ(send_status(request), IB_WC_RESP_TIMEOUT_ERR);
	EXPECT(lasted(released, request->done_time, SHORT_MS));
}

static void retry_refused(void)
{
	struct hca *hca = HCA();
	struct send *request = BUILD(CLIENT(hca), .timeout_ms = 1, .retries = 5);

	hca_send_mode(hca, 1, MADSIM_SEND_HOLD);
	send_post(request);
	REQUIRE(!madsim_refuse_sends(hca->dev, 1, 1, U32_MAX, -EIO));
	hca_send_mode(hca, 1, MADSIM_SEND_RUN);
	EXPECT_EQ(send_status(request), IB_WC_RESP_TIMEOUT_ERR);
	EXPECT_EQ(hca_counts(hca).transmitted, 1);
}

static void retries_made(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca);
	struct send *request = POST(client, .timeout_ms = NEVER_MS, .retries = 9, .keep = true);
	const struct madsim_packet *first = next_packet(hca);

	EXPECT_EQ(request->buf->retries, 0);
	answer(hca, first);
	expect_answered(request);
	EXPECT_EQ(request->retries, 0);

	/* The answer is to the first attempt, and comes after at least two more. */
	request = POST(client, .timeout_ms = 10, .retries = 100000);
	first = next_packet(hca);
	next_packet(hca);
	next_packet(hca);
	answer(hca, first);
	expect_answered(request);
	EXPECT_EQ(request->retries, hca_counts(hca).transmitted - 2);
}

static void overload(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca, .qp0 = true);
	struct send *send;
	unsigned int n;

	RULE(hca, .action = MADSIM_DROP);
	hca_send_mode(hca, 0, MADSIM_SEND_STALL);
	for (n = 0; n < 3 * send_queue_size; n++)
		send_try_post(BUILD(client, .timeout_ms = 1));
	test_settle();
	hca_send_mode(hca, 0, MADSIM_SEND_RUN);

	list_for_each_entry(send, &client->sends, node)
		if (send->posted)
			REQUIRE(EXPECT_EQ(send_status(send), IB_WC_RESP_TIMEOUT_ERR));
	EXPECT(atomic_read(&client->nr_done) >= send_queue_size);
}

static void cancel_waiting(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca);
	struct send *request = POST(client, .timeout_ms = NEVER_MS, .retries = 3, .keep = true);
	const struct madsim_packet *packet = next_packet(hca);

	EXPECT(send_stays_pending(request));
	ib_cancel_mad(request->buf);
	answer(hca, packet);
	EXPECT_EQ(send_status(request), IB_WC_WR_FLUSH_ERR);
	EXPECT(inbox_stays_empty(client));
	EXPECT_EQ(hca_counts(hca).transmitted, 1);
}

static void cancel_in_flight(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca);
	struct send *request = BUILD(client, .timeout_ms = 1, .retries = 3, .keep = true);

	hca_send_mode(hca, 1, MADSIM_SEND_HOLD);
	send_post(request);
	ib_cancel_mad(request->buf);
	answer(hca, next_packet(hca));
	hca_await_refill(hca);
	hca_send_mode(hca, 1, MADSIM_SEND_RUN);
	EXPECT_EQ(send_status(request), IB_WC_WR_FLUSH_ERR);
	EXPECT(inbox_stays_empty(client));
	EXPECT_EQ(hca_counts(hca).transmitted, 1);
}

static void cancel_unsent(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca);
	struct send *queued;

	fill_send_queue(client);
	queued = POST(client, .method = SET, .timeout_ms = SHORT_MS, .retries = 3, .keep = true);
	ib_cancel_mad(queued->buf);
	EXPECT_EQ(ib_modify_mad(queued->buf, NEVER_MS), -EINVAL);

	hca_send_mode(hca, 1, MADSIM_SEND_RUN);
	EXPECT_EQ(send_status(queued), IB_WC_WR_FLUSH_ERR);
	msleep(2 * SHORT_MS);
	EXPECT_EQ(hca_counts(hca).transmitted, send_queue_size + 1);
}

static void cancel_queued(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca);
	struct send *queued;

	fill_send_queue(client);
	queued = POST(client, .timeout_ms = NEVER_MS, .keep = true);
	ib_cancel_mad(queued->buf);
	EXPECT_EQ(send_status(queued), IB_WC_WR_FLUSH_ERR);

	hca_send_mode(hca, 1, MADSIM_SEND_RUN);
	AWAIT(atomic_read(&client->nr_done) == send_queue_size + 1);
	test_settle();
	EXPECT_EQ(hca_counts(hca).transmitted, send_queue_size);
}

static void statuses_through_sa(void)
{
	struct hca *hca = HCA();
	struct path_query *path;

	EXPECT_EQ(path_query_status(path_query_start(hca, 1)), -ETIMEDOUT);

	path = path_query_start(hca, NEVER_MS);
	ib_sa_cancel_query(path->id, path->query);
	EXPECT_EQ(path_query_status(path), -EINTR);

	RULE(hca, .action = MADSIM_FAIL, .status = IB_WC_LOC_PROT_ERR, .count = 1);
	if (COMPAT_STOCK_RETRIES_FAILED_SEND)
		EXPECT_EQ(path_query_status(path_query_start(hca, SHORT_MS)), -ETIMEDOUT);
	else
		EXPECT_EQ(path_query_status(path_query_start(hca, NEVER_MS)), -EIO);
}

static void modify_shortens(void)
{
	struct hca *hca = HCA();
	struct send *request = POST(CLIENT(hca), .timeout_ms = NEVER_MS, .retries = 1,
				    .keep = true);
	unsigned long modified;

	next_packet(hca);
	msleep(SHORT_MS);
	modified = jiffies;
	EXPECT_EQ(ib_modify_mad(request->buf, SHORT_MS), 0);
	EXPECT_EQ(request->buf->timeout_ms, SHORT_MS);
	EXPECT(lasted(modified, packet_time(next_packet(hca)), SHORT_MS));
	EXPECT_EQ(send_status(request), IB_WC_RESP_TIMEOUT_ERR);
	EXPECT_EQ(hca_counts(hca).transmitted, 2);
}

static bool hold_completion(void *context, const struct madsim_packet *packet)
{
	struct hca *hca = context;

	if (hca_counts(hca).transmitted == 2)
		madsim_set_send_mode(hca->dev, 1, 1, MADSIM_SEND_HOLD);
	return false;
}

static void modify_lengthens(void)
{
	struct hca *hca = HCA();
	struct send *request = BUILD(CLIENT(hca), .timeout_ms = 1, .retries = 1, .keep = true);

	/* The modify meets the last attempt in flight. */
	RULE(hca, .match = hold_completion, .context = hca);
	send_post(request);
	next_packet(hca);
	next_packet(hca);
	EXPECT_EQ(ib_modify_mad(request->buf, BIT(24)), 0);
	hca_send_mode(hca, 1, MADSIM_SEND_RUN);
	EXPECT(send_stays_pending(request));

	EXPECT_EQ(ib_modify_mad(request->buf, 1), 0);
	EXPECT_EQ(send_status(request), IB_WC_RESP_TIMEOUT_ERR);
	EXPECT_EQ(hca_counts(hca).transmitted, 2);
}

static void modify_refused(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca);
	struct send *request = BUILD(client, .timeout_ms = NEVER_MS, .keep = true);

	EXPECT_EQ(ib_modify_mad(NULL, 0), -EINVAL);
	EXPECT_EQ(ib_modify_mad(request->buf, 0), -EINVAL);
	EXPECT_EQ(ib_modify_mad(request->buf, 1), -EINVAL);
	EXPECT_EQ(request->buf->timeout_ms, NEVER_MS);

	hca_send_mode(hca, 1, MADSIM_SEND_HOLD);
	send_post(request);
	EXPECT_EQ(ib_modify_mad(request->buf, 0), 0);
	EXPECT_EQ(ib_modify_mad(request->buf, 0), -EINVAL);
	EXPECT_EQ(ib_modify_mad(request->buf, NEVER_MS), -EINVAL);
	hca_send_mode(hca, 1, MADSIM_SEND_RUN);
	EXPECT_EQ(send_status(request), IB_WC_WR_FLUSH_ERR);

	client->hold_completions = true;
	request = POST(client, .timeout_ms = 1);
	AWAIT(atomic_read(&client->nr_held));
	EXPECT_EQ(ib_modify_mad(request->buf, NEVER_MS), -EINVAL);
	EXPECT_EQ(ib_modify_mad(request->buf, 0), -EINVAL);
	WRITE_ONCE(client->hold_completions, false);
	EXPECT_EQ(send_status(request), IB_WC_RESP_TIMEOUT_ERR);
}

const struct test timeout_tests[] = {
	TEST(retries_then_timeout, "C68 C69", "identical attempts each get the whole timeout"),
	TEST(no_back_off, "C68", "forty retries of a millisecond end in good time"),
	TEST(clock_starts_at_completion, "C68", "time in the hardware does not count"),
	SCRIPTED_TEST(retry_refused, "C68", "a retry that the adapter refuses ends as a timeout"),
	TEST(retries_made, "C69 C83", "retries counts resends, and any attempt's response counts"),
	TEST(overload, "C70", "under overload a request fails at post or times out"),
	TEST(cancel_waiting, "C71", "a cancelled wait ends as a flush, and matches nothing"),
	TEST(cancel_in_flight, "C71", "a send cancelled in flight is not retried or matched"),
	TEST(cancel_unsent, "C71", "a send cancelled short of the hardware still leaves, once"),
	MADCORE_TEST(cancel_queued, "C71", "a Get cancelled short of the hardware never leaves"),
	TEST(statuses_through_sa, "C72", "the SA client tells timeout, cancel and error apart"),
	TEST(modify_shortens, "C73", "modify restarts the wait and sets the later attempts' too"),
	TEST(modify_lengthens, "C73", "modify in flight holds, and adds no resend or retry"),
	TEST(modify_refused, "C74", "NULL, unposted, cancelled and completing sends give EINVAL"),
	{}
};
