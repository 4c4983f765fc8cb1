// SPDX-License-Identifier: GPL-2.0-only
/* Replies that the stock layer delivers, and that look like something for us to act on. */
#include "parity.h"

#define BUSY		IB_MGMT_MAD_STATUS_BUSY
#define REDIRECT	IB_MGMT_MAD_STATUS_REDIRECT_REQD
#define CLASS_PORT_INFO	1

static void expect_delivered(struct send *request, const union mad *reply)
{
	struct received *received = next_received(request->client);

	EXPECT(received->request == request && !memcmp(received->mad, reply, MAD_SIZE));
	EXPECT_EQ(send_status(request), IB_WC_SUCCESS);
	EXPECT(wire_is_quiet(request->client->hca));
}

static const struct odd_reply {
	u16 status;
	u16 attribute;
	u16 lid, pkey;
	u32 qpn;
} odd_replies[] = {
	/* A vendor's own status, with data that spells a good target. */
	{ 0x0002, TEST_ATTRIBUTE, OTHER_LID, 0xffff, 1 },
	{ 0x0003, TEST_ATTRIBUTE, OTHER_LID, 0xffff, 1 },
	{ 0xffff, TEST_ATTRIBUTE, OTHER_LID, 0xffff, 1 },
	{ 0x0003, CLASS_PORT_INFO, OTHER_LID, 0xffff, 1 },
	{ 0x0101, TEST_ATTRIBUTE },
	/* Redirects that cannot be followed. */
	{ REDIRECT, CLASS_PORT_INFO, OTHER_LID, 0, 1 },
	{ REDIRECT, CLASS_PORT_INFO, OTHER_LID, 0x8007, 1 },
	{ REDIRECT, CLASS_PORT_INFO, OTHER_LID, 0xffff, 0 },
	{ REDIRECT, CLASS_PORT_INFO, 0, 0xffff, 1 },
};

static union mad *reply_like(const struct madsim_packet *request, const struct odd_reply *odd)
{
	const struct ib_class_port_info info = {
		.redirect_lid = cpu_to_be16(odd->lid),
		.redirect_pkey = cpu_to_be16(odd->pkey),
		.redirect_qp = cpu_to_be32(odd->qpn),
		.redirect_qkey = cpu_to_be32(IB_QP1_QKEY),
	};
	union mad *mad = mad_answer(request);

	mad->hdr.status = cpu_to_be16(odd->status);
	mad->hdr.attr_id = cpu_to_be16(odd->attribute);
	memcpy(mad->bytes + IB_MGMT_MAD_HDR, &info, sizeof(info));
	return mad;
}

static void odd_replies_are_delivered(void)
{
	const struct madsim_packet *packet;
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca);
	const struct odd_reply *odd;
	struct send *request;
	union mad *reply;

	for_each_row(odd, odd_replies) {
		request = POST(client, .timeout_ms = NEVER_MS);
		packet = next_packet(hca);
		reply = reply_like(packet, odd);
		inject_reply(hca, packet, reply);
		expect_delivered(request, reply);
	}
}

static void silence_after_a_reply(void)
{
	static const struct odd_reply replies[] = {
		{ REDIRECT, CLASS_PORT_INFO, OTHER_LID, 0xffff, 1 }, { BUSY, TEST_ATTRIBUTE },
	};
	const struct madsim_packet *packet;
	const struct odd_reply *odd;
	struct client *client;
	struct send *request;

	for_each_row(odd, replies) {
		client = CLIENT(HCA());
		request = POST(client, .timeout_ms = 3000);
		packet = next_packet(client->hca);
		inject_reply(client->hca, packet, reply_like(packet, odd));
		EXPECT_EQ(be16_to_cpu(next_received(client)->mad->hdr.status), odd->status);
		EXPECT_EQ(send_status(request), IB_WC_SUCCESS);
	}
}

static void busy_for_an_rmpp_request(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca, .rmpp = 1);
	struct send *request = POST(client, .class = SA_CLASS, .method = SET, .rmpp = true,
				    .data_len = 8, .timeout_ms = NEVER_MS);
	const struct madsim_packet *segment = next_rmpp(hca, RMPP_DATA, 1);
	union mad *busy = mad_answer(segment);

	acknowledge(hca, segment, 1, 1);
	next_rmpp(hca, RMPP_ACK, 0);
	busy->hdr.status = cpu_to_be16(BUSY);
	inject_reply(hca, segment, busy);
	expect_delivered(request, busy);
}

static void requests_with_one_tid(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca);
	u64 tid = client_tid(client, 7);
	unsigned int i;

	for (i = 0; i < 3; i++) {
		POST(client, .tid = tid, .dlid = OTHER_LID + i, .timeout_ms = NEVER_MS);
		next_packet(hca);
	}
	for (i = 1; i <= 3; i++) {
		inject_mad(hca, mad_new(PLAIN_CLASS, GET_RESP, tid));
		AWAIT(atomic_read(&client->nr_done) == i);
	}
}

static void short_response(void)
{
	struct hca *hca = HCA();
	struct send *request = POST(CLIENT(hca), .timeout_ms = NEVER_MS);
	const struct madsim_packet *sent = next_packet(hca);
	struct madsim_packet packet = madsim_reply_packet(sent, mad_answer(sent), MAD_SIZE / 2);

	inject(hca, &packet);
	EXPECT_EQ(send_status(request), IB_WC_SUCCESS);
}

/* For the trace events. */
static void directed_route_round_trip(void)
{
	struct hca *hca = HCA();
	struct send *request = BUILD(CLIENT(hca, .qp0 = true), .class = DR_CLASS,
				     .timeout_ms = NEVER_MS);
	const struct madsim_packet *packet;
	union mad *reply;

	request->mad->smp.dr_slid = IB_LID_PERMISSIVE;
	request->mad->smp.dr_dlid = IB_LID_PERMISSIVE;
	request->mad->smp.hop_cnt = 1;
	request->mad->smp.initial_path[1] = 1;
	send_post(request);
	packet = next_packet(hca);
	reply = mad_new(DR_CLASS, GET_RESP, 0);
	reply->smp = mad_of(packet)->smp;
	reply->smp.method = GET_RESP;
	reply->smp.status = IB_SMP_DIRECTION;
	inject_reply(hca, packet, reply);
	EXPECT_EQ(send_status(request), IB_WC_SUCCESS);
}

const struct test reply_tests[] = {
	TEST(odd_replies_are_delivered, "status",
	     "what cannot be followed is delivered as it came"),
	TEST(silence_after_a_reply, "status", "a redirect or a BUSY never turns into a timeout"),
	TEST(busy_for_an_rmpp_request, "status", "BUSY for an RMPP request is delivered at once"),
	TEST(requests_with_one_tid, "match",
	     "requests with one TID are all answered from elsewhere"),
	TEST(short_response, "match", "a response of under 256 bytes ends its request"),
	TEST(directed_route_round_trip, "match", "a directed-route SMP is answered"),
	{}
};
