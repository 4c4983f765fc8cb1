// SPDX-License-Identifier: GPL-2.0-only
/* When a QP is repaired, when the sends of a stalled queue end, and what outlasts a reset. */
#include "fixture.h"
#include "redirect/cache.h"

#define JIFFY_MS	(MSEC_PER_SEC / HZ)
#define STALL_MS	30000

static struct client *open_requester(struct fixture *f)
{
	return client_open(f, (struct madcore_agent_attr){});
}

static void expect_status(struct client *client, int event, enum ib_wc_status status)
{
	struct kunit *test = client->fixture->test;

	KUNIT_ASSERT_GT(test, client_count(client), event);
	KUNIT_EXPECT_NULL(test, client->events[event].received);
	KUNIT_EXPECT_EQ(test, client->events[event].status, status);
}

static void expect_service(struct fixture *f)
{
	struct client *client = open_requester(f);

	fixture_discard_sent(f);
	client_post(client, (struct outgoing){ .timeout_ms = 1000 });
	fixture_answer(f, PEER_LID, fixture_expect_sent(f));
	expect_status(client, 1, IB_WC_SUCCESS);
}

static void stall_card(struct fixture *f, bool stalled)
{
	madsim_stall(f->dev, stalled);
	f->stalled = stalled;
	fixture_settle(f);
}

static void each_send_has_the_whole_stall_limit(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *old = open_requester(f), *young = open_requester(f);
	const struct outgoing set = {
		.method = IB_MGMT_METHOD_SET, .timeout_ms = 10, .retries = 3,
	};

	stall_card(f, true);
	client_post(old, set);
	fixture_advance(f, STALL_MS);
	client_post(young, set);
	KUNIT_EXPECT_EQ(test, client_count(old), 0);
	fixture_advance(f, JIFFY_MS);
	expect_status(old, 0, IB_WC_RESP_TIMEOUT_ERR);
	KUNIT_EXPECT_EQ(test, fixture_events(f, SEND_STALLED), 1);

	/* No repair takes the younger away, so it is answered as on the stock layer. */
	fixture_advance(f, STALL_MS - 1000);
	stall_card(f, false);
	fixture_expect_sent(f);
	fixture_answer(f, PEER_LID, fixture_expect_sent(f));
	KUNIT_EXPECT_NULL(test, fixture_take(f));
	expect_status(young, 1, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, client_count(old), 1);
	KUNIT_EXPECT_EQ(test, fixture_events(f, QP_REBUILT), 0);
}

static void a_new_qp_cures_a_stuck_queue(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = open_requester(f);

	fixture_stall(f, true);
	client_post(client, (struct outgoing){ .method = IB_MGMT_METHOD_SET });
	fixture_advance(f, STALL_MS + JIFFY_MS);
	f->stalled = false;
	expect_status(client, 0, IB_WC_RESP_TIMEOUT_ERR);
	KUNIT_EXPECT_EQ(test, fixture_events(f, QP_REBUILT), 1);
	KUNIT_EXPECT_NULL(test, fixture_take(f));
	expect_service(f);
}

static void nobody_waits_twice_for_a_stalled_card(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *first = open_requester(f), *second = open_requester(f);
	unsigned int i;

	stall_card(f, true);
	client_post(first, (struct outgoing){});
	fixture_advance(f, STALL_MS + JIFFY_MS);

	/* The clock stands still, so this would wait for ever. */
	for (i = 0; i < 200; i++)
		client_post(second, (struct outgoing){ .method = IB_MGMT_METHOD_SET });
	client_close(second);
	KUNIT_EXPECT_EQ(test, client_count(second), 200);
	stall_card(f, false);
	expect_service(f);
}

static void a_failing_repair_backs_off(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = open_requester(f);
	unsigned int second;

	madsim_fail_verb(f->dev, MADSIM_MODIFY_QP, 0, 1, -EIO);
	madsim_fail_verb(f->dev, MADSIM_CREATE_QP, 0, U32_MAX, -EIO);
	madsim_break_qp(f->dev, 1, 1);
	fixture_settle(f);
	KUNIT_EXPECT_EQ(test, PTR_ERR(client_try_post(client, (struct outgoing){})), -EIO);

	/* The reset, and new QPs after 0, 1, 3, 7, 15, 31, 63, 127 and 191 s. */
	for (second = 0; second < 250; second++)
		fixture_advance(f, 1000);
	KUNIT_EXPECT_EQ(test, madsim_get_counts(f->dev).failed_verbs, 10);

	madsim_fail_verb(f->dev, MADSIM_CREATE_QP, 0, 0, 0);
	fixture_advance(f, 64000);
	expect_service(f);
}

