/* SPDX-License-Identifier: GPL-2.0-only */
/* issmN: the port shows IsSM while this is open, and one program at a time may open it. */
#ifndef UMAD_ISSM_H
#define UMAD_ISSM_H

#include <linux/fs.h>
#include <linux/mutex.h>
#include <linux/wait.h>

struct umad_port;

enum umad_issm_state {
	UMAD_ISSM_FREE,
	UMAD_ISSM_HELD,
	UMAD_ISSM_GONE,
};

struct umad_issm {
	struct mutex lock;	/* guards state, and is held while the bit changes */
	enum umad_issm_state state;
	wait_queue_head_t released;
};

extern const struct file_operations umad_issm_fops;

void umad_issm_init(struct umad_issm *issm);
void umad_issm_remove(struct umad_port *port);

#endif
