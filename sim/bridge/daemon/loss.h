/* SPDX-License-Identifier: GPL-2.0-only */
/* Losing packets on purpose, in one direction of one cable. */
#ifndef BRIDGE_LOSS_H
#define BRIDGE_LOSS_H

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

#include "../abi.h"

/* No management class has this number. */
#define LOSS_ANY_CLASS	0

struct loss {
	pthread_mutex_t lock;	/* guards the rest */
	double share;
	__u8 class;
	struct drand48_data random;
};

void loss_init(struct loss *loss);
void loss_set(struct loss *loss, double share, __u32 seed, __u8 class);
bool loss_strikes(struct loss *loss, const struct bridge_packet *packet);

#endif
