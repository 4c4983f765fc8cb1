// SPDX-License-Identifier: GPL-2.0-only
/*
 * madctl events. Subscriptions are made through umad, not through netlink. What happens to the
 * port itself is polled.
 */
#include <endian.h>
#include <errno.h>
#include <madcore.h>
#include <poll.h>
#include <unistd.h>

#include "args.h"
#include "names.h"
#include "nodes.h"
#include "output.h"

#define TYPE_MAX	MADCORE_NOTICE_TYPE
#define PORT_POLL_MS	200

/* A subscription is to the one or the other. */
enum kind { GENERIC, VENDOR, NUM_KINDS };

struct watch {
	struct madcore_filter filter;
	bool kinds[NUM_KINDS];
	const char *device, *issuer, *subject;
	__u64 count;
	/* A list of traps is one subscription, so that they keep their order. */
	uint16_t *traps;
	size_t num_traps;

	struct port port;
	__u64 guid;		/* the port's, which outlasts a reset of its device */
	uint32_t sm_lid;	/* when it was last active */
	bool knows_nodes;
};

enum shape { DECIMAL, HEX, GID };

/* Where the generic traps have what, in DataDetails. */
static const struct detail {
	uint16_t first_trap, last_trap;
	const char *key;
	uint8_t offset, size;
	enum shape shape;
} details[] = {
	{ 64, 67, "subject", MADCORE_NOTICE_SUBJECT, GID_SIZE, GID },
	{ 128, 128, "switch_lid", 0, 2, DECIMAL },
	{ 129, 131, "at_lid", 2, 2, DECIMAL },
	{ 129, 131, "at_port", 4, 1, DECIMAL },
	{ 144, 145, "at_lid", 2, 2, DECIMAL },
	{ 144, 144, "capabilities", 6, 4, HEX },
	{ 144, 144, "changes", 10, 2, HEX },
	{ 145, 145, "system_guid", 6, 8, HEX },
	{ 256, 256, "from_lid", 2, 2, DECIMAL },
	{ 256, 256, "method", 6, 1, HEX },
	{ 256, 256, "attribute", 8, 2, HEX },
	{ 257, 259, "from_lid", 2, 2, DECIMAL },
	{ 257, 259, "to_lid", 4, 2, DECIMAL },
	{ 257, 258, "key", 6, 4, HEX },
	{ 259, 259, "key", 6, 2, HEX },
	{ 257, 258, "from_qpn", 11, 3, DECIMAL },
	{ 257, 258, "to_qpn", 15, 3, DECIMAL },
};

static __u64 big_endian(const uint8_t *bytes, int size)
{
	__u64 value = 0;

	while (size--)
		value = value << 8 | *bytes++;
	return value;
}

static void put_bytes(json_object *record, const char *key, const uint8_t *bytes, size_t size)
{
	char *text = must(calloc(size + 2, 2));

	memcpy(text, "0x", 2);
	for (size_t i = 0; i < size; i++)
		sprintf(text + 2 + 2 * i, "%02x", bytes[i]);
	put_text(record, key, text);
	free(text);
}

/* False if the trap is not known. */
static bool put_details(json_object *record, uint16_t trap, const uint8_t *data)
{
	bool known = false;

	for (const struct detail *at = details; at < details + ARRAY_SIZE(details); at++) {
		const uint8_t *field = data + at->offset;

		if (trap < at->first_trap || trap > at->last_trap)
			continue;
		known = true;
		if (at->shape == GID)
			put_gid(record, at->key, field);
		else if (at->size == sizeof(__u64))
			put_bytes(record, at->key, field, at->size);
		else if (at->shape == HEX)
			put_hex(record, at->key, big_endian(field, at->size), 2 * at->size);
		else
			put_number(record, at->key, big_endian(field, at->size));
	}
	return known;
}

/* The port that the Notice is about, or else its issuer. A group has no name. */
static const char *name_of_node(const struct port *port, const struct madcore_notice *notice)
{
	const uint8_t *subject = notice->details + MADCORE_NOTICE_SUBJECT;
	uint16_t trap = notice->generic_type & MADCORE_NOTICE_GENERIC ? be16toh(notice->number) : 0;
	__u64 guid = big_endian(subject + sizeof(guid), sizeof(guid));

	if (trap == MADCORE_TRAP_GROUP_CREATED || trap == MADCORE_TRAP_GROUP_DELETED)
		return NULL;
	if (trap != MADCORE_TRAP_PORT_UP && trap != MADCORE_TRAP_PORT_DOWN)
		return node_name(be16toh(notice->issuer_lid), 0);
	if (trap == MADCORE_TRAP_PORT_UP && guid)
		nodes_learn(port, 0, guid);
	return node_name(0, guid);
}

