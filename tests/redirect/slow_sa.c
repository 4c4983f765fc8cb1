// SPDX-License-Identifier: GPL-2.0-only
/*
 * An SA that serves 500 PathRecord queries a second, and drops what overflows its
 * queue. Each query's time of service is fixed when it arrives, and an arrival
 * first lets out those that are due. So a slow guest makes the SA no slower.
 */
#include <linux/hrtimer.h>

#include "model.h"

#define SERVICE_NS	(NSEC_PER_SEC / 500)
#define MAX_QUEUE	64

struct queued_query {
	ktime_t due;
	struct madsim_packet reply;
	struct ib_mad mad;
};

static u32 queue_limit = MAX_QUEUE;
static atomic_t dropped;
static struct hrtimer timer;

static DEFINE_SPINLOCK(lock);	/* guards all below, and starting the timer */
static struct queued_query queue[MAX_QUEUE];
static unsigned int arrived, served;
static ktime_t busy_until;

static void serve_due(void)
{
	struct queued_query *query;

	for (; served != arrived; served++) {
		query = &queue[served % MAX_QUEUE];
		if (ktime_after(query->due, ktime_get())) {
			hrtimer_start(&timer, query->due, HRTIMER_MODE_ABS);
			return;
		}
		madsim_receive(model_dev, &query->reply);
	}
}

static enum hrtimer_restart timer_expired(struct hrtimer *unused)
{
	unsigned long flags;

	spin_lock_irqsave(&lock, flags);
	serve_due();
	spin_unlock_irqrestore(&lock, flags);
	return HRTIMER_NORESTART;
}

static void enqueue(const struct madsim_packet *packet)
{
	struct queued_query *query = &queue[arrived++ % MAX_QUEUE];

	busy_until = ktime_add_ns(max(busy_until, ktime_get()), SERVICE_NS);
	query->due = busy_until;
	memcpy(&query->mad, packet->data, sizeof(query->mad));
	query->mad.mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
	query->reply = madsim_reply_packet(packet, &query->mad, sizeof(query->mad));
}

void slow_sa_receive(const struct madsim_packet *query)
{
	spin_lock_irq(&lock);
	serve_due();
	if (arrived - served < min_t(u32, READ_ONCE(queue_limit), MAX_QUEUE))
		enqueue(query);
	else
		atomic_inc(&dropped);
	serve_due();
	spin_unlock_irq(&lock);
}

void slow_sa_start(struct dentry *dir)
{
	hrtimer_init(&timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	timer.function = timer_expired;
	debugfs_create_u32("sa_queue", 0600, dir, &queue_limit);
	debugfs_create_atomic_t("sa_dropped", 0600, dir, &dropped);
}

/* No query arrives any more. */
void slow_sa_stop(void)
{
	hrtimer_cancel(&timer);
}
