/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A QP as its agents share it: who they are, what each receives, and what each has sent.
 * All that changes with a MAD is under qp.lock, and no client is ever called under that.
 */
#ifndef MADCORE_MAD_MUX_H
#define MADCORE_MAD_MUX_H

#include "lib/htable.h"
#include "mad/dispatch.h"
#include "mad/failure.h"
#include "mad/stats.h"
#include "port/qp.h"
#include "tid/number.h"

struct mad_agent;
struct mad_txn_ops;

struct mad_mux {
	struct mad_qp qp;
	const struct mad_txn_ops *txn_ops;
	struct mad_dispatch dispatch;

	/* Under qp.lock. */
	struct list_head agents;	/* changes need the dispatch mutex too */
	struct list_head backlogged;	/* agents with a backlog, in the order of their turns */
	bool transmitting;		/* inside mad_txn_run_backlog() */
	struct mad_htable pending;	/* sends that a packet can match */
	unsigned int dup_tids;		/* pending requests that have an earlier one's TID */
	u32 clock_us;			/* when the batch of responses came */

	struct mad_qp_stats stats;
	struct mad_failures failures;
};

/* Every agent of the machine. */
extern struct mad_tid_numbers mad_agent_numbers;

int mad_mux_init(struct mad_mux *mux, struct mad_port *port, enum ib_qp_type type, u16 pkey,
		 const struct mad_qp_ops *qp_ops, const struct mad_txn_ops *txn_ops);
void mad_mux_stop(struct mad_mux *mux);
void mad_mux_cleanup(struct mad_mux *mux);
struct mad_agent *mad_mux_find_agent(struct mad_mux *mux, const struct ib_mad_hdr *hdr);

static inline struct mad_mux *mad_mux_of(const struct mad_qp *qp)
{
	return container_of(qp, struct mad_mux, qp);
}

#endif
