// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kallsyms.h>
#include <linux/sched.h>
#include <linux/sched/signal.h>

#include "mad/owner.h"

/* The module that has @code or, if that is ib_umad, the calling process. */
void mad_owner_init(struct mad_owner *owner, const void *code)
{
	char symbol[KSYM_SYMBOL_LEN], comm[TASK_COMM_LEN], *module;

	/* "function [module]" */
	snprintf(symbol, sizeof(symbol), "%ps", code);
	module = strrchr(symbol, '[');

	*owner = (struct mad_owner){};
	if (module && !strcmp(module, "[ib_umad]")) {
		get_task_comm(comm, current->group_leader);
		strscpy(owner->name, comm, sizeof(owner->name));
		owner->pid = get_pid(task_tgid(current));
	} else if (module && strcmp(module, "[" KBUILD_MODNAME "]")) {
		snprintf(owner->name, sizeof(owner->name), "%.*s", (int)strcspn(module + 1, "]"),
			 module + 1);
	}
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
		snprintf(text, MAD_OWNER_TEXT_SIZE, "module %s",
			 owner->name[0] ? owner->name : KBUILD_MODNAME);
	return text;
}
