// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "inform/topics.h"

#define FIRST_SECURITY_TRAP	256
#define LAST_SECURITY_TRAP	259

/* There is no such topic yet. Returns NULL if memory is short. */
struct inform_topic *inform_topic_create(struct inform_topics *topics, bool generic, u16 number)
{
	struct inform_topic *topic = kzalloc(sizeof(*topic), GFP_KERNEL);

	if (!topic)
		return NULL;
	INIT_LIST_HEAD(&topic->subscribers);
	topic->generic = generic;
	topic->number = number;
	if (xa_insert(&topics->by_key, inform_topic_key(generic, number), topic, GFP_KERNEL)) {
		kfree(topic);
		return NULL;
	}

	if (inform_topic_is_any(topic))
		topics->kinds[generic].any = topic;
	else
		topics->kinds[generic].numbers++;
	return topic;
}

/* Frees @topic if nothing keeps it alive. */
void inform_topic_prune(struct inform_topics *topics, struct inform_topic *topic)
{
	if (inform_topic_is_any(topic) || topic->record != INFORM_ABSENT ||
	    !list_empty(&topic->subscribers))
		return;
	xa_erase(&topics->by_key, inform_topic_key(topic->generic, topic->number));
	topics->kinds[topic->generic].numbers--;
	kfree(topic);
}

static enum inform_state inform_state_of(struct inform_topics *topics, struct inform_topic *topic)
{
	if (topic->record == INFORM_PRESENT ||
	    topics->kinds[topic->generic].any->record == INFORM_PRESENT)
		return INFORM_SERVED;
	return topic->record == INFORM_REFUSED ? INFORM_DENIED : INFORM_WAITING;
}

/*
 * An interruption is announced when it is over, not when it begins: a subscriber
 * that then reads the fabric's state afresh is left with no gap.
 */
static void inform_announce(struct inform_topics *topics, struct madcore_subscription *subscription)
{
	enum inform_state state = inform_state_of(topics, subscription->topic);
	struct inform_queue *queue = &subscription->queue;

	if (state == subscription->state)
		return;
	subscription->state = state;

	if (state == INFORM_SERVED) {
		inform_queue_status_event(queue, subscription->accepted ? MADCORE_EVENT_MISSED :
								  MADCORE_EVENT_ACCEPTED, 0);
		subscription->accepted = true;
	} else if (state == INFORM_DENIED) {
		inform_queue_status_event(queue, MADCORE_EVENT_REFUSED,
					  subscription->topic->refusal);
		subscription->accepted = false;
	}
}

/* Tells each subscriber what a change of records means for it. */
void inform_topics_announce(struct inform_topics *topics)
{
	struct madcore_subscription *subscription;
	struct inform_topic *topic;
	unsigned long key;

	xa_for_each(&topics->by_key, key, topic)
		list_for_each_entry(subscription, &topic->subscribers, link)
			inform_announce(topics, subscription);
}

int inform_topics_add(struct inform_topics *topics, struct madcore_subscription *subscription)
{
	const struct madcore_filter *filter = &subscription->filter;
	struct inform_topic *topic;

	topic = inform_topic_find(topics, filter->generic, filter->number) ?:
		inform_topic_create(topics, filter->generic, filter->number);
	if (!topic)
		return -ENOMEM;

	subscription->topic = topic;
	list_add_tail(&subscription->link, &topic->subscribers);
	topics->subscribers++;
	inform_announce(topics, subscription);
	return 0;
}

static void inform_detach(struct inform_topics *topics, struct madcore_subscription *subscription)
{
	list_del(&subscription->link);
	subscription->topic = NULL;
	topics->subscribers--;
}

void inform_topics_remove(struct inform_topics *topics, struct madcore_subscription *subscription)
{
	struct inform_topic *topic = subscription->topic;

	inform_detach(topics, subscription);
	inform_topic_prune(topics, topic);
}

void inform_topics_detach_all(struct inform_topics *topics, struct list_head *detached)
{
	struct madcore_subscription *subscription, *next;
	struct inform_topic *topic;
	unsigned long key;

	xa_for_each(&topics->by_key, key, topic) {
		list_for_each_entry_safe(subscription, next, &topic->subscribers, link) {
			inform_detach(topics, subscription);
			list_add_tail(&subscription->link, detached);
		}
		inform_topic_prune(topics, topic);
	}
}

int inform_topics_init(struct inform_topics *topics)
{
	*topics = (struct inform_topics){};
	xa_init(&topics->by_key);
	if (inform_topic_create(topics, false, MADCORE_ANY_NUMBER) &&
	    inform_topic_create(topics, true, MADCORE_ANY_NUMBER))
		return 0;
	inform_topics_destroy(topics);
	return -ENOMEM;
}

/* There are no subscribers. */
void inform_topics_destroy(struct inform_topics *topics)
{
	struct inform_topic *topic;
	unsigned long key;

	xa_for_each(&topics->by_key, key, topic)
		kfree(topic);
	xa_destroy(&topics->by_key);
}

/* Which records the SA should have */

