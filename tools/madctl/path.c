// SPDX-License-Identifier: GPL-2.0-only
#include <endian.h>

#include "args.h"
#include "listing.h"
#include "output.h"
#include "ports.h"

#define SL_MASK		0xf
#define QOS_CLASS_SHIFT	4
/* Below its selector. */
#define VALUE_MASK	0x3f
#define MTU_MASK	0x07

/* The start of a PathRecord. */
struct path_record {
	__be64 service_id;
	uint8_t dgid[GID_SIZE], sgid[GID_SIZE];
	__be16 dlid, slid;
	__be32 flow_hops;
	uint8_t traffic_class, num_paths;
	__be16 pkey, qosclass_sl;
	uint8_t mtu, rate;
};

static void show_path(const struct reply *reply, void *wanted_lid)
{
	struct path_record path = {};
	__u64 lid = *(__u64 *)wanted_lid;
	json_object *record;

	nla_memcpy(&path, reply->attrs[MADCORE_A_PATH_RECORD], sizeof(path));
	if (lid != ANY && lid != be16toh(path.dlid))
		return;
	record = record_begin();
	put_port(record, reply_text(reply, MADCORE_A_DEVICE_NAME),
		 reply_number(reply, MADCORE_A_PORT));
	put_gid(record, "dgid", path.dgid);
	put_number(record, "dlid", be16toh(path.dlid));
	put_gid(record, "sgid", path.sgid);
	put_number(record, "slid", be16toh(path.slid));
	put_hex(record, "pkey", be16toh(path.pkey), 4);
	put_number(record, "sl", be16toh(path.qosclass_sl) & SL_MASK);
	put_number(record, "qos_class", be16toh(path.qosclass_sl) >> QOS_CLASS_SHIFT);
	put_number(record, "mtu", 128U << (path.mtu & MTU_MASK));
	put_number(record, "rate_code", path.rate & VALUE_MASK);
	put_hex(record, "service_id", be64toh(path.service_id), 16);
	put_number(record, "hits", reply_number(reply, MADCORE_A_COUNT));
	put_number(record, "expires_ms", reply_number(reply, MADCORE_A_EXPIRES_MS));
	record_end(record);
}

static void show_paths(char **words)
{
	const char *text = NULL;
	const struct keyword keywords[] = { KEYWORD("lid", &text), {} };
	const char *device = parse_keywords(words, keywords);
	__u64 lid = parse_optional("lid", text, 1, LID_MAX, ANY);

	list_ports(MADCORE_CMD_PATH_GET, device, show_path, &lid);
}

static void run_path(char **words)
{
	if (take_command(&words, "flush")) {
		flush_ports(MADCORE_CMD_PATH_FLUSH, parse_device(words, NULL), false);
	} else {
		take_command(&words, "show");
		show_paths(words);
	}
}

const struct object path_object = {
	.name = "path",
	.summary = "the cache of the SA's paths",
	.help = "Usage: madctl path [show] [DEVICE[/PORT]] [lid LID]\n"
		"       madctl path flush [DEVICE[/PORT]]\n"
		"List or forget the answers to PathRecord queries that a port has kept. The\n"
		"cache is off until 'madctl set cache_paths on'. 'lid' is the destination's.\n",
	.run = run_path,
};
