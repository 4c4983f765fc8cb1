// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The four tables are read one after the other, so they can disagree. A record about
 * something unknown is skipped, which at worst hides a path until the next load.
 */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "subnet.h"

#define LINK_LOCAL_PREFIX	0xfe80000000000000
#define NO_PORT			0xff

struct end_port *subnet_find_lid(const struct subnet *subnet, unsigned int lid)
{
	return lid < UNICAST_LIDS ? subnet->by_lid[lid] : NULL;
}

static int compare_guids(const void *first, const void *second)
{
	const struct end_port *const *a = first, *const *b = second;

	return memcmp(&(*a)->gid.guid, &(*b)->gid.guid, sizeof(__be64));
}

struct end_port *subnet_find_gid(const struct subnet *subnet, const struct gid *gid)
{
	const struct end_port wanted = { .gid = *gid }, *key = &wanted;
	struct end_port **found;

	found = bsearch(&key, subnet->ports, subnet->num_ports, sizeof(key), compare_guids);
	if (!found)
		return NULL;
	if (gid->prefix != (*found)->gid.prefix && gid->prefix != htobe64(LINK_LOCAL_PREFIX))
		return NULL;
	return *found;
}

static void add_node(void *context, const void *record)
{
	const struct node_record *node = record;
	size_t lid = be16toh(node->lid), num_links = node->num_ports + 1;
	__u32 port_vendor = be32toh(node->port_vendor);
	bool is_switch = node->type == NODE_TYPE_SWITCH;
	__u8 number = is_switch ? 0 : port_vendor >> 24;
	struct subnet *subnet = context;
	struct end_port *port;

	if (!lid || lid >= UNICAST_LIDS || subnet->by_lid[lid] || number >= num_links)
		return;
	port = allocate(1, sizeof(*port) + num_links * sizeof(*port->links));
	port->gid.guid = node->port_guid;
	port->lid = lid;
	port->number = number;
	port->is_switch = is_switch;
	port->is_tavor = madcore_is_tavor(port_vendor & 0xffffff, be16toh(node->device_id));
	port->num_links = num_links;
	subnet->by_lid[lid] = port;
	subnet->ports[subnet->num_ports++] = port;
}

static unsigned int link_mbps(const struct port_record *info, bool has_extended_speeds)
{
	static const unsigned int lanes[256] = { [1] = 1, [2] = 4, [4] = 8, [8] = 12, [16] = 2 };
	static const unsigned int ordinary[16] = { [1] = 2500, [2] = 5000, [4] = 10000 };
	static const unsigned int extended[16] = {
		[1] = 14000, [2] = 25000, [4] = 50000, [8] = 100000
	};

	if (has_extended_speeds && info->extended_speed >> 4)
		return lanes[info->width] * extended[info->extended_speed >> 4];
	return lanes[info->width] * ordinary[info->speed >> 4];
}

/* Only an end port's own record has these. That of a switch comes before its others. */
static void describe_end_port(struct subnet *subnet, struct end_port *port,
			      const struct port_record *info)
{
	size_t end = port->lid + (1 << (info->lmc & 7));

	memcpy(&port->gid.prefix, info->subnet_prefix, sizeof(port->gid.prefix));
	port->subnet_timeout = info->subnet_timeout & 0x1f;
	port->has_extended_speeds = be32toh(info->capabilities) & CAP_EXTENDED_SPEEDS;
	for (size_t lid = port->lid; lid < end && lid < UNICAST_LIDS; lid++)
		subnet->by_lid[lid] = port;
}

static void add_port(void *subnet, const void *record)
{
	const struct port_record *info = record;
	struct end_port *port = subnet_find_lid(subnet, be16toh(info->lid));
	struct link *link;

	if (!port || info->number >= port->num_links)
		return;
	if (info->number == port->number)
		describe_end_port(subnet, port, info);

	/* Port 0 of a switch has no neighbour. */
	link = &port->links[info->number];
	link->mtu = info->number ? info->neighbour_mtu >> 4 : info->mtu_capability & 0xf;
	link->mbps = link_mbps(info, port->has_extended_speeds);
}

static void add_cable(void *subnet, const void *record)
{
	const struct link_record *cable = record;
	struct end_port *from = subnet_find_lid(subnet, be16toh(cable->from_lid));

	if (from && cable->from_port < from->num_links)
		from->links[cable->from_port].to = subnet_find_lid(subnet, be16toh(cable->to_lid));
}

static void add_forwarding(void *subnet, const void *record)
{
	const struct forwarding_record *block = record;
	struct end_port *port = subnet_find_lid(subnet, be16toh(block->lid));
	size_t first = be16toh(block->block) * LIDS_PER_BLOCK, end = first + LIDS_PER_BLOCK;

	if (!port || end > UNICAST_LIDS)
		return;
	if (end > port->forwarding_size) {
		port->forwarding = realloc(port->forwarding, end);
		if (!port->forwarding)
			err(EXIT_FAILURE, "room for a forwarding table");
		memset(port->forwarding + port->forwarding_size, NO_PORT,
		       end - port->forwarding_size);
		port->forwarding_size = end;
	}
	memcpy(port->forwarding + first, block->ports, LIDS_PER_BLOCK);
}

struct subnet *subnet_load(struct sa_client *client)
{
	static const struct table {
		__u16 attribute;
		size_t size;
		void (*add)(void *subnet, const void *record);
	} tables[] = {
		{ UMAD_SA_ATTR_NODE_REC, sizeof(struct node_record), add_node },
		{ UMAD_SA_ATTR_PORT_INFO_REC, sizeof(struct port_record), add_port },
		{ UMAD_SA_ATTR_LINK_REC, sizeof(struct link_record), add_cable },
		{ UMAD_SA_ATTR_LINEAR_FT_REC, sizeof(struct forwarding_record), add_forwarding },
		{}
	};
	struct subnet *subnet = allocate(1, sizeof(*subnet));

	for (const struct table *table = tables; table->add; table++) {
		if (!sa_for_each(client, table->attribute, table->size, table->add, subnet)) {
			subnet_free(subnet);
			return NULL;
		}
	}
	qsort(subnet->ports, subnet->num_ports, sizeof(*subnet->ports), compare_guids);
	return subnet;
}

void subnet_free(struct subnet *subnet)
{
	for (size_t i = 0; i < subnet->num_ports; i++) {
		free(subnet->ports[i]->forwarding);
		free(subnet->ports[i]);
	}
	free(subnet);
}
