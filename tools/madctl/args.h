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
/* Takes the first word as a device, with a port number that follows it, as ibstat has them. */
const char *take_device(char ***words);
/* Returns the one word that is no keyword or that follows "dev", or NULL. */
const char *parse_keywords(char **words, const struct keyword *keywords);
/* The same for a command without keywords, or with NULL; @commands is what else could be there. */
const char *parse_device(char **words, const char *commands);
/* Those of the last call, for a message about a word that is none of them; or NULL. */
extern char *keyword_list;
/* To a list with commas, which may be NULL. */
void add_word(char **list, const char *word);
/* What follows @prefix in @text, or else all of it. */
const char *after(const char *text, const char *prefix);

/* Decimal, or hex after "0x". Neither a sign nor octal. */
bool read_number(const char *text, __u64 *value);
bool is_number(const char *word);
__u64 parse_number(const char *what, const char *text, __u64 min, __u64 max);
/* @otherwise if there is no @text. */
__u64 parse_optional(const char *what, const char *text, __u64 min, __u64 max, __u64 otherwise);
/* Seconds, or with a unit of s, m or h. @otherwise if there is no @text. */
unsigned int parse_seconds(const char *what, const char *text, unsigned int otherwise);
/* In any form that sysfs or a diagnostic prints. */
bool read_guid(const char *text, __u64 *guid);
/* The same, or from a GID. But nothing so short that it could be another number. */
bool read_port_guid(const char *text, __u64 *guid);
/* Returns whether it was a GUID, in which case the prefix is left for the caller. */
bool parse_gid(const char *what, const char *text, uint8_t *gid);

#endif
