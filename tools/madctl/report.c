// SPDX-License-Identifier: GPL-2.0-only
/* The tables of stats and top. */
#include <sys/param.h>

#include "snapshot.h"
#include "table.h"

/* The events that have a column. The others, and the reasons of drops, go in the last. */
static const char * const columns[] = {
	"sent", "received", "retried", "timed_out", "busy", "redirect_followed",
};

static const char * const first_titles[] = {
	[SECTION_PORTS] = "PORT ",
	[SECTION_CLASSES] = "PORT CLASS ",
	[SECTION_AGENTS] = "PORT >AGENT OWNER ",
};

/* -j has them all. */
#define SOURCES_SHOWN	20

static char *amount(__u64 count, double seconds)
{
	if (!seconds || !count)
		return format("%llu", count);
	return format("%.*f", count / seconds < 10, count / seconds);
}

static char *percentile(const __u64 *figures, unsigned int percent)
{
	bool beyond;
	__u64 us = figures_percentile(figures, percent, &beyond);
	char *time = duration_text(us), *text = us ? format("%s%s", beyond ? ">" : "", time) : NULL;

	free(time);
	return text;
}

static bool has_column(const struct figure *figure)
{
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		if (figure->kind == FIGURE_EVENT && !strcmp(figure->name, columns[i]))
			return true;
	return false;
}

static void list_others(char **list, const __u64 *figures, enum figure_kind kind, double seconds)
{
	for (size_t i = 0; i < catalogue_size; i++) {
		char *value;

		if (!figures[i] || catalogue[i].kind != kind || has_column(&catalogue[i]))
			continue;
		value = amount(figures[i], seconds);
		join(list, format("%s%s=%s", kind == FIGURE_DROP ? "drop_" : "", catalogue[i].name,
				  value));
		free(value);
	}
}

static void add_figures(struct table *table, const __u64 *figures, double seconds)
{
	char *others = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		table_take(table, amount(figures_event(figures, columns[i]), seconds));
	table_take(table, amount(figures_sum(figures, FIGURE_DROP), seconds));
	table_take(table, percentile(figures, 50));
	table_take(table, percentile(figures, 90));
	table_take(table, percentile(figures, 99));
	list_others(&others, figures, FIGURE_DROP, seconds);
	list_others(&others, figures, FIGURE_EVENT, seconds);
	table_take(table, others);
}

static void add_peer(struct table *table, const struct row *row, unsigned int number)
{
	table_cell(table, "%u", number);
	table_cell(table, "%s", row->label);
	if (row->excess)
		table_cell(table, "%llu-%llu", row->count - row->excess, row->count);
	else
		table_cell(table, "%llu", row->count);
}

__u64 row_activity(const struct row *row)
{
	return figures_sum(row->figures, FIGURE_EVENT) + figures_sum(row->figures, FIGURE_DROP);
}

void report_section(FILE *to, enum section section, const struct rows *rows, double seconds)
{
	size_t shown = section == SECTION_SOURCES ? MIN(rows->count, SOURCES_SHOWN) : rows->count;
	struct table table = {};

	if (section == SECTION_TIMEOUTS) {
		table_columns(&table, "PORT >QP DESTINATION >TIMEOUTS ");
	} else if (section == SECTION_SOURCES) {
		table_columns(&table, "PORT >LID REQUEST >COUNT ");
	} else {
		table_columns(&table, first_titles[section]);
		table_columns(&table,
			      ">SENT >RECV >RETRY >TIMEOUT >BUSY >REDIR >DROP >P50 >P90 >P99 OTHER ");
	}

	for (const struct row *row = rows->at; row < rows->at + shown; row++) {
		if ((section == SECTION_CLASSES || section == SECTION_AGENTS) && !row_activity(row))
			continue;
		table_cell(&table, "%s/%u", row->device, row->port);
		if (section >= SECTION_TIMEOUTS) {
			add_peer(&table, row, section == SECTION_SOURCES ? row->id : row->qpn);
			continue;
		}
		if (section == SECTION_AGENTS)
			table_cell(&table, "%u", row->id);
		if (row->label)
			table_cell(&table, "%s", row->label);
		add_figures(&table, row->figures, seconds);
	}
	table_print(&table, to);
}
