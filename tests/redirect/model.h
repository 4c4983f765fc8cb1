/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The device "model0", behind which every LID has services that move or are busy.
 * It works on either layer, and is driven through debugfs, in redirect_model/.
 */
#ifndef REDIRECT_MODEL_H
#define REDIRECT_MODEL_H

#include <linux/debugfs.h>
#include <madcore/compat.h>
#include <rdma/ib_sa.h>

#include "tests/lib/hca.h"

extern struct madsim_dev *model_dev;

void slow_sa_start(struct dentry *dir);
void slow_sa_stop(void);
void slow_sa_receive(const struct madsim_packet *query);

void path_storm_add_files(struct dentry *dir);
void sweep_add_files(struct dentry *dir);

#endif
