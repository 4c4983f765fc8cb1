// SPDX-License-Identifier: GPL-2.0-only
/* Which filters mean something, and which Notices they match. */
#include "fixture.h"
#include "inform/filter.h"

#define PORT_A		{ 0xfe, 0x80, [15] = 0xa }
#define PORT_B		{ 0xfe, 0x80, [15] = 0xb }
#define PORT_A_ELSEWHERE { 0xfe, 0xc0, [15] = 0xa }
#define GROUP		{ 0xff, 0x12, [15] = 1 }

#define ANY		0xffff
#define ANYONE		MADCORE_ANY_PRODUCER

#define FILTER(is_generic, of_type, its_number, by, begin, end, ...) {			\
	.generic = is_generic, .type = of_type, .number = its_number, .producer = by,	\
	.lid_begin = begin, .lid_end = end, __VA_ARGS__					\
}

#define TRAP(number, ...)	FILTER(1, ANY, number, ANYONE, ANY, 0, __VA_ARGS__)
#define LIDS(begin, end, ...)	FILTER(1, ANY, ANY, ANYONE, begin, end, __VA_ARGS__)

/* Each is issued by PORT_A from LID 0x120, with PORT_B where a subject would be. */
#define NOTICE(first_byte, its_number, ...) {						\
	.generic_type = first_byte, .number = cpu_to_be16(its_number),			\
	.producer = { __VA_ARGS__ }, .issuer_lid = cpu_to_be16(0x120), .issuer_gid = PORT_A, \
	.details = { [6] = 0xfe, 0x80, [21] = 0xb },					\
}

#define FROM_SM(number)		NOTICE(0x83, number, 0, 0, 4)
#define LINK_CHANGE		NOTICE(0x81, 128, 0, 0, 2)
#define FROM_VENDOR(device)	NOTICE(0x04, device, 0x12, 0x34, 0x56)

static const struct match_case {
	const char *name;
	struct madcore_filter filter;
	struct madcore_notice notice;
	bool matches;
} matches[] = {
	{ "all wildcards", TRAP(ANY), LINK_CHANGE, true },
	{ "no wildcards", FILTER(1, 1, 128, 2, 0x120, 0x120), LINK_CHANGE, true },
	{ "generic against vendor", TRAP(ANY), FROM_VENDOR(128), false },
	{ "vendor against generic", FILTER(0, ANY, ANY, ANYONE, ANY, 0), LINK_CHANGE, false },
	{ "any vendor", FILTER(0, ANY, ANY, ANYONE, ANY, 0), FROM_VENDOR(7), true },
	{ "this vendor and device", FILTER(0, 4, 7, 0x123456, ANY, 0), FROM_VENDOR(7), true },
	{ "another device", FILTER(0, ANY, 8, ANYONE, ANY, 0), FROM_VENDOR(7), false },
	{ "vendor differs on top", FILTER(0, ANY, 7, 0x003456, ANY, 0), FROM_VENDOR(7), false },
	{ "vendor byte-swapped", FILTER(0, ANY, 7, 0x563412, ANY, 0), FROM_VENDOR(7), false },
	{ "this trap", TRAP(128), LINK_CHANGE, true },
	{ "another trap", TRAP(129), LINK_CHANGE, false },
	{ "trap byte-swapped", TRAP(0x8000), LINK_CHANGE, false },
	{ "trap 0 is no wildcard", TRAP(0), LINK_CHANGE, false },
	{ "wildcard in the Notice", TRAP(128), FROM_SM(ANY), false },
	{ "this type", FILTER(1, 3, ANY, ANYONE, ANY, 0), FROM_SM(64), true },
	{ "type 0 is no wildcard", FILTER(1, 0, ANY, ANYONE, ANY, 0), FROM_SM(64), false },
	{ "type 127 is no wildcard", FILTER(1, 127, ANY, ANYONE, ANY, 0), FROM_SM(64), false },
	{ "this producer", FILTER(1, ANY, ANY, 4, ANY, 0), FROM_SM(64), true },
	{ "another producer", FILTER(1, ANY, ANY, 2, ANY, 0), FROM_SM(64), false },
	{ "producer 0xffff is no wildcard", FILTER(1, ANY, ANY, ANY, ANY, 0), FROM_SM(64), false },
	{ "first LID of a range", LIDS(0x120, 0x200), LINK_CHANGE, true },
	{ "last LID of a range", LIDS(0xff, 0x120), LINK_CHANGE, true },
	{ "just below a range", LIDS(0x121, 0x200), LINK_CHANGE, false },
	{ "just above a range", LIDS(1, 0x11f), LINK_CHANGE, false },
	{ "end 0 is one LID", LIDS(0x120, 0), LINK_CHANGE, true },
	{ "end 0 is not open", LIDS(0x11f, 0), LINK_CHANGE, false },
	{ "this issuer", LIDS(0, 0, .issuer_gid = PORT_A), LINK_CHANGE, true },
	{ "another issuer", TRAP(ANY, .issuer_gid = PORT_B), LINK_CHANGE, false },
	{ "another subnet", TRAP(ANY, .issuer_gid = PORT_A_ELSEWHERE), LINK_CHANGE, false },
	{ "the subject is not the issuer", TRAP(65, .issuer_gid = PORT_B), FROM_SM(65), false },
	{ "the issuer is not the subject", TRAP(65, .subject_gid = PORT_A), FROM_SM(65), false },
	{ "this subject", TRAP(65, .subject_gid = PORT_B), FROM_SM(65), true },
	{ "this subject, another trap", TRAP(64, .subject_gid = PORT_B), FROM_SM(65), false },
	{ "trap 63 has no subject", TRAP(ANY, .subject_gid = PORT_B), FROM_SM(63), false },
	{ "trap 64 has one", TRAP(ANY, .subject_gid = PORT_B), FROM_SM(64), true },
	{ "trap 67 has one", TRAP(ANY, .subject_gid = PORT_B), FROM_SM(67), true },
	{ "trap 68 has none", TRAP(ANY, .subject_gid = PORT_B), FROM_SM(68), false },
};

