// SPDX-License-Identifier: GPL-2.0-only
/*
 * The software HCA's peer operations, turned into messages for a program.
 *
 * A program that stops reading can make us hold MAX_ITEMS packets and one
 * call, and can delay each by no more than the times below.
 */
#include <linux/slab.h>
#include <rdma/ib_smi.h>

#include "peer.h"

#define MAX_ITEMS	256
/* Like a link without credits: a send waits, but not for ever. */
#define PACKET_LIFETIME	HZ
#define CALL_TIMEOUT	(30 * HZ)

static_assert(sizeof(struct bridge_grh) == sizeof(struct ib_grh));
static_assert(sizeof(struct ib_mad) == BRIDGE_MAD_SIZE);
static_assert(BRIDGE_MAX_PAYLOAD == MADSIM_MAX_PAYLOAD);

static struct bridge_message *message_of(struct bridge_item *item)
{
	return (struct bridge_message *)item->bytes;
}

static struct bridge_item *new_item(enum bridge_message_type type, const void *payload, u32 len)
{
	size_t head = offsetof(struct bridge_message, packet.data);
	struct bridge_item *item;

	/* Sends must get out while memory is being reclaimed. */
	item = kzalloc(struct_size(item, bytes, head + len), GFP_NOIO);
	if (!item)
		return NULL;

	item->size = head + len;
	message_of(item)->type = type;
	message_of(item)->packet.len = len;
	if (len)
		memcpy(item->bytes + head, payload, len);
	return item;
}

static void unlink_item(struct bridge_peer *peer, struct bridge_item *item)
{
	lockdep_assert_held(&peer->lock);

	list_del(&item->link);
	peer->nr_items--;
	if (item == peer->unread_call)
		peer->unread_call = NULL;
}

/* Returns 0 once the queue owns @item, -EAGAIN while it is full, or -ENODEV. */
static int try_queue_packet(struct bridge_peer *peer, struct bridge_item *item)
{
	int err = 0;

	spin_lock(&peer->lock);
	if (peer->closed) {
		err = -ENODEV;
	} else if (peer->nr_items >= MAX_ITEMS) {
		err = -EAGAIN;
	} else {
		list_add_tail(&item->link, &peer->items);
		peer->nr_items++;
	}
	spin_unlock(&peer->lock);
	return err;
}

static void copy_address(struct bridge_packet *to, const struct madsim_packet *from)
{
	to->src_qpn = from->src_qpn;
	to->dest_qpn = from->dest_qpn;
	to->qkey = from->qkey;
	to->slid = from->slid;
	to->dlid = from->dlid;
	to->pkey = from->pkey;
	to->sl = from->sl;
	to->has_grh = from->has_grh;
	if (from->has_grh)
		memcpy(&to->grh, &from->grh, sizeof(to->grh));
}

/* A datagram that is lost on the way has still been sent. */
static enum ib_wc_status transmit(void *context, const struct madsim_packet *packet)
{
	struct bridge_peer *peer = context;
	struct bridge_item *item;
	int err = -ENOMEM;

	if (packet->src_qpn == 1 && xchg(&peer->fail_send, false))
		return IB_WC_LOC_QP_OP_ERR;

	item = new_item(BRIDGE_TRANSMIT, packet->data, packet->len);
	if (item) {
		copy_address(&message_of(item)->packet, packet);
		wait_event_timeout(peer->progress, (err = try_queue_packet(peer, item)) != -EAGAIN,
				   PACKET_LIFETIME);
	}
	if (!err) {
		wake_up_interruptible(&peer->readable);
		return IB_WC_SUCCESS;
	}

	kfree(item);
	spin_lock(&peer->lock);
	peer->overruns++;
	spin_unlock(&peer->lock);
	return IB_WC_SUCCESS;
}

/* A call overtakes the packets, as firmware does not wait for the link. */
static void begin_call(struct bridge_peer *peer, struct bridge_item *item,
		       struct bridge_answer *answer)
{
	lockdep_assert_held(&peer->call_mutex);

	spin_lock(&peer->lock);
	message_of(item)->call_id = ++peer->call_id;
	peer->answer = answer;
	peer->unread_call = item;
	list_add(&item->link, &peer->items);
	peer->nr_items++;
	spin_unlock(&peer->lock);
	wake_up_interruptible(&peer->readable);
}

static bool call_is_over(struct bridge_peer *peer)
{
	bool over;

	spin_lock(&peer->lock);
	over = !peer->answer || peer->closed;
	spin_unlock(&peer->lock);
	return over;
}

/* Afterwards nothing refers to the caller's answer, and its item is gone. */
static void end_call(struct bridge_peer *peer)
{
	struct bridge_item *item;

	lockdep_assert_held(&peer->call_mutex);

	spin_lock(&peer->lock);
	peer->answer = NULL;
	item = peer->unread_call;
	if (item)
		unlink_item(peer, item);
	spin_unlock(&peer->lock);
	kfree(item);
}

