/* SPDX-License-Identifier: GPL-2.0-only */
/* Fabric events for kernel clients. Documentation/events.rst is the manual. */
#ifndef MADCORE_INFORM_H
#define MADCORE_INFORM_H

#include <linux/wait.h>
#include <uapi/madcore/events.h>

struct ib_device;
struct madcore_subscription;

/**
 * struct madcore_subscription_attr - what a subscription is made with
 * @filter: The Notices to get.
 * @queue_length: How many Notices may wait for the subscriber, at most the
 *	module parameter mad_max_queued_events; 0 for that many.
 * @handler: Called for each event, in order and one call at a time. It may sleep
 *	and may subscribe, but must not unsubscribe. @event lasts for the call.
 * @context: Passed to @handler.
 * @wait: Instead of @handler: woken when there is an event for
 *	madcore_take_event(). It must last until madcore_unsubscribe() returns.
 *
 * Zero the fields that you do not set: later releases may add some.
 */
struct madcore_subscription_attr {
	struct madcore_filter filter;
	unsigned int queue_length;
	void (*handler)(void *context, const struct madcore_event *event);
	void *context;
	wait_queue_head_t *wait;
};

struct madcore_subscription *madcore_subscribe(struct ib_device *device, u32 port_num,
					       const struct madcore_subscription_attr *attr);
void madcore_unsubscribe(struct madcore_subscription *subscription);
bool madcore_take_event(struct madcore_subscription *subscription, struct madcore_event *event);

#endif
