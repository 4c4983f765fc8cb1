// SPDX-License-Identifier: GPL-2.0-only
#include <madcore/mad.h>
#include <rdma/ib_cache.h>

#include "mad/wire.h"
#include "redirect/class_port_info.h"
#include "redirect/server.h"

/* A redirection covers every method, and is filed under this one. */
#define ANY_METHOD		0
#define MAX_REDIRECTIONS	256

/* Other RMPP packets belong to a transfer that is under way here. */
static bool may_be_redirected(const struct ib_mad_hdr *hdr)
{
	const struct ib_rmpp_hdr *rmpp = mad_rmpp_hdr(hdr);

	if (!mad_is_query(hdr))
		return false;
	return !mad_rmpp_active(hdr) ||
	       (rmpp->rmpp_type == IB_MGMT_RMPP_TYPE_DATA && rmpp->seg_num == cpu_to_be32(1));
}

static bool mad_redirect_server_choose(struct mad_redirect_server *server,
				       const struct mad_recv *request, u8 lmc,
				       struct madcore_target *target)
{
	const struct madcore_redirection *redirection;
	u32 requester = request->wc.slid >> lmc;
	struct mad_claim *claim;
	bool found = false;

	rcu_read_lock();
	claim = mad_dispatch_find_as(&server->dispatch, &request->hdr, ANY_METHOD);
	if (claim) {
		redirection = container_of(claim, struct madcore_redirection, claim);
		found = !mad_label_check(&redirection->label, server->qp, request->wc.pkey_index);
		*target = redirection->targets[requester % redirection->num_targets];
	}
	rcu_read_unlock();
	return found;
}

/* Constants would be wrong on a fabric with partitions, SLs or routers. */
static int complete_from_request(struct madcore_target *target, const struct mad_port *port,
				 u32 base_lid, const struct mad_recv *request)
{
	u32 flow = be32_to_cpu(request->grh.version_tclass_flow);
	bool has_grh = request->wc.wc_flags & IB_WC_GRH;

	if (!target->lid && !mad_redirect_target_has_gid(target)) {
		target->lid = base_lid | request->wc.dlid_path_bits;
		if (has_grh)
			memcpy(target->gid, request->grh.dgid.raw, sizeof(target->gid));
	}
	if (!(target->flags & MADCORE_TARGET_SL))
		target->sl = request->wc.sl;
	if (!(target->flags & MADCORE_TARGET_FLOW) && has_grh) {
		target->traffic_class = flow >> MAD_GRH_TCLASS_SHIFT;
		target->flow_label = flow & IB_GRH_FLOWLABEL_MASK;
	}
	target->qkey = target->qkey ?: IB_QP1_QKEY;
	if (target->pkey)
		return 0;
	return ib_get_cached_pkey(port->device, port->num, request->wc.pkey_index, &target->pkey);
}

static bool is_here(const struct madcore_target *target, u32 base_lid, u8 lmc)
{
	if (target->qpn != 1)
		return false;
	if (target->lid)
		return target->lid >> lmc == base_lid >> lmc;
	return !mad_redirect_target_has_gid(target);
}

bool __mad_redirect_server_answers(struct mad_redirect_server *server, struct mad_recv *request)
{
	struct mad_qp *qp = server->qp;
	u32 base_lid = READ_ONCE(qp->port->lid);
	bool opa = request->mad_wc.mad_seg_size == OPA_MGMT_MAD_SIZE;
	struct mad_port *port = qp->port;
	struct madcore_target target;
	u8 lmc = mad_port_lmc(port);

	if (!may_be_redirected(&request->hdr) ||
	    !mad_redirect_server_choose(server, request, lmc, &target) ||
	    is_here(&target, base_lid, lmc) ||
	    complete_from_request(&target, port, base_lid, request))
		return false;

	mad_stat_inc_class(qp, request->hdr.mgmt_class, MAD_STAT_REDIRECT_SENT);
	mad_redirect_target_write(&request->hdr, opa, &target);
	return true;
}

static const char *mad_redirection_validate(const struct mad_port *port,
					    const struct madcore_redirection_attr *attr)
{
	const char *text = mad_redirect_class_validate(attr->mgmt_class, attr->oui);
	unsigned int i;

	if (attr->num_attributes > MADCORE_MAX_ATTRIBUTES ||
	    (attr->num_attributes && !attr->attributes))
		return "the list of attributes is missing or too long";
	if (!attr->num_targets || attr->num_targets > MADCORE_MAX_TARGETS || !attr->targets)
		return "the list of targets is missing or too long";
	for (i = 0; i < attr->num_targets && !text; i++)
		text = mad_redirect_target_validate(&attr->targets[i], port->opa);
	return text;
}

