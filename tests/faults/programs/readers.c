// SPDX-License-Identifier: GPL-2.0-only
/*
 * For ../removal.c. umad0 is its far port, where each round announces itself
 * with a Get, and umad1 is the near one, which then goes.
 */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "user.h"

enum { FAR_PORT = 1, NEAR_PORT = 2, USER_CLASS = PLAIN + 3, SILENT_LID = 0x22 };

struct reader {
	pthread_t thread;
	atomic_int id;
	int fd;
};

/* The removal may flush the pending request first. */
static void *read_mads(void *argument)
{
	struct reader *reader = argument;
	struct packet packet;

	reader->id = gettid();
	if (read(reader->fd, &packet, sizeof(packet)) > 0) {
		EXPECT_EQ(packet.hdr.status, ETIMEDOUT);
		EXPECT_ERRNO(read(reader->fd, &packet, sizeof(packet)), EIO);
	}
	EXPECT_EQ(errno, EIO);
	return NULL;
}

static void *read_events(void *argument)
{
	struct reader *reader = argument;
	struct madcore_event event;

	reader->id = gettid();
	do {
		EXPECT_EQ(madcore_read_events(reader->fd, &event, 1), 1);
	} while (event.type != MADCORE_EVENT_GONE);
	return NULL;
}

static void start(struct reader *reader, void *(*job)(void *))
{
	char path[64];

	EXPECT_EQ(fcntl(reader->fd, F_SETFL, 0), 0);
	EXPECT_EQ(pthread_create(&reader->thread, NULL, job, reader), 0);
	while (!reader->id)
		sched_yield();
	snprintf(path, sizeof(path), "/proc/self/task/%d/stat", reader->id);
	while (!strstr(contents_of(path), ") S "))
		sched_yield();
}

static void finish(struct reader *reader)
{
	EXPECT_EQ(pthread_join(reader->thread, NULL), 0);
	EXPECT_EQ(close(reader->fd), 0);
}

static void see_round_out(int far, const struct packet *announcement)
{
	const struct madcore_filter filter = MADCORE_TRAP_FILTER(MADCORE_ANY_NUMBER);
	struct packet pending = request(USER_CLASS, GET, ATTRIBUTE, 1, FOR_EVER_MS);
	struct reader mads = { .fd = open_agent(NEAR_PORT, USER_CLASS, GET, 0) };
	struct reader events = { .fd = madcore_subscribe(mads.fd, &filter, 0) };

	pending.hdr.lid = htobe16(SILENT_LID);
	put(mads.fd, pending);
	start(&mads, read_mads);
	start(&events, read_events);
	put(far, reply_to(announcement));
	finish(&mads);
	finish(&events);
}

/* Prints the number of rounds, when the far port goes too. */
void block_readers(void)
{
	struct packet announcement;
	int far, rounds = 0;

	while ((far = open("/dev/infiniband/umad0", O_RDWR)) < 0)
		usleep(20000);
	close(far);

	far = open_agent(FAR_PORT, USER_CLASS, GET, 0);
	EXPECT_EQ(fcntl(far, F_SETFL, 0), 0);
	for (; read(far, &announcement, sizeof(announcement)) > 0; rounds++)
		see_round_out(far, &announcement);
	EXPECT_EQ(errno, EIO);
	printf("%d\n", rounds);
}
