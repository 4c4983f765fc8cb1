/* SPDX-License-Identifier: GPL-2.0-only */
/* Devices and ports, as sysfs shows them under either layer and as the family numbers them. */
#ifndef MADCTL_PORTS_H
#define MADCTL_PORTS_H

#include "link.h"

#define ATTRIBUTE_SIZE	128

#define LID_MAX		0xbfff

#define PORT_DOWN	1
#define PORT_ACTIVE	4

struct port {
	char *device;
	uint32_t num;

	/* Only from mad_ports(). */
	uint32_t index;		/* of the device */
	uint32_t state, lid, sm_lid, link_downs;
	uint32_t redirects, sa_window, sa_outstanding, sa_waiting;
	bool has_state, has_smi, has_sa, is_opa, needs_grh, paces;

	__u64 read_at_ns;	/* for whoever calls port_refresh() */
};

struct ports {
	struct port *at;
	size_t count;
	bool one_was_named;	/* a port, and not its whole device */
};

/*
 * Those that "DEVICE", "DEVICE/PORT", "DEVICE:PORT", a GUID or a folder in sysfs names, or all
 * for NULL. Naming none is bad usage.
 */
struct ports sysfs_ports(const char *name);
struct ports mad_ports(const char *name);
/* Dies if the layer is from before an upgrade, and so tells too little of its ports. */
struct ports mad_ports_in_detail(const char *name);
void ports_free(struct ports *ports);
bool names_device(const char *name);
/* That of @ports which @reply is about, or NULL. */
const struct port *port_of_reply(const struct ports *ports, const struct reply *reply);
/* Reads @port again, by its device's index. False, with no change, if that has gone. */
bool port_refresh(struct port *port);

struct scope scope_of_name(const char *name);
struct scope scope_of_port(const struct port *port);

/* The first line of a file of the port in sysfs, or "". */
char *port_attribute(const struct port *port, const char *file, char text[ATTRIBUTE_SIZE]);
/* The number that it starts with, or 0. */
__u64 port_number(const struct port *port, const char *file);
/* Of a file such as "4: ACTIVE". */
const char *port_state_name(const struct port *port, const char *file, char text[ATTRIBUTE_SIZE]);
bool port_is_active(const struct port *port);
bool port_is_sm(const struct port *port);
__u64 port_guid(const struct port *port);
/* The index of the default P_Key, or 0; *@full if the port is a full member. */
unsigned int port_default_pkey(const struct port *port, bool *full);
/* The path in /dev, to free, or NULL. */
char *port_umad_device(const struct port *port);
/* Its first GID, or zero. */
void port_gid(const struct port *port, uint8_t *gid);
/* Reads a GID, or a GUID, which gets the port's subnet prefix. */
void port_parse_gid(const struct port *port, const char *what, const char *text, uint8_t *gid);

/* The first line of a parameter in sysfs, or "". */
char *module_parameter(const char *module, const char *name, char text[ATTRIBUTE_SIZE]);
/* "madcore", "stock" or "none". */
const char *module_origin(const char *module);
/* "" unless it is madcore's. */
char *module_version(const char *module, char text[ATTRIBUTE_SIZE]);

#endif
