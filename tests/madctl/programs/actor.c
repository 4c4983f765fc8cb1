// SPDX-License-Identifier: GPL-2.0-only
/*
 * What madctl is to see, on the device of test_wire.ko:
 *
 *	story [NAME]	known traffic, under that process name; then it waits
 *	hold COUNT	registers so many agents, and waits
 *	claims		registers the longest claim and the longest offer, and waits
 *	flood COUNT	so many round trips
 *	top		drives "madctl top" on a terminal
 */
#include <arpa/inet.h>
#include <err.h>
#include <pty.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "harness.h"

#define SLOW_ANSWER_US	300000

static void wait_to_be_killed(void)
{
	puts("ready");
	fflush(stdout);
	pause();
}

static void answer(int server, __u16 status, unsigned int after_us)
{
	struct packet packet = take(server);

	packet = reply_to(&packet);
	packet.mad.mad_hdr.status = htobe16(status);
	usleep(after_us);
	put(server, packet);
}

/* Nobody claims a Send, and the layer does not answer one. */
static void time_out(int client, __u16 lid, unsigned int retries)
{
	static __u32 tid = 0x100;
	struct packet packet = request(PLAIN, UMAD_METHOD_SEND, ATTRIBUTE, tid++, 20);

	packet.hdr.lid = htobe16(lid);
	packet.hdr.retries = retries;
	put(client, packet);
	take_timeout(client);
}

static void ask_sa_with_grh(void)
{
	struct packet packet = request(SA, GET, UMAD_SA_ATTR_PATH_REC, 0x5a, FOR_EVER_MS);
	FILE *gids = fopen("/sys/class/infiniband/wire0/ports/2/gids/0", "r");
	int server = open_server(SA, GET), client = open_client(SA);
	char gid[INET6_ADDRSTRLEN];

	EXPECT(gids && fscanf(gids, "%45s", gid) == 1);
	EXPECT_EQ(inet_pton(AF_INET6, gid, packet.hdr.gid), 1);
	packet.hdr.grh_present = 1;
	packet.hdr.sl = 3;
	packet.hdr.pkey_index = 1;
	put(client, packet);
	answer(server, 0, 0);
	take(client);
}

/* The tests know these numbers. */
static void tell_story(void)
{
	int server = open_server(PLAIN, GET), client = open_client(PLAIN);
	struct packet stray = request(PLAIN, UMAD_METHOD_GET_RESP, ATTRIBUTE, 0xbad, 0);

	stray.hdr.lid = htobe16(CLIENT_LID);
	put(server, stray);
	for (int i = 0; i < 5; i++)
		expect_served_by(server, client, PLAIN, GET, ATTRIBUTE);

	put(client, request(PLAIN, GET, ATTRIBUTE + 1, 1, FOR_EVER_MS));
	answer(server, UMAD_STATUS_BUSY, 0);
	answer(server, 0, SLOW_ANSWER_US);
	take(client);

	for (int i = 0; i < 3; i++)
		time_out(client, 0x777, 1);
	time_out(client, 0x778, 0);
	ask_sa_with_grh();

	for (int tid = 2; tid < 4; tid++) {
		put(client, request(PLAIN, GET, ATTRIBUTE, tid, FOR_EVER_MS));
		take(server);
	}
}

static void hold(int count)
{
	const struct madcore_registration client = { .mgmt_class = PLAIN, .class_version = 1 };
	int fd = -1;

	for (int i = 0; i < count; i++) {
		if (i % MADCORE_UMAD_MAX_AGENTS == 0)
			fd = open_port(CLIENT_PORT);
		EXPECT(madcore_register(fd, &client) >= 0);
	}
}

static void claim_the_most(void)
{
	static __u16 attributes[MADCORE_UMAD_MAX_ATTRIBUTES];
	static struct madcore_target targets[MADCORE_MAX_TARGETS];
	struct madcore_redirection offer = {
		.mgmt_class = PLAIN + 1,
		.class_version = 1,
		.attributes = attributes,
		.num_attributes = MADCORE_UMAD_MAX_ATTRIBUTES,
		.targets = targets,
		.num_targets = MADCORE_MAX_TARGETS,
	};
	int fd = open_port(SERVER_PORT);

	for (int i = 0; i < MADCORE_UMAD_MAX_ATTRIBUTES; i++)
		attributes[i] = ATTRIBUTE + i;
	for (int i = 0; i < MADCORE_MAX_TARGETS; i++)
		targets[i] = (struct madcore_target){ .lid = 1 + i, .qpn = 1 };
	EXPECT_EQ(claim(fd, SA, GET_TABLE, attributes, MADCORE_UMAD_MAX_ATTRIBUTES), 0);
	for (int i = 0; i < 3; i++, offer.mgmt_class++)
		EXPECT(madcore_redirect(fd, &offer) >= 0);
}

static void flood(int count)
{
	int server = open_server(PLAIN, SET), client = open_client(PLAIN);

	while (count--)
		expect_served_by(server, client, PLAIN, SET, ATTRIBUTE);
}

static void await_text(int terminal, const char *text)
{
	const char *next = text;
	char byte;

	while (*next) {
		EXPECT_EQ(read(terminal, &byte, 1), 1);
		next = byte == *next ? next + 1 : text + (byte == *text);
	}
}

static void drive_top(void)
{
	struct winsize size = { .ws_row = 24, .ws_col = 80 };
	int terminal, status;
	pid_t top = forkpty(&terminal, NULL, NULL, &size);

	EXPECT(top >= 0);
	if (!top)
		_exit(execlp("madctl", "madctl", "top", "interval", "0.2", NULL));
	await_text(terminal, "Totals");
	await_text(terminal, "wire0/1");
	await_text(terminal, "second");
	EXPECT_EQ(write(terminal, "t", 1), 1);
	await_text(terminal, "Totals");
	EXPECT_EQ(write(terminal, "q", 1), 1);
	while (read(terminal, &status, sizeof(status)) > 0)
		;
	EXPECT_EQ(waitpid(top, &status, 0), top);
	EXPECT_EQ(status, 0);
}

int main(int argc, char **argv)
{
	const char *part = argc > 1 ? argv[1] : "";
	int count = argc > 2 ? atoi(argv[2]) : 0;

	alarm(600);
	if (!strcmp(part, "story")) {
		if (argc > 2)
			prctl(PR_SET_NAME, argv[2]);
		tell_story();
		wait_to_be_killed();
	} else if (!strcmp(part, "hold")) {
		hold(count);
		wait_to_be_killed();
	} else if (!strcmp(part, "claims")) {
		claim_the_most();
		wait_to_be_killed();
	} else if (!strcmp(part, "flood")) {
		flood(count);
	} else if (!strcmp(part, "top")) {
		drive_top();
	} else {
		errx(EXIT_FAILURE, "there is no part '%s'", part);
	}
	return EXIT_SUCCESS;
}
