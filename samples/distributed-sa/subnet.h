/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A copy of the subnet's ports, cables and forwarding tables. */
#ifndef DISTRIBUTED_SA_SUBNET_H
#define DISTRIBUTED_SA_SUBNET_H

#include <madcore.h>

#include "records.h"
#include "sa.h"

#define UNICAST_LIDS	0xc000

struct link {
	struct end_port *to;		/* NULL without a cable */
	__u8 mtu;
	unsigned int mbps;		/* nominal, or 0 if unknown */
};

/* What has a LID: one port of an adapter, or a whole switch. */
struct end_port {
	struct gid gid;
	__u16 lid;
	__u8 number;			/* 0 for a switch */
	__u8 subnet_timeout;
	bool is_switch;
	bool is_tavor;
	bool has_extended_speeds;

	__u8 *forwarding;		/* a switch's port for each LID */
	size_t forwarding_size;
	size_t num_links;
	struct link links[];		/* by port number */
};

struct subnet {
	struct end_port *by_lid[UNICAST_LIDS];
	struct end_port *ports[UNICAST_LIDS];	/* sorted by GUID */
	size_t num_ports;
};

/* NULL, after a warning, if the SA does not give all that is needed. */
struct subnet *subnet_load(struct sa_client *client);
void subnet_free(struct subnet *subnet);

/* Both give NULL for an unknown port. */
struct end_port *subnet_find_lid(const struct subnet *subnet, unsigned int lid);
struct end_port *subnet_find_gid(const struct subnet *subnet, const struct gid *gid);

#endif
