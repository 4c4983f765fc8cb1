// SPDX-License-Identifier: GPL-2.0-only
#include <endian.h>

#include "filter.h"
#include "header.h"

static void parse_classes(const char *list, bool classes[NUM_CLASSES])
{
	char *copy = list ? format("%s", list) : NULL, *rest = copy;

	for (int class = 0; class < NUM_CLASSES; class++)
		classes[class] = !list;
	while (rest)
		classes[parse_class(strsep(&rest, ","))] = true;
	free(copy);
}

static __u64 parse_status(const char *text)
{
	if (text && !strcasecmp(text, "error"))
		return MADCORE_ANY_ERROR;
	return parse_optional("status", text, 0, UINT16_MAX, ANY);
}

struct filter filter_parse(const struct filter_words *words)
{
	struct filter filter = {
		.agent = parse_optional("agent", words->agent, 1, UINT32_MAX, ANY),
		.lid = parse_optional("lid", words->lid, 1, UINT32_MAX - 1, ANY),
		.pid = parse_optional("pid", words->pid, 1, INT32_MAX, ANY),
		.tid = parse_optional("tid", words->tid, 0, ANY - 1, ANY),
		.status = parse_status(words->status),
	};

	parse_classes(words->class, filter.classes);
	filter.method = words->method ? parse_method(words->method, filter.classes) : ANY;
	filter.attribute = words->attribute ? parse_attribute(words->attribute, filter.classes) :
					      ANY;
	return filter;
}

static void put_unless_any(struct nl_msg *request, enum madcore_attr type, __u64 value)
{
	if (value != ANY)
		request_u32(request, type, value);
}

void filter_put(struct nl_msg *request, const struct filter *filter)
{
	uint8_t classes[NUM_CLASSES], method = filter->method;
	uint16_t attribute = filter->attribute;
	size_t count = 0;

	for (int class = 0; class < NUM_CLASSES; class++)
		if (filter->classes[class])
			classes[count++] = class;
	request_put(request, MADCORE_A_CLASSES, classes, count);
	if (filter->method != ANY)
		request_put(request, MADCORE_A_METHOD, &method, sizeof(method));
	if (filter->attribute != ANY)
		request_put(request, MADCORE_A_ATTRIBUTE, &attribute, sizeof(attribute));
	if (filter->tid != ANY)
		request_put(request, MADCORE_A_TID, &filter->tid, sizeof(filter->tid));
	put_unless_any(request, MADCORE_A_AGENT, filter->agent);
	put_unless_any(request, MADCORE_A_LID, filter->lid);
	put_unless_any(request, MADCORE_A_PID, filter->pid);
	put_unless_any(request, MADCORE_A_STATUS, filter->status);
}

static bool accepts(__u64 wanted, __u64 value)
{
	return wanted == ANY || wanted == value;
}

bool filter_passes(const struct filter *filter, const struct reply *reply,
		   const struct umad_hdr *hdr)
{
	__u64 tid = be64toh(hdr->tid);

	return filter->classes[hdr->mgmt_class] && accepts(filter->method, hdr->method) &&
	       accepts(filter->attribute, be16toh(hdr->attr_id)) &&
	       accepts(filter->tid, filter->tid > UINT32_MAX ? tid : (uint32_t)tid) &&
	       (filter->status == MADCORE_ANY_ERROR ? status_of(hdr) :
						      accepts(filter->status, status_of(hdr))) &&
	       reply_matches(reply, MADCORE_A_AGENT, filter->agent) &&
	       reply_matches(reply, MADCORE_A_PID, filter->pid) &&
	       reply_matches(reply, MADCORE_A_LID, filter->lid);
}
