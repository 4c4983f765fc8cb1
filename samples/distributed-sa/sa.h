/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reading SA messages of any length, and asking the subnet manager's own SA. */
#ifndef DISTRIBUTED_SA_SA_H
#define DISTRIBUTED_SA_SA_H

#include <stdbool.h>

#include "../service-records/common.h"

struct sa_client {
	const char *device;
	int port;
	int fd;
	int agent;
};

/* These three exit with a message if they fail. */
void *allocate(size_t count, size_t size);
void sa_connect(struct sa_client *client, const char *device, int port);
/* Waits for a message, which the caller frees. @length is that of its MAD. */
struct ib_user_mad *sa_receive(int fd, size_t *length);

/*
 * Calls @visit for each record of an attribute, with @size bytes of it, aligned.
 * Returns false, after a warning, if the SA does not give the table.
 */
bool sa_for_each(struct sa_client *client, __u16 attribute, size_t size,
		 void (*visit)(void *context, const void *record), void *context);

#endif
