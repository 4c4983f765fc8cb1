// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>

#include "args.h"
#include "listing.h"
#include "names.h"
#include "owner.h"
#include "saved.h"

#define QPN_MAX		0xfffffe
#define OUI_MAX		0xffffff
#define SL_MAX		0xf
#define FLOW_LABEL_MAX	0xfffff
#define DEFAULT_QKEY	0x80010000
#define DEFAULT_PKEY	0xffff

struct wanted {
	__u64 class;
	__u64 lid;
};

struct origin {
	uint8_t class;
	uint32_t oui, lid, qpn;
	uint8_t gid[GID_SIZE];
};

struct listing {
	struct saved_items *items;
	const struct ports *ports;
};

/* " gid GID", or "" for zeros; to free. */
static char *gid_term(const uint8_t *gid)
{
	char text[GID_TEXT_SIZE];

	return gid_is_zero(gid) ? format("%s", "") : format(" gid %s", gid_text(gid, text));
}

static struct saved_item item_of(const struct port *port, const struct origin *origin,
				 const struct madcore_target *target)
{
	char *class = name_or_hex(name_of(class_names, origin->class), origin->class, 2);
	char *oui = origin->oui ? format(" oui 0x%06x", origin->oui) : NULL;
	char *from = gid_term(origin->gid), *to = gid_term(target->gid);
	char *name = format("class %s%s lid %u%s qpn %u", class, oui ?: "", origin->lid, from,
			    origin->qpn);
	char *value = format("to lid %u%s qpn %u qkey 0x%08x pkey 0x%04x sl %u tclass %u flow %u",
			     target->lid, to, target->qpn, target->qkey ?: DEFAULT_QKEY,
			     target->pkey ?: DEFAULT_PKEY, target->sl, target->traffic_class,
			     target->flow_label);

	free(class);
	free(oui);
	free(from);
	free(to);
	return saved_item(SAVED_REDIRECT, "redirect add", port, name, value);
}

static void list_redirect(const struct reply *reply, void *context)
{
	const struct listing *listing = context;
	const struct port *port = port_of_reply(listing->ports, reply);
	struct madcore_target target = {};
	struct origin origin = {
		.class = reply_number(reply, MADCORE_A_CLASS),
		.oui = reply_number(reply, MADCORE_A_OUI),
		.lid = reply_number(reply, MADCORE_A_LID),
		.qpn = reply_number(reply, MADCORE_A_REMOTE_QPN),
	};

	if (!port || !reply->attrs[MADCORE_A_PERMANENT])
		return;
	nla_memcpy(origin.gid, reply->attrs[MADCORE_A_GID], sizeof(origin.gid));
	nla_memcpy(&target, reply->attrs[MADCORE_A_TARGET], sizeof(target));
	saved_add(listing->items, item_of(port, &origin, &target));
}

void list_redirects(struct saved_items *items, const struct ports *ports)
{
	dump(MADCORE_CMD_REDIRECT_GET, NULL, list_redirect, &(struct listing){ items, ports });
}

static void put_target(json_object *record, struct nlattr *attr)
{
	struct madcore_target target = {};

	nla_memcpy(&target, attr, sizeof(target));
	put_number(record, "lid", target.lid);
	put_gid(record, "gid", target.gid);
	put_number(record, "qpn", target.qpn);
	if (target.qkey)
		put_hex(record, "qkey", target.qkey, 8);
	if (target.pkey)
		put_hex(record, "pkey", target.pkey, 4);
	if (target.flags & MADCORE_TARGET_SL || target.sl)
		put_number(record, "sl", target.sl);
	if (target.flags & MADCORE_TARGET_FLOW || target.traffic_class || target.flow_label) {
		put_number(record, "tclass", target.traffic_class);
		put_number(record, "flow", target.flow_label);
	}
}

static json_object *begin_record(const struct reply *reply)
{
	json_object *record = record_begin();

	put_port(record, reply_text(reply, MADCORE_A_DEVICE_NAME),
		 reply_number(reply, MADCORE_A_PORT));
	return record;
}

