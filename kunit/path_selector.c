// SPDX-License-Identifier: GPL-2.0-only
/* What the selectors of a PathRecord allow, and what is chosen. */
#include <kunit/test.h>
#include <madcore/path.h>
#include <rdma/ib_sa.h>

#define NONE		0xff
#define CODES		(MADCORE_CODE_MASK + 1)
#define ABOVE(code)	MADCORE_SELECT(MADCORE_GREATER_THAN, code)
#define BELOW(code)	MADCORE_SELECT(MADCORE_LESS_THAN, code)
#define EXACTLY(code)	MADCORE_SELECT(MADCORE_EXACTLY, code)
#define BEST		MADCORE_SELECT(MADCORE_BEST, 0)

#define MTU		MADCORE_PATH_MTU
#define RATE		MADCORE_PATH_RATE
#define LIFE		MADCORE_PATH_LIFETIME
#define GBPS(speed)	IB_RATE_##speed##_GBPS
#define RATE_1200_GBPS	24

static const struct madcore_path_values usual = { IB_MTU_2048, GBPS(40), 18 };

/* The MTUs are codes: 1 is 256 bytes, 3 is 1K and 5 is 4K. */
static const struct mtu_case {
	const char *name;
	u32 mask;
	u8 constraint, path;
	u8 lowest, highest;		/* that are allowed */
	u8 chosen, chosen_for_tavor;
} mtus[] = {
	{ "free on 4K", 0, 0, 5, 1, 5, 5, 3 },
	{ "free on 2K", 0, 0, 4, 1, 4, 4, 3 },
	{ "free on 512", 0, 0, 2, 1, 2, 2, 2 },
	{ "only the selector's bit", BIT(16), EXACTLY(1), 4, 1, 4, 4, 3 },
	{ "only the value's bit", BIT(17), EXACTLY(1), 4, 1, 4, 4, 3 },
	{ "best with one bit", BIT(16), BEST, 4, 1, 4, 4, 3 },
	{ "< 4K on 4K", MTU, BELOW(5), 5, 1, 4, 4, 3 },
	{ "< 4K on 512", MTU, BELOW(5), 2, 1, 2, 2, 2 },
	{ "< 2K on 4K", MTU, BELOW(4), 5, 1, 3, 3, 3 },
	{ "< 1K on 2K", MTU, BELOW(3), 4, 1, 2, 2, 2 },
	{ "< 256", MTU, BELOW(1), 4, NONE, NONE, NONE, NONE },
	{ "= 2K on 4K", MTU, EXACTLY(4), 5, 4, 4, 4, 4 },
	{ "= 2K on 2K", MTU, EXACTLY(4), 4, 4, 4, 4, 4 },
	{ "= 2K on 1K", MTU, EXACTLY(4), 3, NONE, NONE, NONE, NONE },
	{ "= 256 on 4K", MTU, EXACTLY(1), 5, 1, 1, 1, 1 },
	{ "> 256 on 4K", MTU, ABOVE(1), 5, 2, 5, 2, 2 },
	{ "> 512 on 4K", MTU, ABOVE(2), 5, 3, 5, 3, 3 },
	{ "> 1K on 4K", MTU, ABOVE(3), 5, 4, 5, 4, 4 },
	{ "> 1K on 2K", MTU, ABOVE(3), 4, 4, 4, 4, 4 },
	{ "> 1K on 1K", MTU, ABOVE(3), 3, NONE, NONE, NONE, NONE },
	{ "> 4K", MTU, ABOVE(5), 5, NONE, NONE, NONE, NONE },
	{ "best on 2K", MTU, BEST, 4, 4, 4, 4, 4 },
	{ "> no code", MTU, ABOVE(0), 4, NONE, NONE, NONE, NONE },
	{ "< no code", MTU, BELOW(6), 4, NONE, NONE, NONE, NONE },
	{ "a path with MTU 0", 0, 0, 0, NONE, NONE, NONE, NONE },
	{ "a path with MTU 6", 0, 0, 6, NONE, NONE, NONE, NONE },
};

KUNIT_ARRAY_PARAM_DESC(mtus, mtus, name);

/* All NONE if the path is left out, as the answer is then not written. */
static struct madcore_path_values choose(struct kunit *test, const struct madcore_path_query *query,
					 const struct madcore_path_values *path, bool tavor)
{
	struct madcore_path_values answer = { NONE, NONE, NONE };
	bool found = madcore_path_choose(query, path, tavor, &answer);

	KUNIT_EXPECT_EQ(test, found, answer.mtu != NONE);
	KUNIT_EXPECT_EQ(test, found, madcore_path_allows(query, path, &answer));
	return answer;
}

static void mtu(struct kunit *test)
{
	const struct mtu_case *row = test->param_value;
	const struct madcore_path_query query = { .comp_mask = row->mask, .mtu = row->constraint };
	struct madcore_path_values path = usual, answer = usual;

	path.mtu = row->path;
	KUNIT_EXPECT_EQ(test, choose(test, &query, &path, false).mtu, row->chosen);
	KUNIT_EXPECT_EQ(test, choose(test, &query, &path, true).mtu, row->chosen_for_tavor);
	for (answer.mtu = 0; answer.mtu < CODES; answer.mtu++)
		KUNIT_EXPECT_EQ_MSG(test, madcore_path_allows(&query, &path, &answer),
				    answer.mtu >= row->lowest && answer.mtu <= row->highest,
				    "MTU code %u", answer.mtu);
}

