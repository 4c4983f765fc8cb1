/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The fixture, with an SA that keeps records and sends Reports the way OpenSM
 * does. It runs only inside the functions here, which return once neither it nor
 * the event service has anything left to do. Back-off never makes a test wait.
 */
#ifndef MADCORE_KUNIT_INFORM_RIG_H
#define MADCORE_KUNIT_INFORM_RIG_H

#include "fixture.h"
#include "inform/port.h"

#define SA_RECORDS		64
#define SA_REQUEST_INVALID	0x0200
#define REFUSED_TRAP		300
#define ANY_TRAP		MADCORE_ANY_NUMBER

struct rig {
	struct kunit *test;
	struct fixture *f;
	struct inform_port *port;	/* known from the first subscription on */
	struct list_head listeners;
	wait_queue_head_t wait;

	/* How the SA behaves. */
	u32 sm_lid;
	bool silent;
	u16 status;			/* if not 0, its answer to every request */
	bool lists_nothing;
	bool refuses_any;

	/* What it knows. */
	struct inform_info records[SA_RECORDS];
	u8 record_sls[SA_RECORDS];
	unsigned int nr_records;
	unsigned int sets;
	unsigned int acks;
	u64 last_tid;
	u64 acked_tid;
};

struct listener {
	struct list_head link;
	struct rig *rig;
	struct madcore_subscription *subscription;
};

/* For a suite's .init and .exit. test->priv is the rig. */
int rig_init(struct kunit *test);
void rig_exit(struct kunit *test);

bool rig_step(struct rig *rig);
void rig_settle(struct rig *rig);
void rig_time_out(struct rig *rig);
void rig_retry(struct rig *rig);
void rig_audit(struct rig *rig);
void rig_change_port(struct rig *rig, u32 lid_step, u32 sm_lid_step);
void rig_raise(struct rig *rig, enum ib_event_type event);

struct ib_sa_mad rig_report(struct rig *rig, u16 trap);
void rig_send(struct rig *rig, const struct ib_sa_mad *report);
unsigned int rig_trap(struct rig *rig, u16 trap);
bool rig_has_record(struct rig *rig, u16 trap);

struct listener *listener_add(struct rig *rig, struct madcore_subscription_attr attr);
struct listener *listener_start(struct rig *rig, u16 trap);
struct listener *listener_accepted(struct rig *rig, u16 trap);
void listener_remove(struct listener *listener);
const char *listener_news(struct listener *listener);

/* @news is all that was unread, as in "accepted 64 65 lost:3". */
#define EXPECT_NEWS(reader, news)						\
	do {									\
		struct listener *__who = (reader);				\
										\
		KUNIT_EXPECT_STREQ(__who->rig->test, listener_news(__who), news);	\
	} while (0)

#endif
