// SPDX-License-Identifier: GPL-2.0-only
/* A send queue that stands still, and a great many requests that expire together. */

#include "faults.h"

#define CANCELLED	(SLOW_KERNEL ? 1000 : 10000)
#define EXPIRING	100000
#define DEADLINE_MS	2000
#define STALL_MS	300

static void free_array(void *array)
{
	kvfree(array);
}

/* Returns their buffers. */
static struct ib_mad_send_buf **ask_silent_peer(struct actor *actor, unsigned int count)
{
	const struct question question = { .dlid = PEER_LID, .timeout_ms = NEVER_MS };
	struct ib_mad_send_buf **bufs = kvcalloc(count, sizeof(*bufs), GFP_KERNEL);
	unsigned int n;

	REQUIRE(bufs);
	test_defer(free_array, bufs);
	for (n = 0; n < count; n++) {
		bufs[n] = actor_ask(actor, &question);
		REQUIRE(!IS_ERR(bufs[n]));
		cond_resched();
	}
	return bufs;
}

static void cancelled_behind_stuck_queue(void)
{
	struct host *host = host_new(NEAR_LID);
	struct actor *actor = ACTOR(host, .class = PLAIN_CLASS);
	struct ib_mad_send_buf **bufs;
	unsigned int n, sent;

	hca_send_mode(host->hca, 1, MADSIM_SEND_STALL);
	bufs = ask_silent_peer(actor, CANCELLED);
	for (n = 0; n < CANCELLED; n++)
		EXPECT_EQ(ib_modify_mad(bufs[n], 0), 0);
	/* Those short of the hardware need not wait for it. */
	if (on_madcore())
		await_count(&actor->done, CANCELLED - send_queue_size);

	hca_send_mode(host->hca, 1, MADSIM_SEND_RUN);
	await_count(&actor->done, CANCELLED);
	test_settle();
	sent = atomic_read(&host->sink.packets) - send_queue_size;
	test_note("of %u that had not reached the hardware, %u were sent",
		  CANCELLED - send_queue_size, sent);
	EXPECT_EQ(atomic_read(&actor->cancelled), CANCELLED);
	EXPECT_EQ(sent, on_madcore() ? 0 : CANCELLED - send_queue_size);
}

static void stuck_requests_end(void)
{
	static const struct question questions[] = {
		{ .class = PLAIN_CLASS },
		{ .class = PLAIN_CLASS, .timeout_ms = NEVER_MS, .retries = 3 },
		{ .class = LID_CLASS, .timeout_ms = NEVER_MS },
		{ .class = SA_CLASS, .timeout_ms = NEVER_MS },
		{ .class = SA_CLASS, .timeout_ms = NEVER_MS, .length = SZ_4K },
	};
	struct host *host = host_new(NEAR_LID);
	const struct question *row;

	lower_parameter("mad_max_send_stall_ms", STALL_MS);
	madsim_stall(host->hca->dev, true);
	for_each_row(row, questions) {
		struct actor *filler = ACTOR(host, .class = row->class == LID_CLASS ? LID_CLASS :
										      PLAIN_CLASS);
		struct actor *actor = ACTOR(host, .class = row->class);
		u32 qpn = row->class != LID_CLASS;
		long stalled = counter(host, qpn, "send_stalled");
		struct question question = *row;

		ask_silent_peer(filler, send_queue_size);
		question.dlid = PEER_LID;
		EXPECT(!actor_call(actor, &question));
		EXPECT_EQ(atomic_read(&actor->timed_out), 1);
		await_count(&filler->timed_out, send_queue_size);
		EXPECT_EQ(counter(host, qpn, "send_stalled") - stalled, send_queue_size + 1);
		actor_close(filler);
	}
	EXPECT_EQ(atomic_read(&host->sink.packets), 0);
}

struct bystander {
	struct actor *crowd;
	struct actor *actor;
	atomic_t asked;
	int crowd_done;		/* when the bystander had its answer */
};

static void ask_amid_timeouts(struct actor *crowd)
{
	const struct question question = { .dlid = FAR_LID, .timeout_ms = NEVER_MS };
	struct bystander *bystander = crowd->context;

	if (!atomic_xchg(&bystander->asked, 1))
		EXPECT(!IS_ERR(actor_ask(bystander->actor, &question)));
}

static void note_crowd(struct actor *actor)
{
	struct bystander *bystander = actor->context;

	WRITE_ONCE(bystander->crowd_done, atomic_read(&bystander->crowd->done));
}

static void expiring_together(void)
{
	struct bystander *bystander = test_alloc(sizeof(*bystander));
	struct host *near = host_new(NEAR_LID), *far = host_new(FAR_LID);
	struct ib_mad_send_buf **bufs;
	unsigned long deadline;
	struct actor *crowd;
	unsigned int n;

	host_cable(near, far);
	ACTOR(far, .class = PLAIN_CLASS, .serves = true);
	bystander->actor = ACTOR(near, .class = PLAIN_CLASS);
	bystander->actor->context = bystander;
	bystander->actor->on_done = note_crowd;
	crowd = ACTOR(near, .class = PLAIN_CLASS);
	crowd->context = bystander;
	crowd->on_done = ask_amid_timeouts;
	bystander->crowd = crowd;

	bufs = ask_silent_peer(crowd, EXPIRING);
	await_count(&near->sink.packets, EXPIRING);
	deadline = jiffies + msecs_to_jiffies(DEADLINE_MS);
	for (n = 0; n < EXPIRING; n++) {
		long left = deadline - jiffies;

		EXPECT_EQ(ib_modify_mad(bufs[n], jiffies_to_msecs(max(left, 1L))), 0);
		cond_resched();
	}

	await_count(&crowd->done, EXPIRING);
	AWAIT(READ_ONCE(bystander->crowd_done));
	test_note("the other agent had its answer after %d of the timeouts", bystander->crowd_done);
	EXPECT_EQ(atomic_read(&crowd->timed_out), EXPIRING);
	EXPECT_EQ(atomic_read(&bystander->actor->answered), 1);
	EXPECT(bystander->crowd_done < EXPIRING);
}

const struct test overload_tests[] = {
	TEST(cancelled_behind_stuck_queue, "bounds",
	     "what was cancelled behind a stuck send queue stays unsent; on stock, it leaves"),
	MADCORE_TEST(stuck_requests_end, "bounds",
		     "sends of each kind behind a stuck queue time out, unsent"),
	MADCORE_TEST(expiring_together, "large",
		     "100,000 requests expire together, once each, and hold up no other agent"),
	{}
};