static const struct other_case {
	const char *name;
	u32 mask;
	u8 constraint, path, chosen;
} rates[] = {
	{ "free", 0, 0, GBPS(56), GBPS(56) },
	{ "only the selector's bit", BIT(18), EXACTLY(GBPS(5)), GBPS(56), GBPS(56) },
	{ "only the value's bit", BIT(19), EXACTLY(GBPS(5)), GBPS(56), GBPS(56) },
	{ "> 5 on 10, a lower code", RATE, ABOVE(GBPS(5)), GBPS(10), GBPS(10) },
	{ "> 10 on 5, a higher code", RATE, ABOVE(GBPS(10)), GBPS(5), NONE },
	{ "> 10 on 100", RATE, ABOVE(GBPS(10)), GBPS(100), GBPS(100) },
	{ "> 40 on 40", RATE, ABOVE(GBPS(40)), GBPS(40), NONE },
	{ "< 10 on 40", RATE, BELOW(GBPS(10)), GBPS(40), GBPS(5) },
	{ "< 120 on 200", RATE, BELOW(GBPS(120)), GBPS(200), GBPS(80) },
	{ "< 100 on 12x QDR", RATE, BELOW(GBPS(100)), GBPS(120), GBPS(120) },
	{ "= 100 on 12x QDR", RATE, EXACTLY(GBPS(100)), GBPS(120), NONE },
	{ "< 30 on 20", RATE, BELOW(GBPS(30)), GBPS(20), GBPS(20) },
	{ "< 2.5", RATE, BELOW(GBPS(2_5)), GBPS(40), NONE },
	{ "= 14 on 40", RATE, EXACTLY(GBPS(14)), GBPS(40), GBPS(14) },
	{ "= 40 on 14", RATE, EXACTLY(GBPS(40)), GBPS(14), NONE },
	{ "> 800 on 1200", RATE, ABOVE(GBPS(800)), RATE_1200_GBPS, RATE_1200_GBPS },
	{ "best", RATE, BEST, GBPS(25), GBPS(25) },
	{ "< no code", RATE, BELOW(25), GBPS(40), NONE },
	{ "a path with rate 1", 0, 0, 1, NONE },
}, lifetimes[] = {
	{ "free", 0, 0, 18, 18 },
	{ "free on a loopback", 0, 0, 0, 0 },
	{ "only the selector's bit", BIT(20), EXACTLY(1), 18, 18 },
	{ "only the value's bit", BIT(21), EXACTLY(1), 18, 18 },
	{ "> 10 on 18", LIFE, ABOVE(10), 18, 18 },
	{ "> 18 on 18", LIFE, ABOVE(18), 18, NONE },
	{ "> 63 on 63", LIFE, ABOVE(63), 63, NONE },
	{ "< 20 on 18", LIFE, BELOW(20), 18, 18 },
	{ "< 18 on 18", LIFE, BELOW(18), 18, 17 },
	{ "< 1", LIFE, BELOW(1), 18, 0 },
	{ "< 0", LIFE, BELOW(0), 18, NONE },
	{ "= 10 on 18", LIFE, EXACTLY(10), 18, 10 },
	{ "= 19 on 18", LIFE, EXACTLY(19), 18, NONE },
	{ "best", LIFE, BEST, 18, 18 },
	{ "a path with lifetime 64", 0, 0, 64, NONE },
};

KUNIT_ARRAY_PARAM_DESC(rates, rates, name);
KUNIT_ARRAY_PARAM_DESC(lifetimes, lifetimes, name);

static void rate(struct kunit *test)
{
	const struct other_case *row = test->param_value;
	const struct madcore_path_query query = { .comp_mask = row->mask, .rate = row->constraint };
	const struct madcore_path_values path = { usual.mtu, row->path, usual.lifetime };

	KUNIT_EXPECT_EQ(test, choose(test, &query, &path, false).rate, row->chosen);
	KUNIT_EXPECT_EQ(test, choose(test, &query, &path, true).rate, row->chosen);
}

static void lifetime(struct kunit *test)
{
	const struct other_case *row = test->param_value;
	const struct madcore_path_query query = { row->mask, .lifetime = row->constraint };
	const struct madcore_path_values path = { usual.mtu, usual.rate, row->path };

	KUNIT_EXPECT_EQ(test, choose(test, &query, &path, false).lifetime, row->chosen);
	KUNIT_EXPECT_EQ(test, choose(test, &query, &path, true).lifetime, row->chosen);
}

/* The links up to QDR, whose codes came first, have 8b/10b encoding, and the later 64b/66b. */
static int data_mbps(u8 rate)
{
	return rate <= GBPS(120) ? ib_rate_to_mbps(rate) * 8 / 10 : ib_rate_to_mbps(rate) * 64 / 66;
}

