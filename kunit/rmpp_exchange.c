// SPDX-License-Identifier: GPL-2.0-only
/* Whole RMPP exchanges between the layer and a scripted peer, with the clock driven. */
#include "fixture.h"

#define PEER_TID	0x00abcdef00000001ULL
#define RESPONSE	(SA_GET_TABLE | IB_MGMT_METHOD_RESP)

enum action {
	END,
	/* We do this. */
	POST_REQUEST,	/* segments, timeout; 2 retries */
	POST_SET,	/* likewise */
	POST_RESPONSE,	/* segments; 2 retries */
	WAIT,		/* ms */
	/* The peer does this. */
	PEER_DATA,	/* segment, number of the last */
	PEER_ACK,	/* segment, window */
	PEER_TURNS,	/* window: the ACK of a requester that awaits our response */
	PEER_ABORT,	/* status; 1 is a STOP */
	/* This must come of it; anything that is not listed fails the test. */
	SENT_DATA,	/* first segment, last segment */
	SENT_ACK,	/* segment, window */
	SENT_ABORT,	/* status */
	DELIVERED,	/* segments */
	COMPLETED,	/* status, vendor_err */
};

struct step {
	enum action action;
	u32 a, b;
};

#define TIMED_OUT	{ COMPLETED, IB_WC_RESP_TIMEOUT_ERR }
#define SUCCEEDED	{ COMPLETED, IB_WC_SUCCESS }

