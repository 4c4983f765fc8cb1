/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A port's subscribers, by topic. A topic is a kind of Notice (generic or vendor)
 * and either one number or any, and is also all that the SA is ever asked for.
 * So a Report concerns two topics at most, however many there are.
 *
 * All of this is under port->mutex.
 */
#ifndef MADCORE_INFORM_INDEX_H
#define MADCORE_INFORM_INDEX_H

#include <linux/xarray.h>

#include "inform/queue.h"
#include "mad/label.h"

/* What the port knows of a topic's record at the SA. */
enum inform_record {
	INFORM_ABSENT,
	INFORM_UNSURE,		/* a request has no answer yet, or the SA may have forgotten */
	INFORM_PRESENT,
	INFORM_REFUSED,
};

/* One for a number lives while it has subscribers or its record is not absent. */
struct inform_topic {
	struct list_head subscribers;
	bool generic;
	u16 number;
	enum inform_record record;
	u16 refusal;		/* the status that came with INFORM_REFUSED */
	bool ask_again;		/* although the record is present or refused */
	bool listed;		/* by the audit that is being read */
};

struct inform_index {
	struct xarray topics;
	struct {
		struct inform_topic *any;
		unsigned int numbers;	/* how many other topics there are */
	} kinds[2];			/* by IsGeneric */
	unsigned int subscribers;
};

enum inform_standing {
	INFORM_WAITING,
	INFORM_SERVED,
	INFORM_DENIED,
};

/* The client's from madcore_subscribe() to madcore_unsubscribe(). */
struct madcore_subscription {
	struct inform_port *port;	/* holds a reference */
	struct madcore_filter filter;
	struct mad_label label;
	struct inform_queue queue;

	struct inform_topic *topic;	/* NULL once the device is gone */
	struct list_head link;
	enum inform_standing standing;
	bool accepted;			/* was told so, and of no refusal since */
};

static inline bool inform_topic_is_any(const struct inform_topic *topic)
{
	return topic->number == MADCORE_ANY_NUMBER;
}

static inline unsigned long inform_topic_key(bool generic, u16 number)
{
	return generic << 16 | number;
}

static inline struct inform_topic *inform_topic_find(struct inform_index *index, bool generic,
						     u16 number)
{
	return xa_load(&index->topics, inform_topic_key(generic, number));
}

int inform_index_init(struct inform_index *index);
void inform_index_destroy(struct inform_index *index);
struct inform_topic *inform_topic_create(struct inform_index *index, bool generic, u16 number);
void inform_topic_prune(struct inform_index *index, struct inform_topic *topic);

int inform_index_add(struct inform_index *index, struct madcore_subscription *subscription);
void inform_index_remove(struct inform_index *index, struct madcore_subscription *subscription);
void inform_index_announce(struct inform_index *index);
void inform_index_dismiss(struct inform_index *index);

#endif
