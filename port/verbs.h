/* SPDX-License-Identifier: GPL-2.0-only */
/* The CQ and the QP that the driver makes for a struct mad_qp. All of this sleeps. */
#ifndef MADCORE_PORT_VERBS_H
#define MADCORE_PORT_VERBS_H

#include "port/qp.h"

/* What a driver does that no verb tells. */
enum mad_quirk {
	MAD_QUIRK_CREATE_ONCE = BIT(0),	/* a destroyed QP0 or QP1 cannot be created again */
	MAD_QUIRK_BAD_RESET = BIT(1),	/* RESET succeeds, but the queues keep their state */
	MAD_QUIRK_QP0_LINK = BIT(2),	/* stopping QP0 closes the physical port */
	MAD_QUIRK_FULL_RING = BIT(3),	/* a queue that has all completed looks empty */
};

bool mad_qp_has_quirk(const struct mad_qp *qp, enum mad_quirk quirk);
int mad_verbs_create(struct mad_qp *qp);
int mad_verbs_destroy(struct mad_qp *qp);
int mad_verbs_to_reset(struct mad_qp *qp);
int mad_verbs_to_init(struct mad_qp *qp);
int mad_verbs_to_rts(struct mad_qp *qp);
int mad_verbs_restart_sq(struct mad_qp *qp);

#endif
