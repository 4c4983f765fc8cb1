/* SPDX-License-Identifier: GPL-2.0-only */
/* Which MADs a capture or a list of failures is about. */
#ifndef MADCTL_FILTER_H
#define MADCTL_FILTER_H

#include "args.h"
#include "link.h"
#include "names.h"

struct umad_hdr;

/* As they were typed. */
struct filter_words {
	const char *class, *method, *attribute, *agent, *lid, *pid, *tid, *status;
};

#define FILTER_KEYWORDS(words)								\
	KEYWORD("class", &(words)->class), KEYWORD("method", &(words)->method),		\
	KEYWORD("attribute", &(words)->attribute), KEYWORD("attr", &(words)->attribute),	\
	KEYWORD("agent", &(words)->agent), KEYWORD("lid", &(words)->lid),		\
	KEYWORD("pid", &(words)->pid), KEYWORD("tid", &(words)->tid),			\
	KEYWORD("status", &(words)->status)

#define FILTER_HELP									\
	"FILTER := class CLASS[,CLASS]... | method METHOD | attribute ATTRIBUTE |\n"	\
	"          agent ID | pid PID | lid LID | tid TID | status STATUS|error\n"

/* Each number may be ANY. */
struct filter {
	bool classes[NUM_CLASSES];
	__u64 method, attribute, agent, lid, pid, tid, status;
};

struct filter filter_parse(const struct filter_words *words);
/* For the kernel to apply to a capture. */
void filter_put(struct nl_msg *request, const struct filter *filter);
/* @reply has the agent, the pid and the LID. */
bool filter_passes(const struct filter *filter, const struct reply *reply,
		   const struct umad_hdr *hdr);

#endif
