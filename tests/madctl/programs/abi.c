// SPDX-License-Identifier: GPL-2.0-only
/*
 * The family as a program other than madctl meets it, on the device of test_wire.ko.
 * "madctl-abi PART" checks one thing; "madctl-abi fill COUNT" adds redirects.
 */
#include <assert.h>
#include <sys/mman.h>

#include "../../../tools/madctl/ports.h"
#include "harness.h"

/* A released number must not move. */
static_assert(MADCORE_CMD_CAPTURE_OPEN == 12 && MADCORE_A_AGENT == 19 && MADCORE_A_SETTING == 31 &&
	      MADCORE_A_FD == 51 && offsetof(struct madcore_packet, reason) == 104, "");

#define RECORD_SIZE	(sizeof(struct madcore_packet) + sizeof(struct umad_sa_packet))

static struct scope port;

/* The outcome of a request for @port with one more attribute. */
static int outcome(enum madcore_cmd command, int type, const void *data, size_t size)
{
	struct nl_msg *message = request_new(command, &port);

	request_put(message, type, data, size);
	return request_try(message, NULL, NULL);
}

static int outcome_u32(enum madcore_cmd command, int type, __u32 value)
{
	return outcome(command, type, &value, sizeof(value));
}

static int dump_outcome(struct scope scope)
{
	struct nl_msg *message = request_new(MADCORE_CMD_AGENT_GET, &scope);

	nlmsg_hdr(message)->nlmsg_flags |= NLM_F_DUMP;
	return request_try(message, NULL, NULL);
}

static int set(const struct scope *scope, const char *name, __u32 value)
{
	struct nl_msg *message = request_new(MADCORE_CMD_SETTING_SET, scope);

	request_put(message, MADCORE_A_NAME, name, strlen(name) + 1);
	request_u32(message, MADCORE_A_VALUE, value);
	return request_try(message, NULL, NULL);
}

static void refusals(void)
{
	static const char zeros[257];

	EXPECT_EQ(dump_outcome(port), 0);
	EXPECT_EQ(dump_outcome((struct scope){ true, port.index + 1000, ANY_PORT }), ENODEV);
	EXPECT_EQ(dump_outcome((struct scope){ true, port.index, 4 }), ENODEV);
	EXPECT_EQ(dump_outcome((struct scope){ false, 0, 1 }), EINVAL);
	EXPECT_EQ(outcome_u32(MADCORE_CMD_CAPTURE_OPEN + 100, MADCORE_A_VALUE, 0), EOPNOTSUPP);
	EXPECT_EQ(outcome_u32(MADCORE_CMD_INFO_GET, MADCORE_A_VALUE, 0), EINVAL);

	EXPECT_EQ(outcome_u32(MADCORE_CMD_SETTING_SET, MADCORE_A_VALUE, 1), EINVAL);
	EXPECT_EQ(outcome(MADCORE_CMD_SETTING_SET, MADCORE_A_NAME, "tavor", 6), EINVAL);
	EXPECT_EQ(set(&port, "tavor", MADCORE_SWITCH_AUTO + 1), ERANGE);
	EXPECT_EQ(set(&port, "tavor", UINT32_MAX), ERANGE);
	EXPECT_EQ(set(&port, "max_reassemblies", 1), ENOENT);
	EXPECT_EQ(set(NULL, "max_reassemblies", 0), ERANGE);
	EXPECT_EQ(set(NULL, "send_queue_size", 64), ENOENT);
	EXPECT_EQ(set(NULL, "", 1), ENOENT);

	EXPECT_EQ(outcome_u32(MADCORE_CMD_REDIRECT_ADD, MADCORE_A_LID, 1), EINVAL);
	EXPECT_EQ(outcome(MADCORE_CMD_REDIRECT_ADD, MADCORE_A_TARGET, zeros, 4), ERANGE);
	EXPECT_EQ(outcome_u32(MADCORE_CMD_REDIRECT_DEL, MADCORE_A_LID, 1), EINVAL);
	EXPECT_EQ(outcome_u32(MADCORE_CMD_REDIRECT_FLUSH, MADCORE_A_LID, 1), EINVAL);

	EXPECT_EQ(outcome_u32(MADCORE_CMD_CAPTURE_OPEN, MADCORE_A_KINDS, 16), ERANGE);
	EXPECT_EQ(outcome_u32(MADCORE_CMD_CAPTURE_OPEN, MADCORE_A_BUFFER_SIZE, 0), ERANGE);
	EXPECT_EQ(outcome_u32(MADCORE_CMD_CAPTURE_OPEN, MADCORE_A_BUFFER_SIZE, UINT32_MAX), ERANGE);
	EXPECT_EQ(outcome(MADCORE_CMD_CAPTURE_OPEN, MADCORE_A_CLASSES, zeros, 257), ERANGE);
	EXPECT_EQ(outcome_u32(MADCORE_CMD_CAPTURE_OPEN, __MADCORE_A_END, 0), EINVAL);
}

