// SPDX-License-Identifier: GPL-2.0-only
/*
 * Random sequences of all that can happen to a request. After each step, every
 * packet and every callback must be one that the model allows, and every one
 * that it demands must have come. For the agent that opts out of redirects, BUSY
 * and pacing, the model is exact; the others are held to their total time.
 */
#include <linux/module.h>

#include "model.h"

#define STEPS		400
#define TIMEOUT_MS	200
#define MAX_TICK_MS	120
#define SLACK_MS	8
#define RMPP_LENGTH	(2 * IB_MGMT_SA_DATA + 1)
#define FIRST_TARGET	0x48
#define PLAIN_CLASS	0x0b

unsigned int model_seed = 1, model_seeds = 2;
module_param(model_seed, uint, 0);
MODULE_PARM_DESC(model_seed, "The first seed of the model suites");
module_param(model_seeds, uint, 0);
MODULE_PARM_DESC(model_seeds, "How many seeds the model suites try");

/* The first and the last query the SA, and the last has full TIDs. */
enum { OPTED_OUT, ORDINARY, PACED, AGENTS };

struct requester {
	struct client *client;
	u32 options;
	int events_seen;
};

/* Its index is its tag, and its attribute on the wire. Times are in ms. */
struct request {
	struct requester *owner;
	struct ib_mad_send_buf *buf;
	struct madsim_capture *packet;	/* the latest */
	bool exact, rmpp, ended;
	u32 timeout, retries, transmissions;
	u32 earliest, latest;		/* for the next expiry if @exact, else for the timeout */

	bool may_be_answered, may_be_busy, may_be_redirect, may_be_cancelled;
	bool is_steered;		/* @packet may be out of date */
	bool must_end;
	u32 place;			/* of its response among those of this step */
	bool answered;
};

struct model {
	struct kunit *test;
	struct fixture *f;
	struct rnd_state rng;
	u32 seed, step, now, places;
	struct requester agents[AGENTS];
	unsigned int count;
	struct request requests[STEPS];
	u32 answered, busy, timed_out, cancelled, redirected;
};

static void check(struct model *m, const struct request *r, bool holds, const char *text)
{
	KUNIT_ASSERT_TRUE_MSG(m->test, holds, "seed %u, step %u, request %td: %s", m->seed, m->step,
			      r - m->requests, text);
}

#define CHECK(m, r, condition) check(m, r, condition, #condition)

static u32 draw(struct model *m, u32 below)
{
	return model_random(&m->rng, below);
}

/* The clock moves in ticks, and each attempt's wait may start up to one late. */
static void start_wait(struct model *m, struct request *r)
{
	u32 waits = r->exact ? 1 : r->retries + 1;

	r->earliest = m->now + waits * r->timeout;
	r->latest = r->earliest + waits * SLACK_MS + (waits - 1) * MAX_TICK_MS;
	/* Pacing and a silent cached target may each add half. */
	if (!r->exact)
		r->latest += waits * r->timeout + 2 * MAX_TICK_MS;
}

static void see_packet(struct model *m, struct madsim_capture *packet)
{
	const struct ib_rmpp_mad *mad = (void *)packet->data;
	struct request *r = m->requests + be16_to_cpu(mad->mad_hdr.attr_id);

	if (mad->rmpp_hdr.rmpp_type > IB_MGMT_RMPP_TYPE_DATA)
		return;
	CHECK(m, r, r < m->requests + m->count && !r->ended && !r->may_be_cancelled);
	if (r->exact) {
		CHECK(m, r, r->transmissions <= r->retries);
		CHECK(m, r, !r->transmissions || m->now >= r->earliest);
		start_wait(m, r);
	}
	m->redirected += packet->packet.dest_qpn != 1;
	r->transmissions++;
	r->packet = packet;
	r->is_steered = false;
}

