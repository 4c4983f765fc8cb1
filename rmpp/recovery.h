/* SPDX-License-Identifier: GPL-2.0-only */
/* When an RMPP sender repeats a segment ahead of its retry. It has no lock, clock or timer. */
#ifndef MADCORE_RMPP_RECOVERY_H
#define MADCORE_RMPP_RECOVERY_H

#include "mad/send_buf.h"

/* Of one send. It starts as zeros, and its times are in jiffies. */
struct rmpp_recovery {
	u64 began;		/* with @waiting: the wait for an ACK */
	u64 deadline;		/* with @waiting: when that costs a retry */
	u32 rtt;		/* smoothed, and scaled by RTT_SCALE */
	u32 repeated;		/* the highest segment that was last sent again for a gap */
	u32 rewound;		/* likewise, with the rest of its window */
	u32 late;		/* with @stale: a wait that outlasted a probe */
	u32 slow;		/* such a wait, once a stale ACK has come; it decays */
	u8 probes;		/* since the last progress */
	u8 unanswered;		/* of those, since the last ACK */
	u8 stale;		/* ACKs that may yet come for the probes of the last window */
	u8 reports;		/* ACKs in a row that stop at one gap */
	bool waiting;
};

u64 rmpp_recovery_wait(struct rmpp_recovery *recovery, const struct mad_send *send, u32 ms,
		       u64 now);
u32 rmpp_recovery_probe(struct rmpp_recovery *recovery, const struct mad_send *send, u64 now);
u32 rmpp_recovery_ack(struct rmpp_recovery *recovery, const struct mad_window *before,
		      const struct mad_window *window, u64 now);

/* The next wait for an ACK gets its whole time. */
static inline void rmpp_recovery_end_wait(struct rmpp_recovery *recovery)
{
	recovery->waiting = false;
	recovery->unanswered = 0;
}

#endif
