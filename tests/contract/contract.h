/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CONTRACT_H
#define CONTRACT_H

#include "tests/lib/rig.h"

extern const struct test adapter_tests[], buffer_tests[], callback_tests[], dispatch_tests[],
	error_tests[], lifetime_tests[], matching_tests[], opa_tests[], posting_tests[],
	registration_tests[], rmpp_receive_tests[], rmpp_send_tests[], roce_tests[],
	route_tests[], timeout_tests[];

#endif
