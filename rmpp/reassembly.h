/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The incoming RMPP messages of a QP, under qp->lock. A reassembly belongs to
 * the agent that got its first segment. It ends with its last segment, its
 * deadline, an ABORT, its agent, or when a newer one needs the room.
 */
#ifndef MADCORE_RMPP_REASSEMBLY_H
#define MADCORE_RMPP_REASSEMBLY_H

#include "mad/agent.h"
#include "mad/recv_buf.h"

struct rmpp_reassembly;

int rmpp_table_create(struct mad_qp *qp);
void rmpp_table_destroy(struct mad_qp *qp);

struct rmpp_reassembly *rmpp_find(struct mad_qp *qp, const struct mad_recv *packet);
struct mad_agent *rmpp_owner(const struct rmpp_reassembly *reassembly);
bool rmpp_continue(struct rmpp_reassembly *reassembly, struct mad_recv *packet);
struct mad_recv *rmpp_reassemble(struct rmpp_reassembly *reassembly, struct mad_agent *agent,
				 struct mad_recv *segment);
void rmpp_sender_gave_up(struct rmpp_reassembly *reassembly);
void rmpp_forget_agent(struct mad_agent *agent);

bool rmpp_note_reply_window(struct rmpp_reassembly *reassembly, u32 window);
u32 rmpp_first_window(struct mad_qp *qp, struct mad_send *send);

#endif
