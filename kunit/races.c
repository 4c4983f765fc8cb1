// SPDX-License-Identifier: GPL-2.0-only
/*
 * Everything that can end a send, from several threads at once. The choices are
 * seeded, but the interleaving is the scheduler's, so only invariants are checked.
 */
#include <linux/kthread.h>
#include <linux/prandom.h>

#include "fixture.h"

#define RACERS		3
#define REQUESTS	24
#define LIVES		12

struct request {
	struct ib_mad_send_buf *buf;	/* while outstanding; under the racer's lock */
	bool wants_answer;
	int answers, completions;
};

struct tally {
	atomic_t answered, timed_out, cancelled, failed, violations;
};

struct racer {
	struct fixture *f;
	struct tally *tally;
	struct rnd_state rng;
	spinlock_t lock;		/* held to post and to cancel, as the CM does */
	struct request requests[REQUESTS];
	struct completion done;
};

static bool one_in(struct rnd_state *rng, u32 n)
{
	return prandom_u32_state(rng) % n == 0;
}

static void require(struct racer *racer, bool holds)
{
	if (!holds)
		atomic_inc(&racer->tally->violations);
}

static void racer_received(struct ib_mad_agent *agent, struct ib_mad_send_buf *buf,
			   struct ib_mad_recv_wc *wc)
{
	struct request *request = buf ? buf->context[0] : NULL;

	require(agent->context, request && !request->answers++ && !request->completions);
	ib_free_recv_mad(wc);
}

static atomic_t *counter_for(struct tally *tally, enum ib_wc_status status)
{
	switch (status) {
	case IB_WC_SUCCESS:
		return &tally->answered;
	case IB_WC_RESP_TIMEOUT_ERR:
		return &tally->timed_out;
	case IB_WC_WR_FLUSH_ERR:
		return &tally->cancelled;
	default:
		return &tally->failed;
	}
}

static void racer_sent(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	struct request *request = wc->send_buf->context[0];
	struct racer *racer = agent->context;

	scoped_guard(spinlock_irq, &racer->lock) {
		require(racer, request->buf == wc->send_buf && !request->completions++);
		if (request->wants_answer)
			require(racer, request->answers == (wc->status == IB_WC_SUCCESS));
		request->buf = NULL;
	}
	atomic_inc(counter_for(racer->tally, wc->status));
	rdma_destroy_ah(wc->send_buf->ah, RDMA_DESTROY_AH_SLEEPABLE);
	ib_free_send_mad(wc->send_buf);
}

static void post(struct racer *racer, struct ib_mad_agent *agent, struct request *request)
{
	struct rdma_ah_attr to = {
		.type = RDMA_AH_ATTR_TYPE_IB, .port_num = 1, .ib.dlid = PEER_LID,
	};
	bool rmpp = one_in(&racer->rng, 4);
	struct ib_mad_send_buf *buf;
	int ret;

	*request = (struct request){ .wants_answer = !one_in(&racer->rng, 8) };
	buf = ib_create_send_mad(agent, 1, 0, rmpp, IB_MGMT_SA_HDR, rmpp ? 700 : 0, GFP_KERNEL, 1);
	if (WARN_ON(IS_ERR(buf)))
		return;
	*(struct ib_mad_hdr *)buf->mad = sa_mad(IB_MGMT_METHOD_GET, 0, 1).mad_hdr;
	buf->ah = rdma_create_ah(agent->qp->pd, &to, RDMA_CREATE_AH_SLEEPABLE);
	buf->timeout_ms = request->wants_answer ? 100 : 0;
	buf->retries = one_in(&racer->rng, 2);
	buf->context[0] = request;

	/* A QP that breaks again and again refuses posts until its next rebuild is due. */
	for (;; schedule_timeout_uninterruptible(1)) {
		scoped_guard(spinlock_irq, &racer->lock) {
			request->buf = buf;
			ret = PTR_ERR_OR_ZERO(buf->ah) ?: ib_post_send_mad(buf, NULL);
		}
		if (ret != -EIO || IS_ERR(buf->ah))
			break;
	}
	WARN_ON(ret);
}

static void meddle(struct racer *racer, struct request *request)
{
	guard(spinlock_irq)(&racer->lock);
	ib_modify_mad(request->buf, request->wants_answer && one_in(&racer->rng, 2) ? 50 : 0);
}

/* Some lives see their requests out; the others unregister in the thick of it. */
static void live_once(struct racer *racer)
{
	const struct madcore_agent_attr attr = {
		.qp_type = IB_QPT_GSI, .rmpp_version = 1, .options = MADCORE_AGENT_FULL_TID,
		.send_handler = racer_sent, .recv_handler = racer_received, .context = racer,
	};
	struct ib_mad_agent *agent = madcore_register_agent(racer->f->device, 1, &attr);
	bool patient = one_in(&racer->rng, 2);
	int i;

	if (WARN_ON(IS_ERR(agent)))
		return;
	for (i = 0; i < REQUESTS; i++) {
		post(racer, agent, &racer->requests[i]);
		if (one_in(&racer->rng, 3))
			meddle(racer, &racer->requests[prandom_u32_state(&racer->rng) % (i + 1)]);
	}
	while (patient && READ_ONCE(mad_agent_of(agent)->outstanding))
		schedule_timeout_uninterruptible(1);

	ib_unregister_mad_agent(agent);
	for (i = 0; i < REQUESTS; i++)
		require(racer, racer->requests[i].completions == 1);
}

static int race(void *arg)
{
	struct racer *racer = arg;
	int life;

	for (life = 0; life < LIVES; life++)
		live_once(racer);
	kthread_complete_and_exit(&racer->done, 0);
}

