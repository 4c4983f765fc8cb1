// SPDX-License-Identifier: GPL-2.0-only
/* Cards that fail, and the habits of real drivers. */

#include <rdma/ib_cache.h>

#include "faults.h"

#define STALL_MS	400
#define SECOND_PKEY	1

static long rebuilds(struct hca *hca, u32 qpn)
{
	return counter(&(struct host){ .hca = hca, .ibdev = hca->ibdev }, qpn, "qp_rebuilt");
}

/* The kernel's SA client may be asking too. */
static const struct madsim_packet *next_of(struct send *send)
{
	const struct madsim_packet *packet;

	do {
		packet = next_packet(send->client->hca);
	} while (tid_of(mad_of(packet)) != send->tid);
	return packet;
}

static void expect_service(struct client *client)
{
	struct send *request = POST(client, .timeout_ms = NEVER_MS);

	answer(client->hca, next_of(request));
	expect_answered(request);
}

/* The stall limit is short from here on. */
static struct hca *impatient(struct hca *hca)
{
	lower_parameter("mad_max_send_stall_ms", STALL_MS);
	return hca;
}

static struct client *client_on(struct hca *hca, u32 qpn)
{
	return CLIENT(hca, .qp0 = !qpn, .class = qpn ? PLAIN_CLASS : LID_CLASS);
}

/* Send errors */

static bool is_doomed(void *context, const struct madsim_packet *packet)
{
	return packet->dlid == OTHER_LID;
}

static void fail_a_send(struct client *client, u16 pkey_index)
{
	RULE(client->hca, .action = MADSIM_FAIL, .status = IB_WC_LOC_PROT_ERR, .count = 1,
	     .match = is_doomed);
	EXPECT_EQ(send_status(POST(client, .dlid = OTHER_LID, .pkey_index = pkey_index)),
		  IB_WC_LOC_PROT_ERR);
}

static void send_error_spares_others(void)
{
	struct hca *hca = HCA();
	struct client *server = SERVER(hca, PLAIN_CLASS), *client = CLIENT(hca);
	struct send *set = POST(client, .method = SET, .timeout_ms = NEVER_MS), *get, *later;
	const struct madsim_packet *set_packet = next_packet(hca), *first, *second;
	const struct ib_qp *qp = client->agent->qp;
	struct ib_pd *pd = qp->pd;

	get = POST(client, .timeout_ms = NEVER_MS);
	next_packet(hca);
	fail_a_send(CLIENT(hca), SECOND_PKEY);
	later = POST(client, .pkey_index = SECOND_PKEY);
	EXPECT_EQ(send_status(later), IB_WC_SUCCESS);
	EXPECT_EQ(rebuilds(hca, 1), 1);
	EXPECT(client->agent->qp == qp && qp->pd == pd);

	/* Its response may have been lost with the old QP. Only a read can be asked again. */
	first = next_packet(hca);
	second = next_packet(hca);
	if (tid_of(mad_of(first)) != get->tid)
		swap(first, second);
	EXPECT_EQ(second->pkey, 0x8001);
	answer(hca, first);
	expect_answered(get);
	EXPECT_EQ(get->retries, 0);
	answer(hca, set_packet);
	expect_answered(set);
	EXPECT(wire_is_quiet(hca));

	inject_mad(hca, mad_new(PLAIN_CLASS, GET, 1));
	EXPECT(next_received(server)->completion.qp == server->agent->qp);
}

static void send_errors_in_a_row(void)
{
	struct client *client = CLIENT(HCA());
	unsigned int n;

	for (n = 0; n < 4; n++)
		fail_a_send(client, 0);
	expect_service(client);
	EXPECT_EQ(rebuilds(client->hca, 1), 4);
}

/* Stalls */

/* More than the hardware takes, of each kind. */
static struct client *load_up(struct hca *hca, u32 qpn)
{
	struct client *client = client_on(hca, qpn);
	unsigned int n;

	for (n = 0; n < send_queue_size + 9; n++)
		POST(client, .method = n % 2 ? GET : SET, .timeout_ms = n % 3 ? NEVER_MS : 0);
	return client;
}

static void expect_all_ended(struct client *client, enum ib_wc_status status)
{
	struct send *send;

	list_for_each_entry(send, &client->sends, node)
		REQUIRE(EXPECT_EQ(send_status(send), status));
}

