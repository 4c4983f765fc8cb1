// SPDX-License-Identifier: GPL-2.0-only
#include <arpa/inet.h>
#include <dirent.h>
#include <endian.h>
#include <glob.h>
#include <unistd.h>

#include "args.h"
#include "output.h"
#include "ports.h"

#define DEVICES		"/sys/class/infiniband"
#define VERSION_PREFIX	"madcore-"
#define FULL_MEMBER	0x8000
#define DEFAULT_PKEY	0x7fff
#define CAPABILITY_IS_SM	0x2

/* Frees @path. */
static char *read_line(char *path, char text[ATTRIBUTE_SIZE])
{
	FILE *file = fopen(path, "re");

	if (!file || !fgets(text, ATTRIBUTE_SIZE, file))
		*text = '\0';
	text[strcspn(text, "\n")] = '\0';
	if (file)
		fclose(file);
	free(path);
	return text;
}

char *port_attribute(const struct port *port, const char *file, char text[ATTRIBUTE_SIZE])
{
	return read_line(format(DEVICES "/%s/ports/%u/%s", port->device, port->num, file), text);
}

__u64 port_number(const struct port *port, const char *file)
{
	char text[ATTRIBUTE_SIZE];

	return strtoull(port_attribute(port, file, text), NULL, 0);
}

const char *port_state_name(const struct port *port, const char *file, char text[ATTRIBUTE_SIZE])
{
	port_attribute(port, file, text);
	return text + strspn(text, "0123456789: ");
}

bool port_is_active(const struct port *port)
{
	return port->state >= PORT_ACTIVE;
}

bool port_is_sm(const struct port *port)
{
	return port_number(port, "cap_mask") & CAPABILITY_IS_SM;
}

unsigned int port_default_pkey(const struct port *port, bool *full)
{
	unsigned int found = 0, pkey;
	char text[ATTRIBUTE_SIZE];

	*full = false;
	for (unsigned int index = 0; !*full; index++) {
		read_line(format(DEVICES "/%s/ports/%u/pkeys/%u", port->device, port->num, index),
			  text);
		if (!*text)
			break;
		pkey = strtoul(text, NULL, 0);
		*full = pkey == (FULL_MEMBER | DEFAULT_PKEY);
		if (*full || pkey == DEFAULT_PKEY)
			found = index;
	}
	return found;
}

char *port_umad_device(const struct port *port)
{
	char text[ATTRIBUTE_SIZE], *path = NULL;
	glob_t nodes = {};

	glob("/sys/class/infiniband_mad/umad*", GLOB_NOSORT, NULL, &nodes);
	for (char **node = nodes.gl_pathv; !path && node < nodes.gl_pathv + nodes.gl_pathc; node++)
		if (!strcmp(read_line(format("%s/ibdev", *node), text), port->device) &&
		    strtoul(read_line(format("%s/port", *node), text), NULL, 10) == port->num)
			path = format("/dev/infiniband%s", strrchr(*node, '/'));
	globfree(&nodes);
	return path;
}

void port_gid(const struct port *port, uint8_t *gid)
{
	char text[ATTRIBUTE_SIZE];

	if (inet_pton(AF_INET6, port_attribute(port, "gids/0", text), gid) != 1)
		memset(gid, 0, GID_SIZE);
}

__u64 port_guid(const struct port *port)
{
	__be64 gid[2];

	port_gid(port, (uint8_t *)gid);
	return be64toh(gid[1]);
}

static __u64 read_node_guid(const struct port *port)
{
	char text[ATTRIBUTE_SIZE];
	__u64 guid;

	return read_guid(read_line(format(DEVICES "/%s/node_guid", port->device), text), &guid) ?
	       guid : 0;
}

void port_parse_gid(const struct port *port, const char *what, const char *text, uint8_t *gid)
{
	uint8_t own[GID_SIZE];

	if (!text || !parse_gid(what, text, gid))
		return;
	port_gid(port, own);
	memcpy(gid, own, GID_SIZE / 2);
}

char *module_parameter(const char *module, const char *name, char text[ATTRIBUTE_SIZE])
{
	return read_line(format("/sys/module/%s/parameters/%s", module, name), text);
}

