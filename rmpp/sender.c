// SPDX-License-Identifier: GPL-2.0-only
#include "mad/wire.h"
#include "rmpp/sender.h"

/* C111: PayloadLength counts all that follows the RMPP header, class headers included. */
static u32 payload_length(const struct ib_mad_send_buf *buf, u32 segment)
{
	u32 count = buf->seg_count;
	u32 padding = count * buf->seg_size - buf->data_len;

	if (segment == 1)
		return count * buf->seg_rmpp_size - padding;
	return segment == count ? buf->seg_rmpp_size - padding : 0;
}

/* C111: makes each segment a MAD that is ready for the wire. */
void rmpp_write_headers(struct mad_send *send)
{
	u32 segment, count = send->window.count;
	struct ib_rmpp_mad *mad;

	for (segment = 1; segment <= count; segment++) {
		mad = mad_send_segment(send, segment);
		memcpy((void *)mad, send->buf.mad, send->buf.hdr_len);
		mad->mad_hdr.tid = mad_send_wire_hdr(send)->tid;
		mad->rmpp_hdr = (struct ib_rmpp_hdr){
			.rmpp_version = IB_MGMT_RMPP_VERSION,
			.rmpp_type = IB_MGMT_RMPP_TYPE_DATA,
			.rmpp_rtime_flags = IB_MGMT_RMPP_FLAG_ACTIVE |
					    (segment == 1 ? IB_MGMT_RMPP_FLAG_FIRST : 0) |
					    (segment == count ? IB_MGMT_RMPP_FLAG_LAST : 0),
			.seg_num = cpu_to_be32(segment),
			.paylen_newwin = cpu_to_be32(payload_length(&send->buf, segment)),
		};
	}
}

/* The ACK has passed rmpp_validate(), so @window_end is at least @segment. */
enum rmpp_ack_verdict rmpp_apply_ack(struct mad_window *window, u32 segment, u32 window_end)
{
	/* C125: a repeat of the final ACK turns the exchange round again. */
	if (window->acked == window->count)
		return segment == window->count ? RMPP_ACK_FINAL_AGAIN : RMPP_ACK_STALE;
	/* C126, 123: it is beyond the last segment or the window. */
	if (segment > min(window->count, window->end))
		return RMPP_ACK_TOO_FAR;
	/* C112: neither the acknowledged part nor the window ever shrinks. */
	if (segment < window->acked || window_end < window->end)
		return RMPP_ACK_STALE;

	if (segment == window->acked) {
		/* C114: only an ACK that lets a segment go restarts the wait for the next. */
		bool blocked = window->end < window->count && window_end > window->end;

		window->end = window_end;
		return blocked ? RMPP_ACK_WIDENED : RMPP_ACK_STALE;
	}

	/* C113: the final ACK ends the send, or starts its wait for a response. */
	window->acked = segment;
	window->end = window_end;
	window->next = max(window->next, segment + 1);
	window->again = 0;
	return segment == window->count ? RMPP_ACK_FINAL : RMPP_ACK_PROGRESS;
}
