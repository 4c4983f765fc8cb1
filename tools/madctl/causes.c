// SPDX-License-Identifier: GPL-2.0-only
#include <infiniband/umad_sa.h>

#include "causes.h"

#define MALFORMED	"another node sends malformed MADs; 'madctl capture dropped' shows which"
#define DRIVER		"see the driver's messages in the kernel log"

static const struct cause causes[] = {
	{ "send_stalled", true, "the adapter's send queue stood still; " DRIVER },
	{ "qp_rebuilt", true, "the QP failed, and was rebuilt; " DRIVER },
	{ "send_error", false, "the adapter or its driver refused a send; " DRIVER },
	{ "receive_error", false, "a packet was too long, or the adapter failed; " DRIVER },
	{ "no_memory", true, "this host is short of memory" },
	{ "replies_full", false, "another node floods this port with requests" },
	{ "reply_failed", false, "a request had no route back, or memory was short" },
	{ "truncated", false, MALFORMED },
	{ "bad_version", false, MALFORMED },
	{ "wrong_qp", false, MALFORMED },
	{ "bad_cm_method", false, MALFORMED },
	{ "bad_route", false, MALFORMED },
	{ "rmpp_malformed", false, MALFORMED },
	{ "report_malformed", false, MALFORMED },
	{ "rmpp_past_window", false, MALFORMED },
	{ "no_owner", false, "a node asks for a service that does not run here" },
	{ "unmatched", false, "responses came after their requests had ended, or twice" },
	{ "denied", false, "the security module denies a program that partition" },
	{ "agent_full", false,
	  "a server in the kernel does not keep up; see 'madctl stats agent'" },
	{ "agent_gone", false, "a program ended while MADs were coming for it" },
	{ "rmpp_no_transfer", false, "packets came for an RMPP transfer that had ended" },
	{ "rmpp_duplicate", false, "RMPP packets are repeated, so the link may be losing some" },
	{ "rmpp_too_long", false, "a message is larger than max_message_kb" },
	{ "rmpp_evicted", false, "more arrives at once than max_reassemblies or its KiB allow" },
	{ "rmpp_expired", false, "an RMPP sender fell silent" },
	{ "rmpp_aborted", false, "an RMPP sender gave up" },
	{ "report_not_from_sm", false, "Reports come from another LID than the SM's" },
	{ "report_repeated", false, "the SA did not get an acknowledgment in time" },
	{ "report_unwanted", false, "the SA reports more than the subscribers' filters take" },
	{ "subscriber_full", false, "a subscriber does not read; see 'madctl agent subscribers'" },
	{ "subscriber_no_memory", false, "a subscriber's memory cgroup is full" },
	{ "redirect_loop", false, "a node redirects in a circle" },
	{ "redirect_stale", false, "a reply came from where a request no longer goes" },
	{ "umad_queue_full", false, "a program does not read; see BACKLOG in 'madctl agent'" },
	{ "umad_no_memory", false, "a program's memory cgroup is full; see 'madctl agent'" },
	{ "umad_no_route", false, "a request has a GRH for a GID that this port lacks" },
	{ NULL, false, "the manual's reference explains it" },
};

const struct cause *cause_of_counter(const char *name)
{
	const struct cause *cause = causes;

	while (cause->counter && strcmp(cause->counter, name))
		cause++;
	return cause;
}

const char *cause_of_failure(const struct reply *failure, uint32_t sm_lid)
{
	const char *outcome = reply_text(failure, MADCORE_A_NAME);
	struct umad_hdr hdr = failure_header(failure);
	bool is_sa = hdr.mgmt_class == UMAD_CLASS_SUBN_ADM;

	if (is_sa && status_of(&hdr) == UMAD_STATUS_ATTR_NOT_SUPPORTED)
		return "no SA runs at that LID, or it lacks that attribute";
	if (status_of(&hdr) == UMAD_STATUS_BUSY)
		return "that node is overloaded";
	if (status_of(&hdr))
		return "that node is alive, and refuses what was asked";
	if (failure->attrs[MADCORE_A_LATE_US])
		return "that node answers more slowly than the caller's timeout allows";
	if (!strcmp(outcome, "port_down"))
		return "this port's link was down";
	if (!strcmp(outcome, "send_aborted"))
		return "the receiver had no room for the message, or took it for malformed";
	if (cause_of_counter(outcome)->counter)
		return cause_of_counter(outcome)->text;
	if (is_sa && reply_number(failure, MADCORE_A_LID) == sm_lid)
		return "the SA was down, stuck or overloaded";
	return "that node or a link to it is down, or a key is wrong";
}
