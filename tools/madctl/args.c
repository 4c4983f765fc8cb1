// SPDX-License-Identifier: GPL-2.0-only
#include <arpa/inet.h>
#include <endian.h>
#include <errno.h>

#include "args.h"

#define HEX_DIGITS	"0123456789abcdefABCDEF"
#define GUID_DIGITS	16
#define MAX_SECONDS	(24 * 3600)

char *keyword_list;

void add_word(char **list, const char *word)
{
	char *longer = format("%s%s%s", *list ?: "", *list ? ", " : "", word);

	free(*list);
	*list = longer;
}

const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? text : text + strlen(prefix);
}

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

const char *take_device(char ***words)
{
	static char *joined;
	const char *device = *(*words)++;
	char **number = *words + (**words && !strcasecmp(**words, "port"));

	if (!*number || !is_number(*number) || strchr(device, '/'))
		return device;
	*words = number + 1;
	free(joined);
	joined = format("%s/%s", device, *number);
	return joined;
}

static const struct keyword *find_keyword(const struct keyword *keyword, const char *word)
{
	while (keyword->name && strcasecmp(word, keyword->name))
		keyword++;
	return keyword->name ? keyword : NULL;
}

/* Takes the value of @keyword, if it has one. */
static void take_value(char ***words, const struct keyword *keyword)
{
	const char *word = *(*words)++, *next = **words;

	if (*keyword->value)
		bad_usage("'%s' is given twice", word);
	if (keyword->takes && !(next && keyword->takes(next)))
		*keyword->value = "";
	else if (next)
		*keyword->value = *(*words)++;
	else
		bad_usage("'%s' needs a value", word);
}

static const char *parse_words(char **words, const struct keyword *keywords)
{
	const struct keyword *keyword;
	const char *device = NULL;

	while (*words) {
		keyword = find_keyword(keywords, *words);
		if (keyword) {
			take_value(&words, keyword);
			continue;
		}
		if (take_command(&words, "dev") && !*words)
			bad_usage("'dev' needs a value");
		if (device)
			bad_usage("'%s' and '%s' are not keywords; only one can be a device%s%s",
				  device, *words, keyword_list ? ". The keywords are: " : "",
				  keyword_list ?: "");
		device = take_device(&words);
	}
	return device;
}

static void set_keyword_list(const char *list)
{
	free(keyword_list);
	keyword_list = list ? format("%s", list) : NULL;
}

const char *parse_keywords(char **words, const struct keyword *keywords)
{
	set_keyword_list(NULL);
	for (const struct keyword *keyword = keywords; keyword->name; keyword++)
		add_word(&keyword_list, keyword->name);
	return parse_words(words, keywords);
}

const char *parse_device(char **words, const char *commands)
{
	set_keyword_list(commands);
	return parse_words(words, &(struct keyword){});
}

static bool is_hex(const char *text)
{
	return !strncasecmp(text, "0x", 2);
}

bool read_number(const char *text, __u64 *value)
{
	bool hex = is_hex(text);
	const char *digits = hex ? text + 2 : text;

	if (!*digits || digits[strspn(digits, hex ? HEX_DIGITS : "0123456789")])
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

unsigned int parse_seconds(const char *what, const char *text, unsigned int otherwise)
{
	unsigned long seconds;
	char *unit;

	if (!text)
		return otherwise;
	seconds = *text >= '0' && *text <= '9' ? strtoul(text, &unit, 10) : 0;
	if (seconds && seconds <= MAX_SECONDS)
		seconds *= !*unit || !strcmp(unit, "s") ? 1 : !strcmp(unit, "m") ? 60 :
			   !strcmp(unit, "h") ? 3600 : 0;
	if (!seconds || seconds > MAX_SECONDS)
		bad_usage("%s '%s' is not a time from 1s to 24h, such as 30, 30s or 5m",
			  what, text);
	return seconds;
}

/* Groups of one length with one separator, such as 0002:c903:0000:0001 or 00-02-c9-... */
static bool read_grouped_guid(const char *text, __u64 *guid)
{
	size_t group = strspn(text, HEX_DIGITS), digits;
	char separator = text[group];

	if ((group != 2 && group != 4) || (separator != ':' && separator != '-'))
		return false;
	for (*guid = 0, digits = group; strspn(text, HEX_DIGITS) == group; digits += group) {
		*guid = *guid << 4 * group | strtoul(text, NULL, 16);
		text += group;
		if (digits == GUID_DIGITS || *text++ != separator)
			break;
	}
	return digits == GUID_DIGITS && !*text && text[-1] != separator;
}

/*
 * ibnetdiscover has "H-0002c90300001234" and (2c90300001235), and ibtracert
 * {0x0002c90300001234}. Without 0x, only a long number is taken for hex.
 */
bool read_guid(const char *text, __u64 *guid)
{
	size_t digits;
	bool hex;

	if (read_grouped_guid(text, guid))
		return true;
	text += strspn(text, "\"({");
	if (*text && strchr("HSR", *text) && text[1] == '-')
		text += 2;
	hex = is_hex(text);
	text += 2 * hex;
	digits = strspn(text, HEX_DIGITS);
	*guid = strtoull(text, NULL, 16);
	return digits > (hex ? 0 : GUID_DIGITS / 2 + 2) && digits <= GUID_DIGITS &&
	       !text[digits + strspn(text + digits, "\")},")];
}

/* As an IPv6 address, or as the 32 digits of ibaddr -g and OpenSM's log. */
static bool read_gid(const char *text, uint8_t *gid)
{
	const char *digits = after(text, "0x");

	if (strlen(digits) != 2 * GUID_DIGITS || digits[strspn(digits, HEX_DIGITS)])
		return inet_pton(AF_INET6, text, gid) == 1;
	for (int i = 0; i < GUID_DIGITS; i++) {
		char byte[] = { digits[2 * i], digits[2 * i + 1], '\0' };

		gid[i] = strtoul(byte, NULL, 16);
	}
	return true;
}

bool read_port_guid(const char *text, __u64 *guid)
{
	__be64 gid[2];

	if (read_guid(text, guid))
		return *guid > UINT32_MAX;
	if (!read_gid(text, (uint8_t *)gid))
		return false;
	*guid = be64toh(gid[1]);
	return true;
}

/* A GUID in eight bytes would also pass for an IPv6 address, so that comes first. */
bool parse_gid(const char *what, const char *text, uint8_t *gid)
{
	__u64 guid;

	if (read_guid(text, &guid)) {
		guid = htobe64(guid);
		memcpy(gid + sizeof(guid), &guid, sizeof(guid));
		return true;
	}
	if (!read_gid(text, gid))
		bad_usage("%s '%s' is neither a GID like fe80::2:c903:0:1 nor a GUID like %s", what,
			  text, "0x0002c90300000001");
	return false;
}
