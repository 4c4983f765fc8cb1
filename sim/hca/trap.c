// SPDX-License-Identifier: GPL-2.0-only
/*
 * An agent of the driver's own, as mlx4 has for traps. It is registered after the device and
 * unregistered before it, so it stays while the device moves to another network namespace.
 */

#include <rdma/ib_smi.h>

#include "hca.h"

struct madsim_trap_agent {
	struct ib_mad_agent *agent;
	struct ib_event_handler handler;
	struct ib_ah *sm_ah;		/* the event handler's, until that is unregistered */
};

static void trap_sent(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	ib_free_send_mad(wc->send_buf);
}

static void send_trap(struct madsim_trap_agent *traps)
{
	struct ib_mad_send_buf *buf;

	buf = ib_create_send_mad(traps->agent, 0, 0, 0, IB_MGMT_MAD_HDR, IB_MGMT_MAD_DATA,
				 GFP_KERNEL, IB_MGMT_BASE_VERSION);
	if (IS_ERR(buf))
		return;
	*(struct ib_mad_hdr *)buf->mad = (struct ib_mad_hdr){
		.base_version = IB_MGMT_BASE_VERSION,
		.mgmt_class = IB_MGMT_CLASS_SUBN_LID_ROUTED,
		.class_version = 1,
		.method = IB_MGMT_METHOD_TRAP,
		.attr_id = IB_SMP_ATTR_NOTICE,
	};
	buf->ah = traps->sm_ah;
	if (ib_post_send_mad(buf, NULL))
		ib_free_send_mad(buf);
}

static void follow_sm(struct ib_event_handler *handler, struct ib_event *event)
{
	struct madsim_trap_agent *traps = container_of(handler, struct madsim_trap_agent, handler);
	struct rdma_ah_attr to = { .type = RDMA_AH_ATTR_TYPE_IB, .port_num = 1 };
	struct ib_port_attr port;
	struct ib_ah *ah;

	if (event->event != IB_EVENT_SM_CHANGE || ib_query_port(event->device, 1, &port))
		return;
	rdma_ah_set_dlid(&to, port.sm_lid);
	ah = rdma_create_ah(traps->agent->qp->pd, &to, 0);
	if (IS_ERR(ah))
		return;
	if (traps->sm_ah)
		rdma_destroy_ah(traps->sm_ah, 0);
	traps->sm_ah = ah;
	send_trap(traps);
}

int madsim_trap_agent_start(struct madsim_dev *dev)
{
	struct madsim_trap_agent *traps;
	struct ib_mad_agent *agent;

	if (!dev->config.trap_agent)
		return 0;
	traps = kzalloc(sizeof(*traps), GFP_KERNEL);
	if (!traps)
		return -ENOMEM;
	agent = ib_register_mad_agent(dev->ibdev, 1, IB_QPT_SMI, NULL, 0, trap_sent, NULL, NULL, 0);
	if (IS_ERR(agent)) {
		kfree(traps);
		return PTR_ERR(agent);
	}

	traps->agent = agent;
	INIT_IB_EVENT_HANDLER(&traps->handler, dev->ibdev, follow_sm);
	ib_register_event_handler(&traps->handler);
	to_hca(dev)->trap_agent = traps;
	return 0;
}

void madsim_trap_agent_stop(struct madsim_dev *dev)
{
	struct madsim_trap_agent *traps = to_hca(dev)->trap_agent;

	if (!traps)
		return;
	ib_unregister_event_handler(&traps->handler);
	ib_unregister_mad_agent(traps->agent);
	if (traps->sm_ah)
		rdma_destroy_ah(traps->sm_ah, 0);
	kfree(traps);
}
