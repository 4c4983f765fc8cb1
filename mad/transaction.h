/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A send from post to outcome. Others report what happened; transaction.c picks
 * the next state and its deadline. All but mad_txn_modify() need qp->lock.
 *
 * Having an outcome and completing are two things. mad_txn_end() fixes the
 * outcome, and the first to call it wins. The client hears of it only when the
 * hardware has let go of every packet and any response has been delivered.
 */
#ifndef MADCORE_MAD_TRANSACTION_H
#define MADCORE_MAD_TRANSACTION_H

#include "mad/recv_buf.h"
#include "mad/send_buf.h"

/* The layer above takes over the deadlines of each send that it has marked as steered. */
struct mad_steering {
	/* The send starts to wait for @ms. Returns when its timer is to expire. */
	u64 (*waits)(struct mad_send *send, u32 ms);
	void (*expired)(struct mad_send *send);
	void (*modified)(struct mad_send *send);
	void (*ended)(struct mad_send *send);
};

int mad_txn_start(struct mad_send *send, u32 window, bool can_match);
void mad_txn_start_held(struct mad_send *send);
void mad_txn_hold(struct mad_send *send, u64 until);
void mad_txn_resume(struct mad_send *send);
bool mad_txn_spend_retry(struct mad_send *send);
void mad_txn_rewind(struct mad_send *send);
void mad_txn_readdress(struct mad_send *send, struct mad_address *address);
void mad_txn_start_local(struct mad_send *send, struct mad_recv *result);
void mad_txn_await_local(struct mad_send *send);
void mad_txn_advance(struct mad_send *send);
void mad_txn_packet_done(struct mad_send *send, enum ib_wc_status status, u32 vendor_err);
void mad_txn_refused(struct mad_send *send);
void mad_txn_acked(struct mad_send *send, bool progress);
void mad_txn_answered(struct mad_send *send, struct mad_recv *response);
void mad_txn_end(struct mad_send *send, enum ib_wc_status status, u32 vendor_err);
void mad_txn_cancel_all(struct mad_agent *agent);
int mad_txn_modify(struct mad_send *send, u32 timeout_ms);

#endif
