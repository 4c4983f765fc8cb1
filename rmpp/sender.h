/* SPDX-License-Identifier: GPL-2.0-only */
/* The sending side of RMPP: the headers of the segments, and what an ACK means. */
#ifndef MADCORE_RMPP_SENDER_H
#define MADCORE_RMPP_SENDER_H

#include "mad/send_buf.h"

enum rmpp_ack_verdict {
	RMPP_ACK_STALE,		/* tells nothing new */
	RMPP_ACK_WIDENED,	/* allows more segments */
	RMPP_ACK_PROGRESS,	/* acknowledges more, but not all */
	RMPP_ACK_FINAL,
	RMPP_ACK_FINAL_AGAIN,
	RMPP_ACK_TOO_FAR,	/* acknowledges what cannot have been sent */
};

void rmpp_write_headers(struct mad_send *send);
enum rmpp_ack_verdict rmpp_apply_ack(struct mad_window *window, u32 segment, u32 window_end);

#endif
