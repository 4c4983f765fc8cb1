/* SPDX-License-Identifier: GPL-2.0-only */
/* What a QP1 keeps in order to steer requests, under its lock. */
#ifndef MADCORE_REDIRECT_SERVICE_H
#define MADCORE_REDIRECT_SERVICE_H

#include "mad/transaction.h"
#include "redirect/cache.h"
#include "redirect/pacer.h"

struct redirect_service {
	struct mad_steering steering;
	struct mad_agent *resolver;	/* sends lookups; NULL on a port without an SA */
	struct rdma_ah_attr sa;		/* its LID is 0 while there is no SM */
	u32 sm_lid;
	struct rdma_ah_attr asked;	/* course_set()'s, which on its stack would cost a canary */
	struct redirect_cache cache;
	struct sa_pacer pacer;
	struct mutex query_mutex;	/* events overlap, and the older answer must not win */
};

int redirect_service_create(struct mad_qp *qp);
void redirect_service_destroy(struct mad_qp *qp);
void redirect_service_event(struct mad_qp *qp, enum ib_event_type event);

static inline struct redirect_service *redirect_service_of(const struct mad_qp *qp)
{
	return container_of(qp->steering, struct redirect_service, steering);
}

static inline bool redirect_is_sm(const struct redirect_service *service, u8 class, u32 lid,
				  u32 qpn)
{
	return class == IB_MGMT_CLASS_SUBN_ADM && lid == service->sm_lid && qpn == 1;
}

/* Clients reach the SA with a GRH or without, and it is to have one entry. */
static inline struct redirect_key redirect_key_of(const struct redirect_service *service, u8 class,
						  u32 oui, const struct mad_destination *to,
						  u32 qpn)
{
	return (struct redirect_key){
		.peer = redirect_is_sm(service, class, to->lid, qpn) ? to->lid : to->peer,
		.lid = to->lid,
		.qpn = qpn,
		.service = redirect_key_service(class, oui),
	};
}

#endif
