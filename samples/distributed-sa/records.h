/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The SA's records on the wire, as far as they are needed here. */
#ifndef DISTRIBUTED_SA_RECORDS_H
#define DISTRIBUTED_SA_RECORDS_H

#include <linux/types.h>

#define NODE_TYPE_SWITCH	2
#define CAP_EXTENDED_SPEEDS	0x4000
#define LIDS_PER_BLOCK		64

struct node_record {
	__be16 lid;
	__u8 unused1[4];
	__u8 type;
	__u8 num_ports;
	__u8 unused2[16];
	__be64 port_guid;
	__u8 unused3[2];
	__be16 device_id;
	__u8 unused4[4];
	__be32 port_vendor;		/* the port's number above 24 bits of VendorID */
};

struct port_record {
	__be16 lid;			/* of port 0, on a switch */
	__u8 number;
	__u8 unused1[9];
	__u8 subnet_prefix[8];
	__u8 unused2[4];
	__be32 capabilities;
	__u8 unused3[7];
	__u8 width;
	__u8 unused4[2];
	__u8 lmc;			/* the low 3 bits */
	__u8 speed;			/* the high 4 bits */
	__u8 neighbour_mtu;		/* the high 4 bits */
	__u8 unused5[4];
	__u8 mtu_capability;		/* the low 4 bits */
	__u8 unused6[9];
	__u8 subnet_timeout;		/* the low 5 bits */
	__u8 unused7[10];
	__u8 extended_speed;		/* the high 4 bits */
	__u8 unused8;
};

struct link_record {
	__be16 from_lid;
	__u8 from_port;
	__u8 to_port;
	__be16 to_lid;
};

struct forwarding_record {
	__be16 lid;
	__be16 block;
	__u8 unused[4];
	__u8 ports[LIDS_PER_BLOCK];
};

struct gid {
	__be64 prefix;
	__be64 guid;
};

#define PATH_REVERSIBLE		0x80
#define PATH_SL			0x000f

struct path_record {
	__be64 service_id;
	struct gid dgid;
	struct gid sgid;
	__be16 dlid;
	__be16 slid;
	__be32 flow_hops;
	__u8 traffic_class;
	__u8 reversible_count;
	__be16 pkey;
	__be16 qos_sl;
	__u8 mtu;
	__u8 rate;
	__u8 lifetime;
	__u8 preference;
	__u8 reserved[6];
};

/* Bits of a PathRecord query's component mask. */
enum {
	BY_SERVICE_ID = 3 << 0,
	BY_DGID = 1 << 2,
	BY_SGID = 1 << 3,
	BY_DLID = 1 << 4,
	BY_SLID = 1 << 5,
	BY_TRAFFIC_CLASS = 1 << 10,
	BY_REVERSIBLE = 1 << 11,
	BY_NUMB_PATH = 1 << 12,
	BY_PKEY = 1 << 13,
	BY_SL = 1 << 15,
};

#endif
