// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>

#include "lines.h"

#define BLANKS		" \t\r\n"
#define BYTE_ORDER_MARK	"\xef\xbb\xbf"
#define NO_BREAK_SPACE	"\xc2\xa0"

struct lines lines_read(const char *path, bool may_be_missing)
{
	FILE *file = fopen(path, "re");
	struct lines lines = {};
	char *line = NULL;
	ssize_t length;
	size_t size;

	if (!file && errno == ENOENT && may_be_missing)
		return lines;
	while (file && (length = getline(&line, &size, file)) > 0) {
		char *rest = line + strcspn(line, "\r");

		if (strlen(line) != (size_t)length)
			die("%s is not plain text; if it is UTF-16, convert it with iconv", path);
		if (rest[strspn(rest, BLANKS)])
			die("%s:%zu: a carriage return inside a line; lines must end in LF or CRLF",
			    path, lines.count + 1);
		*(char **)append(&lines.at, &lines.count, sizeof(line)) = format("%s", line);
	}
	if (!file || ferror(file))
		die("cannot read %s: %s", path, strerror(errno));
	fclose(file);
	free(line);
	return lines;
}

void lines_free(struct lines *lines)
{
	while (lines->count)
		free(lines->at[--lines->count]);
	free(lines->at);
}

/* What editors and web pages leave in a line unseen. */
static void blank_out(char *text, const char *unseen)
{
	while ((text = strstr(text, unseen)))
		memset(text, ' ', strlen(unseen));
}

char **line_words(const char *line)
{
	size_t most = strlen(line) / 2 + 2, count = 0;
	char **words = must(calloc(1, most * sizeof(*words) + strlen(line) + 1));
	char *text = memcpy(words + most, line, strlen(line)), *end;

	blank_out(text, BYTE_ORDER_MARK);
	blank_out(text, NO_BREAK_SPACE);
	for (text += strspn(text, BLANKS); *text && *text != '#'; text += strspn(text, BLANKS)) {
		if (*text == '"' || *text == '\'') {
			end = strchr(text + 1, *text);
			text++;
		} else {
			end = text + strcspn(text, BLANKS);
		}
		if (!end) {
			free(words);
			return NULL;
		}
		words[count++] = text;
		text = end + !!*end;
		*end = '\0';
	}
	return words;
}

char *word_quoted(const char *word)
{
	return strchr(word, ' ') ? format("\"%s\"", word) : format("%s", word);
}
