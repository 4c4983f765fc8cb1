// SPDX-License-Identifier: GPL-2.0-only
/* The text format, for node_exporter's textfile collector. */

#include "ports.h"
#include "snapshot.h"
#include "text.h"

static const struct {
	const char *prefix;
	const char *per;
} families[] = {
	[SECTION_PORTS] = { "madcore", "QP" },
	[SECTION_CLASSES] = { "madcore_class", "management class" },
	[SECTION_AGENTS] = { "madcore_agent", "agent" },
	[SECTION_TIMEOUTS] = { "madcore_destination", "destination" },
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
	printf(",port=\"%u\",qp=\"%u\"", row->port, row->qpn);
	if (section == SECTION_CLASSES)
		print_label(",", "class", row->label);
	if (section == SECTION_AGENTS) {
		printf(",agent=\"%u\"", row->id);
		print_label(",", "owner", row->label);
	}
	if (section == SECTION_TIMEOUTS)
		print_label(",", "destination", row->label);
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

static void print_buckets(enum section section, const struct row *row)
{
	__u64 count = 0;

	for (size_t i = 0; i < catalogue_size; i++) {
		if (catalogue[i].kind != FIGURE_BUCKET)
			continue;
		count += row->figures[i];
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
			const char *help)
{
	const struct rows *rows = &snapshot->sections[section];

	if (rows->count)
		describe(section, name, "gauge", help);
	for (const struct row *row = rows->at; row < rows->at + rows->count; row++) {
		begin_sample(section, name, row);
		end_sample(row->count);
	}
}

void prometheus_print(const struct snapshot *snapshot)
{
	char text[ATTRIBUTE_SIZE];

	puts("# HELP madcore_info The version of the MAD layer.\n# TYPE madcore_info gauge");
	print_label("madcore_info{", "version", module_version("ib_core", text));
	end_sample(1);

	for (enum section section = 0; section < SECTION_TIMEOUTS; section++) {
		const struct rows *rows = &snapshot->sections[section];

		if (!rows->count)
			continue;
		print_counters(section, rows, FIGURE_EVENT);
		print_counters(section, rows, FIGURE_DROP);
		print_responses(section, rows);
	}
	print_gauge(snapshot, SECTION_AGENTS, "outstanding", "Sends that have not ended");
	print_gauge(snapshot, SECTION_TIMEOUTS, "timeouts", "Timeouts of those with the most");
}
