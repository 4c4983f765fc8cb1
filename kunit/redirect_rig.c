// SPDX-License-Identifier: GPL-2.0-only
#include <linux/seq_buf.h>

#include "redirect_rig.h"

#define HEARD_SIZE	256
#define TEST_PREFIX	0xfe80000000000000ULL
#define TEST_GUID	0x0200000000abcd00ULL

/* The core's cache hears first, and passes each event on from the same queue. */
void port_await_events(struct fixture *f)
{
	flush_workqueue(ib_wq);
	flush_workqueue(ib_wq);
	fixture_settle(f);
}

struct fixture *redirect_rig_open(struct kunit *test, const struct madsim_config *config)
{
	static const u16 pkeys[] = { OTHER_PKEY, LIMITED_PKEY };
	struct fixture *f;

	fixture_init_with(test, config);
	f = test->priv;
	fixture_turn_away_sa_client(f);
	KUNIT_ASSERT_EQ(test, madsim_set_pkeys(f->dev, 1, 1, pkeys, ARRAY_SIZE(pkeys)), 0);
	port_await_events(f);
	return f;
}

int redirect_rig_init(struct kunit *test)
{
	redirect_rig_open(test, &(struct madsim_config){ .full_query_ah = true });
	return 0;
}

void port_set(struct fixture *f, enum mad_param_id setting, u32 value)
{
	WRITE_ONCE(f->port->params.values[setting], value);
}

void port_set_lids(struct fixture *f, u32 lid, u8 lmc, u32 sm_lid)
{
	struct ib_port_attr attr;
	bool new_sm;

	madsim_get_port(f->dev, 1, &attr);
	new_sm = attr.sm_lid != sm_lid;
	attr.lid = lid;
	attr.lmc = lmc;
	attr.sm_lid = sm_lid;
	KUNIT_ASSERT_EQ(f->test, madsim_set_port(f->dev, 1, &attr), 0);
	if (new_sm)
		madsim_port_event(f->dev, 1, IB_EVENT_CLIENT_REREGISTER);
	port_await_events(f);
}

struct mad_sa_usage port_usage(struct fixture *f)
{
	return mad_sa_read_usage(mad_gsi_services(f->port)->sa);
}

struct mad_redirect_cache *port_cache(struct fixture *f)
{
	return mad_gsi_services(f->port)->redirects;
}

/* Zero for 0. */
union ib_gid test_gid(u8 number)
{
	union ib_gid gid = {};

	if (number) {
		gid.global.subnet_prefix = cpu_to_be64(TEST_PREFIX);
		gid.global.interface_id = cpu_to_be64(TEST_GUID | number);
	}
	return gid;
}

unsigned int class_port_info_offset(u8 class)
{
	switch (class) {
	case IB_MGMT_CLASS_SUBN_ADM:
		return 56;
	case 0x09 ... 0x0f:
		return 24;
	case 0x30 ... 0x4f:
		return 40;
	default:
		return 64;
	}
}

struct client *requester(struct fixture *f, u32 options)
{
	return client_open(f, (struct madcore_agent_attr){ .options = options });
}

struct client *rmpp_requester(struct fixture *f)
{
	return client_open(f, (struct madcore_agent_attr){ .rmpp_version = 1 });
}

struct client *user_rmpp_requester(struct fixture *f)
{
	static const struct ib_mad_reg_req req = { IB_MGMT_CLASS_SUBN_ADM, SA_VERSION };

	return client_open(f, (struct madcore_agent_attr){
		.req = &req, .flags = IB_MAD_USER_RMPP });
}

