// SPDX-License-Identifier: GPL-2.0-only
/* The way of an arriving MAD: validation, process_mad, its owner, the automatic reply. */

#include "contract.h"

#define UNSUPPORTED	IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB

static void validation(void)
{
	static const struct {
		u8 base_version;
		u8 class;
		u8 method;
		u16 attribute;
		u32 qpn;
		bool valid;
	} rows[] = {
		{ 1, PLAIN_CLASS, GET, 0x10, 1, true },
		{ 0, PLAIN_CLASS, GET, 0x10, 1, false },
		{ 2, PLAIN_CLASS, GET, 0x10, 1, false },
		{ 0x80, PLAIN_CLASS, GET, 0x10, 1, false },
		{ 1, LID_CLASS, GET, 0x10, 0, true },
		{ 1, LID_CLASS, GET, 0x10, 1, false },
		{ 1, DR_CLASS, GET, 0x10, 1, false },
		{ 1, PLAIN_CLASS, GET, 0x10, 0, false },
		{ 1, CM_CLASS, IB_MGMT_METHOD_SEND, 0x10, 1, true },
		{ 1, CM_CLASS, GET, 0x10, 1, false },
		{ 1, CM_CLASS, GET, 0x01, 1, true },
	}, *row;
	struct hca *hca = HCA();

	hca_script(hca, FW_REPLY);
	for_each_row(row, rows) {
		union mad *mad = mad_new(row->class, row->method, 1);
		union mad *marker = mad_new(row->qpn ? PLAIN_CLASS : LID_CLASS, GET, 2);
		struct madsim_packet packet = packet_for(marker);

		mad->hdr.base_version = row->base_version;
		mad->hdr.attr_id = cpu_to_be16(row->attribute);
		packet.data = mad;
		inject(hca, &packet);
		inject_mad(hca, marker);
		if (row->valid)
			REQUIRE(tid_of(mad_of(next_packet(hca))) == 1);
		REQUIRE(tid_of(mad_of(next_packet(hca))) == 2);
	}
}

static void firmware_sees_responses(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca);
	struct send *request = POST(client, .timeout_ms = NEVER_MS);
	const struct madsim_packet *packet = next_packet(hca);

	hca_script(hca, FW_CONSUME);
	answer(hca, packet);
	AWAIT(atomic_read(&hca->nr_calls) == 1);
	EXPECT(send_stays_pending(request));

	hca_script(hca, FW_PASS);
	answer(hca, packet);
	expect_answered(request);
}

static void firmware_arguments(void)
{
	struct hca *hca = HCA(.nr_ports = 2, .kind = { [1] = MADSIM_PORT_OPA });
	const struct firmware_call *call = hca->last_call;
	union mad *mad = mad_new(PLAIN_CLASS, GET, 1);
	struct madsim_packet packet = packet_for(mad);
	unsigned int n;

	packet.pkey = 0x8002;
	packet.has_grh = true;
	packet.grh.sgid = make_gid(3);
	hca_script(hca, IB_MAD_RESULT_REPLY | FW_CONSUME);

	/* Each port twice, in case the output of one call is that of the next. */
	for (n = 0; n < 4; n++) {
		packet.port = n / 2 + 1;
		inject(hca, &packet);
		AWAIT(atomic_read_acquire(&hca->nr_calls) == n + 1);
		EXPECT_EQ(call->flags, 0);
		EXPECT_EQ(call->port, packet.port);
		EXPECT_EQ(call->wc.slid, PEER_LID);
		EXPECT_EQ(call->wc.pkey_index, 2);
		EXPECT(call->has_grh && !memcmp(&call->grh, &packet.grh, GRH_SIZE));
		EXPECT(!memcmp(&call->in, mad, MAD_SIZE));
		EXPECT(call->out_was_clean);
		EXPECT_EQ(call->out_size, packet.port == 1 ? OPA_MGMT_MAD_SIZE : MAD_SIZE);
		EXPECT_EQ(call->out_pkey_index, 0);
	}
}

static void firmware_results(void)
{
	static const struct {
		int result;
		bool replied;
		bool delivered;
	} rows[] = {
		{ FW_PASS, false, true },
		{ FW_REPLY, true, false },
		{ FW_CONSUME, false, false },
		{ FW_CONSUME | FW_REPLY, false, false },
		{ IB_MAD_RESULT_FAILURE, false, true },
		{ IB_MAD_RESULT_REPLY, false, true },
		{ IB_MAD_RESULT_CONSUMED, false, true },
		{ -EINVAL, false, true },
	}, *row;
	struct hca *hca = HCA();
	struct client *server = SERVER(hca, PLAIN_CLASS);

	for_each_row(row, rows) {
		u64 tid = row - rows + 1;

		hca_script(hca, row->result);
		inject_mad(hca, mad_new(PLAIN_CLASS, GET, tid));
		AWAIT(atomic_read(&hca->nr_calls) == tid);
		if (row->replied)
			EXPECT_EQ(tid_of(mad_of(next_packet(hca))), tid);
		if (row->delivered)
			EXPECT_EQ(tid_of(next_received(server)->mad), tid);
	}
	EXPECT(wire_is_quiet(hca));
	EXPECT(list_empty(&server->inbox));
}