KUNIT_ARRAY_PARAM_DESC(matches, matches, name);

static void matching(struct kunit *test)
{
	const struct match_case *row = test->param_value;

	KUNIT_ASSERT_TRUE(test, inform_filter_is_valid(&row->filter));
	KUNIT_EXPECT_EQ(test, inform_filter_matches(&row->filter, &row->notice), row->matches);
}

static const struct validity_case {
	const char *name;
	struct madcore_filter filter;
	bool valid;
} filters[] = {
	{ "the initializer", MADCORE_TRAP_FILTER(64), true },
	{ "all zeros", {}, false },
	{ "IsGeneric 2", FILTER(2, ANY, ANY, ANYONE, ANY, 0), false },
	{ "a type of 8 bits", FILTER(1, 128, ANY, ANYONE, ANY, 0), false },
	{ "a producer of 25 bits", FILTER(1, ANY, ANY, ANYONE + 1, ANY, 0), false },
	{ "a reserved byte", TRAP(64, .reserved[2] = 1), false },
	{ "any LID at both ends", LIDS(ANY, ANY), true },
	{ "any LID, but an end", LIDS(ANY, 5), false },
	{ "a range from LID 0", LIDS(0, 5), false },
	{ "a range backwards", LIDS(6, 5), false },
	{ "the last unicast LID", LIDS(0xbfff, 0), true },
	{ "a multicast LID", LIDS(0xc000, 0), false },
	{ "an issuer GID and a range", LIDS(5, 6, .issuer_gid = PORT_A), false },
	{ "a group as issuer", TRAP(ANY, .issuer_gid = GROUP), false },
	{ "a group created", TRAP(66, .subject_gid = GROUP), true },
	{ "a group going down", TRAP(65, .subject_gid = GROUP), false },
	{ "a port created", TRAP(66, .subject_gid = PORT_A), false },
	{ "a subject for trap 63", TRAP(63, .subject_gid = PORT_A), false },
	{ "a subject for trap 68", TRAP(68, .subject_gid = GROUP), false },
	{ "a vendor's subject", FILTER(0, ANY, 64, ANYONE, ANY, 0, .subject_gid = PORT_A), false },
};

KUNIT_ARRAY_PARAM_DESC(filters, filters, name);

static void validity(struct kunit *test)
{
	const struct validity_case *row = test->param_value;

	KUNIT_EXPECT_EQ(test, inform_filter_is_valid(&row->filter), row->valid);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(matching, matches_gen_params),
	KUNIT_CASE_PARAM(validity, filters_gen_params),
	{}
};

static struct kunit_suite suite = {
	.name = "inform_filter",
	.test_cases = cases,
};

kunit_test_suite(suite);
