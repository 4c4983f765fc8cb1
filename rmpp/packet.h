/* SPDX-License-Identifier: GPL-2.0-only */
/* Checking RMPP headers, and answering a packet with a control packet. */
#ifndef MADCORE_RMPP_PACKET_H
#define MADCORE_RMPP_PACKET_H

#include "mad/qp.h"
#include "mad/recv_buf.h"
#include "mad/wire.h"

u8 rmpp_fault(const struct ib_rmpp_hdr *rmpp);
void rmpp_send_ack(struct mad_qp *qp, const struct mad_recv *packet, u32 segment, u32 window);
void rmpp_send_abort(struct mad_qp *qp, const struct mad_recv *packet, u8 status);

static inline bool rmpp_is_data(const struct ib_rmpp_hdr *rmpp)
{
	return rmpp->rmpp_version == IB_MGMT_RMPP_VERSION &&
	       rmpp->rmpp_type == IB_MGMT_RMPP_TYPE_DATA;
}

/* DATA that has no fault unless it is numbered 1. */
static inline bool rmpp_is_later_data(const struct ib_rmpp_hdr *rmpp)
{
	return rmpp_is_data(rmpp) && !rmpp->rmpp_status &&
	       !(rmpp->rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_FIRST);
}

static inline u32 rmpp_segment_number(const struct mad_recv *packet)
{
	return be32_to_cpu(mad_rmpp_hdr(&packet->hdr)->seg_num);
}

static inline bool rmpp_is_last(const struct mad_recv *packet)
{
	return ib_get_rmpp_flags(mad_rmpp_hdr(&packet->hdr)) & IB_MGMT_RMPP_FLAG_LAST;
}

#endif
