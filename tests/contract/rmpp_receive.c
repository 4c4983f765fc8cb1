// SPDX-License-Identifier: GPL-2.0-only
/* RMPP, with the layer as the receiver, and agents that do RMPP themselves. */

#include "contract.h"

static struct client *rmpp_server(struct hca *hca, u8 class)
{
	return CLIENT(hca, .class = class, .methods = BIT(GET) | BIT(SET), .rmpp = 1);
}

static struct message *sa_request(struct hca *hca, u64 tid, u32 segments)
{
	return message_new(hca, SA_CLASS, GET, tid, segments * IB_MGMT_SA_DATA - 7);
}

/* Returns the end of the window that the ACK gives. */
static u32 send_and_expect_ack(struct message *message, u32 number, u32 acknowledged)
{
	message_send_segment(message, number);
	return length_or_window(next_rmpp(message->hca, RMPP_ACK, acknowledged));
}

static void reassembly(void)
{
	static const struct {
		u8 class;
		u32 data_len;
	} rows[] = {
		{ SA_CLASS, 0 }, { SA_CLASS, 50 }, { SA_CLASS, 200 }, { SA_CLASS, 201 },
		{ SA_CLASS, 30000 }, { IB_MGMT_CLASS_BIS, 500 }, { VENDOR_CLASS, 648 },
	}, *row;
	struct hca *hca = HCA();

	for_each_row(row, rows) {
		struct client *server = rmpp_server(hca, row->class);
		struct message *message = message_new(hca, row->class, GET, 1, row->data_len);
		struct received *received;

		message_send(message);
		received = next_received(server);
		expect_message(received, message);
		received_free(received);
		client_unregister(server);
		EXPECT_EQ(atomic_read(&server->nr_received), 1);
	}
}

static void first_completion(void)
{
	struct hca *hca = HCA();
	struct client *server = rmpp_server(hca, SA_CLASS);
	struct message *message = sa_request(hca, 1, 2);

	message->packet.sl = 3;
	send_and_expect_ack(message, 1, 1);
	message->packet.sl = 4;
	send_and_expect_ack(message, 2, 2);
	EXPECT_EQ(next_received(server)->wc->wc->sl, 3);

	send_and_expect_ack(message, 2, 2);
	send_and_expect_ack(message, 1, 2);
	EXPECT(inbox_stays_empty(server));
}

static void impossible_lengths(void)
{
	static const u32 lengths[] = { IB_MGMT_RMPP_DATA + 1, 0x7fffffff, U32_MAX };
	struct hca *hca = HCA();
	struct client *server = rmpp_server(hca, SA_CLASS);
	const u32 *length;

	for_each_row(length, lengths) {
		struct message *message = sa_request(hca, *length, 2);

		send_and_expect_ack(message, 1, 1);
		message_build_segment(message, 2);
		message->mad->rmpp.rmpp_hdr.paylen_newwin = cpu_to_be32(*length);
		inject(hca, &message->packet);
		next_rmpp(hca, RMPP_ACK, 2);
		EXPECT_EQ(next_received(server)->wc->mad_len, IB_MGMT_SA_HDR + 2 * IB_MGMT_SA_DATA);
	}
}

static void expect_echoed_header(struct message *message, u8 type)
{
	const struct madsim_packet *reply;
	const union mad *mad;

	inject(message->hca, &message->packet);
	reply = next_packet(message->hca);
	mad = mad_of(reply);
	EXPECT_EQ(mad->rmpp.rmpp_hdr.rmpp_type, type);
	EXPECT_EQ(mad->hdr.method, GET_RESP);
	EXPECT(!memcmp(mad, message->mad, offsetof(struct ib_mad_hdr, method)));
	EXPECT(!memcmp(&mad->hdr.status, &message->mad->hdr.status, IB_MGMT_MAD_HDR - 4));
	EXPECT(!memcmp(mad->rmpp.data, message->mad->rmpp.data, sizeof(struct ib_sa_hdr)));
	EXPECT_EQ(reply->dlid, PEER_LID);
	EXPECT_EQ(reply->dest_qpn, 0x55);
	EXPECT_EQ(reply->pkey, 0x8001);
}

