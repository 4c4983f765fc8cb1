// SPDX-License-Identifier: GPL-2.0-only
/*
 * Long tables to a receiver that takes its time. Segments queue on their way to it, so what was
 * repeated in one window draws its ACKs during the next.
 */
#include <linux/prandom.h>

#include "fixture.h"
#include "rmpp/receiver.h"

#define PEER_TID	0x00abcdef00000001ULL
#define RESPONSE	(SA_GET_TABLE | IB_MGMT_METHOD_RESP)
#define GRANT		64
#define SEGMENTS	(1 + 40 * GRANT)
#define TICK_MS		4
/* The packet at which a burst of losses or a stall begins. */
#define TROUBLE_AT	100

static const struct link_case {
	const char *name;
	u32 per_tick;		/* segments that the receiver takes */
	u32 burst, stall_ms;
	u32 loss, ack_loss;	/* percent */
	bool reports_gaps;
	u32 max_extra;		/* percent more segments than the table has */
	u32 max_ms;
} links[] = {
	{ "no loss", GRANT, .max_ms = 200 },
	{ "two losses in a row", 32, .burst = 2, .max_extra = 5, .max_ms = 500 },
	{ "two losses in a row, reported", 32, .burst = 2, .reports_gaps = true,
	  .max_extra = 5, .max_ms = 500 },
	{ "two losses in a row, and a slow receiver", 4, .burst = 2, .max_extra = 5,
	  .max_ms = 3500 },
	{ "5% loss", 32, .loss = 5, .ack_loss = 5, .max_extra = 20, .max_ms = 4000 },
	{ "5% loss, reported", 32, .loss = 5, .ack_loss = 5, .reports_gaps = true,
	  .max_extra = 20, .max_ms = 1000 },
	{ "one stall, and 1% loss", 32, .stall_ms = 200, .loss = 1, .max_extra = 10,
	  .max_ms = 4000 },
	{ "one stall, and lost ACKs", 32, .stall_ms = 40, .ack_loss = 20, .max_extra = 5,
	  .max_ms = 3000 },
};

KUNIT_ARRAY_PARAM_DESC(links, links, name);

struct far_end {
	const struct link_case *link;
	struct rmpp_receiver rx;
	struct rnd_state rng;
	u32 packets;
};

static bool is_lost(struct far_end *end, u32 percent)
{
	return prandom_u32_state(&end->rng) % 100 < percent;
}

static void acknowledge(struct fixture *f, struct far_end *end)
{
	struct ib_rmpp_mad mad = sa_mad(SA_GET_TABLE, 0, PEER_TID);

	end->rx.acked = end->rx.contiguous;
	mad.rmpp_hdr = control_header(IB_MGMT_RMPP_TYPE_ACK, 0, end->rx.acked, end->rx.window_end);
	if (!is_lost(end, end->link->ack_loss))
		fixture_inject(f, PEER_LID, &mad);
}

static void receive(struct fixture *f, struct far_end *end, const void *mad)
{
	struct mad_recv *recv = mad_recv_alloc(f->port, GFP_KERNEL);
	enum rmpp_segment_verdict verdict;

	KUNIT_ASSERT_NOT_NULL(f->test, recv);
	memcpy(mad_recv_mad(recv), mad, IB_MGMT_MAD_SIZE);
	verdict = rmpp_receiver_add(&end->rx, recv);
	if (verdict > RMPP_SEGMENT_ENDS_MESSAGE)
		mad_recv_free(recv);
	if (verdict != RMPP_SEGMENT_KEPT) {
		if (verdict <= RMPP_SEGMENT_ACKED_BEFORE)
			acknowledge(f, end);
	} else if (end->link->reports_gaps && rmpp_receiver_has_new_gap(&end->rx)) {
		acknowledge(f, end);
		acknowledge(f, end);
	}
}

static void run_tick(struct fixture *f, struct far_end *end)
{
	const struct link_case *link = end->link;
	struct madsim_capture *capture;
	u32 n, ms;

	for (n = 0; n < link->per_tick && (capture = madsim_peer_take(f->peer, 0)); n++) {
		if (++end->packets == TROUBLE_AT)
			for (ms = 0; ms < link->stall_ms; ms += TICK_MS)
				fixture_advance(f, TICK_MS);
		if (!in_range(end->packets, TROUBLE_AT, link->burst) && !is_lost(end, link->loss))
			receive(f, end, capture->data);
		kfree(capture);
	}
	fixture_advance(f, TICK_MS);
}

static void trouble_costs_little(struct kunit *test)
{
	const struct link_case *link = test->param_value;
	struct client *client = client_open_sa_server(test->priv, NULL, 0);
	struct far_end end = { link };
	struct fixture *f = test->priv;
	u64 began = f->clock;
	LIST_HEAD(garbage);
	u32 ms;

	rmpp_receiver_init(&end.rx, GRANT);
	prandom_seed_state(&end.rng, 1);
	client_post(client, (struct outgoing){
		.tid = PEER_TID, .method = RESPONSE, .rmpp = true, .retries = 3,
		.data_len = SEGMENTS * IB_MGMT_SA_DATA,
	});
	while (end.rx.contiguous < SEGMENTS && !client_count(client))
		run_tick(f, &end);
	ms = jiffies_to_msecs(f->clock - began);
	end.packets += fixture_discard_sent(f);

	kunit_info(test, "%u segments for %u, in %u ms\n", end.packets, SEGMENTS, ms);
	KUNIT_EXPECT_EQ(test, end.rx.contiguous, SEGMENTS);
	KUNIT_EXPECT_LE(test, end.packets, SEGMENTS + SEGMENTS * link->max_extra / 100);
	KUNIT_EXPECT_LE(test, ms, link->max_ms);
	rmpp_receiver_discard(&end.rx, &garbage);
	mad_recv_free_list(&garbage);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(trouble_costs_little, links_gen_params),
	{}
};

static struct kunit_suite suite = {
	.name = "rmpp_lossy",
	.init = fixture_init,
	.exit = fixture_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
