// SPDX-License-Identifier: GPL-2.0-only
/* Ten times what a descriptor may hold, on the device of test_wire.ko. */
#include <sys/mman.h>

#include "user.h"

#define BATCH		32
#define MESSAGE_LIMIT	"/sys/module/ib_core/parameters/mad_max_message_kb"
#define HEADERS		(sizeof(struct ib_user_mad_hdr) + SA_HEADERS)

static long slab_kb(void)
{
	return atol(strstr(contents_of("/proc/meminfo"), "Slab:") + strlen("Slab:"));
}

/* KASAN keeps what was freed, so guest.sh sets no bound there. */
static void expect_bounded(long start_kb)
{
	const char *bound = getenv("BOUND_KB");
	long growth = slab_kb() - start_kb;

	if (!bound || !*bound)
		return;
	printf("memory grew by %ld KiB\n", growth);
	EXPECT(growth < atol(bound));
}

static struct madcore_umad_status status_of(int fd)
{
	struct madcore_umad_status status;

	EXPECT_EQ(madcore_query(fd, &status, sizeof(status)), 0);
	return status;
}

static void await_arrivals(int fd, __u64 count)
{
	for (;;) {
		struct madcore_umad_status status = status_of(fd);

		if (status.queued + status.dropped >= count)
			return;
		usleep(500);
	}
}

void stop_reading(void)
{
	int client = open_client(PLAIN), server = open_server(PLAIN, GET);
	__u64 limit = status_of(server).max_queued;
	long start_kb = slab_kb();

	for (__u64 sent = 1; sent <= 10 * limit; sent++) {
		put(client, request(PLAIN, GET, ATTRIBUTE, sent, 0));
		if (sent % BATCH == 0 || sent == 10 * limit)
			await_arrivals(server, sent);
	}
	expect_bounded(start_kb);
	expect_served_by(open_server(PLAIN, SET), client, PLAIN, SET, ATTRIBUTE);

	EXPECT_EQ(status_of(server).dropped, 9 * limit);
	for (__u64 n = 1; n <= limit; n++)
		EXPECT_EQ((__u32)tid_of(take(server)), n);
	expect_served_by(server, client, PLAIN, GET, ATTRIBUTE);
}

/* Past its first page the message is unreadable, so it must be refused unread. */
static void write_one_too_long(int fd, __u8 class, size_t size)
{
	struct packet *message = mmap(NULL, size, PROT_NONE,
				      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	EXPECT(message != MAP_FAILED);
	EXPECT_EQ(mprotect(message, sizeof(*message), PROT_READ | PROT_WRITE), 0);
	*message = request(class, GET, ATTRIBUTE, 1, FOR_EVER_MS);
	message->mad.rmpp_hdr.rmpp_rtime_flags = RMPP_ACTIVE;
	EXPECT_ERRNO(write(fd, message, size), EINVAL);
	EXPECT_EQ(status_of(fd).outstanding, 0);
	munmap(message, size);
}

void write_too_much(void)
{
	size_t longest = 1024 * atol(contents_of(MESSAGE_LIMIT));
	int client = open_client(PLAIN), sa_client = open_client(SA);
	__u64 limit = status_of(client).max_outstanding;
	long start_kb = slab_kb();

	write_one_too_long(sa_client, SA, HEADERS + longest + 1);
	write_one_too_long(sa_client, SA, 10 * longest);
	write_one_too_long(client, PLAIN, 10 * sizeof(struct packet));

	/* Nobody answers this method. */
	for (__u64 n = 0; n < 10 * limit; n++) {
		struct packet packet = request(PLAIN, GET_TABLE, ATTRIBUTE, n, FOR_EVER_MS);

		if (n < limit)
			put(client, packet);
		else
			EXPECT_ERRNO(write(client, &packet, sizeof(packet)), ENOBUFS);
	}
	expect_bounded(start_kb);
	expect_served_by(open_server(PLAIN, SET), open_client(PLAIN), PLAIN, SET, ATTRIBUTE);
}
