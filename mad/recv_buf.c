// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sizes.h>

#include "mad/port.h"
#include "mad/recv_buf.h"

#define MAD_OFFSET	offsetof(struct mad_recv, hdr)
/* Blocks double in size, so that a short message wastes little. */
#define FIRST_BLOCK	512
#define LARGEST_BLOCK	SZ_16K

static_assert(offsetofend(struct mad_recv, grh) == MAD_OFFSET);

/* The copy of a packet. Those of a block are on one list, in the order of their addresses. */
struct mad_packed {
	struct ib_mad_recv_buf client;
	struct ib_mad mad;
	bool starts_block;
};

static_assert(offsetof(struct mad_packed, mad) !=
	      MAD_OFFSET - offsetof(struct mad_recv, client.recv_buf));

static struct kmem_cache *caches[2] __read_mostly;	/* by ->large */

static void link_parts(const struct mad_port *port, struct mad_recv *recv)
{
	recv->client.wc = &recv->wc;
	recv->client.recv_buf.grh = &recv->grh;
	recv->client.recv_buf.mad = (void *)recv + MAD_OFFSET;
	recv->client.mad_seg_size = IB_MGMT_MAD_SIZE;
	recv->large = port->opa;
}

/*
 * Returns how many zeroed buffers it got; for process context. Each needs
 * mad_recv_init() before it is used or freed.
 */
unsigned int mad_recv_alloc_many(const struct mad_port *port, gfp_t gfp, struct mad_recv **buffers,
				 unsigned int count)
{
	unsigned int i;

	count = kmem_cache_alloc_bulk(caches[port->opa], gfp | __GFP_ZERO, count, (void **)buffers);
	for (i = 0; i < count; i++)
		link_parts(port, buffers[i]);
	return count;
}

/* The result is a message of one zeroed packet. */
struct mad_recv *mad_recv_alloc(const struct mad_port *port, gfp_t gfp)
{
	struct mad_recv *recv = kmem_cache_zalloc(caches[port->opa], gfp);

	if (recv) {
		link_parts(port, recv);
		mad_recv_init(recv);
	}
	return recv;
}

/* Copies the completion and the first @length bytes of the MAD. Never sleeps. */
struct mad_recv *mad_recv_copy(const struct mad_port *port, const struct mad_recv *recv,
			       unsigned int length)
{
	struct mad_recv *copy = mad_recv_alloc(port, GFP_ATOMIC | __GFP_NOWARN);

	if (copy) {
		copy->wc = recv->wc;
		copy->grh = recv->grh;
		copy->reply_qkey = recv->reply_qkey;
		memcpy(mad_recv_mad(copy), mad_recv_mad(recv), length);
	}
	return copy;
}

/* Only OPA MADs vary in length. What they leave of the buffer reads as zeros. */
void mad_recv_set_length(const struct mad_port *port, struct mad_recv *recv, unsigned int length)
{
	unsigned int size = mad_port_mad_size(port, recv->hdr.base_version);

	if (size == OPA_MGMT_MAD_SIZE) {
		length = clamp_t(unsigned int, length, IB_MGMT_MAD_HDR, size);
		memset(mad_recv_mad(recv) + length, 0, size - length);
	} else {
		length = size;
	}
	recv->client.mad_len = length;
	recv->client.mad_seg_size = size;
}

/* Over RoCE v2, the area of the GRH may end in an IPv4 header instead. */
void mad_recv_gids(const struct mad_port *port, const struct mad_recv *recv, union ib_gid *sgid,
		   union ib_gid *dgid)
{
	const union rdma_network_hdr *hdr = (const void *)&recv->grh;
	bool ipv4;

	if (!rdma_cap_eth_ah(port->device, port->num))
		ipv4 = false;
	else if (recv->wc.wc_flags & IB_WC_WITH_NETWORK_HDR_TYPE)
		ipv4 = recv->wc.network_hdr_type == RDMA_NETWORK_IPV4;
	else
		ipv4 = ib_get_rdma_header_version(hdr) == 4;
	ib_get_gids_from_rdma_hdr(hdr, ipv4 ? RDMA_NETWORK_IPV4 : RDMA_NETWORK_IB, sgid, dgid);
}

static noinline bool add_block(struct mad_packer *packer)
{
	unsigned int size = clamp_t(u32, 2 * packer->block_size, FIRST_BLOCK, LARGEST_BLOCK);

	packer->next = kmalloc(size, GFP_NOWAIT | __GFP_NOWARN);
	/* After a failure, small ones may still be had. */
	packer->block_size = packer->next ? size : 0;
	packer->room = packer->block_size / sizeof(*packer->next);
	return packer->room;
}

/*
 * Puts a copy in the place that @packet has in the message of @first, and frees it for
 * the next to arrive. Without memory, or if it is an OPA MAD, it just stays. Never sleeps.
 */
void mad_recv_pack(struct mad_packer *packer, struct mad_recv *first, struct mad_recv *packet)
{
	bool starts_block = !packer->room;
	struct mad_packed *copy;

	if (unlikely(packet->client.mad_seg_size != IB_MGMT_MAD_SIZE) ||
	    (unlikely(starts_block) && !add_block(packer)))
		return;
	copy = packer->next++;
	packer->room--;

	copy->starts_block = starts_block;
	copy->client.grh = &first->grh;
	copy->client.mad = &copy->mad;
	copy->mad = *packet->client.recv_buf.mad;
	list_replace(&packet->client.recv_buf.list, &copy->client.list);
	kmem_cache_free(caches[packet->large], packet);
}

/* From the back, so that a block goes after all that is in it. @head is only compared. */
static noinline void free_packets(struct list_head *link, const struct list_head *head)
{
	struct mad_packed *copy;
	struct mad_recv *recv;

	while (link != head) {
		copy = list_entry(link, struct mad_packed, client.list);
		recv = mad_recv_of_packet(link);
		link = link->prev;
		if (copy->client.mad != &copy->mad)
			kmem_cache_free(caches[recv->large], recv);
		else if (copy->starts_block)
			kfree(copy);
	}
}

void mad_recv_free_list(struct list_head *packets)
{
	free_packets(packets->prev, packets);
}

/* Frees a whole message. */
void mad_recv_free(struct mad_recv *recv)
{
	struct list_head *message = &recv->client.rmpp_list;

	if (likely(message->next == message->prev))
		kmem_cache_free(caches[recv->large], recv);
	else
		free_packets(message->prev, message);
}

/* ib_umad copies the MAD, and only that, to user space. */
static struct kmem_cache *create_cache(const char *name, unsigned int mad_size)
{
	return kmem_cache_create_usercopy(name, MAD_OFFSET + mad_size, __alignof__(struct mad_recv),
					  0, MAD_OFFSET, mad_size, NULL);
}

int mad_recv_caches_init(void)
{
	caches[false] = create_cache("ib_mad_recv", IB_MGMT_MAD_SIZE);
	caches[true] = create_cache("opa_mad_recv", OPA_MGMT_MAD_SIZE);
	if (caches[false] && caches[true])
		return 0;
	mad_recv_caches_exit();
	return -ENOMEM;
}

void mad_recv_caches_exit(void)
{
	kmem_cache_destroy(caches[false]);
	kmem_cache_destroy(caches[true]);
}
