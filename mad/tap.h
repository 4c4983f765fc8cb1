/* SPDX-License-Identifier: GPL-2.0-only */
/* Watching MADs go by. While there is no tap, each place that could show one is a no-op. */
#ifndef MADCORE_MAD_TAP_H
#define MADCORE_MAD_TAP_H

#include <linux/jump_label.h>
#include <rdma/ib_mad.h>

#include "port/address.h"

struct mad_agent;
struct mad_qp;
struct mad_recv;
struct mad_send;

enum mad_tap_kind {
	MAD_TAP_SENT,		/* each time that it goes to the hardware, or to its own port */
	MAD_TAP_RECEIVED,	/* as it came, before anything is decided */
	MAD_TAP_DROPPED,	/* after it was shown as received, if it got that far */
	MAD_TAP_FAILED,		/* the end of a send; only its header */
};

/* One packet. The pointers are valid during the call. */
struct mad_tap_packet {
	enum mad_tap_kind kind;
	const char *reason;		/* of a drop or a failure */
	struct mad_qp *qp;
	u32 agent;			/* its hi_tid, or 0 if the packet is nobody's */
	const struct pid *pid;		/* of that agent's process, or NULL */

	const struct ib_mad_hdr *hdr;
	const void *rest;		/* what follows the header on the wire */
	unsigned int rest_length;	/* 0 for a drop of which only the header is left */

	struct mad_address remote;	/* zero as far as it is not known */
	struct ib_grh grh;		/* with remote.has_grh, as far as the layer can tell it */
};

struct mad_tap {
	/* Called in any context, on many CPUs at once, and mostly under qp->lock. */
	void (*func)(struct mad_tap *tap, const struct mad_tap_packet *packet);
	struct list_head link;
};

/* Both sleep. After mad_tap_detach(), no call of the tap is under way. */
void mad_tap_attach(struct mad_tap *tap);
void mad_tap_detach(struct mad_tap *tap);

DECLARE_STATIC_KEY_FALSE(mad_taps_attached);

static inline bool mad_tapped(void)
{
	return static_branch_unlikely(&mad_taps_attached);
}

/* For the layer, if mad_tapped(). @agent may be NULL, and so may a drop's @recv. */
void mad_tap_sent(const struct mad_send *send, const struct ib_mad_hdr *hdr, const void *rest);
void mad_tap_failed(const struct mad_send *send, const struct ib_mad_hdr *hdr, const char *outcome);
void mad_tap_received(struct mad_qp *qp, struct mad_agent *agent, const struct mad_recv *recv);
void mad_tap_dropped(struct mad_qp *qp, struct mad_agent *agent, const struct ib_mad_hdr *hdr,
		     const struct mad_recv *recv, const char *reason);

#endif
