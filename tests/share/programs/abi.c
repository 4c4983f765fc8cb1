// SPDX-License-Identifier: GPL-2.0-only
/* The ABI of <rdma/ib_user_mad.h>. The stock ib_umad passes these too. */
#include <arpa/inet.h>
#include <limits.h>
#include <sys/mman.h>

#include "groups.h"

struct short_packet {
	struct ib_user_mad_hdr_old hdr;
	struct umad_sa_packet mad;
};

static int register_v1(int fd, __u8 class, __u8 method)
{
	struct ib_user_mad_reg_req wanted = {
		.qpn = 1,
		.mgmt_class = class,
		.mgmt_class_version = 1,
	};

	wanted.method_mask[method / LONG_BIT] = 1UL << method % LONG_BIT;
	return ioctl(fd, IB_USER_MAD_REGISTER_AGENT, &wanted) ?: (int)wanted.id;
}

static size_t size_of_next_message(int server)
{
	int client = open_client(PLAIN);
	struct packet packet;

	put(client, request(PLAIN, GET, ATTRIBUTE, 1, 0));
	await_readable(server);
	return read(server, &packet, sizeof(packet));
}

static void short_header(void)
{
	int client = open_client(PLAIN), server = open_port(SERVER_PORT);
	struct packet sent = request(PLAIN, GET, ATTRIBUTE, 7, FOR_EVER_MS);
	struct short_packet got;

	EXPECT_EQ(register_v1(server, 0, 0), 0);
	EXPECT_EQ(register_v1(server, PLAIN, GET), 1);
	memset(&sent.mad.rmpp_hdr, 0xa5, sizeof(sent.mad) - sizeof(sent.mad.mad_hdr));
	put(client, sent);

	await_readable(server);
	EXPECT_EQ(read(server, &got, sizeof(got)), 56 + 256);
	EXPECT_EQ(got.hdr.id, 1);
	EXPECT_EQ(got.hdr.length, 56 + 256);
	EXPECT_EQ(be16toh(got.hdr.lid), CLIENT_LID);
	EXPECT_EQ(be32toh(got.hdr.qpn), 1);
	EXPECT(!memcmp(&got.mad.rmpp_hdr, &sent.mad.rmpp_hdr, 256 - 24));

	/* What is not written goes out as zeros. */
	got.mad.mad_hdr.method = UMAD_METHOD_GET_RESP;
	EXPECT_EQ(write(server, &got, 56 + 57), 56 + 57);
	sent = take(client);
	EXPECT_EQ(sent.mad.data[0], 0xa5);
	EXPECT_EQ(sent.mad.data[1], 0);
}

static void own_gid(int port, __u8 *gid)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/class/infiniband/wire0/ports/%d/gids/0", port);
	EXPECT_EQ(inet_pton(AF_INET6, read_line(path), gid), 1);
}

static void long_header(void)
{
	struct packet packet = request(PLAIN, GET, ATTRIBUTE, 7, FOR_EVER_MS);
	int client = open_client(PLAIN), server = open_port(SERVER_PORT);
	__u8 client_gid[16];

	EXPECT_EQ(ioctl(server, IB_USER_MAD_ENABLE_PKEY), 0);
	EXPECT_EQ(register_v1(server, PLAIN, GET), 0);
	packet.hdr.pkey_index = 1;
	packet.hdr.sl = 3;
	packet.hdr.grh_present = 1;
	packet.hdr.hop_limit = 1;
	packet.hdr.traffic_class = 0x20;
	packet.hdr.flow_label = htobe32(0x12345);
	own_gid(SERVER_PORT, packet.hdr.gid);
	own_gid(CLIENT_PORT, client_gid);
	put(client, packet);

	packet = take(server);
	EXPECT_EQ(packet.hdr.length, 64 + 256);
	EXPECT_EQ(packet.hdr.pkey_index, 2);
	EXPECT_EQ(packet.hdr.sl, 3);
	EXPECT_EQ(packet.hdr.grh_present, 1);
	EXPECT_EQ(packet.hdr.traffic_class, 0x20);
	EXPECT_EQ(be32toh(packet.hdr.flow_label), 0x12345);
	EXPECT(!memcmp(packet.hdr.gid, client_gid, sizeof(client_gid)));

	put(server, reply_to(&packet));
	packet = take(client);
	EXPECT_EQ(packet.hdr.pkey_index, 1);
	EXPECT_EQ(packet.hdr.grh_present, 1);
	EXPECT_EQ(packet.hdr.timeout_ms, 0);
}

