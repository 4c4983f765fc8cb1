// SPDX-License-Identifier: GPL-2.0-only
/* How an agent joins a QP, and how it leaves. */
#include <linux/module.h>
#include <madcore/memcg.h>
#include <rdma/ib_smi.h>

#include "agent/agent.h"
#include "mad/flow.h"
#include "mad/trace.h"
#include "mad/wire.h"
#include "rmpp/reassembly.h"
#include "sa/sa.h"
#include "stock/core_priv.h"

bool mad_attr_receives_smps(const struct madcore_agent_attr *attr)
{
	unsigned int method;

	if (attr->qp_type != IB_QPT_SMI || !attr->req)
		return false;
	for_each_set_bit(method, attr->req->method_mask, IB_MGMT_MAX_METHODS)
		if (method != IB_MGMT_METHOD_TRAP_REPRESS)
			return true;
	return false;
}

static bool mad_attr_implies_issm(const struct madcore_agent_attr *attr)
{
	unsigned int i;

	if (!mad_attr_receives_smps(attr))
		return false;
	for (i = 0; i < attr->num_attributes; i++)
		if (cpu_to_be16(attr->attributes[i]) == IB_SMP_ATTR_SM_INFO)
			return true;
	return attr->options & MADCORE_AGENT_IS_SM;
}

/* A process is charged for its agent. */
static gfp_t mad_attr_gfp(const struct madcore_agent_attr *attr)
{
	return attr->for_process ? MAD_GFP_CHARGED : GFP_KERNEL;
}

static int mad_agent_init_claim(struct mad_claim *claim, const struct madcore_agent_attr *attr)
{
	const struct ib_mad_reg_req *req = attr->req;

	if (!req)
		return 0;
	claim->gfp = mad_attr_gfp(attr);
	claim->version = req->mgmt_class_version;
	claim->class = req->mgmt_class;
	claim->oui = mad_class_has_oui(claim->class) ? get_unaligned_be24(req->oui) : 0;
	bitmap_copy(claim->methods, req->method_mask, IB_MGMT_MAX_METHODS);
	if (!attr->num_attributes)
		return 0;

	claim->num_attributes = attr->num_attributes;
	claim->attributes = kmemdup(attr->attributes, attr->num_attributes * sizeof(u16),
				    claim->gfp);
	return claim->attributes ? 0 : -ENOMEM;
}

static int mad_agent_init_pacing(struct mad_agent *agent, gfp_t gfp)
{
	struct mad_agent_services *services = mad_agent_services(agent);
	struct mad_sa *sa = mad_qp_services(agent->qp)->sa;

	if (!sa || agent->options & MADCORE_AGENT_NO_PACING)
		return 0;
	services->sa_flows = mad_sa_flows_create(&sa->pacer, gfp);
	return services->sa_flows ? 0 : -ENOMEM;
}

/* Two clients of the stock layer need special care, and neither can ask for it. */
static void mad_agent_identify_client(struct mad_agent *agent,
				      const struct madcore_agent_attr *attr)
{
	/* Of the agents in ib_core, the layer's own have a role or full TIDs. */
	bool is_sa_query = !agent->full_tid && !agent->role &&
			   within_module((unsigned long)attr->recv_handler, THIS_MODULE);

	/* sa_query.c may cancel a send just after it has freed it (C75). */
	agent->type_safe_sends = is_sa_query;
	/*
	 * An agent that runs RMPP itself needs the segments that follow the first (C129).
	 * sa_query.c would leak them (C130), and a full TID cannot be restored in them.
	 */
	agent->wants_unmatched_rmpp = !is_sa_query && !agent->full_tid;

	/* The distribution's user_mad.c registers for a process too. */
	mad_owner_set_module(&agent->owner,
			     attr->recv_handler ? (void *)attr->recv_handler : attr->send_handler);
	if (attr->for_process || !strcmp(agent->owner.name, "ib_umad")) {
		mad_owner_set_process(&agent->owner);
		mad_sender_update(&agent->sender);
	}
}

static void mad_agent_free(struct mad_agent *agent)
{
	struct mad_agent_services *services = mad_agent_services(agent);

	if (mad_agent_public(agent)->hi_tid)
		mad_tid_number_release(&mad_agent_numbers, mad_agent_public(agent)->hi_tid);
	kfree(agent->claim.attributes);
	kfree(services->sa_flows);
	mad_owner_release(&agent->owner);
	mad_port_put(agent->qp->port);
	kfree_rcu(services, rcu);
}

static struct mad_agent *mad_agent_alloc(struct mad_qp *qp, const struct madcore_agent_attr *attr,
					 const char *role)
{
	struct mad_agent_services *services = kzalloc(sizeof(*services), mad_attr_gfp(attr));
	struct ib_mad_agent *mad_agent;
	struct mad_agent *agent;

	if (!services)
		return NULL;
	agent = &services->agent;

	mad_agent = mad_agent_public(agent);
	mad_agent->device = qp->port->device;
	mad_agent->port_num = qp->port->num;
	mad_agent->send_handler = attr->send_handler;
	mad_agent->recv_handler = attr->recv_handler;
	mad_agent->context = attr->context;
	mad_agent->flags = attr->flags;
	mad_agent->rmpp_version = attr->rmpp_version;

	kref_get(&qp->port->kref);
	agent->qp = qp;
	agent->role = role;
	agent->options = attr->options;
	agent->full_tid = attr->options & MADCORE_AGENT_FULL_TID;
	mad_agent_identify_client(agent, attr);
	atomic_set(&agent->packets, 1);
	INIT_HLIST_HEAD(&agent->active);
	INIT_LIST_HEAD(&agent->backlog);
	INIT_LIST_HEAD(&services->reassemblies);
	mad_delivery_init(agent);

	if (mad_agent_init_claim(&agent->claim, attr) ||
	    mad_agent_init_pacing(agent, mad_attr_gfp(attr)) ||
	    mad_tid_number_reserve(&mad_agent_numbers, &mad_agent->hi_tid)) {
		mad_agent_free(agent);
		return NULL;
	}
	mad_flow_init(agent);
	return agent;
}

