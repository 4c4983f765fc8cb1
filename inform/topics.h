/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A port's subscribers, by topic. A topic is a kind of Notice (generic or vendor)
 * and either one number or any, and is also all that the SA is ever asked for.
 * So a Report concerns two topics at most, however many there are.
 *
 * The SA sends one Report for each record that matches, and the copies cannot be
 * told from an event that happened twice. So for each kind of Notice a port has
 * either one record for each number in demand, or a single one for any number.
 * Going from one form to the other, it adds before it removes: for a moment an
 * event may come twice, but none is missed.
 *
 * All of this is under port->mutex.
 */
#ifndef MADCORE_INFORM_TOPICS_H
#define MADCORE_INFORM_TOPICS_H

#include <linux/xarray.h>

#include "agent/services.h"
#include "inform/queue.h"

/* For more numbers of one kind than this, the port asks for any number. */
#define INFORM_MAX_NUMBERS	16

/* What the port knows of a topic's record at the SA. */
enum inform_record {
	INFORM_ABSENT,
	INFORM_UNSURE,		/* a request has no answer yet, or the SA may have forgotten */
	INFORM_PRESENT,
	INFORM_REFUSED,
};

/* A topic for a number lives while it has subscribers or its record is not absent. */
struct inform_topic {
	struct list_head subscribers;
	bool generic;
	u16 number;
	enum inform_record record;
	u16 refusal;		/* the status that came with INFORM_REFUSED */
	bool ask_again;		/* even if the record is present or refused */
	bool has_sl;		/* a request has added the record, or may have, from @sl */
	u8 sl;
	bool listed;		/* by the audit that is being read */
};

struct inform_topics {
	struct xarray by_key;
	struct {
		struct inform_topic *any;
		unsigned int numbers;	/* how many other topics there are */
	} kinds[2];			/* by IsGeneric */
	unsigned int subscribers;
};

/* What a subscriber was last told of its subscription. */
enum inform_state {
	INFORM_WAITING,
	INFORM_SERVED,
	INFORM_DENIED,
};

/* The client's from madcore_subscribe() to madcore_unsubscribe(). */
struct madcore_subscription {
	struct inform_port *port;	/* with a reference on its mad_port */
	struct madcore_filter filter;
	struct mad_label label;
	struct mad_subscriber subscriber;	/* listed while it has @topic */
	struct inform_queue queue;

	struct inform_topic *topic;	/* NULL once the device is gone */
	struct list_head link;
	enum inform_state state;
	bool accepted;			/* it has had ACCEPTED, and no REFUSED since */

	/* Under the mutex of reset.c, which has @link while the subscriber waits for a device. */
	bool waits;
	unsigned long waits_until;
};

static inline bool inform_topic_is_any(const struct inform_topic *topic)
{
	return topic->number == MADCORE_ANY_NUMBER;
}

static inline unsigned long inform_topic_key(bool generic, u16 number)
{
	return generic << 16 | number;
}

static inline struct inform_topic *inform_topic_find(struct inform_topics *topics, bool generic,
						     u16 number)
{
	return xa_load(&topics->by_key, inform_topic_key(generic, number));
}

int inform_topics_init(struct inform_topics *topics);
void inform_topics_destroy(struct inform_topics *topics);
struct inform_topic *inform_topic_create(struct inform_topics *topics, bool generic, u16 number);
void inform_topic_prune(struct inform_topics *topics, struct inform_topic *topic);

int inform_topics_add(struct inform_topics *topics, struct madcore_subscription *subscription);
void inform_topics_remove(struct inform_topics *topics, struct madcore_subscription *subscription);
void inform_topics_announce(struct inform_topics *topics);
void inform_topics_detach_all(struct inform_topics *topics, struct list_head *detached);

bool inform_topics_wants(struct inform_topics *topics, const struct inform_topic *topic);
struct inform_topic *inform_topics_next(struct inform_topics *topics, unsigned long first_key);
void inform_topics_tidy(struct inform_topics *topics);
bool inform_topics_invalidate(struct inform_topics *topics);
bool inform_topics_listed(struct inform_topics *topics, bool generic, u16 number);
bool inform_topics_audited(struct inform_topics *topics, bool trust_list);

#endif
