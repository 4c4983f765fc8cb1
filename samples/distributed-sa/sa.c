// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <err.h>
#include <errno.h>
#include <madcore.h>
#include <stdlib.h>
#include <string.h>

#include "sa.h"

#define TIMEOUT_MS	5000
#define RETRIES		3

void *allocate(size_t count, size_t size)
{
	void *memory = calloc(count, size);

	if (!memory)
		err(EXIT_FAILURE, "room for %zu times %zu bytes", count, size);
	return memory;
}

/* A redirect could lead back to this server, which cannot answer while it waits. */
void sa_connect(struct sa_client *client, const char *device, int port)
{
	const struct madcore_registration requester = {
		.mgmt_class = UMAD_CLASS_SUBN_ADM,
		.class_version = UMAD_SA_CLASS_VERSION,
		.rmpp_version = UMAD_RMPP_VERSION,
		.flags = MADCORE_UMAD_NO_REDIRECT | MADCORE_UMAD_FULL_TID,
	};

	client->device = device;
	client->port = port;
	client->fd = open_port(device, port);
	client->agent = madcore_register(client->fd, &requester);
	if (client->agent < 0)
		err(EXIT_FAILURE, "cannot become a client of the SA");
}

struct ib_user_mad *sa_receive(int fd, size_t *length)
{
	size_t size = umad_size() + sizeof(struct umad_sa_packet);

	for (;;) {
		struct ib_user_mad *message = allocate(1, size);
		struct madcore_umad_buffer buffer = madcore_buffer(message, size);
		int ret = madcore_recv_batch(fd, &buffer, 1, -1);

		if (ret > 0) {
			*length = buffer.result - umad_size();
			return message;
		}
		if (ret == -ENOSPC)
			size = message->length;
		else if (ret != -EINTR)
			err(EXIT_FAILURE, "cannot receive");
		free(message);
	}
}

/* The SM's address is read each time, as another may have taken over. */
static bool ask_for_table(struct sa_client *client, __u16 attribute)
{
	struct ib_user_mad *message;
	struct umad_sa_packet *query;
	umad_port_t port;
	int ret;

	if (umad_get_port(client->device, client->port, &port))
		return false;
	message = allocate(1, umad_size() + sizeof(*query));
	umad_set_addr(message, port.sm_lid, 1, port.sm_sl, UMAD_QKEY);
	umad_release_port(&port);

	query = umad_get_mad(message);
	query->mad_hdr = (struct umad_hdr){
		.base_version = UMAD_BASE_VERSION,
		.mgmt_class = UMAD_CLASS_SUBN_ADM,
		.class_version = UMAD_SA_CLASS_VERSION,
		.method = UMAD_SA_METHOD_GET_TABLE,
		.attr_id = htobe16(attribute),
	};
	ret = umad_send(client->fd, client->agent, message, sizeof(*query), TIMEOUT_MS, RETRIES);
	free(message);
	return !ret;
}

static bool visit_records(const struct umad_sa_packet *table, size_t length, size_t size,
			  void (*visit)(void *context, const void *record), void *context)
{
	size_t stride = be16toh(table->attr_offset) * 8;
	void *record;

	if (length < SA_HEADERS + size)
		return true;
	if (stride < size)
		return false;

	record = allocate(1, size);
	for (size_t at = SA_HEADERS; at + size <= length; at += stride) {
		memcpy(record, (const __u8 *)table + at, size);
		visit(context, record);
	}
	free(record);
	return true;
}

bool sa_for_each(struct sa_client *client, __u16 attribute, size_t size,
		 void (*visit)(void *context, const void *record), void *context)
{
	const struct umad_sa_packet *table;
	struct ib_user_mad *message;
	bool done = false;
	size_t length;

	if (!ask_for_table(client, attribute)) {
		warnx("cannot ask the SA for attribute %#06x", attribute);
		return false;
	}

	message = sa_receive(client->fd, &length);
	table = umad_get_mad(message);
	if (message->status)
		warnx("the SA does not answer for attribute %#06x", attribute);
	else if (table->mad_hdr.status)
		warnx("the SA answers for attribute %#06x with status %#06x", attribute,
		      be16toh(table->mad_hdr.status));
	else if (!visit_records(table, length, size, visit, context))
		warnx("the SA's records of attribute %#06x are too short", attribute);
	else
		done = true;
	free(message);
	return done;
}
