/* SPDX-License-Identifier: GPL-2.0-only */
/* Talking to the kernel. */
#ifndef MADCTL_LINK_H
#define MADCTL_LINK_H

#include <madcore/netlink.h>
#include <netlink/attr.h>
#include <netlink/msg.h>

#include "madctl.h"

#define ANY		UINT64_MAX
#define ANY_PORT	UINT32_MAX

#define OLDER_LAYER	"the loaded madcore is older than madctl; a reboot loads the new one"

/* A message or a nest. Of a repeated attribute, @attrs has the last. */
struct reply {
	struct nlattr *attrs[__MADCORE_A_END];
	struct nlattr *first;
	int length;
};

/* @reply is valid during the call, which must make no request. */
typedef void (*reply_fn)(const struct reply *reply, void *context);

/* Which ports a command is for. */
struct scope {
	bool named;		/* else all devices */
	uint32_t index;		/* of the device */
	uint32_t port;		/* or ANY_PORT */
};

/* Whether the kernel has the family. A request dies without it, saying why. */
bool link_open(void);

/* @scope may be NULL. */
struct nl_msg *request_new(enum madcore_cmd command, const struct scope *scope);
void request_put(struct nl_msg *request, enum madcore_attr type, const void *data, size_t size);
void request_u32(struct nl_msg *request, enum madcore_attr type, uint32_t value);
/* Frees @request. Returns 0 or an errno value, which request_error() puts into words. */
int request_try(struct nl_msg *request, reply_fn handle, void *context);
const char *request_error(void);
/* These die if they fail, with "cannot @purpose". */
void request_run(struct nl_msg *request, const char *purpose, reply_fn handle, void *context);
void request_dump(struct nl_msg *request, reply_fn handle, void *context);
void dump(enum madcore_cmd command, const struct scope *scope, reply_fn handle, void *context);

/* Calls @handle with the reply that these attributes make. */
void reply_deliver(struct nlattr *first, int length, reply_fn handle, void *context);
/* Calls @handle for each attribute of @type, as a reply of its own if it is a nest. */
void reply_nests(const struct reply *reply, enum madcore_attr type, reply_fn handle, void *context);
/* The attribute of @type that follows @last, or the first, or NULL. */
struct nlattr *reply_next(const struct reply *reply, enum madcore_attr type, struct nlattr *last);
/* Of any width; 0 if it is absent. */
__u64 reply_number(const struct reply *reply, enum madcore_attr type);
/* Whether @wanted is ANY or the attribute's value. */
bool reply_matches(const struct reply *reply, enum madcore_attr type, __u64 wanted);
bool reply_has_flag(const struct reply *reply, const char *name);
/* "" if it is absent. */
const char *reply_text(const struct reply *reply, enum madcore_attr type);

#endif
