// SPDX-License-Identifier: GPL-2.0-only
#include <linux/rculist.h>

#include "mad/agent.h"
#include "mad/recv_buf.h"
#include "mad/tap.h"
#include "mad/wire.h"

DEFINE_STATIC_KEY_FALSE(mad_taps_attached);

static LIST_HEAD(taps);
static DEFINE_MUTEX(taps_mutex);	/* for changes; RCU for the walk */

void mad_tap_attach(struct mad_tap *tap)
{
	mutex_lock(&taps_mutex);
	list_add_tail_rcu(&tap->link, &taps);
	mutex_unlock(&taps_mutex);
	static_branch_inc(&mad_taps_attached);
}

void mad_tap_detach(struct mad_tap *tap)
{
	static_branch_dec(&mad_taps_attached);
	mutex_lock(&taps_mutex);
	list_del_rcu(&tap->link);
	mutex_unlock(&taps_mutex);
	synchronize_rcu();
}

static void show(struct mad_sighting *sighting, struct mad_agent *agent)
{
	struct mad_tap *tap;

	sighting->agent = agent ? mad_agent_public(agent)->hi_tid : 0;
	rcu_read_lock();
	list_for_each_entry_rcu(tap, &taps, link)
		tap->see(tap, sighting);
	rcu_read_unlock();
}

static void describe_ah(struct mad_sighting *sighting, struct ib_ah *ah)
{
	struct rdma_ah_attr attr = {};

	if (!ah || rdma_query_ah(ah, &attr))
		return;
	sighting->lid = rdma_ah_get_dlid(&attr);
	sighting->sl = rdma_ah_get_sl(&attr);
	sighting->path_bits = rdma_ah_get_path_bits(&attr);
	sighting->has_grh = rdma_ah_get_ah_flags(&attr) & IB_AH_GRH;
	if (!sighting->has_grh)
		return;

	sighting->grh.version_tclass_flow =
		cpu_to_be32(MAD_GRH_VERSION | attr.grh.traffic_class << MAD_GRH_TCLASS_SHIFT |
			    (attr.grh.flow_label & IB_GRH_FLOWLABEL_MASK));
	sighting->grh.hop_limit = attr.grh.hop_limit;
	sighting->grh.dgid = attr.grh.dgid;
	if (ah->sgid_attr)
		sighting->grh.sgid = ah->sgid_attr->gid;
}

void mad_tap_sent(const struct mad_send *send, const struct ib_mad_hdr *hdr, const void *rest)
{
	struct mad_agent *agent = mad_send_agent(send);
	u32 qkey = mad_send_qkey(send);
	struct mad_sighting sighting = {
		.kind = MAD_SEEN_SENT,
		.qp = agent->qp,
		.hdr = hdr,
		.rest = rest,
		.rest_length = send->length - IB_MGMT_MAD_HDR,
		.qpn = mad_send_qpn(send),
		.qkey = qkey & IB_QP_SET_QKEY ? mad_qp_qkey(agent->qp) : qkey,
		.pkey_index = mad_send_pkey_index(send),
	};

	describe_ah(&sighting, mad_send_ah(send));
	show(&sighting, agent);
}

static void describe_recv(struct mad_sighting *sighting, const struct mad_recv *recv)
{
	const struct ib_wc *wc = &recv->wc;

	sighting->rest = mad_recv_mad(recv) + IB_MGMT_MAD_HDR;
	/* An RMPP message has the length of all its segments. */
	sighting->rest_length = clamp_t(int, recv->client.mad_len, IB_MGMT_MAD_HDR,
					recv->client.mad_seg_size) - IB_MGMT_MAD_HDR;
	sighting->lid = wc->slid;
	sighting->qpn = wc->src_qp;
	sighting->qkey = mad_qp_qkey(sighting->qp);
	sighting->pkey_index = wc->pkey_index;
	sighting->sl = wc->sl;
	sighting->path_bits = wc->dlid_path_bits;
	sighting->has_grh = wc->wc_flags & IB_WC_GRH;
	if (!sighting->has_grh)
		return;
	sighting->grh = recv->grh;
	mad_recv_gids(sighting->qp->port, recv, &sighting->grh.sgid, &sighting->grh.dgid);
}

void mad_tap_received(struct mad_qp *qp, struct mad_agent *agent, const struct mad_recv *recv)
{
	struct mad_sighting sighting = { .kind = MAD_SEEN_RECEIVED, .qp = qp, .hdr = &recv->hdr };

	describe_recv(&sighting, recv);
	show(&sighting, agent);
}

void mad_tap_dropped(struct mad_qp *qp, struct mad_agent *agent, const struct ib_mad_hdr *hdr,
		     const struct mad_recv *recv, enum mad_drop reason)
{
	struct mad_sighting sighting = {
		.kind = MAD_SEEN_DROPPED, .reason = reason, .qp = qp, .hdr = hdr,
	};

	if (recv)
		describe_recv(&sighting, recv);
	show(&sighting, agent);
}
