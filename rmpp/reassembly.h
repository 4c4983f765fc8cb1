/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The incoming RMPP messages of a QP, under qp->lock. A reassembly belongs to
 * the agent that got its first segment. It ends with its last segment, its
 * deadline, an ABORT, its agent, or when a newer one needs the room.
 */
#ifndef MADCORE_RMPP_REASSEMBLY_H
#define MADCORE_RMPP_REASSEMBLY_H

#include "mad/agent.h"

struct rmpp_reassembly;
struct rmpp_table;

/* Takes over an ACK, STOP or ABORT that is to be sent. */
typedef void (*rmpp_reply_fn)(struct mad_qp *qp, struct mad_recv *control);

struct rmpp_table *rmpp_table_create(struct mad_qp *qp, rmpp_reply_fn reply);
void rmpp_table_stop(struct rmpp_table *table);
void rmpp_table_free(struct rmpp_table *table);

struct rmpp_reassembly *rmpp_find(struct rmpp_table *table, const struct mad_recv *packet);
struct mad_agent *rmpp_owner(const struct rmpp_reassembly *reassembly);
struct mad_recv *rmpp_begin_message(struct rmpp_table *table, struct mad_agent *agent,
				    struct list_head *of_agent, struct mad_recv *segment);
struct mad_recv *rmpp_add_segment(struct rmpp_reassembly *reassembly, struct mad_recv *segment);
void rmpp_sender_gave_up(struct rmpp_reassembly *reassembly);
void rmpp_abandon_all(struct list_head *of_agent);

bool rmpp_note_reply_window(struct rmpp_reassembly *reassembly, u32 window);
u32 rmpp_first_window(struct rmpp_table *table, struct mad_send *send);

void rmpp_send_ack(struct rmpp_table *table, const struct mad_recv *packet, u32 segment,
		   u32 window);
void rmpp_send_abort(struct rmpp_table *table, const struct mad_recv *packet, u8 status);

#endif
