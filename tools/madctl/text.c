// SPDX-License-Identifier: GPL-2.0-only
#include <wchar.h>
#include <wctype.h>

#include "text.h"

#define REPLACEMENT	"\xef\xbf\xbd"
#define NOT_UTF8	UINT32_MAX

/* Writes the character of @length bytes at @bytes, whose number is @code. */
typedef void (*write_fn)(FILE *to, const char *bytes, int length, uint32_t code);

/* The length of the first character; 1 for a byte that starts none. */
static int decode(const unsigned char *text, uint32_t *code)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	int length = *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : 2;
	uint32_t value = *text & 0x7f >> length;

	*code = *text < 0x80 ? *text : NOT_UTF8;
	if (*text < 0xc0 || *text >= 0xf8)
		return 1;
	for (int i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 1;
		value = value << 6 | (text[i] & 0x3f);
	}
	if (value < least[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
		return 1;
	*code = value;
	return length;
}

/* Also the line separators, and the marks that reorder the text after them. */
static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

static char *convert(const char *text, write_fn write)
{
	char *result;
	uint32_t code;
	size_t size;
	FILE *to = must(open_memstream(&result, &size));

	for (int length; *text; text += length) {
		length = decode((const unsigned char *)text, &code);
		write(to, text, length, code);
	}
	return must(fclose(to) ? NULL : result);
}

/* Whether the locale reads these bytes as the same character, and has a shape for it. */
static bool is_shown(const char *bytes, int length, uint32_t code)
{
	mbstate_t state = {};
	wchar_t wide;

	if (code == NOT_UTF8 || is_control(code))
		return false;
	return code < 0x80 || (mbrtowc(&wide, bytes, length, &state) == (size_t)length &&
			       iswprint(wide));
}

static void write_for_terminal(FILE *to, const char *bytes, int length, uint32_t code)
{
	if (code == '\\')
		fputs("\\\\", to);
	else if (is_shown(bytes, length, code))
		fwrite(bytes, 1, length, to);
	else
		while (length--)
			fprintf(to, "\\x%02x", (unsigned char)*bytes++);
}

static void write_utf8(FILE *to, const char *bytes, int length, uint32_t code)
{
	if (code == NOT_UTF8)
		fputs(REPLACEMENT, to);
	else
		fwrite(bytes, 1, length, to);
}

/* The format has escapes for only three characters. */
static void write_for_label(FILE *to, const char *bytes, int length, uint32_t code)
{
	if (code == '\\' || code == '"' || code == '\n')
		fprintf(to, "\\%c", code == '\n' ? 'n' : *bytes);
	else
		write_utf8(to, bytes, length, is_control(code) ? NOT_UTF8 : code);
}

/* A control below 0x20 is the layout's: those in strings are escaped already. */
static void write_for_json(FILE *to, const char *bytes, int length, uint32_t code)
{
	if (code >= 0x20 && is_control(code))
		fprintf(to, "\\u%04x", code);
	else
		write_utf8(to, bytes, length, code);
}

static char *convert_unless_plain(const char *text, write_fn write, const char *special)
{
	for (const char *at = text; *at; at++)
		if (*at < ' ' || *at > '~' || strchr(special, *at))
			return convert(text, write);
	return must(strdup(text));
}

char *text_for_terminal(const char *text)
{
	return convert_unless_plain(text, write_for_terminal, "\\");
}

char *text_for_label(const char *text)
{
	return convert_unless_plain(text, write_for_label, "\\\"");
}

char *text_for_json(const char *json)
{
	return convert_unless_plain(json, write_for_json, "");
}
