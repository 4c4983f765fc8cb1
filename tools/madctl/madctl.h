/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MADCTL_H
#define MADCTL_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))

#define EXIT_USAGE	2

struct options {
	bool json;
	bool pretty;
	bool prometheus;
	bool print;
	bool follow;
	bool save;
	bool load;
	bool boot;		/* with @load */
	const char *file;
	const char *node_name_map;
};

extern struct options options;

/* The first word of a command. @run gets the words after it, and exits if it fails. */
struct object {
	const char *name;
	const char *summary;
	const char *help;
	void (*run)(char **words);
};

extern const struct object agent_object, capture_object, check_object, events_object,
	failures_object, limit_object, names_object, path_object, redirect_object, set_object,
	stats_object, status_object, top_object;

/* These escape what they print, so their arguments may be anybody's text. */
[[gnu::format(printf, 1, 2)]] void say(const char *format, ...);
[[gnu::format(printf, 1, 2), gnu::noreturn]] void die(const char *format, ...);
[[gnu::format(printf, 1, 2), gnu::noreturn]] void bad_usage(const char *format, ...);

/* The object whose help bad_usage() points to, or NULL. */
extern const char *help_topic;
/* Called by die() ahead of its message, if it is set. */
extern void (*before_dying)(void);

/* Calls @run. If that would die, returns the message instead, to free; else NULL. */
char *attempt(void (*run)(char **words), char **words);

/* Returns @memory, or dies if that is NULL. */
void *must(void *memory);
[[gnu::format(printf, 1, 2)]] char *format(const char *format, ...);
/* Adds a zeroed element to the array at *@array, which has *@count, and returns it. */
void *append(void *array, size_t *count, size_t size);
void flush_output(void);

#endif
