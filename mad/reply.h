/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * MADs that the layer sends on its own: the driver's replies, error replies,
 * RMPP control packets, and SMPs that a switch forwards.
 *
 * Addressing one can sleep for long on RoCE, and the poller must not. So a reply
 * is a receive buffer, holding the completion that it answers and the MAD to
 * send, which is queued to the QP's own agent like any receive.
 */
#ifndef MADCORE_MAD_REPLY_H
#define MADCORE_MAD_REPLY_H

#include "mad/qp.h"
#include "mad/recv_buf.h"

enum mad_reply_kind {
	MAD_REPLY_NEEDED,
	MAD_REPLY_COURTESY,	/* gets half the room, so a flood of them starves no other */
	MAD_REPLY_FORWARD,	/* has had its directed-route step, and its egress port is set */
};

void mad_reply(struct mad_qp *qp, struct mad_recv *reply, unsigned int length,
	       enum mad_reply_kind kind);

#endif
