// SPDX-License-Identifier: GPL-2.0-only
/* Clients of the MAD layer that record what they are told, and their sends. */

#include "rig.h"

/* Guards every client's lists, and each send's buf, keep and posted. */
static DEFINE_SPINLOCK(rig_lock);

static void enter_handler(struct client *client, const bool *hold)
{
	/* C53, C144 */
	might_sleep();
	EXPECT(in_task() && !irqs_disabled() && !preempt_count());
	EXPECT(!READ_ONCE(client->unregistered));

	if (!READ_ONCE(*hold))
		return;
	atomic_inc(&client->nr_held);
	EXPECT(EVENTUALLY(!READ_ONCE(*hold) || test_is_over()));
	atomic_dec(&client->nr_held);
}

void received_free(void *context)
{
	struct received *received = context;

	if (received->wc)
		ib_free_recv_mad(received->wc);
	received->wc = NULL;
}
EXPORT_SYMBOL_GPL(received_free);

static void recv_handler(struct ib_mad_agent *agent, struct ib_mad_send_buf *buf,
			 struct ib_mad_recv_wc *wc)
{
	struct received *received = test_alloc(sizeof(*received));
	struct client *client = agent->context;

	received->wc = wc;
	received->mad = (union mad *)wc->recv_buf.mad;
	received->completion = *wc->wc;
	received->request = buf ? buf->context[0] : NULL;

	enter_handler(client, &client->hold_receives);
	if (client->on_receive)
		client->on_receive(client, received);
	if (received->request)
		atomic_inc(&received->request->nr_answers);
	test_defer(received_free, received);

	guard(irq_lock)(&rig_lock);
	atomic_inc(&client->nr_received);
	list_add_tail(&received->node, &client->inbox);
}

void send_destroy_ah(struct send *send)
{
	struct ib_ah *ah = xchg(&send->ah, NULL);

	if (ah)
		rdma_destroy_ah(ah, 0);
}
EXPORT_SYMBOL_GPL(send_destroy_ah);

/* Any context. The AH goes first, since the buffer is what holds the port. */
void send_free(struct send *send)
{
	struct ib_mad_send_buf *buf = xchg(&send->buf, NULL);

	send_destroy_ah(send);
	if (buf)
		ib_free_send_mad(buf);
}
EXPORT_SYMBOL_GPL(send_free);

static void send_handler(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	struct send *send = wc->send_buf->context[0];
	struct client *client = agent->context;

	send->answers_before_done = atomic_read(&send->nr_answers);
	send->status = wc->status;
	send->retries = wc->send_buf->retries;
	send->done_time = jiffies;

	enter_handler(client, &client->hold_completions);
	if (client->on_done)
		client->on_done(client, send);

	guard(irq_lock)(&rig_lock);
	if (!send->keep)
		send_free(send);
	atomic_inc(&client->nr_done);
	atomic_inc_return(&send->nr_done);
}

static void unregister_work(struct work_struct *work)
{
	struct client *client = container_of(work, struct client, unregister_work);

	ib_unregister_mad_agent(client->agent);
	WRITE_ONCE(client->unregistered, true);
}

void client_start_unregister(struct client *client)
{
	if (!client->unregistering)
		queue_work(system_dfl_wq, &client->unregister_work);
	client->unregistering = true;
}
EXPORT_SYMBOL_GPL(client_start_unregister);

/* Take away every reason that the test has given unregistration to wait. */
static void let_go(struct client *client)
{
	struct send *send;

	madsim_set_send_mode(client->hca->dev, client->spec.port, !client->spec.qp0,
			     MADSIM_SEND_RUN);

	guard(irq_lock)(&rig_lock);
	list_for_each_entry(send, &client->sends, node) {
		send->keep = false;
		if (!send->posted || send_is_done(send))
			send_free(send);
	}
}

/* Any context that may sleep. */
void client_unregister(struct client *client)
{
	struct send *send;

	if (!READ_ONCE(client->unregistered))
		let_go(client);
	client_start_unregister(client);
	flush_work(&client->unregister_work);

	/* C37 */
	list_for_each_entry(send, &client->sends, node)
		EXPECT_EQ(atomic_read(&send->nr_done), send->posted);
}
EXPORT_SYMBOL_GPL(client_unregister);

