/* SPDX-License-Identifier: GPL-2.0-only */
/* A software HCA whose cable is a byte stream, with the same program at its far end. */
#ifndef INTEROP_CABLE_H
#define INTEROP_CABLE_H

#include <linux/types.h>

/* What has left the HCA, lost or not. */
struct cable_counts {
	unsigned int segments;
	unsigned int lost_segments;
	unsigned int lost_acks;
	unsigned int aborts;	/* and STOPs */
};

/* These end the program if they fail. */
void cable_plug(const char *stream_path, __u16 lid);
/* Returns once the far end has called it as often. */
void cable_meet(void);
void cable_lose(double share, __u32 seed);
/* Since the last call. */
struct cable_counts cable_take_counts(void);

#endif
