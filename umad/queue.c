// SPDX-License-Identifier: GPL-2.0-only
#include <linux/moduleparam.h>
#include <linux/poll.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "queue.h"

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
	if (!message->recv || message->recv->mad_len <= IB_MGMT_MAD_SIZE)
		return 1;
	return DIV_ROUND_UP((u32)message->recv->mad_len, IB_MGMT_MAD_SIZE);
}

static void umad_wake_readers(struct umad_queue *queue)
{
	if (wq_has_sleeper(&queue->readable))
		wake_up_interruptible_poll(&queue->readable, EPOLLIN | EPOLLRDNORM);
}

/* Takes over an unsolicited @message, which came from kmalloc(), if there is room. */
bool umad_queue_offer(struct umad_queue *queue, struct umad_message *message)
{
	bool room;

	spin_lock(&queue->lock);
	room = queue->queued < READ_ONCE(max_queued);
	if (room) {
		queue->queued += weight(message);
		list_add_tail(&message->link, &queue->messages);
	}
	spin_unlock(&queue->lock);

	if (room)
		umad_wake_readers(queue);
	return room;
}

void umad_queue_count_drop(struct umad_queue *queue)
{
	spin_lock(&queue->lock);
	queue->dropped++;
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
	list_add_tail(&send->outcome.link, &queue->messages);
	spin_unlock(&queue->lock);
	umad_wake_readers(queue);
}

static void umad_put_send(struct umad_send *send)
{
	if (refcount_dec_and_test(&send->refs))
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
	if (queue->stopped)
		message = ERR_PTR(-EIO);
	else if (message)
		list_del(&message->link);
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
	list_add(&message->link, &queue->messages);
	spin_unlock(&queue->lock);
	umad_wake_readers(queue);
}

void umad_queue_consume(struct umad_queue *queue, struct umad_message *message)
{
	spin_lock(&queue->lock);
	if (message->is_outcome)
		queue->outstanding -= weight(message);
	else
		queue->queued -= weight(message);
	spin_unlock(&queue->lock);

	if (message->recv)
		ib_free_recv_mad(message->recv);
	if (message->is_outcome)
		umad_put_send(container_of(message, struct umad_send, outcome));
	else
		kfree(message);
}