static void take_fd(const struct reply *reply, void *fd)
{
	*(int *)fd = reply_number(reply, MADCORE_A_FD);
}

/* Returns the descriptor of a capture with the least buffer, or a negative errno. */
static int open_capture(void)
{
	struct nl_msg *message = request_new(MADCORE_CMD_CAPTURE_OPEN, &port);
	int fd = -1, error;

	request_u32(message, MADCORE_A_BUFFER_SIZE, MADCORE_CAPTURE_BUFFER_MIN);
	error = request_try(message, take_fd, &fd);
	return error ? -error : fd;
}

static void reading(void)
{
	int server = open_server(PLAIN, SET), client = open_client(PLAIN), fd = open_capture();
	const size_t room = MADCORE_CAPTURE_BUFFER_MIN / RECORD_SIZE;
	struct madcore_packet *packet = malloc(2 * MADCORE_CAPTURE_BUFFER_MIN);
	void *nowhere = mmap(NULL, RECORD_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	EXPECT_EQ(fcntl(fd, F_GETFD), FD_CLOEXEC);
	EXPECT_EQ(fcntl(fd, F_SETFL, O_NONBLOCK), 0);
	EXPECT_ERRNO(read(fd, packet, RECORD_SIZE), EAGAIN);
	EXPECT_ERRNO(write(fd, "", 1), EBADF);

	/* This port sends each request and receives each response. */
	for (int i = 0; i < 50; i++)
		expect_served_by(server, client, PLAIN, SET, ATTRIBUTE);
	EXPECT_ERRNO(read(fd, packet, RECORD_SIZE - 1), EINVAL);
	EXPECT_ERRNO(read(fd, nowhere, RECORD_SIZE), EFAULT);
	await_readable(fd);
	EXPECT_EQ(read(fd, packet, 2 * RECORD_SIZE - 1), RECORD_SIZE);
	EXPECT_EQ(packet->kind, MADCORE_PACKET_SENT);
	EXPECT_EQ(packet->local_lid, CLIENT_LID);
	EXPECT_EQ(packet->remote_lid, SERVER_LID);
	EXPECT_EQ(packet->missed, 100 - room);
	EXPECT_EQ(read(fd, packet, 2 * MADCORE_CAPTURE_BUFFER_MIN), (room - 1) * RECORD_SIZE);
	EXPECT_EQ(packet->kind, MADCORE_PACKET_RECEIVED);
	EXPECT_ERRNO(read(fd, packet, RECORD_SIZE), EAGAIN);
}

static void crowd(void)
{
	int fd = -1;

	for (int i = 0; i < MADCORE_MAX_CAPTURES; i++) {
		fd = open_capture();
		EXPECT(fd >= 0);
	}
	EXPECT_EQ(open_capture(), -EBUSY);
	close(fd);
	EXPECT(open_capture() >= 0);
}

/* Entry N is for LID N % 48000 + 1 of class PLAIN + N / 48000. */
static void fill(__u32 count)
{
	const struct madcore_target target = { .lid = SERVER_LID, .qpn = 1 };

	EXPECT_EQ(set(&port, "max_redirects", count), 0);
	for (__u32 i = 0; i < count; i++) {
		struct nl_msg *message = request_new(MADCORE_CMD_REDIRECT_ADD, &port);
		__u8 class = PLAIN + i / 48000;

		request_put(message, MADCORE_A_CLASS, &class, sizeof(class));
		request_u32(message, MADCORE_A_LID, i % 48000 + 1);
		request_put(message, MADCORE_A_TARGET, &target, sizeof(target));
		request_run(message, "add an entry", NULL, NULL);
	}
}

int main(int argc, char **argv)
{
	const char *part = argc > 1 ? argv[1] : "";

	alarm(600);
	port = scope_of_name("wire0/1");
	if (!strcmp(part, "refusals"))
		refusals();
	else if (!strcmp(part, "reading"))
		reading();
	else if (!strcmp(part, "crowd"))
		crowd();
	else if (!strcmp(part, "fill") && argc > 2)
		fill(atoi(argv[2]));
	else
		die("there is no part '%s'", part);
	return EXIT_SUCCESS;
}
