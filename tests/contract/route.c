// SPDX-License-Identifier: GPL-2.0-only
/* Directed routes, on channel adapters and switches, and local SMPs. */

#include "contract.h"

#define SWITCH_PORTS	4
#define INGRESS		2
#define EGRESS		3
#define MARKER_TID	0x3a3a

/* How an SMP departs from an outbound one with two permissive DR LIDs. */
enum {
	BACK	= BIT(0),	/* it is returning */
	SLID	= BIT(1),	/* its DrSLID is a real LID */
	DLID	= BIT(2),	/* its DrDLID is a real LID */
};

enum fate { REFUSED, DROPPED = REFUSED, LOCAL, WIRE };

struct hop {
	u8 flags;
	u8 pointer;
	u8 count;
	u8 port;		/* in every entry of the path that the SMP follows */
	enum fate fate;
	u8 pointer_after;
	bool records_ingress;	/* in the return path, at @pointer */
};

static const struct hop adapter_posts[] = {
	{ 0, 0, 2, 1, WIRE, 1 },
	{ 0, 0, 63, 1, WIRE, 1 },
	{ DLID, 0, 2, 1, WIRE, 1 },
	{ 0, 0, 2, 2, REFUSED },
	{ 0, 0, 64, 1, REFUSED },
	{ 0, 1, 2, 1, REFUSED },
	{ 0, 0, 0, 1, LOCAL, 1 },
	{ 0, 2, 2, 1, LOCAL, 3 },
	{ DLID, 2, 2, 1, REFUSED },
	{ 0, 3, 2, 1, LOCAL, 3 },
	{ 0, 4, 2, 1, REFUSED },
	{ SLID, 0, 2, 2, WIRE, 0 },
	{ SLID, 1, 2, 2, WIRE, 1 },

	{ BACK, 3, 2, 1, WIRE, 2 },
	{ BACK, 2, 1, 1, WIRE, 1 },
	{ BACK, 3, 2, 2, REFUSED },
	{ BACK, 65, 64, 1, REFUSED },
	{ BACK, 2, 2, 1, REFUSED },
	{ BACK, 1, 2, 1, LOCAL, 0 },
	{ BACK, 1, 0, 1, LOCAL, 0 },
	{ BACK | SLID, 1, 2, 1, REFUSED },
	{ BACK, 0, 2, 1, LOCAL, 0 },
	{ BACK, 4, 2, 1, REFUSED },
	{ BACK | DLID, 3, 2, 2, WIRE, 3 },
};

static const struct hop switch_posts[] = {
	{ DLID, 2, 2, 1, LOCAL, 3 },
	{ BACK | SLID, 1, 2, 1, LOCAL, 0 },
	{ 0, 4, 2, 1, REFUSED },
};

static const struct hop adapter_arrivals[] = {
	{ 0, 0, 0, 1, LOCAL, 1 },
	{ 0, 2, 2, 1, LOCAL, 3, true },
	{ 0, 63, 63, 1, LOCAL, 64, true },
	{ 0, 64, 64, 1, DROPPED },
	{ DLID, 2, 2, 1, DROPPED },
	{ 0, 3, 2, 1, LOCAL, 3 },
	{ 0, 1, 2, 1, DROPPED },
	{ 0, 0, 2, 1, DROPPED },
	{ 0, 4, 2, 1, DROPPED },

	{ BACK, 1, 2, 1, LOCAL, 0 },
	{ BACK, 1, 64, 1, DROPPED },
	{ BACK | SLID, 1, 2, 1, DROPPED },
	{ BACK, 0, 2, 1, LOCAL, 0 },
	{ BACK, 2, 2, 1, DROPPED },
	{ BACK, 4, 2, 1, DROPPED },
};

static const struct hop switch_arrivals[] = {
	{ 0, 2, 2, 1, LOCAL, 3, true },
	{ DLID, 2, 2, 1, LOCAL, 2, true },
	{ 0, 1, 3, SWITCH_PORTS + 1, DROPPED },
	{ 0, 0, 3, EGRESS, DROPPED },
	{ BACK, 1, 3, EGRESS, LOCAL, 0 },
	{ BACK, 3, 3, SWITCH_PORTS + 1, DROPPED },
	{ BACK, 5, 3, EGRESS, DROPPED },
};

static const struct hop switch_forwards[] = {
	{ 0, 1, 3, EGRESS, WIRE, 2, true },
	{ 0, 2, 3, SWITCH_PORTS, WIRE, 3, true },
	{ BACK, 3, 3, EGRESS, WIRE, 2 },
	{ BACK, 2, 3, SWITCH_PORTS, WIRE, 1 },
};

