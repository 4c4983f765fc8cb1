// SPDX-License-Identifier: GPL-2.0-only
/*
 * madctl-load DEVICE PART COUNT: on the simulated fabric.
 *
 *	paths		so many PathRecord queries at once, which wait for half a minute
 *	retried		the same, with short attempts
 *	subscriptions	to any generic trap, and never read
 *	report		sends a Report to the LID COUNT, as only the SM may
 */
#include <err.h>

#include "harness.h"
#include "tenant.h"

#define ATTEMPTS	100

static struct packet to_lid(int lid, __u8 method, __u16 attribute, int tid)
{
	struct packet packet = request(SA, method, attribute, tid, 0);

	packet.mad.mad_hdr.class_version = UMAD_SA_CLASS_VERSION;
	packet.hdr.lid = htobe16(lid);
	packet.hdr.qkey = htobe32(UMAD_QKEY);
	return packet;
}

static void ask_for_paths(int fd, const umad_port_t *port, int count, int timeout_ms, int retries)
{
	struct packet packet;

	for (int i = 0; i < count; i++) {
		packet = to_lid(port->sm_lid, GET, UMAD_SA_ATTR_PATH_REC, i);
		packet.hdr.timeout_ms = timeout_ms;
		packet.hdr.retries = retries;
		/* From this port's LID to the SM's. */
		packet.mad.comp_mask = htobe64(3 << 4);
		packet.mad.data[41] = port->sm_lid;
		packet.mad.data[43] = port->base_lid;
		/* In a field that the SA is to ignore: identical queries would be sent as one. */
		memcpy(packet.mad.data, &i, sizeof(i));
		put(fd, packet);
	}
	puts("ready");
	while (count--)
		take(fd);
}

int main(int argc, char **argv)
{
	struct madcore_filter filter = MADCORE_TRAP_FILTER(MADCORE_ANY_NUMBER);
	struct madcore_registration client = { SA, UMAD_SA_CLASS_VERSION, .flags = 0 };
	int fd, count = argc > 3 ? atoi(argv[3]) : 0;
	umad_port_t port;

	if (argc != 4 || umad_get_port(argv[1], 1, &port))
		errx(EXIT_FAILURE, "usage: madctl-load DEVICE PART COUNT");
	alarm(600);
	become_tenant();
	fd = umad_open_port(argv[1], 1);
	client.flags = getenv("NO_PACING") ? MADCORE_UMAD_NO_PACING : 0;
	EXPECT_EQ(madcore_register(fd, &client), 0);

	if (!strcmp(argv[2], "paths")) {
		ask_for_paths(fd, &port, count, 30000, 3);
	} else if (!strcmp(argv[2], "retried")) {
		ask_for_paths(fd, &port, count, 300, ATTEMPTS);
	} else if (!strcmp(argv[2], "subscriptions")) {
		while (count--)
			EXPECT(madcore_subscribe(fd, &filter, 0) >= 0);
		stay();
	} else {
		put(fd, to_lid(count, UMAD_METHOD_REPORT, UMAD_ATTR_NOTICE, 1));
	}
	return EXIT_SUCCESS;
}
