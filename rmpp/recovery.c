// SPDX-License-Identifier: GPL-2.0-only
/*
 * A lost segment need not wait out the 2 s of a retry. All of this is plain RMPP on the wire.
 *
 * When an ACK is overdue, the sender probes with a segment that was acknowledged before. Any
 * receiver answers that with how far it has got (C118). Ours does not wait to be asked, and
 * reports a gap with two equal ACKs. Then the one missing segment is sent again, or the rest of
 * the window if the next turns out to be missing too. What the receiver already had of that rest
 * draws equal ACKs of the window's end, and those report no gap (compare "recover" in RFC 6582).
 *
 * A probe is one packet, and a receiver that makes no progress gets MAX_PROBES of them. One that
 * acknowledges the window and then answers the probes too was only slow. Those answers report no
 * gap, and it is given much longer until it has been quick for some windows.
 */
#include "mad/wire.h"
#include "rmpp/recovery.h"

#define MAX_PROBES		4
/* Before the first ACK there is no round trip to go by, and perhaps no receiver. */
#define MAX_FIRST_PROBES	2
#define FIRST_PROBE_MS		100
/* A timer may fire after any part of its first jiffy. */
#define MIN_PROBE_JIFFIES	2
#define BACKOFF_SHIFT		2
#define RTT_SCALE		4
#define SLOW_DECAY		4
/* One ACK that stops short may be a receiver's habit, or its answer to an old probe. */
#define REPORTS_OF_A_GAP	2

/* 0 if there is none. A receiver that has forgotten a request takes segment 1 for a new one. */
static u32 probe_segment(const struct mad_send *send)
{
	const struct ib_mad_hdr *hdr = mad_send_hdr(send);
	u32 acked = send->window.acked;

	if (acked > 1 || mad_is_response(hdr) || mad_is_read(hdr))
		return max(acked, 1U);
	return acked ? 2 : 0;
}

/* The send waits for an ACK, for @ms unless it did so before. Returns when to look again. */
u64 rmpp_recovery_wait(struct rmpp_recovery *recovery, const struct mad_send *send, u32 ms, u64 now)
{
	bool first = !send->window.acked;
	u64 delay;

	if (!recovery->waiting) {
		recovery->waiting = true;
		recovery->began = now;
		recovery->deadline = now + mad_jiffies(ms);
	}
	if (recovery->probes >= (first ? MAX_FIRST_PROBES : MAX_PROBES) || !probe_segment(send))
		return recovery->deadline;
	delay = first ? mad_jiffies(FIRST_PROBE_MS) :
			2 * recovery->rtt / RTT_SCALE + MIN_PROBE_JIFFIES;
	if (recovery->stale)
		delay = max(delay, (u64)recovery->late << BACKOFF_SHIFT);
	delay = max(delay, (u64)recovery->slow << BACKOFF_SHIFT);
	return min(now + (delay << BACKOFF_SHIFT * recovery->probes), recovery->deadline);
}

/* That time has come. Returns the segment to probe with, or 0 if the wait is over. */
u32 rmpp_recovery_probe(struct rmpp_recovery *recovery, const struct mad_send *send, u64 now)
{
	if (!recovery->waiting || now >= recovery->deadline) {
		rmpp_recovery_end_wait(recovery);
		return 0;
	}
	recovery->probes++;
	recovery->unanswered++;
	return probe_segment(send);
}

/* All that was sent has been acknowledged. */
static void rmpp_recovery_measure(struct rmpp_recovery *recovery, bool first, u64 now)
{
	u32 rtt = now - recovery->began;

	if (!recovery->waiting)
		return;
	if (first)
		recovery->rtt = rtt * RTT_SCALE;
	else
		recovery->rtt += rtt - DIV_ROUND_UP(recovery->rtt, RTT_SCALE);
	recovery->stale = recovery->unanswered;
	recovery->late = rtt;
	/* A wait with a probe may be that long only because a packet was lost. */
	if (recovery->slow)
		recovery->slow = max(recovery->slow - DIV_ROUND_UP(recovery->slow, SLOW_DECAY),
				     recovery->probes ? 0 : rtt);
}

/*
 * An ACK of window->acked has made @window of @before. Returns how many segments to send again
 * from the first that is unacknowledged: none, one, or all that have been sent.
 */
u32 rmpp_recovery_ack(struct rmpp_recovery *recovery, const struct mad_window *before,
		      const struct mad_window *window, u64 now)
{
	u32 count, unacked = window->next - 1 - window->acked;
	bool widened = window->end > before->end && before->end < window->count;
	bool asked = recovery->unanswered;

	if (window->acked > before->acked) {
		recovery->stale = 0;
		if (!unacked)
			rmpp_recovery_measure(recovery, !before->acked, now);
		recovery->probes = 0;
		recovery->reports = 0;
	} else if (recovery->stale && !widened) {
		recovery->stale--;
		recovery->slow = max(recovery->slow, recovery->late);
		return 0;
	}
	recovery->unanswered = 0;
	if (window->acked > before->acked || widened)
		rmpp_recovery_end_wait(recovery);
	if (window->end > before->end || !unacked)
		return 0;

	recovery->reports += recovery->reports <= REPORTS_OF_A_GAP;
	if (!asked && (recovery->reports != REPORTS_OF_A_GAP ||
		       window->acked < recovery->repeated || window->acked == recovery->rewound))
		return 0;
	count = 1;
	if (window->acked == recovery->repeated && window->acked != recovery->rewound) {
		count = unacked;
		recovery->rewound = window->acked + count;
	}
	recovery->repeated = window->acked + count;
	return count;
}
