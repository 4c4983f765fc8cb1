/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The Reports that a port has had lately, by which it knows one that is repeated or has
 * been overtaken. The caller locks.
 */
#ifndef MADCORE_INFORM_DEDUP_H
#define MADCORE_INFORM_DEDUP_H

#include <madcore/inform.h>

#define INFORM_DEDUP_LENGTH	4096
#define INFORM_DEDUP_SECONDS	60

struct inform_dedup;

struct inform_dedup *inform_dedup_create(void);
void inform_dedup_destroy(struct inform_dedup *dedup);
void inform_dedup_clear(struct inform_dedup *dedup);
bool inform_dedup_add(struct inform_dedup *dedup, u32 slid, __be64 tid,
		      const struct madcore_notice *notice);
bool inform_dedup_is_overtaken(struct inform_dedup *dedup, __be64 tid,
			       const struct madcore_notice *notice);

#endif
