// SPDX-License-Identifier: GPL-2.0-only
/*
 * A directed route is walked with its hop pointer. On the way out, that is 0 at the
 * requester and hop_cnt + 1 at the responder; on the way back it counts down again. Either
 * end may be reached by LID, which a DrSLID or DrDLID that is not permissive announces.
 *
 * The numbers such as C99 are those of tests/contract/rules. They stand in for the clauses
 * of the InfiniBand specification, which this code was not written from.
 */
#include "mad/wire.h"
#include "smi/route.h"

/* The route fields, wherever the layout has them. */
struct smi_route {
	struct ib_smp *smp;
	unsigned int hop_ptr, hop_cnt;
	u8 *initial_path;
	u8 *return_path;
	bool returning;
	bool dr_slid_permissive;
	bool dr_dlid_permissive;
};

static struct smi_route smi_read_route(struct ib_mad_hdr *hdr, bool opa_layout)
{
	struct opa_smp *opa = (struct opa_smp *)hdr;
	struct ib_smp *smp = (struct ib_smp *)hdr;
	struct smi_route route = {
		.smp = smp,
		.hop_ptr = smp->hop_ptr,
		.hop_cnt = smp->hop_cnt,
		.returning = ib_get_smp_direction(smp),
	};

	if (opa_layout) {
		route.initial_path = opa->route.dr.initial_path;
		route.return_path = opa->route.dr.return_path;
		route.dr_slid_permissive = opa->route.dr.dr_slid == OPA_LID_PERMISSIVE;
		route.dr_dlid_permissive = opa->route.dr.dr_dlid == OPA_LID_PERMISSIVE;
	} else {
		route.initial_path = smp->initial_path;
		route.return_path = smp->return_path;
		route.dr_slid_permissive = smp->dr_slid == IB_LID_PERMISSIVE;
		route.dr_dlid_permissive = smp->dr_dlid == IB_LID_PERMISSIVE;
	}
	return route;
}

u32 smi_source_lid(const struct smi_node *node, const struct ib_mad_hdr *hdr)
{
	if (mad_is_opa_smp(node->opa, hdr))
		return be32_to_cpu(((const struct opa_smp *)hdr)->route.dr.dr_slid);
	return be16_to_cpu(((const struct ib_smp *)hdr)->dr_slid);
}

/* Returns true, so that it can end a chain of conditions. */
static bool smi_set_hop_ptr(struct smi_route *route, unsigned int hop_ptr)
{
	route->hop_ptr = hop_ptr;
	route->smp->hop_ptr = hop_ptr;
	return true;
}

/* An adapter can leave only by the port of its QP; a switch by any that it has (C102, C103). */
static bool smi_leave_by(const struct smi_node *node, u8 port, u8 *egress)
{
	if (!node->is_switch)
		return port == node->port;
	if (port > node->num_ports)
		return false;
	*egress = port;
	return true;
}

/* C99: the outbound step. */
static bool smi_step_out(const struct smi_node *node, struct smi_route *route, u8 *egress)
{
	unsigned int hop_ptr = route->hop_ptr, hop_cnt = route->hop_cnt;

	/* The first hop, or one in mid-route, which only a switch can take. */
	if (hop_ptr < hop_cnt)
		return (!hop_ptr || node->is_switch) &&
		       smi_leave_by(node, route->initial_path[hop_ptr + 1], egress) &&
		       smi_set_hop_ptr(route, hop_ptr + 1);
	/* The end of the directed part. Only a switch can go on by LID. */
	if (hop_ptr == hop_cnt)
		return (node->is_switch || route->dr_dlid_permissive) &&
		       smi_set_hop_ptr(route, hop_ptr + 1);
	return hop_ptr == hop_cnt + 1;
}

/* C100: the returning step, which mirrors the outbound one. */
static bool smi_step_back(const struct smi_node *node, struct smi_route *route, u8 *egress)
{
	unsigned int hop_ptr = route->hop_ptr, hop_cnt = route->hop_cnt;

	if (hop_ptr > hop_cnt + 1)
		return false;
	if (hop_ptr > 1)
		return (hop_ptr == hop_cnt + 1 || node->is_switch) &&
		       smi_leave_by(node, route->return_path[hop_ptr - 1], egress) &&
		       smi_set_hop_ptr(route, hop_ptr - 1);
	if (hop_ptr == 1)
		return (node->is_switch || route->dr_slid_permissive) && smi_set_hop_ptr(route, 0);
	return true;
}

