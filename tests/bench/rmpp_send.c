// SPDX-License-Identifier: GPL-2.0-only
/* The host sends long messages, one after another, and the peer acknowledges them. */

#include "bench.h"

static u32 nr_segments;

static struct {
	struct segment ack;
	u32 received;		/* of the present message */
	u32 window_end;
	bool ack_due;
	u32 acks;
	u32 messages;
} peer;

static struct {
	struct ib_mad_agent *agent;
	struct segment *bare_segments;
	u32 bare_sent;
	struct completion done;
} client;

static enum ib_wc_status take_segment(void *unused, const struct madsim_packet *packet)
{
	const struct segment *segment = packet->data;
	u32 number = ++peer.received;

	expect(segment->rmpp.seg_num == cpu_to_be32(number) && segment->stamp == number &&
	       number <= peer.window_end, "a segment was wrong, repeated or out of turn");
	if (unlikely(number == peer.window_end)) {
		peer.ack.hdr.tid = segment->hdr.tid;
		peer.ack_due = true;
	}
	return IB_WC_SUCCESS;
}

static void acknowledge(void *unused)
{
	struct madsim_packet packet;

	if (!peer.ack_due)
		return;

	peer.ack_due = false;
	peer.ack.rmpp.seg_num = cpu_to_be32(peer.received);
	peer.ack.rmpp.paylen_newwin = cpu_to_be32(peer.received + GRANT);
	peer.window_end = min(peer.received + GRANT, nr_segments);
	if (peer.received == nr_segments) {
		peer.messages++;
		peer.received = 0;
		peer.window_end = 1;
	}
	peer.acks++;
	packet = rig_packet(&peer.ack);
	madsim_receive(rig.dev, &packet);
}

/*
 * The stock layer posts a segment only when the last has completed. A switch to the
 * device's thread and back for each would charge it for what hardware does not cost.
 */
static void send_without_a_thread(void *unused)
{
	if (rig.ah)
		madsim_send_now(rig.dev, 1, rig.qpn);
}

static void send_bare_window(u32 window_end)
{
	struct segment *segment;

	while (client.bare_sent < window_end) {
		segment = &client.bare_segments[client.bare_sent++];
		number_segment(segment, client.bare_sent, nr_segments);
		segment->stamp = client.bare_sent;
		bare_send(segment);
	}
}

static void bare_acknowledged(const void *mad)
{
	const struct segment *ack = mad;

	if (be32_to_cpu(ack->rmpp.seg_num) == nr_segments)
		complete(&client.done);
	else
		send_bare_window(min(be32_to_cpu(ack->rmpp.paylen_newwin), nr_segments));
}

static bool open_bare(void)
{
	u32 n;

	client.bare_segments = kvcalloc(nr_segments, sizeof(*client.bare_segments), GFP_KERNEL);
	if (!bare_open(bare_acknowledged) || !expect(client.bare_segments, "out of memory"))
		return false;
	for (n = 0; n < nr_segments; n++)
		init_segment(&client.bare_segments[n], IB_MGMT_RMPP_TYPE_DATA);
	return true;
}

static void completed(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	expect(wc->status == IB_WC_SUCCESS, "a message failed");
	ib_free_send_mad(wc->send_buf);
	complete(&client.done);
}

static bool open_agent(void)
{
	client.agent = rig_register_rmpp(completed, NULL);
	return client.agent && rig_address_peer(client.agent->qp);
}

/* The client visits each segment, but writes only a stamp: its data is not the layer's cost. */
static void post_message(void)
{
	struct ib_mad_send_buf *message;
	struct segment *first;
	u32 number;

	message = ib_create_send_mad(client.agent, 1, 0, 1, IB_MGMT_VENDOR_HDR, job.size,
				     GFP_KERNEL, IB_MGMT_BASE_VERSION);
	if (!expect(!IS_ERR(message), "a message could not be made"))
		return;

	first = message->mad;
	init_segment(first, IB_MGMT_RMPP_TYPE_DATA);
	first->hdr.tid = cpu_to_be64((u64)client.agent->hi_tid << 32 | peer.messages);
	for (number = 1; number <= nr_segments; number++)
		*(u32 *)ib_get_rmpp_segment(message, number) = number;
	message->ah = rig.ah;
	if (!expect(!ib_post_send_mad(message, NULL), "a message was refused"))
		ib_free_send_mad(message);
}

static bool send_messages(u32 count)
{
	for (; count; count--) {
		client.bare_sent = 0;
		if (job.bare)
			send_bare_window(1);
		else
			post_message();
		if (has_failed() || !await(&client.done))
			return false;
	}
	return true;
}

void run_rmpp_send(void)
{
	static const struct madsim_peer_ops ops = {
		.transmit = take_segment,
		.sent_all = acknowledge,
		.polled_all = send_without_a_thread,
	};

	nr_segments = segments_per_message();
	memset(&peer, 0, sizeof(peer));
	memset(&client, 0, sizeof(client));
	init_segment(&peer.ack, IB_MGMT_RMPP_TYPE_ACK);
	peer.window_end = 1;
	init_completion(&client.done);
	if (!rig_open(&ops))
		return;

	if ((job.bare ? open_bare() : open_agent()) && send_messages(1)) {
		meter_start();
		send_messages(job.count);
		meter_stop((u64)job.count * nr_segments);
	}

	if (job.bare)
		bare_close();
	rig_unregister(client.agent);
	kvfree(client.bare_segments);
	rig_expect_packets((job.count + 1ULL) * nr_segments, peer.acks);
	rig_close();
}
