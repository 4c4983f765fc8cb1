// SPDX-License-Identifier: GPL-2.0-only
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/umad_types.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/param.h>
#include <unistd.h>

#include "args.h"
#include "erf.h"
#include "names.h"
#include "output.h"
#include "ports.h"

#define READ_SIZE	65536
#define KIB		1024
#define DIRECTION_BIT	0x8000
#define GRH_SGID	8
#define GRH_DGID	24

static const char * const kind_words[] = {
	[MADCORE_PACKET_RECEIVED] = "received",
	[MADCORE_PACKET_SENT] = "sent",
	[MADCORE_PACKET_DROPPED] = "dropped",
};

struct reason {
	char name[MADCORE_NAME_SIZE];
	__u64 count;
};

struct capture {
	int fd;
	uint32_t buffer_size;
	struct erf_file *file;
	struct ports ports;		/* to name devices */
	__u64 wanted, captured, missed;
	struct reason *reasons;
	size_t num_reasons;
};

static atomic_int interrupted;

static void interrupt(int signal)
{
	interrupted = signal;
}

/* Devices can come after the start. One that has gone again keeps only its number. */
static void put_packet_port(json_object *record, struct capture *capture,
			    const struct madcore_packet *packet)
{
	struct ports *known = &capture->ports, now;
	struct port *port;

	for (port = known->at; port < known->at + known->count; port++)
		if (port->index == packet->device_index)
			break;
	if (port == known->at + known->count) {
		now = mad_ports(NULL);
		port = append(&known->at, &known->count, sizeof(*port));
		port->index = packet->device_index;
		for (size_t i = 0; i < now.count && !port->device; i++)
			if (now.at[i].index == port->index)
				port->device = format("%s", now.at[i].device);
		port->device = port->device ?: format("#%u", port->index);
		ports_free(&now);
	}
	put_port(record, port->device, packet->port);
}

static void put_header(json_object *record, const struct umad_hdr *hdr)
{
	uint16_t attribute = be16toh(hdr->attr_id), status = be16toh(hdr->status);
	char *tid = format("0x%016llx", (__u64)be64toh(hdr->tid));
	uint8_t class = hdr->mgmt_class;

	if (class == UMAD_CLASS_SUBN_DIRECTED_ROUTE)
		status &= ~DIRECTION_BIT;
	put_named(record, "class", class, 2, name_of(class_names, class));
	put_named(record, "method", hdr->method, 2, method_name(class, hdr->method));
	put_named(record, "attribute", attribute, 4, attribute_name(class, attribute));
	if (hdr->attr_mod || record)
		put_hex(record, "modifier", be32toh(hdr->attr_mod), 1);
	if (status || record)
		put_hex(record, "status", status, 4);
	put_text(record, "tid", tid);
	free(tid);
}

static bool has_rmpp(uint8_t class)
{
	return class == UMAD_CLASS_SUBN_ADM || class == UMAD_CLASS_DEVICE_MGMT ||
	       class == UMAD_CLASS_DEVICE_ADM || class == UMAD_CLASS_BIS ||
	       (class >= UMAD_CLASS_VENDOR_RANGE2_START && class <= UMAD_CLASS_VENDOR_RANGE2_END);
}

/* Without this, an ACK would look like a request. */
static void put_rmpp(json_object *record, const struct umad_rmpp_hdr *rmpp)
{
	static const struct name types[] = {
		{ 1, "data" }, { 2, "ack" }, { 3, "stop" }, { 4, "abort" }, {}
	};

	if (!(rmpp->rmpp_rtime_flags & UMAD_RMPP_FLAG_ACTIVE))
		return;
	put_named(record, "rmpp", rmpp->rmpp_type, 2, name_of(types, rmpp->rmpp_type));
	put_number(record, "segment", be32toh(rmpp->seg_num));
	if (rmpp->rmpp_status)
		put_number(record, "rmpp_status", rmpp->rmpp_status);
}

