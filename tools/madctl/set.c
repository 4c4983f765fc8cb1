// SPDX-License-Identifier: GPL-2.0-only
/* The kernel says which settings ib_core has, so a new one needs nothing here. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "args.h"
#include "output.h"
#include "saved.h"

#define PARAMETER_PREFIX	"mad_"
#define UMAD_DEFAULT		262144
#define UMAD_MAX		0x40000000
#define INHERIT			UINT32_MAX

static const char * const switch_words[] = {
	[MADCORE_SWITCH_OFF] = "off",
	[MADCORE_SWITCH_ON] = "on",
	[MADCORE_SWITCH_AUTO] = "auto",
};

struct setting {
	char *name;
	uint32_t initial, min, max;
	bool is_switch;
	bool per_port;
	bool of_umad;
};

/* ib_umad has only sysfs. */
static const char * const umad_settings[] = { "max_queued", "max_outstanding" };

struct listing {
	const struct setting *only;
	const struct reply *port;	/* NULL for the global values */
	struct saved_items *items;
	const struct ports *ports;	/* with @items */
};

static struct setting *settings;
static size_t num_settings;

static void learn_setting(const struct reply *nest, void *unused)
{
	struct setting *setting = append(&settings, &num_settings, sizeof(*setting));

	(void)unused;
	setting->name = format("%s", reply_text(nest, MADCORE_A_NAME));
	setting->initial = reply_number(nest, MADCORE_A_DEFAULT);
	setting->min = reply_number(nest, MADCORE_A_MIN);
	setting->max = nest->attrs[MADCORE_A_MAX] ? reply_number(nest, MADCORE_A_MAX) : UINT32_MAX;
	setting->is_switch = nest->attrs[MADCORE_A_SWITCH];
	setting->per_port = nest->attrs[MADCORE_A_PER_PORT];
}

static void learn_settings(const struct reply *reply, void *unused)
{
	reply_nests(reply, MADCORE_A_SETTING, learn_setting, unused);
	for (size_t i = 0; i < ARRAY_SIZE(umad_settings); i++)
		*(struct setting *)append(&settings, &num_settings, sizeof(*settings)) =
			(struct setting){ format("%s", umad_settings[i]), UMAD_DEFAULT, 1, UMAD_MAX,
					  .of_umad = true };
}

static void load_settings(void)
{
	if (!settings)
		request_run(request_new(MADCORE_CMD_INFO_GET, NULL), "read the settings",
			    learn_settings, NULL);
}

/* False while ib_umad is not madcore's. */
static bool read_umad_setting(const struct setting *setting, __u64 *value)
{
	char text[ATTRIBUTE_SIZE];

	return setting->of_umad &&
	       read_number(module_parameter("ib_umad", setting->name, text), value);
}

