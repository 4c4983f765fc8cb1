/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the software HCA and the ConnectX have in common. Each embeds the structure.
 *
 * One spinlock per device, taken with interrupts off, guards everything that changes:
 * ports, queues, counters. Neither the peer nor a client is called under it.
 */
#ifndef MADSIM_ADAPTER_H
#define MADSIM_ADAPTER_H

#include <madcore/compat.h>

#include "guard.h"
#include "madsim.h"

#define MADSIM_PERMISSIVE_LID	0xffff

struct madsim_port {
	struct ib_port_attr attr;
	u16 pkeys[MADSIM_MAX_PKEYS];
	union ib_gid gids[MADSIM_MAX_GIDS];
};

/* madsim.h describes these. */
struct madsim_model_ops {
	/* These sleep. alloc() calls madsim_init(). */
	struct madsim_dev *(*alloc)(const struct madsim_config *config,
				    const struct madsim_peer_ops *ops, void *peer);
	int (*plug)(struct madsim_dev *dev);
	void (*unplug)(struct madsim_dev *dev);
	void (*free)(struct madsim_dev *dev);

	/* These are called under the lock. receive() counts @left down for each packet taken. */
	int (*receive)(struct madsim_dev *dev, const struct madsim_packet *packet, u32 *left);
	int (*port_event)(struct madsim_dev *dev, u32 port, enum ib_event_type event);
	int (*set_send_mode)(struct madsim_dev *dev, u32 port, u32 qpn, enum madsim_send_mode mode);
	int (*fail_receive)(struct madsim_dev *dev, u32 port, u32 qpn, enum ib_wc_status status);
	int (*break_qp)(struct madsim_dev *dev, u32 port, u32 qpn);
	/* ->stalled or ->vanished has changed. */
	void (*health_changed)(struct madsim_dev *dev);
	/* These two are optional. count() adds what is not kept up to date in ->counts. */
	int (*crash)(struct madsim_dev *dev);
	void (*count)(struct madsim_dev *dev, struct madsim_counts *counts);
};

struct madsim_dev {
	const struct madsim_model_ops *model;
	struct madsim_config config;
	char name[IB_DEVICE_NAME_MAX];
	char node_desc[IB_DEVICE_NODE_DESC_MAX];
	const struct madsim_peer_ops *ops;
	void *peer;
	struct mutex cap_mutex;		/* orders changes of capability masks */

	spinlock_t lock;		/* guards all below, and every QP and CQ */
	struct ib_device *ibdev;
	bool stalled;
	bool vanished;
	struct madsim_port ports[MADSIM_MAX_PORTS + 1];
	struct madsim_counts counts;
};

extern const struct madsim_model_ops madsim_hca_ops, madsim_connectx_ops;

/* adapter.c */
void madsim_init(struct madsim_dev *dev, const struct madsim_model_ops *model,
		 const struct madsim_config *config, const struct madsim_peer_ops *ops, void *peer);
__cold int madsim_violation(struct madsim_dev *dev, int error, const char *what);

/* port.c */
void madsim_init_ports(struct madsim_dev *dev);
struct madsim_port *madsim_port(struct madsim_dev *dev, u32 port);
int madsim_change_caps(struct madsim_dev *dev, u32 port, u32 set, u32 clear);

/* connectx/card.c */
#ifdef MADSIM_HAS_CONNECTX
int madsim_connectx_init(void);
void madsim_connectx_exit(void);
#else
static inline int madsim_connectx_init(void) { return 0; }
static inline void madsim_connectx_exit(void) {}
#endif

static inline bool madsim_pkeys_match(u16 ours, u16 theirs)
{
	const u16 full_member = 0x8000;
	u16 partition = ours & ~full_member;

	return partition && partition == (theirs & ~full_member) && ((ours | theirs) & full_member);
}

#endif
