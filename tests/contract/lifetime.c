// SPDX-License-Identifier: GPL-2.0-only
/* Agents that leave, and devices that come and go. */

#include "contract.h"

static bool stays_registered(struct client *client)
{
	test_settle();
	return !READ_ONCE(client->unregistered);
}

static void unregister_cancels(void)
{
	struct hca *hca = HCA();
	struct client *client = SERVER(hca, PLAIN_CLASS);
	struct send *waiting = POST(client, .timeout_ms = NEVER_MS, .retries = 1), *in_flight;

	EXPECT_EQ(send_status(POST(client)), IB_WC_SUCCESS);
	hca_send_mode(hca, 1, MADSIM_SEND_HOLD);
	in_flight = POST(client, .timeout_ms = NEVER_MS);
	client_start_unregister(client);
	EXPECT_EQ(send_status(waiting), IB_WC_WR_FLUSH_ERR);
	EXPECT(stays_registered(client));
	EXPECT(!send_is_done(in_flight));

	client_unregister(client);
	EXPECT_EQ(in_flight->status, IB_WC_WR_FLUSH_ERR);
	EXPECT_EQ(REGISTER(hca, .class = PLAIN_CLASS, .methods = BIT(GET)), 0);
}

static void unregister_awaits_handler(void)
{
	struct hca *hca = HCA();
	struct client *server = SERVER(hca, PLAIN_CLASS);
	unsigned int n;

	server->hold_receives = true;
	for (n = 0; n < 3; n++)
		inject_mad(hca, mad_new(PLAIN_CLASS, GET, n));
	AWAIT(atomic_read(&server->nr_held));
	client_start_unregister(server);
	EXPECT(stays_registered(server));

	WRITE_ONCE(server->hold_receives, false);
	client_unregister(server);
	n = atomic_read(&server->nr_received);
	inject_mad(hca, mad_new(PLAIN_CLASS, GET, 9));
	test_settle();
	EXPECT_EQ(atomic_read(&server->nr_received), n);
}

static void unregister_ends_rmpp(void)
{
	const struct client_spec spec = { .class = SA_CLASS, .methods = BIT(GET), .rmpp = 1 };
	struct hca *hca = HCA();
	struct message *message = message_new(hca, SA_CLASS, GET, 1, 300);
	struct client *server = client_new(hca, &spec);
	u32 ahs = hca_counts(hca).ahs;
	struct send *send;

	message_send_segment(message, 1);
	next_rmpp(hca, RMPP_ACK, 1);
	send = POST(server, .rmpp = true, .data_len = 999, .retries = 9);
	next_rmpp(hca, RMPP_DATA, 1);
	client_unregister(server);
	EXPECT_EQ(send->status, IB_WC_WR_FLUSH_ERR);
	AWAIT(hca_counts(hca).ahs == ahs);

	server = client_new(hca, &spec);
	message_send_segment(message, 2);
	EXPECT(inbox_stays_empty(server));
}

static void unregister_awaits_buffers(void)
{
	struct client *client = CLIENT(HCA());
	struct send *unposted = BUILD(client), *completed = POST(client, .keep = true);

	send_status(completed);
	client_start_unregister(client);
	EXPECT(stays_registered(client));
	send_free(completed);
	EXPECT(stays_registered(client));
	send_free(unposted);
	AWAIT(READ_ONCE(client->unregistered));
}

static void post_successor(struct client *client, struct send *send)
{
	struct send *successor = send->buf->context[1];

	if (successor && send_try_post(successor))
		send_free(successor);
}

static void post_during_unregister(void)
{
	static const int timeouts[] = { 0, SHORT_MS };
	struct hca *hca = HCA();
	const int *timeout_ms;

	for_each_row(timeout_ms, timeouts) {
		struct client *client = CLIENT(hca);
		struct send *late = BUILD(client, .timeout_ms = *timeout_ms);
		struct send *first = POST(client, .timeout_ms = NEVER_MS);

		first->buf->context[1] = late;
		client->on_done = post_successor;
		client_start_unregister(client);
		AWAIT(READ_ONCE(client->unregistered));
		EXPECT_EQ(first->status, IB_WC_WR_FLUSH_ERR);
		EXPECT_EQ(atomic_read(&late->nr_done), late->posted);
	}
}

/* A client of the RDMA core, which has an agent for as long as it has the device. */
static struct {
	struct hca *hca;
	struct client *client;
	bool removed;
} user;

static int user_add(struct ib_device *ibdev)
{
	const struct client_spec spec = { .class = PLAIN_CLASS, .methods = BIT(GET) };
	struct client *client;
	struct send *send;

	if (ibdev != madsim_ib_device(user.hca->dev))
		return -EOPNOTSUPP;

	user.hca->ibdev = ibdev;
	client = client_try_new(user.hca, &spec);
	if (!EXPECT(!IS_ERR(client)))
		return PTR_ERR(client);
	user.client = client;
	send = send_try_new(client, &(struct send_spec){});
	EXPECT(!IS_ERR(send) && !send_try_post(send));
	return 0;
}

static void user_remove(struct ib_device *ibdev, void *data)
{
	const struct client_spec spec = {};
	struct client *latecomer = client_try_new(user.hca, &spec);

	if (EXPECT(!IS_ERR(latecomer)))
		client_unregister(latecomer);
	client_start_unregister(user.client);
	flush_work(&user.client->unregister_work);
	user.removed = true;
}

