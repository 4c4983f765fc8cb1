/* SPDX-License-Identifier: GPL-2.0-only */
/* What madcore offers to kernel clients beyond <rdma/ib_mad.h>. */
#ifndef MADCORE_MAD_H
#define MADCORE_MAD_H

#include <rdma/ib_mad.h>

/* The longest list of attributes that one agent may claim. */
#define MADCORE_MAX_ATTRIBUTES	4096

/**
 * enum madcore_agent_option - what an agent can opt in to
 * @MADCORE_AGENT_FULL_TID: All 64 bits of a request's TID are the client's, and
 *	need not be unique. The wire carries the agent's number and a value that
 *	is new for each request; the send buffer and the response show the
 *	client's TID. Responses that the agent sends are left alone, and so are
 *	CM messages, which echo a peer's TID. Not with IB_MAD_USER_RMPP.
 * @MADCORE_AGENT_IS_SM: The port shows IsSM while the agent is registered. Only
 *	for an agent that receives requests on QP0. A claim on the SMInfo
 *	attribute implies it.
 * @MADCORE_AGENT_NO_REDIRECT: A redirect is delivered as the response, and the
 *	cache of redirects is not used.
 * @MADCORE_AGENT_NO_BUSY_RETRY: A BUSY reply is delivered as the response.
 * @MADCORE_AGENT_NO_PACING: Its requests are never held back, by pacing or flow control,
 *	and its path queries are neither shared nor answered from the cache.
 * @MADCORE_AGENT_OWN_QP: The agent gets a UD QP to itself, with the Q_Key of QP1
 *	and one P_Key, to be the target of a redirection. Its number is
 *	agent->qp->qp_num. Only with IB_QPT_GSI.
 */
enum madcore_agent_option {
	MADCORE_AGENT_FULL_TID = 1 << 0,
	MADCORE_AGENT_IS_SM = 1 << 1,
	MADCORE_AGENT_NO_REDIRECT = 1 << 2,
	MADCORE_AGENT_NO_BUSY_RETRY = 1 << 3,
	MADCORE_AGENT_NO_PACING = 1 << 4,
	MADCORE_AGENT_OWN_QP = 1 << 5,
};

/**
 * struct madcore_agent_attr - what an agent is registered with
 * @qp_type: IB_QPT_SMI for QP0 or IB_QPT_GSI for QP1.
 * @req: The requests to receive, or NULL to receive only responses.
 * @attributes: Attribute IDs, in host order, to which @req is narrowed. A claim
 *	on an attribute outranks another agent's claim on the whole method.
 * @num_attributes: The length of @attributes; 0 claims whole methods.
 * @rmpp_version: IB_MGMT_RMPP_VERSION to have the layer run RMPP, or 0.
 * @flags: IB_MAD_USER_RMPP, or 0.
 * @options: A set of &enum madcore_agent_option.
 * @send_handler: Called once for each send that was posted.
 * @recv_handler: Called for each MAD received, which it then owns.
 * @context: Copied to the agent.
 * @pkey: With MADCORE_AGENT_OWN_QP, the QP's P_Key, or 0 for the default one.
 * @for_process: The agent is shown as the current process's, and not as that of
 *	the module with the handlers.
 *
 * Zero the fields that you do not set: later releases may add some.
 */
struct madcore_agent_attr {
	enum ib_qp_type qp_type;
	const struct ib_mad_reg_req *req;
	const u16 *attributes;
	unsigned int num_attributes;
	u8 rmpp_version;
	u32 flags;
	u32 options;
	ib_mad_send_handler send_handler;
	ib_mad_recv_handler recv_handler;
	void *context;
	u16 pkey;
	bool for_process;
};

struct ib_mad_agent *madcore_register_agent(struct ib_device *device, u32 port_num,
					    const struct madcore_agent_attr *attr);

int madcore_hold_issm(struct ib_device *device, u32 port_num);
void madcore_release_issm(struct ib_device *device, u32 port_num);

#endif
