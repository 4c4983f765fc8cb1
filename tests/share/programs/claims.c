// SPDX-License-Identifier: GPL-2.0-only
/* Attribute claims. */
#include <sys/prctl.h>

#include "groups.h"

#define SEGMENT_PAYLOAD	220
#define SEGMENT_DATA	200

static void claim_outranks_method(void)
{
	int client = open_client(PLAIN), whole = open_server(PLAIN, GET);
	int narrow = open_claim(PLAIN, GET, ATTRIBUTE);

	expect_served_by(narrow, client, PLAIN, GET, ATTRIBUTE);
	expect_served_by(whole, client, PLAIN, GET, ATTRIBUTE + 1);
	EXPECT_EQ(madcore_unregister(narrow, 0), 0);
	expect_served_by(whole, client, PLAIN, GET, ATTRIBUTE);
	expect_empty(narrow);
}

static void claim_before_method(void)
{
	int client = open_client(PLAIN), narrow = open_claim(PLAIN, GET, ATTRIBUTE);
	int whole = open_server(PLAIN, GET), setter = open_server(PLAIN, SET);

	expect_served_by(narrow, client, PLAIN, GET, ATTRIBUTE);
	expect_served_by(setter, client, PLAIN, SET, ATTRIBUTE);
	close(narrow);
	expect_served_by(whole, client, PLAIN, GET, ATTRIBUTE);
}

static void whole_range(void)
{
	int client = open_client(PLAIN), whole = open_server(PLAIN, GET);
	__u16 attributes[MADCORE_UMAD_MAX_ATTRIBUTES];
	int narrow = open_port(SERVER_PORT);

	for (int i = 0; i < MADCORE_UMAD_MAX_ATTRIBUTES; i++)
		attributes[i] = i * 16;
	attributes[1] = 0xffff;
	EXPECT_EQ(claim(narrow, PLAIN, GET, attributes, MADCORE_UMAD_MAX_ATTRIBUTES), 0);

	expect_served_by(narrow, client, PLAIN, GET, 0);
	expect_served_by(narrow, client, PLAIN, GET, 0x8010);
	expect_served_by(narrow, client, PLAIN, GET, 0xffff);
	expect_served_by(whole, client, PLAIN, GET, 0x0010);
	expect_served_by(whole, client, PLAIN, GET, 0xfffe);
}

static void overlap_changes_nothing(void)
{
	static const __u16 attributes[] = { 0x0100, ATTRIBUTE, 0x0200 };
	int client = open_client(PLAIN), whole = open_server(PLAIN, GET);
	int owner = open_claim(PLAIN, GET, ATTRIBUTE), late = open_port(SERVER_PORT);

	EXPECT_EQ(claim(late, PLAIN, GET, attributes, 3), -EINVAL);
	expect_served_by(whole, client, PLAIN, GET, 0x0100);
	expect_served_by(owner, client, PLAIN, GET, ATTRIBUTE);
	expect_served_by(whole, client, PLAIN, GET, 0x0200);
	close(owner);
	EXPECT_EQ(claim(late, PLAIN, GET, attributes, 3), 0);
}

/* The line is rate limited, so the conflict is repeated until it shows. */
static void expect_conflict_logged(const __u16 *attribute, const char *key)
{
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK), late = open_port(SERVER_PORT);
	char line[1024] = "", owner[64];

	snprintf(owner, sizeof(owner), "process first-comer, pid %d", getpid());
	lseek(log, 0, SEEK_END);
	while (!strstr(line, owner)) {
		memset(line, 0, sizeof(line));
		if (read(log, line, sizeof(line) - 1) < 0) {
			EXPECT_EQ(claim(late, PLAIN, GET, attribute, !!attribute), -EINVAL);
			usleep(100000);
		}
	}
	EXPECT(strstr(line, "class 0x0b") && strstr(line, "method 0x01") && strstr(line, key));
}

static void log_names_owner(void)
{
	const __u16 attribute = ATTRIBUTE;

	prctl(PR_SET_NAME, "first-comer");
	open_claim(PLAIN, GET, ATTRIBUTE);
	open_server(PLAIN, GET);
	prctl(PR_SET_NAME, "late-comer");
	expect_conflict_logged(&attribute, "attribute 0x0031");
	expect_conflict_logged(NULL, "wire0");
}

