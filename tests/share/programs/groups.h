/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SHARE_GROUPS_H
#define SHARE_GROUPS_H

#include "harness.h"

extern const struct test abi_tests[], node_tests[], limit_tests[], removal_tests[];
extern const struct test claim_tests[], tid_tests[], issm_tests[], input_tests[], batch_tests[];
extern const struct test issm_node_tests[], stall_tests[], unsupported_tests[];

#endif
