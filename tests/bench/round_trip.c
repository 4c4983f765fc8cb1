// SPDX-License-Identifier: GPL-2.0-only
/* A client that keeps requests outstanding: round trips, cancels, and their memory. */

#include <linux/delay.h>
#include <linux/hash.h>

#include "bench.h"

/* Mixed timeouts lie from here to 2^TIMEOUT_BITS ms more. None may run out. */
#define TIMEOUT_MS	16000
#define TIMEOUT_BITS	14
#define WARM_UP		2048
/* Cancels between waits for their completions, without which a list would never get shorter. */
#define CANCEL_BATCH	256

static struct {
	struct ib_mad_hdr header;
	struct ib_mad_agent *agents[AGENTS_MAX];
	struct ib_mad *bare_requests;	/* indexed by TID */
	struct ib_mad_send_buf **first_requests;
	u32 timeout_mask;
	bool ending;			/* requests are being cancelled */
	u32 target;			/* the value of @finished that ends a stretch */
	struct completion reached;

	/* Handlers may overlap. */
	atomic_t posted;
	atomic_t responses;
	atomic_t finished;
} client;

static inline void count_finished(void)
{
	if (unlikely(atomic_inc_return(&client.finished) == client.target))
		complete(&client.reached);
}

static __always_inline struct ib_mad_send_buf *post_request(struct ib_mad_agent *agent, u32 number,
							    u32 timeout_ms)
{
	struct ib_mad_send_buf *request;
	struct ib_mad_hdr *hdr;

	request = ib_create_send_mad(agent, 1, 0, 0, IB_MGMT_MAD_HDR, IB_MGMT_MAD_DATA, GFP_KERNEL,
				     IB_MGMT_BASE_VERSION);
	if (!expect(!IS_ERR(request), "a request could not be made"))
		return NULL;

	hdr = request->mad;
	*hdr = client.header;
	hdr->tid = cpu_to_be64((u64)agent->hi_tid << 32 | number);
	hdr->attr_mod = (__force __be32)number;
	request->ah = rig.ah;
	request->timeout_ms = timeout_ms;
	if (expect(!ib_post_send_mad(request, NULL), "a request was refused"))
		return request;
	ib_free_send_mad(request);
	return NULL;
}

static void received(struct ib_mad_agent *agent, struct ib_mad_send_buf *request,
		     struct ib_mad_recv_wc *wc)
{
	const struct ib_mad_hdr *hdr = &wc->recv_buf.mad->mad_hdr;

	expect(request && hdr->tid == ((struct ib_mad_hdr *)request->mad)->tid && !hdr->status,
	       "a request got the wrong response");
	atomic_inc(&client.responses);
	ib_free_recv_mad(wc);
}

static void completed(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	enum ib_wc_status status = wc->status;
	u32 number;

	ib_free_send_mad(wc->send_buf);
	if (likely(status == IB_WC_SUCCESS)) {
		number = atomic_inc_return(&client.posted);
		post_request(agent, number,
			     TIMEOUT_MS + (hash_32(number, TIMEOUT_BITS) & client.timeout_mask));
	} else {
		expect(status == IB_WC_WR_FLUSH_ERR && client.ending, "a request failed");
	}
	count_finished();
}

static void bare_received(const void *mad)
{
	u64 index = (__force u64)((const struct ib_mad_hdr *)mad)->tid;

	if (expect(index < job.load, "a request got the wrong response"))
		bare_send(&client.bare_requests[index]);
	count_finished();
}

static bool open_agents(void)
{
	struct madcore_agent_attr attr = {
		.qp_type = IB_QPT_GSI,
		.options = job.full_tid ? MADCORE_AGENT_FULL_TID : 0,
		.send_handler = completed,
		.recv_handler = received,
	};
	u32 n;

	for (n = 0; n < job.agents; n++) {
		client.agents[n] = rig_register(&attr);
		if (!client.agents[n])
			return false;
	}
	client.first_requests = kvcalloc(job.load, sizeof(*client.first_requests), GFP_KERNEL);
	return expect(client.first_requests, "out of memory") &&
	       rig_address_peer(client.agents[0]->qp);
}

