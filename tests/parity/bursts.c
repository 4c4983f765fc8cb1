// SPDX-License-Identifier: GPL-2.0-only
/* Bursts of requests, which the stock layer of newer kernels holds back. */
#include "parity.h"

#define BURST		10000
#define EACH_WAY	1000
#define EXTRA		8

static struct send *request(struct client *client, u8 class, int timeout_ms, int retries)
{
	return POST(client, .class = class, .method = SET, .timeout_ms = timeout_ms,
		    .retries = retries, .keep = true);
}

static void expect_transmitted(struct hca *hca, u64 count)
{
	EXPECT(EVENTUALLY(hca_counts(hca).transmitted >= count));
	test_settle();
	EXPECT_EQ(hca_counts(hca).transmitted, count);
}

/* Without flow control in the kernel's stock layer, nothing is held. */
static void burst_limits(void)
{
	const unsigned int share = recv_queue_size / 4;
	const struct {
		struct client_spec spec;
		u8 class;
		unsigned int limit;
	} rows[] = {
		{ { }, SA_CLASS, share },
		{ { }, CM_CLASS, share },
		{ { .qp0 = true }, LID_CLASS, share },
		{ { .class = LID_CLASS }, LID_CLASS, min(share, 128U) },
		{ { .class = SA_CLASS, .version = 3 }, SA_CLASS, recv_queue_size / 32 },
		{ { }, PLAIN_CLASS },
		{ { .class = PLAIN_CLASS }, SA_CLASS },
	}, *row;
	struct client *client;
	struct send *first;
	unsigned int n;
	struct hca *hca;

	for_each_row(row, rows) {
		hca = BARE_HCA();
		client = client_new(hca, &row->spec);
		first = request(client, row->class, NEVER_MS, 0);
		for (n = 1; n < share + EXTRA; n++)
			request(client, row->class, NEVER_MS, 0);
		if (!COMPAT_STOCK_HAS_FLOW_CONTROL || !row->limit) {
			expect_transmitted(hca, n);
			continue;
		}
		expect_transmitted(hca, row->limit);
		ib_cancel_mad(first->buf);
		expect_transmitted(hca, row->limit + 1);
	}
}

static void burst_without_recv_handler(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca, .deaf = true);
	unsigned int n;

	for (n = 0; n < recv_queue_size; n++)
		request(client, CM_CLASS, NEVER_MS, 0);
	expect_transmitted(hca, n);
}

static void burst_does_not_time_out(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca);
	struct send *first = request(client, SA_CLASS, NEVER_MS, 0), *held;
	unsigned int n;

	for (n = 1; n < recv_queue_size / 4; n++)
		request(client, SA_CLASS, NEVER_MS, 0);
	held = request(client, SA_CLASS, SHORT_MS, 0);
	msleep(4 * SHORT_MS);
	EXPECT(send_stays_pending(held));
	expect_transmitted(hca, n);

	ib_cancel_mad(first->buf);
	EXPECT_EQ(send_status(held), IB_WC_RESP_TIMEOUT_ERR);
	expect_transmitted(hca, n + 1);
}

static void burst_to_a_dead_peer(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca);
	struct send *last;
	unsigned int n;

	RULE(hca, .action = MADSIM_DROP, .count = INT_MAX);
	for (n = 0; n < recv_queue_size / 4; n++)
		request(client, CM_CLASS, SHORT_MS, INT_MAX);
	last = request(client, CM_CLASS, SHORT_MS, 0);
	EXPECT_EQ(send_status(last), IB_WC_RESP_TIMEOUT_ERR);
}

/* All are posted before the first leaves, and then each port sends as fast as it can. */
static void connect_at_once(unsigned int count, u32 ports)
{
	struct cm_peers *peers = cm_peers_new(count);
	struct hca *hca = peers->hca;
	unsigned int n;
	u32 port;
	int done;

	for (port = 1; port <= ports; port++)
		REQUIRE(!madsim_set_send_mode(hca->dev, port, 1, MADSIM_SEND_STALL));
	for (n = 0; n < count; n++)
		cm_connect(peers, n, 1 + n % ports);
	for (port = 1; port <= ports; port++)
		madsim_set_send_mode(hca->dev, port, 1, MADSIM_SEND_RUN);

	do
		done = atomic_read(&peers->established);
	while (done < count && EVENTUALLY(atomic_read(&peers->established) > done));
	EXPECT_EQ(done, count);
	EXPECT_EQ(hca_counts(hca).dropped, 0);
	test_note("%d of %u were established, and %llu packets found no buffer", done, count,
		  hca_counts(hca).dropped);
	/* The DREQs of the clean-up are not held back, and are not what is tested. */
	RULE(hca, .action = MADSIM_DROP, .count = INT_MAX);
}

static void burst_of_connections(void)
{
	connect_at_once(BURST, 1);
}

static void burst_both_ways(void)
{
	connect_at_once(2 * EACH_WAY, 2);
}

const struct test burst_tests[] = {
	TEST(burst_limits, "flow", "an agent has as many requests outstanding as on stock"),
	TEST_IF(NEEDS_FLOW_CONTROL, burst_without_recv_handler, "flow",
		"an agent without a recv_handler is never held back"),
	TEST_IF(NEEDS_FLOW_CONTROL, burst_does_not_time_out, "flow",
		"a request's timeout does not run while it is held"),
	TEST(burst_to_a_dead_peer, "flow", "endless retries to a dead peer let other requests by"),
	TEST_IF(NEEDS_FLOW_CONTROL, burst_of_connections, "cm",
		"10,000 connection requests at once all connect, and none overruns the peer"),
	TEST_IF(NEEDS_FLOW_CONTROL, burst_both_ways, "cm",
		"two ports that each ask the other for 1,000 connections get them all"),
	{}
};