static void client_release(void *client)
{
	client_unregister(client);
}

struct client *client_try_new(struct hca *hca, const struct client_spec *given)
{
	struct client *client = test_alloc(sizeof(*client));
	struct client_spec *spec = &client->spec;
	struct ib_mad_reg_req request = {
		.mgmt_class = given->class,
		.mgmt_class_version = given->version ?: 1,
	};

	*spec = *given;
	spec->port = given->port ?: rdma_start_port(hca->ibdev);
	spec->qp0 |= given->class == LID_CLASS || given->class == DR_CLASS;
	put_unaligned_be24(given->oui ?: TEST_OUI, request.oui);
	bitmap_from_u64(request.method_mask, given->methods);

	client->hca = hca;
	INIT_WORK(&client->unregister_work, unregister_work);
	INIT_LIST_HEAD(&client->inbox);
	INIT_LIST_HEAD(&client->sends);
	client->agent = ib_register_mad_agent(hca->ibdev, spec->port,
					      spec->qp0 ? IB_QPT_SMI : IB_QPT_GSI,
					      spec->class ? &request : NULL, spec->rmpp,
					      spec->mute ? NULL : send_handler,
					      spec->deaf ? NULL : recv_handler, client,
					      spec->flags);
	/* C21: a layer that kept the pointer would now route nothing. */
	memzero_explicit(&request, sizeof(request));
	if (IS_ERR(client->agent))
		return ERR_CAST(client->agent);

	client->hi_tid = client->agent->hi_tid;
	test_defer(client_release, client);
	return client;
}
EXPORT_SYMBOL_GPL(client_try_new);

struct client *client_new(struct hca *hca, const struct client_spec *spec)
{
	struct client *client = client_try_new(hca, spec);

	REQUIRE(EXPECT_EQ(PTR_ERR_OR_ZERO(client), 0));
	return client;
}
EXPORT_SYMBOL_GPL(client_new);

u64 client_tid(const struct client *client, u32 low)
{
	return (u64)client->hi_tid << 32 | low;
}
EXPORT_SYMBOL_GPL(client_tid);

static struct received *take_received(struct client *client)
{
	struct received *received;

	guard(irq_lock)(&rig_lock);
	received = list_first_entry_or_null(&client->inbox, struct received, node);
	if (received)
		list_del(&received->node);
	return received;
}

struct received *next_received(struct client *client)
{
	struct received *received;

	AWAIT((received = take_received(client)));
	return received;
}
EXPORT_SYMBOL_GPL(next_received);

bool inbox_stays_empty(struct client *client)
{
	test_settle();
	return list_empty(&client->inbox);
}
EXPORT_SYMBOL_GPL(inbox_stays_empty);

/* The period is prime, so a segment in the wrong place shows. */
u8 payload_byte(u32 offset)
{
	return offset % 251 + 1;
}
EXPORT_SYMBOL_GPL(payload_byte);

static void fill_segments(struct ib_mad_send_buf *buf)
{
	u8 *segment = NULL;
	int offset;

	for (offset = 0; offset < buf->data_len; offset++) {
		if (offset % buf->seg_size == 0)
			segment = ib_get_rmpp_segment(buf, offset / buf->seg_size + 1);
		segment[offset % buf->seg_size] = payload_byte(offset);
	}
}

static struct ib_ah *create_ah(struct client *client, const struct send_spec *spec)
{
	struct rdma_ah_attr attr = {
		.type = rdma_ah_find_type(client->hca->ibdev, client->spec.port),
	};

	rdma_ah_set_port_num(&attr, client->spec.port);
	rdma_ah_set_dlid(&attr, spec->dlid);
	rdma_ah_set_path_bits(&attr, spec->path_bits);
	if (spec->dgid)
		rdma_ah_set_grh(&attr, (union ib_gid *)spec->dgid, 0, spec->sgid_index, 1, 0);
	return rdma_create_ah(client->agent->qp->pd, &attr, RDMA_CREATE_AH_SLEEPABLE);
}

static struct send_spec with_defaults(struct client *client, struct send_spec spec)
{
	static atomic_t last_tid;

