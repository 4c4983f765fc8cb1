// SPDX-License-Identifier: GPL-2.0-only
/*
 * A model SA and the link to it. A query's fate is fixed when it arrives, so a busy
 * guest makes the SA no slower. Loss and jitter depend only on the query's number and
 * on how often it has come, so both layers meet the same.
 */
#include <linux/hrtimer.h>
#include <linux/jhash.h>
#include <madcore/compat.h>
#include <rdma/ib_sa.h>

#include "sa.h"

#define PATH_DGID	8
#define FULL_RQ_WAIT_US	50

struct answer {
	struct timerqueue_node node;
	struct madsim_dev *host;
	struct madsim_packet packet;
	struct ib_sa_mad mad;
};

/* Set between runs. A rate of 0 is no limit. */
static u32 delay_ms, jitter_ms, loss_percent, rate, queue_length;
static u32 good_queries_seen;

static DEFINE_SPINLOCK(lock);	/* guards all below, and starting the timer */
static struct timerqueue_head answers;
static struct hrtimer timer;
static u8 arrivals[MAX_QUERIES];
static ktime_t busy_until;
static u32 sa_lid;

static void discard(struct timerqueue_node *node)
{
	timerqueue_del(&answers, node);
	kfree(container_of(node, struct answer, node));
}

/* A full receive queue loses nothing, or the slower layer would seem to lose more. */
static void send_due_answers(void)
{
	struct timerqueue_node *node;
	struct answer *answer;

	while ((node = timerqueue_getnext(&answers))) {
		answer = container_of(node, struct answer, node);
		if (ktime_after(node->expires, ktime_get())) {
			hrtimer_start(&timer, node->expires, HRTIMER_MODE_ABS);
			return;
		}
		if (madsim_receive(answer->host, &answer->packet) == -ENOBUFS) {
			hrtimer_start(&timer, ktime_add_us(ktime_get(), FULL_RQ_WAIT_US),
				      HRTIMER_MODE_ABS);
			return;
		}
		discard(node);
	}
}

static enum hrtimer_restart timer_expired(struct hrtimer *unused)
{
	unsigned long flags;

	spin_lock_irqsave(&lock, flags);
	send_due_answers();
	spin_unlock_irqrestore(&lock, flags);
	return HRTIMER_NORESTART;
}

/* Returns when the query has been served, or 0 if the queue has no room for it. */
static ktime_t serve(void)
{
	ktime_t now = ktime_get(), start = max(busy_until, now);

	if (!rate)
		return now;
	if ((start - now) * rate > (queue_length - 1) * NSEC_PER_SEC)
		return 0;
	busy_until = start + NSEC_PER_SEC / rate;
	return busy_until;
}

static void answer_at(struct madsim_dev *host, const struct madsim_packet *query, ktime_t due)
{
	struct answer *answer = kmalloc(sizeof(*answer), GFP_ATOMIC);

	if (WARN_ON_ONCE(!answer))
		return;
	answer->host = host;
	memcpy(&answer->mad, query->data, sizeof(answer->mad));
	answer->mad.mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
	answer->packet = madsim_reply_packet(query, &answer->mad, sizeof(answer->mad));
	timerqueue_init(&answer->node);
	answer->node.expires = due;
	if (timerqueue_add(&answers, &answer->node))
		send_due_answers();
}

/* Half of the losses are of the query, and half of the answer. */
static void receive_good(struct madsim_dev *host, const struct madsim_packet *query, u32 number)
{
	u32 chance = jhash_2words(number, arrivals[number % MAX_QUERIES]++, 0);
	u32 jitter_us = reciprocal_scale(chance, jitter_ms * USEC_PER_MSEC);
	ktime_t served;

	if (chance % 200 < loss_percent)
		return;
	served = serve();
	if (served && chance % 200 >= 2 * loss_percent)
		answer_at(host, query, ktime_add_us(served, delay_ms * USEC_PER_MSEC + jitter_us));
}

void sa_receive(struct madsim_dev *host, const struct madsim_packet *packet)
{
	const struct ib_sa_mad *mad = packet->data;
	union ib_gid dgid;
	u64 kind;

	memcpy(&dgid, mad->data + PATH_DGID, sizeof(dgid));
	kind = be64_to_cpu(dgid.global.subnet_prefix);

	spin_lock_irq(&lock);
	good_queries_seen += kind == QUERY_GOOD;
	if (packet->dlid == sa_lid) {
		if (kind == QUERY_GOOD)
			receive_good(host, packet, be64_to_cpu(dgid.global.interface_id));
		else if (kind != QUERY_IGNORED)
			answer_at(host, packet, ktime_add_ms(ktime_get(), kind == QUERY_SLOW ?
							     SLOW_ANSWER_MS : delay_ms));
	}
	spin_unlock_irq(&lock);
}

/* The SA dies with all that it has yet to answer, and another starts at @lid. */
void sa_move(u32 lid)
{
	struct timerqueue_node *node;

	spin_lock_irq(&lock);
	while ((node = timerqueue_getnext(&answers)))
		discard(node);
	busy_until = 0;
	sa_lid = lid;
	spin_unlock_irq(&lock);
}

void sa_forget_queries(void)
{
	spin_lock_irq(&lock);
	memset(arrivals, 0, sizeof(arrivals));
	good_queries_seen = 0;
	spin_unlock_irq(&lock);
}

void sa_start(struct dentry *dir)
{
	timerqueue_init_head(&answers);
	hrtimer_setup(&timer, timer_expired, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	debugfs_create_u32("delay", 0600, dir, &delay_ms);
	debugfs_create_u32("jitter", 0600, dir, &jitter_ms);
	debugfs_create_u32("loss", 0600, dir, &loss_percent);
	debugfs_create_u32("rate", 0600, dir, &rate);
	debugfs_create_u32("queue", 0600, dir, &queue_length);
	debugfs_create_u32("sent", 0400, dir, &good_queries_seen);
}

void sa_stop(void)
{
	sa_move(0);
	hrtimer_cancel(&timer);
}
