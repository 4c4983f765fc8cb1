// SPDX-License-Identifier: GPL-2.0-only
#include "rmpp/packet.h"
#include "rmpp/receiver.h"

void rmpp_receiver_init(struct rmpp_receiver *rx, u32 grant)
{
	*rx = (struct rmpp_receiver){ .window_end = 1, .grant = grant };
	INIT_LIST_HEAD(&rx->in_order);
	INIT_LIST_HEAD(&rx->early);
}

static u32 number_at(struct list_head *link)
{
	return rmpp_segment_number(mad_recv_of_packet(link));
}

/* From the back, which is where a segment belongs unless it was overtaken. */
static bool rmpp_insert_early(struct rmpp_receiver *rx, struct mad_recv *segment, u32 number)
{
	struct list_head *before = rx->early.prev;

	while (before != &rx->early && number_at(before) > number)
		before = before->prev;
	if (before != &rx->early && number_at(before) == number)
		return false;
	list_add(&segment->mad_wc.recv_buf.list, before);
	rx->nr_segments++;
	return true;
}

/* Appends the segment that was due, and any that waited for it. True at the last of all. */
static bool rmpp_close_gap(struct rmpp_receiver *rx, struct mad_recv *segment)
{
	rx->nr_segments++;
	for (;;) {
		list_add_tail(&segment->mad_wc.recv_buf.list, &rx->in_order);
		rx->contiguous++;
		if (rmpp_is_last(segment))
			return true;
		if (likely(list_empty(&rx->early)) ||
		    number_at(rx->early.next) != rx->contiguous + 1)
			return false;
		segment = mad_recv_of_packet(rx->early.next);
		list_del(rx->early.next);
	}
}

/* An ACK to send acknowledges ->acked and offers ->window_end. */
enum rmpp_segment_verdict rmpp_receiver_add(struct rmpp_receiver *rx, struct mad_recv *segment)
{
	bool finished = rx->contiguous && list_empty(&rx->in_order);
	u32 number = rmpp_segment_number(segment);

	/* C118: what is beyond the window is dropped, and a repeat draws a fresh ACK. */
	if (number > rx->window_end)
		return RMPP_SEGMENT_PAST_WINDOW;
	if (number <= rx->acked || finished) {
		rx->acked = rx->contiguous;
		return RMPP_SEGMENT_ACKED_BEFORE;
	}
	if (number <= rx->contiguous)
		return RMPP_SEGMENT_DUPLICATE;
	/* C119: an early segment is kept. */
	if (unlikely(number != rx->contiguous + 1))
		return rmpp_insert_early(rx, segment, number) ? RMPP_SEGMENT_KEPT :
							   RMPP_SEGMENT_DUPLICATE;

	/* C118: the last segment is acknowledged, and so is each window's end, segment 1 too. */
	if (rmpp_close_gap(rx, segment)) {
		rx->acked = rx->contiguous;
		return RMPP_SEGMENT_ENDS_MESSAGE;
	}
	if (rx->contiguous < rx->window_end)
		return RMPP_SEGMENT_KEPT;
	rx->acked = rx->contiguous;
	rx->window_end += rx->grant;
	return RMPP_SEGMENT_ENDS_WINDOW;
}

/* After RMPP_SEGMENT_KEPT. True once for each missing segment that holds others up. */
bool rmpp_receiver_has_new_gap(struct rmpp_receiver *rx)
{
	if (likely(list_empty(&rx->early)) || rx->gap == rx->contiguous + 1)
		return false;
	rx->gap = rx->contiguous + 1;
	return true;
}

/* C121: the headers once, then the data of all segments, less the padding of the last. */
static int rmpp_message_length(const struct mad_recv *last, u32 segments)
{
	u32 payload = be32_to_cpu(mad_rmpp_hdr(&last->hdr)->paylen_newwin);
	u32 full_payload = last->mad_wc.mad_seg_size - IB_MGMT_RMPP_HDR;
	u32 padding = payload <= full_payload ? full_payload - payload : 0;
	u32 headers = mad_data_offset(last->hdr.mgmt_class);

	return headers + segments * (last->mad_wc.mad_seg_size - headers) - padding;
}

/* C120: after RMPP_SEGMENT_ENDS_MESSAGE. The receiver still answers duplicates afterwards. */
struct mad_recv *rmpp_receiver_take_message(struct rmpp_receiver *rx)
{
	struct mad_recv *first = mad_recv_of_packet(rx->in_order.next);

	first->mad_wc.mad_len = rmpp_message_length(mad_recv_of_packet(rx->in_order.prev),
						    rx->contiguous);
	list_replace_init(&rx->in_order, &first->mad_wc.rmpp_list);
	rx->nr_segments -= rx->contiguous;
	return first;
}

/* In O(1), however many segments there are. */
void rmpp_receiver_discard(struct rmpp_receiver *rx, struct list_head *garbage)
{
	list_splice_init(&rx->in_order, garbage);
	list_splice_init(&rx->early, garbage);
	rx->nr_segments = 0;
}
