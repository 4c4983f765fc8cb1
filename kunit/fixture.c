// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>
#include <rdma/ib_smi.h>

#include "fixture.h"

/* Real time never catches up with a clock this far ahead. */
#define HEAD_START	(24ULL * 60 * 60 * HZ)

/* QP0 and QP1, and then the agents' own. NULL is before the first and after the last. */
static struct mad_qp *next_qp(struct fixture *f, struct mad_qp *qp)
{
	struct list_head *next = qp ? qp->link.next : f->port->open_qps.next;

	return next == &f->port->open_qps ? NULL : list_entry(next, struct mad_qp, link);
}

static bool any_gate_shut(struct fixture *f)
{
	struct client *client;

	list_for_each_entry(client, &f->clients, link)
		if (!completion_done(&client->gate))
			return true;
	return false;
}

static bool callbacks_are_pending(struct mad_qp *qp, bool with_receives)
{
	struct mad_agent *agent, *replier = mad_qp_services(qp)->replier;
	const struct mad_cb_queue *queue;
	bool busy = false;

	spin_lock_irq(&qp->lock);
	list_for_each_entry(agent, &mad_mux_of(qp)->agents, link)
		for (queue = agent->cb_queues; queue < agent->cb_queues + MAD_CB_QUEUES; queue++)
			if (queue->kind != MAD_CBQ_RECEIVE || with_receives || agent == replier)
				busy |= queue->length || !(queue->idle & 1);
	spin_unlock_irq(&qp->lock);
	return busy;
}

/* Returns true if anything is still going on. */
static bool run_one_round(struct fixture *f)
{
	bool gates_open = !any_gate_shut(f), busy = false;
	enum mad_cb_kind kind;
	struct mad_qp *qp;

	for (qp = next_qp(f, NULL); qp; qp = next_qp(f, qp)) {
		mad_qp_kick(qp);
		mad_qp_wait_for_poller(qp);
		busy |= flush_work(&qp->repair.work) || READ_ONCE(qp->state) == MAD_QP_REPAIRING;
	}
	for (kind = 0; kind < MAD_CB_QUEUES; kind++)
		if (kind != MAD_CBQ_RECEIVE || gates_open)
			flush_workqueue(mad_cb_workqueues[kind]);
	for (qp = next_qp(f, NULL); qp; qp = next_qp(f, qp))
		busy |= callbacks_are_pending(qp, gates_open) ||
			(!f->stalled && READ_ONCE(qp->sq.posted));
	return busy;
}

void fixture_settle(struct fixture *f)
{
	struct madsim_counts before, after = madsim_get_counts(f->dev);
	bool busy;

	do {
		before = after;
		busy = run_one_round(f);
		cond_resched();
		after = madsim_get_counts(f->dev);
	} while (busy || after.transmitted != before.transmitted ||
		 after.received != before.received);
}

static void set_clock(struct fixture *f, u64 time)
{
	struct mad_qp *qp;

	f->clock = time;
	for (qp = next_qp(f, NULL); qp; qp = next_qp(f, qp))
		mad_timers_run(&qp->timers, time);
	fixture_settle(f);
}

/* A wait of N ms is over after advancing by N ms and a jiffy, and not before. */
void fixture_advance(struct fixture *f, u32 ms)
{
	set_clock(f, f->clock + msecs_to_jiffies(ms));
}

void fixture_stall(struct fixture *f, bool stalled)
{
	madsim_set_send_mode(f->dev, 1, 1, stalled ? MADSIM_SEND_STALL : MADSIM_SEND_RUN);
	f->stalled = stalled;
	fixture_settle(f);
}

void fixture_inject(struct fixture *f, u32 slid, const void *mad)
{
	struct madsim_packet packet = madsim_mad_packet(1, slid, mad, IB_MGMT_MAD_SIZE);

	KUNIT_ASSERT_EQ(f->test, madsim_receive(f->dev, &packet), 0);
	fixture_settle(f);
}

KUNIT_DEFINE_ACTION_WRAPPER(free_capture, kfree, const void *);

/* The oldest packet that was sent, or NULL. It lasts until the test ends. */
struct madsim_capture *fixture_take(struct fixture *f)
{
	struct madsim_capture *capture = madsim_peer_take(f->peer, 0);
	struct kunit *test = f->test;

