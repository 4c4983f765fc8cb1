// SPDX-License-Identifier: GPL-2.0-only
#include <linux/seq_buf.h>
#include <rdma/ib_sa.h>

#include "inform_rig.h"

#define RECORD_STRIDE	64
#define NEWS_SIZE	256

static bool same_record(struct inform_info a, struct inform_info b)
{
	a.subscribe = b.subscribe;
	return !memcmp(&a, &b, sizeof(a));
}

static bool is_refused(struct rig *rig, const struct inform_info *info)
{
	u16 trap = be16_to_cpu(info->number);

	return (info->generic && trap >= 256 && trap <= 259) || trap == REFUSED_TRAP ||
	       (rig->refuses_any && trap == ANY_TRAP);
}

/* Returns the status. */
static u16 set_record(struct rig *rig, struct inform_info info, u8 sl)
{
	unsigned int i;

	if (is_refused(rig, &info))
		return SA_REQUEST_INVALID;
	if (info.subscribe)
		info.qpn_resp_time = cpu_to_be32(1 << 8 | (be32_to_cpu(info.qpn_resp_time) & 0x1f));
	for (i = 0; i < rig->nr_records; i++)
		if (same_record(rig->records[i], info) && rig->record_sls[i] == sl)
			break;

	if (info.subscribe) {
		KUNIT_ASSERT_LT(rig->test, i, SA_RECORDS);
		rig->records[i] = info;
		rig->record_sls[i] = sl;
		rig->nr_records += i == rig->nr_records;
	} else if (i < rig->nr_records) {
		rig->records[i] = rig->records[--rig->nr_records];
		rig->record_sls[i] = rig->record_sls[rig->nr_records];
	} else {
		return SA_REQUEST_INVALID;
	}
	return 0;
}

static void send_table(struct rig *rig, const struct ib_sa_mad *request)
{
	unsigned int count = rig->lists_nothing ? 0 : rig->nr_records;
	unsigned int left = count * RECORD_STRIDE, number = 0, part, i;
	u8 *table = kunit_kzalloc(rig->test, left + 1, GFP_KERNEL);
	struct ib_rmpp_mad segment;
	struct ib_sa_mad *mad = (struct ib_sa_mad *)&segment;

	KUNIT_ASSERT_NOT_NULL(rig->test, table);
	for (i = 0; i < count; i++)
		((struct inform_info_record *)(table + i * RECORD_STRIDE))->info = rig->records[i];

	do {
		part = min_t(unsigned int, left, IB_MGMT_SA_DATA);
		left -= part;
		segment = sa_segment(IB_SA_METHOD_GET_TABLE_RESP, be64_to_cpu(request->mad_hdr.tid),
				     ++number, !left);
		if (!left)
			mad->rmpp_hdr.paylen_newwin = cpu_to_be32(sizeof(mad->sa_hdr) + part);
		mad->mad_hdr.attr_id = request->mad_hdr.attr_id;
		mad->sa_hdr.attr_offset = cpu_to_be16(RECORD_STRIDE / 8);
		memcpy(mad->data, table, part);
		table += part;
		fixture_inject(rig->f, rig->sm_lid, mad);
	} while (left);
}

static void serve(struct rig *rig, struct ib_sa_mad *mad, u8 sl)
{
	struct ib_mad_hdr *hdr = &mad->mad_hdr;
	struct inform_info info;

	if (hdr->method == IB_MGMT_METHOD_REPORT_RESP) {
		KUNIT_EXPECT_EQ(rig->test, be16_to_cpu(hdr->attr_id), IB_SA_ATTR_NOTICE);
		rig->acked_tid = be64_to_cpu(hdr->tid);
		rig->acks++;
		return;
	}
	rig->sets += hdr->method == IB_MGMT_METHOD_SET;
	if (rig->silent || mad_rmpp_active(hdr))
		return;

	if (hdr->method == IB_MGMT_METHOD_SET) {
		memcpy(&info, mad->data, sizeof(info));
		hdr->status = cpu_to_be16(rig->status ?: set_record(rig, info, sl));
		hdr->method = IB_MGMT_METHOD_GET_RESP;
		fixture_inject(rig->f, rig->sm_lid, mad);
	} else {
		KUNIT_EXPECT_EQ(rig->test, hdr->method, IB_SA_METHOD_GET_TABLE);
		send_table(rig, mad);
	}
}

