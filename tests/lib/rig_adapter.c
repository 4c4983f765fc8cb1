// SPDX-License-Identifier: GPL-2.0-only
/* The adapter under a test, its firmware, and the packets on its wire. */

#include <linux/module.h>

#include "rig.h"

static bool real_dma;
module_param(real_dma, bool, 0444);
MODULE_PARM_DESC(real_dma, "Give every adapter a real DMA device");

static void copy_call(struct hca *hca, const struct madsim_mad_call *call)
{
	struct firmware_call *copy = hca->last_call;
	bool is_opa = call->in->mad_hdr.base_version == OPA_MGMT_BASE_VERSION;

	copy->flags = call->flags;
	copy->port = call->port;
	copy->wc = *call->wc;
	copy->has_grh = call->grh;
	if (call->grh)
		copy->grh = *call->grh;
	memcpy(&copy->in, call->in, is_opa ? *call->out_size : MAD_SIZE);
	copy->out_size = *call->out_size;
	copy->out_pkey_index = *call->out_pkey_index;
	copy->out_was_clean = call->out != call->in && !memchr_inv(call->out, 0, *call->out_size);
}

static void write_reply(struct hca *hca, const struct madsim_mad_call *call)
{
	union mad *reply = (union mad *)call->out;

	memcpy(reply, call->in, MAD_SIZE);
	reply->hdr.method = GET_RESP;
	if (reply->hdr.mgmt_class == DR_CLASS)
		reply->hdr.status |= IB_SMP_DIRECTION;
	reply->bytes[MAD_SIZE - 1] = FW_MARK;
	if (hca->reply_size)
		*call->out_size = hca->reply_size;
}

static int firmware(void *context, const struct madsim_mad_call *call)
{
	struct hca *hca = context;
	int result = hca->result;

	/* The core reads counters this way, which is none of the MAD layer's doing. */
	if (!call->wc)
		return madsim_peer_answer(hca->peer, call);

	copy_call(hca, call);
	if (hca->on_mad)
		hca->on_mad(hca, call);
	if (!hca->scripted)
		result = madsim_peer_answer(hca->peer, call);
	else if (result & IB_MAD_RESULT_REPLY)
		write_reply(hca, call);
	if (hca->reply_pkey_index)
		*call->out_pkey_index = hca->reply_pkey_index;
	atomic_inc_return(&hca->nr_calls);
	return result;
}

void hca_destroy(void *context)
{
	struct hca *hca = context;

	if (!hca->peer)
		return;

	madsim_unplug(hca->dev);
	EXPECT_EQ(hca_counts(hca).violations, hca->violations_expected);
	EXPECT_EQ(madsim_peer_get_counts(hca->peer).lost, 0);
	test_hca_destroy(&hca->built);
	hca->peer = NULL;
}
EXPORT_SYMBOL_GPL(hca_destroy);

/* It is not plugged in yet. */
struct hca *hca_build(struct test_hca_spec spec, bool has_firmware)
{
	struct hca *hca = test_alloc(sizeof(*hca));
	const struct madsim_firmware hooks = { firmware, hca, !has_firmware };

	spec.config.real_dma = real_dma;
	if (on_connectx && !spec.config.model)
		spec.config.model = MADSIM_CONNECTX;
	spec.firmware = &hooks;
	spec.unplugged = true;
	hca->last_call = test_alloc(sizeof(*hca->last_call));
	REQUIRE(!test_hca_create(&hca->built, &spec));
	hca->peer = hca->built.peer;
	hca->dev = hca->built.dev;
	hca->ibdev = hca->built.ibdev;
	test_defer(hca_destroy, hca);
	return hca;
}
EXPORT_SYMBOL_GPL(hca_build);

struct hca *hca_create(const struct madsim_config *config, bool has_firmware)
{
	static const u16 more_pkeys[] = { 0x8001, 0x8002 };
	const struct test_hca_spec spec = {
		.config = *config,
		.pkeys = more_pkeys,
		.nr_pkeys = config->nr_pkeys == 1 ? 0 : ARRAY_SIZE(more_pkeys),
	};

	return hca_build(spec, has_firmware);
}
EXPORT_SYMBOL_GPL(hca_create);

struct hca *hca_plug(struct hca *hca)
{
	REQUIRE(!madsim_plug(hca->dev));
	hca->ibdev = madsim_ib_device(hca->dev);
	return hca;
}
EXPORT_SYMBOL_GPL(hca_plug);

void hca_script(struct hca *hca, int result)
{
	hca->result = result;
	hca->scripted = true;
}
EXPORT_SYMBOL_GPL(hca_script);

void hca_send_mode(struct hca *hca, u32 qpn, enum madsim_send_mode mode)
{
	REQUIRE(!madsim_set_send_mode(hca->dev, 1, qpn, mode));
}
EXPORT_SYMBOL_GPL(hca_send_mode);

/* Before the device is plugged in, so that the core's cache has it from the start. */
void hca_set_lmc(struct hca *hca, u32 port, u8 lmc)
{
	struct ib_port_attr attr;

	REQUIRE(!madsim_get_port(hca->dev, port, &attr));
	attr.lmc = lmc;
	REQUIRE(!madsim_set_port(hca->dev, port, &attr));
}
EXPORT_SYMBOL_GPL(hca_set_lmc);