static void rates_are_in_the_order_of_their_data(struct kunit *test)
{
	const struct madcore_path_query unconstrained = {};
	struct madcore_path_values path = usual, answer = usual;

	for (path.rate = GBPS(2_5); path.rate <= GBPS(800); path.rate++)
		for (answer.rate = GBPS(2_5); answer.rate <= GBPS(800); answer.rate++)
			KUNIT_EXPECT_EQ_MSG(test,
					    madcore_path_allows(&unconstrained, &path, &answer),
					    data_mbps(answer.rate) <= data_mbps(path.rate),
					    "rate %u on a path of %u", answer.rate, path.rate);
}

static void bits_are_the_kernels(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, MTU, be64_to_cpu(IB_SA_PATH_REC_MTU_SELECTOR | IB_SA_PATH_REC_MTU));
	KUNIT_EXPECT_EQ(test, RATE,
			be64_to_cpu(IB_SA_PATH_REC_RATE_SELECTOR | IB_SA_PATH_REC_RATE));
	KUNIT_EXPECT_EQ(test, LIFE, be64_to_cpu(IB_SA_PATH_REC_PACKET_LIFE_TIME_SELECTOR |
						IB_SA_PATH_REC_PACKET_LIFE_TIME));
	KUNIT_EXPECT_EQ(test, (int)MADCORE_GREATER_THAN, (int)IB_SA_GT);
	KUNIT_EXPECT_EQ(test, (int)MADCORE_LESS_THAN, (int)IB_SA_LT);
	KUNIT_EXPECT_EQ(test, (int)MADCORE_EXACTLY, (int)IB_SA_EQ);
	KUNIT_EXPECT_EQ(test, (int)MADCORE_BEST, (int)IB_SA_BEST);
}

static const struct madcore_path_query all_three = {
	MTU | RATE | LIFE, BELOW(IB_MTU_2048), EXACTLY(GBPS(10)), BELOW(12)
};

static void answer_may_replace_path(struct kunit *test)
{
	const struct madcore_path_values expected = { IB_MTU_1024, GBPS(10), 11 };
	struct madcore_path_values values = usual;

	KUNIT_EXPECT_TRUE(test, madcore_path_choose(&all_three, &values, false, &values));
	KUNIT_EXPECT_MEMEQ(test, &values, &expected, sizeof(values));
}

static const struct unknown_case {
	const char *name;
	struct madcore_path_values answer;
	bool allowed;
} unknowns[] = {
	{ "all met", { IB_MTU_512, GBPS(10), 0 }, true },
	{ "MTU too large", { IB_MTU_2048, GBPS(10), 0 }, false },
	{ "another rate", { IB_MTU_512, GBPS(5), 0 }, false },
	{ "lifetime too long", { IB_MTU_512, GBPS(10), 12 }, false },
	{ "a selector left in", { EXACTLY(IB_MTU_512), GBPS(10), 0 }, false },
};

KUNIT_ARRAY_PARAM_DESC(unknowns, unknowns, name);

static void unknown_path(struct kunit *test)
{
	const struct unknown_case *row = test->param_value;

	KUNIT_EXPECT_EQ(test, madcore_path_allows(&all_three, NULL, &row->answer), row->allowed);
}

static void anything_may_be_best_of_unknown_path(struct kunit *test)
{
	const struct madcore_path_query query = { MTU | RATE | LIFE, BEST, BEST, BEST };

	KUNIT_EXPECT_TRUE(test, madcore_path_allows(&query, NULL, &usual));
}

static const struct tavor_case {
	const char *name;
	u32 vendor, device;
	bool tavor;
} adapters[] = {
	{ "Mellanox", 0x0002c9, 23108, true },
	{ "Topspin", 0x0005ad, 23108, true },
	{ "SilverStorm", 0x00066a, 23108, true },
	{ "Voltaire", 0x0008f1, 23108, true },
	{ "a PCI vendor", 0x15b3, 23108, false },
	{ "Arbel in Tavor mode", 0x0002c9, 25208, false },
	{ "no IDs", 0, 0, false },
};

KUNIT_ARRAY_PARAM_DESC(adapters, adapters, name);

static void tavor(struct kunit *test)
{
	const struct tavor_case *row = test->param_value;

	KUNIT_EXPECT_EQ(test, madcore_is_tavor(row->vendor, row->device), row->tavor);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(mtu, mtus_gen_params),
	KUNIT_CASE_PARAM(rate, rates_gen_params),
	KUNIT_CASE_PARAM(lifetime, lifetimes_gen_params),
	KUNIT_CASE(rates_are_in_the_order_of_their_data),
	KUNIT_CASE(bits_are_the_kernels),
	KUNIT_CASE(answer_may_replace_path),
	KUNIT_CASE_PARAM(unknown_path, unknowns_gen_params),
	KUNIT_CASE(anything_may_be_best_of_unknown_path),
	KUNIT_CASE_PARAM(tavor, adapters_gen_params),
	{}
};

static struct kunit_suite suite = {
	.name = "path_selector",
	.test_cases = cases,
};

kunit_test_suite(suite);
