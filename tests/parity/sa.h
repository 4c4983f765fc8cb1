/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PARITY_SA_H
#define PARITY_SA_H

#include <linux/debugfs.h>

#include "query.h"
#include "tests/lib/hca.h"

void sa_start(struct dentry *dir);
void sa_stop(void);
void sa_move(u32 lid);
void sa_forget_queries(void);
void sa_receive(struct madsim_dev *host, const struct madsim_packet *packet);

#endif
