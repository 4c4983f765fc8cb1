// SPDX-License-Identifier: GPL-2.0-only
#include "prometheus.h"
#include "text.h"

static const struct {
	const char *prefix;
	const char *per;
} families[] = {
	[SECTION_PORTS] = { "madcore", "port or QP" },
	[SECTION_CLASSES] = { "madcore_class", "management class" },
	[SECTION_AGENTS] = { "madcore_agent", "agent" },
	[SECTION_TIMEOUTS] = { "madcore_destination", "destination" },
	[SECTION_SOURCES] = { "madcore_source", "source and request" },
};

/* The default: a port's QPs are added up, and only every few buckets are shown. */
static bool compact;
/* Those that end at 256 us, 1 ms and so on, up to 17 s. */
#define FIRST_COMPACT_US	256
#define LAST_COMPACT_US		0x1000000
#define EVEN_BITS		0x55555555

/* What struct port has for a gauge. */
static const struct {
	const char *name, *type, *help;
	size_t offset;
} port_gauges[] = {
	{ "port_state", "gauge", "1 down, 2 init, 3 armed, 4 active",
	  offsetof(struct port, state) },
	{ "port_downs_total", "counter", "How often the port has ceased to be active",
	  offsetof(struct port, link_downs) },
	{ "sm_lid", "gauge", "The LID of the port's SM, or 0", offsetof(struct port, sm_lid) },
	{ "sa_window", "gauge", "Queries that pacing lets the port have at the SA",
	  offsetof(struct port, sa_window) },
	{ "sa_outstanding", "gauge", "Paced queries at the SA",
	  offsetof(struct port, sa_outstanding) },
	{ "sa_waiting", "gauge", "Queries that pacing holds back",
	  offsetof(struct port, sa_waiting) },
	{ "redirects", "gauge", "Entries in the redirect cache", offsetof(struct port, redirects) },
};

static void print_label(const char *before, const char *name, const char *value)
{
	char *safe = text_for_label(value);

	printf("%s%s=\"%s\"", before, name, safe);
	free(safe);
}

static void describe(enum section section, const char *name, const char *type, const char *help)
{
	printf("# HELP %s_%s %s, per %s.\n", families[section].prefix, name, help,
	       families[section].per);
	printf("# TYPE %s_%s %s\n", families[section].prefix, name, type);
}

/* Leaves the braces open. */
static void begin_sample(enum section section, const char *name, const struct row *row)
{
	printf("%s_%s", families[section].prefix, name);
	print_label("{", "device", row->device);
	printf(",port=\"%u\"", row->port);
	if (!compact)
		printf(",qp=\"%u\"", row->qpn);
	if (section == SECTION_CLASSES)
		print_label(",", "class", row->label);
	if (section == SECTION_AGENTS) {
		printf(",agent=\"%u\"", row->id);
		print_label(",", "owner", row->label);
	}
	if (section == SECTION_TIMEOUTS)
		print_label(",", "destination", row->label);
	if (section == SECTION_SOURCES) {
		printf(",lid=\"%u\"", row->id);
		print_label(",", "request", row->label);
	}
}

static void end_sample(__u64 value)
{
	printf("} %llu\n", value);
}

/* Only a QP shows its zeros: rate() needs them, but for every agent they would be too many. */
static void print_counters(enum section section, const struct rows *rows, enum figure_kind kind)
{
	const char *name = kind == FIGURE_DROP ? "drops_total" : "events_total";
	const char *label = kind == FIGURE_DROP ? "reason" : "event";

	describe(section, name, "counter",
		 kind == FIGURE_DROP ? "MADs dropped" : "Sends, receives and other events");
	for (const struct row *row = rows->at; row < rows->at + rows->count; row++) {
		for (size_t i = 0; i < catalogue_size; i++) {
			if (catalogue[i].kind != kind ||
			    (!row->figures[i] && section != SECTION_PORTS))
				continue;
			begin_sample(section, name, row);
			print_label(",", label, catalogue[i].name);
			end_sample(row->figures[i]);
		}
	}
}

static void print_seconds(__u64 us)
{
	printf("%llu.%06llu", us / 1000000, us % 1000000);
}

static bool is_shown(__u64 below_us)
{
	return !compact || below_us == UINT64_MAX ||
	       (below_us >= FIRST_COMPACT_US && below_us <= LAST_COMPACT_US &&
		!(below_us & (below_us - 1)) && below_us & EVEN_BITS);
}

static void print_buckets(enum section section, const struct row *row)
{
	__u64 count = 0;

	for (size_t i = 0; i < catalogue_size; i++) {
		if (catalogue[i].kind != FIGURE_BUCKET)
			continue;
		count += row->figures[i];
		if (!is_shown(catalogue[i].below_us))
			continue;
		begin_sample(section, "response_seconds_bucket", row);
		fputs(",le=\"", stdout);
		if (catalogue[i].below_us == UINT64_MAX)
			fputs("+Inf", stdout);
		else
			print_seconds(catalogue[i].below_us);
		putchar('"');
		end_sample(count);
	}
}