static void see_response(struct model *m, struct request *r, const struct event *event, u32 *place)
{
	const struct ib_mad_hdr *hdr = &event->received->recv_buf.mad->mad_hdr;
	u16 status = be16_to_cpu(hdr->status);

	CHECK(m, r, event->answer && !r->answered && !r->may_be_cancelled);
	CHECK(m, r, be32_to_cpu(hdr->attr_mod) == event->tag && hdr->tid == event->request_tid);
	r->answered = true;
	if (status == IB_MGMT_MAD_STATUS_BUSY && r->may_be_busy) {
		m->busy++;
		return;
	}
	if (status == IB_MGMT_MAD_STATUS_REDIRECT_REQD && r->may_be_redirect)
		return;
	CHECK(m, r, r->may_be_answered && r->place > *place);
	CHECK(m, r, !status || r->owner->options & MADCORE_AGENT_NO_REDIRECT);
	*place = r->place;
	m->answered++;
}

static void see_completion(struct model *m, struct request *r, const struct event *event)
{
	switch (event->status) {
	case IB_WC_SUCCESS:
		CHECK(m, r, r->timeout ? r->answered : r->transmissions == 1);
		break;
	case IB_WC_WR_FLUSH_ERR:
		CHECK(m, r, r->may_be_cancelled && !r->answered);
		m->cancelled++;
		break;
	default:
		CHECK(m, r, event->status == IB_WC_RESP_TIMEOUT_ERR);
		CHECK(m, r, !r->answered && !r->must_end && m->now >= r->earliest);
		CHECK(m, r, !r->exact || r->transmissions == r->retries + 1);
		m->timed_out++;
	}
	CHECK(m, r, !r->exact || event->retries == r->transmissions - 1);
	r->ended = true;
}

static void see_events(struct model *m, struct requester *agent)
{
	u32 place = 0;

	while (agent->events_seen < client_count(agent->client)) {
		const struct event *event = &agent->client->events[agent->events_seen++];
		struct request *r = &m->requests[event->tag];

		CHECK(m, r, r->owner == agent && !r->ended);
		if (event->received)
			see_response(m, r, event, &place);
		else
			see_completion(m, r, event);
	}
}

static void observe(struct model *m)
{
	struct madsim_capture *packet;
	struct request *r;
	int i;

	fixture_settle(m->f);
	while ((packet = fixture_take(m->f)))
		see_packet(m, packet);
	for (i = 0; i < AGENTS; i++)
		see_events(m, &m->agents[i]);
	for (r = m->requests; r < m->requests + m->count; r++) {
		CHECK(m, r, r->ended || (!r->must_end && !r->answered && m->now <= r->latest));
		r->may_be_answered = false;
	}
}

/* Mostly a recent one, so that things pile up on it. */
static struct request *pick(struct model *m, bool ended)
{
	int i = m->count;

	while (i--)
		if (m->requests[i].ended == ended && !draw(m, 3))
			return &m->requests[i];
	return NULL;
}

static void post(struct model *m)
{
	struct requester *owner = &m->agents[draw(m, AGENTS)];
	struct request *r = &m->requests[m->count];
	bool to_sa = owner != m->agents + ORDINARY;
	struct outgoing out = {
		.tid = owner->options & MADCORE_AGENT_FULL_TID ? 1 : m->count + 1,
		.class = to_sa ? 0 : PLAIN_CLASS,
		.attribute = m->count,
		.tag = m->count,
		.dlid = PEER_LID + draw(m, 2),
		.timeout_ms = draw(m, 10) ? TIMEOUT_MS * (1 + draw(m, 3)) : 0,
		.retries = draw(m, 3),
	};

	out.rmpp = to_sa && out.timeout_ms && !draw(m, 4);
	out.data_len = out.rmpp ? RMPP_LENGTH : 0;
	*r = (struct request){
		.owner = owner,
		.exact = owner == m->agents + OPTED_OUT && !out.rmpp,
		.rmpp = out.rmpp,
		.timeout = out.timeout_ms,
		.retries = out.retries,
		.must_end = !out.timeout_ms,
	};
	m->count++;
	start_wait(m, r);
	r->buf = client_try_post(owner->client, out);
	CHECK(m, r, !IS_ERR(r->buf));
}

static struct ib_rmpp_mad reply_to(const struct model *m, const struct request *r, u16 status)
{
	struct ib_rmpp_mad mad = { .mad_hdr = *(struct ib_mad_hdr *)r->packet->data };

