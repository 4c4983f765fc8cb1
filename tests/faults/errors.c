// SPDX-License-Identifier: GPL-2.0-only
/*
 * Scenarios for fault_sites.ko. One may fail in any way that the layer reports,
 * but the actors and adapters hold it to the usual rules, and it must work
 * again afterwards. guest.sh repeats a test, which gives it new adapters, until
 * nothing fails any more: some memory is allocated only on a port's first use.
 */

#include "faults.h"

#define CONTROLS	"/sys/module/fault_sites/parameters/"
#define FAULTS_PER_TEST	16
#define TIMEOUT_MS	250
#define LONG_DATA	(SZ_4K + 1)
#define PATH_RECORD_DLID 40

struct stage {
	struct host *near, *far;
	struct actor *client;
	struct madcore_target target;
};

static void disarm(void *unused)
{
	write_text(CONTROLS "armed", "0");
}

static void sweep(bool (*scenario)(struct stage *), struct stage *stage)
{
	static char site[512];
	unsigned int n;
	bool worked;

	test_defer(disarm, NULL);
	for (n = 0; n < FAULTS_PER_TEST; n++) {
		write_text(CONTROLS "armed", "1");
		worked = scenario(stage);
		disarm(NULL);
		read_text(CONTROLS "last", site, sizeof(site));
		if (!*strim(site))
			break;
		test_note("%s: %s", worked ? "absorbed" : "reported", site);
		test_row("after %s", site);
	}
	/* After each of the other failures, the next run has shown how far it works again. */
	if (!worked)
		AWAIT(scenario(stage));
}

static struct stage stage_new(u8 class, u32 options)
{
	struct stage stage = { host_new(NEAR_LID), host_new(FAR_LID) };

	host_cable(stage.near, stage.far);
	stage.client = ACTOR(stage.near, .class = class, .options = options);
	return stage;
}

static bool plug_once(struct stage *unused)
{
	struct host *host = host_create(NEAR_LID);
	bool works = !madsim_plug(host->hca->dev);
	struct actor actor;

	/* A port has both its QPs or neither. */
	works = works && !actor_open(&actor, host->ibdev, &(struct actor_spec){ LID_CLASS });
	if (works) {
		actor_close(&actor);
		host_await_refill(host, 2);
	}
	hca_destroy(host->hca);
	return works;
}

static void plugging(void)
{
	sweep(plug_once, NULL);
}

static bool register_once(struct stage *stage)
{
	static const struct actor_spec specs[] = {
		{ PLAIN_CLASS, true },
		{ SA_CLASS, true, MADCORE_AGENT_FULL_TID, true },
		{ LID_CLASS, true, MADCORE_AGENT_IS_SM },
		{ MOVED_CLASS, true, MADCORE_AGENT_OWN_QP },
	};
	struct actor actor;
	unsigned int n;

	for (n = 0; n < ARRAY_SIZE(specs); n++) {
		int ret = actor_open(&actor, stage->near->ibdev, &specs[n]);

		if (ret) {
			EXPECT_EQ(ret, -ENOMEM);
			return false;
		}
		actor_close(&actor);
	}
	return true;
}

static void registering(void)
{
	sweep(register_once, &(struct stage){ host_new(NEAR_LID) });
}

/* What the fault took from a receive queue must come back. */
static bool ask(struct stage *stage, struct question question)
{
	bool answered;

	question.dlid = FAR_LID;
	question.timeout_ms = TIMEOUT_MS;
	question.retries = 1;
	answered = actor_call(stage->client, &question);
	host_await_refill(stage->near, 2);
	host_await_refill(stage->far, 2);
	return answered;
}

static bool get_once(struct stage *stage)
{
	return ask(stage, (struct question){});
}

