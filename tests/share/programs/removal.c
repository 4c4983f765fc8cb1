// SPDX-License-Identifier: GPL-2.0-only
/* Hot removal under programs that are blocked or busy. These need our ib_umad, on any core. */
#include <pthread.h>

#include "groups.h"

#define ROUNDS	3

static pthread_barrier_t start;
static int shared_fd;

static pid_t fork_blocked_reader(int fd)
{
	struct packet packet;
	pid_t child;

	EXPECT_EQ(fcntl(fd, F_SETFL, 0), 0);
	child = fork();
	if (!child) {
		EXPECT_ERRNO(read(fd, &packet, sizeof(packet)), EIO);
		_exit(EXIT_SUCCESS);
	}
	await_sleep(child);
	return child;
}

static void blocked_callers(void)
{
	int fd = open_server(PLAIN, GET), issm = open(ISSM_PATH, O_RDWR);
	pid_t first = fork_blocked_reader(fd), second = fork_blocked_reader(fd);
	pid_t waiter = fork();

	if (!waiter) {
		close(issm);
		EXPECT_ERRNO(open(ISSM_PATH, O_RDWR), ENXIO);
		_exit(EXIT_SUCCESS);
	}
	await_sleep(waiter);
	set_plugged(false);
	EXPECT_EQ(exit_status(first), 0);
	EXPECT_EQ(exit_status(second), 0);
	EXPECT_EQ(exit_status(waiter), 0);
}

static void *unregister_agent(void *unused)
{
	int ret;

	pthread_barrier_wait(&start);
	ret = madcore_unregister(shared_fd, 0);
	EXPECT(!ret || ret == -EINVAL);
	return unused;
}

static void *close_descriptor(void *fd)
{
	pthread_barrier_wait(&start);
	EXPECT_EQ(close(*(int *)fd), 0);
	return NULL;
}

static void *keep_writing(void *unused)
{
	struct packet packet = request(PLAIN, GET_TABLE, ATTRIBUTE, 0, FOR_EVER_MS);
	__u64 tid = 1000;

	pthread_barrier_wait(&start);
	do {
		packet.mad.mad_hdr.tid = htobe64(tid++);
		pause_briefly();
	} while (write(shared_fd, &packet, sizeof(packet)) > 0);
	EXPECT(errno == EIO || errno == ENODEV);
	return unused;
}

static int open_with_requests_pending(void)
{
	int fd = open_client(PLAIN);

	for (int i = 0; i < 100; i++)
		put(fd, request(PLAIN, GET_TABLE, ATTRIBUTE, i, FOR_EVER_MS));
	return fd;
}

/* Removal flushes what is still being sent, so reports may come before the end. */
static void *keep_reading(void *unused)
{
	struct packet packet;

	while (read(shared_fd, &packet, sizeof(packet)) > 0)
		EXPECT_EQ(packet.hdr.status, ETIMEDOUT);
	EXPECT_EQ(errno, EIO);
	return unused;
}

/* The close is the last one of another file; the reader would keep its own file open. */
static void everything_at_once(void)
{
	void *(*const jobs[])(void *) = {
		keep_reading, keep_writing, unregister_agent, close_descriptor,
	};
	pthread_t threads[4];
	int other;

	pthread_barrier_init(&start, NULL, 4);
	for (int round = 0; round < ROUNDS; round++) {
		set_plugged(true);
		shared_fd = open_with_requests_pending();
		other = open_with_requests_pending();
		EXPECT_EQ(fcntl(shared_fd, F_SETFL, 0), 0);
		for (int i = 0; i < 4; i++)
			EXPECT_EQ(pthread_create(&threads[i], NULL, jobs[i], &other), 0);

		pthread_barrier_wait(&start);
		set_plugged(false);
		for (int i = 0; i < 4; i++)
			EXPECT_EQ(pthread_join(threads[i], NULL), 0);
		EXPECT_EQ(close(shared_fd), 0);
	}
}

const struct test removal_tests[] = {
	{ "removal wakes blocked readers and a waiter for issm", blocked_callers },
	{ "read, write, unregister, close and removal race over 100 requests", everything_at_once },
	{}
};
