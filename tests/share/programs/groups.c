// SPDX-License-Identifier: GPL-2.0-only
#include "groups.h"

const struct test_group test_groups[] = {
	{ "abi", abi_tests },
	{ "nodes", node_tests },
	{ "issm-node", issm_node_tests },
	{ "limits", limit_tests },
	{ "removal", removal_tests },
	{ "stall", stall_tests },
	{ "claims", claim_tests },
	{ "tids", tid_tests },
	{ "issm", issm_tests },
	{ "input", input_tests },
	{ "batches", batch_tests },
	{ "unsupported", unsupported_tests },
	{}
};
