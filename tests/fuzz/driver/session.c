// SPDX-License-Identifier: GPL-2.0-only
/* Setting up servers takes too long to do it for each input, so inputs share them. */
#include <err.h>
#include <linux/const.h>
#include <poll.h>

#include "driver.h"

#define PATIENCE_MS	120000
#define GET_AND_SET	(_BITUL(UMAD_METHOD_GET) | _BITUL(UMAD_METHOD_SET))
#define SERVICE(class, version, methods, ...)					\
	{ .mgmt_class = (class), .mgmt_class_version = (version),		\
	  .method_mask = { (methods) }, __VA_ARGS__ }

const struct madcore_umad_agent services[SERVICES] = {
	SERVICE(UMAD_CLASS_SUBN_LID_ROUTED, 1, GET_AND_SET | 1 << UMAD_METHOD_TRAP),
	SERVICE(UMAD_CLASS_SUBN_DIRECTED_ROUTE, 1, GET_AND_SET),
	SERVICE(UMAD_CLASS_SUBN_ADM, 2, GET_AND_SET | 1 << UMAD_SA_METHOD_GET_TABLE,
		.qpn = 1, .rmpp_version = 1),
	SERVICE(PLAIN_CLASS, 1, GET_AND_SET, .qpn = 1, .flags = MADCORE_UMAD_FULL_TID),
	SERVICE(UMAD_CLASS_VENDOR_RANGE2_START, 1, GET_AND_SET,
		.qpn = 1, .rmpp_version = 1, .oui = OUI),
	SERVICE(UMAD_CLASS_DEVICE_MGMT, 1, GET_AND_SET,
		.qpn = 1, .rmpp_version = 1, .flags = MADCORE_UMAD_USER_RMPP),
	SERVICE(UMAD_CLASS_PERF_MGMT, 1, GET_AND_SET, .qpn = 1),
};

int wire, servers[FUZZ_PORTS];
static int subscriptions[FUZZ_PORTS], redirections[FUZZ_PORTS];
/* The names of the counters that have moved, each between spaces. */
static char reached[4096] = " ";

void expect(bool holds, const char *what, const char *file, int line)
{
	if (holds)
		return;
	warn("%s:%d: not so: %s; errno", file, line, what);
	abort();
}

int open_port(enum fuzz_port port)
{
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/dev/infiniband/umad%d", port);
	fd = open(path, O_RDWR | O_NONBLOCK);
	EXPECT(fd >= 0);
	return fd;
}

/* Not every kind of port has events and redirection. */
static void open_server(enum fuzz_port port)
{
	struct madcore_umad_subscription subscription = {
		.filter = MADCORE_TRAP_FILTER(MADCORE_TRAP_PORT_UP),
	};
	struct madcore_target targets[] = { { .qpn = 1 }, { .qpn = 7 }, { .lid = 9, .qpn = 1 } };
	struct madcore_umad_redirection redirection = {
		.mgmt_class = REDIRECTED_CLASS,
		.mgmt_class_version = 1,
		.targets = (uintptr_t)targets,
		.num_targets = COUNT(targets),
	};
	int fd = open_port(port);

	for (enum service id = 0; id < SERVICES; id++) {
		struct madcore_umad_agent agent = services[id];

		if (port == FUZZ_ROCE && !agent.qpn)
			agent = (struct madcore_umad_agent){ .qpn = 1 };
		EXPECT(!ioctl(fd, MADCORE_UMAD_REGISTER, &agent) && agent.id == id);
	}
	servers[port] = fd;
	subscriptions[port] = ioctl(fd, MADCORE_UMAD_SUBSCRIBE, &subscription);
	redirections[port] = ioctl(fd, MADCORE_UMAD_REDIRECT, &redirection);
	EXPECT(port != FUZZ_IB || (subscriptions[port] >= 0 && redirections[port] >= 0));
	fcntl(subscriptions[port], F_SETFL, O_NONBLOCK);
}

void session_begin(void)
{
	wire = open("/dev/fuzz_wire", O_RDWR);
	EXPECT(wire >= 0);
	for (enum fuzz_port port = 0; port < FUZZ_PORTS; port++)
		open_server(port);
	netlink_begin();
}

void session_drain(enum fuzz_port port)
{
	static __u8 buffer[1 << 20];

	while (read(servers[port], buffer, sizeof(buffer)) > 0)
		;
	EXPECT(errno == EAGAIN);
	while (read(subscriptions[port], buffer, sizeof(buffer)) > 0)
		;
}

/* Whatever has happened to a port, it must come to deliver a Get again. */
static void expect_alive(enum fuzz_port port)
{
	struct pollfd readable = { .fd = servers[port], .events = POLLIN };
	struct fuzz_packet get = {
		.port = port,
		.len = FUZZ_MAD_SIZE,
		.dest_qpn = 1,
		.qkey = UMAD_QKEY,
		.data = { 1, services[SERVICE_PLAIN].mgmt_class, 1, UMAD_METHOD_GET },
	};
	struct message got = {};

	for (int waited = 0; memcmp(&got.mad, get.data, sizeof(got.mad)); waited += 100) {
		EXPECT(waited < PATIENCE_MS);
		session_drain(port);
		if (write(wire, &get, sizeof(get)) < 0)
			usleep(100000);
		else if (poll(&readable, 1, 100) == 1 && read(readable.fd, &got, sizeof(got)) < 0)
			got = (struct message){};
	}
}

static void note_counters(void)
{
	FILE *counters = fopen("/sys/kernel/debug/madcore/counters", "r");
	char name[64], word[68];
	unsigned long count;

	EXPECT(counters);
	while (fscanf(counters, "%*s %*u %*u %63s %lu", name, &count) == 2) {
		snprintf(word, sizeof(word), " %s ", name);
		if (count && !strstr(reached, word))
			strncat(reached, word + 1, sizeof(reached) - strlen(reached) - 1);
	}
	fclose(counters);
}

/* The devices go first, with their clients still at work. */
void session_end(void)
{
	for (enum fuzz_port port = 0; port < FUZZ_PORTS; port++)
		expect_alive(port);
	note_counters();
	close(wire);
	for (enum fuzz_port port = 0; port < FUZZ_PORTS; port++) {
		close(servers[port]);
		close(subscriptions[port]);
		close(redirections[port]);
	}
}

void print_counters_reached(void)
{
	printf("counters:%s\n", reached);
}
