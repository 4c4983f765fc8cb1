/* SPDX-License-Identifier: GPL-2.0-only */
/* The module parameters. Documentation/limits.rst describes them. */
#ifndef MADCORE_MAD_LIMITS_H
#define MADCORE_MAD_LIMITS_H

#include <linux/compiler.h>

struct mad_limits {
	unsigned int queued_receives;
	unsigned int queued_replies;
	unsigned int send_packets;
	unsigned int send_stall_ms;
	unsigned int message_kb;
	unsigned int reassemblies;
	unsigned int reassembly_kb;
};

extern struct mad_limits mad_limits;

/* The administrator may change these at any time. */
#define mad_limit(name)	READ_ONCE(mad_limits.name)

/* Fixed once mad_limits_init() has run. */
extern int mad_send_queue_size;
extern int mad_recv_queue_size;

void mad_limits_init(void);

#endif
