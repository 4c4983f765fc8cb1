/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of the client layer offer one another. */
#ifndef MADCORE_AGENT_AGENT_H
#define MADCORE_AGENT_AGENT_H

#include <madcore/mad.h>

#include "mad/agent.h"
#include "mad/recv_buf.h"

struct madcore_target;
struct rmpp_reassembly;

/* options.c */
const char *mad_options_fault(const struct madcore_agent_attr *attr);
bool mad_options_imply_issm(const struct madcore_agent_attr *attr);

/* register.c */
void mad_agents_init(void);
struct mad_agent *mad_agent_register(struct ib_device *device, u32 port_num,
				     const struct madcore_agent_attr *attr);
struct mad_agent *mad_agent_open(struct mad_qp *qp, const struct madcore_agent_attr *attr,
				 const char *role);
void mad_agent_close(struct mad_agent *agent);
void mad_agent_unregister(struct mad_agent *agent);
struct mad_agent *mad_agent_by_tid(struct mad_qp *qp, const struct ib_mad_hdr *hdr);

/*
 * The open agent that a MAD is addressed to, if there is one that can receive. The
 * lock has interrupts off, which makes an RCU read section, and an agent that is
 * open under it stays.
 */
static __always_inline struct mad_agent *mad_agent_find(struct mad_qp *qp,
							const struct ib_mad_hdr *hdr, bool response)
{
	struct mad_claim *claim;
	struct mad_agent *agent;

	lockdep_assert_held(&qp->lock);

	if (response)
		return mad_agent_by_tid(qp, hdr);
	claim = mad_dispatch_find(&qp->dispatch, hdr);
	agent = container_of(claim, struct mad_agent, claim);
	return claim && agent->open ? agent : NULL;
}

/* send.c */
int mad_post(struct mad_send *send, bool routed);
int mad_post_chain(struct ib_mad_send_buf *buf, struct ib_mad_send_buf **bad_buf);

/* loopback.c */
int mad_post_locally(struct mad_send *send);

/* receive.c */
void mad_receive(struct mad_qp *qp, struct mad_recv **batch, unsigned int count);

/* Who a received packet is for, and what it continues. */
struct mad_target {
	struct mad_agent *agent;
	struct mad_send *send;
	struct rmpp_reassembly *reassembly;
};

/* transfer.c */
struct mad_recv *mad_transfer_receive(struct mad_agent *agent, struct mad_send *send,
				      struct rmpp_reassembly *reassembly, struct mad_recv *packet);

/* replier.c */
int mad_replier_open(struct mad_qp *qp);
void mad_replier_close(struct mad_qp *qp);

/* retry.c; the rest is in retry.h */
int mad_retry_modify(struct mad_send *send, u32 timeout_ms);

/* resolver.c */
int mad_resolver_open(struct mad_qp *qp);
void mad_resolver_close(struct mad_qp *qp);
struct mad_send *mad_resolver_ask(struct mad_send *request, const struct madcore_target *target,
				  u32 time_ms);
void mad_resolver_cancel(struct mad_send *query);

/* qp.c */
int mad_qp_equip(struct mad_qp *qp);
void mad_qp_strip(struct mad_qp *qp);
struct mad_qp *mad_own_qp_open(struct mad_port *port, u16 pkey);
void mad_own_qp_close(struct mad_qp *qp);
void mad_own_qps_shut(struct mad_port *port);
void mad_own_qps_check_pkeys(struct mad_port *port);

/* device.c */
extern struct ib_client mad_client;

#endif
