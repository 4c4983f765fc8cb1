/* SPDX-License-Identifier: GPL-2.0-only */
/* The netlink family for madctl. It starts after the ports' client, and stops before it. */
#ifndef MADCORE_CONTROL_SERVICE_H
#define MADCORE_CONTROL_SERVICE_H

int control_init(void);
void control_exit(void);

#endif
