// SPDX-License-Identifier: GPL-2.0-only
/* Send buffers and receive buffers. */

#include <linux/iommu.h>
#include <linux/sizes.h>

#include "contract.h"

static void free_buffer(void *buf)
{
	ib_free_send_mad(buf);
}

static struct ib_mad_send_buf *try_create(struct client *client, int rmpp, int hdr_len,
					  int data_len, u8 base_version)
{
	struct ib_mad_send_buf *buf = ib_create_send_mad(client->agent, 1, 0, rmpp, hdr_len,
							 data_len, GFP_KERNEL, base_version);

	if (!IS_ERR(buf))
		test_defer(free_buffer, buf);
	return buf;
}

static int creation_error(struct client *client, int rmpp, int data_len, u8 base_version)
{
	return PTR_ERR_OR_ZERO(try_create(client, rmpp, IB_MGMT_SA_HDR, data_len, base_version));
}

/* Memory that the allocator hands out next is then unlikely to be zero by luck. */
static void soil_memory(struct client *client, int rmpp, int data_len)
{
	struct ib_mad_send_buf *buf;
	int n;

	buf = ib_create_send_mad(client->agent, 1, 0, rmpp, IB_MGMT_SA_HDR, data_len,
				 GFP_KERNEL, 1);
	REQUIRE(!IS_ERR(buf));
	memset(buf->mad, 0xee, rmpp ? IB_MGMT_SA_HDR : MAD_SIZE);
	for (n = 1; n <= buf->seg_count; n++)
		memset(ib_get_rmpp_segment(buf, n), 0xee, buf->seg_size);
	buf->context[0] = buf;
	buf->context[1] = buf;
	buf->timeout_ms = 1;
	buf->retries = 1;
	ib_free_send_mad(buf);
}

static struct ib_mad_send_buf *create_after_use(struct client *client, int rmpp, int data_len)
{
	struct ib_mad_send_buf *buf;

	soil_memory(client, rmpp, data_len);
	buf = try_create(client, rmpp, IB_MGMT_SA_HDR, data_len, 1);
	REQUIRE(!IS_ERR(buf));
	return buf;
}

static void creation_errors(void)
{
	struct hca *hca = HCA();
	struct client *plain = CLIENT(hca);
	struct client *kernel = CLIENT(hca, .rmpp = 1);
	struct client *user = CLIENT(hca, .class = SA_CLASS, .rmpp = 1, .flags = IB_MAD_USER_RMPP);

	EXPECT_EQ(creation_error(plain, 0, IB_MGMT_SA_DATA, 1), 0);
	EXPECT_EQ(creation_error(plain, 0, IB_MGMT_SA_DATA + 1, 1), -EINVAL);
	EXPECT_EQ(creation_error(kernel, 0, IB_MGMT_SA_DATA + 1, 1), -EINVAL);
	EXPECT_EQ(creation_error(plain, 1, 8, 1), -EINVAL);
	EXPECT_EQ(creation_error(user, 1, 8, 1), -EINVAL);
	EXPECT_EQ(creation_error(kernel, 0x100, 1000, 1), 0);
}

static void create_and_free_atomically(void)
{
	struct client *client = CLIENT(HCA(), .rmpp = 1);
	struct ib_mad_send_buf *buf;
	unsigned long flags;
	int rmpp;

	for (rmpp = 0; rmpp < 2; rmpp++) {
		local_irq_save(flags);
		buf = ib_create_send_mad(client->agent, 1, 0, rmpp, IB_MGMT_SA_HDR,
					 rmpp ? 1000 : 100, GFP_ATOMIC, 1);
		if (EXPECT(!IS_ERR(buf)))
			ib_free_send_mad(buf);
		EXPECT(irqs_disabled());
		local_irq_restore(flags);
	}
}

static void mad_sizes(void)
{
	struct hca *hca = HCA(.nr_ports = 2, .kind = { [2] = MADSIM_PORT_OPA });
	struct client *opa = CLIENT(hca, .port = 2);
	int large = OPA_MGMT_MAD_SIZE - IB_MGMT_SA_HDR;
	struct send *send;

	EXPECT_EQ(creation_error(opa, 0, large, OPA_MGMT_BASE_VERSION), 0);
	EXPECT_EQ(creation_error(opa, 0, large + 1, OPA_MGMT_BASE_VERSION), -EINVAL);
	EXPECT_EQ(creation_error(opa, 0, IB_MGMT_SA_DATA + 1, 1), -EINVAL);
	EXPECT_EQ(creation_error(CLIENT(hca), 0, IB_MGMT_SA_DATA + 1, OPA_MGMT_BASE_VERSION),
		  -EINVAL);

	send = BUILD(opa, .data_len = 40);
	send->mad->hdr.base_version = OPA_MGMT_BASE_VERSION;
	send_post(send);
	EXPECT_EQ(next_packet(hca)->len, MAD_SIZE);
}

