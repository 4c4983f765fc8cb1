// SPDX-License-Identifier: GPL-2.0-only
/* The functions of <madcore/inform.h>. */
#include <linux/export.h>
#include <madcore/memcg.h>

#include "inform/filter.h"
#include "inform/port.h"

static_assert(sizeof(struct madcore_filter) == 48);
static_assert(sizeof(struct madcore_notice) == 80);
static_assert(sizeof(struct madcore_event) == 96);

static void inform_identify(struct madcore_subscription *subscription, const void *caller)
{
	struct mad_subscriber *subscriber = &subscription->subscriber;

	subscriber->filter = &subscription->filter;
	subscriber->unread = &subscription->queue.notices;
	mad_owner_set_module(&subscriber->owner, caller);
	if (strcmp(subscriber->owner.name, "ib_umad"))
		return;
	mad_owner_set_process(&subscriber->owner);
	mad_sender_update(&subscriber->sender);
}

static void inform_free(struct madcore_subscription *subscription)
{
	inform_queue_destroy(&subscription->queue);
	mad_label_release(&subscription->label);
	mad_owner_release(&subscription->subscriber.owner);
	kfree(subscription);
}

/**
 * madcore_subscribe() - start to get a port's fabric events
 * @device: The device.
 * @port_num: Its port; 0 on a switch.
 * @attr: The filter and the means of delivery. They are copied.
 *
 * The SA's answer comes as an event, perhaps before this returns. While there is
 * no SM the subscription waits for one. It may outlive the device, and goes on
 * after a reset of its firmware.
 *
 * Context: Sleeps, but waits neither for the SA nor for a handler.
 * Return: The subscription, or an error pointer: -EINVAL for a meaningless filter,
 * too long a queue, no such port, or not exactly one of handler and wait queue;
 * -EOPNOTSUPP if the port has no InfiniBand SA or is an mlx4 virtual function;
 * -ENOSPC if it has all the subscribers it may have; -ENODEV if the device is
 * going away; -ENOMEM; or a security module's refusal.
 */
struct madcore_subscription *madcore_subscribe(struct ib_device *device, u32 port_num,
					       const struct madcore_subscription_attr *attr)
{
	unsigned int max_length = mad_param(MAX_QUEUED_EVENTS);
	struct madcore_subscription *subscription;
	int ret;

	if (!inform_filter_is_valid(&attr->filter) || attr->queue_length > max_length ||
	    !attr->handler == !attr->wait)
		return ERR_PTR(-EINVAL);

	subscription = kzalloc(sizeof(*subscription), MAD_GFP_CHARGED);
	if (!subscription)
		return ERR_PTR(-ENOMEM);
	subscription->filter = attr->filter;
	inform_identify(subscription, __builtin_return_address(0));
	inform_queue_init(&subscription->queue, attr, attr->queue_length ?: max_length,
			  subscription->subscriber.owner.pid);

	ret = mad_label_init(&subscription->label) ?:
	      inform_port_join(device, port_num, subscription);
	if (ret) {
		inform_free(subscription);
		return ERR_PTR(ret);
	}
	return subscription;
}
EXPORT_SYMBOL_GPL(madcore_subscribe);

/**
 * madcore_unsubscribe() - end a subscription and free it, with its unread events
 * @subscription: The subscription.
 *
 * On return its handler is not running and will not run, and its wait queue is
 * not used any more. The SA is told in the background, if it needs to know.
 *
 * Context: Sleeps until a running handler returns. Not from any event handler.
 */
void madcore_unsubscribe(struct madcore_subscription *subscription)
{
	inform_leave(subscription);
	inform_free(subscription);
}
EXPORT_SYMBOL_GPL(madcore_unsubscribe);

/**
 * madcore_take_event() - take the oldest event of a subscription without a handler
 * @subscription: The subscription.
 * @event: Filled in, if there is one.
 *
 * Context: Process context. Never sleeps, so it can be a wait_event() condition.
 * Return: Whether there was an event.
 */
bool madcore_take_event(struct madcore_subscription *subscription, struct madcore_event *event)
{
	return inform_queue_take(&subscription->queue, event);
}
EXPORT_SYMBOL_GPL(madcore_take_event);
