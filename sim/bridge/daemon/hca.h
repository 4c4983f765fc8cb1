/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A software HCA, cabled to a node of ibsim. It has two threads.
 *
 * The inbound thread moves packets from ibsim to the kernel. ibsim spins while
 * a client's socket is full, so this thread waits for nothing else.
 *
 * The outbound thread reads the kernel's messages and plays the firmware. It
 * alone makes queries and owns @port and @last_hop; until it starts, the main
 * thread does. No lock is held while another is taken, or across I/O.
 */
#ifndef BRIDGE_HCA_H
#define BRIDGE_HCA_H

#include <stdatomic.h>
#include <stdio.h>

#include "ibsim.h"
#include "loss.h"
#include "query.h"

enum counter {
	COUNT_SENT,
	COUNT_RECEIVED,
	COUNT_ANSWERED,
	COUNT_LOST_OUT,
	COUNT_LOST_IN,
	COUNT_UNDELIVERABLE,
	COUNT_REFUSED,
	NR_COUNTERS
};

struct hca {
	unsigned int index;
	struct bridge_identity identity;
	int device;
	struct ibsim sim;
	struct query query;

	struct bridge_port port;	/* as last told to the kernel */
	__u8 last_hop;			/* see struct whereabouts */

	struct loss loss_out;
	struct loss loss_in;
	atomic_ullong counters[NR_COUNTERS];

	pthread_t inbound;
	pthread_t outbound;
	atomic_bool stopping;
};

/* For the main thread only. hca_plug() explains a failure on @out. */
bool hca_plug(const char *name, const char *node, enum bridge_model model, FILE *out);
struct hca *hca_find(const char *name);
void hca_unplug(struct hca *hca);
void hca_unplug_all(void);

#endif