/* Last in its line, as it may have spaces. */
static void put_node(json_object *record, const char *name)
{
	if (name)
		put_taken(record, "node", format(record ? "%s" : "\"%s\"", name));
}

static json_object *begin_event(const struct port *port, const char *event)
{
	json_object *record = record_begin();

	put_date(record, now_ns());
	put_port(record, port->device, port->num);
	put_word(record, "event", event);
	return record;
}

static void put_notice(json_object *record, const struct madcore_notice *notice)
{
	uint32_t producer = big_endian(notice->producer, sizeof(notice->producer));
	unsigned int type = notice->generic_type & MADCORE_NOTICE_TYPE;
	bool generic = notice->generic_type & MADCORE_NOTICE_GENERIC;
	uint16_t number = be16toh(notice->number);

	if (generic) {
		put_number(record, "trap", number);
		if (name_of(trap_names, number))
			put_word(record, "trap_name", name_of(trap_names, number));
		put_named(record, "producer", producer, 6, name_of(producer_names, producer));
	} else {
		put_hex(record, "vendor", producer, 6);
		put_hex(record, "device_id", number, 4);
	}
	put_named(record, "type", type, 2, name_of(notice_type_names, type));
	put_number(record, "lid", be16toh(notice->issuer_lid));
	put_gid(record, "gid", notice->issuer_gid);
	if (!generic || !put_details(record, number, notice->details))
		put_bytes(record, "details", notice->details, sizeof(notice->details));
}

static void print_event(const struct port *port, enum kind kind, const struct madcore_event *event)
{
	static const char * const words[] = {
		[MADCORE_EVENT_NOTICE] = "notice",
		[MADCORE_EVENT_ACCEPTED] = "accepted",
		[MADCORE_EVENT_REFUSED] = "refused",
		[MADCORE_EVENT_MISSED] = "missed",
		[MADCORE_EVENT_LOST] = "lost",
		[MADCORE_EVENT_GONE] = "gone",
	};
	json_object *record;

	if (event->type >= ARRAY_SIZE(words))
		return;
	record = begin_event(port, words[event->type]);
	if (record || event->type != MADCORE_EVENT_NOTICE)
		put_word(record, "kind", kind == GENERIC ? "generic" : "vendor");
	if (event->type == MADCORE_EVENT_NOTICE) {
		put_notice(record, &event->notice);
		put_node(record, name_of_node(port, &event->notice));
	}
	if (event->type == MADCORE_EVENT_REFUSED)
		put_hex(record, "status", event->status, 4);
	if (event->type == MADCORE_EVENT_LOST)
		put_number(record, "count", event->lost);
	record_end(record);
	flush_output();
}

static void parse_lids(const char *text, struct madcore_filter *filter)
{
	char *first = format("%s", text), *last = first;

	strsep(&last, "-");
	filter->lid_begin = parse_number("lid", first, 1, MADCORE_ANY_LID - 1);
	filter->lid_end = parse_optional("the last lid", last, filter->lid_begin,
					 MADCORE_ANY_LID - 1, 0);
	free(first);
}

static void parse_traps(const char *list, struct watch *watch)
{
	char *copy = format("%s", list), *rest = copy;
	uint16_t trap = 0;

	while (rest) {
		trap = parse_name("trap", strsep(&rest, ","), trap_names, MADCORE_ANY_NUMBER - 1);
		if (watch->subject &&
		    (trap < MADCORE_TRAP_PORT_UP || trap > MADCORE_TRAP_GROUP_DELETED))
			bad_usage("trap '%s' has no 'subject'", list);
		*(uint16_t *)append(&watch->traps, &watch->num_traps, sizeof(trap)) = trap;
	}
	if (watch->num_traps == 1)
		watch->filter.number = trap;
	free(copy);
}

