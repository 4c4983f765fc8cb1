/* SPDX-License-Identifier: GPL-2.0-only */
/* How many requests an agent may have outstanding. All but mad_flow_init() under qp->lock. */
#ifndef MADCORE_MAD_FLOW_H
#define MADCORE_MAD_FLOW_H

#include "mad/agent.h"

void mad_flow_init(struct mad_agent *agent);
bool mad_flow_admit(struct mad_send *send);
void mad_flow_leave(struct mad_send *send);
struct mad_send *mad_flow_admit_next(struct mad_agent *agent);
bool mad_flow_is_last_word(const struct mad_send *send);

#endif
