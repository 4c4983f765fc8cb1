/* SPDX-License-Identifier: GPL-2.0-only */
/* Who is behind a client: the name that an administrator sees, and the security label. */
#ifndef MADCORE_MAD_OWNER_H
#define MADCORE_MAD_OWNER_H

#include <linux/module.h>
#include <linux/pid.h>
#include <linux/security.h>
#include <linux/uidgid.h>

#define MAD_OWNER_TEXT_SIZE	96
#define MAD_CGROUP_PATH_SIZE	256

struct mad_agent;
struct mad_qp;

struct mad_owner {
	struct pid *pid;		/* of the process; NULL for kernel code */
	kuid_t uid;			/* INVALID_UID for kernel code */
	char name[MODULE_NAME_LEN];	/* the process's raw comm, or the module */
};

/* Who uses a process's registration. Unlike its owner, that can change. */
struct mad_sender {
	kuid_t uid;
	u64 cgroup_id;
	char cgroup[MAD_CGROUP_PATH_SIZE];	/* "" for the root; cut short if it is longer */
};

/* Of a client that sees or takes MADs without an agent. An agent has its label in itself. */
struct mad_label {
	void *security;
};

kuid_t mad_current_uid(void);
void mad_sender_update(struct mad_sender *sender);
void mad_owner_set_module(struct mad_owner *owner, const void *code);
void mad_owner_set_process(struct mad_owner *owner);
void mad_owner_release(struct mad_owner *owner);
const char *mad_owner_text(const struct mad_owner *owner, char text[MAD_OWNER_TEXT_SIZE]);

int mad_agent_check_pkey(struct mad_agent *agent, u16 pkey_index);
int mad_label_check(const struct mad_label *label, const struct mad_qp *qp, u16 pkey_index);

/* Takes the label of the current task. */
static inline int mad_label_init(struct mad_label *label)
{
	return security_ib_alloc_security(&label->security);
}

/* @label may still be zeroed. */
static inline void mad_label_release(struct mad_label *label)
{
	if (label->security)
		security_ib_free_security(label->security);
}

#endif