static void write_route(struct ib_smp *smp, const struct hop *hop)
{
	smp->hop_ptr = hop->pointer;
	smp->hop_cnt = hop->count;
	if (hop->flags & SLID)
		smp->dr_slid = cpu_to_be16(OTHER_LID);
	if (hop->flags & DLID)
		smp->dr_dlid = cpu_to_be16(OTHER_LID);
	if (hop->flags & BACK) {
		smp->method = GET_RESP;
		smp->status = IB_SMP_DIRECTION;
	}
	memset(hop->flags & BACK ? smp->return_path : smp->initial_path, hop->port,
	       IB_SMP_MAX_PATH_HOPS);
}

/* Nothing but the pointer and one entry of the return path may have changed. */
static void expect_route(const union mad *mad, const struct hop *hop, u8 ingress)
{
	struct ib_smp *expected = &mad_new(DR_CLASS, GET, tid_of(mad))->smp;

	write_route(expected, hop);
	expected->hop_ptr = hop->pointer_after;
	if (hop->records_ingress)
		expected->return_path[hop->pointer] = ingress;
	EXPECT_EQ(mad->smp.hop_ptr, hop->pointer_after);
	EXPECT(!memcmp(mad, expected, sizeof(*expected)));
}

static void check_post(struct client *client, const struct hop *hop)
{
	struct send *send = BUILD(client, .class = DR_CLASS);
	struct hca *hca = client->hca;
	int calls = atomic_read(&hca->nr_calls);
	u64 transmitted = hca_counts(hca).transmitted;

	write_route(&send->mad->smp, hop);
	if (!EXPECT_EQ(send_try_post(send), hop->fate == REFUSED ? -EINVAL : 0) ||
	    hop->fate == REFUSED)
		return;

	EXPECT_EQ(send_status(send), IB_WC_SUCCESS);
	EXPECT_EQ(atomic_read(&hca->nr_calls) - calls, hop->fate == LOCAL);
	REQUIRE(EXPECT_EQ(hca_counts(hca).transmitted - transmitted, hop->fate == WIRE));
	expect_route(hop->fate == WIRE ? mad_of(next_packet(hca)) : &hca->last_call->in, hop, 0);
}

static struct client *sm_on(struct hca *hca, int firmware_result)
{
	hca_script(hca, firmware_result);
	return CLIENT(hca, .qp0 = true);
}

static void posts_on_adapter(void)
{
	struct client *sm = sm_on(HCA(.nr_ports = 2), FW_CONSUME);
	const struct hop *hop;

	for_each_row(hop, adapter_posts)
		check_post(sm, hop);
}

static void posts_on_switch(void)
{
	struct client *sm = sm_on(HCA(.is_switch = true, .nr_ports = SWITCH_PORTS), FW_CONSUME);
	const struct hop *hop;

	for_each_row(hop, switch_posts)
		check_post(sm, hop);
}

static void inject_hop(struct hca *hca, const struct hop *hop)
{
	union mad *mad = mad_new(DR_CLASS, GET, 1);
	struct madsim_packet packet = packet_for(mad);

	write_route(&mad->smp, hop);
	packet.port = INGRESS;
	inject(hca, &packet);
}

/* A LID-routed SMP behind it on the same QP shows when an SMP has been dealt with. */
static void expect_dropped(struct hca *hca, int calls)
{
	struct madsim_packet marker = packet_for(mad_new(LID_CLASS, GET, MARKER_TID + calls));

	marker.port = INGRESS;
	inject(hca, &marker);
	AWAIT(atomic_read_acquire(&hca->nr_calls) > calls);
	EXPECT_EQ(tid_of(&hca->last_call->in), MARKER_TID + calls);
	REQUIRE(atomic_read(&hca->nr_calls) == calls + 1);
}

static void check_arrival(struct hca *hca, const struct hop *hop)
{
	int calls = atomic_read(&hca->nr_calls);
	const struct madsim_packet *packet;

	inject_hop(hca, hop);
	switch (hop->fate) {
	case DROPPED:
		expect_dropped(hca, calls);
		break;
	case LOCAL:
		AWAIT(atomic_read_acquire(&hca->nr_calls) > calls);
		expect_route(&hca->last_call->in, hop, INGRESS);
		break;
	case WIRE:
		packet = next_packet(hca);
		EXPECT_EQ(packet->port, hop->port);
		expect_route(mad_of(packet), hop, INGRESS);
		EXPECT_EQ(atomic_read(&hca->nr_calls), calls);
		break;
	}
}

static void check_arrivals(bool is_switch, const struct hop *hops, unsigned int count)
{
	struct hca *hca = HCA(.is_switch = is_switch, .nr_ports = is_switch ? SWITCH_PORTS : 2);
	unsigned int n;

	hca_script(hca, FW_CONSUME);
	for (n = 0; n < count; n++) {
		test_row("row %u", n);
		check_arrival(hca, &hops[n]);
	}
	EXPECT(wire_is_quiet(hca));
}

