// SPDX-License-Identifier: GPL-2.0-only
/* ibsim's client protocol, over abstract datagram sockets. */
#include <errno.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "ibsim.h"

#define CONTROL_MAGIC		0xdeadbeef
#define CONTROL_TIMEOUT_S	20

/*
 * Requests to QP0 and QP1 reach only a client with IsSM. So every client has
 * this number, and every packet is addressed to it.
 */
#define SHARED_QPN		2

/* Tells a cookie from the length that ibsim puts in a trap. */
#define COOKIE_MARK		0x6d616473

enum control_type {
	CONTROL_REFUSED = 0,
	CONTROL_CONNECT = 1,
	CONTROL_DISCONNECT = 2,
	CONTROL_SET_IS_SM = 9,
};

/* In host byte order. A reply has the same form. */
struct control_message {
	__u32 magic;
	__u32 slot;
	__u32 type;
	__u32 len;
	union {
		__u8 bytes[64];
		__u32 is_sm;
		struct {
			__u32 id;	/* of our socket; in the reply, our slot */
			__u32 qpn;
			__u32 is_sm;
			char node[IBSIM_NODE_ID_SIZE];
		} client;
	};
};

/* ibsim never reads the 64-bit length, which leaves room for the cookie. */
struct data_message {
	__u32 dlid;	/* a big-endian LID, widened in host order */
	__u32 slid;
	__be32 dest_qpn;
	__be32 src_qpn;
	__be32 status;
	union {
		__u64 length;
		struct {
			__u32 mark;
			__u32 cookie;
		};
	};
	struct mad mad;
};

/* ibsim counts the final NUL as part of a name. A negative @number is left out. */
static socklen_t make_address(struct sockaddr_un *address, const char *name, int number)
{
	char *path = address->sun_path + 1;

	*address = (struct sockaddr_un) { .sun_family = AF_UNIX };
	snprintf(path, sizeof(address->sun_path) - 1, number < 0 ? "sim:%s" : "sim:%s%d",
		 name, number);
	return offsetof(struct sockaddr_un, sun_path) + 1 + strlen(path) + 1;
}

static int bind_to(int fd, const char *name, int number)
{
	struct sockaddr_un address;
	socklen_t len = make_address(&address, name, number);

	return bind(fd, (struct sockaddr *)&address, len) ? -errno : 0;
}

static int connect_to(int fd, const char *name, int number)
{
	struct sockaddr_un address;
	socklen_t len = make_address(&address, name, number);

	return connect(fd, (struct sockaddr *)&address, len) ? -errno : 0;
}

static int control(struct ibsim *sim, struct control_message *message)
{
	ssize_t size;

	message->magic = CONTROL_MAGIC;
	message->slot = sim->slot;
	message->len = sizeof(message->bytes);
	if (send(sim->control, message, sizeof(*message), MSG_NOSIGNAL) < 0)
		return -errno;

	size = TEMP_FAILURE_RETRY(recv(sim->control, message, sizeof(*message), 0));
	if (size < 0)
		return errno == EAGAIN ? -ETIMEDOUT : -errno;
	if (size != sizeof(*message))
		return -EPROTO;
	return message->type == CONTROL_REFUSED ? -ENXIO : 0;
}

static int open_sockets(struct ibsim *sim, int id)
{
	const struct timeval timeout = { .tv_sec = CONTROL_TIMEOUT_S };

	sim->control = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	sim->data = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (sim->control < 0 || sim->data < 0 ||
	    setsockopt(sim->control, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)) ||
	    setsockopt(sim->data, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)))
		return -errno;

	return bind_to(sim->control, "bridge", id) ?: bind_to(sim->data, "in", id) ?:
	       connect_to(sim->control, "ctl", -1);
}

static int take_slot(struct ibsim *sim, int id, const char *node)
{
	struct control_message message = { .type = CONTROL_CONNECT };
	int err;

	message.client.id = id;
	message.client.qpn = SHARED_QPN;
	snprintf(message.client.node, sizeof(message.client.node), "%s", node);
	err = control(sim, &message);
	if (err)
		return err;

	sim->slot = message.client.id;
	err = connect_to(sim->data, "out", sim->slot);
	if (err)
		ibsim_detach(sim);
	return err;
}

/*
 * Attach to the first port of @node, an ID or a description. @index differs
 * among this process's clients. -ENXIO: no such node, or no free slot.
 */
int ibsim_attach(struct ibsim *sim, unsigned int index, const char *node)
{
	int id = getpid() * IBSIM_MAX_CLIENTS + index;
	int err;

	sim->slot = 0;
	err = open_sockets(sim, id) ?: take_slot(sim, id, node);
	if (err)
		ibsim_close(sim);
	return err;
}

/* Give the slot back, which ibsim never does by itself, and end ibsim_receive(). */
void ibsim_detach(struct ibsim *sim)
{
	struct control_message message = { .type = CONTROL_DISCONNECT };

	/* These fail only if ibsim is gone, and the slot with it. */
	ibsim_set_is_sm(sim, false);
	control(sim, &message);
	shutdown(sim->data, SHUT_RD);
}

void ibsim_close(struct ibsim *sim)
{
	if (sim->control >= 0)
		close(sim->control);
	if (sim->data >= 0)
		close(sim->data);
}

/* Also decides who gets the traps that reach this port. */
int ibsim_set_is_sm(struct ibsim *sim, bool is_sm)
{
	struct control_message message = { .type = CONTROL_SET_IS_SM, .is_sm = is_sm };

	return control(sim, &message);
}

/* Waits while ibsim is behind. */
int ibsim_send(struct ibsim *sim, const struct ibsim_packet *packet)
{
	const struct data_message message = {
		.dlid = htobe16(packet->dlid),
		.slid = htobe16(packet->slid),
		.dest_qpn = htobe32(SHARED_QPN),
		.src_qpn = htobe32(SHARED_QPN),
		.mark = COOKIE_MARK,
		.cookie = packet->cookie,
		.mad = packet->mad,
	};

	if (TEMP_FAILURE_RETRY(send(sim->data, &message, sizeof(message), MSG_NOSIGNAL)) < 0)
		return -errno;
	return 0;
}

/* Waits for a packet. Returns false after ibsim_detach(). */
bool ibsim_receive(struct ibsim *sim, struct ibsim_packet *packet)
{
	struct data_message message;
	ssize_t size;

	/* An error is reported once, when ibsim dies. The senders deal with that. */
	do {
		size = recv(sim->data, &message, sizeof(message), 0);
		if (!size)
			return false;
	} while (size != sizeof(message));

	packet->slid = be16toh(message.slid);
	packet->dlid = be16toh(message.dlid);
	packet->cookie = message.mark == COOKIE_MARK ? message.cookie : 0;
	packet->bounced = message.status;
	packet->mad = message.mad;
	return true;
}

/*
 * ibsim reads only the low four bits of the class, takes any method for a Get,
 * and discards unknown versions without a bounce. It is given nothing else.
 */
bool ibsim_may_answer(const struct mad *mad)
{
	return mad->base_version == 1 && mad->class_version == 1 &&
	       (mad->method == METHOD_GET || mad->method == METHOD_SET) &&
	       (mad->class == CLASS_SUBN_LID || mad->class == CLASS_SUBN_DIRECTED ||
		mad->class == CLASS_PERF);
}
