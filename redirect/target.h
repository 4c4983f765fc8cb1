/* SPDX-License-Identifier: GPL-2.0-only */
/* The redirect fields of ClassPortInfo. Nothing here has a lock, a clock or a QP. */
#ifndef MADCORE_REDIRECT_TARGET_H
#define MADCORE_REDIRECT_TARGET_H

#include <linux/string.h>
#include <madcore/counters.h>
#include <madcore/redirect.h>
#include <rdma/ib_mad.h>

/* The MAD at @hdr has at least IB_MGMT_MAD_SIZE bytes. @opa selects Omni-Path's layout. */
struct madcore_target redirect_target_read(const struct ib_mad_hdr *hdr, bool opa);
void redirect_target_write(struct ib_mad_hdr *hdr, bool opa, const struct madcore_target *target);

bool redirect_target_is_usable(const struct madcore_target *target, bool opa, enum mad_event *why);
const char *redirect_target_complaint(const struct madcore_target *target, bool opa);
const char *redirect_class_complaint(u32 class, u32 oui);

static inline bool redirect_target_has_gid(const struct madcore_target *target)
{
	return memchr_inv(target->gid, 0, sizeof(target->gid));
}

#endif
