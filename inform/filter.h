/* SPDX-License-Identifier: GPL-2.0-only */
/* What a filter means. No state and no locks. */
#ifndef MADCORE_INFORM_FILTER_H
#define MADCORE_INFORM_FILTER_H

#include <madcore/inform.h>

static inline bool inform_trap_has_subject(u16 number)
{
	return number >= MADCORE_TRAP_PORT_UP && number <= MADCORE_TRAP_GROUP_DELETED;
}

static inline bool inform_notice_is_generic(const struct madcore_notice *notice)
{
	return notice->generic_type & MADCORE_NOTICE_GENERIC;
}

bool inform_filter_is_valid(const struct madcore_filter *filter);
bool inform_filter_matches(const struct madcore_filter *filter,
			   const struct madcore_notice *notice);

#endif