static void replies_echo_header(void)
{
	struct hca *hca = HCA();
	struct client *server = rmpp_server(hca, SA_CLASS);
	struct message *message = sa_request(hca, 0x0102030405060708, 2);

	message->packet.src_qpn = 0x55;
	message->packet.pkey = 0x8001;
	message->mad->hdr.attr_mod = cpu_to_be32(0xa1a2a3a4);
	memset(message->mad->rmpp.data, 0xb5, sizeof(struct ib_sa_hdr));
	message_build_segment(message, 1);
	expect_echoed_header(message, RMPP_ACK);
	message->mad->rmpp.rmpp_hdr.rmpp_status = 1;
	expect_echoed_header(message, RMPP_ABORT);

	EXPECT(inbox_stays_empty(server));
	EXPECT_EQ(atomic_read(&server->nr_done), 0);
}

static void transfers_kept_apart(void)
{
	struct hca *hca = HCA();
	struct client *server = rmpp_server(hca, SA_CLASS);
	struct message *messages[5];
	unsigned int n;

	for (n = 0; n < ARRAY_SIZE(messages); n++)
		messages[n] = message_new(hca, SA_CLASS, GET, 1, 300 + n);
	messages[1]->mad->hdr.tid = cpu_to_be64(BIT_ULL(63) | 1);
	messages[2]->mad->hdr.method = SET;
	messages[3]->packet.src_qpn = 9;
	messages[4]->packet.slid = OTHER_LID;

	/* No transfer is open for these yet, so they draw no ACK. */
	send_and_expect_ack(messages[0], 1, 1);
	for (n = 1; n < ARRAY_SIZE(messages); n++)
		message_send_segment(messages[n], 2);

	for (n = 1; n < ARRAY_SIZE(messages); n++)
		send_and_expect_ack(messages[n], 1, 1);
	for (n = 0; n < ARRAY_SIZE(messages); n++) {
		send_and_expect_ack(messages[n], 2, 2);
		expect_message(next_received(server), messages[n]);
	}
}

/* Only responses can bring one agent several classes and versions. */
static void classes_kept_apart(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca, .rmpp = 1);
	u64 tid = client_tid(client, 1);
	struct message *messages[] = {
		message_new(hca, SA_CLASS, GET_RESP, tid, 300),
		message_new(hca, IB_MGMT_CLASS_BIS, GET_RESP, tid, 301),
		message_new(hca, SA_CLASS, GET_RESP, tid, 302),
	};
	unsigned int n;

	messages[2]->mad->hdr.class_version = 2;
	for (n = 0; n < ARRAY_SIZE(messages); n++) {
		POST(client, .class = messages[n]->mad->hdr.mgmt_class, .tid = tid,
		     .timeout_ms = NEVER_MS);
		next_packet(hca);
		send_and_expect_ack(messages[n], 1, 1);
	}
	for (n = 0; n < ARRAY_SIZE(messages); n++) {
		send_and_expect_ack(messages[n], 2, 2);
		expect_message(next_received(client), messages[n]);
	}
}

static void window_edges(void)
{
	struct hca *hca = HCA();
	struct message *message = sa_request(hca, 1, 100000);
	u32 window, number;

	rmpp_server(hca, SA_CLASS);
	window = send_and_expect_ack(message, 1, 1);
	REQUIRE(window > 1 && window < message->segments);
	EXPECT_EQ(send_and_expect_ack(message, 1, 1), window);

	/* Had this been kept, the next ACK would cover it. */
	message_send_segment(message, window + 1);
	for (number = 2; number < window; number++)
		message_send_segment(message, number);
	EXPECT(send_and_expect_ack(message, window, window) > window);
	send_and_expect_ack(message, 2, window);
}

