/* SPDX-License-Identifier: GPL-2.0-only */
/* An input is a few steps on one port: packets that arrive, and system calls. */
#ifndef FUZZ_DRIVER_H
#define FUZZ_DRIVER_H

/* libibumad, whose MAD layouts we use, gives this name to a structure of its own. */
#define ib_user_mad kernel_ib_user_mad
#include <rdma/ib_user_mad.h>
#undef ib_user_mad

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/umad_sa.h>
#include <infiniband/umad_sm.h>
#include <madcore/umad.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "../abi.h"

#define COUNT(array)	(sizeof(array) / sizeof(*(array)))
#define MAX_STEPS	16
#define MAX_LENGTH	0x3fff
#define OUI		UMAD_OPENIB_OUI
#define SM_LID		1

/* A broken promise of the kernel's, or a fixture that cannot be had. */
#define EXPECT(condition)	expect(condition, #condition, __FILE__, __LINE__)

enum step_kind {
	STEP_END,
	STEP_RECEIVE,	/* @wire arrives */
	STEP_ANSWER,	/* so does the last packet of class @which, turned round, xor @wire */
	STEP_WRITE,	/* @length bytes of @umad, and zeros */
	STEP_READ,	/* into @length bytes */
	STEP_REPLY,	/* read, and write that back xor @umad */
	STEP_IOCTL,	/* number @which, with @bytes */
	STEP_NETLINK,	/* command @which, with @length of @bytes */
	STEP_EVENT,	/* number @which, or a pause of @length ms */
	STEP_KINDS
};

enum step_flag {
	STEP_SERVER = 1,	/* on the port's lasting descriptor, not on the input's own */
	STEP_ECHO = 2,		/* an answer keeps the data of what it answers */
	STEP_FAULT = 4,		/* the buffer's end is not mapped */
	STEP_RESIZE = 8,	/* an ioctl takes @length for its size; a write is far too long */
	STEP_DUMP = 16,
};

enum ioctl_number {
	IOCTL_REGISTER, IOCTL_REGISTER_1, IOCTL_REGISTER_2, IOCTL_UNREGISTER, IOCTL_ENABLE_PKEY,
	IOCTL_QUERY, IOCTL_READ, IOCTL_WRITE, IOCTL_SUBSCRIBE, IOCTL_REDIRECT, IOCTLS
};

/* Where in @bytes the arrays are that an ioctl's argument points to. */
enum { ATTRIBUTES_AT = 64, TARGETS_AT = 96, BUFFERS_AT = 16 };

struct message {
	struct ib_user_mad_hdr hdr;
	struct umad_sa_packet mad;
};

struct step {
	__u8 kind;
	__u8 port;	/* only the first step's counts */
	__u8 which;
	__u8 flags;
	__u32 length;
	union {
		struct fuzz_packet wire;
		struct message umad;
		__u8 bytes[sizeof(struct fuzz_packet)];
	};
};

struct input {
	struct step steps[MAX_STEPS];
	size_t count;
};

/* The agents of a port's lasting descriptor, by ID. */
enum service {
	SERVICE_SMP, SERVICE_DIRECTED, SERVICE_SA, SERVICE_PLAIN, SERVICE_VENDOR, SERVICE_USER_RMPP,
	SERVICE_PERF, SERVICES
};

/* The firmware answers the first two vendor classes. */
#define PLAIN_CLASS		(UMAD_CLASS_VENDOR_RANGE1_START + 2)
#define REDIRECTED_CLASS	(PLAIN_CLASS + 1)

/* session.c: the devices and what lasts as long as they do. */
extern const struct madcore_umad_agent services[SERVICES];
extern int wire, servers[FUZZ_PORTS];
void expect(bool holds, const char *what, const char *file, int line);
int open_port(enum fuzz_port port);
void session_begin(void);
void session_drain(enum fuzz_port port);
void session_end(void);
void print_counters_reached(void);

/* steps.c: returns 0 or the step's errno. */
int run_step(const struct step *step, enum fuzz_port port, __u32 salt);
void keep_descriptor(int fd);
void end_input(void);

/* netlink.c */
void netlink_begin(void);
int netlink_step(const struct step *step);
void netlink_end_input(void);
void netlink_scenario(struct input *input);

/* scenarios.c: each appends steps that are mostly well-formed. */
void seed_choices(unsigned int seed);
unsigned int below(unsigned int limit);
struct step *add_step(struct input *input, enum step_kind kind, __u8 which);
struct madcore_target some_target(void);
void wire_scenario(struct input *input);
void umad_scenario(struct input *input);

#define LIST_OF(...)	((const __u32[]){ __VA_ARGS__ })
#define ONE_OF(...)	(LIST_OF(__VA_ARGS__)[below(COUNT(LIST_OF(__VA_ARGS__)))])

#endif
