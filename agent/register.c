// SPDX-License-Identifier: GPL-2.0-only
/* How an agent comes and goes. */
#include <linux/module.h>

#include "agent/agent.h"
#include "agent/reports.h"
#include "mad/counters.h"
#include "mad/issm.h"
#include "mad/transaction.h"
#include "mad/wire.h"
#include "rmpp/reassembly.h"
#include "sa/sa.h"
#include "stock/core_priv.h"
#include "tid/number.h"

static struct tid_numbers agent_numbers;

void mad_agents_init(void)
{
	tid_numbers_init(&agent_numbers);
}

struct mad_agent *mad_agent_by_tid(struct mad_qp *qp, const struct ib_mad_hdr *hdr)
{
	struct mad_agent *agent = tid_number_owner(&agent_numbers, hdr->tid);

	if (!agent || agent->qp != qp || agent->role || !agent->open ||
	    !mad_agent_public(agent)->recv_handler)
		return NULL;
	return agent;
}

static int init_claim(struct mad_claim *claim, const struct madcore_agent_attr *attr)
{
	const struct ib_mad_reg_req *req = attr->req;

	if (!req)
		return 0;
	claim->version = req->mgmt_class_version;
	claim->class = req->mgmt_class;
	claim->oui = mad_class_has_oui(claim->class) ? get_unaligned_be24(req->oui) : 0;
	bitmap_copy(claim->methods, req->method_mask, IB_MGMT_MAX_METHODS);
	if (!attr->num_attributes)
		return 0;

	claim->num_attributes = attr->num_attributes;
	claim->attributes = kmemdup(attr->attributes, attr->num_attributes * sizeof(u16),
				    GFP_KERNEL);
	return claim->attributes ? 0 : -ENOMEM;
}

static int init_pacing(struct mad_agent *agent)
{
	if (!agent->qp->sa || agent->options & MADCORE_AGENT_NO_PACING)
		return 0;
	agent->sa_flows = mad_sa_flows_create(&agent->qp->sa->pacer);
	return agent->sa_flows ? 0 : -ENOMEM;
}

static void free_agent(struct mad_agent *agent)
{
	if (mad_agent_public(agent)->hi_tid)
		tid_number_release(&agent_numbers, mad_agent_public(agent)->hi_tid);
	kfree(agent->claim.attributes);
	kfree(agent->sa_flows);
	mad_owner_release(&agent->owner);
	mad_port_put(agent->qp->port);
	kfree_rcu(agent, rcu);
}

static struct mad_agent *alloc_agent(struct mad_qp *qp, const struct madcore_agent_attr *attr,
				     const char *role)
{
	struct mad_agent *agent = kzalloc(sizeof(*agent), GFP_KERNEL);
	struct ib_mad_agent *client;

	if (!agent)
		return NULL;

	client = mad_agent_public(agent);
	client->device = qp->port->device;
	client->port_num = qp->port->num;
	client->send_handler = attr->send_handler;
	client->recv_handler = attr->recv_handler;
	client->context = attr->context;
	client->flags = attr->flags;
	client->rmpp_version = attr->rmpp_version;

	kref_get(&qp->port->kref);
	agent->qp = qp;
	agent->role = role;
	agent->options = attr->options;
	agent->full_tid = attr->options & MADCORE_AGENT_FULL_TID;
	/* The layer's own agents have a role or full TIDs. */
	agent->is_sa_client = !agent->full_tid && !role &&
			      within_module((unsigned long)attr->recv_handler, THIS_MODULE);
	mad_owner_init(&agent->owner,
		       attr->recv_handler ? (void *)attr->recv_handler : attr->send_handler);
	atomic_set(&agent->packets, 1);
	INIT_HLIST_HEAD(&agent->live);
	INIT_LIST_HEAD(&agent->backlog);
	INIT_LIST_HEAD(&agent->reassemblies);
	mad_delivery_init(agent);

	if (init_claim(&agent->claim, attr) || init_pacing(agent) ||
	    tid_number_reserve(&agent_numbers, &client->hi_tid)) {
		free_agent(agent);
		return NULL;
	}
	return agent;
}

static void log_conflict(const struct mad_agent *agent, const struct mad_conflict *conflict)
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

/* The mutex also keeps the QP from being destroyed, if it is not closed yet. */
static int join_qp(struct mad_agent *agent)
{
	struct ib_mad_agent *client = mad_agent_public(agent);
	struct mad_qp *qp = agent->qp;
	struct mad_conflict conflict;
	int ret;

	lockdep_assert_held(&qp->dispatch.mutex);

	if (READ_ONCE(qp->state) == MAD_QP_CLOSED)
		return -ENODEV;
	client->qp = qp->ibqp;

	ret = ib_mad_agent_security_setup(client, client->qp->qp_type);
	if (ret)
		return ret;
	ret = mad_dispatch_reserve(&qp->dispatch, &agent->claim, &conflict);
	if (ret) {
		if (ret == -EINVAL)
			log_conflict(agent, &conflict);
		ib_mad_agent_security_cleanup(client);
		return ret;
	}

	spin_lock_irq(&qp->lock);
	agent->open = true;
	list_add_tail(&agent->link, &qp->agents);
	spin_unlock_irq(&qp->lock);

	trace_mad_agent_open(client, qp->qpn);
	trace_ib_mad_create_agent(agent);
	tid_number_publish(&agent_numbers, client->hi_tid, agent);
	mad_dispatch_publish(&qp->dispatch, &agent->claim);
	return 0;
}

