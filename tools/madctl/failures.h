/* SPDX-License-Identifier: GPL-2.0-only */
/* An entry of the history of failures. */
#ifndef MADCTL_FAILURES_H
#define MADCTL_FAILURES_H

#include "header.h"

struct umad_hdr failure_header(const struct reply *failure);
/* What became of the request, in words; to free. */
char *failure_outcome(const struct reply *failure);

#endif