static const struct exchange {
	const char *name;
	struct step steps[24];
} exchanges[] = {
	{ "a response in two windows", {
		{ POST_RESPONSE, 6 }, { SENT_DATA, 1, 1 }, { PEER_ACK, 1, 4 }, { SENT_DATA, 2, 4 },
		{ PEER_ACK, 4, 9 }, { SENT_DATA, 5, 6 }, { PEER_ACK, 6, 9 }, SUCCEEDED } },
	{ "a window larger than the send queue", {
		{ POST_RESPONSE, 300 }, { SENT_DATA, 1, 1 }, { PEER_ACK, 1, 300 },
		{ SENT_DATA, 2, 300 }, { PEER_ACK, 300, 300 }, SUCCEEDED } },
	{ "without a timeout, an ACK is awaited for 2 s", {
		{ POST_RESPONSE, 2 }, { SENT_DATA, 1, 1 }, { WAIT, 2000 }, { WAIT, 4 },
		{ SENT_DATA, 1, 1 }, { WAIT, 2004 }, { SENT_DATA, 1, 1 }, { WAIT, 2004 },
		TIMED_OUT } },
	{ "a short timeout shortens the wait, also in a later window", {
		{ POST_REQUEST, 3, 100 }, { SENT_DATA, 1, 1 }, { WAIT, 80 }, { PEER_ACK, 1, 3 },
		{ SENT_DATA, 2, 3 }, { WAIT, 100 }, { WAIT, 4 }, { SENT_DATA, 2, 3 } } },
	{ "a long timeout does not lengthen it", {
		{ POST_REQUEST, 2, 60000 }, { SENT_DATA, 1, 1 }, { WAIT, 2004 },
		{ SENT_DATA, 1, 1 } } },
	{ "progress refills the retries", {
		{ POST_RESPONSE, 3 }, { SENT_DATA, 1, 1 }, { WAIT, 2004 }, { SENT_DATA, 1, 1 },
		{ WAIT, 2004 }, { SENT_DATA, 1, 1 }, { PEER_ACK, 1, 3 }, { SENT_DATA, 2, 3 },
		{ PEER_ACK, 2, 3 }, { WAIT, 2004 }, { SENT_DATA, 3, 3 }, { WAIT, 2004 },
		{ SENT_DATA, 3, 3 }, { WAIT, 2004 }, TIMED_OUT } },
	{ "repeated ACKs do not hold off the deadline", {
		{ POST_RESPONSE, 2 }, { SENT_DATA, 1, 1 }, { PEER_ACK, 1, 2 }, { SENT_DATA, 2, 2 },
		{ WAIT, 1500 }, { PEER_ACK, 1, 2 }, { PEER_ACK, 1, 50 }, { WAIT, 504 },
		{ SENT_DATA, 2, 2 } } },
	{ "an ACK beyond the window aborts", {
		{ POST_RESPONSE, 3 }, { SENT_DATA, 1, 1 }, { PEER_ACK, 2, 3 }, { SENT_ABORT, 123 },
		{ COMPLETED, IB_WC_REM_ABORT_ERR, 123 } } },
	{ "a STOP ends the send and gets no answer", {
		{ POST_RESPONSE, 3 }, { SENT_DATA, 1, 1 }, { PEER_ABORT, 1 },
		{ COMPLETED, IB_WC_REM_ABORT_ERR, 1 }, { WAIT, 10000 } } },
	{ "double-sided, as the requester", {
		{ POST_REQUEST, 2, 5000 }, { SENT_DATA, 1, 1 }, { PEER_ACK, 1, 2 },
		{ SENT_DATA, 2, 2 }, { PEER_ACK, 2, 2 }, { SENT_ACK, 0, 1 }, { PEER_ACK, 2, 2 },
		{ SENT_ACK, 0, 1 }, { PEER_DATA, 1, 2 }, { SENT_ACK, 1, 65 }, { PEER_DATA, 2, 2 },
		{ SENT_ACK, 2, 65 }, { DELIVERED, 2 }, SUCCEEDED, { PEER_DATA, 2, 2 } } },
	{ "double-sided, as the responder", {
		{ PEER_DATA, 1, 1 }, { SENT_ACK, 1, 1 }, { DELIVERED, 1 }, { PEER_TURNS, 3 },
		{ POST_RESPONSE, 4 }, { SENT_DATA, 1, 3 }, { PEER_ACK, 3, 4 }, { SENT_DATA, 4, 4 },
		{ PEER_ACK, 4, 4 }, SUCCEEDED } },
	{ "a response stands in for lost ACKs", {
		{ POST_REQUEST, 2, 5000 }, { SENT_DATA, 1, 1 }, { PEER_DATA, 1, 1 },
		{ SENT_ACK, 1, 1 }, { DELIVERED, 1 }, SUCCEEDED } },
	{ "an acknowledged request is not sent again, nor aborted", {
		{ POST_REQUEST, 1, 5000 }, { SENT_DATA, 1, 1 }, { PEER_ACK, 1, 1 },
		{ SENT_ACK, 0, 1 }, { PEER_ABORT, 127 }, { WAIT, 5000 }, { WAIT, 4 }, TIMED_OUT } },
	{ "a request out of order", {
		{ PEER_DATA, 2, 3 }, { PEER_DATA, 1, 3 }, { SENT_ACK, 1, 65 }, { PEER_DATA, 3, 3 },
		{ PEER_DATA, 2, 3 }, { SENT_ACK, 3, 65 }, { DELIVERED, 3 } } },
	{ "a finished request is remembered for 10 s", {
		{ PEER_DATA, 1, 1 }, { SENT_ACK, 1, 1 }, { DELIVERED, 1 }, { WAIT, 10000 },
		{ PEER_DATA, 1, 1 }, { SENT_ACK, 1, 1 }, { WAIT, 4 }, { PEER_DATA, 1, 1 },
		{ SENT_ACK, 1, 1 }, { DELIVERED, 1 } } },
	{ "an unfinished request is aborted after 40 s in one window", {
		{ PEER_DATA, 1, 9 }, { SENT_ACK, 1, 65 }, { WAIT, 30000 }, { PEER_DATA, 2, 9 },
		{ WAIT, 10000 }, { WAIT, 4 }, { SENT_ABORT, 118 }, { PEER_DATA, 3, 3 } } },
	{ "the sender's ABORT frees its reassembly", {
		{ PEER_DATA, 1, 2 }, { SENT_ACK, 1, 65 }, { PEER_ABORT, 126 }, { PEER_DATA, 2, 2 },
		{ WAIT, 50000 } } },
};

KUNIT_ARRAY_PARAM_DESC(exchanges, exchanges, name);

/* Those above are with rmpp_recovery off, and so as on the stock layer. */
#define OPENS(count)	{ POST_RESPONSE, count }, { SENT_DATA, 1, 1 }, { PEER_ACK, 1, 9 }, \
			{ SENT_DATA, 2, 9 }