char *module_version(const char *module, char text[ATTRIBUTE_SIZE])
{
	read_line(format("/sys/module/%s/version", module), text);
	if (strncmp(text, VERSION_PREFIX, strlen(VERSION_PREFIX)))
		return text + strlen(text);
	return text + strlen(VERSION_PREFIX);
}

const char *module_origin(const char *module)
{
	char *path = format("/sys/module/%s", module);
	bool loaded = !access(path, F_OK);
	char text[ATTRIBUTE_SIZE];

	free(path);
	return !loaded ? "none" : *module_version(module, text) ? "madcore" : "stock";
}

/* Copies the name too. */
static void add_port(struct ports *ports, struct port port)
{
	port.device = format("%s", port.device);
	*(struct port *)append(&ports->at, &ports->count, sizeof(port)) = port;
}

void ports_free(struct ports *ports)
{
	while (ports->count)
		free(ports->at[--ports->count].device);
	free(ports->at);
	ports->at = NULL;
}

/* The ports of the device whose name is the first @length bytes of @name. */
static struct ports of_device(const struct ports *all, const char *name, size_t length)
{
	struct ports chosen = {};

	for (struct port *port = all->at; port < all->at + all->count; port++)
		if (strlen(port->device) == length && !strncmp(port->device, name, length))
			add_port(&chosen, *port);
	return chosen;
}

/* A port's GUID may also be its node's. */
static struct ports of_guid(const struct ports *all, __u64 guid)
{
	struct ports chosen = {};
	struct port *port;

	for (port = all->at; port < all->at + all->count && !chosen.count; port++)
		if (port_guid(port) == guid)
			add_port(&chosen, *port);
	chosen.one_was_named = chosen.count;
	for (port = all->at; port < all->at + all->count && !chosen.one_was_named; port++)
		if (read_node_guid(port) == guid)
			add_port(&chosen, *port);
	return chosen;
}

/* Leaves *@number at what may name one of them. A device's own name may look like anything. */
static struct ports of_name(const struct ports *all, const char *name, const char **number)
{
	const char *end;
	struct ports chosen;
	__u64 guid;

	name = after(name, DEVICES "/");
	end = name + strcspn(name, "/");
	chosen = of_device(all, name, end - name);
	if (!chosen.count && read_port_guid(name, &guid)) {
		chosen = of_guid(all, guid);
	} else if (!chosen.count && strchr(name, ':')) {
		end = strrchr(name, ':');
		chosen = of_device(all, name, end - name);
	}
	*number = *end ? after(end + 1, "ports/") : end;
	return chosen;
}

static struct ports choose(struct ports all, const char *name)
{
	struct ports device, chosen = { .one_was_named = true };
	char *devices = NULL, *digits;
	const char *number;
	uint32_t num;

	if (!name)
		return all;
	device = of_name(&all, name, &number);
	for (size_t i = 0; !device.count && i < all.count; i++)
		if (!i || strcmp(all.at[i].device, all.at[i - 1].device))
			add_word(&devices, all.at[i].device);
	if (!device.count)
		bad_usage("'%.*s' is neither a keyword%s%s%s nor a device with a MAD service (%s)",
			  (int)strcspn(name, *name == '/' ? "" : "/"), name,
			  keyword_list ? " (" : "", keyword_list ?: "", keyword_list ? ")" : "",
			  devices ?: "there is none");
	ports_free(&all);
	if (!*number)
		return device;

	digits = format("%.*s", (int)strlen(number) - (number[strlen(number) - 1] == '/'), number);
	num = parse_number("port", digits, 0, UINT8_MAX);
	free(digits);
	for (size_t i = 0; i < device.count; i++)
		if (device.at[i].num == num)
			add_port(&chosen, device.at[i]);
	if (!chosen.count)
		bad_usage("there is no port '%s'", name);
	ports_free(&device);
	return chosen;
}

static int is_named(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") && strcmp(entry->d_name, "..");
}

static void add_device(struct ports *ports, char *device)
{
	char *path = format(DEVICES "/%s/ports", device);
	struct dirent **entries = NULL;
	int count = scandir(path, &entries, is_named, versionsort);
	__u64 num;

	for (int i = 0; i < count; i++) {
		if (read_number(entries[i]->d_name, &num))
			add_port(ports, (struct port){ .device = device, .num = num });
		free(entries[i]);
	}
	free(entries);
	free(path);
}

