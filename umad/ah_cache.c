// SPDX-License-Identifier: GPL-2.0-only
#include "ah_cache.h"

static struct ib_ah *umad_create_ah(struct ib_mad_agent *mad, const struct ib_user_mad_hdr *hdr)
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

static void umad_destroy_ah(struct ib_ah *ah)
{
	if (ah)
		rdma_destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE);
}

static struct ib_ah *umad_ah_cache_find(struct umad_ah_cache *cache, u32 key)
{
	struct ib_ah *ah = NULL;

	spin_lock(&cache->lock);
	if (cache->ah && cache->key == key) {
		atomic_inc(&cache->users);
		ah = cache->ah;
	}
	spin_unlock(&cache->lock);
	return ah;
}

static void umad_ah_cache_replace(struct umad_ah_cache *cache, u32 key, struct ib_ah *ah)
{
	struct ib_ah *old = NULL;

	spin_lock(&cache->lock);
	if (!atomic_read_acquire(&cache->users)) {
		old = cache->ah;
		WRITE_ONCE(cache->ah, ah);
		cache->key = key;
		atomic_set(&cache->users, 1);
	}
	spin_unlock(&cache->lock);
	umad_destroy_ah(old);
}

/* An AH with a GRH is never kept: it would pin a GID, and on RoCE a MAC address. */
struct ib_ah *umad_ah_get(struct umad_ah_cache *cache, struct ib_mad_agent *mad,
			  const struct ib_user_mad_hdr *hdr)
{
	u32 key = (u32)be16_to_cpu(hdr->lid) << 16 | hdr->sl << 8 | hdr->path_bits;
	struct ib_ah *ah = hdr->grh_present ? NULL : umad_ah_cache_find(cache, key);

	if (ah)
		return ah;
	ah = umad_create_ah(mad, hdr);
	if (!IS_ERR(ah) && !hdr->grh_present)
		umad_ah_cache_replace(cache, key, ah);
	return ah;
}

void umad_ah_put(struct umad_ah_cache *cache, struct ib_ah *ah)
{
	if (ah == READ_ONCE(cache->ah))
		atomic_dec_return_release(&cache->users);
	else
		umad_destroy_ah(ah);
}

/* The agent has been unregistered, and its device is still there. */
void umad_ah_cache_clear(struct umad_ah_cache *cache)
{
	umad_destroy_ah(cache->ah);
	cache->ah = NULL;
}
