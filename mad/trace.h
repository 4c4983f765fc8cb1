/* SPDX-License-Identifier: GPL-2.0-only */
/* The trace events of both systems: madcore, and the stock layer's ib_mad. */
#ifndef MADCORE_MAD_TRACE_H
#define MADCORE_MAD_TRACE_H

#include "mad/agent.h"

#include <trace/events/madcore.h>
#include "mad/trace_stock.h"

/* Fires one of the packet events of <trace/events/madcore.h>. */
#define mad_trace(event, qp, hdr, detail)						\
	do {										\
		if (trace_mad_##event##_enabled()) {					\
			const struct mad_qp *__qp = (qp);				\
											\
			trace_mad_##event(__qp->port->device->index, __qp->port->num,	\
					  __qp->qpn, hdr, detail);			\
		}									\
	} while (0)

#endif
