// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * One server of a distributed SA. It answers the PathRecord queries that
 * madcore-redirector sends here from the subnet manager's port, out of its own copy
 * of the subnet. It knows only the default partition and SL 0.
 */
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "paths.h"

#define DEFAULT_REFRESH_S	60
#define MAX_REFRESH_S		86400
/* An SM reports a change before it has finished routing around it. */
#define SETTLE_S		1
#define SEGMENT_RETRIES		3
#define EVENT_BATCH		64

struct server {
	int fd, events, timer;
	unsigned int refresh_s;
	bool refresh_is_near;
	bool verbose;
	struct sa_client sa;
	struct subnet *subnet;
	struct ib_user_mad *reply;	/* with room for MAX_PATHS */
};

/*
 * A requester that was redirected here brings its other queries too. Refusing them
 * sends it back to the SM at once, where silence would cost it half its time.
 */
static void claim_all_requests(int fd)
{
	static const __u8 methods[] = {
		UMAD_METHOD_GET, UMAD_METHOD_SET, UMAD_SA_METHOD_GET_TABLE,
		UMAD_SA_METHOD_GET_TRACE_TABLE, UMAD_SA_METHOD_GET_MULTI, UMAD_SA_METHOD_DELETE,
	};
	const struct madcore_registration claim = {
		.mgmt_class = UMAD_CLASS_SUBN_ADM,
		.class_version = UMAD_SA_CLASS_VERSION,
		.rmpp_version = UMAD_RMPP_VERSION,
		.methods = methods,
		.num_methods = sizeof(methods),
	};
	int ret = madcore_register(fd, &claim);

	if (ret == -EINVAL)
		errx(EXIT_FAILURE, "this port already has an SA; the kernel log names it");
	if (ret < 0)
		err(EXIT_FAILURE, "cannot serve the SA class");
}

static __u8 response_to(__u8 method)
{
	if (method == UMAD_METHOD_SET)
		return UMAD_METHOD_GET_RESP;
	if (method == UMAD_SA_METHOD_GET_TRACE_TABLE)
		return UMAD_SA_METHOD_GET_TABLE_RESP;
	return method | UMAD_METHOD_RESP_MASK;
}

static bool is_path_query(const struct umad_hdr *hdr)
{
	return hdr->attr_id == htobe16(UMAD_SA_ATTR_PATH_REC) &&
	       (hdr->method == UMAD_METHOD_GET || hdr->method == UMAD_SA_METHOD_GET_TABLE);
}

/* Returns an SA status, and on success how many paths follow the reply's headers. */
static int find_paths(struct server *server, const struct umad_sa_packet *request, size_t length,
		      size_t *count)
{
	void *paths = (__u8 *)umad_get_mad(server->reply) + SA_HEADERS;
	__u64 mask = be64toh(request->comp_mask);
	struct path_record query;
	int status;

	if (length < SA_HEADERS + (mask ? sizeof(query) : 0))
		return UMAD_SA_STATUS_REQ_INVALID;
	memcpy(&query, request->data, sizeof(query));

	status = paths_find(server->subnet, &query, mask, paths, count);
	if (request->mad_hdr.method == UMAD_SA_METHOD_GET_TABLE)
		return status == UMAD_SA_STATUS_NO_RECORDS ? UMAD_SA_STATUS_SUCCESS : status;
	return *count > 1 ? UMAD_SA_STATUS_TOO_MANY_RECORDS : status;
}

static void respond(struct server *server, struct ib_user_mad *message, size_t length)
{
	struct umad_sa_packet *request = umad_get_mad(message);
	struct umad_sa_packet *reply = umad_get_mad(server->reply);
	__u16 status = UMAD_STATUS_ATTR_NOT_SUPPORTED, lid = be16toh(message->addr.lid);
	size_t count = 0;

	memset(reply, 0, SA_HEADERS);
	if (is_path_query(&request->mad_hdr)) {
		status = find_paths(server, request, length, &count) << 8;
		reply->attr_offset = htobe16(sizeof(struct path_record) / 8);
		if (request->mad_hdr.method == UMAD_SA_METHOD_GET_TABLE)
			reply->rmpp_hdr.rmpp_rtime_flags = UMAD_RMPP_FLAG_ACTIVE;
	}
	if (status)
		count = 0;
	reply->mad_hdr = request->mad_hdr;
	reply->mad_hdr.method = response_to(request->mad_hdr.method);
	reply->mad_hdr.status = htobe16(status);
	reply->comp_mask = request->comp_mask;

	if (server->verbose)
		printf("lid %u method 0x%02x attribute 0x%04x status 0x%04x paths %zu\n", lid,
		       request->mad_hdr.method, be16toh(request->mad_hdr.attr_id), status, count);
	server->reply->addr = message->addr;
	if (umad_send(server->fd, message->agent_id, server->reply,
		      SA_HEADERS + count * sizeof(struct path_record), 0, SEGMENT_RETRIES))
		warnx("cannot answer LID %u", lid);
}

