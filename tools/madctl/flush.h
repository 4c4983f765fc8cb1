/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MADCTL_FLUSH_H
#define MADCTL_FLUSH_H

#include "ports.h"

/* Empties a cache of each port that @name means, and says how much was in it. */
void flush_ports(enum madcore_cmd command, const char *name, bool permanent);

#endif
