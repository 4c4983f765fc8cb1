// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: interop-rmpp STREAM LID PEER-LID  Prints TAP.
 *
 * Both ends ask and serve at once, through the stock umad ABI. The TID of an
 * exchange decides the length and the bytes of its request and its response, so
 * whoever receives either can tell what must have been sent.
 */
#include <endian.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <rdma/ib_user_mad.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

/* libibumad gives this name to a structure of its own. */
#define ib_user_mad libibumad_ib_user_mad
#include <infiniband/umad_sa.h>

#include "cable.h"

#define COUNT(array)	(sizeof(array) / sizeof(*(array)))
#define MAX_LENGTH	(1024 * 1024)
#define OUI		0x001405
#define RMPP_ACTIVE	1
#define PATIENCE_MS	120000
#define RESEND_MS	4000

/* The index is the agent's ID. */
static const struct kind {
	const char *name;
	__u8 class, version, method;
	unsigned int headers;
	bool long_request;
} kinds[] = {
	{ "SA GetTable", UMAD_CLASS_SUBN_ADM, 2, UMAD_SA_METHOD_GET_TABLE, 56, false },
	{ "SA GetMulti", UMAD_CLASS_SUBN_ADM, 2, UMAD_SA_METHOD_GET_MULTI, 56, true },
	{ "vendor Get", UMAD_CLASS_VENDOR_RANGE2_START, 1, UMAD_METHOD_GET, 40, true },
};

/* Around the end of a segment of each class, and of the first windows. */
static const unsigned int lengths[] = {
	0, 1, 199, 200, 201, 215, 216, 217, 1000, 3001, 5003, 13000, 13001, 14041, 26000, 100001,
	300000, MAX_LENGTH,
};

/* A loss costs the stock layer up to 2 s, and it gives a message 40. So these stay short. */
#define LOSSY_LENGTHS	13
#define LOSS		0.04
/* The last length is for this alone. */
#define TABLE_LOSS	0.01
#define MADCORE_LID	1

struct message {
	struct ib_user_mad_hdr hdr;
	union {
		struct umad_vendor_packet mad;
		__u8 bytes[sizeof(struct umad_sa_packet) + MAX_LENGTH];
	};
};

/* The lower half of a TID. */
union exchange {
	struct {
		__u8 round, kind, length, asker;
	};
	__u32 tid;
};

static __u16 lid, peer_lid;
static atomic_uint bad_requests;
static unsigned int results, failures;

static void report(bool ok, const char *round, const char *what, const char *subject)
{
	failures += !ok;
	printf("%sok %u - %s, %s%s\n", ok ? "" : "not ", ++results, round, what, subject);
}

static union exchange exchange_of(const struct message *message)
{
	return (union exchange){ .tid = be64toh(message->mad.mad_hdr.tid) };
}

/* Writes the data of a message to @data, and returns its length. */
static size_t make_data(union exchange exchange, bool response, __u8 *data)
{
	const struct kind *kind = &kinds[exchange.kind];
	size_t length = response || kind->long_request ? lengths[exchange.length] :
							 sizeof(struct umad_packet) - kind->headers;
	unsigned int seed = exchange.tid + (response << 7);

	for (size_t i = 0; i < length; i++)
		data[i] = rand_r(&seed);
	return length;
}

/* Returns false only if the same is still on its way. */
static bool put(int fd, struct message *message, bool response)
{
	union exchange exchange = exchange_of(message);
	const struct kind *kind = &kinds[exchange.kind];
	size_t size = sizeof(message->hdr) + kind->headers +
		      make_data(exchange, response, message->bytes + kind->headers);

	/*
	 * An RMPP request that has arrived is never sent again, so it gets all its time
	 * at once. With a timeout of up to 2 s, the stock layer can overlook a lost ACK.
	 */
	message->hdr = (struct ib_user_mad_hdr){
		.id = exchange.kind,
		.timeout_ms = response ? 0 : kind->long_request ? PATIENCE_MS : RESEND_MS,
		.retries = response ? 10 : PATIENCE_MS / RESEND_MS,
		.qpn = htobe32(1),
		.lid = htobe16(peer_lid),
	};
	message->mad.rmpp_hdr = (struct umad_rmpp_hdr){
		.rmpp_rtime_flags = response || kind->long_request ? RMPP_ACTIVE : 0,
	};
	if (write(fd, message, size) == (ssize_t)size)
		return true;
	if (errno != EINVAL)
		err(EXIT_FAILURE, "write");
	return false;
}

static bool is_intact(const struct message *message, size_t size, bool response)
{
	static __thread __u8 wanted[MAX_LENGTH];
	union exchange exchange = exchange_of(message);
	size_t headers, length;

	if (exchange.kind >= COUNT(kinds) || exchange.length >= COUNT(lengths))
		errx(EXIT_FAILURE, "nobody sent TID %#x", exchange.tid);
	headers = kinds[exchange.kind].headers;
	length = make_data(exchange, response, wanted);
	if (!message->hdr.status && size == sizeof(message->hdr) + headers + length &&
	    !memcmp(message->bytes + headers, wanted, length))
		return true;
	printf("# %s: a %s of %zu bytes came as %zu with its headers, with status %u\n",
	       kinds[exchange.kind].name, response ? "response" : "request", length, size,
	       message->hdr.status);
	return false;
}

