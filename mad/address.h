/* SPDX-License-Identifier: GPL-2.0-only */
/* Addresses that the layer made itself, as opposed to a client's AH. */
#ifndef MADCORE_MAD_ADDRESS_H
#define MADCORE_MAD_ADDRESS_H

#include <rdma/ib_verbs.h>

struct mad_port;

/* Where an AH leads, as far as matching needs it: see match.c. */
struct mad_destination {
	u64 peer;
	u32 lid;
	u8 sl;
	u8 path_bits;
	bool has_grh;
	bool known;
};

/* The start of an object from kmalloc(), which the last reference frees. */
struct mad_address {
	struct ib_ah *ah;
	struct mad_destination to;
	u32 qpn;
	u32 qkey;
	unsigned int refs;	/* under the lock of the QP that uses it */
	u16 pkey_index;
	u16 pkey;
};

struct mad_address *mad_address_create(struct mad_port *port, struct rdma_ah_attr *attr,
				       size_t size);
void mad_address_free(struct mad_address *address);

/* Both accept NULL. */
static inline struct mad_address *mad_address_get(struct mad_address *address)
{
	if (unlikely(address))
		address->refs++;
	return address;
}

static inline void mad_address_put(struct mad_address *address)
{
	if (unlikely(address) && !--address->refs)
		mad_address_free(address);
}

#endif
