// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "control/devices.h"

/* Our client data is the device's list of watches. This guards all of them. */
static DEFINE_MUTEX(watches_mutex);

int control_watch_begin(struct control_watch *watch, struct ib_device *device,
			wait_queue_head_t *wait)
{
	struct list_head *watches;

	mutex_lock(&watches_mutex);
	watches = ib_get_client_data(device, &control_client);
	if (watches) {
		watch->wait = wait;
		list_add(&watch->link, watches);
	}
	mutex_unlock(&watches_mutex);
	return watches ? 0 : -ENODEV;
}

/* Also for a zeroed watch that never began. */
void control_watch_end(struct control_watch *watch)
{
	mutex_lock(&watches_mutex);
	if (watch->wait && !watch->gone)
		list_del(&watch->link);
	mutex_unlock(&watches_mutex);
}

static int add_device(struct ib_device *device)
{
	struct list_head *watches = kmalloc(sizeof(*watches), GFP_KERNEL);

	if (!watches)
		return -ENOMEM;
	INIT_LIST_HEAD(watches);
	ib_set_client_data(device, &control_client, watches);
	return 0;
}

static void remove_device(struct ib_device *device, void *client_data)
{
	struct list_head *watches = client_data;
	struct control_watch *watch;

	mutex_lock(&watches_mutex);
	ib_set_client_data(device, &control_client, NULL);
	list_for_each_entry(watch, watches, link) {
		WRITE_ONCE(watch->gone, true);
		wake_up_interruptible(watch->wait);
	}
	mutex_unlock(&watches_mutex);
	kfree(watches);
}

struct ib_client control_client = {
	.name = "mad_control",
	.add = add_device,
	.remove = remove_device,
};
