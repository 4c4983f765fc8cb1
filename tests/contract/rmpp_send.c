// SPDX-License-Identifier: GPL-2.0-only
/* RMPP, with the layer as the sender. */

#include "contract.h"

#define ACK_WAIT_MS	2000
#define SEGMENTS(n)	((n) * IB_MGMT_SA_DATA)

/* It owns Get, since the ACKs of a GetResp look like one. */
static struct client *sa_agent(struct hca *hca)
{
	return CLIENT(hca, .class = SA_CLASS, .methods = BIT(GET), .rmpp = 1);
}

static const struct madsim_packet *next_segment(struct hca *hca, u32 number)
{
	return next_rmpp(hca, RMPP_DATA, number);
}

static void expect_segment(const struct madsim_packet *packet, struct message *model, u32 number)
{
	union mad *expected = model->mad;
	u8 *time_and_flags = &expected->rmpp.rmpp_hdr.rmpp_rtime_flags;

	message_build_segment(model, number);
	/* The response time is the sender's choice. */
	*time_and_flags |= mad_of(packet)->rmpp.rmpp_hdr.rmpp_rtime_flags & 0xf8;
	EXPECT_EQ(length_or_window(packet), be32_to_cpu(expected->rmpp.rmpp_hdr.paylen_newwin));
	EXPECT(packet->len == MAD_SIZE && !memcmp(packet->data, expected, MAD_SIZE));
}

static void segments_on_wire(void)
{
	static const struct {
		u8 class;
		u32 data_len;
		u32 first_length;
	} rows[] = {
		{ SA_CLASS, 0, 20 },
		{ SA_CLASS, 50, 70 },
		{ SA_CLASS, 200, 220 },
		{ SA_CLASS, 201, 241 },
		{ SA_CLASS, 800, 880 },
		{ IB_MGMT_CLASS_DEVICE_MGMT, 500, 584 },
		{ VENDOR_CLASS, 40000, 40744 },
	}, *row;
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca, .rmpp = 1);

	for_each_row(row, rows) {
		struct send *send = BUILD(client, .class = row->class, .rmpp = true,
					  .data_len = row->data_len);
		struct message *model = message_new(hca, row->class, GET, send->tid, row->data_len);
		const struct madsim_packet *packet;
		u32 number;

		send->mad->bytes[IB_MGMT_RMPP_HDR] = 0x36;
		model->mad->bytes[IB_MGMT_RMPP_HDR] = 0x36;
		send_post(send);
		for (number = 1; number <= model->segments; number++) {
			packet = next_segment(hca, number);
			expect_segment(packet, model, number);
			if (number == 1)
				EXPECT_EQ(length_or_window(packet), row->first_length);
			if (number == 1 || number == model->segments)
				acknowledge(hca, packet, number, model->segments);
		}
		EXPECT_EQ(send_status(send), IB_WC_SUCCESS);
	}
}

/* As vnic replies: a plain buffer that carries a copy of an active RMPP header. */
static void header_disagrees(void)
{
	struct hca *hca = HCA();
	struct send *send = BUILD(sa_agent(hca), .method = GET_RESP, .keep = true);
	const struct madsim_packet *packet;

	send->mad->rmpp.rmpp_hdr = (struct ib_rmpp_hdr) {
		.rmpp_version = IB_MGMT_RMPP_VERSION,
		.rmpp_type = RMPP_DATA,
		.rmpp_rtime_flags = RMPP_ACTIVE | RMPP_FIRST | RMPP_LAST,
		.seg_num = cpu_to_be32(1),
		.paylen_newwin = cpu_to_be32(IB_MGMT_RMPP_DATA),
	};
	send->mad->bytes[MAD_SIZE - 1] = 0x5a;
	send_post(send);
	packet = next_segment(hca, 1);
	EXPECT_EQ(length_or_window(packet), IB_MGMT_RMPP_DATA);
	EXPECT_EQ(mad_of(packet)->bytes[MAD_SIZE - 1], 0x5a);
	EXPECT_EQ(send_status(send), IB_WC_SUCCESS);
	EXPECT(wire_is_quiet(hca));
}

