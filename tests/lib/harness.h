/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A test harness for kernels without KUnit. One test runs at a time, on a
 * thread of its own. EXPECT and its kin work in any context and let the test
 * go on; REQUIRE and AWAIT are for the test's thread, and end it on failure.
 */
#ifndef TEST_HARNESS_H
#define TEST_HARNESS_H

#include <linux/bits.h>
#include <linux/compiler.h>
#include <linux/device/driver.h>
#include <linux/jiffies.h>
#include <linux/module.h>
#include <linux/types.h>
#include <madcore/compat.h>

#include "sim/guard.h"

/* How long to wait for what must happen. Only a failing test waits it out. */
#define PATIENCE_MS	15000

/* What a test needs. Without it, the test is left out of the plan. */
enum test_needs {
	NEEDS_MADCORE		= BIT(0),
	NEEDS_SECURITY_HOOKS	= BIT(1),
	NEEDS_OPTIONAL_QP1	= BIT(2),
	NEEDS_KMEMLEAK		= BIT(3),
	/* A driver that is scripted, or a kind of port that a ConnectX is not. */
	NEEDS_SOFTWARE_HCA	= BIT(4),
	NEEDS_CONNECTX		= BIT(5),
	/* What the stock layer of newer kernels does: see <madcore/compat.h>. */
	NEEDS_FLOW_CONTROL	= BIT(6),
	NEEDS_SEND_RETRY	= BIT(7),
	NEEDS_IOMMU		= BIT(8),
};

struct test {
	const char *name;
	void (*run)(void);
	const char *rules;
	const char *claim;
	unsigned int needs;
};

#define TEST_IF(needs, function, rules, claim) { #function, function, rules, claim, needs }
#define TEST(function, rules, claim) TEST_IF(0, function, rules, claim)
#define MADCORE_TEST(function, rules, claim) TEST_IF(NEEDS_MADCORE, function, rules, claim)
#define SCRIPTED_TEST(function, rules, claim) TEST_IF(NEEDS_SOFTWARE_HCA, function, rules, claim)
#define SCRIPTED_MADCORE_TEST(function, rules, claim) \
	TEST_IF(NEEDS_SOFTWARE_HCA | NEEDS_MADCORE, function, rules, claim)

/* The list ends with NULL, and each topic with an empty entry. */
int test_register(struct module *owner, const struct test * const *topics);
void test_unregister(void);

/* Makes a module of these topics. One such module can be loaded at a time. */
#define module_tests(topics) \
	module_driver(topics, test_register_topics, test_unregister_topics)
#define test_register_topics(topics) test_register(THIS_MODULE, *(topics))
#define test_unregister_topics(topics) ((void)(topics), test_unregister())

/* What ib_core's parameters of these names hold. */
extern unsigned int send_queue_size, recv_queue_size;
/* The rig's adapters are modelled ConnectX cards, under the real driver. */
extern bool on_connectx;

bool test_expect(bool holds, const char *text, const char *file, int line);
bool test_expect_eq(s64 actual, s64 expected, const char *text, const char *file, int line);
void test_require(bool holds, const char *text, const char *file, int line);
bool test_nap_before(unsigned long deadline);

#define EXPECT(condition) test_expect(condition, #condition, __FILE__, __LINE__)
#define EXPECT_EQ(actual, expected) test_expect_eq(actual, expected, #actual, __FILE__, __LINE__)
#define REQUIRE(condition) test_require(condition, #condition, __FILE__, __LINE__)

/* Whether the condition comes true within PATIENCE_MS; any context that may sleep. */
#define EVENTUALLY(condition) ({						\
	unsigned long deadline_ = jiffies + msecs_to_jiffies(PATIENCE_MS);	\
	bool holds_;								\
										\
	while (!(holds_ = (condition)) && test_nap_before(deadline_))		\
		;								\
	holds_;									\
})

#define AWAIT(condition) \
	test_require(EVENTUALLY(condition), "in time: " #condition, __FILE__, __LINE__)

/* Name the table row that failures belong to from now on. */
__printf(1, 2) void test_row(const char *format, ...);

/* A line for the reader, whatever the verdict. */
__printf(1, 2) void test_note(const char *format, ...);

struct test_table {
	const char *name;
	const void *rows;
	size_t size;
	size_t row_size;
	size_t next;
};

const void *test_next_row(struct test_table *table);

#define for_each_row(row, array)							\
	for (struct test_table table_ = { #array, (array), sizeof(array), sizeof((array)[0]) };	\
	     ((row) = test_next_row(&table_));)

/* Give what must not happen a chance to. */
void test_settle(void);

/* Zeroed memory that lasts until all deferred calls have run. It may sleep. */
void *test_alloc(size_t size);

/* Call @function when the test has ended, latest first. It may sleep. */
void test_defer(void (*function)(void *), void *argument);

/* True once the test's function has ended, so that handlers stop waiting for it. */
bool test_is_over(void);

#endif
