/* SPDX-License-Identifier: GPL-2.0-only */
/* The originals of the packets that are inside ibsim, found again by cookie. */
#ifndef BRIDGE_TRANSIT_H
#define BRIDGE_TRANSIT_H

#include <stdbool.h>
#include <stddef.h>

#include "../abi.h"

static inline size_t packet_size(const struct bridge_packet *packet)
{
	return offsetof(struct bridge_packet, data) + packet->len;
}

__u32 transit_park(const struct bridge_packet *packet, bool by_courier);
bool transit_claim(__u32 cookie, struct bridge_packet *packet, bool *by_courier);

#endif