static void requests_find_owner(void)
{
	static const struct client_spec owners[] = {
		{ .class = PLAIN_CLASS, .methods = BIT(GET) },
		{ .class = PLAIN_CLASS, .methods = BIT(SET) },
		{ .class = PLAIN_CLASS, .methods = BIT_ULL(63) },
		{ .class = PLAIN_CLASS, .methods = BIT(GET), .version = 0x82 },
		{ .class = PLAIN_CLASS, .methods = BIT(GET), .port = 2 },
		{ .class = VENDOR_CLASS, .methods = BIT(GET), .oui = 0x010000 },
		{ .class = VENDOR_CLASS, .methods = BIT(GET), .oui = 0x000001 },
		{ .class = 0x4f, .methods = BIT(GET), .oui = 0x000001 },
		{ .class = LID_CLASS, .methods = BIT(GET) },
		{ .class = DR_CLASS, .methods = BIT(GET) },
	}, *owner;
	struct client *clients[ARRAY_SIZE(owners)];
	struct hca *hca = HCA(.nr_ports = 2);

	for_each_row(owner, owners)
		clients[owner - owners] = client_new(hca, owner);
	for_each_row(owner, owners) {
		union mad *mad = mad_new(owner->class, __ffs64(owner->methods), owner - owners);
		struct madsim_packet packet = packet_for(mad);

		/* The one SMP that a real driver leaves to an agent. */
		mad->hdr.attr_id = IB_SMP_ATTR_SM_INFO;
		mad->hdr.class_version = owner->version ?: 1;
		if (owner->oui)
			put_unaligned_be24(owner->oui, &mad->bytes[37]);
		packet.port = owner->port ?: 1;
		inject(hca, &packet);
		EXPECT_EQ(tid_of(next_received(clients[owner - owners])->mad), owner - owners);
	}
}

static void responses_find_agent(void)
{
	struct hca *hca = HCA();
	struct client *first = CLIENT(hca), *second = CLIENT(hca);
	struct client *deaf = CLIENT(hca, .deaf = true);
	struct send *stray = POST(first, .tid = client_tid(second, 5), .timeout_ms = NEVER_MS);
	struct send *own = POST(second, .tid = stray->tid, .timeout_ms = NEVER_MS);

	inject_mad(hca, mad_new(PLAIN_CLASS, GET_RESP, client_tid(deaf, 5)));
	inject_mad(hca, mad_new(PLAIN_CLASS, GET_RESP, 0xffffffff00000005));
	inject_mad(hca, mad_new(PLAIN_CLASS, GET_RESP, own->tid | BIT_ULL(56)));
	EXPECT(send_stays_pending(own));
	inject_mad(hca, mad_new(PLAIN_CLASS, GET_RESP, own->tid));
	expect_answered(own);
	EXPECT(!send_is_done(stray));
	EXPECT_EQ(hca_counts(hca).transmitted, 2);
}

static void response_elsewhere(void)
{
	struct hca *hca = HCA(.nr_ports = 2);
	struct send *request = POST(CLIENT(hca), .timeout_ms = NEVER_MS);
	struct send *smp = POST(request->client, .class = LID_CLASS, .timeout_ms = NEVER_MS);
	struct madsim_packet packet = packet_for(mad_new(PLAIN_CLASS, GET_RESP, request->tid));

	inject_mad(hca, mad_new(LID_CLASS, GET_RESP, smp->tid));
	packet.port = 2;
	inject(hca, &packet);
	packet.port = 1;
	inject(HCA(), &packet);
	EXPECT(send_stays_pending(request));
	EXPECT(!send_is_done(smp));

	inject(hca, &packet);
	expect_answered(request);
}

static void expect_automatic_reply(struct hca *hca, u8 class, u8 method)
{
	union mad *mad = mad_new(class, method, 0x1122334455667788);
	const struct madsim_packet *reply;

	test_row("class %#x, method %u", class, method);
	mad->bytes[100] = 0x42;
	inject_mad(hca, mad);
	reply = next_packet(hca);
	mad->hdr.method = GET_RESP;
	mad->hdr.status = cpu_to_be16(UNSUPPORTED) | (class == DR_CLASS ? IB_SMP_DIRECTION : 0);
	REQUIRE(reply->len == MAD_SIZE);
	EXPECT(!memcmp(reply->data, mad, MAD_SIZE));
}

static void automatic_replies(void)
{
	struct hca *hca = HCA(), *bare = BARE_HCA();

	expect_automatic_reply(hca, PLAIN_CLASS, GET);
	expect_automatic_reply(hca, PLAIN_CLASS, SET);
	expect_automatic_reply(hca, VENDOR_CLASS, GET);
	expect_automatic_reply(hca, LID_CLASS, GET);
	expect_automatic_reply(hca, 0xff, GET);
	expect_automatic_reply(bare, PLAIN_CLASS, GET);
}