static void parse_watch(char **words, struct watch *watch)
{
	const char *generic = NULL, *trap = NULL, *producer = NULL, *vendor = NULL, *id = NULL;
	const char *type = NULL, *lids = NULL, *count = NULL;
	const struct keyword keywords[] = {
		BARE_KEYWORD("generic", &generic), KEYWORD("trap", &trap),
		KEYWORD("producer", &producer), KEYWORD("subject", &watch->subject),
		{ "vendor", &vendor, is_number }, KEYWORD("device_id", &id), KEYWORD("type", &type),
		KEYWORD("lid", &lids), KEYWORD("gid", &watch->issuer), KEYWORD("count", &count), {}
	};
	struct madcore_filter *filter = &watch->filter;

	watch->device = parse_keywords(words, keywords);
	watch->count = parse_optional("count", count, 1, UINT32_MAX, UINT64_MAX);
	watch->kinds[GENERIC] = !vendor && !id;
	watch->kinds[VENDOR] = !generic && !trap && !producer && !watch->subject;
	if (!watch->kinds[GENERIC] && !watch->kinds[VENDOR])
		bad_usage("'%s' does not go with what is for generic Notices",
			  vendor ? "vendor" : "device_id");

	if (trap)
		parse_traps(trap, watch);
	if (id)
		filter->number = parse_number("device_id", id, 0, MADCORE_ANY_NUMBER - 1);
	if (producer)
		filter->producer = parse_name("producer", producer, producer_names,
					      MADCORE_ANY_PRODUCER - 1);
	if (vendor && *vendor)
		filter->producer = parse_number("vendor", vendor, 0, MADCORE_ANY_PRODUCER - 1);
	if (type)
		filter->type = parse_name("type", type, notice_type_names, TYPE_MAX);
	if (lids)
		parse_lids(lids, filter);
	if (watch->issuer)
		parse_gid("gid", watch->issuer, filter->issuer_gid);
	if (watch->subject)
		parse_gid("subject", watch->subject, filter->subject_gid);

	if (lids && watch->issuer)
		bad_usage("'lid' and 'gid' both name the issuer; give one");
}

/* The first InfiniBand port with an SA that is active, or else the first. */
static const struct port *choose_port(const struct ports *ports)
{
	const struct port *chosen = NULL;

	for (const struct port *port = ports->at; port < ports->at + ports->count; port++) {
		if (!port->has_sa || port->is_opa)
			continue;
		if (port_is_active(port))
			return port;
		chosen = chosen ?: port;
	}
	if (!chosen)
		die("events need a port with an SA; RoCE, Omni-Path and planes have none");
	return chosen;
}

static void explain_silence(const struct port *port)
{
	bool full;

	port_default_pkey(port, &full);
	if (!port_is_active(port))
		say("%s/%u is not active; waiting for its link and an SM", port->device, port->num);
	else if (!full)
		say("%s/%u is not a full member of the default partition, so %s", port->device,
		    port->num, "OpenSM will report little or nothing to it");
}

static void start_watch(struct watch *watch, struct pollfd *subscriptions)
{
	const struct port *port = &watch->port;
	int umad = query_open_umad(port);

	if (umad < 0)
		die("cannot open the umad device of %s/%u: %s", port->device, port->num,
		    strerror(errno));
	for (enum kind kind = 0; kind < NUM_KINDS; kind++) {
		subscriptions[kind] = (struct pollfd){ .fd = -1, .events = POLLIN };
		if (!watch->kinds[kind])
			continue;
		watch->filter.generic = kind == GENERIC;
		subscriptions[kind].fd = madcore_subscribe(umad, &watch->filter, 0);
		if (subscriptions[kind].fd < 0)
			die("cannot subscribe on %s/%u: %s", port->device, port->num,
			    errno == EOPNOTSUPP ? "an mlx4 virtual function gets no Reports" :
						  strerror(errno));
	}
	close(umad);
	explain_silence(port);
}

/* After a reset of its firmware, a port comes back as that of a new device. */
static bool find_port_again(struct watch *watch)
{
	struct ports ports = mad_ports(NULL);
	bool found = false;

	for (size_t i = 0; i < ports.count && !found; i++) {
		found = port_guid(&ports.at[i]) == watch->guid;
		if (found)
			watch->port.index = ports.at[i].index;
	}
	ports_free(&ports);
	return found && port_refresh(&watch->port);
}