static void arrivals_on_adapter(void)
{
	check_arrivals(false, adapter_arrivals, ARRAY_SIZE(adapter_arrivals));
}

static void arrivals_on_switch(void)
{
	check_arrivals(true, switch_arrivals, ARRAY_SIZE(switch_arrivals));
}

static void switch_forwarding(void)
{
	check_arrivals(true, switch_forwards, ARRAY_SIZE(switch_forwards));
}

static void step_made_once(void)
{
	struct hca *hca = HCA();
	struct send *request = BUILD(CLIENT(hca, .qp0 = true), .class = DR_CLASS, .timeout_ms = 1,
				     .retries = 1, .keep = true);

	write_route(&request->mad->smp, &adapter_posts[0]);
	EXPECT_EQ(send_status(send_post(request)), IB_WC_RESP_TIMEOUT_ERR);
	expect_route(mad_of(next_packet(hca)), &adapter_posts[0], 0);
	expect_route(mad_of(next_packet(hca)), &adapter_posts[0], 0);
	expect_route(request->mad, &adapter_posts[0], 0);
}

static void without_firmware(void)
{
	static const struct hop last_hop = { 0, 1, 1, 1 };
	struct hca *hca = BARE_HCA(.nr_ports = 2);
	struct client *sm = SERVER(hca, DR_CLASS);
	struct client *sm2 = CLIENT(hca, .port = INGRESS, .class = DR_CLASS, .methods = BIT(GET));

	POST(sm);
	EXPECT_EQ(mad_of(next_packet(hca))->smp.hop_ptr, 1);
	inject_hop(hca, &last_hop);
	EXPECT(inbox_stays_empty(sm2));
	EXPECT(wire_is_quiet(hca));
}

static void check_reply_route(struct hca *hca)
{
	static const struct hop last_hop = { 0, 2, 2, 1 };
	static const int results[] = { FW_REPLY, FW_PASS };
	const int *result;

	for_each_row(result, results) {
		const struct madsim_packet *reply;
		const struct ib_smp *smp;

		hca_script(hca, *result);
		inject_hop(hca, &last_hop);
		reply = next_packet(hca);
		smp = &mad_of(reply)->smp;
		EXPECT_EQ(reply->port, INGRESS);
		EXPECT_EQ(reply->dlid, PERMISSIVE_LID);
		EXPECT_EQ(smp->method, GET_RESP);
		EXPECT_EQ(be16_to_cpu(smp->status), *result == FW_REPLY ? 0x8000 : 0x800c);
		EXPECT_EQ(smp->hop_ptr, 2);
		EXPECT_EQ(smp->return_path[2], INGRESS);
	}
}

static void replies_return(void)
{
	check_reply_route(HCA(.nr_ports = 2));
}

static void switch_replies_return(void)
{
	check_reply_route(HCA(.is_switch = true, .nr_ports = SWITCH_PORTS));
}

static void local_call(void)
{
	struct hca *hca = HCA(.nr_ports = 2);
	const struct firmware_call *call = hca->last_call;
	struct send *send;

	hca_script(hca, FW_CONSUME);
	send = POST(CLIENT(hca, .port = 2, .qp0 = true), .class = DR_CLASS, .pkey_index = 2);
	EXPECT_EQ(send_status(send), IB_WC_SUCCESS);
	REQUIRE(atomic_read(&hca->nr_calls) == 1);
	EXPECT_EQ(call->flags, 0);
	EXPECT_EQ(call->port, 2);
	EXPECT(!call->has_grh && !(call->wc.wc_flags & IB_WC_GRH));
	EXPECT_EQ(call->wc.src_qp, 0);
	EXPECT_EQ(call->wc.slid, PERMISSIVE_LID);
	EXPECT_EQ(call->wc.pkey_index, 2);
	EXPECT_EQ(call->wc.byte_len, GRH_SIZE + MAD_SIZE);
	EXPECT(inbox_stays_empty(send->client));
	EXPECT(wire_is_quiet(hca));
}

static void expect_local_delivery(const struct received *received, u64 tid)
{
	EXPECT_EQ(tid_of(received->mad), tid);
	EXPECT_EQ(received->wc->mad_len, MAD_SIZE);
	EXPECT_EQ(received->completion.slid, PERMISSIVE_LID);
	EXPECT_EQ(received->completion.src_qp, 0);
	EXPECT(!(received->completion.wc_flags & IB_WC_GRH));
}

