/* SPDX-License-Identifier: GPL-2.0-only */
/* The wire formats that the bridge looks into. */
#ifndef BRIDGE_MAD_H
#define BRIDGE_MAD_H

#include <assert.h>
#include <endian.h>
#include <stdbool.h>

#include "../abi.h"

#define LID_FIRST_MULTICAST	0xc000
#define LID_PERMISSIVE		0xffff
#define PKEY_DEFAULT		0xffff
#define DEFAULT_SUBNET_PREFIX	0xfe80000000000000ull
#define PKEYS_PER_BLOCK		32
#define MAX_HOPS		63

#define CLASS_SUBN_LID		0x01
#define CLASS_PERF		0x04
#define CLASS_VENDOR		0x09
#define CLASS_SUBN_DIRECTED	0x81

#define METHOD_GET		0x01
#define METHOD_SET		0x02
#define METHOD_GET_RESP		0x81

#define STATUS_RETURNING	0x8000

#define ATTR_NODE_DESC		0x0010
#define ATTR_NODE_INFO		0x0011
#define ATTR_PORT_INFO		0x0015
#define ATTR_PKEY_TABLE		0x0016

#define NODE_TYPE_CA		1
#define PORT_STATE_DOWN		1
#define PHYS_STATE_POLLING	2
#define CAP_IS_SM		0x00000002
#define CAP_CLIENT_REREGISTER	0x02000000
#define CLIENT_REREGISTER	0x80

/* The GUIDs are not aligned, so they are bytes. */
struct node_info {
	__u8 base_version;
	__u8 class_version;
	__u8 node_type;
	__u8 nr_ports;
	__u8 sys_image_guid[8];
	__u8 node_guid[8];
	__u8 port_guid[8];
	__be16 partition_cap;
	__be16 device_id;
	__be32 revision;
	__u8 local_port;
	__u8 vendor_id[3];
};

/* A name of two parts is a byte of two fields, the high one first. */
struct port_info {
	__be64 m_key;
	__be64 subnet_prefix;
	__be16 lid;
	__be16 sm_lid;
	__be32 cap_flags;
	__u8 unused1[4];
	__u8 local_port;
	__u8 unused2[2];
	__u8 active_width;
	__u8 speeds_state;
	__u8 phys_default;
	__u8 protect_lmc;
	__u8 speed_enabled;
	__u8 mtu_smsl;
	__u8 unused3[14];
	__u8 reregister_timeout;
	__u8 unused4[10];
	__u8 extspeed_supported;
	__u8 unused5;
};

/* Laid out as a directed-route SMP. The header and @data also fit the other two classes. */
struct mad {
	__u8 base_version;
	__u8 class;
	__u8 class_version;
	__u8 method;
	__be16 status;
	__u8 hop_pointer;
	__u8 hop_count;
	__be64 tid;
	__be16 attr_id;
	__be16 reserved1;
	__be32 attr_mod;
	__be64 m_key;
	__be16 dr_slid;
	__be16 dr_dlid;
	__u8 reserved2[28];
	union {
		__u8 bytes[64];
		__be16 pkeys[PKEYS_PER_BLOCK];
		struct node_info node;
		struct port_info port;
	} data;
	__u8 initial_path[MAX_HOPS + 1];
	__u8 return_path[MAX_HOPS + 1];
};

static_assert(sizeof(struct port_info) == 64, "PortInfo");
static_assert(sizeof(struct mad) == BRIDGE_MAD_SIZE, "MAD");

static inline bool mad_is_returning(const struct mad *mad)
{
	return be16toh(mad->status) & STATUS_RETURNING;
}

static inline bool mad_succeeded(const struct mad *mad)
{
	return !(be16toh(mad->status) & ~STATUS_RETURNING);
}

/* A directed-route Get with no hops yet, which means the sender's own port. */
static inline struct mad mad_directed_get(__u16 attr_id, __u32 attr_mod)
{
	return (struct mad) {
		.base_version = 1,
		.class = CLASS_SUBN_DIRECTED,
		.class_version = 1,
		.method = METHOD_GET,
		.attr_id = htobe16(attr_id),
		.attr_mod = htobe32(attr_mod),
		.dr_slid = htobe16(LID_PERMISSIVE),
		.dr_dlid = htobe16(LID_PERMISSIVE),
	};
}

#endif
