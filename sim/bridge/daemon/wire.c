// SPDX-License-Identifier: GPL-2.0-only
/*
 * ibsim carries only 256 bytes and two LIDs, and answers SMPs itself even for
 * a node that has a client. So a packet for a software HCA stays here, and a
 * courier goes in its place: a MAD that ibsim routes but cannot answer. Where
 * the courier comes out, the original is delivered. Forwarding tables, link
 * states and error rates thus apply to packets of any kind and size.
 *
 * Only a request for a simulated node travels as itself.
 */
#include <string.h>
#include <unistd.h>

#include "directory.h"
#include "transit.h"
#include "wire.h"

#define ATTR_COURIER	0xfffe

/* Copies the payload to @mad if the packet is a MAD for QP0 or QP1. */
static bool read_mad(const struct bridge_packet *packet, struct mad *mad)
{
	if (packet->dest_qpn > 1 || packet->len != sizeof(*mad))
		return false;
	memcpy(mad, packet->data, sizeof(*mad));
	return true;
}

static bool read_directed_smp(const struct bridge_packet *packet, struct mad *mad)
{
	return !packet->dest_qpn && read_mad(packet, mad) && mad->class == CLASS_SUBN_DIRECTED;
}

static bool launch(struct hca *hca, const struct bridge_packet *packet, __u16 dlid,
		   const struct mad *mad, bool by_courier)
{
	const struct ibsim_packet departure = {
		.slid = packet->slid,
		.dlid = dlid,
		.cookie = transit_park(packet, by_courier),
		.mad = *mad,
	};

	return departure.cookie && !ibsim_send(&hca->sim, &departure);
}

static bool send_lid_courier(struct hca *hca, const struct bridge_packet *packet, __u16 dlid)
{
	struct mad courier = mad_directed_get(ATTR_COURIER, 0);

	courier.class = CLASS_VENDOR;
	return launch(hca, packet, dlid, &courier, true);
}

/* ibsim has no multicast. Every HCA gets a copy, and drops it unless a QP has joined. */
static bool send_multicast(struct hca *hca, const struct bridge_packet *packet)
{
	__u16 lids[IBSIM_MAX_CLIENTS];
	unsigned int count = directory_lids(lids);
	bool sent = true;

	for (unsigned int i = 0; i < count; i++)
		sent &= send_lid_courier(hca, packet, lids[i]);
	return sent;
}

static bool send_lid_routed(struct hca *hca, const struct bridge_packet *packet)
{
	struct mad mad;

	if (packet->dlid == LID_PERMISSIVE)
		return false;
	if (packet->dlid >= LID_FIRST_MULTICAST)
		return send_multicast(hca, packet);
	if (directory_has_lid(packet->dlid))
		return send_lid_courier(hca, packet, packet->dlid);

	if (!read_mad(packet, &mad) || !ibsim_may_answer(&mad) ||
	    mad.class != (packet->dest_qpn ? CLASS_PERF : CLASS_SUBN_LID))
		return false;
	return launch(hca, packet, packet->dlid, &mad, false);
}

/* What the next switch would insist on, and what ibsim can do: no LID-routed part. */
static bool is_routable(const struct bridge_packet *packet, const struct mad *smp)
{
	return packet->dlid == LID_PERMISSIVE &&
	       smp->dr_slid == htobe16(LID_PERMISSIVE) && smp->dr_dlid == htobe16(LID_PERMISSIVE) &&
	       smp->hop_count >= 1 && smp->hop_count <= MAX_HOPS &&
	       smp->hop_pointer == (mad_is_returning(smp) ? smp->hop_count : 1);
}

static struct mad get_along_route(const struct mad *smp, __u16 attr_id)
{
	struct mad mad = mad_directed_get(attr_id, 0);

	mad.hop_count = smp->hop_count;
	memcpy(mad.initial_path, smp->initial_path, sizeof(mad.initial_path));
	memcpy(mad.return_path, smp->return_path, sizeof(mad.return_path));
	return mad;
}

/* The last hop rules out most routes. For the rest, ask who is at the end. */
static bool ends_at_software_hca(struct hca *hca, const struct mad *smp)
{
	struct mad probe;
	__be64 guid;

	if (!directory_has_last_hop(smp->initial_path[smp->hop_count]))
		return false;

	probe = get_along_route(smp, ATTR_NODE_INFO);
	if (query_ask(&hca->query, &hca->sim, &probe))
		return false;
	memcpy(&guid, probe.data.node.port_guid, sizeof(guid));
	return directory_has_guid(guid);
}

