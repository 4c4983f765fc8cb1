// SPDX-License-Identifier: GPL-2.0-only
/* Agents and packets for the tests. Every class is spoken in version 1. */
#include "harness.h"

int open_port(int port)
{
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/dev/infiniband/umad%d", port - 1);
	fd = open(path, O_RDWR | O_NONBLOCK);
	EXPECT(fd >= 0);
	return fd;
}

int open_agent(int port, __u8 class, __u8 method, __u32 flags)
{
	struct ib_user_mad_reg_req2 wanted = {
		.id = UINT32_MAX,
		.qpn = class != UMAD_CLASS_SUBN_LID_ROUTED,
		.mgmt_class = class,
		.mgmt_class_version = 1,
		.flags = flags,
		.rmpp_version = class == SA,
	};
	int fd = open_port(port);

	if (method != NO_METHOD)
		wanted.method_mask[method / 64] = UINT64_C(1) << method % 64;
	EXPECT_EQ(ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, &wanted), 0);
	EXPECT_EQ(wanted.id, 0);
	return fd;
}

int open_client(__u8 class)
{
	return open_agent(CLIENT_PORT, class, NO_METHOD, 0);
}

int open_server(__u8 class, __u8 method)
{
	return open_agent(SERVER_PORT, class, method, 0);
}

int open_full_tid_client(__u8 class)
{
	const struct madcore_registration wanted = {
		.mgmt_class = class,
		.class_version = 1,
		.rmpp_version = class == SA,
		.flags = MADCORE_UMAD_FULL_TID,
	};
	int fd = open_port(CLIENT_PORT);

	EXPECT_EQ(madcore_register(fd, &wanted), 0);
	return fd;
}

int claim(int fd, __u8 class, __u8 method, const __u16 *attributes, size_t count)
{
	const struct madcore_registration wanted = {
		.mgmt_class = class,
		.class_version = 1,
		.rmpp_version = class == SA,
		.methods = &method,
		.num_methods = 1,
		.attributes = attributes,
		.num_attributes = count,
	};

	return madcore_register(fd, &wanted);
}

int open_claim(__u8 class, __u8 method, __u16 attribute)
{
	int fd = open_port(SERVER_PORT);

	EXPECT_EQ(claim(fd, class, method, &attribute, 1), 0);
	return fd;
}

struct packet request(__u8 class, __u8 method, __u16 attribute, __u64 tid, __u32 timeout_ms)
{
	return (struct packet){
		.hdr = { .timeout_ms = timeout_ms, .qpn = htobe32(1), .lid = htobe16(SERVER_LID) },
		.mad.mad_hdr = {
			.base_version = UMAD_BASE_VERSION,
			.mgmt_class = class,
			.class_version = 1,
			.method = method,
			.tid = htobe64(tid),
			.attr_id = htobe16(attribute),
		},
	};
}

struct packet reply_to(const struct packet *received)
{
	struct packet reply = *received;

	reply.mad.mad_hdr.method |= UMAD_METHOD_RESP_MASK;
	return reply;
}

/* A prime period, so that a segment in the wrong place shows. */
static __u8 pattern(size_t offset)
{
	return offset % 251;
}

static __u8 *data_of(struct packet *message)
{
	return (__u8 *)message + sizeof(message->hdr) + SA_HEADERS;
}

struct packet *long_message(struct packet start, size_t data_length, size_t *size)
{
	struct packet *message = malloc(sizeof(*message) + data_length);

	EXPECT(message);
	*message = start;
	message->mad.rmpp_hdr.rmpp_rtime_flags = RMPP_ACTIVE;
	for (size_t i = 0; i < data_length; i++)
		data_of(message)[i] = pattern(i);
	*size = sizeof(message->hdr) + SA_HEADERS + data_length;
	return message;
}

void expect_long_message(int fd, size_t data_length)
{
	size_t size = sizeof(struct ib_user_mad_hdr) + SA_HEADERS + data_length;
	struct packet *message = malloc(size);

	await_readable(fd);
	EXPECT_EQ(read(fd, message, size), size);
	EXPECT_EQ(message->hdr.length, size);
	for (size_t i = 0; i < data_length; i++)
		EXPECT_EQ(data_of(message)[i], pattern(i));
	free(message);
}

void put(int fd, struct packet packet)
{
	EXPECT_EQ(write(fd, &packet, sizeof(packet)), sizeof(packet));
}

void await_readable(int fd)
{
	struct pollfd readable = { .fd = fd, .events = POLLIN };

	EXPECT_EQ(poll(&readable, 1, -1), 1);
	EXPECT_EQ(readable.revents, POLLIN);
}

struct packet take(int fd)
{
	struct packet packet;

	await_readable(fd);
	EXPECT_EQ(read(fd, &packet, sizeof(packet)), sizeof(packet));
	EXPECT_EQ(packet.hdr.status, 0);
	return packet;
}

struct packet take_timeout(int fd)
{
	struct packet packet = {};

	await_readable(fd);
	EXPECT_EQ(read(fd, &packet, sizeof(packet)), TIMEOUT_SIZE);
	EXPECT_EQ(packet.hdr.status, ETIMEDOUT);
	return packet;
}

void expect_empty(int fd)
{
	struct packet packet;

	EXPECT_ERRNO(read(fd, &packet, sizeof(packet)), EAGAIN);
}

void expect_served_by(int server, int client, __u8 class, __u8 method, __u16 attribute)
{
	static __u32 tid = 0x70000000;
	struct packet packet;

	put(client, request(class, method, attribute, ++tid, FOR_EVER_MS));
	packet = take(server);
	EXPECT_EQ(be16toh(packet.mad.mad_hdr.attr_id), attribute);
	put(server, reply_to(&packet));
	packet = take(client);
	EXPECT_EQ((__u32)tid_of(packet), tid);
	EXPECT_EQ(packet.mad.mad_hdr.status, 0);
}
