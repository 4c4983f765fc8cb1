// SPDX-License-Identifier: GPL-2.0-only
/*
 * A route of N hops is walked with a hop pointer P. On the way out, P is 0 at
 * the requester and N + 1 at the responder; on the way back it counts down
 * again. Either end may be reached by LID, which a DR LID that is not permissive
 * announces.
 */
#include <rdma/opa_smi.h>

#include "smi/route.h"

/* The route fields, wherever the layout has them. */
struct route {
	struct ib_smp *smp;
	unsigned int p, n;
	u8 *initial_path;
	u8 *return_path;
	bool returning;
	bool starts_here;	/* DrSLID is permissive */
	bool ends_here;		/* DrDLID is permissive */
};

static struct route read_route(struct ib_mad_hdr *hdr, bool opa_layout)
{
	struct opa_smp *opa = (struct opa_smp *)hdr;
	struct ib_smp *smp = (struct ib_smp *)hdr;
	struct route route = {
		.smp = smp,
		.p = smp->hop_ptr,
		.n = smp->hop_cnt,
		.returning = ib_get_smp_direction(smp),
	};

	if (opa_layout) {
		route.initial_path = opa->route.dr.initial_path;
		route.return_path = opa->route.dr.return_path;
		route.starts_here = opa->route.dr.dr_slid == OPA_LID_PERMISSIVE;
		route.ends_here = opa->route.dr.dr_dlid == OPA_LID_PERMISSIVE;
	} else {
		route.initial_path = smp->initial_path;
		route.return_path = smp->return_path;
		route.starts_here = smp->dr_slid == IB_LID_PERMISSIVE;
		route.ends_here = smp->dr_dlid == IB_LID_PERMISSIVE;
	}
	return route;
}

static bool sent_with_opa_layout(const struct smi_node *node, const struct ib_mad_hdr *hdr)
{
	return node->opa && hdr->class_version == OPA_SM_CLASS_VERSION;
}

u32 smi_source_lid(const struct smi_node *node, const struct ib_mad_hdr *hdr)
{
	if (sent_with_opa_layout(node, hdr))
		return be32_to_cpu(((const struct opa_smp *)hdr)->route.dr.dr_slid);
	return be16_to_cpu(((const struct ib_smp *)hdr)->dr_slid);
}

static bool move_to(struct route *route, unsigned int p)
{
	route->p = p;
	route->smp->hop_ptr = p;
	return true;
}

/* An adapter can leave only by the port of its QP; a switch by any that it has. */
static bool leave_by(const struct smi_node *node, u8 port, u8 *egress)
{
	if (!node->is_switch)
		return port == node->port;
	if (port > node->num_ports)
		return false;
	*egress = port;
	return true;
}

static bool step_out(const struct smi_node *node, struct route *route, u8 *egress)
{
	unsigned int p = route->p, n = route->n;

	if (p < n)
		return (!p || node->is_switch) &&
		       leave_by(node, route->initial_path[p + 1], egress) && move_to(route, p + 1);
	if (p == n)
		return (node->is_switch || route->ends_here) && move_to(route, p + 1);
	return p == n + 1;
}

static bool step_back(const struct smi_node *node, struct route *route, u8 *egress)
{
	unsigned int p = route->p, n = route->n;

	if (p > n + 1)
		return false;
	if (p > 1)
		return (p == n + 1 || node->is_switch) &&
		       leave_by(node, route->return_path[p - 1], egress) && move_to(route, p - 1);
	if (p == 1)
		return (node->is_switch || route->starts_here) && move_to(route, 0);
	return true;
}

static bool step(const struct smi_node *node, struct route *route, u8 *egress)
{
	if (route->n >= IB_SMP_MAX_PATH_HOPS)
		return false;
	return route->returning ? step_back(node, route, egress) : step_out(node, route, egress);
}

enum smi_verdict smi_route_send(const struct smi_node *node, struct ib_mad_hdr *hdr, u8 *egress)
{
	bool opa_layout = sent_with_opa_layout(node, hdr);
	struct route route = read_route(hdr, opa_layout);
	bool directed = route.returning ? route.ends_here : route.starts_here;

	/* A completion has room for only 16 bits of an OPA LID. */
	if (opa_layout && !route.starts_here && smi_source_lid(node, hdr) > U16_MAX)
		return SMI_DISCARD;
	/* An SMP that sets out by LID has not reached its directed part yet. */
	if (directed && !step(node, &route, egress))
		return SMI_DISCARD;

	if (node->has_sma && route.p == (route.returning ? 0 : route.n + 1))
		return SMI_HERE;
	return SMI_WIRE;
}

static enum smi_verdict receive_outbound(const struct smi_node *node, struct route *route,
					 u8 ingress, u8 *egress)
{
	unsigned int p = route->p, n = route->n;
	enum smi_verdict verdict = SMI_HERE;

	if (p > n + 1 || (!p && n))
		return SMI_DISCARD;

	if (p < n) {
		if (!step_out(node, route, egress))
			return SMI_DISCARD;
		verdict = SMI_WIRE;
	} else if (p == n && !route->ends_here) {
		if (!node->is_switch)
			return SMI_DISCARD;
	} else {
		if (!node->has_sma)
			return SMI_DISCARD;
		move_to(route, n + 1);
	}

	if (p && p <= n)
		route->return_path[p] = ingress;
	return verdict;
}

static enum smi_verdict receive_returning(const struct smi_node *node, struct route *route,
					  u8 *egress)
{
	if (route->p > 1)
		return route->p <= route->n && step_back(node, route, egress) ? SMI_WIRE :
										SMI_DISCARD;
	if (route->p == 1 && !route->starts_here)
		return SMI_DISCARD;
	move_to(route, 0);
	return SMI_HERE;
}

enum smi_verdict smi_route_receive(const struct smi_node *node, struct ib_mad_hdr *hdr,
				   u8 ingress, u8 *egress)
{
	struct route route = read_route(hdr, sent_with_opa_layout(node, hdr) &&
					     hdr->base_version == OPA_MGMT_BASE_VERSION);

	if (route.n >= IB_SMP_MAX_PATH_HOPS)
		return SMI_DISCARD;
	return route.returning ? receive_returning(node, &route, egress) :
				 receive_outbound(node, &route, ingress, egress);
}
