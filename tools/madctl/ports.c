// SPDX-License-Identifier: GPL-2.0-only
#include <arpa/inet.h>
#include <dirent.h>
#include <unistd.h>

#include "args.h"
#include "output.h"
#include "ports.h"

#define DEVICES		"/sys/class/infiniband"
#define VERSION_PREFIX	"madcore-"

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

void port_gid(const struct port *port, uint8_t *gid)
{
	char text[ATTRIBUTE_SIZE];

	if (inet_pton(AF_INET6, port_attribute(port, "gids/0", text), gid) != 1)
		memset(gid, 0, GID_SIZE);
}

void port_parse_gid(const struct port *port, const char *what, const char *text, uint8_t *gid)
{
	uint8_t own[GID_SIZE];

	if (!text || !parse_gid(what, text, gid))
		return;
	port_gid(port, own);
	memcpy(gid, own, GID_SIZE / 2);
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

static void add_port(struct ports *ports, const char *device, uint32_t index, uint32_t num)
{
	struct port *port = append(&ports->at, &ports->count, sizeof(*port));

	*port = (struct port){ format("%s", device), index, num };
}

void ports_free(struct ports *ports)
{
	while (ports->count)
		free(ports->at[--ports->count].device);
	free(ports->at);
	ports->at = NULL;
}

static bool is_of_device(const struct port *port, const char *name)
{
	size_t length = strcspn(name, "/");

	return strlen(port->device) == length && !strncmp(port->device, name, length);
}

static struct ports choose(struct ports all, const char *name)
{
	struct ports chosen = {};
	bool has_device = false;
	uint32_t num = ANY_PORT;

	if (!name)
		return all;
	if (strchr(name, '/'))
		num = parse_number("port", strchr(name, '/') + 1, 0, UINT8_MAX);
	for (struct port *port = all.at; port < all.at + all.count; port++) {
		if (!is_of_device(port, name))
			continue;
		has_device = true;
		if (num == ANY_PORT || num == port->num)
			add_port(&chosen, port->device, port->index, port->num);
	}
	if (!has_device)
		bad_usage("'%s' is neither a keyword nor a device with a MAD service", name);
	if (!chosen.count)
		bad_usage("there is no port '%s'", name);
	ports_free(&all);
	return chosen;
}

static int is_named(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") && strcmp(entry->d_name, "..");
}

static void add_device(struct ports *ports, const char *device)
{
	char *path = format(DEVICES "/%s/ports", device);
	struct dirent **entries = NULL;
	int count = scandir(path, &entries, is_named, versionsort);
	__u64 num;

	for (int i = 0; i < count; i++) {
		if (read_number(entries[i]->d_name, &num))
			add_port(ports, device, 0, num);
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

static void note_port(const struct reply *reply, void *ports)
{
	add_port(ports, reply_text(reply, MADCORE_A_DEVICE_NAME),
		 reply_number(reply, MADCORE_A_DEVICE_INDEX), reply_number(reply, MADCORE_A_PORT));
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

bool names_device(const char *name)
{
	struct ports all = mad_ports(NULL);
	bool found = false;

	for (size_t i = 0; i < all.count; i++)
		found |= is_of_device(&all.at[i], name);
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
	if (!strchr(name, '/'))
		scope.port = ANY_PORT;
	ports_free(&ports);
	return scope;
}
