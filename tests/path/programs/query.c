// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: path-query get|table HCA SOURCE DESTINATION BITS:BYTE...
 *
 * Asks for a path once for each BITS:BYTE, as an ordinary libibumad client. The ends
 * are LIDs or GIDs. BITS, in hex, are bits 16 to 21 of the component mask, and BYTE
 * is the MTU, the rate and the lifetime, with selector. Prints a word for each: the
 * answer's MTU code, "none", or what went wrong.
 */
#include <arpa/inet.h>
#include <err.h>
#include <madcore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "distributed-sa/records.h"
#include "service-records/common.h"

#define TIMEOUT_MS	30000
#define SELECTOR_BITS	16

static struct umad_sa_packet question = {
	.mad_hdr = {
		.base_version = UMAD_BASE_VERSION,
		.mgmt_class = UMAD_CLASS_SUBN_ADM,
		.class_version = UMAD_SA_CLASS_VERSION,
	},
};

static struct path_record record = { .reversible_count = 1 };
static __u64 ends_mask = BY_NUMB_PATH;
static umad_port_t port;
static int fd, agent;

static void parse_end(const char *text, struct gid *gid, __u64 by_gid, __be16 *lid, __u64 by_lid)
{
	if (inet_pton(AF_INET6, text, gid) == 1) {
		ends_mask |= by_gid;
	} else {
		*lid = htobe16(parse_number("a LID", text, UINT16_MAX));
		ends_mask |= by_lid;
	}
}

static void print_answer(const struct madcore_path_query *query, const void *data)
{
	struct madcore_path_values values;
	struct path_record path;

	memcpy(&path, data, sizeof(path));
	values.mtu = path.mtu & MADCORE_CODE_MASK;
	values.rate = path.rate & MADCORE_CODE_MASK;
	values.lifetime = path.lifetime & MADCORE_CODE_MASK;
	if (madcore_path_allows(query, NULL, &values))
		printf("%u\n", values.mtu);
	else
		puts("disallowed");
}

static void ask(struct ib_user_mad *message, __u64 bits, __u8 byte)
{
	const struct madcore_path_query query = { bits << SELECTOR_BITS, byte, byte, byte };
	struct umad_sa_packet *mad = umad_get_mad(message);
	int length = sizeof(*mad), status;

	record.mtu = byte;
	record.rate = byte;
	record.lifetime = byte;
	memcpy(question.data, &record, sizeof(record));
	question.comp_mask = htobe64(ends_mask | query.comp_mask);
	question.mad_hdr.tid = htobe64(be64toh(question.mad_hdr.tid) + 1);
	memset(message, 0, umad_size());
	*mad = question;
	umad_set_addr(message, port.sm_lid, 1, port.sm_sl, UMAD_QKEY);
	if (umad_send(fd, agent, message, length, TIMEOUT_MS, 0) ||
	    umad_recv(fd, message, &length, -1) < 0)
		err(EXIT_FAILURE, "cannot reach the SA");

	status = be16toh(mad->mad_hdr.status);
	if (message->status)
		puts("timeout");
	else if (status && status != UMAD_SA_STATUS_NO_RECORDS << 8)
		printf("status%#x\n", status);
	else if (status || length < (int)(SA_HEADERS + sizeof(record)))
		puts("none");
	else
		print_answer(&query, mad->data);
}

int main(int argc, char **argv)
{
	struct ib_user_mad *message;
	unsigned int bits, byte;

	if (argc < 6)
		errx(EXIT_FAILURE, "usage: get|table HCA SOURCE DESTINATION BITS:BYTE...");
	question.mad_hdr.method = strcmp(argv[1], "get") ? UMAD_SA_METHOD_GET_TABLE :
							   UMAD_METHOD_GET;
	question.mad_hdr.attr_id = htobe16(UMAD_SA_ATTR_PATH_REC);
	parse_end(argv[3], &record.sgid, BY_SGID, &record.slid, BY_SLID);
	parse_end(argv[4], &record.dgid, BY_DGID, &record.dlid, BY_DLID);

	fd = open_port(argv[2], 1);
	agent = umad_register(fd, UMAD_CLASS_SUBN_ADM, UMAD_SA_CLASS_VERSION, UMAD_RMPP_VERSION,
			      NULL);
	message = malloc(umad_size() + sizeof(question));
	if (agent < 0 || !message || umad_get_port(argv[2], 1, &port))
		errx(EXIT_FAILURE, "cannot use %s", argv[2]);

	for (int i = 5; i < argc; i++) {
		if (sscanf(argv[i], "%x:%x", &bits, &byte) != 2)
			errx(EXIT_FAILURE, "'%s' is not BITS:BYTE", argv[i]);
		ask(message, bits, byte);
	}
	return EXIT_SUCCESS;
}
