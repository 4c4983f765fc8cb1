/* SPDX-License-Identifier: GPL-2.0-only */
/* Where counts are kept. counters.h adds to them, and figures.h reads them. */
#ifndef MADCORE_MAD_STATS_H
#define MADCORE_MAD_STATS_H

#include <linux/atomic.h>

#include "mad/figures.h"

/* Of a QP, of one class on it, or of an agent. A QP's times are those of its classes. */
struct mad_stats {
	atomic_long_t events[MAD_EVENT_COUNT];
	u64 total_response_us;				/* under qp->lock */
	unsigned long response_times[MAD_TIME_BUCKETS];	/* under qp->lock */
	atomic_long_t drops[MAD_DROP_COUNT];
};

/* Under qp->lock. */
struct mad_silence {
	unsigned int count;
	u64 keys[MAD_SILENT_PEERS];
	struct mad_silent_peer peers[MAD_SILENT_PEERS];
};

/* For the counters of every packet, whose writers are serialised anyway. */
static inline void mad_tally_many(struct mad_stats *stats, enum mad_event event, unsigned int count)
{
	atomic_long_set(&stats->events[event], atomic_long_read(&stats->events[event]) + count);
}

static inline void mad_tally(struct mad_stats *stats, enum mad_event event)
{
	mad_tally_many(stats, event, 1);
}

/* Two buckets to each power of two. */
static inline unsigned int mad_time_bucket(u32 us)
{
	unsigned int shift = __fls(us | 2UL) - 1;

	return min_t(unsigned int, 2 * shift + (us >> shift), MAD_TIME_BUCKETS - 1);
}

#endif
