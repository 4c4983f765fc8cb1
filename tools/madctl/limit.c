// SPDX-License-Identifier: GPL-2.0-only
/* madctl limit: the MADs per second of a user or a cgroup. */
#include <ctype.h>
#include <pwd.h>
#include <unistd.h>

#include "args.h"
#include "lines.h"
#include "output.h"
#include "saved.h"

#define CGROUP_ROOT	"/sys/fs/cgroup"
#define RATE_MAX	1000000000

struct limit {
	uint32_t uid;
	char *cgroup;		/* NULL for a uid */
	uint32_t smp, gs;	/* 0 for none */
};

struct listing {
	struct saved_items *items;
	const struct ports *ports;
};

static struct limit limit_of(const struct reply *reply)
{
	struct nlattr *cgroup = reply->attrs[MADCORE_A_CGROUP];

	return (struct limit){
		reply_number(reply, MADCORE_A_UID), cgroup ? nla_get_string(cgroup) : NULL,
		reply_number(reply, MADCORE_A_SMP_RATE), reply_number(reply, MADCORE_A_GS_RATE),
	};
}

static struct saved_item item_of(const struct port *port, const struct limit *limit)
{
	char *cgroup = word_quoted(limit->cgroup ?: "");
	char *name = limit->cgroup ? format("cgroup %s", cgroup) : format("uid %u", limit->uid);
	char *rates = !limit->gs ? format("smp %u", limit->smp) :
		      !limit->smp ? format("gs %u", limit->gs) :
				    format("smp %u gs %u", limit->smp, limit->gs);

	free(cgroup);
	return saved_item(SAVED_OTHER, "limit add", port, name, rates);
}

static void list_limit(const struct reply *reply, void *context)
{
	const struct listing *listing = context;
	const struct port *port = port_of_reply(listing->ports, reply);
	struct limit limit = limit_of(reply);

	if (port || !reply->attrs[MADCORE_A_PORT])
		saved_add(listing->items, item_of(port, &limit));
}

void list_limits(struct saved_items *items, const struct ports *ports)
{
	dump(MADCORE_CMD_LIMIT_GET, NULL, list_limit, &(struct listing){ items, ports });
}

static void show_limit(const struct reply *reply, void *unused)
{
	json_object *record = record_begin();
	struct limit limit = limit_of(reply);

	(void)unused;
	if (reply->attrs[MADCORE_A_PORT])
		put_port(record, reply_text(reply, MADCORE_A_DEVICE_NAME),
			 reply_number(reply, MADCORE_A_PORT));
	if (limit.cgroup)
		put_text(record, "cgroup", limit.cgroup);
	else
		put_number(record, "uid", limit.uid);
	if (limit.smp)
		put_number(record, "smp", limit.smp);
	if (limit.gs)
		put_number(record, "gs", limit.gs);
	put_number(record, "held", reply_number(reply, MADCORE_A_COUNT));
	record_end(record);
}

static uint32_t parse_uid(const char *text)
{
	struct passwd *user = is_number(text) ? NULL : getpwnam(text);

	if (!user && !is_number(text))
		bad_usage("uid '%s' is neither a number nor a user", text);
	return user ? user->pw_uid : parse_number("uid", text, 0, UINT32_MAX - 1);
}

/* As in /proc/PID/cgroup, as systemctl shows it, or as a folder. */
static char *parse_cgroup(const char *text)
{
	char *copy = format("%s", after(after(text, "0::"), CGROUP_ROOT)), *rest = copy, *name;
	char *path = NULL, *longer;

	for (const char *at = text; *at; at++)
		if (iscntrl((unsigned char)*at) || *at == '"')
			bad_usage("cgroup '%s' has a control character or a double quote", text);
	while ((name = strsep(&rest, "/"))) {
		if (!*text || !strcmp(name, ".") || !strcmp(name, ".."))
			bad_usage("cgroup '%s' is not a whole path, as in /proc/PID/cgroup", text);
		if (!*name)
			continue;
		longer = format("%s/%s", path ?: "", name);
		free(path);
		path = longer;
	}
	free(copy);
	if (path && strlen(path) > MADCORE_CGROUP_MAX)
		bad_usage("cgroup '%s' is longer than %d bytes", text, MADCORE_CGROUP_MAX);
	return path ?: format("/");
}

