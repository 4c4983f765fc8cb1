// SPDX-License-Identifier: GPL-2.0-only
#include <madcore/inform.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_sa.h>

#include "inform/request.h"

#define TIMEOUT_MS		2000
#define RETRIES			1
#define REPORT_QPN		1
#define REPORT_RESP_TIME	18	/* 4.096 us * 2^18, about a second */
#define BY_SUBSCRIBER_GID	IB_SA_COMP_MASK(0)

/*
 * The SA merges identical records from one port, and the first unsubscribe ends
 * them all. LIDRangeEnd means nothing once LIDRangeBegin is the wildcard, yet it
 * tells records apart. With this value there, a program that subscribes on its
 * own neither cancels our records nor has its own cancelled.
 */
#define OUR_MARK		0xbeef

static struct ib_sa_mad *inform_request_create(struct inform_request *request,
					       struct ib_mad_agent *agent,
					       const struct mad_sa_route *route, u8 method,
					       u16 attribute)
{
	struct mad_send *send;

	send = mad_sa_request_create(mad_agent_of(agent), route, method, attribute, GFP_KERNEL);
	if (IS_ERR(send))
		return ERR_CAST(send);
	send->buf.timeout_ms = TIMEOUT_MS;
	send->buf.retries = RETRIES;
	request->send = &send->buf;
	init_completion(&request->done);
	return send->buf.mad;
}

/* The request is done, or was never posted. */
void inform_request_free(struct inform_request *request)
{
	if (request->response)
		ib_free_recv_mad(request->response);
	mad_sa_request_free(mad_send_of(request->send));
	request->response = NULL;
	request->send = NULL;
}

static int inform_request_post(struct inform_request *request)
{
	int ret = ib_post_send_mad(request->send, NULL);

	if (ret)
		inform_request_free(request);
	return ret;
}

/* Adds or removes a record. Only its kind and number are not wildcards. */
int inform_request_set(struct inform_request *request, struct ib_mad_agent *agent,
		       const struct mad_sa_route *route, bool generic, u16 number, bool subscribe)
{
	const struct inform_info info = {
		.lid_begin = cpu_to_be16(MADCORE_ANY_LID),
		.lid_end = cpu_to_be16(OUR_MARK),
		.generic = generic,
		.subscribe = subscribe,
		.type = cpu_to_be16(MADCORE_ANY_TYPE),
		.number = cpu_to_be16(number),
		/* The SA fills in the QP when it adds, but goes by this one when it removes. */
		.qpn_resp_time = cpu_to_be32(REPORT_QPN << 8 | REPORT_RESP_TIME),
		.producer = cpu_to_be32(MADCORE_ANY_PRODUCER),
	};
	struct ib_sa_mad *mad;

	mad = inform_request_create(request, agent, route, IB_MGMT_METHOD_SET,
				    IB_SA_ATTR_INFORM_INFO);
	if (IS_ERR(mad))
		return PTR_ERR(mad);
	memcpy(mad->data, &info, sizeof(info));
	return inform_request_post(request);
}

/* Asks for all records of this port. */
int inform_request_list(struct inform_request *request, struct ib_mad_agent *agent,
			const struct mad_sa_route *route)
{
	struct ib_sa_mad *mad;
	union ib_gid gid;
	int ret;

	ret = rdma_query_gid(agent->device, agent->port_num, 0, &gid);
	if (ret)
		return ret;
	mad = inform_request_create(request, agent, route, IB_SA_METHOD_GET_TABLE,
				    IB_SA_ATTR_INFORM_INFO_REC);
	if (IS_ERR(mad))
		return PTR_ERR(mad);
	mad->sa_hdr.comp_mask = BY_SUBSCRIBER_GID;
	memcpy(mad->data, &gid, sizeof(gid));
	return inform_request_post(request);
}

static const struct ib_sa_mad *sa_mad_of(const struct ib_mad_recv_buf *segment)
{
	return (const struct ib_sa_mad *)segment->mad;
}

/* "Unsupported" is what the MAD layer of the SM's host says while no SA runs there. */
static bool means_try_later(u16 status)
{
	return status & (IB_MGMT_MAD_STATUS_BUSY | IB_MGMT_MAD_STATUS_REDIRECT_REQD) ||
	       status == IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB;
}

/* Whether an SA has acted on a request that is done, if only by refusing it. */
bool inform_request_is_answered(const struct inform_request *request)
{
	return request->response &&
	       !means_try_later(be16_to_cpu(request->response->recv_buf.mad->mad_hdr.status));
}

/* What became of an inform_request_set() that is done. */
enum inform_answer inform_request_answer(const struct inform_request *request, u16 *status)
{
	const size_t subscribe = offsetof(struct inform_info, subscribe);
	const struct ib_sa_mad *asked = request->send->mad, *answer;

	if (!inform_request_is_answered(request))
		return INFORM_NO_ANSWER;
	answer = sa_mad_of(&request->response->recv_buf);
	*status = be16_to_cpu(answer->mad_hdr.status);
	if (answer->mad_hdr.attr_id != asked->mad_hdr.attr_id)
		return INFORM_NO_ANSWER;
	/* An SA may also decline by clearing Subscribe. */
	if (*status || answer->data[subscribe] != asked->data[subscribe])
		return INFORM_DECLINED;
	return INFORM_GRANTED;
}

/* The answer to an inform_request_list() that is done; empty if it failed. */
struct inform_listing inform_listing_of(const struct inform_request *request)
{
	const struct ib_mad_recv_wc *response = request->response;
	struct inform_listing listing = {};
	const struct ib_sa_mad *mad;

	if (!response || response->mad_len < IB_MGMT_SA_HDR)
		return listing;
	mad = sa_mad_of(&response->recv_buf);
	if (mad->mad_hdr.status || mad->mad_hdr.attr_id != cpu_to_be16(IB_SA_ATTR_INFORM_INFO_REC))
		return listing;

	listing.segment = &response->recv_buf;
	listing.left = response->mad_len - IB_MGMT_SA_HDR;
	listing.stride = be16_to_cpu(mad->sa_hdr.attr_offset) * sizeof(u64);
	return listing;
}

/* Records straddle segments. @size bytes are left; a NULL @to skips them. */
static void inform_listing_read(struct inform_listing *listing, void *to, unsigned int size)
{
	unsigned int done, part;

	for (done = 0; done < size; done += part) {
		if (listing->offset == IB_MGMT_SA_DATA) {
			listing->segment = list_next_entry(listing->segment, list);
			listing->offset = 0;
		}
		part = min(size - done, IB_MGMT_SA_DATA - listing->offset);
		if (to)
			memcpy(to + done, sa_mad_of(listing->segment)->data + listing->offset,
			       part);
		listing->offset += part;
	}
	listing->left -= size;
}

/* Finds the next record that inform_request_set() made. */
bool inform_listing_next(struct inform_listing *listing, bool *generic, u16 *number)
{
	struct inform_info_record record;

	while (listing->stride >= sizeof(record) && listing->left >= listing->stride) {
		inform_listing_read(listing, &record, sizeof(record));
		inform_listing_read(listing, NULL, listing->stride - sizeof(record));
		if (record.info.lid_begin == cpu_to_be16(MADCORE_ANY_LID) &&
		    record.info.lid_end == cpu_to_be16(OUR_MARK)) {
			*generic = record.info.generic;
			*number = be16_to_cpu(record.info.number);
			return true;
		}
	}
	return false;
}
