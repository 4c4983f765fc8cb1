/* SPDX-License-Identifier: GPL-2.0-only */
/* The Reports that a port saw lately, by which it knows a retransmission. The caller locks. */
#ifndef MADCORE_INFORM_HISTORY_H
#define MADCORE_INFORM_HISTORY_H

#include <madcore/inform.h>

#define INFORM_HISTORY_LENGTH	4096
#define INFORM_HISTORY_SECONDS	60

struct inform_history;

struct inform_history *inform_history_create(void);
void inform_history_destroy(struct inform_history *history);
void inform_history_clear(struct inform_history *history);
bool inform_history_add(struct inform_history *history, u32 slid, __be64 tid,
			const struct madcore_notice *notice);

#endif
