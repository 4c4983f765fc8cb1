// SPDX-License-Identifier: GPL-2.0-only
/*
 * The software HCA and its peer, through bare verbs. The other tests count on
 * the adapter's objections and on the peer's faults, so these show them at work.
 */

#include <rdma/ib_cache.h>

#include "contract.h"

#define UD_DEPTH	4
#define UD_QKEY		0x1234
#define BUFFER_SIZE	(GRH_SIZE + MADSIM_MAX_PAYLOAD)

/* A QP with one buffer that it sends from, and one that it receives in. */
struct endpoint {
	struct hca *hca;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_qp *qp;
	struct ib_ah *ah;
	u8 *buffer[2];
	u64 dma[2];
};

enum { TX, RX };

static void endpoint_release(void *context)
{
	struct endpoint *end = context;

	if (!IS_ERR_OR_NULL(end->ah))
		rdma_destroy_ah(end->ah, 0);
	if (!IS_ERR_OR_NULL(end->qp))
		ib_destroy_qp(end->qp);
	if (!IS_ERR_OR_NULL(end->cq))
		ib_destroy_cq(end->cq);
	if (!IS_ERR_OR_NULL(end->pd))
		ib_dealloc_pd(end->pd);
	ib_dma_unmap_single(end->hca->ibdev, end->dma[TX], BUFFER_SIZE, DMA_TO_DEVICE);
	ib_dma_unmap_single(end->hca->ibdev, end->dma[RX], BUFFER_SIZE, DMA_FROM_DEVICE);
}

static void move_qp(struct endpoint *end, enum ib_qp_state state, int mask)
{
	struct ib_qp_attr attr = {
		.qp_state = state, .cur_qp_state = IB_QPS_SQE, .port_num = 1, .qkey = UD_QKEY,
	};

	REQUIRE(!ib_modify_qp(end->qp, &attr, IB_QP_STATE | mask));
}

static void map_buffers(struct endpoint *end)
{
	struct ib_device *ibdev = end->hca->ibdev;
	unsigned int n;

	end->buffer[TX] = test_alloc(BUFFER_SIZE);
	end->buffer[RX] = test_alloc(BUFFER_SIZE);
	for (n = 0; n < BUFFER_SIZE; n++)
		end->buffer[TX][n] = payload_byte(n);
	end->dma[TX] = ib_dma_map_single(ibdev, end->buffer[TX], BUFFER_SIZE, DMA_TO_DEVICE);
	REQUIRE(!ib_dma_mapping_error(ibdev, end->dma[TX]));
	end->dma[RX] = ib_dma_map_single(ibdev, end->buffer[RX], BUFFER_SIZE, DMA_FROM_DEVICE);
	REQUIRE(!ib_dma_mapping_error(ibdev, end->dma[RX]));
}

static struct endpoint *endpoint_of_type(struct hca *hca, enum ib_qp_type type)
{
	struct rdma_ah_attr address = { .type = RDMA_AH_ATTR_TYPE_IB, .port_num = 1 };
	const struct ib_cq_init_attr cq_attr = { .cqe = 2 * UD_DEPTH };
	struct endpoint *end = test_alloc(sizeof(*end));
	struct ib_qp_init_attr init = {
		.qp_type = type,
		.port_num = 1,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.cap = { UD_DEPTH, UD_DEPTH, .max_send_sge = 2, .max_recv_sge = 1 },
	};

	end->hca = hca;
	map_buffers(end);
	test_defer(endpoint_release, end);
	end->pd = ib_alloc_pd(hca->ibdev, 0);
	end->cq = ib_create_cq(hca->ibdev, NULL, NULL, NULL, &cq_attr);
	REQUIRE(!IS_ERR(end->pd) && !IS_ERR(end->cq));
	init.send_cq = end->cq;
	init.recv_cq = end->cq;
	end->qp = ib_create_qp(end->pd, &init);
	end->ah = rdma_create_ah(end->pd, &address, 0);
	REQUIRE(!IS_ERR(end->qp) && !IS_ERR(end->ah));

