// SPDX-License-Identifier: GPL-2.0-only
/* Messages, and memory that is there or ends the program. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <syslog.h>

#include "text.h"

const char *help_topic;
void (*before_dying)(void);
struct options options;

static jmp_buf *attempting;
static char *attempt_error;

void *must(void *memory)
{
	if (!memory) {
		fputs("madctl: out of memory\n", stderr);
		exit(EXIT_FAILURE);
	}
	return memory;
}

[[gnu::format(printf, 1, 0)]] static char *vformat(const char *format, va_list args)
{
	char *text;

	return must(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *format(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = vformat(format, args);
	va_end(args);
	return text;
}

void *append(void *array, size_t *count, size_t size)
{
	char *elements;

	memcpy(&elements, array, sizeof(elements));
	if (!(*count & (*count - 1)))
		elements = must(reallocarray(elements, *count ? 2 * *count : 1, size));
	memcpy(array, &elements, sizeof(elements));
	return memset(elements + (*count)++ * size, 0, size);
}

[[gnu::format(printf, 1, 0)]] static void vsay(const char *format, va_list args)
{
	char *text = vformat(format, args);
	char *safe = text_for_terminal(text);

	fprintf(stderr, "madctl: %s\n", safe);
	/* udev shows nobody what its programs print. */
	if (options.boot)
		syslog(LOG_ERR, "%s", safe);
	free(safe);
	free(text);
}

void say(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsay(format, args);
	va_end(args);
}

char *attempt(void (*run)(char **words), char **words)
{
	jmp_buf place;

	attempt_error = NULL;
	attempting = &place;
	if (!setjmp(place))
		run(words);
	attempting = NULL;
	return attempt_error;
}

/* Returns only outside attempt(). */
[[gnu::format(printf, 1, 0)]] static void vfail(const char *format, va_list args)
{
	if (attempting) {
		attempt_error = vformat(format, args);
		longjmp(*attempting, 1);
	}
	vsay(format, args);
}

void die(const char *format, ...)
{
	va_list args;

	if (before_dying)
		before_dying();
	va_start(args, format);
	vfail(format, args);
	va_end(args);
	exit(EXIT_FAILURE);
}

void bad_usage(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vfail(format, args);
	va_end(args);
	fprintf(stderr, "Try 'madctl %s%s--help'.\n", help_topic ?: "", help_topic ? " " : "");
	exit(EXIT_USAGE);
}

void flush_output(void)
{
	if (fflush(stdout) || ferror(stdout))
		die("cannot write the output: %s", strerror(errno));
}
