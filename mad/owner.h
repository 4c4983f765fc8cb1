/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MADCORE_MAD_OWNER_H
#define MADCORE_MAD_OWNER_H

#include <linux/module.h>
#include <linux/pid.h>

#define MAD_OWNER_TEXT_SIZE	96

/* Who made an agent or a redirection. */
struct mad_owner {
	struct pid *pid;		/* of the process; NULL for kernel code */
	char name[MODULE_NAME_LEN];	/* its raw comm, or the module; empty for ib_core */
};

void mad_owner_init(struct mad_owner *owner, const void *code);
void mad_owner_release(struct mad_owner *owner);
const char *mad_owner_text(const struct mad_owner *owner, char text[MAD_OWNER_TEXT_SIZE]);

#endif
