/* SPDX-License-Identifier: GPL-2.0-only */
/* The window of one incoming RMPP message. It has no lock, clock or QP. */
#ifndef MADCORE_RMPP_RECEIVER_H
#define MADCORE_RMPP_RECEIVER_H

#include "rmpp/packet.h"

struct rmpp_receiver {
	struct list_head in_order;	/* segments 1 to @contiguous */
	struct list_head early;		/* later ones, sorted; fewer than a window */
	u32 nr_segments;		/* on both lists together */
	u32 contiguous;
	u32 acked;
	u32 window_end;
	u32 gap;			/* the last segment that was reported missing */
	u32 grant;			/* what each new window adds */
};

enum rmpp_segment_verdict {
	/* The receiver has taken the segment. */
	RMPP_SEGMENT_KEPT,
	RMPP_SEGMENT_ENDS_WINDOW,	/* send an ACK */
	RMPP_SEGMENT_ENDS_MESSAGE,	/* send an ACK and take the message */
	/* The caller still has it. */
	RMPP_SEGMENT_ACKED_BEFORE,	/* the ACK was lost: send it again */
	RMPP_SEGMENT_DUPLICATE,
	RMPP_SEGMENT_PAST_WINDOW,
};

void rmpp_receiver_init(struct rmpp_receiver *rx, u32 grant);
enum rmpp_segment_verdict rmpp_receiver_add(struct rmpp_receiver *rx, struct mad_recv *segment);
bool rmpp_receiver_has_new_gap(struct rmpp_receiver *rx);
struct mad_recv *rmpp_receiver_take_message(struct rmpp_receiver *rx);
void rmpp_receiver_discard(struct rmpp_receiver *rx, struct list_head *garbage);

#endif
