/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading the words of a command. A bad one ends the program with a message that names it. */
#ifndef MADCTL_ARGS_H
#define MADCTL_ARGS_H

#include "madctl.h"

/* A list of these ends with a zeroed one. */
struct keyword {
	const char *name;
	const char **value;		/* gets the next word, or "" if it takes none */
	bool (*takes)(const char *word);	/* whether it takes that word; NULL: it must */
};

#define KEYWORD(word, into)		{ .name = (word), .value = (into) }
#define BARE_KEYWORD(word, into)	{ .name = (word), .value = (into), .takes = no_word }

bool no_word(const char *word);
/* Steps over the first word if it is @command. */
bool take_command(char ***words, const char *command);
/* Returns the one word that is no keyword or that follows "dev", or NULL. */
const char *parse_keywords(char **words, const struct keyword *keywords);

/* Decimal, or hex after "0x". Neither a sign nor octal. */
bool read_number(const char *text, __u64 *value);
bool is_number(const char *word);
__u64 parse_number(const char *what, const char *text, __u64 min, __u64 max);
/* @otherwise if there is no @text. */
__u64 parse_optional(const char *what, const char *text, __u64 min, __u64 max, __u64 otherwise);
/* Returns whether it was a GUID, in which case the prefix is left for the caller. */
bool parse_gid(const char *what, const char *text, uint8_t *gid);

#endif
