/* SPDX-License-Identifier: GPL-2.0-only */
/* A software HCA's SMA and PMA. The state behind them is that of its node in ibsim. */
#ifndef BRIDGE_FIRMWARE_H
#define BRIDGE_FIRMWARE_H

#include "hca.h"

int firmware_identify(struct hca *hca);
int firmware_refresh(struct hca *hca);
void firmware_poll(struct hca *hca);
void firmware_call(struct hca *hca, const struct bridge_message *call);

#endif
