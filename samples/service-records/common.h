/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The ServiceRecord on the wire, and what the server and the client both need. */
#ifndef SERVICE_RECORDS_COMMON_H
#define SERVICE_RECORDS_COMMON_H

#include <infiniband/umad.h>
#include <infiniband/umad_sa.h>
#include <stddef.h>

#define SA_HEADERS	offsetof(struct umad_sa_packet, data)
#define LEASE_FOR_EVER	UINT32_MAX

struct service_record {
	__be64 id;
	__u8 gid[16];
	__be16 pkey;
	__be16 reserved;
	__be32 lease;	/* in seconds */
	__u8 key[16];
	char name[64];
	__u8 data8[16];
	__be16 data16[8];
	__be32 data32[4];
	__be64 data64[2];
};

/* Bits of the component mask. Those above stand for one data element each. */
enum {
	HAS_ID = 1 << 0,
	HAS_GID = 1 << 1,
	HAS_PKEY = 1 << 2,
	HAS_LEASE = 1 << 4,
	HAS_KEY = 1 << 5,
	HAS_NAME = 1 << 6,
	HAS_IDENTITY = HAS_ID | HAS_GID | HAS_PKEY,
};

/* These exit with a message if they fail. */
__u64 parse_number(const char *what, const char *text, __u64 max);
int open_port(const char *device, int port);

#endif
