/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A record is a JSON object with -j, and otherwise a line of "key value" pairs,
 * for which the json_object is NULL. Records are printed as they end, so a list
 * of any length takes no memory.
 */
#ifndef MADCTL_OUTPUT_H
#define MADCTL_OUTPUT_H

#include <json.h>

#include "madctl.h"

#define NS_PER_S	1000000000ULL
#define GID_SIZE	16
#define GID_TEXT_SIZE	46

/* Between these, records are the elements of a JSON array. Outside, each is a line. */
void list_begin(void);
void list_end(void);

json_object *record_begin(void);
void record_end(json_object *record);

void put_port(json_object *record, const char *device, uint32_t port);
void put_text(json_object *record, const char *key, const char *text);
/* As put_text(), and frees @text. */
void put_taken(json_object *record, const char *key, char *text);
/* Likewise, but in text it stands in parentheses, without its key. */
void put_remark(json_object *record, const char *key, char *text);
void put_number(json_object *record, const char *key, __u64 value);
void put_hex(json_object *record, const char *key, __u64 value, int digits);
/* JSON gets the number, and KEY_name if there is a @name. Text gets one or the other. */
void put_named(json_object *record, const char *key, unsigned int value, int digits,
	       const char *name);
/* A word without a key in text. */
void put_word(json_object *record, const char *key, const char *word);
void put_flag(json_object *record, const char *key, bool set);
/* Local time of day in text, and UTC with the date in JSON. */
void put_time(json_object *record, __u64 ns);
/* The same with the date in text too. */
void put_date(json_object *record, __u64 ns);
/* Nothing if it is zero. */
void put_gid(json_object *record, const char *key, const uint8_t *gid);

/* For JSON only. These return the new member. */
json_object *put_object(json_object *record, const char *key);
json_object *put_array(json_object *record, const char *key);
json_object *add_element(json_object *array, json_object *element);

__u64 now_ns(void);
__u64 monotonic_us(void);
/* To three digits, with its unit; to free. */
char *duration_text(__u64 us);
bool gid_is_zero(const uint8_t *gid);
const char *gid_text(const uint8_t *gid, char text[GID_TEXT_SIZE]);

#endif