static void windows(void)
{
	struct hca *hca = HCA();
	struct client *client = sa_agent(hca);
	struct send *send = POST(client, .method = GET_RESP, .rmpp = true, .data_len = SEGMENTS(5));
	const struct madsim_packet *first = next_segment(hca, 1);

	EXPECT(wire_is_quiet(hca));
	acknowledge(hca, first, 1, 3);
	next_segment(hca, 2);
	next_segment(hca, 3);
	EXPECT(wire_is_quiet(hca));

	acknowledge(hca, first, 2, 3);
	acknowledge(hca, first, 1, 5);
	EXPECT(wire_is_quiet(hca));
	acknowledge(hca, first, 3, 100);
	next_segment(hca, 4);
	next_segment(hca, 5);
	EXPECT(send_stays_pending(send));

	acknowledge(hca, first, 5, 100);
	EXPECT_EQ(send_status(send), IB_WC_SUCCESS);
	EXPECT(wire_is_quiet(hca));
	EXPECT_EQ(atomic_read(&client->nr_received), 0);
}

static void resumes_after_last_ack(void)
{
	struct hca *hca = HCA();
	struct send *send = POST(sa_agent(hca), .rmpp = true, .data_len = SEGMENTS(3), .retries = 1,
				 .timeout_ms = NEVER_MS);
	const struct madsim_packet *first = next_segment(hca, 1);

	/* This uses the only retry, and the ACK gives it back. */
	EXPECT(lasted(packet_time(first), packet_time(next_segment(hca, 1)), ACK_WAIT_MS));
	acknowledge(hca, first, 1, 3);
	next_segment(hca, 2);
	next_segment(hca, 3);

	acknowledge(hca, first, 2, 2);
	next_segment(hca, 2);
	EXPECT(!send_is_done(send));
}

static void gives_up(void)
{
	struct hca *hca = HCA();
	/* Not to the SA, whose queries end with their total time, retries left or not. */
	struct send *send = POST(sa_agent(hca), .class = IB_MGMT_CLASS_DEVICE_MGMT, .rmpp = true,
				 .data_len = SEGMENTS(2), .timeout_ms = SHORT_MS, .retries = 12);
	const struct madsim_packet *last = next_segment(hca, 1);
	unsigned int n;

	/* Waits of two seconds would outlast our patience. */
	EXPECT_EQ(send_status(send), IB_WC_RESP_TIMEOUT_ERR);
	for (n = 0; n < 12; n++) {
		const struct madsim_packet *again = next_segment(hca, 1);

		EXPECT(lasted(packet_time(last), packet_time(again), SHORT_MS));
		EXPECT_EQ(tid_of(mad_of(again)), send->tid);
		last = again;
	}
}

static void loss_after_new_window(void)
{
	struct hca *hca = HCA();
	const struct madsim_packet *packet;
	unsigned int seen = 0;

	POST(sa_agent(hca), .rmpp = true, .data_len = SEGMENTS(2), .timeout_ms = 200,
	     .retries = 100);
	packet = next_segment(hca, 1);
	test_settle();
	acknowledge(hca, packet, 1, 2);
	while (seen < 2) {
		packet = next_packet(hca);
		REQUIRE(mad_of(packet)->rmpp.rmpp_hdr.rmpp_type == RMPP_DATA);
		seen += segment_number(packet) == 2;
	}
}

static void expect_turnaround(struct hca *hca, u64 tid)
{
	const struct madsim_packet *ack = next_rmpp(hca, RMPP_ACK, 0);

	EXPECT_EQ(length_or_window(ack), 1);
	EXPECT_EQ(mad_of(ack)->hdr.method, GET);
	EXPECT_EQ(tid_of(mad_of(ack)), tid);
}

static void double_sided_request(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca, .rmpp = 1);
	struct send *request = POST(client, .class = SA_CLASS, .rmpp = true, .data_len = 8,
				    .timeout_ms = NEVER_MS);
	struct message *response = message_new(hca, SA_CLASS, GET_RESP, request->tid, 700);
	const struct madsim_packet *data = next_segment(hca, 1);
	struct received *received;
	unsigned int n;

	for (n = 0; n < 2; n++) {
		acknowledge(hca, data, 1, 1);
		expect_turnaround(hca, request->tid);
	}
	EXPECT(send_stays_pending(request));

	message_send(response);
	received = next_received(client);
	expect_message(received, response);
	EXPECT(received->request == request);
	EXPECT_EQ(send_status(request), IB_WC_SUCCESS);
	EXPECT_EQ(atomic_read(&client->nr_done), 1);
}

