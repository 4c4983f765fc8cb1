// SPDX-License-Identifier: GPL-2.0-only
/* Listing and flushing what ports hold: paths and redirects. */
#include <errno.h>

#include "listing.h"
#include "output.h"

void list_ports(enum madcore_cmd command, const char *name, reply_fn show, void *context)
{
	struct scope scope = scope_of_name(name);

	list_begin();
	dump(command, &scope, show, context);
	list_end();
}

static void count_flushed(const struct reply *reply, void *count)
{
	*(__u64 *)count = reply_number(reply, MADCORE_A_COUNT);
}

void flush_ports(enum madcore_cmd command, const char *name, bool permanent)
{
	struct ports ports = mad_ports(name);

	list_begin();
	for (const struct port *port = ports.at; port < ports.at + ports.count; port++) {
		struct scope scope = scope_of_port(port);
		struct nl_msg *request = request_new(command, &scope);
		json_object *record;
		__u64 count = 0;
		int error;

		if (permanent)
			request_put(request, MADCORE_A_PERMANENT, "", 0);
		error = request_try(request, count_flushed, &count);
		if (error == EOPNOTSUPP && (!name || ports.count > 1))
			continue;
		if (error)
			die("cannot flush %s/%u: %s", port->device, port->num, request_error());
		record = record_begin();
		put_port(record, port->device, port->num);
		put_number(record, "flushed", count);
		record_end(record);
	}
	list_end();
	ports_free(&ports);
}
