// SPDX-License-Identifier: GPL-2.0-only
/* MADs that nobody asked for: their cost, and their wait behind a slow handler. */

#include <linux/delay.h>

#include "bench.h"

#define FAST_CLASS	0x09
#define SLOW_CLASS	0x0a
#define SLOW_HANDLER_US	10000
#define WARM_UP		2048
/* Spreads MADCORE_MAX_ATTRIBUTES claims over all attribute IDs. */
#define ATTRIBUTE_STEP	16

static struct {
	struct ib_mad mads[BURST];
	u32 injected;
	struct completion polled;
} peer;

static struct {
	u32 received;
	u32 target;
	struct completion reached;
	u64 arrival_ns;
	struct completion arrived;
} client;

static enum ib_wc_status refuse_packet(void *unused, const struct madsim_packet *packet)
{
	fail("the host answered a MAD");
	return IB_WC_SUCCESS;
}

static void polled_all(void *unused)
{
	complete(&peer.polled);
}

static bool open_peer(void)
{
	static const struct madsim_peer_ops ops = {
		.transmit = refuse_packet,
		.polled_all = polled_all,
	};

	memset(&peer, 0, sizeof(peer));
	memset(&client, 0, sizeof(client));
	init_completion(&peer.polled);
	init_completion(&client.reached);
	init_completion(&client.arrived);
	return rig_open(&ops);
}

static void close_peer(void)
{
	rig_expect_packets(0, peer.injected);
	rig_close();
}

static inline void count_received(const void *mad)
{
	u64 tid = (__force u64)((const struct ib_mad_hdr *)mad)->tid;

	expect(tid == client.received, "a MAD was lost or overtaken");
	if (unlikely(++client.received == client.target))
		complete(&client.reached);
}

static void received(struct ib_mad_agent *agent, struct ib_mad_send_buf *request,
		     struct ib_mad_recv_wc *wc)
{
	count_received(wc->recv_buf.mad);
	ib_free_recv_mad(wc);
}

static struct ib_mad_agent *serve(u8 class, ib_mad_recv_handler handler, u32 claims)
{
	struct ib_mad_reg_req req = { .mgmt_class = class, .mgmt_class_version = 1 };
	u16 *attributes = kcalloc(claims, sizeof(*attributes), GFP_KERNEL);
	struct madcore_agent_attr attr = {
		.qp_type = class == IB_MGMT_CLASS_SUBN_LID_ROUTED ? IB_QPT_SMI : IB_QPT_GSI,
		.req = &req,
		.attributes = attributes,
		.num_attributes = claims,
		.send_handler = unexpected_send,
		.recv_handler = handler,
	};
	struct ib_mad_agent *agent;
	u32 n;

	if (!expect(attributes, "out of memory"))
		return NULL;
	for (n = 0; n < claims; n++)
		attributes[n] = n * ATTRIBUTE_STEP + 1;
	__set_bit(IB_MGMT_METHOD_GET, req.method_mask);
	agent = rig_register(&attr);
	kfree(attributes);
	return agent;
}

static void choose_class(u8 class)
{
	u32 n;

	for (n = 0; n < BURST; n++)
		init_header(&peer.mads[n].mad_hdr, class, IB_MGMT_METHOD_GET);
}

/* At most a burst. The MADs go through the claimed attributes in turn. */
static void inject(u32 count)
{
	u32 attribute_mask = rounddown_pow_of_two(job.claims ?: 1) - 1;
	struct madsim_packet packet = rig_packet(peer.mads);
	u32 number = peer.injected;
	struct ib_mad *mad;

	for (mad = peer.mads; mad < peer.mads + count; mad++, number++) {
		mad->mad_hdr.attr_id = cpu_to_be16((number & attribute_mask) * ATTRIBUTE_STEP + 1);
		mad->mad_hdr.tid = (__force __be64)(u64)number;
	}
	peer.injected = number;
	madsim_receive_train(rig.dev, &packet, count);
}

/* Each burst comes when the host has polled the one before. */
static bool receive_bursts(u32 count)
{
	choose_class(FAST_CLASS);
	client.target += count;
	while (peer.injected != client.target) {
		reinit_completion(&peer.polled);
		inject(min_t(u32, client.target - peer.injected, BURST));
		if (!await(&peer.polled))
			return false;
	}
	return await(&client.reached);
}

void run_receives(void)
{
	struct ib_mad_agent *agent = NULL;

	if (!open_peer())
		return;

	if (job.bare)
		bare_open(count_received);
	else
		agent = serve(FAST_CLASS, received, job.claims);
	if (!has_failed() && receive_bursts(min_t(u32, job.count, WARM_UP))) {
		meter_start();
		receive_bursts(job.count);
		meter_stop(job.count);
	}

	if (job.bare)
		bare_close();
	rig_unregister(agent);
	close_peer();
}

static void received_slowly(struct ib_mad_agent *agent, struct ib_mad_send_buf *request,
			    struct ib_mad_recv_wc *wc)
{
	usleep_range(SLOW_HANDLER_US, SLOW_HANDLER_US + 1);
	received(agent, request, wc);
}

static void note_arrival(struct ib_mad_agent *agent, struct ib_mad_send_buf *request,
			 struct ib_mad_recv_wc *wc)
{
	client.arrival_ns = ktime_get_ns();
	mark(MARK_STOP);
	ib_free_recv_mad(wc);
	complete(&client.arrived);
}

/* The host sees none of the slow agent's MADs before the other's has arrived too. */
static u64 wait_behind_slow_agent(u8 class)
{
	u64 start;

	settle();
	client.received = peer.injected;
	client.target = peer.injected + job.load;
	choose_class(SLOW_CLASS);
	while (peer.injected != client.target)
		inject(min_t(u32, client.target - peer.injected, BURST));
	choose_class(class);
	inject(1);
	mark(MARK_START);
	start = ktime_get_ns();
	await(&client.arrived);
	await(&client.reached);
	return client.arrival_ns - start;
}

/* The longest of job.count waits. */
void run_isolation(void)
{
	u8 class = job.smp ? IB_MGMT_CLASS_SUBN_LID_ROUTED : FAST_CLASS;
	struct ib_mad_agent *slow, *other;
	u64 longest = 0, wait;
	u32 n;

	if (!open_peer())
		return;

	slow = serve(SLOW_CLASS, received_slowly, 0);
	other = serve(class, note_arrival, 0);
	for (n = 0; n < job.count && !has_failed(); n++) {
		wait = wait_behind_slow_agent(class);
		longest = max(longest, wait);
	}
	report(longest, 1);

	rig_unregister(other);
	rig_unregister(slow);
	close_peer();
}
