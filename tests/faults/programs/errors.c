// SPDX-License-Identifier: GPL-2.0-only
/* ib_umad under fault_sites.ko, on the device of test_wire.ko; see ../errors.c. */
#include "user.h"

#define CONTROLS	"/sys/module/fault_sites/parameters/"
#define TIMEOUT_MS	250
#define LENGTH		1000
#define PATIENCE	50

enum { CLIENT, SERVER, SUBSCRIPTION, REDIRECTION, NR_FILES };

static bool succeeded(ssize_t result)
{
	EXPECT(result >= 0 || errno == ENOMEM);
	return result >= 0;
}

static bool set_up(int *fds)
{
	const struct madcore_filter filter = MADCORE_TRAP_FILTER(MADCORE_TRAP_PORT_DOWN);
	const struct madcore_target target = { .lid = CLIENT_LID, .qpn = 1 };
	const __u16 attribute = ATTRIBUTE;
	const struct madcore_redirection redirection = {
		.mgmt_class = PLAIN, .class_version = 1, .targets = &target, .num_targets = 1,
		.attributes = &attribute, .num_attributes = 1,
	};
	struct ib_user_mad_reg_req2 client = { .qpn = 1, .rmpp_version = 1 };

	fds[CLIENT] = open("/dev/infiniband/umad0", O_RDWR);
	fds[SERVER] = open("/dev/infiniband/umad1", O_RDWR);
	if (!succeeded(fds[CLIENT]) || !succeeded(fds[SERVER]) ||
	    !succeeded(ioctl(fds[CLIENT], IB_USER_MAD_REGISTER_AGENT2, &client)) ||
	    !succeeded(claim(fds[SERVER], SA, GET_TABLE, &attribute, 1)))
		return false;
	fds[SUBSCRIPTION] = madcore_subscribe(fds[CLIENT], &filter, 0);
	if (!succeeded(fds[SUBSCRIPTION]))
		return false;
	fds[REDIRECTION] = madcore_redirect(fds[SERVER], &redirection);
	return succeeded(fds[REDIRECTION]);
}

/* A request that was accepted has an outcome, whatever fails afterwards. */
static bool exchange(const int *fds, struct packet *message, size_t size)
{
	struct pollfd ready[] = { { fds[CLIENT], POLLIN, 0 }, { fds[SERVER], POLLIN, 0 } };

	if (!succeeded(write(fds[CLIENT], message, size)))
		return false;
	while (poll(ready, 2, -1) > 0 && !ready[CLIENT].revents) {
		struct madcore_umad_buffer buffer = madcore_buffer(message, size);

		if (!succeeded(madcore_recv_batch(fds[SERVER], &buffer, 1, -1)))
			continue;
		message->mad.mad_hdr.method |= UMAD_METHOD_RESP_MASK;
		buffer = madcore_buffer(message, size);
		succeeded(madcore_send_batch(fds[SERVER], &buffer, 1));
	}
	EXPECT(read(fds[CLIENT], message, size) > 0);
	return !message->hdr.status;
}

static bool scenario(void)
{
	int fds[NR_FILES] = { -1, -1, -1, -1 };
	struct packet *message;
	size_t size;
	bool worked;

	message = long_message(request(SA, GET_TABLE, ATTRIBUTE, 1, TIMEOUT_MS), LENGTH, &size);
	worked = set_up(fds) && exchange(fds, message, size);
	for (int i = 0; i < NR_FILES; i++)
		if (fds[i] >= 0)
			close(fds[i]);
	free(message);
	return worked;
}

void sweep_faults(void)
{
	const char *site;
	int tries;

	do {
		bool worked;

		store(CONTROLS "armed", "1");
		worked = scenario();
		store(CONTROLS "armed", "0");
		site = contents_of(CONTROLS "last");
		if (*site != '\n')
			printf("# %s: %s", worked ? "absorbed" : "reported", site);
		for (tries = 0; !worked; tries++) {
			EXPECT(tries < PATIENCE);
			worked = scenario();
		}
	} while (*site != '\n');
}
