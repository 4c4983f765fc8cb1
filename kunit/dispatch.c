// SPDX-License-Identifier: GPL-2.0-only
#include "fixture.h"

#define GET	IB_MGMT_METHOD_GET
#define SET	IB_MGMT_METHOD_SET
#define SA	.version = 2, .class = 0x03
#define VENDOR	.version = 1, .class = 0x30
#define ON(...)	.attributes = (const u16[]){ __VA_ARGS__ }, \
		.num_attributes = COUNT_ARGS(__VA_ARGS__)

enum owner { NOBODY, FIRST, SECOND };

struct key {
	u8 version, class;
	u32 oui;
	u8 method;
	u16 attribute;
};

/* The second claim is made after the first; then the key is looked up. */
static const struct dispatch_case {
	const char *name;
	struct mad_claim first, second;
	int second_result;
	struct key key;
	enum owner owner, owner_without_second;
} dispatches[] = {
	{ "methods of one class have different owners",
	  { SA, .methods = { BIT(GET) } }, { SA, .methods = { BIT(SET) } },
	  0, { SA, .method = SET }, SECOND, NOBODY },
	{ "an overlap in one method fails the whole claim",
	  { SA, .methods = { BIT(SET) } }, { SA, .methods = { BIT(GET) | BIT(SET) } },
	  -EINVAL, { SA, .method = GET }, NOBODY, NOBODY },
	{ "an empty mask conflicts with nothing and gets nothing",
	  { SA, .methods = { BIT(GET) } }, { SA },
	  0, { SA, .method = GET }, FIRST, FIRST },
	{ "class versions are apart",
	  { SA, .methods = { BIT(GET) } }, { .version = 1, .class = 3, .methods = { BIT(GET) } },
	  0, { .version = 1, .class = 3, .method = GET }, SECOND, NOBODY },
	{ "the two SMP classes are apart",
	  { 1, 0x01, .methods = { BIT(GET) } }, { 1, 0x81, .methods = { BIT(GET) } },
	  0, { 1, 0x81, .method = GET }, SECOND, NOBODY },
	{ "an unknown version has no owner",
	  { SA, .methods = { BIT(GET) } }, { SA },
	  0, { 0xff, 0x03, .method = GET }, NOBODY, NOBODY },
	{ "OUIs are apart",
	  { VENDOR, 0x001405, { BIT(GET) } }, { VENDOR, 0xff1405, { BIT(GET) } },
	  0, { VENDOR, 0xff1405, GET }, SECOND, NOBODY },
	{ "one OUI has one owner",
	  { VENDOR, 0x001405, { BIT(GET) } }, { VENDOR, 0x001405, { BIT(GET) } },
	  -EINVAL, { VENDOR, 0x001405, GET }, FIRST, FIRST },
	{ "outside the vendor classes, the bytes of an OUI mean nothing",
	  { SA, .methods = { BIT(GET) } }, { SA },
	  0, { SA, 0x123456, GET }, FIRST, FIRST },
	{ "an attribute outranks the method, which gets it back",
	  { SA, .methods = { BIT(GET) } }, { SA, .methods = { BIT(GET) }, ON(0x31) },
	  0, { SA, .method = GET, 0x31 }, SECOND, FIRST },
	{ "an attribute outranks a later claim on the method",
	  { SA, .methods = { BIT(GET) }, ON(0x31) }, { SA, .methods = { BIT(GET) } },
	  0, { SA, .method = GET, 0x31 }, FIRST, FIRST },
	{ "other attributes stay with the method",
	  { SA, .methods = { BIT(GET) } }, { SA, .methods = { BIT(GET) }, ON(0x31) },
	  0, { SA, .method = GET, 0x3100 }, FIRST, FIRST },
	{ "an attribute is claimed per method",
	  { SA, .methods = { BIT(GET) }, ON(0x31) }, { SA, .methods = { BIT(SET) }, ON(0x31) },
	  0, { SA, .method = SET, 0x31 }, SECOND, NOBODY },
	{ "the lowest attribute",
	  { SA, .methods = { BIT(GET) } }, { SA, .methods = { BIT(GET) }, ON(0, 0xffff) },
	  0, { SA, .method = GET, 0 }, SECOND, FIRST },
	{ "the highest attribute",
	  { SA, .methods = { BIT(GET) } }, { SA, .methods = { BIT(GET) }, ON(0, 0xffff) },
	  0, { SA, .method = GET, 0xffff }, SECOND, FIRST },
	{ "an overlap in one attribute fails the whole claim",
	  { SA, .methods = { BIT(GET) }, ON(2) }, { SA, .methods = { BIT(GET) }, ON(1, 2) },
	  -EINVAL, { SA, .method = GET, 1 }, NOBODY, NOBODY },
	{ "an attribute may be listed twice",
	  { SA }, { SA, .methods = { BIT(GET) }, ON(5, 5) },
	  0, { SA, .method = GET, 5 }, SECOND, NOBODY },
	{ "attributes of a vendor class are per OUI",
	  { VENDOR, 1, { BIT(GET) }, ON(9) }, { VENDOR, 2, { BIT(GET) }, ON(9) },
	  0, { VENDOR, 1, GET, 9 }, FIRST, FIRST },
};

