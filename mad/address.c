// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "mad/address.h"
#include "mad/match.h"

/* Returns @size zeroed bytes that start with the address, or an error. Never sleeps. */
struct mad_address *mad_address_create(struct mad_port *port, struct rdma_ah_attr *attr,
				       size_t size)
{
	struct mad_address *address = kzalloc(size, GFP_ATOMIC | __GFP_NOWARN);
	struct ib_ah *ah;

	if (!address)
		return ERR_PTR(-ENOMEM);
	rdma_ah_set_port_num(attr, port->num);
	ah = rdma_create_ah(port->pd, attr, 0);
	if (IS_ERR(ah)) {
		kfree(address);
		return ERR_CAST(ah);
	}
	address->ah = ah;
	address->to = mad_destination_from(attr);
	address->qkey = IB_QP_SET_QKEY;
	address->refs = 1;
	return address;
}

void mad_address_free(struct mad_address *address)
{
	rdma_destroy_ah(address->ah, 0);
	kfree(address);
}
