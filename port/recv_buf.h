/* SPDX-License-Identifier: GPL-2.0-only */
/* The memory of received packets and messages. */
#ifndef MADCORE_PORT_RECV_BUF_H
#define MADCORE_PORT_RECV_BUF_H

#include <linux/slab.h>
#include <madcore/compat.h>
#include <rdma/ib_mad.h>

#include "lib/fifo.h"

#define MAD_RECV_CB_SIZE	16

struct mad_packed;
struct mad_port;

/*
 * One received packet. It has one owner at a time, first the receive queue and last the
 * client. Freeing it needs no port or device, since clients keep it beyond both.
 *
 * A message is its first packet, with all its packets on @mad_wc.rmpp_list. Those in its
 * middle may be packed copies, which have only an ib_mad_recv_buf: see mad_recv_pack().
 */
struct mad_recv {
	struct ib_mad_recv_wc mad_wc;		/* what the client gets */
	struct ib_wc wc;
	union {
		/* While the receive queue has it. */
		struct {
			struct hlist_node posted;
			u64 dma;
			void *bounce;		/* from rq->pool, if there is one */
		};
		struct {
			struct mad_link link;		/* for the present owner's queue */
			u8 cb[MAD_RECV_CB_SIZE];	/* the QP's user's, like skb->cb; zeroed */
		};
	};
	u32 reply_qkey;				/* the Q_Key of the sender's QP */
	u16 reply_pkey_index;			/* for a reply to what the driver has seen */
	bool driver_failed;			/* process_mad gave an error for it */
	bool large;				/* from the cache for OPA ports */

	/* The device writes from here on, so no cache line is shared with the above. */
	struct ib_grh grh __aligned(ARCH_DMA_MINALIGN);
	struct ib_mad_hdr hdr;
	u8 data[];
};

/* Where the packed copies of one message go. It starts as zeros, and owns nothing. */
struct mad_packer {
	struct mad_packed *next;
	unsigned int room;
	unsigned int block_size;	/* of the latest block */
};

int mad_recv_caches_init(void);
void mad_recv_caches_exit(void);
struct mad_recv *mad_recv_alloc(const struct mad_port *port, gfp_t gfp);
unsigned int mad_recv_alloc_bulk(const struct mad_port *port, gfp_t gfp, struct mad_recv **buffers,
				 unsigned int count);
struct mad_recv *mad_recv_copy(const struct mad_port *port, const struct mad_recv *recv,
			       unsigned int length);
void mad_recv_set_length(const struct mad_port *port, struct mad_recv *recv, unsigned int length);
void mad_recv_gids(const struct mad_port *port, const struct mad_recv *recv, union ib_gid *sgid,
		   union ib_gid *dgid);
void mad_recv_pack(struct mad_packer *packer, struct mad_recv *first, struct mad_recv *packet);
void mad_recv_free(struct mad_recv *recv);
void mad_recv_free_list(struct list_head *packets);

/* A message's size for the limits, in MADs of 256 bytes. */
static inline unsigned int mad_recv_weight(const struct mad_recv *recv)
{
	return DIV_ROUND_UP((unsigned int)recv->mad_wc.mad_len, IB_MGMT_MAD_SIZE);
}

static inline struct mad_recv *mad_recv_of(struct ib_mad_recv_wc *mad_wc)
{
	return container_of(mad_wc, struct mad_recv, mad_wc);
}

/* From a link of a list like rmpp_list. Not for a packed copy. */
static inline struct mad_recv *mad_recv_of_packet(struct list_head *link)
{
	return container_of(link, struct mad_recv, mad_wc.recv_buf.list);
}

/* The whole MAD, for copies that go past the header. */
static inline void *mad_recv_mad(const struct mad_recv *recv)
{
	return recv->mad_wc.recv_buf.mad;
}

#endif
