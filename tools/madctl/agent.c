// SPDX-License-Identifier: GPL-2.0-only

#include "args.h"
#include "figures.h"
#include "names.h"
#include "owner.h"
#include "ports.h"
#include "table.h"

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

static void run_agent(char **words)
{
	const char *id = NULL, *pid = NULL, *class = NULL, *device;
	const struct keyword keywords[] = {
		KEYWORD("id", &id), KEYWORD("pid", &pid), KEYWORD("class", &class), {}
	};
	struct listing listing = {};
	struct scope scope;

	take_command(&words, "show");
	device = parse_keywords(words, keywords);
	listing.id = parse_optional("id", id, 1, UINT32_MAX, ANY);
	listing.pid = parse_optional("pid", pid, 1, INT32_MAX, ANY);
	listing.class = class ? parse_class(class) : ANY;
	scope = scope_of_name(device);
	catalogue_load();

	if (!options.json)
		table_columns(&listing.table,
			      "PORT >QP >ID OWNER >PENDING >SENT >RECV >TIMEOUT >DROP FLAGS CLAIM ");
	list_begin();
	dump(MADCORE_CMD_AGENT_GET, &scope, show_agent, &listing);
	list_end();
	table_print(&listing.table, stdout);
}

const struct object agent_object = {
	.name = "agent",
	.summary = "who is registered, for what, and with what outstanding",
	.help = "Usage: madctl agent [show] [DEVICE[/PORT]] [id ID] [pid PID] [class CLASS]\n"
		"List the agents. An owner is PROCESS[PID] or [MODULE]. A claim is\n"
		"CLASS/VERSION and the methods received, perhaps only of some attributes.\n"
		"PENDING counts sends that have not ended. -j adds every counter.\n",
	.run = run_agent,
};
