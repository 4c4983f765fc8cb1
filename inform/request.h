/* SPDX-License-Identifier: GPL-2.0-only */
/* The port's one request to the SA: how it is addressed, written and read. */
#ifndef MADCORE_INFORM_REQUEST_H
#define MADCORE_INFORM_REQUEST_H

#include <linux/completion.h>

#include "sa/sa.h"

/* InformInfo, as it is on the wire. */
struct inform_info {
	u8 gid[16];
	__be16 lid_begin;
	__be16 lid_end;
	__be16 reserved;
	u8 generic;
	u8 subscribe;
	__be16 type;
	__be16 number;
	__be32 qpn_resp_time;
	__be32 producer;
};

/* InformInfoRecord, less its padding. */
struct inform_info_record {
	u8 subscriber_gid[16];
	__be16 subscriber_enum;
	u8 reserved[6];
	struct inform_info info;
};

/* The handlers own @response from the post until @done. */
struct inform_request {
	struct ib_mad_send_buf *send;		/* NULL if no request is out */
	struct ib_mad_recv_wc *response;
	struct completion done;
};

enum inform_answer {
	INFORM_NO_ANSWER,
	INFORM_GRANTED,
	INFORM_DECLINED,
};

/* How far a table of InformInfoRecords has been read. */
struct inform_listing {
	const struct ib_mad_recv_buf *segment;
	unsigned int offset;		/* in the segment's data */
	unsigned int left;		/* bytes */
	unsigned int stride;
};

int inform_request_set(struct inform_request *request, struct ib_mad_agent *agent,
		       const struct mad_sa_route *route, bool generic, u16 number, bool subscribe);
int inform_request_list(struct inform_request *request, struct ib_mad_agent *agent,
			const struct mad_sa_route *route);
enum inform_answer inform_request_answer(const struct inform_request *request, u16 *status);
bool inform_request_is_answered(const struct inform_request *request);
void inform_request_free(struct inform_request *request);

struct inform_listing inform_listing_of(const struct inform_request *request);
bool inform_listing_next(struct inform_listing *listing, bool *generic, u16 *number);

#endif
