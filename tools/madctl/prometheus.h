/* SPDX-License-Identifier: GPL-2.0-only */
/* The text format, for node_exporter's textfile collector. Each name gets "madcore_" before it. */
#ifndef MADCTL_PROMETHEUS_H
#define MADCTL_PROMETHEUS_H

#include "ports.h"
#include "snapshot.h"

void prometheus_describe(const char *name, const char *type, const char *help);
void prometheus_port_sample(const char *name, const struct port *port, double value);
void prometheus_print(const struct snapshot *snapshot, const struct selection *selection);

#endif