static void stalled_requests_end(void)
{
	struct hca *hca = impatient(HCA());
	struct client *smi, *gsi, *rmpp = CLIENT(hca, .class = SA_CLASS, .rmpp = 1);
	unsigned long start = jiffies;
	struct send *message;

	madsim_stall(hca->dev, true);
	message = POST(rmpp, .rmpp = true, .data_len = 999, .timeout_ms = NEVER_MS);
	smi = load_up(hca, 0);
	gsi = load_up(hca, 1);
	expect_all_ended(smi, IB_WC_RESP_TIMEOUT_ERR);
	expect_all_ended(gsi, IB_WC_RESP_TIMEOUT_ERR);
	EXPECT_EQ(send_status(message), IB_WC_RESP_TIMEOUT_ERR);
	EXPECT(lasted(start, message->done_time, STALL_MS));

	lower_parameter("mad_max_send_stall_ms", PATIENCE_MS);
	madsim_stall(hca->dev, false);
	expect_service(smi);
	expect_service(gsi);
}

static void allow_destruction(void *dev)
{
	madsim_fail_verb(dev, MADSIM_DESTROY_QP, 0, 0, 0);
}

/* QP1 cannot be replaced, so the hardware keeps the packet. */
static void late_packet_is_intact(void)
{
	struct hca *hca = impatient(HCA());
	struct send *send = BUILD(CLIENT(hca), .keep = true);
	union mad *posted = test_alloc(sizeof(*posted));

	REQUIRE(!madsim_fail_verb(hca->dev, MADSIM_DESTROY_QP, 0, U32_MAX, -EIO));
	test_defer(allow_destruction, hca->dev);
	hca_send_mode(hca, 1, MADSIM_SEND_STALL);
	memset(send->mad->bytes + IB_MGMT_MAD_HDR, 0x5a, IB_MGMT_MAD_DATA);
	memcpy(posted, send->mad, MAD_SIZE);
	EXPECT_EQ(send_status(send_post(send)), IB_WC_RESP_TIMEOUT_ERR);
	memset(send->mad, 0xff, MAD_SIZE);
	send_free(send);

	hca_send_mode(hca, 1, MADSIM_SEND_RUN);
	EXPECT(!memcmp(next_packet(hca)->data, posted, MAD_SIZE));
}

static void check_removal(void (*fault)(struct madsim_dev *dev))
{
	struct hca *hca = impatient(HCA());
	struct client *smi, *gsi;
	struct path_query *path;
	unsigned int n;

	madsim_stall(hca->dev, true);
	path = path_query_start(hca, NEVER_MS);
	smi = load_up(hca, 0);
	gsi = load_up(hca, 1);
	for (n = 0; n < 4; n++)
		inject_mad(hca, mad_new(UNCLAIMED_CLASS, GET, n));
	if (fault)
		fault(hca->dev);

	client_unregister(smi);
	client_unregister(gsi);
	madsim_unplug(hca->dev);
	EXPECT_EQ(atomic_read(&smi->nr_done), send_queue_size + 9);
	EXPECT_EQ(atomic_read(&gsi->nr_done), send_queue_size + 9);
	EXPECT(path_query_status(path));
}

static void stalled_removal(void)
{
	check_removal(NULL);
}

static void vanished_removal(void)
{
	check_removal(madsim_vanish);
}

static void expect_taken_back(struct client *client, struct send *send)
{
	EXPECT_EQ(hca_counts(client->hca).sends, 0);
}

static void roce_keeps_the_ah(void)
{
	union ib_gid peer = make_gid(1);
	struct client *client;
	struct hca *hca;

	lower_parameter("mad_max_send_stall_ms", 4 * STALL_MS);
	hca = HCA(.kind = { [1] = MADSIM_PORT_ROCE });
	AWAIT(!rdma_query_gid(hca->ibdev, 1, 0, &peer));
	client = CLIENT(hca);
	client->on_done = expect_taken_back;
	madsim_stall(hca->dev, true);
	EXPECT_EQ(send_status(POST(client, .dgid = &peer)), IB_WC_RESP_TIMEOUT_ERR);
}

/* Habits */

static void expect_traffic(struct hca *hca)
{
	struct client *server = CLIENT(hca, .class = SA_CLASS, .methods = BIT(GET), .rmpp = 1);
	struct message *message = message_new(hca, SA_CLASS, GET, 1, 300);
	struct send *send;

	expect_service(client_on(hca, 0));
	expect_service(client_on(hca, 1));
	send = POST(server, .rmpp = true, .data_len = 100);
	acknowledge(hca, next_rmpp(hca, RMPP_DATA, 1), 1, 1);
	EXPECT_EQ(send_status(send), IB_WC_SUCCESS);
	message_send(message);
	expect_message(next_received(server), message);
}

