// SPDX-License-Identifier: GPL-2.0-only
/*
 * The peer sends job.load messages at a time, a segment of each in turn. After
 * a burst it waits until the host has polled it and sent the ACKs that it owes.
 * The low half of a TID is the transfer's index, and the high half the round.
 */

#include "bench.h"

static u32 nr_segments;

struct transfer {
	u32 acked;
	u32 window_end;
};

struct bare_transfer {
	struct segment ack;
	u32 received;
	u32 window_end;
};

/* It runs in the device's workqueue, and the job's thread sets it up between rounds. */
static struct {
	struct segment burst[BURST];
	struct transfer *transfers;
	u32 rounds;
	u32 acks;
	bool sending;
	struct completion round_sent;

	/* The next segment. */
	u32 number;
	u32 index;

	/* What it waits for. */
	bool polled;
	const struct transfer *owing;
	u32 owed;
} peer;

static struct {
	struct ib_mad_agent *agent;
	struct bare_transfer *bare_transfers;
	u32 messages;
	struct completion round_done;
} client;

static u32 transfer_index(const struct segment *segment)
{
	u32 index = be64_to_cpu(segment->hdr.tid);

	return expect(index < job.load, "a TID was changed") ? index : 0;
}

static enum ib_wc_status take_ack(void *unused, const struct madsim_packet *packet)
{
	const struct segment *ack = packet->data;
	struct transfer *transfer = &peer.transfers[transfer_index(ack)];

	expect(ack->rmpp.rmpp_type == IB_MGMT_RMPP_TYPE_ACK, "the host ended a transfer");
	transfer->window_end = be32_to_cpu(ack->rmpp.paylen_newwin);
	transfer->acked = be32_to_cpu(ack->rmpp.seg_num);
	peer.acks++;
	return IB_WC_SUCCESS;
}

static void polled_all(void *unused)
{
	if (READ_ONCE(peer.sending) && !READ_ONCE(peer.polled)) {
		WRITE_ONCE(peer.polled, true);
		rig_wake_peer();
	}
}

/* Returns its length, which a closed window or the end of the round may cut short. */
static u32 fill_burst(void)
{
	u32 number = peer.number, index = peer.index, count;
	u64 round = (u64)peer.rounds << 32;

	for (count = 0; count < BURST && number <= nr_segments; count++) {
		const struct transfer *transfer = &peer.transfers[index];

		if (number > transfer->window_end)
			break;
		if (number == transfer->window_end || number == nr_segments) {
			peer.owing = transfer;
			peer.owed = number;
		}
		peer.burst[count].hdr.tid = cpu_to_be64(round | index);
		number_segment(&peer.burst[count], number, nr_segments);
		if (++index == job.load) {
			index = 0;
			number++;
		}
	}
	peer.number = number;
	peer.index = index;
	return count;
}

static void send_burst(void *unused)
{
	struct madsim_packet packet;
	u32 count;

	/* Pairs with the release in send_round(). */
	if (!smp_load_acquire(&peer.sending) || !READ_ONCE(peer.polled) ||
	    peer.owing->acked < peer.owed)
		return;

	count = fill_burst();
	if (count) {
		WRITE_ONCE(peer.polled, false);
		packet = rig_packet(peer.burst);
		madsim_receive_train(rig.dev, &packet, count);
	} else if (peer.number > nr_segments) {
		WRITE_ONCE(peer.sending, false);
		complete(&peer.round_sent);
	}
}

static bool send_round(void)
{
	u32 index;

	for (index = 0; index < job.load; index++)
		peer.transfers[index] = (struct transfer) { .window_end = 1 };
	peer.rounds++;
	peer.number = 1;
	peer.polled = true;
	peer.owing = peer.transfers;
	peer.owed = 0;
	/* Hands all of the above to send_burst(). */
	smp_store_release(&peer.sending, true);
	rig_wake_peer();
	return await(&peer.round_sent) && await(&client.round_done);
}

static void count_message(void)
{
	if (++client.messages == peer.rounds * job.load)
		complete(&client.round_done);
}

static void received(struct ib_mad_agent *agent, struct ib_mad_send_buf *request,
		     struct ib_mad_recv_wc *wc)
{
	expect(wc->mad_len == IB_MGMT_VENDOR_HDR + job.size, "a message has the wrong length");
	ib_free_recv_mad(wc);
	count_message();
}

/* The floor checks the order and acknowledges, but keeps no segment. */
static void bare_received(const void *mad)
{
	const struct segment *segment = mad;
	struct bare_transfer *transfer = &client.bare_transfers[transfer_index(segment)];
	u32 number = be32_to_cpu(segment->rmpp.seg_num);

	expect(number == ++transfer->received, "a segment was lost");
	if (number != 1 && number != transfer->window_end && number != nr_segments)
		return;

	transfer->window_end = number + GRANT;
	transfer->ack.hdr.tid = segment->hdr.tid;
	transfer->ack.rmpp.seg_num = segment->rmpp.seg_num;
	transfer->ack.rmpp.paylen_newwin = cpu_to_be32(transfer->window_end);
	bare_send(&transfer->ack);
	if (number == nr_segments) {
		transfer->received = 0;
		count_message();
	}
}

static bool open_bare(void)
{
	u32 n;

	client.bare_transfers = kvcalloc(job.load, sizeof(*client.bare_transfers), GFP_KERNEL);
	if (!bare_open(bare_received) || !expect(client.bare_transfers, "out of memory"))
		return false;
	for (n = 0; n < job.load; n++)
		init_segment(&client.bare_transfers[n].ack, IB_MGMT_RMPP_TYPE_ACK);
	return true;
}

/* A new agent remembers no finished transfer, which would slow a layer that keeps a list. */
static bool renew_agent(void)
{
	rig_unregister(client.agent);
	client.agent = rig_register_rmpp(unexpected_send, received);
	return client.agent;
}

static void measure(void)
{
	u32 n;

	if (!(job.bare ? open_bare() : renew_agent()) || !send_round())
		return;
	if (!job.bare && !renew_agent())
		return;

	meter_start();
	for (n = 0; n < job.count && send_round(); n++)
		;
	meter_stop((u64)job.count * job.load * nr_segments);
}

void run_rmpp_receive(void)
{
	static const struct madsim_peer_ops ops = {
		.transmit = take_ack,
		.sent_all = send_burst,
		.polled_all = polled_all,
	};
	u32 n;

	nr_segments = segments_per_message();
	memset(&peer, 0, sizeof(peer));
	memset(&client, 0, sizeof(client));
	for (n = 0; n < BURST; n++)
		init_segment(&peer.burst[n], IB_MGMT_RMPP_TYPE_DATA);
	init_completion(&peer.round_sent);
	init_completion(&client.round_done);
	peer.transfers = kvcalloc(job.load, sizeof(*peer.transfers), GFP_KERNEL);

	if (expect(peer.transfers, "out of memory") && rig_open(&ops)) {
		measure();
		if (job.bare)
			bare_close();
		rig_unregister(client.agent);
		kvfree(client.bare_transfers);
		rig_expect_packets(peer.acks, (job.count + 1ULL) * job.load * nr_segments);
		rig_close();
	}
	kvfree(peer.transfers);
}
