// SPDX-License-Identifier: GPL-2.0-only
#include "args.h"
#include "names.h"
#include "prometheus.h"

void parse_selection(char **words, struct selection *selection, const char **interval,
		     const char **count)
{
	const char *asked[NUM_SECTIONS] = {}, *all = NULL, *device;
	const struct keyword keywords[] = {
		BARE_KEYWORD("port", &asked[SECTION_PORTS]),
		{ "class", &asked[SECTION_CLASSES], is_class },
		{ "agent", &asked[SECTION_AGENTS], is_number },
		BARE_KEYWORD("timeouts", &asked[SECTION_TIMEOUTS]),
		BARE_KEYWORD("sources", &asked[SECTION_SOURCES]),
		BARE_KEYWORD("all", &all),
		KEYWORD(interval ? "interval" : NULL, interval),
		KEYWORD("count", count),
		{}
	};

	take_command(&words, "show");
	device = parse_keywords(words, keywords);
	*selection = (struct selection){ .class = -1, .device = device, .by_default = !all };
	if (asked[SECTION_CLASSES] && *asked[SECTION_CLASSES])
		selection->class = parse_class(asked[SECTION_CLASSES]);
	if (asked[SECTION_AGENTS] && *asked[SECTION_AGENTS])
		selection->agent = parse_number("agent", asked[SECTION_AGENTS], 1, UINT32_MAX);

	for (enum section section = 0; section < NUM_SECTIONS; section++)
		selection->by_default &= !asked[section];
	for (enum section section = 0; section < NUM_SECTIONS; section++)
		selection->sections[section] =
			all || asked[section] ||
			(selection->by_default && section != SECTION_SOURCES);
}

static void print_json(const struct snapshot *snapshot, const struct selection *selection)
{
	static const char * const keys[] = { "ports", "classes", "agents", "timeouts", "sources" };
	json_object *record = record_begin(), *list;

	for (enum section section = 0; section < NUM_SECTIONS; section++) {
		const struct rows *rows = &snapshot->sections[section];

		if (!selection->sections[section])
			continue;
		list = put_array(record, keys[section]);
		for (const struct row *row = rows->at; row < rows->at + rows->count; row++) {
			add_element(list, json_object_get(row->about));
			if (row->figures) {
				put_figures(row->about, row->figures);
			} else {
				put_number(row->about,
					   section == SECTION_SOURCES ? "requests" : "timeouts",
					   row->count);
				put_number(row->about, "at_least", row->count - row->excess);
			}
		}
	}
	record_end(record);
}

static void print_tables(const struct snapshot *snapshot, const struct selection *selection)
{
	const char *gap = "";

	for (enum section section = 0; section < NUM_SECTIONS; section++) {
		if (!selection->sections[section])
			continue;
		fputs(gap, stdout);
		gap = "\n";
		report_section(stdout, section, &snapshot->sections[section], 0);
	}
}

static void run_stats(char **words)
{
	struct selection selection;
	struct snapshot snapshot;

	parse_selection(words, &selection, NULL, NULL);
	selection.scope = scope_of_name(selection.device);
	selection.by_qp = options.prometheus && !selection.by_default;
	/* Series that come and go with processes and peers have to be asked for. */
	if (options.prometheus && selection.by_default) {
		memset(selection.sections, 0, sizeof(selection.sections));
		selection.sections[SECTION_PORTS] = true;
		selection.special_qps_only = true;
	}
	snapshot_take(&snapshot, &selection);
	if (options.prometheus)
		prometheus_print(&snapshot, &selection);
	else if (options.json)
		print_json(&snapshot, &selection);
	else
		print_tables(&snapshot, &selection);
	snapshot_free(&snapshot);
}

const struct object stats_object = {
	.name = "stats",
	.summary = "counters, drops by reason, response times, silent destinations",
	.help = "Usage: madctl stats [show] [DEVICE[/PORT]] [SECTION]... [--prometheus]\n"
		"SECTION := port | class [CLASS] | agent [ID] | timeouts | sources | all\n"
		"Show what has been counted; by default, all but 'sources'. P50, P90 and P99 are\n"
		"times that so many percent of the responses stayed below. 'timeouts' lists the\n"
		"destinations that have let the most requests time out, and 'sources' the nodes\n"
		"that have sent the most to an SM or an SA here.\n"
		"  --prometheus  print the text format for node_exporter; without a section,\n"
		"                a fixed set of series for each port\n",
	.run = run_stats,
};
