// SPDX-License-Identifier: GPL-2.0-only
/*
 * RMPP between two agents of one port, over a link that loses, repeats and
 * reorders 20% of the packets each, in both directions. The link has no delay:
 * the clock moves only when nothing is under way.
 */
#include "model.h"

#define FAULT_PERCENT	20
#define RETRIES		10
#define GOAL_PERCENT	95
#define LONG_WAIT_MS	3600000
/* Packets that come at once; the default receive queue has room for their repeats. */
#define BURST		128
#define MAX_MESSAGES	20

struct traffic {
	const char *name;
	unsigned int messages;		/* at a time */
	unsigned int min_segments, max_segments;
	u32 ack_wait_ms;
	bool responses;
};

static const struct traffic traffics[] = {
	{ "requests of 1 to 16 segments", MAX_MESSAGES, 1, 16, 200, false },
	{ "responses of 1 to 16 segments", MAX_MESSAGES, 1, 16, 2000, true },
	{ "requests of two or three windows", 1, 66, 190, 200, false },
	{ "responses of ten windows", 1, 600, 640, 2000, true },
};

static void traffic_name(const struct traffic *traffic, char *description)
{
	strscpy(description, traffic->name, KUNIT_PARAM_DESC_SIZE);
}

KUNIT_ARRAY_PARAM(traffics, traffics, traffic_name);

struct link {
	struct fixture *f;
	struct rnd_state rng;
	struct list_head overtaken;
	unsigned int packets, lost, repeated, reordered;
	unsigned int sent, arrived;
};

static bool strikes(struct link *link, unsigned int *count)
{
	bool struck = model_random(&link->rng, 100) < FAULT_PERCENT;

	*count += struck;
	return struck;
}

static void deliver(struct link *link, struct madsim_capture *capture)
{
	struct madsim_packet packet = capture->packet;
	int copies = 1 + strikes(link, &link->repeated);

	packet.slid = PEER_LID;
	while (copies--)
		KUNIT_EXPECT_EQ(link->f->test, madsim_receive(link->f->dev, &packet), 0);
	kfree(capture);
}

static void deliver_overtaken(struct link *link)
{
	struct madsim_capture *capture, *next;

	list_for_each_entry_safe(capture, next, &link->overtaken, node)
		deliver(link, capture);
	INIT_LIST_HEAD(&link->overtaken);
}

/* Returns false if nothing was waiting. */
static bool carry_burst(struct link *link)
{
	struct madsim_capture *capture;
	int count;

	for (count = 0; count < BURST && (capture = madsim_peer_take(link->f->peer, 0)); count++) {
		link->packets++;
		if (strikes(link, &link->lost)) {
			kfree(capture);
		} else if (strikes(link, &link->reordered)) {
			list_add(&capture->node, &link->overtaken);
		} else {
			deliver(link, capture);
			if (model_random(&link->rng, 2))
				deliver_overtaken(link);
		}
	}
	deliver_overtaken(link);
	fixture_settle(link->f);
	return count;
}

/* A response needs a request that waits for it. That one is not the link's to lose. */
static u64 await_response(struct link *link, struct client *requester, unsigned int n)
{
	client_post(requester, (struct outgoing){ .tid = n + 1, .timeout_ms = LONG_WAIT_MS });
	return be64_to_cpu(fixture_expect_sent(link->f)->mad_hdr.tid);
}

static void post_messages(struct link *link, const struct traffic *traffic, struct client *sender,
			  struct client *receiver, int *lengths)
{
	u32 spread = traffic->max_segments - traffic->min_segments + 1;
	u64 tids[MAX_MESSAGES];
	unsigned int n;

