// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>

#include "directory.h"
#include "firmware.h"

/* ibsim's error rate strikes even a port's questions about itself. */
#define LOCAL_ATTEMPTS		100

/* The kernel numbers the extended speeds on from the ordinary ones. */
#define EXTENDED_SPEED_SHIFT	4

static int ask_own_port(struct hca *hca, struct mad *mad)
{
	int err = -EHOSTUNREACH;

	for (int i = 0; i < LOCAL_ATTEMPTS && err == -EHOSTUNREACH; i++)
		err = query_ask(&hca->query, &hca->sim, mad);
	return err;
}

static int get_attribute(struct hca *hca, __u16 attr_id, __u32 attr_mod, struct mad *mad)
{
	*mad = mad_directed_get(attr_id, attr_mod);
	return ask_own_port(hca, mad) ?: mad_succeeded(mad) ? 0 : -EPROTO;
}

/* Learn what never changes. -EMEDIUMTYPE: the node is not a channel adapter. */
int firmware_identify(struct hca *hca)
{
	struct bridge_identity *identity = &hca->identity;
	struct mad info, desc, port;
	const struct node_info *node = &info.data.node;
	int err;

	err = get_attribute(hca, ATTR_NODE_INFO, 0, &info) ?:
	      get_attribute(hca, ATTR_NODE_DESC, 0, &desc) ?:
	      get_attribute(hca, ATTR_PORT_INFO, 0, &port);
	if (err)
		return err;
	if (node->node_type != NODE_TYPE_CA)
		return -EMEDIUMTYPE;

	memcpy(identity->node_desc, desc.data.bytes, sizeof(identity->node_desc));
	memcpy(&identity->node_guid, node->node_guid, sizeof(__be64));
	memcpy(&identity->sys_image_guid, node->sys_image_guid, sizeof(__be64));
	identity->vendor_id = node->vendor_id[0] << 16 | node->vendor_id[1] << 8 |
			      node->vendor_id[2];
	identity->device_id = be16toh(node->device_id);

	memcpy(&hca->port.guid, node->port_guid, sizeof(__be64));
	hca->port.cap_flags = be32toh(port.data.port.cap_flags) | CAP_CLIENT_REREGISTER;
	hca->port.cap_flags &= ~CAP_IS_SM;
	return 0;
}

/* The capability mask is the host's, and ibsim forgets IsSM when a link is made. */
static int restore_is_sm(struct hca *hca, const struct port_info *info)
{
	if (!((be32toh(info->cap_flags) ^ hca->port.cap_flags) & CAP_IS_SM))
		return 0;
	return ibsim_set_is_sm(&hca->sim, hca->port.cap_flags & CAP_IS_SM);
}

static __u16 active_speed(const struct port_info *info)
{
	__u8 extended = info->extspeed_supported >> 4;

	return extended ? extended << EXTENDED_SPEED_SHIFT : info->speed_enabled >> 4;
}

static int read_port_info(struct hca *hca, struct bridge_port *port)
{
	struct mad mad;
	const struct port_info *info = &mad.data.port;
	int err;

	err = get_attribute(hca, ATTR_PORT_INFO, 0, &mad);
	if (err)
		return err;

	port->subnet_prefix = info->subnet_prefix ?: htobe64(DEFAULT_SUBNET_PREFIX);
	port->lid = be16toh(info->lid);
	port->sm_lid = be16toh(info->sm_lid);
	port->active_speed = active_speed(info);
	port->active_width = info->active_width;
	port->state = info->speeds_state & 0xf;
	port->phys_state = info->phys_default >> 4;
	port->lmc = info->protect_lmc & 0x7;
	port->sm_sl = info->mtu_smsl & 0xf;
	port->subnet_timeout = info->reregister_timeout & 0x1f;
	return restore_is_sm(hca, info);
}

static int read_pkeys(struct hca *hca, struct bridge_port *port)
{
	for (int block = 0; block < BRIDGE_NR_PKEYS / PKEYS_PER_BLOCK; block++) {
		struct mad mad;
		int err = get_attribute(hca, ATTR_PKEY_TABLE, block, &mad);

		if (err)
			return err;
		for (int i = 0; i < PKEYS_PER_BLOCK; i++)
			port->pkeys[block * PKEYS_PER_BLOCK + i] = be16toh(mad.data.pkeys[i]);
	}
	return 0;
}

/* While the link is down the old value stays: the cable mostly comes back there. */
static void find_last_hop(struct hca *hca)
{
	struct mad mad = mad_directed_get(ATTR_NODE_INFO, 0);

	mad.hop_count = 1;
	mad.initial_path[1] = 1;
	if (!query_ask(&hca->query, &hca->sim, &mad))
		hca->last_hop = mad.data.node.local_port;
}

