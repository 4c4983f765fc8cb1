// SPDX-License-Identifier: GPL-2.0-only
#include <rdma/ib_smi.h>

#include "mad/agent.h"
#include "mad/wire.h"

/* All zeros if the AH cannot be queried. */
static struct mad_destination traced_destination(const struct mad_send *send)
{
	struct rdma_ah_attr attr = {};

	rdma_query_ah(mad_send_ah(send), &attr);
	return (struct mad_destination){ .lid = rdma_ah_get_dlid(&attr), .sl = attr.sl };
}

#define CREATE_TRACE_POINTS
#include "mad/trace.h"
