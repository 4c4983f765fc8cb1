// SPDX-License-Identifier: GPL-2.0-only
/* Notices against filters, and the SA's table of InformInfoRecords. */
#include <rdma/ib_sa.h>

#include "inform/filter.h"
#include "inform/request.h"
#include "support.h"

#define MAX_SEGMENTS	4

/* A wildcard in place of a value loses no Notice. */
static void fuzz_filter(struct bytes *input)
{
	struct madcore_filter filter, wider[4];
	struct madcore_notice notice;

	take_bytes(input, &filter, sizeof(filter));
	take_bytes(input, &notice, sizeof(notice));
	if (!inform_filter_is_valid(&filter) || !inform_filter_matches(&filter, &notice))
		return;
	EXPECT(filter.number == MADCORE_ANY_NUMBER || filter.number == be16_to_cpu(notice.number));
	EXPECT(filter.generic == !!(notice.generic_type & MADCORE_NOTICE_GENERIC));

	for (int i = 0; i < ARRAY_SIZE(wider); i++)
		wider[i] = filter;
	wider[0].number = MADCORE_ANY_NUMBER;
	wider[1].type = MADCORE_ANY_TYPE;
	wider[2].producer = MADCORE_ANY_PRODUCER;
	memset(wider[3].subject_gid, 0, sizeof(filter.subject_gid));
	for (int i = 0; i < ARRAY_SIZE(wider); i++)
		EXPECT(inform_filter_is_valid(&wider[i]) &&
		       inform_filter_matches(&wider[i], &notice));
}

/* The list ends in NULL, so that reading past the last segment shows. */
static void fuzz_listing(struct bytes *input)
{
	unsigned int count = 1 + take_byte(input) % MAX_SEGMENTS, found = 0;
	struct ib_mad_recv_buf later[MAX_SEGMENTS] = {}, *segment;
	struct ib_mad_recv_wc response = {};
	struct inform_listing listing;
	struct ib_mad *mads[MAX_SEGMENTS];
	bool generic;
	u16 number;

	response.mad_len = IB_MGMT_SA_HDR + count * IB_MGMT_SA_DATA -
			   take_byte(input) % (IB_MGMT_RMPP_DATA + 1);
	segment = &response.recv_buf;
	for (int i = 0; i < count; segment = &later[i++]) {
		mads[i] = calloc(1, sizeof(*mads[i]));
		take_bytes(input, mads[i], sizeof(*mads[i]));
		segment->mad = mads[i];
		segment->list.next = i + 1 < count ? &later[i].list : NULL;
	}

	listing = inform_listing_of(&(struct inform_request){ .response = &response });
	while (inform_listing_next(&listing, &generic, &number))
		EXPECT(++found * sizeof(struct inform_info_record) + IB_MGMT_SA_HDR <=
		       response.mad_len);
	while (count--)
		free(mads[count]);
}

void fuzz(struct bytes *input)
{
	(take_byte(input) & 1 ? fuzz_filter : fuzz_listing)(input);
}