static void length_without_grh(void)
{
	expect_traffic(HCA(.length_without_grh = true));
}

static void two_sges(void)
{
	expect_traffic(HCA(.two_sges = true, .length_without_grh = true));
}

static void break_qp(struct hca *hca, u32 qpn)
{
	long before = rebuilds(hca, qpn);

	REQUIRE(!madsim_break_qp(hca->dev, 1, qpn));
	AWAIT(rebuilds(hca, qpn) > before);
}

static void receives_overtake(void)
{
	struct hca *hca = HCA(.receives_overtake = true);
	struct client *client = CLIENT(hca);
	unsigned int n;

	for (n = 0; n < 8; n++) {
		REQUIRE(!madsim_fail_receive(hca->dev, 1, 1, IB_WC_LOC_LEN_ERR));
		expect_service(client);
	}
	hca_await_refill(hca);
	/* The rest never complete before the QP goes, and kmemleak would see them. */
	REQUIRE(!madsim_fail_receive(hca->dev, 1, 1, IB_WC_LOC_LEN_ERR));
}

static void no_reset(void)
{
	struct hca *hca = HCA(.no_reset = true, .plain_qp1 = true);
	struct client *client = CLIENT(hca);

	break_qp(hca, 1);
	msleep(SHORT_MS);
	expect_service(client);
	EXPECT_EQ(rebuilds(hca, 1), 1);
}

/* Its number must not change, so it stays broken, and the late flush finds its buffers there. */
static void no_reset_of_own_qp(void)
{
	struct host host = { .hca = HCA(.no_reset = true) };
	struct actor *actor;

	host.ibdev = host.hca->ibdev;
	actor = ACTOR(&host, PLAIN_CLASS, true, MADCORE_AGENT_OWN_QP);
	REQUIRE(!madsim_break_qp(host.hca->dev, 1, actor->agent->qp->qp_num));
	hca_await_refill(host.hca);
	test_settle();
	EXPECT_EQ(PTR_ERR(actor_ask(actor, &(struct question){ .dlid = PEER_LID })), -EIO);
}

static void bad_reset(void)
{
	struct hca *hca = HCA(.driver_id = RDMA_DRIVER_BNXT_RE, .bad_reset = true);

	break_qp(hca, 1);
	expect_service(CLIENT(hca));
}

static void create_once(void)
{
	struct client *client;
	struct hca *hca;

	hca = impatient(HCA(.driver_id = RDMA_DRIVER_HFI1, .create_once = true, .plain_qp1 = true));
	client = CLIENT(hca);
	hca_send_mode(hca, 1, MADSIM_SEND_STALL);
	EXPECT_EQ(send_status(POST(client)), IB_WC_RESP_TIMEOUT_ERR);
	AWAIT(rebuilds(hca, 1));
	lower_parameter("mad_max_send_stall_ms", PATIENCE_MS);
	hca_send_mode(hca, 1, MADSIM_SEND_RUN);
	expect_service(client);
}

static void spare_slot(void)
{
	struct hca *hca = HCA(.driver_id = RDMA_DRIVER_QEDR, .plain_qp1 = true);
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;

	REQUIRE(!ib_query_qp(CLIENT(hca)->agent->qp, &attr, IB_QP_CAP, &init));
	EXPECT_EQ(attr.cap.max_send_wr, send_queue_size + 1);
	EXPECT_EQ(attr.cap.max_recv_wr, recv_queue_size + 1);
	EXPECT_EQ(hca_counts(hca).recvs, 2 * recv_queue_size);
}

static enum ib_port_state link_state(struct hca *hca)
{
	struct ib_port_attr attr;

	REQUIRE(!madsim_get_port(hca->dev, 1, &attr));
	return attr.state;
}

static struct hca *mlx4_like(void)
{
	return HCA(.driver_id = RDMA_DRIVER_MLX4, .qp0_owns_link = true, .plain_qp1 = true);
}

static void qp0_waits_for_the_link(void)
{
	struct hca *hca = mlx4_like();
	struct client *smi = client_on(hca, 0);
	struct ib_port_attr attr;

	REQUIRE(!madsim_break_qp(hca->dev, 1, 0));
	AWAIT(hca_counts(hca).recvs == recv_queue_size);
	AWAIT(send_try_post(BUILD(smi)) == -EIO);
	break_qp(hca, 1);
	expect_service(CLIENT(hca));
	EXPECT_EQ(link_state(hca), IB_PORT_ACTIVE);

	REQUIRE(!madsim_get_port(hca->dev, 1, &attr));
	attr.state = IB_PORT_INIT;
	REQUIRE(!madsim_set_port(hca->dev, 1, &attr));
	AWAIT(rebuilds(hca, 0));
	EXPECT_EQ(link_state(hca), IB_PORT_INIT);
	expect_service(smi);
}

