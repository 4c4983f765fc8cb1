// SPDX-License-Identifier: GPL-2.0-only
/* The parts of RMPP that need no device. */
#include <linux/prandom.h>

#include "fixture.h"
#include "rmpp/packet.h"
#include "rmpp/receiver.h"
#include "rmpp/sender.h"

#define TYPE(type)	IB_MGMT_RMPP_TYPE_##type
#define FIRST		IB_MGMT_RMPP_FLAG_FIRST
#define GRANT		4

static const struct header_case {
	const char *name;
	u8 version, type, flags, status;
	u32 segment, window;
	u8 fault;
} headers[] = {
	{ "first segment", 1, TYPE(DATA), FIRST, 0, 1, 0, 0 },
	{ "later segment", 1, TYPE(DATA), 0, 0, 2, 0, 0 },
	{ "version 2", 2, TYPE(DATA), FIRST, 0, 1, 0, 125 },
	{ "type 0", 1, 0, 0, 0, 0, 0, 121 },
	{ "type 5", 1, 5, 0, 0, 0, 0, 121 },
	{ "segment 1 is not first", 1, TYPE(DATA), 0, 0, 1, 0, 120 },
	{ "segment 2 is first", 1, TYPE(DATA), FIRST, 0, 2, 0, 120 },
	{ "data with a status", 1, TYPE(DATA), FIRST, 1, 1, 0, 124 },
	{ "ACK", 1, TYPE(ACK), 0, 0, 3, 3, 0 },
	{ "ACK with a status", 1, TYPE(ACK), 0, 1, 3, 3, 124 },
	{ "ACK with the window behind it", 1, TYPE(ACK), 0, 0, 3, 2, 122 },
	{ "STOP", 1, TYPE(STOP), 0, 1, 0, 0, 0 },
	{ "STOP with the status of an ABORT", 1, TYPE(STOP), 0, 118, 0, 0, 124 },
	{ "lowest ABORT", 1, TYPE(ABORT), 0, 118, 0, 0, 0 },
	{ "highest ABORT", 1, TYPE(ABORT), 0, 127, 0, 0, 0 },
	{ "ABORT below the range", 1, TYPE(ABORT), 0, 117, 0, 0, 124 },
	{ "ABORT above the range", 1, TYPE(ABORT), 0, 128, 0, 0, 124 },
};

KUNIT_ARRAY_PARAM_DESC(headers, headers, name);

static void header_is_checked(struct kunit *test)
{
	const struct header_case *c = test->param_value;
	struct ib_rmpp_hdr rmpp = {
		c->version, c->type, c->flags | IB_MGMT_RMPP_FLAG_ACTIVE, c->status,
		cpu_to_be32(c->segment), cpu_to_be32(c->window),
	};

	KUNIT_EXPECT_EQ(test, rmpp_validate(&rmpp), c->fault);
}

/* Windows are { count, acked, end, next }. */
static const struct ack_case {
	const char *name;
	struct mad_window before;
	u32 segment, window_end;
	enum rmpp_ack_verdict verdict;
	struct mad_window after;
} acks[] = {
	{ "first ACK", { 9, 0, 1, 2 }, 1, 5, RMPP_ACK_PROGRESS, { 9, 1, 5, 2 } },
	{ "part of a window", { 9, 1, 5, 6 }, 3, 5, RMPP_ACK_PROGRESS, { 9, 3, 5, 6 } },
	{ "ahead of a resend", { 9, 1, 5, 3 }, 5, 9, RMPP_ACK_PROGRESS, { 9, 5, 9, 6 } },
	{ "wider window only", { 9, 1, 5, 6 }, 1, 7, RMPP_ACK_WIDENED, { 9, 1, 7, 6 } },
	{ "wider than the message", { 9, 1, 9, 10 }, 1, 20, RMPP_ACK_STALE, { 9, 1, 20, 10 } },
	{ "repeated", { 9, 1, 5, 6 }, 1, 5, RMPP_ACK_STALE, { 9, 1, 5, 6 } },
	{ "old", { 9, 3, 5, 6 }, 2, 9, RMPP_ACK_STALE, { 9, 3, 5, 6 } },
	{ "smaller window", { 9, 1, 5, 6 }, 2, 4, RMPP_ACK_STALE, { 9, 1, 5, 6 } },
	{ "beyond the window", { 9, 1, 5, 6 }, 6, 9, RMPP_ACK_TOO_FAR, { 9, 1, 5, 6 } },
	{ "beyond the message", { 3, 1, 5, 4 }, 4, 5, RMPP_ACK_TOO_FAR, { 3, 1, 5, 4 } },
	{ "final", { 3, 1, 5, 4 }, 3, 5, RMPP_ACK_FINAL, { 3, 3, 5, 4 } },
	{ "final again", { 3, 3, 5, 4 }, 3, 5, RMPP_ACK_FINAL_AGAIN, { 3, 3, 5, 4 } },
	{ "old after the final", { 3, 3, 5, 4 }, 1, 5, RMPP_ACK_STALE, { 3, 3, 5, 4 } },
	{ "endless window", { 9, 0, 1, 2 }, 1, U32_MAX, RMPP_ACK_PROGRESS, { 9, 1, U32_MAX, 2 } },
};

KUNIT_ARRAY_PARAM_DESC(acks, acks, name);