static struct ib_client core_client = {
	.name = KBUILD_MODNAME,
	.add = user_add,
	.remove = user_remove,
};

static void unregister_user(void *unused)
{
	ib_unregister_client(&core_client);
}

static struct hca *hca_with_user(void)
{
	user = (typeof(user)) { .hca = hca_create(&(struct madsim_config){}, true) };
	REQUIRE(!ib_register_client(&core_client));
	test_defer(unregister_user, NULL);
	hca_plug(user.hca);
	REQUIRE(user.client);
	return user.hca;
}

static void around_other_clients(void)
{
	struct hca *hca = hca_with_user();

	EXPECT_EQ(next_packet(hca)->dlid, PEER_LID);
	madsim_unplug(hca->dev);
	EXPECT(user.removed);
	EXPECT_EQ(REGISTER(hca), -ENODEV);
}

static void hot_removal(void)
{
	struct hca *hca = hca_with_user();
	struct client *client = user.client;
	struct path_query *path = path_query_start(hca, NEVER_MS);
	struct madsim_counts counts;
	unsigned int n;

	/* Sends that wait, are in the hardware and are queued, and replies on QP0. */
	POST(client, .timeout_ms = NEVER_MS);
	inject_mad(hca, mad_new(PLAIN_CLASS, GET, 1));
	next_received(client);
	fill_send_queue(client);
	POST(client, .timeout_ms = NEVER_MS);
	hca_send_mode(hca, 0, MADSIM_SEND_STALL);
	for (n = 0; n < 4; n++)
		inject_mad(hca, mad_new(LID_CLASS, GET, n));
	hca_await_refill(hca);
	test_settle();

	madsim_unplug(hca->dev);
	counts = hca_counts(hca);
	EXPECT_EQ(counts.qps + counts.cqs + counts.pds + counts.ahs, 0);
	EXPECT_EQ(counts.violations, 0);
	EXPECT_EQ(atomic_read(&client->nr_done), send_queue_size + 3);
	EXPECT_EQ(path_query_status(path), -EINTR);
}

static void expect_ready(struct client *client, u16 pkey_index)
{
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;

	REQUIRE(!ib_query_qp(client->agent->qp, &attr, IB_QP_STATE | IB_QP_PKEY_INDEX, &init));
	EXPECT_EQ(attr.qp_state, IB_QPS_RTS);
	EXPECT_EQ(attr.pkey_index, pkey_index);
}

static void set_link(struct hca *hca, enum ib_port_state state, u32 sm_lid)
{
	struct ib_port_attr attr;

	REQUIRE(!madsim_get_port(hca->dev, 1, &attr));
	attr.state = state;
	attr.sm_lid = sm_lid;
	REQUIRE(!madsim_set_port(hca->dev, 1, &attr));
}

static void ports_open(void)
{
	static const u16 late_default[] = { 0x7fff, 0, 0, 0xffff }, no_default = 0x8007;
	struct hca *hca = hca_create(&(struct madsim_config){ .nr_ports = 2 }, true);

	set_link(hca, IB_PORT_DOWN, 0);
	REQUIRE(!madsim_set_pkeys(hca->dev, 1, 0, late_default, ARRAY_SIZE(late_default)));
	REQUIRE(!madsim_set_pkeys(hca->dev, 2, 0, &no_default, 1));
	hca_plug(hca);
	EXPECT_EQ(hca_counts(hca).qps, 4);

	hca_script(hca, FW_REPLY);
	inject_mad(hca, mad_new(LID_CLASS, GET, 1));
	EXPECT_EQ(mad_of(next_packet(hca))->bytes[MAD_SIZE - 1], FW_MARK);
	expect_ready(CLIENT(hca, .qp0 = true), 3);
	expect_ready(CLIENT(hca), 3);
	expect_ready(CLIENT(hca, .port = 2), 0);
}

static void link_events(void)
{
	struct hca *hca = HCA();
	struct client *client = SERVER(hca, PLAIN_CLASS);
	struct send *request = POST(client, .timeout_ms = NEVER_MS);

	set_link(hca, IB_PORT_DOWN, 1);
	set_link(hca, IB_PORT_ACTIVE, 2);
	madsim_port_event(hca->dev, 1, IB_EVENT_CLIENT_REREGISTER);
	EXPECT(send_stays_pending(request));

	answer(hca, next_packet(hca));
	expect_answered(request);
	inject_mad(hca, mad_new(PLAIN_CLASS, GET, 1));
	EXPECT_EQ(tid_of(next_received(client)->mad), 1);
}

const struct test lifetime_tests[] = {
	TEST(unregister_cancels, "C144", "unregistering flushes every send and frees the methods"),
	TEST(unregister_awaits_handler, "C144", "no handler runs once unregistering has returned"),
	TEST(unregister_ends_rmpp, "C144", "unregistering ends transfers in both directions"),
	TEST(unregister_awaits_buffers, "C145", "unregistering waits for every buffer to be freed"),
	TEST(post_during_unregister, "C146", "a post during unregistration fails or completes"),
	TEST(around_other_clients, "C1 C17 C147", "ports serve a later client's add and remove"),
	TEST(ports_open, "C148", "every port opens ready, link or no link, on the default P_Key"),
	TEST(link_events, "C148", "link and SM events leave agents and requests alone"),
	TEST(hot_removal, "C150 C154", "removal with sends in every state releases all, undrained"),
	{}
};
