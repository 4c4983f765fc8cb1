// SPDX-License-Identifier: GPL-2.0-only
#include "header.h"
#include "names.h"
#include "owner.h"
#include "snapshot.h"

struct taking {
	struct snapshot *snapshot;
	const struct selection *selection;
	const struct reply *qp;		/* whose destinations are being read */
};

static struct row *add_row(struct taking *taking, enum section section, const struct reply *reply)
{
	struct rows *rows = &taking->snapshot->sections[section];
	struct row *row = append(&rows->at, &rows->count, sizeof(*row));

	row->device = format("%s", reply_text(reply, MADCORE_A_DEVICE_NAME));
	row->index = reply_number(reply, MADCORE_A_DEVICE_INDEX);
	row->port = reply_number(reply, MADCORE_A_PORT);
	if (taking->selection->by_qp || section >= SECTION_AGENTS)
		row->qpn = reply_number(reply, MADCORE_A_QPN);
	if (section < SECTION_TIMEOUTS)
		row->figures = figures_read(reply);

	row->about = record_begin();
	if (row->about)
		put_port(row->about, row->device, row->port);
	if (row->about && section >= SECTION_AGENTS)
		put_number(row->about, "qp", row->qpn);
	return row;
}

static void free_row(struct row *row)
{
	free(row->device);
	free(row->label);
	free(row->figures);
	json_object_put(row->about);
}

static void take_destination(const struct reply *peer, void *context)
{
	struct taking *taking = context;
	struct row *row = add_row(taking, SECTION_TIMEOUTS, taking->qp);

	row->count = reply_number(peer, MADCORE_A_COUNT);
	row->excess = reply_number(peer, MADCORE_A_EXCESS);
	row->label = destination_text(peer);
	if (row->about)
		put_destination(row->about, peer);
}

static void take_source(const struct reply *reply, void *taking)
{
	struct row *row = add_row(taking, SECTION_SOURCES, reply);
	uint8_t class = reply_number(reply, MADCORE_A_CLASS);
	uint8_t method = reply_number(reply, MADCORE_A_METHOD);
	uint16_t attribute = reply_number(reply, MADCORE_A_ATTRIBUTE);
	char *words[3] = {
		name_or_hex(name_of(class_names, class), class, 2),
		name_or_hex(method_name(class, method), method, 2),
		name_or_hex(attribute_name(class, attribute), attribute, 4),
	};

	row->id = reply_number(reply, MADCORE_A_LID);
	row->count = reply_number(reply, MADCORE_A_COUNT);
	row->excess = reply_number(reply, MADCORE_A_EXCESS);
	row->label = format("%s %s %s", words[0], words[1], words[2]);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		free(words[i]);
	if (row->about) {
		put_number(row->about, "lid", row->id);
		put_operation(row->about, class, method, attribute);
	}
}

static void take_qp(const struct reply *reply, void *context)
{
	struct taking *taking = context;

	if (taking->selection->special_qps_only && reply_number(reply, MADCORE_A_QPN) > 1)
		return;
	taking->qp = reply;
	if (taking->selection->sections[SECTION_PORTS])
		add_row(taking, SECTION_PORTS, reply);
	if (taking->selection->sections[SECTION_TIMEOUTS])
		reply_nests(reply, MADCORE_A_SILENT_PEER, take_destination, taking);
}

static void take_class(const struct reply *reply, void *context)
{
	int class = reply_number(reply, MADCORE_A_CLASS);
	const char *name = name_of(class_names, class);
	struct taking *taking = context;
	struct row *row;

	if (taking->selection->class >= 0 && taking->selection->class != class)
		return;
	row = add_row(taking, SECTION_CLASSES, reply);
	row->id = class;
	row->label = name_or_hex(name, class, 2);
	if (row->about)
		put_named(row->about, "class", class, 2, name);
}

static void take_agent(const struct reply *reply, void *context)
{
	uint32_t id = reply_number(reply, MADCORE_A_AGENT);
	struct taking *taking = context;
	struct row *row;

	if (taking->selection->agent && taking->selection->agent != id)
		return;
	row = add_row(taking, SECTION_AGENTS, reply);
	row->id = id;
	row->label = owner_text(reply);
	row->count = reply_number(reply, MADCORE_A_OUTSTANDING);
	row->backlog = reply_number(reply, MADCORE_A_BACKLOG);
	if (row->about) {
		put_number(row->about, "id", id);
		put_owner(row->about, reply);
		put_number(row->about, "outstanding", row->count);
		put_number(row->about, "backlog", row->backlog);
	}
}

static int compare(__u64 a, __u64 b)
{
	return (a > b) - (a < b);
}

int compare_rows(const void *a, const void *b)
{
	const struct row *left = a, *right = b;

	return compare(left->index, right->index) ?: compare(left->port, right->port) ?:
	       compare(left->qpn, right->qpn) ?: compare(left->id, right->id);
}

static int compare_timeouts(const void *a, const void *b)
{
	const struct row *left = a, *right = b;

	return compare(right->count, left->count) ?: compare_rows(a, b) ?:
	       strverscmp(left->label, right->label);
}

/* By what is certain, or in a large fabric a newcomer would outrank an old flood. */
static int compare_sources(const void *a, const void *b)
{
	const struct row *left = a, *right = b;

	return compare(right->count - right->excess, left->count - left->excess) ?:
	       compare_timeouts(a, b);
}

static void sort_rows(struct rows *rows, int (*order)(const void *a, const void *b))
{
	if (rows->count)
		qsort(rows->at, rows->count, sizeof(*rows->at), order);
}

static void add_up_equal_rows(struct rows *rows)
{
	struct row *kept = rows->at;

	if (!rows->count)
		return;
	qsort(rows->at, rows->count, sizeof(*kept), compare_rows);
	for (struct row *row = kept + 1; row < rows->at + rows->count; row++) {
		if (compare_rows(kept, row)) {
			*++kept = *row;
			continue;
		}
		for (size_t i = 0; i < catalogue_size; i++)
			kept->figures[i] += row->figures[i];
		free_row(row);
	}
	rows->count = kept + 1 - rows->at;
}

void snapshot_take(struct snapshot *snapshot, const struct selection *selection)
{
	struct taking taking = { .snapshot = snapshot, .selection = selection };

	*snapshot = (struct snapshot){};
	catalogue_load();
	if (selection->sections[SECTION_PORTS] || selection->sections[SECTION_TIMEOUTS])
		dump(MADCORE_CMD_QP_GET, &selection->scope, take_qp, &taking);
	if (selection->sections[SECTION_CLASSES])
		dump(MADCORE_CMD_CLASS_GET, &selection->scope, take_class, &taking);
	if (selection->sections[SECTION_AGENTS])
		dump(MADCORE_CMD_AGENT_GET, &selection->scope, take_agent, &taking);
	if (selection->sections[SECTION_SOURCES])
		dump(MADCORE_CMD_SOURCE_GET, &selection->scope, take_source, &taking);

	for (enum section section = 0; section < SECTION_TIMEOUTS; section++)
		add_up_equal_rows(&snapshot->sections[section]);
	sort_rows(&snapshot->sections[SECTION_TIMEOUTS], compare_timeouts);
	sort_rows(&snapshot->sections[SECTION_SOURCES], compare_sources);
}

void snapshot_free(struct snapshot *snapshot)
{
	for (enum section section = 0; section < NUM_SECTIONS; section++) {
		struct rows *rows = &snapshot->sections[section];

		for (size_t i = 0; i < rows->count; i++)
			free_row(&rows->at[i]);
		free(rows->at);
	}
}
