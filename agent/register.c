// SPDX-License-Identifier: GPL-2.0-only
/* A client's registration: checking what it asks for, and finding its QP. */
#include <linux/module.h>

#include "agent/agent.h"
#include "mad/wire.h"

#define CLASS_VERSION_LIMIT	0x83
#define KNOWN_OPTIONS		(MADCORE_AGENT_FULL_TID | MADCORE_AGENT_IS_SM |			\
				 MADCORE_AGENT_NO_REDIRECT | MADCORE_AGENT_NO_BUSY_RETRY |	\
				 MADCORE_AGENT_NO_PACING | MADCORE_AGENT_OWN_QP)

static const char *mad_reg_req_validate(const struct madcore_agent_attr *attr)
{
	const struct ib_mad_reg_req *req = attr->req;
	u8 class = req->mgmt_class;

	if (req->mgmt_class_version >= CLASS_VERSION_LIMIT)
		return "the class version is out of range";
	if (!attr->recv_handler)
		return "there is no recv_handler";
	if (!class || (class > IB_MGMT_CLASS_VENDOR_RANGE2_END && !mad_class_is_smp(class)))
		return "the class is out of range";
	if (mad_class_has_oui(class) && !get_unaligned_be24(req->oui))
		return "the class needs an OUI";
	if (attr->rmpp_version && !mad_class_has_rmpp(class))
		return "the class has no RMPP";
	if (attr->qp_type != (mad_class_is_smp(class) ? IB_QPT_SMI : IB_QPT_GSI))
		return "the class belongs to the other QP";
	return NULL;
}

/* What is wrong with @attr, for the kernel log, or NULL. */
static const char *mad_attr_validate(const struct madcore_agent_attr *attr)
{
	if (attr->qp_type != IB_QPT_SMI && attr->qp_type != IB_QPT_GSI)
		return "the QP type is neither SMI nor GSI";
	if (attr->rmpp_version > IB_MGMT_RMPP_VERSION)
		return "the RMPP version is unknown";
	if (attr->num_attributes > MADCORE_MAX_ATTRIBUTES)
		return "there are too many attributes";
	if (attr->num_attributes && (!attr->attributes || !attr->req))
		return "attributes need a list and a class";
	if (attr->options & ~KNOWN_OPTIONS)
		return "an option is unknown";
	if (attr->options & MADCORE_AGENT_OWN_QP && attr->qp_type != IB_QPT_GSI)
		return "an own QP needs the QP type GSI";
	if (attr->options & MADCORE_AGENT_FULL_TID && attr->flags & IB_MAD_USER_RMPP)
		return "user RMPP needs one TID for all its segments";
	if (attr->options & MADCORE_AGENT_IS_SM && !mad_attr_receives_smps(attr))
		return "IsSM is for agents that answer requests on QP0";
	if (attr->req)
		return mad_reg_req_validate(attr);
	if (!attr->send_handler)
		return "it would neither send nor receive";
	if (attr->flags & IB_MAD_USER_RMPP)
		return "user RMPP needs a class";
	return NULL;
}

static bool lacks_capability(struct ib_device *device, u32 port_num, enum ib_qp_type type)
{
	return rdma_is_port_valid(device, port_num) &&
	       ((type == IB_QPT_SMI && !rdma_cap_ib_smi(device, port_num)) ||
		(type == IB_QPT_GSI && !rdma_cap_ib_cm(device, port_num)));
}

static struct mad_agent *mad_agent_open_on_own_qp(struct mad_port *port,
						  const struct madcore_agent_attr *attr)
{
	struct mad_qp *qp = mad_own_qp_open(port, attr->pkey);
	struct mad_agent *agent;

	if (IS_ERR(qp))
		return ERR_CAST(qp);
	agent = mad_agent_open(qp, attr, NULL);
	if (IS_ERR(agent))
		mad_own_qp_close(qp);
	return agent;
}

static bool is_drivers_own(struct ib_device *device, const struct madcore_agent_attr *attr)
{
	return device->ops.owner &&
	       within_module((unsigned long)attr->send_handler, device->ops.owner);
}

struct mad_agent *mad_agent_register(struct ib_device *device, u32 port_num,
				     const struct madcore_agent_attr *attr)
{
	struct mad_agent *agent;
	struct mad_port *port;
	const char *problem;

	if (lacks_capability(device, port_num, attr->qp_type))
		return ERR_PTR(-EPROTONOSUPPORT);

	problem = mad_attr_validate(attr);
	if (problem) {
		dev_notice_ratelimited(&device->dev, "port %u: MAD agent refused: %s\n", port_num,
				       problem);
		return ERR_PTR(-EINVAL);
	}

	port = mad_port_get(device, port_num);
	if (!port)
		return ERR_PTR(-ENODEV);
	/* The port has each QP that it has the capability for. */
	if (attr->options & MADCORE_AGENT_OWN_QP)
		agent = mad_agent_open_on_own_qp(port, attr);
	else
		agent = mad_agent_open(port->qps[attr->qp_type == IB_QPT_GSI], attr, NULL);
	if (!IS_ERR(agent) && is_drivers_own(device, attr))
		agent->holds_services = mad_services_hold(port);
	mad_port_put(port);
	return agent;
}

/* Closes a client's agent, and then any QP that it had to itself. */
void mad_agent_unregister(struct mad_agent *agent)
{
	bool has_own_qp = agent->options & MADCORE_AGENT_OWN_QP;
	bool holds_services = agent->holds_services;
	struct mad_qp *qp = agent->qp;
	struct mad_port *port = qp->port;

	kref_get(&port->kref);
	mad_agent_close(agent);
	if (has_own_qp)
		mad_own_qp_close(qp);
	if (holds_services)
		mad_services_put(port);
	mad_port_put(port);
}
