// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>

#include "faults.h"

static const struct test * const topics[] = {
	overload_tests, connection_tests, transfer_tests, flood_tests, removal_tests,
	injection_tests, driver_tests, NULL
};

module_tests(topics);

MODULE_DESCRIPTION("Tests of the MAD layer under faults and overload");
MODULE_LICENSE("GPL");