static size_t take(int fd, struct message *message, int patience_ms)
{
	struct pollfd readable = { .fd = fd, .events = POLLIN };
	ssize_t size;

	if (poll(&readable, 1, patience_ms) != 1)
		errx(EXIT_FAILURE, "a request got neither a response nor a timeout");
	size = read(fd, message, sizeof(*message));
	if (size < 0)
		err(EXIT_FAILURE, "read");
	return size;
}

static int open_agents(bool server)
{
	int fd = open("/dev/infiniband/umad0", O_RDWR);

	for (const struct kind *kind = kinds; kind < kinds + COUNT(kinds); kind++) {
		struct ib_user_mad_reg_req2 wanted = {
			.qpn = 1,
			.mgmt_class = kind->class,
			.mgmt_class_version = kind->version,
			.method_mask = { (__u64)server << kind->method },
			.oui = OUI,
			.rmpp_version = 1,
		};

		if (ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, &wanted))
			err(EXIT_FAILURE, "registering for %s", kind->name);
	}
	return fd;
}

static void *serve(void *server)
{
	static struct message message;
	int fd = *(int *)server;

	for (;;) {
		size_t size = take(fd, &message, -1);

		/* A response whose last ACK was lost times out, although it has arrived. */
		if (message.hdr.status)
			continue;
		bad_requests += !is_intact(&message, size, false);
		message.mad.mad_hdr.method |= UMAD_METHOD_RESP_MASK;
		put(fd, &message, true);
	}
	return NULL;
}

static void ask(int fd, union exchange exchange)
{
	const struct kind *kind = &kinds[exchange.kind];
	static struct message message;

	message.mad = (struct umad_vendor_packet){
		.mad_hdr = {
			.base_version = UMAD_BASE_VERSION,
			.mgmt_class = kind->class,
			.class_version = kind->version,
			.method = kind->method,
			.tid = htobe64(exchange.tid),
		},
		.oui = { OUI >> 16, OUI >> 8 & 0xff, OUI & 0xff },
	};
	if (!put(fd, &message, false))
		errx(EXIT_FAILURE, "a request was refused");
}

/* The clean round has one exchange of each kind under way at a time; the lossy one all. */
static void run_round(int fd, bool lossy)
{
	const char *name = lossy ? "with loss" : "without loss";
	unsigned int count = lossy ? LOSSY_LENGTHS : COUNT(lengths) - 1;
	unsigned int intact[COUNT(kinds)] = {}, pending = 0;
	static struct message message;
	struct cable_counts counts;

	cable_lose(lossy ? LOSS : 0, lid);
	cable_meet();
	for (__u8 length = 0; length < count; length++) {
		for (__u8 kind = 0; kind < COUNT(kinds); kind++, pending++)
			ask(fd, (union exchange){{ lossy, kind, length, lid }});
		for (; pending && (!lossy || length == count - 1); pending--)
			if (is_intact(&message, take(fd, &message, 2 * PATIENCE_MS), true))
				intact[exchange_of(&message).kind]++;
	}
	cable_meet();

	counts = cable_take_counts();
	printf("# %s: %zu exchanges; sent %u segments, lost %u of them and %u ACKs\n", name,
	       count * COUNT(kinds), counts.segments, counts.lost_segments, counts.lost_acks);
	for (size_t kind = 0; kind < COUNT(kinds); kind++)
		report(intact[kind] == count, name, "each response is intact: ", kinds[kind].name);
	report(!atomic_exchange(&bad_requests, 0), name, "each request is intact", "");
	report(!counts.aborts, name, "it sends no ABORT or STOP", "");
	if (lossy)
		report(counts.lost_segments && counts.lost_acks, name, "segments and ACKs are lost",
		       "");
}

/* At 2 s for each loss, the stock receiver would give up halfway. */
static void run_table(int fd)
{
	const unsigned int segments = MAX_LENGTH / UMAD_LEN_SA_DATA + 1;
	const char *name = "a table of 1 MiB with 1% loss";
	static struct message message;
	struct timespec start, end;
	struct cable_counts counts;

	cable_lose(TABLE_LOSS, lid);
	cable_meet();
	if (lid != MADCORE_LID) {
		clock_gettime(CLOCK_MONOTONIC, &start);
		ask(fd, (union exchange){{ 2, 0, COUNT(lengths) - 1, lid }});
		report(is_intact(&message, take(fd, &message, 2 * PATIENCE_MS), true), name,
		       "it is intact", "");
		clock_gettime(CLOCK_MONOTONIC, &end);
		printf("# it took %.2f s\n",
		       end.tv_sec - start.tv_sec + (end.tv_nsec - start.tv_nsec) / 1e9);
	}
	cable_meet();

	counts = cable_take_counts();
	if (lid != MADCORE_LID)
		return;
	printf("# sent %u segments for %u, and lost %u\n", counts.segments, segments,
	       counts.lost_segments);
	report(counts.lost_segments, name, "segments are lost", "");
	report(counts.segments < 2 * segments, name, "it takes fewer than twice the segments", "");
}

int main(int argc, char **argv)
{
	pthread_t thread;
	int server, client;

	if (argc != 4)
		errx(EXIT_FAILURE, "usage: interop-rmpp STREAM LID PEER-LID");
	lid = atoi(argv[2]);
	peer_lid = atoi(argv[3]);
	setvbuf(stdout, NULL, _IOLBF, 0);

	cable_plug(argv[1], lid);
	server = open_agents(true);
	client = open_agents(false);
	if (pthread_create(&thread, NULL, serve, &server))
		errx(EXIT_FAILURE, "no thread for the server");
	run_round(client, false);
	run_round(client, true);
	run_table(client);
	printf("1..%u\n", results);
	return !!failures;
}