/* The first try is lost, and the far layer's own reply answers the second. */
static bool retry_once(struct stage *stage)
{
	int before = atomic_read(&stage->client->declined);

	madsim_peer_clear_rules(stage->near->hca->peer);
	RULE(stage->near->hca, .action = MADSIM_DROP, .count = 1);
	ask(stage, (struct question){ .class = UNCLAIMED_CLASS });
	return atomic_read(&stage->client->declined) != before;
}

static void requests(void)
{
	struct stage stage = stage_new(PLAIN_CLASS, 0);

	ACTOR(stage.far, .class = PLAIN_CLASS, .serves = true);
	sweep(get_once, &stage);
	sweep(retry_once, &stage);
}

static bool transfer_once(struct stage *stage)
{
	return ask(stage, (struct question){
		.method = GET_TABLE, .length = LONG_DATA, .reply_length = LONG_DATA });
}

static void transfers(void)
{
	struct stage stage = stage_new(SA_CLASS, MADCORE_AGENT_FULL_TID);

	ACTOR(stage.far, .class = SA_CLASS, .serves = true);
	sweep(transfer_once, &stage);
}

/* The second request goes by the cache, which a change of SM then empties. */
static bool redirect_once(struct stage *stage)
{
	struct madcore_redirection *redirection;
	bool answered;

	redirection = redirect_class(stage->far, MOVED_CLASS, &stage->target);
	if (IS_ERR(redirection))
		return false;
	answered = get_once(stage) && get_once(stage);
	madcore_stop_redirecting(redirection);
	madsim_port_event(stage->near->hca->dev, 1, IB_EVENT_SM_CHANGE);
	test_settle();
	return answered;
}

static void redirecting(void)
{
	struct stage stage = stage_new(MOVED_CLASS, 0);
	struct actor *server = ACTOR(stage.far, MOVED_CLASS, true, MADCORE_AGENT_OWN_QP);

	stage.target.qpn = server->agent->qp->qp_num;
	sweep(redirect_once, &stage);
}

/* Plays a server that is busy, then one that names a GID, then the SA that resolves it. */
static bool put_off(void *dev, const struct madsim_packet *request)
{
	static union mad mad;
	static bool was_busy;
	struct madsim_packet reply = madsim_reply_packet(request, &mad, MAD_SIZE);
	struct ib_class_port_info *info = (void *)mad.bytes + IB_MGMT_MAD_HDR;
	const union ib_gid gid = make_gid(PEER_LID);

	memcpy(&mad, request->data, MAD_SIZE);
	mad.hdr.method = GET_RESP;
	if (mad.hdr.mgmt_class == SA_CLASS) {
		put_unaligned_be16(PEER_LID, mad.bytes + IB_MGMT_SA_HDR + PATH_RECORD_DLID);
	} else if (request->dlid == FAR_LID) {
		was_busy = !was_busy;
		mad.hdr.status = cpu_to_be16(was_busy ? IB_MGMT_MAD_STATUS_BUSY :
							IB_MGMT_MAD_STATUS_REDIRECT_REQD);
		mad.hdr.attr_id = IB_MGMT_CLASSPORTINFO_ATTR_ID;
		memcpy(info->redirect_gid, &gid, sizeof(gid));
		info->redirect_pkey = cpu_to_be16(IB_DEFAULT_PKEY_FULL);
		info->redirect_qp = cpu_to_be32(1);
		info->redirect_qkey = cpu_to_be32(IB_QP1_QKEY);
	}
	madsim_receive(dev, &reply);
	return true;
}

static void detours(void)
{
	struct stage stage = stage_new(PLAIN_CLASS, 0);
	struct hca *hca = stage.near->hca;

	/* With no cache, each request takes the whole detour. */
	lower_parameter("mad_max_redirects", 0);
	madsim_peer_clear_rules(hca->peer);
	RULE(hca, .action = MADSIM_DROP, .match = put_off, .context = hca->dev);
	sweep(get_once, &stage);
	EXPECT(counter(stage.near, 1, "busy") && counter(stage.near, 1, "redirect_followed"));
}