static void local_reply(void)
{
	struct client *sm = sm_on(HCA(), FW_REPLY);
	struct received *received;
	struct send *request;

	sm->hold_receives = true;
	request = POST(sm, .class = DR_CLASS, .timeout_ms = NEVER_MS);
	AWAIT(atomic_read(&sm->nr_held));
	EXPECT(send_stays_pending(request));
	WRITE_ONCE(sm->hold_receives, false);

	received = next_received(sm);
	expect_local_delivery(received, request->tid);
	EXPECT_EQ(received->mad->bytes[MAD_SIZE - 1], FW_MARK);
	EXPECT_EQ(send_status(request), IB_WC_SUCCESS);
}

static void local_failures(void)
{
	static const int results[] = {
		IB_MAD_RESULT_FAILURE, IB_MAD_RESULT_REPLY, FW_REPLY | FW_CONSUME, -EINVAL,
	};
	struct client *sm = sm_on(HCA(), FW_PASS);
	const int *result;

	/* Nobody owns this one. */
	EXPECT_EQ(send_status(POST(sm, .class = DR_CLASS)), IB_WC_SUCCESS);
	for_each_row(result, results) {
		hca_script(sm->hca, *result);
		EXPECT_EQ(send_try_post(BUILD(sm, .class = DR_CLASS)), -EINVAL);
	}
	EXPECT(wire_is_quiet(sm->hca));
}

/* As sminfo asks an SM on its own port. */
static void local_agents(void)
{
	struct hca *hca = HCA();
	struct client *sm = SERVER(hca, DR_CLASS), *tool = CLIENT(hca, .qp0 = true);
	struct send *request = BUILD(tool, .class = DR_CLASS, .timeout_ms = NEVER_MS);
	struct send *response = BUILD(sm, .method = GET_RESP, .tid = request->tid);
	struct received *received;

	request->mad->hdr.attr_id = IB_SMP_ATTR_SM_INFO;
	send_post(request);
	received = next_received(sm);
	expect_local_delivery(received, request->tid);
	response->mad->smp.status = IB_SMP_DIRECTION;
	response->mad->smp.hop_ptr = received->mad->smp.hop_ptr;
	EXPECT_EQ(send_status(send_post(response)), IB_WC_SUCCESS);

	received = next_received(tool);
	expect_local_delivery(received, request->tid);
	EXPECT_EQ(received->mad->hdr.method, GET_RESP);
	EXPECT_EQ(send_status(request), IB_WC_SUCCESS);
	EXPECT_EQ(hca_counts(hca).transmitted, 0);
}

static void own_lid(void)
{
	struct hca *hca = HCA();

	POST(CLIENT(hca, .qp0 = true), .dlid = OUR_LID);
	EXPECT_EQ(next_packet(hca)->dlid, OUR_LID);
	POST(CLIENT(hca), .class = IB_MGMT_CLASS_PERF_MGMT, .dlid = OUR_LID);
	EXPECT_EQ(next_packet(hca)->dlid, OUR_LID);
	EXPECT_EQ(atomic_read(&hca->nr_calls), 0);
}

const struct test route_tests[] = {
	SCRIPTED_TEST(posts_on_adapter, "C38 C98 C99 C100 C106",
		      "each SMP posted on an adapter is stepped, kept local or refused"),
	SCRIPTED_TEST(posts_on_switch, "C99 C100",
		      "a switch may end a directed part at a real LID"),
	TEST(step_made_once, "C98", "the step shows in the buffer, and a retry does not repeat it"),
	SCRIPTED_TEST(arrivals_on_adapter, "C101 C102 C103",
		      "an adapter takes SMPs only at a route's end"),
	SCRIPTED_TEST(arrivals_on_switch, "C101 C102 C103",
		      "a switch ends routes, and drops impossible ones"),
	SCRIPTED_TEST(without_firmware, "C101 C106",
		      "without process_mad, no directed route ends here"),
	TEST(replies_return, "C87 C88", "the layer's replies start back along the return path"),
	/*
	 * Stock sends nothing from a switch's outer ports: it asks for an AH on
	 * such a port, and the core knows only port 0.
	 */
	SCRIPTED_MADCORE_TEST(switch_forwarding, "C99 C100 C102 C103",
			      "a switch forwards in both directions"),
	SCRIPTED_MADCORE_TEST(switch_replies_return, "C88",
			      "a switch's replies leave by the ingress port"),
	SCRIPTED_TEST(local_call, "C106 C107",
		      "a local SMP reaches process_mad with a made-up completion"),
	TEST(local_reply, "C107 C108",
	     "the driver's reply is delivered later, then the completion"),
	SCRIPTED_TEST(local_failures, "C107",
		      "a local result that is not exactly one of three is EINVAL"),
	TEST(local_agents, "C107 C108", "two agents of one port exchange SMPs off the wire"),
	TEST(own_lid, "C110", "MADs for our own LID still go to the QP"),
	{}
};
