// SPDX-License-Identifier: GPL-2.0-only
#include <linux/random.h>
#include <linux/siphash.h>
#include <linux/slab.h>

#include "port/address.h"
#include "port/port.h"

/* Keeps GIDs and routes apart from LIDs. */
#define HASHED_PEER	BIT_ULL(63)

/* While this key is secret, two GIDs pass for one peer with a chance of 2^-63. */
static siphash_key_t peer_key __read_mostly;

void mad_addresses_init(void)
{
	get_random_bytes(&peer_key, sizeof(peer_key));
}

u64 mad_peer_hash(const void *data, size_t length)
{
	return siphash(data, length, &peer_key) | HASHED_PEER;
}

/* Leaves the QP number and the keys alone, since an AH has none. */
void mad_address_from_ah_attr(struct mad_address *address, const struct rdma_ah_attr *attr)
{
	bool has_grh = rdma_ah_get_ah_flags(attr) & IB_AH_GRH;

	address->lid = rdma_ah_get_dlid(attr);
	address->path_bits = rdma_ah_get_path_bits(attr);
	/* A driver that leaves them out leaves out the port too. */
	address->has_path_bits = rdma_ah_get_port_num(attr) || address->path_bits;
	address->sl = rdma_ah_get_sl(attr);
	address->has_grh = has_grh;
	address->known = true;
	address->peer = has_grh ? mad_peer_hash(&attr->grh.dgid, sizeof(attr->grh.dgid)) :
				  address->lid;
}

/* Returns @size zeroed bytes that start with the AH, or an error. Never sleeps. */
struct mad_ah *mad_ah_create(struct mad_port *port, struct rdma_ah_attr *attr, size_t size)
{
	struct mad_ah *ah = kzalloc(size, GFP_ATOMIC | __GFP_NOWARN);
	struct ib_ah *ibah;

	if (!ah)
		return ERR_PTR(-ENOMEM);
	rdma_ah_set_port_num(attr, port->num);
	ibah = rdma_create_ah(port->pd, attr, 0);
	if (IS_ERR(ibah)) {
		kfree(ah);
		return ERR_CAST(ibah);
	}
	ah->ibah = ibah;
	mad_address_from_ah_attr(&ah->to, attr);
	ah->to.qkey = IB_QP_SET_QKEY;
	ah->refs = 1;
	return ah;
}

void mad_ah_free(struct mad_ah *ah)
{
	rdma_destroy_ah(ah->ibah, 0);
	kfree(ah);
}
