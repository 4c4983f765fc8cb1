// SPDX-License-Identifier: GPL-2.0-only
/* Many MADs per system call. */
#include <sys/mman.h>

#include "groups.h"

#define COUNT		64
#define UNTOUCHED	12345

static struct madcore_umad_buffer buffers[COUNT + 1];
static struct packet packets[COUNT + 1];

static void prepare_requests(void)
{
	for (int i = 0; i <= COUNT; i++) {
		packets[i] = request(PLAIN, GET, ATTRIBUTE, i, FOR_EVER_MS);
		buffers[i] = madcore_buffer(&packets[i], sizeof(packets[i]));
		buffers[i].result = UNTOUCHED;
	}
}

static void await_queued(int fd, __u32 count)
{
	struct madcore_umad_status status;

	while (!madcore_query(fd, &status, sizeof(status)) && status.queued < count)
		pause_briefly();
}

static void round_trip(void)
{
	int client = open_client(PLAIN), server = open_server(PLAIN, GET);

	prepare_requests();
	EXPECT_EQ(madcore_send_batch(client, buffers, COUNT), COUNT);
	EXPECT_EQ(buffers[COUNT - 1].result, sizeof(struct packet));
	await_queued(server, COUNT);
	memset(packets, 0, sizeof(packets));

	EXPECT_EQ(madcore_recv_batch(server, buffers, COUNT + 1, -1), COUNT);
	EXPECT_EQ(buffers[COUNT].result, -EAGAIN);
	for (int i = 0; i < COUNT; i++) {
		EXPECT_EQ(buffers[i].result, sizeof(struct packet));
		packets[i] = reply_to(&packets[i]);
	}
	EXPECT_EQ(madcore_send_batch(server, buffers, COUNT), COUNT);
	for (int i = 0; i < COUNT; i++)
		EXPECT_EQ((__u32)tid_of(take(client)), i);
}

static void write_stops_at_failure(void)
{
	int client = open_client(PLAIN), server = open_server(PLAIN, GET);

	prepare_requests();
	packets[2].hdr.id = 5;
	EXPECT_EQ(madcore_send_batch(client, buffers, 4), 2);
	EXPECT_EQ(buffers[2].result, -EIO);
	EXPECT_EQ(buffers[3].result, UNTOUCHED);
	EXPECT_EQ(madcore_send_batch(client, buffers + 2, 2), -EIO);

	take(server);
	take(server);
	expect_served_by(server, client, PLAIN, GET, ATTRIBUTE + 1);
}

static void failed_read_loses_nothing(void)
{
	struct madcore_umad_buffer *fixed = mmap(NULL, 1, PROT_READ | PROT_WRITE,
						 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int client = open_client(PLAIN), server = open_server(PLAIN, GET);

	prepare_requests();
	*fixed = buffers[COUNT];
	EXPECT_EQ(mprotect(fixed, 1, PROT_READ), 0);
	EXPECT_EQ(madcore_send_batch(client, fixed, 1), -EFAULT);
	EXPECT_EQ(madcore_send_batch(client, buffers, 3), 3);
	await_queued(server, 3);

	EXPECT_EQ(madcore_recv_batch(server, fixed, 1, 0), -EFAULT);
	buffers[1].size--;
	EXPECT_EQ(madcore_recv_batch(server, buffers, 3, 0), 1);
	EXPECT_EQ(buffers[1].result, -EINVAL);
	EXPECT_EQ((__u32)tid_of(packets[0]), 0);
	EXPECT_EQ((__u32)tid_of(take(server)), 1);
}

static void waiting(void)
{
	struct madcore_umad_batch batch = { .buffers = (uintptr_t)buffers, .count = 2 };
	int client = open_client(PLAIN);

	prepare_requests();
	EXPECT_ERRNO(ioctl(client, MADCORE_UMAD_READ, &batch), EAGAIN);
	EXPECT_EQ(fcntl(client, F_SETFL, 0), 0);
	EXPECT_EQ(madcore_recv_batch(client, buffers, 2, 0), -EAGAIN);
	EXPECT_EQ(madcore_recv_batch(client, buffers, 2, 10), -ETIMEDOUT);

	put(client, request(PLAIN, GET_TABLE, ATTRIBUTE, 1, 50));
	EXPECT_EQ(ioctl(client, MADCORE_UMAD_READ, &batch), 1);
	EXPECT_EQ(buffers[0].result, TIMEOUT_SIZE);
	put(client, request(PLAIN, GET_TABLE, ATTRIBUTE, 2, 50));
	EXPECT_EQ(madcore_recv_batch(client, buffers, 2, FOR_EVER_MS), 1);
}

static void bad_batches(void)
{
	const struct madcore_umad_batch bad[] = {
		{ .buffers = (uintptr_t)buffers, .count = 0 },
		{ .buffers = (uintptr_t)buffers, .count = MADCORE_UMAD_MAX_BATCH + 1 },
		{ .buffers = (uintptr_t)buffers, .count = 1, .flags = 1U << 31 },
	};
	int client = open_client(PLAIN);

	prepare_requests();
	for (int i = 0; i < 3; i++) {
		EXPECT_ERRNO(ioctl(client, MADCORE_UMAD_WRITE, &bad[i]), EINVAL);
		EXPECT_ERRNO(ioctl(client, MADCORE_UMAD_READ, &bad[i]), EINVAL);
	}
	EXPECT_EQ(madcore_send_batch(open("/dev/infiniband/umad0", O_RDONLY), buffers, 1), -EBADF);
	EXPECT_EQ(buffers[0].result, UNTOUCHED);
	EXPECT_EQ(madcore_send_batch(client, NULL, 1), -EFAULT);
	buffers[0].size = UINT32_MAX;
	EXPECT_EQ(madcore_send_batch(client, buffers, 1), -EINVAL);
}

const struct test batch_tests[] = {
	{ "64 requests and their answers move in one call each", round_trip },
	{ "a batched write stops at the first failure", write_stops_at_failure },
	{ "a batch that faults or lacks room loses nothing", failed_read_loses_nothing },
	{ "a batched read waits only for its first message", waiting },
	{ "bad batches move nothing", bad_batches },
	{}
};