static void first_registration_fixes_header(void)
{
	struct ib_user_mad_reg_req2 second = { .qpn = 1, .res = 1, .reserved = { 1, 2, 3 } };
	int server = open_port(SERVER_PORT);

	EXPECT_EQ(register_v1(server, PLAIN, GET), 0);
	EXPECT_ERRNO(ioctl(server, IB_USER_MAD_ENABLE_PKEY), EINVAL);
	EXPECT_EQ(ioctl(server, IB_USER_MAD_REGISTER_AGENT2, &second), 0);
	EXPECT_EQ(size_of_next_message(server), 56 + 256);
	close(server);
	EXPECT_EQ(size_of_next_message(open_server(PLAIN, GET)), 64 + 256);
}

static void method_masks(void)
{
	static const __u8 methods[] = { 0x1f, 0x21, 0x41, 0x7f };
	int client = open_client(PLAIN), server;

	for (size_t i = 0; i < sizeof(methods); i++) {
		server = open_server(PLAIN, methods[i]);
		expect_served_by(server, client, PLAIN, methods[i], ATTRIBUTE);
		close(server);

		server = open_port(SERVER_PORT);
		EXPECT_EQ(ioctl(server, IB_USER_MAD_ENABLE_PKEY), 0);
		EXPECT_EQ(register_v1(server, PLAIN, methods[i]), 0);
		expect_served_by(server, client, PLAIN, methods[i], ATTRIBUTE);
		close(server);
	}
}

static void vendor_oui(void)
{
	struct ib_user_mad_reg_req first = {
		.qpn = 1, .mgmt_class = 0x30, .oui = { 0x12, 0x34, 0x56 }, .method_mask = { 2 },
	};
	struct ib_user_mad_reg_req2 second = {
		.qpn = 1, .mgmt_class = 0x30, .oui = 0x123456, .method_mask = { 2 },
	};
	int fd = open_port(SERVER_PORT);

	EXPECT_EQ(ioctl(fd, IB_USER_MAD_REGISTER_AGENT, &first), 0);
	EXPECT_ERRNO(ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, &second), EINVAL);
	second.oui = 0x1563412;
	EXPECT_ERRNO(ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, &second), EINVAL);
	second.oui = 0x563412;
	EXPECT_EQ(ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, &second), 0);
}

static void bad_registrations(void)
{
	struct ib_user_mad_reg_req2 wanted = { .qpn = 2 };
	int fd = open_port(SERVER_PORT);

	EXPECT_ERRNO(ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, &wanted), EINVAL);
	wanted = (struct ib_user_mad_reg_req2){ .qpn = 1, .flags = 0x80000000 };
	EXPECT_ERRNO(ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, &wanted), EINVAL);
	EXPECT_EQ(wanted.flags, IB_USER_MAD_USER_RMPP);
	EXPECT_ERRNO(ioctl(fd, IB_USER_MAD_REGISTER_AGENT, NULL), EFAULT);
	EXPECT_ERRNO(ioctl(fd, _IOWR(RDMA_IOCTL_MAGIC, 1, __u64), &wanted), ENOTTY);

	wanted = (struct ib_user_mad_reg_req2){ .mgmt_class = UMAD_CLASS_SUBN_DIRECTED_ROUTE };
	EXPECT_EQ(ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, &wanted), 0);
	fd = open_port(PORT_WITHOUT_QP0);
	EXPECT_ERRNO(ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, &wanted), EPROTONOSUPPORT);
}

static void unwritable_id(void)
{
	struct ib_user_mad_reg_req2 *wanted = mmap(NULL, 1, PROT_READ | PROT_WRITE,
						   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int fd = open_port(SERVER_PORT);

	*wanted = (struct ib_user_mad_reg_req2){
		.qpn = 1, .mgmt_class = PLAIN, .mgmt_class_version = 1, .method_mask = { 1 << GET },
	};
	EXPECT_EQ(mprotect(wanted, 1, PROT_READ), 0);
	EXPECT_ERRNO(ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, wanted), EFAULT);
	EXPECT_EQ(register_v1(fd, PLAIN, GET), 0);
	EXPECT_EQ(size_of_next_message(fd), 56 + 256);
}

