// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cgroup.h>
#include <linux/kallsyms.h>
#include <linux/sched.h>
#include <linux/sched/signal.h>
#include <linux/user_namespace.h>
#include <rdma/ib_cache.h>

#include "mad/agent.h"
#include "stock/core_priv.h"

/* The real uid. But whoever makes a user namespace answers for all the uids in it, unless root. */
kuid_t mad_current_uid(void)
{
	const struct user_namespace *ns;
	kuid_t uid = current_uid();

	for (ns = current_user_ns(); ns->parent; ns = ns->parent)
		if (!uid_eq(ns->owner, GLOBAL_ROOT_UID))
			uid = ns->owner;
	return uid;
}

/* Makes @sender, which may be zeroed, the current task. Never sleeps. */
void mad_sender_update(struct mad_sender *sender)
{
#ifdef CONFIG_CGROUPS
	struct cgroup *cgroup;

	rcu_read_lock();
	cgroup = task_dfl_cgroup(current);
	if (sender->cgroup_id != cgroup_id(cgroup)) {
		sender->cgroup_id = cgroup_id(cgroup);
		sender->cgroup[0] = '\0';
		if (cgroup_parent(cgroup))
			cgroup_path(cgroup, sender->cgroup, sizeof(sender->cgroup));
	}
	rcu_read_unlock();
#endif
	sender->uid = mad_current_uid();
}

/* The module that has @code. Of the kernel's ways to find that, only this one is exported. */
void mad_owner_set_module(struct mad_owner *owner, const void *code)
{
	char symbol[KSYM_SYMBOL_LEN];
	const char *module;

	owner->uid = INVALID_UID;
	/* "function [module]" */
	snprintf(symbol, sizeof(symbol), "%ps", code);
	module = strrchr(symbol, '[');
	module = module ? module + 1 : KBUILD_MODNAME;
	snprintf(owner->name, sizeof(owner->name), "%.*s", (int)strcspn(module, "]"), module);
}

/* The current process. */
void mad_owner_set_process(struct mad_owner *owner)
{
	char comm[TASK_COMM_LEN];

	get_task_comm(comm, current->group_leader);
	strscpy(owner->name, comm, sizeof(owner->name));
	owner->uid = mad_current_uid();
	owner->pid = get_pid(task_tgid(current));
}

void mad_owner_release(struct mad_owner *owner)
{
	put_pid(owner->pid);
}

/* Returns @text, which is safe to log. */
const char *mad_owner_text(const struct mad_owner *owner, char text[MAD_OWNER_TEXT_SIZE])
{
	if (owner->pid)
		snprintf(text, MAD_OWNER_TEXT_SIZE, "process %*pEhp, pid %d",
			 (int)strlen(owner->name), owner->name, pid_nr(owner->pid));
	else
		snprintf(text, MAD_OWNER_TEXT_SIZE, "module %s", owner->name);
	return text;
}

/* 0 if @agent may send or receive a MAD with this P_Key, or the security module's refusal. */
int mad_agent_check_pkey(struct mad_agent *agent, u16 pkey_index)
{
	return agent->is_proxy ? 0 : ib_mad_enforce_security(&agent->priv, pkey_index);
}

/* 0 if an agent with this label could receive such a MAD on @qp. Any context. */
int mad_label_check(const struct mad_label *label, const struct mad_qp *qp, u16 pkey_index)
{
	struct ib_device *device = qp->port->device;
	u32 port = qp->port->num;
	u64 subnet_prefix;
	u16 pkey;

	if (!IS_ENABLED(CONFIG_SECURITY_INFINIBAND) || !rdma_protocol_ib(device, port))
		return 0;
	if (qp->type == IB_QPT_SMI)
		return security_ib_endport_manage_subnet(label->security, device->name, port);

	ib_get_cached_subnet_prefix(device, port, &subnet_prefix);
	return ib_get_cached_pkey(device, port, pkey_index, &pkey) ?:
	       security_ib_pkey_access(label->security, subnet_prefix, pkey);
}