/* OpenSM grants these by number only for the SA key, yet reports them to a record for any. */
static bool wants_security_trap(struct inform_topics *topics)
{
	struct inform_topic *topic;
	u16 number;

	for (number = FIRST_SECURITY_TRAP; number <= LAST_SECURITY_TRAP; number++) {
		topic = inform_topic_find(topics, true, number);
		if (topic && !list_empty(&topic->subscribers))
			return true;
	}
	return false;
}

/* Topics that only await removal count too, which bounds them while the SA is silent. */
static bool wants_any(struct inform_topics *topics, bool generic)
{
	return !list_empty(&topics->kinds[generic].any->subscribers) ||
	       topics->kinds[generic].numbers > INFORM_MAX_NUMBERS ||
	       (generic && wants_security_trap(topics));
}

bool inform_topics_wants(struct inform_topics *topics, const struct inform_topic *topic)
{
	bool wide = wants_any(topics, topic->generic);

	if (inform_topic_is_any(topic))
		return wide;
	if (list_empty(&topic->subscribers))
		return false;
	return !wide || topics->kinds[topic->generic].any->record == INFORM_REFUSED;
}

static bool is_answered(const struct inform_topic *topic)
{
	return topic->record == INFORM_PRESENT || topic->record == INFORM_REFUSED;
}

/* Whether the records that take over from the unwanted one of @topic are in place. */
static bool inform_topic_is_replaced(struct inform_topics *topics, const struct inform_topic *topic)
{
	struct inform_topic *other;
	unsigned long key;

	if (!inform_topic_is_any(topic))
		return list_empty(&topic->subscribers) ||
		       topics->kinds[topic->generic].any->record == INFORM_PRESENT;

	xa_for_each_range(&topics->by_key, key, other, inform_topic_key(topic->generic, 0),
			  inform_topic_key(topic->generic, MADCORE_ANY_NUMBER))
		if (!list_empty(&other->subscribers) && !is_answered(other))
			return false;
	return true;
}

static bool inform_topic_needs_request(struct inform_topics *topics,
				       const struct inform_topic *topic)
{
	if (inform_topics_wants(topics, topic))
		return !is_answered(topic) || topic->ask_again;
	return (topic->record == INFORM_PRESENT || topic->record == INFORM_UNSURE) &&
	       inform_topic_is_replaced(topics, topic);
}

/*
 * A topic whose record is to be added or removed, or NULL. The search goes round
 * from @first_key, so that a request which the SA ignores starves no other.
 */
struct inform_topic *inform_topics_next(struct inform_topics *topics, unsigned long first_key)
{
	struct inform_topic *topic, *earlier = NULL;
	unsigned long key;

	xa_for_each(&topics->by_key, key, topic) {
		if (!inform_topic_needs_request(topics, topic))
			continue;
		if (key >= first_key)
			return topic;
		earlier = earlier ?: topic;
	}
	return earlier;
}

/* Forgets refusals that concern nobody, and frees what is dead. No request is out. */
void inform_topics_tidy(struct inform_topics *topics)
{
	struct inform_topic *topic;
	unsigned long key;

	xa_for_each(&topics->by_key, key, topic) {
		if (topic->record == INFORM_REFUSED && list_empty(&topic->subscribers) &&
		    !inform_topics_wants(topics, topic))
			topic->record = INFORM_ABSENT;
		inform_topic_prune(topics, topic);
	}
}

static bool inform_topic_invalidate(struct inform_topic *topic)
{
	if (topic->record != INFORM_PRESENT)
		return false;
	topic->record = INFORM_UNSURE;
	return true;
}

/* The SA may be another one now, or have lost its memory. Returns true if it had records. */
bool inform_topics_invalidate(struct inform_topics *topics)
{
	struct inform_topic *topic;
	bool interrupted = false;
	unsigned long key;

	xa_for_each(&topics->by_key, key, topic) {
		interrupted |= inform_topic_invalidate(topic);
		topic->ask_again = true;
	}
	return interrupted;
}

/*
 * The SA lists this record. One that the port does not know of dates from before
 * a crash, or its removal was given up; it would double Reports, so it is removed.
 * Returns true if the port expected it.
 */
bool inform_topics_listed(struct inform_topics *topics, bool generic, u16 number)
{
	struct inform_topic *topic = inform_topic_find(topics, generic, number);

	if (!topic && topics->kinds[generic].numbers < INFORM_MAX_NUMBERS)
		topic = inform_topic_create(topics, generic, number);
	if (!topic)
		return false;
	topic->listed = true;
	if (topic->record == INFORM_ABSENT)
		topic->record = INFORM_UNSURE;
	return topic->record == INFORM_PRESENT;
}

/*
 * Ends an audit: what was not listed is asked for again. With @trust_list, that
 * counts as an interruption, and the result says whether there was one.
 */
bool inform_topics_audited(struct inform_topics *topics, bool trust_list)
{
	struct inform_topic *topic;
	bool interrupted = false;
	unsigned long key;

	xa_for_each(&topics->by_key, key, topic) {
		if (!topic->listed) {
			topic->ask_again = true;
			interrupted |= trust_list && inform_topic_invalidate(topic);
		}
		topic->listed = false;
	}
	return interrupted;
}
