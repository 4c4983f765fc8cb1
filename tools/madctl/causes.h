/* SPDX-License-Identifier: GPL-2.0-only */
/* What a drop or a failure most likely means. */
#ifndef MADCTL_CAUSES_H
#define MADCTL_CAUSES_H

#include "failures.h"

struct cause {
	const char *counter;
	bool is_fault;		/* of this host, and not of one program or of another node */
	const char *text;
};

/* Of a drop reason or of a counter of trouble. One that is not known has a text too. */
const struct cause *cause_of_counter(const char *name);
const char *cause_of_failure(const struct reply *failure, uint32_t sm_lid);

#endif