static void double_sided_response(void)
{
	struct hca *hca = HCA();
	struct client *server = sa_agent(hca);
	struct message *request = message_new(hca, SA_CLASS, GET, 77, 300);
	struct send_spec spec = { .method = GET_RESP, .tid = 77, .rmpp = true, .data_len = 999 };
	u32 number;

	message_send(request);
	next_received(server);
	request->mad->rmpp.rmpp_hdr = (struct ib_rmpp_hdr) {
		.rmpp_version = IB_MGMT_RMPP_VERSION,
		.rmpp_type = RMPP_ACK,
		.rmpp_rtime_flags = RMPP_ACTIVE,
		.paylen_newwin = cpu_to_be32(3),
	};
	inject_mad(hca, request->mad);
	/* An ordinary MAD behind the ACK shows that it has been taken in. */
	inject_mad(hca, mad_new(SA_CLASS, GET, 78));
	EXPECT_EQ(tid_of(next_received(server)->mad), 78);

	send_post(send_new(server, &spec));
	for (number = 1; number <= 3; number++)
		next_segment(hca, number);
	spec.dlid = OTHER_LID;
	send_post(send_new(server, &spec));
	EXPECT_EQ(next_segment(hca, 1)->dlid, OTHER_LID);
	EXPECT(wire_is_quiet(hca));
}

static bool acknowledge_data(void *context, const struct madsim_packet *packet)
{
	struct madsim_packet ack;
	struct hca *hca = context;

	if (mad_of(packet)->rmpp.rmpp_hdr.rmpp_type != RMPP_DATA)
		return false;
	ack = madsim_reply_packet(packet, rmpp_reply(packet, RMPP_ACK, 1, 1), MAD_SIZE);
	return EXPECT(!madsim_receive(hca->dev, &ack));
}

static void late_response(void)
{
	const unsigned int timeout_ms = 1000;
	struct hca *hca = HCA();
	struct send *request = BUILD(sa_agent(hca), .rmpp = true, .timeout_ms = timeout_ms,
				     .retries = 3);
	unsigned long start = jiffies;

	RULE(hca, .action = MADSIM_DROP, .match = acknowledge_data, .context = hca);
	EXPECT_EQ(send_status(send_post(request)), IB_WC_RESP_TIMEOUT_ERR);
	EXPECT(lasted(start, request->done_time, timeout_ms));
	EXPECT_EQ(madsim_peer_get_counts(hca->peer).hits, 1);
}

static void response_without_acks(void)
{
	struct hca *hca = HCA();
	struct send *request = POST(sa_agent(hca), .rmpp = true, .data_len = SEGMENTS(3),
				    .timeout_ms = NEVER_MS);

	answer(hca, next_segment(hca, 1));
	expect_answered(request);
}

static void check_ack_addresses(struct hca *hca, const struct send_spec specs[2])
{
	struct client *server = sa_agent(hca);
	const struct madsim_packet *packets[2];
	struct send *sends[2];
	unsigned int n;

	for (n = 0; n < 2; n++) {
		sends[n] = send_post(send_new(server, &specs[n]));
		packets[n] = next_segment(hca, 1);
	}
	acknowledge(hca, packets[1], 1, 1);
	EXPECT_EQ(send_status(sends[1]), IB_WC_SUCCESS);
	acknowledge(hca, packets[1], 1, 1);
	EXPECT(send_stays_pending(sends[0]));
	acknowledge(hca, packets[0], 1, 1);
	EXPECT_EQ(send_status(sends[0]), IB_WC_SUCCESS);
	client_unregister(server);
}

static void acks_by_address(void)
{
	const union ib_gid gids[] = { make_gid(1), make_gid(2) };
	const struct send_spec by_lid[] = {
		{ .method = GET_RESP, .tid = 5, .rmpp = true, .dlid = PEER_LID },
		{ .method = GET_RESP, .tid = 5, .rmpp = true, .dlid = OTHER_LID },
	};
	const struct send_spec by_gid[] = {
		{ .method = GET_RESP, .tid = 6, .rmpp = true, .dgid = &gids[0] },
		{ .method = GET_RESP, .tid = 6, .rmpp = true, .dgid = &gids[1] },
	};
	struct hca *hca = HCA();

	check_ack_addresses(hca, by_lid);
	check_ack_addresses(hca, by_gid);
}

