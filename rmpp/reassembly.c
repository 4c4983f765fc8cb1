// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sizes.h>

#include "mad/counters.h"
#include "mad/match.h"
#include "rmpp/packet.h"
#include "rmpp/reassembly.h"
#include "rmpp/receiver.h"

/* For each window. On a lossy link, one takes several of the sender's waits of 2 s. */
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

struct transfer_key {
	struct exchange_key exchange;
	u64 stream;	/* source QP, method and base version */
};

struct rmpp_reassembly {
	struct transfer_key key;
	struct mad_agent *agent;
	struct rmpp_receiver rx;
	struct mad_packer packer;
	u32 max_segments;
	struct age_list *list;
	struct list_head age_link;
	struct list_head agent_link;
	struct mad_timer timer;
	struct tid_entry by_transfer;
	struct tid_entry by_exchange;	/* once @reply_window is known */
	u32 reply_window;
};

/* The one that made progress longest ago comes first. */
struct age_list {
	struct list_head head;
	unsigned int count;
};

struct rmpp_table {
	struct tid_table index;
	struct rmpp_reassembly *recent;	/* segments come in runs; may be NULL */
	struct age_list unfinished;
	struct age_list finished;
	u64 segments;			/* held by all unfinished ones */
};

static __always_inline struct exchange_key exchange_key(const struct ib_mad_hdr *hdr, u64 peer)
{
	return (struct exchange_key){
		.tid = hdr->tid,
		.peer = peer,
		.service = (u64)mad_oui(hdr) << 16 | hdr->class_version << 8 | hdr->mgmt_class,
	};
}

static __always_inline struct transfer_key transfer_key(const struct mad_qp *qp,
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
	return tid_table_hash(&table->index, key, sizeof(*key)) & ~TID_SECOND_KEY;
}

static u32 exchange_hash(const struct rmpp_table *table, const struct exchange_key *key)
{
	return tid_table_hash(&table->index, key, sizeof(*key)) | TID_SECOND_KEY;
}

static __always_inline bool same_key(struct transfer_key a, struct transfer_key b)
{
	return a.exchange.tid == b.exchange.tid && a.exchange.peer == b.exchange.peer &&
	       a.exchange.service == b.exchange.service && a.stream == b.stream;
}

static __always_inline bool same_transfer(const struct tid_entry *entry, const void *key)
{
	return same_key(container_of(entry, struct rmpp_reassembly, by_transfer)->key,
			*(const struct transfer_key *)key);
}

static bool same_exchange(const struct tid_entry *entry, const void *key)
{
	return !memcmp(&container_of(entry, struct rmpp_reassembly, by_exchange)->key, key,
		       sizeof(struct exchange_key));
}

static noinline struct rmpp_reassembly *look_up(struct mad_qp *qp, const struct mad_recv *packet)
{
	struct transfer_key key = transfer_key(qp, packet);
	struct rmpp_table *table = qp->reassemblies;
	struct tid_entry *entry;

	entry = tid_table_find(&table->index, transfer_hash(table, &key), same_transfer, &key);
	table->recent = entry ? container_of(entry, struct rmpp_reassembly, by_transfer) : NULL;
	return table->recent;
}

struct rmpp_reassembly *rmpp_find(struct mad_qp *qp, const struct mad_recv *packet)
{
	struct rmpp_reassembly *recent = qp->reassemblies->recent;

	/* The TID alone tells most others apart, before their key is put together. */
	if (recent && recent->key.exchange.tid == packet->hdr.tid &&
	    same_key(recent->key, transfer_key(qp, packet)))
		return recent;
	return look_up(qp, packet);
}

struct mad_agent *rmpp_owner(const struct rmpp_reassembly *reassembly)
{
	return reassembly->agent;
}

static struct rmpp_table *table_of(const struct rmpp_reassembly *reassembly)
{
	return reassembly->agent->qp->reassemblies;
}

static bool is_finished(const struct rmpp_reassembly *reassembly)
{
	return reassembly->list == &table_of(reassembly)->finished;
}

static __always_inline void make_newest(struct rmpp_reassembly *reassembly, struct age_list *list)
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
static void discard_segments(struct rmpp_reassembly *reassembly)
{
	struct mad_qp *qp = reassembly->agent->qp;

	if (!reassembly->rx.held)
		return;
	qp->reassemblies->segments -= reassembly->rx.held;
	rmpp_receiver_discard(&reassembly->rx, &qp->garbage);
	mad_poller_kick(qp);
}

static void destroy(struct rmpp_reassembly *reassembly)
{
	struct rmpp_table *table = table_of(reassembly);

	if (table->recent == reassembly)
		table->recent = NULL;
	discard_segments(reassembly);
	mad_timer_disarm(&reassembly->timer);
	tid_table_del(&table->index, &reassembly->by_transfer);
	tid_table_del(&table->index, &reassembly->by_exchange);
	list_del(&reassembly->agent_link);
	list_del(&reassembly->age_link);
	reassembly->list->count--;
	kfree(reassembly);
}