void hca_add_rule(struct hca *hca, const struct madsim_rule *rule)
{
	REQUIRE(!madsim_peer_add_rule(hca->peer, rule));
}
EXPORT_SYMBOL_GPL(hca_add_rule);

struct madsim_counts hca_counts(struct hca *hca)
{
	return madsim_get_counts(hca->dev);
}
EXPORT_SYMBOL_GPL(hca_counts);

/* On an adapter of one port, until the layer has dealt with all that has arrived. */
void hca_await_refill(struct hca *hca)
{
	AWAIT(hca_counts(hca).recvs == 2 * recv_queue_size);
}
EXPORT_SYMBOL_GPL(hca_await_refill);

union ib_gid make_gid(u64 interface_id)
{
	return (union ib_gid) {
		.global = { cpu_to_be64(0xfe80ULL << 48), cpu_to_be64(interface_id) },
	};
}
EXPORT_SYMBOL_GPL(make_gid);

void mad_init(union mad *mad, u8 class, u8 method, u64 tid)
{
	mad->hdr.base_version = IB_MGMT_BASE_VERSION;
	mad->hdr.mgmt_class = class;
	mad->hdr.class_version = 1;
	mad->hdr.method = method;
	mad->hdr.tid = cpu_to_be64(tid);
	mad->hdr.attr_id = cpu_to_be16(TEST_ATTRIBUTE);
	if (class >= VENDOR_CLASS && class <= IB_MGMT_CLASS_VENDOR_RANGE2_END)
		put_unaligned_be24(TEST_OUI, mad->vendor.oui);
	if (class == DR_CLASS) {
		mad->smp.dr_slid = IB_LID_PERMISSIVE;
		mad->smp.dr_dlid = IB_LID_PERMISSIVE;
	}
}
EXPORT_SYMBOL_GPL(mad_init);

union mad *mad_new(u8 class, u8 method, u64 tid)
{
	union mad *mad = test_alloc(sizeof(*mad));

	mad_init(mad, class, method, tid);
	return mad;
}
EXPORT_SYMBOL_GPL(mad_new);

union mad *mad_answer(const struct madsim_packet *request)
{
	const struct ib_mad_hdr *hdr = &mad_of(request)->hdr;

	return mad_new(hdr->mgmt_class, GET_RESP, be64_to_cpu(hdr->tid));
}
EXPORT_SYMBOL_GPL(mad_answer);

const union mad *mad_of(const struct madsim_packet *packet)
{
	return packet->data;
}
EXPORT_SYMBOL_GPL(mad_of);

u64 tid_of(const union mad *mad)
{
	return be64_to_cpu(mad->hdr.tid);
}
EXPORT_SYMBOL_GPL(tid_of);

struct madsim_packet packet_for(const union mad *mad)
{
	u32 slid = mad->hdr.mgmt_class == DR_CLASS ? PERMISSIVE_LID : PEER_LID;

	return madsim_mad_packet(1, slid, mad, MAD_SIZE);
}
EXPORT_SYMBOL_GPL(packet_for);

/* A burst can outrun the refilling of the receive queue, so this waits for room. */
void inject(struct hca *hca, const struct madsim_packet *packet)
{
	int ret;

	AWAIT((ret = madsim_receive(hca->dev, packet)) != -ENOBUFS);
	REQUIRE(EXPECT_EQ(ret, 0));
}
EXPORT_SYMBOL_GPL(inject);

void inject_mad(struct hca *hca, const union mad *mad)
{
	struct madsim_packet packet = packet_for(mad);

	inject(hca, &packet);
}
EXPORT_SYMBOL_GPL(inject_mad);

void inject_reply(struct hca *hca, const struct madsim_packet *request, const union mad *mad)
{
	struct madsim_packet packet = madsim_reply_packet(request, mad, MAD_SIZE);

	inject(hca, &packet);
}
EXPORT_SYMBOL_GPL(inject_reply);

void answer(struct hca *hca, const struct madsim_packet *request)
{
	inject_reply(hca, request, mad_answer(request));
}
EXPORT_SYMBOL_GPL(answer);

static void free_capture(void *capture)
{
	kfree(capture);
}

const struct madsim_packet *next_packet(struct hca *hca)
{
	struct madsim_capture *packet_sent = madsim_peer_take(hca->peer, PATIENCE_MS);

	REQUIRE(packet_sent);
	test_defer(free_capture, packet_sent);
	return &packet_sent->packet;
}
EXPORT_SYMBOL_GPL(next_packet);

unsigned long packet_time(const struct madsim_packet *packet)
{
	return container_of(packet, struct madsim_capture, packet)->time;
}
EXPORT_SYMBOL_GPL(packet_time);

bool wire_is_quiet(struct hca *hca)
{
	test_settle();
	return !madsim_peer_get_counts(hca->peer).held;
}
EXPORT_SYMBOL_GPL(wire_is_quiet);

/* A lower bound, less a quarter for coarse clocks. */
bool lasted(unsigned long from, unsigned long to, unsigned int ms)
{
	return time_after_eq(to, from + msecs_to_jiffies(ms * 3 / 4));
}
EXPORT_SYMBOL_GPL(lasted);
