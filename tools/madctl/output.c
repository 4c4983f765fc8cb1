// SPDX-License-Identifier: GPL-2.0-only
#include <arpa/inet.h>
#include <time.h>

#include "output.h"
#include "text.h"

static bool in_list, list_has_records, line_has_words;

void list_begin(void)
{
	in_list = true;
	list_has_records = false;
}

/* The bracket waits for the first record, so that a failure prints no half of a list. */
void list_end(void)
{
	if (options.json)
		puts(list_has_records ? "]" : "[]");
	in_list = false;
}

json_object *record_begin(void)
{
	line_has_words = false;
	return options.json ? must(json_object_new_object()) : NULL;
}

void record_end(json_object *record)
{
	int style = options.pretty ? JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED : 0;
	const char *json;
	char *safe;

	if (!record) {
		putchar('\n');
		return;
	}
	json = json_object_to_json_string_ext(record, style | JSON_C_TO_STRING_NOSLASHESCAPE);
	safe = text_for_json(must((void *)json));
	if (in_list)
		printf("%s%s", list_has_records ? ",\n" : "[", safe);
	else
		puts(safe);
	list_has_records = true;
	free(safe);
	json_object_put(record);
}

static json_object *put(json_object *record, const char *key, json_object *value)
{
	return must(json_object_object_add(record, key, must(value)) ? NULL : value);
}

json_object *put_object(json_object *record, const char *key)
{
	return put(record, key, json_object_new_object());
}

json_object *put_array(json_object *record, const char *key)
{
	return put(record, key, json_object_new_array());
}

json_object *add_element(json_object *array, json_object *element)
{
	return must(json_object_array_add(array, must(element)) ? NULL : element);
}

static void print_word(const char *word)
{
	char *safe = text_for_terminal(word);

	if (line_has_words)
		putchar(' ');
	line_has_words = true;
	fputs(safe, stdout);
	free(safe);
}

void put_word(json_object *record, const char *key, const char *word)
{
	if (record)
		put(record, key, json_object_new_string(word));
	else
		print_word(word);
}

void put_text(json_object *record, const char *key, const char *text)
{
	if (!record)
		print_word(key);
	put_word(record, key, text);
}

void put_taken(json_object *record, const char *key, char *text)
{
	put_text(record, key, text);
	free(text);
}

void put_remark(json_object *record, const char *key, char *text)
{
	char *word = format(record ? "%s" : "(%s)", text);

	put_word(record, key, word);
	free(word);
	free(text);
}

void put_port(json_object *record, const char *device, uint32_t port)
{
	put_word(record, "device", device);
	if (record)
		put_number(record, "port", port);
	else
		printf("/%u", port);
}

void put_number(json_object *record, const char *key, __u64 value)
{
	if (record) {
		put(record, key, json_object_new_uint64(value));
	} else {
		print_word(key);
		printf(" %llu", value);
	}
}

void put_hex(json_object *record, const char *key, __u64 value, int digits)
{
	if (record) {
		put_number(record, key, value);
	} else {
		print_word(key);
		printf(" 0x%0*llx", digits, value);
	}
}

void put_named(json_object *record, const char *key, unsigned int value, int digits,
	       const char *name)
{
	if (record || !name)
		put_hex(record, key, value, digits);
	if (name) {
		char *name_key = format("%s%s", key, record ? "_name" : "");

		put_text(record, name_key, name);
		free(name_key);
	}
}

void put_flag(json_object *record, const char *key, bool set)
{
	if (record)
		put(record, key, json_object_new_boolean(set));
	else if (set)
		print_word(key);
}

__u64 now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

__u64 monotonic_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (now.tv_sec * NS_PER_S + now.tv_nsec) / 1000;
}

char *duration_text(__u64 us)
{
	if (us < 1000)
		return format("%lluus", us);
	if (us < 999500)
		return format("%.3gms", us / 1e3);
	return us < 999500000 ? format("%.3gs", us / 1e6) : format("%.0fs", us / 1e6);
}

static void put_moment(json_object *record, __u64 ns, bool with_date)
{
	time_t seconds = ns / NS_PER_S;
	char whole[32], *text;
	struct tm parts;

	if (record)
		strftime(whole, sizeof(whole), "%FT%T", gmtime_r(&seconds, &parts));
	else
		strftime(whole, sizeof(whole), with_date ? "%FT%T" : "%T",
			 localtime_r(&seconds, &parts));
	text = format("%s.%06llu%s", whole, ns % NS_PER_S / 1000, record ? "Z" : "");
	put_word(record, "time", text);
	free(text);
}

void put_time(json_object *record, __u64 ns)
{
	put_moment(record, ns, false);
}

void put_date(json_object *record, __u64 ns)
{
	put_moment(record, ns, true);
}

bool gid_is_zero(const uint8_t *gid)
{
	static const uint8_t zero[GID_SIZE];

	return !memcmp(gid, zero, sizeof(zero));
}

const char *gid_text(const uint8_t *gid, char text[GID_TEXT_SIZE])
{
	return inet_ntop(AF_INET6, gid, text, GID_TEXT_SIZE);
}

void put_gid(json_object *record, const char *key, const uint8_t *gid)
{
	char text[GID_TEXT_SIZE];

	if (!gid_is_zero(gid))
		put_text(record, key, gid_text(gid, text));
}