static bool has_event(struct madcore_subscription *subscription, enum madcore_event_type type)
{
	struct madcore_event event;

	while (madcore_take_event(subscription, &event))
		if (event.type == type)
			return true;
	return false;
}

/* A subscription that was granted must get through in the end, whatever fails. */
static bool subscribe_once(struct stage *stage)
{
	struct madcore_subscription *subscription = subscribe_to_all(stage->near, NULL, NULL);
	const struct question report = {
		.dlid = NEAR_LID, .method = REPORT, .timeout_ms = TIMEOUT_MS,
	};

	if (IS_ERR(subscription))
		return false;
	EXPECT(EVENTUALLY(has_event(subscription, MADCORE_EVENT_ACCEPTED)));
	EXPECT(EVENTUALLY(actor_call(stage->client, &report) &&
			  has_event(subscription, MADCORE_EVENT_NOTICE)));
	madcore_unsubscribe(subscription);
	test_settle();
	return true;
}

static void subscribing(void)
{
	struct stage stage = stage_new(SA_CLASS, 0);

	ACTOR(stage.far, .class = SA_CLASS, .serves = true);
	stage.client = ACTOR(stage.far, .class = SA_CLASS);
	sweep(subscribe_once, &stage);
}

/* The send is caught in the hardware, to be posted again after the rebuild. */
static bool break_once(struct stage *stage)
{
	struct hca *hca = stage->near->hca;

	hca_send_mode(hca, 1, MADSIM_SEND_STALL);
	actor_ask(stage->client, &(struct question){ .dlid = PEER_LID });
	REQUIRE(!madsim_break_qp(hca->dev, 1, 1));
	hca_send_mode(hca, 1, MADSIM_SEND_RUN);

	/* The break has flushed the receives, and only a rebuild brings them back. */
	host_await_refill(stage->near, 2);
	AWAIT(actor_is_idle(stage->client));
	return get_once(stage);
}

/* The second send is flushed by the failure of the first. */
static bool fail_send_once(struct stage *stage)
{
	struct hca *hca = stage->near->hca;

	madsim_peer_clear_rules(hca->peer);
	RULE(hca, .action = MADSIM_FAIL, .status = IB_WC_GENERAL_ERR, .count = 1);
	hca_send_mode(hca, 1, MADSIM_SEND_STALL);
	actor_ask(stage->client, &(struct question){ .dlid = FAR_LID });
	actor_ask(stage->client, &(struct question){ .dlid = FAR_LID });
	hca_send_mode(hca, 1, MADSIM_SEND_RUN);
	AWAIT(actor_is_idle(stage->client));
	return get_once(stage);
}

static void recover(bool (*scenario)(struct stage *))
{
	struct stage stage = stage_new(PLAIN_CLASS, 0);

	ACTOR(stage.far, .class = PLAIN_CLASS, .serves = true);
	sweep(scenario, &stage);
}

static void rebuilding(void)
{
	recover(break_once);
}

static void restarting(void)
{
	recover(fail_send_once);
}

const struct test injection_tests[] = {
	MADCORE_TEST(requests, "errors", "a request, a retry and the layer's own reply"),
	MADCORE_TEST(transfers, "errors", "a query to the SA, by RMPP in both directions"),
	MADCORE_TEST(redirecting, "errors", "a redirect is sent, followed and cached"),
	MADCORE_TEST(detours, "errors", "a BUSY is waited out, and the LID of a target looked up"),
	MADCORE_TEST(subscribing, "errors", "a subscription and a Report"),
	MADCORE_TEST(rebuilding, "errors", "a QP comes back from the error state"),
	MADCORE_TEST(restarting, "errors", "a send queue comes back from a send error"),
	MADCORE_TEST(registering, "errors", "agents of each kind come and go"),
	MADCORE_TEST(plugging, "errors", "a device comes and goes"),
	{}
};
