// SPDX-License-Identifier: GPL-2.0-only
#include <linux/rculist.h>

#include "mad/agent.h"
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

static void mad_tap_show(struct mad_tap_packet *packet, struct mad_agent *agent)
{
	struct mad_tap *tap;

	packet->agent = agent ? mad_agent_public(agent)->hi_tid : 0;
	packet->pid = agent ? agent->owner.pid : NULL;
	rcu_read_lock();
	list_for_each_entry_rcu(tap, &taps, link)
		tap->func(tap, packet);
	rcu_read_unlock();
}

static void mad_tap_describe_ah(struct mad_tap_packet *packet, struct ib_ah *ah)
{
	struct rdma_ah_attr attr = {};

	if (!ah || rdma_query_ah(ah, &attr))
		return;
	mad_address_from_ah_attr(&packet->remote, &attr);
	if (!packet->remote.has_grh)
		return;

	packet->grh.version_tclass_flow =
		cpu_to_be32(MAD_GRH_VERSION | attr.grh.traffic_class << MAD_GRH_TCLASS_SHIFT |
			    (attr.grh.flow_label & IB_GRH_FLOWLABEL_MASK));
	packet->grh.hop_limit = attr.grh.hop_limit;
	packet->grh.dgid = attr.grh.dgid;
	if (ah->sgid_attr)
		packet->grh.sgid = ah->sgid_attr->gid;
}

static void mad_tap_show_send(struct mad_tap_packet *packet, const struct mad_send *send)
{
	u32 qkey = mad_send_qkey(send);

	packet->qp = mad_send_qp(send);
	packet->remote.qpn = mad_send_qpn(send);
	packet->remote.qkey = qkey & IB_QP_SET_QKEY ? mad_qp_qkey(packet->qp) : qkey;
	packet->remote.pkey_index = mad_send_pkey_index(send);
	mad_tap_describe_ah(packet, mad_send_ah(send));
	mad_tap_show(packet, mad_send_agent(send));
}

void mad_tap_sent(const struct mad_send *send, const struct ib_mad_hdr *hdr, const void *rest)
{
	struct mad_tap_packet packet = {
		.kind = MAD_TAP_SENT,
		.hdr = hdr,
		.rest = rest,
		.rest_length = send->length - IB_MGMT_MAD_HDR,
	};

	mad_tap_show_send(&packet, send);
}

void mad_tap_failed(const struct mad_send *send, const struct ib_mad_hdr *hdr, const char *outcome)
{
	struct mad_tap_packet packet = { .kind = MAD_TAP_FAILED, .reason = outcome, .hdr = hdr };

	mad_tap_show_send(&packet, send);
}

static void mad_tap_describe_recv(struct mad_tap_packet *packet, const struct mad_recv *recv)
{
	const struct ib_wc *wc = &recv->wc;

	packet->rest = mad_recv_mad(recv) + IB_MGMT_MAD_HDR;
	/* An RMPP message has the length of all its segments. */
	packet->rest_length = clamp_t(int, recv->mad_wc.mad_len, IB_MGMT_MAD_HDR,
				      recv->mad_wc.mad_seg_size) - IB_MGMT_MAD_HDR;
	packet->remote.lid = wc->slid;
	packet->remote.qpn = wc->src_qp;
	packet->remote.qkey = mad_qp_qkey(packet->qp);
	packet->remote.pkey_index = wc->pkey_index;
	packet->remote.sl = wc->sl;
	packet->remote.path_bits = wc->dlid_path_bits;
	packet->remote.has_grh = !!(wc->wc_flags & IB_WC_GRH);
	if (!packet->remote.has_grh)
		return;
	packet->grh = recv->grh;
	mad_recv_gids(packet->qp->port, recv, &packet->grh.sgid, &packet->grh.dgid);
}

void mad_tap_received(struct mad_qp *qp, struct mad_agent *agent, const struct mad_recv *recv)
{
	struct mad_tap_packet packet = { .kind = MAD_TAP_RECEIVED, .qp = qp, .hdr = &recv->hdr };

	mad_tap_describe_recv(&packet, recv);
	mad_tap_show(&packet, agent);
}

void mad_tap_dropped(struct mad_qp *qp, struct mad_agent *agent, const struct ib_mad_hdr *hdr,
		     const struct mad_recv *recv, const char *reason)
{
	struct mad_tap_packet packet = {
		.kind = MAD_TAP_DROPPED, .reason = reason, .qp = qp, .hdr = hdr,
	};

	if (recv)
		mad_tap_describe_recv(&packet, recv);
	mad_tap_show(&packet, agent);
}
