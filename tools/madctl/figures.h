/* SPDX-License-Identifier: GPL-2.0-only */
/* Counters and response times. Which there are is for the kernel to say. */
#ifndef MADCTL_FIGURES_H
#define MADCTL_FIGURES_H

#include "link.h"
#include "output.h"

enum figure_kind {
	FIGURE_EVENT,
	FIGURE_DROP,
	FIGURE_BUCKET,
	FIGURE_TOTAL_US,
};

struct figure {
	enum figure_kind kind;
	char *name;		/* of an event or a drop */
	__u64 below_us;	/* of a bucket */
};

/* A set of figures is an array with one count for each entry of the catalogue. */
extern struct figure *catalogue;
extern size_t catalogue_size;

/* Before the rest. */
void catalogue_load(void);

/* To free. */
__u64 *figures_read(const struct reply *reply);
__u64 figures_event(const __u64 *figures, const char *name);
__u64 figures_sum(const __u64 *figures, enum figure_kind kind);
/*
 * The bucket's end that this share of the responses stayed below, or 0 without
 * any. The last bucket has no end, so it gives its start and sets *@beyond.
 */
__u64 figures_percentile(const __u64 *figures, unsigned int percent, bool *beyond);
void put_figures(json_object *record, const __u64 *figures);

#endif
