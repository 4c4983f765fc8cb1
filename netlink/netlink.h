/* SPDX-License-Identifier: GPL-2.0-only */
/* The generic netlink family that madctl uses. */
#ifndef MADCORE_NETLINK_NETLINK_H
#define MADCORE_NETLINK_NETLINK_H

struct ib_device;

int mad_nl_init(void);
void mad_nl_exit(void);
void mad_nl_device_removed(struct ib_device *device);

#endif