static void warn_if_missing(const char *cgroup)
{
	char *path = format(CGROUP_ROOT "%s/cgroup.controllers", cgroup);

	if (access(path, F_OK))
		say("there is no cgroup '%s' in the unified hierarchy; the limit waits for one",
		    cgroup);
	free(path);
}

static void change(const struct port *port, const struct limit *limit)
{
	struct scope scope = port ? scope_of_port(port) : scope_of_name(NULL);
	bool adds = limit->smp || limit->gs;
	struct nl_msg *request;

	if (!saved_will_change(item_of(port, limit)))
		return;
	request = request_new(MADCORE_CMD_LIMIT_SET, &scope);
	if (limit->cgroup)
		request_put(request, MADCORE_A_CGROUP, limit->cgroup, strlen(limit->cgroup) + 1);
	else
		request_u32(request, MADCORE_A_UID, limit->uid);
	request_u32(request, MADCORE_A_SMP_RATE, limit->smp);
	request_u32(request, MADCORE_A_GS_RATE, limit->gs);
	request_run(request, adds ? "add the limit" : "delete the limit", NULL, NULL);
	if (adds && limit->cgroup && !options.boot)
		warn_if_missing(limit->cgroup);
}

static void add_or_delete(char **words, bool adds)
{
	const char *uid = NULL, *cgroup = NULL, *smp = NULL, *gs = NULL;
	const struct keyword keywords[] = {
		KEYWORD("uid", &uid), KEYWORD("cgroup", &cgroup),
		KEYWORD(adds ? "smp" : NULL, &smp), KEYWORD("gs", &gs), {}
	};
	const char *device = parse_keywords(words, keywords);
	struct ports ports = device ? mad_ports(device) : (struct ports){};
	struct limit limit = {
		.uid = uid ? parse_uid(uid) : 0,
		.cgroup = cgroup ? parse_cgroup(cgroup) : NULL,
		.smp = parse_optional("smp", smp, 1, RATE_MAX, 0),
		.gs = parse_optional("gs", gs, 1, RATE_MAX, 0),
	};

	if (!uid == !cgroup)
		bad_usage("give either 'uid' or 'cgroup'");
	if (adds && !smp && !gs)
		bad_usage("give a rate for 'smp', for 'gs' or for both");
	if (!device)
		change(NULL, &limit);
	for (size_t i = 0; i < ports.count; i++)
		change(&ports.at[i], &limit);
	ports_free(&ports);
	free(limit.cgroup);
}

static void run_limit(char **words)
{
	struct scope scope;

	if (take_command(&words, "add")) {
		add_or_delete(words, true);
	} else if (take_command(&words, "del") || take_command(&words, "delete")) {
		add_or_delete(words, false);
	} else {
		take_command(&words, "show");
		scope = scope_of_name(parse_device(words, "show, add, del"));
		list_begin();
		dump(MADCORE_CMD_LIMIT_GET, &scope, show_limit, NULL);
		list_end();
	}
}

const struct object limit_object = {
	.name = "limit",
	.summary = "how many MADs a second a user or a cgroup may send",
	.help = "Usage: madctl limit [show] [DEVICE[/PORT]]\n"
		"       madctl limit add [DEVICE[/PORT]] WHO [smp RATE] [gs RATE] [--save]\n"
		"       madctl limit del [DEVICE[/PORT]] WHO [--save]\n"
		"WHO := uid UID|USER | cgroup PATH\n"
		"Limit the SMPs, and the MADs of general services such as the SA, that programs\n"
		"send in a second. A program that would send more waits. A cgroup includes those\n"
		"below it. Without a device, the limit is for all ports together. 'held' counts\n"
		"how often it has stopped a sender.\n"
		"  --save  keep the change across reboots; see 'madctl set --help'\n",
	.run = run_limit,
};
