// SPDX-License-Identifier: GPL-2.0-only
#include <stddef.h>
#include <stdlib.h>

#include "loss.h"
#include "mad.h"

void loss_init(struct loss *loss)
{
	*loss = (struct loss) { .lock = PTHREAD_MUTEX_INITIALIZER };
}

/* The same seed loses the same places in the sequence of packets of @class. */
void loss_set(struct loss *loss, double share, __u32 seed, __u8 class)
{
	pthread_mutex_lock(&loss->lock);
	loss->share = share;
	loss->class = class;
	srand48_r(seed, &loss->random);
	pthread_mutex_unlock(&loss->lock);
}

static bool is_of_class(const struct bridge_packet *packet, __u8 class)
{
	if (class == LOSS_ANY_CLASS)
		return true;
	return (packet->src_qpn <= 1 || packet->dest_qpn <= 1) && packet->len == BRIDGE_MAD_SIZE &&
	       packet->data[offsetof(struct mad, class)] == class;
}

bool loss_strikes(struct loss *loss, const struct bridge_packet *packet)
{
	bool lost = false;
	double draw;

	pthread_mutex_lock(&loss->lock);
	if (loss->share > 0 && is_of_class(packet, loss->class)) {
		drand48_r(&loss->random, &draw);
		lost = draw < loss->share;
	}
	pthread_mutex_unlock(&loss->lock);
	return lost;
}
