/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What these tests add to the contract suite's rig. Its clients keep all that
 * they are told until the test ends; the actors here only count, so that they
 * can carry any load. A test's "rules" name the group that guest.sh runs it in.
 */
#ifndef FAULTS_H
#define FAULTS_H

#include <linux/sizes.h>
#include <madcore/inform.h>
#include <madcore/mad.h>
#include <madcore/redirect.h>

#include "tests/lib/rig.h"

/* The module also loads on the stock core, for comparison. There these are NULL. */
#pragma weak madcore_register_agent
#pragma weak madcore_start_redirecting
#pragma weak madcore_stop_redirecting
#pragma weak madcore_subscribe
#pragma weak madcore_take_event
#pragma weak madcore_unsubscribe

#define SLOW_KERNEL	IS_ENABLED(CONFIG_KASAN)

static inline bool on_madcore(void)
{
	return madcore_register_agent;
}

extern const struct test connection_tests[], driver_tests[], flood_tests[], injection_tests[],
	overload_tests[], removal_tests[], transfer_tests[];

#define MOVED_CLASS	(PLAIN_CLASS + 1)	/* the one that gets redirected */
#define UNCLAIMED_CLASS	(PLAIN_CLASS + 2)
#define USER_CLASS	(PLAIN_CLASS + 3)	/* served by programs/user.c */
#define GET_TABLE	IB_SA_METHOD_GET_TABLE
#define REPORT		IB_MGMT_METHOD_REPORT

/* host.c: two adapters with a cable between them. The far one is the SM's. */
#define NEAR_LID	OUR_LID
#define FAR_LID		1

/* What an adapter sent to any LID but those two. None of it goes down the cable. */
struct sink {
	atomic_t packets;
	atomic_t acks;
	atomic_t stops;			/* for lack of resources */
};

struct host {
	struct hca *hca;
	struct ib_device *ibdev;
	struct sink sink;
};

struct host *host_create(u32 lid);
struct host *host_new(u32 lid);
void host_cable(struct host *a, struct host *b);
void host_await_refill(struct host *host, unsigned int qps);
void inject_from(struct host *host, u32 slid, const union mad *mad);
struct madcore_redirection *redirect_class(struct host *host, u8 class,
					   const struct madcore_target *target);
struct madcore_subscription *
subscribe_to_all(struct host *host, void (*handler)(void *, const struct madcore_event *),
		 void *context);
struct madcore_subscription *subscribe_for_the_test(struct host *host);

/* actor.c: an agent that asks, serves, and checks each outcome and each byte. */
struct question {
	u32 dlid;
	u32 qpn;			/* 1, or 0 in a class of SMPs */
	u8 class;			/* the actor's */
	u8 method;			/* GET */
	u32 length;			/* if not 0, sent by RMPP */
	u32 reply_length;		/* if not 0, an actor answers by RMPP */
	int timeout_ms;
	int retries;
	bool again;			/* each outcome asks it anew, so it must last */
};

struct actor_spec {
	u8 class;
	bool serves;			/* Get, Set and GetTable */
	u32 options;			/* needs madcore */
	bool claims_attribute;		/* needs madcore */
};

struct actor {
	struct actor_spec spec;
	struct ib_mad_agent *agent;
	struct ib_pd *pd;
	struct madsim_dev *dev;		/* only from actor_new() */
	struct completion opened;
	wait_queue_head_t wait;
	bool gone;
	atomic_t last_tid;
	__be64 long_reply_tid;

	/* Set by the test. The first runs in send_handler, after the counting. */
	void (*on_done)(struct actor *actor);
	void *context;
	bool stopped;			/* recv_handler waits while this is set */

	atomic_t posted;		/* replies included */
	atomic_t done;
	atomic_t answered;		/* with a status of 0 */
	atomic_t declined;		/* with any other */
	atomic_t timed_out;
	atomic_t cancelled;
	atomic_t served;
};

int actor_open(struct actor *actor, struct ib_device *ibdev, const struct actor_spec *spec);
void actor_close(void *actor);
struct actor *actor_new(struct host *host, const struct actor_spec *spec);
struct ib_mad_send_buf *actor_ask(struct actor *actor, const struct question *question);
bool actor_call(struct actor *actor, const struct question *question);
bool actor_is_idle(struct actor *actor);
void question_init(struct ib_mad_hdr *hdr, u8 class, u8 method, u64 tid);

#define ACTOR(host, ...)	actor_new(host, &(struct actor_spec){ __VA_ARGS__ })
#define CALL(actor, ...)	actor_call(actor, &(struct question){ __VA_ARGS__ })

/* gauges.c: the layer as its administrator sees it. For the test's thread. */
void read_text(const char *path, char *text, size_t size);
void write_text(const char *path, const char *text);
unsigned int parameter(const char *name);
unsigned int lower_parameter(const char *name, unsigned int value);
unsigned int limit_to_flood(const char *name, unsigned int on_debug_kernel);
long counter(struct host *host, u32 qpn, const char *name);

/* How far the slab allocator has grown since the start, at most. */
struct memory {
	long start_kb;
	long peak_kb;
};

struct memory memory_start(void);
long memory_sample(struct memory *memory);
void expect_memory_below(struct memory *memory, long kb);

/* Like AWAIT, for work of any length: they give up only if the count stands still. */
void await_count(const atomic_t *count, int value);
void await_counter(struct host *host, const char *name, long value);

#endif
