// SPDX-License-Identifier: GPL-2.0-only
/* Adapters that are cheap to make, and that keep none of what they send to strangers. */

#include "faults.h"

static bool to_stranger(void *context, const struct madsim_packet *packet)
{
	const struct ib_rmpp_hdr *rmpp = &mad_of(packet)->rmpp.rmpp_hdr;
	struct sink *sink = context;

	if (packet->dlid == NEAR_LID || packet->dlid == FAR_LID)
		return false;
	if (rmpp->rmpp_type == RMPP_ACK)
		atomic_inc(&sink->acks);
	if (rmpp->rmpp_type == RMPP_STOP && rmpp->rmpp_status == IB_MGMT_RMPP_STATUS_RESX)
		atomic_inc(&sink->stops);
	atomic_inc(&sink->packets);
	return true;
}

/* Not plugged in yet. */
struct host *host_create(u32 lid)
{
	struct host *host = test_alloc(sizeof(*host));
	const struct madsim_rule sink = { MADSIM_DROP, to_stranger, &host->sink };
	const struct test_hca_spec spec = {
		.config = { .nr_pkeys = 1, .nr_gids = 1 },
		.lid = lid,
		.sm_lid = FAR_LID,
		.rule = &sink,
	};

	host->hca = hca_build(spec, false);
	host->ibdev = host->hca->ibdev;
	return host;
}

struct host *host_new(u32 lid)
{
	struct host *host = host_create(lid);

	host->ibdev = hca_plug(host->hca)->ibdev;
	return host;
}

void host_cable(struct host *a, struct host *b)
{
	REQUIRE(!madsim_peer_cable(a->hca->peer, 1, b->hca->peer, 1));
}

/* Until the receive queues of so many QPs are full. */
void host_await_refill(struct host *host, unsigned int qps)
{
	AWAIT(hca_counts(host->hca).recvs >= qps * recv_queue_size);
}

void inject_from(struct host *host, u32 slid, const union mad *mad)
{
	struct madsim_packet packet = madsim_mad_packet(1, slid, mad, MAD_SIZE);

	inject(host->hca, &packet);
}

struct madcore_redirection *redirect_class(struct host *host, u8 class,
					   const struct madcore_target *target)
{
	const struct madcore_redirection_attr attr = {
		.mgmt_class = class, .class_version = 1, .targets = target, .num_targets = 1,
	};

	return madcore_start_redirecting(host->ibdev, 1, &attr);
}

/* Without a handler, the events wait for madcore_take_event(). */
struct madcore_subscription *
subscribe_to_all(struct host *host, void (*handler)(void *, const struct madcore_event *),
		 void *context)
{
	static DECLARE_WAIT_QUEUE_HEAD(nobody);
	const struct madcore_subscription_attr attr = {
		.filter = MADCORE_TRAP_FILTER(MADCORE_ANY_NUMBER),
		.handler = handler,
		.context = context,
		.wait = handler ? NULL : &nobody,
	};

	return madcore_subscribe(host->ibdev, 1, &attr);
}

static void unsubscribe(void *subscription)
{
	madcore_unsubscribe(subscription);
}

struct madcore_subscription *subscribe_for_the_test(struct host *host)
{
	struct madcore_subscription *subscription = subscribe_to_all(host, NULL, NULL);

	REQUIRE(!IS_ERR(subscription));
	test_defer(unsubscribe, subscription);
	return subscription;
}
