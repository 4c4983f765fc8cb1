/* SPDX-License-Identifier: GPL-2.0-only */
/* The event service starts after the MAD layer, whose client it is, and stops before it. */
#ifndef MADCORE_INFORM_SERVICE_H
#define MADCORE_INFORM_SERVICE_H

int inform_init(void);
void inform_exit(void);

#endif
