/* SPDX-License-Identifier: GPL-2.0-only */
/* Counters and tracepoints. */
#ifndef MADCORE_MAD_COUNTERS_H
#define MADCORE_MAD_COUNTERS_H

#include <trace/events/madcore.h>

#include "mad/qp.h"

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

static inline void mad_count(struct mad_qp *qp, enum mad_event event)
{
	atomic_long_inc(&qp->events[event]);
}

void mad_count_drop(struct mad_qp *qp, const struct ib_mad_hdr *hdr, enum mad_drop reason);
void mad_drop(struct mad_qp *qp, struct mad_recv *recv, enum mad_drop reason);

void mad_counters_init(void);
void mad_counters_exit(void);

#endif
