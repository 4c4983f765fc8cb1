/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The settings file. Each line is a command of madctl's that changes one thing. Its start, the
 * key, says which thing, and the rest is the value.
 */
#ifndef MADCTL_SAVED_H
#define MADCTL_SAVED_H

#include "ports.h"

#define SETTINGS_FOLDER	"/etc/madcore"
#define SETTINGS_FILE	SETTINGS_FOLDER "/settings.conf"

enum saved_kind {
	SAVED_CORE,		/* a parameter of ib_core's */
	SAVED_UMAD,		/* one of ib_umad's */
	SAVED_OTHER,		/* what can also be absent */
	SAVED_REDIRECT,		/* likewise, but may wait for its port to be active */
};

/* Both texts are in one spelling, whatever was typed, and name a port by its GUID. */
struct saved_item {
	enum saved_kind kind;
	char *key;
	char *value;
	__u64 guid;		/* of the port, or 0 */
	bool port_is_active;
	bool is_default;	/* and so is saved only if it is asked for */
	bool in_file;
};

struct saved_items {
	struct saved_item *at;
	size_t count;
};

/* These take over @name and @value. @port is NULL for all ports. */
struct saved_item saved_item(enum saved_kind kind, const char *command, const struct port *port,
			     char *name, char *value);
void saved_add(struct saved_items *items, struct saved_item item);
/* For a command that is about to change @item. False if it is only being read, and must not. */
bool saved_will_change(struct saved_item item);

/* Brings the file up to date: with everything, or with @only_changed what the command changed. */
void saved_write(bool only_changed);
/* Runs the file's lines, and exits with 1 after the last if one has failed. */
void saved_load(void);

/* What is in force: in set.c, limit.c and redirect.c. */
void list_settings(struct saved_items *items, const struct ports *ports);
void list_limits(struct saved_items *items, const struct ports *ports);
void list_redirects(struct saved_items *items, const struct ports *ports);

#endif
