/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a file has to read, and the sends that may add to it.
 *
 * There are two budgets. A MAD that nobody asked for is dropped when the first
 * is spent. A send is refused when the second is, and otherwise keeps its place
 * in it, and the memory for its outcome, until that has been read. So no flood
 * and no shortage of memory can cost a request its response or timeout report.
 */
#ifndef UMAD_QUEUE_H
#define UMAD_QUEUE_H

#include <linux/rbtree.h>
#include <linux/refcount.h>
#include <linux/spinlock.h>
#include <linux/wait.h>
#include <madcore/compat.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_user_mad.h>
#include <uapi/madcore/umad.h>

/**
 * struct umad_message - what one read() returns
 * @link: In the queue, except while a reader copies it.
 * @hdr: The header. For a received MAD, the reader fills in the length.
 * @recv: The received MAD, which the message owns; NULL in a timeout report.
 * @is_outcome: The message is part of a &struct umad_send.
 */
struct umad_message {
	struct list_head link;
	struct ib_user_mad_hdr hdr;
	struct ib_mad_recv_wc *recv;
	bool is_outcome;
};

/* Two unfinished sends of a file may not agree in all of this. */
struct umad_send_key {
	u64 tid;
	u32 kind;		/* the class, and for a response the LID or "has a GRH" */
	union ib_gid gid;	/* for a response with a GRH */
};

/**
 * struct umad_send - one write(), until it has ended and its outcome has been read
 * @outcome: Starts with the header as written, which a timeout report repeats.
 * @mad_hdr: The rest of a timeout report.
 * @refs: One until send_handler, and one from queueing @outcome until it is read.
 * @is_response: The MAD that was written is a response.
 * @reported: @outcome has been queued. The send's handlers never overlap.
 * @key: What makes it unique.
 * @node: In the queue's @keys, or empty.
 */
struct umad_send {
	struct umad_message outcome;
	struct ib_mad_hdr mad_hdr;
	refcount_t refs;
	bool is_response;
	bool reported;
	struct umad_send_key key;
	struct rb_node node;
};

/**
 * struct umad_queue - the messages of one file
 * @lock: Guards the rest. Only taken in process context.
 * @messages: Oldest first.
 * @keys: Unfinished sends. A tree, since peers choose the TIDs of responses and
 *	no choice can unbalance it.
 * @queued: What is spent of the budget for unsolicited MADs.
 * @outstanding: What is spent of the budget for sends and their outcomes.
 * @dropped: Unsolicited messages that were not queued.
 * @stopped: The device has gone, and reads fail.
 * @readable: Woken for a message, and by @stopped.
 */
struct umad_queue {
	spinlock_t lock;	/* guards all but @readable */
	struct list_head messages;
	struct rb_root keys;
	u32 queued;
	u64 outstanding;
	u64 dropped;
	bool stopped;
	wait_queue_head_t readable;
};

void umad_queue_init(struct umad_queue *queue);
void umad_queue_stop(struct umad_queue *queue);
void umad_queue_destroy(struct umad_queue *queue);
void umad_queue_status(struct umad_queue *queue, struct madcore_umad_status *status);
__poll_t umad_queue_poll(struct umad_queue *queue);

bool umad_queue_offer(struct umad_queue *queue, struct umad_message *message);
void umad_queue_count_drop(struct umad_queue *queue);

int umad_queue_begin_send(struct umad_queue *queue, struct umad_send *send, bool unique);
void umad_queue_report(struct umad_queue *queue, struct umad_send *send);
void umad_queue_end_send(struct umad_queue *queue, struct umad_send *send);

struct umad_message *umad_queue_take(struct umad_queue *queue, bool wait);
void umad_queue_put_back(struct umad_queue *queue, struct umad_message *message);
void umad_queue_consume(struct umad_queue *queue, struct umad_message *message);

#endif
