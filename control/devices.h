/* SPDX-License-Identifier: GPL-2.0-only */
/* Tells a capture when its device goes. */
#ifndef MADCORE_CONTROL_DEVICES_H
#define MADCORE_CONTROL_DEVICES_H

#include <linux/wait.h>
#include <rdma/ib_verbs.h>

struct control_watch {
	wait_queue_head_t *wait;	/* woken when @gone is set */
	bool gone;
	struct list_head link;
};

extern struct ib_client control_client;

int control_watch_begin(struct control_watch *watch, struct ib_device *device,
			wait_queue_head_t *wait);
void control_watch_end(struct control_watch *watch);

#endif
