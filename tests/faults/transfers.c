// SPDX-License-Identifier: GPL-2.0-only
/* What RMPP senders can make the layer hold, and what it must still let through. */

#include "faults.h"

#define FIGURE_AT	20000
#define STRANGERS	1000
#define BATCH		32
#define TABLE_LENGTH	SZ_64M
#define SEGMENT_DATA	IB_MGMT_SA_DATA

struct siege {
	struct host *near, *far;
	struct actor *server, *friend;
	struct message *message;
};

static struct siege siege_new(u32 segments)
{
	struct siege siege = { host_new(NEAR_LID), host_new(FAR_LID) };

	host_cable(siege.near, siege.far);
	siege.server = ACTOR(siege.near, .class = SA_CLASS, .serves = true);
	siege.friend = ACTOR(siege.far, .class = SA_CLASS);
	siege.message = message_new(siege.near->hca, SA_CLASS, GET_TABLE, 0,
				    segments * SEGMENT_DATA);
	siege.message->mad->hdr.class_version = IB_SA_CLASS_VERSION;
	return siege;
}

/* The stranger with this @number sends so many @segments, and no more. */
static void abandon_transfer(struct siege *siege, u32 number, u32 segments)
{
	u32 n;

	siege->message->mad->hdr.tid = cpu_to_be64(number);
	siege->message->packet.slid = 2 * NEAR_LID + number % STRANGERS;
	for (n = 1; n <= segments; n++)
		message_send_segment(siege->message, n);
}

/* Three windows each way, with no retry to make up for an eviction. */
static void friend_asks(struct siege *siege)
{
	u32 length = recv_queue_size / 4 * SEGMENT_DATA + 1;

	REQUIRE(!IS_ERR(actor_ask(siege->friend, &(struct question){
		.dlid = NEAR_LID, .method = GET_TABLE, .timeout_ms = NEVER_MS,
		.length = length, .reply_length = length })));
}

/* Keeps the receive queue from overflowing, which would lose the friend's packets. */
static void await_acks(struct siege *siege, u32 count)
{
	AWAIT(atomic_read(&siege->near->sink.acks) >= count);
}

static void flood_with_first_segments(struct siege *siege, struct memory *memory, u32 from, u32 to)
{
	u32 n;

	for (n = from + 1; n <= to; n++) {
		abandon_transfer(siege, n, 1);
		if (n % BATCH && n != to)
			continue;
		await_acks(siege, n);
		memory_sample(memory);
		if (n % (BATCH * 16) == BATCH * 8 && actor_is_idle(siege->friend))
			friend_asks(siege);
	}
}

static void expect_friend_served(struct siege *siege)
{
	AWAIT(actor_is_idle(siege->friend));
	EXPECT(atomic_read(&siege->friend->posted));
	EXPECT_EQ(atomic_read(&siege->friend->answered), atomic_read(&siege->friend->posted));
}

static void abandoned_transfers(void)
{
	struct siege siege = siege_new(2);
	struct memory memory = memory_start();
	u32 limit, count = SLOW_KERNEL ? 0 : FIGURE_AT;
	struct sink *sink = &siege.near->sink;

	if (count) {
		flood_with_first_segments(&siege, &memory, 0, count);
		expect_friend_served(&siege);
		test_note("%u abandoned transfers hold %ld KiB and %u address handles", count,
			  memory.peak_kb, hca_counts(siege.near->hca).ahs);
	}
	if (!on_madcore()) {
		EXPECT(memory.peak_kb > SZ_8K);
		return;
	}

	limit = limit_to_flood("mad_max_reassemblies", 128);
	flood_with_first_segments(&siege, &memory, count, 10 * limit);
	expect_friend_served(&siege);
	expect_memory_below(&memory, SZ_8K);

	/* The friend's request may have pushed out one more. */
	AWAIT(atomic_read(&sink->stops) == counter(siege.near, 1, "drop_rmpp_evicted"));
	test_note("of %u, %d got a STOP; %d good requests were served meanwhile", 10 * limit,
		  atomic_read(&sink->stops), atomic_read(&siege.friend->answered));
	EXPECT(atomic_read(&sink->stops) >= 9 * limit);
	EXPECT(atomic_read(&sink->stops) <= 9 * limit + 1);
	/* The SA client has one. */
	AWAIT(hca_counts(siege.near->hca).ahs <= 1);
}

