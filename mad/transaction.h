/* SPDX-License-Identifier: GPL-2.0-only */
/* A send from its post to its outcome. All of it runs under qp->lock. */
#ifndef MADCORE_MAD_TRANSACTION_H
#define MADCORE_MAD_TRANSACTION_H

#include "mad/agent.h"

/* The layer above decides what follows a wait. It hears more of a send that it marks as managed. */
struct mad_txn_ops {
	/* The timer of a send that is paused, or waits for an ACK or a response, has expired. */
	void (*expired)(struct mad_send *send);
	/* Flow control has let a held send go. It is paused, and has no timer. */
	void (*released)(struct mad_send *send);
	/* A send waits @ms for an ACK, or a managed one for anything. Returns the timer's time. */
	u64 (*waits)(struct mad_send *send, u32 ms, u64 now);
	/* A managed send has its outcome. */
	void (*ended)(struct mad_send *send);
};

/* Beginning */
void mad_txn_read_clock(struct mad_qp *qp);
int mad_txn_start(struct mad_send *send, u32 window);
void mad_txn_start_paused(struct mad_send *send);
void mad_txn_start_local(struct mad_send *send, struct mad_recv *result, bool awaits_response);
void mad_txn_undo_post(struct mad_send *send);

/* Going on */
void mad_txn_advance(struct mad_send *send);
void mad_txn_acked(struct mad_send *send, bool progress);
void mad_txn_pause(struct mad_send *send, u64 until);
void mad_txn_hold(struct mad_send *send);
void mad_txn_resume(struct mad_send *send);
void mad_txn_rewind(struct mad_send *send);
void mad_txn_readdress(struct mad_send *send, struct mad_ah *ah);

/* Ending */
void mad_txn_end(struct mad_send *send, enum ib_wc_status status, u32 vendor_err);
void mad_txn_answered(struct mad_send *send, struct mad_recv *response);
void mad_txn_cancel(struct mad_send *send);
void mad_txn_cancel_all(struct mad_agent *agent);

/* For struct mad_qp_ops. */
void mad_txn_send_done(struct mad_qp *qp, void *context, const struct ib_wc *wc);
void mad_txn_send_ready(struct mad_qp *qp);
void mad_txn_send_resume(struct mad_qp *qp, bool repost);

#endif