/* Unregistering cancels what is outstanding. Then every request must have ended, once. */
static void close_agents(void)
{
	u32 n;

	client.ending = true;
	for (n = 0; n < job.agents; n++)
		rig_unregister(client.agents[n]);
	kvfree(client.first_requests);
	expect(atomic_read(&client.finished) == atomic_read(&client.posted),
	       "a request did not end, or ended twice");
	expect(atomic_read(&client.responses) == atomic_read(&client.posted) - job.load,
	       "a response was lost");
}

static void post_bare_load(void)
{
	u64 n;

	client.bare_requests = kvcalloc(job.load, sizeof(*client.bare_requests), GFP_KERNEL);
	if (!expect(client.bare_requests, "out of memory"))
		return;
	for (n = 0; n < job.load && !has_failed(); n++) {
		client.bare_requests[n].mad_hdr = client.header;
		client.bare_requests[n].mad_hdr.tid = (__force __be64)n;
		while (!bare_can_send() && !has_failed())
			usleep_range(100, 200);
		bare_send(&client.bare_requests[n]);
	}
}

/* The timeouts rise, or a layer with a sorted list would take minutes to get here. */
static void post_agents_load(void)
{
	u32 n, spread;

	for (n = 0; n < job.load && !has_failed(); n++) {
		spread = div_u64((u64)n * client.timeout_mask, job.load);
		client.first_requests[n] = post_request(client.agents[n % job.agents],
							atomic_inc_return(&client.posted),
							TIMEOUT_MS + spread);
		cond_resched();
	}
}

static bool post_load(void)
{
	if (job.bare)
		post_bare_load();
	else
		post_agents_load();
	return responder_await_load();
}

static void with_client(void (*work)(void))
{
	memset(&client, 0, sizeof(client));
	init_header(&client.header, request_class(), IB_MGMT_METHOD_GET);
	init_completion(&client.reached);
	client.timeout_mask = job.shuffle ? BIT(TIMEOUT_BITS) - 1 : 0;
	if (!responder_open())
		return;

	if (job.bare ? bare_open(bare_received) : open_agents())
		work();

	if (job.bare)
		bare_close();
	else
		close_agents();
	kvfree(client.bare_requests);
	responder_close();
}

static bool make_round_trips(u32 count)
{
	client.target += count;
	responder_allow(count);
	return await(&client.reached);
}

static void measure_round_trips(void)
{
	u32 redirects;

	if (!post_load() || !make_round_trips(min_t(u32, job.count / 4 + 1, WARM_UP)))
		return;

	redirects = responder_redirects();
	meter_start();
	make_round_trips(job.count);
	meter_stop(job.count);
	expect(responder_redirects() == redirects, "a request missed the cache of redirects");
}

void run_round_trips(void)
{
	with_client(measure_round_trips);
}

/* From the first cancel until every request has been completed and freed. */
static void measure_cancels(void)
{
	struct ib_mad_send_buf **requests = client.first_requests;
	u32 n, other, random = 0;

	if (!expect(!job.bare, "bare verbs cannot cancel") || !post_load())
		return;
	for (n = job.load - 1; n; n--) {
		random = next_random(random);
		other = reciprocal_scale(random, n + 1);
		swap(requests[n], requests[other]);
	}
	client.ending = true;

	meter_start();
	for (n = 0; n < job.load && !has_failed();) {
		client.target = min(n + CANCEL_BATCH, job.load);
		while (n < client.target)
			expect(!ib_modify_mad(requests[n++], 0), "a cancel was refused");
		await(&client.reached);
	}
	meter_stop(job.load);
}

void run_cancels(void)
{
	with_client(measure_cancels);
}

static void measure_memory(void)
{
	long before = pages_in_use();

	if (post_load())
		report((pages_in_use() - before) * PAGE_SIZE, job.load);
}

void run_memory(void)
{
	with_client(measure_memory);
}
