// SPDX-License-Identifier: GPL-2.0-only
/* The three ways to make a port show IsSM. */
#include <infiniband/umad_sm.h>

#include "groups.h"

#define SMP	UMAD_CLASS_SUBN_LID_ROUTED
#define WAYS	3

static int ask_for_issm(int fd, __u8 class, size_t num_methods)
{
	const __u8 method = UMAD_METHOD_TRAP;
	const struct madcore_registration wanted = {
		.mgmt_class = class,
		.class_version = 1,
		.flags = MADCORE_UMAD_IS_SM,
		.methods = &method,
		.num_methods = num_methods,
	};

	return madcore_register(fd, &wanted);
}

static int hold(int way)
{
	int fd;

	if (way == 0)
		return open_claim(SMP, GET, UMAD_SM_ATTR_SM_INFO);
	fd = way == 1 ? open(ISSM_PATH, O_RDWR | O_NONBLOCK) : open_port(SERVER_PORT);
	EXPECT(fd >= 0);
	if (way == 2)
		EXPECT_EQ(ask_for_issm(fd, SMP, 1), 0);
	return fd;
}

static void last_one_clears(void)
{
	int fds[WAYS];

	for (int last = 0; last < WAYS; last++) {
		for (int way = 0; way < WAYS; way++)
			fds[way] = hold(way);
		EXPECT_ERRNO(open(ISSM_PATH, O_RDWR | O_NONBLOCK), EAGAIN);
		for (int i = 1; i <= WAYS; i++) {
			EXPECT(port_shows_issm());
			close(fds[(last + i) % WAYS]);
		}
		EXPECT(!port_shows_issm());
	}
}

static void killed_holder(void)
{
	pid_t child;

	for (int way = 0; way < WAYS; way++) {
		child = fork();
		if (!child) {
			hold(way);
			pause();
		}
		while (!port_shows_issm())
			pause_briefly();
		kill(child, SIGKILL);
		EXPECT_EQ(exit_status(child), -SIGKILL);
		EXPECT(!port_shows_issm());
	}
}

static void only_qp0_servers(void)
{
	int fd = open_port(SERVER_PORT);

	EXPECT_EQ(ask_for_issm(fd, PLAIN, 1), -EINVAL);
	EXPECT_EQ(ask_for_issm(fd, SMP, 0), -EINVAL);
	open_server(SMP, UMAD_METHOD_TRAP);
	EXPECT_EQ(ask_for_issm(fd, SMP, 1), -EINVAL);

	open_server(SMP, GET);
	open_claim(SMP, GET, UMAD_SM_ATTR_NODE_DESC);
	open_claim(PLAIN, GET, UMAD_SM_ATTR_SM_INFO);
	EXPECT(!port_shows_issm());
}

const struct test issm_tests[] = {
	{ "IsSM stays until the last of its three holders goes", last_one_clears },
	{ "kill -9 clears IsSM, however it was held", killed_holder },
	{ "other agents and failed registrations do not set IsSM", only_qp0_servers },
	{}
};
