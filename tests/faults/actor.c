// SPDX-License-Identifier: GPL-2.0-only
/*
 * A request names the length of its reply in the attribute modifier, and the
 * data of an RMPP message follows from a number in the reserved field. So each
 * end can check all that it gets, and neither keeps state beyond the send buffer.
 */

#include "faults.h"

/* In context[0] of a send buffer. context[1] is the question, if it is to be asked again. */
static char expects_nothing, expects_answer, has_answer, has_completed;

static u8 data_byte(const struct ib_mad_hdr *hdr, u32 offset)
{
	return payload_byte(offset + be16_to_cpu(hdr->resv));
}

static void fill_data(struct ib_mad_send_buf *buf)
{
	int number, offset = 0, n;
	u8 *data;

	for (number = 1; number <= buf->seg_count; number++) {
		data = ib_get_rmpp_segment(buf, number);
		for (n = 0; n < buf->seg_size && offset < buf->data_len; n++)
			data[n] = data_byte(buf->mad, offset++);
		cond_resched();
	}
}

static bool is_long(const union mad *mad)
{
	return ib_is_mad_class_rmpp(mad->hdr.mgmt_class) &&
	       mad->rmpp.rmpp_hdr.rmpp_rtime_flags & RMPP_ACTIVE;
}

static bool data_is_intact(struct ib_mad_recv_wc *wc, u32 length)
{
	const struct ib_mad_hdr *hdr = &wc->recv_buf.mad->mad_hdr;
	u32 start = ib_get_mad_data_offset(hdr->mgmt_class), offset = 0, n;
	struct ib_mad_recv_buf *segment;

	list_for_each_entry(segment, &wc->rmpp_list, list) {
		for (n = start; n < MAD_SIZE && offset < length; n++)
			if (((u8 *)segment->mad)[n] != data_byte(hdr, offset++))
				return false;
		cond_resched();
	}
	return offset == length && wc->mad_len == start + length;
}

static struct ib_mad_send_buf *create(struct actor *actor, const struct ib_mad_hdr *hdr, u32 dlid,
				      u32 qpn, u32 length)
{
	struct rdma_ah_attr to = { .type = RDMA_AH_ATTR_TYPE_IB, .port_num = 1, .ib.dlid = dlid };
	int headers = ib_get_mad_data_offset(hdr->mgmt_class);
	struct ib_mad_send_buf *buf;
	struct ib_ah *ah;

	buf = ib_create_send_mad(actor->agent, qpn, 0, length, headers,
				 length ?: MAD_SIZE - headers, GFP_KERNEL, IB_MGMT_BASE_VERSION);
	if (IS_ERR(buf))
		return buf;
	ah = rdma_create_ah(actor->pd, &to, RDMA_CREATE_AH_SLEEPABLE);
	if (IS_ERR(ah)) {
		ib_free_send_mad(buf);
		return ERR_CAST(ah);
	}
	buf->ah = ah;
	*(struct ib_mad_hdr *)buf->mad = *hdr;
	fill_data(buf);
	return buf;
}

static void destroy(struct ib_mad_send_buf *buf)
{
	rdma_destroy_ah(buf->ah, RDMA_DESTROY_AH_SLEEPABLE);
	ib_free_send_mad(buf);
}

static int post(struct actor *actor, struct ib_mad_send_buf *buf)
{
	int ret;

	buf->context[0] = buf->timeout_ms ? &expects_answer : &expects_nothing;
	atomic_inc(&actor->posted);
	ret = ib_post_send_mad(buf, NULL);
	if (ret) {
		atomic_dec(&actor->posted);
		destroy(buf);
	}
	return ret;
}

static u8 version_of(u8 class)
{
	return class == SA_CLASS ? IB_SA_CLASS_VERSION : 1;
}

void question_init(struct ib_mad_hdr *hdr, u8 class, u8 method, u64 tid)
{
	*hdr = (struct ib_mad_hdr) {
		.base_version = IB_MGMT_BASE_VERSION,
		.mgmt_class = class,
		.class_version = version_of(class),
		.method = method,
		.tid = cpu_to_be64(tid),
		.attr_id = cpu_to_be16(method == REPORT ? IB_SA_ATTR_NOTICE : TEST_ATTRIBUTE),
	};
	/* The one SMP that a real driver leaves to an agent. */
	if (class == LID_CLASS)
		hdr->attr_id = IB_SMP_ATTR_SM_INFO;
}