static const struct exchange recoveries[] = {
	{ "a probe finds the gap, and one segment fills it", {
		OPENS(12), { WAIT, 4 }, { WAIT, 4 }, { SENT_DATA, 1, 1 }, { PEER_ACK, 4, 9 },
		{ SENT_DATA, 5, 5 }, { PEER_ACK, 9, 17 }, { SENT_DATA, 10, 12 },
		{ PEER_ACK, 12, 17 }, SUCCEEDED } },
	{ "a probe draws a lost ACK again", {
		OPENS(10), { WAIT, 8 }, { SENT_DATA, 1, 1 }, { PEER_ACK, 9, 17 },
		{ SENT_DATA, 10, 10 } } },
	{ "two equal ACKs report a gap, and more change nothing", {
		OPENS(9), { PEER_ACK, 4, 9 }, { PEER_ACK, 4, 9 }, { SENT_DATA, 5, 5 },
		{ PEER_ACK, 4, 9 }, { PEER_ACK, 4, 9 }, { PEER_ACK, 7, 9 }, { PEER_ACK, 7, 9 },
		{ SENT_DATA, 8, 8 }, { PEER_ACK, 9, 9 }, SUCCEEDED } },
	{ "a receiver may acknowledge each segment", {
		OPENS(9), { PEER_ACK, 2, 9 }, { PEER_ACK, 3, 9 }, { PEER_ACK, 4, 9 },
		{ PEER_ACK, 9, 9 }, SUCCEEDED } },
	{ "a run of losses has the rest of the window repeated", {
		OPENS(9), { WAIT, 8 }, { SENT_DATA, 1, 1 }, { PEER_ACK, 4, 9 }, { SENT_DATA, 5, 5 },
		{ WAIT, 8 }, { SENT_DATA, 4, 4 }, { PEER_ACK, 5, 9 }, { SENT_DATA, 6, 9 } } },
	{ "so has another run in what was repeated", {
		OPENS(9), { PEER_ACK, 2, 9 }, { PEER_ACK, 2, 9 }, { SENT_DATA, 3, 3 },
		{ PEER_ACK, 3, 9 }, { PEER_ACK, 3, 9 }, { SENT_DATA, 4, 9 }, { WAIT, 8 },
		{ SENT_DATA, 3, 3 }, { PEER_ACK, 4, 9 }, { SENT_DATA, 5, 5 }, { PEER_ACK, 5, 9 },
		{ PEER_ACK, 5, 9 }, { SENT_DATA, 6, 9 } } },
	{ "the ACKs that its duplicates draw report no gap in the next window", {
		OPENS(17), { PEER_ACK, 2, 9 }, { PEER_ACK, 2, 9 }, { SENT_DATA, 3, 3 },
		{ PEER_ACK, 3, 9 }, { PEER_ACK, 3, 9 }, { SENT_DATA, 4, 9 }, { PEER_ACK, 9, 17 },
		{ SENT_DATA, 10, 17 }, { PEER_ACK, 9, 17 }, { PEER_ACK, 9, 17 },
		{ PEER_ACK, 9, 17 }, { WAIT, 8 }, { SENT_DATA, 9, 9 }, { PEER_ACK, 9, 17 },
		{ SENT_DATA, 10, 10 } } },
	{ "a stalled receiver gets four probes, and the retries come on time", {
		OPENS(9), { WAIT, 8 }, { SENT_DATA, 1, 1 }, { WAIT, 32 }, { SENT_DATA, 1, 1 },
		{ WAIT, 128 }, { SENT_DATA, 1, 1 }, { WAIT, 512 }, { SENT_DATA, 1, 1 },
		{ WAIT, 1320 }, { WAIT, 4 }, { SENT_DATA, 2, 9 }, { WAIT, 2000 }, { WAIT, 4 },
		{ SENT_DATA, 2, 9 }, { WAIT, 2004 }, TIMED_OUT } },
	{ "a slow receiver is given its round trip", {
		{ POST_RESPONSE, 3 }, { SENT_DATA, 1, 1 }, { WAIT, 80 }, { PEER_ACK, 1, 2 },
		{ SENT_DATA, 2, 2 }, { WAIT, 164 }, { WAIT, 4 }, { SENT_DATA, 1, 1 } } },
	{ "late answers to probes report no gap, and make the sender patient", {
		OPENS(25), { WAIT, 8 }, { SENT_DATA, 1, 1 }, { WAIT, 32 }, { SENT_DATA, 1, 1 },
		{ PEER_ACK, 9, 17 }, { SENT_DATA, 10, 17 }, { PEER_ACK, 9, 17 },
		{ PEER_ACK, 9, 17 }, { PEER_ACK, 17, 25 }, { SENT_DATA, 18, 25 }, { WAIT, 108 },
		{ WAIT, 4 }, { SENT_DATA, 17, 17 } } },
	{ "a dead receiver gets two", {
		{ POST_RESPONSE, 2 }, { SENT_DATA, 1, 1 }, { WAIT, 104 }, { SENT_DATA, 1, 1 },
		{ WAIT, 416 }, { SENT_DATA, 1, 1 }, { WAIT, 1480 }, { WAIT, 4 },
		{ SENT_DATA, 1, 1 }, { WAIT, 2000 } } },
	{ "a Set is never begun again but by a retry", {
		{ POST_SET, 3, 5000 }, { SENT_DATA, 1, 1 }, { WAIT, 1000 }, { PEER_ACK, 1, 3 },
		{ SENT_DATA, 2, 3 }, { WAIT, 2000 }, { WAIT, 4 }, { SENT_DATA, 2, 3 } } },
	{ "a Set is probed with its second segment", {
		{ POST_SET, 3, 5000 }, { SENT_DATA, 1, 1 }, { PEER_ACK, 1, 3 }, { SENT_DATA, 2, 3 },
		{ WAIT, 8 }, { SENT_DATA, 2, 2 } } },
	{ "the receiver reports each gap once, and tells a probe how far it is", {
		{ PEER_DATA, 1, 8 }, { SENT_ACK, 1, 65 }, { PEER_DATA, 2, 8 }, { PEER_DATA, 1, 8 },
		{ SENT_ACK, 2, 65 }, { PEER_DATA, 4, 8 }, { SENT_ACK, 2, 65 }, { SENT_ACK, 2, 65 },
		{ PEER_DATA, 5, 8 }, { PEER_DATA, 7, 8 }, { PEER_DATA, 3, 8 }, { SENT_ACK, 5, 65 },
		{ SENT_ACK, 5, 65 } } },
};

