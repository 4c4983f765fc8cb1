// SPDX-License-Identifier: GPL-2.0-only
#include "mad/counters.h"
#include "mad/reply.h"
#include "rmpp/packet.h"

static bool status_fits_type(const struct ib_rmpp_hdr *rmpp)
{
	switch (rmpp->rmpp_type) {
	case IB_MGMT_RMPP_TYPE_STOP:
		return rmpp->rmpp_status == IB_MGMT_RMPP_STATUS_RESX;
	case IB_MGMT_RMPP_TYPE_ABORT:
		return rmpp->rmpp_status >= IB_MGMT_RMPP_STATUS_ABORT_MIN &&
		       rmpp->rmpp_status <= IB_MGMT_RMPP_STATUS_ABORT_MAX;
	default:
		return rmpp->rmpp_status == IB_MGMT_RMPP_STATUS_SUCCESS;
	}
}

/* The ABORT status for what is wrong with this header in itself, or 0. */
u8 rmpp_fault(const struct ib_rmpp_hdr *rmpp)
{
	bool first = rmpp->rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_FIRST;
	u32 segment = be32_to_cpu(rmpp->seg_num);
	u8 type = rmpp->rmpp_type;

	if (rmpp->rmpp_version != IB_MGMT_RMPP_VERSION)
		return IB_MGMT_RMPP_STATUS_UNV;
	if (type < IB_MGMT_RMPP_TYPE_DATA || type > IB_MGMT_RMPP_TYPE_ABORT)
		return IB_MGMT_RMPP_STATUS_BADT;
	if (!status_fits_type(rmpp))
		return IB_MGMT_RMPP_STATUS_BAD_STATUS;
	if (type == IB_MGMT_RMPP_TYPE_DATA && (first ? segment != 1 : segment == 1))
		return IB_MGMT_RMPP_STATUS_BAD_SEG;
	if (type == IB_MGMT_RMPP_TYPE_ACK && be32_to_cpu(rmpp->paylen_newwin) < segment)
		return IB_MGMT_RMPP_STATUS_W2S;
	return 0;
}

/* A control packet has the headers of the one that it answers, in the other direction. */
static void send_control(struct mad_qp *qp, const struct mad_recv *packet,
			 struct ib_rmpp_hdr rmpp, enum mad_reply_kind kind)
{
	struct mad_recv *reply;

	reply = mad_recv_copy(qp->port, packet, mad_data_offset(packet->hdr.mgmt_class));
	if (!reply) {
		mad_count_drop_of(qp, NULL, packet, MAD_DROP_NO_MEMORY);
		return;
	}
	reply->hdr.method ^= IB_MGMT_METHOD_RESP;

	rmpp.rmpp_version = IB_MGMT_RMPP_VERSION;
	rmpp.rmpp_rtime_flags = IB_MGMT_RMPP_FLAG_ACTIVE;
	*mad_rmpp_hdr(&reply->hdr) = rmpp;
	mad_reply(qp, reply, IB_MGMT_MAD_SIZE, kind);
}

void rmpp_send_ack(struct mad_qp *qp, const struct mad_recv *packet, u32 segment, u32 window)
{
	struct ib_rmpp_hdr rmpp = {
		.rmpp_type = IB_MGMT_RMPP_TYPE_ACK,
		.seg_num = cpu_to_be32(segment),
		.paylen_newwin = cpu_to_be32(window),
	};

	send_control(qp, packet, rmpp, MAD_REPLY_NEEDED);
}

/* A lack of resources is the one status that travels in a STOP. */
void rmpp_send_abort(struct mad_qp *qp, const struct mad_recv *packet, u8 status)
{
	struct ib_rmpp_hdr rmpp = {
		.rmpp_type = status == IB_MGMT_RMPP_STATUS_RESX ? IB_MGMT_RMPP_TYPE_STOP :
								  IB_MGMT_RMPP_TYPE_ABORT,
		.rmpp_status = status,
	};

	send_control(qp, packet, rmpp, MAD_REPLY_COURTESY);
}