static char *setting_names(bool per_port_only)
{
	char *names = NULL;

	for (size_t i = 0; i < num_settings; i++)
		if (settings[i].per_port || !per_port_only)
			add_word(&names, settings[i].name);
	return names;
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

static bool has_word(const struct setting *setting, uint32_t value)
{
	return setting->is_switch && value < ARRAY_SIZE(switch_words);
}

static void print_setting(const struct listing *listing, const struct setting *setting,
			  uint32_t value, bool inherited)
{
	json_object *record;

	if (listing->only && setting != listing->only)
		return;
	record = record_begin();
	if (listing->port)
		put_port(record, reply_text(listing->port, MADCORE_A_DEVICE_NAME),
			 reply_number(listing->port, MADCORE_A_PORT));
	if (record)
		put_text(record, "name", setting->name);
	if (has_word(setting, value))
		put_text(record, record ? "value" : setting->name, switch_words[value]);
	else
		put_number(record, record ? "value" : setting->name, value);
	if (listing->port)
		put_flag(record, "inherited", inherited);
	else if (record)
		put_flag(record, "per_port", setting->per_port);
	record_end(record);
}

static struct saved_item item_of(const struct port *port, const struct setting *setting,
				 uint32_t value)
{
	char *text = value == INHERIT ? format("inherit") :
		     has_word(setting, value) ? format("%s", switch_words[value]) :
						format("%u", value);
	enum saved_kind kind = port ? SAVED_OTHER : setting->of_umad ? SAVED_UMAD : SAVED_CORE;
	struct saved_item item = saved_item(kind, "set", port, format("%s", setting->name), text);

	item.is_default = !port && value == setting->initial;
	return item;
}

/* Prints it, or adds it to the listing's items. */
static void take_setting(const struct listing *listing, const struct setting *setting,
			 uint32_t value, bool inherited)
{
	const struct port *port;

	if (!listing->items) {
		print_setting(listing, setting, value, inherited);
		return;
	}
	port = listing->port ? port_of_reply(listing->ports, listing->port) : NULL;
	if (!inherited && (port || !listing->port))
		saved_add(listing->items, item_of(port, setting, value));
}

static void show_setting(const struct reply *nest, void *listing)
{
	take_setting(listing, find_setting(reply_text(nest, MADCORE_A_NAME)),
		     reply_number(nest, MADCORE_A_VALUE), nest->attrs[MADCORE_A_INHERITED]);
}

static void show_settings(const struct reply *reply, void *context)
{
	struct listing *listing = context;

	listing->port = reply->attrs[MADCORE_A_PORT] ? reply : NULL;
	reply_nests(reply, MADCORE_A_SETTING, show_setting, listing);
}

static void walk_settings(const char *device, struct listing *listing)
{
	struct scope scope = scope_of_name(device);
	__u64 value;

	load_settings();
	if (!device)
		request_run(request_new(MADCORE_CMD_INFO_GET, NULL), "read the settings",
			    show_settings, listing);
	for (size_t i = 0; !device && i < num_settings; i++)
		if (read_umad_setting(&settings[i], &value))
			take_setting(listing, &settings[i], value, false);
	dump(MADCORE_CMD_PORT_GET, &scope, show_settings, listing);
}

void list_settings(struct saved_items *items, const struct ports *ports)
{
	walk_settings(NULL, &(struct listing){ .items = items, .ports = ports });
}

static void show(const char *device, const struct setting *only)
{
	__u64 value;

	if (options.load || options.save)
		bad_usage("'%s' needs a value", only ? only->name : device ?: "set");
	if (only && only->of_umad && !read_umad_setting(only, &value))
		die("'%s' needs madcore's ib_umad to be loaded", only->name);
	list_begin();
	walk_settings(device, &(struct listing){ .only = only });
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

static void change_umad(const struct setting *setting, uint32_t value)
{
	char *path = format("/sys/module/ib_umad/parameters/%s", setting->name);
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	free(path);
	if (fd < 0 && errno == ENOENT)
		die("'%s' needs madcore's ib_umad to be loaded", setting->name);
	if (fd < 0 || dprintf(fd, "%u\n", value) < 0 || close(fd))
		die("cannot set %s: %s", setting->name, strerror(errno));
}

/* @port is NULL for the module's value. */
static void change(const struct port *port, const struct setting *setting, const char *text)
{
	uint32_t value = strcasecmp(text, "inherit") ? parse_value(setting, text) : INHERIT;
	struct scope scope = port ? scope_of_port(port) : scope_of_name(NULL);
	struct nl_msg *request;

	if (value == INHERIT && !port)
		bad_usage("'%s' is only for a port", text);
	if (!saved_will_change(item_of(port, setting, value)))
		return;
	if (setting->of_umad) {
		change_umad(setting, value);
		return;
	}
	request = request_new(MADCORE_CMD_SETTING_SET, &scope);
	request_put(request, MADCORE_A_NAME, setting->name, strlen(setting->name) + 1);
	if (value == INHERIT)
		request_put(request, MADCORE_A_INHERITED, "", 0);
	else
		request_u32(request, MADCORE_A_VALUE, value);
	if (request_try(request, NULL, NULL))
		die("cannot set %s: %s", setting->name, request_error());
}

static void change_ports(const char *device, const struct setting *setting, const char *text)
{
	struct ports ports = mad_ports(device);

	for (size_t i = 0; i < ports.count; i++)
		change(&ports.at[i], setting, text);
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
	load_settings();

	if (*words && (device_follows || !find_setting(*words))) {
		if (!names_device(*words))
			bad_usage("'%s' is neither a device nor a setting (%s)", *words,
				  setting_names(false));
		device = take_device(&words);
	}
	if (*words) {
		setting = find_setting(*words);
		if (!setting)
			bad_usage("'%s' is not a setting of a port (%s)", *words,
				  setting_names(true));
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
		"       madctl set NAME VALUE [--save]\n"
		"       madctl set DEVICE[/PORT] NAME VALUE|inherit [--save]\n"
		"       madctl set --save | --load\n"
		"Without a device, VALUE goes to the module parameter, which every port inherits\n"
		"until it is given a value of its own. A switch is on, off or auto. 'madctl set'\n"
		"lists the names.\n"
		"  --save  keep the change in " SETTINGS_FILE ", which udev applies at\n"
		"          boot; alone, keep all settings, limits and added redirects\n"
		"  --load  apply that file now\n"
		"  --boot  apply it to ports and modules that have not had it yet, as udev does\n",
	.run = run_set,
};
