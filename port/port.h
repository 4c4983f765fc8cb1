/* SPDX-License-Identifier: GPL-2.0-only */
/* A port that has a MAD service, and the list of all such ports. */
#ifndef MADCORE_PORT_PORT_H
#define MADCORE_PORT_PORT_H

#include <linux/kref.h>
#include <rdma/ib_mad.h>

#include "port/params.h"

struct mad_qp;

/*
 * Whatever may outlive the device holds a reference, and then finds closed QPs in place
 * of freed memory.
 */
struct mad_port {
	/* Fixed before it is published. */
	struct ib_device *device;
	struct ib_pd *pd;		/* for all QPs: mlx4 uses one AH on both QP0 and QP1 */
	u32 num;			/* 0 on a switch */
	unsigned int mad_size;		/* of the largest MAD */
	bool opa;
	struct mad_qp *qps[2];		/* QP0 and QP1, or NULL; freed with the port */

	struct mad_params params;

	/* As of the last port event; written under @query_mutex. */
	u8 lmc;
	bool active;
	unsigned long activated;	/* jiffies */
	u32 link_downs;			/* how often it has ceased to be active */

	struct mutex query_mutex;	/* queries overlap, and the older answer must not win */
	u32 lid;			/* as of the last mad_port_query(), or 0 */

	struct mutex issm_mutex;	/* guards @issm_holders, and changes of @stopped */
	unsigned int issm_holders;
	bool stopped;

	struct mutex qp_mutex;		/* guards @open_qps; QPs start and stop under it */
	struct list_head open_qps;	/* QP0, QP1 and any UD QPs, until they stop */

	struct ib_event_handler event_handler;
	bool device_failed;		/* IB_EVENT_DEVICE_FATAL has come */
	refcount_t users;		/* for whom the QPs run */
	struct list_head link;		/* in mad_ports */
	struct kref kref;
	struct rcu_head rcu;

	u8 priv[] __aligned(8);		/* for the port's creator, as in netdev_priv() */
};

extern struct list_head mad_ports;
extern struct mutex mad_ports_mutex;

struct mad_port *mad_port_create(struct ib_device *device, u32 num, size_t priv_size);
void mad_port_publish(struct mad_port *port);
struct mad_port *mad_port_get(struct ib_device *device, u32 num);
void mad_port_put(struct mad_port *port);
void mad_port_stop(struct mad_port *port);
void mad_port_destroy(struct mad_port *port);

enum ib_port_state mad_port_state(const struct mad_port *port);
void mad_port_update(struct mad_port *port, bool went_down);
int mad_port_query(struct mad_port *port, struct ib_port_attr *attr);
int mad_port_hold_issm(struct mad_port *port);
void mad_port_release_issm(struct mad_port *port);

static inline u8 mad_port_lmc(const struct mad_port *port)
{
	return READ_ONCE(port->lmc);
}

/* The size of a MAD of this base version. */
static inline unsigned int mad_port_mad_size(const struct mad_port *port, u8 base_version)
{
	return port->opa && base_version == OPA_MGMT_BASE_VERSION ? OPA_MGMT_MAD_SIZE :
								    IB_MGMT_MAD_SIZE;
}

#endif
