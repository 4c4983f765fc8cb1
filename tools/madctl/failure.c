// SPDX-License-Identifier: GPL-2.0-only
/* Messages, and memory that is there or ends the program. */
#include <errno.h>
#include <stdarg.h>

#include "text.h"

const char *help_topic;
void (*before_dying)(void);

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

void die(const char *format, ...)
{
	va_list args;

	if (before_dying)
		before_dying();
	va_start(args, format);
	vsay(format, args);
	va_end(args);
	exit(EXIT_FAILURE);
}

void bad_usage(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsay(format, args);
	va_end(args);
	fprintf(stderr, "Try 'madctl %s%s--help'.\n", help_topic ?: "", help_topic ? " " : "");
	exit(EXIT_USAGE);
}

void flush_output(void)
{
	if (fflush(stdout) || ferror(stdout))
		die("cannot write the output: %s", strerror(errno));
}