	move_qp(end, IB_QPS_INIT, IB_QP_PKEY_INDEX | IB_QP_QKEY |
		(type == IB_QPT_UD ? IB_QP_PORT : 0));
	move_qp(end, IB_QPS_RTR, 0);
	move_qp(end, IB_QPS_RTS, IB_QP_SQ_PSN);
	return end;
}

static struct endpoint *endpoint_new(struct hca *hca)
{
	return endpoint_of_type(hca, IB_QPT_UD);
}

static struct ib_ud_wr datagram(struct ib_ah *ah, u32 qpn)
{
	return (struct ib_ud_wr) {
		.wr = { .opcode = IB_WR_SEND, .send_flags = IB_SEND_SIGNALED },
		.ah = ah,
		.remote_qpn = qpn,
		.remote_qkey = IB_QP_SET_QKEY,
	};
}

/* The first @len bytes of the buffer, in two pieces. */
static int send_bytes(struct endpoint *end, u32 qpn, u32 len)
{
	struct ib_ud_wr wr = datagram(end->ah, qpn);
	struct ib_sge sge[] = {
		{ end->dma[TX], len / 2, end->pd->local_dma_lkey },
		{ end->dma[TX] + len / 2, len - len / 2, end->pd->local_dma_lkey },
	};

	wr.wr.sg_list = sge;
	wr.wr.num_sge = ARRAY_SIZE(sge);
	return ib_post_send(end->qp, &wr.wr, NULL);
}

static void post_receive(struct endpoint *end)
{
	struct ib_sge sge = { end->dma[RX], BUFFER_SIZE, end->pd->local_dma_lkey };
	struct ib_recv_wr wr = { .sg_list = &sge, .num_sge = 1 };

	REQUIRE(!ib_post_recv(end->qp, &wr, NULL));
}

static struct ib_wc next_completion(struct endpoint *end)
{
	struct ib_wc wc;

	AWAIT(ib_poll_cq(end->cq, 1, &wc));
	return wc;
}

static void cabled_datagrams(void)
{
	struct endpoint *from = endpoint_new(HCA()), *to = endpoint_new(HCA());
	struct ib_wc wc;

	REQUIRE(!madsim_peer_cable(from->hca->peer, 1, to->hca->peer, 1));
	post_receive(to);
	REQUIRE(!send_bytes(from, to->qp->qp_num, MADSIM_MAX_PAYLOAD));
	EXPECT_EQ(next_completion(from).status, IB_WC_SUCCESS);

	wc = next_completion(to);
	EXPECT_EQ(wc.byte_len, BUFFER_SIZE);
	EXPECT_EQ(wc.slid, OUR_LID);
	EXPECT_EQ(wc.src_qp, from->qp->qp_num);
	ib_dma_sync_single_for_cpu(to->hca->ibdev, to->dma[RX], BUFFER_SIZE, DMA_FROM_DEVICE);
	EXPECT(!memcmp(to->buffer[RX] + GRH_SIZE, from->buffer[TX], MADSIM_MAX_PAYLOAD));
}

static void arrival_checks(void)
{
	struct madsim_packet packet = packet_for(mad_new(PLAIN_CLASS, GET, 1));
	struct endpoint *end = endpoint_new(HCA());
	struct madsim_dev *dev = end->hca->dev;

	packet.dest_qpn = end->qp->qp_num;
	EXPECT_EQ(madsim_receive(dev, &packet), -EACCES);
	packet.qkey = UD_QKEY;
	EXPECT_EQ(madsim_receive(dev, &packet), -ENOBUFS);
	post_receive(end);
	packet.pkey = 0x8001;
	EXPECT_EQ(madsim_receive(dev, &packet), -EACCES);

	packet.pkey = IB_DEFAULT_PKEY_PARTIAL;
	packet.dest_qpn = IB_MULTICAST_QPN;
	packet.has_grh = true;
	packet.grh.dgid.raw[0] = 0xff;
	EXPECT_EQ(madsim_receive(dev, &packet), -ENOENT);
	REQUIRE(!ib_attach_mcast(end->qp, &packet.grh.dgid, 0xc000));
	EXPECT_EQ(madsim_receive(dev, &packet), 0);
	EXPECT_EQ(ib_detach_mcast(end->qp, &packet.grh.dgid, 0xc000), 0);
	EXPECT_EQ(madsim_receive(dev, &packet), -ENOENT);
	EXPECT_EQ(next_completion(end).wc_flags, IB_WC_GRH);
}

