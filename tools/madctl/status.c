// SPDX-License-Identifier: GPL-2.0-only
/* Most of this comes from sysfs, so that it works under the stock layer too. */
#include "args.h"
#include "output.h"
#include "ports.h"

struct lookup {
	const struct port *port;
	json_object *record;
};

static void put_usage(const struct reply *reply, void *context)
{
	const struct lookup *lookup = context;
	json_object *record = lookup->record;

	if (strcmp(reply_text(reply, MADCORE_A_DEVICE_NAME), lookup->port->device) ||
	    reply_number(reply, MADCORE_A_PORT) != lookup->port->num ||
	    !reply->attrs[MADCORE_A_REDIRECTS])
		return;
	put_number(record, "redirects", reply_number(reply, MADCORE_A_REDIRECTS));
	put_number(record, "sa_window", reply_number(reply, MADCORE_A_SA_WINDOW));
	put_number(record, "sa_outstanding", reply_number(reply, MADCORE_A_SA_OUTSTANDING));
	put_number(record, "sa_waiting", reply_number(reply, MADCORE_A_SA_WAITING));
}

static void put_state(json_object *record, const struct port *port)
{
	struct lookup lookup = { port, record };
	char text[ATTRIBUTE_SIZE];
	uint8_t gid[GID_SIZE];

	put_port(record, port->device, port->num);
	put_text(record, "state", port_state_name(port, "state", text));
	put_text(record, "link_layer", port_attribute(port, "link_layer", text));
	put_number(record, "lid", port_number(port, "lid"));
	put_number(record, "sm_lid", port_number(port, "sm_lid"));
	port_gid(port, gid);
	if (!strcmp(text, "Ethernet") || record)
		put_gid(record, "gid", gid);
	/* A string in JSON too, where many readers keep only 53 bits of a number. */
	if (strcmp(text, "Ethernet"))
		put_taken(record, "guid", format("0x%016llx", port_guid(port)));
	if (link_open())
		dump(MADCORE_CMD_PORT_GET, NULL, put_usage, &lookup);
	put_flag(record, "is_sm", port_is_sm(port));
}

static void run_status(char **words)
{
	json_object *record, *list = NULL;
	char text[ATTRIBUTE_SIZE];
	struct ports ports;

	take_command(&words, "show");
	ports = sysfs_ports(parse_device(words, NULL));

	record = record_begin();
	put_text(record, "layer", module_origin("ib_core"));
	if (*module_version("ib_core", text))
		put_text(record, "version", module_version("ib_core", text));
	put_text(record, "umad", module_origin("ib_umad"));
	if (record)
		list = put_array(record, "ports");

	for (size_t i = 0; i < ports.count; i++) {
		if (!list)
			record_end(NULL);
		put_state(list ? add_element(list, record_begin()) : record_begin(), &ports.at[i]);
	}
	record_end(record);
	ports_free(&ports);
}

const struct object status_object = {
	.name = "status",
	.summary = "which MAD layer is loaded, its version, and the ports",
	.help = "Usage: madctl status [show] [DEVICE[/PORT]]\n"
		"Show whose ib_core and ib_umad are loaded (madcore, stock or none), and the\n"
		"ports.\n",
	.run = run_status,
};
