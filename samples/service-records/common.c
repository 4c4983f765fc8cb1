// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common.h"

__u64 parse_number(const char *what, const char *text, __u64 max)
{
	__u64 value;
	char *end;

	errno = 0;
	value = strtoull(text, &end, 0);
	if (!isdigit((unsigned char)*text) || *end || errno || value > max)
		errx(EXIT_FAILURE, "%s must be a number from 0 to %llu, not '%s'", what, max, text);
	return value;
}

int open_port(const char *device, int port)
{
	int fd = umad_open_port(device, port);

	if (fd < 0)
		errx(EXIT_FAILURE, "cannot open a port of %s: %s", device ?: "any device",
		     strerror(-fd));
	return fd;
}