static void agent_ids(void)
{
	int fd = open_port(SERVER_PORT);
	__u32 id;

	for (id = 0; id < 32; id++)
		EXPECT_EQ(register_v1(fd, 0, 0), id);
	EXPECT_ERRNO(register_v1(fd, 0, 0), ENOMEM);
	EXPECT_ERRNO(ioctl(fd, IB_USER_MAD_UNREGISTER_AGENT, &id), EINVAL);
	id = 17;
	EXPECT_EQ(ioctl(fd, IB_USER_MAD_UNREGISTER_AGENT, &id), 0);
	EXPECT_ERRNO(ioctl(fd, IB_USER_MAD_UNREGISTER_AGENT, &id), EINVAL);
	EXPECT_EQ(register_v1(fd, 0, 0), 17);
}

static void one_owner(void)
{
	int owner = open_server(PLAIN, GET), fd = open_port(SERVER_PORT);

	EXPECT_ERRNO(register_v1(fd, PLAIN, GET), EINVAL);
	close(owner);
	EXPECT_EQ(register_v1(fd, PLAIN, GET), 0);
}

static void half_tids(void)
{
	struct packet packet = request(PLAIN, GET, ATTRIBUTE, 0xff00000100000005, FOR_EVER_MS);
	int client = open_client(PLAIN), server = open_server(PLAIN, GET);
	struct packet seen;

	put(client, packet);
	seen = take(server);
	EXPECT_EQ(tid_of(seen) & 0xff000000ffffffff, 5);

	packet.mad.mad_hdr.tid = htobe64(0xff00000200000005);
	EXPECT_ERRNO(write(client, &packet, sizeof(packet)), EINVAL);
	put(server, reply_to(&seen));
	EXPECT_EQ(tid_of(take(client)), tid_of(seen));
}

/* A timeout keeps each of these unfinished. */
static void duplicates(void)
{
	struct packet packet = request(PLAIN, UMAD_METHOD_GET_RESP, ATTRIBUTE, 5, FOR_EVER_MS);
	int fd = open_client(PLAIN);

	put(fd, packet);
	EXPECT_ERRNO(write(fd, &packet, sizeof(packet)), EINVAL);
	packet.hdr.lid = htobe16(SERVER_LID + 1);
	put(fd, packet);
	packet.hdr.grh_present = 1;
	own_gid(SERVER_PORT, packet.hdr.gid);
	put(fd, packet);
	packet.hdr.lid = htobe16(SERVER_LID + 2);
	EXPECT_ERRNO(write(fd, &packet, sizeof(packet)), EINVAL);
	packet.hdr.gid[15]++;
	put(fd, packet);

	put(fd, request(PLAIN, GET_TABLE, ATTRIBUTE, 5, FOR_EVER_MS));
	put(fd, request(PLAIN + 1, GET_TABLE, ATTRIBUTE, 5, FOR_EVER_MS));
}

static void timeout_report(void)
{
	struct packet packet = request(PLAIN, GET, ATTRIBUTE, 9, 20), seen;
	int client = open_client(PLAIN), server = open_server(PLAIN, GET);

	packet.hdr.retries = 2;
	put(client, packet);
	for (int i = 0; i < 3; i++)
		seen = take(server);
	await_readable(client);
	EXPECT_ERRNO(read(client, &packet, TIMEOUT_SIZE - 1), EINVAL);

	packet = take_timeout(client);
	EXPECT(!memcmp(&packet.mad.mad_hdr, &seen.mad.mad_hdr, sizeof(seen.mad.mad_hdr)));
	EXPECT_EQ(be16toh(packet.hdr.lid), SERVER_LID);
	EXPECT_EQ(packet.hdr.timeout_ms, 20);
	expect_empty(server);
}

