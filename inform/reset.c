// SPDX-License-Identifier: GPL-2.0-only
/*
 * Subscriptions that outlast a firmware reset. A driver reports a fatal error, removes the
 * device, and adds a new one with the same GUID. The subscribers wait here for that, each with
 * its reference on the old port. If it does not come in time, they learn that the device is gone.
 */
#include "inform/port.h"

/* Guards the list, and changes of a subscription's port. Taken before a port's mutexes. */
static DEFINE_MUTEX(waiting_mutex);
static LIST_HEAD(waiting);

static void inform_stop_waiting(struct madcore_subscription *subscription)
{
	lockdep_assert_held(&waiting_mutex);

	list_del(&subscription->link);
	subscription->waits = false;
}

static void inform_gone(struct madcore_subscription *subscription)
{
	inform_queue_status_event(&subscription->queue, MADCORE_EVENT_GONE, 0);
}

static void inform_expiry_work(struct work_struct *work)
{
	struct madcore_subscription *subscription, *next;
	unsigned long now = jiffies, wait = MAX_JIFFY_OFFSET;

	mutex_lock(&waiting_mutex);
	list_for_each_entry_safe(subscription, next, &waiting, link) {
		if (time_before(now, subscription->waits_until)) {
			wait = min(wait, subscription->waits_until - now);
			continue;
		}
		inform_stop_waiting(subscription);
		inform_gone(subscription);
	}
	if (!list_empty(&waiting))
		queue_delayed_work(system_dfl_wq, to_delayed_work(work), wait);
	mutex_unlock(&waiting_mutex);
}

static DECLARE_DELAYED_WORK(expiry_work, inform_expiry_work);

/* The port's QP1 still runs, and no inform_port_changed() follows. */
void inform_port_remove(struct mad_port *mad_port, bool may_return)
{
	unsigned long until = jiffies + msecs_to_jiffies(mad_param(EVENT_RESET_WAIT_MS));
	struct madcore_subscription *subscription, *next;
	LIST_HEAD(detached);

	mutex_lock(&waiting_mutex);
	inform_port_shut(mad_port, &detached);
	list_for_each_entry_safe(subscription, next, &detached, link) {
		subscription->waits = may_return;
		subscription->waits_until = until;
		if (may_return)
			list_move_tail(&subscription->link, &waiting);
		else
			inform_gone(subscription);
	}
	if (!list_empty(&waiting))
		mod_delayed_work(system_dfl_wq, &expiry_work, 0);
	mutex_unlock(&waiting_mutex);

	inform_port_drain(mad_port);
}

/* A device that has come back in another network namespace is no longer the subscriber's. */
static bool inform_is_same_port(struct mad_port *old, struct mad_port *new)
{
	return old->device->node_guid == new->device->node_guid && old->num == new->num &&
	       new->qps[1] &&
	       rdma_dev_access_netns(new->device, read_pnet(&old->device->coredev.rdma_net));
}

/* The port has been published. */
void inform_port_add(struct mad_port *mad_port)
{
	struct madcore_subscription *subscription, *next;
	struct inform_port *old;

	inform_port_reopen(mad_port);
	mutex_lock(&waiting_mutex);
	list_for_each_entry_safe(subscription, next, &waiting, link) {
		old = subscription->port;
		if (!inform_is_same_port(old->mad_port, mad_port))
			continue;
		inform_stop_waiting(subscription);
		subscription->state = INFORM_WAITING;
		if (inform_port_join(mad_port->device, mad_port->num, subscription)) {
			subscription->port = old;
			inform_gone(subscription);
		} else {
			mad_port_put(old->mad_port);
		}
	}
	mutex_unlock(&waiting_mutex);
}

/* Afterwards nothing is added to the subscriber's queue. */
void inform_leave(struct madcore_subscription *subscription)
{
	mutex_lock(&waiting_mutex);
	if (subscription->waits)
		inform_stop_waiting(subscription);
	inform_port_leave(subscription);
	mutex_unlock(&waiting_mutex);
}

/* There are no subscribers. */
void inform_resets_exit(void)
{
	cancel_delayed_work_sync(&expiry_work);
}