static void show_entry(const struct reply *reply, void *context)
{
	uint8_t class = reply_number(reply, MADCORE_A_CLASS);
	const struct wanted *wanted = context;
	json_object *record;

	if (!reply_matches(reply, MADCORE_A_CLASS, wanted->class) ||
	    !reply_matches(reply, MADCORE_A_LID, wanted->lid))
		return;
	record = begin_record(reply);
	put_named(record, "class", class, 2, name_of(class_names, class));
	if (reply->attrs[MADCORE_A_OUI])
		put_hex(record, "oui", reply_number(reply, MADCORE_A_OUI), 6);
	put_number(record, "lid", reply_number(reply, MADCORE_A_LID));
	if (reply->attrs[MADCORE_A_GID])
		put_gid(record, "gid", nla_data(reply->attrs[MADCORE_A_GID]));
	put_number(record, "qpn", reply_number(reply, MADCORE_A_REMOTE_QPN));

	if (!record)
		put_flag(NULL, "to", true);
	put_target(record ? put_object(record, "to") : NULL, reply->attrs[MADCORE_A_TARGET]);
	put_number(record, "hits", reply_number(reply, MADCORE_A_COUNT));
	put_flag(record, "permanent", reply->attrs[MADCORE_A_PERMANENT]);
	if (reply->attrs[MADCORE_A_EXPIRES_MS])
		put_number(record, "expires_ms", reply_number(reply, MADCORE_A_EXPIRES_MS));
	record_end(record);
}

static void show_offer(const struct reply *reply, void *unused)
{
	json_object *record = begin_record(reply), *targets;
	struct nlattr *target = NULL;

	(void)unused;
	put_owner(record, reply);
	put_claim(record, reply);
	targets = record ? put_array(record, "to") : NULL;
	while ((target = reply_next(reply, MADCORE_A_TARGET, target))) {
		if (!record)
			put_flag(NULL, "to", true);
		put_target(record ? add_element(targets, json_object_new_object()) : NULL, target);
	}
	record_end(record);
}

static void show_entries(char **words)
{
	const char *class = NULL, *lid = NULL;
	const struct keyword keywords[] = { KEYWORD("class", &class), KEYWORD("lid", &lid), {} };
	const char *device = parse_keywords(words, keywords);
	struct wanted wanted = {
		.class = class ? parse_class(class) : ANY,
		.lid = parse_optional("lid", lid, 0, LID_MAX, ANY),
	};

	list_ports(MADCORE_CMD_REDIRECT_GET, device, show_entry, &wanted);
}

static void flush_entries(char **words)
{
	const char *all = NULL;
	const struct keyword keywords[] = { BARE_KEYWORD("all", &all), {} };
	const char *device = parse_keywords(words, keywords);

	flush_ports(MADCORE_CMD_REDIRECT_FLUSH, device, all);
}

/* Leaves a GUID without its prefix, and returns the GID as it was typed. */
static const char *parse_target(char **words, struct madcore_target *target)
{
	const char *lid = NULL, *gid = NULL, *qpn = NULL, *qkey = NULL, *pkey = NULL, *sl = NULL;
	const char *tclass = NULL, *flow = NULL;
	const struct keyword keywords[] = {
		KEYWORD("lid", &lid), KEYWORD("gid", &gid), KEYWORD("qpn", &qpn),
		KEYWORD("qkey", &qkey), KEYWORD("pkey", &pkey), KEYWORD("sl", &sl),
		KEYWORD("tclass", &tclass), KEYWORD("flow", &flow), {}
	};
	const char *stray = parse_keywords(words, keywords);

	if (stray)
		bad_usage("'%s' is not a keyword of a target (%s)", stray, keyword_list);
	if (!lid)
		bad_usage("'to' needs a 'lid'");
	*target = (struct madcore_target){
		.lid = parse_number("lid", lid, 1, LID_MAX),
		.qpn = parse_optional("qpn", qpn, 1, QPN_MAX, 1),
		.qkey = parse_optional("qkey", qkey, 1, UINT32_MAX, 0),
		.pkey = parse_optional("pkey", pkey, 1, UINT16_MAX, 0),
		.sl = parse_optional("sl", sl, 0, SL_MAX, 0),
		.traffic_class = parse_optional("tclass", tclass, 0, UINT8_MAX, 0),
		.flow_label = parse_optional("flow", flow, 0, FLOW_LABEL_MAX, 0),
		.flags = (sl ? MADCORE_TARGET_SL : 0) | (tclass || flow ? MADCORE_TARGET_FLOW : 0),
	};
	if (gid)
		parse_gid("gid", gid, target->gid);
	return gid;
}

/* Also gives its one port. */
static struct origin parse_origin(char **words, struct ports *ports)
{
	const char *class = NULL, *oui = NULL, *lid = NULL, *gid = NULL, *qpn = NULL;
	const struct keyword keywords[] = {
		KEYWORD("class", &class), KEYWORD("oui", &oui), KEYWORD("lid", &lid),
		KEYWORD("gid", &gid), KEYWORD("qpn", &qpn), {}
	};
	const char *device = parse_keywords(words, keywords);
	struct origin origin = {
		.class = class ? parse_class(class) : 0,
		.oui = parse_optional("oui", oui, 0, OUI_MAX, 0),
		.lid = parse_optional("lid", lid, 1, LID_MAX, 0),
		.qpn = parse_optional("qpn", qpn, 1, QPN_MAX, 1),
	};

