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

void sweep_add_files(struct dentry *dir);

#endif
