// SPDX-License-Identifier: GPL-2.0-only
#include <madcore/events.h>

#include "args.h"
#include "figures.h"
#include "names.h"
#include "owner.h"
#include "ports.h"
#include "table.h"

#define TENANT	">BACKLOG >UID CGROUP "

struct listing {
	__u64 id;
	__u64 pid;
	__u64 class;
	struct table table;
};

static void print_json(const struct reply *reply, const __u64 *figures)
{
	json_object *record = record_begin(), *flags;

	put_port(record, reply_text(reply, MADCORE_A_DEVICE_NAME),
		 reply_number(reply, MADCORE_A_PORT));
	put_number(record, "qp", reply_number(reply, MADCORE_A_QPN));
	put_number(record, "id", reply_number(reply, MADCORE_A_AGENT));
	put_owner(record, reply);
	put_claim(record, reply);
	flags = put_array(record, "flags");
	for (struct nlattr *flag = NULL; (flag = reply_next(reply, MADCORE_A_FLAG, flag));)
		add_element(flags, json_object_new_string(nla_get_string(flag)));
	put_number(record, "outstanding", reply_number(reply, MADCORE_A_OUTSTANDING));
	if (reply->attrs[MADCORE_A_BACKLOG])
		put_number(record, "backlog", reply_number(reply, MADCORE_A_BACKLOG));
	put_figures(record, figures);
	record_end(record);
}

/* "SubnAdm/2 Get,GetTable of ServiceRecord" */
static char *claim_text(const struct reply *reply)
{
	uint8_t number = reply_number(reply, MADCORE_A_CLASS);
	unsigned int oui = reply_number(reply, MADCORE_A_OUI);
	char *class, *vendor, *methods, *attributes, *text;

	if (!reply->attrs[MADCORE_A_CLASS])
		return NULL;
	class = name_or_hex(name_of(class_names, number), number, 2);
	vendor = oui ? format(" oui 0x%06x", oui) : NULL;
	methods = claimed_methods(reply);
	attributes = claimed_attributes(reply);
	text = format("%s/%llu%s%s%s%s%s", class,
		      reply_number(reply, MADCORE_A_CLASS_VERSION), vendor ?: "",
		      methods ? " " : "", methods ?: "", attributes ? " of " : "",
		      attributes ?: "");
	free(class);
	free(vendor);
	free(methods);
	free(attributes);
	return text;
}

/* The columns that agents and subscribers have in common. */
static void add_tenant(struct table *table, const struct reply *reply)
{
	static const enum madcore_attr numbers[] = { MADCORE_A_BACKLOG, MADCORE_A_UID };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		table_take(table, reply->attrs[numbers[i]] ?
				  format("%llu", reply_number(reply, numbers[i])) : NULL);
	table_cell(table, "%s", reply_text(reply, MADCORE_A_CGROUP));
}

static void add_row(struct table *table, const struct reply *reply, const __u64 *figures)
{
	char *flags = NULL;

	for (struct nlattr *flag = NULL; (flag = reply_next(reply, MADCORE_A_FLAG, flag));)
		join(&flags, format("%s", nla_get_string(flag)));

	table_cell(table, "%s/%llu", reply_text(reply, MADCORE_A_DEVICE_NAME),
		   reply_number(reply, MADCORE_A_PORT));
	table_cell(table, "%llu", reply_number(reply, MADCORE_A_QPN));
	table_cell(table, "%llu", reply_number(reply, MADCORE_A_AGENT));
	table_take(table, owner_text(reply));
	table_cell(table, "%llu", reply_number(reply, MADCORE_A_OUTSTANDING));
	table_cell(table, "%llu", figures_event(figures, "sent"));
	table_cell(table, "%llu", figures_event(figures, "received"));
	table_cell(table, "%llu", figures_event(figures, "timed_out"));
	table_cell(table, "%llu", figures_sum(figures, FIGURE_DROP));
	add_tenant(table, reply);
	table_take(table, flags);
	table_take(table, claim_text(reply));
}

static void show_agent(const struct reply *reply, void *context)
{
	struct listing *listing = context;
	__u64 *figures;

	if (!reply_matches(reply, MADCORE_A_AGENT, listing->id) ||
	    !reply_matches(reply, MADCORE_A_PID, listing->pid) ||
	    !reply_matches(reply, MADCORE_A_CLASS, listing->class))
		return;
	figures = figures_read(reply);
	if (options.json)
		print_json(reply, figures);
	else
		add_row(&listing->table, reply, figures);
	free(figures);
}

/* Takes over @value. */
static void add_term(char **text, const char *keyword, char *value)
{
	char *longer = format("%s%s%s %s", *text ?: "", *text ? " " : "", keyword, value);

	free(*text);
	free(value);
	*text = longer;
}

