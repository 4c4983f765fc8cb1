/* SPDX-License-Identifier: GPL-2.0-only */
/* A PathRecord query tells the model SA of its kind and its number, in its DGID. */
#ifndef PARITY_QUERY_H
#define PARITY_QUERY_H

#define MAX_HOSTS	8
#define MAX_QUERIES	32768
#define SLOW_ANSWER_MS	450

/* The prefix of the DGID. Its lower half is the number. */
enum query_kind {
	QUERY_GOOD = 1,
	QUERY_IGNORED,
	QUERY_SLOW,		/* is answered after SLOW_ANSWER_MS */
};

#endif