struct ports sysfs_ports(const char *name)
{
	struct dirent **entries = NULL;
	int count = scandir(DEVICES, &entries, is_named, versionsort);
	struct ports all = {};

	for (int i = 0; i < count; i++) {
		add_device(&all, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return choose(all, name);
}

static void note_pacing(const struct reply *setting, void *paces)
{
	if (!strcmp(reply_text(setting, MADCORE_A_NAME), "pace_sa"))
		*(bool *)paces = reply_number(setting, MADCORE_A_VALUE);
}

static void note_port(const struct reply *reply, void *ports)
{
	struct port port = {
		.device = nla_get_string(reply->attrs[MADCORE_A_DEVICE_NAME]),
		.num = reply_number(reply, MADCORE_A_PORT),
		.index = reply_number(reply, MADCORE_A_DEVICE_INDEX),
		.state = reply_number(reply, MADCORE_A_STATE),
		.lid = reply_number(reply, MADCORE_A_LID),
		.sm_lid = reply_number(reply, MADCORE_A_SM_LID),
		.link_downs = reply_number(reply, MADCORE_A_LINK_DOWNS),
		.redirects = reply_number(reply, MADCORE_A_REDIRECTS),
		.sa_window = reply_number(reply, MADCORE_A_SA_WINDOW),
		.sa_outstanding = reply_number(reply, MADCORE_A_SA_OUTSTANDING),
		.sa_waiting = reply_number(reply, MADCORE_A_SA_WAITING),
		.has_state = reply->attrs[MADCORE_A_STATE],
		.has_smi = reply_has_flag(reply, "smi"),
		.has_sa = reply_has_flag(reply, "sa"),
		.is_opa = reply_has_flag(reply, "opa"),
		.needs_grh = reply_has_flag(reply, "needs_grh"),
	};

	reply_nests(reply, MADCORE_A_SETTING, note_pacing, &port.paces);
	add_port(ports, port);
}

bool port_refresh(struct port *port)
{
	struct scope scope = scope_of_port(port);
	struct nl_msg *request = request_new(MADCORE_CMD_PORT_GET, &scope);
	struct ports now = {};

	nlmsg_hdr(request)->nlmsg_flags |= NLM_F_DUMP;
	request_try(request, note_port, &now);
	if (now.count) {
		free(port->device);
		*port = *now.at;
	}
	free(now.at);
	return now.count;
}

const struct port *port_of_reply(const struct ports *ports, const struct reply *reply)
{
	for (struct port *port = ports->at; port < ports->at + ports->count; port++)
		if (reply_matches(reply, MADCORE_A_DEVICE_INDEX, port->index) &&
		    reply_matches(reply, MADCORE_A_PORT, port->num))
			return port;
	return NULL;
}

struct ports mad_ports(const char *name)
{
	struct ports all = {};

	/* A mistyped word is reported as that, whichever layer is loaded. */
	if (name && !link_open()) {
		all = sysfs_ports(name);
		ports_free(&all);
	}
	dump(MADCORE_CMD_PORT_GET, NULL, note_port, &all);
	return choose(all, name);
}

struct ports mad_ports_in_detail(const char *name)
{
	struct ports ports = mad_ports(name);

	if (ports.count && !ports.at->has_state)
		die(OLDER_LAYER);
	return ports;
}

bool names_device(const char *name)
{
	const char *number;
	struct ports all = mad_ports(NULL), chosen = of_name(&all, name, &number);
	bool found = chosen.count;

	ports_free(&chosen);
	ports_free(&all);
	return found;
}

struct scope scope_of_port(const struct port *port)
{
	return (struct scope){ .named = true, .index = port->index, .port = port->num };
}

struct scope scope_of_name(const char *name)
{
	struct scope scope = { .port = ANY_PORT };
	struct ports ports;

	if (!name)
		return scope;
	ports = mad_ports(name);
	scope = scope_of_port(ports.at);
	if (!ports.one_was_named)
		scope.port = ANY_PORT;
	ports_free(&ports);
	return scope;
}