	if (capture)
		KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, free_capture, capture), 0);
	return capture;
}

struct ib_rmpp_mad *fixture_expect_sent(struct fixture *f)
{
	struct madsim_capture *capture = fixture_take(f);

	KUNIT_ASSERT_NOT_NULL_MSG(f->test, capture, "nothing was sent");
	return (struct ib_rmpp_mad *)capture->data;
}

unsigned int fixture_discard_sent(struct fixture *f)
{
	struct madsim_capture *capture;
	unsigned int count = 0;

	for (; (capture = madsim_peer_take(f->peer, 0)); count++)
		kfree(capture);
	return count;
}

void fixture_answer(struct fixture *f, u32 slid, const struct ib_rmpp_mad *request)
{
	struct ib_rmpp_mad response = *request;

	response.mad_hdr.method |= IB_MGMT_METHOD_RESP;
	fixture_inject(f, slid, &response);
}

/* The kernel's SA client asks for ClassPortInfo when it likes, and would wait for ever. */
static bool turn_away(void *dev, const struct madsim_packet *packet)
{
	struct ib_mad mad = *(const struct ib_mad *)packet->data;
	struct madsim_packet reply = madsim_reply_packet(packet, &mad, sizeof(mad));

	if (mad_is_response(&mad.mad_hdr) || mad_rmpp_active(&mad.mad_hdr) ||
	    mad.mad_hdr.attr_id != IB_MGMT_CLASSPORTINFO_ATTR_ID)
		return false;
	mad.mad_hdr.method |= IB_MGMT_METHOD_RESP;
	mad.mad_hdr.status = cpu_to_be16(IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE);
	madsim_receive(dev, &reply);
	return true;
}

void fixture_turn_away_sa_client(struct fixture *f)
{
	const struct madsim_rule rule = { MADSIM_DROP, turn_away, f->dev };

	KUNIT_ASSERT_EQ(f->test, madsim_peer_add_rule(f->peer, &rule), 0);
}

int fixture_init(struct kunit *test)
{
	return fixture_init_with(test, &(struct madsim_config){ .full_query_ah = true });
}

int fixture_init_with(struct kunit *test, const struct madsim_config *config)
{
	struct fixture *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);
	const struct test_hca_spec spec = { .config = *config };

	KUNIT_ASSERT_NOT_NULL(test, f);
	f->test = test;
	f->saved_params = mad_params;
	INIT_LIST_HEAD(&f->clients);
	KUNIT_ASSERT_EQ(test, test_hca_create(&f->hca, &spec), 0);
	test->priv = f;

	f->peer = f->hca.peer;
	f->dev = f->hca.dev;
	f->device = f->hca.ibdev;
	f->port = mad_port_get(f->device, 1);
	KUNIT_ASSERT_NOT_NULL(test, f->port);
	f->gsi = f->port->qps[1];
	/* Most tests use the SA class only because it has RMPP. */
	f->port->params.values[MAD_PARAM_PACE_SA] = MAD_OFF;
	set_clock(f, get_jiffies_64() + HEAD_START);
	return 0;
}

static void client_free(struct client *client)
{
	int i;

	client_close(client);
	for (i = 0; i < min(client_count(client), CLIENT_EVENTS); i++)
		if (client->events[i].received)
			ib_free_recv_mad(client->events[i].received);
	list_del(&client->link);
	kvfree(client);
}

void fixture_exit(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct client *client, *next;
	struct madsim_counts left;

	if (!f)
		return;
	mad_params = f->saved_params;
	madsim_set_send_mode(f->dev, 1, 1, MADSIM_SEND_RUN);
	list_for_each_entry_safe(client, next, &f->clients, link)
		client_free(client);
	madsim_unplug(f->dev);
	if (f->port)
		mad_port_put(f->port);

	left = madsim_get_counts(f->dev);
	KUNIT_EXPECT_EQ(test, left.pds + left.cqs + left.qps + left.ahs, 0);
	KUNIT_EXPECT_EQ(test, left.violations, 0);
	test_hca_destroy(&f->hca);
}