static void mad_agent_log_conflict(const struct mad_agent *agent,
				   const struct mad_conflict *conflict)
{
	const struct mad_claim *claim = &agent->claim;
	const struct mad_agent *other = container_of(conflict->owner, struct mad_agent, claim);
	char theirs[MAD_OWNER_TEXT_SIZE], ours[MAD_OWNER_TEXT_SIZE];
	char oui[16] = "", attribute[24] = "";

	if (claim->oui)
		snprintf(oui, sizeof(oui), " OUI 0x%06x", claim->oui);
	if (claim->num_attributes)
		snprintf(attribute, sizeof(attribute), " attribute 0x%04x", conflict->attribute);
	mad_qp_warn(agent->qp, "class 0x%02x version %u%s method 0x%02x%s belongs to %s; refused to %s\n",
		    claim->class, claim->version, oui, conflict->method, attribute,
		    mad_owner_text(&other->owner, theirs), mad_owner_text(&agent->owner, ours));
}

/* Unless the QP is closed already, the dispatch mutex keeps it from being destroyed. */
static int mad_agent_join(struct mad_agent *agent)
{
	struct ib_mad_agent *mad_agent = mad_agent_public(agent);
	struct mad_mux *mux = mad_mux_of(agent->qp);
	struct mad_qp *qp = agent->qp;
	struct mad_conflict conflict;
	int ret;

	lockdep_assert_held(&mux->dispatch.mutex);

	if (READ_ONCE(qp->state) == MAD_QP_CLOSED)
		return -ENODEV;
	mad_agent->qp = &qp->handle;

	ret = ib_mad_agent_security_setup(mad_agent, mad_agent->qp->qp_type);
	if (ret)
		return ret;
	ret = mad_dispatch_reserve(&mux->dispatch, &agent->claim, &conflict);
	if (ret) {
		if (ret == -EINVAL)
			mad_agent_log_conflict(agent, &conflict);
		ib_mad_agent_security_cleanup(mad_agent);
		return ret;
	}

	spin_lock_irq(&qp->lock);
	agent->open = true;
	list_add_tail(&agent->link, &mux->agents);
	spin_unlock_irq(&qp->lock);

	trace_mad_agent_open(mad_agent, qp->qpn);
	trace_ib_mad_create_agent(agent);
	mad_tid_number_publish(&mad_agent_numbers, mad_agent->hi_tid, agent);
	mad_dispatch_publish(&mux->dispatch, &agent->claim);
	return 0;
}

/* @attr is known to be valid. Handlers may run before this returns. */
struct mad_agent *mad_agent_open(struct mad_qp *qp, const struct madcore_agent_attr *attr,
				 const char *role)
{
	struct mad_agent *agent = mad_agent_alloc(qp, attr, role);
	struct mad_mux *mux = mad_mux_of(qp);
	int ret;

	if (!agent)
		return ERR_PTR(-ENOMEM);

	mutex_lock(&mux->dispatch.mutex);
	ret = mad_agent_join(agent);
	mutex_unlock(&mux->dispatch.mutex);
	if (ret) {
		mad_agent_free(agent);
		return ERR_PTR(ret);
	}

	/* Only now, since other SMs ask for SMInfo the moment that they see the bit. */
	if (mad_attr_implies_issm(attr)) {
		ret = mad_port_hold_issm(qp->port);
		agent->holds_issm = !ret;
	}

	/* Handlers start only here, so after a failure mad_agent_close() waits for none. */
	spin_lock_irq(&qp->lock);
	agent->open = !ret;
	mad_delivery_begin(agent);
	spin_unlock_irq(&qp->lock);
	if (ret) {
		mad_agent_close(agent);
		return ERR_PTR(ret);
	}
	return agent;
}

void mad_agent_close(struct mad_agent *agent)
{
	struct ib_mad_agent *mad_agent = mad_agent_public(agent);
	struct mad_mux *mux = mad_mux_of(agent->qp);
	struct mad_qp *qp = agent->qp;

	if (agent->holds_issm)
		mad_port_release_issm(qp->port);

	/* The requests that it has claimed go to their next owner from here on. */
	mutex_lock(&mux->dispatch.mutex);
	mad_dispatch_remove(&mux->dispatch, &agent->claim);
	mutex_unlock(&mux->dispatch.mutex);

	/* Its posts fail. Without sends and reassemblies, no packet can find it any more. */
	spin_lock_irq(&qp->lock);
	WRITE_ONCE(agent->open, false);
	rmpp_abandon_all(&mad_agent_services(agent)->reassemblies);
	mad_txn_cancel_all(agent);
	spin_unlock_irq(&qp->lock);

	/* So its callback queues only drain, and then no handler can run again. */
	mad_delivery_wait(agent);

	/* The client may still hold buffers that it never posted. */
	mad_agent_uncharge(agent, 1);
	wait_var_event(&agent->packets, !atomic_read(&agent->packets));

	mutex_lock(&mux->dispatch.mutex);
	trace_mad_agent_close(mad_agent, qp->qpn);
	trace_ib_mad_unregister_agent(agent);
	ib_mad_agent_security_cleanup(mad_agent);
	spin_lock_irq(&qp->lock);
	list_del(&agent->link);
	spin_unlock_irq(&qp->lock);
	mutex_unlock(&mux->dispatch.mutex);

	mad_agent_free(agent);
}
