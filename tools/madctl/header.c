// SPDX-License-Identifier: GPL-2.0-only
#include <endian.h>
#include <infiniband/umad_sm.h>
#include <infiniband/umad_str.h>

#include "header.h"
#include "names.h"
#include "table.h"

#define COMMON_STATUS	(UMAD_STATUS_BUSY | UMAD_STATUS_REDIRECT | UMAD_STATUS_INVALID_FIELD_MASK)

static const struct name device_statuses[] = {
	{ 0x0100, "No response from the I/O controller" }, { 0x0200, "No service entries" },
	{ 0x8000, "General failure of the I/O controller" },
	{}
};

uint16_t status_of(const struct umad_hdr *hdr)
{
	uint16_t status = be16toh(hdr->status);

	return hdr->mgmt_class == UMAD_CLASS_SUBN_DIRECTED_ROUTE ? status & ~UMAD_SMP_DIRECTION :
								   status;
}

char *status_text(const struct umad_hdr *hdr)
{
	uint16_t status = status_of(hdr);
	const char *text = NULL;

	if (status & COMMON_STATUS)
		text = umad_common_mad_status_str(htobe16(status));
	else if (hdr->mgmt_class == UMAD_CLASS_SUBN_ADM && status & UMAD_STATUS_CLASS_MASK)
		text = umad_sa_mad_status_str(htobe16(status));
	else if (hdr->mgmt_class == UMAD_CLASS_DEVICE_MGMT)
		text = name_of(device_statuses, status);
	return format("%s", text ?: "Specific to the class");
}

char *route_text(const uint8_t *ports, int hops)
{
	char *path = format("0");

	for (int i = 0; i < hops; i++)
		join(&path, format("%u", ports[i]));
	return path;
}

char *destination_text(const struct reply *reply)
{
	struct nlattr *gid = reply->attrs[MADCORE_A_GID], *hops = reply->attrs[MADCORE_A_PATH];
	char text[GID_TEXT_SIZE], *path, *result;

	if (!hops)
		return format("lid %llu%s%s", reply_number(reply, MADCORE_A_LID),
			      gid ? " gid " : "", gid ? gid_text(nla_data(gid), text) : "");
	path = route_text(nla_data(hops), nla_len(hops));
	result = format("path %s", path);
	free(path);
	return result;
}

void put_destination(json_object *record, const struct reply *reply)
{
	struct nlattr *gid = reply->attrs[MADCORE_A_GID], *hops = reply->attrs[MADCORE_A_PATH];

	if (hops)
		put_taken(record, "path", route_text(nla_data(hops), nla_len(hops)));
	else
		put_number(record, "lid", reply_number(reply, MADCORE_A_LID));
	if (gid)
		put_gid(record, "gid", nla_data(gid));
}

void put_operation(json_object *record, uint8_t class, uint8_t method, uint16_t attribute)
{
	put_named(record, "class", class, 2, name_of(class_names, class));
	put_named(record, "method", method, 2, method_name(class, method));
	put_named(record, "attribute", attribute, 4, attribute_name(class, attribute));
}

void put_header(json_object *record, const struct umad_hdr *hdr)
{
	put_operation(record, hdr->mgmt_class, hdr->method, be16toh(hdr->attr_id));
	if (hdr->attr_mod || record)
		put_hex(record, "modifier", be32toh(hdr->attr_mod), 1);
	if (status_of(hdr) || record)
		put_hex(record, "status", status_of(hdr), 4);
	if (status_of(hdr))
		put_remark(record, "status_name", status_text(hdr));
	put_taken(record, "tid", format("0x%016llx", (__u64)be64toh(hdr->tid)));
}
