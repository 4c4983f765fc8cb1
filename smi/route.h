/* SPDX-License-Identifier: GPL-2.0-only */
/* The hop rules of directed-route SMPs. They look at nothing but their arguments. */
#ifndef MADCORE_SMI_ROUTE_H
#define MADCORE_SMI_ROUTE_H

#include <rdma/ib_mad.h>

struct smi_node {
	bool is_switch;
	bool opa;
	bool has_sma;		/* the driver has process_mad */
	u8 port;		/* of an adapter: the one port that this QP is on */
	u8 num_ports;
};

enum smi_verdict {
	SMI_DISCARD,	/* the SMP is unchanged */
	SMI_HERE,
	SMI_WIRE,
};

/* With SMI_WIRE on a switch, both set @egress if the route names a port. */
enum smi_verdict smi_route_send(const struct smi_node *node, struct ib_mad_hdr *hdr, u8 *egress);
enum smi_verdict smi_route_receive(const struct smi_node *node, struct ib_mad_hdr *hdr,
				   u8 ingress, u8 *egress);

static inline struct smi_node smi_node_of(struct ib_device *device, u32 port)
{
	return (struct smi_node){
		.is_switch = rdma_cap_ib_switch(device),
		.opa = rdma_cap_opa_mad(device, port),
		.has_sma = device->ops.process_mad,
		.port = port,
		.num_ports = device->phys_port_cnt,
	};
}

/* The source LID that a local delivery of this outgoing SMP shows. */
u32 smi_source_lid(const struct smi_node *node, const struct ib_mad_hdr *hdr);

#endif
