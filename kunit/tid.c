// SPDX-License-Identifier: GPL-2.0-only
#include "fixture.h"

static const struct number_case {
	const char *name;
	u32 next;
	u32 expected[3];
} numbers[] = {
	{ "start at 1", 1, { 1, 2, 3 } },
	{ "leave the top byte free and never give 0", MAD_TID_NUMBER_MAX, { MAD_TID_NUMBER_MAX, 1,
	2 } },
};

KUNIT_ARRAY_PARAM_DESC(numbers, numbers, name);

static void agent_numbers_go_round(struct kunit *test)
{
	const struct number_case *c = test->param_value;
	struct mad_tid_numbers pool;
	unsigned int i;
	u32 number;

	mad_tid_numbers_init(&pool);
	pool.next = c->next;
	for (i = 0; i < ARRAY_SIZE(c->expected); i++) {
		KUNIT_ASSERT_EQ(test, mad_tid_number_reserve(&pool, &number), 0);
		KUNIT_EXPECT_EQ(test, number, c->expected[i]);
		mad_tid_number_release(&pool, number);
	}
}

static void a_number_in_use_is_skipped_and_finds_its_owner(struct kunit *test)
{
	__be64 tid = cpu_to_be64(1ULL << 32 | 99);
	struct mad_tid_numbers pool;
	u32 first, second;

	mad_tid_numbers_init(&pool);
	KUNIT_ASSERT_EQ(test, mad_tid_number_reserve(&pool, &first), 0);
	KUNIT_EXPECT_NULL(test, mad_tid_number_owner(&pool, tid));
	mad_tid_number_publish(&pool, first, test);
	KUNIT_EXPECT_PTR_EQ(test, mad_tid_number_owner(&pool, tid), test);

	pool.next = first;
	KUNIT_EXPECT_EQ(test, mad_tid_number_reserve(&pool, &second), 0);
	KUNIT_EXPECT_NE(test, second, first);
	mad_tid_number_release(&pool, second);
	mad_tid_number_release(&pool, first);
	KUNIT_EXPECT_NULL(test, mad_tid_number_owner(&pool, tid));
}

struct item {
	struct mad_hnode entry;
	u64 key;
};

static bool has_key(const struct mad_hnode *entry, const void *key)
{
	return container_of(entry, struct item, entry)->key == *(const u64 *)key;
}

static size_t longest_chain(const struct mad_htable *table)
{
	size_t longest = 0, i;

	for (i = 0; i < mad_hbuckets_count(table->buckets); i++)
		longest = max(longest, hlist_count_nodes(&table->buckets->heads[i]));
	return longest;
}

static const struct table_case {
	const char *name;
	unsigned int count, copies;
	u64 stride;
} tables[] = {
	{ "a few keys", 10, 1, 1 },
	{ "consecutive keys", 5000, 1, 1 },
	{ "keys that differ only at the top", 5000, 1, 1ULL << 44 },
	{ "each key four times", 5000, 4, 1 },
};

KUNIT_ARRAY_PARAM_DESC(tables, tables, name);

static void table_keeps_chains_short_and_finds_every_key(struct kunit *test)
{
	const struct table_case *c = test->param_value;
	struct item *items = kvcalloc(c->count, sizeof(*items), GFP_KERNEL), *item;
	unsigned int distinct = c->count / c->copies, wrong = 0;
	static DEFINE_SPINLOCK(lock);
	static struct mad_htable table;
	struct mad_hnode *found;
	u32 hash;

	KUNIT_ASSERT_NOT_NULL(test, items);
	KUNIT_ASSERT_EQ(test, mad_htable_init(&table, &lock), 0);
	for (item = items; item < items + c->count; item++) {
		item->key = (item - items) % distinct * c->stride;
		hash = mad_htable_quick_hash(&table, item->key);
		spin_lock_irq(&lock);
		mad_htable_add(&table, &item->entry, hash);
		spin_unlock_irq(&lock);
	}
	flush_delayed_work(&table.resize);
	flush_delayed_work(&table.resize);
	KUNIT_EXPECT_LE(test, longest_chain(&table), 16 * c->copies);

	for (item = items; item < items + c->count; item++) {
		hash = mad_htable_quick_hash(&table, item->key);
		spin_lock_irq(&lock);
		found = mad_htable_find(&table, hash, has_key, &item->key);
		wrong += !found;
		if (found)
			mad_htable_del(&table, found);
		spin_unlock_irq(&lock);
	}
	KUNIT_EXPECT_EQ(test, wrong, 0);

	flush_delayed_work(&table.resize);
	KUNIT_EXPECT_EQ_MSG(test, mad_hbuckets_count(table.buckets), 256, "an empty table shrinks");
	mad_htable_destroy(&table);
	kvfree(items);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(agent_numbers_go_round, numbers_gen_params),
	KUNIT_CASE(a_number_in_use_is_skipped_and_finds_its_owner),
	KUNIT_CASE_PARAM(table_keeps_chains_short_and_finds_every_key, tables_gen_params),
	{}
};

static struct kunit_suite suite = { .name = "tid", .test_cases = cases };
kunit_test_suite(suite);