static void fresh_buffer(void)
{
	struct client *client = CLIENT(HCA());
	struct ib_mad_send_buf *buf = create_after_use(client, 0, 10);

	EXPECT(!memchr_inv(buf->mad, 0, MAD_SIZE));
	EXPECT(!buf->next && !buf->ah && !buf->context[0] && !buf->context[1]);
	EXPECT(!buf->timeout_ms && !buf->retries);
	EXPECT(buf->mad_agent == client->agent);
	EXPECT_EQ(buf->hdr_len, IB_MGMT_SA_HDR);
	EXPECT_EQ(buf->data_len, 10);
	EXPECT(!buf->seg_count && !buf->seg_size && !buf->seg_rmpp_size);
}

static void unwritten_bytes(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca, .rmpp = 1);
	const struct madsim_packet *packet;

	soil_memory(client, 0, 10);
	POST(client, .class = SA_CLASS, .data_len = 10);
	packet = next_packet(hca);
	REQUIRE(packet->len == MAD_SIZE);
	EXPECT(!memchr_inv(packet->data + IB_MGMT_MAD_HDR, 0, IB_MGMT_MAD_DATA));
}

static void fresh_rmpp_header(void)
{
	struct ib_mad_send_buf *buf = create_after_use(CLIENT(HCA(), .rmpp = 1), 1, 500);
	union mad *expected = test_alloc(sizeof(*expected));

	expected->rmpp.rmpp_hdr.rmpp_version = IB_MGMT_RMPP_VERSION;
	expected->rmpp.rmpp_hdr.rmpp_type = IB_MGMT_RMPP_TYPE_DATA;
	expected->rmpp.rmpp_hdr.rmpp_rtime_flags = IB_MGMT_RMPP_FLAG_ACTIVE;
	EXPECT(!memcmp(buf->mad, expected, IB_MGMT_SA_HDR));
}

static void segment_geometry(void)
{
	static const struct {
		int data_len;
		int segments;
	} rows[] = { { 0, 1 }, { 1, 1 }, { 200, 1 }, { 201, 2 }, { 400, 2 }, { 19999, 100 } }, *row;
	struct client *client = CLIENT(HCA(), .rmpp = 1);

	for_each_row(row, rows) {
		struct ib_mad_send_buf *buf = create_after_use(client, 1, row->data_len);
		int used = row->data_len - (row->segments - 1) * IB_MGMT_SA_DATA;
		int n;

		EXPECT_EQ(buf->seg_size, IB_MGMT_SA_DATA);
		EXPECT_EQ(buf->seg_rmpp_size, IB_MGMT_RMPP_DATA);
		REQUIRE(EXPECT_EQ(buf->seg_count, row->segments));
		EXPECT(!memchr_inv(ib_get_rmpp_segment(buf, row->segments) + used, 0,
				   IB_MGMT_SA_DATA - used));

		for (n = 1; n <= row->segments; n++)
			memset(ib_get_rmpp_segment(buf, n), n, IB_MGMT_SA_DATA);
		for (n = 1; n <= row->segments; n++)
			EXPECT(!memchr_inv(ib_get_rmpp_segment(buf, n), n, IB_MGMT_SA_DATA));
	}
}

static void absurd_lengths(void)
{
	struct client *client = CLIENT(HCA(), .rmpp = 1);

	EXPECT_EQ(creation_error(client, 0, -1, 1), -EINVAL);
	EXPECT_EQ(creation_error(client, 1, -1, 1), -EINVAL);
	EXPECT_EQ(creation_error(client, 0, INT_MAX, 1), -EINVAL);
	EXPECT(creation_error(client, 1, INT_MAX, 1));
}

static void read_at_post(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca);
	struct send *send = BUILD(client, .remote_qpn = 0x4567, .pkey_index = 2);
	const struct madsim_packet *packet;

	send->buf->ah = BUILD(client, .dlid = OTHER_LID)->ah;
	send->buf->timeout_ms = SHORT_MS;
	send->buf->retries = 1;
	send->mad->bytes[MAD_SIZE - 1] = 0x5a;
	send_post(send);

	packet = next_packet(hca);
	EXPECT_EQ(packet->dlid, OTHER_LID);
	EXPECT_EQ(packet->dest_qpn, 0x4567);
	EXPECT_EQ(packet->pkey, 0x8002);
	EXPECT_EQ(mad_of(packet)->bytes[MAD_SIZE - 1], 0x5a);
	EXPECT_EQ(send_status(send), IB_WC_RESP_TIMEOUT_ERR);
	EXPECT_EQ(hca_counts(hca).transmitted, 2);

	POST(client, .pkey_index = 1);
	next_packet(hca);
	EXPECT_EQ(next_packet(hca)->pkey, 0x8001);
}