	for (n = 0; n < traffic->messages; n++)
		tids[n] = traffic->responses ? await_response(link, receiver, n) : n + 1;
	for (n = 0; n < traffic->messages; n++) {
		lengths[n] = (traffic->min_segments - 1) * IB_MGMT_SA_DATA + 1 +
			     model_random(&link->rng, spread * IB_MGMT_SA_DATA);
		client_post(sender, (struct outgoing){
			.tid = tids[n], .attribute = n, .tag = n, .retries = RETRIES,
			.method = traffic->responses ? IB_MGMT_METHOD_GET_RESP : 0,
			/* As from OpenSM, a response has no timeout: it waits 2 s for ACKs. */
			.timeout_ms = traffic->responses ? 0 : traffic->ack_wait_ms,
			.rmpp = true, .data_len = lengths[n] });
	}
}

/* Nothing arrives twice or damaged, and a send that succeeds has arrived. */
static void judge(struct link *link, const struct traffic *traffic, struct client *sender,
		  struct client *receiver, const int *lengths)
{
	struct kunit *test = link->f->test;
	unsigned long arrived = 0, ended = 0;
	struct event *event;
	unsigned int n;

	for (event = receiver->events; event < receiver->events + client_count(receiver); event++) {
		if (!event->received)
			continue;
		n = be16_to_cpu(event->received->recv_buf.mad->mad_hdr.attr_id);
		KUNIT_ASSERT_LT(test, n, traffic->messages);
		KUNIT_EXPECT_FALSE(test, __test_and_set_bit(n, &arrived));
		KUNIT_EXPECT_TRUE(test, message_is_intact(event->received, lengths[n]));
	}
	for (event = sender->events; event < sender->events + client_count(sender); event++) {
		KUNIT_EXPECT_FALSE(test, __test_and_set_bit(event->tag, &ended));
		if (event->status == IB_WC_SUCCESS)
			KUNIT_EXPECT_TRUE(test, test_bit(event->tag, &arrived));
		else if (event->status != IB_WC_REM_ABORT_ERR)
			KUNIT_EXPECT_EQ(test, event->status, IB_WC_RESP_TIMEOUT_ERR);
	}
	link->sent += traffic->messages;
	link->arrived += hweight_long(arrived);
}

static void exchange(struct link *link, const struct traffic *traffic)
{
	const struct madcore_agent_attr attr = {
		.rmpp_version = 1, .options = MADCORE_AGENT_NO_PACING,
	};
	struct client *requester = client_open(link->f, attr);
	struct client *server = client_open_sa_server(link->f, NULL, 0);
	struct client *sender = traffic->responses ? server : requester;
	struct client *receiver = traffic->responses ? requester : server;
	int lengths[MAX_MESSAGES];
	u32 elapsed = 0;

	post_messages(link, traffic, sender, receiver, lengths);
	while (client_count(sender) < traffic->messages) {
		if (carry_burst(link))
			continue;
		KUNIT_ASSERT_LT(link->f->test, elapsed, LONG_WAIT_MS);
		fixture_advance(link->f, traffic->ack_wait_ms + jiffies_to_msecs(1));
		elapsed += traffic->ack_wait_ms;
	}
	while (carry_burst(link))
		;
	client_close(requester);
	client_close(server);
	judge(link, traffic, sender, receiver, lengths);
}

static void messages_cross_a_bad_link(struct kunit *test)
{
	struct link link = { test->priv, .overtaken = LIST_HEAD_INIT(link.overtaken) };
	unsigned int n;

	for (n = 0; n < model_seeds; n++) {
		prandom_seed_state(&link.rng, model_seed + n);
		exchange(&link, test->param_value);
	}
	kunit_info(test, "%u of %u arrived; of %u packets, %u lost, %u repeated, %u reordered\n",
		   link.arrived, link.sent, link.packets, link.lost, link.repeated, link.reordered);
	KUNIT_EXPECT_GE(test, link.arrived * 100, link.sent * GOAL_PERCENT);
	KUNIT_EXPECT_TRUE(test, link.lost && link.repeated && link.reordered);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM_ATTR(messages_cross_a_bad_link, traffics_gen_params,
			      { .speed = KUNIT_SPEED_SLOW }),
	{}
};

static struct kunit_suite suite = {
	.name = "model_rmpp",
	.init = fixture_init,
	.exit = fixture_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