static void unclaimed_is_refused(void)
{
	int client = open_client(PLAIN);
	struct packet reply;

	open_claim(PLAIN, GET, ATTRIBUTE);
	open_claim(PLAIN, SET, ATTRIBUTE);
	for (__u8 method = GET; method <= SET; method++) {
		put(client, request(PLAIN, method, ATTRIBUTE + 1, method, FOR_EVER_MS));
		reply = take(client);
		EXPECT_EQ(reply.mad.mad_hdr.method, UMAD_METHOD_GET_RESP);
		EXPECT_EQ(be16toh(reply.mad.mad_hdr.status), 0x000c);
	}
}

static struct packet rmpp_packet(__u16 attribute, __u8 type, __u8 flags, __u32 number, __u32 last)
{
	struct packet packet = request(SA, GET_TABLE, attribute, 1, 0);

	packet.mad.rmpp_hdr = (struct umad_rmpp_hdr){
		.rmpp_version = UMAD_RMPP_VERSION,
		.rmpp_type = type,
		.rmpp_rtime_flags = RMPP_ACTIVE | flags,
		.seg_num = htobe32(number),
		.paylen_newwin = htobe32(last),
	};
	return packet;
}

static void await_rmpp(int fd, __u8 type, __u32 number)
{
	struct packet packet;

	do {
		packet = take(fd);
		EXPECT_EQ(packet.mad.rmpp_hdr.rmpp_type, type);
	} while (be32toh(packet.mad.rmpp_hdr.seg_num) != number);
}

/* The client runs RMPP itself, so the transfer stands still while the claims change. */
static void acks_follow_transfer(void)
{
	int client = open_agent(CLIENT_PORT, SA, NO_METHOD, IB_USER_MAD_USER_RMPP);
	int whole = open_agent(SERVER_PORT, SA, GET_TABLE, IB_USER_MAD_USER_RMPP);
	int narrow = open_claim(SA, GET_TABLE, ATTRIBUTE), newcomer;
	struct packet packet, *answer;
	size_t size;

	put(client, request(SA, GET_TABLE, ATTRIBUTE, 1, 0));
	packet = take(narrow);
	packet.mad.mad_hdr.attr_id = htobe16(ATTRIBUTE + 1);
	packet.hdr.retries = 100;
	answer = long_message(reply_to(&packet), 3 * SEGMENT_DATA, &size);
	EXPECT_EQ(write(narrow, answer, size), size);

	await_rmpp(client, RMPP_DATA, 1);
	put(client, rmpp_packet(ATTRIBUTE + 1, RMPP_ACK, 0, 1, 2));
	await_rmpp(client, RMPP_DATA, 2);
	newcomer = open_claim(SA, GET_TABLE, ATTRIBUTE + 1);
	put(client, rmpp_packet(ATTRIBUTE + 1, RMPP_ACK, 0, 2, 3));
	await_rmpp(client, RMPP_DATA, 3);
	expect_empty(whole);
	expect_empty(newcomer);
}

static void segments_follow_transfer(void)
{
	int client = open_agent(CLIENT_PORT, SA, NO_METHOD, IB_USER_MAD_USER_RMPP);
	int whole = open_server(SA, GET_TABLE), newcomer;
	struct packet message[2];

	put(client, rmpp_packet(ATTRIBUTE, RMPP_DATA, RMPP_FIRST, 1, 2 * SEGMENT_PAYLOAD));
	await_rmpp(client, RMPP_ACK, 1);
	newcomer = open_claim(SA, GET_TABLE, ATTRIBUTE);
	put(client, rmpp_packet(ATTRIBUTE, RMPP_DATA, RMPP_LAST, 2, SEGMENT_PAYLOAD));

	await_readable(whole);
	EXPECT_EQ(read(whole, message, sizeof(message)), sizeof(*message) + SEGMENT_DATA);
	expect_served_by(newcomer, open_client(SA), SA, GET_TABLE, ATTRIBUTE);
}

const struct test claim_tests[] = {
	{ "a claim outranks the method's owner, who gets the traffic back", claim_outranks_method },
	{ "a claim holds against a later owner, and only for its methods", claim_before_method },
	{ "4,096 claims reach both ends of the attribute range", whole_range },
	{ "an overlap fails the whole registration", overlap_changes_nothing },
	{ "the kernel log names the key and the owner's process and pid", log_names_owner },
	{ "an unclaimed Get or Set gets the standard error", unclaimed_is_refused },
	{ "ACKs reach the sender of a reply with another attribute", acks_follow_transfer },
	{ "later segments reach the first one's agent despite a new claim",
	  segments_follow_transfer },
	{}
};
