// SPDX-License-Identifier: GPL-2.0-only
#include "mad/transaction.h"
#include "mad/wire.h"

struct mad_tid_numbers mad_agent_numbers;

static struct mad_agent *mad_mux_find_requester(struct mad_mux *mux, __be64 tid)
{
	struct mad_agent *agent = mad_tid_number_owner(&mad_agent_numbers, tid);

	if (!agent || agent->qp != &mux->qp || agent->role ||
	    !mad_agent_public(agent)->recv_handler)
		return NULL;
	return agent;
}

/*
 * The open agent that a MAD is addressed to, by its TID if it is a response, or NULL. The
 * lock has interrupts off, which makes an RCU read section.
 */
struct mad_agent *mad_mux_find_agent(struct mad_mux *mux, const struct ib_mad_hdr *hdr)
{
	struct mad_claim *claim;
	struct mad_agent *agent;

	lockdep_assert_held(&mux->qp.lock);

	if (mad_is_response(hdr)) {
		agent = mad_mux_find_requester(mux, hdr->tid);
	} else {
		claim = mad_dispatch_find(&mux->dispatch, hdr);
		agent = claim ? container_of(claim, struct mad_agent, claim) : NULL;
	}
	return agent && agent->open ? agent : NULL;
}

/* @mux is zeroed. After success it needs mad_mux_stop(), and then mad_mux_cleanup(). */
int mad_mux_init(struct mad_mux *mux, struct mad_port *port, enum ib_qp_type type, u16 pkey,
		 const struct mad_qp_ops *qp_ops, const struct mad_txn_ops *txn_ops)
{
	int ret;

	mux->txn_ops = txn_ops;
	mad_dispatch_init(&mux->dispatch);
	mad_failures_init(&mux->failures);
	INIT_LIST_HEAD(&mux->agents);
	INIT_LIST_HEAD(&mux->backlogged);

	ret = mad_htable_init(&mux->pending, &mux->qp.lock);
	if (ret)
		return ret;
	ret = mad_qp_init(&mux->qp, port, type, pkey, qp_ops);
	if (ret)
		mad_htable_destroy(&mux->pending);
	return ret;
}

/* Afterwards no agent joins, nothing is received, and every send has ended. */
void mad_mux_stop(struct mad_mux *mux)
{
	struct mad_qp *qp = &mux->qp;
	struct mad_agent *agent;

	mad_qp_close(qp);

	/* The mutex keeps agents from leaving while their sends are cancelled. */
	mutex_lock(&mux->dispatch.mutex);
	spin_lock_irq(&qp->lock);
	list_for_each_entry(agent, &mux->agents, link)
		mad_txn_cancel_all(agent);
	spin_unlock_irq(&qp->lock);
	mutex_unlock(&mux->dispatch.mutex);

	mad_qp_destroy(qp);
}

void mad_mux_cleanup(struct mad_mux *mux)
{
	mad_qp_cleanup(&mux->qp);
	mad_htable_destroy(&mux->pending);
	mad_qp_stats_cleanup(&mux->stats);
	mad_failures_cleanup(&mux->failures);
}
