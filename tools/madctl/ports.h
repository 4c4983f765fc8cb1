/* SPDX-License-Identifier: GPL-2.0-only */
/* Devices and ports, as sysfs shows them under either layer and as the family numbers them. */
#ifndef MADCTL_PORTS_H
#define MADCTL_PORTS_H

#include "link.h"

#define ATTRIBUTE_SIZE	128

struct port {
	char *device;
	uint32_t index;		/* of the device; only from mad_ports() */
	uint32_t num;
};

struct ports {
	struct port *at;
	size_t count;
};

/* Those that "DEVICE" or "DEVICE/PORT" names, or all for NULL. Naming none is bad usage. */
struct ports sysfs_ports(const char *name);
struct ports mad_ports(const char *name);
void ports_free(struct ports *ports);
bool names_device(const char *name);

struct scope scope_of_name(const char *name);
struct scope scope_of_port(const struct port *port);

/* The first line of a file of the port in sysfs, or "". */
char *port_attribute(const struct port *port, const char *file, char text[ATTRIBUTE_SIZE]);
/* Its first GID, or zero. */
void port_gid(const struct port *port, uint8_t *gid);
/* Reads a GID, or a GUID, which gets the port's subnet prefix. */
void port_parse_gid(const struct port *port, const char *what, const char *text, uint8_t *gid);

/* "madcore", "stock" or "none". */
const char *module_origin(const char *module);
/* "" unless it is madcore's. */
char *module_version(const char *module, char text[ATTRIBUTE_SIZE]);

#endif
