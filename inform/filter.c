// SPDX-License-Identifier: GPL-2.0-only
#include <linux/string.h>

#include "inform/filter.h"
#include "mad/wire.h"

#define GID_SIZE	sizeof(union ib_gid)

static bool gid_is_multicast(const u8 *gid)
{
	return gid[0] == 0xff;
}

static bool issuer_is_valid(const struct madcore_filter *filter)
{
	u16 begin = filter->lid_begin, end = filter->lid_end;
	bool any_lid = begin == MADCORE_ANY_LID && (!end || end == MADCORE_ANY_LID);

	if (!mad_gid_is_zero(filter->issuer_gid))
		return !gid_is_multicast(filter->issuer_gid) && (any_lid || (!begin && !end));
	if (any_lid)
		return true;
	return begin && begin < be16_to_cpu(IB_MULTICAST_LID_BASE) && (!end || end >= begin);
}

static bool subject_is_valid(const struct madcore_filter *filter)
{
	bool about_group = filter->number >= MADCORE_TRAP_GROUP_CREATED;

	if (mad_gid_is_zero(filter->subject_gid))
		return true;
	if (!filter->generic)
		return false;
	if (filter->number == MADCORE_ANY_NUMBER)
		return true;
	return inform_trap_has_subject(filter->number) &&
	       gid_is_multicast(filter->subject_gid) == about_group;
}

/* False if no Notice could match, or if a field would have to be ignored. */
bool inform_filter_is_valid(const struct madcore_filter *filter)
{
	return filter->generic <= 1 && filter->producer <= MADCORE_ANY_PRODUCER &&
	       (filter->type <= MADCORE_NOTICE_TYPE || filter->type == MADCORE_ANY_TYPE) &&
	       !memchr_inv(filter->reserved, 0, sizeof(filter->reserved)) &&
	       issuer_is_valid(filter) && subject_is_valid(filter);
}

static bool field_matches(u32 wanted, u32 wildcard, u32 value)
{
	return wanted == wildcard || wanted == value;
}

static bool issuer_matches(const struct madcore_filter *filter, const struct madcore_notice *notice)
{
	u16 lid = be16_to_cpu(notice->issuer_lid);

	if (!mad_gid_is_zero(filter->issuer_gid))
		return !memcmp(filter->issuer_gid, notice->issuer_gid, GID_SIZE);
	if (filter->lid_begin == MADCORE_ANY_LID)
		return true;
	return lid >= filter->lid_begin && lid <= (filter->lid_end ?: filter->lid_begin);
}

static bool subject_matches(const struct madcore_filter *filter,
			    const struct madcore_notice *notice)
{
	if (mad_gid_is_zero(filter->subject_gid))
		return true;
	return inform_trap_has_subject(be16_to_cpu(notice->number)) &&
	       !memcmp(filter->subject_gid, &notice->details[MADCORE_NOTICE_SUBJECT], GID_SIZE);
}

/* @filter is valid. */
bool inform_filter_matches(const struct madcore_filter *filter, const struct madcore_notice *notice)
{
	u32 producer = get_unaligned_be24(notice->producer);
	u8 type = notice->generic_type & MADCORE_NOTICE_TYPE;

	return filter->generic == inform_notice_is_generic(notice) &&
	       field_matches(filter->number, MADCORE_ANY_NUMBER, be16_to_cpu(notice->number)) &&
	       field_matches(filter->type, MADCORE_ANY_TYPE, type) &&
	       field_matches(filter->producer, MADCORE_ANY_PRODUCER, producer) &&
	       issuer_matches(filter, notice) && subject_matches(filter, notice);
}