/* Lets the SA handle one packet. Returns false if none has come. */
bool rig_step(struct rig *rig)
{
	struct madsim_capture *capture;

	/* A cancelled request makes the sync work run a second time. */
	do {
		if (rig->port)
			flush_delayed_work(&rig->port->work);
		fixture_settle(rig->f);
		if (rig->port)
			flush_delayed_work(&rig->port->work);
		fixture_settle(rig->f);
	} while (rig->port && rig->port->sync.obsolete);

	capture = fixture_take(rig->f);
	if (capture && capture->packet.dlid == rig->sm_lid)
		serve(rig, (struct ib_sa_mad *)capture->data, capture->packet.sl);
	return capture;
}

void rig_settle(struct rig *rig)
{
	while (rig_step(rig))
		;
}

static void make_due(struct rig *rig, unsigned long *deadline)
{
	mutex_lock(&rig->port->open_mutex);
	*deadline = jiffies;
	mutex_unlock(&rig->port->open_mutex);
	inform_sync_kick(rig->port);
	rig_settle(rig);
}

/* Outlasts a wait after BUSY and both attempts. */
void rig_time_out(struct rig *rig)
{
	int i;

	for (i = 0; i < 3; i++)
		fixture_advance(rig->f, 3000);
}

/* Times out the request that is unanswered, if any, and ends the back-off. */
void rig_retry(struct rig *rig)
{
	rig_time_out(rig);
	fixture_discard_sent(rig->f);
	rig_settle(rig);
	make_due(rig, &rig->port->sync.retry_at);
}

void rig_audit(struct rig *rig)
{
	make_due(rig, &rig->port->sync.audit_at);
}

void rig_change_port(struct rig *rig, u32 lid_step, u32 sm_lid_step)
{
	struct ib_port_attr attr;

	madsim_get_port(rig->f->dev, 1, &attr);
	rig->sm_lid += sm_lid_step;
	attr.sm_lid = rig->sm_lid;
	attr.lid += lid_step;
	madsim_set_port(rig->f->dev, 1, &attr);
	if (sm_lid_step)
		madsim_port_event(rig->f->dev, 1, IB_EVENT_CLIENT_REREGISTER);
	flush_workqueue(ib_wq);
	rig_settle(rig);
}

void rig_raise(struct rig *rig, enum ib_event_type event)
{
	madsim_port_event(rig->f->dev, 1, event);
	flush_workqueue(ib_wq);
	rig_settle(rig);
}

/* A generic trap from the SM, under a new TID. */
struct ib_sa_mad rig_report(struct rig *rig, u16 trap)
{
	const struct madcore_notice notice = {
		.generic_type = IB_NOTICE_TYPE_SM,
		.number = cpu_to_be16(trap),
		.issuer_lid = cpu_to_be16(rig->sm_lid),
	};
	struct ib_sa_mad report = {};

	report.mad_hdr = sa_mad(IB_MGMT_METHOD_REPORT, IB_SA_ATTR_NOTICE, ++rig->last_tid).mad_hdr;
	memcpy(report.data, &notice, sizeof(notice));
	return report;
}

void rig_send(struct rig *rig, const struct ib_sa_mad *report)
{
	fixture_inject(rig->f, rig->sm_lid, report);
	rig_settle(rig);
}

