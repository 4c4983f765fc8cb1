/* SPDX-License-Identifier: GPL-2.0-only */
/* An open umadN, and the files that work on one. */
#ifndef UMAD_FILE_H
#define UMAD_FILE_H

#include <linux/fs.h>
#include <linux/kref.h>
#include <linux/rwsem.h>
#include <madcore/mad.h>
#include <madcore/memcg.h>

#include "ah_cache.h"
#include "queue.h"

struct umad_port;

/**
 * struct umad_agent - one agent ID of a file, and the context of its handlers
 * @file: Fixed.
 * @in_use: Held for reading by each write, and for writing to change the rest.
 * @mad: NULL while the ID is free. Changes only with the file's setup_lock too.
 * @full_tid: The MAD layer makes the TIDs of its requests.
 * @memcg: Of the process that registered it; pays for what it receives.
 * @ah_cache: Has its own lock.
 */
struct umad_agent {
	struct umad_file *file;
	struct rw_semaphore in_use;
	struct ib_mad_agent *mad;
	bool full_tid;
	struct mem_cgroup *memcg;
	struct umad_ah_cache ah_cache;
};

/**
 * struct umad_file - an open umadN
 * @kref: Held by the descriptor, and by a removal while it shuts the file.
 * @port: Valid as long as the descriptor is open or the file has agents.
 * @link: In the port's list, under its lock, or empty.
 * @queue: What there is to read.
 * @setup_lock: Serialises registration and its reverse, and guards what follows.
 * @shut: There are no agents, and never will be again.
 * @hdr_size_is_final: An agent has been registered.
 * @hdr_size: Of the header before each MAD. Read once per message, with no lock.
 * @agents: By ID.
 */
struct umad_file {
	struct kref kref;
	struct umad_port *port;
	struct list_head link;
	struct umad_queue queue;

	struct mutex setup_lock;	/* guards the fields below */
	bool shut;
	bool hdr_size_is_final;
	unsigned int hdr_size;
	struct umad_agent agents[MADCORE_UMAD_MAX_AGENTS];
};

/* file.c */
extern const struct file_operations umad_file_fops;
void umad_files_remove(struct umad_port *port);

/* ioctl.c and extensions.c */
long umad_ioctl(struct file *filp, unsigned int cmd, unsigned long arg);
long umad_extension_ioctl(struct file *filp, unsigned int cmd, void __user *arg);

/* agent.c */

/**
 * struct umad_registration - what any of the three registration ioctls asks for
 * @attr: Only the options, flags, RMPP version and attributes are filled in.
 * @req: Unused if its class is 0.
 * @qpn: Not checked yet.
 * @oui: In place of the one in @req; not checked yet.
 * @selects_pkey_hdr: If it is the file's first, the header gets the P_Key index.
 * @id: Where the caller wants the agent's ID.
 */
struct umad_registration {
	struct madcore_agent_attr attr;
	struct ib_mad_reg_req req;
	u32 qpn;
	u32 oui;
	bool selects_pkey_hdr;
	u32 __user *id;
};

void umad_agents_init(struct umad_file *file);
void umad_agents_shut(struct umad_file *file);
int umad_agent_register(struct umad_file *file, struct umad_registration *reg);
int umad_agent_unregister(struct umad_file *file, u32 id);

/* events.c */
int umad_events_open(struct umad_file *umad, const struct madcore_umad_subscription *wanted);

/* redirect.c */
int umad_redirection_open(struct umad_file *umad, const struct madcore_umad_redirection *wanted);

/* write.c */
ssize_t umad_write(struct umad_file *file, const char __user *buf, size_t size);
void umad_send_handler(struct ib_mad_agent *mad, struct ib_mad_send_wc *wc);

/* receive.c */
void umad_recv_handler(struct ib_mad_agent *mad, struct ib_mad_send_buf *send_buf,
		       struct ib_mad_recv_wc *recv);

/* read.c */
ssize_t umad_read(struct umad_file *file, char __user *buf, size_t size, bool wait,
		  s32 __user *result);

#endif
