// SPDX-License-Identifier: GPL-2.0-only
/* MADs whose sender does not stay to see them leave. */
#include <rdma/ib_cache.h>
#include <rdma/ib_cm.h>

#include "parity.h"

#define CONNECTIONS	1000
#define SERVICE_ID	cpu_to_be64(0x1234)
/* 4.096 us * 2^24 is over a minute: no lost message is made up for by a retry. */
#define CM_TIMEOUT	24
#define CM_BATCH	100

struct cm_peers {
	struct hca *hca;
	struct ib_cm_id *listener;
	struct ib_cm_id *active[CONNECTIONS], *passive[CONNECTIONS];
	atomic_t accepted, established, disconnected;
};

static int cm_event(struct ib_cm_id *id, const struct ib_cm_event *event)
{
	struct cm_peers *peers = id->context;
	struct ib_cm_rep_param reply = {};
	int number;

	switch (event->event) {
	case IB_CM_REQ_RECEIVED:
		number = atomic_fetch_inc(&peers->accepted);
		if (!EXPECT(number < CONNECTIONS))
			return -EINVAL;
		peers->passive[number] = id;
		reply.qp_num = 2 + CONNECTIONS + number;
		EXPECT_EQ(ib_send_cm_rep(id, &reply), 0);
		break;
	case IB_CM_REP_RECEIVED:
		EXPECT_EQ(ib_send_cm_rtu(id, NULL, 0), 0);
		break;
	case IB_CM_RTU_RECEIVED:
		atomic_inc(&peers->established);
		break;
	case IB_CM_DREQ_RECEIVED:
		atomic_inc(&peers->disconnected);
		break;
	default:
		break;
	}
	return 0;
}

static void destroy_ids(struct ib_cm_id **ids, unsigned int count)
{
	for (; count; count--, ids++) {
		if (*ids)
			ib_destroy_cm_id(*ids);
		*ids = NULL;
	}
}

static void destroy_peers(void *context)
{
	struct cm_peers *peers = context;

	destroy_ids(&peers->listener, 1);
	destroy_ids(peers->active, CONNECTIONS);
	destroy_ids(peers->passive, CONNECTIONS);
}

static struct ib_cm_id *new_id(struct cm_peers *peers)
{
	struct ib_cm_id *id = ib_create_cm_id(peers->hca->ibdev, cm_event, peers);

	REQUIRE(!IS_ERR(id));
	return id;
}

/* From port 1 to port 2. The CM needs no QP behind the numbers. */
static void connect(struct cm_peers *peers, unsigned int number)
{
	struct sa_path_rec path = {
		.rec_type = SA_PATH_REC_TYPE_IB,
		.pkey = cpu_to_be16(IB_DEFAULT_PKEY_FULL),
		.mtu = IB_MTU_1024,
		.rate = IB_RATE_10_GBPS,
		.reversible = 1,
	};
	struct ib_cm_req_param request = {
		.primary_path = &path,
		.service_id = SERVICE_ID,
		.qp_num = 2 + number,
		.qp_type = IB_QPT_RC,
		.remote_cm_response_timeout = CM_TIMEOUT,
		.local_cm_response_timeout = CM_TIMEOUT,
	};

	sa_path_set_slid(&path, OUR_LID);
	sa_path_set_dlid(&path, OUR_LID + MADSIM_PEER_LID_STEP);
	REQUIRE(!rdma_query_gid(peers->hca->ibdev, 1, 0, &path.sgid));
	REQUIRE(!rdma_query_gid(peers->hca->ibdev, 2, 0, &path.dgid));
	peers->active[number] = new_id(peers);
	REQUIRE(!ib_send_cm_req(peers->active[number], &request));
}

struct rank {
	struct work_struct work;
	struct ib_cm_id **id;
	atomic_t *exiting;
};

static void exit_rank(struct work_struct *work)
{
	struct rank *rank = container_of(work, struct rank, work);

	atomic_inc(rank->exiting);
	destroy_ids(rank->id, 1);
}

