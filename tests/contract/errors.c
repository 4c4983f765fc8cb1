// SPDX-License-Identifier: GPL-2.0-only
/* Failed sends, failed receives and broken QPs. */

#include "contract.h"

static void check_send_error(struct hca *hca, u32 qpn, unsigned int behind)
{
	struct client *client = CLIENT(hca, .qp0 = !qpn);
	u64 transmitted = hca_counts(hca).transmitted;
	const int retries = COMPAT_STOCK_RETRIES_FAILED_SEND ? 3 : 0;
	struct send *failed, *send;
	unsigned int n;

	test_row("QP%u, %u behind", qpn, behind);
	RULE(hca, .action = MADSIM_FAIL, .status = IB_WC_LOC_PROT_ERR, .skip = 1, .count = 1);
	hca_send_mode(hca, qpn, MADSIM_SEND_STALL);
	POST(client);
	failed = POST(client, .method = SET, .timeout_ms = 1, .retries = 3);
	for (n = 0; n < behind; n++)
		POST(client);
	hca_send_mode(hca, qpn, MADSIM_SEND_RUN);

	list_for_each_entry(send, &client->sends, node)
		REQUIRE(send == failed || EXPECT_EQ(send_status(send), IB_WC_SUCCESS));
	EXPECT_EQ(send_status(failed), retries ? IB_WC_RESP_TIMEOUT_ERR : IB_WC_LOC_PROT_ERR);
	EXPECT_EQ(failed->retries, retries);
	EXPECT_EQ(send_status(POST(client)), IB_WC_SUCCESS);
	EXPECT_EQ(hca_counts(hca).transmitted - transmitted, behind + 3 + retries);
}

static void check_send_errors(struct hca *hca)
{
	check_send_error(hca, 0, 5);
	check_send_error(hca, 1, 0);
	check_send_error(hca, 1, 5);
	check_send_error(hca, 1, send_queue_size + 5);
}

static void send_error(void)
{
	check_send_errors(HCA(.plain_qp1 = true));
}

/* The stock layer sends nothing more on this QP1. */
static void send_error_on_hidden_qp(void)
{
	check_send_errors(HCA());
}

static void failed_send_is_retried(void)
{
	struct hca *hca = HCA(.plain_qp1 = true);
	struct client *client = CLIENT(hca);
	struct send *request;

	RULE(hca, .action = MADSIM_FAIL, .status = IB_WC_GENERAL_ERR, .count = 2);
	EXPECT_EQ(send_status(POST(client)), IB_WC_GENERAL_ERR);
	request = POST(client, .method = SET, .timeout_ms = SHORT_MS, .retries = INT_MAX);
	answer(hca, next_packet(hca));
	expect_answered(request);
	EXPECT(request->retries > 0);
}

static void reposted_request(void)
{
	struct hca *hca = HCA(.plain_qp1 = true);
	struct client *client = CLIENT(hca);
	struct send *request;

	RULE(hca, .action = MADSIM_FAIL, .status = IB_WC_GENERAL_ERR, .count = 1);
	hca_send_mode(hca, 1, MADSIM_SEND_STALL);
	POST(CLIENT(hca));
	request = POST(client, .timeout_ms = NEVER_MS);
	hca_send_mode(hca, 1, MADSIM_SEND_RUN);
	answer(hca, next_packet(hca));
	expect_answered(request);
	EXPECT_EQ(request->retries, 0);
}

static void failed_receives(void)
{
	struct hca *hca = HCA();
	struct client *server = SERVER(hca, PLAIN_CLASS);
	unsigned int n;

	for (n = 0; n < 8; n++)
		REQUIRE(!madsim_fail_receive(hca->dev, 1, 1, IB_WC_LOC_LEN_ERR));
	hca_await_refill(hca);
	inject_mad(hca, mad_new(PLAIN_CLASS, GET, 1));
	EXPECT_EQ(tid_of(next_received(server)->mad), 1);
}

static void check_rebuild(struct hca *hca, u32 qpn)
{
	struct client *client = SERVER(hca, qpn ? PLAIN_CLASS : LID_CLASS);
	struct send *waiting = POST(client, .timeout_ms = NEVER_MS), *caught;
	const struct madsim_packet *packet = next_packet(hca);
	struct madsim_packet response = madsim_reply_packet(packet, mad_answer(packet), MAD_SIZE);

	test_row("QP%u", qpn);
	EXPECT(send_stays_pending(waiting));
	hca_send_mode(hca, qpn, MADSIM_SEND_STALL);
	caught = POST(client);
	REQUIRE(!madsim_break_qp(hca->dev, 1, qpn));
	madsim_set_send_mode(hca->dev, 1, qpn, MADSIM_SEND_RUN);
	send_status(caught);

	hca_await_refill(hca);
	AWAIT(!madsim_receive(hca->dev, &response));
	expect_answered(waiting);
	EXPECT_EQ(send_status(POST(client)), IB_WC_SUCCESS);
}

static void qp_rebuilt(void)
{
	check_rebuild(HCA(), 0);
	check_rebuild(HCA(), 1);
	check_rebuild(HCA(.plain_qp1 = true), 1);
}

static void check_hardware_let_go(struct client *client, struct send *send)
{
	EXPECT_EQ(hca_counts(client->hca).sends, 0);
}

static void hidden_send_queue(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca);
	struct send *send;

	client->on_done = check_hardware_let_go;
	hca_send_mode(hca, 1, MADSIM_SEND_STALL);
	send = POST(client);
	REQUIRE(!madsim_break_qp(hca->dev, 1, 1));
	msleep(4 * SHORT_MS);
	madsim_set_send_mode(hca->dev, 1, 1, MADSIM_SEND_RUN);
	send_status(send);
}

const struct test error_tests[] = {
	TEST(send_error, "C49 C140 C141",
	     "a send error fails one send, and those behind it go again"),
	MADCORE_TEST(send_error_on_hidden_qp, "C141", "so it does where QP1 must be replaced"),
	TEST_IF(NEEDS_SEND_RETRY, failed_send_is_retried, "C49 C141",
		"on a new kernel, a request whose send fails waits and is retried"),
	TEST(reposted_request, "C141", "a request flushed by another's error loses no retry"),
	MADCORE_TEST(failed_receives, "C143", "receives that fail are replaced"),
	MADCORE_TEST(qp_rebuilt, "C143", "a QP in the error state comes back, with its agents"),
	TEST(hidden_send_queue, "C155", "an error on QP1 alone does not release a posted buffer"),
	{}
};
