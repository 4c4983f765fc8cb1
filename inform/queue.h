/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The events that wait for one subscriber. Only Notices count against the limit
 * and can be lost. Every other type has an entry set aside, so an event about a loss or
 * the subscription itself always gets through, and takes no memory.
 */
#ifndef MADCORE_INFORM_QUEUE_H
#define MADCORE_INFORM_QUEUE_H

#include <linux/spinlock.h>
#include <linux/workqueue.h>
#include <madcore/inform.h>

struct inform_entry {
	struct list_head link;
	enum madcore_event_type type;
};

struct inform_queue {
	/* Fixed. */
	unsigned int limit;
	void (*handler)(void *context, const struct madcore_event *event);
	void *context;
	wait_queue_head_t *wait;
	struct mem_cgroup *memcg;	/* pays for the Notices; NULL for kernel code */

	struct work_struct work;	/* calls @handler */

	spinlock_t lock;		/* guards the rest */
	struct list_head entries;
	unsigned int notices;
	u64 lost;
	u16 refusal;
	struct inform_entry status_events[MADCORE_EVENT_GONE];	/* by type, less 1 */
};

int inform_queues_init(void);
void inform_queues_exit(void);

void inform_queue_init(struct inform_queue *queue, const struct madcore_subscription_attr *attr,
		       unsigned int limit, bool for_process);
void inform_queue_destroy(struct inform_queue *queue);
int inform_queue_notice(struct inform_queue *queue, const struct madcore_notice *notice);
void inform_queue_status_event(struct inform_queue *queue, enum madcore_event_type type,
			       u16 status);
bool inform_queue_take(struct inform_queue *queue, struct madcore_event *event);

#endif
