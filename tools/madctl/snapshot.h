/* SPDX-License-Identifier: GPL-2.0-only */
/* Every figure of some ports at one time, for stats and top. */
#ifndef MADCTL_SNAPSHOT_H
#define MADCTL_SNAPSHOT_H

#include "figures.h"

enum section {
	SECTION_PORTS,
	SECTION_CLASSES,
	SECTION_AGENTS,
	SECTION_TIMEOUTS,
	SECTION_SOURCES,
	NUM_SECTIONS
};

struct row {
	char *device;
	uint32_t index;
	uint32_t port;
	uint32_t qpn;
	uint32_t id;		/* the class or the agent */
	char *label;		/* the class, the owner, the destination or the source, in words */
	json_object *about;	/* the same in JSON, with -j */
	__u64 *figures;		/* NULL for a destination or a source */
	__u64 count;		/* an agent's outstanding sends, or those timeouts or requests */
	__u64 excess;		/* so many of the last two may be another's */
	__u64 backlog;		/* of an agent's descriptor */
};

struct rows {
	struct row *at;
	size_t count;
};

/* What to take. */
struct selection {
	const char *device;	/* as it was named, or NULL */
	struct scope scope;
	bool sections[NUM_SECTIONS];
	bool by_default;	/* no section was named */
	bool special_qps_only;	/* so that no sum ever falls */
	bool by_qp;		/* else a port's QPs are added up */
	int class;		/* or -1 */
	uint32_t agent;		/* or 0 */
};

/* Destinations and sources are in order of their counts, all else in that of compare_rows(). */
struct snapshot {
	struct rows sections[NUM_SECTIONS];
};

int compare_rows(const void *a, const void *b);
void snapshot_take(struct snapshot *snapshot, const struct selection *selection);
void snapshot_free(struct snapshot *snapshot);

/* report.c. With @seconds, the counts are shown as rates. Idle classes and agents are not shown. */
void report_section(FILE *to, enum section section, const struct rows *rows, double seconds);
__u64 row_activity(const struct row *row);

/* stats.c. Leaves the scope to the caller. Only top has the last two; else they are NULL. */
void parse_selection(char **words, struct selection *selection, const char **interval,
		     const char **count);

#endif