static void gap_is_not_acknowledged(void)
{
	struct hca *hca = HCA();
	struct client *server = rmpp_server(hca, SA_CLASS);
	struct message *message = sa_request(hca, 1, 4);
	u32 number;

	REQUIRE(send_and_expect_ack(message, 1, 1) >= 4);
	message_send_segment(message, 4);
	message_send_segment(message, 3);
	send_and_expect_ack(message, 1, 1);
	EXPECT(inbox_stays_empty(server));

	for (number = 2; number <= 4; number++)
		message_send_segment(message, number);
	next_rmpp(hca, RMPP_ACK, 4);
	expect_message(next_received(server), message);
}

static void unsolicited_response(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca, .rmpp = 1);
	struct message *message = message_new(hca, SA_CLASS, GET_RESP, client_tid(client, 1), 300);
	struct send *request;

	message_send_segment(message, 1);
	hca_await_refill(hca);
	EXPECT(wire_is_quiet(hca));

	/* Segment 1 left nothing behind for segment 2 to finish. */
	request = POST(client, .class = SA_CLASS, .tid = tid_of(message->mad),
		       .timeout_ms = NEVER_MS);
	next_packet(hca);
	message_send_segment(message, 2);
	EXPECT(send_stays_pending(request));
	message_send(message);
	expect_answered(request);
}

static void bad_data(void)
{
	static const struct {
		struct ib_rmpp_hdr header;
		u32 number;
		u8 abort_status;
	} rows[] = {
		{ { 0, RMPP_DATA, RMPP_ACTIVE | RMPP_FIRST }, 1, 125 },
		{ { 1, 9, RMPP_ACTIVE | RMPP_FIRST }, 1, 121 },
		{ { 1, RMPP_DATA, RMPP_ACTIVE }, 1, 120 },
		{ { 1, RMPP_DATA, RMPP_ACTIVE | RMPP_FIRST }, 2, 120 },
		{ { 1, RMPP_DATA, RMPP_ACTIVE | RMPP_FIRST }, 0, 120 },
		{ { 1, RMPP_DATA, RMPP_ACTIVE | RMPP_FIRST, 1 }, 1, 124 },
	}, *row;
	struct hca *hca = HCA();
	struct client *server = rmpp_server(hca, SA_CLASS);
	union mad *mad = mad_new(SA_CLASS, GET, 1);

	for_each_row(row, rows) {
		mad->rmpp.rmpp_hdr = row->header;
		mad->rmpp.rmpp_hdr.seg_num = cpu_to_be32(row->number);
		inject_mad(hca, mad);
		expect_abort(hca, row->abort_status);
	}

	/* Without the Active flag, the rest of the header means nothing. */
	mad->rmpp.rmpp_hdr.rmpp_rtime_flags = RMPP_FIRST;
	inject_mad(hca, mad);
	EXPECT_EQ(next_received(server)->wc->mad_len, MAD_SIZE);
	EXPECT(wire_is_quiet(hca));
	EXPECT_EQ(atomic_read(&server->nr_received), 1);
}

static void expect_raw_segments(struct client *client, struct message *message,
				struct send *request)
{
	u32 number;

	for (number = 1; number <= message->segments; number++) {
		struct received *received;

		message_send_segment(message, number);
		received = next_received(client);
		EXPECT_EQ(received->wc->mad_len, MAD_SIZE);
		EXPECT(!memcmp(received->mad, message->mad, MAD_SIZE));
		EXPECT(received->request == (number == 1 ? request : NULL));
	}
}

static void raw_segments(void)
{
	static const struct client_spec specs[] = {
		{ .class = SA_CLASS, .methods = BIT(GET), .rmpp = 1, .flags = IB_MAD_USER_RMPP },
		{ .class = SA_CLASS, .methods = BIT(GET) },
	}, *spec;
	struct hca *hca = HCA();

	for_each_row(spec, specs) {
		struct client *client = client_new(hca, spec);
		struct send *request = POST(client, .timeout_ms = NEVER_MS);

		next_packet(hca);
		expect_raw_segments(client, sa_request(hca, 1, 3), NULL);
		expect_raw_segments(client, message_new(hca, SA_CLASS, GET_RESP, request->tid, 500),
				    request);
		EXPECT_EQ(send_status(request), IB_WC_SUCCESS);

		inject_mad(hca, mad_new(SA_CLASS, GET_RESP, request->tid));
		EXPECT(inbox_stays_empty(client));
		EXPECT_EQ(madsim_peer_get_counts(hca->peer).held, 0);
		client_unregister(client);
	}
}