static void ack_moves_the_window(struct kunit *test)
{
	const struct ack_case *c = test->param_value;
	struct mad_window window = c->before;

	KUNIT_EXPECT_EQ(test, rmpp_apply_ack(&window, c->segment, c->window_end), c->verdict);
	KUNIT_EXPECT_MEMEQ(test, &window, &c->after, sizeof(window));
}

static enum rmpp_segment_verdict offer(struct kunit *test, struct rmpp_receiver *rx, u32 number,
				       u32 last)
{
	static const struct mad_port ib_port;
	struct mad_recv *recv = mad_recv_alloc(&ib_port, GFP_KERNEL);
	enum rmpp_segment_verdict verdict;

	KUNIT_ASSERT_NOT_NULL(test, recv);
	*(struct ib_rmpp_mad *)mad_recv_mad(recv) = sa_segment(SA_GET_TABLE, 1, number,
							       number == last);
	recv->mad_wc.mad_seg_size = IB_MGMT_MAD_SIZE;
	verdict = rmpp_receiver_add(rx, recv);
	if (verdict > RMPP_SEGMENT_ENDS_MESSAGE)
		mad_recv_free(recv);
	return verdict;
}

static void take_message(struct kunit *test, struct rmpp_receiver *rx, u32 segments)
{
	struct mad_recv *message = rmpp_receiver_take_message(rx);

	KUNIT_EXPECT_TRUE(test, message_is_intact(&message->mad_wc, segments * IB_MGMT_SA_DATA));
	KUNIT_EXPECT_EQ(test, list_count_nodes(&message->mad_wc.rmpp_list), segments);
	mad_recv_free(message);
}

static void discard(struct rmpp_receiver *rx)
{
	LIST_HEAD(garbage);

	rmpp_receiver_discard(rx, &garbage);
	mad_recv_free_list(&garbage);
}

/*
 * One digit per arriving segment, and one letter for what becomes of it: Kept,
 * ends the Window, ends the Message, Acked before, Duplicate, Past the window.
 */
static const struct arrival_case {
	const char *name;
	u32 last;
	const char *segments, *verdicts;
} arrivals[] = {
	{ "one segment", 1, "11", "MA" },
	{ "in order", 7, "1234567", "WKKKWKM" },
	{ "ending with a window", 5, "12345", "WKKKM" },
	{ "reversed within a window", 7, "1543276", "WKKKWKM" },
	{ "the last comes early", 4, "1423", "WKKM" },
	{ "a gap filled by a resend", 6, "124523456", "WKKKDWAAM" },
	{ "duplicates out of order", 4, "133224", "WKDKDM" },
	{ "past the window", 7, "162", "WPK" },
	{ "a lost ACK", 3, "11233", "WAKMA" },
	{ "segment 0", 3, "10", "WA" },
	{ "segments after the last", 3, "14235", "WKKMA" },
};

KUNIT_ARRAY_PARAM_DESC(arrivals, arrivals, name);

static void segments_are_put_in_order(struct kunit *test)
{
	const struct arrival_case *c = test->param_value;
	enum rmpp_segment_verdict verdict;
	struct rmpp_receiver rx;
	char verdicts[16] = "";
	unsigned int i;

	rmpp_receiver_init(&rx, GRANT);
	for (i = 0; c->segments[i]; i++) {
		verdict = offer(test, &rx, c->segments[i] - '0', c->last);
		verdicts[i] = "KWMADP"[verdict];
		if (verdict == RMPP_SEGMENT_ENDS_MESSAGE)
			take_message(test, &rx, c->last);
	}
	KUNIT_EXPECT_STREQ(test, verdicts, c->verdicts);
	discard(&rx);
}

/* A sender and a receiver, with a fifth of the segments and ACKs lost. */
static void a_lossy_link_delivers_every_message(struct kunit *test)
{
	enum rmpp_segment_verdict verdict;
	unsigned int count, rounds, lost = 0;
	struct rmpp_receiver rx;
	struct rnd_state rng;

	prandom_seed_state(&rng, 2);
	for (count = 1; count <= 40; count++) {
		struct mad_window tx = { count, 0, 1, 1 };

		rmpp_receiver_init(&rx, GRANT);
		for (rounds = 0; tx.acked < count && rounds < 10000; rounds++) {
			if (tx.next > min(tx.end, count))
				tx.next = tx.acked + 1;
			if (prandom_u32_state(&rng) % 5 == 0) {
				tx.next++;
				lost++;
				continue;
			}
			verdict = offer(test, &rx, tx.next++, count);
			if (verdict == RMPP_SEGMENT_ENDS_MESSAGE)
				take_message(test, &rx, count);
			if (verdict != RMPP_SEGMENT_KEPT && verdict <= RMPP_SEGMENT_ACKED_BEFORE &&
			    prandom_u32_state(&rng) % 5)
				rmpp_apply_ack(&tx, rx.acked, rx.window_end);
		}
		KUNIT_EXPECT_EQ(test, tx.acked, count);
		KUNIT_EXPECT_EQ(test, rx.nr_segments, 0);
		discard(&rx);
	}
	KUNIT_EXPECT_GT(test, lost, 100);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(header_is_checked, headers_gen_params),
	KUNIT_CASE_PARAM(ack_moves_the_window, acks_gen_params),
	KUNIT_CASE_PARAM(segments_are_put_in_order, arrivals_gen_params),
	KUNIT_CASE(a_lossy_link_delivers_every_message),
	{}
};

static struct kunit_suite suite = { .name = "rmpp_window", .test_cases = cases };
kunit_test_suite(suite);
