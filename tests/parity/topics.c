// SPDX-License-Identifier: GPL-2.0-only
#include "parity.h"

static const struct test * const topics[] = {
	last_word_tests, reply_tests, cpu_tests, burst_tests, service_table_tests, deadline_tests,
	NULL
};

module_tests(topics);

MODULE_DESCRIPTION("What works on the stock MAD layer, and must work on ours");
MODULE_LICENSE("GPL");
