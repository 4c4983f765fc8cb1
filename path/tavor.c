// SPDX-License-Identifier: GPL-2.0-only
#include <linux/bitfield.h>
#include <madcore/path.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_sa.h>

#include "mad/agent.h"
#include "mad/wire.h"
#include "path/tavor.h"

#define SELECTOR	GENMASK(7, 6)
#define VALUE		GENMASK(5, 0)
#define MTU_BITS	(IB_SA_PATH_REC_MTU_SELECTOR | IB_SA_PATH_REC_MTU)

static bool port_is_tavor(const struct mad_port *port)
{
	const struct ib_device_attr *device = &port->device->attrs;
	u32 setting = mad_port_param(port, TAVOR);

	if (setting != MAD_AUTO)
		return setting == MAD_ON;
	return madcore_is_tavor(device->vendor_id, device->vendor_part_id);
}

static bool is_our_gid(const struct mad_port *port, union ib_gid gid)
{
	const struct ib_gid_attr *found;

	found = rdma_find_gid_by_port(port->device, &gid, IB_GID_TYPE_IB, port->num, NULL);
	if (IS_ERR(found))
		return false;
	rdma_put_gid_attr(found);
	return true;
}

static bool is_our_lid(const struct mad_port *port, u16 lid)
{
	u32 base = READ_ONCE(port->lid);
	u8 lmc = mad_port_lmc(port);

	return base && lid >> lmc == base >> lmc;
}

/* The SA goes by the GID if a query has both. */
static bool source_is_port(const struct mad_port *port, const struct ib_sa_mad *query)
{
	const struct mad_path_record *path = (const void *)query->data;
	ib_sa_comp_mask mask = query->sa_hdr.comp_mask;

	if (mask & IB_SA_PATH_REC_SGID)
		return is_our_gid(port, path->sgid);
	return mask & IB_SA_PATH_REC_SLID && is_our_lid(port, be16_to_cpu(path->slid));
}

static u8 constraint(enum ib_sa_selector selector, u8 mtu)
{
	return FIELD_PREP(SELECTOR, selector) | FIELD_PREP(VALUE, mtu);
}

/* The constraint to which any SA gives the answer that a Tavor wants, or 0 for no change. */
static u8 narrowed_mtu(const struct ib_sa_mad *query)
{
	const struct mad_path_record *path = (const void *)query->data;
	u8 mtu = FIELD_GET(VALUE, path->mtu);

	if ((query->sa_hdr.comp_mask & MTU_BITS) != MTU_BITS)
		return constraint(IB_SA_LT, IB_MTU_2048);

	switch (FIELD_GET(SELECTOR, path->mtu)) {
	case IB_SA_LT:
		return mtu == IB_MTU_4096 ? constraint(IB_SA_LT, IB_MTU_2048) : 0;
	case IB_SA_GT:
		return mtu >= IB_MTU_256 && mtu < IB_MTU_4096 ? constraint(IB_SA_EQ, mtu + 1) : 0;
	default:
		return 0;
	}
}

/*
 * If @send, of the SA class, is a Tavor's query for its own path, gives it a wire copy that
 * asks for less. Without memory the query goes as it is: the path is slower, but it works.
 */
void mad_path_narrow_for_tavor(struct mad_send *send)
{
	const struct mad_port *port = mad_send_agent(send)->qp->port;
	const struct ib_sa_mad *query = send->buf.mad;
	u8 method = query->mad_hdr.method, mtu;
	struct ib_sa_mad *copy;

	if (query->mad_hdr.attr_id != cpu_to_be16(IB_SA_ATTR_PATH_REC) ||
	    (method != IB_MGMT_METHOD_GET && method != IB_SA_METHOD_GET_TABLE))
		return;
	if (!port_is_tavor(port) || send->segments || mad_send_is_opa(send) ||
	    !source_is_port(port, query))
		return;
	mtu = narrowed_mtu(query);
	copy = mtu ? kmemdup(query, sizeof(*query), GFP_ATOMIC | __GFP_NOWARN) : NULL;
	if (!copy)
		return;

	copy->mad_hdr.tid = mad_send_wire_hdr(send)->tid;
	copy->sa_hdr.comp_mask |= MTU_BITS;
	((struct mad_path_record *)copy->data)->mtu = mtu;
	send->wire_copy = copy;
	mad_stat_inc_send(send, MAD_STAT_PATH_NARROWED);
}
