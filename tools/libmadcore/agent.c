// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <rdma/ib_user_mad.h>

#include "call.h"
#include "madcore.h"

#define CLASS_SMP_LID_ROUTED	0x01
#define CLASS_SMP_DIRECTED	0x81
#define METHODS			128

int madcore_register(int fd, const struct madcore_registration *registration)
{
	struct madcore_umad_agent agent;
	int ret;

	if (!registration || registration->num_attributes > MADCORE_UMAD_MAX_ATTRIBUTES ||
	    (registration->num_methods && !registration->methods))
		return fail(EINVAL);

	agent = (struct madcore_umad_agent){
		.flags = registration->flags,
		.qpn = registration->mgmt_class != CLASS_SMP_LID_ROUTED &&
		       registration->mgmt_class != CLASS_SMP_DIRECTED,
		.mgmt_class = registration->mgmt_class,
		.mgmt_class_version = registration->class_version,
		.rmpp_version = registration->rmpp_version,
		.oui = registration->oui,
		.attributes = (uintptr_t)registration->attributes,
		.num_attributes = registration->num_attributes,
	};
	for (size_t i = 0; i < registration->num_methods; i++) {
		unsigned int method = registration->methods[i];

		if (method >= METHODS)
			return fail(EINVAL);
		agent.method_mask[method / 64] |= UINT64_C(1) << method % 64;
	}

	ret = call(fd, MADCORE_UMAD_REGISTER, &agent);
	return ret < 0 ? ret : (int)agent.id;
}

int madcore_unregister(int fd, int agent_id)
{
	uint32_t id = agent_id;

	return call(fd, IB_USER_MAD_UNREGISTER_AGENT, &id);
}

/* The size is the caller's, so a program need not be rebuilt when the structure grows. */
int madcore_query(int fd, struct madcore_umad_status *status, size_t size)
{
	if (size > _IOC_SIZEMASK)
		return fail(EINVAL);
	return call(fd, _IOC(_IOC_READ, MADCORE_UMAD_MAGIC, _IOC_NR(MADCORE_UMAD_QUERY), size),
		    status);
}
