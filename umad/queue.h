/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a file has to read, and the sends that may add to it.
 *
 * There are two budgets. A MAD that nobody asked for is dropped when the first
 * is spent. A send is refused when the second is, and otherwise keeps its place
 * in it, and the memory for its outcome, until that has been read. So no flood
 * and no shortage of memory can cost a request its outcome. Only a response of
 * more than one MAD needs more memory, and without that is reported as a timeout.
 *
 * All of it is charged to the program's memory cgroup.
 */
#ifndef UMAD_QUEUE_H
#define UMAD_QUEUE_H

#include <linux/rbtree.h>
#include <linux/refcount.h>
#include <linux/spinlock.h>
#include <linux/wait.h>
#include <madcore/memcg.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_user_mad.h>
#include <uapi/madcore/umad.h>

/**
 * struct umad_message - what one read() returns
 * @link: In the queue, except while a reader copies it.
 * @hdr: The header. For a received MAD, the reader fills in the length.
 * @mad: The whole message, with its headers once; in a timeout report, the
 *	request's header. Outside the message's own memory, it is from kvmalloc().
 * @length: Of @mad.
 * @first_length: Of its first MAD, for which a reader must have room.
 * @is_outcome: The message is part of a &struct umad_send.
 */
struct umad_message {
	struct list_head link;
	struct ib_user_mad_hdr hdr;
	void *mad;
	u32 length;
	u16 first_length;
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
 * @refs: One until send_handler, and one from queueing @outcome until it is read.
 * @is_response: The MAD that was written is a response.
 * @reported: @outcome has been queued. The send's handlers never overlap.
 * @key: What makes it unique.
 * @node: In the queue's @keys, or empty.
 * @room: The request's header, until a response of one MAD takes its place.
 */
struct umad_send {
	struct umad_message outcome;
	refcount_t refs;
	bool is_response;
	bool reported;
	struct umad_send_key key;
	struct rb_node node;
	struct ib_mad room;
};

/**
 * struct umad_queue - the messages of one file
 * @lock: Guards the rest. Only taken in process context.
 * @messages: Oldest first.
 * @length: Of @messages. Also read with no lock.
 * @keys: Unfinished sends. A tree, since peers choose the TIDs of responses and
 *	no choice can unbalance it.
 * @queued: What is spent of the budget for unsolicited MADs.
 * @outstanding: What is spent of the budget for sends and their outcomes.
 * @dropped: Unsolicited messages that were not queued.
 * @cgroup_full: A message has found no memory since the last was read.
 * @stopped: The device has gone, and reads fail.
 * @readable: Woken for a message, and by @stopped.
 */
struct umad_queue {
	spinlock_t lock;	/* guards all but @readable */
	struct list_head messages;
	u32 length;
	struct rb_root keys;
	u32 queued;
	u64 outstanding;
	u64 dropped;
	bool cgroup_full;
	bool stopped;
	wait_queue_head_t readable;
};

void umad_queue_init(struct umad_queue *queue);
void umad_queue_stop(struct umad_queue *queue);
void umad_queue_destroy(struct umad_queue *queue);
void umad_queue_status(struct umad_queue *queue, struct madcore_umad_status *status);
__poll_t umad_queue_poll(struct umad_queue *queue);

bool umad_queue_has_room(struct umad_queue *queue);
bool umad_queue_may_grow(struct umad_queue *queue, struct mem_cgroup *memcg, size_t size);
void *umad_queue_alloc(struct umad_queue *queue, struct mem_cgroup *memcg, size_t size);
void umad_queue_add(struct umad_queue *queue, struct umad_message *message);
void umad_queue_count_drop(struct umad_queue *queue, bool no_memory);

int umad_queue_begin_send(struct umad_queue *queue, struct umad_send *send, bool unique);
void umad_queue_report(struct umad_queue *queue, struct umad_send *send);
void umad_queue_report_timeout(struct umad_queue *queue, struct umad_send *send);
void umad_queue_end_send(struct umad_queue *queue, struct umad_send *send);

struct umad_message *umad_queue_take(struct umad_queue *queue, bool wait);
void umad_queue_put_back(struct umad_queue *queue, struct umad_message *message);
void umad_queue_consume(struct umad_queue *queue, struct umad_message *message);

#endif
