// SPDX-License-Identifier: GPL-2.0-only
/* MADs whose sender does not stay to see them leave. */
#include "parity.h"

#define CONNECTIONS	1000
#define CM_BATCH	100

struct rank {
	struct work_struct work;
	struct ib_cm_id **id;
	atomic_t *exiting;
};

static void exit_rank(struct work_struct *work)
{
	struct rank *rank = container_of(work, struct rank, work);

	atomic_inc(rank->exiting);
	cm_destroy_ids(rank->id, 1);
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
	struct rank *ranks = test_alloc(CONNECTIONS * sizeof(*ranks));
	struct cm_peers *peers = cm_peers_new(CONNECTIONS);
	atomic_t exiting = ATOMIC_INIT(0);
	unsigned int i;

	for (i = 0; i < CONNECTIONS; i++) {
		cm_connect(peers, i, 1);
		if ((i + 1) % CM_BATCH == 0)
			AWAIT(atomic_read(&peers->established) == i + 1);
	}

	RULE(peers->hca, .match = wait_for_room, .context = peers->hca);
	hca_send_mode(peers->hca, 1, MADSIM_SEND_STALL);
	for (i = 0; i < CONNECTIONS; i++) {
		ranks[i] = (struct rank){ .id = &peers->active[i], .exiting = &exiting };
		INIT_WORK(&ranks[i].work, exit_rank);
		queue_work(system_dfl_wq, &ranks[i].work);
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