static void take_request(struct server *server)
{
	size_t length;
	struct ib_user_mad *message = sa_receive(server->fd, &length);

	if (message->status)
		warnx("LID %u did not acknowledge an answer", be16toh(message->addr.lid));
	else
		respond(server, message, length);
	free(message);
}

static void refresh_in(struct server *server, unsigned int seconds)
{
	const struct itimerspec when = { .it_value.tv_sec = seconds };

	if (timerfd_settime(server->timer, 0, &when, NULL))
		err(EXIT_FAILURE, "cannot set a timer");
}

/* If the SM does not answer, the old copy goes on serving. */
static void refresh(struct server *server)
{
	struct subnet *subnet = subnet_load(&server->sa);

	if (subnet) {
		if (server->subnet)
			subnet_free(server->subnet);
		server->subnet = subnet;
	}
	server->refresh_is_near = false;
	refresh_in(server, server->refresh_s);
}

static bool changes_paths(const struct madcore_event *event)
{
	unsigned int trap = be16toh(event->notice.number);

	if (event->type == MADCORE_EVENT_NOTICE)
		return trap != MADCORE_TRAP_GROUP_CREATED && trap != MADCORE_TRAP_GROUP_DELETED;
	return event->type == MADCORE_EVENT_MISSED || event->type == MADCORE_EVENT_LOST;
}

static void take_events(struct server *server)
{
	struct madcore_event events[EVENT_BATCH];
	int count = madcore_read_events(server->events, events, EVENT_BATCH);

	if (count < 0)
		err(EXIT_FAILURE, "cannot read events");
	for (int i = 0; i < count && !server->refresh_is_near; i++) {
		if (changes_paths(&events[i])) {
			server->refresh_is_near = true;
			refresh_in(server, SETTLE_S);
		}
	}
}

static void serve(struct server *server)
{
	struct pollfd ready[] = {
		{ server->fd, POLLIN, 0 },
		{ server->events, POLLIN, 0 },
		{ server->timer, POLLIN, 0 },
	};

	for (;;) {
		if (poll(ready, sizeof(ready) / sizeof(*ready), -1) < 0)
			err(EXIT_FAILURE, "cannot wait");
		if (ready[0].revents)
			take_request(server);
		if (ready[1].revents)
			take_events(server);
		if (ready[2].revents)
			refresh(server);
	}
}

static void start(struct server *server, const char *device, int port)
{
	const struct madcore_filter traps = MADCORE_TRAP_FILTER(MADCORE_ANY_NUMBER);

	server->reply = allocate(1, umad_size() + SA_HEADERS +
				 MAX_PATHS * sizeof(struct path_record));
	server->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (server->timer < 0)
		err(EXIT_FAILURE, "cannot make a timer");
	server->fd = open_port(device, port);
	claim_all_requests(server->fd);
	server->events = madcore_subscribe(server->fd, &traps, 0);
	if (server->events < 0)
		err(EXIT_FAILURE, "cannot subscribe to events");

	sa_connect(&server->sa, device, port);
	refresh(server);
	if (!server->subnet)
		errx(EXIT_FAILURE, "cannot learn the subnet");
}

static void explain_arguments(void)
{
	errx(EXIT_FAILURE, "usage: [-C DEVICE] [-P PORT] [-r SECONDS (1 to %d, default %d)] [-v]",
	     MAX_REFRESH_S, DEFAULT_REFRESH_S);
}

int main(int argc, char **argv)
{
	struct server server = { .refresh_s = DEFAULT_REFRESH_S };
	const char *device = NULL;
	int option, port = 0;

	while ((option = getopt(argc, argv, "C:P:r:v")) != -1) {
		if (option == 'C')
			device = optarg;
		else if (option == 'P')
			port = parse_number("PORT", optarg, UINT8_MAX);
		else if (option == 'r')
			server.refresh_s = parse_number("SECONDS", optarg, MAX_REFRESH_S);
		else if (option == 'v')
			server.verbose = true;
		else
			explain_arguments();
	}
	if (optind != argc || !server.refresh_s)
		explain_arguments();

	setlinebuf(stdout);
	start(&server, device, port);
	printf("Serving paths among %zu ports\n", server.subnet->num_ports);
	serve(&server);
}