static void print_responses(enum section section, const struct rows *rows)
{
	describe(section, "response_seconds", section == SECTION_AGENTS ? "summary" : "histogram",
		 "Time from posting a request to its response");
	for (const struct row *row = rows->at; row < rows->at + rows->count; row++) {
		__u64 count = figures_sum(row->figures, FIGURE_BUCKET);

		if (!count && section != SECTION_PORTS)
			continue;
		if (section != SECTION_AGENTS)
			print_buckets(section, row);
		begin_sample(section, "response_seconds_sum", row);
		fputs("} ", stdout);
		print_seconds(figures_sum(row->figures, FIGURE_TOTAL_US));
		putchar('\n');
		begin_sample(section, "response_seconds_count", row);
		end_sample(count);
	}
}

static void print_gauge(const struct snapshot *snapshot, enum section section, const char *name,
			const char *help, size_t offset)
{
	const struct rows *rows = &snapshot->sections[section];

	if (rows->count)
		describe(section, name, "gauge", help);
	for (const struct row *row = rows->at; row < rows->at + rows->count; row++) {
		begin_sample(section, name, row);
		end_sample(*(const __u64 *)((const char *)row + offset));
	}
}

void prometheus_describe(const char *name, const char *type, const char *help)
{
	printf("# HELP madcore_%s %s.\n# TYPE madcore_%s %s\n", name, help, name, type);
}

void prometheus_port_sample(const char *name, const struct port *port, double value)
{
	printf("madcore_%s", name);
	print_label("{", "device", port->device);
	printf(",port=\"%u\"} %.10g\n", port->num, value);
}

static void note_backlog(const struct reply *agent, void *largest)
{
	if (reply_number(agent, MADCORE_A_BACKLOG) > *(__u64 *)largest)
		*(__u64 *)largest = reply_number(agent, MADCORE_A_BACKLOG);
}

static void print_ports(const char *device)
{
	struct ports ports = mad_ports_in_detail(device);
	const struct port *port, *end = ports.at + ports.count;

	for (size_t i = 0; i < ARRAY_SIZE(port_gauges); i++) {
		prometheus_describe(port_gauges[i].name, port_gauges[i].type, port_gauges[i].help);
		for (port = ports.at; port < end; port++)
			prometheus_port_sample(port_gauges[i].name, port,
					       *(uint32_t *)((char *)port + port_gauges[i].offset));
	}
	prometheus_describe("sa_pacing", "gauge", "Whether the port paces its queries to the SA");
	for (port = ports.at; port < end; port++)
		prometheus_port_sample("sa_pacing", port, port->has_sa && port->paces);
	prometheus_describe("is_sm", "gauge", "Whether an SM runs on the port");
	for (port = ports.at; port < end; port++)
		prometheus_port_sample("is_sm", port, port_is_sm(port));
	prometheus_describe("backlog", "gauge", "The most unread messages of any descriptor");
	for (port = ports.at; port < end; port++) {
		struct scope scope = scope_of_port(port);
		__u64 largest = 0;

		dump(MADCORE_CMD_AGENT_GET, &scope, note_backlog, &largest);
		prometheus_port_sample("backlog", port, largest);
	}
	ports_free(&ports);
}

void prometheus_print(const struct snapshot *snapshot, const struct selection *selection)
{
	char text[ATTRIBUTE_SIZE];

	compact = !selection->by_qp;
	prometheus_describe("info", "gauge", "The version of the MAD layer");
	print_label("madcore_info{", "version", module_version("ib_core", text));
	end_sample(1);
	if (selection->sections[SECTION_PORTS])
		print_ports(selection->device);

	for (enum section section = 0; section < SECTION_TIMEOUTS; section++) {
		const struct rows *rows = &snapshot->sections[section];

		if (!rows->count)
			continue;
		print_counters(section, rows, FIGURE_EVENT);
		print_counters(section, rows, FIGURE_DROP);
		print_responses(section, rows);
	}
	print_gauge(snapshot, SECTION_AGENTS, "outstanding", "Sends that have not ended",
		    offsetof(struct row, count));
	print_gauge(snapshot, SECTION_AGENTS, "backlog", "Unread messages of the descriptor",
		    offsetof(struct row, backlog));
	print_gauge(snapshot, SECTION_TIMEOUTS, "timeouts", "Timeouts of those with the most",
		    offsetof(struct row, count));
	print_gauge(snapshot, SECTION_SOURCES, "requests", "Requests of those with the most",
		    offsetof(struct row, count));
}
