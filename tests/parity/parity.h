/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PARITY_H
#define PARITY_H

#include <rdma/ib_cm.h>

#include "tests/lib/rig.h"

struct cm_peers {
	struct hca *hca;
	unsigned int count;
	struct ib_cm_id *listener, **active, **passive;
	atomic_t accepted, established, disconnected;
};

struct cm_peers *cm_peers_new(unsigned int count);
void cm_connect(struct cm_peers *peers, unsigned int number, u32 port);
void cm_destroy_ids(struct ib_cm_id **ids, unsigned int count);

extern const struct test burst_tests[], cpu_tests[], deadline_tests[], last_word_tests[];
extern const struct test reply_tests[], service_table_tests[];

#endif
