/* SPDX-License-Identifier: GPL-2.0-only */
/* What ib_umad tells the core of its queues, so that they show with everything else. */
#ifndef MADCORE_UMAD_SUPPORT_H
#define MADCORE_UMAD_SUPPORT_H

#include <rdma/ib_mad.h>

/* The two modules may be of different releases, so these numbers never change. */
enum madcore_umad_drop {
	MADCORE_UMAD_QUEUE_FULL,
	MADCORE_UMAD_NO_MEMORY,
	MADCORE_UMAD_NO_ROUTE,
};

void madcore_umad_drop(struct ib_mad_agent *agent, struct ib_mad_recv_wc *recv,
		       enum madcore_umad_drop reason);
void madcore_umad_show_backlog(struct ib_mad_agent *agent, const u32 *backlog);

#endif
