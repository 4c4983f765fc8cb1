// SPDX-License-Identifier: GPL-2.0-only
/* The kernel says which settings there are, so a new one needs nothing here. */
#include <errno.h>

#include "args.h"
#include "output.h"
#include "ports.h"

#define PARAMETER_PREFIX	"mad_"

static const char * const switch_words[] = {
	[MADCORE_SWITCH_OFF] = "off",
	[MADCORE_SWITCH_ON] = "on",
	[MADCORE_SWITCH_AUTO] = "auto",
};

struct setting {
	char *name;
	uint32_t min, max;
	bool is_switch;
	bool per_port;
};

struct listing {
	const struct setting *only;
	const struct reply *port;	/* NULL for the global values */
};

static struct setting *settings;
static size_t num_settings;

static void learn_setting(const struct reply *nest, void *unused)
{
	struct setting *setting = append(&settings, &num_settings, sizeof(*setting));

	(void)unused;
	setting->name = format("%s", reply_text(nest, MADCORE_A_NAME));
	setting->min = reply_number(nest, MADCORE_A_MIN);
	setting->max = nest->attrs[MADCORE_A_MAX] ? reply_number(nest, MADCORE_A_MAX) : UINT32_MAX;
	setting->is_switch = nest->attrs[MADCORE_A_SWITCH];
	setting->per_port = nest->attrs[MADCORE_A_PER_PORT];
}

static void learn_settings(const struct reply *reply, void *unused)
{
	reply_nests(reply, MADCORE_A_SETTING, learn_setting, unused);
}

/* Also by the name of its module parameter. */
static const struct setting *find_setting(const char *name)
{
	if (!strncasecmp(name, PARAMETER_PREFIX, strlen(PARAMETER_PREFIX)))
		name += strlen(PARAMETER_PREFIX);
	for (size_t i = 0; i < num_settings; i++)
		if (!strcasecmp(name, settings[i].name))
			return &settings[i];
	return NULL;
}

static void show_setting(const struct reply *nest, void *context)
{
	const char *name = reply_text(nest, MADCORE_A_NAME);
	uint32_t value = reply_number(nest, MADCORE_A_VALUE);
	const struct listing *listing = context;
	json_object *record;

	if (listing->only && strcmp(name, listing->only->name))
		return;
	record = record_begin();
	if (listing->port)
		put_port(record, reply_text(listing->port, MADCORE_A_DEVICE_NAME),
			 reply_number(listing->port, MADCORE_A_PORT));
	if (record)
		put_text(record, "name", name);
	if (nest->attrs[MADCORE_A_SWITCH] && value < ARRAY_SIZE(switch_words))
		put_text(record, record ? "value" : name, switch_words[value]);
	else
		put_number(record, record ? "value" : name, value);
	if (listing->port)
		put_flag(record, "inherited", nest->attrs[MADCORE_A_INHERITED]);
	else if (record)
		put_flag(record, "per_port", nest->attrs[MADCORE_A_PER_PORT]);
	record_end(record);
}

static void show_settings(const struct reply *reply, void *context)
{
	struct listing *listing = context;

	listing->port = reply->attrs[MADCORE_A_PORT] ? reply : NULL;
	reply_nests(reply, MADCORE_A_SETTING, show_setting, listing);
}

static void show(const char *device, const struct setting *only)
{
	struct scope scope = scope_of_name(device);
	struct listing listing = { .only = only };

	list_begin();
	if (!device)
		request_run(request_new(MADCORE_CMD_INFO_GET, NULL), "read the settings",
			    show_settings, &listing);
	dump(MADCORE_CMD_PORT_GET, &scope, show_settings, &listing);
	list_end();
}

static uint32_t parse_value(const struct setting *setting, const char *text)
{
	__u64 value;

	if (!setting->is_switch)
		return parse_number(setting->name, text, setting->min, setting->max);
	if (read_number(text, &value) && value <= setting->max)
		return value;
	for (value = 0; value <= setting->max && value < ARRAY_SIZE(switch_words); value++)
		if (!strcasecmp(text, switch_words[value]))
			return value;
	bad_usage("%s '%s' is not %s", setting->name, text,
		  setting->max >= MADCORE_SWITCH_AUTO ? "on, off or auto" : "on or off");
}

static void change(const struct scope *scope, const struct setting *setting, const char *text)
{
	struct nl_msg *request = request_new(MADCORE_CMD_SETTING_SET, scope);
	int error;

	request_put(request, MADCORE_A_NAME, setting->name, strlen(setting->name) + 1);
	if (strcasecmp(text, "inherit"))
		request_u32(request, MADCORE_A_VALUE, parse_value(setting, text));
	else if (scope)
		request_put(request, MADCORE_A_INHERITED, "", 0);
	else
		bad_usage("'%s' is only for a port", text);

	error = request_try(request, NULL, NULL);
	if (error == ERANGE)
		bad_usage("%s '%s' is out of range", setting->name, text);
	if (error)
		die("cannot set %s: %s", setting->name, request_error());
}

static void change_ports(const char *device, const struct setting *setting, const char *text)
{
	struct ports ports = mad_ports(device);

	for (size_t i = 0; i < ports.count; i++) {
		struct scope scope = scope_of_port(&ports.at[i]);

		change(&scope, setting, text);
	}
	ports_free(&ports);
}

static void run_set(char **words)
{
	bool only_show = take_command(&words, "show");
	bool device_follows = take_command(&words, "dev");
	const struct setting *setting = NULL;
	const char *device = NULL, *value = NULL;

	if (device_follows && !*words)
		bad_usage("'dev' needs a value");
	request_run(request_new(MADCORE_CMD_INFO_GET, NULL), "read the settings", learn_settings,
		    NULL);

	if (*words && (device_follows || !find_setting(*words))) {
		device = *words++;
		if (!names_device(device))
			bad_usage("'%s' is neither a setting nor a device", device);
	}
	if (*words) {
		setting = find_setting(*words);
		if (!setting)
			bad_usage("'%s' is not a setting", *words);
		if (device && !setting->per_port)
			bad_usage("'%s' is the same for all ports; leave out '%s'", *words, device);
		words++;
	}
	if (*words && !only_show)
		value = *words++;
	if (*words)
		bad_usage("'%s' is one word too many", *words);

	if (!value)
		show(device, setting);
	else if (device)
		change_ports(device, setting, value);
	else
		change(NULL, setting, value);
}

const struct object set_object = {
	.name = "set",
	.summary = "show or change switches and limits",
	.help = "Usage: madctl set [show] [DEVICE[/PORT]] [NAME]\n"
		"       madctl set NAME VALUE\n"
		"       madctl set DEVICE[/PORT] NAME VALUE|inherit\n"
		"Without a device, VALUE goes to the module parameter mad_NAME, which every\n"
		"port inherits until it is given a value of its own. A switch is on, off or\n"
		"auto. 'madctl set' lists the names. Nothing is kept across a reboot.\n",
	.run = run_set,
};
