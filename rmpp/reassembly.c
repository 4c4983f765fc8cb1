// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sizes.h>

#include "mad/match.h"
#include "rmpp/packet.h"
#include "rmpp/reassembly.h"
#include "rmpp/receiver.h"

/* For each window (C122). On a lossy link, one takes several of the sender's waits of 2 s. */
#define REASSEMBLY_TIME_MS	40000
/* A finished request is remembered, so that its duplicates are not a new one. */
#define LINGER_TIME_MS		10000
/* A window is this part of the receive queue, so that several senders fit. */
#define WINDOWS_PER_QUEUE	8

/* What the two halves of a double-sided exchange have in common. No padding. */
struct exchange_key {
	__be64 tid;
	u64 peer;
	u64 service;	/* class, class version and OUI */
};

/* C117: what tells one transfer from another. */
struct transfer_key {
	struct exchange_key exchange;
	u64 stream;	/* source QP, method and base version */
};

struct rmpp_reassembly {
	struct transfer_key key;
	struct rmpp_table *table;
	struct mad_agent *agent;
	struct rmpp_receiver rx;
	struct mad_packer packer;
	u32 max_segments;
	struct age_list *list;
	struct list_head age_link;
	struct list_head agent_link;
	struct mad_timer timer;
	struct mad_hnode by_transfer;
	struct mad_hnode by_exchange;	/* once @reply_window is known */
	u32 reply_window;
};

/* Reassemblies, with the one that made progress longest ago first. */
struct age_list {
	struct list_head head;
	unsigned int count;
};

struct rmpp_table {
	struct mad_qp *qp;
	rmpp_reply_fn reply;
	struct mad_htable index;
	struct rmpp_reassembly *recent;	/* segments come in runs; may be NULL */
	struct age_list unfinished;
	struct age_list finished;
	u64 segments;			/* in all unfinished reassemblies */
};

/* Control packets */

/* C116: a control packet has the headers of the one that it answers, in the other direction. */
static noinline void rmpp_send_control(struct rmpp_table *table, const struct mad_recv *packet,
				       struct ib_rmpp_hdr rmpp)
{
	struct mad_recv *control;

	control = mad_recv_copy(table->qp->port, packet, mad_data_offset(packet->hdr.mgmt_class));
	if (!control) {
		mad_stat_drop(table->qp, NULL, packet, MAD_DROP_NO_MEMORY);
		return;
	}
	control->hdr.method ^= IB_MGMT_METHOD_RESP;

	rmpp.rmpp_version = IB_MGMT_RMPP_VERSION;
	rmpp.rmpp_rtime_flags = IB_MGMT_RMPP_FLAG_ACTIVE;
	*mad_rmpp_hdr(&control->hdr) = rmpp;
	table->reply(table->qp, control);
}

void rmpp_send_ack(struct rmpp_table *table, const struct mad_recv *packet, u32 segment,
		   u32 window)
{
	struct ib_rmpp_hdr rmpp = {
		.rmpp_type = IB_MGMT_RMPP_TYPE_ACK,
		.seg_num = cpu_to_be32(segment),
		.paylen_newwin = cpu_to_be32(window),
	};

	rmpp_send_control(table, packet, rmpp);
}

/* C126: a lack of resources is the one status that travels in a STOP. */
void rmpp_send_abort(struct rmpp_table *table, const struct mad_recv *packet, u8 status)
{
	struct ib_rmpp_hdr rmpp = {
		.rmpp_type = status == IB_MGMT_RMPP_STATUS_RESX ? IB_MGMT_RMPP_TYPE_STOP :
								  IB_MGMT_RMPP_TYPE_ABORT,
		.rmpp_status = status,
	};

	rmpp_send_control(table, packet, rmpp);
}

/* Finding a transfer */

static inline struct exchange_key exchange_key(const struct ib_mad_hdr *hdr, u64 peer)
{
	return (struct exchange_key){
		.tid = hdr->tid,
		.peer = peer,
		.service = (u64)mad_oui(hdr) << 16 | hdr->class_version << 8 | hdr->mgmt_class,
	};
}

static inline struct transfer_key transfer_key(const struct mad_qp *qp,
					       const struct mad_recv *packet)
{
	return (struct transfer_key){
		.exchange = exchange_key(&packet->hdr, mad_source_peer(qp->port, packet)),
		.stream = (u64)packet->wc.src_qp << 16 | packet->hdr.method << 8 |
			  packet->hdr.base_version,
	};
}

static u32 transfer_hash(const struct rmpp_table *table, const struct transfer_key *key)
{
	return mad_htable_hash(&table->index, key, sizeof(*key)) & ~MAD_HASH_SECOND_KEY;
}

static u32 exchange_hash(const struct rmpp_table *table, const struct exchange_key *key)
{
	return mad_htable_hash(&table->index, key, sizeof(*key)) | MAD_HASH_SECOND_KEY;
}