/* @attr is known to be valid. Handlers may run before this returns. */
struct mad_agent *mad_agent_open(struct mad_qp *qp, const struct madcore_agent_attr *attr,
				 const char *role)
{
	struct mad_agent *agent = alloc_agent(qp, attr, role);
	int ret;

	if (!agent)
		return ERR_PTR(-ENOMEM);

	mutex_lock(&qp->dispatch.mutex);
	ret = join_qp(agent);
	mutex_unlock(&qp->dispatch.mutex);
	if (ret) {
		free_agent(agent);
		return ERR_PTR(ret);
	}

	/* Only now, since other SMs ask for SMInfo the moment that they see the bit. */
	if (mad_options_imply_issm(attr)) {
		ret = mad_issm_hold(qp->port);
		agent->holds_issm = !ret;
	}

	/* No handler has run yet, and after a failure none does: closing waits for none. */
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

static bool lacks_capability(struct ib_device *device, u32 port_num, enum ib_qp_type type)
{
	return rdma_is_port_valid(device, port_num) &&
	       ((type == IB_QPT_SMI && !rdma_cap_ib_smi(device, port_num)) ||
		(type == IB_QPT_GSI && !rdma_cap_ib_cm(device, port_num)));
}

static struct mad_agent *open_on_own_qp(struct mad_port *port,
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

struct mad_agent *mad_agent_register(struct ib_device *device, u32 port_num,
				     const struct madcore_agent_attr *attr)
{
	struct mad_agent *agent;
	struct mad_port *port;
	const char *fault;

	if (lacks_capability(device, port_num, attr->qp_type))
		return ERR_PTR(-EPROTONOSUPPORT);

	fault = mad_options_fault(attr);
	if (fault) {
		dev_notice_ratelimited(&device->dev, "port %u: MAD agent refused: %s\n", port_num,
				       fault);
		return ERR_PTR(-EINVAL);
	}

	port = mad_port_get(device, port_num);
	if (!port)
		return ERR_PTR(-ENODEV);
	/* The port has each QP that it has the capability for. */
	if (attr->options & MADCORE_AGENT_OWN_QP)
		agent = open_on_own_qp(port, attr);
	else
		agent = mad_agent_open(mad_port_qp(port, attr->qp_type == IB_QPT_GSI), attr, NULL);
	mad_port_put(port);
	return agent;
}

void mad_agent_close(struct mad_agent *agent)
{
	struct ib_mad_agent *client = mad_agent_public(agent);
	struct mad_qp *qp = agent->qp;

	if (agent->holds_issm)
		mad_issm_release(qp->port);
	mad_unwatch_reports(agent);

	/* Its requests go to the next owner from here on. */
	mutex_lock(&qp->dispatch.mutex);
	mad_dispatch_remove(&qp->dispatch, &agent->claim);
	mutex_unlock(&qp->dispatch.mutex);

	/* Its posts fail, and with its sends and reassemblies go the last ways to it. */
	spin_lock_irq(&qp->lock);
	WRITE_ONCE(agent->open, false);
	rmpp_forget_agent(agent);
	mad_txn_cancel_all(agent);
	spin_unlock_irq(&qp->lock);

	/* So its lanes only drain, and then no handler can run again. */
	mad_delivery_wait(agent);

	/* The client may still hold buffers that it never posted. */
	mad_agent_uncharge(agent, 1);
	wait_var_event(&agent->packets, !atomic_read(&agent->packets));

	mutex_lock(&qp->dispatch.mutex);
	trace_mad_agent_close(client, qp->qpn);
	trace_ib_mad_unregister_agent(agent);
	ib_mad_agent_security_cleanup(client);
	spin_lock_irq(&qp->lock);
	list_del(&agent->link);
	spin_unlock_irq(&qp->lock);
	mutex_unlock(&qp->dispatch.mutex);

	free_agent(agent);
}

/* Closes a client's agent, and then any QP that it had to itself. */
void mad_agent_unregister(struct mad_agent *agent)
{
	bool has_own_qp = agent->options & MADCORE_AGENT_OWN_QP;
	struct mad_qp *qp = agent->qp;
	struct mad_port *port = qp->port;

	kref_get(&port->kref);
	mad_agent_close(agent);
	if (has_own_qp)
		mad_own_qp_close(qp);
	mad_port_put(port);
}