static bool send_directed(struct hca *hca, const struct bridge_packet *packet, struct mad *smp)
{
	struct mad courier;

	if (!is_routable(packet, smp))
		return false;

	if (!mad_is_returning(smp) && !ends_at_software_hca(hca, smp)) {
		/* ibsim walks the whole route at once, and wants the pointer at rest. */
		smp->hop_pointer = 0;
		return ibsim_may_answer(smp) && launch(hca, packet, LID_PERMISSIVE, smp, false);
	}

	courier = get_along_route(smp, ATTR_COURIER);
	if (mad_is_returning(smp)) {
		courier.method = METHOD_GET_RESP;
		courier.status = htobe16(STATUS_RETURNING);
	}
	return launch(hca, packet, LID_PERMISSIVE, &courier, true);
}

void wire_send(struct hca *hca, const struct bridge_packet *packet)
{
	struct mad smp;
	bool sent;

	hca->counters[COUNT_SENT]++;
	if (loss_strikes(&hca->loss_out, packet)) {
		hca->counters[COUNT_LOST_OUT]++;
		return;
	}

	if (read_directed_smp(packet, &smp))
		sent = send_directed(hca, packet, &smp);
	else
		sent = send_lid_routed(hca, packet);
	if (!sent)
		hca->counters[COUNT_UNDELIVERABLE]++;
}

static void deliver(struct hca *hca, const struct bridge_packet *packet)
{
	if (loss_strikes(&hca->loss_in, packet)) {
		hca->counters[COUNT_LOST_IN]++;
		return;
	}

	/* Counted first, so that whoever sees the packet also sees the count. */
	hca->counters[COUNT_RECEIVED]++;
	if (write(hca->device, packet, packet_size(packet)) < 0)
		hca->counters[COUNT_REFUSED]++;
}

static void deliver_trap(struct hca *hca, const struct ibsim_packet *trap)
{
	struct bridge_packet packet = {
		.slid = trap->slid,
		.dlid = trap->dlid,
		.pkey = PKEY_DEFAULT,
		.len = sizeof(trap->mad),
	};

	memcpy(packet.data, &trap->mad, sizeof(trap->mad));
	deliver(hca, &packet);
}

static void reverse_address(struct bridge_packet *packet)
{
	const struct bridge_grh grh = packet->grh;
	__u32 src_qpn = packet->src_qpn;
	__u16 slid = packet->slid;

	packet->src_qpn = packet->dest_qpn;
	packet->dest_qpn = src_qpn;
	packet->slid = packet->dlid;
	packet->dlid = slid;
	memcpy(packet->grh.sgid, grh.dgid, sizeof(grh.dgid));
	memcpy(packet->grh.dgid, grh.sgid, sizeof(grh.sgid));
}

/* Turn the request in @packet into a simulated node's @answer to it. */
static void become_answer(struct bridge_packet *packet, struct mad answer)
{
	struct mad request;

	memcpy(&request, packet->data, sizeof(request));
	answer.tid = request.tid;
	if (answer.class == CLASS_SUBN_DIRECTED) {
		answer.hop_pointer = 1;
		answer.return_path[0] = request.return_path[0];
	}
	memcpy(packet->data, &answer, sizeof(answer));
	reverse_address(packet);
}

/*
 * Do to a directed-route SMP what the switches on its way would have done. The
 * last step, in either direction, is left to the MAD layer.
 */
static void account_for_hops(struct bridge_packet *packet, const struct mad *courier)
{
	struct mad smp;

	if (!read_directed_smp(packet, &smp))
		return;

	if (mad_is_returning(&smp)) {
		smp.hop_pointer = 1;
	} else {
		smp.hop_pointer = smp.hop_count;
		memcpy(&smp.return_path[1], &courier->return_path[1], smp.hop_count - 1);
	}
	memcpy(packet->data, &smp, sizeof(smp));
}

void wire_receive(struct hca *hca, const struct ibsim_packet *arrival)
{
	struct bridge_packet packet;
	bool by_courier;

	if (!arrival->cookie) {
		deliver_trap(hca, arrival);
		return;
	}
	/* A real fabric does not report a loss, so the sender's timer must run. */
	if (!transit_claim(arrival->cookie, &packet, &by_courier) || arrival->bounced) {
		hca->counters[COUNT_UNDELIVERABLE]++;
		return;
	}

	if (!by_courier && arrival->mad.method == METHOD_GET_RESP)
		become_answer(&packet, arrival->mad);
	else
		account_for_hops(&packet, &arrival->mad);
	deliver(hca, &packet);
}
