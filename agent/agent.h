/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of this folder offer one another. Each uses only those listed before it. */
#ifndef MADCORE_AGENT_AGENT_H
#define MADCORE_AGENT_AGENT_H

#include "agent/services.h"
#include "mad/transaction.h"

/* agent.c */
struct mad_agent *mad_agent_open(struct mad_qp *qp, const struct madcore_agent_attr *attr,
				 const char *role);
void mad_agent_close(struct mad_agent *agent);
bool mad_attr_receives_smps(const struct madcore_agent_attr *attr);

/* share.c; under qp->lock. retry.h has more. */
void mad_share_note_tid(const struct mad_send *send);
void mad_share_answered(struct mad_send *send, struct mad_recv *answer);
void mad_share_check_late(struct mad_qp *qp, struct mad_recv *response);

/* retry.c; all but mad_retry_modify() under qp->lock */
extern const struct mad_txn_ops mad_retry_ops;
void mad_retry_probe_timer(struct mad_timer *timer);
void mad_retry_qp_rebuilt(struct mad_qp *qp);
int mad_retry_start(struct mad_send *send, u32 window);
bool mad_retry_acked(struct mad_send *send, const struct mad_window *before);
int mad_retry_modify(struct mad_send *send, u32 timeout_ms);

/* response.c; under qp->lock */
extern const struct madcore_agent_attr mad_resolver_attr;
bool mad_retry_rx(struct mad_send *send, struct mad_recv *packet);
bool mad_retry_handle_status(struct mad_send *send, struct mad_recv *response);

/* local.c */
int mad_post_local(struct mad_send *send);

/* post.c */
int mad_post(struct mad_send *send, bool routed);
int mad_post_chain(struct ib_mad_send_buf *send_buf, struct ib_mad_send_buf **bad_send_buf);

/* replier.c */
enum mad_reply_kind {
	MAD_REPLY_NEEDED,
	MAD_REPLY_BEST_EFFORT,	/* gets half the room, so a flood of them starves no other */
	MAD_REPLY_FORWARD,	/* has had its directed-route step, and its egress port is set */
};

extern const struct madcore_agent_attr mad_replier_attr;
void mad_reply(struct mad_qp *qp, struct mad_recv *reply, unsigned int length,
	       enum mad_reply_kind kind);
void mad_reply_rmpp(struct mad_qp *qp, struct mad_recv *control);

/* receive.c */
void mad_receive(struct mad_qp *qp, struct mad_recv **batch, unsigned int count);
int mad_watch_reports(struct mad_agent *agent);
void mad_unwatch_reports(struct mad_agent *agent);

/* services.c: see services.h */

/* register.c */
struct mad_agent *mad_agent_register(struct ib_device *device, u32 port_num,
				     const struct madcore_agent_attr *attr);
void mad_agent_unregister(struct mad_agent *agent);

#endif
