/* SPDX-License-Identifier: GPL-2.0-only */
/* A port shows IsSM for as long as anyone holds it. Both functions sleep. */
#ifndef MADCORE_MAD_ISSM_H
#define MADCORE_MAD_ISSM_H

#include "mad/port.h"

int mad_issm_hold(struct mad_port *port);
void mad_issm_release(struct mad_port *port);

#endif
