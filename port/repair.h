/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MADCORE_PORT_REPAIR_H
#define MADCORE_PORT_REPAIR_H

#include "port/qp.h"

void mad_repair_init(struct mad_qp *qp);
void mad_qp_check_pkey(struct mad_qp *qp);
void mad_qp_link_changed(struct mad_qp *qp);

#endif
