/* SPDX-License-Identifier: GPL-2.0-only */
/* Answering other nodes' requests with a redirect. Users know a redirection as an "offer". */
#ifndef MADCORE_REDIRECT_SERVER_H
#define MADCORE_REDIRECT_SERVER_H

#include <madcore/redirect.h>

#include "mad/agent.h"

/* The redirections of one QP. */
struct mad_redirect_server {
	struct mad_qp *qp;
	struct list_head redirections;	/* under dispatch.mutex */
	struct mad_dispatch dispatch;
};

/* Fixed once it is published. It holds a reference on its port, so it may outlive the device. */
struct madcore_redirection {
	struct mad_claim claim;		/* in server->dispatch */
	struct mad_redirect_server *server;
	struct list_head link;		/* in server->redirections */
	struct mad_owner owner;
	struct mad_label label;		/* it takes only what an agent with this could receive */
	unsigned int num_targets;
	struct madcore_target targets[];
};

void mad_redirect_server_init(struct mad_redirect_server *server, struct mad_qp *qp);
struct madcore_redirection *mad_redirect_server_add(struct mad_redirect_server *server,
						    const struct madcore_redirection_attr *attr,
						    const void *caller);
void mad_redirect_server_remove(struct madcore_redirection *redirection);
bool __mad_redirect_server_answers(struct mad_redirect_server *server, struct mad_recv *request);

/* For the poller. Returns true if @recv has been turned into its redirect. */
static inline bool mad_redirect_server_answers(struct mad_redirect_server *server,
					       struct mad_recv *recv)
{
	return unlikely(!list_empty(&server->redirections)) &&
	       __mad_redirect_server_answers(server, recv);
}

#endif