/* What the peer says after segment 1 of 3, once it has opened the window to 2. */
static const struct fault {
	u8 version;
	u8 type;
	u8 status;
	u32 number;
	u32 window;
	u8 abort_status;	/* 0: the layer does not answer */
} faults[] = {
	{ 1, RMPP_STOP, 1 },
	{ 1, RMPP_ABORT, 118 },
	{ 1, RMPP_ABORT, 127 },
	{ 2, RMPP_ACK, 0, 1, 2, 125 },
	{ 1, 0, 0, 1, 2, 121 },
	{ 1, 5, 0, 1, 2, 121 },
	{ 1, RMPP_ACK, 0, 2, 1, 122 },
	{ 1, RMPP_ACK, 0, 3, 3, 123 },
	{ 1, RMPP_ACK, 0, 4, 9, 123 },
	{ 1, RMPP_ACK, 1, 1, 2, 124 },
	{ 1, RMPP_STOP, 0, 0, 0, 124 },
	{ 1, RMPP_ABORT, 117, 0, 0, 124 },
	{ 1, RMPP_ABORT, 128, 0, 0, 124 },
};

static void check_fault(struct client *client, u8 method, const struct fault *fault)
{
	struct send *send = POST(client, .method = method, .rmpp = true, .data_len = SEGMENTS(3));
	struct hca *hca = client->hca;
	const struct madsim_packet *first = next_segment(hca, 1);
	union mad *mad = rmpp_reply(first, fault->type, fault->number, fault->window);

	acknowledge(hca, first, 1, 2);
	next_segment(hca, 2);
	mad->rmpp.rmpp_hdr.rmpp_version = fault->version;
	mad->rmpp.rmpp_hdr.rmpp_status = fault->status;
	inject_reply(hca, first, mad);
	if (fault->abort_status)
		expect_abort(hca, fault->abort_status);
	EXPECT_EQ(send_status(send), IB_WC_REM_ABORT_ERR);
}

static void faults_end_send(void)
{
	struct hca *hca = HCA();
	struct client *client = sa_agent(hca);
	const struct fault *fault;

	for_each_row(fault, faults) {
		check_fault(client, GET, fault);
		check_fault(client, GET_RESP, fault);
	}
	EXPECT(wire_is_quiet(hca));
	EXPECT_EQ(atomic_read(&client->nr_received), 0);
}

static void faults_that_spare_send(void)
{
	struct hca *hca = HCA();
	struct send *request = POST(sa_agent(hca), .rmpp = true, .timeout_ms = NEVER_MS);
	const struct madsim_packet *data = next_segment(hca, 1);
	union mad *mad = rmpp_reply(data, RMPP_DATA, 1, 0);

	/* Segment 1 without the First flag. */
	inject_reply(hca, data, mad);
	expect_abort(hca, 120);

	acknowledge(hca, data, 1, 1);
	expect_turnaround(hca, request->tid);
	mad = rmpp_reply(data, RMPP_STOP, 0, 0);
	mad->rmpp.rmpp_hdr.rmpp_status = IB_MGMT_RMPP_STATUS_RESX;
	inject_reply(hca, data, mad);
	answer(hca, data);
	expect_answered(request);
}

const struct test rmpp_send_tests[] = {
	TEST(segments_on_wire, "C97 C111", "each segment has the header, flags, length and data"),
	MADCORE_TEST(header_disagrees, "C111",
		     "a plain buffer is sent as it is, whatever its flags"),
	TEST(windows, "C112 C113 C116",
	     "only a current ACK opens the window, and the last ends it"),
	TEST(resumes_after_last_ack, "C112 C114",
	     "after two seconds it resumes past the last good ACK, with its retries refilled"),
	TEST(gives_up, "C97 C114", "a short timeout is the ACK wait, and the retries run out"),
	MADCORE_TEST(loss_after_new_window, "C115", "a loss in a newly opened window is noticed"),
	TEST(double_sided_request, "C97 C113 C125", "each final ACK turns the transfer round"),
	TEST(double_sided_response, "C125", "a response starts with the window its requester gave"),
	TEST(late_response, "C113 C114", "an acknowledged request times out without a resend"),
	TEST(response_without_acks, "C113",
	     "a response ends a request that was never acknowledged"),
	TEST(acks_by_address, "C86 C116",
	     "ACKs of responses with one TID are told apart by source"),
	TEST(faults_end_send, "C126 C127",
	     "STOP, ABORT and bad ACKs end a send, with the right code"),
	TEST(faults_that_spare_send, "C126 C127",
	     "bad DATA, and a STOP too late, leave the send be"),
	{}
};