static bool record(struct client *client, struct event event, struct ib_mad_send_buf *buf)
{
	int i = atomic_fetch_inc(&client->count);

	if (buf) {
		event.request_tid = ((struct ib_mad_hdr *)buf->mad)->tid;
		event.tag = (unsigned long)buf->context[0];
		event.retries = buf->retries;
	}
	if (i < CLIENT_EVENTS)
		client->events[i] = event;
	return i < CLIENT_EVENTS;
}

static void free_send(struct ib_mad_send_buf *buf)
{
	if (!IS_ERR(buf->ah))
		rdma_destroy_ah(buf->ah, RDMA_DESTROY_AH_SLEEPABLE);
	ib_free_send_mad(buf);
}

static void client_sent(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	struct event event = { .status = wc->status, .vendor_err = wc->vendor_err };

	record(agent->context, event, wc->send_buf);
	free_send(wc->send_buf);
}

static void client_received(struct ib_mad_agent *agent, struct ib_mad_send_buf *request,
			    struct ib_mad_recv_wc *wc)
{
	struct event event = { .received = wc, .answer = request };
	struct client *client = agent->context;

	wait_for_completion(&client->gate);
	if (!record(client, event, request))
		ib_free_recv_mad(wc);
}

/* A zero qp_type would be QP0, so it is taken from the class instead. */
struct client *client_try_open(struct fixture *f, struct madcore_agent_attr attr)
{
	struct client *client = kvzalloc(sizeof(*client), GFP_KERNEL);
	struct ib_mad_agent *agent;

	KUNIT_ASSERT_NOT_NULL(f->test, client);
	client->fixture = f;
	init_completion(&client->gate);
	complete_all(&client->gate);

	attr.qp_type = attr.req && mad_class_is_smp(attr.req->mgmt_class) ? IB_QPT_SMI : IB_QPT_GSI;
	attr.send_handler = client_sent;
	attr.recv_handler = client_received;
	attr.context = client;
	agent = madcore_register_agent(f->device, 1, &attr);
	if (IS_ERR(agent)) {
		kvfree(client);
		return ERR_CAST(agent);
	}
	client->agent = agent;
	list_add(&client->link, &f->clients);
	if (attr.options & MADCORE_AGENT_OWN_QP)
		set_clock(f, f->clock);
	return client;
}

struct client *client_open(struct fixture *f, struct madcore_agent_attr attr)
{
	struct client *client = client_try_open(f, attr);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(f->test, client);
	return client;
}

/* Serves Get and GetTable, with RMPP. */
struct client *client_open_sa_server(struct fixture *f, const u16 *attributes, unsigned int count)
{
	struct ib_mad_reg_req req = {
		.mgmt_class = IB_MGMT_CLASS_SUBN_ADM,
		.mgmt_class_version = SA_VERSION,
		.method_mask = { BIT(IB_MGMT_METHOD_GET) | BIT(SA_GET_TABLE) },
	};

	return client_open(f, (struct madcore_agent_attr){
		.req = &req, .attributes = attributes, .num_attributes = count,
		.rmpp_version = 1 });
}

/* Its events stay. */
void client_close(struct client *client)
{
	complete_all(&client->gate);
	if (client->agent)
		ib_unregister_mad_agent(client->agent);
	client->agent = NULL;
}

static void fill_send(struct ib_mad_send_buf *buf, const struct outgoing *out)
{
	struct ib_mad_hdr *hdr = buf->mad;
	struct ib_smp *smp = buf->mad;
	int i;

	*hdr = sa_mad(out->method ?: IB_MGMT_METHOD_GET, out->attribute, out->tid).mad_hdr;
	if (!upper_32_bits(out->tid) && !mad_agent_of(buf->mad_agent)->full_tid)
		hdr->tid |= cpu_to_be64((u64)buf->mad_agent->hi_tid << 32);
	if (out->class) {
		hdr->mgmt_class = out->class;
		hdr->class_version = 1;
	}
	/* A route of no hops. */
	if (mad_is_directed(hdr)) {
		smp->dr_slid = IB_LID_PERMISSIVE;
		smp->dr_dlid = IB_LID_PERMISSIVE;
		if (mad_is_response(hdr))
			smp->status = IB_SMP_DIRECTION;
	}
	for (i = 0; i < out->data_len; i++)
		((u8 *)ib_get_rmpp_segment(buf, i / buf->seg_size + 1))[i % buf->seg_size] =
			message_byte(i);
	if (out->mark_at)
		((u8 *)buf->mad)[out->mark_at] = 1;
	buf->timeout_ms = out->timeout_ms;
	buf->retries = out->retries;
	buf->context[0] = (void *)out->tag;
}