static void bad_writes(void)
{
	struct packet packets[2] = { request(PLAIN, GET, ATTRIBUTE, 1, FOR_EVER_MS) };
	int client = open_client(PLAIN), server = open_server(PLAIN, GET);

	EXPECT_ERRNO(write(client, packets, 64 + 35), EINVAL);
	EXPECT_ERRNO(write(client, packets, 64 + 257), EINVAL);
	EXPECT_ERRNO(write(client, mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
			   sizeof(*packets)), EFAULT);
	packets->hdr.id = 1;
	EXPECT_ERRNO(write(client, packets, sizeof(*packets)), EIO);
	packets->hdr.id = 32;
	EXPECT_ERRNO(write(client, packets, sizeof(*packets)), EINVAL);
	packets[1] = request(SA, GET, ATTRIBUTE, 1, 0);
	EXPECT_ERRNO(write(client, &packets[1], 64 + SA_HEADERS - 1), EINVAL);

	put(client, request(PLAIN, GET, ATTRIBUTE + 1, 1, FOR_EVER_MS));
	EXPECT_EQ(be16toh(take(server).mad.mad_hdr.attr_id), ATTRIBUTE + 1);
}

static void partial_reads(void)
{
	void *unwritable = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int client = open_client(SA), server = open_server(SA, GET_TABLE);
	struct packet packet, *answer;
	size_t size;

	put(client, request(SA, GET_TABLE, ATTRIBUTE, 1, FOR_EVER_MS));
	packet = take(server);
	answer = long_message(reply_to(&packet), 20001, &size);
	EXPECT_EQ(write(server, answer, size), size);

	await_readable(client);
	EXPECT_ERRNO(read(client, &packet, sizeof(packet.hdr) - 1), EINVAL);
	EXPECT_ERRNO(read(client, &packet, sizeof(packet) - 1), EINVAL);
	EXPECT_ERRNO(read(client, unwritable, sizeof(packet)), EFAULT);
	EXPECT_ERRNO(read(client, &packet, sizeof(packet)), ENOSPC);
	EXPECT_EQ(packet.hdr.length, size);
	EXPECT(!memcmp(packet.mad.data, answer->mad.data, sizeof(packet.mad.data)));
	EXPECT_ERRNO(read(client, answer, size - 1), ENOSPC);
	expect_long_message(client, 20001);
	expect_empty(client);
}

static void empty_table(void)
{
	int client = open_client(SA), server = open_server(SA, GET_TABLE);
	struct packet packet, *answer;
	size_t size;

	put(client, request(SA, GET_TABLE, ATTRIBUTE, 1, FOR_EVER_MS));
	packet = take(server);
	answer = long_message(reply_to(&packet), 0, &size);
	EXPECT_EQ(write(server, answer, size), size);
	await_readable(client);
	EXPECT_EQ(read(client, &packet, sizeof(packet)), 64 + SA_HEADERS);
}

static void user_rmpp(void)
{
	int client = open_agent(CLIENT_PORT, SA, NO_METHOD, IB_USER_MAD_USER_RMPP);
	int server = open_agent(SERVER_PORT, SA, GET_TABLE, IB_USER_MAD_USER_RMPP);
	struct packet packet = request(SA, GET_TABLE, ATTRIBUTE, 1, FOR_EVER_MS);

	packet.mad.rmpp_hdr.rmpp_rtime_flags = RMPP_ACTIVE;
	for (__u32 number = 1; number <= 3; number++) {
		packet.mad.rmpp_hdr.seg_num = htobe32(number);
		put(client, packet);
		EXPECT_EQ(be32toh(take(server).mad.rmpp_hdr.seg_num), number);
	}
}

static void ignore(int number)
{
	(void)number;
}