static void fill_question(struct ib_mad_send_buf *buf, const struct question *question, u8 class)
{
	static u32 last_tid;
	u64 tid = question->tid ?: (u64)buf->mad_agent->hi_tid << 32 | ++last_tid;
	struct ib_vendor_mad *mad = buf->mad;
	unsigned int i;

	mad->mad_hdr = sa_mad(question->method ?: IB_MGMT_METHOD_GET, TEST_ATTRIBUTE, tid).mad_hdr;
	mad->mad_hdr.mgmt_class = class;
	if (mad_class_has_oui(class))
		put_unaligned_be24(question->oui ?: TEST_OUI, mad->oui);
	for (i = IB_MGMT_DEVICE_HDR; !question->segments && i < IB_MGMT_MAD_SIZE; i++)
		((u8 *)mad)[i] = message_byte(i);
	for (i = 0; i < question->segments * buf->seg_size; i++)
		((u8 *)ib_get_rmpp_segment(buf, i / buf->seg_size + 1))[i % buf->seg_size] =
			message_byte(i);
	buf->timeout_ms = question->no_timeout ? 0 : question->timeout_ms ?: MSEC_PER_SEC;
	buf->retries = question->retries;
}

struct ib_mad_send_buf *ask_with(struct client *client, const struct question *question)
{
	u8 class = question->class ?: IB_MGMT_CLASS_SUBN_ADM;
	struct rdma_ah_attr to = { .port_num = 1 };
	union ib_gid gid = test_gid(question->gid);
	struct fixture *f = client->fixture;
	struct ib_mad_send_buf *buf;

	buf = ib_create_send_mad(client->agent, question->qpn ?: 1, 0, !!question->segments,
				 IB_MGMT_SA_HDR, (question->segments ?: 1) * IB_MGMT_SA_DATA,
				 GFP_KERNEL, IB_MGMT_BASE_VERSION);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(f->test, buf);
	fill_question(buf, question, class);

	to.type = rdma_ah_find_type(f->device, 1);
	rdma_ah_set_dlid(&to, question->lid ?: PEER_LID);
	rdma_ah_set_path_bits(&to, question->path_bits);
	if (question->gid)
		rdma_ah_set_grh(&to, &gid, 0, 0, 1, 0);
	buf->ah = rdma_create_ah(client->agent->qp->pd, &to, RDMA_CREATE_AH_SLEEPABLE);
	KUNIT_ASSERT_EQ(f->test, client_post_buffer(buf), 0);
	fixture_settle(f);
	return buf;
}

struct madsim_capture *sent_to_at(struct fixture *f, struct place where, int line)
{
	struct madsim_capture *capture = fixture_take(f);
	union ib_gid gid = test_gid(where.gid);
	const struct madsim_packet *packet;
	struct kunit *test = f->test;

	KUNIT_ASSERT_NOT_NULL_MSG(test, capture, "line %d: nothing was sent", line);
	packet = &capture->packet;
	KUNIT_ASSERT_EQ_MSG(test, packet->dlid, where.lid, "line %d", line);
	KUNIT_ASSERT_EQ_MSG(test, packet->dest_qpn, where.qpn, "line %d", line);
	KUNIT_EXPECT_EQ_MSG(test, packet->qkey, where.qkey, "line %d", line);
	KUNIT_EXPECT_EQ_MSG(test, packet->pkey, where.pkey, "line %d", line);
	KUNIT_EXPECT_EQ_MSG(test, packet->sl, where.sl, "line %d", line);
	KUNIT_ASSERT_EQ_MSG(test, packet->has_grh, !!where.gid, "line %d", line);
	if (where.gid) {
		KUNIT_EXPECT_MEMEQ_MSG(test, &packet->grh.dgid, &gid, sizeof(gid), "line %d", line);
		KUNIT_EXPECT_EQ_MSG(test, be32_to_cpu(packet->grh.version_tclass_flow) & 0xfffffff,
				    where.traffic_class << 20 | where.flow_label, "line %d", line);
	}
	return capture;
}

/* One packet, without RMPP. */
struct ib_mad reply_mad(const struct madsim_capture *request, u16 status)
{
	struct ib_mad mad;
	struct ib_mad_hdr *hdr = &mad.mad_hdr;

