// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <limits.h>
#include <unistd.h>

#include "call.h"
#include "madcore.h"

int madcore_subscribe(int fd, const struct madcore_filter *filter, unsigned int queue_length)
{
	struct madcore_umad_subscription wanted = { .queue_length = queue_length };

	if (!filter)
		return fail(EINVAL);
	wanted.filter = *filter;
	return call(fd, MADCORE_UMAD_SUBSCRIBE, &wanted);
}

int madcore_read_events(int subscription, struct madcore_event *events, size_t count)
{
	ssize_t size;

	if (!events || !count || count > INT_MAX / sizeof(*events))
		return fail(EINVAL);
	size = read(subscription, events, count * sizeof(*events));
	return size < 0 ? fail(errno) : (int)(size / sizeof(*events));
}