/* The SA client would lose these buffers, which the run's leak scan would find. */
static void strays_for_sa(void)
{
	struct hca *hca = HCA();
	struct path_query *path = path_query_start(hca, NEVER_MS);
	const struct madsim_packet *query = next_packet(hca);
	struct message *stray = message_new(hca, SA_CLASS, GET_RESP, tid_of(mad_of(query)) + 1,
					    999);
	u32 number;

	for (number = 1; number <= stray->segments; number++)
		message_send_segment(stray, number);
	answer(hca, query);
	EXPECT_EQ(path_query_status(path), 0);
}

static void raw_sends(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca, .class = SA_CLASS, .rmpp = 1,
				       .flags = IB_MAD_USER_RMPP);
	struct message *model = sa_request(hca, client_tid(client, 1), 3);
	u32 number;

	for (number = 1; number <= model->segments; number++) {
		struct send *send = BUILD(client);

		message_build_segment(model, number);
		memcpy(send->mad, model->mad, MAD_SIZE);
		EXPECT_EQ(send_status(send_post(send)), IB_WC_SUCCESS);
		EXPECT(!memcmp(next_packet(hca)->data, model->mad, MAD_SIZE));
	}
}

static void both_ends_under_faults(void)
{
	struct hca *near = HCA(), *far = HCA();
	struct client *server = rmpp_server(far, SA_CLASS);
	struct send *send = BUILD(CLIENT(near, .rmpp = 1), .class = SA_CLASS, .rmpp = true,
				  .data_len = 20000, .dlid = OUR_LID, .retries = 3);

	REQUIRE(!madsim_peer_cable(near->peer, 1, far->peer, 1));
	RULE(near, .action = MADSIM_REORDER, .skip = 2, .count = 1);
	RULE(near, .action = MADSIM_DUPLICATE, .skip = 4, .count = 1);
	RULE(near, .action = MADSIM_DROP, .skip = 20, .count = 1);
	EXPECT_EQ(send_status(send_post(send)), IB_WC_SUCCESS);
	expect_message(next_received(server), message_new(far, SA_CLASS, GET, send->tid, 20000));
	EXPECT_EQ(madsim_peer_get_counts(near->peer).hits, 3);
}

const struct test rmpp_receive_tests[] = {
	TEST(reassembly, "C62 C118 C120 C121", "messages of many sizes arrive whole and trimmed"),
	TEST(first_completion, "C118 C120",
	     "delivery is once, with the first segment's completion"),
	TEST(impossible_lengths, "C121", "a last PayloadLength out of range means no padding"),
	TEST(replies_echo_header, "C116", "ACK and ABORT mirror the header, unseen by the client"),
	TEST(transfers_kept_apart, "C117", "TID, method, QP and LID each tell transfers apart"),
	TEST(classes_kept_apart, "C117", "class and class version each tell transfers apart"),
	TEST(window_edges, "C118", "the window's end and repeats draw ACKs, and beyond it is lost"),
	TEST(gap_is_not_acknowledged, "C118", "an ACK covers only what has come without a gap"),
	TEST(unsolicited_response, "C123", "DATA for no request gets no ACK and leaves no state"),
	TEST(bad_data, "C126", "each kind of bad DATA draws its ABORT code"),
	TEST(raw_segments, "C129", "other agents get each segment raw, matched or not, unanswered"),
	TEST_IF(NEEDS_MADCORE | NEEDS_KMEMLEAK, strays_for_sa, "C130",
		"unmatched segments for the SA client are not leaked"),
	TEST(raw_sends, "C97 C129", "a user-RMPP agent's segments leave as it wrote them"),
	TEST(both_ends_under_faults, "C114 C118",
	     "a message crosses a cable that reorders, repeats and loses"),
	{}
};