	memcpy(&mad, request->data, sizeof(mad));
	hdr->method = hdr->method == IB_MGMT_METHOD_SET ? IB_MGMT_METHOD_GET_RESP :
							  hdr->method | IB_MGMT_METHOD_RESP;
	hdr->status = cpu_to_be16(status);
	if (mad_class_has_rmpp(hdr->mgmt_class))
		*mad_rmpp_hdr(hdr) = (struct ib_rmpp_hdr){};
	return mad;
}

struct ib_mad redirect_mad(const struct madsim_capture *request, struct place to)
{
	struct ib_class_port_info info = {
		.redirect_tcslfl = cpu_to_be32((u32)to.traffic_class << 24 | to.sl << 20 |
					       to.flow_label),
		.redirect_lid = cpu_to_be16(to.lid),
		.redirect_pkey = cpu_to_be16(to.pkey),
		.redirect_qp = cpu_to_be32(to.qpn),
		.redirect_qkey = cpu_to_be32(to.qkey),
	};
	struct ib_mad mad = reply_mad(request, REDIRECT);
	union ib_gid gid = test_gid(to.gid);

	memcpy(info.redirect_gid, &gid, sizeof(gid));
	mad.mad_hdr.attr_id = IB_MGMT_CLASSPORTINFO_ATTR_ID;
	memcpy((u8 *)&mad + class_port_info_offset(mad.mad_hdr.mgmt_class), &info, sizeof(info));
	return mad;
}

/* From where @request went, as a full member of its partition. */
void reply_with(struct fixture *f, const struct madsim_capture *request, const void *mad)
{
	struct madsim_packet packet = madsim_reply_packet(&request->packet, mad, IB_MGMT_MAD_SIZE);

	packet.qkey = IB_QP1_QKEY;
	packet.pkey |= 0x8000;
	KUNIT_ASSERT_EQ(f->test, madsim_receive(f->dev, &packet), 0);
	fixture_settle(f);
}

void reply(struct fixture *f, const struct madsim_capture *request, u16 status)
{
	struct ib_mad mad = reply_mad(request, status);

	reply_with(f, request, &mad);
}

void redirect(struct fixture *f, const struct madsim_capture *request, struct place to)
{
	struct ib_mad mad = redirect_mad(request, to);

	reply_with(f, request, &mad);
}

unsigned int await_news(struct client *client, unsigned int step_ms, unsigned int limit_ms)
{
	struct fixture *f = client->fixture;
	u64 start = f->clock;

	while (!packets_sent(f) && !client_count(client)) {
		KUNIT_ASSERT_LT_MSG(f->test, jiffies_to_msecs(f->clock - start), limit_ms,
				    "nothing happened");
		fixture_advance(f, step_ms);
	}
	return jiffies_to_msecs(f->clock - start);
}

static const char *word_for(const struct event *event)
{
	if (!event->received)
		return event->status == IB_WC_SUCCESS ? "done" :
		       event->status == IB_WC_RESP_TIMEOUT_ERR ? "timeout" :
		       event->status == IB_WC_WR_FLUSH_ERR ? "cancelled" : "failed";
	if (!event->answer)
		return "request";

	switch (be16_to_cpu(event->received->recv_buf.mad->mad_hdr.status)) {
	case 0:
		return "answer";
	case BUSY:
		return "busy";
	case REDIRECT:
		return "redirect";
	default:
		return "refusal";
	}
}

const char *heard(struct client *client)
{
	char *words = kunit_kzalloc(client->fixture->test, HEARD_SIZE + 1, GFP_KERNEL);
	struct seq_buf text;
	int i;

	KUNIT_ASSERT_NOT_NULL(client->fixture->test, words);
	seq_buf_init(&text, words, HEARD_SIZE);
	for (i = 0; i < min(client_count(client), CLIENT_EVENTS); i++) {
		seq_buf_printf(&text, " %s", word_for(&client->events[i]));
		if (client->events[i].received)
			ib_free_recv_mad(client->events[i].received);
	}
	atomic_set(&client->count, 0);
	return words + 1;
}
