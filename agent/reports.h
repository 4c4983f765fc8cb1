/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One agent per QP can watch the SA's Reports. It gets a copy of each through
 * its recv_handler and claims nothing, so the owner of the Report method, if
 * there is one, gets the original as before.
 */
#ifndef MADCORE_AGENT_REPORTS_H
#define MADCORE_AGENT_REPORTS_H

#include <linux/jump_label.h>

#include "mad/agent.h"
#include "mad/recv_buf.h"

DECLARE_STATIC_KEY_FALSE(mad_reports_watched);

int mad_watch_reports(struct ib_mad_agent *client);
void mad_unwatch_reports(struct mad_agent *agent);
bool __mad_show_report(struct mad_qp *qp, const struct mad_recv *recv);

/* Returns true if @recv is a Report that a watcher has been offered. */
static inline bool mad_show_report(struct mad_qp *qp, const struct mad_recv *recv)
{
	return static_branch_unlikely(&mad_reports_watched) && __mad_show_report(qp, recv);
}

#endif
