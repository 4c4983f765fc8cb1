/* SPDX-License-Identifier: GPL-2.0-only */
/* Which send a received packet belongs to. */
#ifndef MADCORE_MAD_MATCH_H
#define MADCORE_MAD_MATCH_H

#include "mad/qp.h"
#include "mad/recv_buf.h"
#include "mad/send_buf.h"

void mad_match_init(void);
void mad_match_choose_tid(struct mad_send *send);
bool mad_match_prepare(struct mad_send *send);
void mad_match_expect(struct mad_qp *qp, struct mad_send *send);
struct mad_send *mad_match_find(struct mad_qp *qp, const struct mad_recv *recv);

/* A peer is a LID, a GID or a directed route, boiled down to one number. */
u64 mad_gid_peer(const union ib_gid *gid);
u64 mad_source_peer(const struct mad_port *port, const struct mad_recv *recv);
struct mad_destination mad_destination_from(const struct rdma_ah_attr *attr);
struct mad_destination mad_destination_of(const struct mad_send *send);

static inline void mad_match_forget(struct mad_qp *qp, struct mad_send *send)
{
	tid_table_del(&qp->pending, &send->by_peer);
	tid_table_del(&qp->pending, &send->by_tid);
}

#endif