/* As "madctl events" takes it; to free. */
static char *filter_text(const struct madcore_filter *filter)
{
	bool any_producer = filter->producer == MADCORE_ANY_PRODUCER;
	char *text = filter->generic ? format("generic") : any_producer ? format("vendor") : NULL;
	char gid[GID_TEXT_SIZE];

	if (!any_producer)
		add_term(&text, filter->generic ? "producer" : "vendor",
			 format("%#x", filter->producer));
	if (filter->number != MADCORE_ANY_NUMBER)
		add_term(&text, filter->generic ? "trap" : "device_id",
			 format("%u", filter->number));
	if (filter->type != MADCORE_ANY_TYPE)
		add_term(&text, "type", format("%u", filter->type));
	if (filter->lid_begin && filter->lid_begin != MADCORE_ANY_LID)
		add_term(&text, "lid",
			 format("%u-%u", filter->lid_begin, filter->lid_end ?: filter->lid_begin));
	if (!gid_is_zero(filter->issuer_gid))
		add_term(&text, "gid", format("%s", gid_text(filter->issuer_gid, gid)));
	if (!gid_is_zero(filter->subject_gid))
		add_term(&text, "subject", format("%s", gid_text(filter->subject_gid, gid)));
	return text;
}

static void show_subscriber(const struct reply *reply, void *context)
{
	const char *device = reply_text(reply, MADCORE_A_DEVICE_NAME);
	struct listing *listing = context;
	struct madcore_filter filter = {};
	json_object *record;

	if (!reply_matches(reply, MADCORE_A_PID, listing->pid))
		return;
	nla_memcpy(&filter, reply->attrs[MADCORE_A_FILTER], sizeof(filter));
	if (options.json) {
		record = record_begin();
		put_port(record, device, reply_number(reply, MADCORE_A_PORT));
		put_owner(record, reply);
		put_number(record, "backlog", reply_number(reply, MADCORE_A_BACKLOG));
		put_taken(record, "filter", filter_text(&filter));
		record_end(record);
		return;
	}
	table_cell(&listing->table, "%s/%llu", device, reply_number(reply, MADCORE_A_PORT));
	table_take(&listing->table, owner_text(reply));
	add_tenant(&listing->table, reply);
	table_take(&listing->table, filter_text(&filter));
}

static void list(enum madcore_cmd command, const struct scope *scope, const char *columns,
		 reply_fn show, struct listing *listing)
{
	listing->table = (struct table){};
	if (!options.json)
		table_columns(&listing->table, columns);
	list_begin();
	dump(command, scope, show, listing);
	list_end();
}

static void run_agent(char **words)
{
	const char *id = NULL, *pid = NULL, *class = NULL, *subscribers = NULL, *device;
	const struct keyword keywords[] = {
		KEYWORD("id", &id), KEYWORD("pid", &pid), KEYWORD("class", &class),
		BARE_KEYWORD("subscribers", &subscribers), {}
	};
	struct listing listing = {};
	struct scope scope;

	take_command(&words, "show");
	device = parse_keywords(words, keywords);
	listing.id = parse_optional("id", id, 1, UINT32_MAX, ANY);
	listing.pid = parse_optional("pid", pid, 1, INT32_MAX, ANY);
	listing.class = class ? parse_class(class) : ANY;
	if (subscribers && (id || class))
		bad_usage("'subscribers' have no '%s'", id ? "id" : "class");
	scope = scope_of_name(device);
	catalogue_load();

	if (!subscribers) {
		list(MADCORE_CMD_AGENT_GET, &scope,
		     "PORT >QP >ID OWNER >PENDING >SENT >RECV >TIMEOUT >DROP "
		     TENANT "FLAGS CLAIM ",
		     show_agent, &listing);
		table_print(&listing.table, stdout);
		if (options.json || id || class)
			return;
	}
	list(MADCORE_CMD_SUBSCRIBER_GET, &scope, "PORT SUBSCRIBER " TENANT "FILTER ",
	     show_subscriber, &listing);
	if (!subscribers && listing.table.num_cells > listing.table.num_columns)
		putchar('\n');
	if (subscribers || listing.table.num_cells > listing.table.num_columns)
		table_print(&listing.table, stdout);
}

const struct object agent_object = {
	.name = "agent",
	.summary = "who is registered or subscribed, for what, and with what outstanding",
	.help = "Usage: madctl agent [show] [DEVICE[/PORT]] [id ID] [pid PID] [class CLASS]\n"
		"       madctl agent [show] [DEVICE[/PORT]] [pid PID] subscribers\n"
		"List the agents, and the subscribers to events. An owner is PROCESS[PID] or\n"
		"[MODULE]. A claim is CLASS/VERSION and the methods received, perhaps only of\n"
		"some attributes. PENDING counts sends that have not ended, and BACKLOG what the\n"
		"descriptor has yet to read. -j adds every counter, and gives one list alone.\n",
	.run = run_agent,
};
