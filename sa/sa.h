/* SPDX-License-Identifier: GPL-2.0-only */
/* The layer's own client of the SA: where that is, and the requests that we send it. */
#ifndef MADCORE_SA_SA_H
#define MADCORE_SA_SA_H

#include <madcore/redirect.h>
#include <rdma/ib_sa.h>

#include "mad/agent.h"
#include "sa/pacer.h"
#include "sa/path_cache.h"
#include "sa/path_group.h"

/* The way from a port to its SA. */
struct mad_sa_route {
	struct rdma_ah_attr ah_attr;
	union ib_gid gid;		/* the well-known one */
	u32 sm_lid;			/* 0 while there is no SM */
	u32 port_lid;
	bool port_active;
};

/* Of an InfiniBand or Omni-Path QP1. */
struct mad_sa {
	struct mad_qp *qp;

	/* Under qp->lock. */
	struct mad_sa_route route;
	struct mad_sa_pacer pacer;
	struct mad_htable path_groups;
	struct mad_sa_lone_path lone_path;
	struct mad_sa_path_cache paths;
};

/* The pacing of the SA at the SM's LID. */
struct mad_sa_usage {
	u32 window;
	u32 outstanding;
	u32 waiting;
};

struct mad_sa *mad_sa_create(struct mad_qp *qp);
void mad_sa_free(struct mad_sa *sa);
struct mad_sa_usage mad_sa_read_usage(struct mad_sa *sa);
int mad_sa_update(struct mad_sa *sa, struct mad_sa_route *route);
int mad_sa_pkey_index(const struct mad_port *port, u16 *index);

struct mad_send *mad_sa_request_create(struct mad_agent *agent, const struct mad_sa_route *route,
				       u8 method, u16 attribute, gfp_t gfp);
void mad_sa_request_free(struct mad_send *request);
struct mad_send *mad_sa_path_query_create(struct mad_agent *agent, const struct mad_sa_route *route,
					  const struct madcore_target *target);
u32 mad_sa_path_dlid(const struct mad_recv *response);
bool mad_sa_is_well_known(const struct mad_sa *sa, const struct mad_address *address);

/* Whether an address is the SA's at the SM's LID, under whichever GID. Under qp->lock. */
static inline bool mad_sa_is_at(const struct mad_sa *sa, u8 class,
				const struct mad_address *address)
{
	return class == IB_MGMT_CLASS_SUBN_ADM && address->lid == sa->route.sm_lid &&
	       address->qpn == 1;
}

#endif
