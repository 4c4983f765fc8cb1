// SPDX-License-Identifier: GPL-2.0-only
/* Redirects and BUSY when the request or the response is an RMPP message. */
#include "redirect_rig.h"

#define RESPONSE	(SA_GET_TABLE | IB_MGMT_METHOD_RESP)

static const struct place target = { 9, 0x48, 0x1234, .pkey = OTHER_PKEY, .sl = 3 };

static struct madsim_capture *rmpp_to(struct fixture *f, struct place where, u8 type, u32 segment)
{
	struct madsim_capture *capture = sent_to(f, where);
	struct ib_rmpp_hdr *rmpp = mad_rmpp_hdr(header_of(capture));

	KUNIT_ASSERT_EQ(f->test, rmpp->rmpp_type, type);
	KUNIT_ASSERT_EQ(f->test, be32_to_cpu(rmpp->seg_num), segment);
	return capture;
}

static struct madsim_capture *data_to(struct fixture *f, struct place where, u32 segment)
{
	struct madsim_capture *capture = rmpp_to(f, where, IB_MGMT_RMPP_TYPE_DATA, segment);

	KUNIT_EXPECT_EQ(f->test, capture->data[IB_MGMT_SA_HDR],
			message_byte((segment - 1) * IB_MGMT_SA_DATA));
	return capture;
}

static void acknowledge(struct fixture *f, struct madsim_capture *data, u32 window)
{
	u32 segment = be32_to_cpu(mad_rmpp_hdr(header_of(data))->seg_num);
	struct ib_mad mad = reply_mad(data, 0);

	*mad_rmpp_hdr(&mad.mad_hdr) = control_header(IB_MGMT_RMPP_TYPE_ACK, 0, segment, window);
	reply_with(f, data, &mad);
}

/* Takes a request of three segments, and returns the last. */
static struct madsim_capture *take_request(struct fixture *f, struct place where)
{
	struct madsim_capture *last;

	acknowledge(f, data_to(f, where, 1), 3);
	data_to(f, where, 2);
	last = data_to(f, where, 3);
	acknowledge(f, last, 3);
	rmpp_to(f, where, IB_MGMT_RMPP_TYPE_ACK, 0);
	return last;
}

static void respond_in_two_segments(struct client *client, struct madsim_capture *request)
{
	struct fixture *f = client->fixture;
	struct ib_rmpp_mad mad;
	u32 number;

	for (number = 1; number <= 2; number++) {
		mad = sa_segment(RESPONSE, be64_to_cpu(header_of(request)->tid), number,
				 number == 2);
		reply_with(f, request, &mad);
		rmpp_to(f, target, IB_MGMT_RMPP_TYPE_ACK, number);
	}
	KUNIT_ASSERT_NOT_NULL(f->test, client->events[0].received);
	KUNIT_EXPECT_TRUE(f->test,
			  message_is_intact(client->events[0].received, 2 * IB_MGMT_SA_DATA));
	EXPECT_HEARD(client, "answer done");
	KUNIT_EXPECT_EQ(f->test, packets_sent(f), 0);
}

static void a_response_is_acknowledged_with_the_target_s_keys(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = rmpp_requester(f);

	ask(client, .method = SA_GET_TABLE);
	redirect(f, sent_to(f, ORIGIN), target);
	respond_in_two_segments(client, sent_to(f, target));
	ask(client, .method = SA_GET_TABLE);
	respond_in_two_segments(client, sent_to(f, target));
}

static void a_request_is_redirected_at_its_first_segment(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = rmpp_requester(f);

	ask(client, .method = SA_GET_TABLE, .segments = 3);
	redirect(f, data_to(f, ORIGIN, 1), target);
	respond_in_two_segments(client, take_request(f, target));
	ask(client, .method = SA_GET_TABLE, .segments = 3);
	respond_in_two_segments(client, take_request(f, target));
}

static void a_request_that_arrived_whole_starts_again(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = rmpp_requester(f);

	ask(client, .method = SA_GET_TABLE, .segments = 3);
	redirect(f, take_request(f, ORIGIN), target);
	KUNIT_EXPECT_EQ(test, packets_sent(f), 1);
	respond_in_two_segments(client, take_request(f, target));
}

/* Some servers send every reply to a GetTable through RMPP. */
static void a_redirect_may_itself_be_an_rmpp_message(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = rmpp_requester(f);
	struct madsim_capture *request;
	struct ib_mad mad;

	ask(client, .method = SA_GET_TABLE);
	request = sent_to(f, ORIGIN);
	mad = redirect_mad(request, target);
	*mad_rmpp_hdr(&mad.mad_hdr) = sa_segment(RESPONSE, 0, 1, true).rmpp_hdr;
	reply_with(f, request, &mad);
	request = sent_to(f, target);
	rmpp_to(f, ORIGIN, IB_MGMT_RMPP_TYPE_ACK, 1);
	respond_in_two_segments(client, request);
}

static void so_may_a_busy(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = rmpp_requester(f);
	struct madsim_capture *request;
	struct ib_mad mad;

	ask(client, .method = SA_GET_TABLE);
	redirect(f, sent_to(f, ORIGIN), target);
	request = sent_to(f, target);
	mad = reply_mad(request, BUSY);
	*mad_rmpp_hdr(&mad.mad_hdr) = sa_segment(RESPONSE, 0, 1, true).rmpp_hdr;
	reply_with(f, request, &mad);
	rmpp_to(f, target, IB_MGMT_RMPP_TYPE_ACK, 1);
	fixture_advance(f, 100);
	respond_in_two_segments(client, sent_to(f, target));
}

static void a_late_ack_of_the_origin_does_not_move_the_window(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = rmpp_requester(f);
	struct madsim_capture *first;

	ask(client, .method = SA_GET_TABLE, .segments = 3);
	first = data_to(f, ORIGIN, 1);
	redirect(f, first, target);
	acknowledge(f, first, 3);
	KUNIT_ASSERT_EQ(test, packets_sent(f), 1);
	respond_in_two_segments(client, take_request(f, target));
}

/* Half of the time is for a target that is silent, and this one is not. */
static void a_slow_response_keeps_its_cached_target(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client = rmpp_requester(f);
	struct madsim_capture *request;
	struct ib_rmpp_mad mad;
	u32 number;

	ask(client);
	redirect(f, sent_to(f, ORIGIN), target);
	reply(f, sent_to(f, target), 0);
	EXPECT_HEARD(client, "answer done");

	ask(client, .method = SA_GET_TABLE, .timeout_ms = 1000);
	request = sent_to(f, target);
	for (number = 1; number <= 4; number++) {
		fixture_advance(f, 180);
		mad = sa_segment(RESPONSE, be64_to_cpu(header_of(request)->tid), number,
				 number == 4);
		reply_with(f, request, &mad);
	}
	EXPECT_HEARD(client, "answer done");
	KUNIT_EXPECT_EQ(test, port_cache(f)->index.count, 1);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_response_is_acknowledged_with_the_target_s_keys),
	KUNIT_CASE(a_request_is_redirected_at_its_first_segment),
	KUNIT_CASE(a_request_that_arrived_whole_starts_again),
	KUNIT_CASE(a_redirect_may_itself_be_an_rmpp_message),
	KUNIT_CASE(so_may_a_busy),
	KUNIT_CASE(a_late_ack_of_the_origin_does_not_move_the_window),
	KUNIT_CASE(a_slow_response_keeps_its_cached_target),
	{}
};

static struct kunit_suite suite = {
	.name = "redirect_rmpp",
	.init = redirect_rig_init,
	.exit = fixture_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
