// SPDX-License-Identifier: GPL-2.0-only
/*
 * madctl-trap DEVICE HEX...: sends the SM a trap whose Notice starts with these bytes,
 * and waits for its TrapRepress, unless the driver is mlx5_ib, which keeps that to itself.
 */
#include <endian.h>
#include <err.h>
#include <infiniband/umad.h>
#include <infiniband/umad_sm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TIMEOUT_MS	60000

static void write_notice(struct umad_smp *smp, char **words)
{
	unsigned int size = 0, byte;

	for (; *words; words++) {
		for (const char *digits = *words; *digits; digits += 2) {
			if (size == sizeof(smp->data) || !digits[1] ||
			    sscanf(digits, "%2x", &byte) != 1)
				errx(EXIT_FAILURE, "'%s' is not hex, or does not fit", *words);
			smp->data[size++] = byte;
		}
	}
}

int main(int argc, char **argv)
{
	int length = sizeof(struct umad_smp), fd, agent, timeout_ms;
	struct umad_smp *smp;
	umad_port_t port;
	void *message;

	if (argc < 3)
		errx(EXIT_FAILURE, "usage: madctl-trap DEVICE HEX...");
	fd = umad_open_port(argv[1], 1);
	agent = fd < 0 ? fd : umad_register(fd, UMAD_CLASS_SUBN_LID_ROUTED, 1, 0, NULL);
	message = umad_alloc(1, umad_size() + length);
	if (agent < 0 || !message || umad_get_port(argv[1], 1, &port))
		errx(EXIT_FAILURE, "cannot register on %s", argv[1]);

	smp = umad_get_mad(message);
	*smp = (struct umad_smp){
		.base_version = UMAD_BASE_VERSION,
		.mgmt_class = UMAD_CLASS_SUBN_LID_ROUTED,
		.class_version = 1,
		.method = UMAD_METHOD_TRAP,
		.tid = htobe64(getpid()),
		.attr_id = htobe16(UMAD_ATTR_NOTICE),
	};
	write_notice(smp, argv + 2);
	umad_set_addr(message, port.sm_lid, 0, 0, 0);
	timeout_ms = strstr(argv[1], "mlx5") ? 0 : TIMEOUT_MS;
	if (umad_send(fd, agent, message, length, timeout_ms, 0))
		errx(EXIT_FAILURE, "cannot send the trap");
	if (timeout_ms && (umad_recv(fd, message, &length, -1) < 0 || umad_status(message)))
		errx(EXIT_FAILURE, "the SM did not repress the trap");
	return EXIT_SUCCESS;
}