/* The result is for ib_modify_mad(), for as long as the caller knows it to be pending. */
struct ib_mad_send_buf *actor_ask(struct actor *actor, const struct question *question)
{
	u8 class = question->class ?: actor->spec.class;
	struct ib_mad_send_buf *buf;
	struct ib_mad_hdr hdr;
	int ret;

	question_init(&hdr, class, question->method ?: GET,
		      (u64)actor->agent->hi_tid << 32 | atomic_inc_return(&actor->last_tid));
	hdr.resv = cpu_to_be16(be64_to_cpu(hdr.tid));
	hdr.attr_mod = cpu_to_be32(question->reply_length);
	buf = create(actor, &hdr, question->dlid, question->qpn ?: class != LID_CLASS,
		     question->length);
	if (IS_ERR(buf))
		return buf;

	if (hdr.method == REPORT)
		((struct ib_sa_mad *)buf->mad)->data[0] = MADCORE_NOTICE_GENERIC;
	buf->timeout_ms = question->timeout_ms;
	buf->retries = question->retries;
	buf->context[1] = question->again ? (void *)question : NULL;
	ret = post(actor, buf);
	return ret ? ERR_PTR(ret) : buf;
}

bool actor_is_idle(struct actor *actor)
{
	return atomic_read_acquire(&actor->done) == atomic_read(&actor->posted);
}

/* Whether the question got a good answer. The actor has nothing else to do. */
bool actor_call(struct actor *actor, const struct question *question)
{
	int before = atomic_read(&actor->answered);

	if (IS_ERR(actor_ask(actor, question)))
		return false;
	REQUIRE(wait_event_timeout(actor->wait, actor_is_idle(actor),
				   msecs_to_jiffies(PATIENCE_MS)));
	return atomic_read(&actor->answered) != before;
}

/* A short reply echoes the request, which is also how an SA grants a subscription. */
static void serve(struct actor *actor, struct ib_mad_recv_wc *wc)
{
	const union mad *request = (union mad *)wc->recv_buf.mad;
	u32 start = ib_get_mad_data_offset(request->hdr.mgmt_class);
	u32 length = be32_to_cpu(request->hdr.attr_mod);
	struct ib_mad_hdr hdr = request->hdr;
	struct ib_mad_send_buf *buf;

	if (is_long(request))
		EXPECT(data_is_intact(wc, wc->mad_len - start));
	/* The requester retries while a long reply is under way. */
	if (length && xchg(&actor->long_reply_tid, hdr.tid) == hdr.tid)
		return;

	atomic_inc(&actor->served);
	hdr.method = hdr.method == SET ? GET_RESP : hdr.method | IB_MGMT_METHOD_RESP;
	buf = create(actor, &hdr, wc->wc->slid, wc->wc->src_qp, length);
	if (IS_ERR(buf))
		return;
	if (!length)
		memcpy(buf->mad + start, request->bytes + start, MAD_SIZE - start);
	buf->retries = 3;
	post(actor, buf);
}

static void take_answer(struct actor *actor, struct ib_mad_send_buf *buf, struct ib_mad_recv_wc *wc)
{
	const struct ib_mad_hdr *asked = buf->mad, *answer = &wc->recv_buf.mad->mad_hdr;

	EXPECT(xchg(&buf->context[0], &has_answer) == &expects_answer);
	EXPECT(answer->tid == asked->tid);
	if (asked->attr_mod && !answer->status)
		EXPECT(data_is_intact(wc, be32_to_cpu(asked->attr_mod)));
	atomic_inc(answer->status ? &actor->declined : &actor->answered);
}

static void received(struct ib_mad_agent *agent, struct ib_mad_send_buf *buf,
		     struct ib_mad_recv_wc *wc)
{
	struct actor *actor = agent->context;

