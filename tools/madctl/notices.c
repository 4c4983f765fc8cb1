// SPDX-License-Identifier: GPL-2.0-only
/* madctl events. Subscriptions are made through umad, not through netlink. */
#include <endian.h>
#include <errno.h>
#include <infiniband/umad.h>
#include <madcore.h>
#include <poll.h>

#include "args.h"
#include "names.h"
#include "output.h"
#include "ports.h"

#define TYPE_MAX	MADCORE_NOTICE_TYPE

/* A subscription is to the one or the other. */
enum kind { GENERIC, VENDOR, NUM_KINDS };

struct watch {
	struct madcore_filter filter;
	bool kinds[NUM_KINDS];
	const char *device, *issuer, *subject;
	__u64 count;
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
	record = record_begin();
	put_time(record, now_ns());
	put_port(record, port->device, port->num);
	put_word(record, "event", words[event->type]);
	if (record || event->type != MADCORE_EVENT_NOTICE)
		put_word(record, "kind", kind == GENERIC ? "generic" : "vendor");
	if (event->type == MADCORE_EVENT_NOTICE)
		put_notice(record, &event->notice);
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
		filter->number = parse_name("trap", trap, trap_names, MADCORE_ANY_NUMBER - 1);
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
	if (trap && watch->subject &&
	    (filter->number < MADCORE_TRAP_PORT_UP || filter->number > MADCORE_TRAP_GROUP_DELETED))
		bad_usage("trap '%s' has no 'subject'", trap);
}

/* The first InfiniBand port that is active, or else the first. */
static const struct port *choose_port(const struct ports *ports)
{
	const struct port *chosen = NULL;
	char text[ATTRIBUTE_SIZE];

	for (const struct port *port = ports->at; port < ports->at + ports->count; port++) {
		if (strcmp(port_attribute(port, "link_layer", text), "InfiniBand"))
			continue;
		if (strstr(port_attribute(port, "state", text), "ACTIVE"))
			return port;
		chosen = chosen ?: port;
	}
	if (!chosen)
		die("events need an InfiniBand port");
	return chosen;
}

static void start_watch(const struct port *port, struct watch *watch, struct pollfd *subscriptions)
{
	int umad;

	if (strcmp(module_origin("ib_core"), "madcore") ||
	    strcmp(module_origin("ib_umad"), "madcore"))
		die("events need madcore's ib_core and ib_umad to be loaded; see 'madctl status'");
	umad = umad_open_port(port->device, port->num);
	if (umad < 0)
		die("cannot open the umad device of %s/%u: %s", port->device, port->num,
		    strerror(umad == -EIO ? errno : -umad));

	for (enum kind kind = 0; kind < NUM_KINDS; kind++) {
		subscriptions[kind] = (struct pollfd){ .fd = -1, .events = POLLIN };
		if (!watch->kinds[kind])
			continue;
		watch->filter.generic = kind == GENERIC;
		subscriptions[kind].fd = madcore_subscribe(umad, &watch->filter, 0);
		if (subscriptions[kind].fd < 0)
			die("cannot subscribe on %s/%u: %s", port->device, port->num,
			    strerror(errno));
	}
	umad_close_port(umad);
}

static void run_events(char **words)
{
	struct watch watch = { .filter = MADCORE_TRAP_FILTER(MADCORE_ANY_NUMBER) };
	struct pollfd subscriptions[NUM_KINDS];
	struct madcore_event event;
	const struct port *port;
	struct ports ports;

	parse_watch(words, &watch);
	ports = sysfs_ports(watch.device);
	port = choose_port(&ports);
	port_parse_gid(port, "gid", watch.issuer, watch.filter.issuer_gid);
	port_parse_gid(port, "subject", watch.subject, watch.filter.subject_gid);
	start_watch(port, &watch, subscriptions);

	while (watch.count) {
		if (poll(subscriptions, NUM_KINDS, -1) < 0)
			die("cannot wait for events: %s", strerror(errno));
		for (enum kind kind = 0; kind < NUM_KINDS && watch.count; kind++) {
			if (!subscriptions[kind].revents)
				continue;
			if (madcore_read_events(subscriptions[kind].fd, &event, 1) != 1)
				die("cannot read events: %s", strerror(errno));
			print_event(port, kind, &event);
			if (event.type == MADCORE_EVENT_GONE)
				die("%s was removed", port->device);
			watch.count -= event.type == MADCORE_EVENT_NOTICE;
		}
	}
	ports_free(&ports);
}

const struct object events_object = {
	.name = "events",
	.summary = "the fabric's Notices as they come",
	.help = "Usage: madctl events [DEVICE[/PORT]] [GENERIC | VENDOR] [type TYPE]\n"
		"                     [lid LID[-LID] | gid GID] [count N]\n"
		"GENERIC := [generic] [trap TRAP] [producer PRODUCER] [subject GID]\n"
		"VENDOR  := [vendor [ID]] [device_id ID]\n"
		"Subscribe at the SA through the first active port, and print a line for each\n"
		"Notice. 'lid' and 'gid' are the issuer's; 'subject' is the port or group that\n"
		"traps 64 to 67 are about. A GUID will do for a GID. Other lines tell how the\n"
		"subscription fares.\n",
	.run = run_events,
};