/* @buf->ah may be an error. On failure, frees both. */
int client_post_buffer(struct ib_mad_send_buf *buf)
{
	int ret = PTR_ERR_OR_ZERO(buf->ah) ?: ib_post_send_mad(buf, NULL);

	if (ret)
		free_send(buf);
	return ret;
}

/* Does not wait for the layer. */
struct ib_mad_send_buf *client_try_post(struct client *client, struct outgoing out)
{
	struct rdma_ah_attr to = { .type = RDMA_AH_ATTR_TYPE_IB, .port_num = 1 };
	struct ib_mad_agent *agent = client->agent;
	struct ib_mad_send_buf *buf;
	int ret;

	buf = ib_create_send_mad(agent, agent->qp->qp_num, out.pkey_index, out.rmpp,
				 IB_MGMT_SA_HDR, out.data_len, GFP_KERNEL, IB_MGMT_BASE_VERSION);
	if (IS_ERR(buf))
		return buf;
	fill_send(buf, &out);
	rdma_ah_set_dlid(&to, out.dlid ?: PEER_LID);
	rdma_ah_set_sl(&to, out.sl);
	buf->ah = rdma_create_ah(mad_agent_of(agent)->qp->port->pd, &to, RDMA_CREATE_AH_SLEEPABLE);

	ret = client_post_buffer(buf);
	return ret ? ERR_PTR(ret) : buf;
}

struct ib_mad_send_buf *client_post(struct client *client, struct outgoing out)
{
	struct ib_mad_send_buf *buf = client_try_post(client, out);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(client->fixture->test, buf);
	fixture_settle(client->fixture);
	return buf;
}

struct ib_rmpp_mad sa_mad(u8 method, u16 attribute, u64 tid)
{
	return (struct ib_rmpp_mad){ .mad_hdr = {
		.base_version = IB_MGMT_BASE_VERSION,
		.mgmt_class = IB_MGMT_CLASS_SUBN_ADM,
		.class_version = SA_VERSION,
		.method = method,
		.tid = cpu_to_be64(tid),
		.attr_id = cpu_to_be16(attribute),
	} };
}

/* A full DATA segment of a message of message_byte(). */
struct ib_rmpp_mad sa_segment(u8 method, u64 tid, u32 number, bool last)
{
	struct ib_rmpp_mad mad = sa_mad(method, 0, tid);
	struct ib_sa_mad *sa = (struct ib_sa_mad *)&mad;
	unsigned int i;

	mad.rmpp_hdr = (struct ib_rmpp_hdr){
		.rmpp_version = IB_MGMT_RMPP_VERSION,
		.rmpp_type = IB_MGMT_RMPP_TYPE_DATA,
		.rmpp_rtime_flags = IB_MGMT_RMPP_FLAG_ACTIVE |
				    (number == 1 ? IB_MGMT_RMPP_FLAG_FIRST : 0) |
				    (last ? IB_MGMT_RMPP_FLAG_LAST : 0),
		.seg_num = cpu_to_be32(number),
		.paylen_newwin = cpu_to_be32(last ? IB_MGMT_RMPP_DATA : 0),
	};
	for (i = 0; i < IB_MGMT_SA_DATA; i++)
		sa->data[i] = message_byte((number - 1) * IB_MGMT_SA_DATA + i);
	return mad;
}

bool message_is_intact(struct ib_mad_recv_wc *message, int data_len)
{
	struct ib_mad_recv_buf *segment;
	int offset = 0, i;

	list_for_each_entry(segment, &message->rmpp_list, list)
		for (i = 0; i < IB_MGMT_SA_DATA && offset < data_len; i++)
			if (((struct ib_sa_mad *)segment->mad)->data[i] != message_byte(offset++))
				return false;
	return offset == data_len && message->mad_len == IB_MGMT_SA_HDR + data_len;
}

MODULE_DESCRIPTION("KUnit tests of madcore");
MODULE_LICENSE("GPL");
