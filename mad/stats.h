/* SPDX-License-Identifier: GPL-2.0-only */
/* What is counted for each QP, each class on it and each agent. */
#ifndef MADCORE_MAD_STATS_H
#define MADCORE_MAD_STATS_H

#include <linux/atomic.h>
#include <linux/math64.h>
#include <linux/sched/clock.h>
#include <madcore/counters.h>
#include <rdma/ib_smi.h>

#define MAD_TIME_BUCKETS	54
#define MAD_TIMEOUT_PEERS	32

struct mad_agent;
struct mad_qp;
struct mad_recv;
struct mad_send;
struct mad_source;

/* A response time runs from the post to the response. A QP's are those of its classes. */
struct mad_stats {
	atomic_long_t counts[MAD_STAT_COUNT];
	atomic_long_t drops[MAD_DROP_COUNT];
	u64 total_response_us;				/* under qp->lock */
	unsigned long response_times[MAD_TIME_BUCKETS];	/* under qp->lock */
};

struct mad_stats_snapshot {
	u64 counts[MAD_STAT_COUNT];
	u64 drops[MAD_DROP_COUNT];
	u64 total_response_us;
	u64 response_times[MAD_TIME_BUCKETS];
};

/* Where a send went, as an administrator would name it. */
struct mad_destination {
	union ib_gid gid;		/* zero without a GRH */
	u32 lid;			/* 0 for a directed route */
	u8 hops;
	u8 path[IB_SMP_MAX_PATH_HOPS - 1];	/* of a directed route, from entry 1 */
};

/*
 * A destination that has let requests time out. Only the worst are kept: a new
 * one replaces the least, and starts from its count, which @excess remembers.
 */
struct mad_timeout_peer {
	u64 peer;			/* as in struct mad_address */
	u64 timeouts;
	u64 excess;			/* so many of @timeouts may be another peer's */
	struct mad_destination to;
};

struct mad_qp_stats {
	struct mad_stats total;
	struct mad_stats *classes[U8_MAX + 1];	/* each is allocated when its class is met */
	struct mad_stats unread;		/* takes a class's counts while memory is short */
	unsigned int nr_peers;			/* the peers are under qp->lock */
	struct mad_timeout_peer peers[MAD_TIMEOUT_PEERS];
	struct mad_source *sources;		/* from the first such request on; under qp->lock */

	/* When each last happened, in jiffies. */
	unsigned long dropped_at[MAD_DROP_COUNT];
	unsigned long counted_at[MAD_STAT_COUNT];	/* only by mad_stat_trouble() */
};

extern const char * const mad_stat_names[MAD_STAT_COUNT];
extern const char * const mad_drop_names[MAD_DROP_COUNT];

void mad_debugfs_init(void);
void mad_debugfs_exit(void);
void mad_qp_stats_cleanup(struct mad_qp_stats *stats);

/* From any context. Each counts for the QP, and for what else it is given. */
void mad_stat_inc(struct mad_qp *qp, enum mad_stat stat);
void mad_stat_inc_agent(struct mad_agent *agent, enum mad_stat stat);
void mad_stat_inc_class(struct mad_qp *qp, u8 class, enum mad_stat stat);
void mad_stat_inc_send(const struct mad_send *send, enum mad_stat stat);
void mad_stat_trouble(struct mad_qp *qp, enum mad_stat stat);

/* For response times. */
static inline u32 mad_clock_us(void)
{
	return div_u64(local_clock(), NSEC_PER_USEC);
}

/* Under qp->lock. */
void mad_send_destination(struct mad_send *send, struct mad_destination *to);
void mad_stat_late_reply(struct mad_qp *qp, u8 class, u32 us);
void mad_stat_response(const struct mad_send *send);
void mad_stat_timeout(struct mad_send *send);

/* These also trace the drop and show it to the taps. @agent may be NULL. */
void mad_stat_drop_hdr(struct mad_qp *qp, const struct ib_mad_hdr *hdr, enum mad_drop reason);
void mad_stat_drop(struct mad_qp *qp, struct mad_agent *agent, const struct mad_recv *recv,
		   enum mad_drop reason);
/* As mad_stat_drop(), and frees @recv. */
void mad_drop(struct mad_qp *qp, struct mad_agent *agent, struct mad_recv *recv,
	      enum mad_drop reason);

/* These add to @snapshot, and take qp->lock. The caller keeps the QP or agent from going. */
void mad_stats_read_qp(struct mad_qp *qp, struct mad_stats_snapshot *snapshot);
void mad_stats_read_agent(struct mad_agent *agent, struct mad_stats_snapshot *snapshot);
bool mad_stats_read_class(struct mad_qp *qp, u8 class, struct mad_stats_snapshot *snapshot);
unsigned int mad_stats_read_timeout_peers(struct mad_qp *qp, struct mad_timeout_peer *peers);
u64 mad_time_bucket_end_us(unsigned int bucket);

#endif
