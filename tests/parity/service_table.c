// SPDX-License-Identifier: GPL-2.0-only
/* The SA client of newer kernels walks the segments of an RMPP table itself. */
#include "parity.h"

#if COMPAT_SA_HAS_SERVICE_TABLE

#define RECORD_SIZE	176
#define NAME_OFFSET	48

struct table {
	struct ib_sa_client client;
	struct ib_sa_query *query;
	int id;
	int status;
	unsigned int count;
	unsigned int intact;
	atomic_t done;
};

/* From its name on, a record is the same in memory as on the wire. */
static bool is_intact(const struct sa_service_rec *record, unsigned int number)
{
	const u8 *bytes = (const u8 *)record;
	unsigned int n;

	for (n = NAME_OFFSET; n < RECORD_SIZE; n++)
		if (bytes[n] != payload_byte(number * RECORD_SIZE + n))
			return false;
	return true;
}

static void table_came(int status, struct sa_service_rec *records, unsigned int count,
		       void *context)
{
	struct table *table = context;
	unsigned int n;

	table->status = status;
	table->count = count;
	for (n = 0; n < count; n++)
		table->intact += is_intact(&records[n], n);
	atomic_inc_return(&table->done);
}

static void table_release(void *context)
{
	struct table *table = context;

	if (table->id >= 0 && !atomic_read(&table->done))
		ib_sa_cancel_query(table->id, table->query);
	ib_sa_unregister_client(&table->client);
}

static void check_table(unsigned int count, bool rmpp)
{
	struct sa_service_rec *wanted = test_alloc(sizeof(*wanted));
	struct table *table = test_alloc(sizeof(*table));
	const struct madsim_packet *request;
	struct hca *hca = HCA();
	struct message *message;

	test_row("%u records, %s RMPP", count, rmpp ? "with" : "without");
	ib_sa_register_client(&table->client);
	table->id = ib_sa_service_rec_get(&table->client, hca->ibdev, 1, wanted, 0, NEVER_MS,
					  GFP_KERNEL, table_came, table, &table->query);
	test_defer(table_release, table);
	REQUIRE(table->id >= 0);

	request = next_packet(hca);
	message = message_new(hca, SA_CLASS, IB_SA_METHOD_GET_TABLE_RESP, tid_of(mad_of(request)),
			      count * RECORD_SIZE);
	message->mad->hdr.class_version = IB_SA_CLASS_VERSION;
	message->mad->hdr.attr_id = cpu_to_be16(IB_SA_ATTR_SERVICE_REC);
	message->packet = madsim_reply_packet(request, message->mad, MAD_SIZE);
	if (rmpp) {
		message_send(message);
	} else {
		message_build_segment(message, 1);
		message->mad->rmpp.rmpp_hdr = (struct ib_rmpp_hdr){};
		inject(hca, &message->packet);
	}

	AWAIT(atomic_read_acquire(&table->done));
	EXPECT_EQ(table->status, count ? 0 : -ENODATA);
	EXPECT_EQ(table->count, count);
	EXPECT_EQ(table->intact, count);
}

static void service_table(void)
{
	check_table(1, false);
	check_table(0, true);
	check_table(1, true);
	check_table(2, true);
	check_table(1000, true);
}

#endif

const struct test service_table_tests[] = {
#if COMPAT_SA_HAS_SERVICE_TABLE
	TEST(service_table, "sa", "the SA client reads ServiceRecord tables of up to 880 segments"),
#endif
	{}
};
