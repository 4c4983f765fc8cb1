/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The library's way of calling the kernel and of failing. */
#ifndef LIBMADCORE_CALL_H
#define LIBMADCORE_CALL_H

#include <errno.h>
#include <sys/ioctl.h>

static inline int fail(int error)
{
	errno = error;
	return -error;
}

/* The distribution's ib_umad does not know our ioctls. */
static inline int call(int fd, unsigned long request, void *argument)
{
	int ret = ioctl(fd, request, argument);

	if (ret >= 0)
		return ret;
	return fail(errno == ENOTTY ? EOPNOTSUPP : errno);
}

#endif
