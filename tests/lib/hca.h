/* SPDX-License-Identifier: GPL-2.0-only */
/* How every test, fuzzer and benchmark gets a software HCA. */
#ifndef TEST_HCA_H
#define TEST_HCA_H

#include "sim/peer.h"

/**
 * struct test_hca_spec - an adapter with active ports; zero is a default
 * @config: the device
 * @firmware: its process_mad; madsim_peer_answer()
 * @ops: stand in for the scripted peer, which @firmware, @rule and @looped need
 * @lid: of port 1; as sim/peer.h has it
 * @sm_lid: of port 1; 1
 * @pkeys: what follows the default P_Key on each port
 * @nr_pkeys: how many those are
 * @rule: the first line of the peer's script
 * @looped: ports 1 and 2 are cabled together
 * @unplugged: the caller does madsim_plug()
 */
struct test_hca_spec {
	struct madsim_config config;
	const struct madsim_firmware *firmware;
	const struct madsim_peer_ops *ops;
	u32 lid;
	u32 sm_lid;
	const u16 *pkeys;
	u32 nr_pkeys;
	const struct madsim_rule *rule;
	bool looped;
	bool unplugged;
};

struct test_hca {
	struct madsim_peer *peer;	/* NULL if the spec has ops */
	struct madsim_dev *dev;		/* NULL while there is no adapter */
	struct ib_device *ibdev;
};

/* @hca is filled in before any hook is called, and is empty after a failure. */
int test_hca_create(struct test_hca *hca, const struct test_hca_spec *spec);
/* Does nothing to an empty @hca. */
void test_hca_destroy(struct test_hca *hca);

#endif
