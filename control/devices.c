// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "control/devices.h"

/* Our client data. Read under RCU or watches_mutex. */
struct control_device {
	struct ib_event_handler events;
	struct list_head watches;
	struct rcu_head rcu;
	u32 lids[];		/* by port number; ib_core caches no LID */
};

static DEFINE_MUTEX(watches_mutex);	/* guards every list of watches */

/* In any context. 0 if the port has none. */
u32 control_port_lid(const struct mad_port *port)
{
	struct control_device *known;
	u32 lid;

	rcu_read_lock();
	known = ib_get_client_data(port->device, &control_client);
	lid = known ? READ_ONCE(known->lids[port->num]) : 0;
	rcu_read_unlock();
	return lid;
}

int control_watch_begin(struct control_watch *watch, struct ib_device *device,
			wait_queue_head_t *wait)
{
	struct control_device *known;

	mutex_lock(&watches_mutex);
	known = ib_get_client_data(device, &control_client);
	if (known) {
		watch->wait = wait;
		list_add(&watch->link, &known->watches);
	}
	mutex_unlock(&watches_mutex);
	return known ? 0 : -ENODEV;
}

/* Also for a zeroed watch that never began. */
void control_watch_end(struct control_watch *watch)
{
	mutex_lock(&watches_mutex);
	if (watch->wait && !watch->gone)
		list_del(&watch->link);
	mutex_unlock(&watches_mutex);
}

static void read_lid(struct control_device *known, u32 num)
{
	struct ib_device *device = known->events.device;
	struct ib_port_attr attr;

	if (rdma_is_port_valid(device, num) && rdma_protocol_ib(device, num) &&
	    !ib_query_port(device, num, &attr))
		WRITE_ONCE(known->lids[num], attr.lid);
}

/* Some drivers raise only ClientReregister when a new LID comes with it. */
static void port_changed(struct ib_event_handler *events, struct ib_event *event)
{
	if (event->event == IB_EVENT_LID_CHANGE || event->event == IB_EVENT_CLIENT_REREGISTER ||
	    event->event == IB_EVENT_PORT_ACTIVE)
		read_lid(container_of(events, struct control_device, events),
			 event->element.port_num);
}

static int add_device(struct ib_device *device)
{
	struct control_device *known;
	unsigned int num;

	known = kzalloc(struct_size(known, lids, rdma_end_port(device) + 1), GFP_KERNEL);
	if (!known)
		return -ENOMEM;
	INIT_LIST_HEAD(&known->watches);
	INIT_IB_EVENT_HANDLER(&known->events, device, port_changed);
	ib_register_event_handler(&known->events);
	rdma_for_each_port(device, num)
		read_lid(known, num);
	ib_set_client_data(device, &control_client, known);
	return 0;
}

static void remove_device(struct ib_device *device, void *client_data)
{
	struct control_device *known = client_data;
	struct control_watch *watch;

	ib_unregister_event_handler(&known->events);

	mutex_lock(&watches_mutex);
	ib_set_client_data(device, &control_client, NULL);
	list_for_each_entry(watch, &known->watches, link) {
		WRITE_ONCE(watch->gone, true);
		wake_up_interruptible(watch->wait);
	}
	mutex_unlock(&watches_mutex);
	kfree_rcu(known, rcu);
}

struct ib_client control_client = {
	.name = "mad_control",
	.add = add_device,
	.remove = remove_device,
};
