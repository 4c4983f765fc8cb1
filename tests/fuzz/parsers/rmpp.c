// SPDX-License-Identifier: GPL-2.0-only
/* RMPP headers, as one receiver's and one sender's window take them. */
#include "rmpp/packet.h"
#include "rmpp/receiver.h"
#include "rmpp/sender.h"
#include "support.h"

/* Mostly from four bytes, which chance can get right. */
static struct ib_rmpp_hdr take_header(struct bytes *input)
{
	struct ib_rmpp_hdr rmpp;
	u8 bytes[4];

	take_bytes(input, bytes, sizeof(bytes));
	if (bytes[0] == U8_MAX) {
		take_bytes(input, &rmpp, sizeof(rmpp));
		return rmpp;
	}
	return (struct ib_rmpp_hdr){
		.rmpp_version = IB_MGMT_RMPP_VERSION,
		.rmpp_type = IB_MGMT_RMPP_TYPE_DATA + (bytes[0] & 1),
		.rmpp_rtime_flags = bytes[1],
		.seg_num = cpu_to_be32(bytes[2]),
		.paylen_newwin = cpu_to_be32(bytes[3]),
	};
}

/* Returns how many it freed. */
static u32 free_segments(struct list_head *segments, bool in_order)
{
	struct list_head *link, *next;
	u32 count = 0;

	/* The head may be part of the first, so that goes last. */
	for (link = segments->prev; link != segments; link = link->prev)
		count++;
	link = segments->prev;
	for (u32 number = count; number; number--, link = next) {
		next = link->prev;
		EXPECT(!in_order || rmpp_segment_number(mad_recv_of_packet(link)) == number);
		free(mad_recv_of_packet(link));
	}
	return count;
}

/* The length must lie within the last segment: readers walk the list by it. */
static u32 take_message(struct rmpp_receiver *rx)
{
	struct mad_recv *message = rmpp_receiver_take_message(rx);
	int headers = mad_data_offset(message->hdr.mgmt_class), length = message->mad_wc.mad_len;
	u32 count = free_segments(&message->mad_wc.rmpp_list, true);
	int full = headers + count * (IB_MGMT_MAD_SIZE - headers);

	EXPECT(count == rx->acked);
	EXPECT(length <= full && length >= full - IB_MGMT_RMPP_DATA && length >= IB_MGMT_RMPP_HDR);
	return count;
}

/* Returns by how many segments the receiver's holdings changed. */
static int add_segment(struct rmpp_receiver *rx, u8 class, struct ib_rmpp_hdr rmpp, bool *finished)
{
	struct mad_recv *segment = calloc(1, sizeof(*segment) + IB_MGMT_MAD_DATA);

	segment->hdr.mgmt_class = class;
	*mad_rmpp_hdr(&segment->hdr) = rmpp;
	segment->mad_wc.mad_seg_size = IB_MGMT_MAD_SIZE;
	segment->mad_wc.recv_buf.mad = (void *)&segment->hdr;
	INIT_LIST_HEAD(&segment->mad_wc.rmpp_list);
	list_add(&segment->mad_wc.recv_buf.list, &segment->mad_wc.rmpp_list);

	switch (rmpp_receiver_add(rx, segment)) {
	case RMPP_SEGMENT_ENDS_MESSAGE:
		EXPECT(!*finished);
		*finished = true;
		return 1 - take_message(rx);
	case RMPP_SEGMENT_KEPT:
	case RMPP_SEGMENT_ENDS_WINDOW:
		EXPECT(!*finished);
		return 1;
	default:
		free(segment);
		return 0;
	}
}

static void apply_ack(struct mad_window *window, struct ib_rmpp_hdr rmpp)
{
	const struct mad_window before = *window;
	enum rmpp_ack_verdict verdict;

	verdict = rmpp_apply_ack(window, be32_to_cpu(rmpp.seg_num),
				 be32_to_cpu(rmpp.paylen_newwin));
	EXPECT(window->acked >= before.acked && window->end >= before.end);
	EXPECT(window->acked <= min(window->count, before.end) && window->next > window->acked);
	EXPECT((verdict == RMPP_ACK_FINAL) ==
	       (window->acked == window->count && before.acked < before.count));
}

void fuzz(struct bytes *input)
{
	static const u8 classes[] = {
		IB_MGMT_CLASS_SUBN_ADM, IB_MGMT_CLASS_DEVICE_MGMT, IB_MGMT_CLASS_VENDOR_RANGE2_START
	};
	struct mad_window window = { .count = 1 + take_byte(input), .end = 1, .next = 1 };
	u8 class = classes[take_byte(input) % ARRAY_SIZE(classes)];
	struct rmpp_receiver rx;
	bool finished = false;
	LIST_HEAD(garbage);
	u32 held = 0;

	rmpp_receiver_init(&rx, 1 + take_byte(input));
	while (input->left) {
		struct ib_rmpp_hdr rmpp = take_header(input);

		if (rmpp_validate(&rmpp))
			continue;
		if (rmpp_is_data(&rmpp))
			held += add_segment(&rx, class, rmpp, &finished);
		else if (rmpp.rmpp_type == IB_MGMT_RMPP_TYPE_ACK)
			apply_ack(&window, rmpp);
		EXPECT(rx.nr_segments == held && held <= rx.window_end);
		EXPECT(rx.acked <= rx.window_end);
	}
	rmpp_receiver_discard(&rx, &garbage);
	EXPECT(free_segments(&garbage, false) == held);
}
