/* SPDX-License-Identifier: GPL-2.0-only */
/* Counters and tracepoints. */
#ifndef MADCORE_MAD_COUNTERS_H
#define MADCORE_MAD_COUNTERS_H

#include <trace/events/madcore.h>

#include "mad/agent.h"
#include "mad/trace.h"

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

struct mad_stats *mad_class_stats_create(struct mad_qp *qp, u8 class);

/* Never NULL: without memory, the counts go where nobody reads them. */
static inline struct mad_stats *mad_class_stats(struct mad_qp *qp, u8 class)
{
	struct mad_stats *stats = READ_ONCE(qp->class_stats[class]);

	return likely(stats) ? stats : mad_class_stats_create(qp, class);
}

/* Under qp->lock. */
static __always_inline void mad_tally_send(struct mad_qp *qp, const struct mad_send *send,
					   enum mad_event event)
{
	mad_tally(&mad_send_agent(send)->stats, event);
	mad_tally(&qp->stats, event);
	mad_tally(mad_class_stats(qp, mad_send_hdr(send)->mgmt_class), event);
}

/* Under qp->lock. The clocks of two CPUs may differ a little. */
static __always_inline void mad_count_response(struct mad_qp *qp, const struct mad_send *send)
{
	struct mad_stats *class = mad_class_stats(qp, mad_send_hdr(send)->mgmt_class);
	struct mad_stats *agent = &mad_send_agent(send)->stats;
	u32 us = max_t(s32, qp->clock_us - send->posted_us, 0);
	unsigned int bucket = mad_time_bucket(us);

	class->response_times[bucket]++;
	class->total_response_us += us;
	agent->response_times[bucket]++;
	agent->total_response_us += us;
}

/* For what concerns no class and no agent. */
static inline void mad_count(struct mad_qp *qp, enum mad_event event)
{
	atomic_long_inc(&qp->stats.events[event]);
}

void mad_count_for(struct mad_agent *agent, enum mad_event event);
void mad_count_class(struct mad_qp *qp, u8 class, enum mad_event event);
void mad_count_send(const struct mad_send *send, enum mad_event event);
void mad_count_timeout(struct mad_send *send);

/* The first is for when only the header is left. @agent may be NULL. */
void mad_count_drop(struct mad_qp *qp, const struct ib_mad_hdr *hdr, enum mad_drop reason);
void mad_count_drop_of(struct mad_qp *qp, struct mad_agent *agent, const struct mad_recv *recv,
		       enum mad_drop reason);
/* These also free @recv. */
void mad_drop(struct mad_qp *qp, struct mad_recv *recv, enum mad_drop reason);
void mad_drop_for(struct mad_agent *agent, struct mad_recv *recv, enum mad_drop reason);

/* debugfs.c */
void mad_counters_init(void);
void mad_counters_exit(void);

#endif
