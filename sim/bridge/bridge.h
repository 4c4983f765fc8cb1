/* SPDX-License-Identifier: GPL-2.0-only */
/* /dev/madsim, by which a program becomes the peer of a software HCA. */
#ifndef MADSIM_BRIDGE_H
#define MADSIM_BRIDGE_H

int madsim_bridge_init(void);
void madsim_bridge_exit(void);

#endif
