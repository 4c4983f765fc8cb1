/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading what has been counted. The caller keeps the QP or the agent from going. */
#ifndef MADCORE_MAD_FIGURES_H
#define MADCORE_MAD_FIGURES_H

#include <madcore/counters.h>
#include <rdma/ib_verbs.h>

#define MAD_TIME_BUCKETS	54
#define MAD_SILENT_PEERS	32

struct mad_agent;
struct mad_qp;

/* A response time runs from post to the response, retries and detours included. */
struct mad_figures {
	u64 events[MAD_EVENT_COUNT];
	u64 drops[MAD_DROP_COUNT];
	u64 response_times[MAD_TIME_BUCKETS];
	u64 total_response_us;
};

/*
 * A destination that has let requests time out. Only the worst are kept: a new
 * one replaces the least, and starts from its count, which @excess remembers.
 */
struct mad_silent_peer {
	u64 timeouts;
	u64 excess;		/* so many of @timeouts may be another's */
	u32 lid;		/* 0 for a directed route */
	union ib_gid gid;	/* zero without a GRH */
	u8 hops;
	u8 path[64];		/* of a directed route, from entry 1 */
};

/* These add to @figures. */
void mad_figures_of_qp(struct mad_qp *qp, struct mad_figures *figures);
void mad_figures_of_agent(struct mad_agent *agent, struct mad_figures *figures);
/* False if the QP has never met the class. */
bool mad_figures_of_class(struct mad_qp *qp, u8 class, struct mad_figures *figures);

/* The times of a bucket are below this, and not below the last one's. The end is U64_MAX. */
u64 mad_time_bucket_end_us(unsigned int bucket);

/* Fills in up to MAD_SILENT_PEERS, in no order, and returns how many. Takes qp->lock. */
unsigned int mad_figures_of_silence(struct mad_qp *qp, struct mad_silent_peer *peers);

#endif