static bool smi_step(const struct smi_node *node, struct smi_route *route, u8 *egress)
{
	/* C98 */
	if (route->hop_cnt >= IB_SMP_MAX_PATH_HOPS)
		return false;
	return route->returning ? smi_step_back(node, route, egress) :
				  smi_step_out(node, route, egress);
}

enum smi_verdict smi_route_send(const struct smi_node *node, struct ib_mad_hdr *hdr, u8 *egress)
{
	/* C134: on post, the class version alone selects the layout. */
	bool opa_layout = mad_is_opa_smp(node->opa, hdr);
	struct smi_route route = smi_read_route(hdr, opa_layout);
	bool directed = route.returning ? route.dr_dlid_permissive : route.dr_slid_permissive;

	/* C134: a completion has room for only 16 bits of an OPA LID. */
	if (opa_layout && !route.dr_slid_permissive && smi_source_lid(node, hdr) > U16_MAX)
		return SMI_DISCARD;
	/* C98: an SMP that sets out by LID has not reached its directed part yet. */
	if (directed && !smi_step(node, &route, egress))
		return SMI_DISCARD;

	/* C106: a route that ends here stays off the wire, if the driver can process it. */
	if (node->has_sma && route.hop_ptr == (route.returning ? 0 : route.hop_cnt + 1))
		return SMI_HERE;
	return SMI_WIRE;
}

static enum smi_verdict smi_receive_outbound(const struct smi_node *node, struct smi_route *route,
					     u8 ingress, u8 *egress)
{
	unsigned int hop_ptr = route->hop_ptr, hop_cnt = route->hop_cnt;
	enum smi_verdict verdict = SMI_HERE;

	/* C102: past the end of the route, or not yet on its way. */
	if (hop_ptr > hop_cnt + 1 || (!hop_ptr && hop_cnt))
		return SMI_DISCARD;

	if (hop_ptr < hop_cnt) {
		/* C102: in mid-route, a switch forwards it and an adapter drops it. */
		if (!smi_step_out(node, route, egress))
			return SMI_DISCARD;
		verdict = SMI_WIRE;
	} else if (hop_ptr == hop_cnt && !route->dr_dlid_permissive) {
		/* C101: only a switch handles an SMP that is to go on by LID. */
		if (!node->is_switch)
			return SMI_DISCARD;
	} else {
		/* C101: the route ends here, which needs process_mad. */
		if (!node->has_sma)
			return SMI_DISCARD;
		smi_set_hop_ptr(route, hop_cnt + 1);
	}

	/* C101, C102: each hop notes the way back. */
	if (hop_ptr && hop_ptr <= hop_cnt)
		route->return_path[hop_ptr] = ingress;
	return verdict;
}

static enum smi_verdict smi_receive_returning(const struct smi_node *node, struct smi_route *route,
					      u8 *egress)
{
	/* C104: a pointer past the last hop cannot have come from a neighbour. */
	if (route->hop_ptr > route->hop_cnt && route->hop_ptr > 1)
		return SMI_DISCARD;
	/* C103: in mid-route, a switch forwards it and an adapter drops it. */
	if (route->hop_ptr > 1)
		return smi_step_back(node, route, egress) ? SMI_WIRE : SMI_DISCARD;
	/* C103: it is at its origin, unless it would have to go on by LID. */
	if (route->hop_ptr == 1 && !route->dr_slid_permissive)
		return SMI_DISCARD;
	smi_set_hop_ptr(route, 0);
	return SMI_HERE;
}

enum smi_verdict smi_route_receive(const struct smi_node *node, struct ib_mad_hdr *hdr,
				   u8 ingress, u8 *egress)
{
	/* C134: on receive, the base version has to agree. */
	struct smi_route route = smi_read_route(hdr, mad_is_opa_smp(node->opa, hdr) &&
						     hdr->base_version == OPA_MGMT_BASE_VERSION);

	/* C101 */
	if (route.hop_cnt >= IB_SMP_MAX_PATH_HOPS)
		return SMI_DISCARD;
	return route.returning ? smi_receive_returning(node, &route, egress) :
				 smi_receive_outbound(node, &route, ingress, egress);
}
