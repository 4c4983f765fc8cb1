// SPDX-License-Identifier: GPL-2.0-only
/* The path of a Report, from the agent's handler to the subscribers' queues. */
#include <linux/siphash.h>
#include <rdma/ib_sa.h>

#include "agent/agent.h"
#include "inform/dedup.h"
#include "inform/filter.h"
#include "inform/port.h"
#include "mad/wire.h"

/* What is still needed of a Report once its buffer has left as the acknowledgment. */
struct report {
	struct madcore_notice notice __aligned(SIPHASH_ALIGNMENT);
	struct ib_mad_hdr hdr;
	u32 slid;
	u16 pkey_index;
	bool overtaken;
};

static bool is_well_formed(const struct mad_recv *recv)
{
	const struct ib_mad_hdr *hdr = &recv->hdr;

	/* With the GRH or without, that covers a whole Notice. */
	return recv->wc.byte_len >= IB_MGMT_MAD_SIZE &&
	       hdr->class_version == IB_SA_CLASS_VERSION && !hdr->status &&
	       hdr->attr_id == cpu_to_be16(IB_SA_ATTR_NOTICE) && !mad_rmpp_active(hdr);
}

static enum mad_drop inform_report_check(const struct inform_port *port,
					 const struct mad_recv *recv)
{
	u32 sm_lid = READ_ONCE(port->sm_lid);

	if (!is_well_formed(recv))
		return MAD_DROP_REPORT_MALFORMED;
	if (!sm_lid || !recv->wc.slid ||
	    (recv->wc.slid != sm_lid && recv->wc.slid != READ_ONCE(port->sa_lid)))
		return MAD_DROP_REPORT_NOT_FROM_SM;
	return MAD_NOT_DROPPED;
}

static void inform_report_ack(struct mad_qp *qp, struct mad_recv *recv)
{
	recv->hdr.method = IB_MGMT_METHOD_REPORT_RESP;
	spin_lock_irq(&qp->lock);
	mad_reply(qp, recv, IB_MGMT_MAD_SIZE, MAD_REPLY_NEEDED);
	spin_unlock_irq(&qp->lock);
}

/* Returns how many of the topic's subscribers wanted the Report. */
static unsigned int inform_report_to_topic(struct mad_qp *qp, struct inform_topic *topic,
					   const struct report *report)
{
	struct madcore_subscription *subscription;
	unsigned int matches = 0;
	int ret;

	list_for_each_entry(subscription, &topic->subscribers, link) {
		mad_stat_inc(qp, MAD_STAT_FILTER_TESTED);
		if (!inform_filter_matches(&subscription->filter, &report->notice))
			continue;
		matches++;
		if (mad_label_check(&subscription->label, qp, report->pkey_index)) {
			mad_stat_drop_hdr(qp, &report->hdr, MAD_DROP_DENIED);
			continue;
		}
		ret = inform_queue_notice(&subscription->queue, &report->notice);
		if (ret == -ENOSPC)
			mad_stat_drop_hdr(qp, &report->hdr, MAD_DROP_SUBSCRIBER_FULL);
		else if (ret)
			mad_stat_drop_hdr(qp, &report->hdr, MAD_DROP_SUBSCRIBER_NO_MEMORY);
		else
			mad_stat_inc(qp, MAD_STAT_NOTICE_QUEUED);
		/* It is out of date. One who waits for ACCEPTED or MISSED hears that anyway. */
		if (report->overtaken && subscription->state == INFORM_SERVED)
			inform_queue_status_event(&subscription->queue, MADCORE_EVENT_MISSED, 0);
	}
	return matches;
}

static enum mad_drop inform_report_fan_out(struct inform_port *port, struct mad_qp *qp,
					   struct report *report)
{
	bool generic = inform_notice_is_generic(&report->notice);
	struct inform_topic *topic;
	unsigned int matches;

	lockdep_assert_held(&port->mutex);

	if (!inform_dedup_add(port->dedup, report->slid, report->hdr.tid, &report->notice))
		return MAD_DROP_REPORT_REPEATED;
	report->overtaken = inform_dedup_is_overtaken(port->dedup, report->hdr.tid,
						      &report->notice);

	matches = inform_report_to_topic(qp, port->topics.kinds[generic].any, report);
	topic = inform_topic_find(&port->topics, generic, be16_to_cpu(report->notice.number));
	if (topic && !inform_topic_is_any(topic))
		matches += inform_report_to_topic(qp, topic, report);
	return matches ? MAD_NOT_DROPPED : MAD_DROP_REPORT_UNWANTED;
}

/* Takes over @recv, which is the service's own copy. */
void inform_report_receive(struct inform_port *port, struct mad_recv *recv)
{
	struct mad_qp *qp = inform_qp(port);
	struct report report = {
		.hdr = recv->hdr, .slid = recv->wc.slid, .pkey_index = recv->wc.pkey_index,
	};
	enum mad_drop drop = inform_report_check(port, recv);

	if (drop) {
		mad_drop(qp, NULL, recv, drop);
		return;
	}
	memcpy(&report.notice, mad_recv_mad(recv) + IB_MGMT_SA_HDR, sizeof(report.notice));
	if (recv->wc.slid == READ_ONCE(port->sa_lid) && recv->wc.src_qp != 1)
		recv->reply_qkey = port->sa_qkey;
	inform_report_ack(qp, recv);

	mutex_lock(&port->mutex);
	drop = inform_report_fan_out(port, qp, &report);
	mutex_unlock(&port->mutex);
	if (drop)
		mad_stat_drop_hdr(qp, &report.hdr, drop);
}