static void abandoned_windows(void)
{
	u32 limit_kb = lower_parameter("mad_max_reassembly_kb", SLOW_KERNEL ? 32 : SZ_1K);
	u32 segments = recv_queue_size / 8, fitting = limit_kb * SZ_1K / MAD_SIZE / segments, n;
	struct siege siege = siege_new(2 * segments);
	struct memory memory = memory_start();

	for (n = 1; n <= 10 * fitting; n++) {
		abandon_transfer(&siege, n, segments);
		await_acks(&siege, n);
		memory_sample(&memory);
	}
	AWAIT(atomic_read(&siege.near->sink.stops) == 9 * fitting);
	friend_asks(&siege);
	expect_friend_served(&siege);
	expect_memory_below(&memory, 4 * limit_kb);
}

static void endless_message(void)
{
	u32 limit_kb = lower_parameter("mad_max_message_kb", SLOW_KERNEL ? 32 : SZ_1K);
	u32 fitting = DIV_ROUND_UP(limit_kb * SZ_1K, SEGMENT_DATA), n;
	struct siege siege = siege_new(10 * fitting + 1);
	struct memory memory = memory_start();

	/* The layer grants windows as fast as it takes segments, so no ACK is awaited. */
	for (n = 1; n <= 10 * fitting; n++) {
		message_send_segment(siege.message, n);
		memory_sample(&memory);
	}
	AWAIT(counter(siege.near, 1, "drop_rmpp_no_transfer") == 9 * fitting - 1);
	AWAIT(atomic_read(&siege.near->sink.stops) == 1);
	EXPECT_EQ(counter(siege.near, 1, "drop_rmpp_too_long"), 1);
	EXPECT_EQ(atomic_read(&siege.server->served), 0);
	friend_asks(&siege);
	expect_friend_served(&siege);
	expect_memory_below(&memory, 4 * limit_kb);
}

/* One adapter's layer sends it and the other's receives it. */
static void large_table(void)
{
	struct siege siege = siege_new(1);
	struct memory memory = memory_start();

	REQUIRE(!IS_ERR(actor_ask(siege.friend, &(struct question){
		.dlid = NEAR_LID, .method = GET_TABLE, .timeout_ms = NEVER_MS,
		.reply_length = TABLE_LENGTH })));
	while (!actor_is_idle(siege.friend) || !actor_is_idle(siege.server)) {
		REQUIRE(!atomic_read(&siege.server->timed_out));
		memory_sample(&memory);
		usleep_range(1000, 2000);
	}
	test_note("sender and receiver together held %ld MiB", memory.peak_kb / SZ_1K);
	EXPECT_EQ(atomic_read(&siege.friend->answered), 1);
}

static void reply_nobody_asked_for(void)
{
	static const u32 order[] = { 1, 3, 2 };
	struct host *host = host_new(NEAR_LID);
	struct client *client = CLIENT(host->hca, .rmpp = 1);
	struct message *message = message_new(host->hca, SA_CLASS, IB_SA_METHOD_GET_TABLE_RESP,
					      client_tid(client, 1), 3 * SEGMENT_DATA);
	struct send *request;
	const u32 *number;

	for_each_row(number, order)
		message_send_segment(message, *number);
	AWAIT(counter(host, 1, "drop_unmatched") == ARRAY_SIZE(order));
	EXPECT(inbox_stays_empty(client));
	EXPECT_EQ(atomic_read(&host->sink.packets), 0);

	/* A transfer that had been kept would take these for duplicates. */
	request = POST(client, .class = SA_CLASS, .method = GET_TABLE, .tid = tid_of(message->mad),
		       .timeout_ms = NEVER_MS);
	AWAIT(atomic_read(&host->sink.packets));
	for_each_row(number, order)
		message_send_segment(message, *number);
	EXPECT_EQ(send_status(request), IB_WC_SUCCESS);
	expect_message(next_received(client), message);
	EXPECT(inbox_stays_empty(client));
	EXPECT_EQ(counter(host, 1, "drop_rmpp_duplicate"), 0);
}

const struct test transfer_tests[] = {
	MADCORE_TEST(reply_nobody_asked_for, "bounds",
		     "segments 1, 3 and 2 are dropped and counted, unless they answer a request"),
	TEST(abandoned_transfers, "bounds",
	     "abandoned RMPP transfers hold under 8 MiB, with a friend served; on stock, more"),
	MADCORE_TEST(abandoned_windows, "bounds",
		     "transfers abandoned after a whole window are stopped, the stalest first"),
	MADCORE_TEST(endless_message, "bounds", "a message that never ends gets one STOP"),
	TEST(large_table, "large", "a table of 64 MiB is sent and received, byte for byte"),
	{}
};
