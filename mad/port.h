/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MADCORE_MAD_PORT_H
#define MADCORE_MAD_PORT_H

#include <linux/kref.h>
#include <rdma/ib_mad.h>

#include "mad/settings.h"

struct mad_qp;
struct mad_recv;

/* The way up for a batch of packets. Called by the QP's poller; takes them over. */
typedef void (*mad_receive_fn)(struct mad_qp *qp, struct mad_recv **batch, unsigned int count);

/*
 * Each agent holds a reference, so one that is still registered when its device
 * goes finds a closed QP, not freed memory.
 */
struct mad_port {
	/* Fixed at creation. */
	struct ib_device *device;
	struct ib_pd *pd;		/* shared: mlx4 uses one AH on both QPs */
	const u8 *lmc;			/* in the device's cache of port attributes */
	u32 num;			/* 0 on a switch */
	unsigned int mad_size;		/* the largest */
	bool opa;
	struct list_head qps;		/* QP0, QP1 or both */

	struct mad_settings settings;
	u32 lid;			/* as of the last event; 0 on RoCE or without QP1 */

	struct mutex issm_mutex;	/* guards the next two */
	unsigned int issm_holders;
	bool stopped;

	struct mutex own_qps_mutex;	/* guards the next two */
	struct list_head own_qps;	/* the UD QPs of single agents, until they stop */
	bool takes_own_qps;

	struct ib_event_handler events;
	struct list_head link;		/* in mad_ports */
	struct kref kref;
	struct rcu_head rcu;
};

/* The ports that take agents. */
extern struct list_head mad_ports;
extern struct mutex mad_ports_mutex;

struct mad_port *mad_port_create(struct ib_device *device, u32 num, mad_receive_fn receive);
void mad_port_publish(struct mad_port *port);
struct mad_port *mad_port_get(struct ib_device *device, u32 num);
struct mad_qp *mad_port_qp(struct mad_port *port, unsigned int qpn);
void mad_port_put(struct mad_port *port);
void mad_port_stop(struct mad_port *port);
void mad_port_destroy(struct mad_port *port);

static inline u8 mad_port_lmc(const struct mad_port *port)
{
	return READ_ONCE(*port->lmc);
}

/* The size of a MAD of this base version. */
static inline unsigned int mad_port_mad_size(const struct mad_port *port, u8 base_version)
{
	return port->opa && base_version == OPA_MGMT_BASE_VERSION ? OPA_MGMT_MAD_SIZE :
								    IB_MGMT_MAD_SIZE;
}

#endif
