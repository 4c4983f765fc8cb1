// SPDX-License-Identifier: GPL-2.0-only
/* A CPU that is not to be had. The adapter interrupts whichever CPU injects a packet. */
#include <linux/kthread.h>
#include <linux/sched.h>

#include "parity.h"

#define BUSY_CPU	1
/* Only a failing test spins for so long. */
#define SPIN_MS		10000

struct scene {
	struct hca *hca;
	struct client *server, *client;
	struct madsim_packet request;
	struct send *one_way, *unanswered;
	bool spins;
	bool all_came;
	atomic_t on_busy_cpu;
	struct completion done;
};

static void note_cpu(struct scene *scene)
{
	atomic_add(raw_smp_processor_id() == BUSY_CPU, &scene->on_busy_cpu);
}

static void note_receive(struct client *client, struct received *received)
{
	note_cpu(client->context);
}

static void note_completion(struct client *client, struct send *send)
{
	note_cpu(client->context);
}

static bool all_have_come(struct scene *scene)
{
	return atomic_read(&scene->server->nr_received) &&
	       atomic_read(&scene->client->nr_done) == 2;
}

static int use_busy_cpu(void *context)
{
	unsigned long deadline = jiffies + msecs_to_jiffies(SPIN_MS);
	struct scene *scene = context;

	/* Throttling would let other work in, so this does not even allow that. */
	if (scene->spins) {
		sched_set_fifo(current);
		preempt_disable();
	}
	EXPECT_EQ(madsim_receive(scene->hca->dev, &scene->request), 0);
	EXPECT_EQ(send_try_post(scene->one_way) ?: send_try_post(scene->unanswered), 0);
	if (scene->spins) {
		while (!all_have_come(scene) && time_before(jiffies, deadline))
			cpu_relax();
		scene->all_came = all_have_come(scene);
		preempt_enable();
	}
	kthread_complete_and_exit(&scene->done, 0);
}

static struct scene *play(bool spins)
{
	struct scene *scene = test_alloc(sizeof(*scene));
	struct task_struct *thread;

	REQUIRE(cpu_online(BUSY_CPU));
	scene->hca = HCA();
	scene->server = SERVER(scene->hca, PLAIN_CLASS);
	scene->client = CLIENT(scene->hca);
	scene->server->context = scene;
	scene->client->context = scene;
	scene->server->on_receive = note_receive;
	scene->client->on_done = note_completion;
	scene->request = packet_for(mad_new(PLAIN_CLASS, GET, 1));
	scene->one_way = BUILD(scene->client);
	scene->unanswered = BUILD(scene->client, .timeout_ms = SHORT_MS);
	scene->spins = spins;
	init_completion(&scene->done);

	thread = kthread_create(use_busy_cpu, scene, "parity");
	REQUIRE(!IS_ERR(thread));
	kthread_bind(thread, BUSY_CPU);
	wake_up_process(thread);
	wait_for_completion(&scene->done);
	return scene;
}

static void real_time_task(void)
{
	EXPECT(play(true)->all_came);
}

/* Unbound work has been taken off BUSY_CPU, as isolcpus= does. */
static void isolated_cpu(void)
{
	struct scene *scene = play(false);

	AWAIT(all_have_come(scene));
	EXPECT_EQ(atomic_read(&scene->on_busy_cpu), 0);
}

static void spin_until_other_is_served(struct client *slow, struct received *received)
{
	unsigned long deadline = jiffies + msecs_to_jiffies(SPIN_MS);
	struct client *other = slow->context;

	atomic_inc(&slow->nr_held);
	while (!atomic_read(&other->nr_received) && time_before(jiffies, deadline))
		cond_resched();
	EXPECT(atomic_read(&other->nr_received));
}

static void slow_agent(void)
{
	struct hca *hca = HCA();
	struct client *slow = SERVER(hca, PLAIN_CLASS), *other = SERVER(hca, PLAIN_CLASS + 1);

	slow->context = other;
	slow->on_receive = spin_until_other_is_served;
	inject_mad(hca, mad_new(PLAIN_CLASS, GET, 1));
	AWAIT(atomic_read(&slow->nr_held));
	inject_mad(hca, mad_new(PLAIN_CLASS + 1, GET, 2));
	next_received(slow);
}

const struct test cpu_tests[] = {
	TEST(real_time_task, "cpus", "a real-time task stops no receive, completion or timeout"),
	TEST(isolated_cpu, "cpus", "handlers keep to the CPUs of unbound work"),
	MADCORE_TEST(slow_agent, "cpus", "a handler that computes for long delays no other agent"),
	{}
};