static void a_qp_that_cannot_be_destroyed_keeps_its_buffers(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = open_requester(f), *server = client_open_sa_server(f, NULL, 0);
	struct ib_rmpp_mad get = sa_mad(IB_MGMT_METHOD_GET, 1, 1);

	madsim_fail_verb(f->dev, MADSIM_DESTROY_QP, 0, 1, -EIO);
	fixture_stall(f, true);
	client_post(client, (struct outgoing){});
	fixture_advance(f, STALL_MS + JIFFY_MS);
	KUNIT_EXPECT_EQ(test, madsim_get_counts(f->dev).failed_verbs, 1);

	fixture_inject(f, PEER_LID, &get);
	KUNIT_EXPECT_EQ(test, client_count(server), 1);
	fixture_advance(f, STALL_MS + JIFFY_MS);
	f->stalled = false;
	KUNIT_EXPECT_EQ(test, fixture_events(f, QP_REBUILT), 1);
	expect_service(f);
}

static void a_read_is_repeated_once_for_rebuilds(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = open_requester(f);
	unsigned int i;

	client_post(client, (struct outgoing){ .timeout_ms = 10000 });
	client_post(client, (struct outgoing){ .method = IB_MGMT_METHOD_SET, .timeout_ms = 10000 });
	fixture_discard_sent(f);
	for (i = 0; i < 3; i++) {
		madsim_break_qp(f->dev, 1, 1);
		fixture_advance(f, 2000);
	}
	KUNIT_EXPECT_EQ(test, fixture_events(f, QP_REBUILT), 3);
	KUNIT_EXPECT_EQ(test, fixture_expect_sent(f)->mad_hdr.method, IB_MGMT_METHOD_GET);
	KUNIT_EXPECT_NULL(test, fixture_take(f));
}

/* An adapter with the GUID of the fixture's. Its port is in @state, and has only that P_Key. */
static struct mad_port *plug_again(struct fixture *f, struct test_hca *hca,
				   enum ib_port_state state, u16 pkey)
{
	const struct test_hca_spec spec = {
		.config.node_guid = f->device->node_guid, .pkeys = &pkey, .nr_pkeys = 1,
		.unplugged = true,
	};
	struct ib_port_attr attr;
	struct mad_port *port;

	test_hca_destroy(hca);
	KUNIT_ASSERT_EQ(f->test, test_hca_create(hca, &spec), 0);
	madsim_get_port(hca->dev, 1, &attr);
	attr.state = state;
	madsim_set_port(hca->dev, 1, &attr);
	KUNIT_ASSERT_EQ(f->test, madsim_plug(hca->dev), 0);

	/* The device's reference will do. */
	port = mad_port_get(hca->ibdev, 1);
	KUNIT_ASSERT_NOT_NULL(f->test, port);
	mad_port_put(port);
	return port;
}

static unsigned int redirects_of(struct mad_port *port)
{
	flush_workqueue(ib_wq);
	return mad_gsi_services(port)->redirects->index.count;
}

static void a_saved_redirect_waits_for_its_pkey(struct kunit *test)
{
	const struct mad_redirect_record record = {
		.class = IB_MGMT_CLASS_PERF_MGMT,
		.origin = { .lid = 7, .qpn = 1 },
		.target = { .lid = 8, .qpn = 1, .pkey = 0x8005 },
	};
	struct fixture *f = test->priv;
	struct test_hca hca = {};
	struct mad_port *port;
	const char *why;

	madsim_unplug(f->dev);
	port = plug_again(f, &hca, IB_PORT_ACTIVE, record.target.pkey);
	KUNIT_EXPECT_EQ(test, port->params.values[MAD_PARAM_PACE_SA], MAD_OFF);
	KUNIT_EXPECT_EQ(test, mad_redirect_cache_pin(mad_gsi_services(port)->redirects, &record,
						     &why), 0);

	KUNIT_EXPECT_EQ(test, redirects_of(plug_again(f, &hca, IB_PORT_INIT, 0)), 0);
	port = plug_again(f, &hca, IB_PORT_INIT, 0);
	madsim_set_pkeys(hca.dev, 1, 2, &record.target.pkey, 1);
	KUNIT_EXPECT_EQ(test, redirects_of(port), 1);

	/* The SM has done with this port, and has not given it the key. */
	plug_again(f, &hca, IB_PORT_ACTIVE, 0);
	KUNIT_EXPECT_EQ(test, redirects_of(plug_again(f, &hca, IB_PORT_ACTIVE, 0x8005)), 0);
	test_hca_destroy(&hca);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(each_send_has_the_whole_stall_limit),
	KUNIT_CASE(a_new_qp_cures_a_stuck_queue),
	KUNIT_CASE(nobody_waits_twice_for_a_stalled_card),
	KUNIT_CASE(a_failing_repair_backs_off),
	KUNIT_CASE(a_qp_that_cannot_be_destroyed_keeps_its_buffers),
	KUNIT_CASE(a_read_is_repeated_once_for_rebuilds),
	KUNIT_CASE(a_saved_redirect_waits_for_its_pkey),
	{}
};

static struct kunit_suite suite = {
	.name = "repair",
	.init = fixture_init,
	.exit = fixture_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