/* Consumes @item. The wait is killable because the program itself calls, in PLUG. */
static enum bridge_verdict call_program(struct bridge_peer *peer, struct bridge_item *item,
					struct bridge_answer *answer)
{
	if (mutex_lock_killable(&peer->call_mutex)) {
		kfree(item);
		return BRIDGE_FAILED;
	}
	answer->verdict = BRIDGE_FAILED;
	begin_call(peer, item, answer);
	wait_event_killable_timeout(peer->progress, call_is_over(peer), CALL_TIMEOUT);
	end_call(peer);
	mutex_unlock(&peer->call_mutex);
	return answer->verdict;
}

static bool is_for_firmware(const struct ib_mad_hdr *hdr)
{
	if (hdr->method != IB_MGMT_METHOD_GET && hdr->method != IB_MGMT_METHOD_SET)
		return false;

	switch (hdr->mgmt_class) {
	case IB_MGMT_CLASS_SUBN_LID_ROUTED:
	case IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE:
		return hdr->attr_id != IB_SMP_ATTR_SM_INFO;
	case IB_MGMT_CLASS_PERF_MGMT:
		return true;
	default:
		return false;
	}
}

static int process_mad(void *peer, const struct madsim_mad_call *call)
{
	struct bridge_answer answer;
	struct bridge_item *item;

	if (!is_for_firmware(&call->in->mad_hdr))
		return IB_MAD_RESULT_SUCCESS;

	item = new_item(BRIDGE_CALL_MAD, call->in, BRIDGE_MAD_SIZE);
	if (!item)
		return IB_MAD_RESULT_FAILURE;

	switch (call_program(peer, item, &answer)) {
	case BRIDGE_DONE:
		memcpy(call->out, answer.mad, sizeof(answer.mad));
		return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
	case BRIDGE_NOT_MINE:
		return IB_MAD_RESULT_SUCCESS;
	default:
		return IB_MAD_RESULT_FAILURE;
	}
}

static int modify_port(void *peer, u32 port, u32 cap_flags)
{
	struct bridge_item *item = new_item(BRIDGE_CALL_CAPS, NULL, 0);
	struct bridge_answer answer;

	if (!item)
		return -ENOMEM;
	message_of(item)->cap_flags = cap_flags;
	return call_program(peer, item, &answer) == BRIDGE_DONE ? 0 : -EIO;
}

const struct madsim_peer_ops bridge_peer_ops = {
	.transmit = transmit,
	.process_mad = process_mad,
	.modify_port = modify_port,
};

void bridge_peer_init(struct bridge_peer *peer)
{
	mutex_init(&peer->call_mutex);
	init_waitqueue_head(&peer->readable);
	init_waitqueue_head(&peer->progress);
	spin_lock_init(&peer->lock);
	INIT_LIST_HEAD(&peer->items);
}

/* From here on no packet is queued, and a call takes its item back at once. */
void bridge_peer_close(struct bridge_peer *peer)
{
	struct bridge_item *item;

	spin_lock(&peer->lock);
	peer->closed = true;
	spin_unlock(&peer->lock);
	wake_up(&peer->progress);

	while ((item = bridge_peer_take(peer)))
		kfree(item);
}

bool bridge_peer_readable(struct bridge_peer *peer)
{
	bool readable;

	spin_lock(&peer->lock);
	readable = peer->nr_items;
	spin_unlock(&peer->lock);
	return readable;
}

/* Returns the next message, which the caller then owns, or NULL. */
struct bridge_item *bridge_peer_take(struct bridge_peer *peer)
{
	struct bridge_item *item;

	spin_lock(&peer->lock);
	item = list_first_entry_or_null(&peer->items, struct bridge_item, link);
	if (item)
		unlink_item(peer, item);
	spin_unlock(&peer->lock);
	if (item)
		wake_up(&peer->progress);
	return item;
}

/* Returns -ESRCH if the caller has stopped waiting. */
int bridge_peer_answer(struct bridge_peer *peer, const struct bridge_answer *answer)
{
	int err = -ESRCH;

	spin_lock(&peer->lock);
	if (peer->answer && answer->call_id == peer->call_id) {
		*peer->answer = *answer;
		peer->answer = NULL;
		err = 0;
	}
	spin_unlock(&peer->lock);
	wake_up(&peer->progress);
	return err;
}

u64 bridge_peer_overruns(struct bridge_peer *peer)
{
	u64 overruns;

	spin_lock(&peer->lock);
	overruns = peer->overruns;
	spin_unlock(&peer->lock);
	return overruns;
}
