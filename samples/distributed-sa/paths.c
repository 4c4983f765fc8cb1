// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Follows the forwarding tables between two ports, and lets libmadcore choose the values. */
#include <limits.h>

#include "paths.h"

#define MAX_HOPS	64
#define DEFAULT_PKEY	0xffff
#define FULL_MEMBER	0x8000

/* The ports that one end of a query stands for. */
struct end {
	struct end_port *port;		/* NULL for all of them */
	__u16 lid;			/* 0 for the base LID */
};

/* The least of a route's links so far. */
struct bottleneck {
	__u8 mtu;
	unsigned int mbps;
};

/* 0, which is no code, if there is none for this speed. */
static __u8 rate_code(unsigned int mbps)
{
	static const unsigned int by_code[] = {
		[2] = 2500, 10000, 30000, 5000, 20000, 40000, 60000, 80000, 120000, 14000, 56000,
		112000, 168000, 25000, 100000, 200000, 300000, 28000, 50000, 400000, 600000,
		800000, 1200000,
	};

	for (size_t code = 0; code < sizeof(by_code) / sizeof(*by_code); code++)
		if (by_code[code] == mbps)
			return code;
	return 0;
}

/* Port 0 of a switch need not state a rate. */
static void pass(struct bottleneck *least, const struct link *link)
{
	if (link->mtu < least->mtu)
		least->mtu = link->mtu;
	if (link->mbps && link->mbps < least->mbps)
		least->mbps = link->mbps;
}

static const struct link *next_link(const struct end_port *at, __u16 dlid)
{
	if (!at->is_switch)
		return &at->links[at->number];
	if (dlid >= at->forwarding_size || at->forwarding[dlid] >= at->num_links)
		return NULL;
	return &at->links[at->forwarding[dlid]];
}

/* Whether a packet for @dlid arrives. @least changes only if it does. */
static bool walk(const struct end_port *at, const struct end_port *to, __u16 dlid,
		 struct bottleneck *least)
{
	struct bottleneck route = *least;

	pass(&route, &at->links[at->number]);
	for (int hops = 0; at != to; hops++) {
		const struct link *link = next_link(at, dlid);

		if (!link || !link->to || hops == MAX_HOPS || (hops && !at->is_switch))
			return false;
		pass(&route, link);
		at = link->to;
	}
	pass(&route, &to->links[to->number]);
	*least = route;
	return true;
}

static bool find_path(struct end from, struct end to, const struct path_record *query, __u64 mask,
		      struct path_record *path)
{
	const struct madcore_path_query wanted = { mask, query->mtu, query->rate, query->lifetime };
	__u16 slid = from.lid ?: from.port->lid, dlid = to.lid ?: to.port->lid;
	struct bottleneck least = { UINT8_MAX, UINT_MAX };
	struct madcore_path_values limits, chosen;
	bool reversible;

	if (!walk(from.port, to.port, dlid, &least))
		return false;
	reversible = walk(to.port, from.port, slid, &least);
	if (!reversible && mask & BY_REVERSIBLE && query->reversible_count & PATH_REVERSIBLE)
		return false;

	limits.mtu = least.mtu;
	limits.rate = rate_code(least.mbps);
	limits.lifetime = from.port == to.port ? 0 : from.port->subnet_timeout;
	if (!madcore_path_choose(&wanted, &limits, from.port->is_tavor || to.port->is_tavor,
				 &chosen))
		return false;

	*path = (struct path_record){
		.service_id = mask & BY_SERVICE_ID ? query->service_id : 0,
		.dgid = to.port->gid,
		.sgid = from.port->gid,
		.dlid = htobe16(dlid),
		.slid = htobe16(slid),
		.traffic_class = mask & BY_TRAFFIC_CLASS ? query->traffic_class : 0,
		.reversible_count = reversible ? PATH_REVERSIBLE : 0,
		.pkey = htobe16(DEFAULT_PKEY),
		.mtu = MADCORE_SELECT(MADCORE_EXACTLY, chosen.mtu),
		.rate = MADCORE_SELECT(MADCORE_EXACTLY, chosen.rate),
		.lifetime = MADCORE_SELECT(MADCORE_EXACTLY, chosen.lifetime),
	};
	return true;
}

/* @gid and @lid are NULL where the query leaves them open. Returns an SA status. */
static int find_end(const struct subnet *subnet, const struct gid *gid, const __be16 *lid,
		    struct end *end)
{
	struct end_port *by_gid = gid ? subnet_find_gid(subnet, gid) : NULL;

	if (gid && !by_gid)
		return UMAD_SA_STATUS_INVALID_GID;
	end->lid = lid ? be16toh(*lid) : 0;
	end->port = lid ? subnet_find_lid(subnet, end->lid) : by_gid;
	if (lid && (!end->port || (gid && end->port != by_gid)))
		return UMAD_SA_STATUS_NO_RECORDS;
	return UMAD_SA_STATUS_SUCCESS;
}

static size_t end_size(const struct subnet *subnet, struct end end)
{
	return end.port ? 1 : subnet->num_ports;
}

static struct end end_member(const struct subnet *subnet, struct end end, size_t index)
{
	return end.port ? end : (struct end){ subnet->ports[index], 0 };
}

int paths_find(const struct subnet *subnet, const struct path_record *query, __u64 mask,
	       struct path_record *paths, size_t *count)
{
	struct end from, to;
	int status;

	*count = 0;
	status = find_end(subnet, mask & BY_SGID ? &query->sgid : NULL,
			  mask & BY_SLID ? &query->slid : NULL, &from) ?:
		 find_end(subnet, mask & BY_DGID ? &query->dgid : NULL,
			  mask & BY_DLID ? &query->dlid : NULL, &to);
	if (status)
		return status;
	if (end_size(subnet, from) * end_size(subnet, to) > MAX_PATHS)
		return UMAD_SA_STATUS_NO_RESOURCES;
	if ((mask & BY_PKEY && (be16toh(query->pkey) | FULL_MEMBER) != DEFAULT_PKEY) ||
	    (mask & BY_SL && be16toh(query->qos_sl) & PATH_SL))
		return UMAD_SA_STATUS_NO_RECORDS;

	for (size_t i = 0; i < end_size(subnet, from); i++)
		for (size_t j = 0; j < end_size(subnet, to); j++)
			*count += find_path(end_member(subnet, from, i), end_member(subnet, to, j),
					    query, mask, &paths[*count]);
	return *count ? UMAD_SA_STATUS_SUCCESS : UMAD_SA_STATUS_NO_RECORDS;
}