/* Ends a reassembly early. If it is unfinished, the sender is told @status, unless 0. */
static void abandon(struct rmpp_reassembly *reassembly, enum mad_drop reason, u8 status)
{
	struct mad_qp *qp = reassembly->agent->qp;
	struct mad_recv *first;

	if (!is_finished(reassembly)) {
		first = first_segment(reassembly);
		mad_count_drop_of(qp, reassembly->agent, first, reason);
		if (status && qp->state != MAD_QP_CLOSED)
			rmpp_send_abort(qp, first, status);
	}
	destroy(reassembly);
}

static void deadline_passed(struct mad_timer *timer)
{
	abandon(container_of(timer, struct rmpp_reassembly, timer), MAD_DROP_RMPP_EXPIRED,
		IB_MGMT_RMPP_STATUS_T2L);
}

void rmpp_sender_gave_up(struct rmpp_reassembly *reassembly)
{
	if (!is_finished(reassembly))
		abandon(reassembly, MAD_DROP_RMPP_ABORTED, 0);
}

void rmpp_forget_agent(struct mad_agent *agent)
{
	struct rmpp_reassembly *reassembly, *next;

	lockdep_assert_held(&agent->qp->lock);

	list_for_each_entry_safe(reassembly, next, &agent->reassemblies, agent_link)
		abandon(reassembly, MAD_DROP_AGENT_GONE, 0);
}

/* The last of them is the one that holds the last byte that a message may have. */
static u32 max_segments(const struct mad_recv *first)
{
	u32 data = first->client.mad_seg_size - mad_data_offset(first->hdr.mgmt_class);
	u32 limit = min_t(u64, (u64)mad_limit(message_kb) * SZ_1K, SZ_1G);

	return DIV_ROUND_UP(limit, data);
}

static noinline struct rmpp_reassembly *create(struct mad_agent *agent,
					       const struct mad_recv *first)
{
	struct mad_qp *qp = agent->qp;
	struct rmpp_table *table = qp->reassemblies;
	struct rmpp_reassembly *reassembly;

	reassembly = kzalloc(sizeof(*reassembly), GFP_ATOMIC | __GFP_NOWARN);
	if (!reassembly)
		return NULL;

	reassembly->key = transfer_key(qp, first);
	reassembly->agent = agent;
	reassembly->max_segments = max_segments(first);
	rmpp_receiver_init(&reassembly->rx, mad_recv_queue_size / WINDOWS_PER_QUEUE);
	INIT_LIST_HEAD(&reassembly->age_link);
	make_newest(reassembly, &table->unfinished);
	list_add_tail(&reassembly->agent_link, &agent->reassemblies);
	tid_entry_init(&reassembly->by_exchange);
	tid_table_add(&table->index, &reassembly->by_transfer,
		      transfer_hash(table, &reassembly->key));
	mad_timer_init(&reassembly->timer, deadline_passed);
	mad_timer_arm(&qp->timers, &reassembly->timer, REASSEMBLY_TIME_MS);
	return reassembly;
}

static __always_inline bool holds_too_much(const struct mad_qp *qp)
{
	return qp->reassemblies->segments * qp->port->mad_size >
	       (u64)mad_limit(reassembly_kb) * SZ_1K;
}

/* The stalest go first, so abandoned transfers cannot lock out a live one. */
static void keep_within_limits(struct mad_qp *qp)
{
	struct rmpp_table *table = qp->reassemblies;
	unsigned int limit = mad_limit(reassemblies);

	while (table->unfinished.count > limit || holds_too_much(qp))
		abandon(oldest(&table->unfinished), MAD_DROP_RMPP_EVICTED,
			IB_MGMT_RMPP_STATUS_RESX);
	while (table->finished.count > limit)
		destroy(oldest(&table->finished));
}

static noinline struct mad_recv *finish(struct rmpp_reassembly *reassembly)
{
	struct mad_qp *qp = reassembly->agent->qp;
	struct mad_recv *message;

	qp->reassemblies->segments -= reassembly->rx.contiguous;
	message = rmpp_receiver_take_message(&reassembly->rx);

	/* The duplicates of a response match no request any more, and get no further. */
	if (mad_is_response(&message->hdr)) {
		destroy(reassembly);
		return message;
	}
	discard_segments(reassembly);
	make_newest(reassembly, &qp->reassemblies->finished);
	mad_timer_arm(&qp->timers, &reassembly->timer, LINGER_TIME_MS);
	return message;
}

static struct mad_recv *keep(struct rmpp_reassembly *reassembly, struct mad_recv *segment,
			     enum rmpp_segment_verdict verdict)
{
	struct mad_qp *qp = reassembly->agent->qp;
	u32 number = rmpp_segment_number(segment);
	struct mad_recv *message = NULL;

	qp->reassemblies->segments++;
	if (unlikely(number > reassembly->max_segments)) {
		abandon(reassembly, MAD_DROP_RMPP_TOO_LONG, IB_MGMT_RMPP_STATUS_RESX);
		return NULL;
	}

