// SPDX-License-Identifier: GPL-2.0-only
/* Which response belongs to which request, and what becomes of TIDs. */

#include "contract.h"

/* After @wrong has had its chance to match, @right does. */
static void expect_only_match(struct send *request, const struct madsim_packet *wrong,
			      const struct madsim_packet *right)
{
	struct hca *hca = request->client->hca;

	inject(hca, wrong);
	EXPECT(send_stays_pending(request));
	inject(hca, right);
	expect_answered(request);
}

static struct madsim_packet response_to_next(struct hca *hca)
{
	const struct madsim_packet *packet = next_packet(hca);

	return madsim_reply_packet(packet, mad_answer(packet), MAD_SIZE);
}

static void tid_and_class(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca);
	struct send *request = POST(client, .timeout_ms = NEVER_MS);
	union mad *right = mad_answer(next_packet(hca));

	inject_mad(hca, mad_new(PLAIN_CLASS, GET_RESP, request->tid ^ BIT(31)));
	inject_mad(hca, mad_new(PLAIN_CLASS + 1, GET_RESP, request->tid));
	EXPECT(send_stays_pending(request));

	right->hdr.attr_id = cpu_to_be16(TEST_ATTRIBUTE + 1);
	right->hdr.class_version = 7;
	right->hdr.method = 0xff;
	inject_mad(hca, right);
	inject_mad(hca, right);
	expect_answered(request);
	EXPECT(inbox_stays_empty(client));
}

static void nobody_waiting(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca);
	struct send *send;

	hca_send_mode(hca, 1, MADSIM_SEND_HOLD);
	send = POST(client);
	answer(hca, next_packet(hca));
	hca_await_refill(hca);
	hca_send_mode(hca, 1, MADSIM_SEND_RUN);
	EXPECT_EQ(send_status(send), IB_WC_SUCCESS);

	EXPECT_EQ(send_status(POST(client, .timeout_ms = 1)), IB_WC_RESP_TIMEOUT_ERR);
	answer(hca, next_packet(hca));
	EXPECT(inbox_stays_empty(client));
}

static void response_to_response(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca);
	struct send *send = POST(client, .method = GET_RESP, .timeout_ms = NEVER_MS);

	answer(hca, next_packet(hca));
	EXPECT(send_stays_pending(send));
	EXPECT(list_empty(&client->inbox));
}

static void path_bits(void)
{
	struct hca *hca = hca_create(&(struct madsim_config){ .full_query_ah = true }, true);
	struct madsim_packet right, wrong;
	struct send *request;

	hca_set_lmc(hca, 1, 2);
	/* The bit above the LMC does not count. */
	request = POST(CLIENT(hca_plug(hca)), .path_bits = 6, .timeout_ms = NEVER_MS);
	right = response_to_next(hca);
	EXPECT_EQ(right.dlid, OUR_LID + 2);
	wrong = right;
	wrong.dlid = OUR_LID + 1;
	expect_only_match(request, &wrong, &right);
}

static void unknown_path_bits(void)
{
	struct hca *hca = hca_create(&(struct madsim_config){}, true);
	struct madsim_packet response;
	struct send *request;

	hca_set_lmc(hca, 1, 2);
	request = POST(CLIENT(hca_plug(hca)), .path_bits = 2, .timeout_ms = NEVER_MS);
	response = response_to_next(hca);
	EXPECT_EQ(response.dlid, OUR_LID + 2);
	inject(hca, &response);
	expect_answered(request);
}

