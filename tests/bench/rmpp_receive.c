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

static struct {
	struct segment segment;
	struct transfer *transfers;
	u32 rounds;
	u32 acks;

	/* What the job's thread waits for. */
	bool polled;
	const struct transfer *owing;
	u32 owed;
	wait_queue_head_t wait;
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

static bool host_has_caught_up(void)
{
	return READ_ONCE(peer.polled) && READ_ONCE(peer.owing->acked) >= peer.owed;
}

static void wake_if_caught_up(void)
{
	if (host_has_caught_up())
		wake_up(&peer.wait);
}

static enum ib_wc_status take_ack(void *unused, const struct madsim_packet *packet)
{
	const struct segment *ack = packet->data;
	struct transfer *transfer = &peer.transfers[transfer_index(ack)];

	expect(ack->rmpp.rmpp_type == IB_MGMT_RMPP_TYPE_ACK, "the host ended a transfer");
	transfer->window_end = be32_to_cpu(ack->rmpp.paylen_newwin);
	WRITE_ONCE(transfer->acked, be32_to_cpu(ack->rmpp.seg_num));
	peer.acks++;
	wake_if_caught_up();
	return IB_WC_SUCCESS;
}

static void polled_all(void *unused)
{
	WRITE_ONCE(peer.polled, true);
	if (peer.owing)
		wake_if_caught_up();
}

static bool await_host(void)
{
	return expect(wait_event_timeout(peer.wait, host_has_caught_up(), PATIENCE),
		      "the work came to a halt");
}

static bool send_round(void)
{
	struct madsim_packet packet = rig_packet(&peer.segment);
	u64 round = (u64)++peer.rounds << 32;
	u32 number, index, burst = 0;

	for (index = 0; index < job.load; index++)
		peer.transfers[index] = (struct transfer) { .window_end = 1 };
	peer.owing = peer.transfers;
	peer.owed = 0;

	for (number = 1; number <= nr_segments; number++) {
		number_segment(&peer.segment, number, nr_segments);
		for (index = 0; index < job.load; index++) {
			const struct transfer *transfer = &peer.transfers[index];

			if (burst == BURST || number > transfer->window_end) {
				if (!await_host())
					return false;
				burst = 0;
			}
			if (number == transfer->window_end || number == nr_segments) {
				peer.owing = transfer;
				peer.owed = number;
			}
			WRITE_ONCE(peer.polled, false);
			peer.segment.hdr.tid = cpu_to_be64(round | index);
			madsim_receive(rig.dev, &packet);
			burst++;
		}
	}
	return await_host() && await(&client.round_done);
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
		.polled_all = polled_all,
	};

	nr_segments = segments_per_message();
	memset(&peer, 0, sizeof(peer));
	memset(&client, 0, sizeof(client));
	init_segment(&peer.segment, IB_MGMT_RMPP_TYPE_DATA);
	init_waitqueue_head(&peer.wait);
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