	if (verdict != RMPP_SEGMENT_KEPT)
		rmpp_send_ack(qp, segment, reassembly->rx.acked, reassembly->rx.window_end);
	if (verdict == RMPP_SEGMENT_ENDS_WINDOW)
		mad_timer_arm(&qp->timers, &reassembly->timer, REASSEMBLY_TIME_MS);
	if (verdict == RMPP_SEGMENT_ENDS_MESSAGE) {
		message = finish(reassembly);
	} else {
		make_newest(reassembly, &qp->reassemblies->unfinished);
		if (number > 1 && number <= reassembly->rx.contiguous)
			mad_recv_pack(&reassembly->packer, first_segment(reassembly), segment);
	}
	keep_within_limits(qp);
	return message;
}

/* Takes over any @packet of the transfer if it is just the next segment, or returns false. */
bool rmpp_continue(struct rmpp_reassembly *reassembly, struct mad_recv *packet)
{
	struct mad_qp *qp = reassembly->agent->qp;

	lockdep_assert_held(&qp->lock);

	if (!rmpp_is_later_data(mad_rmpp_hdr(&packet->hdr)) ||
	    reassembly->rx.contiguous >= reassembly->max_segments ||
	    !rmpp_receiver_append(&reassembly->rx, packet))
		return false;
	qp->reassemblies->segments++;
	make_newest(reassembly, &qp->reassemblies->unfinished);
	mad_recv_pack(&reassembly->packer, first_segment(reassembly), packet);
	if (unlikely(holds_too_much(qp)))
		keep_within_limits(qp);
	return true;
}

/*
 * Takes over a valid DATA segment, for which rmpp_find() gave @reassembly.
 * Returns the whole message if this completed it.
 */
struct mad_recv *rmpp_reassemble(struct rmpp_reassembly *reassembly, struct mad_agent *agent,
				 struct mad_recv *segment)
{
	bool opens = !reassembly && rmpp_segment_number(segment) == 1;
	enum rmpp_segment_verdict verdict;
	struct mad_qp *qp = agent->qp;

	lockdep_assert_held(&qp->lock);

	if (opens)
		reassembly = create(agent, segment);
	if (!reassembly) {
		mad_drop_for(agent, segment,
			     opens ? MAD_DROP_NO_MEMORY : MAD_DROP_RMPP_NO_TRANSFER);
		return NULL;
	}

	verdict = rmpp_receiver_add(&reassembly->rx, segment);
	switch (verdict) {
	case RMPP_SEGMENT_ACKED_BEFORE:
		rmpp_send_ack(qp, segment, reassembly->rx.acked, reassembly->rx.window_end);
		fallthrough;
	case RMPP_SEGMENT_DUPLICATE:
		mad_drop_for(agent, segment, MAD_DROP_RMPP_DUPLICATE);
		return NULL;
	case RMPP_SEGMENT_PAST_WINDOW:
		mad_drop_for(agent, segment, MAD_DROP_RMPP_PAST_WINDOW);
		return NULL;
	default:
		return keep(reassembly, segment, verdict);
	}
}

/* The requester has turned a double-sided exchange round. False if it is too early. */
bool rmpp_note_reply_window(struct rmpp_reassembly *reassembly, u32 window)
{
	struct rmpp_table *table = table_of(reassembly);

	if (!is_finished(reassembly))
		return false;
	reassembly->reply_window = max(window, 1U);
	if (!tid_entry_listed(&reassembly->by_exchange))
		tid_table_add(&table->index, &reassembly->by_exchange,
			      exchange_hash(table, &reassembly->key.exchange));
	return true;
}

/* How many segments of @send may go before the first ACK. */
u32 rmpp_first_window(struct mad_qp *qp, struct mad_send *send)
{
	struct rmpp_table *table = qp->reassemblies;
	struct exchange_key key;
	struct tid_entry *entry;

	if (!table->finished.count || !mad_is_response(mad_send_hdr(send)))
		return 1;
	key = exchange_key(mad_send_hdr(send), mad_send_locate(send)->peer);
	entry = tid_table_find(&table->index, exchange_hash(table, &key), same_exchange, &key);
	return entry ? container_of(entry, struct rmpp_reassembly, by_exchange)->reply_window : 1;
}

int rmpp_table_create(struct mad_qp *qp)
{
	struct rmpp_table *table = kzalloc(sizeof(*table), GFP_KERNEL);

	if (!table)
		return -ENOMEM;
	if (tid_table_init(&table->index, &qp->lock)) {
		kfree(table);
		return -ENOMEM;
	}
	INIT_LIST_HEAD(&table->unfinished.head);
	INIT_LIST_HEAD(&table->finished.head);
	qp->reassemblies = table;
	return 0;
}

/* The QP is closed, so no packet and no post comes here any more. */
void rmpp_table_destroy(struct mad_qp *qp)
{
	struct rmpp_table *table = qp->reassemblies;
	struct mad_agent *agent;

	if (!table)
		return;
	spin_lock_irq(&qp->lock);
	list_for_each_entry(agent, &qp->agents, link)
		rmpp_forget_agent(agent);
	spin_unlock_irq(&qp->lock);

	tid_table_destroy(&table->index);
	kfree(table);
}
