// SPDX-License-Identifier: GPL-2.0-only
/* What a packet that matches a request means for its course. */
#include "mad/counters.h"
#include "redirect/course.h"

#define STATUS_INVALID_FIELD	0x001c
#define STATUS_DEFERS		(IB_MGMT_MAD_STATUS_BUSY | IB_MGMT_MAD_STATUS_REDIRECT_REQD)

bool course_came_from_address(const struct mad_send *send, const struct mad_recv *packet)
{
	/* A sender can choose its SGID, but not its LID. */
	return packet->wc.slid == send->to.lid && packet->wc.src_qp == mad_send_qpn(send) &&
	       (!send->to.has_grh ||
		mad_source_peer(course_qp(send)->port, packet) == send->to.peer);
}

static bool is_rmpp_control(const struct ib_mad_hdr *hdr)
{
	return mad_rmpp_active(hdr) && mad_rmpp_hdr(hdr)->rmpp_type != IB_MGMT_RMPP_TYPE_DATA;
}

static bool has_status(const struct mad_recv *response, u16 bits)
{
	return response->hdr.status & cpu_to_be16(bits);
}

static bool is_unsupported(const struct mad_recv *response)
{
	u16 code = be16_to_cpu(response->hdr.status) & STATUS_INVALID_FIELD;

	return code == IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD ||
	       code == IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB;
}

/* Returns false if @ack is of no use to the transfer. */
static bool heard_ack(struct mad_send *send, const struct mad_recv *ack)
{
	struct mad_detour *detour = send->course.detour;
	u32 segment = be32_to_cpu(mad_rmpp_hdr(&ack->hdr)->seg_num);

	/* Progress refills the retries of a transfer, and so its time. */
	if (!detour && segment > send->window.acked && segment <= send->window.end)
		course_renew_deadline(send, send->max_retries);
	/* The server takes the repeated request for a duplicate of the one that it turned down. */
	if (detour && detour->last_busy && segment > send->window.end) {
		course_give_up(send);
		return false;
	}
	return true;
}

/* Any packet that matches a steered request. Returns false if it is to be dropped. */
bool __course_heard(struct mad_send *send, struct mad_recv *packet)
{
	struct mad_course *course = &send->course;
	bool control = is_rmpp_control(&packet->hdr);
	bool defers = has_status(packet, STATUS_DEFERS);

	course_wake(send);
	/* A true answer counts from anywhere; the rest is about an attempt that is over. */
	if (course->moved && !course_came_from_address(send, packet))
		return !control && !defers && !is_unsupported(packet);
	if (control && (send->state == MAD_SEND_HELD ||
			(mad_rmpp_hdr(&packet->hdr)->rmpp_type == IB_MGMT_RMPP_TYPE_ACK &&
			 !heard_ack(send, packet))))
		return false;

	packet->reply_qkey = mad_send_qkey(send);
	course->heard = true;
	course->ignored = false;
	course_renew_trust(send);
	if (course->place == SA_PLACED || course->place == SA_LAPSED)
		course_leave_place(send, has_status(packet, IB_MGMT_MAD_STATUS_BUSY) ?
					 SA_OVERLOADED : SA_ANSWERED);
	return true;
}

static bool retries_busy(const struct mad_send *send)
{
	return !(mad_send_agent(send)->options & MADCORE_AGENT_NO_BUSY_RETRY) &&
	       mad_setting(course_qp(send)->port, RETRY_BUSY);
}

/* Locates the send if it is one that may be steered. */
static bool may_be_steered(struct mad_send *send)
{
	u8 class = mad_send_hdr(send)->mgmt_class;

	return course_qp(send)->steering && class != IB_MGMT_CLASS_CM && !mad_class_is_smp(class) &&
	       course_is_ours(send) && mad_send_locate(send)->known;
}

/* For a whole response with a status. Returns true if it has taken that over. */
bool course_intercept(struct mad_send *send, struct mad_recv *response)
{
	if (!send->timeout_ms || !response->is_response || !may_be_steered(send))
		return false;

	if (has_status(response, IB_MGMT_MAD_STATUS_REDIRECT_REQD)) {
		if (!course_follows_redirects(course_qp(send), send))
			return false;
		follow_redirect(send, response);
		return true;
	}
	if (has_status(response, IB_MGMT_MAD_STATUS_BUSY)) {
		mad_count_send(send, MAD_EVENT_BUSY);
		return retries_busy(send) && busy_back_off(send, response);
	}
	/* The cache is by class, but only some attributes may have been redirected. */
	if (send->steered && send->course.trust != COURSE_FIRST_HAND && is_unsupported(response)) {
		mad_recv_free(response);
		course_fall_back(send);
		return true;
	}
	return false;
}
