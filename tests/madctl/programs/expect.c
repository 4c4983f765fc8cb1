// SPDX-License-Identifier: GPL-2.0-only
/* What the share suite's agents and packets need of a harness. */
#include <err.h>

#include "../../share/programs/harness.h"

void expect_equal(__s64 got, __s64 wanted, const char *what, const char *file, int line)
{
	if (got != wanted)
		err(EXIT_FAILURE, "%s:%d: %s is %lld, not %lld", file, line, what, got, wanted);
}
