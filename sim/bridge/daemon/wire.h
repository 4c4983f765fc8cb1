/* SPDX-License-Identifier: GPL-2.0-only */
/* The cable: packets from the kernel into ibsim, and back. */
#ifndef BRIDGE_WIRE_H
#define BRIDGE_WIRE_H

#include "hca.h"

void wire_send(struct hca *hca, const struct bridge_packet *packet);
void wire_receive(struct hca *hca, const struct ibsim_packet *arrival);

#endif
