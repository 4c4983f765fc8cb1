// SPDX-License-Identifier: GPL-2.0-only
#include "inform/plan.h"

/* Topics that only await removal count too, which bounds them while the SA is silent. */
static bool wants_any(struct inform_index *index, bool generic)
{
	return !list_empty(&index->kinds[generic].any->subscribers) ||
	       index->kinds[generic].numbers > INFORM_MAX_NUMBERS;
}

bool inform_plan_wants(struct inform_index *index, const struct inform_topic *topic)
{
	bool wide = wants_any(index, topic->generic);

	if (inform_topic_is_any(topic))
		return wide;
	if (list_empty(&topic->subscribers))
		return false;
	return !wide || index->kinds[topic->generic].any->record == INFORM_REFUSED;
}

static bool is_answered(const struct inform_topic *topic)
{
	return topic->record == INFORM_PRESENT || topic->record == INFORM_REFUSED;
}

/* Whether the records that take over from the unwanted one of @topic are in place. */
static bool is_replaced(struct inform_index *index, const struct inform_topic *topic)
{
	struct inform_topic *other;
	unsigned long key;

	if (!inform_topic_is_any(topic))
		return list_empty(&topic->subscribers) ||
		       index->kinds[topic->generic].any->record == INFORM_PRESENT;

	xa_for_each_range(&index->topics, key, other, inform_topic_key(topic->generic, 0),
			  inform_topic_key(topic->generic, MADCORE_ANY_NUMBER))
		if (!list_empty(&other->subscribers) && !is_answered(other))
			return false;
	return true;
}

static bool needs_request(struct inform_index *index, const struct inform_topic *topic)
{
	if (inform_plan_wants(index, topic))
		return !is_answered(topic) || topic->ask_again;
	return (topic->record == INFORM_PRESENT || topic->record == INFORM_UNSURE) &&
	       is_replaced(index, topic);
}

/*
 * A topic whose record is to be added or removed, or NULL. The search goes round
 * from @first_key, so that a request which the SA ignores starves no other.
 */
struct inform_topic *inform_plan_next(struct inform_index *index, unsigned long first_key)
{
	struct inform_topic *topic, *earlier = NULL;
	unsigned long key;

	xa_for_each(&index->topics, key, topic) {
		if (!needs_request(index, topic))
			continue;
		if (key >= first_key)
			return topic;
		earlier = earlier ?: topic;
	}
	return earlier;
}

/* Forgets refusals that concern nobody, and frees what is dead. No request is out. */
void inform_plan_tidy(struct inform_index *index)
{
	struct inform_topic *topic;
	unsigned long key;

	xa_for_each(&index->topics, key, topic) {
		if (topic->record == INFORM_REFUSED && list_empty(&topic->subscribers) &&
		    !inform_plan_wants(index, topic))
			topic->record = INFORM_ABSENT;
		inform_topic_prune(index, topic);
	}
}

static bool doubt(struct inform_topic *topic)
{
	if (topic->record != INFORM_PRESENT)
		return false;
	topic->record = INFORM_UNSURE;
	return true;
}

/* The SA may be another one now, or have lost its memory. Returns true if it had records. */
bool inform_plan_doubt(struct inform_index *index)
{
	struct inform_topic *topic;
	bool interrupted = false;
	unsigned long key;

	xa_for_each(&index->topics, key, topic) {
		interrupted |= doubt(topic);
		topic->ask_again = true;
	}
	return interrupted;
}

/*
 * The SA lists this record. One that the port does not know of dates from before
 * a crash, or its removal was given up; it would double Reports, so it is removed.
 * Returns true if the port expected it.
 */
bool inform_plan_listed(struct inform_index *index, bool generic, u16 number)
{
	struct inform_topic *topic = inform_topic_find(index, generic, number);

	if (!topic && index->kinds[generic].numbers < INFORM_MAX_NUMBERS)
		topic = inform_topic_create(index, generic, number);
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
bool inform_plan_audited(struct inform_index *index, bool trust_list)
{
	struct inform_topic *topic;
	bool interrupted = false;
	unsigned long key;

	xa_for_each(&index->topics, key, topic) {
		if (!topic->listed) {
			topic->ask_again = true;
			interrupted |= trust_list && doubt(topic);
		}
		topic->listed = false;
	}
	return interrupted;
}