/* The event happens. Returns how many Reports that makes. Serves no request. */
unsigned int rig_trap(struct rig *rig, u16 trap)
{
	unsigned int copies = 0, i;
	struct ib_sa_mad report;
	u16 number;

	for (i = 0; i < rig->nr_records; i++) {
		number = be16_to_cpu(rig->records[i].number);
		if (!rig->records[i].generic || (number != trap && number != ANY_TRAP))
			continue;
		report = rig_report(rig, trap);
		fixture_inject(rig->f, rig->sm_lid, &report);
		copies++;
	}
	return copies;
}

bool rig_has_record(struct rig *rig, u16 trap)
{
	unsigned int i;

	for (i = 0; i < rig->nr_records; i++)
		if (be16_to_cpu(rig->records[i].number) == trap)
			return true;
	return false;
}

/* The SA has not heard of it yet. */
struct listener *listener_add(struct rig *rig, struct madcore_subscription_attr attr)
{
	struct listener *listener = kunit_kzalloc(rig->test, sizeof(*listener), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(rig->test, listener);
	if (!attr.handler)
		attr.wait = &rig->wait;
	listener->rig = rig;
	listener->subscription = madcore_subscribe(rig->f->device, 1, &attr);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(rig->test, listener->subscription);
	list_add(&listener->link, &rig->listeners);
	rig->port = listener->subscription->port;
	return listener;
}

struct listener *listener_start(struct rig *rig, u16 trap)
{
	return listener_add(rig, (struct madcore_subscription_attr){
		.filter = MADCORE_TRAP_FILTER(trap) });
}

struct listener *listener_accepted(struct rig *rig, u16 trap)
{
	struct listener *listener = listener_start(rig, trap);

	rig_settle(rig);
	EXPECT_NEWS(listener, "accepted");
	return listener;
}

void listener_remove(struct listener *listener)
{
	madcore_unsubscribe(listener->subscription);
	list_del(&listener->link);
}

static void describe(struct seq_buf *text, const struct madcore_event *event)
{
	static const char * const names[] = {
		[MADCORE_EVENT_ACCEPTED] = "accepted",
		[MADCORE_EVENT_REFUSED] = "refused",
		[MADCORE_EVENT_MISSED] = "missed",
		[MADCORE_EVENT_LOST] = "lost",
		[MADCORE_EVENT_GONE] = "gone",
	};

	if (event->type == MADCORE_EVENT_NOTICE)
		seq_buf_printf(text, " %u", be16_to_cpu(event->notice.number));
	else
		seq_buf_printf(text, " %s", names[event->type]);
	if (event->status)
		seq_buf_printf(text, ":%#x", event->status);
	if (event->lost)
		seq_buf_printf(text, ":%llu", event->lost);
}

const char *listener_news(struct listener *listener)
{
	char *news = kunit_kzalloc(listener->rig->test, NEWS_SIZE + 1, GFP_KERNEL);
	struct madcore_event event;
	struct seq_buf text;

	KUNIT_ASSERT_NOT_NULL(listener->rig->test, news);
	seq_buf_init(&text, news, NEWS_SIZE);
	while (madcore_take_event(listener->subscription, &event))
		describe(&text, &event);
	return news + 1;
}

int rig_init(struct kunit *test)
{
	struct rig *rig = kunit_kzalloc(test, sizeof(*rig), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, rig);
	fixture_init(test);
	rig->test = test;
	rig->f = test->priv;
	INIT_LIST_HEAD(&rig->listeners);
	init_waitqueue_head(&rig->wait);
	test->priv = rig;

	fixture_turn_away_sa_client(rig->f);
	/* Audits come when a test says so. */
	mad_params.values[MAD_PARAM_EVENT_AUDIT_MS] = 60 * 60 * MSEC_PER_SEC;
	rig_change_port(rig, 0, PEER_LID);
	return 0;
}

void rig_exit(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct listener *listener, *next;

	list_for_each_entry_safe(listener, next, &rig->listeners, link)
		listener_remove(listener);
	/* The clock stands still, so an open request must be cancelled to end soon. */
	if (rig->port)
		rig_raise(rig, IB_EVENT_PORT_ERR);
	test->priv = rig->f;
	fixture_exit(test);
}