static void print_packet(struct capture *capture, const struct madcore_packet *packet)
{
	json_object *record = record_begin();
	struct umad_rmpp_packet mad = {};

	put_time(record, packet->time_ns);
	put_packet_port(record, capture, packet);
	put_word(record, "kind", packet->kind < ARRAY_SIZE(kind_words) ? kind_words[packet->kind] :
									 "other");
	if (*packet->reason)
		put_word(record, "reason", packet->reason);
	put_number(record, "lid", packet->remote_lid);
	if (packet->has_grh)
		put_gid(record, "gid",
			packet->grh + (packet->kind == MADCORE_PACKET_SENT ? GRH_DGID : GRH_SGID));
	put_number(record, "qpn", packet->remote_qpn);
	memcpy(&mad, packet_mad(packet), MIN(packet->mad_length, sizeof(mad)));
	put_header(record, &mad.mad_hdr);
	if (has_rmpp(mad.mad_hdr.mgmt_class))
		put_rmpp(record, &mad.rmpp_hdr);
	if (packet->agent)
		put_number(record, "agent", packet->agent);
	record_end(record);
}

static void count_reason(struct capture *capture, const char *name)
{
	struct reason *reason = capture->reasons;

	while (reason < capture->reasons + capture->num_reasons && strcmp(reason->name, name))
		reason++;
	if (reason == capture->reasons + capture->num_reasons) {
		reason = append(&capture->reasons, &capture->num_reasons, sizeof(*reason));
		memcpy(reason->name, name, sizeof(reason->name));
	}
	reason->count++;
}

static void take_packet(struct capture *capture, const struct madcore_packet *packet)
{
	if (capture->file)
		erf_write(capture->file, packet, packet->missed - capture->missed);
	if (!capture->file || options.print)
		print_packet(capture, packet);
	if (*packet->reason)
		count_reason(capture, packet->reason);
	capture->missed = packet->missed;
	capture->captured++;
}

/* Returns the number of bytes read, or -EAGAIN or -ENODEV. */
static ssize_t take_packets(struct capture *capture)
{
	static __u64 buffer[READ_SIZE / sizeof(__u64)];
	ssize_t size = read(capture->fd, buffer, sizeof(buffer));
	const struct madcore_packet *packet;

	if (size < 0 && errno != EAGAIN && errno != ENODEV)
		die("cannot read the capture: %s", strerror(errno));
	if (size < 0)
		return -errno;
	for (ssize_t at = 0; at < size && capture->captured < capture->wanted; at += packet->size) {
		packet = (const void *)((const char *)buffer + at);
		take_packet(capture, packet);
	}
	if (capture->file)
		erf_flush(capture->file);
	flush_output();
	return size;
}

/* Returns false if the device went. */
static bool take_all(struct capture *capture)
{
	/* A second signal ends us at once, in case the output has stalled. */
	struct sigaction action = {
		.sa_handler = interrupt,
		.sa_flags = SA_RESTART | SA_RESETHAND,
	};
	struct pollfd readable = { .fd = capture->fd, .events = POLLIN };
	/* After a signal, what the buffer held then is still wanted, but not what keeps coming. */
	ssize_t backlog = capture->buffer_size, size = 0;
	sigset_t signals, others;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	say("capturing, with a buffer of %u KiB", capture->buffer_size / KIB);

	while (capture->captured < capture->wanted && backlog > 0 && size != -ENODEV) {
		bool ending = interrupted;

		size = take_packets(capture);
		if (ending) {
			backlog = size < 0 ? 0 : backlog - size;
		} else if (size == -EAGAIN) {
			sigprocmask(SIG_BLOCK, &signals, &others);
			if (!interrupted)
				ppoll(&readable, 1, NULL, &others);
			sigprocmask(SIG_SETMASK, &others, NULL);
		}
	}
	return size != -ENODEV;
}

static void parse_classes(const char *list, bool classes[NUM_CLASSES])
{
	char *copy = list ? format("%s", list) : NULL, *rest = copy;

	for (int class = 0; class < NUM_CLASSES; class++)
		classes[class] = !list;
	while (rest)
		classes[parse_class(strsep(&rest, ","))] = true;
	free(copy);
}

static void request_classes(struct nl_msg *request, const bool classes[NUM_CLASSES])
{
	uint8_t list[NUM_CLASSES];
	size_t count = 0;

	for (int class = 0; class < NUM_CLASSES; class++)
		if (classes[class])
			list[count++] = class;
	request_put(request, MADCORE_A_CLASSES, list, count);
}