/* On port 2, since an AH that is queried claims to be of no port. */
static void global_routes(void)
{
	struct hca *hca = hca_create(&(struct madsim_config){ .nr_ports = 2 }, true);
	const union ib_gid ours = make_gid(8), theirs = make_gid(9);
	struct madsim_packet right, wrong;
	struct client *client;
	struct send *request;

	REQUIRE(!madsim_set_gid(hca->dev, 2, 3, &ours));
	client = CLIENT(hca_plug(hca), .port = 2);

	request = POST(client, .timeout_ms = NEVER_MS, .path_bits = 5);
	right = response_to_next(hca);
	wrong = right;
	wrong.has_grh = true;
	expect_only_match(request, &wrong, &right);

	request = POST(client, .timeout_ms = NEVER_MS, .dgid = &theirs, .sgid_index = 3);
	right = response_to_next(hca);
	wrong = right;
	wrong.has_grh = false;
	inject(hca, &wrong);
	wrong.has_grh = true;
	wrong.grh.dgid = make_gid(10);
	expect_only_match(request, &wrong, &right);
}

static void directed_route_is_exempt(void)
{
	struct hca *hca = HCA();
	struct send *request = BUILD(CLIENT(hca, .qp0 = true), .class = DR_CLASS,
				     .timeout_ms = NEVER_MS);
	union mad *mad = mad_new(DR_CLASS, GET_RESP, request->tid);
	struct madsim_packet packet = packet_for(mad);

	request->mad->smp.hop_cnt = 1;
	request->mad->smp.initial_path[1] = 1;
	send_post(request);
	mad->smp.status = IB_SMP_DIRECTION;
	mad->smp.hop_cnt = 1;
	mad->smp.hop_ptr = 1;
	packet.has_grh = true;
	inject(hca, &packet);
	expect_answered(request);
}

static void tids_untouched(void)
{
	static const u64 tids[] = { 1, 0xffffffff, 0x00abcdef00000001, U64_MAX };
	static const u8 methods[] = { GET, GET_RESP, IB_MGMT_METHOD_TRAP_REPRESS };
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca);
	const u64 *tid;
	unsigned int n;

	for_each_row(tid, tids) {
		for (n = 0; n < ARRAY_SIZE(methods); n++) {
			struct send *send = POST(client, .tid = *tid, .method = methods[n],
						 .timeout_ms = methods[n] == GET, .keep = true);

			EXPECT_EQ(tid_of(mad_of(next_packet(hca))), *tid);
			send_status(send);
			EXPECT_EQ(tid_of(send->mad), *tid);
		}
	}
}

static void tid_round_trip(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca);
	u64 tid = client_tid(client, 0xfedcba98);
	const struct madsim_packet *packet;

	POST(client, .tid = tid, .timeout_ms = NEVER_MS);
	packet = next_packet(hca);
	EXPECT_EQ(tid_of(mad_of(packet)), tid);
	EXPECT_EQ(tid >> 56, 0);
	answer(hca, packet);
	EXPECT_EQ(tid_of(next_received(client)->mad), tid);
}

static void sa_query(void)
{
	struct hca *hca = HCA();
	struct path_query *first = path_query_start(hca, NEVER_MS);
	struct path_query *second = path_query_start(hca, NEVER_MS);
	const struct madsim_packet *packet = next_packet(hca);

	EXPECT_EQ(tid_of(mad_of(packet)) >> 56, 0);
	answer(hca, next_packet(hca));
	EXPECT_EQ(path_query_status(second), 0);
	EXPECT(!atomic_read(&first->nr_callbacks));
	answer(hca, packet);
	EXPECT_EQ(path_query_status(first), 0);
}

static void duplicate_tids(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca);
	struct send *first = POST(client, .timeout_ms = NEVER_MS);
	struct send *second = POST(client, .tid = first->tid, .timeout_ms = NEVER_MS);

	answer(hca, next_packet(hca));
	AWAIT(atomic_read(&client->nr_done));
	test_settle();
	EXPECT_EQ(atomic_read(&client->nr_done), 1);

	answer(hca, next_packet(hca));
	EXPECT_EQ(send_status(first), IB_WC_SUCCESS);
	EXPECT_EQ(send_status(second), IB_WC_SUCCESS);
	EXPECT(first->answers_before_done == 1 && second->answers_before_done == 1);
}

