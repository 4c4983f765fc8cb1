/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MADCORE_DEVICE_H
#define MADCORE_DEVICE_H

#include <rdma/ib_verbs.h>

extern struct ib_client mad_client;

#endif
