// SPDX-License-Identifier: GPL-2.0-only
#include "agent/reports.h"
#include "mad/counters.h"

DEFINE_STATIC_KEY_FALSE(mad_reports_watched);

/*
 * Lasts until the agent, which needs a recv_handler, is unregistered. Sleeps. The agent has
 * the label of whichever subscriber came first, so that label no longer binds it.
 */
int mad_watch_reports(struct ib_mad_agent *client)
{
	struct mad_agent *agent = mad_agent_of(client);
	struct mad_qp *qp = agent->qp;
	int ret = -EBUSY;

	spin_lock_irq(&qp->lock);
	if (!qp->report_watcher) {
		qp->report_watcher = agent;
		agent->is_proxy = true;
		ret = 0;
	}
	spin_unlock_irq(&qp->lock);

	if (!ret)
		static_branch_inc(&mad_reports_watched);
	return ret;
}

void mad_unwatch_reports(struct mad_agent *agent)
{
	struct mad_qp *qp = agent->qp;
	bool watched;

	spin_lock_irq(&qp->lock);
	watched = qp->report_watcher == agent;
	if (watched)
		qp->report_watcher = NULL;
	spin_unlock_irq(&qp->lock);

	if (watched)
		static_branch_dec(&mad_reports_watched);
}

static enum mad_drop deliver_copy(struct mad_agent *watcher, const struct mad_recv *report)
{
	const struct mad_port *port = watcher->qp->port;
	enum mad_drop drop = mad_delivery_admits(watcher);
	struct mad_recv *copy;

	if (drop)
		return drop;
	copy = mad_recv_copy(port, report, report->client.mad_len);
	if (!copy)
		return MAD_DROP_NO_MEMORY;
	mad_recv_set_length(port, copy, report->client.mad_len);
	mad_deliver(watcher, copy);
	return MAD_NOT_DROPPED;
}

bool __mad_show_report(struct mad_qp *qp, const struct mad_recv *recv)
{
	enum mad_drop drop;

	lockdep_assert_held(&qp->lock);

	if (!qp->report_watcher || recv->hdr.mgmt_class != IB_MGMT_CLASS_SUBN_ADM ||
	    recv->hdr.method != IB_MGMT_METHOD_REPORT)
		return false;
	drop = deliver_copy(qp->report_watcher, recv);
	if (drop)
		mad_count_drop_of(qp, qp->report_watcher, recv, drop);
	return true;
}