/* The attributes follow the targets, in one allocation. */
static struct madcore_redirection *
mad_redirection_create(const struct madcore_redirection_attr *attr)
{
	size_t attributes_size = attr->num_attributes * sizeof(*attr->attributes);
	struct madcore_redirection *redirection;
	struct mad_claim *claim;

	redirection = kvzalloc(struct_size(redirection, targets, attr->num_targets) +
			       attributes_size, GFP_KERNEL);
	if (!redirection)
		return NULL;
	redirection->num_targets = attr->num_targets;
	memcpy(redirection->targets, attr->targets, attr->num_targets * sizeof(*attr->targets));

	claim = &redirection->claim;
	claim->version = attr->class_version;
	claim->class = attr->mgmt_class;
	claim->oui = attr->oui;
	__set_bit(ANY_METHOD, claim->methods);
	claim->num_attributes = attr->num_attributes;
	if (attributes_size)
		claim->attributes = memcpy(redirection->targets + attr->num_targets,
					   attr->attributes, attributes_size);
	return redirection;
}

static void mad_redirection_destroy(struct madcore_redirection *redirection)
{
	mad_label_release(&redirection->label);
	mad_owner_release(&redirection->owner);
	kvfree(redirection);
}

static int mad_redirection_publish(struct madcore_redirection *redirection)
{
	struct mad_redirect_server *server = redirection->server;
	struct madcore_redirection *other;
	char owner[MAD_OWNER_TEXT_SIZE];
	struct mad_conflict conflict;
	unsigned int count = 0;
	int ret;

	lockdep_assert_held(&server->dispatch.mutex);

	list_for_each_entry(other, &server->redirections, link)
		if (++count == MAX_REDIRECTIONS)
			return -ENOSPC;
	ret = mad_dispatch_reserve(&server->dispatch, &redirection->claim, &conflict);
	if (ret == -EINVAL) {
		other = container_of(conflict.owner, struct madcore_redirection, claim);
		mad_qp_warn(server->qp, "class 0x%02x is redirected already, by %s\n",
			    redirection->claim.class, mad_owner_text(&other->owner, owner));
	}
	if (ret)
		return ret;
	mad_dispatch_publish(&server->dispatch, &redirection->claim);
	list_add_tail(&redirection->link, &server->redirections);
	return 0;
}

/* @caller is code of the module that asks. */
struct madcore_redirection *mad_redirect_server_add(struct mad_redirect_server *server,
						    const struct madcore_redirection_attr *attr,
						    const void *caller)
{
	const char *problem = mad_redirection_validate(server->qp->port, attr);
	struct madcore_redirection *redirection;
	int ret;

	if (problem) {
		mad_qp_warn(server->qp, "redirection refused: %s\n", problem);
		return ERR_PTR(-EINVAL);
	}
	redirection = mad_redirection_create(attr);
	if (!redirection)
		return ERR_PTR(-ENOMEM);
	redirection->server = server;
	if (attr->for_process)
		mad_owner_set_process(&redirection->owner);
	else
		mad_owner_set_module(&redirection->owner, caller);

	mutex_lock(&server->dispatch.mutex);
	ret = mad_label_init(&redirection->label) ?: mad_redirection_publish(redirection);
	mutex_unlock(&server->dispatch.mutex);
	if (ret) {
		mad_redirection_destroy(redirection);
		return ERR_PTR(ret);
	}
	kref_get(&server->qp->port->kref);
	return redirection;
}

void mad_redirect_server_remove(struct madcore_redirection *redirection)
{
	struct mad_redirect_server *server = redirection->server;

	mutex_lock(&server->dispatch.mutex);
	list_del(&redirection->link);
	mad_dispatch_remove(&server->dispatch, &redirection->claim);
	mutex_unlock(&server->dispatch.mutex);

	synchronize_rcu();
	mad_redirection_destroy(redirection);
	mad_port_put(server->qp->port);
}

void mad_redirect_server_init(struct mad_redirect_server *server, struct mad_qp *qp)
{
	server->qp = qp;
	INIT_LIST_HEAD(&server->redirections);
	mad_dispatch_init(&server->dispatch);
}