KUNIT_ARRAY_PARAM_DESC(recoveries, recoveries, name);

struct script {
	struct fixture *f;
	struct client *client;
	u64 tid;
	u8 peer_method;		/* of all that the peer sends */
	int events_seen;
};

static void peer_control(struct script *s, u8 type, u8 status, u32 segment, u32 window)
{
	struct ib_rmpp_mad mad = sa_mad(s->peer_method, 0, s->tid);

	mad.rmpp_hdr = control_header(type, status, segment, window);
	fixture_inject(s->f, PEER_LID, &mad);
}

static void act(struct script *s, const struct step *step)
{
	struct outgoing out = {
		.rmpp = true, .data_len = step->a * IB_MGMT_SA_DATA, .timeout_ms = step->b,
		.retries = 2,
	};
	struct ib_rmpp_mad mad;

	switch (step->action) {
	case POST_REQUEST:
	case POST_SET:
		s->tid = (u64)s->client->agent->hi_tid << 32 | 5;
		s->peer_method = step->action == POST_SET ?
				 IB_MGMT_METHOD_SET | IB_MGMT_METHOD_RESP : RESPONSE;
		fallthrough;
	case POST_RESPONSE:
		out.tid = s->tid;
		out.method = s->peer_method ^ IB_MGMT_METHOD_RESP;
		client_post(s->client, out);
		break;
	case WAIT:
		fixture_advance(s->f, step->a);
		break;
	case PEER_DATA:
		mad = sa_segment(s->peer_method, s->tid, step->a, step->a == step->b);
		fixture_inject(s->f, PEER_LID, &mad);
		break;
	case PEER_ACK:
		peer_control(s, IB_MGMT_RMPP_TYPE_ACK, 0, step->a, step->b);
		break;
	case PEER_TURNS:
		peer_control(s, IB_MGMT_RMPP_TYPE_ACK, 0, 0, step->a);
		break;
	default:
		peer_control(s, step->a == 1 ? IB_MGMT_RMPP_TYPE_STOP : IB_MGMT_RMPP_TYPE_ABORT,
			     step->a, 0, 0);
	}
}