static inline bool same_key(struct transfer_key a, struct transfer_key b)
{
	return a.exchange.tid == b.exchange.tid && a.exchange.peer == b.exchange.peer &&
	       a.exchange.service == b.exchange.service && a.stream == b.stream;
}

static inline bool same_transfer(const struct mad_hnode *entry, const void *key)
{
	return same_key(container_of(entry, struct rmpp_reassembly, by_transfer)->key,
			*(const struct transfer_key *)key);
}

static bool rmpp_same_exchange(const struct mad_hnode *entry, const void *key)
{
	return !memcmp(&container_of(entry, struct rmpp_reassembly, by_exchange)->key, key,
		       sizeof(struct exchange_key));
}

struct rmpp_reassembly *rmpp_find(struct rmpp_table *table, const struct mad_recv *packet)
{
	struct transfer_key key = transfer_key(table->qp, packet);
	struct mad_hnode *entry;

	if (table->recent && same_key(table->recent->key, key))
		return table->recent;
	entry = mad_htable_find(&table->index, transfer_hash(table, &key), same_transfer, &key);
	table->recent = entry ? container_of(entry, struct rmpp_reassembly, by_transfer) : NULL;
	return table->recent;
}

struct mad_agent *rmpp_owner(const struct rmpp_reassembly *reassembly)
{
	return reassembly->agent;
}

/* A reassembly's life */

static bool is_finished(const struct rmpp_reassembly *reassembly)
{
	return reassembly->list == &reassembly->table->finished;
}

static inline void make_newest(struct rmpp_reassembly *reassembly, struct age_list *list)
{
	if (list_is_last(&reassembly->age_link, &list->head))
		return;
	if (reassembly->list)
		reassembly->list->count--;
	list_move_tail(&reassembly->age_link, &list->head);
	list->count++;
	reassembly->list = list;
}

static struct mad_recv *first_segment(const struct rmpp_reassembly *reassembly)
{
	return mad_recv_of_packet(reassembly->rx.in_order.next);
}

static struct rmpp_reassembly *oldest(struct age_list *list)
{
	return list_first_entry(&list->head, struct rmpp_reassembly, age_link);
}

/* There may be too many segments to free under the lock, so the poller does it. */
static void rmpp_discard_segments(struct rmpp_reassembly *reassembly)
{
	struct mad_qp *qp = reassembly->table->qp;

	if (!reassembly->rx.nr_segments)
		return;
	reassembly->table->segments -= reassembly->rx.nr_segments;
	rmpp_receiver_discard(&reassembly->rx, &qp->garbage);
	mad_qp_kick(qp);
}

static noinline void rmpp_reassembly_destroy(struct rmpp_reassembly *reassembly)
{
	struct rmpp_table *table = reassembly->table;

	if (table->recent == reassembly)
		table->recent = NULL;
	rmpp_discard_segments(reassembly);
	mad_timer_disarm(&reassembly->timer);
	mad_htable_del(&table->index, &reassembly->by_transfer);
	mad_htable_del(&table->index, &reassembly->by_exchange);
	list_del(&reassembly->agent_link);
	list_del(&reassembly->age_link);
	reassembly->list->count--;
	kfree(reassembly);
}

/* Ends a reassembly early. If it is unfinished, the sender is told @status, unless 0. */
static noinline void rmpp_abandon(struct rmpp_reassembly *reassembly, enum mad_drop reason,
				  u8 status)
{
	struct mad_qp *qp = reassembly->table->qp;
	struct mad_recv *first;

	if (!is_finished(reassembly)) {
		first = first_segment(reassembly);
		mad_stat_drop(qp, reassembly->agent, first, reason);
		if (status && qp->state != MAD_QP_CLOSED)
			rmpp_send_abort(reassembly->table, first, status);
	}
	rmpp_reassembly_destroy(reassembly);
}

static void rmpp_reassembly_expired(struct mad_timer *timer)
{
	rmpp_abandon(container_of(timer, struct rmpp_reassembly, timer), MAD_DROP_RMPP_EXPIRED,
		     IB_MGMT_RMPP_STATUS_T2L);
}

void rmpp_sender_gave_up(struct rmpp_reassembly *reassembly)
{
	if (!is_finished(reassembly))
		rmpp_abandon(reassembly, MAD_DROP_RMPP_ABORTED, 0);
}

/* @of_agent is the list that was given to rmpp_begin_message(). */
void rmpp_abandon_all(struct list_head *of_agent)
{
	struct rmpp_reassembly *reassembly, *next;

	list_for_each_entry_safe(reassembly, next, of_agent, agent_link)
		rmpp_abandon(reassembly, MAD_DROP_AGENT_GONE, 0);
}

