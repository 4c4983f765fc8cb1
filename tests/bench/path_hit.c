// SPDX-License-Identifier: GPL-2.0-only
/* Path queries that the cache answers. The peer answers only the first. */

#include "bench.h"

#define TIMEOUT_MS	16000

static struct {
	struct ib_mad_hdr header;
	struct ib_mad_agent *agent;
	u32 to_add;		/* to those that are outstanding */
	atomic_t to_post;
	atomic_t to_finish;
	struct completion done;
} asker;

static void ask(void)
{
	int number = atomic_dec_return(&asker.to_post);
	struct ib_mad_send_buf *query;
	struct ib_mad_hdr *hdr;

	if (number < 0)
		return;
	query = ib_create_send_mad(asker.agent, 1, 0, 0, IB_MGMT_SA_HDR, IB_MGMT_SA_DATA,
				   GFP_KERNEL, IB_MGMT_BASE_VERSION);
	if (!expect(!IS_ERR(query), "a query could not be made"))
		return;
	hdr = query->mad;
	*hdr = asker.header;
	hdr->tid = cpu_to_be64((u64)asker.agent->hi_tid << 32 | number);
	query->ah = rig.ah;
	query->timeout_ms = TIMEOUT_MS;
	if (!expect(!ib_post_send_mad(query, NULL), "a query was refused"))
		ib_free_send_mad(query);
}

static void answered(struct ib_mad_agent *agent, struct ib_mad_send_buf *query,
		     struct ib_mad_recv_wc *wc)
{
	expect(query && wc->recv_buf.mad->mad_hdr.tid == ((struct ib_mad_hdr *)query->mad)->tid,
	       "a query got the wrong answer");
	ib_free_recv_mad(wc);
}

static void ended(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	expect(wc->status == IB_WC_SUCCESS, "a query missed the cache");
	ib_free_send_mad(wc->send_buf);
	/* From here, as the job's thread would not get the CPU back between two. */
	do {
		ask();
	} while (asker.to_add && asker.to_add--);
	if (atomic_dec_and_test(&asker.to_finish))
		complete(&asker.done);
}

static bool ask_many(u32 count, u32 load)
{
	atomic_set(&asker.to_post, count);
	atomic_set(&asker.to_finish, count);
	asker.to_add = load - 1;
	ask();
	return await(&asker.done);
}

void run_path_hits(void)
{
	struct madcore_agent_attr attr = {
		.qp_type = IB_QPT_GSI, .send_handler = ended, .recv_handler = answered,
	};

	job.sa = true;
	job.path = true;
	init_header(&asker.header, request_class(), IB_MGMT_METHOD_GET);
	init_completion(&asker.done);
	if (!responder_open())
		return;
	responder_allow(1);
	asker.agent = rig_register(&attr);
	if (asker.agent && rig_address_peer(asker.agent->qp) && ask_many(1, 1)) {
		meter_start();
		ask_many(job.count, job.load);
		meter_stop(job.count);
	}
	atomic_set(&asker.to_post, 0);
	rig_unregister(asker.agent);
	responder_close();
}