static struct nl_msg *parse_request(char **words, struct capture *capture)
{
	const char *class = NULL, *method = NULL, *attribute = NULL, *agent = NULL, *count = NULL;
	const char *buffer = NULL, *kind[ARRAY_SIZE(kind_words)] = {};
	const struct keyword keywords[] = {
		KEYWORD("class", &class), KEYWORD("method", &method),
		KEYWORD("attribute", &attribute), KEYWORD("attr", &attribute),
		KEYWORD("agent", &agent), KEYWORD("count", &count), KEYWORD("buffer", &buffer),
		BARE_KEYWORD("received", &kind[MADCORE_PACKET_RECEIVED]),
		BARE_KEYWORD("sent", &kind[MADCORE_PACKET_SENT]),
		BARE_KEYWORD("dropped", &kind[MADCORE_PACKET_DROPPED]), {}
	};
	const char *device = parse_keywords(words, keywords);
	uint32_t agent_id = parse_optional("agent", agent, 1, UINT32_MAX, 0), kinds = 0;
	uint32_t kib = parse_optional("buffer", buffer, MADCORE_CAPTURE_BUFFER_MIN / KIB,
				      MADCORE_CAPTURE_BUFFER_MAX / KIB, 0);
	bool classes[NUM_CLASSES];
	struct nl_msg *request;
	uint16_t attribute_id;
	struct scope scope;
	uint8_t method_id;

	capture->wanted = parse_optional("count", count, 1, UINT32_MAX, UINT64_MAX);
	parse_classes(class, classes);
	method_id = method ? parse_method(method, classes) : 0;
	attribute_id = attribute ? parse_attribute(attribute, classes) : 0;
	for (size_t i = 0; i < ARRAY_SIZE(kind); i++)
		kinds |= kind[i] ? 1U << i : 0;

	scope = scope_of_name(device);
	request = request_new(MADCORE_CMD_CAPTURE_OPEN, &scope);
	request_classes(request, classes);
	if (method)
		request_put(request, MADCORE_A_METHOD, &method_id, sizeof(method_id));
	if (attribute)
		request_put(request, MADCORE_A_ATTRIBUTE, &attribute_id, sizeof(attribute_id));
	if (agent_id)
		request_u32(request, MADCORE_A_AGENT, agent_id);
	if (kinds)
		request_u32(request, MADCORE_A_KINDS, kinds);
	if (kib)
		request_u32(request, MADCORE_A_BUFFER_SIZE, kib * KIB);
	return request;
}

static void check_output(void)
{
	if (options.file && options.json && !options.print)
		bad_usage("'-j' needs '--print' beside '-w'");
	if (!options.file || strcmp(options.file, "-"))
		return;
	if (options.print)
		bad_usage("'--print' and '-w -' both need the standard output");
	if (isatty(STDOUT_FILENO))
		bad_usage("'-w -' is for a pipe, and the output is a terminal");
}

static void take_descriptor(const struct reply *reply, void *context)
{
	struct capture *capture = context;

	capture->fd = reply_number(reply, MADCORE_A_FD);
	capture->buffer_size = reply_number(reply, MADCORE_A_BUFFER_SIZE);
	fcntl(capture->fd, F_SETFL, O_NONBLOCK);
}

static void run_capture(char **words)
{
	struct capture capture = {};
	struct nl_msg *request;
	bool device_stayed;

	check_output();
	request = parse_request(words, &capture);
	capture.ports = mad_ports(NULL);
	/* Before the file, so that a refusal leaves an old one as it is. */
	request_run(request, "capture", take_descriptor, &capture);
	if (options.file)
		capture.file = erf_open(options.file);

	device_stayed = take_all(&capture);
	close(capture.fd);
	if (capture.file)
		erf_close(capture.file);

	say("%llu captured, %llu missed", capture.captured, capture.missed);
	for (size_t i = 0; i < capture.num_reasons; i++)
		say("%llu dropped by the layer: %s", capture.reasons[i].count,
		    capture.reasons[i].name);
	free(capture.reasons);
	ports_free(&capture.ports);
	if (!device_stayed)
		die("the device was removed");
}

const struct object capture_object = {
	.name = "capture",
	.summary = "sent, received and dropped MADs, as text or for tshark",
	.help = "Usage: madctl capture [DEVICE[/PORT]] [FILTER]... [count N] [buffer KIB]\n"
		"                      [-w FILE [--print]]\n"
		"FILTER := class CLASS[,CLASS]... | method METHOD | attribute ATTRIBUTE |\n"
		"          agent ID | sent | received | dropped\n"
		"Print a line for each MAD, with the reason of a drop, until interrupted. What\n"
		"finds the kernel's buffer (4096 KiB) full is missed, and counted.\n"
		"  -w, --write FILE  write a pcap file instead; '-' is the standard output\n"
		"      --print       print the lines as well\n",
	.run = run_capture,
};