static void check_client_fields(struct client *client, struct send *send)
{
	EXPECT(send->buf->ah == send->ah);
	EXPECT(send->buf->context[1] == client);
	EXPECT_EQ(be16_to_cpu(send->mad->hdr.attr_id), TEST_ATTRIBUTE);
}

static void client_fields_untouched(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca);
	struct send *send = POST(client, .timeout_ms = NEVER_MS);

	client->on_done = check_client_fields;
	send->buf->context[1] = client;
	answer(hca, next_packet(hca));
	expect_answered(send);
}

static void free_leaves_ah(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca);
	struct send *unposted = BUILD(client), *refused = BUILD(client);
	u32 ahs = hca_counts(hca).ahs;

	REQUIRE(!madsim_refuse_sends(hca->dev, 1, 1, 1, -EIO));
	REQUIRE(send_try_post(refused));
	ib_free_send_mad(xchg(&unposted->buf, NULL));
	ib_free_send_mad(xchg(&refused->buf, NULL));
	EXPECT_EQ(hca_counts(hca).ahs, ahs);
}

static void received_fields(void)
{
	struct hca *hca = HCA();
	struct client *server = SERVER(hca, PLAIN_CLASS);
	union mad *mad = mad_new(PLAIN_CLASS, GET, 1);
	struct madsim_packet packet = packet_for(mad);
	struct received *first, *second;
	struct rdma_ah_attr attr;
	const struct ib_wc *wc;

	mad->bytes[MAD_SIZE - 1] = 0x77;
	packet.src_qpn = 0x99;
	packet.sl = 5;
	packet.pkey = 0x8002;
	packet.has_grh = true;
	packet.grh.sgid = make_gid(7);
	inject(hca, &packet);
	inject_mad(hca, mad_new(PLAIN_CLASS, GET, 2));
	first = next_received(server);
	second = next_received(server);

	wc = first->wc->wc;
	EXPECT_EQ(wc->status, IB_WC_SUCCESS);
	EXPECT_EQ(wc->byte_len, GRH_SIZE + MAD_SIZE);
	EXPECT_EQ(wc->slid, PEER_LID);
	EXPECT_EQ(wc->src_qp, 0x99);
	EXPECT_EQ(wc->sl, 5);
	EXPECT_EQ(wc->pkey_index, 2);
	EXPECT_EQ(wc->wc_flags, IB_WC_GRH);
	/* Under the stock layer, mlx5 names a hidden QP here. */
	EXPECT_EQ(wc->qp->qp_num, server->agent->qp->qp_num);
	EXPECT(!memcmp(first->wc->recv_buf.grh, &packet.grh, GRH_SIZE));
	EXPECT(!memcmp(first->mad, mad, MAD_SIZE));
	EXPECT_EQ(first->wc->mad_len, MAD_SIZE);
	EXPECT_EQ(first->wc->mad_seg_size, MAD_SIZE);
	EXPECT(!first->request);

	/* This reads the GRH area although the packet had none. */
	REQUIRE(second->wc->recv_buf.grh);
	EXPECT(!ib_init_ah_attr_from_wc(hca->ibdev, 1, second->wc->wc, second->wc->recv_buf.grh,
					&attr));
	EXPECT_EQ(rdma_ah_get_dlid(&attr), PEER_LID);
}

static void outlives_device(void)
{
	struct hca *hca = HCA();
	struct client *server = SERVER(hca, PLAIN_CLASS);
	struct received *received;

	inject_mad(hca, mad_new(PLAIN_CLASS, GET, 42));
	received = next_received(server);
	client_unregister(server);
	hca_destroy(hca);

	EXPECT_EQ(tid_of(received->mad), 42);
	EXPECT_EQ(received->wc->wc->slid, PEER_LID);
	received_free(received);
}

static void hoarded_buffers(void)
{
	struct hca *hca = HCA();
	struct client *server = SERVER(hca, PLAIN_CLASS);
	union mad *mad = mad_new(PLAIN_CLASS, GET, 0);
	unsigned int total = recv_queue_size + 64;
	unsigned int n;

	for (n = 0; n < total; n++) {
		mad->hdr.tid = cpu_to_be64(n);
		inject_mad(hca, mad);
	}
	AWAIT(atomic_read(&server->nr_received) == total);
	AWAIT(hca_counts(hca).recvs == 2 * recv_queue_size);
	for (n = 0; n < total; n++)
		REQUIRE(EXPECT_EQ(tid_of(next_received(server)->mad), n));
}

