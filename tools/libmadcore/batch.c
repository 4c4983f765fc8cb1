// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <poll.h>
#include <time.h>

#include "call.h"
#include "madcore.h"

static int move(int fd, unsigned long request, struct madcore_umad_buffer *buffers, size_t count)
{
	struct madcore_umad_batch batch = {
		.buffers = (uintptr_t)buffers,
		.count = count,
		.flags = MADCORE_UMAD_DONT_WAIT,
	};

	return count > MADCORE_UMAD_MAX_BATCH ? fail(EINVAL) : call(fd, request, &batch);
}

int madcore_send_batch(int fd, struct madcore_umad_buffer *buffers, size_t count)
{
	return move(fd, MADCORE_UMAD_WRITE, buffers, count);
}

static int64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* libibumad opens with O_NONBLOCK, so the waiting is done here. */
int madcore_recv_batch(int fd, struct madcore_umad_buffer *buffers, size_t count, int timeout_ms)
{
	struct pollfd readable = { .fd = fd, .events = POLLIN };
	int ret = move(fd, MADCORE_UMAD_READ, buffers, count);
	int64_t start, left = timeout_ms;

	if (ret != -EAGAIN || !timeout_ms)
		return ret;

	/* Another thread may take what poll() saw. */
	start = now_ms();
	for (;;) {
		if (poll(&readable, 1, left) < 0)
			return fail(errno);
		ret = move(fd, MADCORE_UMAD_READ, buffers, count);
		if (ret != -EAGAIN)
			return ret;
		if (timeout_ms < 0)
			continue;
		left = timeout_ms - (now_ms() - start);
		if (left <= 0)
			return fail(ETIMEDOUT);
	}
}
