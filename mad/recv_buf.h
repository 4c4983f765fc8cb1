/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MADCORE_MAD_RECV_BUF_H
#define MADCORE_MAD_RECV_BUF_H

#include <linux/slab.h>
#include <rdma/ib_mad.h>

#include "mad/fifo.h"

struct mad_packed;
struct mad_port;
struct mad_send;

/*
 * One received packet. It has one owner at a time: the receive queue, the
 * poller, a reassembly, an agent's queue, and last the client. Freeing it needs
 * no agent, port or device, since clients keep it beyond all three.
 *
 * A message is its first packet, with all its packets on @client.rmpp_list. Those
 * in its middle may be copies, which have only an ib_mad_recv_buf.
 */
struct mad_recv {
	struct ib_mad_recv_wc client;
	struct ib_wc wc;
	union {
		struct {			/* while the hardware has it */
			struct mad_link posted;
			u64 dma;
		};
		struct {
			struct mad_link lane_link;
			struct mad_send *holds;	/* completes only after this is delivered */
			u32 reply_qkey;		/* that its sender's QP has */
			bool answers;		/* this is the response to @holds */
			bool releases;		/* and all that still holds it */
			u8 egress_port;		/* for a reply: 0, or a switch's port */
			bool routed;		/* for a reply: no directed-route step is due */
		};
	};
	bool is_response;			/* for the receive path */
	bool unanswerable;			/* the driver failed on it */
	u16 reply_pkey_index;			/* as the driver would have it */
	bool large;

	/* The device writes from here on, so no cache line is shared with the above. */
	struct ib_grh grh __aligned(ARCH_DMA_MINALIGN);
	struct ib_mad_hdr hdr;
	u8 data[];
};

/* Where the copies of one message go. It starts as zeros, and owns nothing. */
struct mad_packer {
	struct mad_packed *next;
	unsigned int room;
	unsigned int block_size;	/* of the latest block */
};

int mad_recv_caches_init(void);
void mad_recv_caches_exit(void);
struct mad_recv *mad_recv_alloc(const struct mad_port *port, gfp_t gfp);
unsigned int mad_recv_alloc_many(const struct mad_port *port, gfp_t gfp, struct mad_recv **buffers,
				 unsigned int count);
struct mad_recv *mad_recv_copy(const struct mad_port *port, const struct mad_recv *recv,
			       unsigned int length);
void mad_recv_set_length(const struct mad_port *port, struct mad_recv *recv, unsigned int length);
void mad_recv_gids(const struct mad_port *port, const struct mad_recv *recv, union ib_gid *sgid,
		   union ib_gid *dgid);
void mad_recv_pack(struct mad_packer *packer, struct mad_recv *first, struct mad_recv *packet);
void mad_recv_free(struct mad_recv *recv);
void mad_recv_free_list(struct list_head *packets);

/* Makes a buffer from mad_recv_alloc_many() a message of one packet. */
static __always_inline void mad_recv_init(struct mad_recv *recv)
{
	struct list_head *packet = &recv->client.recv_buf.list, *message = &recv->client.rmpp_list;

	*packet = (struct list_head){ message, message };
	*message = (struct list_head){ packet, packet };
	recv->holds = NULL;
	recv->reply_qkey = IB_QP_SET_QKEY;
	recv->answers = false;
	recv->releases = false;
	recv->egress_port = 0;
	recv->routed = false;
}

/* What it counts for in a limit. */
static inline unsigned int mad_recv_weight(const struct mad_recv *recv)
{
	return DIV_ROUND_UP((unsigned int)recv->client.mad_len, IB_MGMT_MAD_SIZE);
}

static inline struct mad_recv *mad_recv_of(struct ib_mad_recv_wc *client)
{
	return container_of(client, struct mad_recv, client);
}

/* From a link of a list like rmpp_list. Not for a copy. */
static inline struct mad_recv *mad_recv_of_packet(struct list_head *link)
{
	return container_of(link, struct mad_recv, client.recv_buf.list);
}

/* The whole MAD, for copies that go past the header. */
static inline void *mad_recv_mad(const struct mad_recv *recv)
{
	return recv->client.recv_buf.mad;
}

#endif
