/* SPDX-License-Identifier: GPL-2.0-only */
/* The state of the protocols on a QP and on an agent. Each embeds what mad/ knows of it. */
#ifndef MADCORE_AGENT_SERVICES_H
#define MADCORE_AGENT_SERVICES_H

#include "mad/agent.h"
#include "redirect/server.h"

struct madcore_filter;
struct mad_redirect_cache;
struct mad_sa;
struct mad_sa_flow;
struct rmpp_table;

/* What an administrator sees of a subscriber to Notices. */
struct mad_subscriber {
	struct list_head link;
	u64 id;
	struct mad_owner owner;
	struct mad_sender sender;
	const struct madcore_filter *filter;
	const unsigned int *unread;
};

/* The pointers are fixed before the QP starts, and last as long as its memory. */
struct mad_qp_services {
	struct rcu_head rcu;
	struct mad_mux mux;
	struct rmpp_table *rmpp;
	struct mad_redirect_server redirect_server;

	/* Only QP1 has these two, and not on RoCE, which has neither an SA nor LIDs. */
	struct mad_sa *sa;
	struct mad_redirect_cache *redirects;
	struct mad_timer probe_timer;		/* for the SA's pacer; under qp->lock */

	/* The layer's own agents, until the QP stops. */
	struct mad_agent *replier;		/* sends the layer's own replies */
	struct mad_agent *resolver;		/* asks the SA for LIDs; may be NULL */

	struct mad_agent *report_watcher;	/* under qp->lock */

	struct mutex subscribers_mutex;		/* guards these two; its holder never waits */
	struct list_head subscribers;		/* by rising ID */
	u64 last_subscriber;
};

struct mad_agent_services {
	struct rcu_head rcu;
	struct mad_agent agent;
	struct list_head reassemblies;		/* under qp->lock */
	struct mad_sa_flow *sa_flows;		/* NULL if the agent is not paced */

	/* Under qp->lock, for share.c. */
	u64 next_sa_tid;			/* above the lower half of the last */
	bool reuses_tids;
};

int mad_services_start(struct mad_port *port);
bool mad_services_hold(struct mad_port *port);
void mad_services_put(struct mad_port *port);
void mad_services_update_lids(struct mad_port *port);
unsigned int mad_services_flush_paths(struct mad_port *port);
void mad_services_check_pkeys(struct mad_port *port);
void mad_services_link_changed(struct mad_port *port);
void mad_subscriber_add(struct mad_qp *qp, struct mad_subscriber *subscriber);
void mad_subscriber_del(struct mad_qp *qp, struct mad_subscriber *subscriber);
struct mad_qp *mad_own_qp_open(struct mad_port *port, u16 pkey);
void mad_own_qp_close(struct mad_qp *qp);

static inline struct mad_qp_services *mad_qp_services(const struct mad_qp *qp)
{
	return container_of(qp, struct mad_qp_services, mux.qp);
}

static inline struct mad_agent_services *mad_agent_services(const struct mad_agent *agent)
{
	return container_of(agent, struct mad_agent_services, agent);
}

/* Those of QP1, or NULL if the port has no SA and follows no redirects. */
static inline struct mad_qp_services *mad_gsi_services(const struct mad_port *port)
{
	return port->qps[1] && mad_qp_services(port->qps[1])->sa ? mad_qp_services(port->qps[1]) :
								   NULL;
}

#endif
