/* SPDX-License-Identifier: GPL-2.0-only */
/* Each test runs in a process of its own, on the device of test_wire.ko. */
#ifndef TEST_PROGRAMS_HARNESS_H
#define TEST_PROGRAMS_HARNESS_H

/* libibumad, whose MAD layouts we use, gives this name to a structure of its own. */
#define ib_user_mad kernel_ib_user_mad
#include <rdma/ib_user_mad.h>
#undef ib_user_mad

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/umad_sa.h>
#include <madcore.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

struct test {
	const char *name;
	void (*run)(void);
};

struct test_group {
	const char *name;
	const struct test *tests;
};

/* A program that links harness.c defines this. Both kinds of list end with an empty entry. */
extern const struct test_group test_groups[];

#define EXPECT(condition)	expect_equal(!!(condition), true, #condition, __FILE__, __LINE__)
#define EXPECT_EQ(got, wanted)	expect_equal(got, wanted, #got, __FILE__, __LINE__)
/* For a call that returns -1 and sets errno. */
#define EXPECT_ERRNO(call, error) \
	expect_equal((call) == -1 ? errno : 0, error, "errno of " #call, __FILE__, __LINE__)

void expect_equal(__s64 got, __s64 wanted, const char *what, const char *file, int line);
/* For polling loops. A test that never ends is killed. */
void pause_briefly(void);
/* Returns once a thread or process is asleep in a system call. */
void await_sleep(pid_t id);
int exit_status(pid_t child);

/* A text file's first line, in a buffer that the next call reuses. */
const char *read_line(const char *path);
void write_line(const char *path, const char *text);
void set_plugged(bool plugged);
void set_limits(unsigned int queued, unsigned int outstanding);
bool port_shows_issm(void);

/* Clients use port 1 and servers port 2. */
enum { CLIENT_PORT = 1, SERVER_PORT = 2, PORT_WITHOUT_QP0 = 3 };
enum { CLIENT_LID = 0x110, SERVER_LID = 0x120 };
/* The first two vendor classes are the firmware's on Mellanox adapters. */
enum { PLAIN = UMAD_CLASS_VENDOR_RANGE1_START + 2, SA = UMAD_CLASS_SUBN_ADM };
enum { GET = UMAD_METHOD_GET, SET = UMAD_METHOD_SET, GET_TABLE = UMAD_SA_METHOD_GET_TABLE };
enum { NO_METHOD = 0, ATTRIBUTE = 0x0031, FAILING_ATTRIBUTE = 0xdead };
enum { RMPP_DATA = 1, RMPP_ACK = 2, RMPP_ACTIVE = 1, RMPP_FIRST = 2, RMPP_LAST = 4 };

#define ISSM_PATH	"/dev/infiniband/issm1"	/* of the servers' port */
#define FOR_EVER_MS	3600000
#define SA_HEADERS	offsetof(struct umad_sa_packet, data)
#define TIMEOUT_SIZE	(sizeof(struct ib_user_mad_hdr) + sizeof(struct umad_hdr))

/* Whatever the class, the MAD is seen through the SA's layout. */
struct packet {
	struct ib_user_mad_hdr hdr;
	struct umad_sa_packet mad;
};

/* A descriptor with one agent, whose ID is 0, and the long header. */
int open_port(int port);
int open_agent(int port, __u8 class, __u8 method, __u32 flags);
int open_client(__u8 class);
int open_server(__u8 class, __u8 method);
int open_full_tid_client(__u8 class);
/* On the servers' port; returns the result of madcore_register(). */
int claim(int fd, __u8 class, __u8 method, const __u16 *attributes, size_t count);
int open_claim(__u8 class, __u8 method, __u16 attribute);

struct packet request(__u8 class, __u8 method, __u16 attribute, __u64 tid, __u32 timeout_ms);
struct packet reply_to(const struct packet *received);
/* An RMPP message for the kernel to split; @size is set to what to write. */
struct packet *long_message(struct packet start, size_t data_length, size_t *size);
void expect_long_message(int fd, size_t data_length);

void put(int fd, struct packet packet);
/* Waits for a whole MAD, or for a timeout report. */
struct packet take(int fd);
struct packet take_timeout(int fd);
void await_readable(int fd);
void expect_empty(int fd);
/* A round trip. When it is over, what was sent before has been dispatched. */
void expect_served_by(int server, int client, __u8 class, __u8 method, __u16 attribute);

static inline __u64 tid_of(struct packet packet)
{
	return be64toh(packet.mad.mad_hdr.tid);
}

#endif
