// SPDX-License-Identifier: GPL-2.0-only
#include <arpa/inet.h>
#include <endian.h>
#include <errno.h>

#include "args.h"

bool no_word(const char *word)
{
	(void)word;
	return false;
}

bool take_command(char ***words, const char *command)
{
	if (!**words || strcmp(**words, command))
		return false;
	++*words;
	return true;
}

const char *parse_keywords(char **words, const struct keyword *keywords)
{
	const char *device = NULL;
	const struct keyword dev = KEYWORD("dev", &device);

	for (; *words; words++) {
		const struct keyword *keyword = keywords;

		while (keyword->name && strcmp(*words, keyword->name))
			keyword++;
		if (!strcmp(*words, dev.name))
			keyword = &dev;

		if (!keyword->name && device)
			bad_usage("'%s' and '%s' are not keywords, and only one can be a device",
				  device, *words);
		if (!keyword->name)
			device = *words;
		else if (*keyword->value)
			bad_usage("'%s' is given twice", *words);
		else if (keyword->takes && !(words[1] && keyword->takes(words[1])))
			*keyword->value = "";
		else if (words[1])
			*keyword->value = *++words;
		else
			bad_usage("'%s' needs a value", *words);
	}
	return device;
}

static bool is_hex(const char *text)
{
	return !strncasecmp(text, "0x", 2);
}

bool read_number(const char *text, __u64 *value)
{
	bool hex = is_hex(text);
	const char *digits = hex ? text + 2 : text;

	if (!*digits || digits[strspn(digits, hex ? "0123456789abcdefABCDEF" : "0123456789")])
		return false;
	errno = 0;
	*value = strtoull(digits, NULL, hex ? 16 : 10);
	return !errno;
}

bool is_number(const char *word)
{
	__u64 number;

	return read_number(word, &number);
}

__u64 parse_number(const char *what, const char *text, __u64 min, __u64 max)
{
	__u64 value;

	if (!read_number(text, &value) || value < min || value > max)
		bad_usage("%s '%s' is not a number from %llu to %llu", what, text, min,
			  max);
	return value;
}

__u64 parse_optional(const char *what, const char *text, __u64 min, __u64 max, __u64 otherwise)
{
	return text ? parse_number(what, text, min, max) : otherwise;
}

bool parse_gid(const char *what, const char *text, uint8_t *gid)
{
	__u64 guid;

	if (inet_pton(AF_INET6, text, gid) == 1)
		return false;
	if (!is_hex(text) || !read_number(text, &guid))
		bad_usage("%s '%s' is neither a GID like fe80::2:c903:0:1 nor a GUID in hex", what,
			  text);
	guid = htobe64(guid);
	memcpy(gid + sizeof(guid), &guid, sizeof(guid));
	return true;
}
