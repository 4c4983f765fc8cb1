// SPDX-License-Identifier: GPL-2.0-only
#include "route.h"

static struct ib_ah *create_ah(struct ib_mad_agent *mad, const struct ib_user_mad_hdr *hdr)
{
	struct rdma_ah_attr attr = {
		.type = rdma_ah_find_type(mad->device, mad->port_num),
		.port_num = mad->port_num,
		.sl = hdr->sl,
	};
	union ib_gid gid;

	if (hdr->grh_present) {
		memcpy(gid.raw, hdr->gid, sizeof(gid));
		rdma_ah_set_grh(&attr, &gid, be32_to_cpu(hdr->flow_label), hdr->gid_index,
				hdr->hop_limit, hdr->traffic_class);
	}
	rdma_ah_set_path_bits(&attr, hdr->path_bits);
	rdma_ah_set_dlid(&attr, be16_to_cpu(hdr->lid));
	/* Unlike rdma_create_ah(), this finds the MAC address on RoCE. */
	return rdma_create_user_ah(mad->qp->pd, &attr, NULL);
}

static void destroy_ah(struct ib_ah *ah)
{
	if (ah)
		rdma_destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE);
}

static struct ib_ah *reuse(struct umad_route *route, u32 key)
{
	struct ib_ah *ah = NULL;

	spin_lock(&route->lock);
	if (route->ah && route->key == key) {
		atomic_inc(&route->users);
		ah = route->ah;
	}
	spin_unlock(&route->lock);
	return ah;
}

static void keep_if_idle(struct umad_route *route, u32 key, struct ib_ah *ah)
{
	struct ib_ah *old = NULL;

	spin_lock(&route->lock);
	if (!atomic_read_acquire(&route->users)) {
		old = route->ah;
		WRITE_ONCE(route->ah, ah);
		route->key = key;
		atomic_set(&route->users, 1);
	}
	spin_unlock(&route->lock);
	destroy_ah(old);
}

/* An AH with a GRH is never kept: it would pin a GID, and on RoCE a MAC address. */
struct ib_ah *umad_route_get(struct umad_route *route, struct ib_mad_agent *mad,
			     const struct ib_user_mad_hdr *hdr)
{
	u32 key = (u32)be16_to_cpu(hdr->lid) << 16 | hdr->sl << 8 | hdr->path_bits;
	struct ib_ah *ah = hdr->grh_present ? NULL : reuse(route, key);

	if (ah)
		return ah;
	ah = create_ah(mad, hdr);
	if (!IS_ERR(ah) && !hdr->grh_present)
		keep_if_idle(route, key, ah);
	return ah;
}

void umad_route_put(struct umad_route *route, struct ib_ah *ah)
{
	if (ah == READ_ONCE(route->ah))
		atomic_dec_return_release(&route->users);
	else
		destroy_ah(ah);
}

/* The agent has been unregistered, and its device is still there. */
void umad_route_forget(struct umad_route *route)
{
	destroy_ah(route->ah);
	route->ah = NULL;
}
