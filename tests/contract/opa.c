// SPDX-License-Identifier: GPL-2.0-only
/* Omni-Path ports and their large MADs. */

#include "contract.h"

#define OPA		OPA_MGMT_BASE_VERSION
#define LARGE		OPA_MGMT_MAD_SIZE
#define DR_HEADER	offsetof(struct opa_smp, route.dr.data)
#define LID_HEADER	offsetof(struct opa_smp, route.lid.data)

static struct hca *opa_hca(void)
{
	return HCA(.kind = { [1] = MADSIM_PORT_OPA });
}

static void make_opa(union mad *mad)
{
	mad->hdr.base_version = OPA;
	if (mad->hdr.mgmt_class != DR_CLASS)
		return;

	mad->hdr.class_version = OPA_SM_CLASS_VERSION;
	mad->opa_smp.route.dr.dr_slid = OPA_LID_PERMISSIVE;
	mad->opa_smp.route.dr.dr_dlid = OPA_LID_PERMISSIVE;
}

static union mad *opa_get(u8 class)
{
	union mad *mad = mad_new(class, GET, 1);

	make_opa(mad);
	return mad;
}

static void inject_sized(struct hca *hca, const union mad *mad, u32 len)
{
	struct madsim_packet packet = packet_for(mad);

	packet.len = len;
	packet.pkey = 0x8001;
	inject(hca, &packet);
}

static void send_lengths(void)
{
	static const u32 lengths[] = { 32, 256, 1000, LARGE };
	struct hca *hca = opa_hca();
	struct client *client = CLIENT(hca);
	const u32 *length;

	for_each_row(length, lengths) {
		struct send *send = BUILD(client, .base_version = OPA,
					  .data_len = *length - IB_MGMT_MAD_HDR);
		const struct madsim_packet *packet;

		send->mad->bytes[*length - 1] = 0x5a;
		send_post(send);
		packet = next_packet(hca);
		REQUIRE(EXPECT_EQ(packet->len, *length));
		EXPECT_EQ(mad_of(packet)->bytes[*length - 1], 0x5a);
	}
}

static void large_segments_out(void)
{
	const u32 per_segment = LARGE - IB_MGMT_SA_HDR, data_len = per_segment + 10;
	struct hca *hca = opa_hca();
	struct send *send = POST(CLIENT(hca, .rmpp = 1), .class = SA_CLASS, .base_version = OPA,
				 .rmpp = true, .data_len = data_len, .keep = true);
	const struct madsim_packet *packet = next_rmpp(hca, RMPP_DATA, 1);

	EXPECT_EQ(send->buf->seg_size, per_segment);
	EXPECT_EQ(send->buf->seg_rmpp_size, OPA_MGMT_RMPP_DATA);
	EXPECT_EQ(packet->len, LARGE);
	EXPECT_EQ(length_or_window(packet), data_len + 2 * sizeof(struct ib_sa_hdr));

	acknowledge(hca, packet, 1, 2);
	packet = next_rmpp(hca, RMPP_DATA, 2);
	EXPECT_EQ(packet->len, LARGE);
	EXPECT_EQ(length_or_window(packet), 10 + sizeof(struct ib_sa_hdr));
	EXPECT_EQ(mad_of(packet)->bytes[IB_MGMT_SA_HDR], payload_byte(per_segment));
	acknowledge(hca, packet, 2, 2);
	EXPECT_EQ(send_status(send), IB_WC_SUCCESS);
}

static void receive_lengths(void)
{
	static const u32 lengths[] = { 32, 256, 1000, LARGE };
	struct hca *hca = opa_hca();
	struct client *server = SERVER(hca, PLAIN_CLASS);
	union mad *mad = opa_get(PLAIN_CLASS);
	struct received *received;
	const u32 *length;

	for_each_row(length, lengths) {
		mad->bytes[*length - 1] = 0x5a;
		inject_sized(hca, mad, *length);
		received = next_received(server);
		EXPECT_EQ(received->wc->mad_len, *length);
		EXPECT_EQ(received->wc->mad_seg_size, LARGE);
		EXPECT(!memcmp(received->mad, mad, *length));
	}

	inject_sized(hca, mad_new(PLAIN_CLASS, GET, 1), 1000);
	received = next_received(server);
	EXPECT_EQ(received->wc->mad_len, MAD_SIZE);
	EXPECT_EQ(received->wc->mad_seg_size, MAD_SIZE);
}

static void large_segments_in(void)
{
	struct hca *hca = opa_hca();
	struct client *server = CLIENT(hca, .class = SA_CLASS, .methods = BIT(GET), .rmpp = 1);
	struct message *large = opa_message_new(hca, SA_CLASS, 1, 5000);
	struct message *small = message_new(hca, SA_CLASS, GET, 2, 500);

	message_send(large);
	expect_message(next_received(server), large);
	message_send(small);
	expect_message(next_received(server), small);
}

