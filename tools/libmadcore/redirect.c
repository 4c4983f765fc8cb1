// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "call.h"
#include "madcore.h"

int madcore_redirect(int fd, const struct madcore_redirection *redirection)
{
	struct madcore_umad_redirection wanted;

	if (!redirection || redirection->num_attributes > MADCORE_UMAD_MAX_ATTRIBUTES ||
	    redirection->num_targets > MADCORE_MAX_TARGETS)
		return fail(EINVAL);

	wanted = (struct madcore_umad_redirection){
		.mgmt_class = redirection->mgmt_class,
		.mgmt_class_version = redirection->class_version,
		.oui = redirection->oui,
		.attributes = (uintptr_t)redirection->attributes,
		.targets = (uintptr_t)redirection->targets,
		.num_attributes = redirection->num_attributes,
		.num_targets = redirection->num_targets,
	};
	return call(fd, MADCORE_UMAD_REDIRECT, &wanted);
}