KUNIT_ARRAY_PARAM_DESC(dispatches, dispatches, name);

static int add(struct mad_dispatch *table, struct mad_claim *claim, struct mad_conflict *conflict)
{
	int ret = mad_dispatch_reserve(table, claim, conflict);

	if (!ret)
		mad_dispatch_publish(table, claim);
	return ret;
}

static struct mad_claim *find(struct mad_dispatch *table, const struct key *key)
{
	struct ib_vendor_mad mad = { .mad_hdr = {
		.class_version = key->version,
		.mgmt_class = key->class,
		.method = key->method,
		.attr_id = cpu_to_be16(key->attribute),
	} };

	put_unaligned_be24(key->oui, mad.oui);
	guard(rcu)();
	return mad_dispatch_find(table, &mad.mad_hdr);
}

static void finds_the_owner(struct kunit *test)
{
	const struct dispatch_case *c = test->param_value;
	struct mad_claim first = c->first, second = c->second;
	struct mad_claim *owners[] = { NULL, &first, &second };
	struct mad_conflict conflict;
	static struct mad_dispatch table;

	mad_dispatch_init(&table);
	guard(mutex)(&table.mutex);
	KUNIT_EXPECT_EQ(test, add(&table, &first, &conflict), 0);
	KUNIT_EXPECT_EQ(test, add(&table, &second, &conflict), c->second_result);
	if (c->second_result)
		KUNIT_EXPECT_PTR_EQ(test, conflict.owner, &first);
	KUNIT_EXPECT_PTR_EQ(test, find(&table, &c->key), owners[c->owner]);

	mad_dispatch_remove(&table, &second);
	KUNIT_EXPECT_PTR_EQ(test, find(&table, &c->key), owners[c->owner_without_second]);
	mad_dispatch_remove(&table, &first);
	KUNIT_EXPECT_NULL_MSG(test, memchr_inv(table.classes, 0, sizeof(table.classes)),
			      "the tables go with the last claim");
}

static void a_reserved_claim_is_unseen_until_published(struct kunit *test)
{
	struct mad_claim claim = { SA, ON(7) };
	struct key key = { SA, .method = 127, 7 };
	struct mad_conflict conflict;
	static struct mad_dispatch table;

	set_bit(key.method, claim.methods);
	mad_dispatch_init(&table);
	guard(mutex)(&table.mutex);
	KUNIT_EXPECT_EQ(test, mad_dispatch_reserve(&table, &claim, &conflict), 0);
	KUNIT_EXPECT_NULL(test, find(&table, &key));
	mad_dispatch_publish(&table, &claim);
	KUNIT_EXPECT_PTR_EQ(test, find(&table, &key), &claim);
	mad_dispatch_remove(&table, &claim);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(finds_the_owner, dispatches_gen_params),
	KUNIT_CASE(a_reserved_claim_is_unseen_until_published),
	{}
};

static struct kunit_suite suite = { .name = "dispatch", .test_cases = cases };
kunit_test_suite(suite);
