// SPDX-License-Identifier: GPL-2.0-only
/*
 * The near adapter is removed, round after round, while it exchanges all kinds
 * of traffic with the far one. A round waits until each kind has got through,
 * so none is left out by bad luck. programs/user.c adds the blocked readers.
 */

#include <linux/module.h>
#include <linux/prandom.h>

#include "faults.h"

#define TIMEOUT_MS	300
#define MAX_DELAY_US	8000
#define LONG_DATA	(2 * IB_MGMT_SA_DATA + 1)

static unsigned int first_round;
module_param(first_round, uint, 0644);
MODULE_PARM_DESC(first_round, "The number of the next removal, which is also its seed");

static unsigned int rounds = 1;
module_param(rounds, uint, 0644);
MODULE_PARM_DESC(rounds, "Removals in one run of the test");

#define STREAM(...) { .timeout_ms = TIMEOUT_MS, .retries = 1, .again = true, __VA_ARGS__ }

/* Each has an actor, which asks its question over and over. */
static const struct question streams[] = {
	STREAM(.dlid = FAR_LID, .class = LID_CLASS),
	STREAM(.dlid = FAR_LID, .class = SA_CLASS, .method = GET_TABLE, .reply_length = LONG_DATA),
	STREAM(.dlid = FAR_LID, .class = MOVED_CLASS),
	STREAM(.dlid = NEAR_LID, .class = SA_CLASS, .method = GET_TABLE, .length = LONG_DATA),
	STREAM(.dlid = NEAR_LID, .class = MOVED_CLASS),
	STREAM(.dlid = NEAR_LID, .class = SA_CLASS, .method = REPORT),
};

/* These wait for nothing, so they go on coming when the near adapter has fallen silent. */
static const struct question pestering = {
	.dlid = NEAR_LID, .class = UNCLAIMED_CLASS, .again = true,
};

/* One side's services. MOVED_CLASS is redirected to a QP of its own. */
struct services {
	struct actor sa, smp, moved;
	struct madcore_redirection *redirection;
};

struct round {
	struct host *near, *far;
	struct services services;
	struct actor actors[ARRAY_SIZE(streams)], waiter, pesterer;
	struct madcore_subscription *subscription;
	atomic_t notices, farewells;

	struct work_struct churn;
	atomic_t lives;
	bool removed;
};

static struct round *this_round;

static void open_actor(struct actor *actor, struct host *host, struct actor_spec spec)
{
	REQUIRE(EXPECT_EQ(actor_open(actor, host->ibdev, &spec), 0));
}

static void services_open(struct services *services, struct host *host)
{
	struct madcore_target target = {};
	struct madcore_redirection *redirection;

	open_actor(&services->sa, host, (struct actor_spec){ SA_CLASS, true });
	open_actor(&services->smp, host, (struct actor_spec){ LID_CLASS, true });
	open_actor(&services->moved, host,
		   (struct actor_spec){ MOVED_CLASS, true, MADCORE_AGENT_OWN_QP });
	target.qpn = services->moved.agent->qp->qp_num;
	redirection = redirect_class(host, MOVED_CLASS, &target);
	REQUIRE(!IS_ERR(redirection));
	services->redirection = redirection;
}

static void services_close_agents(struct services *services)
{
	actor_close(&services->moved);
	actor_close(&services->smp);
	actor_close(&services->sa);
}

static void services_close(void *context)
{
	struct services *services = context;

	if (services->redirection)
		madcore_stop_redirecting(services->redirection);
	services->redirection = NULL;
	services_close_agents(services);
}

static void close_streams(struct round *round, u32 dlid)
{
	unsigned int n;

	for (n = 0; n < ARRAY_SIZE(streams); n++)
		if (streams[n].dlid == dlid)
			actor_close(&round->actors[n]);
}

/* As a ULP does, give up all that has address handles when the core says so. */
static void device_goes(struct ib_device *ibdev, void *data)
{
	struct round *round = READ_ONCE(this_round);

	if (!round || ibdev != round->near->ibdev)
		return;
	close_streams(round, FAR_LID);
	actor_close(&round->waiter);
	services_close_agents(&round->services);
}

static int device_comes(struct ib_device *ibdev)
{
	return 0;
}

static struct ib_client ulp = { .name = "faults", .add = device_comes, .remove = device_goes };

static void unregister_ulp(void *unused)
{
	ib_unregister_client(&ulp);
}

static void event_came(void *context, const struct madcore_event *event)
{
	struct round *round = context;

	EXPECT(!atomic_read(&round->farewells));
	if (event->type == MADCORE_EVENT_NOTICE)
		atomic_inc(&round->notices);
	if (event->type == MADCORE_EVENT_GONE)
		atomic_inc(&round->farewells);
}

static void ignore_mad(struct ib_mad_agent *agent, struct ib_mad_send_buf *buf,
		       struct ib_mad_recv_wc *wc)
{
	ib_free_recv_mad(wc);
}

static bool exists(const void *result)
{
	EXPECT(!IS_ERR(result) || PTR_ERR(result) == -ENODEV);
	return !IS_ERR(result);
}

