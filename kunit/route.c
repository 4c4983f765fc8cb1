// SPDX-License-Identifier: GPL-2.0-only
#include <rdma/opa_smi.h>

#include "fixture.h"
#include "smi/route.h"

/* An adapter's QP is on this port. Each path entry names it, except as told. */
#define OWN_PORT	2
#define SWITCH_PORTS	8
#define INGRESS		5

enum {
	SWITCH = BIT(0),
	NO_SMA = BIT(1),
	BACK = BIT(2),		/* the direction bit */
	FROM_LID = BIT(3),	/* DrSLID is not permissive */
	TO_LID = BIT(4),	/* DrDLID is not permissive */
	RECORDS = BIT(5),	/* expect the ingress port in ReturnPath[P] */
};

struct route_case {
	const char *name;
	unsigned int flags;
	u8 p, n;
	enum smi_verdict verdict;
	u8 new_p;
	u8 next_port;		/* in the path entry that the step should use */
};

static const struct route_case sends[] = {
	{ "out: first hop", 0, 0, 3, SMI_WIRE, 1 },
	{ "out: first hop by another port", 0, 0, 3, SMI_DISCARD, 0, 1 },
	{ "out: first hop of a switch", SWITCH, 0, 3, SMI_WIRE, 1, 6 },
	{ "out: a switch lacks the port", SWITCH, 0, 3, SMI_DISCARD, 0, 9 },
	{ "out: an adapter is no middle hop", 0, 1, 3, SMI_DISCARD, 1 },
	{ "out: middle hop", SWITCH, 2, 3, SMI_WIRE, 3, 8 },
	{ "out: no hops", 0, 0, 0, SMI_HERE, 1 },
	{ "out: no hops, and no SMA", NO_SMA, 0, 0, SMI_WIRE, 1 },
	{ "out: last hop", 0, 3, 3, SMI_HERE, 4 },
	{ "out: an adapter cannot go on by LID", TO_LID, 3, 3, SMI_DISCARD, 3 },
	{ "out: a switch may have a LID part ahead", SWITCH | TO_LID, 3, 3, SMI_HERE, 4 },
	{ "out: at the end already", 0, 4, 3, SMI_HERE, 4 },
	{ "out: past the end", 0, 5, 3, SMI_DISCARD, 5 },
	{ "out: 63 hops", 0, 0, 63, SMI_WIRE, 1 },
	{ "out: 64 hops", 0, 0, 64, SMI_DISCARD, 0 },
	{ "out: starting by LID takes no step", FROM_LID, 0, 3, SMI_WIRE, 0, 1 },
	{ "back: first hop", BACK, 4, 3, SMI_WIRE, 3 },
	{ "back: first hop by another port", BACK, 4, 3, SMI_DISCARD, 4, 1 },
	{ "back: first hop of a switch", BACK | SWITCH, 4, 3, SMI_WIRE, 3, 7 },
	{ "back: the only hop", BACK, 2, 1, SMI_WIRE, 1 },
	{ "back: an adapter is no middle hop", BACK, 3, 3, SMI_DISCARD, 3 },
	{ "back: middle hop", BACK | SWITCH, 2, 3, SMI_WIRE, 1, 4 },
	{ "back: last hop", BACK, 1, 3, SMI_HERE, 0 },
	{ "back: no hops", BACK, 1, 0, SMI_HERE, 0 },
	{ "back: an adapter cannot go on by LID", BACK | FROM_LID, 1, 3, SMI_DISCARD, 1 },
	{ "back: a switch may have a LID part ahead", BACK | SWITCH | FROM_LID, 1, 3, SMI_HERE, 0 },
	{ "back: at the end already", BACK, 0, 3, SMI_HERE, 0 },
	{ "back: at the end, and no SMA", BACK | NO_SMA, 0, 3, SMI_WIRE, 0 },
	{ "back: before the start", BACK, 5, 3, SMI_DISCARD, 5 },
	{ "back: 64 hops", BACK, 65, 64, SMI_DISCARD, 65 },
	{ "back: starting by LID takes no step", BACK | TO_LID, 4, 3, SMI_WIRE, 4, 1 },
};

KUNIT_ARRAY_PARAM_DESC(sends, sends, name);

