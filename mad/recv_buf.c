// SPDX-License-Identifier: GPL-2.0-only
#include "mad/port.h"
#include "mad/recv_buf.h"

#define MAD_OFFSET	offsetof(struct mad_recv, hdr)

static_assert(offsetofend(struct mad_recv, grh) == MAD_OFFSET);

static struct kmem_cache *caches[2];	/* by ->large */

/* The result is a message of one packet. Its MAD is not initialised. */
struct mad_recv *mad_recv_alloc(const struct mad_port *port, gfp_t gfp)
{
	struct mad_recv *recv = kmem_cache_alloc(caches[port->opa], gfp);

	if (!recv)
		return NULL;

	recv->large = port->opa;
	recv->reply_qkey = IB_QP_SET_QKEY;
	recv->holds = NULL;
	recv->answers = false;
	recv->client.wc = &recv->wc;
	recv->client.recv_buf.grh = &recv->grh;
	recv->client.recv_buf.mad = (void *)recv + MAD_OFFSET;
	INIT_LIST_HEAD(&recv->client.rmpp_list);
	list_add(&recv->client.recv_buf.list, &recv->client.rmpp_list);
	/* Clients read this even if the packet has no GRH. */
	memset(&recv->grh, 0, sizeof(recv->grh));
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
		memcpy_and_pad(mad_recv_mad(copy), port->mad_size, mad_recv_mad(recv), length, 0);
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

/* Frees the packets on a list that is not inside one of them. */
void mad_recv_free_list(struct list_head *packets)
{
	struct list_head *link, *next;
	struct mad_recv *recv;

	list_for_each_safe(link, next, packets) {
		recv = mad_recv_of_packet(link);
		kmem_cache_free(caches[recv->large], recv);
	}
}

/* Frees a whole message. */
void mad_recv_free(struct mad_recv *recv)
{
	LIST_HEAD(packets);

	list_splice(&recv->client.rmpp_list, &packets);
	mad_recv_free_list(&packets);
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
