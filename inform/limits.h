/* SPDX-License-Identifier: GPL-2.0-only */
/* The module parameters of the event service. Documentation/events.rst describes them. */
#ifndef MADCORE_INFORM_LIMITS_H
#define MADCORE_INFORM_LIMITS_H

#include <linux/compiler.h>

struct inform_limits {
	unsigned int subscribers;
	unsigned int queued_events;
	unsigned int audit_ms;
};

extern struct inform_limits inform_limits;

/* The administrator may change these at any time. */
#define inform_limit(name)	READ_ONCE(inform_limits.name)

#endif
