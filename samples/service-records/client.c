// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Sets, gets or deletes a ServiceRecord of this port, which saquery cannot do.
 * It is an ordinary libibumad program, and cannot tell which server answers.
 */
#include <ctype.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common.h"

#define DEFAULT_PKEY	0xffff
#define TIMEOUT_MS	5000
#define RETRIES		3

static void explain_arguments(void)
{
	errx(EXIT_FAILURE,
	     "usage: [-C DEVICE] [-P PORT] [-k KEY] set ID NAME [SECONDS] | get [ID] | delete ID");
}

static void set_text(const char *what, void *field, size_t size, const char *text)
{
	if (strlen(text) > size)
		errx(EXIT_FAILURE, "%s may have at most %zu bytes", what, size);
	memcpy(field, text, strlen(text));
}

/* Returns the method, and adds to @record and @mask. */
static __u8 parse_command(int count, char **words, struct service_record *record, __u64 *mask)
{
	if (count >= 2) {
		record->id = htobe64(parse_number("ID", words[1], UINT64_MAX));
		*mask |= HAS_IDENTITY;
	}
	if (count >= 1 && count <= 2 && !strcmp(words[0], "get"))
		return UMAD_METHOD_GET;
	if (count == 2 && !strcmp(words[0], "delete"))
		return UMAD_SA_METHOD_DELETE;
	if (count < 3 || count > 4 || strcmp(words[0], "set"))
		explain_arguments();

	set_text("NAME", record->name, sizeof(record->name), words[2]);
	record->lease = htobe32(count == 4 ? parse_number("SECONDS", words[3], LEASE_FOR_EVER) :
					     LEASE_FOR_EVER);
	*mask |= HAS_NAME | HAS_LEASE;
	return UMAD_METHOD_SET;
}

static void check_status(__u16 status)
{
	static const char *const reasons[] = {
		[UMAD_SA_STATUS_NO_RESOURCES] = "the server is full",
		[UMAD_SA_STATUS_REQ_INVALID] = "the request is not valid",
		[UMAD_SA_STATUS_NO_RECORDS] = "there is no such record",
		[UMAD_SA_STATUS_TOO_MANY_RECORDS] = "more than one record matches",
		[UMAD_SA_STATUS_INVALID_GID] = "the GID is not valid",
		[UMAD_SA_STATUS_INSUF_COMPS] = "the request lacks a component",
		[UMAD_SA_STATUS_REQ_DENIED] = "the request was denied",
	};
	unsigned int code = status >> 8;

	if (code && code <= UMAD_SA_STATUS_REQ_DENIED)
		errx(EXIT_FAILURE, "%s", reasons[code]);
	if (status)
		errx(EXIT_FAILURE, "the SA answered with status %#06x", status);
}

/* Replaces @record with the SA's answer. */
static void ask(int fd, const umad_port_t *port, __u8 method, struct service_record *record,
		__u64 mask)
{
	int agent = umad_register(fd, UMAD_CLASS_SUBN_ADM, UMAD_SA_CLASS_VERSION, 0, NULL);
	int length = sizeof(struct umad_sa_packet);
	void *message = calloc(1, umad_size() + length);
	struct umad_sa_packet *mad;

	if (agent < 0 || !message)
		errx(EXIT_FAILURE, "cannot register as a client of the SA");
	mad = umad_get_mad(message);
	mad->mad_hdr = (struct umad_hdr){
		.base_version = UMAD_BASE_VERSION,
		.mgmt_class = UMAD_CLASS_SUBN_ADM,
		.class_version = UMAD_SA_CLASS_VERSION,
		.method = method,
		.tid = htobe64(1),
		.attr_id = htobe16(UMAD_SA_ATTR_SERVICE_REC),
	};
	mad->comp_mask = htobe64(mask);
	memcpy(mad->data, record, sizeof(*record));
	umad_set_addr(message, port->sm_lid, 1, port->sm_sl, UMAD_QKEY);

	if (umad_send(fd, agent, message, length, TIMEOUT_MS, RETRIES) ||
	    umad_recv(fd, message, &length, -1) < 0 || umad_status(message))
		errx(EXIT_FAILURE, "no answer from the SA at LID %u", port->sm_lid);
	check_status(be16toh(mad->mad_hdr.status));
	memcpy(record, mad->data, sizeof(*record));
	free(message);
}

/* The name comes from the fabric, so it must not be able to drive the terminal. */
static void print_record(const struct service_record *record)
{
	printf("id %#llx, name \"", (__u64)be64toh(record->id));
	for (size_t i = 0; i < sizeof(record->name) && record->name[i]; i++) {
		unsigned char c = record->name[i];

		printf(isprint(c) && c != '"' && c != '\\' ? "%c" : "\\x%02x", c);
	}
	if (be32toh(record->lease) == LEASE_FOR_EVER)
		puts("\", no expiry");
	else
		printf("\", %u s left\n", be32toh(record->lease));
}

int main(int argc, char **argv)
{
	struct service_record record = { .pkey = htobe16(DEFAULT_PKEY) };
	const char *device = NULL, *key = NULL;
	int option, number = 0;
	umad_port_t port;
	__u64 mask = 0;
	__u8 method;
	int fd;

	while ((option = getopt(argc, argv, "+C:P:k:")) != -1) {
		if (option == 'C')
			device = optarg;
		else if (option == 'P')
			number = parse_number("PORT", optarg, UINT8_MAX);
		else if (option == 'k')
			key = optarg;
		else
			explain_arguments();
	}
	method = parse_command(argc - optind, argv + optind, &record, &mask);
	if (key) {
		set_text("KEY", record.key, sizeof(record.key), key);
		mask |= HAS_KEY;
	}

	fd = open_port(device, number);
	if (umad_get_port(device, number, &port))
		errx(EXIT_FAILURE, "cannot read the port's attributes");
	if (!port.sm_lid)
		errx(EXIT_FAILURE, "no subnet manager has configured the port");
	memcpy(record.gid, &port.gid_prefix, sizeof(port.gid_prefix));
	memcpy(record.gid + sizeof(port.gid_prefix), &port.port_guid, sizeof(port.port_guid));

	ask(fd, &port, method, &record, mask);
	print_record(&record);
	umad_release_port(&port);
	return umad_close_port(fd);
}