static void no_automatic_reply(void)
{
	static const u8 methods[] = {
		IB_MGMT_METHOD_SEND, IB_MGMT_METHOD_TRAP, IB_MGMT_METHOD_REPORT, 0x12, GET_RESP,
	};
	struct hca *hca = HCA();
	const u8 *method;

	for_each_row(method, methods)
		inject_mad(hca, mad_new(PLAIN_CLASS, *method, 1));
	AWAIT(atomic_read(&hca->nr_calls) == ARRAY_SIZE(methods));
	hca_script(hca, IB_MAD_RESULT_FAILURE);
	inject_mad(hca, mad_new(PLAIN_CLASS, GET, 1));
	AWAIT(atomic_read(&hca->nr_calls) == ARRAY_SIZE(methods) + 1);
	EXPECT(wire_is_quiet(hca));
}

static void expect_mirror(struct hca *hca, const struct madsim_packet *request)
{
	const struct madsim_packet *reply;

	inject(hca, request);
	reply = next_packet(hca);
	EXPECT_EQ(reply->port, request->port);
	EXPECT_EQ(reply->src_qpn, request->dest_qpn);
	EXPECT_EQ(reply->dest_qpn, request->src_qpn);
	EXPECT_EQ(reply->slid, request->dlid);
	EXPECT_EQ(reply->dlid, request->slid);
	EXPECT_EQ(reply->sl, request->sl);
	EXPECT_EQ(reply->pkey, request->pkey);
	EXPECT_EQ(reply->has_grh, request->has_grh);
	EXPECT(!memcmp(&reply->grh.dgid, &request->grh.sgid, sizeof(union ib_gid)));
	EXPECT_EQ(mad_of(reply)->bytes[MAD_SIZE - 1], hca->result == FW_REPLY ? FW_MARK : 0);
}

static void reply_addresses(void)
{
	static const int results[] = { FW_REPLY, FW_PASS };
	struct hca *hca = hca_create(&(struct madsim_config){ .nr_ports = 2 }, true);
	struct madsim_packet smp = packet_for(mad_new(LID_CLASS, GET, 1));
	struct madsim_packet gmp = madsim_mad_packet(2, OTHER_LID, mad_new(PLAIN_CLASS, GET, 2),
						     MAD_SIZE);
	struct client *bystander;
	const int *result;

	hca_set_lmc(hca, 2, 2);
	gmp.dlid += 3;
	gmp.src_qpn = 0x777;
	gmp.sl = 4;
	gmp.pkey = 0x8001;
	gmp.has_grh = true;
	gmp.grh.sgid = make_gid(7);
	gmp.grh.dgid = make_gid(8);
	REQUIRE(!madsim_set_gid(hca->dev, 2, 1, &gmp.grh.dgid));
	bystander = CLIENT(hca_plug(hca), .port = 2);

	for_each_row(result, results) {
		hca_script(hca, *result);
		expect_mirror(hca, &smp);
		expect_mirror(hca, &gmp);
	}
	EXPECT(wire_is_quiet(hca));
	EXPECT_EQ(atomic_read(&bystander->nr_done) + atomic_read(&bystander->nr_received), 0);
}

static void perfmgt_is_firmware(void)
{
	struct hca *hca = HCA();
	struct client *server = SERVER(hca, IB_MGMT_CLASS_PERF_MGMT);
	const union mad *reply;

	inject_mad(hca, mad_new(IB_MGMT_CLASS_PERF_MGMT, GET, 1));
	reply = mad_of(next_packet(hca));
	EXPECT_EQ(reply->hdr.method, GET_RESP);
	EXPECT(!reply->hdr.status);
	EXPECT(inbox_stays_empty(server));
}

const struct test dispatch_tests[] = {
	SCRIPTED_TEST(validation, "C77 C78",
		      "wrong versions, QPs and CM methods never reach the driver"),
	SCRIPTED_TEST(firmware_sees_responses, "C78",
		      "process_mad can take a response from its agent"),
	SCRIPTED_TEST(firmware_arguments, "C79",
		      "process_mad gets the packet and a clean output buffer"),
	SCRIPTED_TEST(firmware_results, "C78 C80",
		      "each result ends, answers or passes on the MAD"),
	TEST(requests_find_owner, "C18 C81", "port, version, class, OUI and method pick the owner"),
	TEST(responses_find_agent, "C81", "the upper half of the TID picks a response's agent"),
	MADCORE_TEST(response_elsewhere, "C82",
		     "a response on another QP, port or device is dropped"),
	TEST(automatic_replies, "C87", "an unowned Get or Set is echoed as unsupported"),
	SCRIPTED_TEST(no_automatic_reply, "C87",
		      "other methods, and driver failures, get no answer"),
	SCRIPTED_TEST(reply_addresses, "C88", "the layer's own replies retrace the request, once"),
	TEST(perfmgt_is_firmware, "C159", "the driver answers PerfMgt although an agent owns it"),
	{}
};
