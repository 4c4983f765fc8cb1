// SPDX-License-Identifier: GPL-2.0-only
#include "figures.h"

struct figure *catalogue;
size_t catalogue_size;

static const enum madcore_attr nest_types[] = {
	[FIGURE_EVENT] = MADCORE_A_EVENT,
	[FIGURE_DROP] = MADCORE_A_DROP,
	[FIGURE_BUCKET] = MADCORE_A_BUCKET,
};

struct reading {
	enum figure_kind kind;
	__u64 *figures;
};

static struct figure *add_figure(enum figure_kind kind)
{
	struct figure *figure = append(&catalogue, &catalogue_size, sizeof(*figure));

	figure->kind = kind;
	return figure;
}

static void learn_figure(const struct reply *nest, void *kind)
{
	struct figure *figure = add_figure(*(enum figure_kind *)kind);

	figure->name = format("%s", reply_text(nest, MADCORE_A_NAME));
	figure->below_us = reply_number(nest, MADCORE_A_BELOW_US);
}

static void learn_catalogue(const struct reply *reply, void *unused)
{
	(void)unused;
	for (enum figure_kind kind = 0; kind < ARRAY_SIZE(nest_types); kind++)
		reply_nests(reply, nest_types[kind], learn_figure, &kind);
	add_figure(FIGURE_TOTAL_US);
}

void catalogue_load(void)
{
	if (!catalogue)
		request_run(request_new(MADCORE_CMD_INFO_GET, NULL), "ask for the counters' names",
			    learn_catalogue, NULL);
}

static void read_figure(const struct reply *nest, void *context)
{
	__u64 below_us = reply_number(nest, MADCORE_A_BELOW_US);
	const char *name = reply_text(nest, MADCORE_A_NAME);
	const struct reading *reading = context;

	for (size_t i = 0; i < catalogue_size; i++)
		if (catalogue[i].kind == reading->kind && catalogue[i].below_us == below_us &&
		    !strcmp(catalogue[i].name, name))
			reading->figures[i] = reply_number(nest, MADCORE_A_COUNT);
}

__u64 *figures_read(const struct reply *reply)
{
	struct reading reading = { .figures = must(calloc(catalogue_size, sizeof(__u64))) };

	for (; reading.kind < ARRAY_SIZE(nest_types); reading.kind++)
		reply_nests(reply, nest_types[reading.kind], read_figure, &reading);
	reading.figures[catalogue_size - 1] = reply_number(reply, MADCORE_A_TOTAL_US);
	return reading.figures;
}

__u64 figures_event(const __u64 *figures, const char *name)
{
	for (size_t i = 0; i < catalogue_size; i++)
		if (catalogue[i].kind == FIGURE_EVENT && !strcmp(catalogue[i].name, name))
			return figures[i];
	return 0;
}

__u64 figures_sum(const __u64 *figures, enum figure_kind kind)
{
	__u64 sum = 0;

	for (size_t i = 0; i < catalogue_size; i++)
		if (catalogue[i].kind == kind)
			sum += figures[i];
	return sum;
}

__u64 figures_percentile(const __u64 *figures, unsigned int percent, bool *beyond)
{
	__u64 rank = (figures_sum(figures, FIGURE_BUCKET) * percent + 99) / 100;
	__u64 seen = 0, end = 0;

	*beyond = false;
	for (size_t i = 0; i < catalogue_size && seen < rank; i++) {
		if (catalogue[i].kind != FIGURE_BUCKET)
			continue;
		seen += figures[i];
		*beyond = catalogue[i].below_us == UINT64_MAX;
		if (!*beyond)
			end = catalogue[i].below_us;
	}
	return end;
}

void put_figures(json_object *record, const __u64 *figures)
{
	json_object *events = put_object(record, "counters");
	json_object *drops = put_object(record, "drops");
	json_object *responses = put_object(record, "responses");
	bool beyond;

	for (size_t i = 0; i < catalogue_size; i++) {
		if (catalogue[i].kind == FIGURE_EVENT)
			put_number(events, catalogue[i].name, figures[i]);
		if (catalogue[i].kind == FIGURE_DROP && figures[i])
			put_number(drops, catalogue[i].name, figures[i]);
	}
	put_number(responses, "count", figures_sum(figures, FIGURE_BUCKET));
	put_number(responses, "total_us", figures_sum(figures, FIGURE_TOTAL_US));
	if (!figures_sum(figures, FIGURE_BUCKET))
		return;
	put_number(responses, "p50_us", figures_percentile(figures, 50, &beyond));
	put_number(responses, "p90_us", figures_percentile(figures, 90, &beyond));
	put_number(responses, "p99_us", figures_percentile(figures, 99, &beyond));
}
