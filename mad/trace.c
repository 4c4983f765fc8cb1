// SPDX-License-Identifier: GPL-2.0-only
#include "mad/agent.h"

/* All zeros if the AH cannot be queried. */
static struct mad_address mad_traced_address(const struct mad_send *send)
{
	struct rdma_ah_attr attr = {};

	rdma_query_ah(mad_send_ah(send), &attr);
	return (struct mad_address){ .lid = rdma_ah_get_dlid(&attr), .sl = attr.sl };
}

#define CREATE_TRACE_POINTS
#include "mad/trace.h"
