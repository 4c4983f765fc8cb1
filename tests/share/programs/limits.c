// SPDX-License-Identifier: GPL-2.0-only
/* What a descriptor may hold, and what it never loses. These need our ib_umad, on any core. */
#include "groups.h"

static long counter(int fd, const char *name)
{
	char path[64], line[128];
	long value = -1;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", fd);
	file = fopen(path, "r");
	while (file && fgets(line, sizeof(line), file))
		if (!strncmp(line, name, strlen(name)))
			value = atol(line + strlen(name) + 1);
	EXPECT(value >= 0);
	fclose(file);
	return value;
}

static long port_drops(void)
{
	return atol(read_line("/sys/class/infiniband_mad/umad1/dropped"));
}

/* In steps, so that the hardware's receive queue cannot overflow. */
static void flood(int client, int server, int count)
{
	for (int sent = 1; sent <= count; sent++) {
		put(client, request(PLAIN, GET, ATTRIBUTE, sent, 0));
		while ((sent % 100 == 0 || sent == count) &&
		       counter(server, "umad-queued") + counter(server, "umad-dropped") < sent)
			pause_briefly();
	}
}

static void queue_bound(void)
{
	int client = open_client(PLAIN), server = open_server(PLAIN, GET);
	long before = port_drops();

	set_limits(100, 10000);
	flood(client, server, 1000);
	put(server, request(PLAIN, GET_TABLE, ATTRIBUTE, 5000, 1));
	expect_served_by(open_server(PLAIN, SET), client, PLAIN, SET, ATTRIBUTE);

	EXPECT_EQ(counter(server, "umad-dropped"), 900);
	EXPECT_EQ(port_drops() - before, 900);
	EXPECT_EQ(counter(client, "umad-dropped"), 0);
	for (int i = 1; i <= 100; i++)
		EXPECT_EQ((__u32)tid_of(take(server)), i);
	EXPECT_EQ((__u32)tid_of(take_timeout(server)), 5000);
	expect_empty(server);
	expect_served_by(server, client, PLAIN, GET, ATTRIBUTE);
}

static void response_enters_full_queue(void)
{
	int peer = open_agent(CLIENT_PORT, PLAIN, GET, 0), full = open_server(PLAIN, GET);
	struct packet packet;

	set_limits(2, 100);
	flood(peer, full, 5);
	put(full, request(PLAIN, GET, ATTRIBUTE, 77, FOR_EVER_MS));
	packet = take(peer);
	put(peer, reply_to(&packet));

	/* Receives stay in order, so the drop of this one shows that the response has come. */
	put(peer, request(PLAIN, GET, ATTRIBUTE, 6, 0));
	while (counter(full, "umad-dropped") < 4)
		pause_briefly();
	EXPECT_EQ((__u32)tid_of(take(full)), 1);
	EXPECT_EQ((__u32)tid_of(take(full)), 2);
	EXPECT_EQ((__u32)tid_of(take(full)), 77);
}

static void long_messages_weigh_more(void)
{
	int client = open_client(SA), server = open_server(SA, GET_TABLE);
	struct packet *message;
	size_t size;

	set_limits(10, 100);
	message = long_message(request(SA, GET_TABLE, ATTRIBUTE, 1, 0), 5120 - SA_HEADERS, &size);
	EXPECT_EQ(write(client, message, size), size);
	await_readable(server);
	EXPECT_EQ(counter(server, "umad-queued"), 20);

	put(client, request(SA, GET_TABLE, ATTRIBUTE, 2, 0));
	while (!counter(server, "umad-dropped"))
		pause_briefly();
	expect_long_message(server, 5120 - SA_HEADERS);
	EXPECT_EQ(counter(server, "umad-queued"), 0);
}

static void outstanding_bound(void)
{
	struct packet extra = request(PLAIN, GET_TABLE, ATTRIBUTE, 100, FOR_EVER_MS);
	int client = open_client(PLAIN);

	set_limits(100, 10);
	for (int i = 1; i < 10; i++)
		put(client, request(PLAIN, GET_TABLE, ATTRIBUTE, i, FOR_EVER_MS));
	put(client, request(PLAIN, GET_TABLE, ATTRIBUTE, 10, 1));
	await_readable(client);
	EXPECT_ERRNO(write(client, &extra, sizeof(extra)), ENOBUFS);
	put(open_client(PLAIN), extra);

	take_timeout(client);
	put(client, extra);
	EXPECT_EQ(counter(client, "umad-outstanding"), 10);
	EXPECT_EQ(madcore_unregister(client, 0), 0);
	EXPECT_EQ(counter(client, "umad-outstanding"), 0);
	expect_empty(client);
}

static void failed_request_is_reported(void)
{
	int client = open_client(PLAIN);

	put(client, request(PLAIN, GET, FAILING_ATTRIBUTE, 1, 0));
	put(client, request(PLAIN, GET, FAILING_ATTRIBUTE, 2, FOR_EVER_MS));
	EXPECT_EQ((__u32)tid_of(take_timeout(client)), 2);
	while (counter(client, "umad-outstanding"))
		pause_briefly();
	expect_empty(client);
}

static void tid_is_free_with_its_response(void)
{
	int client = open_client(PLAIN);

	/* The port itself refuses each. */
	for (int i = 0; i < 100; i++) {
		put(client, request(PLAIN, GET, ATTRIBUTE, 1, FOR_EVER_MS));
		EXPECT_EQ(take(client).mad.mad_hdr.method, UMAD_METHOD_GET_RESP);
	}
}

const struct test limit_tests[] = {
	{ "a queue of 100 keeps 100 of 1,000 Gets and a timeout, and counts 900", queue_bound },
	{ "a response enters a full queue", response_enters_full_queue },
	{ "a long message counts by its length", long_messages_weigh_more },
	{ "requests and unread outcomes share a bound", outstanding_bound },
	{ "a request that the hardware fails is reported", failed_request_is_reported },
	{ "a TID is free as soon as its response is read", tid_is_free_with_its_response },
	{}
};
