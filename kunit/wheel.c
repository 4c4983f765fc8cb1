// SPDX-License-Identifier: GPL-2.0-only
#include <linux/prandom.h>

#include "fixture.h"

struct probe {
	struct mad_timer timer;
	struct mad_wheel *wheel;
	u64 expired_at;
	unsigned int expiries;
};

static void probe_expired(struct mad_timer *timer)
{
	struct probe *probe = container_of(timer, struct probe, timer);

	probe->expired_at = probe->wheel->clock;
	probe->expiries++;
}

static struct probe *make_probes(struct kunit *test, unsigned int count, u64 now)
{
	struct probe *probes = kunit_kcalloc(test, count, sizeof(*probes), GFP_KERNEL);
	struct mad_wheel *wheel = kunit_kmalloc(test, sizeof(*wheel), GFP_KERNEL);

	KUNIT_ASSERT_TRUE(test, probes && wheel);
	mad_wheel_init(wheel, now);
	while (count--) {
		probes[count].wheel = wheel;
		mad_timer_init(&probes[count].timer, probe_expired);
	}
	return probes;
}

static unsigned int turn(struct mad_wheel *wheel, u64 now)
{
	unsigned int steps = 0;

	while (mad_wheel_step(wheel, now))
		steps++;
	return steps;
}

static const struct deadline_case {
	const char *name;
	u64 now, distance;
} deadlines[] = {
	{ "next jiffy", 1000, 1 },
	{ "end of the first level", 1000, 63 },
	{ "start of the second level", 1000, 64 },
	{ "a whole turn from late in a slot", 63, 4095 },
	{ "across a 32-bit wrap", U32_MAX - 5, 100 },
	{ "the longest timeout", 12345, INT_MAX },
	{ "beyond the last level", 1, 1ULL << 40 },
};

KUNIT_ARRAY_PARAM_DESC(deadlines, deadlines, name);

static void expires_exactly_on_time_in_few_steps(struct kunit *test)
{
	const struct deadline_case *c = test->param_value;
	struct probe *probe = make_probes(test, 1, c->now);
	u64 deadline = c->now + c->distance;

	mad_wheel_add(probe->wheel, &probe->timer, deadline);
	KUNIT_EXPECT_LE(test, turn(probe->wheel, deadline - 1), 64);
	KUNIT_EXPECT_EQ(test, probe->expiries, 0);
	KUNIT_EXPECT_EQ(test, mad_wheel_next(probe->wheel), deadline);
	turn(probe->wheel, deadline);
	KUNIT_EXPECT_EQ(test, probe->expiries, 1);
	KUNIT_EXPECT_EQ(test, mad_wheel_next(probe->wheel), WHEEL_NEVER);
}

static void random_arming_agrees_with_a_model(struct kunit *test)
{
	enum { PROBES = 64, ROUNDS = 4000 };
	struct probe *probes = make_probes(test, PROBES, 0), *probe;
	struct mad_wheel *wheel = probes->wheel;
	unsigned int round, i, expired = 0;
	u64 due[PROBES] = {}, now = 0;
	struct rnd_state rng;

	prandom_seed_state(&rng, 1);
	for (round = 0; round < ROUNDS; round++) {
		i = prandom_u32_state(&rng) % PROBES;
		due[i] = now + 1 + (prandom_u32_state(&rng) >> (8 + prandom_u32_state(&rng) % 24));
		mad_timer_disarm(&probes[i].timer);
		mad_wheel_add(wheel, &probes[i].timer, due[i]);
		if (round % 7 == 0) {
			mad_timer_disarm(&probes[i].timer);
			due[i] = 0;
		}
		now += prandom_u32_state(&rng) >> (16 + prandom_u32_state(&rng) % 16);
		turn(wheel, now);

		for (i = 0, probe = probes; i < PROBES; i++, probe++) {
			KUNIT_ASSERT_EQ(test, probe->expiries, due[i] && due[i] <= now);
			if (!probe->expiries)
				continue;
			KUNIT_ASSERT_EQ(test, probe->expired_at, due[i]);
			probe->expiries = 0;
			due[i] = 0;
			expired++;
		}
	}
	KUNIT_EXPECT_GT(test, expired, ROUNDS / 4);
}

/* The first timer is due early, so that the others are put in slots. */
static void last_armed_expires_first(struct kunit *test)
{
	enum { PROBES = 5 };
	const struct deadline_case *c = test->param_value;
	struct probe *probes = make_probes(test, PROBES, c->now);
	struct mad_wheel *wheel = probes->wheel;
	unsigned int i;

	for (i = 0; i < PROBES; i++)
		mad_wheel_add(wheel, &probes[i].timer, c->now + (i ? c->distance : 0));
	for (i = PROBES - 1; i > 1; i--) {
		while (!probes[i].expiries)
			KUNIT_ASSERT_TRUE(test, mad_wheel_step(wheel, c->now + c->distance));
		KUNIT_EXPECT_EQ(test, probes[i - 1].expiries, 0);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(expires_exactly_on_time_in_few_steps, deadlines_gen_params),
	KUNIT_CASE_PARAM(last_armed_expires_first, deadlines_gen_params),
	KUNIT_CASE(random_arming_agrees_with_a_model),
	{}
};

static struct kunit_suite suite = { .name = "wheel", .test_cases = cases };
kunit_test_suite(suite);