	mad.mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
	mad.mad_hdr.status = cpu_to_be16(status);
	mad.mad_hdr.attr_mod = cpu_to_be32(r - m->requests);
	return mad;
}

static void send_reply(struct model *m, struct request *r, const struct ib_rmpp_mad *mad)
{
	struct madsim_packet packet = madsim_reply_packet(&r->packet->packet, mad, sizeof(*mad));

	CHECK(m, r, !madsim_receive(m->f->dev, &packet));
}

static void expect_answer(struct model *m, struct request *r)
{
	if (!r->may_be_answered)
		r->place = ++m->places;
	r->may_be_answered = true;
	r->must_end = !r->is_steered;
}

/* Several at once, to be delivered in order. A request that has ended gets a duplicate. */
static void respond(struct model *m)
{
	struct ib_rmpp_mad mad;
	struct request *r;
	int i;

	for (i = draw(m, 3); i >= 0; i--) {
		r = pick(m, !draw(m, 3));
		if (!r || !r->packet)
			continue;
		mad = reply_to(m, r, 0);
		expect_answer(m, r);
		send_reply(m, r, &mad);
	}
}

static void name_target(struct model *m, struct request *r, struct ib_rmpp_mad *mad)
{
	bool to_sa = mad->mad_hdr.mgmt_class == IB_MGMT_CLASS_SUBN_ADM;
	const struct ib_class_port_info info = {
		.redirect_lid = cpu_to_be16(PEER_LID + draw(m, 2)),
		.redirect_pkey = cpu_to_be16(IB_DEFAULT_PKEY_FULL),
		/* Few enough for loops, and now and then the forbidden QP0. */
		.redirect_qp = cpu_to_be32(draw(m, 8) ? FIRST_TARGET + draw(m, 2) : 0),
		.redirect_qkey = cpu_to_be32(IB_QP1_QKEY),
	};

	mad->mad_hdr.attr_id = IB_MGMT_CLASSPORTINFO_ATTR_ID;
	memcpy((u8 *)mad + (to_sa ? IB_MGMT_SA_HDR : IB_MGMT_MAD_HDR), &info, sizeof(info));
	r->earliest = r->exact ? r->earliest : 0;
}

static void put_off(struct model *m)
{
	struct request *r = pick(m, !draw(m, 8));
	bool busy = draw(m, 2);
	struct ib_rmpp_mad mad;

	if (!r || !r->packet)
		return;
	mad = reply_to(m, r, busy ? IB_MGMT_MAD_STATUS_BUSY : IB_MGMT_MAD_STATUS_REDIRECT_REQD);
	if (!busy)
		name_target(m, r, &mad);
	if (r->owner == m->agents + OPTED_OUT) {
		expect_answer(m, r);
	} else {
		r->may_be_busy |= busy;
		r->may_be_redirect |= !busy;
		r->is_steered = true;
	}
	send_reply(m, r, &mad);
}

/* Progress refills the retries, and the last ACK leaves a single wait. */
static void acknowledge(struct model *m)
{
	struct request *r = pick(m, false);
	struct ib_rmpp_mad mad;

	if (!r || !r->rmpp || !r->packet || r->is_steered)
		return;
	mad = reply_to(m, r, 0);
	mad.rmpp_hdr = ((struct ib_rmpp_mad *)r->packet->data)->rmpp_hdr;
	mad.rmpp_hdr.rmpp_type = IB_MGMT_RMPP_TYPE_ACK;
	mad.rmpp_hdr.paylen_newwin = cpu_to_be32(be32_to_cpu(mad.rmpp_hdr.seg_num) + 2);
	start_wait(m, r);
	r->earliest = 0;
	send_reply(m, r, &mad);
}

static void tick(struct model *m)
{
	u32 ms = jiffies_to_msecs(1 + draw(m, msecs_to_jiffies(MAX_TICK_MS)));
	struct request *r;

	/* A request may have left a silent target, and now be waiting for its turn. */
	for (r = m->requests; r < m->requests + m->count; r++)
		r->is_steered |= r->packet && r->packet->packet.dest_qpn != 1;
	m->now += ms;
	fixture_advance(m->f, ms);
}

