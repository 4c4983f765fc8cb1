/* SPDX-License-Identifier: GPL-2.0-only */
/* The bridge's own questions to ibsim, one at a time per HCA. */
#ifndef BRIDGE_QUERY_H
#define BRIDGE_QUERY_H

#include <pthread.h>

#include "ibsim.h"

/* Set in the cookies of queries, and in no others. */
#define QUERY_COOKIE	0x80000000u

struct query {
	pthread_mutex_t lock;	/* guards the rest */
	pthread_cond_t returned;
	__u32 cookie;
	bool waiting;
	struct ibsim_packet reply;
};

void query_init(struct query *query);
int query_ask(struct query *query, struct ibsim *sim, struct mad *mad);
void query_returned(struct query *query, const struct ibsim_packet *packet);

#endif
