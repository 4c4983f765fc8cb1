// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: inform-descriptor HCA
 *
 * Checks a subscription as a descriptor, on a port with an SA and a quiet fabric.
 * Prints what is wrong, and exits with 1 if anything is.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/umad.h>
#include <madcore.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define PATIENCE_MS	60000

#define EXPECT(call, wanted)	expect(#call, call, wanted)
#define EXPECT_ERRNO(call, error) expect(#call, (call) < 0 ? errno : 0, error)

static const struct madcore_filter good = MADCORE_TRAP_FILTER(MADCORE_TRAP_GROUP_DELETED);
static int failed;

static void expect(const char *call, long got, long wanted)
{
	if (got == wanted)
		return;
	printf("%s gave %ld, not %ld\n", call, got, wanted);
	failed = 1;
}

static int readiness(int fd, int timeout_ms)
{
	struct pollfd entry = { .fd = fd, .events = POLLIN };

	return poll(&entry, 1, timeout_ms) < 0 ? -1 : entry.revents;
}

static void bad_input(int fd, void *read_only)
{
	struct madcore_umad_subscription wanted = { .filter = good, .flags = 1 };
	struct madcore_filter zeros = {};

	EXPECT(madcore_subscribe(fd, NULL, 0), -EINVAL);
	EXPECT(madcore_subscribe(fd, &zeros, 0), -EINVAL);
	EXPECT(madcore_subscribe(fd, &good, UINT32_MAX), -EINVAL);
	EXPECT_ERRNO(ioctl(fd, MADCORE_UMAD_SUBSCRIBE, &wanted), EINVAL);
	EXPECT_ERRNO(ioctl(fd, MADCORE_UMAD_SUBSCRIBE, NULL), EFAULT);
	EXPECT_ERRNO(ioctl(fd, MADCORE_UMAD_SUBSCRIBE & ~IOCSIZE_MASK, read_only), EINVAL);
}

static void no_room_for_a_descriptor(int fd)
{
	struct rlimit old, none;

	EXPECT(getrlimit(RLIMIT_NOFILE, &old), 0);
	none = (struct rlimit){ .rlim_max = old.rlim_max };
	EXPECT(setrlimit(RLIMIT_NOFILE, &none), 0);
	EXPECT(madcore_subscribe(fd, &good, 0), -EMFILE);
	EXPECT(setrlimit(RLIMIT_NOFILE, &old), 0);
}

static void reading(int subscription, void *read_only)
{
	struct madcore_event events[2] = {};

	EXPECT(fcntl(subscription, F_GETFD), FD_CLOEXEC);
	EXPECT(fcntl(subscription, F_SETFL, O_NONBLOCK), 0);
	EXPECT(readiness(subscription, PATIENCE_MS), POLLIN);

	/* None of these may take the event away. */
	EXPECT_ERRNO(read(subscription, events, sizeof(events[0]) - 1), EINVAL);
	EXPECT(madcore_read_events(subscription, events, 0), -EINVAL);
	EXPECT(madcore_read_events(subscription, read_only, 1), -EFAULT);
	EXPECT_ERRNO(write(subscription, events, sizeof(events)), EBADF);

	EXPECT(madcore_read_events(subscription, events, 2), 1);
	EXPECT(events[0].type, MADCORE_EVENT_ACCEPTED);
	EXPECT(readiness(subscription, 0), 0);
	EXPECT(madcore_read_events(subscription, events, 2), -EAGAIN);
}

int main(int argc, char **argv)
{
	void *read_only = mmap(NULL, getpagesize(), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int fd = argc == 2 ? umad_open_port(argv[1], 1) : -1, subscription;

	if (fd < 0 || read_only == MAP_FAILED)
		errx(2, "usage: inform-descriptor HCA");

	bad_input(fd, read_only);
	no_room_for_a_descriptor(fd);
	subscription = madcore_subscribe(fd, &good, 1);
	if (subscription < 0)
		err(1, "cannot subscribe");
	umad_close_port(fd);
	reading(subscription, read_only);
	return failed;
}