static void cancel_or_modify(struct model *m)
{
	u32 timeout = draw(m, 2) * TIMEOUT_MS * (1 + draw(m, 3));
	struct request *r = pick(m, false);

	if (!r)
		return;
	CHECK(m, r, !ib_modify_mad(r->buf, timeout));
	if (timeout) {
		r->timeout = timeout;
		start_wait(m, r);
		/* Some of the attempts may be spent. */
		r->earliest = r->exact ? r->earliest : 0;
	} else {
		r->may_be_cancelled = true;
		r->must_end = true;
	}
}

static void open_agent(struct model *m, struct requester *agent)
{
	agent->events_seen = 0;
	agent->client = client_open(m->f, (struct madcore_agent_attr){
		.options = agent->options, .rmpp_version = agent != m->agents + ORDINARY });
}

/* Its callbacks are judged at once, and afterwards it may have no more. */
static void unregister(struct model *m)
{
	struct requester *agent = &m->agents[draw(m, AGENTS)];
	struct client *old = agent->client;
	struct request *r;
	int count;

	for (r = m->requests; r < m->requests + m->count; r++)
		if (r->owner == agent && !r->ended)
			r->may_be_cancelled = true;
	client_close(old);
	see_events(m, agent);
	for (r = m->requests; r < m->requests + m->count; r++)
		CHECK(m, r, r->owner != agent || r->ended);

	count = client_count(old);
	open_agent(m, agent);
	observe(m);
	respond(m);
	observe(m);
	KUNIT_ASSERT_EQ(m->test, client_count(old), count);
}

static void take_step(struct model *m)
{
	static const struct {
		void (*act)(struct model *m);
		u32 percent;
	} steps[] = {
		{ post, 28 }, { respond, 10 }, { put_off, 18 }, { acknowledge, 10 }, { tick, 24 },
		{ cancel_or_modify, 8 }, { unregister, 2 },
	};
	u32 choice = draw(m, 100), i;

	for (i = 0; choice >= steps[i].percent; i++)
		choice -= steps[i].percent;
	steps[i].act(m);
	observe(m);
}

static bool all_ended(const struct model *m)
{
	unsigned int i;

	for (i = 0; i < m->count; i++)
		if (!m->requests[i].ended)
			return false;
	return true;
}

static void outcomes_agree_with_the_model(struct kunit *test)
{
	struct model *m = kunit_kzalloc(test, sizeof(*m), GFP_KERNEL);
	int i;

	KUNIT_ASSERT_NOT_NULL(test, m);
	m->test = test;
	m->f = test->priv;
	m->seed = (unsigned long)test->param_value - 1 + model_seed;
	prandom_seed_state(&m->rng, m->seed);
	m->agents[OPTED_OUT].options = MADCORE_AGENT_NO_REDIRECT | MADCORE_AGENT_NO_BUSY_RETRY |
				       MADCORE_AGENT_NO_PACING;
	m->agents[PACED].options = MADCORE_AGENT_FULL_TID;
	for (i = 0; i < AGENTS; i++)
		open_agent(m, &m->agents[i]);

	for (m->step = 0; m->step < STEPS; m->step++)
		take_step(m);
	while (!all_ended(m)) {
		tick(m);
		observe(m);
	}
	kunit_info(test, "%u requests: %u answered, %u busy, %u timed out, %u cancelled; %u packets redirected\n",
		   m->count, m->answered, m->busy, m->timed_out, m->cancelled, m->redirected);
	KUNIT_EXPECT_TRUE(test, m->answered && m->timed_out && m->cancelled && m->redirected);
}

/* A parameter is its seed's number among those tried, from 1. */
static const void *next_seed(const void *previous, char *description)
{
	unsigned long tried = (unsigned long)previous;

	snprintf(description, KUNIT_PARAM_DESC_SIZE, "seed %lu", model_seed + tried);
	return tried < model_seeds ? (void *)(tried + 1) : NULL;
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM_ATTR(outcomes_agree_with_the_model, next_seed,
			      { .speed = KUNIT_SPEED_SLOW }),
	{}
};

static struct kunit_suite suite = {
	.name = "model",
	.init = fixture_init,
	.exit = fixture_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