static struct ib_rmpp_hdr *expect_packet(struct script *s, u8 type, u8 status, u32 segment)
{
	struct ib_rmpp_mad *mad = fixture_expect_sent(s->f);
	struct kunit *test = s->f->test;

	KUNIT_ASSERT_EQ(test, be64_to_cpu(mad->mad_hdr.tid), s->tid);
	KUNIT_ASSERT_EQ(test, mad->mad_hdr.method, s->peer_method ^ IB_MGMT_METHOD_RESP);
	KUNIT_ASSERT_EQ(test, mad->rmpp_hdr.rmpp_type, type);
	KUNIT_ASSERT_EQ(test, mad->rmpp_hdr.rmpp_status, status);
	KUNIT_ASSERT_EQ(test, be32_to_cpu(mad->rmpp_hdr.seg_num), segment);
	return &mad->rmpp_hdr;
}

static struct event *expect_event(struct script *s)
{
	KUNIT_ASSERT_LT(s->f->test, s->events_seen, client_count(s->client));
	return &s->client->events[s->events_seen++];
}

static void expect(struct script *s, const struct step *step)
{
	struct kunit *test = s->f->test;
	struct ib_rmpp_hdr *rmpp;
	struct event *event;
	u32 segment;

	switch (step->action) {
	case SENT_DATA:
		for (segment = step->a; segment <= step->b; segment++)
			expect_packet(s, IB_MGMT_RMPP_TYPE_DATA, 0, segment);
		break;
	case SENT_ACK:
		rmpp = expect_packet(s, IB_MGMT_RMPP_TYPE_ACK, 0, step->a);
		KUNIT_ASSERT_EQ(test, be32_to_cpu(rmpp->paylen_newwin), step->b);
		break;
	case SENT_ABORT:
		expect_packet(s, IB_MGMT_RMPP_TYPE_ABORT, step->a, 0);
		break;
	case DELIVERED:
		event = expect_event(s);
		KUNIT_ASSERT_NOT_NULL(test, event->received);
		KUNIT_ASSERT_TRUE(test,
				  message_is_intact(event->received, step->a * IB_MGMT_SA_DATA));
		break;
	default:
		event = expect_event(s);
		KUNIT_ASSERT_NULL(test, event->received);
		KUNIT_ASSERT_EQ(test, event->status, step->a);
		KUNIT_ASSERT_EQ(test, event->vendor_err, step->b);
	}
}

static void run_script(struct kunit *test)
{
	const struct exchange *exchange = test->param_value;
	struct script s = { test->priv, client_open_sa_server(test->priv, NULL, 0), PEER_TID,
			    SA_GET_TABLE };
	const struct step *step;

	for (step = exchange->steps; ; step++) {
		if (step->action >= SENT_DATA) {
			expect(&s, step);
			continue;
		}
		KUNIT_ASSERT_NULL_MSG(test, fixture_take(s.f), "a packet before step %td",
				      step - exchange->steps);
		KUNIT_ASSERT_EQ_MSG(test, client_count(s.client), s.events_seen,
				    "a callback before step %td", step - exchange->steps);
		if (step->action == END)
			break;
		act(&s, step);
	}
}

static void goes_as_scripted(struct kunit *test)
{
	struct fixture *f = test->priv;

	f->port->params.values[MAD_PARAM_RMPP_RECOVERY] = MAD_OFF;
	run_script(test);
}

static void recovers_from_loss(struct kunit *test)
{
	run_script(test);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(goes_as_scripted, exchanges_gen_params),
	KUNIT_CASE_PARAM(recovers_from_loss, recoveries_gen_params),
	{}
};

static struct kunit_suite suite = {
	.name = "rmpp_exchange",
	.init = fixture_init,
	.exit = fixture_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
