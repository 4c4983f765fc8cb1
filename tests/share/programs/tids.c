// SPDX-License-Identifier: GPL-2.0-only
/* Full 64-bit TIDs. */
#include "groups.h"

#define OWN_TID		0xfedcba9876543210
#define REQUESTS	1000
#define STEP		100	/* packets in flight, well below a receive queue */

static void thousand_with_one_tid(void)
{
	int client = open_full_tid_client(PLAIN), server = open_server(PLAIN, GET);
	struct packet packet = request(PLAIN, GET, ATTRIBUTE, OWN_TID, FOR_EVER_MS);
	static struct packet seen[REQUESTS];
	struct madcore_umad_status status;

	for (int first = 0; first < REQUESTS; first += STEP) {
		for (int i = first; i < first + STEP; i++) {
			packet.mad.mad_hdr.attr_mod = htobe32(i);
			put(client, packet);
		}
		for (int i = first; i < first + STEP; i++)
			seen[i] = take(server);
	}
	EXPECT_EQ(madcore_query(client, &status, sizeof(status)), 0);
	EXPECT_EQ(status.outstanding, REQUESTS);

	for (int i = 0; i < REQUESTS; i++) {
		EXPECT_EQ(tid_of(seen[i]) >> 32, tid_of(seen[0]) >> 32 & 0xffffff);
		for (int j = 0; j < i; j++)
			EXPECT(seen[i].mad.mad_hdr.tid != seen[j].mad.mad_hdr.tid);
	}

	/* 387 shares no factor with 1,000, so this answers each once, in a scattered order. */
	for (int first = 0; first < REQUESTS; first += STEP) {
		for (int i = first; i < first + STEP; i++)
			put(server, reply_to(&seen[i * 387 % REQUESTS]));
		for (int i = first; i < first + STEP; i++) {
			packet = take(client);
			EXPECT_EQ(tid_of(packet), OWN_TID);
			EXPECT_EQ(be32toh(packet.mad.mad_hdr.attr_mod), i * 387 % REQUESTS);
		}
	}
	EXPECT_EQ(madcore_query(client, &status, sizeof(status)), 0);
	EXPECT_EQ(status.outstanding, 0);
}

static void same_lower_half(void)
{
	int client = open_full_tid_client(PLAIN), server = open_server(PLAIN, GET);
	struct packet first, second;

	put(client, request(PLAIN, GET, ATTRIBUTE, 0x0000000100000005, FOR_EVER_MS));
	put(client, request(PLAIN, GET, ATTRIBUTE, 0x0000000200000005, FOR_EVER_MS));
	first = take(server);
	second = take(server);
	put(server, reply_to(&second));
	put(server, reply_to(&first));
	EXPECT_EQ(tid_of(take(client)), 0x0000000200000005);
	EXPECT_EQ(tid_of(take(client)), 0x0000000100000005);
}

static void retries_and_late_answer(void)
{
	int client = open_full_tid_client(PLAIN), server = open_server(PLAIN, GET);
	struct packet packet = request(PLAIN, GET, ATTRIBUTE, OWN_TID, 20), old, new;

	packet.hdr.retries = 1;
	put(client, packet);
	old = take(server);
	EXPECT_EQ(tid_of(take(server)), tid_of(old));
	EXPECT_EQ(tid_of(take_timeout(client)), OWN_TID);

	put(client, request(PLAIN, GET, ATTRIBUTE + 1, OWN_TID, FOR_EVER_MS));
	new = take(server);
	put(server, reply_to(&old));
	put(server, reply_to(&new));
	EXPECT_EQ(be16toh(take(client).mad.mad_hdr.attr_id), ATTRIBUTE + 1);
	expect_empty(client);
}

static void long_request_and_response(void)
{
	int client = open_full_tid_client(SA), server = open_server(SA, GET_TABLE);
	struct packet start, *message;
	size_t size;

	message = long_message(request(SA, GET_TABLE, ATTRIBUTE, OWN_TID, FOR_EVER_MS), 999, &size);
	EXPECT_EQ(write(client, message, size), size);
	await_readable(server);
	EXPECT_ERRNO(read(server, &start, sizeof(start)), ENOSPC);
	EXPECT_EQ(tid_of(start) >> 56, 0);
	expect_long_message(server, 999);

	message = long_message(reply_to(&start), 3000, &size);
	EXPECT_EQ(write(server, message, size), size);
	await_readable(client);
	EXPECT_ERRNO(read(client, &start, sizeof(start)), ENOSPC);
	EXPECT_EQ(tid_of(start), OWN_TID);
	expect_long_message(client, 3000);
}

static void responses_keep_requesters_tid(void)
{
	const __u8 method = GET;
	const struct madcore_registration wanted = {
		.mgmt_class = PLAIN,
		.class_version = 1,
		.flags = MADCORE_UMAD_FULL_TID,
		.methods = &method,
		.num_methods = 1,
	};
	int server = open_port(SERVER_PORT);

	EXPECT_EQ(madcore_register(server, &wanted), 0);
	expect_served_by(server, open_client(PLAIN), PLAIN, GET, ATTRIBUTE);
}

static void not_with_user_rmpp(void)
{
	struct madcore_registration wanted = {
		.mgmt_class = SA,
		.rmpp_version = 1,
		.flags = MADCORE_UMAD_FULL_TID | MADCORE_UMAD_USER_RMPP,
	};
	int fd = open_port(CLIENT_PORT);

	EXPECT_EQ(madcore_register(fd, &wanted), -EINVAL);
	wanted.flags = MADCORE_UMAD_USER_RMPP;
	EXPECT_EQ(madcore_register(fd, &wanted), 0);
}

const struct test tid_tests[] = {
	{ "1,000 requests with one TID each get their own answer", thousand_with_one_tid },
	{ "TIDs that differ only in the upper half are told apart", same_lower_half },
	{ "a retry keeps the wire TID; a late answer matches nothing", retries_and_late_answer },
	{ "RMPP works in both directions under a full TID", long_request_and_response },
	{ "a full-TID agent's responses keep the requester's TID", responses_keep_requesters_tid },
	{ "full TIDs are refused with user RMPP", not_with_user_rmpp },
	{}
};
