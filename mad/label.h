/* SPDX-License-Identifier: GPL-2.0-only */
/* The security label of a client that sees or takes MADs without an agent of its own. */
#ifndef MADCORE_MAD_LABEL_H
#define MADCORE_MAD_LABEL_H

#include <linux/security.h>

struct mad_qp;

struct mad_label {
	void *security;
};

int mad_label_check(const struct mad_label *label, const struct mad_qp *qp, u16 pkey_index);

/* Takes the label of the current task. */
static inline int mad_label_init(struct mad_label *label)
{
	return security_ib_alloc_security(&label->security);
}

/* Also for a zeroed one. */
static inline void mad_label_release(struct mad_label *label)
{
	if (label->security)
		security_ib_free_security(label->security);
}

#endif