	if (gid)
		parse_gid("gid", gid, origin.gid);
	if (!device || !class || !lid)
		bad_usage("'%s' is missing", !device ? "DEVICE/PORT" : !class ? "class" : "lid");
	*ports = mad_ports(device);
	if (ports->count > 1)
		bad_usage("'%s' has several ports; name one", device);
	port_parse_gid(ports->at, "gid", gid, origin.gid);
	return origin;
}

static struct nl_msg *origin_request(enum madcore_cmd command, const struct port *port,
				     const struct origin *origin)
{
	struct scope scope = scope_of_port(port);
	struct nl_msg *request = request_new(command, &scope);

	request_put(request, MADCORE_A_CLASS, &origin->class, sizeof(origin->class));
	request_u32(request, MADCORE_A_OUI, origin->oui);
	request_u32(request, MADCORE_A_LID, origin->lid);
	request_put(request, MADCORE_A_GID, origin->gid, sizeof(origin->gid));
	request_u32(request, MADCORE_A_REMOTE_QPN, origin->qpn);
	return request;
}

static void request_entry(const struct port *port, const struct origin *origin,
			  const struct madcore_target *target)
{
	struct nl_msg *request = origin_request(MADCORE_CMD_REDIRECT_ADD, port, origin);
	int error;

	request_put(request, MADCORE_A_TARGET, target, sizeof(*target));
	/* At boot, the SM has yet to give the port its P_Keys. */
	if (options.load)
		request_put(request, MADCORE_A_DEFER, "", 0);
	error = request_try(request, NULL, NULL);
	if (error == EINVAL)
		bad_usage("cannot add that entry: %s", request_error());
	if (error)
		die("cannot add the entry: %s", request_error());
}

static void add_entry(char **words)
{
	struct madcore_target target;
	struct origin origin;
	struct ports ports;
	char **to = words;
	const char *gid;

	while (*to && strcmp(*to, "to"))
		to++;
	if (!*to)
		bad_usage("'to' and a target are missing");
	gid = parse_target(to + 1, &target);
	*to = NULL;
	origin = parse_origin(words, &ports);
	port_parse_gid(ports.at, "gid", gid, target.gid);
	if (saved_will_change(item_of(ports.at, &origin, &target)))
		request_entry(ports.at, &origin, &target);
	ports_free(&ports);
}

static void delete_entry(char **words)
{
	struct ports ports;
	struct origin origin = parse_origin(words, &ports);

	if (saved_will_change(item_of(ports.at, &origin, &(struct madcore_target){})))
		request_run(origin_request(MADCORE_CMD_REDIRECT_DEL, ports.at, &origin),
			    "delete the entry", NULL, NULL);
	ports_free(&ports);
}

static void run_redirect(char **words)
{
	if (take_command(&words, "add")) {
		add_entry(words);
	} else if (take_command(&words, "del") || take_command(&words, "delete")) {
		delete_entry(words);
	} else if (take_command(&words, "flush")) {
		flush_entries(words);
	} else if (take_command(&words, "offers")) {
		list_ports(MADCORE_CMD_OFFER_GET, parse_device(words, NULL), show_offer, NULL);
	} else {
		take_command(&words, "show");
		show_entries(words);
	}
}

const struct object redirect_object = {
	.name = "redirect",
	.summary = "where requests are being redirected",
	.help = "Usage: madctl redirect [show] [DEVICE[/PORT]] [class CLASS] [lid LID]\n"
		"       madctl redirect flush [DEVICE[/PORT]] [all]\n"
		"       madctl redirect add DEVICE/PORT ORIGIN to TARGET [--save]\n"
		"       madctl redirect del DEVICE/PORT ORIGIN [--save]\n"
		"       madctl redirect offers [DEVICE[/PORT]]\n"
		"ORIGIN := class CLASS [oui OUI] lid LID [gid GID] [qpn QPN]\n"
		"TARGET := lid LID [gid GID] [qpn QPN] [qkey KEY] [pkey KEY]\n"
		"          [sl SL] [tclass N] [flow N]\n"
		"A port sends its requests for an ORIGIN to the TARGET in its cache. Added\n"
		"entries are permanent: only 'del' and 'flush all' remove them. 'offers' lists\n"
		"where this host sends the requests of others.\n"
		"  --save  keep the change across reboots; see 'madctl set --help'\n",
	.run = run_redirect,
};
