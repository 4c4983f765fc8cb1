// SPDX-License-Identifier: GPL-2.0-only
/* Addresses for the packets that a test makes up. */

#include "peer.h"

struct madsim_packet madsim_mad_packet(u32 port, u32 slid, const void *mad, u32 len)
{
	const struct ib_mad_hdr *hdr = mad;
	bool is_smp = hdr->mgmt_class == IB_MGMT_CLASS_SUBN_LID_ROUTED ||
		      hdr->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;

	return (struct madsim_packet) {
		.port = port,
		.slid = slid,
		.dlid = port * MADSIM_PEER_LID_STEP + MADSIM_PEER_BASE_LID,
		.src_qpn = is_smp ? 0 : 1,
		.dest_qpn = is_smp ? 0 : 1,
		.qkey = is_smp ? 0 : IB_QP1_QKEY,
		.pkey = IB_DEFAULT_PKEY_FULL,
		.len = len,
		.data = mad,
	};
}
EXPORT_SYMBOL_GPL(madsim_mad_packet);

struct madsim_packet madsim_reply_packet(const struct madsim_packet *request, const void *data,
					 u32 len)
{
	union rdma_network_hdr header = { .ibgrh = request->grh };
	struct madsim_packet reply = *request;

	/* A swap leaves the IPv4 checksum as it is. */
	if (request->network_type == RDMA_NETWORK_IPV4)
		swap(header.roce4grh.saddr, header.roce4grh.daddr);
	else
		swap(header.ibgrh.sgid, header.ibgrh.dgid);
	reply.grh = header.ibgrh;
	swap(reply.slid, reply.dlid);
	swap(reply.src_qpn, reply.dest_qpn);
	reply.data = data;
	reply.len = len;
	return reply;
}
EXPORT_SYMBOL_GPL(madsim_reply_packet);