/* A link can go down and come up again between two looks. */
static void watch_port(struct watch *watch)
{
	struct port *port = &watch->port, before = *port;
	json_object *record;
	bool went_down;

	if (!port_refresh(port) && !find_port_again(watch))
		port->state = PORT_DOWN;
	went_down = port->link_downs != before.link_downs ||
		    (port_is_active(&before) && !port_is_active(port));
	if (went_down && port_is_active(&before))
		record_end(begin_event(port, "port_down"));
	if (port_is_active(port) && (went_down || !port_is_active(&before))) {
		record = begin_event(port, "port_up");
		put_number(record, "lid", port->lid);
		record_end(record);
		explain_silence(port);
	}
	if (port_is_active(port) && port->sm_lid != watch->sm_lid) {
		watch->sm_lid = port->sm_lid;
		record = begin_event(port, "sm_changed");
		put_number(record, "sm_lid", port->sm_lid);
		put_node(record, node_name(port->sm_lid, 0));
		record_end(record);
	}
	flush_output();
}

static bool is_wanted(const struct watch *watch, const struct madcore_event *event)
{
	for (size_t i = 0; i < watch->num_traps; i++)
		if (watch->traps[i] == be16toh(event->notice.number))
			return true;
	return event->type != MADCORE_EVENT_NOTICE || !watch->num_traps;
}

static void take_event(struct watch *watch, enum kind kind, int subscription)
{
	struct madcore_event event;

	if (madcore_read_events(subscription, &event, 1) != 1)
		die("cannot read events: %s", strerror(errno));
	if (!is_wanted(watch, &event))
		return;
	/* Now, since the SA forgets a port that goes down. */
	if (event.type == MADCORE_EVENT_ACCEPTED && !watch->knows_nodes) {
		nodes_learn(&watch->port, 0, 0);
		watch->knows_nodes = true;
	}
	print_event(&watch->port, kind, &event);
	if (event.type == MADCORE_EVENT_GONE)
		die("%s was removed", watch->port.device);
	watch->count -= event.type == MADCORE_EVENT_NOTICE;
}

static void require_ours(const char *module)
{
	if (strcmp(module_origin(module), "madcore"))
		die("events need madcore's ib_core and ib_umad to be loaded; see 'madctl status'");
}

static void run_events(char **words)
{
	struct watch watch = { .filter = MADCORE_TRAP_FILTER(MADCORE_ANY_NUMBER) };
	struct pollfd subscriptions[NUM_KINDS];
	struct ports ports;

	parse_watch(words, &watch);
	nodes_read_map();
	require_ours("ib_core");
	ports = mad_ports_in_detail(watch.device);
	watch.port = *choose_port(&ports);
	watch.port.device = format("%s", watch.port.device);
	ports_free(&ports);
	require_ours("ib_umad");
	watch.guid = port_guid(&watch.port);
	watch.sm_lid = watch.port.sm_lid;
	port_parse_gid(&watch.port, "gid", watch.issuer, watch.filter.issuer_gid);
	port_parse_gid(&watch.port, "subject", watch.subject, watch.filter.subject_gid);
	start_watch(&watch, subscriptions);

	while (watch.count) {
		if (poll(subscriptions, NUM_KINDS, PORT_POLL_MS) < 0)
			die("cannot wait for events: %s", strerror(errno));
		watch_port(&watch);
		for (enum kind kind = 0; kind < NUM_KINDS && watch.count; kind++)
			if (subscriptions[kind].revents)
				take_event(&watch, kind, subscriptions[kind].fd);
	}
	free(watch.port.device);
	free(watch.traps);
}

const struct object events_object = {
	.name = "events",
	.summary = "the fabric's Notices as they come",
	.help = "Usage: madctl events [DEVICE[/PORT]] [GENERIC | VENDOR] [type TYPE]\n"
		"                     [lid LID[-LID] | gid GID] [count N]\n"
		"GENERIC := [generic] [trap TRAP[,TRAP]...] [producer PRODUCER] [subject GID]\n"
		"VENDOR  := [vendor [ID]] [device_id ID]\n"
		"Subscribe at the SA through the first active port, and print a line for each\n"
		"Notice. 'lid' and 'gid' are the issuer's; 'subject' is the port or group that\n"
		"traps 64 to 67 are about. A GUID will do for a GID. Other lines tell how the\n"
		"subscription fares, and when this port goes down or up or gets another SM.\n"
		"  --node-name-map FILE  name nodes by this, as the diagnostics do\n",
	.run = run_events,
};