	wait_for_completion(&actor->opened);
	while (READ_ONCE(actor->stopped) && !test_is_over())
		msleep(SHORT_MS);

	if (buf)
		take_answer(actor, buf, wc);
	else if (EXPECT(!ib_response_mad(&wc->recv_buf.mad->mad_hdr)))
		serve(actor, wc);
	ib_free_recv_mad(wc);
	EXPECT(!READ_ONCE(actor->gone));
}

static void completed(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	const struct question *again = wc->send_buf->context[1];
	void *state = xchg(&wc->send_buf->context[0], &has_completed);
	struct actor *actor = agent->context;

	EXPECT(state == &expects_nothing ||
	       state == (wc->status == IB_WC_SUCCESS ? &has_answer : &expects_answer));
	if (wc->status == IB_WC_RESP_TIMEOUT_ERR)
		atomic_inc(&actor->timed_out);
	if (wc->status == IB_WC_WR_FLUSH_ERR)
		atomic_inc(&actor->cancelled);

	/* While this buffer keeps the agent. */
	if (again)
		actor_ask(actor, again);
	destroy(wc->send_buf);
	atomic_inc_return(&actor->done);
	if (actor->on_done)
		actor->on_done(actor);
	wake_up(&actor->wait);
	EXPECT(!READ_ONCE(actor->gone));
}

static struct ib_mad_agent *register_actor(struct actor *actor, struct ib_device *ibdev)
{
	static const u16 attribute = TEST_ATTRIBUTE;
	const struct actor_spec *spec = &actor->spec;
	struct ib_mad_reg_req request = {
		.mgmt_class = spec->class,
		.mgmt_class_version = version_of(spec->class),
		.method_mask = { BIT(GET) | BIT(SET) | BIT(GET_TABLE) },
	};
	const struct madcore_agent_attr attr = {
		.qp_type = spec->class == LID_CLASS ? IB_QPT_SMI : IB_QPT_GSI,
		.req = spec->serves ? &request : NULL,
		.attributes = spec->claims_attribute ? &attribute : NULL,
		.num_attributes = spec->claims_attribute,
		.rmpp_version = ib_is_mad_class_rmpp(spec->class),
		.options = spec->options,
		.send_handler = completed,
		.recv_handler = received,
		.context = actor,
	};

	if (attr.options || attr.num_attributes)
		return madcore_register_agent(ibdev, 1, &attr);
	return ib_register_mad_agent(ibdev, 1, attr.qp_type, spec->serves ? &request : NULL,
				     attr.rmpp_version, completed, received, actor, 0);
}

/* The device must stay until this returns, and until the actor's sends are over. */
int actor_open(struct actor *actor, struct ib_device *ibdev, const struct actor_spec *spec)
{
	struct ib_mad_agent *agent;

	*actor = (struct actor){ .spec = *spec };
	init_completion(&actor->opened);
	init_waitqueue_head(&actor->wait);
	agent = register_actor(actor, ibdev);
	if (IS_ERR(agent))
		return PTR_ERR(agent);

	actor->agent = agent;
	actor->pd = agent->qp->pd;
	complete_all(&actor->opened);
	return 0;
}

/* Does nothing to an actor that is not open. The counts stay. */
void actor_close(void *context)
{
	struct actor *actor = context;

	if (!actor->agent || actor->gone)
		return;
	ib_unregister_mad_agent(actor->agent);
	WRITE_ONCE(actor->gone, true);
	EXPECT_EQ(atomic_read(&actor->done), atomic_read(&actor->posted));
}

static void release(void *context)
{
	struct actor *actor = context;

	/* Unregistering would wait for a queue that the test has left stalled. */
	if (!actor->gone)
		madsim_set_send_mode(actor->dev, 1, actor->spec.class != LID_CLASS,
				     MADSIM_SEND_RUN);
	actor_close(actor);
}

struct actor *actor_new(struct host *host, const struct actor_spec *spec)
{
	struct actor *actor = test_alloc(sizeof(*actor));

	REQUIRE(EXPECT_EQ(actor_open(actor, host->ibdev, spec), 0));
	actor->dev = host->hca->dev;
	test_defer(release, actor);
	return actor;
}