static void expect_refusal(struct endpoint *end, const struct ib_ud_wr *wr)
{
	EXPECT(ib_post_send(end->qp, &wr->wr, NULL));
	EXPECT_EQ(hca_counts(end->hca).violations, ++end->hca->violations_expected);
}

static void objections(void)
{
	/* The MAD layer's queues do not fit, which leaves QP1 to us. */
	struct hca *hca = HCA(.quiet = true, .max_qp_wr = UD_DEPTH);
	struct endpoint *end = endpoint_of_type(hca, IB_QPT_GSI);
	struct ib_ud_wr wr, second = datagram(end->ah, 1);
	unsigned int n;

	wr = datagram(NULL, 1);
	wr.wr.opcode = IB_WR_RDMA_WRITE;
	expect_refusal(end, &wr);
	wr = datagram(endpoint_new(hca)->ah, 1);
	expect_refusal(end, &wr);
	wr = datagram(end->ah, 1);
	wr.wr.send_flags = 0;
	expect_refusal(end, &wr);
	wr = datagram(end->ah, 1);
	wr.wr.next = &second.wr;
	expect_refusal(end, &wr);

	/* Slots stay taken until their completions are polled. */
	for (n = 0; n < UD_DEPTH; n++)
		REQUIRE(!send_bytes(end, 1, 8));
	AWAIT(!hca_counts(hca).sends);
	expect_refusal(end, &second);
	next_completion(end);
	EXPECT_EQ(send_bytes(end, 1, 8), 0);
}

static void queue_errors(void)
{
	struct endpoint *end = endpoint_new(HCA());
	struct hca *hca = end->hca;
	u32 qpn = end->qp->qp_num;

	RULE(hca, .action = MADSIM_FAIL, .status = IB_WC_LOC_PROT_ERR, .count = 1);
	hca_send_mode(hca, qpn, MADSIM_SEND_STALL);
	REQUIRE(!send_bytes(end, 9, 1) && !send_bytes(end, 9, 2));
	hca_send_mode(hca, qpn, MADSIM_SEND_RUN);
	EXPECT_EQ(next_completion(end).status, IB_WC_LOC_PROT_ERR);
	EXPECT_EQ(next_completion(end).status, IB_WC_WR_FLUSH_ERR);

	move_qp(end, IB_QPS_RTS, IB_QP_CUR_STATE);
	REQUIRE(!send_bytes(end, 9, 3));
	EXPECT_EQ(next_completion(end).status, IB_WC_SUCCESS);
	EXPECT_EQ(next_packet(hca)->len, 3);

	post_receive(end);
	hca_send_mode(hca, qpn, MADSIM_SEND_STALL);
	REQUIRE(!send_bytes(end, 9, 4));
	REQUIRE(!madsim_break_qp(hca->dev, 1, qpn));
	EXPECT_EQ(next_completion(end).status, IB_WC_WR_FLUSH_ERR);
	EXPECT_EQ(next_completion(end).status, IB_WC_WR_FLUSH_ERR);
	EXPECT(wire_is_quiet(hca));
}

static bool has_length(void *length, const struct madsim_packet *packet)
{
	return packet->len == (uintptr_t)length;
}

