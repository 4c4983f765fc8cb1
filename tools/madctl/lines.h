/* SPDX-License-Identifier: GPL-2.0-only */
/* Text files that people write: settings, and maps of node names. */
#ifndef MADCTL_LINES_H
#define MADCTL_LINES_H

#include "madctl.h"

struct lines {
	char **at;		/* each as it is in the file, with its end */
	size_t count;
};

/* Dies if @path cannot be read or is not text. With @may_be_missing, that is an empty file. */
struct lines lines_read(const char *path, bool may_be_missing);
void lines_free(struct lines *lines);

/*
 * The words before any "#", ending in NULL, in one block to free. Quotes keep a word together.
 * NULL if one is not closed.
 */
char **line_words(const char *line);
/* As line_words() reads it back; to free. @word has no double quote and no control. */
char *word_quoted(const char *word);

#endif
