/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MADCTL_LISTING_H
#define MADCTL_LISTING_H

#include "ports.h"

/* Prints, with @show, what @command dumps for the ports that @name means. */
void list_ports(enum madcore_cmd command, const char *name, reply_fn show, void *context);
/* Empties a cache of each port that @name means, and says how much was in it. */
void flush_ports(enum madcore_cmd command, const char *name, bool permanent);

#endif