static void reply_keys_and_lengths(void)
{
	static const struct {
		u8 class;
		int result;
		u32 length;
	} rows[] = {
		{ PLAIN_CLASS, FW_REPLY, 700 },
		{ PLAIN_CLASS, FW_PASS, IB_MGMT_MAD_HDR },
		{ LID_CLASS, FW_PASS, LID_HEADER },
		{ DR_CLASS, FW_PASS, DR_HEADER },
	}, *row;
	struct hca *hca = opa_hca();
	struct client *server;

	hca->reply_size = 700;
	hca->reply_pkey_index = 2;
	for_each_row(row, rows) {
		union mad *mad = opa_get(row->class);
		const struct madsim_packet *reply;

		if (row->class == DR_CLASS) {
			mad->opa_smp.hop_ptr = 1;
			mad->opa_smp.hop_cnt = 1;
		}
		hca_script(hca, row->result);
		inject_sized(hca, mad, 1000);
		reply = next_packet(hca);
		EXPECT_EQ(reply->len, row->length);
		if (row->class == PLAIN_CLASS)
			EXPECT_EQ(reply->pkey, 0x8002);
	}

	server = SERVER(hca, PLAIN_CLASS);
	inject_sized(hca, opa_get(PLAIN_CLASS), 1000);
	EXPECT_EQ(next_received(server)->completion.pkey_index, 1);
}

static struct send *build_opa_smp(struct client *sm, u8 hops)
{
	struct send *send = BUILD(sm, .class = DR_CLASS, .base_version = OPA, .data_len = 500);

	make_opa(send->mad);
	send->mad->opa_smp.hop_cnt = hops;
	send->mad->opa_smp.route.dr.initial_path[1] = 1;
	return send;
}

static void route_layout_on_post(void)
{
	struct hca *hca = opa_hca();
	struct client *sm = CLIENT(hca, .qp0 = true);
	struct send *send;

	send_post(build_opa_smp(sm, 2));
	EXPECT_EQ(mad_of(next_packet(hca))->opa_smp.hop_ptr, 1);

	send = build_opa_smp(sm, 2);
	send->mad->opa_smp.route.dr.initial_path[1] = 2;
	send->mad->smp.initial_path[1] = 1;
	EXPECT_EQ(send_try_post(send), -EINVAL);

	send = build_opa_smp(sm, 2);
	send->mad->opa_smp.route.dr.dr_slid = cpu_to_be32(0x10000);
	EXPECT_EQ(send_try_post(send), -EINVAL);

	/* The class version alone decides. */
	send = build_opa_smp(sm, 2);
	send->mad->hdr.base_version = IB_MGMT_BASE_VERSION;
	send_post(send);
	EXPECT_EQ(mad_of(next_packet(hca))->opa_smp.hop_ptr, 1);
}

static void route_layout_on_receive(void)
{
	struct hca *hca = opa_hca();
	const union mad *seen = &hca->last_call->in;
	union mad *mad = opa_get(DR_CLASS);

	hca_script(hca, FW_CONSUME);
	mad->opa_smp.hop_ptr = 2;
	mad->opa_smp.hop_cnt = 2;
	inject_sized(hca, mad, 1000);
	AWAIT(atomic_read_acquire(&hca->nr_calls) == 1);
	EXPECT_EQ(seen->opa_smp.hop_ptr, 3);
	EXPECT_EQ(seen->opa_smp.route.dr.return_path[2], 1);
	EXPECT_EQ(seen->smp.return_path[2], 0);

	mad->hdr.base_version = IB_MGMT_BASE_VERSION;
	inject_sized(hca, mad, MAD_SIZE);
	AWAIT(atomic_read_acquire(&hca->nr_calls) == 2);
	EXPECT_EQ(seen->opa_smp.route.dr.return_path[2], 0);
	EXPECT_EQ(seen->smp.return_path[2], 1);
}

static void local_lengths(void)
{
	struct hca *hca = opa_hca();
	struct client *sm = CLIENT(hca, .qp0 = true);
	struct received *received;

	hca_script(hca, FW_REPLY);
	hca->reply_size = 900;
	hca->reply_pkey_index = 2;
	send_post(build_opa_smp(sm, 0));
	received = next_received(sm);
	EXPECT_EQ(hca->last_call->wc.byte_len, IB_MGMT_MAD_HDR + 500 + GRH_SIZE);
	EXPECT_EQ(received->wc->mad_len, 900);
	EXPECT_EQ(received->completion.pkey_index, 2);
}

const struct test opa_tests[] = {
	SCRIPTED_TEST(send_lengths, "C131",
		      "a large MAD leaves with just the length it was created with"),
	SCRIPTED_TEST(large_segments_out, "C30 C131",
		      "every segment of a large transfer has 2048 bytes"),
	SCRIPTED_TEST(receive_lengths, "C77 C132",
		      "version 0x80 arrives at its own length, version 1 at 256"),
	SCRIPTED_TEST(large_segments_in, "C132",
		      "reassembly works in the MAD size of the base version"),
	SCRIPTED_TEST(reply_keys_and_lengths, "C133",
		      "replies take the driver's P_Key, and are cut to size"),
	SCRIPTED_TEST(route_layout_on_post, "C134",
		      "a posted SMP's class version selects the OPA route"),
	SCRIPTED_TEST(route_layout_on_receive, "C134",
		      "a received SMP needs both versions for the OPA route"),
	SCRIPTED_TEST(local_lengths, "C135",
		      "a local SMP carries its length in, and the driver's back"),
	{}
};