static const struct route_case receives[] = {
	{ "out: the pointer was never moved", SWITCH, 0, 3, SMI_DISCARD, 0 },
	{ "out: an adapter is no middle hop", 0, 1, 3, SMI_DISCARD, 1 },
	{ "out: middle hop", SWITCH | RECORDS, 1, 3, SMI_WIRE, 2, 8 },
	{ "out: a switch lacks the port", SWITCH, 1, 3, SMI_DISCARD, 1, 9 },
	{ "out: last hop", RECORDS, 3, 3, SMI_HERE, 4 },
	{ "out: last hop at a switch", SWITCH | RECORDS, 3, 3, SMI_HERE, 4 },
	{ "out: last hop, and no SMA", NO_SMA, 3, 3, SMI_DISCARD, 3 },
	{ "out: no hops", 0, 0, 0, SMI_HERE, 1 },
	{ "out: an adapter cannot go on by LID", TO_LID, 3, 3, SMI_DISCARD, 3 },
	{ "out: a switch has a LID part ahead", SWITCH | TO_LID | RECORDS, 3, 3, SMI_HERE, 3 },
	{ "out: arrived by LID", TO_LID, 4, 3, SMI_HERE, 4 },
	{ "out: arrived by LID, and no SMA", TO_LID | NO_SMA, 4, 3, SMI_DISCARD, 4 },
	{ "out: past the end", 0, 5, 3, SMI_DISCARD, 5 },
	{ "out: 63 hops", RECORDS, 63, 63, SMI_HERE, 64 },
	{ "out: 64 hops", 0, 64, 64, SMI_DISCARD, 64 },
	{ "back: the pointer was never moved", BACK | SWITCH, 4, 3, SMI_DISCARD, 4 },
	{ "back: an adapter is no middle hop", BACK, 2, 3, SMI_DISCARD, 2 },
	{ "back: middle hop", BACK | SWITCH, 3, 3, SMI_WIRE, 2, 1 },
	{ "back: a switch lacks the port", BACK | SWITCH, 3, 3, SMI_DISCARD, 3, 9 },
	{ "back: last hop", BACK, 1, 3, SMI_HERE, 0 },
	{ "back: last hop, and no SMA", BACK | NO_SMA, 1, 3, SMI_HERE, 0 },
	{ "back: last hop with a LID part ahead", BACK | SWITCH | FROM_LID, 1, 3, SMI_DISCARD, 1 },
	{ "back: arrived by LID", BACK | FROM_LID, 0, 3, SMI_HERE, 0 },
	{ "back: before the start", BACK, 5, 3, SMI_DISCARD, 5 },
	{ "back: 64 hops", BACK, 1, 64, SMI_DISCARD, 1 },
};

KUNIT_ARRAY_PARAM_DESC(receives, receives, name);

/* An SMP of either layout. */
struct smp {
	struct ib_mad_hdr *hdr;
	u8 *initial_path, *return_path;
};

static struct smp build(void *memory, const struct route_case *c, bool opa)
{
	struct opa_smp *opa_smp = memset(memory, 0, IB_MGMT_MAD_SIZE);
	struct ib_smp *ib_smp = memory;
	struct smp smp = { memory, ib_smp->initial_path, ib_smp->return_path };

	ib_smp->base_version = opa ? OPA_MGMT_BASE_VERSION : 1;
	ib_smp->class_version = opa ? OPA_SM_CLASS_VERSION : 1;
	ib_smp->status = c->flags & BACK ? IB_SMP_DIRECTION : 0;
	ib_smp->hop_ptr = c->p;
	ib_smp->hop_cnt = c->n;
	if (opa) {
		opa_smp->route.dr.dr_slid = cpu_to_be32(c->flags & FROM_LID ? 0xffff : U32_MAX);
		opa_smp->route.dr.dr_dlid = cpu_to_be32(c->flags & TO_LID ? 0xffff : U32_MAX);
		smp.initial_path = opa_smp->route.dr.initial_path;
		smp.return_path = opa_smp->route.dr.return_path;
	} else {
		ib_smp->dr_slid = cpu_to_be16(c->flags & FROM_LID ? 9 : U16_MAX);
		ib_smp->dr_dlid = cpu_to_be16(c->flags & TO_LID ? 9 : U16_MAX);
	}

	memset(smp.initial_path, OWN_PORT, IB_SMP_MAX_PATH_HOPS);
	memset(smp.return_path, OWN_PORT, IB_SMP_MAX_PATH_HOPS);
	if (c->next_port && c->flags & BACK)
		smp.return_path[c->p - 1] = c->next_port;
	else if (c->next_port)
		smp.initial_path[c->p + 1] = c->next_port;
	return smp;
}

