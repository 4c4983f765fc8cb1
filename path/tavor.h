/* SPDX-License-Identifier: GPL-2.0-only */
/* A Tavor HCA is faster with a path MTU of 1K than with its 2K, so it asks for no more. */
#ifndef MADCORE_PATH_TAVOR_H
#define MADCORE_PATH_TAVOR_H

#include <rdma/ib_sa.h>

#include "mad/send_buf.h"

void __tavor_narrow(struct mad_send *send);

/* Gives a PathRecord query of a Tavor port a wire copy that asks for less. Under qp->lock. */
static inline void tavor_narrow(struct mad_send *send)
{
	const struct ib_mad_hdr *hdr = mad_send_hdr(send);

	if (hdr->mgmt_class == IB_MGMT_CLASS_SUBN_ADM &&
	    hdr->attr_id == cpu_to_be16(IB_SA_ATTR_PATH_REC))
		__tavor_narrow(send);
}

#endif
