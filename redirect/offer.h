/* SPDX-License-Identifier: GPL-2.0-only */
/* Answering requests with a redirect. */
#ifndef MADCORE_REDIRECT_OFFER_H
#define MADCORE_REDIRECT_OFFER_H

#include <madcore/redirect.h>

#include "mad/label.h"
#include "mad/owner.h"
#include "mad/qp.h"
#include "mad/recv_buf.h"

/* Fixed once it is published. It holds a reference on its port, so it may outlive the device. */
struct madcore_redirection {
	struct mad_claim claim;		/* in qp->offers */
	struct mad_qp *qp;
	struct list_head link;		/* in qp->redirections */
	struct mad_owner owner;
	struct mad_label label;		/* it takes only what that could receive */
	unsigned int num_targets;
	struct madcore_target targets[];
};

struct madcore_redirection *redirect_offer_start(struct mad_port *port,
						 const struct madcore_redirection_attr *attr,
						 const void *caller);
void redirect_offer_stop(struct madcore_redirection *redirection);
bool __redirect_offer(struct mad_qp *qp, struct mad_recv *request);

/* For the poller. Returns true if @recv has been turned into its redirect. */
static inline bool redirect_offer(struct mad_qp *qp, struct mad_recv *recv)
{
	return unlikely(!list_empty(&qp->redirections)) && __redirect_offer(qp, recv);
}

#endif