static void responder_preferred(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca);
	const struct madsim_packet *packets[3];
	struct send *requests[3];
	unsigned int n;

	for (n = 0; n < ARRAY_SIZE(requests); n++) {
		requests[n] = POST(client, .tid = client_tid(client, 1), .dlid = PEER_LID + n,
				   .timeout_ms = NEVER_MS);
		packets[n] = next_packet(hca);
	}
	/* Neither the oldest nor the newest. */
	answer(hca, packets[1]);
	expect_answered(requests[1]);
	answer(hca, packets[2]);
	expect_answered(requests[2]);
	EXPECT(!send_is_done(requests[0]));
}

static void cm_exchange(void)
{
	struct hca *hca = HCA();
	struct client *cm = CLIENT(hca, .class = CM_CLASS, .methods = BIT(IB_MGMT_METHOD_SEND));
	const u64 tids[] = { client_tid(cm, 1), 0xfeed00000001 };
	const u64 *tid;

	for_each_row(tid, tids) {
		const struct send_spec spec = {
			.method = IB_MGMT_METHOD_SEND,
			.tid = *tid,
			.timeout_ms = NEVER_MS,
			.keep = true,
		};
		struct send *one = send_post(send_new(cm, &spec));
		struct send *two = send_post(send_new(cm, &spec));

		EXPECT_EQ(tid_of(mad_of(next_packet(hca))), *tid);
		EXPECT_EQ(tid_of(mad_of(next_packet(hca))), *tid);
		inject_mad(hca, mad_new(CM_CLASS, IB_MGMT_METHOD_SEND, *tid));
		EXPECT(!next_received(cm)->request);

		ib_cancel_mad(two->buf);
		EXPECT_EQ(send_status(two), IB_WC_WR_FLUSH_ERR);
		EXPECT(send_stays_pending(one));
	}
}

static void driver_traps(void)
{
	struct hca *hca = HCA();
	struct client *driver = CLIENT(hca, .qp0 = true, .deaf = true);
	const u64 tid = 0xabcd000000000007;
	unsigned int n;

	for (n = 0; n < 2; n++) {
		EXPECT_EQ(send_status(POST(driver, .method = IB_MGMT_METHOD_TRAP, .tid = tid)),
			  IB_WC_SUCCESS);
		EXPECT_EQ(tid_of(mad_of(next_packet(hca))), tid);
	}
	inject_mad(hca, mad_new(LID_CLASS, IB_MGMT_METHOD_TRAP_REPRESS, tid));
	AWAIT(atomic_read_acquire(&hca->nr_calls));
	EXPECT_EQ(tid_of(&hca->last_call->in), tid);
}

const struct test matching_tests[] = {
	TEST(tid_and_class, "C83", "TID and class alone match a response, and only once"),
	TEST(nobody_waiting, "C83", "a response to a send that is not waiting is dropped"),
	TEST(response_to_response, "C84", "a response does not answer a response"),
	SCRIPTED_TEST(path_bits, "C84",
		      "a response must come to the path bits that the request left from"),
	MADCORE_TEST(unknown_path_bits, "C84 C158",
		     "it is matched though the driver does not tell the path bits"),
	TEST(global_routes, "C84 C158", "GRHs must be on both or neither, and name our source GID"),
	TEST(directed_route_is_exempt, "C84", "the addresses of a directed route are not compared"),
	TEST(tids_untouched, "C89 C91", "any TID is the same on the wire and afterwards"),
	TEST(tid_round_trip, "C91 C95", "a client's TID comes back whole, its top byte 0"),
	TEST(sa_query, "C90 C95", "the SA client gets each answer for the right query"),
	TEST(duplicate_tids, "C92", "two requests may share a TID, and take a response each"),
	MADCORE_TEST(responder_preferred, "C92",
		     "of requests with one TID, the responder's matches"),
	TEST(cm_exchange, "C93 C94", "CM messages keep any TID, and never match each other"),
	TEST(driver_traps, "C96", "a trap keeps the driver's TID, and its repress gets back there"),
	{}
};