struct responder {
	struct madsim_dev *dev;
	unsigned int error_odds;
	struct rnd_state rng;
};

static void respond(struct responder *peer, const struct madsim_packet *packet,
		    struct ib_rmpp_mad *mad)
{
	struct madsim_packet reply = madsim_reply_packet(packet, mad, sizeof(*mad));

	mad->mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
	madsim_receive(peer->dev, &reply);
	if (one_in(&peer->rng, 8))
		madsim_receive(peer->dev, &reply);
}

/* Loses, repeats or answers each request. Returns true for those whose send is to fail. */
static bool play_peer(void *context, const struct madsim_packet *packet)
{
	struct ib_rmpp_mad mad = *(const struct ib_rmpp_mad *)packet->data;
	bool last = mad.rmpp_hdr.rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_LAST;
	struct responder *peer = context;

	if (mad_is_response(&mad.mad_hdr) || one_in(&peer->rng, 4) ||
	    mad.rmpp_hdr.rmpp_type == IB_MGMT_RMPP_TYPE_ACK)
		return one_in(&peer->rng, peer->error_odds);

	if (mad_rmpp_active(&mad.mad_hdr)) {
		mad.rmpp_hdr.rmpp_type = IB_MGMT_RMPP_TYPE_ACK;
		mad.rmpp_hdr.paylen_newwin = cpu_to_be32(4);
		respond(peer, packet, &mad);
		if (!last)
			return false;
	}
	mad.rmpp_hdr = (struct ib_rmpp_hdr){};
	respond(peer, packet, &mad);
	return false;
}

/* Requests that nobody owns keep the layer's own replies coming, through the removal too. */
static int pester(void *dev)
{
	struct ib_rmpp_mad get = sa_mad(IB_MGMT_METHOD_GET, 0, 1);
	struct madsim_packet packet = madsim_mad_packet(1, PEER_LID, &get, sizeof(get));

	while (!kthread_should_stop()) {
		madsim_receive(dev, &packet);
		schedule_timeout_interruptible(HZ / 50);
	}
	return 0;
}

static void drive_until_done(struct fixture *f, struct racer *racers, struct rnd_state *rng)
{
	int i;

	for (i = 0; i < RACERS; i++) {
		while (!wait_for_completion_timeout(&racers[i].done, 1)) {
			f->clock += msecs_to_jiffies(40);
			mad_timers_run(&f->gsi->timers, f->clock);
			if (one_in(rng, 100))
				madsim_break_qp(f->dev, 1, 1);
		}
	}
}

static void run_race(struct kunit *test, unsigned int error_odds)
{
	struct racer *racers = kunit_kcalloc(test, RACERS, sizeof(*racers), GFP_KERNEL);
	struct fixture *f = test->priv;
	struct responder peer = { f->dev, error_odds };
	struct task_struct *pesterer;
	struct tally tally = {};
	struct rnd_state rng;
	int i;

	KUNIT_ASSERT_NOT_NULL(test, racers);
	prandom_seed_state(&rng, 4);
	prandom_seed_state(&peer.rng, 5);
	madsim_peer_add_rule(f->peer, &(struct madsim_rule){
		.action = MADSIM_FAIL, .match = play_peer, .context = &peer,
		.status = IB_WC_LOC_PROT_ERR });
	madsim_peer_add_rule(f->peer, &(struct madsim_rule){ .action = MADSIM_DROP });

	pesterer = kthread_run(pester, f->dev, "pester");
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, pesterer);
	for (i = 0; i < RACERS; i++) {
		racers[i] = (struct racer){ f, &tally };
		prandom_seed_state(&racers[i].rng, i);
		spin_lock_init(&racers[i].lock);
		init_completion(&racers[i].done);
		if (IS_ERR(kthread_run(race, &racers[i], "racer")))
			complete(&racers[i].done);
	}
	drive_until_done(f, racers, &rng);
	madsim_unplug(f->dev);
	kthread_stop(pesterer);
	madsim_peer_clear_rules(f->peer);

	KUNIT_EXPECT_EQ(test, atomic_read(&tally.violations), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&tally.answered) + atomic_read(&tally.timed_out) +
			      atomic_read(&tally.cancelled) + atomic_read(&tally.failed),
			RACERS * LIVES * REQUESTS);
	KUNIT_EXPECT_GT(test, atomic_read(&tally.answered), 0);
	KUNIT_EXPECT_GT(test, atomic_read(&tally.timed_out), 0);
	KUNIT_EXPECT_GT(test, atomic_read(&tally.cancelled), 0);
	kunit_info(test, "%d succeeded, %d timed out, %d cancelled, %d failed; %ld rebuilds\n",
		   atomic_read(&tally.answered), atomic_read(&tally.timed_out),
		   atomic_read(&tally.cancelled), atomic_read(&tally.failed),
		   fixture_events(f, QP_REBUILT));
}

static void each_request_has_exactly_one_outcome(struct kunit *test)
{
	fixture_init_with(test, &(struct madsim_config){ .plain_qp1 = true });
	run_race(test, 20);
}

/* Each send error now takes a new QP, and so a tenth of a second. */
static void so_it_has_while_qp1_is_replaced(struct kunit *test)
{
	fixture_init(test);
	run_race(test, 100);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_SLOW(each_request_has_exactly_one_outcome),
	KUNIT_CASE_SLOW(so_it_has_while_qp1_is_replaced),
	{}
};

static struct kunit_suite suite = {
	.name = "races",
	.exit = fixture_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