/* How many segments a message may have. The last may reach past the limit in bytes. */
static u32 max_segments(const struct mad_recv *first)
{
	u32 data = first->mad_wc.mad_seg_size - mad_data_offset(first->hdr.mgmt_class);
	u32 limit = min_t(u64, (u64)mad_param(MAX_MESSAGE_KB) * SZ_1K, SZ_1G);

	return DIV_ROUND_UP(limit, data);
}

static struct rmpp_reassembly *rmpp_reassembly_create(struct rmpp_table *table,
						      struct mad_agent *agent,
						      struct list_head *of_agent,
						      const struct mad_recv *first)
{
	struct mad_qp *qp = table->qp;
	struct rmpp_reassembly *reassembly;

	reassembly = kzalloc(sizeof(*reassembly), GFP_ATOMIC | __GFP_NOWARN);
	if (!reassembly)
		return NULL;

	reassembly->key = transfer_key(qp, first);
	reassembly->table = table;
	reassembly->agent = agent;
	reassembly->max_segments = max_segments(first);
	rmpp_receiver_init(&reassembly->rx, mad_recv_queue_size / WINDOWS_PER_QUEUE);
	INIT_LIST_HEAD(&reassembly->age_link);
	make_newest(reassembly, &table->unfinished);
	list_add_tail(&reassembly->agent_link, of_agent);
	mad_hnode_init(&reassembly->by_exchange);
	mad_htable_add(&table->index, &reassembly->by_transfer,
		       transfer_hash(table, &reassembly->key));
	mad_timer_init(&reassembly->timer, rmpp_reassembly_expired);
	mad_timer_arm(&qp->timers, &reassembly->timer, REASSEMBLY_TIME_MS);
	return reassembly;
}

static bool holds_too_much(const struct rmpp_table *table)
{
	return table->segments * table->qp->port->mad_size >
	       (u64)mad_param(MAX_REASSEMBLY_KB) * SZ_1K;
}

/* The stalest go first, so abandoned transfers cannot lock out a live one. */
static void rmpp_evict(struct rmpp_table *table)
{
	unsigned int limit = mad_param(MAX_REASSEMBLIES);

	while (table->unfinished.count > limit || holds_too_much(table))
		rmpp_abandon(oldest(&table->unfinished), MAD_DROP_RMPP_EVICTED,
			     IB_MGMT_RMPP_STATUS_RESX);
	while (table->finished.count > limit)
		rmpp_reassembly_destroy(oldest(&table->finished));
}

static noinline struct mad_recv *rmpp_finish(struct rmpp_reassembly *reassembly)
{
	struct mad_qp *qp = reassembly->table->qp;
	struct mad_recv *message;

	reassembly->table->segments -= reassembly->rx.contiguous;
	message = rmpp_receiver_take_message(&reassembly->rx);

	/* C123: the duplicates of a response match no request any more, and get no further. */
	if (mad_is_response(&message->hdr)) {
		rmpp_reassembly_destroy(reassembly);
		return message;
	}
	rmpp_discard_segments(reassembly);
	make_newest(reassembly, &reassembly->table->finished);
	mad_timer_arm(&qp->timers, &reassembly->timer, LINGER_TIME_MS);
	return message;
}

/* Two equal ACKs: see recovery.c. A stock sender only notes the progress. */
static noinline void rmpp_report_gap(struct rmpp_reassembly *reassembly,
				     const struct mad_recv *segment)
{
	struct rmpp_receiver *rx = &reassembly->rx;

	if (!mad_port_param(reassembly->table->qp->port, RMPP_RECOVERY))
		return;
	rx->acked = rx->contiguous;
	rmpp_send_ack(reassembly->table, segment, rx->acked, rx->window_end);
	rmpp_send_ack(reassembly->table, segment, rx->acked, rx->window_end);
}

/* The receiver has taken @segment. Returns the message if that is whole now. */
static struct mad_recv *rmpp_segment_kept(struct rmpp_reassembly *reassembly,
					  struct mad_recv *segment,
					  enum rmpp_segment_verdict verdict)
{
	struct rmpp_table *table = reassembly->table;
	u32 number = rmpp_segment_number(segment);
	struct mad_recv *message = NULL;

	table->segments++;
	if (unlikely(number > reassembly->max_segments)) {
		rmpp_abandon(reassembly, MAD_DROP_RMPP_TOO_LONG, IB_MGMT_RMPP_STATUS_RESX);
		return NULL;
	}

