// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: bench-umad CONTROL plain|batched LOAD COUNT [LIDS]
 *
 * Keep LOAD requests outstanding at the benchmark's peer, to LIDS of its LIDs in turn, and
 * have the meter behind the file CONTROL measure COUNT round trips. A TID holds the request's
 * slot, and above that the number of times the slot was used.
 */

#include <endian.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <infiniband/umad.h>
#include <infiniband/umad_types.h>

#include "madcore.h"

#define DEVICE		"bench0"
#define PEER_LID	0x200
#define ATTRIBUTE	0x12
#define TIMEOUT_MS	16000
#define BATCH		32
#define WARM_UP		2048
#define MAX_LOAD	4096
#define MAX_LIDS	32768
#define MAX_COUNT	16000000
#define MAD_SIZE	sizeof(struct umad_packet)
#define MESSAGE_SIZE	(sizeof(struct ib_user_mad) + MAD_SIZE)

struct message {
	__u64 words[MESSAGE_SIZE / sizeof(__u64)];
};

static int fd, agent, lids = 1;
static __u32 tids[MAX_LOAD];
static struct message requests[BATCH], responses[BATCH];
static struct madcore_umad_buffer to_send[BATCH], to_receive[BATCH];

static struct umad_hdr *header_of(struct message *message)
{
	return (void *)message->words + sizeof(struct ib_user_mad);
}

static void prepare_messages(void)
{
	for (int n = 0; n < BATCH; n++) {
		struct ib_user_mad *umad = (void *)&requests[n];

		umad_set_addr(umad, PEER_LID, 1, 0, UMAD_QKEY);
		umad->agent_id = agent;
		umad->timeout_ms = TIMEOUT_MS;
		*header_of(&requests[n]) = (struct umad_hdr) {
			.base_version = UMAD_BASE_VERSION,
			.mgmt_class = UMAD_CLASS_PERF_MGMT,
			.class_version = 1,
			.method = UMAD_METHOD_GET,
			.attr_id = htobe16(ATTRIBUTE),
		};
		to_send[n] = madcore_buffer(&requests[n], MESSAGE_SIZE);
		to_receive[n] = madcore_buffer(&responses[n], MESSAGE_SIZE);
	}
}

/* Give request @n the next TID of the slot that response @n has freed. */
static void follow_up(int n)
{
	const struct ib_user_mad *umad = (void *)&responses[n];
	const struct umad_hdr *hdr = header_of(&responses[n]);
	__u32 tid = be64toh(hdr->tid);

	if (umad->status || hdr->method != UMAD_METHOD_GET_RESP || tids[tid % MAX_LOAD] != tid)
		errx(EXIT_FAILURE, "a request failed or got the wrong response");
	tids[tid % MAX_LOAD] = tid + MAX_LOAD;
	header_of(&requests[n])->tid = htobe64(tid + MAX_LOAD);
}

static void send_one(void)
{
	static unsigned int sent;

	if (lids > 1)
		umad_set_addr(requests, PEER_LID + sent++ % lids, 1, 0, UMAD_QKEY);
	if (umad_send(fd, agent, requests, MAD_SIZE, TIMEOUT_MS, 0))
		err(EXIT_FAILURE, "umad_send");
}

static int receive_one(int timeout_ms)
{
	int length = MAD_SIZE;

	return umad_recv(fd, responses, &length, timeout_ms);
}

/* Without a timeout, umad_recv() spares the poll(). */
static void run_plain(int count)
{
	for (; count; count--) {
		if (receive_one(0) < 0 && (errno != EAGAIN || receive_one(TIMEOUT_MS) < 0))
			err(EXIT_FAILURE, "umad_recv");
		follow_up(0);
		send_one();
	}
}

static void run_batched(int count)
{
	int got;

	for (; count; count -= got) {
		got = madcore_recv_batch(fd, to_receive, count < BATCH ? count : BATCH, TIMEOUT_MS);
		if (got < 0)
			err(EXIT_FAILURE, "madcore_recv_batch");
		for (int n = 0; n < got; n++)
			follow_up(n);
		if (madcore_send_batch(fd, to_send, got) != got)
			errx(EXIT_FAILURE, "a batch was not sent whole");
	}
}

static int parse_count(const char *text, long max)
{
	char *end;
	long value = strtol(text, &end, 10);

	if (*end || value < 1 || value > max)
		errx(EXIT_FAILURE, "'%s' is not a number from 1 to %ld", text, max);
	return value;
}

static void tell(int control, const char *command)
{
	if (write(control, command, strlen(command)) < 0)
		err(EXIT_FAILURE, "the meter refused to %s", command);
}

int main(int argc, char **argv)
{
	void (*run)(int count);
	int control, load, count;

	if (argc < 5 || argc > 6 || (strcmp(argv[2], "plain") && strcmp(argv[2], "batched")))
		errx(EXIT_FAILURE, "usage: bench-umad CONTROL plain|batched LOAD COUNT [LIDS]");
	run = strcmp(argv[2], "plain") ? run_batched : run_plain;
	load = parse_count(argv[3], MAX_LOAD);
	count = parse_count(argv[4], MAX_COUNT);
	if (argv[5])
		lids = parse_count(argv[5], MAX_LIDS);

	control = open(argv[1], O_WRONLY);
	if (control < 0)
		err(EXIT_FAILURE, "%s", argv[1]);
	fd = umad_open_port(DEVICE, 1);
	if (fd < 0)
		errx(EXIT_FAILURE, "cannot open " DEVICE ": %s", strerror(-fd));
	agent = umad_register(fd, UMAD_CLASS_PERF_MGMT, 1, 0, NULL);
	if (agent < 0)
		errx(EXIT_FAILURE, "cannot register an agent");

	prepare_messages();
	for (int slot = 0; slot < load; slot++) {
		tids[slot] = slot;
		header_of(requests)->tid = htobe64(slot);
		send_one();
	}
	run(count < WARM_UP ? count : WARM_UP);
	tell(control, "start");
	run(count);
	tell(control, "stop");
	return 0;
}
