/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The benchmark's client and peer, one module for both MAD layers. One job runs
 * at a time, so each file keeps its state in static variables, which are also
 * the cheapest to reach. Documentation/performance.rst explains the method.
 */
#ifndef BENCH_H
#define BENCH_H

#include <madcore/compat.h>
#include <madcore/mad.h>

#include "marks.h"
#include "tests/lib/hca.h"

#define PORT		1
#define PEER_LID	0x200
#define ATTRIBUTE	0x12
#define AGENTS_MAX	16
#define BURST		32
/* The segments that an RMPP receiver grants at a time, as both layers do by default. */
#define GRANT		64
/* In guest time. It only bounds the wait for a failure. */
#define PATIENCE	(60 * HZ)

/**
 * struct job - what to measure
 * @load: requests outstanding, transfers at a time, or MADs for the slow handler
 * @count: operations to measure; for RMPP, rounds of @load messages
 * @size: bytes of data in an RMPP message
 * @agents: how many share the requests; 1
 * @claims: attributes that the receiver claims; none, but the whole method
 * @bare: use bare verbs and no MAD layer, for the floor
 * @shuffle: answer in random order, and mix the timeouts
 * @full_tid: register with MADCORE_AGENT_FULL_TID
 * @redirect: the peer redirects whatever comes to its first address
 * @sa: the requests are queries to the SA
 * @path: with @sa, for paths, and no two alike
 * @loss: percent of the packets on the cable
 * @delay: the receiver on that cable takes up to so many ms for each ACK
 * @may_fail: tables need not arrive, and only those that do are operations
 * @packets: count those, and not the time
 * @gather: the device sleeps until a whole burst has been followed up
 * @smp: what waits behind the slow handler is an SMP
 */
struct job {
	u32 load;
	u32 count;
	u32 size;
	u32 agents;
	u32 claims;
	u32 bare;
	u32 shuffle;
	u32 full_tid;
	u32 redirect;
	u32 sa;
	u32 path;
	u32 loss;
	u32 delay;
	u32 may_fail;
	u32 packets;
	u32 gather;
	u32 smp;
};

/* A MAD of vendor range 2, which is the class of the RMPP jobs. */
struct segment {
	struct ib_mad_hdr hdr;
	struct ib_rmpp_hdr rmpp;
	u8 reserved;
	u8 oui[3];
	u32 stamp;
	u8 data[IB_MGMT_VENDOR_DATA - sizeof(u32)];
};

/* command.c */
extern struct job job;
__cold void fail(const char *why);
bool has_failed(void);
void report(u64 total, u64 operations);

/* A job's figure does not count once this has been false. Any context. */
static inline bool expect(bool holds, const char *otherwise)
{
	if (unlikely(!holds))
		fail(otherwise);
	return holds;
}

/* Linux 6.1 does not have it. */
void kvfree_rcu_barrier(void);

/* Tell the profiler MARK_START or MARK_STOP. */
static __always_inline void mark(const u32 which)
{
	asm volatile("nopl %c0(%%rax)" : : "i" (which));
}

/* meter.c */
void settle(void);
void meter_start(void);
void meter_stop(u64 operations);
long pages_in_use(void);

/* rig.c */
struct rig {
	struct madsim_dev *dev;
	struct ib_device *ibdev;
	struct ib_ah *ah;		/* to the peer */
	u32 qpn;			/* of the client */
};

extern struct rig rig;
bool rig_open(const struct madsim_peer_ops *ops);
void rig_close(void);
bool rig_address_peer(struct ib_qp *qp);
void rig_forget_peer(void);
struct ib_mad_agent *rig_register(struct madcore_agent_attr *attr);
void rig_unregister(struct ib_mad_agent *agent);
struct ib_mad_agent *rig_register_rmpp(ib_mad_send_handler sent, ib_mad_recv_handler received);
struct madsim_packet rig_packet(const void *mad);
void rig_wake_peer(void);
void rig_expect_packets(u64 transmitted, u64 received);
bool await(struct completion *done);
void init_header(struct ib_mad_hdr *hdr, u8 class, u8 method);
void init_segment(struct segment *segment, u8 type);
void unexpected_send(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc);

/* bare.c */
bool bare_open(void (*receive)(const void *mad));
void bare_close(void);
bool bare_can_send(void);
void bare_send(const void *mad);

/* responder.c */
bool responder_open(void);
void responder_close(void);
void responder_allow(u32 answers);
bool responder_await_load(void);
u32 responder_redirects(void);
u8 request_class(void);

/* A linear congruential generator: two instructions, and its high bits will do. */
static inline u32 next_random(u32 last)
{
	return last * 1664525 + 1013904223;
}

static inline u32 segments_per_message(void)
{
	return DIV_ROUND_UP(job.size, IB_MGMT_VENDOR_DATA);
}

/* Make @segment number @number of @count. */
static inline void number_segment(struct segment *segment, u32 number, u32 count)
{
	u8 flags = IB_MGMT_RMPP_FLAG_ACTIVE;
	u32 length = 0;

	if (unlikely(number == 1 || number == count)) {
		u32 padding = count * IB_MGMT_VENDOR_DATA - job.size;

		length = (number == 1 ? count : 1) * IB_MGMT_RMPP_DATA - padding;
		flags |= (number == 1 ? IB_MGMT_RMPP_FLAG_FIRST : 0) |
			 (number == count ? IB_MGMT_RMPP_FLAG_LAST : 0);
	}
	segment->rmpp.rmpp_rtime_flags = flags;
	segment->rmpp.seg_num = cpu_to_be32(number);
	segment->rmpp.paylen_newwin = cpu_to_be32(length);
}

/* The jobs */
void run_round_trips(void);
void run_cancels(void);
void run_memory(void);
void run_receives(void);
void run_isolation(void);
void run_rmpp_send(void);
void run_rmpp_receive(void);
void run_path_hits(void);
void open_cable(void);
void run_transfers(void);
void close_cable(void);

#endif
