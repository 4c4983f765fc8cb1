/* SPDX-License-Identifier: GPL-2.0-only */
/* Which send a received packet belongs to. Under qp->lock. */
#ifndef MADCORE_MAD_MATCH_H
#define MADCORE_MAD_MATCH_H

#include "mad/agent.h"

void mad_match_choose_tid(struct mad_send *send);
void mad_match_insert(struct mad_send *send);
void mad_match_remove(struct mad_send *send);
struct mad_send *mad_match_find(struct mad_qp *qp, const struct mad_recv *recv);

u64 mad_source_peer(const struct mad_port *port, const struct mad_recv *recv);
const struct mad_address *mad_send_query_dest(struct mad_send *send);

/* A response belongs to the agent whose number is in its TID. */
static inline bool mad_has_agent_number(const struct mad_send *send)
{
	return mad_tid_number(mad_send_wire_hdr(send)->tid) == send->buf.mad_agent->hi_tid;
}

#endif
