// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Serves the SA's ServiceRecords on the port of a running subnet manager, which
 * keeps every other attribute and gets this one back when the server ends.
 *
 * Records live in memory, and every requester sees them all: a real SA would
 * also check that the requester is in the record's partition.
 */
#include <err.h>
#include <errno.h>
#include <madcore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "store.h"

#define DEFAULT_RECORDS	4096
#define MAX_RECORDS	65536
#define BATCH		32
#define SEGMENT_RETRIES	3
#define REQUEST_SIZE	(sizeof(struct ib_user_mad) + sizeof(struct umad_sa_packet))

struct server {
	int fd;
	struct store store;
	struct ib_user_mad *reply;	/* with room for every record */
};

static void claim_service_records(int fd)
{
	static const __u16 attribute = UMAD_SA_ATTR_SERVICE_REC;
	static const __u8 methods[] = {
		UMAD_METHOD_GET, UMAD_METHOD_SET, UMAD_SA_METHOD_GET_TABLE, UMAD_SA_METHOD_DELETE,
	};
	const struct madcore_registration claim = {
		.mgmt_class = UMAD_CLASS_SUBN_ADM,
		.class_version = UMAD_SA_CLASS_VERSION,
		.rmpp_version = UMAD_RMPP_VERSION,
		.methods = methods,
		.num_methods = sizeof(methods),
		.attributes = &attribute,
		.num_attributes = 1,
	};
	int ret = madcore_register(fd, &claim);

	if (ret == -EINVAL)
		errx(EXIT_FAILURE, "ServiceRecord is already claimed; the kernel log says by whom");
	if (ret < 0)
		err(EXIT_FAILURE, "cannot claim ServiceRecord");
}

static __u64 now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return (__u64)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Returns an SA status. On success there are @count records at @results. */
static int execute(struct store *store, const struct umad_sa_packet *request, size_t length,
		   struct service_record *results, size_t *count)
{
	__u64 mask = be64toh(request->comp_mask);
	struct service_record record = {};

	if (length > sizeof(*request) || length < SA_HEADERS + (mask ? sizeof(record) : 0))
		return UMAD_SA_STATUS_REQ_INVALID;
	if (mask)
		memcpy(&record, request->data, sizeof(record));

	store_advance(store, now_ms());
	*count = 1;
	if (request->mad_hdr.method == UMAD_METHOD_SET)
		return store_set(store, &record, mask, results);
	if (request->mad_hdr.method == UMAD_SA_METHOD_DELETE)
		return store_delete(store, &record, mask, results);

	*count = store_find(store, &record, mask, results);
	if (request->mad_hdr.method == UMAD_SA_METHOD_GET_TABLE || *count == 1)
		return UMAD_SA_STATUS_SUCCESS;
	return *count ? UMAD_SA_STATUS_TOO_MANY_RECORDS : UMAD_SA_STATUS_NO_RECORDS;
}

static void handle_message(struct server *server, struct ib_user_mad *message)
{
	struct umad_sa_packet *request = umad_get_mad(message);
	struct umad_sa_packet *reply = umad_get_mad(server->reply);
	__u8 method = request->mad_hdr.method;
	size_t count = 0, length = SA_HEADERS;
	int status;

	if (message->status) {
		warnx("LID %u did not acknowledge an answer", be16toh(message->addr.lid));
		return;
	}

	memset(reply, 0, SA_HEADERS);
	status = execute(&server->store, request, message->length - umad_size(),
			 (void *)((__u8 *)reply + SA_HEADERS), &count);
	if (!status)
		length += count * sizeof(struct service_record);

	reply->mad_hdr = request->mad_hdr;
	reply->mad_hdr.method = method == UMAD_METHOD_SET ? UMAD_METHOD_GET_RESP :
							    method | UMAD_METHOD_RESP_MASK;
	reply->mad_hdr.status = htobe16(status << 8);
	reply->attr_offset = htobe16(sizeof(struct service_record) / 8);
	reply->comp_mask = request->comp_mask;
	if (method == UMAD_SA_METHOD_GET_TABLE)
		reply->rmpp_hdr.rmpp_rtime_flags = UMAD_RMPP_FLAG_ACTIVE;

	server->reply->addr = message->addr;
	if (umad_send(server->fd, message->agent_id, server->reply, length, 0, SEGMENT_RETRIES))
		warnx("cannot answer LID %u", be16toh(message->addr.lid));
}

/* No valid request is this long, but it blocks the queue until it has been read. */
static void answer_long_request(struct server *server, __u32 size)
{
	struct ib_user_mad *message = malloc(size);
	struct madcore_umad_buffer buffer = madcore_buffer(message, size);

	if (!message || madcore_recv_batch(server->fd, &buffer, 1, 0) < 0)
		err(EXIT_FAILURE, "cannot read a request of %u bytes", size);
	handle_message(server, message);
	free(message);
}

static void serve(struct server *server)
{
	struct madcore_umad_buffer buffers[BATCH];
	struct ib_user_mad *messages[BATCH];
	int count;

	for (int i = 0; i < BATCH; i++) {
		messages[i] = malloc(REQUEST_SIZE);
		if (!messages[i])
			err(EXIT_FAILURE, "room for requests");
		buffers[i] = madcore_buffer(messages[i], REQUEST_SIZE);
	}

	for (;;) {
		count = madcore_recv_batch(server->fd, buffers, BATCH, -1);
		if (count == -ENOSPC)
			answer_long_request(server, messages[0]->length);
		else if (count < 0 && count != -EINTR)
			err(EXIT_FAILURE, "cannot receive");
		for (int i = 0; i < count; i++)
			handle_message(server, messages[i]);
	}
}

static void explain_arguments(void)
{
	errx(EXIT_FAILURE, "usage: [-C DEVICE] [-P PORT] [-n RECORDS (1 to %d, default %d)]",
	     MAX_RECORDS, DEFAULT_RECORDS);
}

int main(int argc, char **argv)
{
	size_t limit = DEFAULT_RECORDS;
	const char *device = NULL;
	struct server server;
	int option, port = 0;

	while ((option = getopt(argc, argv, "C:P:n:")) != -1) {
		if (option == 'C')
			device = optarg;
		else if (option == 'P')
			port = parse_number("PORT", optarg, UINT8_MAX);
		else if (option == 'n')
			limit = parse_number("RECORDS", optarg, MAX_RECORDS);
		else
			explain_arguments();
	}
	if (optind != argc || !limit)
		explain_arguments();

	store_init(&server.store, limit);
	server.reply = calloc(1, REQUEST_SIZE + limit * sizeof(struct service_record));
	if (!server.reply)
		err(EXIT_FAILURE, "room for an answer");
	server.fd = open_port(device, port);
	claim_service_records(server.fd);

	printf("Serving up to %zu ServiceRecords\n", limit);
	fflush(stdout);
	serve(&server);
}
