/* SPDX-License-Identifier: GPL-2.0-only */
/* The names of the InfiniBand specification. A lookup gives NULL for a number without one. */
#ifndef MADCTL_NAMES_H
#define MADCTL_NAMES_H

#include "madctl.h"

#define NUM_CLASSES	256

/* A list of these ends with a zeroed one. The first for a number is the one shown. */
struct name {
	unsigned int number;
	const char *text;
};

extern const struct name class_names[], trap_names[], notice_type_names[], producer_names[];

const char *name_of(const struct name *names, unsigned int number);
const char *method_name(uint8_t class, uint8_t method);
const char *attribute_name(uint8_t class, uint16_t attribute);
/* @name, or else the number in hex; to free. */
char *name_or_hex(const char *name, unsigned int number, int digits);

bool is_class(const char *text);
unsigned int parse_name(const char *what, const char *text, const struct name *names,
			unsigned int max);
uint8_t parse_class(const char *text);
/* A name that only some classes have takes the others out of @classes. */
uint8_t parse_method(const char *text, bool classes[NUM_CLASSES]);
uint16_t parse_attribute(const char *text, bool classes[NUM_CLASSES]);

#endif
