/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MADCORE_MAD_RECV_BUF_H
#define MADCORE_MAD_RECV_BUF_H

#include <linux/slab.h>
#include <rdma/ib_mad.h>

struct mad_port;
struct mad_send;

/*
 * One received packet. It has one owner at a time: the receive queue, the
 * poller, a reassembly, an agent's queue, and last the client. Freeing it needs
 * no agent, port or device, since clients keep it beyond all three.
 *
 * A message is its first packet, with all its packets on @client.rmpp_list.
 */
struct mad_recv {
	struct ib_mad_recv_wc client;
	struct ib_wc wc;
	struct list_head link;		/* in the receive queue or an agent's queue */
	union {
		struct {		/* in the receive queue */
			struct ib_cqe cqe;
			u64 dma;
		};
		struct {		/* in an agent's queue */
			struct mad_send *holds;	/* completes only after this is delivered */
			bool answers;		/* this is the response to @holds */
			u8 egress_port;		/* for a reply: 0, or a switch's port */
			bool routed;		/* for a reply: no directed-route step is due */
		};
	};
	u32 reply_qkey;			/* that its sender's QP has */
	bool large;

	/* The device writes from here on, so no cache line is shared with the above. */
	struct ib_grh grh __aligned(ARCH_DMA_MINALIGN);
	struct ib_mad_hdr hdr;
	u8 data[];
};

int mad_recv_caches_init(void);
void mad_recv_caches_exit(void);
struct mad_recv *mad_recv_alloc(const struct mad_port *port, gfp_t gfp);
struct mad_recv *mad_recv_copy(const struct mad_port *port, const struct mad_recv *recv,
			       unsigned int length);
void mad_recv_set_length(const struct mad_port *port, struct mad_recv *recv, unsigned int length);
void mad_recv_free(struct mad_recv *recv);
void mad_recv_free_list(struct list_head *packets);

static inline struct mad_recv *mad_recv_of(struct ib_mad_recv_wc *client)
{
	return container_of(client, struct mad_recv, client);
}

/* From a link of a list like rmpp_list. */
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
