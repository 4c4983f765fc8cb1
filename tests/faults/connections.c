// SPDX-License-Identifier: GPL-2.0-only
/* Two hosts set up connections to each other at the same time, as their CMs would. */

#include "faults.h"

#define WINDOW		4
#define CONNECTIONS	(2 * WINDOW)

enum { CM_REQ_ATTR = 0x10, CM_REP_ATTR = 0x13, CM_RTU_ATTR = 0x14 };

struct side {
	struct client *cm;
	u32 other_lid;
	struct send *sent[2 * CONNECTIONS];	/* its REQs, then its REPs */
};

static struct send *send_message(struct side *side, u16 attribute, u64 tid, int timeout_ms)
{
	struct send *send = BUILD(side->cm, .method = IB_MGMT_METHOD_SEND, .tid = tid,
				  .dlid = side->other_lid, .timeout_ms = timeout_ms);

	send->mad->hdr.attr_id = cpu_to_be16(attribute);
	return send_post(send);
}

/* Returns its TID. */
static u64 next_message(struct side *side, u16 attribute)
{
	const union mad *mad = next_received(side->cm)->mad;

	EXPECT_EQ(be16_to_cpu(mad->hdr.attr_id), attribute);
	return tid_of(mad);
}

/* No CM message is a response, so the CM cancels the one that has had its answer. */
static void stop_waiting(struct send *send, u64 tid)
{
	EXPECT_EQ(send->tid, tid);
	EXPECT_EQ(ib_modify_mad(send->buf, 0), 0);
	EXPECT_EQ(send_status(send), IB_WC_WR_FLUSH_ERR);
}

/* Each step needs all messages of the one before, and none of those has ended yet. */
static void connecting_to_each_other(void)
{
	struct host *near, *far;
	struct side sides[2], *side;
	unsigned int n;

	if (on_madcore())
		lower_parameter("mad_max_sa_window", WINDOW);
	near = host_new(NEAR_LID);
	far = host_new(FAR_LID);
	host_cable(near, far);
	for (n = 0; n < ARRAY_SIZE(sides); n++) {
		sides[n].cm = CLIENT((n ? far : near)->hca, .class = CM_CLASS,
				     .methods = BIT(IB_MGMT_METHOD_SEND));
		sides[n].other_lid = n ? NEAR_LID : FAR_LID;
	}

	for (side = sides; side < sides + 2; side++)
		for (n = 0; n < CONNECTIONS; n++)
			side->sent[n] = send_message(side, CM_REQ_ATTR, 0, NEVER_MS);
	for (side = sides; side < sides + 2; side++)
		for (n = CONNECTIONS; n < 2 * CONNECTIONS; n++)
			side->sent[n] = send_message(side, CM_REP_ATTR,
						     next_message(side, CM_REQ_ATTR), NEVER_MS);
	for (side = sides; side < sides + 2; side++) {
		AWAIT(atomic_read(&side->cm->nr_received) >= 2 * CONNECTIONS);
		EXPECT_EQ(atomic_read(&side->cm->nr_done), 0);
	}
	for (side = sides; side < sides + 2; side++) {
		for (n = 0; n < CONNECTIONS; n++) {
			stop_waiting(side->sent[n], next_message(side, CM_REP_ATTR));
			send_message(side, CM_RTU_ATTR, side->sent[n]->tid, 0);
		}
	}
	for (side = sides; side < sides + 2; side++)
		for (n = CONNECTIONS; n < 2 * CONNECTIONS; n++)
			stop_waiting(side->sent[n], next_message(side, CM_RTU_ATTR));
}

const struct test connection_tests[] = {
	TEST(connecting_to_each_other, "bounds",
	     "two hosts that connect to each other are not stalled by any window"),
	{}
};
