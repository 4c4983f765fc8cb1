// SPDX-License-Identifier: GPL-2.0-only
#include <linux/poll.h>
#include <linux/slab.h>
#include <madcore/memcg.h>

#include "inform/queue.h"

struct notice_entry {
	struct inform_entry entry;
	struct madcore_notice notice;
};

/* Runs nothing but handlers, each subscriber's as a work item of its own. */
static struct workqueue_struct *handler_wq;

static struct inform_entry *status_entry(struct inform_queue *queue, enum madcore_event_type type)
{
	return &queue->status_events[type - 1];
}

static void inform_queue_wake(struct inform_queue *queue)
{
	if (queue->handler)
		queue_work(handler_wq, &queue->work);
	else
		wake_up_poll(queue->wait, EPOLLIN | EPOLLRDNORM);
}

/* The LOST entry keeps its place: moved back at each loss, it might never be read. */
static void count_loss(struct inform_queue *queue)
{
	lockdep_assert_held(&queue->lock);

	if (!queue->lost++)
		list_add_tail(&status_entry(queue, MADCORE_EVENT_LOST)->link, &queue->entries);
}

/* The other subscribers wait meanwhile, so a cgroup is reclaimed once, and not after a loss. */
static struct notice_entry *notice_entry_alloc(struct inform_queue *queue)
{
	if (!queue->memcg)
		return kmalloc(sizeof(struct notice_entry), GFP_KERNEL | __GFP_NOWARN);
	return mad_memcg_alloc(queue->memcg, sizeof(struct notice_entry),
			       READ_ONCE(queue->lost) ? MAD_GFP_CHARGED_NOWAIT :
			       GFP_KERNEL_ACCOUNT | __GFP_NORETRY | __GFP_NOWARN);
}

/* One caller at a time. Returns -ENOSPC or -ENOMEM if @notice was counted as lost. */
int inform_queue_notice(struct inform_queue *queue, const struct madcore_notice *notice)
{
	bool full = READ_ONCE(queue->notices) >= queue->limit;
	struct notice_entry *new = NULL;

	if (!full)
		new = notice_entry_alloc(queue);

	spin_lock(&queue->lock);
	if (new) {
		new->entry.type = MADCORE_EVENT_NOTICE;
		new->notice = *notice;
		list_add_tail(&new->entry.link, &queue->entries);
		WRITE_ONCE(queue->notices, queue->notices + 1);
	} else {
		count_loss(queue);
	}
	spin_unlock(&queue->lock);

	inform_queue_wake(queue);
	if (full)
		return -ENOSPC;
	return new ? 0 : -ENOMEM;
}

/* Replaces an unread event of the same type, so what is read last is what holds. */
void inform_queue_status_event(struct inform_queue *queue, enum madcore_event_type type, u16 status)
{
	spin_lock(&queue->lock);
	if (type == MADCORE_EVENT_REFUSED)
		queue->refusal = status;
	list_move_tail(&status_entry(queue, type)->link, &queue->entries);
	spin_unlock(&queue->lock);

	inform_queue_wake(queue);
}

static void inform_queue_consume(struct inform_queue *queue, struct inform_entry *entry,
				 struct madcore_event *event)
{
	struct notice_entry *old;

	lockdep_assert_held(&queue->lock);

	*event = (struct madcore_event){ .type = entry->type };
	list_del_init(&entry->link);

	switch (entry->type) {
	case MADCORE_EVENT_NOTICE:
		old = container_of(entry, struct notice_entry, entry);
		event->notice = old->notice;
		kvfree(old);
		WRITE_ONCE(queue->notices, queue->notices - 1);
		break;
	case MADCORE_EVENT_REFUSED:
		event->status = queue->refusal;
		break;
	case MADCORE_EVENT_LOST:
		event->lost = queue->lost;
		queue->lost = 0;
		break;
	default:
		break;
	}
}

bool inform_queue_take(struct inform_queue *queue, struct madcore_event *event)
{
	struct inform_entry *entry;

	spin_lock(&queue->lock);
	entry = list_first_entry_or_null(&queue->entries, struct inform_entry, link);
	if (entry)
		inform_queue_consume(queue, entry, event);
	spin_unlock(&queue->lock);
	return entry;
}

static void inform_handler_work(struct work_struct *work)
{
	struct inform_queue *queue = container_of(work, struct inform_queue, work);
	struct madcore_event event;

	while (inform_queue_take(queue, &event)) {
		queue->handler(queue->context, &event);
		cond_resched();
	}
}

void inform_queue_init(struct inform_queue *queue, const struct madcore_subscription_attr *attr,
		       unsigned int limit, bool for_process)
{
	enum madcore_event_type type;

	*queue = (struct inform_queue){
		.limit = limit,
		.handler = attr->handler,
		.context = attr->context,
		.wait = attr->wait,
		.memcg = for_process ? mad_memcg_get() : NULL,
	};
	INIT_WORK(&queue->work, inform_handler_work);
	spin_lock_init(&queue->lock);
	INIT_LIST_HEAD(&queue->entries);
	for (type = MADCORE_EVENT_ACCEPTED; type <= MADCORE_EVENT_GONE; type++) {
		status_entry(queue, type)->type = type;
		INIT_LIST_HEAD(&status_entry(queue, type)->link);
	}
}

/* Nothing adds to @queue any more. Waits for one call of the handler at most. */
void inform_queue_destroy(struct inform_queue *queue)
{
	struct inform_entry *entry, *next;
	LIST_HEAD(unread);

	spin_lock(&queue->lock);
	list_splice_init(&queue->entries, &unread);
	spin_unlock(&queue->lock);
	cancel_work_sync(&queue->work);

	list_for_each_entry_safe(entry, next, &unread, link)
		if (entry->type == MADCORE_EVENT_NOTICE)
			kvfree(container_of(entry, struct notice_entry, entry));
	mem_cgroup_put(queue->memcg);
}

int inform_queues_init(void)
{
	handler_wq = alloc_workqueue("ib_mad_events", WQ_UNBOUND, WQ_MAX_ACTIVE);
	return handler_wq ? 0 : -ENOMEM;
}

void inform_queues_exit(void)
{
	destroy_workqueue(handler_wq);
}
