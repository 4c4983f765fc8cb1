/* SPDX-License-Identifier: GPL-2.0-only */
/* What a software HCA has to say to its program, held until that reads it. */
#ifndef MADSIM_BRIDGE_PEER_H
#define MADSIM_BRIDGE_PEER_H

#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/spinlock.h>
#include <linux/wait.h>

#include "../madsim.h"
#include "abi.h"

/* A message, allocated only up to the end of its payload. Its reader frees it. */
struct bridge_item {
	struct list_head link;
	size_t size;
	u8 bytes[] __aligned(8);
};

/**
 * struct bridge_peer - the queue from one HCA to its program
 * @call_mutex: admits one call at a time; taken before @lock
 * @readable: woken when @items gains one
 * @progress: woken when @items loses one, a call is answered, or @closed is set
 * @lock: guards the rest
 * @items: packets in the order sent, behind at most one call
 * @nr_items: the length of @items
 * @unread_call: the present call, while it is in @items
 * @call_id: the number of the latest call
 * @answer: where its caller wants the answer; NULL once it is given or given up
 * @overruns: packets dropped because @items stayed full
 * @fail_send: the next send on QP1 is to fail; taken with xchg()
 * @closed: the program is gone, so nothing waits for it any more
 */
struct bridge_peer {
	struct mutex call_mutex;	/* see above */
	wait_queue_head_t readable;
	wait_queue_head_t progress;
	spinlock_t lock;		/* see above */
	struct list_head items;
	unsigned int nr_items;
	struct bridge_item *unread_call;
	u32 call_id;
	struct bridge_answer *answer;
	u64 overruns;
	int fail_send;
	bool closed;
};

extern const struct madsim_peer_ops bridge_peer_ops;

void bridge_peer_init(struct bridge_peer *peer);
void bridge_peer_close(struct bridge_peer *peer);
bool bridge_peer_readable(struct bridge_peer *peer);
struct bridge_item *bridge_peer_take(struct bridge_peer *peer);
int bridge_peer_answer(struct bridge_peer *peer, const struct bridge_answer *answer);
u64 bridge_peer_overruns(struct bridge_peer *peer);

#endif
