/* SPDX-License-Identifier: GPL-2.0-only */
/* The redirect fields of ClassPortInfo. Nothing here has a lock, a clock or a QP. */
#ifndef MADCORE_REDIRECT_CLASS_PORT_INFO_H
#define MADCORE_REDIRECT_CLASS_PORT_INFO_H

#include <madcore/counters.h>
#include <madcore/redirect.h>

#include "mad/wire.h"

/* The MAD at @hdr has at least IB_MGMT_MAD_SIZE bytes. @opa selects Omni-Path's layout. */
struct madcore_target mad_redirect_target_read(const struct ib_mad_hdr *hdr, bool opa);
void mad_redirect_target_write(struct ib_mad_hdr *hdr, bool opa,
			       const struct madcore_target *target);

bool mad_redirect_target_is_usable(const struct madcore_target *target, bool opa,
				   enum mad_stat *why);
const char *mad_redirect_target_validate(const struct madcore_target *target, bool opa);
const char *mad_redirect_class_validate(u32 class, u32 oui);

static inline bool mad_redirect_target_has_gid(const struct madcore_target *target)
{
	return !mad_gid_is_zero(target->gid);
}

#endif
