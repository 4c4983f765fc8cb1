// SPDX-License-Identifier: GPL-2.0-only
/* What traffic.c needs of a harness, for a program that ends at its first failure. */
#include <err.h>

#include "harness.h"

void expect_equal(__s64 got, __s64 wanted, const char *what, const char *file, int line)
{
	if (got != wanted)
		err(EXIT_FAILURE, "%s:%d: %s is %lld, not %lld", file, line, what, got, wanted);
}