	spec.class = spec.class ?: client->spec.class ?: client->spec.qp0 ? LID_CLASS : PLAIN_CLASS;
	spec.method = spec.method ?: GET;
	spec.tid = spec.tid ?: client_tid(client, atomic_inc_return(&last_tid));
	spec.base_version = spec.base_version ?: IB_MGMT_BASE_VERSION;
	spec.remote_qpn = spec.remote_qpn ?: !client->spec.qp0;
	spec.dlid = spec.dlid ?: spec.class == DR_CLASS ? PERMISSIVE_LID : PEER_LID;
	if (!spec.rmpp && !spec.data_len)
		spec.data_len = MAD_SIZE - ib_get_mad_data_offset(spec.class);
	return spec;
}

struct send *send_try_new(struct client *client, const struct send_spec *given)
{
	const struct send_spec spec = with_defaults(client, *given);
	struct send *send = test_alloc(sizeof(*send));
	struct ib_mad_send_buf *buf;

	buf = ib_create_send_mad(client->agent, spec.remote_qpn, spec.pkey_index, spec.rmpp,
				 ib_get_mad_data_offset(spec.class), spec.data_len, GFP_KERNEL,
				 spec.base_version);
	if (IS_ERR(buf))
		return ERR_CAST(buf);
	buf->ah = create_ah(client, &spec);
	if (!EXPECT_EQ(PTR_ERR_OR_ZERO(buf->ah), 0)) {
		ib_free_send_mad(buf);
		return ERR_PTR(-EHOSTUNREACH);
	}

	buf->context[0] = send;
	buf->timeout_ms = spec.timeout_ms;
	buf->retries = spec.retries;
	*send = (struct send) {
		.client = client,
		.buf = buf,
		.mad = buf->mad,
		.ah = buf->ah,
		.tid = spec.tid,
		.keep = spec.keep,
	};
	mad_init(send->mad, spec.class, spec.method, spec.tid);
	send->mad->hdr.base_version = spec.base_version;
	if (spec.rmpp)
		fill_segments(buf);

	guard(irq_lock)(&rig_lock);
	list_add_tail(&send->node, &client->sends);
	return send;
}
EXPORT_SYMBOL_GPL(send_try_new);

struct send *send_new(struct client *client, const struct send_spec *spec)
{
	struct send *send = send_try_new(client, spec);

	REQUIRE(EXPECT_EQ(PTR_ERR_OR_ZERO(send), 0));
	return send;
}
EXPORT_SYMBOL_GPL(send_new);

int send_try_post(struct send *send)
{
	int ret;

	scoped_guard(irq_lock, &rig_lock) {
		/* A handler can get here after the clean-up has begun. */
		if (!send->buf)
			return -ECANCELED;
		send->posted = true;
	}

	ret = ib_post_send_mad(send->buf, NULL);
	if (ret)
		WRITE_ONCE(send->posted, false);
	return ret;
}
EXPORT_SYMBOL_GPL(send_try_post);

struct send *send_post(struct send *send)
{
	REQUIRE(EXPECT_EQ(send_try_post(send), 0));
	return send;
}
EXPORT_SYMBOL_GPL(send_post);

bool send_is_done(struct send *send)
{
	return atomic_read_acquire(&send->nr_done);
}
EXPORT_SYMBOL_GPL(send_is_done);

bool send_stays_pending(struct send *send)
{
	test_settle();
	return !send_is_done(send);
}
EXPORT_SYMBOL_GPL(send_stays_pending);

enum ib_wc_status send_status(struct send *send)
{
	AWAIT(send_is_done(send));
	return send->status;
}
EXPORT_SYMBOL_GPL(send_status);

/* C45 */
void expect_answered(struct send *request)
{
	EXPECT_EQ(send_status(request), IB_WC_SUCCESS);
	EXPECT_EQ(request->answers_before_done, 1);
	EXPECT(next_received(request->client)->request == request);
}
EXPORT_SYMBOL_GPL(expect_answered);

/* Stall the client's QP and post as many sends as it holds. */
void fill_send_queue(struct client *client)
{
	unsigned int n;

	hca_send_mode(client->hca, !client->spec.qp0, MADSIM_SEND_STALL);
	for (n = 0; n < send_queue_size; n++)
		POST(client);
}
EXPORT_SYMBOL_GPL(fill_send_queue);