static void short_packets(void)
{
	static const u32 lengths[] = { 0, IB_MGMT_MAD_HDR - 1, IB_MGMT_MAD_HDR, MAD_SIZE - 1 };
	struct hca *hca = HCA();
	struct client *server = SERVER(hca, PLAIN_CLASS);
	union mad *mad = mad_new(PLAIN_CLASS, GET, 1);
	struct madsim_packet packet = packet_for(mad);
	const union mad *received;
	const u32 *length;

	memset(mad->bytes + IB_MGMT_MAD_HDR, 0xff, IB_MGMT_MAD_DATA);
	for_each_row(length, lengths) {
		packet.len = *length;
		inject(hca, &packet);
		inject_mad(hca, mad_new(PLAIN_CLASS, GET, 2));
		if (*length >= IB_MGMT_MAD_HDR) {
			received = next_received(server)->mad;
			EXPECT(!memcmp(received, mad, *length));
			EXPECT(!memchr_inv(received->bytes + *length, 0, MAD_SIZE - *length));
		}
		EXPECT_EQ(tid_of(next_received(server)->mad), 2);
	}
}

static bool touches_page(const void *start, size_t size, phys_addr_t page)
{
	return __pa(start) < page + PAGE_SIZE && __pa(start) + size > page;
}

/* An IOMMU grants whole pages, so a mapping of a buffer's neighbour would expose it too. */
static void out_of_reach(void)
{
	struct hca *hca = HCA();
	struct iommu_domain *domain = iommu_get_domain_for_dev(hca->ibdev->dma_device);
	struct client *server = SERVER(hca, PLAIN_CLASS);
	struct send *request = POST(server, .timeout_ms = NEVER_MS);
	unsigned int n, pages = 0, exposed = 0;
	const union mad *held[64];
	unsigned long iova;
	phys_addr_t page;

	for (n = 0; n < ARRAY_SIZE(held); n++) {
		inject_mad(hca, mad_new(PLAIN_CLASS, GET, n));
		held[n] = next_received(server)->mad;
	}
	hca_await_refill(hca);

	/* A PCI device gets its addresses from 4 GiB downwards. */
	for (iova = SZ_4G - SZ_256M; iova < SZ_4G; iova += PAGE_SIZE) {
		page = iommu_iova_to_phys(domain, iova);
		if (!page)
			continue;
		pages++;
		exposed += touches_page(request->mad, MAD_SIZE, page);
		for (n = 0; n < ARRAY_SIZE(held); n++)
			exposed += touches_page(held[n], MAD_SIZE, page);
	}
	/* Otherwise the walk has missed the receive queues of QP0 and QP1. */
	EXPECT(pages * PAGE_SIZE >= 2 * recv_queue_size * (GRH_SIZE + MAD_SIZE));
	EXPECT_EQ(exposed, 0);
}

const struct test buffer_tests[] = {
	TEST(creation_errors, "C25", "RMPP needs a kernel-RMPP agent, and all else must fit a MAD"),
	TEST(create_and_free_atomically, "C25 C35", "buffers come and go with interrupts off"),
	SCRIPTED_TEST(mad_sizes, "C26",
		      "only version 0x80 on an OPA port, at creation, gives 2048 bytes"),
	TEST(fresh_buffer, "C27 C28 C30", "a new buffer is zero but for its agent and lengths"),
	TEST(unwritten_bytes, "C27", "bytes that the client never wrote leave as zeros"),
	TEST(fresh_rmpp_header, "C29", "a new RMPP buffer's header says only active DATA"),
	TEST(segment_geometry, "C30 C31", "segments are counted, sized, padded and separate"),
	MADCORE_TEST(absurd_lengths, "C32", "negative and enormous lengths are refused"),
	TEST(read_at_post, "C33 C157",
	     "a post takes the latest fields and creation's QP and P_Key"),
	TEST(client_fields_untouched, "C34", "the handler finds the AH and contexts as last set"),
	SCRIPTED_TEST(free_leaves_ah, "C35",
		      "unposted and refused buffers can be freed, sparing the AH"),
	TEST(received_fields, "C62 C65 C66",
	     "completion, GRH and MAD stay valid after the handler"),
	TEST(outlives_device, "C62 C63", "a received MAD can be read and freed after its device"),
	TEST(hoarded_buffers, "C59 C64", "a client that frees nothing still gets all, in order"),
	TEST_IF(NEEDS_IOMMU | NEEDS_MADCORE, out_of_reach, "C62",
		"the IOMMU maps no page of a MAD that a client holds"),
	MADCORE_TEST(short_packets, "C67",
		     "a short packet is padded with zeros, if it has a header"),
	{}
};
