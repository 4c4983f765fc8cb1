// SPDX-License-Identifier: GPL-2.0-only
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

/* The ABORT status for what is wrong with this header in itself, or 0. C126 has the codes. */
u8 rmpp_validate(const struct ib_rmpp_hdr *rmpp)
{
	bool first = rmpp->rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_FIRST;
	u32 segment = be32_to_cpu(rmpp->seg_num);
	u8 type = rmpp->rmpp_type;

	/* C126, 125: the version is not 1. */
	if (rmpp->rmpp_version != IB_MGMT_RMPP_VERSION)
		return IB_MGMT_RMPP_STATUS_UNV;
	/* C126, 121: the type is unknown. */
	if (type < IB_MGMT_RMPP_TYPE_DATA || type > IB_MGMT_RMPP_TYPE_ABORT)
		return IB_MGMT_RMPP_STATUS_BADT;
	/* C126, 124: the status does not fit the type. */
	if (!status_fits_type(rmpp))
		return IB_MGMT_RMPP_STATUS_BAD_STATUS;
	/* C126, 120: the First flag and segment 1 do not come together. */
	if (type == IB_MGMT_RMPP_TYPE_DATA && (first ? segment != 1 : segment == 1))
		return IB_MGMT_RMPP_STATUS_BAD_SEG;
	/* C126, 122: an ACK's window is below its segment. */
	if (type == IB_MGMT_RMPP_TYPE_ACK && be32_to_cpu(rmpp->paylen_newwin) < segment)
		return IB_MGMT_RMPP_STATUS_W2S;
	return 0;
}
