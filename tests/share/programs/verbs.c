// SPDX-License-Identifier: GPL-2.0-only
/*
 * A stand-in for libibverbs, preloaded into ibacm, which will not start without
 * a verbs device; the software HCA has none in user space. It describes port 1
 * of the device that SHARE_DEVICE names, and its QP carries nothing. ibacm's SA
 * queries go through the real libibumad and the kernel.
 */
#include <errno.h>
#include <infiniband/umad.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#undef ibv_query_port
#undef ibv_reg_mr
#undef ibv_get_device_list

static struct ibv_device device = { .node_type = IBV_NODE_CA };
static umad_port_t port;

struct ibv_device **ibv_get_device_list(int *count)
{
	static struct ibv_device *list[] = { &device, NULL };

	snprintf(device.name, sizeof(device.name), "%s", getenv("SHARE_DEVICE") ?: "");
	if (umad_get_port(device.name, 1, &port))
		return NULL;
	*count = 1;
	return list;
}

void ibv_free_device_list(struct ibv_device **list)
{
}

__be64 ibv_get_device_guid(struct ibv_device *unused)
{
	return port.port_guid;
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
	return 0;
}

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad)
{
	errno = EOPNOTSUPP;
	return errno;
}

static int notify_cq(struct ibv_cq *cq, int solicited_only)
{
	return 0;
}

struct ibv_context *ibv_open_device(struct ibv_device *unused)
{
	static struct ibv_context context = {
		.device = &device,
		.ops.post_recv = post_recv,
		.ops.post_send = post_send,
		.ops.req_notify_cq = notify_cq,
	};

	if (!context.async_fd)
		context.async_fd = eventfd(0, 0);
	return &context;
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *attr)
{
	*attr = (struct ibv_device_attr){ .phys_port_cnt = 1 };
	return 0;
}

int ibv_query_port(struct ibv_context *context, __u8 number, struct _compat_ibv_port_attr *result)
{
	const struct ibv_port_attr attr = {
		.state = port.state,
		.active_mtu = IBV_MTU_2048,
		.gid_tbl_len = 1,
		.pkey_tbl_len = 1,
		.lid = port.base_lid,
		.sm_lid = port.sm_lid,
		.sm_sl = port.sm_sl,
		.active_width = 2,
		.active_speed = 1,
		.link_layer = IBV_LINK_LAYER_INFINIBAND,
	};

	memcpy(result, &attr, offsetof(struct ibv_port_attr, port_cap_flags2));
	return 0;
}

int ibv_query_gid(struct ibv_context *context, __u8 number, int index, union ibv_gid *gid)
{
	gid->global.subnet_prefix = port.gid_prefix;
	gid->global.interface_id = port.port_guid;
	return index ? -1 : 0;
}

int ibv_query_pkey(struct ibv_context *context, __u8 number, int index, __be16 *pkey)
{
	*pkey = htobe16(port.pkeys[0]);
	return index ? -1 : 0;
}

int ibv_get_pkey_index(struct ibv_context *context, __u8 number, __be16 pkey)
{
	return be16toh(pkey) == port.pkeys[0] ? 0 : -1;
}

/* Each of these structures starts with its context. */
static void *new_object(struct ibv_context *context, size_t size)
{
	struct ibv_context **object = calloc(1, size);

	if (object)
		*object = context;
	return object;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
	return new_object(context, sizeof(struct ibv_pd));
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context)
{
	return new_object(context, sizeof(struct ibv_comp_channel));
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int entries, void *cq_context,
			     struct ibv_comp_channel *channel, int vector)
{
	return new_object(context, sizeof(struct ibv_cq));
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	return new_object(pd->context, sizeof(struct ibv_qp));
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *address, size_t length, int access)
{
	return new_object(pd->context, sizeof(struct ibv_mr));
}

struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
	return new_object(pd->context, sizeof(struct ibv_ah));
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask)
{
	return 0;
}

int ibv_attach_mcast(struct ibv_qp *qp, const union ibv_gid *gid, __u16 lid)
{
	return 0;
}

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **cq_context)
{
	for (;;)
		pause();
}