static void peer_rules(void)
{
	static const u32 lengths[] = { 2, 2, 4, 3 };
	struct endpoint *end = endpoint_new(HCA());
	struct hca *hca = end->hca;
	const struct madsim_packet *late;
	unsigned long start;
	const u32 *length;
	u32 n;

	RULE(hca, .action = MADSIM_DROP, .count = 1);
	RULE(hca, .action = MADSIM_DUPLICATE, .match = has_length, .context = (void *)2);
	RULE(hca, .action = MADSIM_REORDER, .count = 1);
	RULE(hca, .action = MADSIM_DELAY, .skip = 1, .delay_ms = SHORT_MS);
	start = jiffies;
	for (n = 1; n <= 5; n++) {
		REQUIRE(!send_bytes(end, 9, n));
		next_completion(end);
	}

	for_each_row(length, lengths)
		EXPECT_EQ(next_packet(hca)->len, *length);
	late = next_packet(hca);
	EXPECT_EQ(late->len, 5);
	EXPECT(lasted(start, packet_time(late), SHORT_MS));
	EXPECT_EQ(madsim_peer_get_counts(hca->peer).hits, 4);
}

struct listener {
	struct ib_event_handler handler;
	unsigned long events;
};

/* With a port's state, newer mlx5 drivers report a change of speed for the whole device. */
static void note_event(struct ib_event_handler *handler, struct ib_event *event)
{
	if (event->element.port_num)
		set_bit(event->event, &container_of(handler, struct listener, handler)->events);
}

static void stop_listening(void *handler)
{
	ib_unregister_event_handler(handler);
}

static void identity_and_events(void)
{
	struct hca *hca = HCA(.vendor_id = MADSIM_VENDOR_MELLANOX,
			      .device_id = MADSIM_DEVICE_TAVOR);
	struct listener *listener = test_alloc(sizeof(*listener));
	struct ib_port_modify is_sm = { .set_port_cap_mask = IB_PORT_SM };
	const union ib_gid gid = make_gid(5);
	struct ib_port_attr attr;
	const u16 pkey = 0x8005;
	union ib_gid cached;

	EXPECT_EQ(hca->ibdev->attrs.vendor_part_id,
		  on_connectx ? MADSIM_DEVICE_CONNECTX6 : MADSIM_DEVICE_TAVOR);
	REQUIRE(!ib_modify_port(hca->ibdev, 1, 0, &is_sm) && !ib_query_port(hca->ibdev, 1, &attr));
	EXPECT_EQ(attr.port_cap_flags, IB_PORT_SM);

	INIT_IB_EVENT_HANDLER(&listener->handler, hca->ibdev, note_event);
	ib_register_event_handler(&listener->handler);
	test_defer(stop_listening, &listener->handler);
	attr.lid++;
	attr.state = IB_PORT_DOWN;
	REQUIRE(!madsim_set_port(hca->dev, 1, &attr) && !madsim_set_gid(hca->dev, 1, 1, &gid) &&
		!madsim_set_pkeys(hca->dev, 1, 5, &pkey, 1));
	AWAIT(READ_ONCE(listener->events) == (BIT(IB_EVENT_LID_CHANGE) | BIT(IB_EVENT_PORT_ERR) |
					      BIT(IB_EVENT_PKEY_CHANGE)));

	/* The core keeps the GID event to itself. */
	REQUIRE(!rdma_query_gid(hca->ibdev, 1, 1, &cached));
	EXPECT(!memcmp(&cached, &gid, sizeof(gid)));
}

const struct test adapter_tests[] = {
	TEST(cabled_datagrams, "madsim", "4 kB gathered from two pieces cross a cable intact"),
	TEST(arrival_checks, "madsim", "a packet needs the keys, a buffer, and a group's member"),
	SCRIPTED_TEST(objections, "madsim", "what hardware forbids is refused and counted"),
	TEST(queue_errors, "madsim", "a failed send and a broken QP flush what is queued"),
	TEST(peer_rules, "madsim", "the peer drops, duplicates, reorders and delays as scripted"),
	TEST(identity_and_events, "madsim", "IDs and IsSM are reported, and changes raise events"),
	{}
};