static struct smi_node node_for(unsigned int flags, bool opa)
{
	return (struct smi_node){
		.is_switch = flags & SWITCH,
		.opa = opa,
		.has_sma = !(flags & NO_SMA),
		.port = flags & SWITCH ? 0 : OWN_PORT,
		.num_ports = SWITCH_PORTS,
	};
}

/* Nothing but the hop pointer and one entry of the return path may change. */
static void run_case(struct kunit *test, bool receive, bool opa)
{
	const struct route_case *c = test->param_value;
	struct smi_node node = node_for(c->flags, opa);
	struct ib_mad actual, expected;
	struct smp smp = build(&actual, c, opa), after = build(&expected, c, opa);
	enum smi_verdict verdict;
	u8 egress = 0;

	verdict = receive ? smi_route_receive(&node, smp.hdr, INGRESS, &egress) :
			    smi_route_send(&node, smp.hdr, &egress);

	((struct ib_smp *)after.hdr)->hop_ptr = c->new_p;
	if (c->flags & RECORDS)
		after.return_path[c->p] = INGRESS;
	KUNIT_EXPECT_EQ_MSG(test, verdict, c->verdict, "OPA layout: %d", opa);
	KUNIT_EXPECT_MEMEQ_MSG(test, &actual, &expected, sizeof(actual), "OPA layout: %d", opa);
	KUNIT_EXPECT_EQ(test, egress, node.is_switch && verdict == SMI_WIRE ? c->next_port : 0);
}

static void sending(struct kunit *test)
{
	run_case(test, false, false);
	run_case(test, false, true);
}

static void receiving(struct kunit *test)
{
	run_case(test, true, false);
	run_case(test, true, true);
}

static void an_opa_source_lid_must_fit_16_bits(struct kunit *test)
{
	struct route_case c = { .flags = FROM_LID, .n = 1 };
	struct smi_node node = node_for(0, true);
	struct ib_mad mad;
	struct smp smp = build(&mad, &c, true);
	u8 egress;

	((struct opa_smp *)smp.hdr)->route.dr.dr_slid = cpu_to_be32(0x10000);
	KUNIT_EXPECT_EQ(test, smi_route_send(&node, smp.hdr, &egress), SMI_DISCARD);
}

/* Adapter, switches, adapter, and back, for every length of route. */
static void a_request_and_its_response_find_their_way(struct kunit *test)
{
	struct smi_node adapter = node_for(0, false), middle = node_for(SWITCH, false);
	struct route_case c = {};
	struct ib_mad mad;
	struct smp smp;
	u8 egress, hop;

	for (c.n = 1; c.n < IB_SMP_MAX_PATH_HOPS; c.n++) {
		smp = build(&mad, &c, false);
		KUNIT_ASSERT_EQ(test, smi_route_send(&adapter, smp.hdr, &egress), SMI_WIRE);
		for (hop = 1; hop < c.n; hop++)
			KUNIT_ASSERT_EQ(test, SMI_WIRE,
					smi_route_receive(&middle, smp.hdr, hop % 8 + 1, &egress));
		KUNIT_ASSERT_EQ(test, smi_route_receive(&adapter, smp.hdr, OWN_PORT, &egress),
				SMI_HERE);

		smp.hdr->status = IB_SMP_DIRECTION;
		KUNIT_ASSERT_EQ(test, smi_route_send(&adapter, smp.hdr, &egress), SMI_WIRE);
		while (--hop) {
			KUNIT_ASSERT_EQ(test, smi_route_receive(&middle, smp.hdr, 1, &egress),
					SMI_WIRE);
			KUNIT_ASSERT_EQ(test, egress, hop % 8 + 1);
		}
		KUNIT_ASSERT_EQ(test, smi_route_receive(&adapter, smp.hdr, OWN_PORT, &egress),
				SMI_HERE);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(sending, sends_gen_params),
	KUNIT_CASE_PARAM(receiving, receives_gen_params),
	KUNIT_CASE(an_opa_source_lid_must_fit_16_bits),
	KUNIT_CASE(a_request_and_its_response_find_their_way),
	{}
};

static struct kunit_suite suite = { .name = "route", .test_cases = cases };
kunit_test_suite(suite);
