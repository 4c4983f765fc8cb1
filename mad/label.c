// SPDX-License-Identifier: GPL-2.0-only
#include <rdma/ib_cache.h>

#include "mad/label.h"
#include "mad/qp.h"
#include "stock/core_priv.h"

/* 0 if an agent with this label could receive such a MAD on @qp. Any context. */
int mad_label_check(const struct mad_label *label, const struct mad_qp *qp, u16 pkey_index)
{
	struct ib_device *device = qp->port->device;
	u32 port = qp->port->num;
	u64 subnet_prefix;
	u16 pkey;

	if (!IS_ENABLED(CONFIG_SECURITY_INFINIBAND) || !rdma_protocol_ib(device, port))
		return 0;
	if (qp->type == IB_QPT_SMI)
		return security_ib_endport_manage_subnet(label->security, device->name, port);

	ib_get_cached_subnet_prefix(device, port, &subnet_prefix);
	return ib_get_cached_pkey(device, port, pkey_index, &pkey) ?:
	       security_ib_pkey_access(label->security, subnet_prefix, pkey);
}
