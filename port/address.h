/* SPDX-License-Identifier: GPL-2.0-only */
/* The address of a remote QP, and the address handles (AHs) that the layer makes itself. */
#ifndef MADCORE_PORT_ADDRESS_H
#define MADCORE_PORT_ADDRESS_H

#include <rdma/ib_verbs.h>

struct mad_port;

/* Enough to compare two addresses. What users give and see is a struct madcore_target. */
struct mad_address {
	u64 peer;		/* the LID, or mad_peer_hash() of a GID or of a directed route */
	u32 lid;
	u32 qpn;
	u32 qkey;
	u16 pkey_index;
	u8 path_bits;		/* of this port's LID */
	u8 sl:5;
	u8 has_path_bits:1;	/* the driver tells them, which mlx5 does not (C158) */
	u8 has_grh:1;
	u8 known:1;		/* the AH has been queried; otherwise there is no @lid or @sl */
};

/* The start of an object from kmalloc(), which the last reference frees. */
struct mad_ah {
	struct ib_ah *ibah;
	struct mad_address to;
	unsigned int refs;	/* under the lock of the QP that uses it */
	u16 pkey;
};

void mad_addresses_init(void);
u64 mad_peer_hash(const void *data, size_t length);
void mad_address_from_ah_attr(struct mad_address *address, const struct rdma_ah_attr *attr);
struct mad_ah *mad_ah_create(struct mad_port *port, struct rdma_ah_attr *attr, size_t size);
void mad_ah_free(struct mad_ah *ah);

/* @ah may be NULL. */
static inline struct mad_ah *mad_ah_get(struct mad_ah *ah)
{
	if (unlikely(ah))
		ah->refs++;
	return ah;
}

/* @ah may be NULL. */
static inline void mad_ah_put(struct mad_ah *ah)
{
	if (unlikely(ah) && !--ah->refs)
		mad_ah_free(ah);
}

#endif