/* These clients take no notice of the removal, and so race with each step of it. */
static void come_and_go(struct work_struct *work)
{
	const struct madcore_target target = { .lid = OTHER_LID, .qpn = 1 };
	struct round *round = container_of(work, struct round, churn);
	struct ib_mad_reg_req request = {
		.mgmt_class = UNCLAIMED_CLASS, .mgmt_class_version = 1, .method_mask = { BIT(GET) },
	};
	struct madcore_agent_attr attr = {
		.qp_type = IB_QPT_GSI, .req = &request, .recv_handler = ignore_mad,
	};
	struct madcore_subscription *subscription;
	struct madcore_redirection *redirection;
	struct ib_mad_agent *agent;

	while (!READ_ONCE(round->removed)) {
		attr.options = atomic_read(&round->lives) % 8 == 7 ? MADCORE_AGENT_OWN_QP : 0;
		agent = madcore_register_agent(round->near->ibdev, 1, &attr);
		subscription = subscribe_to_all(round->near, NULL, NULL);
		redirection = redirect_class(round->near, PLAIN_CLASS, &target);
		usleep_range(1000, 2000);

		if (exists(agent))
			ib_unregister_mad_agent(agent);
		if (exists(subscription))
			madcore_unsubscribe(subscription);
		if (exists(redirection))
			madcore_stop_redirecting(redirection);
		atomic_inc(&round->lives);
	}
}

static void start_streams(struct round *round)
{
	unsigned int n;

	for (n = 0; n < ARRAY_SIZE(streams); n++) {
		bool outbound = streams[n].dlid == FAR_LID;

		/* The far port lasts, and what it learned in one round is wrong in the next. */
		open_actor(&round->actors[n], outbound ? round->near : round->far,
			   (struct actor_spec){ streams[n].class, false, outbound ? 0 :
				MADCORE_AGENT_NO_REDIRECT | MADCORE_AGENT_NO_PACING });
		REQUIRE(!IS_ERR(actor_ask(&round->actors[n], &streams[n])));
	}
}

static bool all_got_through(struct round *round)
{
	unsigned int n;

	for (n = 0; n < ARRAY_SIZE(streams); n++) {
		struct actor *actor = &round->actors[n];
		bool gets_redirect = streams[n].dlid == NEAR_LID && streams[n].class == MOVED_CLASS;

		if (!atomic_read(gets_redirect ? &actor->declined : &actor->answered))
			return false;
	}
	return atomic_read(&round->notices) && atomic_read(&round->lives);
}

static void start_load(struct round *round)
{
	struct madcore_subscription *subscription;

	services_open(&round->services, round->near);
	subscription = subscribe_to_all(round->near, event_came, round);
	REQUIRE(!IS_ERR(subscription));
	round->subscription = subscription;

	/* The program answers once its readers are blocked on the near port. */
	open_actor(&round->waiter, round->near, (struct actor_spec){ USER_CLASS });
	AWAIT(CALL(&round->waiter, .dlid = FAR_LID, .timeout_ms = NEVER_MS));
	REQUIRE(!IS_ERR(actor_ask(&round->waiter, &(struct question){
		.dlid = PEER_LID, .timeout_ms = NEVER_MS })));

	queue_work(system_dfl_wq, &round->churn);
	start_streams(round);
	AWAIT(all_got_through(round));
	open_actor(&round->pesterer, round->far, (struct actor_spec){ UNCLAIMED_CLASS });
	REQUIRE(!IS_ERR(actor_ask(&round->pesterer, &pestering)));
}

static void unplug(struct round *round)
{
	madsim_unplug(round->near->hca->dev);
	WRITE_ONCE(this_round, NULL);
	WRITE_ONCE(round->removed, true);
	actor_close(&round->pesterer);
	close_streams(round, NEAR_LID);
	flush_work(&round->churn);
}

/* The subscription and the redirection outlive the device. */
static void round_end(void *context)
{
	struct round *round = context;

	if (!round->near->hca->peer)
		return;
	unplug(round);
	if (round->subscription)
		madcore_unsubscribe(round->subscription);
	services_close(&round->services);
	hca_destroy(round->near->hca);
}

/* Returns the number of sends that completed. */
static unsigned int play_round(struct host *far, unsigned int number)
{
	struct round *round = test_alloc(sizeof(*round));
	struct rnd_state rng;
	unsigned int n, sends = 0;
	u32 delay;

	test_row("round %u", number);
	prandom_seed_state(&rng, number);
	round->far = far;
	round->near = host_new(NEAR_LID);
	INIT_WORK(&round->churn, come_and_go);
	WRITE_ONCE(this_round, round);
	test_defer(round_end, round);
	host_cable(round->near, far);
	start_load(round);

	delay = prandom_u32_state(&rng) % MAX_DELAY_US;
	usleep_range(delay, delay + 1);
	if (number % 4 == 3)
		madsim_break_qp(round->near->hca->dev, 1, prandom_u32_state(&rng) % 2);
	/* A driver that unloads keeps its hardware going. Otherwise sends are flushed first. */
	if (prandom_u32_state(&rng) % 2 && !on_connectx)
		ib_unregister_device(round->near->ibdev);
	unplug(round);

	AWAIT(atomic_read(&round->farewells));
	EXPECT_EQ(atomic_read(&round->waiter.cancelled), 1);
	round_end(round);
	for (n = 0; n < ARRAY_SIZE(streams); n++)
		sends += atomic_read(&round->actors[n].done);
	return sends;
}

static void removal_under_load(void)
{
	struct services *services = test_alloc(sizeof(*services));
	struct host *far = host_new(FAR_LID);
	unsigned int n, sends = 0;

	test_defer(services_close, services);
	services_open(services, far);
	/* The first subscription and the last patch the receive path, which QEMU may miss. */
	subscribe_for_the_test(far);
	REQUIRE(!ib_register_client(&ulp));
	test_defer(unregister_ulp, NULL);
	for (n = 0; n < rounds; n++)
		sends += play_round(far, first_round + n);
	test_note("%u requests completed", sends);
}

const struct test removal_tests[] = {
	MADCORE_TEST(removal_under_load, "removal", "an adapter is removed under load"),
	{}
};