/* Chooses no packet. It keeps a burst from overrunning a receiver whose CPU the host has paused. */
static bool wait_for_room(void *hca, const struct madsim_packet *packet)
{
	const unsigned int all_queues = 4 * recv_queue_size;

	EXPECT(EVENTUALLY(hca_counts(hca).recvs > all_queues - recv_queue_size));
	return false;
}

/* Each rank has a thread, and the link lets nothing go until most have tried to leave. */
static void job_exits(void)
{
	struct test_hca_spec spec = { .config.nr_ports = 2, .looped = true };
	struct rank *ranks = test_alloc(CONNECTIONS * sizeof(*ranks));
	struct cm_peers *peers = test_alloc(sizeof(*peers));
	atomic_t exiting = ATOMIC_INIT(0);
	unsigned int i;

	peers->hca = hca_plug(hca_build(spec, false));
	test_defer(destroy_peers, peers);
	peers->listener = new_id(peers);
	REQUIRE(!ib_cm_listen(peers->listener, SERVICE_ID));
	for (i = 0; i < CONNECTIONS; i++) {
		connect(peers, i);
		if ((i + 1) % CM_BATCH == 0)
			AWAIT(atomic_read(&peers->established) == i + 1);
	}

	RULE(peers->hca, .match = wait_for_room, .context = peers->hca);
	hca_send_mode(peers->hca, 1, MADSIM_SEND_STALL);
	for (i = 0; i < CONNECTIONS; i++) {
		ranks[i] = (struct rank){ .id = &peers->active[i], .exiting = &exiting };
		INIT_WORK(&ranks[i].work, exit_rank);
		queue_work(system_unbound_wq, &ranks[i].work);
	}
	EXPECT(EVENTUALLY(atomic_read(&exiting) > send_queue_size + CM_BATCH));
	test_settle();
	madsim_set_send_mode(peers->hca->dev, 1, 1, MADSIM_SEND_RUN);
	for (i = 0; i < CONNECTIONS; i++)
		flush_work(&ranks[i].work);

	EXPECT(EVENTUALLY(atomic_read(&peers->disconnected) == CONNECTIONS));
	test_note("%d of %d peers were disconnected, and %llu packets found no buffer",
		  atomic_read(&peers->disconnected), CONNECTIONS, hca_counts(peers->hca).dropped);
}

static void deletes_outlive_their_agent(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca);
	unsigned int i;

	fill_send_queue(client);
	for (i = 0; i < 100; i++)
		POST(client, .class = SA_CLASS, .method = IB_SA_METHOD_DELETE, .dlid = 1,
		     .timeout_ms = NEVER_MS, .retries = 3);
	client_start_unregister(client);
	test_settle();
	hca_send_mode(hca, 1, MADSIM_SEND_RUN);
	client_unregister(client);
	EXPECT_EQ(hca_counts(hca).transmitted, send_queue_size + 100);
}

/* The first of the three fails, which flushes the others. */
static void cancelled_send_survives_a_flush(void)
{
	struct hca *hca = HCA();
	struct client *client = CLIENT(hca);
	struct send *set;

	RULE(hca, .action = MADSIM_FAIL, .count = 1, .status = IB_WC_LOC_QP_OP_ERR);
	hca_send_mode(hca, 1, MADSIM_SEND_STALL);
	POST(client);
	set = POST(client, .method = SET, .timeout_ms = NEVER_MS, .keep = true);
	POST(client);
	ib_cancel_mad(set->buf);
	hca_send_mode(hca, 1, MADSIM_SEND_RUN);
	EXPECT_EQ(send_status(set), IB_WC_WR_FLUSH_ERR);
	EXPECT_EQ(tid_of(mad_of(next_packet(hca))), set->tid);
}

const struct test last_word_tests[] = {
	TEST(job_exits, "cm", "1,000 connections that are destroyed at once all disconnect"),
	TEST(deletes_outlive_their_agent, "cancel", "100 Deletes leave though their agent goes"),
	MADCORE_TEST(cancelled_send_survives_a_flush, "cancel",
		     "a cancelled Set leaves though another send has failed"),
	{}
};
