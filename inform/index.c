// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "inform/index.h"

/* There is no such topic yet. Returns NULL if memory is short. */
struct inform_topic *inform_topic_create(struct inform_index *index, bool generic, u16 number)
{
	struct inform_topic *topic = kzalloc(sizeof(*topic), GFP_KERNEL);

	if (!topic)
		return NULL;
	INIT_LIST_HEAD(&topic->subscribers);
	topic->generic = generic;
	topic->number = number;
	if (xa_insert(&index->topics, inform_topic_key(generic, number), topic, GFP_KERNEL)) {
		kfree(topic);
		return NULL;
	}

	if (inform_topic_is_any(topic))
		index->kinds[generic].any = topic;
	else
		index->kinds[generic].numbers++;
	return topic;
}

/* Frees @topic if nothing keeps it alive. */
void inform_topic_prune(struct inform_index *index, struct inform_topic *topic)
{
	if (inform_topic_is_any(topic) || topic->record != INFORM_ABSENT ||
	    !list_empty(&topic->subscribers))
		return;
	xa_erase(&index->topics, inform_topic_key(topic->generic, topic->number));
	index->kinds[topic->generic].numbers--;
	kfree(topic);
}

static enum inform_standing standing_of(struct inform_index *index, struct inform_topic *topic)
{
	if (topic->record == INFORM_PRESENT ||
	    index->kinds[topic->generic].any->record == INFORM_PRESENT)
		return INFORM_SERVED;
	return topic->record == INFORM_REFUSED ? INFORM_DENIED : INFORM_WAITING;
}

/*
 * An interruption is announced when it is over, not when it begins: a subscriber
 * that then reads the fabric's state afresh is left with no gap.
 */
static void announce(struct inform_index *index, struct madcore_subscription *subscription)
{
	enum inform_standing standing = standing_of(index, subscription->topic);
	struct inform_queue *queue = &subscription->queue;

	if (standing == subscription->standing)
		return;
	subscription->standing = standing;

	if (standing == INFORM_SERVED) {
		inform_queue_news(queue, subscription->accepted ? MADCORE_EVENT_MISSED :
								  MADCORE_EVENT_ACCEPTED, 0);
		subscription->accepted = true;
	} else if (standing == INFORM_DENIED) {
		inform_queue_news(queue, MADCORE_EVENT_REFUSED, subscription->topic->refusal);
		subscription->accepted = false;
	}
}

/* Tells each subscriber what a change of records means for it. */
void inform_index_announce(struct inform_index *index)
{
	struct madcore_subscription *subscription;
	struct inform_topic *topic;
	unsigned long key;

	xa_for_each(&index->topics, key, topic)
		list_for_each_entry(subscription, &topic->subscribers, link)
			announce(index, subscription);
}

int inform_index_add(struct inform_index *index, struct madcore_subscription *subscription)
{
	const struct madcore_filter *filter = &subscription->filter;
	struct inform_topic *topic;

	topic = inform_topic_find(index, filter->generic, filter->number) ?:
		inform_topic_create(index, filter->generic, filter->number);
	if (!topic)
		return -ENOMEM;

	subscription->topic = topic;
	list_add_tail(&subscription->link, &topic->subscribers);
	index->subscribers++;
	announce(index, subscription);
	return 0;
}

static void detach(struct inform_index *index, struct madcore_subscription *subscription)
{
	list_del(&subscription->link);
	subscription->topic = NULL;
	index->subscribers--;
}

void inform_index_remove(struct inform_index *index, struct madcore_subscription *subscription)
{
	struct inform_topic *topic = subscription->topic;

	detach(index, subscription);
	inform_topic_prune(index, topic);
}

/* Removes every subscriber, with word that the device is gone. */
void inform_index_dismiss(struct inform_index *index)
{
	struct madcore_subscription *subscription, *next;
	struct inform_topic *topic;
	unsigned long key;

	xa_for_each(&index->topics, key, topic) {
		list_for_each_entry_safe(subscription, next, &topic->subscribers, link) {
			detach(index, subscription);
			inform_queue_news(&subscription->queue, MADCORE_EVENT_GONE, 0);
		}
		inform_topic_prune(index, topic);
	}
}

int inform_index_init(struct inform_index *index)
{
	*index = (struct inform_index){};
	xa_init(&index->topics);
	if (inform_topic_create(index, false, MADCORE_ANY_NUMBER) &&
	    inform_topic_create(index, true, MADCORE_ANY_NUMBER))
		return 0;
	inform_index_destroy(index);
	return -ENOMEM;
}

/* It has no subscribers. */
void inform_index_destroy(struct inform_index *index)
{
	struct inform_topic *topic;
	unsigned long key;

	xa_for_each(&index->topics, key, topic)
		kfree(topic);
	xa_destroy(&index->topics);
}
