// SPDX-License-Identifier: GPL-2.0-only
/* What a registration asks for. */
#include <rdma/ib_smi.h>

#include "agent/agent.h"
#include "mad/wire.h"

#define CLASS_VERSION_LIMIT	0x83
#define KNOWN_OPTIONS		(MADCORE_AGENT_FULL_TID | MADCORE_AGENT_IS_SM |			\
				 MADCORE_AGENT_NO_REDIRECT | MADCORE_AGENT_NO_BUSY_RETRY |	\
				 MADCORE_AGENT_NO_PACING | MADCORE_AGENT_OWN_QP)

static const char *request_fault(const struct madcore_agent_attr *attr)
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

static bool receives_smps(const struct madcore_agent_attr *attr)
{
	unsigned int method;

	if (attr->qp_type != IB_QPT_SMI || !attr->req)
		return false;
	for_each_set_bit(method, attr->req->method_mask, IB_MGMT_MAX_METHODS)
		if (method != IB_MGMT_METHOD_TRAP_REPRESS)
			return true;
	return false;
}

/* What is wrong with @attr, for the kernel log, or NULL. */
const char *mad_options_fault(const struct madcore_agent_attr *attr)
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
		return "only QP1 can be stood in for";
	if (attr->options & MADCORE_AGENT_FULL_TID && attr->flags & IB_MAD_USER_RMPP)
		return "user RMPP needs one TID for all its segments";
	if (attr->options & MADCORE_AGENT_IS_SM && !receives_smps(attr))
		return "IsSM is for agents that answer requests on QP0";
	if (attr->req)
		return request_fault(attr);
	if (!attr->send_handler)
		return "it would neither send nor receive";
	if (attr->flags & IB_MAD_USER_RMPP)
		return "user RMPP needs a class";
	return NULL;
}

bool mad_options_imply_issm(const struct madcore_agent_attr *attr)
{
	unsigned int i;

	if (!receives_smps(attr))
		return false;
	for (i = 0; i < attr->num_attributes; i++)
		if (cpu_to_be16(attr->attributes[i]) == IB_SMP_ATTR_SM_INFO)
			return true;
	return attr->options & MADCORE_AGENT_IS_SM;
}
