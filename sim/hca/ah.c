// SPDX-License-Identifier: GPL-2.0-only
/* Address handles, each with the network header of its packets ready made. */

#include <net/ip.h>

#include "hca.h"

#define GRH_VERSION		6
#define GRH_NEXT_HEADER_IBA	0x1b

static void build_ipv4_header(struct madsim_ah *ah, const struct ib_global_route *route)
{
	union rdma_network_hdr header = {};
	struct iphdr *ip = &header.roce4grh;

	ip->version = 4;
	ip->ihl = sizeof(*ip) / 4;
	ip->tos = route->traffic_class;
	ip->ttl = route->hop_limit;
	ip->protocol = IPPROTO_UDP;
	memcpy(&ip->saddr, &route->sgid_attr->gid.raw[12], sizeof(ip->saddr));
	memcpy(&ip->daddr, &route->dgid.raw[12], sizeof(ip->daddr));
	ip_send_check(ip);
	ah->grh = header.ibgrh;
}

static void build_grh(struct madsim_ah *ah, const struct ib_global_route *route)
{
	ah->grh = (struct ib_grh) {
		.version_tclass_flow = cpu_to_be32(GRH_VERSION << 28 | route->traffic_class << 20 |
						   (route->flow_label & IB_GRH_FLOWLABEL_MASK)),
		.next_hdr = ah->network_type == RDMA_NETWORK_IPV6 ? IPPROTO_UDP :
								    GRH_NEXT_HEADER_IBA,
		.hop_limit = route->hop_limit,
		.sgid = route->sgid_attr->gid,
		.dgid = route->dgid,
	};
}

static int madsim_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			    struct ib_udata *udata)
{
	const struct ib_global_route *route = rdma_ah_read_grh(init->ah_attr);
	struct madsim_dev *dev = to_madsim_dev(ibah->device);
	struct madsim_ah *ah = to_madsim_ah(ibah);
	int ret = madsim_verb_error(dev, MADSIM_CREATE_AH);

	if (ret)
		return ret;

	ah->attr = *init->ah_attr;
	ah->attr.grh.sgid_attr = NULL;
	ah->dlid = rdma_ah_get_dlid(&ah->attr);
	ah->path_bits = rdma_ah_get_path_bits(&ah->attr);
	if (rdma_ah_get_ah_flags(&ah->attr) & IB_AH_GRH) {
		ah->network_type = rdma_gid_attr_network_type(route->sgid_attr);
		if (ah->network_type == RDMA_NETWORK_IPV4)
			build_ipv4_header(ah, route);
		else
			build_grh(ah, route);
	}
	ah->alive = true;
	madsim_count(dev, &dev->counts.ahs, 1);
	return 0;
}

static int madsim_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	struct madsim_dev *dev = to_madsim_dev(ibah->device);

	/* Without KASAN, this is the only trace that a later use can trip on. */
	WRITE_ONCE(to_madsim_ah(ibah)->alive, false);
	madsim_count(dev, &dev->counts.ahs, -1);
	return 0;
}

static noinline int queried_too_late(struct madsim_dev *dev)
{
	guard(irq_lock)(&dev->lock);
	return madsim_violation(dev, -EINVAL, "query of a destroyed AH (C50)");
}

static int madsim_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	struct madsim_dev *dev = to_madsim_dev(ibah->device);
	const struct madsim_ah *ah = to_madsim_ah(ibah);
	int ret;

	if (!READ_ONCE(ah->alive))
		return queried_too_late(dev);
	ret = madsim_verb_error(dev, MADSIM_QUERY_AH);
	if (ret)
		return ret;

	*attr = ah->attr;
	if (!dev->config.full_query_ah) {
		rdma_ah_set_port_num(attr, 0);
		rdma_ah_set_path_bits(attr, 0);
	}
	return 0;
}

const struct ib_device_ops madsim_ah_ops = {
	.create_ah = madsim_create_ah,
	.destroy_ah = madsim_destroy_ah,
	.query_ah = madsim_query_ah,

	INIT_RDMA_OBJ_SIZE(ib_ah, madsim_ah, ibah),
};