static int publish_port(struct hca *hca, const struct bridge_port *port)
{
	const struct whereabouts where = {
		.guid = port->guid,
		.lid = port->lid,
		.lmc = port->lmc,
		.last_hop = hca->last_hop,
	};

	directory_set(hca->index, &where);
	hca->port = *port;
	return ioctl(hca->device, BRIDGE_IOC_SET_PORT, port) ? -errno : 0;
}

/* Copy the port's state from ibsim to the kernel, which raises the events. */
int firmware_refresh(struct hca *hca)
{
	struct bridge_port port = hca->port;
	int err;

	err = read_port_info(hca, &port) ?: read_pkeys(hca, &port);
	if (err)
		return err;
	if (port.state != PORT_STATE_DOWN && (port.state != hca->port.state || !hca->last_hop))
		find_last_hop(hca);
	return publish_port(hca, &port);
}

static void take_link_down(struct hca *hca, int err)
{
	struct bridge_port port = hca->port;

	if (port.state == PORT_STATE_DOWN)
		return;
	fprintf(stderr, "%s: link down, as ibsim does not answer: %s\n", hca->identity.name,
		strerror(-err));
	port.state = PORT_STATE_DOWN;
	port.phys_state = PHYS_STATE_POLLING;
	publish_port(hca, &port);
}

/* ibsim does not tell a client what its console does to the link. */
void firmware_poll(struct hca *hca)
{
	struct bridge_port port = hca->port;
	int err;

	err = read_port_info(hca, &port);
	if (!err && memcmp(&port, &hca->port, sizeof(port)))
		err = firmware_refresh(hca);
	if (err)
		take_link_down(hca, err);
}

/* Put the question to ibsim as the port's own, and turn @mad into the reply. */
static int execute(struct hca *hca, struct mad *mad)
{
	struct mad local = mad_directed_get(be16toh(mad->attr_id), be32toh(mad->attr_mod));
	__u16 status;
	int err;

	if (mad->class == CLASS_PERF)
		local.class = CLASS_PERF;
	local.method = mad->method;
	local.data = mad->data;
	err = ask_own_port(hca, &local);
	if (err)
		return err;

	status = be16toh(local.status) & ~STATUS_RETURNING;
	if (mad->class == CLASS_SUBN_DIRECTED)
		status |= STATUS_RETURNING;
	mad->method = METHOD_GET_RESP;
	mad->status = htobe16(status);
	mad->data = local.data;
	return 0;
}

/* The node may have a second port, which is ibsim's alone. */
static bool is_our_port_info(const struct mad *mad)
{
	return mad->class != CLASS_PERF && mad->attr_id == htobe16(ATTR_PORT_INFO) &&
	       (be32toh(mad->attr_mod) & 0xff) <= 1;
}

/* The host must know what a Set did before the SM hears that it is done. */
static int apply_set(struct hca *hca, const struct mad *request)
{
	int err;

	if (!is_our_port_info(request))
		return request->attr_id == htobe16(ATTR_PKEY_TABLE) ? firmware_refresh(hca) : 0;

	err = firmware_refresh(hca);
	if (!err && request->data.port.reregister_timeout & CLIENT_REREGISTER)
		err = ioctl(hca->device, BRIDGE_IOC_REREGISTER) ? -errno : 0;
	return err;
}

static enum bridge_verdict process_mad(struct hca *hca, const __u8 *in, __u8 *out)
{
	struct mad request, reply;
	int err;

	memcpy(&request, in, sizeof(request));
	if (!ibsim_may_answer(&request))
		return BRIDGE_NOT_MINE;

	reply = request;
	err = execute(hca, &reply);
	if (!err && request.method == METHOD_SET && request.class != CLASS_PERF)
		err = apply_set(hca, &request);
	if (err)
		return err == -EOPNOTSUPP ? BRIDGE_NOT_MINE : BRIDGE_FAILED;

	if (is_our_port_info(&reply) && mad_succeeded(&reply))
		reply.data.port.cap_flags = htobe32(hca->port.cap_flags);
	memcpy(out, &reply, sizeof(reply));
	hca->counters[COUNT_ANSWERED]++;
	return BRIDGE_DONE;
}

static enum bridge_verdict set_capabilities(struct hca *hca, __u32 cap_flags)
{
	if (ibsim_set_is_sm(&hca->sim, cap_flags & CAP_IS_SM))
		return BRIDGE_FAILED;
	hca->port.cap_flags = cap_flags;
	return BRIDGE_DONE;
}

void firmware_call(struct hca *hca, const struct bridge_message *call)
{
	struct bridge_answer answer = { .call_id = call->call_id };

	if (call->type == BRIDGE_CALL_CAPS)
		answer.verdict = set_capabilities(hca, call->cap_flags);
	else
		answer.verdict = process_mad(hca, call->packet.data, answer.mad);

	/* ESRCH: the caller was killed, or ran out of patience. */
	if (ioctl(hca->device, BRIDGE_IOC_ANSWER, &answer) && errno != ESRCH)
		warn("%s: answering the kernel", hca->identity.name);
}
