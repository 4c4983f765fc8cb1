/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The rest of ib_core includes a header of this name. All that it needs is the
 * type that ib_mad_enforce_security() takes.
 */
#ifndef MADCORE_MAD_PRIV_H
#define MADCORE_MAD_PRIV_H

#include <rdma/ib_mad.h>

struct ib_mad_agent_private {
	struct ib_mad_agent agent;
};

#endif
