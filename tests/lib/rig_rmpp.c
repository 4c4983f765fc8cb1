// SPDX-License-Identifier: GPL-2.0-only
/* The peer's side of RMPP. */

#include "rig.h"

static u32 data_offset(const struct message *message)
{
	return ib_get_mad_data_offset(message->mad->hdr.mgmt_class);
}

static u32 data_per_segment(const struct message *message)
{
	return message->packet.len - data_offset(message);
}

struct message *message_new(struct hca *hca, u8 class, u8 method, u64 tid, u32 data_len)
{
	struct message *message = test_alloc(sizeof(*message));

	message->hca = hca;
	message->mad = mad_new(class, method, tid);
	message->packet = packet_for(message->mad);
	message->data_len = data_len;
	message->segments = DIV_ROUND_UP(data_len, data_per_segment(message)) ?: 1;
	return message;
}
EXPORT_SYMBOL_GPL(message_new);

struct message *opa_message_new(struct hca *hca, u8 class, u64 tid, u32 data_len)
{
	struct message *message = message_new(hca, class, GET, tid, data_len);

	message->mad->hdr.base_version = OPA_MGMT_BASE_VERSION;
	message->packet.len = OPA_MGMT_MAD_SIZE;
	message->segments = DIV_ROUND_UP(data_len, data_per_segment(message));
	return message;
}
EXPORT_SYMBOL_GPL(opa_message_new);

void message_build_segment(struct message *message, u32 number)
{
	u32 size = data_per_segment(message), start = (number - 1) * size;
	u32 padding = message->segments * size - message->data_len;
	u32 payload = message->packet.len - IB_MGMT_RMPP_HDR;
	u8 *data = message->mad->bytes + data_offset(message);
	u32 length = 0, n;
	u8 flags = RMPP_ACTIVE;

	if (number == message->segments) {
		flags |= RMPP_LAST;
		length = payload - padding;
	}
	if (number == 1) {
		flags |= RMPP_FIRST;
		length = message->segments * payload - padding;
	}
	message->mad->rmpp.rmpp_hdr = (struct ib_rmpp_hdr) {
		.rmpp_version = IB_MGMT_RMPP_VERSION,
		.rmpp_type = RMPP_DATA,
		.rmpp_rtime_flags = flags,
		.seg_num = cpu_to_be32(number),
		.paylen_newwin = cpu_to_be32(length),
	};
	for (n = 0; n < size; n++)
		data[n] = start + n < message->data_len ? payload_byte(start + n) : 0;
}
EXPORT_SYMBOL_GPL(message_build_segment);

void message_send_segment(struct message *message, u32 number)
{
	message_build_segment(message, number);
	inject(message->hca, &message->packet);
}
EXPORT_SYMBOL_GPL(message_send_segment);

/* Send all that each window allows, and go on only when all that is acknowledged (C118). */
void message_send(struct message *message)
{
	const struct madsim_packet *ack;
	u32 sent = 0, window = 1;

	while (sent < message->segments) {
		REQUIRE(window > sent);
		while (sent < min(window, message->segments))
			message_send_segment(message, ++sent);
		do {
			ack = next_packet(message->hca);
			REQUIRE(mad_of(ack)->rmpp.rmpp_hdr.rmpp_type == RMPP_ACK);
		} while (segment_number(ack) < sent);
		EXPECT_EQ(segment_number(ack), sent);
		window = length_or_window(ack);
	}
}
EXPORT_SYMBOL_GPL(message_send);

/* Read it the way umad does (C120, C121). */
void expect_message(const struct received *received, const struct message *message)
{
	u32 size = data_per_segment(message), offset = 0, number, n;
	struct ib_mad_recv_buf *segment = &received->wc->recv_buf;

	EXPECT_EQ(tid_of(received->mad), tid_of(message->mad));
	EXPECT_EQ(received->wc->mad_seg_size, message->packet.len);
	REQUIRE(EXPECT_EQ(received->wc->mad_len, data_offset(message) + message->data_len));

	for (number = 1; number <= message->segments; number++) {
		const union mad *mad = (union mad *)segment->mad;
		const u8 *data = mad->bytes + data_offset(message);

		REQUIRE(EXPECT_EQ(be32_to_cpu(mad->rmpp.rmpp_hdr.seg_num), number));
		for (n = 0; n < size && offset < message->data_len; n++, offset++)
			if (data[n] != payload_byte(offset))
				REQUIRE(EXPECT_EQ(data[n], payload_byte(offset)));
		segment = list_next_entry(segment, list);
	}
}
EXPORT_SYMBOL_GPL(expect_message);

u32 segment_number(const struct madsim_packet *packet)
{
	return be32_to_cpu(mad_of(packet)->rmpp.rmpp_hdr.seg_num);
}
EXPORT_SYMBOL_GPL(segment_number);

u32 length_or_window(const struct madsim_packet *packet)
{
	return be32_to_cpu(mad_of(packet)->rmpp.rmpp_hdr.paylen_newwin);
}
EXPORT_SYMBOL_GPL(length_or_window);

static const struct madsim_packet *next_of_type(struct hca *hca, u8 type)
{
	const struct madsim_packet *packet = next_packet(hca);
	const struct ib_rmpp_hdr *rmpp = &mad_of(packet)->rmpp.rmpp_hdr;

	REQUIRE(EXPECT_EQ(rmpp->rmpp_type, type));
	EXPECT_EQ(rmpp->rmpp_version, IB_MGMT_RMPP_VERSION);
	EXPECT(rmpp->rmpp_rtime_flags & RMPP_ACTIVE);
	return packet;
}

const struct madsim_packet *next_rmpp(struct hca *hca, u8 type, u32 number)
{
	const struct madsim_packet *packet = next_of_type(hca, type);

	EXPECT_EQ(mad_of(packet)->rmpp.rmpp_hdr.rmpp_status, 0);
	REQUIRE(EXPECT_EQ(segment_number(packet), number));
	return packet;
}
EXPORT_SYMBOL_GPL(next_rmpp);

void expect_abort(struct hca *hca, u8 status)
{
	EXPECT_EQ(mad_of(next_of_type(hca, RMPP_ABORT))->rmpp.rmpp_hdr.rmpp_status, status);
}
EXPORT_SYMBOL_GPL(expect_abort);

union mad *rmpp_reply(const struct madsim_packet *data, u8 type, u32 number, u32 window)
{
	union mad *mad = test_alloc(sizeof(*mad));

	memcpy(mad, data->data, ib_get_mad_data_offset(mad_of(data)->hdr.mgmt_class));
	mad->hdr.method ^= IB_MGMT_METHOD_RESP;
	mad->rmpp.rmpp_hdr = (struct ib_rmpp_hdr) {
		.rmpp_version = IB_MGMT_RMPP_VERSION,
		.rmpp_type = type,
		.rmpp_rtime_flags = RMPP_ACTIVE,
		.seg_num = cpu_to_be32(number),
		.paylen_newwin = cpu_to_be32(window),
	};
	return mad;
}
EXPORT_SYMBOL_GPL(rmpp_reply);

void acknowledge(struct hca *hca, const struct madsim_packet *data, u32 number, u32 window)
{
	inject_reply(hca, data, rmpp_reply(data, RMPP_ACK, number, window));
}
EXPORT_SYMBOL_GPL(acknowledge);
