// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>

#include "contract.h"

static const struct test * const topics[] = {
	adapter_tests, registration_tests, buffer_tests, posting_tests, callback_tests,
	timeout_tests, dispatch_tests, matching_tests, route_tests, rmpp_send_tests,
	rmpp_receive_tests, opa_tests, roce_tests, error_tests, lifetime_tests, NULL
};

module_tests(topics);

MODULE_DESCRIPTION("Tests of the MAD layer's contract with its clients and peers");
MODULE_LICENSE("GPL");
