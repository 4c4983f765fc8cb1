// SPDX-License-Identifier: GPL-2.0-only
/*
 * The peer of the round trips. Whenever it holds all of the job's outstanding
 * requests it answers a burst of them, so the load stays where it was put.
 * It runs in the device's workqueue; the job's thread only raises @allowed.
 */

#include <linux/delay.h>
#include <rdma/ib_pma.h>

#include "bench.h"

#define REDIRECT_LID	0x300
#define REDIRECT_QPN	0x55
#define RANDOM_SEED	1

static struct {
	__be64 *tids;		/* a ring of the requests that it holds */
	u32 mask;
	u32 taken;
	u32 answered;
	u32 allowed;
	u32 threshold;		/* how many it must hold before it answers */
	u32 random;
	u32 redirects;
	struct delayed_work stragglers;
	struct ib_mad answers[BURST];
	struct ib_pma_mad redirect;
} peer;

u8 request_class(void)
{
	return job.sa ? IB_MGMT_CLASS_SUBN_ADM : IB_MGMT_CLASS_PERF_MGMT;
}

static noinline void redirect(__be64 tid)
{
	struct madsim_packet packet = rig_packet(&peer.redirect);

	peer.redirect.mad_hdr.tid = tid;
	peer.redirects++;
	madsim_receive(rig.dev, &packet);
}

static enum ib_wc_status take_request(void *unused, const struct madsim_packet *packet)
{
	const struct ib_mad_hdr *hdr = packet->data;

	if (job.redirect && (packet->dlid != REDIRECT_LID || packet->dest_qpn != REDIRECT_QPN))
		redirect(hdr->tid);
	else if (expect(peer.taken - peer.answered < job.load, "a request came twice"))
		peer.tids[peer.taken++ & peer.mask] = hdr->tid;
	return IB_WC_SUCCESS;
}

static __be64 choose_request(void)
{
	__be64 *oldest = &peer.tids[peer.answered & peer.mask];
	u32 offset;

	if (job.shuffle) {
		peer.random = next_random(peer.random);
		offset = reciprocal_scale(peer.random, peer.taken - peer.answered);
		swap(*oldest, peer.tids[(peer.answered + offset) & peer.mask]);
	}
	peer.answered++;
	return *oldest;
}

static void wake_for_stragglers(struct work_struct *work)
{
	madsim_overlook_posts(rig.dev, PORT, rig.qpn, 0);
	rig_wake_peer();
}

/*
 * The device is a thread here, and would take the CPU from a client in user
 * space after each write. A client that stops short must not leave sends stuck.
 */
static void gather_requests(u32 count)
{
	madsim_overlook_posts(rig.dev, PORT, rig.qpn, count - 1);
	mod_delayed_work(system_dfl_wq, &peer.stragglers, HZ);
}

static void answer_burst(void *unused)
{
	u32 held = peer.taken - peer.answered;
	u32 count = min3(held, (u32)BURST, READ_ONCE(peer.allowed) - peer.answered);
	struct madsim_packet packet;
	u32 n;

	if (held < peer.threshold || !count)
		return;

	if (job.gather)
		gather_requests(count);
	packet = rig_packet(peer.answers);
	if (job.redirect) {
		packet.slid = REDIRECT_LID;
		packet.src_qpn = REDIRECT_QPN;
	}
	for (n = 0; n < count; n++)
		peer.answers[n].mad_hdr.tid = choose_request();
	madsim_receive_train(rig.dev, &packet, count);
}

static void init_redirect(void)
{
	struct ib_class_port_info *info = (void *)peer.redirect.data;

	init_header(&peer.redirect.mad_hdr, request_class(), IB_MGMT_METHOD_GET_RESP);
	peer.redirect.mad_hdr.status = cpu_to_be16(IB_MGMT_MAD_STATUS_REDIRECT_REQD);
	peer.redirect.mad_hdr.attr_id = IB_PMA_CLASS_PORT_INFO;
	info->base_version = IB_MGMT_BASE_VERSION;
	info->class_version = 1;
	info->redirect_lid = cpu_to_be16(REDIRECT_LID);
	info->redirect_pkey = cpu_to_be16(IB_DEFAULT_PKEY_FULL);
	info->redirect_qp = cpu_to_be32(REDIRECT_QPN);
	info->redirect_qkey = cpu_to_be32(IB_QP1_QKEY);
}

/* Opens the rig too. */
bool responder_open(void)
{
	static const struct madsim_peer_ops ops = {
		.transmit = take_request,
		.sent_all = answer_burst,
	};
	u32 n;

	memset(&peer, 0, sizeof(peer));
	/* A layer that paces its queries never has all of them on the wire. */
	peer.threshold = job.sa ? 1 : job.load;
	peer.random = RANDOM_SEED;
	for (n = 0; n < BURST; n++)
		init_header(&peer.answers[n].mad_hdr, request_class(), IB_MGMT_METHOD_GET_RESP);
	init_redirect();
	INIT_DELAYED_WORK(&peer.stragglers, wake_for_stragglers);

	peer.mask = roundup_pow_of_two(job.load) - 1;
	peer.tids = kvcalloc(peer.mask + 1, sizeof(*peer.tids), GFP_KERNEL);
	if (expect(peer.tids, "out of memory") && rig_open(&ops))
		return true;
	kvfree(peer.tids);
	return false;
}

void responder_close(void)
{
	/* Once unplugged, the device calls the peer no more. */
	rig_forget_peer();
	madsim_unplug(rig.dev);
	cancel_delayed_work_sync(&peer.stragglers);
	rig_expect_packets(peer.taken + peer.redirects, peer.answered + peer.redirects);
	rig_close();
	kvfree(peer.tids);
}

/* Let it give @answers more. */
void responder_allow(u32 answers)
{
	WRITE_ONCE(peer.allowed, peer.allowed + answers);
	rig_wake_peer();
}

bool responder_await_load(void)
{
	unsigned long deadline = jiffies + PATIENCE;

	while (READ_ONCE(peer.taken) - READ_ONCE(peer.answered) < peer.threshold) {
		if (has_failed() || !expect(time_before(jiffies, deadline), "a request was lost"))
			return false;
		msleep(20);
	}
	return true;
}

u32 responder_redirects(void)
{
	return READ_ONCE(peer.redirects);
}
