/* SPDX-License-Identifier: GPL-2.0-only */
/* What the paths of a post and of a packet ask of retry.c. Under qp->lock. */
#ifndef MADCORE_AGENT_RETRY_H
#define MADCORE_AGENT_RETRY_H

#include "mad/agent.h"
#include "mad/wire.h"
#include "redirect/cache.h"

void mad_retry_init(struct mad_qp *qp);
int mad_retry_start(struct mad_send *send);
bool mad_retry_accepts(struct mad_send *send, struct mad_recv *packet);
bool mad_retry_takes_response(struct mad_send *send, struct mad_recv *response);
void mad_retry_lookup_done(struct mad_send *send, u32 lid);

/* False for a send that cannot be paced and has no cached target: mad_txn_start() will do. */
static inline bool mad_retry_applies(const struct mad_qp *qp, const struct mad_send *send)
{
	const struct ib_mad_hdr *hdr = mad_send_hdr(send);

	if (!qp->redirects || (hdr->mgmt_class != IB_MGMT_CLASS_SUBN_ADM &&
			       !qp->redirects->of_class[hdr->mgmt_class]))
		return false;
	return send->buf.timeout_ms && mad_is_query(hdr);
}

#endif
