// SPDX-License-Identifier: GPL-2.0-only
/* Connections of the kernel's own CM, between two ports that are cabled together. */
#include <rdma/ib_cache.h>

#include "parity.h"

#define SERVICE_ID	cpu_to_be64(0x1234)
/* 4.096 us * 2^24 is over a minute: no lost message is made up for by a retry. */
#define CM_TIMEOUT	24

static int cm_event(struct ib_cm_id *id, const struct ib_cm_event *event)
{
	struct cm_peers *peers = id->context;
	struct ib_cm_rep_param reply = {};
	int number;

	switch (event->event) {
	case IB_CM_REQ_RECEIVED:
		number = atomic_fetch_inc(&peers->accepted);
		if (!EXPECT(number < peers->count))
			return -EINVAL;
		peers->passive[number] = id;
		reply.qp_num = 2 + peers->count + number;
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

void cm_destroy_ids(struct ib_cm_id **ids, unsigned int count)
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

	cm_destroy_ids(&peers->listener, 1);
	cm_destroy_ids(peers->active, peers->count);
	cm_destroy_ids(peers->passive, peers->count);
}

static struct ib_cm_id *new_id(struct cm_peers *peers)
{
	struct ib_cm_id *id = ib_create_cm_id(peers->hca->ibdev, cm_event, peers);

	REQUIRE(!IS_ERR(id));
	return id;
}

/* From @port to the other. The CM needs no QP behind the numbers. */
void cm_connect(struct cm_peers *peers, unsigned int number, u32 port)
{
	const u32 other = 3 - port;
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

	sa_path_set_slid(&path, MADSIM_PEER_BASE_LID + port * MADSIM_PEER_LID_STEP);
	sa_path_set_dlid(&path, MADSIM_PEER_BASE_LID + other * MADSIM_PEER_LID_STEP);
	REQUIRE(!rdma_query_gid(peers->hca->ibdev, port, 0, &path.sgid));
	REQUIRE(!rdma_query_gid(peers->hca->ibdev, other, 0, &path.dgid));
	peers->active[number] = new_id(peers);
	REQUIRE(!ib_send_cm_req(peers->active[number], &request));
}

/* Both ports listen, and there is room for @count connections. */
struct cm_peers *cm_peers_new(unsigned int count)
{
	struct test_hca_spec spec = { .config.nr_ports = 2, .looped = true };
	struct cm_peers *peers = test_alloc(sizeof(*peers));

	peers->count = count;
	peers->active = test_alloc(count * sizeof(*peers->active));
	peers->passive = test_alloc(count * sizeof(*peers->passive));
	peers->hca = hca_plug(hca_build(spec, false));
	test_defer(destroy_peers, peers);
	peers->listener = new_id(peers);
	REQUIRE(!ib_cm_listen(peers->listener, SERVICE_ID));
	return peers;
}
