// SPDX-License-Identifier: GPL-2.0-only
#include <linux/moduleparam.h>
#include <linux/poll.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "headroom.h"
#include "queue.h"

/* A file that holds less, in MADs, works for as long as its cgroup has any memory at all. */
#define LONG_QUEUE	256

static unsigned int max_queued = SZ_256K;
static unsigned int max_outstanding = SZ_256K;

static int umad_set_budget(const char *value, const struct kernel_param *param)
{
	return param_set_uint_minmax(value, param, 1, SZ_1G);
}

static const struct kernel_param_ops budget_ops = {
	.set = umad_set_budget,
	.get = param_get_uint,
};

module_param_cb(max_queued, &budget_ops, &max_queued, 0644);
MODULE_PARM_DESC(max_queued, "Unread unsolicited MADs per open file; more are dropped");

module_param_cb(max_outstanding, &budget_ops, &max_outstanding, 0644);
MODULE_PARM_DESC(max_outstanding, "Unfinished sends plus unread outcomes per open file");

void umad_queue_init(struct umad_queue *queue)
{
	spin_lock_init(&queue->lock);
	INIT_LIST_HEAD(&queue->messages);
	queue->keys = RB_ROOT;
	init_waitqueue_head(&queue->readable);
}

void umad_queue_stop(struct umad_queue *queue)
{
	spin_lock(&queue->lock);
	queue->stopped = true;
	spin_unlock(&queue->lock);
	wake_up_interruptible_all(&queue->readable);
}

/* The file has neither agents nor readers any more. */
void umad_queue_destroy(struct umad_queue *queue)
{
	struct umad_message *message, *next;

	list_for_each_entry_safe(message, next, &queue->messages, link) {
		umad_queue_consume(queue, message);
		cond_resched();
	}
	WARN_ON_ONCE(queue->queued || queue->outstanding || !RB_EMPTY_ROOT(&queue->keys));
}

void umad_queue_status(struct umad_queue *queue, struct madcore_umad_status *status)
{
	status->max_queued = READ_ONCE(max_queued);
	status->max_outstanding = READ_ONCE(max_outstanding);

	spin_lock(&queue->lock);
	status->queued = queue->queued;
	status->outstanding = queue->outstanding;
	status->dropped = queue->dropped;
	spin_unlock(&queue->lock);
}

/* Always writable: a write that is over the budget fails and does not wait. */
__poll_t umad_queue_poll(struct umad_queue *queue)
{
	__poll_t events = EPOLLOUT | EPOLLWRNORM;

	spin_lock(&queue->lock);
	if (queue->stopped)
		events = EPOLLERR;
	else if (!list_empty(&queue->messages))
		events |= EPOLLIN | EPOLLRDNORM;
	spin_unlock(&queue->lock);
	return events;
}

static u32 weight(const struct umad_message *message)
{
	return DIV_ROUND_UP(message->length, IB_MGMT_MAD_SIZE);
}

static void umad_wake_readers(struct umad_queue *queue)
{
	if (wq_has_sleeper(&queue->readable))
		wake_up_interruptible_poll(&queue->readable, EPOLLIN | EPOLLRDNORM);
}

static void umad_queue_link(struct umad_queue *queue, struct umad_message *message,
			    struct list_head *before)
{
	lockdep_assert_held(&queue->lock);

	list_add_tail(&message->link, before);
	WRITE_ONCE(queue->length, queue->length + 1);
}

/* For an unsolicited message. Each agent may add one that another has just taken the room of. */
bool umad_queue_has_room(struct umad_queue *queue)
{
	return READ_ONCE(queue->queued) < READ_ONCE(max_queued);
}

/* A flood to a reader that has stopped must not cost a reclaim for each MAD. */
static gfp_t umad_queue_gfp(struct umad_queue *queue)
{
	return READ_ONCE(queue->cgroup_full) ? MAD_GFP_CHARGED_NOWAIT : MAD_GFP_CHARGED;
}

/* Whether @memcg can spare @size more bytes for this file. Sleeps. */
bool umad_queue_may_grow(struct umad_queue *queue, struct mem_cgroup *memcg, size_t size)
{
	/* An old count only moves the point at which the cgroup is first asked. */
	u64 held = READ_ONCE(queue->queued) + data_race(queue->outstanding);

	return held + size / IB_MGMT_MAD_SIZE < LONG_QUEUE ||
	       umad_memcg_has_headroom(memcg, size, umad_queue_gfp(queue));
}

/* For a received message; to be freed with kvfree(). */
void *umad_queue_alloc(struct umad_queue *queue, struct mem_cgroup *memcg, size_t size)
{
	if (!umad_queue_may_grow(queue, memcg, size))
		return NULL;
	return mad_memcg_alloc(memcg, size, umad_queue_gfp(queue));
}

/* Takes over an unsolicited @message, which came from kvmalloc() with its MAD. */
void umad_queue_add(struct umad_queue *queue, struct umad_message *message)
{
	spin_lock(&queue->lock);
	WRITE_ONCE(queue->queued, queue->queued + weight(message));
	umad_queue_link(queue, message, &queue->messages);
	spin_unlock(&queue->lock);
	umad_wake_readers(queue);
}

