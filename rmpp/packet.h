/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reading and checking RMPP headers. In this folder, the numbers such as C126 are those of
 * tests/contract/rules. They stand in for the clauses of the InfiniBand specification,
 * which this code was not written from.
 */
#ifndef MADCORE_RMPP_PACKET_H
#define MADCORE_RMPP_PACKET_H

#include "mad/wire.h"
#include "port/recv_buf.h"

u8 rmpp_validate(const struct ib_rmpp_hdr *rmpp);

static inline bool rmpp_is_data(const struct ib_rmpp_hdr *rmpp)
{
	return rmpp->rmpp_version == IB_MGMT_RMPP_VERSION &&
	       rmpp->rmpp_type == IB_MGMT_RMPP_TYPE_DATA;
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
