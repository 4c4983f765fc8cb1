// SPDX-License-Identifier: GPL-2.0-only
/* RoCE, and other ports that lack a QP. The loopback interface must be up. */

#include <linux/in.h>
#include <rdma/ib_cache.h>

#include "contract.h"

static union ib_gid ipv4_gid(u32 address)
{
	union ib_gid gid;

	ipv6_addr_set_v4mapped(cpu_to_be32(address), (struct in6_addr *)&gid);
	return gid;
}

static u8 ipv4_gid_index(struct hca *hca)
{
	const union ib_gid gid = ipv4_gid(INADDR_LOOPBACK);
	const struct ib_gid_attr *attr;
	u8 index;

	attr = rdma_find_gid_by_port(hca->ibdev, &gid, IB_GID_TYPE_ROCE_UDP_ENCAP, 1, NULL);
	REQUIRE(!IS_ERR(attr));
	index = attr->index;
	rdma_put_gid_attr(attr);
	return index;
}

static struct madsim_packet over_ipv4(const union mad *mad, u32 source)
{
	struct madsim_packet packet = packet_for(mad);
	union rdma_network_hdr header = {};

	header.roce4grh.version = 4;
	header.roce4grh.ihl = 5;
	header.roce4grh.saddr = cpu_to_be32(source);
	header.roce4grh.daddr = cpu_to_be32(INADDR_LOOPBACK);
	packet.has_grh = true;
	packet.grh = header.ibgrh;
	packet.network_type = RDMA_NETWORK_IPV4;
	return packet;
}

static struct hca *roce_hca(void)
{
	return HCA(.kind = { [1] = MADSIM_PORT_ROCE });
}

static void check_cm_traffic(struct hca *hca)
{
	struct client *cm = CLIENT(hca, .class = CM_CLASS, .methods = BIT(IB_MGMT_METHOD_SEND));
	struct madsim_packet packet = over_ipv4(mad_new(CM_CLASS, IB_MGMT_METHOD_SEND, 1),
						INADDR_LOOPBACK + 1);
	const union ib_gid peer = ipv4_gid(INADDR_LOOPBACK + 1);

	EXPECT_EQ(hca_counts(hca).qps, 1);
	EXPECT_EQ(REGISTER(hca, .qp0 = true), -EPROTONOSUPPORT);
	inject(hca, &packet);
	EXPECT_EQ(tid_of(next_received(cm)->mad), 1);
	POST(cm, .method = IB_MGMT_METHOD_SEND, .dgid = &peer, .sgid_index = ipv4_gid_index(hca));
	EXPECT_EQ(next_packet(hca)->network_type, RDMA_NETWORK_IPV4);
}

static void cm_on_roce(void)
{
	check_cm_traffic(roce_hca());
	check_cm_traffic(BARE_HCA(.kind = { [1] = MADSIM_PORT_ROCE }));
}

static void no_service(void)
{
	struct hca *hca = HCA(.kind = { [1] = MADSIM_PORT_NO_MAD });

	EXPECT_EQ(hca_counts(hca).qps, 0);
	EXPECT_EQ(REGISTER(hca), -EPROTONOSUPPORT);
}

static void network_header(void)
{
	struct hca *hca = roce_hca();
	struct client *server = SERVER(hca, PLAIN_CLASS);
	struct madsim_packet packet = over_ipv4(mad_new(PLAIN_CLASS, GET, 1), INADDR_LOOPBACK + 1);
	struct ib_mad_recv_wc *wc;

	packet.vlan_id = 42;
	inject(hca, &packet);
	wc = next_received(server)->wc;
	EXPECT_EQ(wc->wc->wc_flags, IB_WC_GRH | IB_WC_WITH_VLAN | IB_WC_WITH_NETWORK_HDR_TYPE);
	EXPECT_EQ(wc->wc->network_hdr_type, RDMA_NETWORK_IPV4);
	EXPECT_EQ(wc->wc->vlan_id, 42);
	EXPECT(!memcmp(wc->recv_buf.grh, &packet.grh, GRH_SIZE));
}

/* The AH of this reply takes a route lookup, which sleeps. */
static void automatic_reply_over_ipv4(void)
{
	struct madsim_packet packet = over_ipv4(mad_new(PLAIN_CLASS, GET, 1), INADDR_LOOPBACK + 1);
	struct hca *hca = roce_hca();
	union rdma_network_hdr header;

	inject(hca, &packet);
	header.ibgrh = next_packet(hca)->grh;
	EXPECT_EQ(be32_to_cpu(header.roce4grh.daddr), INADDR_LOOPBACK + 1);
}

static void response_over_ipv4(void)
{
	const union ib_gid peer = ipv4_gid(INADDR_LOOPBACK + 1);
	struct hca *hca = roce_hca();
	struct send *request = POST(CLIENT(hca), .dgid = &peer, .sgid_index = ipv4_gid_index(hca),
				    .timeout_ms = NEVER_MS);

	answer(hca, next_packet(hca));
	expect_answered(request);
}

static void transfers_by_address(void)
{
	struct hca *hca = roce_hca();
	struct client *server = CLIENT(hca, .class = SA_CLASS, .methods = BIT(GET), .rmpp = 1);
	struct message *messages[2];
	unsigned int n;

	for (n = 0; n < ARRAY_SIZE(messages); n++) {
		messages[n] = message_new(hca, SA_CLASS, GET, 1, 300 + n);
		messages[n]->packet = over_ipv4(messages[n]->mad, INADDR_LOOPBACK + 1 + n);
		message_send_segment(messages[n], 1);
		next_rmpp(hca, RMPP_ACK, 1);
	}
	for (n = 0; n < ARRAY_SIZE(messages); n++) {
		message_send_segment(messages[n], 2);
		expect_message(next_received(server), messages[n]);
	}
}

static void check_single_qp(enum madsim_port_kind kind, u8 class)
{
	struct hca *hca = HCA(.kind = { [1] = kind });

	EXPECT_EQ(hca_counts(hca).qps, 1);
	EXPECT_EQ(REGISTER(hca, .qp0 = class != LID_CLASS), -EPROTONOSUPPORT);
	inject_mad(hca, mad_new(class, GET, 1));
	EXPECT_EQ(mad_of(next_packet(hca))->hdr.method, GET_RESP);
}

static void only_qp1(void)
{
	check_single_qp(MADSIM_PORT_QP1_ONLY, PLAIN_CLASS);
}

static void only_qp0(void)
{
	check_single_qp(MADSIM_PORT_QP0_ONLY, LID_CLASS);
}

const struct test roce_tests[] = {
	SCRIPTED_TEST(cm_on_roce, "C80 C136",
		      "CM works on a RoCE port's one QP, with process_mad or without"),
	SCRIPTED_TEST(no_service, "C136", "a port without the MAD capability gets no QP"),
	SCRIPTED_TEST(network_header, "C137",
		      "header type, VLAN and the IPv4 header reach the client"),
	SCRIPTED_TEST(automatic_reply_over_ipv4, "C137",
		      "a reply is addressed from an IPv4 header"),
	SCRIPTED_MADCORE_TEST(response_over_ipv4, "C138",
			      "a response over IPv4 matches its request"),
	SCRIPTED_MADCORE_TEST(transfers_by_address, "C138",
			      "two RoCE peers may use one TID for RMPP"),
	SCRIPTED_TEST(only_qp1, "C139", "a port without SMI is served on QP1 alone"),
	TEST_IF(NEEDS_OPTIONAL_QP1 | NEEDS_SOFTWARE_HCA, only_qp0, "C13 C139",
		"a port without CM is served on QP0 alone"),
	{}
};