static void qp0_stalls_with_the_link_up(void)
{
	struct hca *hca = impatient(mlx4_like());
	struct client *smi;

	hca_send_mode(hca, 0, MADSIM_SEND_STALL);
	smi = load_up(hca, 0);
	expect_all_ended(smi, IB_WC_RESP_TIMEOUT_ERR);
	client_unregister(smi);
	msleep(2 * STALL_MS);
	EXPECT_EQ(link_state(hca), IB_PORT_ACTIVE);
	EXPECT_EQ(rebuilds(hca, 0), 0);
}

/* Firmware resets */

static enum madcore_event_type last_event(struct madcore_subscription *subscription)
{
	struct madcore_event event = { .type = MADCORE_EVENT_NOTICE };

	while (madcore_take_event(subscription, &event))
		;
	return event.type;
}

static struct host *host_with_guid(u64 guid)
{
	struct host *host = test_alloc(sizeof(*host));

	host->hca = HCA(.node_guid = cpu_to_be64(guid));
	host->ibdev = host->hca->ibdev;
	return host;
}

static void fail_and_remove(struct host *host)
{
	REQUIRE(!madsim_port_event(host->hca->dev, 1, IB_EVENT_DEVICE_FATAL));
	hca_destroy(host->hca);
}

static bool asks_to_subscribe(struct host *host)
{
	return mad_of(next_packet(host->hca))->hdr.attr_id == cpu_to_be16(IB_SA_ATTR_INFORM_INFO);
}

static void subscriptions_wait_for_their_port(void)
{
	struct host *first = host_with_guid(0x100), *other, *again;
	struct madcore_subscription *staying = subscribe_for_the_test(first);
	struct madcore_subscription *leaving = subscribe_to_all(first, NULL, NULL);

	REQUIRE(!IS_ERR(leaving));
	fail_and_remove(first);
	madcore_unsubscribe(leaving);
	other = host_with_guid(0x200);
	EXPECT(wire_is_quiet(other->hca));
	again = host_with_guid(0x100);
	EXPECT(asks_to_subscribe(again));
	EXPECT(last_event(staying) != MADCORE_EVENT_GONE);

	lower_parameter("mad_event_reset_wait_ms", SHORT_MS);
	fail_and_remove(again);
	AWAIT(last_event(staying) == MADCORE_EVENT_GONE);
	EXPECT(wire_is_quiet(host_with_guid(0x100)->hca));
}

#define ON_ANY(function, claim)		MADCORE_TEST(function, "drivers", claim)
#define HABIT(function, claim)		SCRIPTED_MADCORE_TEST(function, "drivers", claim)

const struct test driver_tests[] = {
	ON_ANY(send_error_spares_others, "QP1 is replaced under its agents and their requests"),
	ON_ANY(send_errors_in_a_row, "so it is after each of several send errors"),
	ON_ANY(stalled_requests_end, "on a stalled card each send ends once, as a timeout"),
	HABIT(late_packet_is_intact, "a packet that leaves after its buffer was freed is intact"),
	ON_ANY(stalled_removal, "a stalled card holds up neither unregistering nor its removal"),
	ON_ANY(vanished_removal, "nor does one that has vanished"),
	HABIT(roce_keeps_the_ah, "on RoCE a stalled send is taken back before its AH may go"),
	SCRIPTED_TEST(length_without_grh, "drivers", "qedr: byte_len leaves out the GRH"),
	HABIT(spare_slot, "qedr: its queues are never quite full"),
	SCRIPTED_TEST(two_sges, "drivers", "pvrdma: every send has two SGEs"),
	HABIT(no_reset, "irdma: RESET does not reset, so QP1 is replaced"),
	HABIT(no_reset_of_own_qp, "irdma: receives that are flushed late are freed once"),
	HABIT(receives_overtake, "bnxt_re: receives complete out of order, or never"),
	HABIT(bad_reset, "bnxt_re: QP1 is replaced without a reset"),
	HABIT(create_once, "hfi1, qib, ocrdma, rxe: QP1 is reset, and never destroyed"),
	HABIT(qp0_waits_for_the_link, "mlx4, mthca: QP0 is repaired only once the link is unused"),
	HABIT(qp0_stalls_with_the_link_up, "mlx4, mthca: its sends end all the same"),
	HABIT(subscriptions_wait_for_their_port, "subscribers of a failed device wait for it"),
	{}
};