void umad_queue_count_drop(struct umad_queue *queue, bool no_memory)
{
	spin_lock(&queue->lock);
	queue->dropped++;
	if (no_memory && queue->length)
		WRITE_ONCE(queue->cgroup_full, true);
	spin_unlock(&queue->lock);
}

static int umad_compare_keys(struct rb_node *first, const struct rb_node *second)
{
	const struct umad_send_key *a = &rb_entry(first, struct umad_send, node)->key;
	const struct umad_send_key *b = &rb_entry(second, struct umad_send, node)->key;

	if (a->tid != b->tid)
		return a->tid < b->tid ? -1 : 1;
	if (a->kind != b->kind)
		return a->kind < b->kind ? -1 : 1;
	return memcmp(&a->gid, &b->gid, sizeof(a->gid));
}

/* On success @send, which came from kmalloc(), must go to umad_queue_end_send(). */
int umad_queue_begin_send(struct umad_queue *queue, struct umad_send *send, bool unique)
{
	int ret = 0;

	send->outcome.is_outcome = true;
	send->outcome.mad = &send->room;
	refcount_set(&send->refs, 1);
	RB_CLEAR_NODE(&send->node);

	spin_lock(&queue->lock);
	if (queue->outstanding >= READ_ONCE(max_outstanding))
		ret = -ENOBUFS;
	else if (unique && rb_find_add(&send->node, &queue->keys, umad_compare_keys))
		ret = -EINVAL;
	else
		queue->outstanding++;
	spin_unlock(&queue->lock);
	return ret;
}

static void umad_queue_retire(struct umad_queue *queue, struct umad_send *send)
{
	lockdep_assert_held(&queue->lock);

	if (!RB_EMPTY_NODE(&send->node))
		rb_erase(&send->node, &queue->keys);
	queue->outstanding--;
}

/*
 * The outcome takes over the send's place in the budget. The key is free before
 * a reader can see the outcome, so that reader may use the TID again at once.
 */
void umad_queue_report(struct umad_queue *queue, struct umad_send *send)
{
	send->reported = true;
	refcount_inc(&send->refs);

	spin_lock(&queue->lock);
	umad_queue_retire(queue, send);
	queue->outstanding += weight(&send->outcome);
	umad_queue_link(queue, &send->outcome, &queue->messages);
	spin_unlock(&queue->lock);
	umad_wake_readers(queue);
}

void umad_queue_report_timeout(struct umad_queue *queue, struct umad_send *send)
{
	send->outcome.hdr.status = ETIMEDOUT;
	send->outcome.length = sizeof(send->room.mad_hdr);
	send->outcome.first_length = sizeof(send->room.mad_hdr);
	umad_queue_report(queue, send);
}

static void umad_put_send(struct umad_send *send)
{
	if (!refcount_dec_and_test(&send->refs))
		return;
	if (send->outcome.mad != &send->room)
		kvfree(send->outcome.mad);
	kfree(send);
}

void umad_queue_end_send(struct umad_queue *queue, struct umad_send *send)
{
	if (!send->reported) {
		spin_lock(&queue->lock);
		umad_queue_retire(queue, send);
		spin_unlock(&queue->lock);
	}
	umad_put_send(send);
}

static struct umad_message *umad_queue_take_first(struct umad_queue *queue)
{
	struct umad_message *message;

	spin_lock(&queue->lock);
	message = list_first_entry_or_null(&queue->messages, struct umad_message, link);
	if (queue->stopped) {
		message = ERR_PTR(-EIO);
	} else if (message) {
		list_del(&message->link);
		WRITE_ONCE(queue->length, queue->length - 1);
	}
	spin_unlock(&queue->lock);
	return message;
}

/*
 * The caller copies the message with no lock held, so a page fault delays nobody
 * else. It then either consumes the message or puts it back.
 */
struct umad_message *umad_queue_take(struct umad_queue *queue, bool wait)
{
	struct umad_message *message;
	int ret;

	if (!wait)
		return umad_queue_take_first(queue) ?: ERR_PTR(-EAGAIN);
	ret = wait_event_interruptible(queue->readable, (message = umad_queue_take_first(queue)));
	return ret ? ERR_PTR(ret) : message;
}

void umad_queue_put_back(struct umad_queue *queue, struct umad_message *message)
{
	spin_lock(&queue->lock);
	umad_queue_link(queue, message, queue->messages.next);
	spin_unlock(&queue->lock);
	umad_wake_readers(queue);
}

void umad_queue_consume(struct umad_queue *queue, struct umad_message *message)
{
	spin_lock(&queue->lock);
	if (message->is_outcome)
		queue->outstanding -= weight(message);
	else
		WRITE_ONCE(queue->queued, queue->queued - weight(message));
	WRITE_ONCE(queue->cgroup_full, false);
	spin_unlock(&queue->lock);

	if (message->is_outcome)
		umad_put_send(container_of(message, struct umad_send, outcome));
	else
		kvfree(message);
}