	if (verdict != RMPP_SEGMENT_KEPT)
		rmpp_send_ack(table, segment, reassembly->rx.acked, reassembly->rx.window_end);
	else if (rmpp_receiver_has_new_gap(&reassembly->rx))
		rmpp_report_gap(reassembly, segment);
	if (verdict == RMPP_SEGMENT_ENDS_WINDOW)
		mad_timer_arm(&table->qp->timers, &reassembly->timer, REASSEMBLY_TIME_MS);
	if (verdict == RMPP_SEGMENT_ENDS_MESSAGE) {
		message = rmpp_finish(reassembly);
	} else {
		make_newest(reassembly, &table->unfinished);
		if (number > 1 && number <= reassembly->rx.contiguous)
			mad_recv_pack(&reassembly->packer, first_segment(reassembly), segment);
	}
	rmpp_evict(table);
	return message;
}

/* Takes over a valid DATA segment of the transfer. Returns the message if this has completed it. */
struct mad_recv *rmpp_add_segment(struct rmpp_reassembly *reassembly, struct mad_recv *segment)
{
	enum rmpp_segment_verdict verdict = rmpp_receiver_add(&reassembly->rx, segment);
	struct rmpp_table *table = reassembly->table;

	lockdep_assert_held(&table->qp->lock);

	switch (verdict) {
	case RMPP_SEGMENT_ACKED_BEFORE:
		rmpp_send_ack(table, segment, reassembly->rx.acked, reassembly->rx.window_end);
		fallthrough;
	case RMPP_SEGMENT_DUPLICATE:
		mad_drop(table->qp, reassembly->agent, segment, MAD_DROP_RMPP_DUPLICATE);
		return NULL;
	case RMPP_SEGMENT_PAST_WINDOW:
		mad_drop(table->qp, reassembly->agent, segment, MAD_DROP_RMPP_PAST_WINDOW);
		return NULL;
	default:
		return rmpp_segment_kept(reassembly, segment, verdict);
	}
}

/* As rmpp_add_segment(), for a segment for which rmpp_find() has found nothing. */
noinline struct mad_recv *rmpp_begin_message(struct rmpp_table *table, struct mad_agent *agent,
				    struct list_head *of_agent, struct mad_recv *segment)
{
	struct rmpp_reassembly *reassembly;

	/* C117: only segment 1 opens a transfer. */
	if (rmpp_segment_number(segment) != 1) {
		mad_drop(table->qp, agent, segment, MAD_DROP_RMPP_NO_TRANSFER);
		return NULL;
	}
	reassembly = rmpp_reassembly_create(table, agent, of_agent, segment);
	if (!reassembly) {
		mad_drop(table->qp, agent, segment, MAD_DROP_NO_MEMORY);
		return NULL;
	}
	return rmpp_add_segment(reassembly, segment);
}

/* Double-sided exchanges (C125) */

/* The requester has turned a double-sided exchange round. False if it is too early. */
bool rmpp_note_reply_window(struct rmpp_reassembly *reassembly, u32 window)
{
	struct rmpp_table *table = reassembly->table;

	if (!is_finished(reassembly))
		return false;
	reassembly->reply_window = max(window, 1U);
	if (!mad_hnode_hashed(&reassembly->by_exchange))
		mad_htable_add(&table->index, &reassembly->by_exchange,
			       exchange_hash(table, &reassembly->key.exchange));
	return true;
}

/* How many segments of @send may go before the first ACK: one, but for C125 (C112). */
u32 rmpp_first_window(struct rmpp_table *table, struct mad_send *send)
{
	struct exchange_key key;
	struct mad_hnode *entry;

	if (!table->finished.count || !mad_is_response(mad_send_hdr(send)))
		return 1;
	key = exchange_key(mad_send_hdr(send), mad_send_query_dest(send)->peer);
	entry = mad_htable_find(&table->index, exchange_hash(table, &key), rmpp_same_exchange,
				&key);
	return entry ? container_of(entry, struct rmpp_reassembly, by_exchange)->reply_window : 1;
}

/* The table */

/* NULL without memory. */
struct rmpp_table *rmpp_table_create(struct mad_qp *qp, rmpp_reply_fn reply)
{
	struct rmpp_table *table = kzalloc(sizeof(*table), GFP_KERNEL);

	if (!table || mad_htable_init(&table->index, &qp->lock)) {
		kfree(table);
		return NULL;
	}
	table->qp = qp;
	table->reply = reply;
	INIT_LIST_HEAD(&table->unfinished.head);
	INIT_LIST_HEAD(&table->finished.head);
	return table;
}

/* Empties the table. The QP is closed, so no packet comes here any more. */
void rmpp_table_stop(struct rmpp_table *table)
{
	spin_lock_irq(&table->qp->lock);
	while (table->unfinished.count)
		rmpp_abandon(oldest(&table->unfinished), MAD_DROP_AGENT_GONE, 0);
	while (table->finished.count)
		rmpp_reassembly_destroy(oldest(&table->finished));
	spin_unlock_irq(&table->qp->lock);
}

/* @table has been stopped, or is NULL. */
void rmpp_table_free(struct rmpp_table *table)
{
	if (table)
		mad_htable_destroy(&table->index);
	kfree(table);
}