static void polling_and_blocking(void)
{
	int client = open_client(PLAIN), server = open_server(PLAIN, GET);
	struct pollfd both = { .fd = server, .events = POLLIN | POLLOUT };
	struct sigaction action = { .sa_handler = ignore };
	struct packet packet;
	pid_t child;

	EXPECT_EQ(poll(&both, 1, 0), 1);
	EXPECT_EQ(both.revents, POLLOUT);
	EXPECT_ERRNO(lseek(server, 0, SEEK_SET), ESPIPE);

	EXPECT_EQ(fcntl(server, F_SETFL, 0) | sigaction(SIGUSR1, &action, NULL), 0);
	child = fork();
	if (!child) {
		await_sleep(getppid());
		put(client, request(PLAIN, GET, ATTRIBUTE, 1, 0));
		await_readable(client);
		await_sleep(getppid());
		_exit(kill(getppid(), SIGUSR1));
	}
	EXPECT_EQ(read(server, &packet, sizeof(packet)), sizeof(packet));
	put(client, request(PLAIN, GET_TABLE, ATTRIBUTE, 2, 1));
	EXPECT_ERRNO(read(server, &packet, sizeof(packet)), EINTR);
	EXPECT_EQ(exit_status(child), 0);
}

static void issm_has_one_holder(void)
{
	int holder;
	pid_t child;

	EXPECT(!port_shows_issm());
	holder = open(ISSM_PATH, O_RDWR | O_NONBLOCK);
	EXPECT(holder >= 0 && port_shows_issm());
	EXPECT_ERRNO(open(ISSM_PATH, O_RDWR | O_NONBLOCK), EAGAIN);

	child = fork();
	if (!child) {
		close(holder);
		_exit(open(ISSM_PATH, O_RDWR) < 0 || !port_shows_issm());
	}
	await_sleep(child);
	close(holder);
	EXPECT_EQ(exit_status(child), 0);
	EXPECT(!port_shows_issm());
}

static void descriptors_outlive_device(void)
{
	int client = open_client(PLAIN), server = open_server(PLAIN, GET);
	struct packet packet = request(PLAIN, GET, ATTRIBUTE, 1, FOR_EVER_MS);
	struct pollfd state = { .fd = server, .events = POLLIN | POLLOUT };
	int issm = open(ISSM_PATH, O_RDWR);
	__u32 id = 0;

	put(client, packet);
	await_readable(server);
	set_plugged(false);

	EXPECT_EQ(poll(&state, 1, 0), 1);
	EXPECT_EQ(state.revents, POLLERR);
	EXPECT_ERRNO(write(client, &packet, sizeof(packet)), EIO);
	EXPECT_ERRNO(read(server, &packet, sizeof(packet)), EIO);
	EXPECT_ERRNO(register_v1(client, 0, 0), EPIPE);
	EXPECT_ERRNO(ioctl(client, IB_USER_MAD_UNREGISTER_AGENT, &id), EINVAL);
	EXPECT_ERRNO(access("/dev/infiniband/umad0", F_OK), ENOENT);

	set_plugged(true);
	expect_served_by(open_server(PLAIN, GET), open_client(PLAIN), PLAIN, GET, ATTRIBUTE);
	EXPECT(open(ISSM_PATH, O_RDWR | O_NONBLOCK) >= 0);
	EXPECT_EQ(close(issm), 0);
	EXPECT(port_shows_issm());
}

const struct test abi_tests[] = {
	{ "the 56-byte header works both ways", short_header },
	{ "the 64-byte header carries the P_Key index, the SL and the GRH", long_header },
	{ "the first registration fixes the header size", first_registration_fixes_header },
	{ "both registration ioctls read every word of the method mask", method_masks },
	{ "both registration ioctls mean the same by an OUI", vendor_oui },
	{ "bad registrations get their errno", bad_registrations },
	{ "a registration whose ID cannot be stored changes nothing", unwritable_id },
	{ "a descriptor has 32 agent IDs, and reuses them", agent_ids },
	{ "a method has one owner until that closes", one_owner },
	{ "a plain agent keeps the lower half of its TID", half_tids },
	{ "duplicates are told by TID, class, direction and destination", duplicates },
	{ "a timeout report follows the retries", timeout_report },
	{ "bad writes get their errno and send nothing", bad_writes },
	{ "a long message stays queued until a read has room for it", partial_reads },
	{ "an empty table is trimmed to its headers", empty_table },
	{ "user RMPP packets pass untouched and share a TID", user_rmpp },
	{ "poll, a blocking read and a signal", polling_and_blocking },
	{ "issm has one holder, and the next waits", issm_has_one_holder },
	{ "descriptors outlive their device and leave its successor alone",
	  descriptors_outlive_device },
	{}
};
