// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sizes.h>

#include "port/port.h"
#include "port/recv_buf.h"

#define MAD_OFFSET	offsetof(struct mad_recv, hdr)
/* Blocks double in size, so that a short message wastes little. */
#define FIRST_BLOCK	512
#define LARGEST_BLOCK	SZ_16K

static_assert(offsetofend(struct mad_recv, grh) == MAD_OFFSET);

/* The copy of a packet. Those of a block are on one list, in the order of their addresses. */
struct mad_packed {
	struct ib_mad_recv_buf buf;
	struct ib_mad mad;
	bool starts_block;
};

static struct kmem_cache *caches[2] __read_mostly;	/* by ->large */

/* Makes a zeroed buffer a message of one packet. */
static void mad_recv_init(const struct mad_port *port, struct mad_recv *recv)
{
	struct ib_mad_recv_wc *mad_wc = &recv->mad_wc;

	mad_wc->wc = &recv->wc;
	mad_wc->recv_buf.grh = &recv->grh;
	mad_wc->recv_buf.mad = (void *)recv + MAD_OFFSET;
	mad_wc->recv_buf.list = (struct list_head){ &mad_wc->rmpp_list, &mad_wc->rmpp_list };
	mad_wc->rmpp_list = (struct list_head){ &mad_wc->recv_buf.list, &mad_wc->recv_buf.list };
	mad_wc->mad_len = IB_MGMT_MAD_SIZE;
	mad_wc->mad_seg_size = IB_MGMT_MAD_SIZE;
	recv->reply_qkey = IB_QP_SET_QKEY;
	recv->large = port->opa;
}

/* The result is a message of one zeroed packet. */
struct mad_recv *mad_recv_alloc(const struct mad_port *port, gfp_t gfp)
{
	struct mad_recv *recv = kmem_cache_zalloc(caches[port->opa], gfp);

	if (recv)
		mad_recv_init(port, recv);
	return recv;
}

/* As mad_recv_alloc(), in process context. Returns how many buffers it got. */
unsigned int mad_recv_alloc_bulk(const struct mad_port *port, gfp_t gfp, struct mad_recv **buffers,
				 unsigned int count)
{
	unsigned int i;

	/* It gives all or none, and some kernels return a count and some a bool. */
	if (!kmem_cache_alloc_bulk(caches[port->opa], gfp | __GFP_ZERO, count, (void **)buffers))
		return 0;
	for (i = 0; i < count; i++)
		mad_recv_init(port, buffers[i]);
	return count;
}

/* Copies the completion and the first @length bytes of the MAD. Never sleeps. */
struct mad_recv *mad_recv_copy(const struct mad_port *port, const struct mad_recv *recv,
			       unsigned int length)
{
	struct mad_recv *copy = mad_recv_alloc(port, GFP_ATOMIC | __GFP_NOWARN);

	if (!copy)
		return NULL;
	copy->wc = recv->wc;
	copy->grh = recv->grh;
	copy->reply_qkey = recv->reply_qkey;
	/* A copy of known size is much shorter. */
	if (length == sizeof(struct ib_mad))
		*copy->mad_wc.recv_buf.mad = *recv->mad_wc.recv_buf.mad;
	else
		memcpy(mad_recv_mad(copy), mad_recv_mad(recv), length);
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
	recv->mad_wc.mad_len = length;
	recv->mad_wc.mad_seg_size = size;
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

static bool mad_packer_add_block(struct mad_packer *packer)
{
	unsigned int size = clamp_t(u32, 2 * packer->block_size, FIRST_BLOCK, LARGEST_BLOCK);

	packer->next = kmalloc(size, GFP_NOWAIT | __GFP_NOWARN);
	/* After a failure, small ones may still be had. */
	packer->block_size = packer->next ? size : 0;
	packer->room = packer->block_size / sizeof(*packer->next);
	return packer->room;
}

/*
 * Replaces @packet, in the middle of the message of @first, with a copy that takes less
 * memory. Without memory, or if it is an OPA MAD, @packet just stays. Never sleeps.
 */
void mad_recv_pack(struct mad_packer *packer, struct mad_recv *first, struct mad_recv *packet)
{
	bool starts_block = !packer->room;
	struct mad_packed *copy;

	if (unlikely(packet->mad_wc.mad_seg_size != IB_MGMT_MAD_SIZE) ||
	    (unlikely(starts_block) && !mad_packer_add_block(packer)))
		return;
	copy = packer->next++;
	packer->room--;

	copy->starts_block = starts_block;
	copy->buf.grh = &first->grh;
	copy->buf.mad = &copy->mad;
	copy->mad = *packet->mad_wc.recv_buf.mad;
	list_replace(&packet->mad_wc.recv_buf.list, &copy->buf.list);
	kmem_cache_free(caches[packet->large], packet);
}

/* In a struct mad_recv the MAD follows its GRH, while a copy points to the first packet's. */
static bool mad_recv_buf_is_packed(const struct ib_mad_recv_buf *buf)
{
	return (void *)(buf->grh + 1) != buf->mad;
}

static void mad_recv_free_packet(struct ib_mad_recv_buf *buf)
{
	struct mad_packed *copy;
	struct mad_recv *recv;

	if (mad_recv_buf_is_packed(buf)) {
		copy = container_of(buf, struct mad_packed, buf);
		if (copy->starts_block)
			kfree(copy);
	} else {
		recv = container_of(buf, struct mad_recv, mad_wc.recv_buf);
		kmem_cache_free(caches[recv->large], recv);
	}
}

/* From the back, so that a block goes after its copies, and the list's head last of all. */
noinline void mad_recv_free_list(struct list_head *packets)
{
	struct list_head *link, *prev;

	for (link = packets->prev; link != packets; link = prev) {
		prev = link->prev;
		mad_recv_free_packet(list_entry(link, struct ib_mad_recv_buf, list));
	}
}

/* Frees a whole message. */
void mad_recv_free(struct mad_recv *recv)
{
	if (list_is_singular(&recv->mad_wc.rmpp_list))
		kmem_cache_free(caches[recv->large], recv);
	else
		mad_recv_free_list(&recv->mad_wc.rmpp_list);
}

/* The MAD, and nothing else of the buffer, may be copied to user space. */
static struct kmem_cache *mad_recv_create_cache(const char *name, unsigned int mad_size)
{
	return kmem_cache_create_usercopy(name, MAD_OFFSET + mad_size, __alignof__(struct mad_recv),
					  0, MAD_OFFSET, mad_size, NULL);
}

int mad_recv_caches_init(void)
{
	caches[false] = mad_recv_create_cache("ib_mad_recv", IB_MGMT_MAD_SIZE);
	caches[true] = mad_recv_create_cache("opa_mad_recv", OPA_MGMT_MAD_SIZE);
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
